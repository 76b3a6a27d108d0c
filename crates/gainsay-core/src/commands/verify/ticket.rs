//! The points of a ticket, and which of them no claim answers.
//!
//! A point is an item of a list or a row of a table. In a ticket with neither, it is a sentence.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::claims::Claims;
use super::pattern::Pattern;
use crate::base::encoding::composed;
use crate::base::text::{pattern, squeeze, words};

/// How many words a point may have beside its paths, and still say no more than a list of paths.
const WORDS_AROUND_FILE: usize = 3;
const WORDS_AROUND_BOUNDS: usize = 8;

/// The ways in which people start an item, most of which Markdown does not know.
static BULLET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[ \t]*(?:(?:[-*+–—]|\(?(?:\d{1,3}|[a-z])[.)])[ \t\u{a0}]+|[•◦▪‣●·][ \t\u{a0}]*)")
});
static SENTENCE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?<end>[.!?])\s+[^\p{Ll}]|(?<wide>[。！？])"));
static CONTEXT_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^ \W* (?: background | context | motivation | environment | references | links
        | related (?:\s\w+)? | (?:steps\s|how\s)?to\sreproduce | (?:actual|current)\s\w+ ) \W* $",
    )
});
static COURTESY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^ \W* (?: (?: hi | hello | hey | dear ) (?:\s\w+){0,2} \W* $
        | (?: cheers | (?:best\s|kind\s)?regards | (?:many\s)?thanks | thank\syou | good\sluck ) \b
        | (?:please\s)? (?: let | ping ) \s (?:me|us) \s (?:know|if) \b )",
    )
});
static OBLIGATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:must|shall)\b|^\W*(?:please\s)?(?:do\snot|don.t|never)\b"));

pub struct Ticket {
    text: String,
    points: Vec<Point>,
    /// The text in its [`quotable`] form.
    letters: String,
}

struct Point {
    bytes: Range<usize>,
    /// Where it is in the ticket's `letters`.
    letters: Range<usize>,
    form: PointForm,
}

#[derive(Clone, Copy, PartialEq)]
enum PointForm {
    Sentence,
    /// An item of the list or table with this number.
    Item(usize),
    Checkbox,
}

/// The points that no claim quotes.
#[derive(Debug, Default, PartialEq)]
pub struct Unquoted {
    pub unchecked: Vec<String>,
    /// The points that the claims call background.
    pub set_aside: Vec<String>,
}

impl Ticket {
    pub fn parse(ticket: &str) -> Self {
        let text = plain(ticket);
        let mut found = blocks(&text);
        let has_items = found.iter().any(|(_, form)| *form != PointForm::Sentence);
        found.retain(|(bytes, form)| {
            let point = text[bytes.clone()].trim_end_matches([' ', '\n', '*', '_']);
            let is_binding = OBLIGATION.is_match(point);
            let is_filler = COURTESY.is_match(point) && !is_binding || letters(point).is_empty();
            let only_leads_in = point.ends_with(':') && has_items;
            // Around a list, prose is taken to explain it.
            let explains = *form == PointForm::Sentence && has_items && !is_binding;
            !(is_filler && *form == PointForm::Sentence || only_leads_in || explains)
        });
        let (mut all, mut done, mut points) = (String::new(), 0, Vec::new());
        for (bytes, form) in found {
            all += &letters(&text[done..bytes.start]);
            let start = all.len();
            all += &letters(&text[bytes.clone()]);
            done = bytes.end;
            if all.len() > start {
                points.push(Point { bytes, letters: start..all.len(), form });
            }
        }
        Self { letters: all + &letters(&text[done..]), text, points }
    }

    pub fn unquoted(&self, claims: &Claims) -> Unquoted {
        let quotes = claims.claims.iter().map(|claim| match claim.quote.trim() {
            "" => &claim.criterion,
            _ => &claim.quote,
        });
        let has_paths = claims.path_lists().iter().any(|list| !list.is_empty());
        let mut answered =
            self.quoted_by(quotes.chain(claims.path_quotes.iter().filter(|_| has_paths)));
        for index in self.only_about_paths(claims) {
            answered[index] = true;
        }
        let background = self.quoted_by(&claims.background);
        let answered_forms =
            self.points.iter().zip(&answered).filter(|(_, is_answered)| **is_answered);
        let answered_forms = answered_forms.map(|(point, _)| point.form).dedup().collect_vec();

        let mut unquoted = Unquoted::default();
        for (index, point) in self.points.iter().enumerate().filter(|(index, _)| !answered[*index])
        {
            // A list is background as a whole, or not at all.
            let may_be_background = match point.form {
                PointForm::Sentence => true,
                PointForm::Item(_) => !answered_forms.contains(&point.form),
                PointForm::Checkbox => false,
            };
            let is_set_aside = background[index] && may_be_background;
            let list = if is_set_aside { &mut unquoted.set_aside } else { &mut unquoted.unchecked };
            list.push(squeeze(self.words_of(point)));
        }
        unquoted
    }

