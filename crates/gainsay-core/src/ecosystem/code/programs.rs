//! How the programs in a shell command find the files that they run.

use std::iter::once;

use super::{List, all};

pub struct Programs {
    /// Programs that run the file that they are given.
    pub interpreters: List,
    /// Flags of an interpreter whose argument is code.
    pub code_flags: List,
    /// Flags of an interpreter whose argument is a module to run.
    pub module_flags: List,
    /// Programs that run the rest of their line.
    pub wrappers: List,
    /// Programs, each with the files that tell it what to run.
    pub recipes: &'static [(&'static str, List)],
    /// Gives the files that a module's name may stand for.
    pub module_files: fn(&str) -> Vec<String>,
}

impl Programs {
    /// The files that tell a program what to run.
    pub fn recipes_of(program: &str) -> Vec<String> {
        let recipes = all().flat_map(|code| code.programs.recipes);
        let files = recipes.filter(|(name, _)| *name == program).flat_map(|(_, files)| *files);
        files.map(|&file| file.to_owned()).collect()
    }

    /// The files that a word may name, as a path or as a module.
    pub fn files_named(word: &str) -> Vec<String> {
        let modules = all().flat_map(|code| (code.programs.module_files)(word));
        once(word.to_owned()).chain(modules).collect()
    }
}
