//! Makes untrusted text inert in Markdown, also where a forge adds mentions and commands to it.

use itertools::Itertools;

use crate::base::text::{printable, squeeze};

/// A zero-width space, which keeps a forge from making a mention, a reference or a link.
const BREAK: &str = "&#8203;";

/// Prose on one line. Code spans stay code spans, and nothing else has any effect.
pub fn prose(text: &str) -> String {
    let text = squeeze(&printable(text));
    let parts = text.split('`').collect_vec();
    let is_code =
        |index: usize| index % 2 == 1 && index + 1 < parts.len() && !parts[index].trim().is_empty();
    // Code spans that touch would merge their backticks, and let the text within out.
    let joint = |index: usize| {
        if index > 0 && index + 1 < parts.len() && parts[index].is_empty() { " " } else { "" }
    };
    // Without its stray backtick, the text around it could join up to start a list.
    let stray = |index: usize| if index > 0 && !is_code(index - 1) { "\\`" } else { "" };
    let rendered = parts.iter().enumerate().map(|(index, part)| {
        if is_code(index) {
            code(part)
        } else {
            [stray(index), &plain(part), joint(index)].concat()
        }
    });
    rendered.collect()
}

/// Prose for a table, in which a bar ends the cell even within a code span.
pub fn cell(text: &str) -> String {
    // A backslash before the bar would undo its escape, so such text gets no code spans.
    if text.contains('|') { prose(&text.replace('`', "")) } else { prose(text) }
}

fn plain(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let starts_a_block = matches!(c, '-' | '+' | '=' | '/') && at == 0
            || matches!(c, '.' | ')')
                && at > 0
                && text[..at].bytes().all(|byte| byte.is_ascii_digit());
        let makes_a_link =
            c == ':' && text[at..].starts_with("://") || c == '.' && text[..at].ends_with("www");
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' => escaped.extend(["@", BREAK]),
            '#' | '!' => escaped.extend(["\\", &c.to_string(), BREAK]),
            '\\' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ if starts_a_block => escaped.extend(['\\', c]),
            _ if makes_a_link => escaped.extend([BREAK, &c.to_string()]),
            _ => escaped.push(c),
        }
    }
    escaped
}

pub fn code(text: &str) -> String {
    let text = squeeze(&printable(text));
    let ticks = "`".repeat(longest_run_of_ticks(&text) + 1);
    let padding = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// A fenced block. It is indented, so that no line of it can be taken for a slash command.
pub fn block(text: &str) -> String {
    let fence = "`".repeat(longest_run_of_ticks(text).max(2) + 1);
    format!("{fence}text\n{}\n{fence}", printable(text))
        .lines()
        .map(|line| format!(" {line}"))
        .join("\n")
}

/// A section that lists items which are already escaped, or `None` if there are none.
pub fn list(heading: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let items = items.map(|item| format!("- {}", item.trim_end())).join("\n");
    (!items.is_empty()).then(|| format!("## {heading}\n\n{items}"))
}

fn longest_run_of_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;
    use crate::domain::samples::seeded;

    #[test]
    fn code_spans_survive_and_mentions_do_not() {
        assert_eq!(
            prose("/approve `a<b>` for @all\n<b>"),
            "\\/approve `a<b>` for @&#8203;all &lt;b&gt;"
        );
    }

    #[test]
    fn stray_backtick_stays_and_starts_no_list() {
        assert_eq!([prose("` - a"), prose("1`. a")], ["\\` - a", "1\\`. a"]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_text_becomes_markup(text in r"(`|```|<b>|<!--|\[a\]\(b\)|!|\*|_|#|-|1\.|>|\||~|\\|a| |\n|\r){0,14}") {
            let page = [prose(&text), code(&text), block(&text)].join("\n\n");
            for event in Parser::new_ext(&page, Options::all()) {
                let inert = matches!(
                    event,
                    Event::Text(_)
                        | Event::Code(_)
                        | Event::Start(Tag::Paragraph | Tag::CodeBlock(_))
                        | Event::End(TagEnd::Paragraph | TagEnd::CodeBlock)
                );
                prop_assert!(inert, "{event:?} in {page}");
            }
        }
    }
}
