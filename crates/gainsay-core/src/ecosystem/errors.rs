//! What the words of an error tell, in any language.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::tooling::{ErrorPatterns, Texts, toolings};
use crate::base::text::pattern;

static ERROR_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let common =
        [r"^[\w.]*(Error|Exception)(:|$| \[)", r"\berror:", "^FAIL", "^not ok", r"^[1-9]\d* fail"];
    pattern(&any_of(&common, |errors| errors.error_line))
});

static WRAPPER_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&any_of(&[], |errors| errors.wrapper_line)));

static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    let starts = any_of(&["assert", "expect", "should"], |errors| errors.assertion);
    pattern(&format!(r"(?i)\A\s*{starts}"))
});

static PLACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&any_of(&[r"([\w@./+-]+\.[a-z]+)[:(](\d+)"], |errors| errors.place)));

static CANNOT_LOAD: LazyLock<Regex> = LazyLock::new(|| {
    let common = [r"\bSyntaxError\b", "^sh: .*can(no|')t open", "(sh|env): .*not found$"];
    pattern(&format!("(?m){}", any_of(&common, |errors| errors.cannot_load)))
});

static GIT_CALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(&any_of(&[], |errors| errors.git_call)));

/// A pattern that matches what one of the `common` patterns does, or one of any ecosystem's.
pub fn any_of(common: &[&'static str], own: fn(&ErrorPatterns) -> Texts) -> String {
    let own = toolings().flat_map(|tooling| own(&tooling.errors)).copied();
    format!("(?:{})", common.iter().copied().chain(own).join("|"))
}

/// Whether an error says that a program or a module could not be loaded. That is never a pass.
pub fn cannot_load(error: &str) -> bool {
    CANNOT_LOAD.is_match(error)
}

/// Whether an error says that a call of git has failed.
pub fn calls_git(error: &str) -> bool {
    GIT_CALL.is_match(error)
}

/// The files that a failure's text names, each with its line.
pub fn places_in(text: &str) -> impl Iterator<Item = (&str, u32)> {
    PLACE.captures_iter(text).filter_map(|place| {
        let (file, line) = place.iter().skip(1).flatten().next_tuple()?;
        Some((file.as_str(), line.as_str().parse().ok()?))
    })
}

/// Whether an error says that a test got another value than it looked for.
pub fn is_assertion(message: &str) -> bool {
    ASSERTION.is_match(message)
}

/// Whether a line reads like the report of an error.
pub fn is_error_line(line: &str) -> bool {
    ERROR_LINE.is_match(line.trim())
}

/// The line of any program's output that best says why it failed.
pub fn headline(output: &str) -> &str {
    let lines = output.lines().map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty() && !WRAPPER_LINE.is_match(line));
    let error = lines.clone().find(|line| ERROR_LINE.is_match(line));
    error.or_else(|| lines.next_back()).unwrap_or_default()
}
