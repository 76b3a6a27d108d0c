//! `gainsay doctor`.

use gainsay_core::program::{self, Diagnosis, Health};
use gainsay_core::{Format, Result};

use crate::args::DoctorArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::interruptible;
use crate::output::{BOLD, DIM, GREEN, RED, indented, print, print_json};

pub async fn doctor(args: DoctorArgs, context: &Context) -> Result<Exit> {
    let (project, chosen) = (context.project()?, args.settings.into_settings(&context.environment));
    let examined = interruptible(program::doctor(&project, chosen, context.user_settings()?)).await;
    let Some(diagnoses) = examined.transpose()? else { return Ok(Exit::Interrupted) };
    match args.output.format {
        Some(Format::Json) => print_json(&diagnoses)?,
        _ => print(&diagnoses.chunk_by(|a, b| a.area == b.area).map(section).collect::<String>())?,
    }
    Ok(Exit::Success)
}

fn section(diagnoses: &[Diagnosis]) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}\n", diagnoses[0].area);
    for Diagnosis { name, health, detail, remedy, .. } in diagnoses {
        let (style, separator) = match health {
            Health::Ok => (GREEN, ""),
            Health::Found => (BOLD, ""),
            Health::Broken => (RED, "\n                     fix: "),
            Health::Absent => (DIM, ": "),
        };
        let remedy = remedy.as_ref().map(|remedy| format!("{separator}{}", indented(remedy)));
        let (detail, remedy) = (indented(detail), remedy.unwrap_or_default());
        text += &format!("  {style}{health:<6}{style:#}  {name:<10} {detail}{remedy}\n");
    }
    text
}
