//! Markers that a merge left behind.

use std::sync::LazyLock;

use regex::Regex;

use super::{Checked, finding};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::{Span, Text, pattern};
use crate::domain::change::{Change, FileChange, Side};
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::ecosystem;
use crate::snapshot::Snapshot;

/// A line of `=` alone is left out, as it also underlines headings.
static MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(<{7}|>{7}|\|{7}) [^\s<>|]"));

pub fn check(snapshot: &Snapshot, change: &Change) -> Result<Checked> {
    let findings = change.files.iter().filter_map(|file| in_file(snapshot, file).transpose());
    let findings = findings.collect::<Result<_>>()?;
    Ok(Checked::finding_none_of("conflict-markers", "conflict marker was added", findings))
}

fn in_file(snapshot: &Snapshot, file: &FileChange) -> Result<Option<Finding>> {
    let path = &file.path;
    let is_sample = ecosystem::is_test(path) && !paths::is_source(path)
        || matches!(paths::extension(path), "diff" | "patch" | "snap");
    let head = snapshot.side_of(file, Side::Head)?;
    let markers = markers(path, &head.text);
    if is_sample || markers.is_empty() {
        return Ok(None);
    }
    // Generated files have no hunks, and conflicts like any other.
    let before = self::markers(path, &snapshot.side_of(file, Side::Base)?.text);
    let is_added = |line: &&u32| file.changes(Side::Head, Span::line(**line));
    let first = markers.iter().find(is_added).or(markers.first().filter(|_| before.is_empty()));
    let Some(&line) = first else { return Ok(None) };

    // Code that still parses has them in a string or a comment, and may mean to.
    let parses =
        ecosystem::parse(path, &head.text).is_some_and(|(_, tree)| !tree.root_node().has_error());
    let severity = if parses || paths::is_document(path) { Severity::P2 } else { Severity::P1 };
    let detail = "The file still holds the marks of a merge that was not finished.".to_owned();
    let place = snapshot.place(Side::Head, path, line)?;
    let mut finding =
        finding("A conflict marker is left in", detail, severity, Kind::Correctness, place);
    finding.fix = Some("Keep what is right of both sides, and delete the markers.".to_owned());
    if !parses {
        finding.rule(Standing::Upheld, "the marker is in the file");
    }
    Ok(Some(finding))
}

/// The lines that start with a marker, but for those in a document's fenced examples.
fn markers(path: &str, text: &Text) -> Vec<u32> {
    if !MARKER.is_match(text.as_str()) {
        return Vec::new();
    }
    let (has_fences, mut is_fenced) = (paths::is_document(path), false);
    let marked = text.lines().filter(|(_, line)| {
        is_fenced ^= has_fences && line.trim_start().starts_with("```");
        !is_fenced && MARKER.is_match(line)
    });
    marked.map(|(number, _)| number).collect()
}
