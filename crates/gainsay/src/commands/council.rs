//! `gainsay council`, and the gate that follows a recommendation.

use gainsay_core::program::{self, Decision, Proposal, Recommendation, decode_strictly};
use gainsay_core::{Format, Project, Result, RunState};

use super::review::conclude;
use crate::args::{CouncilArgs, OutputArgs};
use crate::context::{Context, read};
use crate::exit::Exit;
use crate::output::{ask, indented, is_interactive, note};
use crate::{interruptible, progress};

pub async fn council(args: CouncilArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    args.output.check_council_formats()?;
    let motion = match &args.motion_file {
        Some(path) => decode_strictly(&read(path)?, path.display())?,
        None => args.motion.unwrap_or_default(),
    };
    let proposal = Proposal {
        motion,
        motion_type: args.motion_type,
        base: args.base,
        n: args.n,
        skeptic: args.skeptic,
        roles: args.roles,
        rounds: args.rounds,
        model_advocate: args.model_advocate,
        model_critic: args.model_critic,
        model_arbiter: args.model_arbiter,
        model_questioner: args.model_questioner,
        supervised: args.supervised || args.chain_fix,
        chain_fix: args.chain_fix,
        yes: args.yes,
        ask_author: (is_interactive() && !args.yes).then_some(|question| ask(&indented(question))),
    };
    let mut project = context.project()?;
    let chosen = args.settings.into_settings(&context.environment);
    let council =
        program::plan_council(&mut project, proposal, chosen, context.user_settings()?).await?;
    let state = interruptible(council.run(args.fresh, progress::observer())).await;
    conclude_at_gate(state, args.yes, &args.output, &mut project, context).await
}

/// Presents where a run stands and, if that is a recommendation, asks what to do with it.
pub async fn conclude_at_gate(
    state: Option<Result<impl Into<RunState>>>,
    yes: bool,
    output: &OutputArgs,
    project: &mut Project,
    context: &Context,
) -> Result<Exit> {
    let mut state: Option<Result<RunState>> = state.map(|result| result.map(Into::into));
    loop {
        let Some(Ok(RunState::Recommended(recommendation))) = &mut state else {
            return conclude(state, output, project, context);
        };
        if yes {
            program::decide(project, recommendation, Decision::Yes)?
                .iter()
                .for_each(|line| note(line));
        }
        let mut recommendation = recommendation.clone();
        // A program reads one report from standard output, and that is then the fix's.
        if output.format() == Format::Terminal || !program::chains_fix(project, &recommendation)? {
            conclude(state, output, project, context)?;
        }
        let mut amended = None;
        if recommendation.decision.is_none() {
            // gainsay handles signals itself by now, so it has to listen for them while it asks.
            let Some(answer) = interruptible(tokio::task::spawn_blocking(ask_at_gate)).await else {
                std::process::exit(Exit::Interrupted as i32);
            };
            amended =
                take_answer(&mut recommendation, answer.expect("asking does not panic"), project)?;
        }
        if program::chains_fix(project, &recommendation)? {
            return super::fix::after_council(&recommendation.run, output, project, context).await;
        }
        let Some(motion) = amended else { return Ok(Exit::Success) };
        let council = program::plan_amended_council(project, &recommendation.run, motion).await?;
        let held = interruptible(council.run(false, progress::observer())).await;
        state = held.map(|result| result.map(RunState::from));
    }
}

/// The answer of the person at the terminal, with the amended motion if there is one.
fn ask_at_gate() -> Option<(Decision, Option<String>)> {
    Some(match ask("Proceed? [y/N/modify]")?.to_lowercase().as_str() {
        "y" | "yes" => (Decision::Yes, None),
        "m" | "modify" => (
            Decision::Modify,
            Some(ask("The amended motion:").filter(|motion| !motion.is_empty())?),
        ),
        _ => (Decision::No, None),
    })
}

/// Stores the answer at the gate, and returns the amended motion if there is one.
fn take_answer(
    recommendation: &mut Recommendation,
    answer: Option<(Decision, Option<String>)>,
    project: &Project,
) -> Result<Option<String>> {
    let Some((decision, motion)) = answer else {
        note(&format!(
            "the recommendation was not accepted; `gainsay resume {} --yes` accepts it",
            recommendation.run
        ));
        return Ok(None);
    };
    program::decide(project, recommendation, decision)?.iter().for_each(|line| note(line));
    Ok(motion)
}