    /// For each point, whether a quote lies within it or holds half of it. A quote counts once.
    fn quoted_by<'a>(&self, quotes: impl IntoIterator<Item = &'a String>) -> Vec<bool> {
        let mut quoted = vec![false; self.points.len()];
        for quote in
            quotes.into_iter().map(|quote| quotable(quote)).filter(|quote| !quote.is_empty())
        {
            let new_points = |(start, _): (usize, &str)| {
                let end = start + quote.len();
                let first = self.points.partition_point(|point| point.letters.end <= start);
                let touched = (first..).zip(&self.points[first..]);
                let touched = touched.take_while(|(_, point)| point.letters.start < end);
                let held = touched.filter(|(index, Point { letters, .. })| {
                    let shared = letters.end.min(end) - letters.start.max(start);
                    !quoted[*index] && (shared == quote.len() || 2 * shared >= letters.len())
                });
                held.map(|(index, _)| index).collect_vec()
            };
            let mut occurrences = self.letters.match_indices(&quote).map(new_points);
            for index in occurrences.find(|points| !points.is_empty()).unwrap_or_default() {
                quoted[index] = true;
            }
        }
        quoted
    }

    /// The points that do little more than name a path of the claims' lists. Each path answers one.
    fn only_about_paths(&self, claims: &Claims) -> Vec<usize> {
        let point_about = |path: &Pattern, list: &[Pattern], is_a_bound: bool| {
            let name = |path: &Pattern| path.as_str().trim_end_matches(['*', '/']).to_owned();
            let names = list.iter().map(name).filter(|name| !name.is_empty()).collect_vec();
            let rests = self.points.iter().enumerate().filter_map(|(index, point)| {
                let text = self.words_of(point).replace('\\', "/");
                // A point that starts with a path says something about its content.
                text.split_once(&name(path)).filter(|(before, _)| words(before).count() > 0)?;
                let rest = names.iter().fold(text, |text, name| text.replace(name, " "));
                Some((words(&rest).count(), index))
            });
            let limit = if is_a_bound { WORDS_AROUND_BOUNDS } else { WORDS_AROUND_FILE };
            rests.min().filter(|(rest, _)| *rest <= limit).map(|(_, index)| index)
        };
        let files = [&claims.deliverables, &claims.expected_paths];
        let files = files
            .into_iter()
            .flat_map(|list| list.iter().map(|path| point_about(path, list, false)));
        let forbidden = &claims.forbidden_paths;
        let forbidden = forbidden.iter().map(|path| point_about(path, forbidden, true));
        // The allowed paths are one rule, and so one point.
        let allowed = &claims.allowed_paths;
        let allowed = allowed.first().map(|path| point_about(path, allowed, true));
        files.chain(forbidden).chain(allowed).flatten().collect()
    }

    fn words_of(&self, point: &Point) -> &str {
        &self.text[point.bytes.clone()]
    }
}

/// What has to match in a quote, so that markup and wrapping do not matter.
pub fn quotable(text: &str) -> String {
    letters(&plain(text))
}

/// The text with every list as a flat list in Markdown.
fn plain(text: &str) -> String {
    BULLET.replace_all(&composed(text).replace("\r\n", "\n"), "- ").into_owned()
}

fn letters(text: &str) -> String {
    words(text).flat_map(str::chars).flat_map(char::to_lowercase).collect()
}

/// The items, rows and sentences in order, but for quotations and sections that give context.
fn blocks(text: &str) -> Vec<(Range<usize>, PointForm)> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    let mut blocks: Vec<(Range<usize>, PointForm)> = Vec::new();
    let (mut depth, mut lists, mut is_context) = (0, 0, false);
    for (event, mut bytes) in Parser::new_ext(text, options).into_offset_iter() {
        let is_outermost = depth == 0;
        match event {
            Event::Start(Tag::List(_) | Tag::Table(_)) => lists += usize::from(is_outermost),
            Event::End(TagEnd::List(_) | TagEnd::Table) => {}
            Event::Start(tag) => {
                depth += 1;
                let block = text[bytes.clone()].trim_end();
                let is_title = bytes.start == 0
                    && !block.contains('\n')
                    && block.ends_with(char::is_alphanumeric)
                    && !text[bytes.end..].trim().is_empty();
                match tag {
                    _ if !is_outermost => {}
                    Tag::Heading { .. } => is_context = CONTEXT_HEADING.is_match(block),
                    Tag::Paragraph if block.ends_with([':', '*']) && !block.contains('\n') => {
                        is_context = CONTEXT_HEADING.is_match(block);
                    }
                    _ if is_context => {}
                    Tag::Item | Tag::TableRow => {
                        bytes.start += if block.starts_with("- ") { 2 } else { 0 };
                        blocks.push((bytes, PointForm::Item(lists)));
                    }
                    Tag::Paragraph if !is_title => {
                        blocks.extend(
                            sentences(text, bytes).map(|bytes| (bytes, PointForm::Sentence)),
                        );
                    }
                    _ => {}
                }
            }
            Event::End(_) => depth -= 1,
            Event::TaskListMarker(_) => {
                if let Some((item, form)) =
                    blocks.last_mut().filter(|(item, _)| item.contains(&bytes.start))
                {
                    (item.start, *form) = (bytes.end, PointForm::Checkbox);
                }
            }
            _ => {}
        }
    }
    blocks
}

