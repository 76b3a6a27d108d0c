//! One finding, in the manner of a compiler's diagnostic.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use itertools::Itertools;

use super::wording;
use crate::base::text::{clip, one_line, printable, squeeze};
use crate::commands::review::discussion;
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::finding::{Excerpt, Finding};
use crate::domain::judge::Gate;
use crate::domain::proof::{Behaviour, Proof};
use crate::domain::report::Report;
use crate::render::terminal::wrapping;
use crate::render::{phrases, words};

/// The columns that the gutter takes.
const GUTTER: usize = 9;
const OUTPUT_LINES: usize = 3;

/// Draws a finding. `in_full` adds the reproduction's files, and all of its output.
pub fn render(report: &Report, finding: &Finding, width: usize, in_full: bool) -> String {
    let level = match (report.gate.blocks(finding), finding.standing.is_open()) {
        (true, _) => Level::ERROR,
        (_, true) => Level::WARNING,
        _ => Level::NOTE,
    };
    let name = format!("{} {}", finding.severity, words::status(finding));
    let title =
        level.with_name(name).primary_title(one_line(&finding.title)).id(one_line(&finding.id));

    let notes = notes(report.gate, finding, width.saturating_sub(GUTTER), in_full);
    let notes = notes
        .into_iter()
        .map(|(label, text)| Level::NOTE.with_name(one_line(&label)).message(text));
    let group = title.element(code(finding)).elements(notes);
    Renderer::styled().term_width(width.max(100)).render(&[group])
}

fn code(finding: &Finding) -> Element<'static> {
    let place = &finding.place;
    let path = one_line(&place.file);
    let Some(Excerpt { first_line, text }) = &finding.excerpt else {
        return Origin::path(path).line(place.line as usize).into();
    };
    let text = printable(text).into_owned();
    let within = finding.definition.as_ref().map(|name| format!("in `{}`", one_line(name)));
    let on_base = (place.side == Side::Base).then(|| "before the change".to_owned());
    let label = within.into_iter().chain(on_base).join(", ");
    let mark = AnnotationKind::Primary.span(quoted_bytes(&text, *first_line, place));
    let snippet = Snippet::source(text).path(path).line_start(*first_line as usize).fold(false);
    snippet.annotation(mark.label((!label.is_empty()).then_some(label))).into()
}

/// The quote within an excerpt or, where it was spelled with other spaces, its whole lines.
fn quoted_bytes(excerpt: &str, first_line: u32, place: &Place) -> Range<usize> {
    let bytes_of = |lines: u32| {
        excerpt.split_inclusive('\n').take(lines as usize).map(str::len).sum::<usize>()
    };
    let start = bytes_of(place.line.saturating_sub(first_line));
    let lines =
        &excerpt[start..bytes_of((place.end_line + 1).saturating_sub(first_line)).max(start)];
    let quote = place.quote.trim();
    let marked = if lines.contains(quote) { quote } else { lines.trim() };
    let start = start + lines.find(marked).unwrap_or(0);
    start..start + marked.len()
}

fn notes(gate: Gate, finding: &Finding, width: usize, in_full: bool) -> Vec<(String, String)> {
    let mut notes = Notes { width, all: Vec::new() };
    notes.prose(&finding.kind.to_string(), &wording::detail(finding), []);
    if let Some(cause) = &finding.caused_by {
        notes.prose("caused by", "", [cited(cause)]);
    }
    if let Some(proof) = &finding.proof {
        let label = if finding.is_proven() { "proof" } else { "tried to prove" };
        notes.prose(label, &proof.reason, runs(proof, in_full));
        if let Some(commit) = &proof.introduced_by {
            notes.prose("introduced by", commit, []);
        }
    }
    for file in finding.reproduction.iter().flat_map(|it| &it.files).filter(|_| in_full) {
        notes.prose("file", &file.path, file.content.lines().map(|line| format!("  {line}")));
    }
    let sides = if in_full { Vec::new() } else { wording::arguments(finding) };
    for side in &sides {
        notes.prose(&side.heading, side.last_word, side.citations.iter().copied().map(cited));
    }
    for exchange in finding.exchanges.iter().filter(|_| sides.is_empty()) {
        let shown =
            exchange.citations.iter().filter(|_| in_full || exchange.turn.verb() != "agrees");
        notes.prose(&wording::speaker(exchange), &exchange.reason, shown.map(cited));
    }
    notes.prose(words::status(finding), &wording::unsaid_reason(finding).unwrap_or_default(), []);
    notes.prose("committee", &wording::consensus(finding).unwrap_or_default(), []);
    notes.prose("not blocking", &wording::why_not_blocking(gate, finding).unwrap_or_default(), []);
    notes.prose("fix", &wording::fix(finding).unwrap_or_default(), []);
    for paragraph in discussion::views::exchange(finding, in_full) {
        notes.prose(&paragraph.label, &paragraph.text, paragraph.lines);
    }
    notes.all
}

fn cited(place: &Place) -> String {
    format!("{}: {}", phrases::place(place), clip(&squeeze(&place.quote), 80))
}

fn runs(proof: &Proof, in_full: bool) -> Vec<String> {
    let mut lines: Vec<_> = proof.command.lines().map(|line| format!("$ {line}")).collect();
    for (name, result, run) in wording::runs(proof) {
        lines.push(format!("{name}: {result}"));
        let output = run.output.lines().filter(|line| !line.trim().is_empty()).collect_vec();
        // The line that names the failure matters more than a runner's closing words.
        let failure = output.iter().rposition(|line| line.contains(&proof.expect));
        let shown = match (run.behaviour, failure) {
            _ if in_full => &output[..],
            (Behaviour::FailsAsClaimed, Some(at)) => {
                &output[at..output.len().min(at + OUTPUT_LINES)]
            }
            (Behaviour::Passes, _) => &output[output.len().saturating_sub(1)..],
            _ => &output[output.len().saturating_sub(OUTPUT_LINES)..],
        };
        let limit = if in_full { usize::MAX } else { 160 };
        lines.extend(shown.iter().map(|line| format!("  {}", clip(line, limit))));
    }
    lines
}

struct Notes {
    width: usize,
    all: Vec<(String, String)>,
}

impl Notes {
    /// Adds wrapped prose, and beneath it lines that are kept as they are.
    fn prose(&mut self, label: &str, prose: &str, lines: impl IntoIterator<Item = String>) {
        let wrapped =
            textwrap::fill(&printable(prose), wrapping(self.width.saturating_sub(label.len())));
        let lines = lines.into_iter().map(|line| one_line(&line));
        let text = [wrapped].into_iter().filter(|text| !text.is_empty()).chain(lines).join("\n");
        if !text.is_empty() {
            self.all.push((label.to_owned(), text));
        }
    }
}
