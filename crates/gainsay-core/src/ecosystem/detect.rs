//! Works out a project's test commands from its files.

use itertools::Itertools;

use super::tooling::{ReadFile, toolings};
use super::{Suite, is_foreign};
use crate::base::paths;
use crate::ecosystem;

/// How many test files are opened to see what they are written for.
pub const SAMPLED_FILES: usize = 20;

/// The suites of the project with these tracked files.
pub fn detect(paths: &[&str], read: ReadFile) -> Vec<Suite> {
    let paths = paths.iter().copied().filter(|path| !is_foreign(path)).sorted().collect_vec();
    let root = SourceFolder { path: "", paths: &paths, read };
    let detections = toolings().filter_map(|tooling| tooling.detection.as_ref());
    let mut suites: Vec<Suite> = Vec::new();
    for detection in detections.sorted_by_key(|detection| detection.is_fallback) {
        if !detection.is_fallback || suites.iter().all(|suite| !suite.folder.is_empty()) {
            suites.extend((detection.suites)(root));
        }
    }
    suites
}

/// A folder of a commit.
#[derive(Clone, Copy)]
pub struct SourceFolder<'a> {
    path: &'a str,
    /// All of the repository's paths, in order.
    paths: &'a [&'a str],
    read: ReadFile<'a>,
}

/// Gives the test command of a folder, if it has one.
type FindCommand = fn(SourceFolder) -> Option<String>;

impl<'a> SourceFolder<'a> {
    pub fn text(self, name: &str) -> Option<String> {
        (self.read)(&format!("{}{name}", self.path))
    }

    /// The files below it, by their paths from it.
    pub fn files(self) -> impl Iterator<Item = &'a str> {
        let first = self.paths.partition_point(|path| *path < self.path);
        self.paths[first..].iter().map_while(move |path| path.strip_prefix(self.path))
    }

    /// The folders that hold one of these files, outside the tests.
    pub fn all_with(self, manifests: &[&str]) -> impl Iterator<Item = Self> + use<'a> {
        let found = self.files().filter(|file| manifests.contains(&paths::file_name(file)));
        let folders = found.filter(|file| !ecosystem::is_test(file)).map(paths::folder);
        folders.sorted().dedup().map(move |path| Self { path, ..self })
    }

    /// The suites of those folders, but for any that lies within another.
    pub fn outermost_with(self, manifests: &[&str], command: FindCommand) -> Vec<Suite> {
        self.outermost_projects(manifests, |folder| folder.suite(command))
    }

    /// The same, for suites that are more than a command.
    pub fn outermost_projects(
        self,
        manifests: &[&str],
        suite: impl Fn(Self) -> Option<Suite>,
    ) -> Vec<Suite> {
        let mut suites: Vec<Suite> = Vec::new();
        for folder in self.all_with(manifests) {
            if suites.last().is_none_or(|outer| !folder.path.starts_with(&outer.folder)) {
                suites.extend(suite(folder));
            }
        }
        suites
    }

    pub fn path(self) -> &'a str {
        self.path
    }

    /// A suite whose build and command both start in this folder.
    pub fn built_suite(self, build: &str, command: &str) -> Suite {
        let build = Suite::in_folder(self.path, build).command;
        Suite { build: Some(build), ..Suite::in_folder(self.path, command) }
    }

    pub fn suite(self, command: FindCommand) -> Option<Suite> {
        Some(Suite::in_folder(self.path, &command(self)?))
    }
}
