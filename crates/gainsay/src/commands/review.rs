//! `gainsay review`, `gainsay check` and `gainsay resume`.

use gainsay_core::{Project, Protocol, Result, RunState, program};

use super::target;
use super::verify::read_ticket;
use crate::args::{CheckArgs, OutputArgs, ResumeArgs, ReviewArgs};
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{confirm, note};
use crate::transcripts::Recorder;
use crate::{interruptible, progress};

pub async fn review(args: ReviewArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    let choice = target::choose(args.scope, context).await?;
    let chosen = args.settings.into_settings(&context.environment);
    let everything = || args.yes || confirm("Nothing is new here. Review every file instead?");
    let mut review = choice.pin(&chosen, &context.user_settings()?, everything)?;
    let stays_empty = choice.is_automatic() && review.is_empty();
    if let Some(focus) = &args.focus {
        review = review.focus(focus)?;
    }
    if let Some(ticket) = &args.ticket {
        review = review.ticket(&read_ticket(&choice.project, ticket).await?)?;
    }
    if args.prove_later {
        review = program::prove_later(review);
    }
    if let Some(run) = &args.since {
        review = review.since(run)?;
    }
    if args.dry_run {
        return super::dry_run::show(review, args.output.format()).await;
    }

    let (recorder, files) = (Recorder::new(args.transcripts)?, review.files());
    let state =
        interruptible(review.run(args.fresh, recorder.observer(progress::observer()))).await;
    if stays_empty {
        note("nothing is new here; --yes reviews every file instead");
    }
    let exit = conclude(state, &args.output, &choice.project, context)?;
    recorder.save(choice.project.root(), &files, context).map(|()| exit)
}

pub async fn check(args: CheckArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    let choice = target::choose(args.scope, context).await?;
    let mut chosen = args
        .tests
        .into_settings()
        .over(args.gate.into_settings())
        .over(args.sandbox.into_settings());
    chosen.model = Some("none".to_owned());
    chosen.protocol = Some(Protocol::Standard);
    let everything = || args.yes || confirm("Nothing is new here. Check every file instead?");
    let check =
        program::checks_only(choice.pin(&chosen, &context.user_settings()?, everything)?)?;
    let state = interruptible(check.run(args.fresh, progress::observer())).await;
    conclude(state, &args.output, &choice.project, context)
}

pub async fn resume(args: ResumeArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    let mut project = context.project()?;
    let resumed =
        project.resume(args.run.as_deref(), args.limits.into_settings(), progress::observer());
    let state = interruptible(resumed).await;
    super::council::conclude_at_gate(state, args.yes, &args.output, &mut project, context).await
}

/// Presents where a run stands. `state` is `None` if a signal interrupted the run.
pub fn conclude(
    state: Option<Result<impl Into<RunState>>>,
    output: &OutputArgs,
    project: &Project,
    context: &Context,
) -> Result<Exit> {
    let command = if program::is_found_from(project, &context.folder) {
        "gainsay".to_owned()
    } else {
        format!("gainsay -C {}", shell_words::quote(&project.root().to_string_lossy()))
    };
    let Some(state) = state else {
        note(&format!("interrupted; every answer so far is kept, and `{command} resume` goes on"));
        return Ok(Exit::Interrupted);
    };
    output.present(&state?.into(), &command, context)
}
