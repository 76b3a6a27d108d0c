//! `gainsay post`.

use gainsay_core::program::{self, NextSteps, Posted, Posting};
use gainsay_core::{Error, Format, Result};

use crate::args::PostArgs;
use crate::context::{Context, read_report};
use crate::exit::Exit;
use crate::output::{confirm, indented, note, print, print_json};

pub async fn post(args: &PostArgs, context: &Context) -> Result<Exit> {
    let posting = prepare(args, context).await?;
    note(&posting.describe());
    if !args.yes && !confirm("Post it?") {
        return Err(Error::input("nothing was posted").with_hint("--yes posts without asking"));
    }
    let posted = posting.publish().await.inspect_err(|_| {
        note("the review is kept, and posting again repeats nothing");
    })?;
    posted.warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
    match args.output.format {
        Some(Format::Json) => print_json(&posted)?,
        _ => print(&describe(&posted))?,
    }
    Ok(Exit::Success)
}

async fn prepare(args: &PostArgs, context: &Context) -> Result<Posting> {
    let (project, to) = (context.project()?, args.to.as_deref());
    let Some(path) = &args.from else {
        return program::post_run(&project, args.run.as_deref(), to, args.max_comments).await;
    };
    let to = to.ok_or_else(|| {
        Error::input("a report in a file cannot choose where it is posted")
            .with_hint("name the pull request with --to")
    })?;
    let proofs = args.proofs.as_deref().map(read_report);
    program::post_file(&project, &read_report(path)?, proofs, to, args.max_comments).await
}

fn describe(posted: &Posted) -> String {
    let (address, mut steps) = (indented(&posted.address), NextSteps::default());
    steps.offer(format!("review {address} --since last"), "takes in the next push or reply");
    format!(
        "{} the summary on {address}; comments on lines: {} new, {} updated; {}\n{}",
        if posted.is_first { "posted" } else { "updated" },
        posted.new_comments,
        posted.updated_comments,
        program::count(posted.answers, "answer"),
        steps.terminal(),
    )
}
