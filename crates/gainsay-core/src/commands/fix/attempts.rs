//! Attempts at a fix, the race between strategies, and the simplifying pass.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::answers::{Fix, Simplification};
use super::draft::{ChangedFile, Draft, FileEdit};
use super::failing_test::{self, TestSearch};
use super::regression_test::{self, RegressionTest};
use super::report::{Attempt, Repair, Status};
use super::stack::FixStack;
use super::task::FixTask;
use super::{Defect, FixContext, question, run_test, stop, weakening};
use crate::base::error::Result;
use crate::base::text::squeeze;
use crate::engine::{Flow, NoAnswer, together};
use crate::model::answer::Answer;

const ATTEMPTS: u32 = 3;
/// Each is a role, and has its paragraph in the prompt.
const STRATEGIES: [&str; 3] = ["minimal", "refactoring", "rewriting"];

/// Edits with which the tests pass.
pub struct PassingFix<'a> {
    pub edits: Vec<FileEdit>,
    /// The earlier fixes, the test, and this fix.
    pub draft: Draft<'a>,
    pub test: Option<RegressionTest>,
}

/// What came of applying some edits and running the tests.
pub enum EditOutcome<'a> {
    Passed(Draft<'a>),
    /// The draft is absent if the edits could not be applied.
    Failed {
        draft: Option<Draft<'a>>,
        why: String,
    },
}

/// What all attempts at one defect start from.
struct StartingPoint<'a, 'b> {
    defect: &'b Defect,
    test: Option<RegressionTest>,
    /// The earlier fixes, and the test.
    draft: Draft<'a>,
    stack: &'b FixStack<'a>,
}

impl<'a> StartingPoint<'a, '_> {
    fn passing_fix(&self, edits: Vec<FileEdit>, draft: Draft<'a>) -> PassingFix<'a> {
        PassingFix { edits, draft, test: self.test.clone() }
    }

    /// How many lines a fix changes, and in how many files.
    fn size_of(&self, draft: &Draft<'a>) -> Result<(usize, usize)> {
        let changes = draft.changes_since(&self.draft)?;
        Ok((changes.iter().map(ChangedFile::changed_lines).sum(), changes.len()))
    }
}

/// Tries to make a task's test pass on top of the earlier fixes, and records how that went.
pub(super) async fn fix<'a>(
    context: &FixContext<'a>,
    mut task: FixTask<'a>,
    stack: &FixStack<'a>,
) -> Flow<(FixTask<'a>, Option<PassingFix<'a>>)> {
    // An earlier fix of this defect, which did not fit the other fixes, is forgotten.
    task.repair = task.defect.repair(Status::Escalated, String::new());
    let mut added = regression_test::add(task.test.as_ref(), &stack.draft)?;
    if added.is_err()
        && !stack.draft.files.is_empty()
        && let TestSearch::Fails(test) =
            failing_test::find(context, task.defect, &stack.draft).await?
    {
        task.test = Some(*test);
        added = regression_test::add(task.test.as_ref(), &stack.draft)?;
    }
    let (draft, test) = match added {
        Ok(added) => added,
        Err(why) => {
            task.repair.reason = format!("its test cannot be added: {why}");
            return Ok((task, None));
        }
    };
    task.repair.test = test.as_ref().map(RegressionTest::record);
    let start = StartingPoint { defect: task.defect, test, draft, stack };
    let fix = best_fix(context, &start, &mut task.repair).await?;
    if fix.is_some() {
        task.repair.status = if task.test.is_some() { Status::Fixed } else { Status::Untested };
    }
    Ok((task, fix))
}

/// Lets each role try, takes the smallest fix that passes, and has it simplified.
async fn best_fix<'a>(
    context: &FixContext<'a>,
    start: &StartingPoint<'a, '_>,
    repair: &mut Repair,
) -> Flow<Option<PassingFix<'a>>> {
    if !start.stack.draft.files.is_empty()
        && let Some(test) = &start.test
        && run_test::failure_of(context, test, &start.draft).await?.is_none()
    {
        repair.reason = "An earlier fix covers this too.".to_owned();
        return Ok(Some(start.passing_fix(Vec::new(), start.draft.clone())));
    }
    let roles = if context.request.options.parallel {
        &STRATEGIES[..]
    } else if context.request.builder.is_some() {
        &["builder"]
    } else {
        &["fixer"]
    };
    let results = together(roles.iter().map(|role| attempts_by(context, role, start))).await?;
    let (mut attempts, fixes): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let mut passed = Vec::new();
    for (index, fix) in fixes.into_iter().enumerate() {
        let Some(fix) = fix else { continue };
        let rank = (start.size_of(&fix.draft)?, attempts[index].len());
        passed.push((rank, index, fix));
    }
    let Some((_, winner, fix)) = passed.into_iter().min_by_key(|(rank, ..)| *rank) else {
        repair.attempts = attempts.concat();
        repair.reason = "no attempt passed, so all were undone".to_owned();
        return Ok(None);
    };
    let chosen = attempts[winner].last_mut().expect("a fix comes from an attempt");
    chosen.chosen = true;
    repair.reason = chosen.summary.clone();
    repair.attempts = attempts.concat();

    let simpler = simplify(context, start, &fix).await?;
    repair.simplified = simpler.is_some();
    Ok(simpler.or(Some(fix)))
}

