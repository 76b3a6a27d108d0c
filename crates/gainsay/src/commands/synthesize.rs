//! `gainsay synthesize`.

use std::path::PathBuf;

use gainsay_core::program::{
    Round, Synthesis, holds_a_synthesis, read_file_at_most, render_synthesis,
};
use gainsay_core::{Format, Result};

use crate::args::SynthesizeArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{note, print};

const MAX_ROUND_MEGABYTES: u64 = 64;

pub fn synthesize(args: &SynthesizeArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    args.output.check_formats("a synthesis", holds_a_synthesis)?;
    let synthesis = Synthesis::of_rounds(&round(&args.round1)?, &round(&args.round2)?)?;
    synthesis.unused.iter().for_each(|unused| note(&format!("warning: {unused}")));

    // Scripts that were written for `adverse` expect --out to take the place of standard output.
    let format = args.output.standard.format;
    if let Some(format) = format.or(args.output.out.is_none().then_some(Format::Markdown)) {
        print(&render_synthesis(format, &synthesis))?;
    }
    for (path, format) in args.output.files() {
        context.write(path, &render_synthesis(format, &synthesis))?;
    }
    Ok(if synthesis.blocks() { Exit::NotReady } else { Exit::Success })
}

fn round(paths: &[PathBuf]) -> Result<Round> {
    let mut round = Round::default();
    for path in paths {
        let name = path.display().to_string();
        round.add(&read_file_at_most(path, MAX_ROUND_MEGABYTES, &name)?, path)?;
    }
    Ok(round)
}
