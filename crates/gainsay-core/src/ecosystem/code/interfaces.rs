//! How frameworks declare the names that stand in strings.

use itertools::Itertools;
use regex::Regex;

use super::{List, listed};
use crate::base::text::name_pattern;

const ROUTE: &str = r#"\(\s*["'`](?:[A-Z]+\ )?(/[\w./-]{3,})"#;
const VARIABLE: &str = r#"\s*["']([A-Z]\w*_\w+)["']"#;

/// Lists of patterns, in which white space is ignored. Each is tried on the files of every language.
///
/// In a declaration, the one group that captures is the name. `<route>` stands for a call's opening
/// bracket and a quoted path, and `<variable>` for a quoted name of an environment variable.
pub struct Interfaces {
    /// Declarations of HTTP routes.
    pub routes: List,
    /// Paths of files that are routes by their place.
    pub route_files: List,
    /// Code that reads an environment variable.
    pub variable_reads: List,
    /// Code that shows that a read can do without its variable.
    pub optional_reads: List,
    /// Environment variables that the ecosystem's own tools read.
    pub tool_variables: List,
    /// Declarations of command-line flags.
    pub flags: List,
    /// Declarations of scheduled jobs.
    pub jobs: List,
}

impl Interfaces {
    /// One pattern that matches wherever any ecosystem's list does.
    pub fn pattern(list: fn(&Self) -> List) -> Regex {
        let alternatives = listed(|code| list(&code.interfaces)).join("|");
        let source = alternatives.replace("<route>", ROUTE).replace("<variable>", VARIABLE);
        name_pattern(&format!("(?x){source}"))
    }
}
