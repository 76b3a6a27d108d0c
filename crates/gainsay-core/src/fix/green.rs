//! Attempts at a fix, the race between strategies, and the simplifying pass.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::answers::{Fix, Simplification};
use super::draft::{Alteration, Draft};
use super::red::Red;
use super::test::Test;
use super::{Case, Defect, Mended, Workshop, stop, weakening};
use crate::domain::fix::{Attempt, Status};
use crate::domain::text::squeeze;
use crate::engine::{Flow, Silence, together};
use crate::error::Result;
use crate::model::answer::Answer;

const ATTEMPTS: u32 = 3;
/// Each is a role, and has its paragraph in the prompt.
const STRATEGIES: [&str; 3] = ["minimal", "refactoring", "rewriting"];

/// Alterations with which the tests pass.
pub struct Cure<'a> {
    pub alterations: Vec<Alteration>,
    /// The earlier fixes, the test, and this fix.
    pub draft: Draft<'a>,
    pub test: Option<Test>,
}

/// What all attempts at one defect start from.
struct Ground<'a, 'b> {
    defect: &'b Defect,
    test: Option<Test>,
    /// The earlier fixes, and the test.
    start: Draft<'a>,
    mended: &'b Mended<'a>,
}

impl<'a> Workshop<'a> {
    /// Tries to make a case's test pass on top of the earlier fixes, and records how that went.
    pub(super) async fn cure(
        &self,
        mut case: Case<'a>,
        mended: &Mended<'a>,
    ) -> Flow<(Case<'a>, Option<Cure<'a>>)> {
        let mut laid = Test::lay(case.test.as_ref(), &mended.draft)?;
        if laid.is_err()
            && !mended.draft.files.is_empty()
            && let Red::Fails(test) = self.red(case.defect, &mended.draft).await?
        {
            laid = Test::lay(Some(case.test.insert(*test)), &mended.draft)?;
        }
        let (start, test) = match laid {
            Ok(laid) => laid,
            Err(why) => {
                case.repair.reason = format!("its test cannot be added: {why}");
                return Ok((case, None));
            }
        };
        case.repair.test = test.as_ref().map(Test::record);
        let ground = Ground { defect: case.defect, test, start, mended };
        let cure = self.cure_on(&ground, &mut case).await?;
        if cure.is_some() {
            case.repair.status = if case.test.is_some() { Status::Fixed } else { Status::Untested };
        }
        Ok((case, cure))
    }

