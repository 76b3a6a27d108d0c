//! What is posted on a pull request: the summary, and a comment for each finding.

use std::collections::HashSet;

use itertools::Itertools;

use super::escape::{block, code, prose};
use super::{argument, proof};
use crate::domain::finding::{Finding, Standing};
use crate::domain::report::Report;
use crate::domain::text::{clip, count, printable};
use crate::render::wording;

const MAX_SUGGESTION_BYTES: usize = 4000;
/// Of gaps and of limitations, this many are shown.
const LISTED: usize = 8;
/// What starts the line that says what became of a finding.
const NEWS: &str = "> **";

/// How a forge takes code that a click applies.
#[derive(Clone, Copy, PartialEq)]
pub enum Suggestions {
    None,
    /// The comment is on all the lines that are replaced.
    OnRange,
    /// The comment is on the last of them, and the block says how many are above.
    WithOffset,
}

/// A fenced block that holds the new lines exactly.
pub struct Suggestion(String);

impl Suggestion {
    /// Nothing, if a line could end the block or be taken for a command. There is no escaping here.
    pub fn new(style: Suggestions, lines_above: u32, lines: Vec<String>) -> Option<Self> {
        let offset = match style {
            Suggestions::None => return None,
            Suggestions::OnRange => String::new(),
            Suggestions::WithOffset => format!(":-{lines_above}+0"),
        };
        let is_command = |line: &String| {
            line.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
        };
        let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let is_inert =
            !text.contains("```") && printable(&text) == text && !lines.iter().any(is_command);
        (is_inert && text.len() <= MAX_SUGGESTION_BYTES)
            .then(|| Self(format!("```suggestion{offset}\n{text}```")))
    }
}

/// A finding's own comment, within `room` bytes.
pub fn comment(finding: &Finding, suggestion: Option<&Suggestion>, room: usize) -> String {
    let Finding { severity, standing, kind, .. } = finding;
    let heading = format!("**{severity}, {standing}:** {}", short(&finding.title));
    let footer = format!(
        "<sub>{kind} at {}, {}. A maintainer can reply `gainsay dismiss <reason>`.</sub>",
        place(finding),
        code(&finding.fingerprint),
    );
    let parts = [heading].into_iter().chain(explanation(finding, suggestion));
    let mut room = room.saturating_sub(footer.len());
    parts.filter(|part| takes(&mut room, part)).chain([footer]).join("\n\n")
}

/// A finding's comment with a line on what has become of it, in place of any earlier such line.
pub fn revised(text: &str, finding: Option<&Finding>, report: &Report) -> String {
    let original = text.strip_prefix(NEWS).and_then(|rest| Some(rest.split_once('\n')?.1));
    let head = code(&format!("{:.7}", report.target.head));
    let news = match finding {
        None => format!("No longer reported**, as of {head}."),
        Some(it) if it.standing.is_open() => format!("Open** as of {head}, rated {}.", it.severity),
        Some(it) if it.standing == Standing::Fixed => {
            format!("Fixed** in {head}: {}.", short(&it.reason))
        }
        Some(it) => format!("Set aside** as {}: {}", it.standing, short(&it.reason)),
    };
    format!("{NEWS}{news}\n\n{}", original.unwrap_or(text).trim_start())
}

/// The summary, within `room` bytes. A finding whose id is not in `on_lines` is given in full.
pub fn summary(report: &Report, on_lines: &HashSet<String>, room: usize) -> String {
    let (label, verdict) = (short(&report.label), wording::verdict(report));
    let (commits, coverage) = (code(&wording::commits(report)), wording::coverage(report));
    let since = wording::since(report).map_or(String::new(), |it| format!(" {}.", short(&it)));
    let top = format!("## gainsay: {label}\n\n{verdict}. Reviewed {commits}: {coverage}.{since}");
    let mut room = room.saturating_sub(top.len());
    let gaps = list("Missing from this review", &report.gaps).filter(|it| takes(&mut room, it));

    // Every finding gets its line before any gets more, and the worst come first.
    let with =
        |test: fn(Standing) -> bool| report.findings.iter().filter(move |it| test(it.standing));
    let open = with(Standing::is_open).sorted_by_key(|it| (!report.gate.blocks(it), it.severity));
    let fixed = with(|standing| standing == Standing::Fixed);
    let shown = open.chain(fixed).collect_vec();
    let lines = shown.iter().map(|it| line(it)).take_while(|it| takes(&mut room, it)).collect_vec();
    let left_out = (lines.len() < shown.len()).then(|| {
        let rest = count(shown.len() - lines.len(), "more finding");
        format!("And {rest}, for which there is no room here.")
    });
    let in_full = shown[..lines.len()].iter();
    let in_full =
        in_full.filter(|it| it.standing.is_open() && !on_lines.contains(&it.id)).map(|it| {
            let heading = format!("**{}:** {}", short(&it.id), short(&it.title));
            fold(
                &format!("F{} in full", it.number()),
                [heading].into_iter().chain(explanation(it, None)),
            )
        });
    let fallen = with(|it| !it.is_open() && it != Standing::Fixed).map(line).join("\n");
    let fallen = (!fallen.is_empty()).then(|| fold("Set aside", [fallen]));
    let rest = in_full.chain(fallen).chain(list("Limitations", &report.limitations));
    let rest = rest.filter(|part| takes(&mut room, part));

    let lines = (!lines.is_empty()).then(|| lines.join("\n"));
    [top].into_iter().chain(gaps).chain(lines).chain(left_out).chain(rest).join("\n\n")
}

