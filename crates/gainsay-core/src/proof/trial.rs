//! Puts one reproduction through all its runs.

use super::files::{Files, edited_files, new_files};
use super::observe::observe;
use super::{RUN_TIME, marker, origin};
use crate::domain::change::{Change, Side};
use crate::domain::citation::Place;
use crate::domain::finding::{Finding, Kind, Standing};
use crate::domain::proof::{Behaviour, Conclusion, Observation, Proof, Reproduction, conclude};
use crate::domain::text::Text;
use crate::domain::{digest, paths};
use crate::engine::{Conditions, Engine, Flow, Halt};
use crate::error::Error;
use crate::sandbox::Job;

const HEAD_RUNS: u32 = 3;
/// A second run makes it unlikely that a flaky script passes here by chance.
const BASE_RUNS: u32 = 2;

/// No parser accepts this line.
const GARBAGE: &str = ")}] \"gainsay' garbage `\n";

/// Runs a finding's reproduction, if it has one, and rules on the finding by the result.
pub async fn try_out(
    engine: &Engine,
    change: &Change,
    conditions: &Conditions,
    finding: &mut Finding,
) -> Flow<()> {
    let Some(reproduction) = &finding.reproduction else { return Ok(()) };
    let mut proof = Proof {
        command: reproduction.command.clone(),
        expect: reproduction.expect.clone(),
        sandbox: conditions.sandbox.clone(),
        borrowed: conditions.borrowed.clone(),
        ..Proof::untried(String::new())
    };
    match (Trial { engine, change, finding, reproduction }).hold(&mut proof).await {
        Ok(()) => {}
        Err(Stop::NotProven(reason)) => proof.reason = reason,
        Err(Stop::Halt(halt)) => return Err(halt),
    }
    match proof.conclusion {
        Conclusion::Proven | Conclusion::ProvenInNewCode => {
            finding.rule(Standing::Proven, &proof.reason)
        }
        Conclusion::PreExisting => {
            proof.introduced_by =
                origin::introducing_commit(&engine.snapshot, change, &finding.place);
            finding.rule(Standing::PreExisting, &proof.reason);
        }
        Conclusion::NotProven => {}
    }
    finding.proof = Some(proof);
    Ok(())
}

struct Trial<'a> {
    engine: &'a Engine,
    change: &'a Change,
    finding: &'a Finding,
    reproduction: &'a Reproduction,
}

/// Why a trial ended early.
enum Stop {
    NotProven(String),
    Halt(Halt),
}

type Step<T> = Result<T, Stop>;

