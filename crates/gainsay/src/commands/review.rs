//! `gainsay review` and `gainsay resume`.

use gainsay_core::{Error, Project, Result, RunState, Target};

use super::target::{self, Choice};
use crate::args::{OutputArgs, ResumeArgs, ReviewArgs};
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{confirm, note};
use crate::transcripts::Recorder;
use crate::{interruptible, progress};

pub async fn review(mut args: ReviewArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    args.uncommitted |= args.diff.take_if(|base| base.is_empty()).is_some();
    args.base = args.base.or(args.diff.take());
    let Choice { project, target, path } = target::choose(&args, context).await?;
    let (chosen, defaults) =
        (args.settings.into_settings(&context.environment), context.user_settings()?);
    let pin = |target| project.review(target, path.as_deref(), chosen.clone(), defaults.clone());

    let mut review = pin(&target)?;
    if target == Target::Unmerged && !project.is_plain_folder() {
        for preferred in review.preferred_targets() {
            review = pin(preferred)?;
            if !review.is_empty() {
                break;
            }
        }
    }
    let nothing_new = target == Target::Unmerged && review.is_empty() && !project.is_plain_folder();
    if nothing_new && (args.yes || confirm("Nothing is new here. Review every file instead?")) {
        review = pin(&Target::Everything)?;
    } else if nothing_new && !project.has_default_branch()? && project.has_commit("HEAD")? {
        // In a CI checkout, this would pass a change that nobody read.
        return Err(Error::input(
            "there is no uncommitted work, and no default branch to compare with",
        )
        .with_hint("name the branch with --base, or review every file with --yes"));
    }
    if let Some(run) = &args.since {
        review = review.since(run)?;
    }
    if args.dry_run {
        return super::dry_run::show(review, args.output.format()).await;
    }
    let stays_empty = nothing_new && review.is_empty();

    let (recorder, files) = (Recorder::new(args.transcripts)?, review.files());
    let state = interruptible(review.run(args.fresh, recorder.before(progress::observer()))).await;
    if stays_empty {
        note("nothing is new here; --yes reviews every file instead");
    }
    let exit = conclude(state, &args.output, &project, context)?;
    recorder.save(project.root(), &files).map(|()| exit)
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
