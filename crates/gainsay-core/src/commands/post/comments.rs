//! What is posted on a pull request: the summary, a comment for each finding, and answers.

use std::collections::HashSet;

use itertools::Itertools;

use crate::base::text::{clip, count, printable};
use crate::commands::review::discussion::views;
use crate::commands::review::formats::markdown::{argument, proof};
use crate::commands::review::formats::{differences, wording};
use crate::domain::finding::{Finding, Standing};
use crate::domain::reply::{Incoming, Reply};
use crate::domain::report::Report;
use crate::forge::SuggestionStyle;
use crate::render::markdown::{block, code, prose};
use crate::render::{phrases, words};

const MAX_SUGGESTION_BYTES: usize = 4000;
/// Longer words on what the change does would push findings out of the summary.
const MAX_OPENING_BYTES: usize = 4000;
/// The most gaps, and the most limitations, that are shown.
const MAX_LISTED: usize = 8;
/// The start of the line that says what became of a finding.
const STATUS_PREFIX: &str = "> **";

/// A fenced block that holds the new lines exactly.
pub struct Suggestion(String);

impl Suggestion {
    /// Returns `None` if a line could end the block or pass for a command, as nothing is escaped.
    pub fn new(style: SuggestionStyle, lines_above: u32, lines: Vec<String>) -> Option<Self> {
        let offset = match style {
            SuggestionStyle::None => return None,
            SuggestionStyle::OnRange => String::new(),
            SuggestionStyle::WithOffset => format!(":-{lines_above}+0"),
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
    let Finding { severity, kind, .. } = finding;
    let heading = format!("**{severity}, {}:** {}", words::status(finding), short(&finding.title));
    let footer = format!(
        "<sub>{kind} at {}, {}. A maintainer can object or ask here, and the next review \
         answers. `gainsay dismiss <reason>` overrules it.</sub>",
        place(finding),
        code(&finding.fingerprint),
    );
    let parts = [heading].into_iter().chain(explanation(finding, suggestion));
    let mut room = room.saturating_sub(footer.len());
    parts.filter(|part| take_room(&mut room, part)).chain([footer]).join("\n\n")
}

/// The text of the review that the comments go out in.
pub fn review(comments: usize) -> String {
    format!("gainsay adds {}. Its summary comment has the verdict.", count(comments, "finding"))
}

/// The answer to a maintainer's reply, within `room` bytes.
pub fn answer(
    due: &Incoming,
    finding: &Finding,
    reply: &Reply,
    report: &Report,
    room: usize,
) -> String {
    let again = due.was_conceded.then(|| {
        "This was conceded before. It has been raised again, so the objection was weighed anew."
            .to_owned()
    });
    let scripts = views::markdown(views::scripts(reply)).collect_vec();
    let scripts = (!scripts.is_empty()).then(|| fold("Scripts", scripts));
    let next = if finding.standing.is_open() {
        "The finding remains. A maintainer's `gainsay dismiss <reason>` overrules it."
    } else {
        "The finding does not count against this commit."
    };
    let footer = format!(
        "<sub>To {}, as of {}, on: {}. {next}</sub>",
        short(due.message.author.as_deref().unwrap_or_default()),
        head(report),
        short(&finding.title),
    );
    let parts = again.into_iter().chain(views::markdown(views::answer(reply))).chain(scripts);
    let mut room = room.saturating_sub(footer.len());
    parts.filter(|part| take_room(&mut room, part)).chain([footer]).join("\n\n")
}

/// The answer to a reply whose finding is fixed, or was not raised again.
pub fn nothing_to_weigh(fixed: Option<&Finding>, report: &Report) -> String {
    let fate = if fixed.is_some() { "is fixed" } else { "is no longer reported" };
    format!("This finding {fate} as of {}, so the reply was not examined.", head(report))
}

/// A finding's comment with a line on what has become of it, in place of any earlier such line.
pub fn revised(text: &str, finding: Option<&Finding>, report: &Report) -> String {
    let original = text.strip_prefix(STATUS_PREFIX).and_then(|rest| Some(rest.split_once('\n')?.1));
    let head = head(report);
    let news = match finding {
        None => format!("No longer reported**, as of {head}."),
        Some(it) if it.standing.is_open() => format!("Open** as of {head}, rated {}.", it.severity),
        Some(it) if it.standing == Standing::Fixed => {
            format!("Fixed** in {head}: {}.", short(&it.reason))
        }
        Some(it) => {
            format!("Set aside** as {}: {}", words::status(it), short(&wording::status_reason(it)))
        }
    };
    format!("{STATUS_PREFIX}{news}\n\n{}", original.unwrap_or(text).trim_start())
}

/// The summary, within `room` bytes. A finding whose id is not in `on_lines` is given in full.
pub fn summary(report: &Report, on_lines: &HashSet<String>, room: usize) -> String {
    let (label, verdict) = (short(&report.label), wording::verdict(report));
    let (commits, coverage) = (code(&wording::commits(report)), wording::coverage(report));
    let since =
        wording::since(report).map_or(String::new(), |since| format!(" {}.", short(&since)));
    let top = format!("## gainsay: {label}\n\n{verdict}. Reviewed {commits}: {coverage}.{since}");
    let mut room = room.saturating_sub(top.len());
    let opening = differences::markdown_opening(report).filter(|it| it.len() <= MAX_OPENING_BYTES);
    let opening = opening.filter(|opening| take_room(&mut room, opening));
    let gaps =
        list("Missing from this review", &report.gaps).filter(|gaps| take_room(&mut room, gaps));

    // Every finding gets its line before any gets more, and the worst come first.
    let with = |test: fn(Standing) -> bool| {
        report.findings.iter().filter(move |finding| test(finding.standing))
    };
    let open = with(Standing::is_open)
        .sorted_by_key(|finding| (!report.gate.blocks(finding), finding.severity));
    let fixed = with(|standing| standing == Standing::Fixed);
    let shown = open.chain(fixed).collect_vec();
    let lines = shown
        .iter()
        .map(|finding| line(finding))
        .take_while(|line| take_room(&mut room, line))
        .collect_vec();
    let left_out = (lines.len() < shown.len()).then(|| {
        let rest = count(shown.len() - lines.len(), "more finding");
        format!("And {rest}, for which there is no room here.")
    });
    let in_full = shown[..lines.len()].iter();
    let in_full = in_full
        .filter(|finding| finding.standing.is_open() && !on_lines.contains(&finding.id))
        .map(|finding| {
            let heading = format!("**{}:** {}", short(&finding.id), short(&finding.title));
            fold(
                &format!("F{} in full", finding.number()),
                [heading].into_iter().chain(explanation(finding, None)),
            )
        });
    let set_aside =
        with(|standing| !standing.is_open() && standing != Standing::Fixed).map(line).join("\n");
    let set_aside = (!set_aside.is_empty()).then(|| fold("Set aside", [set_aside]));
    let rest = in_full.chain(set_aside).chain(list("Limitations", &wording::limitations(report)));
    let rest = rest.filter(|part| take_room(&mut room, part));

    let lines = (!lines.is_empty()).then(|| lines.join("\n"));
    let top = [top].into_iter().chain(opening).chain(gaps);
    top.chain(lines).chain(left_out).chain(rest).join("\n\n")
}

fn line(finding: &Finding) -> String {
    let Finding { id, severity, standing, title, .. } = finding;
    let (id, title, place) = (short(id), short(title), place(finding));
    let news = finding.history.filter(|_| standing.is_open());
    let news = news.map_or(String::new(), |history| format!(", {history}"));
    let why = if standing.is_open() {
        String::new()
    } else {
        format!(": {}", short(&wording::status_reason(finding)))
    };
    format!("- **{id} {severity} {}{news}** {title} ({place}){why}", words::status(finding))
}

/// The claim, the fix, and the evidence folded beneath them.
fn explanation(finding: &Finding, suggestion: Option<&Suggestion>) -> impl Iterator<Item = String> {
    let fix = wording::fix(finding).map(|fix| format!("**Fix:** {}", prose(&fix)));
    let edits =
        finding.reproduction.iter().flat_map(|reproduction| &reproduction.edits).map(|edit| {
            let signed =
                |sign, text: &str| text.lines().map(|line| format!("{sign} {line}")).join("\n");
            block(&[edit.path.clone(), signed('-', &edit.old), signed('+', &edit.new)].join("\n"))
        });
    let edits = suggestion.map_or_else(|| edits.collect(), |suggestion| vec![suggestion.0.clone()]);
    let runs = finding.proof.iter().flat_map(|tried| proof(finding, tried));
    let exchanges = finding.exchanges.iter();
    let exchanges = exchanges.map(|exchange| {
        argument(&wording::speaker(exchange), &exchange.reason, &exchange.citations)
    });
    let evidence = runs.chain(exchanges).collect_vec();
    let title = if finding.is_proven() { "Proof" } else { "Evidence" };
    let evidence = (!evidence.is_empty()).then(|| fold(title, evidence));
    let parts =
        [prose(&wording::detail(finding))].into_iter().chain(fix).chain(edits).chain(evidence);
    parts.filter(|part| !part.is_empty())
}

/// A folded section. `title` is not escaped, so it must be our own text.
fn fold(title: &str, parts: impl IntoIterator<Item = String>) -> String {
    let parts = parts.into_iter().join("\n\n");
    format!("<details><summary>{title}</summary>\n\n{parts}\n\n</details>")
}

fn list(heading: &str, items: &[String]) -> Option<String> {
    let more =
        (items.len() > MAX_LISTED).then(|| format!("- and {} more", items.len() - MAX_LISTED));
    let mut shown =
        items.iter().take(MAX_LISTED).map(|item| format!("- {}", short(item))).chain(more);
    (!items.is_empty()).then(|| format!("**{heading}**\n\n{}", shown.join("\n")))
}

fn head(report: &Report) -> String {
    code(&format!("{:.7}", report.target.head))
}

fn place(finding: &Finding) -> String {
    code(&clip(&phrases::place(&finding.place), 500))
}

fn short(text: &str) -> String {
    prose(&clip(text, 300))
}

/// Takes the room for a part and the break after it, if there is that much.
fn take_room(room: &mut usize, part: &str) -> bool {
    let Some(left) = room.checked_sub(part.len() + 2) else { return false };
    *room = left;
    true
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
            if let Some(Suggestion(block)) = Suggestion::new(SuggestionStyle::OnRange, 0, lines.clone()) {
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
