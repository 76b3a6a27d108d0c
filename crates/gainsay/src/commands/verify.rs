//! `gainsay verify`.

use std::fs::File;
use std::path::Path;

use gainsay_core::{Brief, Claims, Error, Result, decode};

use super::review::conclude;
use super::target::range;
use crate::args::VerifyArgs;
use crate::context::{Context, cannot, read_at_most};
use crate::exit::Exit;
use crate::{interruptible, progress};

const MAX_MEGABYTES: u64 = 1;

pub async fn verify(args: VerifyArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    let project = context.project()?;
    let claims = |path: &Path| Claims::parse(&read(path)?, &path.display().to_string());
    let mut brief = Brief::default();
    brief.ticket = args.ticket.as_deref().map(prose).transpose()?;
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

    let (base, tip) = (args.base.as_deref(), args.target.as_deref());
    let ends = match tip.and_then(range) {
        Some((from, to)) if base.is_none() => (Some(from), Some(to)),
        _ => (base, tip),
    };
    let settings = (args.settings.into_settings(&context.environment), context.user_settings()?);
    let run = project.verify(ends, brief, settings, args.fresh, progress::observer());
    conclude(interruptible(run).await, &args.output, &project, context)
}

fn prose(path: &Path) -> Result<String> {
    let text = decode(&read(path)?).replace("\r\n", "\n");
    match text.trim().is_empty() || text.contains('\0') {
        true => Err(Error::input(format!("{} is empty, or is not text", path.display()))),
        false => Ok(text),
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| cannot("read", path, &error))?;
    read_at_most(file, MAX_MEGABYTES, &path.display().to_string())
}
