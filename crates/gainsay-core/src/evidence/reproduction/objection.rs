//! Tests an objection to a finding, with a new script that goes the way that the objection names.
//!
//! Any script can pass, and any edit can break one. So it speaks for the objection only if it fails
//! once the code that the objection relies on is taken away, and passes again without the defect.

use super::files::{Files, mended_lines};
use super::prove::try_out;
use super::runner::{ProofError, ProofResult, Runner, not_proven, require};
use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::{Change, Side};
use crate::domain::citation::Place;
use crate::domain::finding::Finding;
use crate::domain::proof::{Behaviour, Edit, Observation, Proof, Reproduction};
use crate::domain::reply::{ReplyTest, ReplyTestResult};
use crate::engine::{Engine, Flow, SandboxFacts};
use crate::snapshot::{Snapshot, shown};

/// Returns the test and, if it proves the finding, that proof. `cited` is what the objection rests on.
pub async fn test_objection(
    engine: &Engine,
    change: &Change,
    sandbox: &SandboxFacts,
    finding: &Finding,
    (reproduction, counter_edits): (Reproduction, Vec<Edit>),
    cited: &[Place],
) -> Flow<(ReplyTest, Option<Proof>)> {
    let mut test = ReplyTest {
        result: ReplyTestResult::Broken,
        problem: None,
        reproduction: reproduction.clone(),
        counter_edits,
        base: None,
        head: None,
        countered: None,
        mended: None,
    };
    let is_repeat = |own: &Reproduction| {
        (&own.files, &own.command) == (&reproduction.files, &reproduction.command)
    };
    if finding.reproduction.as_ref().is_some_and(is_repeat) {
        test.problem = Some("it is the finding's own script, and so tests no objection".to_owned());
        return Ok((test, None));
    }

    let mut trial = Finding { reproduction: Some(reproduction.clone()), ..finding.clone() };
    try_out(engine, change, sandbox, &mut trial).await?;
    let is_proven = trial.is_proven();
    let proof = trial.proof.expect("a reproduction that was tried has a proof");
    test.result = match proof.head.as_ref().map(|run| run.behaviour) {
        _ if is_proven => ReplyTestResult::Proves,
        Some(Behaviour::FailsAsClaimed) => ReplyTestResult::Fails,
        Some(Behaviour::Passes) => ReplyTestResult::Passes,
        _ => ReplyTestResult::Broken,
    };
    test.problem = (!is_proven).then(|| proof.reason.clone());
    (test.base, test.head) = (proof.base.clone(), proof.head.clone());
    if test.result == ReplyTestResult::Passes {
        let runner = Runner { engine, finding, reproduction: &reproduction };
        match counter(&runner, cited, &mut test).await {
            Ok(()) => (test.result, test.problem) = (ReplyTestResult::Prevented, None),
            Err(ProofError::NotProven(problem)) => test.problem = Some(problem),
            Err(ProofError::Halt(halt)) => return Err(halt),
        }
    }
    Ok((test, is_proven.then_some(proof)))
}

/// Succeeds if the script passes because of the cited code.
async fn counter(runner: &Runner<'_>, cited: &[Place], test: &mut ReplyTest) -> ProofResult<()> {
    let edits = &test.counter_edits;
    require(!edits.is_empty(), "it passes, but nothing shows that it could have failed")?;
    let is_cited = |edit: &Edit| {
        cited.iter().any(|place| paths::confined(&edit.path).is_some_and(|path| path == place.file))
    };
    require(edits.iter().all(is_cited), "it passes, but its counter-edits are to uncited files")?;
    // The proof ran those lines as they are, so nothing in them prevents the defect.
    for edit in edits.iter().filter(|_| runner.finding.is_proven()) {
        let edited = mended_lines(&runner.engine.snapshot, edit)?;
        require(
            !edited.iter().any(|place| place.overlaps(&runner.finding.place)),
            "it passes, but its counter-edits change the faulty lines themselves",
        )?;
    }

    let (again, countered) =
        tokio::join!(runner.repeat(Side::Head, 1..3), runner.with_edits(edits));
    let is_steady = again?.iter().all(|run| run.behaviour == Behaviour::Passes);
    require(is_steady, "it does not pass on every run")?;
    let countered = countered?.map_err(|why| not_proven(format!("it passes, but {why}")))?;
    require(
        test.countered.insert(countered).behaviour == Behaviour::FailsAsClaimed,
        "it passes, but it does not show the defect without the cited code either",
    )?;
    test.mended = without_the_defect(runner, edits).await?;
    require(
        test.mended.as_ref().is_some_and(|run| run.behaviour == Behaviour::Passes),
        "it passes, but nothing shows that what its counter-edits bring out is this defect",
    )
}

/// A run with the counter-edits and with the finding's fix or, if that does not pass, on the base.
async fn without_the_defect(
    runner: &Runner<'_>,
    counter_edits: &[Edit],
) -> ProofResult<Option<Observation>> {
    // The script's own edits might merely undo its counter-edits, so against a proof they are void.
    let own_fix = runner.finding.reproduction.as_ref().filter(|_| runner.finding.is_proven());
    let fix = &own_fix.unwrap_or(runner.reproduction).edits;
    let mut fixed = None;
    if !fix.is_empty() {
        fixed = runner.with_edits(&[counter_edits, fix.as_slice()].concat()).await?.ok();
    }
    if fixed.as_ref().is_none_or(|run| run.behaviour != Behaviour::Passes)
        && let Some(files) = edited_base(&runner.engine.snapshot, counter_edits)?
    {
        return Ok(Some(runner.observe(Side::Base, files, 0).await?));
    }
    Ok(fixed)
}

/// The base's files with the edits, if it has all the code that they replace.
fn edited_base(snapshot: &Snapshot, edits: &[Edit]) -> Result<Option<Files>> {
    let mut files = Files::new();
    for Edit { path, old, new } in edits {
        let path = paths::confined(path).unwrap_or_default();
        let bytes = files.remove(&path).or(snapshot.bytes(Side::Base, &path)?);
        let edited = bytes.and_then(|bytes| shown::replace(&path, &bytes, old, new).ok());
        let Some(edited) = edited else { return Ok(None) };
        files.insert(path, edited);
    }
    Ok(Some(files))
}
