//! How an ecosystem's type checker is found, run and understood.

use super::{List, all};
use crate::base::error::Result;
use crate::base::paths;

pub struct TypeChecking {
    /// The extensions of the files that it checks.
    pub extensions: List,
    /// Finds the checker that is configured in a folder.
    pub find: fn(&FolderFiles) -> Result<Option<TypeCommand>>,
    /// Tells whether an error's message only says that a package is not installed.
    pub is_about_missing_package: fn(&str) -> bool,
    /// Tells from its output whether the checker stopped before it had checked everything.
    pub gave_up: fn(&str) -> bool,
    pub planted_error: PlantedError,
}

/// A view of one folder. Names are relative to it.
pub struct FolderFiles<'a> {
    pub read: &'a dyn Fn(&str) -> Result<Option<String>>,
    pub has_folder: &'a dyn Fn(&str) -> bool,
}

pub struct TypeCommand {
    /// The name of the file that configures the checker.
    pub settings: &'static str,
    pub command: String,
}

/// A type error to append to a file, to see whether a checker notices.
pub struct PlantedError {
    /// The language, as messages name it.
    pub language: &'static str,
    pub extensions: List,
    pub code: &'static str,
}

impl TypeChecking {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        all().filter_map(|code| code.type_checking.as_ref())
    }

    pub fn checks(&self, path: &str) -> bool {
        self.extensions.contains(&paths::extension(path))
    }
}

impl PlantedError {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TypeChecking::all().map(|checking| &checking.planted_error)
    }

    pub fn for_file(path: &str) -> Option<&'static Self> {
        Self::all().find(|error| error.extensions.contains(&paths::extension(path)))
    }
}