    async fn cure_on(
        &self,
        ground: &Ground<'a, '_>,
        Case { repair, .. }: &mut Case<'a>,
    ) -> Flow<Option<Cure<'a>>> {
        if let Some(test) = ground.test.as_ref().filter(|_| !ground.mended.draft.files.is_empty())
            && self.failure_of(test, &ground.start).await?.is_none()
        {
            repair.reason = "An earlier fix mends this too.".to_owned();
            return Ok(Some(ground.cure(Vec::new(), ground.start.clone())));
        }
        let roles = match (self.order.options.parallel, &self.order.builder) {
            (true, _) => &STRATEGIES[..],
            (false, Some(_)) => &["builder"],
            (false, None) => &["fixer"],
        };
        let lanes = together(roles.iter().map(|role| self.attempts(role, ground))).await?;
        let (mut attempts, cures): (Vec<_>, Vec<_>) = lanes.into_iter().unzip();
        let mut passed = Vec::new();
        for (lane, cure) in
            cures.into_iter().enumerate().filter_map(|(lane, cure)| Some((lane, cure?)))
        {
            passed.push(((ground.size(&cure.draft)?, attempts[lane].len(), lane), cure));
        }
        let winner = passed.into_iter().min_by_key(|(rank, _)| *rank);
        let chosen = winner.as_ref().and_then(|((.., lane), _)| attempts[*lane].last_mut());
        repair.reason = match chosen {
            Some(attempt) => {
                attempt.chosen = true;
                attempt.summary.clone()
            }
            None => format!(
                "no attempt of {} passed, so all were undone",
                attempts.iter().flatten().count()
            ),
        };
        repair.attempts = attempts.concat();
        let Some((_, cure)) = winner else { return Ok(None) };
        let simpler = self.simplify(ground, &cure).await?;
        repair.simplified = simpler.is_some();
        Ok(simpler.or(Some(cure)))
    }

    async fn attempts(
        &self,
        role: &str,
        ground: &Ground<'a, '_>,
    ) -> Flow<(Vec<Attempt>, Option<Cure<'a>>)> {
        let Ground { defect, test, start, mended } = ground;
        let mut attempts: Vec<Attempt> = Vec::new();
        for number in 1..=ATTEMPTS {
            let context = json!({"test": test.as_ref().map(Test::record), "attempts": attempts, "of": ATTEMPTS});
            let (summary, alterations, (draft, failure)) =
                match self.edits::<Fix>(role, number, defect, start, context).await? {
                    Ok((summary, edits)) => {
                        let tried = self.try_out(start, test.as_ref(), &edits, mended).await?;
                        (summary, edits, tried)
                    }
                    Err(Silence::Failed(why)) => (String::new(), Vec::new(), (None, Some(why))),
                    Err(silence) => return Err(stop(silence)),
                };
            let diff =
                draft.as_ref().map(|it| it.diff_since(start)).transpose()?.unwrap_or_default();
            let passed = draft.filter(|_| failure.is_none());
            attempts.push(Attempt {
                role: role.to_owned(),
                number,
                summary,
                diff,
                failure,
                chosen: false,
            });
            if let Some(draft) = passed {
                return Ok((attempts, Some(ground.cure(alterations, draft))));
            }
        }
        Ok((attempts, None))
    }

    /// A cure that is no larger and passes too, if one more look finds one.
    async fn simplify(&self, ground: &Ground<'a, '_>, cure: &Cure<'a>) -> Flow<Option<Cure<'a>>> {
        let Ground { defect, test, start, mended } = ground;
        // With no test, nothing would tell a simpler fix from a broken one.
        if test.is_none() {
            return Ok(None);
        }
        let context = json!({"fix": cure.draft.diff_since(start)?});
        let more = match self
            .edits::<Simplification>("simplifier", 1, defect, &cure.draft, context)
            .await?
        {
            Ok((_, more)) if !more.is_empty() => more,
            Err(cap @ Silence::Budget(_)) => return Err(stop(cap)),
            _ => return Ok(None),
        };
        let alterations = [&cure.alterations[..], &more].concat();
        Ok(match self.try_out(start, test.as_ref(), &alterations, mended).await? {
            (Some(draft), None)
                if draft.files != cure.draft.files
                    && ground.size(&draft)? <= ground.size(&cure.draft)? =>
            {
                Some(ground.cure(alterations, draft))
            }
            _ => None,
        })
    }

    /// The altered draft unless it is refused, and what is wrong with it unless the tests pass.
    pub(super) async fn try_out(
        &self,
        start: &Draft<'a>,
        test: Option<&Test>,
        alterations: &[Alteration],
        mended: &Mended<'a>,
    ) -> Flow<(Option<Draft<'a>>, Option<String>)> {
        let refused = |why: &str| Some(format!("it was refused: {why}"));
        let draft = match start.altered(alterations)? {
            Ok(draft) if draft.files == start.files => {
                return Ok((None, refused("it changes nothing")));
            }
            Ok(draft) => draft,
            Err(why) => return Ok((None, refused(&why))),
        };
        let revisions = draft.revisions_since(start)?;
        let all_tests = mended.tests.iter().map(|(test, _)| test).chain(test);
        let own = all_tests.clone().flat_map(Test::files).collect_vec();
        let suite = self
            .settings
            .test_command
            .iter()
            .chain(self.settings.tests.iter().map(|it| &it.command));
        let commands =
            all_tests.map(|test| &test.command).chain(suite).map(String::as_str).collect_vec();
        if let Some(why) = revisions.iter().find_map(|it| weakening::by_fixer(it, &own, &commands))
        {
            return Ok((Some(draft), refused(&why)));
        }
        let earlier = mended
            .tests
            .iter()
            .filter(|(_, edited)| revisions.iter().any(|it| edited.contains(&it.path)));
        let tests = test.into_iter().chain(earlier.map(|(test, _)| test));
        let failures = together(tests.map(|test| self.failure_of(test, &draft))).await?;
        Ok((Some(draft), failures.into_iter().flatten().next()))
    }

    /// A summary and alterations, from the builder if there is one.
    async fn edits<A: Answer + Into<Fix>>(
        &self,
        role: &str,
        round: u32,
        defect: &Defect,
        draft: &Draft<'_>,
        context: Value,
    ) -> Flow<Result<(String, Vec<Alteration>), Silence>> {
        let question = self.question(role, round, &A::STEP.to_string(), defect, draft, context)?;
        let Some(builder) = &self.order.builder else {
            return Ok(self.engine.ask::<A>(question).await?.map(|answer| {
                let Fix { summary, edits } = answer.into();
                (
                    squeeze(&self.engine.secrets.mask(&summary)),
                    edits.into_iter().map(Alteration::Edit).collect(),
                )
            }));
        };
        let shown = draft.files.keys().map(|path| Ok((path.clone(), draft.shown(path)?)));
        let shown: BTreeMap<_, _> = shown.collect::<Result<_>>()?;
        let built = self.engine.build(builder, A::STEP, &question, &shown).await?;
        Ok(built.map(|it| {
            (squeeze(&it.summary), it.rewrites.into_iter().map(Alteration::Rewrite).collect())
        }))
    }
}

impl<'a> Ground<'a, '_> {
    fn cure(&self, alterations: Vec<Alteration>, draft: Draft<'a>) -> Cure<'a> {
        Cure { alterations, draft, test: self.test.clone() }
    }

    /// A fix's changed lines, and its files.
    fn size(&self, draft: &Draft<'a>) -> Result<(usize, usize)> {
        let revisions = draft.revisions_since(&self.start)?;
        Ok((revisions.iter().map(|it| it.changed_lines()).sum(), revisions.len()))
    }
}