/// One role's attempts, up to the first that passes.
async fn attempts_by<'a>(
    context: &FixContext<'a>,
    role: &str,
    start: &StartingPoint<'a, '_>,
) -> Flow<(Vec<Attempt>, Option<PassingFix<'a>>)> {
    let StartingPoint { defect, test, draft: before, stack } = start;
    let mut attempts: Vec<Attempt> = Vec::new();
    for number in 1..=ATTEMPTS {
        let record = test.as_ref().map(RegressionTest::record);
        let values = json!({"test": record, "attempts": attempts, "of": ATTEMPTS});
        let (summary, edits, outcome) =
            match ask_for_edits::<Fix>(context, role, number, defect, before, values).await? {
                Ok((summary, edits)) => {
                    let outcome = try_edits(context, before, test.as_ref(), &edits, stack).await?;
                    (summary, edits, outcome)
                }
                Err(NoAnswer::Failed(why)) => {
                    (String::new(), Vec::new(), EditOutcome::Failed { draft: None, why })
                }
                Err(no_answer) => return Err(stop(no_answer)),
            };
        let attempt = |diff, failure| Attempt {
            role: role.to_owned(),
            number,
            summary,
            diff,
            failure,
            chosen: false,
        };
        match outcome {
            EditOutcome::Passed(draft) => {
                attempts.push(attempt(draft.diff_since(before)?, None));
                return Ok((attempts, Some(start.passing_fix(edits, draft))));
            }
            EditOutcome::Failed { draft, why } => {
                let diff = draft.map(|draft| draft.diff_since(before)).transpose()?;
                attempts.push(attempt(diff.unwrap_or_default(), Some(why)));
            }
        }
    }
    Ok((attempts, None))
}

/// Another fix that is no larger and passes too, if the simplifier finds one.
async fn simplify<'a>(
    context: &FixContext<'a>,
    start: &StartingPoint<'a, '_>,
    fix: &PassingFix<'a>,
) -> Flow<Option<PassingFix<'a>>> {
    // With no test, nothing would tell a simpler fix from a broken one.
    let Some(test) = &start.test else { return Ok(None) };
    let values = json!({"fix": fix.draft.diff_since(&start.draft)?});
    let asking =
        ask_for_edits::<Simplification>(context, "simplifier", 1, start.defect, &fix.draft, values);
    let more = match asking.await? {
        Ok((_, more)) if !more.is_empty() => more,
        Err(cap @ NoAnswer::Budget(_)) => return Err(stop(cap)),
        _ => return Ok(None),
    };
    let edits = [&fix.edits[..], &more].concat();
    let outcome = try_edits(context, &start.draft, Some(test), &edits, start.stack).await?;
    let EditOutcome::Passed(draft) = outcome else { return Ok(None) };
    let is_simpler =
        draft.files != fix.draft.files && start.size_of(&draft)? <= start.size_of(&fix.draft)?;
    Ok(is_simpler.then(|| start.passing_fix(edits, draft)))
}

/// Applies edits, and runs the defect's test and the tests of earlier fixes to the same files.
pub(super) async fn try_edits<'a>(
    context: &FixContext<'a>,
    before: &Draft<'a>,
    test: Option<&RegressionTest>,
    edits: &[FileEdit],
    stack: &FixStack<'a>,
) -> Flow<EditOutcome<'a>> {
    let refused =
        |draft, why: &str| Ok(EditOutcome::Failed { draft, why: format!("it was refused: {why}") });
    let draft = match before.edited(edits)? {
        Ok(draft) if draft.files == before.files => return refused(None, "it changes nothing"),
        Ok(draft) => draft,
        Err(why) => return refused(None, &why.to_string()),
    };
    let changes = draft.changes_since(before)?;

    let new_tests = stack.tests.iter().map(|(test, _)| test).chain(test).collect_vec();
    let test_files = new_tests.iter().flat_map(|test| test.files()).collect_vec();
    let mut commands = new_tests.iter().map(|test| test.command.as_str()).collect_vec();
    commands.extend(context.settings.test_command.as_deref());
    commands.extend(context.settings.tests.iter().map(|rule| rule.command.as_str()));
    if let Some(why) =
        changes.iter().find_map(|file| weakening::by_fixer(file, &test_files, &commands))
    {
        return refused(Some(draft), &why.to_string());
    }

    let mut to_run = Vec::from_iter(test);
    for (earlier_test, edited) in &stack.tests {
        if changes.iter().any(|file| edited.contains(&file.path)) {
            to_run.push(earlier_test);
        }
    }
    let runs = to_run.into_iter().map(|test| run_test::failure_of(context, test, &draft));
    let failure = together(runs).await?.into_iter().flatten().next();
    Ok(match failure {
        Some(why) => EditOutcome::Failed { draft: Some(draft), why },
        None => EditOutcome::Passed(draft),
    })
}

/// Gets a summary and edits from the builder, or from a model if there is no builder.
async fn ask_for_edits<A: Answer + Into<Fix>>(
    context: &FixContext<'_>,
    role: &str,
    round: u32,
    defect: &Defect,
    draft: &Draft<'_>,
    values: Value,
) -> Flow<Result<(String, Vec<FileEdit>), NoAnswer>> {
    let (engine, template) = (context.engine, A::STEP.to_string());
    let question = question::write(context, role, round, &template, defect, draft, values)?;
    let Some(builder) = &context.request.builder else {
        return Ok(engine.ask::<A>(question).await?.map(|answer| {
            let Fix { summary, edits } = answer.into();
            let edits = edits.into_iter().map(FileEdit::Replace).collect();
            (squeeze(&engine.secrets.mask(&summary)), edits)
        }));
    };
    let mut shown = BTreeMap::new();
    for path in draft.files.keys() {
        shown.insert(path.clone(), draft.shown(path)?);
    }
    Ok(engine.build(builder, A::STEP, &question, &shown).await?.map(|built| {
        (squeeze(&built.summary), built.rewrites.into_iter().map(FileEdit::Rewrite).collect())
    }))
}
