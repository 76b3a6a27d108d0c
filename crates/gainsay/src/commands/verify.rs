//! `gainsay verify`.

use std::path::Path;

use gainsay_core::program::{self, Claims, VerifyRequest, decode_strictly};
use gainsay_core::{Error, ErrorKind, Format, Project, Result, Target};
use serde_json::json;

use super::review::conclude;
use super::target::delivery;
use crate::args::VerifyArgs;
use crate::context::{Context, read};
use crate::exit::Exit;
use crate::output::{self, print, print_json};
use crate::{interruptible, progress};

pub async fn verify(args: VerifyArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    let mut project = context.project()?;
    let (target, ticket) = match gather(&args, &mut project).await {
        Err(error) if error.kind() == ErrorKind::Forge => return blocked(&error, &args),
        gathered => gathered?,
    };
    let claims = |path: &Path| Claims::parse(&read(path)?, &path.display().to_string());
    let mut request = VerifyRequest::default();
    request.ticket = ticket;
    request.report = args.report.as_deref().map(read_text).transpose()?;
    request.claims = args.claims.as_deref().map(claims).transpose()?;
    request.sha = args.sha;
    request.attested = args.attest;
    request.allowed_hosts = args.allow_host;
    request.built_by = args.built_by;
    request.allow_same_vendor = args.allow_same_vendor;
    request.duel = args.duel;
    request.orchestrated = args.orchestrated;
    request.emit_claims = args.emit_claims.map(|path| context.folder.join(path));

    let settings = (args.settings.into_settings(&context.environment), context.user_settings()?);
    let run = program::run_verification(
        &project,
        &target,
        request,
        settings,
        args.fresh,
        progress::observer(),
    );
    conclude(interruptible(run).await, &args.output, &project, context)
}

/// The work and its ticket. Either may come from a forge.
async fn gather(args: &VerifyArgs, project: &mut Project) -> Result<(Target, Option<String>)> {
    let ticket = match &args.ticket {
        Some(name) => Some(read_ticket(project, name).await?),
        None => None,
    };
    let target = delivery(project, args.target.as_deref(), args.base.as_deref()).await?;
    Ok((target, ticket))
}

/// The text of a file or, if there is no such file, of the issue with this address.
pub async fn read_ticket(project: &Project, name: &Path) -> Result<String> {
    let address = name.to_str().filter(|it| !name.exists() && program::may_name_pull_request(it));
    let Some(address) = address else { return read_text(name) };
    let issue = program::issue(project, address).await?;
    Ok(format!("{}\n\n{}", issue.title, issue.text))
}

/// With no work or no ticket there is no run, but whoever waits for a verdict still gets one.
fn blocked(error: &Error, args: &VerifyArgs) -> Result<Exit> {
    output::error(error);
    let word = if args.orchestrated { "NEEDS_CHANGES" } else { "BLOCKED" };
    let label = format!("{word}: the work or its ticket could not be fetched");
    match args.output.format() {
        Format::Json => print_json(&json!({"outcome": "incomplete", "label": label}))?,
        _ => print(&(label + "\n"))?,
    }
    Ok(Exit::Incomplete)
}

fn read_text(path: &Path) -> Result<String> {
    let text = decode_strictly(&read(path)?, path.display())?.replace("\r\n", "\n");
    if text.trim().is_empty() {
        return Err(Error::input(format!("{} is empty", path.display())));
    }
    Ok(text.replace('\r', "\n"))
}
