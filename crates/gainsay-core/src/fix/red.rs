//! Gets a test that fails because of the defect, before anything is fixed.

use std::fs;

use serde_json::json;

use super::answers::{ProposedTest, TestProposal};
use super::draft::{Alteration, Draft};
use super::test::Test;
use super::{Defect, Workshop, stop, weakening};
use crate::domain::change::Side;
use crate::domain::citation::Citation;
use crate::domain::paths;
use crate::domain::proof::{Behaviour, Reproduction};
use crate::domain::text::{decode, squeeze};
use crate::engine::{Flow, Silence};
use crate::error::Result;
use crate::repo::Source;

const TESTER: &str = "tester";
const TRIES: u32 = 2;

pub enum Red {
    Fails(Box<Test>),
    Passes(String),
    NoTest(String),
}

/// What the run of a proposed test showed.
enum Showing {
    Red(Box<Test>),
    Passes,
    /// Why it shows nothing, with its output.
    Unusable(String),
}

impl Workshop<'_> {
    /// How a defect's place no longer matches the code, if it does not.
    pub(super) fn staleness(&self, defect: &Defect) -> Result<Option<String>> {
        // Once the fix is applied its place has changed, and a resumed run must not mind that.
        let key = format!("in-place-{}", defect.id);
        let cited = defect.citations.first().filter(|citation| citation.side == Side::Head);
        let (Some(citation), None) = (cited, self.engine.recall::<bool>(&key)?) else {
            return Ok(None);
        };
        let Citation { file, line, quote, .. } = citation;
        let matches = |source: &Source| match quote.trim().is_empty() {
            true => *line <= source.text.line_count(),
            false => source.find_quote(quote, *line).is_some(),
        };
        let snapshot = &self.engine.snapshot;
        let now = || {
            let path = paths::confined(file).map(|path| snapshot.repository.root.join(path));
            let bytes = path.and_then(|path| fs::read(path).ok());
            bytes.is_some_and(|bytes| matches(&Source::new(file, &decode(&bytes))))
        };
        let is_a_missing_file = *line == 0 && quote.is_empty() && self.order.council.is_none();
        let is_there = snapshot.source(Side::Head, file)?.is_some_and(|source| matches(&source));
        if !is_a_missing_file && !(is_there && (!self.order.is_checked_out || now())) {
            return Ok(Some(format!(
                "{file} no longer has the code that was cited at line {line}"
            )));
        }
        self.engine.remember(&key, &true).map(|_| None)
    }

    pub(super) async fn red(&self, defect: &Defect, draft: &Draft<'_>) -> Flow<Red> {
        if let Err(why) = &self.conditions {
            return Ok(Red::NoTest(format!("no test can run: {why}")));
        }
        let (mut script, mut passes) = (None, false);
        if let Some(reproduction) = &defect.reproduction {
            match self.run_proof(reproduction, draft).await?.map(|run| run.observation) {
                Ok(run) if run.behaviour == Behaviour::FailsAsClaimed => {
                    script = Some((reproduction, run.output));
                }
                run => passes = run.is_ok_and(|run| run.behaviour == Behaviour::Passes),
            }
        }
        if passes && defect.is_proven {
            return Ok(Red::Passes("its reproduction passes now".to_owned()));
        }
        let as_it_is = |(reproduction, red): &(&Reproduction, String)| Test {
            red: red.clone(),
            ..Test::of((*reproduction).clone())
        };
        // A failing test of the project's own needs no other.
        if let Some(script) = script.as_ref().filter(|_| defect.is_failing_test) {
            return Ok(Red::Fails(Box::new(as_it_is(script))));
        }

        let proof = script.as_ref().filter(|_| defect.is_proven).map(|it| it.0.clone());
        Ok(match (self.write_test(defect, draft, proof.is_some()).await?, &script) {
            (Red::Fails(test), _) => Red::Fails(Box::new(Test { proof, ..*test })),
            (Red::NoTest(why), Some(script)) => {
                let shortcoming =
                    Some(format!("{}'s test is its reproduction as it was: {why}", defect.id));
                Red::Fails(Box::new(Test { shortcoming, ..as_it_is(script) }))
            }
            (Red::NoTest(why), None) if passes => {
                Red::NoTest(format!("its reproduction passes, and {why}"))
            }
            (red, _) => red,
        })
    }

    async fn write_test(&self, defect: &Defect, draft: &Draft<'_>, is_proven: bool) -> Flow<Red> {
        let (mut last, mut why) = (json!(null), String::new());
        for round in 1..=TRIES {
            let context = json!({"last": last, "test_files": self.test_files(defect)?});
            let question = self.question(TESTER, round, "test", defect, draft, context)?;
            let proposed = match self.engine.ask::<TestProposal>(question).await? {
                Ok(TestProposal { reproduction: Some(proposed), .. }) => proposed,
                Ok(TestProposal { reason, .. }) => {
                    return Ok(Red::NoTest(format!(
                        "the tester wrote no test ({})",
                        squeeze(&reason)
                    )));
                }
                Err(cap @ Silence::Budget(_)) => return Err(stop(cap)),
                Err(silence @ Silence::NoModel) if defect.reproduction.is_none() => {
                    return Err(stop(silence));
                }
                Err(silence) => {
                    return Ok(Red::NoTest(format!("the tester gave no answer ({silence})")));
                }
            };
            let test = Self::without_fixes(proposed, draft)?;
            let tried =
                json!({"command": test.command, "expect": test.expect, "edits": test.edits});
            let failure = match self.show(test, draft).await? {
                Showing::Red(test) => return Ok(Red::Fails(test)),
                Showing::Passes if is_proven => {
                    "it passes, although the defect is proven".to_owned()
                }
                Showing::Passes => {
                    return Ok(Red::Passes("the test that was written for it passes".to_owned()));
                }
                Showing::Unusable(failure) => failure,
            };
            why = format!(
                "the tester's test showed nothing ({})",
                failure.lines().next().unwrap_or_default()
            );
            last = json!({"test": format!("{tried:#}"), "failure": failure});
        }
        Ok(Red::NoTest(why))
    }

    /// A program that only knows how to prove sends the fix along.
    fn without_fixes(proposed: ProposedTest, draft: &Draft) -> Result<Test> {
        let ProposedTest { files, edits, command, expect } = proposed;
        let mut test = Test::of(Reproduction { files, command, expect, edits: Vec::new() });
        for edit in edits {
            let alone = draft.altered(&[Alteration::Edit(edit.clone())])?;
            let revisions = alone.ok().map(|alone| alone.revisions_since(draft)).transpose()?;
            if edit.old.is_empty() || revisions.iter().flatten().all(weakening::is_to_tests) {
                test.edits.push(edit);
            }
        }
        Ok(test)
    }

    async fn show(&self, test: Test, draft: &Draft<'_>) -> Flow<Showing> {
        let (laid, as_laid) = match Test::lay(Some(&test), draft)? {
            Ok((laid, Some(as_laid))) if !test.expect.trim().is_empty() => (laid, as_laid),
            Ok(_) => {
                return Ok(Showing::Unusable(
                    "it expects no text, so any failure would do".to_owned(),
                ));
            }
            Err(why) => return Ok(Showing::Unusable(format!("it was refused: {why}"))),
        };
        let mut red = String::new();
        // A second run keeps a flaky test from passing for a red one.
        for repeat in 0..2 {
            let run = match self.run_test(&as_laid, &laid, repeat).await? {
                Ok(run) => run,
                Err(why) => return Ok(Showing::Unusable(format!("it could not be run: {why}"))),
            };
            let why = match run.observation.behaviour {
                Behaviour::FailsAsClaimed
                    if run.is_red || run.results.failures().next().is_none() =>
                {
                    red = run.observation.output;
                    continue;
                }
                _ if repeat > 0 => "it does not fail on every run",
                _ if run.succeeded && run.results.ran != Some(0) => return Ok(Showing::Passes),
                _ if !run.is_red => "it does not load, run or end",
                _ => "it fails, but not with the expected text",
            };
            return Ok(Showing::Unusable(format!("{why}\n{}", run.observation.output)));
        }
        Ok(Showing::Red(Box::new(Test { red, ..test })))
    }
}
