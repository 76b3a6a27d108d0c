//! `gainsay synthesize`.

use std::fs;
use std::path::Path;

use gainsay_core::program::{Round, Synthesis, read_file_at_most};
use gainsay_core::{Format, Result};

use crate::args::SynthesizeArgs;
use crate::context::cannot;
use crate::exit::Exit;
use crate::output::print;

const MAX_ROUND_MEGABYTES: u64 = 64;

pub fn synthesize(args: &SynthesizeArgs) -> Result<Exit> {
    args.output.check()?;
    args.output.check_formats("a synthesis", Format::holds_a_synthesis)?;
    let first = round(&args.round1)?;
    let second = args.round2.as_deref().map(round).transpose()?.unwrap_or_default();
    let synthesis = Synthesis::of_rounds(&first, &second)?;

    // Scripts that were written for `adverse` expect --out to take the place of standard output.
    let format = args.output.standard.format;
    if let Some(format) = format.or(args.output.out.is_none().then_some(Format::Markdown)) {
        print(&format.synthesis(&synthesis))?;
    }
    for (path, format) in args.output.files() {
        fs::write(path, format.synthesis(&synthesis)).map_err(|it| cannot("write", path, &it))?;
    }
    Ok(if synthesis.blocks() { Exit::NotReady } else { Exit::Success })
}

fn round(path: &Path) -> Result<Round> {
    let name = path.display().to_string();
    Round::parse(&read_file_at_most(path, MAX_ROUND_MEGABYTES, &name)?, &name)
}
