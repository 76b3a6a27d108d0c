//! `gainsay review` and `gainsay resume`.

use gainsay_core::{Project, Result, RunState};

use super::target;
use crate::args::{OutputArgs, ResumeArgs, ReviewArgs};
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
    let stays_empty = choice.is_open() && review.is_empty();
    if let Some(run) = &args.since {
        review = review.since(run)?;
    }
    if args.dry_run {
        return super::dry_run::show(review, args.output.format()).await;
    }

    let (recorder, files) = (Recorder::new(args.transcripts)?, review.files());
    let state = interruptible(review.run(args.fresh, recorder.before(progress::observer()))).await;
    if stays_empty {
        note("nothing is new here; --yes reviews every file instead");
    }
    let exit = conclude(state, &args.output, &choice.project, context)?;
    recorder.save(choice.project.root(), &files).map(|()| exit)
}

pub async fn resume(args: ResumeArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    let mut project = context.project()?;
    let resumed =
        project.resume(args.run.as_deref(), args.limits.into_settings(), progress::observer());
    let state = interruptible(resumed).await;
    super::council::conclude_at_gate(state, args.yes, &args.output, &mut project, context).await
}

pub fn conclude(
    state: Option<Result<RunState>>,
    output: &OutputArgs,
    project: &Project,
    context: &Context,
) -> Result<Exit> {
    let command = match project.is_found_from(&context.folder) {
        true => "gainsay".to_owned(),
        false => format!("gainsay -C {}", shell_words::quote(&project.root().to_string_lossy())),
    };
    let Some(state) = state else {
        note(&format!("interrupted; every answer so far is kept, and `{command} resume` goes on"));
        return Ok(Exit::Interrupted);
    };
    output.present(&state?, &command)
}