impl Trial<'_> {
    async fn hold(&self, proof: &mut Proof) -> Step<()> {
        require(
            !self.reproduction.expect.trim().is_empty(),
            "it expects no text, so any failure would do",
        )?;
        let first = proof.head.insert(self.observe(Side::Head, Files::new(), 0).await?);
        match first.behaviour {
            Behaviour::FailsAsClaimed => {}
            Behaviour::Passes => return Err("it passes on the head".into()),
            Behaviour::FailsOtherwise => {
                return Err("it fails on the head, but not with the expected text".into());
            }
            Behaviour::Inconclusive => {
                return Err(format!("it did not fail on the head ({})", first.ending).into());
            }
        }

        let (again, base, fixed, executes) = tokio::join!(
            self.repeat(Side::Head, 1..HEAD_RUNS),
            self.repeat(Side::Base, 0..BASE_RUNS),
            self.with_edits(),
            self.cited_code_executes(),
        );
        let (base, fixed) = (base?, fixed?);
        proof.base = Some(base[0].clone());
        proof.fixed = fixed.clone().ok();
        let all_are =
            |runs: &[Observation], behaviour| runs.iter().all(|run| run.behaviour == behaviour);
        require(all_are(&again?, Behaviour::FailsAsClaimed), "it does not fail on every run")?;
        require(
            all_are(&base, base[0].behaviour),
            "it behaves differently from run to run on the base",
        )?;
        require(executes?, "it fails, but the cited code was not seen to execute")?;

        let mut on_base = base[0].behaviour;
        let mut lacking = String::new();
        if on_base == Behaviour::FailsAsClaimed {
            let snapshot = &self.engine.snapshot;
            if let Some(name) =
                origin::new_name_in(snapshot, self.change, self.finding, self.reproduction)?
            {
                (on_base, lacking) =
                    (Behaviour::FailsOtherwise, format!("; the base has no `{name}`"));
            } else if self.finding.kind == Kind::RootCause {
                return Err(
                    "it fails on both sides, as it would if the fix missed the cause".into()
                );
            }
        }

        let in_added_lines = self.cited().any(|place| {
            let file =
                self.change.file(Side::Head, &place.file).filter(|_| place.side == Side::Head);
            file.is_some_and(|file| file.changes(Side::Head, place.span()))
        });
        proof.conclusion =
            conclude(on_base, proof.fixed.as_ref().map(|it| it.behaviour), in_added_lines);
        proof.reason = match (proof.conclusion, fixed) {
            (Conclusion::Proven, _) => "it passes on the base and fails on the head".into(),
            (Conclusion::ProvenInNewCode, _) => {
                format!("the new code fails, and passes with the suggested edits{lacking}")
            }
            (Conclusion::PreExisting, _) => "it fails in the same way on the base".into(),
            (_, Err(why)) => format!("it does not pass on the base, and {why}"),
            (_, Ok(fixed)) if fixed.behaviour == Behaviour::Passes => {
                "it cannot be run on the base".into()
            }
            _ => "it passes neither on the base nor with the suggested edits".into(),
        };
        Ok(())
    }

    /// The run with the suggested edits, or why there is none.
    async fn with_edits(&self) -> Step<Result<Observation, String>> {
        Ok(match edited_files(&self.engine.snapshot, &self.reproduction.edits)? {
            Ok(files) if files.is_empty() => Err("it suggests no edits".into()),
            Ok(files) => Ok(self.observe(Side::Head, files, 0).await?),
            Err(why) => Err(format!("its edits were refused: {why}")),
        })
    }

    fn cited(&self) -> impl Iterator<Item = &Place> {
        [&self.finding.place].into_iter().chain(&self.finding.caused_by)
    }

    /// Catches a script that tests a pasted copy, a stale install or the text of the source.
    async fn cited_code_executes(&self) -> Step<bool> {
        for place in self.cited().chain(&self.former_signature()?) {
            if self.executes(place).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A signature that rejects the call keeps its body from running. On the base, it must run.
    fn former_signature(&self) -> Step<Option<Place>> {
        let place = &self.finding.place;
        let file = self.change.file(Side::Head, &place.file).filter(|_| place.side == Side::Head);
        let Some(file) = file else { return Ok(None) };
        let snapshot = &self.engine.snapshot;
        let (base, head) =
            (snapshot.side_of(file, Side::Base)?, snapshot.side_of(file, Side::Head)?);
        let cited = head
            .outline()
            .function_around(place.span())
            .filter(|it| it.header.overlaps(place.span()));
        let former = cited.and_then(|cited| {
            base.outline().definitions.iter().rfind(|it| it.full_name == cited.full_name)
        });
        Ok(former
            .map(|former| snapshot.place(Side::Base, &base.path, former.header.first))
            .transpose()?)
    }

    async fn executes(&self, place: &Place) -> Step<bool> {
        let Some(text) = self.engine.snapshot.unmasked(place.side, &place.file)? else {
            return Ok(false);
        };
        let before = self.observe(place.side, Files::new(), 0).await?;
        let usual = before.behaviour;
        let replaced = |text: String| Files::from([(place.file.clone(), text.into_bytes())]);

        // The script cannot know this name, as the name is made from the script.
        let name = format!(".gainsay-{}", &digest([format!("{:?}", self.reproduction)])[..16]);
        if let Some(marked) = marker::mark(&place.file, &Text::new(&*text), place.span(), &name) {
            let (run, marked) = self.run(place.side, replaced(marked), 0, Some(name)).await?;
            // Otherwise the mark broke the build, as it does in a `const fn`.
            if marked || run.behaviour == usual {
                return Ok(marked && run.behaviour == usual);
            }
        }
        // Code keeps its text under the garbage, so that merely reading it changes nothing.
        let is_code = paths::is_source(&place.file) || text.starts_with("#!");
        let spoiled = if is_code { format!("{GARBAGE}{text}") } else { GARBAGE.to_owned() };
        let after = self.observe(place.side, replaced(spoiled), 0).await?;
        // A script that wraps a compiler or an interpreter may call any failure the expected one.
        Ok(after.behaviour != usual
            || after.output != before.output
                && after.output.contains(paths::file_name(&place.file)))
    }

    async fn repeat(&self, side: Side, repeats: std::ops::Range<u32>) -> Step<Vec<Observation>> {
        let runs = repeats.map(|repeat| self.observe(side, Files::new(), repeat));
        futures::future::try_join_all(runs).await
    }

    async fn observe(&self, side: Side, changed: Files, repeat: u32) -> Step<Observation> {
        Ok(self.run(side, changed, repeat, None).await?.0)
    }

    /// One run, with some tracked files changed. It also tells whether the file `mark` appeared.
    async fn run(
        &self,
        side: Side,
        changed: Files,
        repeat: u32,
        mark: Option<String>,
    ) -> Step<(Observation, bool)> {
        let mut files = new_files(&self.engine.snapshot, &self.reproduction.files)?;
        files.extend(changed);
        let command = self.reproduction.command.clone();
        let job = Job { command, files, collect: mark.into_iter().collect(), time: RUN_TIME };
        let activity = format!("running the reproduction of {} on the {side}", self.finding.id);
        let execution = self.engine.run(side, &job, repeat, &activity).await?;
        let execution = execution.map_err(|why| format!("it could not be run: {why}"))?;
        Ok((observe(self.reproduction, &execution), !execution.collected.is_empty()))
    }
}

fn require(condition: bool, otherwise: &str) -> Step<()> {
    if condition { Ok(()) } else { Err(otherwise.into()) }
}

impl From<String> for Stop {
    fn from(reason: String) -> Self {
        Self::NotProven(reason)
    }
}

impl From<&str> for Stop {
    fn from(reason: &str) -> Self {
        Self::NotProven(reason.to_owned())
    }
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Halt(error.into())
    }
}
