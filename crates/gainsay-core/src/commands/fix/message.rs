//! The message of the commit.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use textwrap::{WordSeparator, WordSplitter};

use super::report::{FixReport, Repair};
use crate::base::text::{clip, count, pattern, printable, squeeze};

/// What a forge would take for a mention, a reference to close, or an order to skip CI.
static ACTIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(?<lead>(^|[^\w`])@|[#!]|\[(skip|no|ci|actions)|:/)(?<rest>[\w/]|[ -]\w+\])")
});

pub fn commit_message(report: &FixReport) -> String {
    let fixes = report.mended().collect_vec();
    let subject = match fixes[..] {
        [only] => format!("Fix: {}", clip(&inert(&only.title), 100)),
        _ => format!("Fix {}", count(fixes.len(), "finding")),
    };
    let item = |fix: &&Repair| {
        let test = fix.test.as_ref().map_or("No test can show it.".to_owned(), |test| {
            format!("Test: {}", clip(&test.command, 200))
        });
        let title = (fixes.len() > 1).then(|| format!("{}.", fix.title.trim_end_matches('.')));
        let text = inert(&title.iter().chain([&fix.reason]).join(" "));
        let options = textwrap::Options::new(72)
            .initial_indent("- ")
            .subsequent_indent("  ")
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .break_words(false);
        format!("{}\n  {}", textwrap::fill(&text, options), inert(&test))
    };
    format!("{subject}\n\n{}\n", fixes.iter().map(item).join("\n"))
}

/// The text on one line, with a zero-width space in whatever a forge would act on.
fn inert(text: &str) -> String {
    ACTIVE.replace_all(&squeeze(&printable(text)), "${lead}\u{200b}${rest}").into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn prose_cannot_steer_a_forge() {
        let text = super::inert("Closes #1\n\nask @bob [skip ci] about `@cache` in a@b.c");
        assert_eq!(
            text.replace('\u{200b}', "_"),
            "Closes #_1 ask @_bob [skip_ ci] about `@cache` in a@b.c"
        );
    }
}
