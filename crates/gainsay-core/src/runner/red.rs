//! Tells a test that ran and failed from one that never got as far as the behaviour in question.

use std::sync::LazyLock;

use regex::Regex;

use crate::domain::text::pattern;
use crate::process::Ending;
use crate::sandbox::Execution;

static CANNOT_LOAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xm) \b(Import|ModuleNotFound|Syntax|Indentation)Error\b | No\ module\ named
        | module\ '[\w.]+'\ has\ no\ attribute | can't\ open\ file | ^sh:\ .*can(no|')t\ open
        | Cannot\ find\ (module|package) | (sh|env):\ .*not\ found$ | could\ not\ compile
        | \[(build|setup)\ failed\] | error\ TS\d+ | cannot\ find\ symbol | No\ rule\ to\ make\ target",
    )
});

/// Whether a test ran, and failed. Its runner knows best, if it is one that names its tests.
pub fn is_red(run: &Execution) -> bool {
    let results = super::read(&run.output);
    let mut failures = results.failures().peekable();
    match failures.peek() {
        None => !never_began(run),
        Some(_) => {
            failures.any(|(test, it)| !test.is_whole_group() && !CANNOT_LOAD.is_match(&it.message))
        }
    }
}

/// Whether a run failed for want of a program or a module, or was stopped.
pub fn never_began(run: &Execution) -> bool {
    !matches!(run.ending, Ending::Exited(..=125 | 128..) | Ending::Signalled(_))
        || CANNOT_LOAD.is_match(&run.output)
}
