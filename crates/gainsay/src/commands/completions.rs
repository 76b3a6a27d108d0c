//! `gainsay completions`.

use clap_complete::Shell;
use gainsay_core::Result;

use crate::args::Cli;
use crate::exit::Exit;
use crate::output::print;

pub fn completions(shell: Shell) -> Result<Exit> {
    // clap would panic if it wrote straight to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::definition(), "gainsay", &mut script);
    print(&String::from_utf8_lossy(&script)).map(|()| Exit::Success)
}
