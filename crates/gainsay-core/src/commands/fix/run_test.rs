//! Runs a regression test or a finding's proof on a draft.

use super::FixContext;
use super::draft::Draft;
use super::regression_test::RegressionTest;
use crate::base::text::clip;
use crate::domain::change::Side;
use crate::domain::proof::{Behaviour, Observation, Reproduction};
use crate::ecosystem::Suite;
use crate::engine::{Flow, NotRun};
use crate::evidence::reproduction::RUN_TIME;
use crate::evidence::{Run, observe, reproduction};
use crate::sandbox::{Job, Purpose};

/// One run of a test or of a reproduction.
pub struct TestOutcome {
    pub observation: Observation,
    pub run: Run,
}

/// Runs a test that has been added to the draft.
pub(super) async fn added_test(
    context: &FixContext<'_>,
    test: &RegressionTest,
    draft: &Draft<'_>,
    repeat: u32,
) -> Flow<Result<TestOutcome, NotRun>> {
    run(context, &test.as_reproduction(), draft.files.clone(), repeat).await
}

/// Runs a reproduction, with its own files laid over the draft.
pub(super) async fn proof(
    context: &FixContext<'_>,
    proof: &Reproduction,
    draft: &Draft<'_>,
) -> Flow<Result<TestOutcome, NotRun>> {
    let mut files = draft.files.clone();
    match reproduction::new_files(&context.engine.snapshot, &proof.files) {
        Ok(own) => files.extend(own),
        Err(why) => return Ok(Err(NotRun::because(why))),
    }
    run(context, proof, files, 0).await
}

/// Why a test or its finding's proof does not pass, with the output.
pub(super) async fn failure_of(
    context: &FixContext<'_>,
    test: &RegressionTest,
    draft: &Draft<'_>,
) -> Flow<Option<String>> {
    let of_test = failure(&test.command, &test.red, added_test(context, test, draft, 0).await?);
    Ok(match (of_test, &test.proof) {
        (None, Some(script)) => failure(&script.command, "", proof(context, script, draft).await?),
        (of_test, _) => of_test,
    })
}

/// `red` is the command's output from before the fix.
fn failure(command: &str, red: &str, outcome: Result<TestOutcome, NotRun>) -> Option<String> {
    let TestOutcome { observation, run } = match outcome {
        Ok(outcome) => outcome,
        Err(why) => return Some(format!("`{command}` could not be run: {why}")),
    };
    let Observation { behaviour, ending, output, .. } = observation;
    let passes = behaviour == Behaviour::Passes && run.mends(red);
    (!passes).then(|| format!("`{command}` does not pass ({ending})\n{output}"))
}

async fn run(
    context: &FixContext<'_>,
    script: &Reproduction,
    files: reproduction::Files,
    repeat: u32,
) -> Flow<Result<TestOutcome, NotRun>> {
    let FixContext { engine, settings, .. } = context;
    let command = Suite::new(&script.command).script();
    let time = RUN_TIME.max(settings.test_time());
    let (remove, purpose) = (engine.snapshot.private_data(), Purpose::Script);
    let job = Job { files, remove, purpose, ..Job::new(command, time) };
    let activity = format!("running `{}`", clip(&script.command, 80));
    let execution = engine.run(Side::Head, &job, repeat, &activity).await?;
    Ok(execution.map(|execution| TestOutcome {
        observation: observe(script, &execution),
        run: execution.into(),
    }))
}
