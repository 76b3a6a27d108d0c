//! The packages in a lock file of any format.
//!
//! The formats differ, but all nest by indentation, and keep a package's version on a line of its
//! own or in its key.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::LockFile;
use crate::base::text::{Text, pattern, squeeze, words};

const MAX_DEPTH: usize = 12;
/// An entry has a name and a version, and perhaps a second name.
const MAX_LABELS: usize = 3;

static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\s*"?(?:name|identity|(?<version>version))(?:"?\s*[:=]| ")"#));
static VERSIONED_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"@\d[^\s]*:(?: \{\})?$"));
static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"://(?<host>[^/\s\x22]*)|git@",
        r#"|(?-u:\b)(?:resolved|resolution|source|tarball|url|path|directory|link|git|file)"?\s*[:=]"#
    ))
});
static HASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"sha\d+-[A-Za-z0-9+/=]{20,}|[0-9a-f]{32,}|/[0-9a-f]{2}/[0-9a-f]{2}/|\d{4}-\d\d-\d\dT[\d:.]+Z?",
    )
});

/// One side of a lock file. Each list has an item for each line, and one at 0 for the file itself.
pub struct LockEntries<'a> {
    text: &'a Text,
    /// The line that opens the block that each line is in.
    parents: Vec<u32>,
    /// The lines directly within each block that give its name and version.
    labels: Vec<Vec<u32>>,
}

impl<'a> LockEntries<'a> {
    pub fn of(text: &'a Text) -> Self {
        let size = text.line_count() as usize + 1;
        let mut entries = Self { text, parents: vec![0; size], labels: vec![Vec::new(); size] };
        let mut open: Vec<(usize, u32)> = Vec::new();
        for (number, line) in text.lines().filter(|(_, line)| !line.trim().is_empty()) {
            // In TOML, what follows `[[package]]` is within it, although it is not indented.
            let indent = line.len() - line.trim_start().len();
            let depth = indent + usize::from(!line.starts_with("[["));
            while open.pop_if(|(outer, _)| *outer >= depth).is_some() {}
            let parent = open.last().map_or(0, |&(_, line)| line);
            entries.parents[number as usize] = parent;
            let labels = &mut entries.labels[parent as usize];
            if labels.len() < MAX_LABELS && LABEL.is_match(line) {
                labels.push(number);
            }
            if open.len() < MAX_DEPTH {
                open.push((depth, number));
            }
        }
        entries
    }

    /// The changed lines that do not merely follow from a version that `other` lacks.
    pub fn notable(&self, changed: impl Iterator<Item = u32>, other: &LockEntries) -> HashSet<u32> {
        let releases = (1..=other.text.line_count()).filter_map(|line| other.release(line));
        let unmoved: HashSet<_> = releases.collect();
        let mut seen = HashSet::new();
        let is_notable = |&number: &u32| {
            let line = self.text.line(number);
            let release = self.ancestors(number).find_map(|entry| self.release(entry));
            let Some(release) = release.filter(|release| !unmoved.contains(release)) else {
                return line.contains(char::is_alphanumeric);
            };
            if LABEL.is_match(line) || marks_install_script(line) {
                return true;
            }
            let known = seen.len();
            if SOURCE.is_match(line) {
                seen.extend(source_words(line, &release));
            }
            seen.len() > known
        };
        changed.filter(is_notable).collect()
    }

    /// The name and version of the package that a line opens, if it opens one.
    fn release(&self, entry: u32) -> Option<String> {
        let (key, labels) = (self.text.line(entry), &self.labels[entry as usize]);
        let labels = labels.iter().map(|&label| self.text.line(label));
        let is_version =
            |line| LABEL.captures(line).is_some_and(|label| label.name("version").is_some());
        // The outermost brace holds the project's own version.
        let is_project = key.starts_with('{');
        let is_package = labels.clone().any(is_version) || VERSIONED_KEY.is_match(key);
        (is_package && !is_project).then(|| {
            let mut lines = [key].into_iter().chain(labels).map(|line| line.trim_end_matches(','));
            squeeze(&lines.join(" "))
        })
    }

    /// These lines, and those that say which package each belongs to.
    pub fn with_context(&self, lines: HashSet<u32>) -> HashSet<u32> {
        let entries = lines.iter().flat_map(|&line| self.ancestors(line)).unique().collect_vec();
        let labels = entries.iter().flat_map(|&entry| &self.labels[entry as usize]);
        labels.chain(&entries).copied().chain(lines).collect()
    }

    fn ancestors(&self, line: u32) -> impl Iterator<Item = u32> {
        let parent = |&line: &u32| Some(self.parents[line as usize]).filter(|&parent| parent > 0);
        std::iter::successors(parent(&line), parent)
    }
}

/// What a source says beyond its package's name and version: the hosts, and any other words.
fn source_words(line: &str, release: &str) -> Vec<String> {
    let hosts = SOURCE.captures_iter(line).filter_map(|source| Some(source.name("host")?.as_str()));
    let (rest, release) = (HASH.replace_all(line, " ").to_lowercase(), release.to_lowercase());
    let own: HashSet<_> = words(&release).collect();
    // A file's size is a number, and so is a version that the address may not differ in.
    let rest = rest.split("size = ").next().unwrap_or_default();
    let others = words(rest).filter(|word| !own.contains(word));
    hosts.chain(others).map(str::to_owned).collect()
}

fn marks_install_script(line: &str) -> bool {
    LockFile::all().filter_map(|format| format.install_script).any(|mark| line.contains(mark))
}
