//! What a project tells its reviewers. It comes from the base, so a change cannot write its own.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::text::clip;
use crate::base::{paths, secrets};
use crate::domain::change::{Change, Side};
use crate::domain::dismissal::SHARED_FILE;
use crate::settings::{self, REPOSITORY_FILE};
use crate::snapshot::Snapshot;

const RULE_FILES: [&str; 3] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md"];

#[derive(Serialize)]
pub struct Rule {
    pub source: String,
    pub text: String,
    /// Absent if it holds for every file.
    #[serde(skip)]
    paths: Option<globset::GlobSet>,
}

impl Rule {
    pub fn applies_to<'a>(&self, mut paths: impl Iterator<Item = &'a str>) -> bool {
        self.paths.as_ref().is_none_or(|globs| paths.any(|path| globs.is_match(path)))
    }
}

/// The rules for these paths, within `room` bytes, and a limitation for each one that was cut.
pub fn collect(
    snapshot: &Snapshot,
    configured: &[settings::Rule],
    changed: &[&str],
    mut room: usize,
) -> Result<(Vec<Rule>, Vec<String>)> {
    let applies = |rule: &Rule| rule.applies_to(changed.iter().copied());
    let mut rules: Vec<Rule> = Vec::new();
    for settings::Rule { paths, text } in configured {
        let (source, paths) = if paths.is_empty() {
            (REPOSITORY_FILE.to_owned(), None)
        } else {
            (format!("{REPOSITORY_FILE}, for {}", paths.join(", ")), Some(settings::globs(paths)?))
        };
        let rule = Rule { source, text: text.clone(), paths };
        if applies(&rule) {
            rules.push(rule);
        }
    }
    for path in snapshot.trusted_paths().filter(|path| RULE_FILES.contains(&paths::file_name(path)))
    {
        let folder =
            path.rsplit_once('/').map(|(folder, _)| format!("/{}", globset::escape(folder)));
        let paths = folder.map(|folder| settings::exact_globs(&[folder])).transpose()?;
        let mut rule = Rule { source: path.to_owned(), text: String::new(), paths };
        if applies(&rule) {
            rule.text = snapshot.trusted_file(path)?.unwrap_or_default();
            if rules.iter().all(|earlier| earlier.text != rule.text) {
                rules.push(rule);
            }
        }
    }

    let mut limitations = Vec::new();
    for rule in &mut rules {
        if rule.text.len() > room {
            limitations
                .push(format!("reviewers saw only the first {room} bytes of {}", rule.source));
        }
        rule.text = clip(&secrets::mask(rule.text.trim()), room).into_owned();
        room = room.saturating_sub(rule.text.len());
    }
    Ok((rules, limitations))
}

/// A limitation for each file of rules that counts for nothing yet, as the base does not have it so.
///
/// `root` is the user's checkout, where such a file may lie without being part of the change.
pub fn not_on_the_base(snapshot: &Snapshot, change: &Change, root: &Path) -> Result<Vec<String>> {
    let at_the_root = RULE_FILES.into_iter().chain([REPOSITORY_FILE, SHARED_FILE]);
    let holds_rules = |path: &&str| {
        at_the_root.clone().any(|name| name == *path)
            || RULE_FILES.contains(&paths::file_name(path))
    };
    let changed = change.files.iter().filter_map(|file| file.path_on(Side::Head));
    let changed = changed.filter(holds_rules).collect_vec();
    let beside = at_the_root.clone().filter(|path| root.join(path).is_file());

    let mut limitations = Vec::new();
    for path in changed.iter().copied().chain(beside).unique() {
        if !snapshot.trusted_paths().any(|trusted| trusted == path) {
            limitations.push(format!(
                "{path} was not used: rules are read from the base commit, which does not have it. \
                 It will count once it is merged"
            ));
        } else if changed.contains(&path)
            && snapshot.trusted_bytes(path)? != snapshot.bytes(Side::Head, path)?
        {
            limitations.push(format!(
                "the edits to {path} were not used: rules are read from the base commit. They will \
                 count once they are merged"
            ));
        }
    }
    Ok(limitations)
}