/// In a paragraph with no full stop between its words, each line is a sentence.
fn sentences(text: &str, paragraph: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let block = &text[paragraph.clone()];
    let stops = SENTENCE_END.captures_iter(block);
    let mut ends =
        stops.filter_map(|stop| Some(stop.name("end").or(stop.name("wide"))?.end())).collect_vec();
    if ends.is_empty() && !block.trim_end().ends_with(['.', '!', '?']) && !COURTESY.is_match(block)
    {
        ends.extend(block.match_indices('\n').map(|(at, _)| at));
    }
    let bounds = [0].into_iter().chain(ends).chain([block.len()]);
    bounds.map(move |at| paragraph.start + at).tuple_windows().map(|(start, end)| start..end)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn unquoted(ticket: &str, quotes: &[&str], mut claims: Value) -> Unquoted {
        claims["claims"] = quotes.iter().map(|quote| json!({"quote": quote})).collect();
        Ticket::parse(ticket).unquoted(&serde_json::from_value(claims).unwrap())
    }

    fn unchecked(ticket: &str, quotes: &[&str], claims: Value) -> Vec<String> {
        let points = unquoted(ticket, quotes, claims).unchecked.into_iter();
        points.map(|point| words(&point).join(" ")).collect()
    }

    #[test]
    fn points_are_found_however_the_ticket_is_typed() {
        for ticket in [
            "# Title\n\nHi! It is slow today.\n\n- Add a limit\n- Log each\n  call\n- Cap it\n\nThanks!",
            "Do this:\r\n1. Add a limit\r\n2) Log each call\r\n(3) Cap it\r\n",
            "• Add a limit\n•Log each call\n    a) Cap it",
            "## Background\n- It is slow\n\n**Done when**\n\n- [x] Add a limit\n- Also:\n  - [ ] Log each call\n  - [ ] Cap it",
            "| What |\n|---|\n| Add a limit |\n| Log each call |\n| Cap it |",
            "Limits\n\nHello team,\n\nAdd a limit. Log each\ncall. Cap it.\n\nThanks a lot,\nKim",
            "Add a limit\nLog each call\nCap it\n",
            "<!--\n- a hint\n-->\n- Add a limit\n- Log each call\n- Cap it\n\n```\n- code\n```",
        ] {
            assert_eq!(
                unchecked(ticket, &["add a **limit**"], json!({})),
                ["Log each call", "Cap it"],
                "{ticket}"
            );
            assert!(
                unchecked(ticket, &["Add a limit", "Log each call", "Cap it"], json!({}))
                    .is_empty()
            );
        }
        assert_eq!(
            unchecked("- Add it\n\nIt must be fast.", &["Add it"], json!({})),
            ["It must be fast"]
        );
        assert_eq!(unchecked("Hi, please cap it.", &[], json!({})), ["Hi please cap it"]);
        assert_eq!(unchecked("添加限制。记录调用。", &["添加限制"], json!({})), ["记录调用"]);
    }

    #[test]
    fn quote_answers_only_the_point_that_it_comes_from() {
        let ticket = "- The limit is 5\n- The limit is logged at start\n- Malmo\u{308} is listed";
        let rest = ["The limit is logged at start", "Malmö is listed"];
        assert_eq!(unchecked(ticket, &["The limit"], json!({})), rest);
        assert_eq!(unchecked(ticket, &["limit is 5. The", "not in it"], json!({})).len(), 2);
        assert_eq!(unchecked(ticket, &["is 5", "logged", "Malmö"], json!({})), [""; 0]);
    }

    #[test]
    fn list_of_paths_answers_only_a_point_that_says_no_more() {
        let ticket = "- Deliver `a.py`\n- `a.py` rounds up\n- Make a.py log each call\n\
            - Work only in `a.py` and `docs/`\n- Leave billing alone";
        let claims = json!({
            "deliverables": ["a.py"], "allowed_paths": ["docs/**", "a.py"],
            "forbidden_paths": ["src/pay"], "path_quotes": ["Leave billing alone"],
        });
        assert_eq!(unchecked(ticket, &[], claims), ["a py rounds up", "Make a py log each call"]);
    }

    #[test]
    fn item_among_criteria_cannot_be_set_aside() {
        let ticket = "Seen on:\n- Linux\n\nWanted:\n- Add a limit\n- Cap it";
        let found = unquoted(ticket, &["Add a limit"], json!({"background": ["Linux", "Cap it"]}));
        assert_eq!(
            (found.unchecked, found.set_aside),
            (vec!["Cap it".into()], vec!["Linux".into()])
        );
    }

    #[test]
    fn fuzzed_ticket_that_is_quoted_whole_has_no_point_left() {
        let sample = "Title\n\nA b. Cé d.\n\n- [ ] e\n  1. f\n\n|g|\n|-|\n|h|\n\n> - i";
        crate::base::fuzz::text(&[sample], |ticket| {
            assert_eq!(unquoted(ticket, &[ticket], json!({})), Unquoted::default());
        });
    }
}
