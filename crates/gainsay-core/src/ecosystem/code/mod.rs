//! What an ecosystem tells of its source code, and the questions about a file that this answers.
//!
//! No field has a default. An ecosystem that lacks something says so with `None` or an empty list.

mod interfaces;
mod lock_entries;
mod lock_files;
mod marker;
mod programs;
mod test_syntax;
#[cfg(test)]
mod tests;
mod type_checking;

use std::ops::Range;
use std::sync::LazyLock;

pub use interfaces::Interfaces;
use itertools::Itertools;
pub use lock_entries::LockEntries;
pub use lock_files::{LockFile, download_hosts, is_lock_file};
pub use marker::{LazyExpressions, Marker, Preamble, mark};
pub use programs::Programs;
use regex::Regex;
pub use test_syntax::{TestNodes, TestSyntax};
use tree_sitter::Tree;
pub use type_checking::{FolderFiles, PlantedError, TypeChecking, TypeCommand};

use super::{ALL, others};
use crate::base::paths;
use crate::base::text::{Text, pattern};
use crate::syntax::{self, Grammar, Outline};

/// Patterns for the paths of tests that are usual in many languages.
const TEST_PATHS: [&str; 5] = [
    r"(^|/)(tests?|specs?|fixtures|e2e)/",
    r"\.(snap|snapshot|golden)$",
    r"(^|/)tests?\.[a-z]+$",
    r"(^|/)test[_-][^/]*$",
    r"[._-](tests?|spec)\.[a-z]+$",
];

static TEST_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&TEST_PATHS.into_iter().chain(listed(|code| code.test_paths)).join("|"))
});

pub type List = &'static [&'static str];

pub struct Code {
    /// One entry for each grammar.
    pub languages: &'static [Language],
    /// Patterns for the paths of tests, beyond those that are usual in many languages.
    pub test_paths: List,
    /// A file that makes the folders beside it part of the product, even one that is named `test`.
    pub import_root_file: Option<&'static str>,
    /// The names of functions that are called by their type's name.
    pub constructors: List,
    /// How the names start that only the language itself calls.
    pub special_prefixes: List,
    /// Files that make their folder a package: whole names, or endings such as `*.gemspec`.
    pub package_files: List,
    pub lock_files: &'static [LockFile],
    pub type_checking: Option<TypeChecking>,
    pub programs: Programs,
    pub interfaces: Interfaces,
}

pub struct Language {
    /// Files whose languages have the same name can use each other's definitions.
    pub name: &'static str,
    pub extensions: List,
    pub grammar: Grammar,
    pub modules: Modules,
    pub marker: Marker,
    pub tests: TestSyntax,
}

/// How code reaches the definitions of other files.
pub struct Modules {
    /// The stem of a file that is imported by its folder's name.
    pub folder_module: Option<&'static str>,
    /// Whether the files of a folder see each other's names without an import.
    pub folder_is_one_scope: bool,
    /// A pattern for a module's variables, which outlines leave out. Its group is the name.
    pub globals: Option<&'static LazyLock<Regex>>,
    /// Tells whether a module's text may offer a name that it does not define.
    pub may_forward: fn(module: &str, name: &str) -> bool,
    /// Tells from a type's first line whether it may inherit methods.
    pub may_inherit: fn(&str) -> bool,
    /// Tells from a definition's first line whether it only adds to a type from elsewhere.
    pub only_extends: fn(&str) -> bool,
    /// The names by which a method reaches its own object or type.
    pub receivers: List,
    /// Whether a call of a missing method fails only when it runs.
    pub has_dynamic_calls: bool,
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let extension = paths::extension(path);
        all()
            .flat_map(|code| code.languages)
            .find(|language| language.extensions.contains(&extension))
    }
}

/// A file's language and tree, if it has a grammar and is within the parser's limits.
pub fn parse(path: &str, text: &Text) -> Option<(&'static Language, Tree)> {
    let language = Language::of(path)?;
    Some((language, language.grammar.parse(text.as_str())?))
}

/// A file's definitions. A file with no grammar has none.
pub fn outline(path: &str, text: &Text) -> Outline {
    Language::of(path)
        .map(|language| Outline::of(&language.grammar, text.as_str()))
        .unwrap_or_default()
}

/// Where a file's strings and comments lie, if a grammar can read all of it.
pub fn literals(path: &str, code: &str) -> Option<Vec<Range<usize>>> {
    syntax::literals(&Language::of(path)?.grammar, code)
}

/// Whether a path is named like a test, or like a file that tests use.
pub fn is_test(path: &str) -> bool {
    TEST_PATH.is_match(path)
}

/// The names of the files that make the folders beside them part of the product.
pub fn import_root_files() -> impl Iterator<Item = &'static str> {
    all().filter_map(|code| code.import_root_file)
}

/// Whether only the language itself calls a function of this name.
pub fn is_special_name(name: &str) -> bool {
    listed(|code| code.special_prefixes).any(|prefix| name.starts_with(prefix))
}

/// Whether a search for this name would find the calls of its function.
pub fn is_called_by_name(name: &str) -> bool {
    !is_special_name(name) && !listed(|code| code.constructors).any(|known| known == name)
}

/// Whether a file makes its folder a package.
pub fn is_package_file(path: &str) -> bool {
    let name = paths::file_name(path);
    listed(|code| code.package_files).any(|known| match known.strip_prefix('*') {
        Some(ending) => name.ends_with(ending),
        None => name == known,
    })
}

/// Whether a line that starts with this word opens a block and defines nothing.
pub fn is_control_word(word: &str) -> bool {
    others::code::CONTROL_WORDS.split_whitespace().any(|known| known == word)
}

/// The items that all ecosystems have in one of their lists.
pub fn listed(list: impl Fn(&Code) -> List) -> impl Iterator<Item = &'static str> {
    all().flat_map(list).copied()
}

fn all() -> impl Iterator<Item = &'static Code> {
    ALL.iter().map(|ecosystem| &ecosystem.code).chain([&others::code::CODE])
}
