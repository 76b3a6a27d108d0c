//! Names that the change removed or renamed, and that something still uses.
//!
//! Nothing is resolved as a compiler would, so these findings are suspicions, and never block.

mod definitions;
mod interfaces;

use std::sync::Arc;

use itertools::Itertools;

use super::{Checked, finding, listing};
use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::{Change, Side};
use crate::domain::citation::Place;
use crate::domain::finding::{Finding, Kind, Severity};
use crate::ecosystem;
use crate::snapshot::{Snapshot, Source};

/// The most files that are opened. A name that is in more of them is hardly the project's own.
const MAX_SEARCHED_FILES: usize = 2000;

/// A name that is gone, with the lines of the head that still use it.
struct Leftover {
    /// The kind of name, such as "route".
    noun: &'static str,
    name: String,
    /// The file and the line at which the base had it.
    removal: (String, u32),
    uses: Vec<(String, u32)>,
}

pub fn check(snapshot: &Snapshot, change: &Change) -> Result<Checked> {
    let definitions = definitions::removed(snapshot, change)?;
    let interfaces = interfaces::removed(snapshot, change)?;
    let words =
        definitions.iter().map(|it| it.name.as_str()).chain(interfaces.iter().map(|it| it.word()));
    let paths = snapshot.files_with_words(Side::Head, &words.unique().collect_vec())?;

    let sources =
        paths.iter().take(MAX_SEARCHED_FILES).map(|path| snapshot.source(Side::Head, path));
    let sources: Vec<Arc<Source>> = sources.flatten_ok().collect::<Result<_>>()?;
    let leftovers = definitions::leftovers(snapshot, &definitions, &sources)?;
    let leftovers = leftovers.into_iter().chain(interfaces::leftovers(&interfaces, &sources));
    let findings = leftovers
        .filter(|leftover| !leftover.uses.is_empty())
        .map(|leftover| leftover.into_finding(snapshot));

    let findings = findings.collect::<Result<_>>()?;
    let mut checked =
        Checked::finding_none_of("removed-names", "removed name is still in use", findings);
    if paths.len() > MAX_SEARCHED_FILES {
        let all = paths.len();
        let note = format!(
            "of {all} files that hold a removed name, {MAX_SEARCHED_FILES} were searched for its uses"
        );
        checked.limitations.push(note);
    }
    Ok(checked)
}

impl Leftover {
    fn into_finding(mut self, snapshot: &Snapshot) -> Result<Finding> {
        self.uses.sort_by_key(|(path, _)| (paths::is_document(path), ecosystem::is_test(path)));
        self.uses.dedup();
        let place = |side, (path, line): &(String, u32)| -> Result<Place> {
            snapshot.place(side, path, *line)
        };
        let (first, removal) =
            (place(Side::Head, &self.uses[0])?, place(Side::Base, &self.removal)?);

        let title = format!("The {} `{}` is gone, and still in use", self.noun, self.name);
        let uses = listing(self.uses.iter().map(|(path, line)| format!("{path}:{line}")));
        let detail = format!(
            "The change removes it from {}. These lines still name it:{uses}",
            removal.file
        );
        let severity = if paths::is_document(&first.file) { Severity::P3 } else { Severity::P2 };
        Ok(Finding {
            caused_by: Some(removal),
            ..finding(&title, detail, severity, Kind::Regression, first)
        })
    }
}
