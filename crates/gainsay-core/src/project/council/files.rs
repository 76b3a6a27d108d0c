//! What councils read from, and leave in, the folder where they are convened.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use regex::Regex;
use serde_json::json;

use crate::council::{Agenda, Earlier, motion, registry};
use crate::disk::{DRAFT, Turn, read_if_there};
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
    RECOMMENDATION.is_match(name.trim_end_matches(DRAFT).trim_end_matches('.'))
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
    let (path, mut start) = (folder.join(&file), Vec::new());
    // More is masked than is shown, since half a key would not be recognised.
    let read = |file: File| file.take(10 * EARLIER_BYTES as u64).read_to_end(&mut start);
    File::open(&path).and_then(read).doing("read", &path)?;
    let text = environment.secrets().mask(&decode(&start));
    Ok(Some(Earlier { file, text: clip(&text, EARLIER_BYTES).into_owned() }))
}

pub fn open_regressions(folder: &Path) -> Result<Vec<registry::Row>> {
    registry::open_rows(&decode(&read_if_there(&folder.join(registry::FILE))?))
}

/// Names and writes the recommendation, unless the journal says that this was done.
pub fn save(
    engine: &Engine,
    folder: &Path,
    agenda: &Agenda,
    it: &mut Recommendation,
) -> Result<()> {
    const NAMED: &str = "named-at";
    const SAVED: &str = "saved-at";
    let slug = motion::slug(&it.motion);
    let name = |time: Timestamp| format!("{}-council-{slug}.md", time.strftime("%F-%H%M%S"));
    let turn = Turn::wait_for(folder)?;
    // The name is stored first, or a kill after the writing would lead to a second file.
    if let Some(created) = engine.recall(NAMED)? {
        it.created = created;
    } else {
        while folder.join(name(it.created)).symlink_metadata().is_ok() {
            it.created += Duration::from_secs(1);
        }
        engine.remember(NAMED, &it.created)?;
    }
    it.file = name(it.created);
    if engine.recall::<Timestamp>(SAVED)?.is_some() {
        return Ok(());
    }
    turn.write(&folder.join(&it.file), Format::Markdown.recommendation(it, 0))?;
    if agenda.proposal.supervised {
        let notes = replace(&turn, RESULT, &Format::Json.recommendation(it, 0))?;
        notes.into_iter().for_each(|note| engine.notify(note));
    }
    engine.remember(SAVED, &it.created).map(drop)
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
pub fn mark_resolved(turn: &Turn, agenda: &Agenda, it: &Recommendation) -> Result<Vec<String>> {
    let numbers = it.fixes.iter().flat_map(|fix| &fix.resolves);
    let rows = numbers.map(|&number| &agenda.registry[number as usize - 1]).collect_vec();
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let notes = edit_registry(turn, |text| registry::resolve(text, &rows, &it.file))?;
    let unchanged = || vec![format!("{} has changed since, so no row was marked", registry::FILE)];
    Ok(if notes.is_empty() { unchanged() } else { notes })
}

/// Says what was written, if the edit changes anything.
pub fn edit_registry(turn: &Turn, edit: impl Fn(&str) -> Result<String>) -> Result<Vec<String>> {
    let path = turn.folder.join(registry::FILE);
    let bytes = read_if_there(&path)?;
    // What cannot be written back in place, byte for byte, is kept beside the new file.
    let in_place = str::from_utf8(&bytes).ok().filter(|_| !path.is_symlink());
    let text = in_place.map_or_else(|| decode(&bytes), Into::into);
    match edit(&text)? {
        edited if edited == text => Ok(Vec::new()),
        edited if in_place.is_none() => replace(turn, registry::FILE, &edited),
        edited => turn.write(&path, edited).map(|()| vec![format!("updated {}", registry::FILE)]),
    }
}

/// Writes a file whose name is fixed, moves any that has it aside, and says so.
pub fn replace(turn: &Turn, name: &str, text: &str) -> Result<Vec<String>> {
    let folder = &turn.folder;
    let path = folder.join(name);
    let is_taken = |name: &str| folder.join(name).symlink_metadata().is_ok();
    let mut notes = Vec::new();
    if read_if_there(&path).is_ok_and(|known| known == text.as_bytes()) {
        return Ok(notes);
    }
    if is_taken(name) {
        let mut names = (1..).map(|number| format!("{name}.{number}"));
        let aside = names.find(|name| !is_taken(name)).expect("numbers do not run out");
        fs::rename(&path, folder.join(&aside)).doing("move", &path)?;
        notes.push(format!("the earlier {name} is now {aside}"));
    }
    fs::create_dir_all(path.parent().unwrap_or(folder)).doing("make the folder of", &path)?;
    turn.write(&path, text)?;
    notes.push(format!("wrote {name}"));
    Ok(notes)
}
