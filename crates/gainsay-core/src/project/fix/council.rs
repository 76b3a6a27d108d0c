//! What a fix leaves in a council's folder: its report, and what later councils should know.

use crate::council::registry::{self, Regression};
use crate::disk::{Turn, read_if_there};
use crate::domain::fix::{FixReport, Repair};
use crate::domain::text::{clip, decode};
use crate::engine::{Event, Observer};
use crate::error::Result;
use crate::fix::manifest::Council;
use crate::project::council::files;
use crate::render::{self, Format, markdown_cell};

pub fn report_back(council: &Council, report: &FixReport, observer: &Observer) -> Result<()> {
    let Council { folder, recommendation, .. } = council;
    let regressions = Vec::from_iter(report.mended().map(|fix| regression(council, report, fix)));
    let turn = Turn::wait_for(folder)?;
    let mut notes = Vec::new();
    if let Some(commit) = &report.delivery.snapshot {
        let by = format!("fix {} ({commit:.7})", report.run);
        notes.extend(files::edit_registry(&turn, |text| {
            registry::resolve_fixed(text, &regressions, &by)
        })?);
    } else if !report.caused.is_empty() {
        let heading = format!("Regression in fix {}", report.run);
        let known = read_if_there(recommendation)?;
        if !decode(&known).contains(&heading) {
            notes.extend(files::edit_registry(&turn, |text| registry::add(text, &regressions))?);
            let section = render::regression(&heading, report);
            turn.write(recommendation, [&known, section.as_bytes()].concat())?;
        }
    }
    notes.extend(files::replace(&turn, files::FIX_REPORT, &Format::Markdown.fix(report, 0))?);
    notes.into_iter().for_each(|note| observer(Event::Notice(note)));
    Ok(())
}

fn regression(council: &Council, report: &FixReport, fix: &Repair) -> Regression {
    let cell = |text: &str| markdown_cell(&clip(text, 300));
    let failed = report.checks.iter().filter_map(|check| check.command.as_deref());
    let company = if report.mended().count() > 1 { ", with the other fixes" } else { "" };
    Regression {
        council_file: cell(&report.source),
        motion: cell(&council.motion),
        description: cell(&format!("{}: {}", fix.id, fix.title)),
        location: cell(&format!("{}:{}", fix.file, fix.line)),
        symptom: cell(&format!("`{}` newly fails{company}", Vec::from_iter(failed).join(" and "))),
        place: cell(&report.caused.join(", ")),
    }
}
