//! What councils read from, and leave in, the folder where they are convened.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use regex::Regex;
use serde_json::json;

use crate::council::{Agenda, Earlier, motion, registry};
use crate::domain::council::{Fix, Recommendation, Verification};
use crate::domain::paths;
use crate::domain::text::{clip, decode, pattern};
use crate::engine::Engine;
use crate::environment::Environment;
use crate::error::{IoContext, Result};
use crate::render::Format;

pub const FIX_REPORT: &str = "council-fix-report.md";
pub const MANIFEST: &str = "council-fix-manifest.json";
const RESULT: &str = ".council/council-result.json";
const EARLIER_BYTES: usize = 12_000;

static RECOMMENDATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\d{4}-\d\d-\d\d-\d{6}-council-(.+)\.md$"));

/// Whether a council wrote this file. It is then no part of the change that the next one debates.
pub fn is_ours(path: &str) -> bool {
    let name = paths::file_name(path);
    RECOMMENDATION.is_match(name)
        || [MANIFEST, FIX_REPORT, RESULT, registry::FILE]
            .iter()
            .any(|it| name.starts_with(paths::file_name(it)))
}

pub fn earlier(folder: &Path, motion: &str, environment: &Environment) -> Result<Option<Earlier>> {
    let slug = motion::slug(motion);
    let entries = fs::read_dir(folder).doing("list", folder)?.flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_file()));
    let names = files.filter_map(|entry| entry.file_name().into_string().ok());
    let same = names.filter(|name| RECOMMENDATION.captures(name).is_some_and(|it| it[1] == slug));
    let Some(file) = same.max() else { return Ok(None) };
    let text = environment.secrets().mask(&decode(&read(&folder.join(&file))?));
    Ok(Some(Earlier { file, text: clip(&text, EARLIER_BYTES).into_owned() }))
}

pub fn open_regressions(folder: &Path) -> Result<Vec<registry::Row>> {
    registry::open_rows(&decode(&read(&folder.join(registry::FILE))?))
}

/// Names and writes the recommendation, unless the journal says that this was done.
pub fn save(
    engine: &Engine,
    folder: &Path,
    agenda: &Agenda,
    it: &mut Recommendation,
) -> Result<()> {
    const KEY: &str = "saved-at";
    let slug = motion::slug(&it.motion);
    let name = |time: Timestamp| format!("{}-council-{slug}.md", time.strftime("%F-%H%M%S"));
    if let Some(created) = engine.recall(KEY)? {
        (it.file, it.created) = (name(created), created);
        return Ok(());
    }
    while folder.join(name(it.created)).symlink_metadata().is_ok() {
        it.created += Duration::from_secs(1);
    }
    it.file = name(it.created);
    create(&folder.join(&it.file), &Format::Markdown.recommendation(it, 0))?;
    if agenda.proposal.supervised {
        let notes = replace(folder, RESULT, &Format::Json.recommendation(it, 0))?;
        notes.into_iter().for_each(|note| engine.notify(note));
    }
    engine.remember(KEY, &it.created).map(drop)
}

pub fn manifest(agenda: &Agenda, it: &Recommendation, test_command: Option<String>) -> String {
    let entry = |fix: &Fix| {
        let real = fix.citations.iter().filter(|it| it.status != Verification::Phantom);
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
        "recommendation_file": it.file,
        "motion": it.motion,
        "arbiter_verdict": it.outcome,
        "branch": agenda.branch,
        "fixes": it.fixes.iter().map(entry).collect_vec(),
        "pr_amendments": it.amendments,
        "test_command": test_command,
        "created": it.created,
    });
    format!("{manifest:#}\n")
}

/// Marks the rows of the registry, as it is now, that the fixes resolve.
pub fn mark_resolved(folder: &Path, agenda: &Agenda, it: &Recommendation) -> Result<Vec<String>> {
    let numbers = it.fixes.iter().flat_map(|fix| &fix.resolves);
    let rows = numbers.map(|&number| &agenda.registry[number as usize - 1]).collect_vec();
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let notes = edit_registry(folder, |text| registry::resolve(text, &rows, &it.file))?;
    let unchanged = || vec![format!("{} has changed since, so no row was marked", registry::FILE)];
    Ok(if notes.is_empty() { unchanged() } else { notes })
}

/// Says what was written, if the edit changes anything.
pub fn edit_registry(folder: &Path, edit: impl Fn(&str) -> Result<String>) -> Result<Vec<String>> {
    let path = folder.join(registry::FILE);
    let bytes = read(&path)?;
    // What cannot be written back in place, byte for byte, is kept beside the new file.
    let in_place = str::from_utf8(&bytes).ok().filter(|_| !path.is_symlink());
    let text = in_place.map_or_else(|| decode(&bytes), Into::into);
    match edit(&text)? {
        edited if edited == text => Ok(Vec::new()),
        edited if in_place.is_none() => replace(folder, registry::FILE, &edited),
        edited => {
            fs::write(&path, edited).doing("write", &path)?;
            Ok(vec![format!("updated {}", registry::FILE)])
        }
    }
}

/// A file that is not there is empty.
fn read(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        read => read.doing("read", path),
    }
}

/// Writes a file whose name is fixed, moves any that has it aside, and says so.
pub fn replace(folder: &Path, name: &str, text: &str) -> Result<Vec<String>> {
    let path = folder.join(name);
    let is_taken = |name: &str| folder.join(name).symlink_metadata().is_ok();
    let mut notes = Vec::new();
    if fs::read(&path).is_ok_and(|known| known == text.as_bytes()) {
        return Ok(notes);
    }
    if is_taken(name) {
        let mut names = (1..).map(|number| format!("{name}.{number}"));
        let aside = names.find(|name| !is_taken(name)).expect("numbers do not run out");
        fs::rename(&path, folder.join(&aside)).doing("move", &path)?;
        notes.push(format!("the earlier {name} is now {aside}"));
    }
    fs::create_dir_all(path.parent().unwrap_or(folder)).doing("make the folder of", &path)?;
    create(&path, text)?;
    notes.push(format!("wrote {name}"));
    Ok(notes)
}

fn create(path: &Path, text: &str) -> Result<()> {
    File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).doing("write", path)
}
