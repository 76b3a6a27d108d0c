//! Describes the two pinned commits to the sandbox: their files, histories and builds.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::histories::Histories;
use crate::base::cache::Cache;
use crate::base::error::Result;
use crate::base::{digest, paths};
use crate::domain::change::Side;
use crate::ecosystem::{self, rebuild};
use crate::sandbox::{Build, History, Origin, Outdated, Role, Source, SourceEdits};
use crate::settings::BuildSettings;
use crate::snapshot::{Checkout, Snapshot};

/// Searching for the users of more files than this costs more than it can save.
const MOST_SEARCHED: usize = 200;

#[derive(Clone)]
pub struct SideSource {
    pub checkout: Arc<Checkout>,
    snapshot: Arc<Snapshot>,
    histories: Arc<Histories>,
    side: Side,
    origin: Origin,
    builds: Vec<Build>,
    versions: Arc<OnceLock<HashMap<PathBuf, u64>>>,
}

impl SideSource {
    /// The base and the head. `branch` is the head's, if that is known.
    pub fn both(
        snapshot: &Arc<Snapshot>,
        settings: &BuildSettings,
        branch: Option<String>,
    ) -> Result<[Arc<Self>; 2]> {
        let histories = Arc::new(Histories::of(Arc::clone(snapshot))?);
        let source = |side, role| -> Result<_> {
            let checkout = Arc::new(snapshot.checkout(side)?);
            let state = digest([histories.tags(side), &format!("{:?}", checkout.missing)]);
            Ok(Arc::new(Self {
                origin: Origin { commit: snapshot.pinned.commit(side).to_owned(), state, role },
                builds: builds(snapshot, side, settings),
                snapshot: Arc::clone(snapshot),
                histories: Arc::clone(&histories),
                versions: Arc::default(),
                checkout,
                side,
            }))
        };
        Ok([source(Side::Base, Role::Base)?, source(Side::Head, Role::Head(branch))?])
    }

    /// The same commit, for a workspace that is neither set up nor built.
    pub fn survey(&self) -> Self {
        Self { origin: Origin { role: Role::Survey, ..self.origin.clone() }, ..self.clone() }
    }

    /// Whether another source names one of these files, as it would to include it.
    fn are_included(&self, edited: &[&str]) -> bool {
        let sources = edited.iter().filter(|path| paths::is_source(path));
        let names = sources.map(|path| paths::file_name(path)).collect_vec();
        let includes = |file: &String| {
            let text = self.snapshot.unmasked(self.side, file).ok().flatten().unwrap_or_default();
            // A file's own name often stands in its opening comment.
            let mut others = names.iter().filter(|name| **name != paths::file_name(file));
            paths::is_source(file) && others.any(|name| text.contains(name))
        };
        names.len() > MOST_SEARCHED
            || !self
                .snapshot
                .files_with_words(self.side, &names)
                .is_ok_and(|it| !it.iter().any(includes))
    }
}

impl Source for SideSource {
    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn descends_from(&self, commit: &str) -> bool {
        self.snapshot.repository.is_ancestor(commit, &self.origin.commit)
    }

    fn files(&self) -> &HashMap<PathBuf, u64> {
        self.versions.get_or_init(|| self.checkout.versions())
    }

    fn write(&self, files: &[&Path], tree: &Path) -> io::Result<()> {
        self.checkout.write(files, tree).map_err(io::Error::other)
    }

    fn has_private_files(&self) -> bool {
        self.checkout.has_private_files
    }

    fn history(&self, for_script: bool, cache: &Cache) -> Option<History> {
        if for_script {
            self.histories.for_scripts(cache)
        } else {
            self.histories.own(self.side, cache)
        }
    }

    fn builds(&self) -> &[Build] {
        &self.builds
    }

    fn lists_includes(&self, product: &Path) -> bool {
        rebuild::lists_includes(&product.to_string_lossy())
    }

    fn outdated_by(&self, edits: &SourceEdits<'_>) -> Outdated {
        let names = edits.paths.iter().map(|path| path.to_string_lossy()).collect_vec();
        let names =
            names.iter().map(AsRef::as_ref).filter(|name| !paths::is_inert(name)).collect_vec();
        // What was made from a deleted file stays, and the search does not reach into submodules.
        let is_noticed =
            |name: &&str| rebuild::is_ordinary(name) && self.snapshot.has(self.side, name);
        if !names.iter().all(is_noticed) || !edits.tracks_includes && self.are_included(&names) {
            return Outdated::Everything;
        }
        // A build that finds its sources by a pattern looks again when its recipe is newer.
        let recipes = self
            .snapshot
            .paths(self.side)
            .filter(|it| edits.adds_or_removes && rebuild::is_recipe(it));
        Outdated::Files(recipes.map(PathBuf::from).collect())
    }
}

/// The builds of the suites that hold a changed file. Any other runs when its suite does.
fn builds(snapshot: &Snapshot, side: Side, settings: &BuildSettings) -> Vec<Build> {
    let read = |path: &str| snapshot.unmasked(side, path).ok().flatten();
    let mut suites = ecosystem::detect(&snapshot.paths(side).collect_vec(), &read);
    suites.retain(|suite| {
        let folder = suite.workspace.as_ref().unwrap_or(&suite.folder);
        folder.is_empty() || snapshot.differs_within(folder)
    });
    let detected = suites.iter().filter(|_| settings.is_detected).flat_map(|suite| &suite.build);
    let builds = settings.command.iter().chain(detected).map(|command| (command, false));
    let warm_ups = suites.iter().flat_map(|suite| &suite.warm_up).map(|command| (command, true));
    let all = builds.chain(warm_ups).unique();
    all.map(|(command, is_warm_up)| Build { command: command.clone(), is_warm_up }).collect()
}
