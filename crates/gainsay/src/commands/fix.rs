//! `gainsay fix`, and the fix that follows a council.

use gainsay_core::program::{self, FixOptions, FixSource, Only};
use gainsay_core::{Error, Format, Project, Result, Settings};
use serde_json::json;

use super::review::conclude;
use super::runs::is_finding;
use crate::args::{FixArgs, OutputArgs};
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{ask, confirm, indented, note, print, print_json};
use crate::present::check_file;
use crate::{interruptible, progress};

/// A fix, as the command line asks for it.
struct FixCommand {
    source: FixSource,
    options: FixOptions,
    chosen: Settings,
    dry_run: bool,
    fresh: bool,
    yes: bool,
}

pub async fn fix(mut args: FixArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    args.output.check_fix_formats()?;
    args.patch_out.as_deref().map_or(Ok(()), check_file)?;
    let is_id = |name: &mut String| args.manifest.is_some() || is_finding(name);
    let ids = args.run.take_if(is_id).into_iter().chain(args.findings);
    let only = Vec::from_iter(ids.chain(args.only)).join(",");

    let mut options = FixOptions::default();
    options.only = if only.is_empty() { Only::default() } else { Only::from(&*only) };
    options.allow_untested = args.allow_untested;
    options.parallel = args.parallel;
    options.builder = args.builder;
    options.patch_out = args.patch_out;
    options.push = args.push;
    options.max_cycles = args.until_clean.then_some(args.max_cycles);
    let request = FixCommand {
        source: args.manifest.map_or(FixSource::Run(args.run), FixSource::Manifest),
        options,
        chosen: args.settings.into_settings(&context.environment),
        dry_run: args.dry_run,
        fresh: args.fresh,
        yes: args.yes,
    };
    carry_out(request, &args.output, &context.project()?, context).await
}

/// `--chain-fix`. The yes at the council's gate stands for this command's own question.
pub async fn after_council(
    run: &str,
    output: &OutputArgs,
    project: &Project,
    context: &Context,
) -> Result<Exit> {
    let mut options = FixOptions::default();
    options.parallel = true;
    let (source, chosen) = (FixSource::Run(Some(run.to_owned())), Settings::default());
    let request = FixCommand { source, options, chosen, dry_run: false, fresh: false, yes: true };
    carry_out(request, output, project, context).await
}

async fn carry_out(
    request: FixCommand,
    output: &OutputArgs,
    project: &Project,
    context: &Context,
) -> Result<Exit> {
    let FixCommand { source, options, mut chosen, dry_run, fresh, yes } = request;
    let plan = async |chosen| {
        program::plan_fix(project, &source, options.clone(), chosen, context.user_settings()?).await
    };
    let mut fix = plan(chosen.clone()).await?;
    if fix.lacks_test_command() {
        let missing = || {
            Error::input("the manifest names no test command")
                .with_hint("give one with --test-command")
        };
        let answer = ask("Which command runs the tests?").filter(|command| !command.is_empty());
        chosen.test_command = Some(answer.ok_or_else(missing)?);
        fix = plan(chosen).await?;
    }

    let lines = fix.plan();
    if dry_run {
        return match output.format() {
            Format::Json => print_json(&json!({"outcome": "planned", "plan": lines})),
            _ => lines.iter().try_for_each(|line| print(&(indented(line) + "\n"))),
        }
        .map(|()| Exit::Success);
    }
    if !fix.is_empty() {
        lines.iter().for_each(|line| note(line));
        if !yes && !confirm("Proceed?") {
            return Err(
                Error::input("nothing was changed").with_hint("--yes goes ahead without asking")
            );
        }
    }
    let state = interruptible(fix.run(fresh, progress::observer())).await;
    conclude(state, output, project, context)
}
