//! What a fix leaves in a council's folder: its report, and what later councils should know.

use super::manifest::Council;
use super::report::{FixReport, Repair};
use super::views::{byline, regression_section, render_fix};
use crate::base::disk::{DirLock, Outputs, read_if_there};
use crate::base::error::Result;
use crate::base::text::{clip, decode};
use crate::commands::council::files;
use crate::commands::council::registry;
use crate::commands::council::registry::Regression;
use crate::engine::{Event, Observer};
use crate::render::{Format, markdown};

pub fn report_back(
    council: &Council,
    report: &FixReport,
    outputs: &Outputs,
    observer: &Observer,
) -> Result<()> {
    let Council { folder, recommendation, .. } = council;
    let row = |fix| regression(council, report, fix);
    let lock = DirLock::wait_for(folder)?.recording(outputs);
    let mut notes = Vec::new();
    if let Some(commit) = &report.delivery.snapshot {
        let by = format!("fix {} ({commit:.7})", report.run);
        let fixed = Vec::from_iter(report.mended().map(row));
        notes.extend(files::edit_registry(&lock, |text| {
            registry::resolve_fixed(text, &fixed, &by)
        })?);
    }
    let regressions = Vec::from_iter(report.held_back().map(row));
    if !regressions.is_empty() {
        let heading = format!("Regression in fix {}", report.run);
        let known = read_if_there(recommendation)?;
        if !decode(&known).contains(&heading) {
            notes.extend(files::edit_registry(&lock, |text| registry::add(text, &regressions))?);
            let section = regression_section(&heading, report);
            lock.write(recommendation, [&known, section.as_bytes()].concat())?;
        }
    }
    notes.extend(save(&lock, report)?);
    notes.into_iter().for_each(|note| observer(Event::Notice(note)));
    Ok(())
}

/// Writes the report. A resumed run updates its own, unless a person has edited that.
fn save(lock: &DirLock, report: &FixReport) -> Result<Vec<String>> {
    let (path, text) =
        (lock.folder.join(files::FIX_REPORT), render_fix(Format::Markdown, report, 0));
    let real = lock.folder.canonicalize().map(|folder| folder.join(files::FIX_REPORT));
    let is_own = real.is_ok_and(|real| lock.outputs.has(&real))
        && decode(&read_if_there(&path)?).lines().any(|line| line.starts_with(&byline(report)));
    if !is_own {
        return files::replace(lock, files::FIX_REPORT, &text);
    }
    lock.write(&path, text).map(|()| vec![format!("updated {}", files::FIX_REPORT)])
}

fn regression(council: &Council, report: &FixReport, fix: &Repair) -> Regression {
    let cell = |text: &str| markdown::cell(&clip(text, 300));
    Regression {
        council_file: cell(&report.source),
        motion: cell(&council.motion),
        description: cell(&format!("{}: {}", fix.id, fix.title)),
        location: cell(&format!("{}:{}", fix.file, fix.line)),
        symptom: cell(&fix.reason),
        place: cell(&fix.caused.join(", ")),
    }
}
