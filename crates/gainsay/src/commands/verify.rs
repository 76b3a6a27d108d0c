//! `gainsay verify`.

use std::path::Path;

use gainsay_core::program::{Brief, Claims, decode};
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
    let mut brief = Brief::default();
    brief.ticket = ticket;
    brief.report = args.report.as_deref().map(prose).transpose()?;
    brief.claims = args.claims.as_deref().map(claims).transpose()?;
    brief.sha = args.sha;
    brief.attested = args.attest;
    brief.allowed_hosts = args.allow_host;
    brief.built_by = args.built_by;
    brief.allow_same_vendor = args.allow_same_vendor;
    brief.duel = args.duel;
    brief.orchestrated = args.orchestrated;
    brief.emit_claims = args.emit_claims.map(|path| context.folder.join(path));

    let settings = (args.settings.into_settings(&context.environment), context.user_settings()?);
    let run = project.verify(&target, brief, settings, args.fresh, progress::observer());
    conclude(interruptible(run).await, &args.output, &project, context)
}

/// The work and its ticket. Either may come from a forge.
async fn gather(args: &VerifyArgs, project: &mut Project) -> Result<(Target, Option<String>)> {
    let address = args.ticket.as_deref().filter(|path| !path.exists()).and_then(Path::to_str);
    let ticket = match address.filter(|name| Project::may_name_pull_request(name)) {
        Some(name) => {
            Some(project.issue(name).await.map(|it| format!("{}\n\n{}", it.title, it.text))?)
        }
        None => args.ticket.as_deref().map(prose).transpose()?,
    };
    let target = delivery(project, args.target.as_deref(), args.base.as_deref()).await?;
    Ok((target, ticket))
}

/// With no work or no ticket there is no run, but whoever waits for a verdict still gets one.
fn blocked(error: &Error, args: &VerifyArgs) -> Result<Exit> {
    output::error(error);
    let word = if args.orchestrated { "NEEDS_CHANGES" } else { "BLOCKED" };
    let label = format!("{word}: the forge did not give the work or its ticket");
    match args.output.format() {
        Format::Json => print_json(&json!({"outcome": "incomplete", "label": label}))?,
        _ => print(&(label + "\n"))?,
    }
    Ok(Exit::Incomplete)
}

fn prose(path: &Path) -> Result<String> {
    let text = decode(&read(path)?).replace("\r\n", "\n");
    match text.trim().is_empty() || text.contains('\0') {
        true => Err(Error::input(format!("{} is empty, or is not text", path.display()))),
        false => Ok(text),
    }
}
