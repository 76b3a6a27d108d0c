//! Reads one literal from the start of a text, in the ways that most languages write them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;

const MAX_LITERAL_BYTES: usize = 16 << 10;

/// Within a notebook or another string, a quotation mark has backslashes before it.
static OPENING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\A(?:[bBrRuUfLN]{1,2}8?#*|[@$])?(\\*(?:"""|'''|["'`]))"#));

static STRING_OR_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xm) """(?s:.*?)""" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
        | (?:^|[\ \t])(?://|\#\ |--\ |/?\*\ ).*"#,
    )
});

/// The inside of the string that starts a text, and what follows that string.
pub fn quoted(text: &str) -> Option<(&str, &str)> {
    let mark = OPENING.captures(text)?.get(1)?;
    let (rest, mark) = (&text[mark.end()..], mark.as_str());
    let near = &rest[..rest.floor_char_boundary(MAX_LITERAL_BYTES)];
    let is_escaped = |at: usize| (at - near[..at].trim_end_matches('\\').len()) % 2 == 1;
    let end = near.match_indices(mark).map(|(at, _)| at).find(|&at| !is_escaped(at))?;
    let inside = if mark.len() >= 3 { rest[..end].trim() } else { &rest[..end] };
    (!inside.contains('\n')).then(|| (inside, &rest[end + mark.len()..]))
}

/// The word that starts a text, up to one of `ends` or to what ends a word anywhere.
pub fn word<'a>(text: &'a str, ends: &str) -> &'a str {
    let is_end = |c: char| c.is_whitespace() || "\"'`\\".contains(c) || ends.contains(c);
    &text[..text.find(is_end).unwrap_or(text.len())]
}

/// The value of a setting: its string, or else the rest of its line without a comment.
pub fn setting(text: &str) -> &str {
    if let Some((inside, _)) = quoted(text) {
        return inside;
    }
    let line = &text[..text.find('\n').unwrap_or(text.len())];
    let comment = [" #", "\t#", " ;", " \\"].iter().filter_map(|mark| line.find(mark)).min();
    line[..comment.unwrap_or(line.len())].trim()
}

/// The strings and comments of code for which there is no grammar.
pub fn in_any_language(code: &str) -> Vec<Range<usize>> {
    STRING_OR_COMMENT.find_iter(code).map(|literal| literal.range()).collect()
}
