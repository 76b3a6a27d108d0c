//! The flags that choose a format, and the files to write.

use std::path::PathBuf;

use clap::Args;
use gainsay_core::Format;

use super::one_of;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct FormatArgs {
    /// The form of standard output [default: terminal]
    #[arg(long, env = "GAINSAY_FORMAT", value_parser = one_of::<Format>())]
    pub format: Option<Format>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    #[command(flatten)]
    pub standard: FormatArgs,
    /// Also write the report to this file, as Markdown
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Also write the report to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub json_out: Option<PathBuf>,
    /// Also write the report to this file, as one HTML page
    #[arg(long, value_name = "FILE")]
    pub html_out: Option<PathBuf>,
    /// Also write the open findings to this file, as SARIF
    #[arg(long, value_name = "FILE")]
    pub sarif_out: Option<PathBuf>,
}

impl From<FormatArgs> for OutputArgs {
    fn from(standard: FormatArgs) -> Self {
        Self { standard, out: None, json_out: None, html_out: None, sarif_out: None }
    }
}
