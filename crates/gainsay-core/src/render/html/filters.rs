//! The only ways in which foreign text gains markup. Each escapes the text, and adds its own tags.

use std::sync::LazyLock;

use itertools::Itertools;
use minijinja::{Environment, HtmlEscape, Value};
use regex::Regex;

use crate::base::text::pattern;

static CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)\n?```[^\n`]*\n(?<block>.*?)\n?```\n?|`(?<span>[^`\n]+)`"));

pub fn add_to(environment: &mut Environment) {
    environment.add_filter("prose", |text: &str| Value::from_safe_string(prose(text)));
    environment.add_filter("marking", |text: &str, expected: &str| {
        Value::from_safe_string(marking(text, expected))
    });
    environment.add_filter("dedent", textwrap::dedent);
    environment.add_filter("sentence", |text: Option<&str>| text.map(sentence));
}

/// Text with its code spans and fenced blocks. Nothing else of Markdown has any effect.
fn prose(text: &str) -> String {
    let text = HtmlEscape(text.trim()).to_string();
    let tagged = |code: &regex::Captures| match code.name("block") {
        Some(block) => format!("<code class=\"block\">{}</code>", block.as_str()),
        None => format!("<code>{}</code>", &code["span"]),
    };
    CODE.replace_all(&text, tagged).into_owned()
}

fn marking(text: &str, expected: &str) -> String {
    if expected.is_empty() {
        return HtmlEscape(text).to_string();
    }
    text.split(expected).map(HtmlEscape).join(&format!("<mark>{}</mark>", HtmlEscape(expected)))
}

/// One of gainsay's own clauses, such as the reason for a standing, as a sentence.
fn sentence(clause: &str) -> String {
    let (word, _) = clause.split_once(' ').unwrap_or((clause, ""));
    let mut sentence = format!("{}.", clause.trim_end_matches('.'));
    // A file's name keeps its case.
    if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        sentence[..1].make_ascii_uppercase();
    }
    sentence
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    #[test]
    fn only_code_has_an_effect_in_prose() {
        assert_eq!(
            prose("**a** `b<c` [d](e) `\n```py\n  f\n```\ng"),
            "**a** <code>b&lt;c</code> [d](e) `<code class=\"block\">  f</code>g"
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_text_brings_a_tag_of_its_own(
            text in r#"(`|```|<code>|</mark>|<|>|&|"|lt;|a|\n){0,14}"#,
            expected in r"(<|&|lt|a){0,2}",
        ) {
            let ours = pattern(r#"^([^<>]|<code( class="block")?>[^<>]*</code>|<mark>[^<>]*</mark>)*$"#);
            prop_assert!(ours.is_match(&prose(&text)) && !prose(&text).contains("<mark>"));
            prop_assert!(ours.is_match(&marking(&text, &expected)));
        }
    }
}
