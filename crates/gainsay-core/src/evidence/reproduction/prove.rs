//! Puts one reproduction through all its runs.

use super::executed::executed_place;
use super::files::Files;
use super::runner::{ProofError, ProofResult, Runner, not_proven, require};
use super::{blame, origin, types};
use crate::base::secrets;
use crate::base::text::{clip, squeeze};
use crate::domain::change::{Change, Side};
use crate::domain::finding::{Finding, Standing};
use crate::domain::proof::{
    Behaviour, Conclusion, Observation, Proof, Reproduction, SAME_ON_THE_BASE, Wrote, conclude,
};
use crate::engine::{Engine, Flow, SandboxFacts};

const HEAD_RUNS: u32 = 3;
/// A second run makes it unlikely that a flaky script passes here by chance.
const BASE_RUNS: u32 = 2;

const MAX_STAND_IN_BYTES: usize = 200;

const NOT_TIED_TO_THE_CHANGE: &str = "it fails only on the head, but nothing ties that to the cited line, which \
    depends on no changed line and is not where the edits mend it";

/// Runs a finding's reproduction, if it has one, and rules on the finding by the result.
pub async fn try_out(
    engine: &Engine,
    change: &Change,
    sandbox: &SandboxFacts,
    finding: &mut Finding,
) -> Flow<()> {
    let Some(reproduction) = &finding.reproduction else { return Ok(()) };
    let mut proof = Proof {
        command: reproduction.command.clone(),
        expect: reproduction.expect.clone(),
        sandbox: sandbox.sandbox.clone(),
        borrowed: sandbox.borrowed.clone(),
        ..Proof::untried(String::new())
    };
    match prove(&Runner { engine, finding, reproduction }, change, &mut proof).await {
        Ok(()) => {}
        Err(ProofError::NotProven(reason)) => proof.reason = reason,
        Err(ProofError::Halt(halt)) => return Err(halt),
    }
    match proof.conclusion {
        Conclusion::Proven | Conclusion::ProvenInNewCode => {
            if let Some(stand_in) = given(&reproduction.stand_in) {
                let stand_in = squeeze(&secrets::mask(stand_in.trim_end_matches('.')));
                proof.reason += "; it ran against a stand-in: ";
                proof.reason += &clip(&stand_in, MAX_STAND_IN_BYTES);
            }
            finding.rule(Standing::Proven, &proof.reason)
        }
        Conclusion::PreExisting => {
            proof.introduced_by =
                origin::introducing_commit(&engine.snapshot, change, &finding.place)?;
            finding.rule(Standing::PreExisting, &proof.reason);
        }
        Conclusion::NotProven => {}
    }
    finding.proof = Some(proof);
    Ok(())
}

/// Fills in a proof, as far as the runs bear it out.
async fn prove(runner: &Runner<'_>, change: &Change, proof: &mut Proof) -> ProofResult<()> {
    require(
        !runner.reproduction.expect.trim().is_empty(),
        "it expects no text, so any failure would do",
    )?;
    let head = proof.head.insert(runner.observe(Side::Head, Files::new(), 0).await?).clone();
    match head.behaviour {
        Behaviour::FailsAsClaimed => {}
        Behaviour::Passes => return Err(not_proven("it passes on the head")),
        Behaviour::FailsOtherwise => {
            return Err(not_proven("it fails on the head, but not with the expected text"));
        }
        Behaviour::Inconclusive => {
            return Err(not_proven(format!("it did not fail on the head ({})", head.ending)));
        }
    }

    let (again, base, fixed, executed) = tokio::join!(
        runner.repeat(Side::Head, 1..HEAD_RUNS),
        runner.repeat(Side::Base, 0..BASE_RUNS),
        runner.with_edits(&runner.reproduction.edits),
        executed_place(runner, change),
    );
    let (base, fixed) = (base?, fixed?);
    proof.base = Some(base[0].clone());
    proof.fixed = fixed.as_ref().ok().cloned();
    require(all_are(&again?, Behaviour::FailsAsClaimed), "it does not fail on every run")?;
    require(
        all_are(&base, base[0].behaviour),
        "it behaves differently from run to run on the base",
    )?;
    let executed = match executed? {
        Some(place) => place,
        None => types::compiled_place(runner)
            .await?
            .ok_or_else(|| not_proven("it fails, but the cited code was not seen to execute"))?,
    };

    let on_base = base[0].behaviour;
    let fixed_case = given(&runner.reproduction.fixed_case);
    let fixed_case = fixed_case.filter(|_| on_base == Behaviour::FailsAsClaimed);
    let wrote = if on_base == Behaviour::Passes {
        Wrote::Neither
    } else if let Some(command) = fixed_case {
        require_a_fixed_case(runner, command).await?;
        Wrote::Cited
    } else if runner.finding.asked_for.is_some() {
        // The change was to write these lines, so it answers for them even if it did not.
        Wrote::Cited
    } else {
        blame::wrote(runner, change).await?
    };
    let conclusion = conclude(on_base, proof.fixed.as_ref().map(|run| run.behaviour), wrote);
    proof.reason = match (conclusion, fixed) {
        (Conclusion::Proven, _) => {
            require(
                blame::is_tied_to_the_change(runner, change, &executed, &head).await?,
                NOT_TIED_TO_THE_CHANGE,
            )?;
            "it passes before the change and fails after it".into()
        }
        (Conclusion::ProvenInNewCode, _) if fixed_case.is_some() => {
            "the fix is incomplete: it mends another case of the same failure, while this one \
             fails as on the base, and passes with the suggested edits"
                .into()
        }
        (Conclusion::ProvenInNewCode, _) if on_base == Behaviour::FailsAsClaimed => {
            "the change does not do what it set out to: it fails as on the base, \
             and passes with the suggested edits"
                .into()
        }
        (Conclusion::ProvenInNewCode, _) => {
            "the new code fails, and passes with the suggested edits".into()
        }
        (Conclusion::PreExisting, _) => {
            blame::require_an_old_defect(runner, change)?;
            SAME_ON_THE_BASE.into()
        }
        (_, Err(why)) => format!("it does not pass on the base, and {why}"),
        (_, Ok(fixed)) if fixed.behaviour == Behaviour::Passes => {
            "it cannot be run on the base, and the change did not write the cited lines".into()
        }
        _ => "it passes neither on the base nor with the suggested edits".into(),
    };
    proof.conclusion = conclusion;
    Ok(())
}

/// A change that ends one case of a failure has set out to end that failure.
async fn require_a_fixed_case(runner: &Runner<'_>, command: &str) -> ProofResult<()> {
    let reproduction = &Reproduction { command: command.to_owned(), ..runner.reproduction.clone() };
    let runner = Runner { reproduction, ..*runner };
    let (base, head) = tokio::try_join!(
        runner.repeat(Side::Base, 0..BASE_RUNS),
        runner.repeat(Side::Head, 0..BASE_RUNS),
    )?;
    require(
        all_are(&base, Behaviour::FailsAsClaimed) && all_are(&head, Behaviour::Passes),
        "it fails on both sides, and its `fixed_case` does not go from that failure to a pass",
    )
}

fn all_are(runs: &[Observation], behaviour: Behaviour) -> bool {
    runs.iter().all(|run| run.behaviour == behaviour)
}

/// A model may write an empty text for none.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
