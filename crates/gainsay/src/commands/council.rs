//! `gainsay council`, and the gate that follows a recommendation.

use gainsay_core::program::{Decision, Proposal, Recommendation, decode};
use gainsay_core::{Format, Project, Result, RunState};

use super::review::conclude;
use crate::args::{CouncilArgs, OutputArgs};
use crate::context::{Context, read};
use crate::exit::Exit;
use crate::output::{ask, note};
use crate::{interruptible, progress};

pub async fn council(args: CouncilArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    args.output.check_council_formats()?;
    let motion = match &args.motion_file {
        Some(path) => decode(&read(path)?).into_owned(),
        None => args.motion.unwrap_or_default(),
    };
    let mut proposal = Proposal {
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
    };
    if proposal.is_unclear() && !args.yes {
        let more = ask("What exactly is to be decided, and what are the options?");
        proposal.motion += &format!("\n{}", more.unwrap_or_default());
    }
    let mut project = context.project()?;
    let chosen = args.settings.into_settings(&context.environment);
    let council = project.council(proposal, chosen, context.user_settings()?).await?;
    let state = interruptible(council.run(args.fresh, progress::observer())).await;
    conclude_at_gate(state, args.yes, &args.output, &mut project, context).await
}

/// Presents where a run stands and, if that is a recommendation, asks what to do with it.
pub async fn conclude_at_gate(
    mut state: Option<Result<RunState>>,
    yes: bool,
    output: &OutputArgs,
    project: &mut Project,
    context: &Context,
) -> Result<Exit> {
    loop {
        let Some(Ok(RunState::Recommended(it))) = &mut state else {
            return conclude(state, output, project, context);
        };
        if yes {
            project.decide(it, Decision::Yes)?.iter().for_each(|it| note(it));
        }
        let mut it = it.clone();
        // A program reads one report from standard output, and that is then the fix's.
        if output.format() == Format::Terminal || !project.chains_fix(&it)? {
            conclude(state, output, project, context)?;
        }
        let mut amended = None;
        if it.decision.is_none() {
            // By now signals are ours to handle, so a question must not keep us from them.
            let Some(answer) = interruptible(tokio::task::spawn_blocking(gate)).await else {
                std::process::exit(Exit::Interrupted as i32);
            };
            amended = decide(&mut it, answer.expect("asking does not panic"), project)?;
        }
        if project.chains_fix(&it)? {
            return super::fix::after_council(&it.run, output, project, context).await;
        }
        let Some(motion) = amended else { return Ok(Exit::Success) };
        let council = project.amended_council(&it.run, motion).await?;
        state = interruptible(council.run(false, progress::observer())).await;
    }
}

/// The answer of the person at the terminal, with the amended motion if there is one.
fn gate() -> Option<(Decision, Option<String>)> {
    Some(match ask("Proceed? [y/N/modify]")?.to_lowercase().as_str() {
        "y" | "yes" => (Decision::Yes, None),
        "m" | "modify" => {
            (Decision::Modify, Some(ask("The amended motion:").filter(|it| !it.is_empty())?))
        }
        _ => (Decision::No, None),
    })
}

fn decide(
    it: &mut Recommendation,
    answer: Option<(Decision, Option<String>)>,
    project: &Project,
) -> Result<Option<String>> {
    let Some((decision, motion)) = answer else {
        note(&format!("not proceeding; `gainsay resume {} --yes` does", it.run));
        return Ok(None);
    };
    project.decide(it, decision)?.iter().for_each(|it| note(it));
    Ok(motion)
}