fn line(finding: &Finding) -> String {
    let Finding { id, severity, standing, title, .. } = finding;
    let (id, title, place) = (short(id), short(title), place(finding));
    let news = finding.history.filter(|_| standing.is_open());
    let news = news.map_or(String::new(), |history| format!(", {history}"));
    let why =
        if standing.is_open() { String::new() } else { format!(": {}", short(&finding.reason)) };
    format!("- **{id} {severity} {standing}{news}** {title} ({place}){why}")
}

/// The claim, the fix, and the evidence folded beneath them.
fn explanation(finding: &Finding, suggestion: Option<&Suggestion>) -> impl Iterator<Item = String> {
    let fix = finding.fix.as_ref().map(|fix| format!("**Fix:** {}", prose(fix)));
    let edits =
        finding.reproduction.iter().flat_map(|reproduction| &reproduction.edits).map(|edit| {
            let signed =
                |sign, text: &str| text.lines().map(|line| format!("{sign} {line}")).join("\n");
            block(&[edit.path.clone(), signed('-', &edit.old), signed('+', &edit.new)].join("\n"))
        });
    let edits = suggestion.map_or_else(|| edits.collect(), |it| vec![it.0.clone()]);
    let runs = finding.proof.iter().flat_map(|it| proof(finding, it));
    let exchanges = finding.exchanges.iter();
    let exchanges = exchanges.map(|it| argument(&wording::speaker(it), &it.reason, &it.citations));
    let evidence = runs.chain(exchanges).collect_vec();
    let title = if finding.is_proven() { "Proof" } else { "Evidence" };
    let evidence = (!evidence.is_empty()).then(|| fold(title, evidence));
    let parts = [prose(&finding.detail)].into_iter().chain(fix).chain(edits).chain(evidence);
    parts.filter(|part| !part.is_empty())
}

/// `title` is HTML, so it is never foreign text.
fn fold(title: &str, parts: impl IntoIterator<Item = String>) -> String {
    let parts = parts.into_iter().join("\n\n");
    format!("<details><summary>{title}</summary>\n\n{parts}\n\n</details>")
}

fn list(heading: &str, items: &[String]) -> Option<String> {
    let more = (items.len() > LISTED).then(|| format!("- and {} more", items.len() - LISTED));
    let mut shown = items.iter().take(LISTED).map(|it| format!("- {}", short(it))).chain(more);
    (!items.is_empty()).then(|| format!("**{heading}**\n\n{}", shown.join("\n")))
}

fn place(finding: &Finding) -> String {
    code(&clip(&wording::place(&finding.place), 500))
}

fn short(text: &str) -> String {
    prose(&clip(text, 300))
}

/// Takes the room for a part and the break after it, if there is that much.
fn takes(room: &mut usize, part: &str) -> bool {
    room.checked_sub(part.len() + 2).map(|left| *room = left).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;
    use crate::domain::samples::{proven, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn suggestion_holds_its_lines_exactly_or_is_not_made(
            lines in prop::collection::vec(r"(`|```|~~~|/close|// a|<b>|@a| |\r){0,3}", 0..4),
        ) {
            if let Some(Suggestion(block)) = Suggestion::new(Suggestions::OnRange, 0, lines.clone()) {
                let events = Parser::new_ext(&block, Options::all());
                let (text, markup): (Vec<_>, Vec<_>) = events.partition(|it| matches!(it, Event::Text(_)));
                let text: String = text.iter().map(|it| if let Event::Text(text) = it { &**text } else { "" }).collect();
                prop_assert_eq!((text.lines().collect_vec(), markup.len()), (lines.iter().map(|it| &**it).collect(), 2));
                prop_assert!(!block.contains("\n/close"));
            }
        }

        #[test]
        fn no_text_adds_markup_to_a_comment(
            text in r"(`|```|</details>|<!--|\[a\]\(b\)|@a|/close|\*|#|>| |\n|a){1,10}",
        ) {
            let mut finding = Finding { title: text.clone(), detail: text.clone(), ..proven() };
            finding.place.file = text.clone();
            finding.proof.as_mut().unwrap().command = text;
            let page = comment(&finding, None, 10_000);
            let mut html = String::new();
            for event in Parser::new_ext(&page, Options::all()) {
                match event {
                    Event::Html(tag) | Event::InlineHtml(tag) => html += tag.trim(),
                    Event::Start(tag) => prop_assert!(!matches!(tag, Tag::Link { .. } | Tag::Heading { .. }), "{}", page),
                    _ => {}
                }
            }
            prop_assert_eq!(html, "<details><summary>Proof</summary></details><sub></sub>");
        }
    }
}
