//! What a project tells its reviewers. It comes from the base, so a change cannot write its own.

use serde::Serialize;

use crate::domain::text::clip;
use crate::domain::{paths, secrets};
use crate::error::Result;
use crate::repo::Snapshot;
use crate::settings::{self, REPOSITORY_FILE};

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
    let mut rules = Vec::new();
    for settings::Rule { paths, text } in configured {
        let (source, paths) = match paths.is_empty() {
            true => (REPOSITORY_FILE.to_owned(), None),
            false => (
                format!("{REPOSITORY_FILE}, for {}", paths.join(", ")),
                Some(settings::globs(paths)?),
            ),
        };
        rules.push(Rule { source, text: text.clone(), paths });
    }
    for path in snapshot.trusted_paths().filter(|path| RULE_FILES.contains(&paths::file_name(path)))
    {
        let folder =
            path.rsplit_once('/').map(|(folder, _)| format!("/{}", globset::escape(folder)));
        let paths = folder.map(|folder| settings::globs(&[folder])).transpose()?;
        let text = snapshot.trusted_file(path)?.unwrap_or_default();
        if rules.iter().all(|rule| rule.text != text) {
            rules.push(Rule { source: path.to_owned(), text, paths });
        }
    }
    rules.retain(|rule| rule.applies_to(changed.iter().copied()));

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
