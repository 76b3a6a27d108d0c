//! The files that a council reads and writes in the folder where it was started.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use regex::Regex;
use serde_json::json;

use super::recommendation::{Fix, Recommendation, Verification};
use super::views::render_recommendation;
use super::{CouncilSetup, EarlierCouncil, motion, registry};
use crate::base::disk::{DirLock, read_if_there};
use crate::base::environment::Environment;
use crate::base::error::{IoContext, Result};
use crate::base::text::{clip, decode, pattern};
use crate::engine::Engine;
use crate::render::Format;

pub const FIX_REPORT: &str = "council-fix-report.md";
pub const MANIFEST: &str = "council-fix-manifest.json";
const RESULT: &str = ".council/council-result.json";
const EARLIER_BYTES: usize = 12_000;

static RECOMMENDATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\d{4}-\d\d-\d\d-\d{6}-council-(.+)\.md$"));

/// The latest saved recommendation on a motion with the same slug.
pub fn earlier(
    folder: &Path,
    motion: &str,
    environment: &Environment,
) -> Result<Option<EarlierCouncil>> {
    let slug = motion::slug(motion);
    let entries = fs::read_dir(folder).doing("list", folder)?.flatten();
    let files =
        entries.filter(|entry| entry.file_type().is_ok_and(|file_type| file_type.is_file()));
    let names = files.filter_map(|entry| entry.file_name().into_string().ok());
    let same =
        names.filter(|name| RECOMMENDATION.captures(name).is_some_and(|parts| parts[1] == slug));
    let Some(file) = same.max() else { return Ok(None) };
    let (path, mut start) = (folder.join(&file), Vec::new());
    // More is masked than is shown, since half a key would not be recognised.
    let read = |file: File| file.take(10 * EARLIER_BYTES as u64).read_to_end(&mut start);
    File::open(&path).and_then(read).doing("read", &path)?;
    let text = environment.secrets().mask(&decode(&start));
    Ok(Some(EarlierCouncil { file, text: clip(&text, EARLIER_BYTES).into_owned() }))
}

/// The rows of the regression registry that are not resolved.
pub fn open_regressions(folder: &Path) -> Result<Vec<registry::Row>> {
    registry::open_rows(&decode(&read_if_there(&folder.join(registry::FILE))?))
}

/// Names and writes the recommendation, unless the journal says that this was done.
pub fn save(
    engine: &Engine,
    folder: &Path,
    setup: &CouncilSetup,
    recommendation: &mut Recommendation,
) -> Result<()> {
    const NAMED: &str = "named-at";
    const SAVED: &str = "saved-at";
    let slug = motion::slug(&recommendation.motion);
    let name = |time: Timestamp| format!("{}-council-{slug}.md", time.strftime("%F-%H%M%S"));
    let lock = DirLock::wait_for(folder)?.recording(&engine.snapshot.repository.outputs);
    // The name is stored first, or a kill after the writing would lead to a second file.
    if let Some(created) = engine.recall(NAMED)? {
        recommendation.created = created;
    } else {
        while folder.join(name(recommendation.created)).symlink_metadata().is_ok() {
            recommendation.created += Duration::from_secs(1);
        }
        engine.remember(NAMED, &recommendation.created)?;
    }
    recommendation.file = name(recommendation.created);
    if engine.recall::<Timestamp>(SAVED)?.is_some() {
        return Ok(());
    }
    lock.write(
        &folder.join(&recommendation.file),
        render_recommendation(Format::Markdown, recommendation, 0),
    )?;
    if setup.proposal.supervised {
        let notes =
            replace(&lock, RESULT, &render_recommendation(Format::Json, recommendation, 0))?;
        notes.into_iter().for_each(|note| engine.notify(note));
    }
    engine.remember(SAVED, &recommendation.created).map(drop)
}

pub fn manifest(
    setup: &CouncilSetup,
    recommendation: &Recommendation,
    test_command: Option<String>,
) -> String {
    let entry = |fix: &Fix| {
        let real = fix.citations.iter().filter(|citation| citation.status != Verification::Phantom);
        json!({
            "id": fix.id,
            "title": fix.title,
            "detail": fix.detail,
            "description": fix.fix,
            "file": fix.place().map(|place| &place.file),
            "line": fix.place().map(|place| place.line),
            "severity": fix.severity,
            "status": fix.status,
            "citations": real.collect_vec(),
        })
    };
    let manifest = json!({
        "recommendation_file": recommendation.file,
        "motion": recommendation.motion,
        "arbiter_verdict": recommendation.outcome,
        "branch": setup.branch,
        "fixes": recommendation.fixes.iter().map(entry).collect_vec(),
        "pr_amendments": recommendation.amendments,
        "test_command": test_command,
        "created": recommendation.created,
    });
    format!("{manifest:#}\n")
}

/// Marks the rows of the registry, as it is now, that the fixes resolve.
pub fn mark_resolved(
    lock: &DirLock,
    setup: &CouncilSetup,
    recommendation: &Recommendation,
) -> Result<Vec<String>> {
    let numbers = recommendation.fixes.iter().flat_map(|fix| &fix.resolves);
    let rows = numbers.map(|&number| &setup.registry[number as usize - 1]).collect_vec();
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let notes = edit_registry(lock, |text| registry::resolve(text, &rows, &recommendation.file))?;
    let unchanged = || vec![format!("{} has changed since, so no row was marked", registry::FILE)];
    Ok(if notes.is_empty() { unchanged() } else { notes })
}

/// Applies an edit to the registry, and returns a note for each file that it wrote.
pub fn edit_registry(lock: &DirLock, edit: impl Fn(&str) -> Result<String>) -> Result<Vec<String>> {
    let path = lock.folder.join(registry::FILE);
    let bytes = read_if_there(&path)?;
    // What cannot be written back in place, byte for byte, is kept beside the new file.
    let in_place = str::from_utf8(&bytes).ok().filter(|_| !path.is_symlink());
    let text = in_place.map_or_else(|| decode(&bytes), Into::into);
    match edit(&text)? {
        edited if edited == text => Ok(Vec::new()),
        edited if in_place.is_none() => replace(lock, registry::FILE, &edited),
        edited => lock.write(&path, edited).map(|()| vec![format!("updated {}", registry::FILE)]),
    }
}

/// Writes a file whose name is fixed, moves any that has it aside, and says so.
pub fn replace(lock: &DirLock, name: &str, text: &str) -> Result<Vec<String>> {
    let folder = &lock.folder;
    let path = folder.join(name);
    let is_taken = |name: &str| folder.join(name).symlink_metadata().is_ok();
    let mut notes = Vec::new();
    if read_if_there(&path).is_ok_and(|known| known == text.as_bytes()) {
        return Ok(notes);
    }
    if is_taken(name) {
        let mut names = (1..).map(|number| format!("{name}.{number}"));
        let aside = names.find(|name| !is_taken(name)).expect("numbers do not run out");
        let is_ours = folder.canonicalize().is_ok_and(|real| lock.outputs.has(&real.join(name)));
        fs::rename(&path, folder.join(&aside)).doing("move", &path)?;
        if is_ours {
            lock.outputs.record(&folder.join(&aside));
        }
        notes.push(format!("the earlier {name} is now {aside}"));
    }
    fs::create_dir_all(path.parent().unwrap_or(folder)).doing("make the folder of", &path)?;
    lock.write(&path, text)?;
    notes.push(format!("wrote {name}"));
    Ok(notes)
}
