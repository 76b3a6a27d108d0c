//! A reply and its answer in words, for every format that people read.

use std::fmt::Write;

use itertools::Itertools;
use serde::Serialize;

use crate::base::text::{clip, count, one_line, squeeze};
use crate::commands::review::formats::wording;
use crate::domain::finding::Finding;
use crate::domain::judge::Outcome;
use crate::domain::proof::{Behaviour, Observation};
use crate::domain::reply::{Opinion, Position, Reply, ReplyOutcome, ReplyTest};
use crate::domain::report::Report;
use crate::render::markdown::{block, prose};
use crate::render::next::NextSteps;
use crate::render::phrases;
use crate::render::terminal::{BOLD, DIM, GREEN, Page, RED, YELLOW};
use crate::settings::REPOSITORY_FILE;

const MAX_LINE_BYTES: usize = 160;

/// One step of an exchange. None of it is escaped.
#[derive(Serialize)]
pub struct Paragraph {
    pub label: String,
    pub text: String,
    /// Code and output, which are not to be wrapped.
    pub lines: Vec<String>,
}

/// Every reply to a finding, each with its answer. `in_full` adds the scripts.
pub fn exchange(finding: &Finding, in_full: bool) -> Vec<Paragraph> {
    let with_answer = |reply| {
        let scripts = scripts(reply).filter(move |_| in_full);
        [said(reply)].into_iter().chain(answer(reply)).chain(scripts)
    };
    finding.replies.iter().flat_map(with_answer).collect()
}

/// The outcome of a reply, and then the evidence.
pub fn answer(reply: &Reply) -> Vec<Paragraph> {
    let mut paragraphs = Vec::new();
    if !reply.reason.is_empty() {
        let label = match reply.outcome {
            ReplyOutcome::Conceded => "conceded",
            ReplyOutcome::Held => "not conceded",
            ReplyOutcome::Disputed => "for a person to decide",
            ReplyOutcome::Reopened => "raised again",
            ReplyOutcome::Answered => "confirmed",
            ReplyOutcome::Unanswered => "no answer",
        };
        paragraphs.push(paragraph(label, &reply.reason, Vec::new()));
    }
    for (opinion, is_second) in reply.opinions.iter().zip([false, true]) {
        paragraphs.extend(argument(opinion, is_second));
        paragraphs.extend(opinion.test.iter().map(runs));
    }
    paragraphs
}

/// The scripts that tested a reply, each with the edits that it was run against.
pub fn scripts(reply: &Reply) -> impl Iterator<Item = Paragraph> {
    let signed = |sign, text: &str| text.lines().map(|it| format!("{sign} {it}")).collect_vec();
    let tests = reply.opinions.iter().filter_map(|opinion| opinion.test.as_ref());
    tests.filter_map(move |test| {
        let mut lines = Vec::new();
        for file in &test.reproduction.files {
            lines.push(format!("{}:", file.path));
            lines.extend(signed(' ', &file.content));
        }
        for edit in test.counter_edits.iter().filter(|_| test.countered.is_some()) {
            lines.push(format!("taken away in {}:", edit.path));
            lines.extend([signed('-', &edit.old), signed('+', &edit.new)].concat());
        }
        (!lines.is_empty()).then(|| paragraph("the new test's script", "", lines))
    })
}

pub fn markdown(paragraphs: impl IntoIterator<Item = Paragraph>) -> impl Iterator<Item = String> {
    paragraphs.into_iter().flat_map(|Paragraph { label, text, lines }| {
        let words = format!("**{}:** {}", prose(&capitalised(&label)), prose(&text));
        let lines = (!lines.is_empty()).then(|| block(&lines.join("\n")));
        [words.trim_end().to_owned()].into_iter().chain(lines)
    })
}

/// The answers that the user is waiting for, if there are any, and the verdict after them.
pub fn render_answers(report: &Report, width: usize) -> Option<String> {
    let awaited = report.findings.iter().flat_map(|finding| {
        finding.replies.iter().filter(|reply| reply.is_awaited).map(move |reply| (finding, reply))
    });
    let awaited = awaited.collect_vec();
    let &(last_finding, last_reply) = awaited.last()?;

    let mut page = Page::new(width);
    for (finding, reply) in awaited {
        let Finding { id, severity, title, place, .. } = finding;
        let (title, place) = (one_line(title), one_line(&phrases::place(place)));
        let _ =
            writeln!(page.text, "{BOLD}{id} {severity}: {title}{BOLD:#} {DIM}({place}){DIM:#}\n");
        for Paragraph { label, text, lines } in [said(reply)].into_iter().chain(answer(reply)) {
            let label = one_line(&capitalised(&label));
            let words = page.wrapped(format!("{label}: {}", squeeze(&text)).trim_end(), "  ");
            let words = words.replacen(&label, &format!("{BOLD}{label}{BOLD:#}"), 1);
            let lines = lines.iter().map(|line| format!("    {}\n", one_line(line))).join("");
            let _ = writeln!(page.text, "{words}\n{lines}");
        }
        if let Some(rule) = &reply.suggested_rule {
            page.text += &rule_offer(rule);
            page.text += "\n";
        }
    }
    let style = match report.outcome {
        Outcome::Ready | Outcome::ReadyWithFixes => GREEN,
        Outcome::Escalated | Outcome::Incomplete => YELLOW,
        Outcome::NotReady => RED,
    };
    let (label, verdict) = (report.outcome.label(), wording::verdict(report));
    let _ = writeln!(page.text, "{style}{label}{style:#}{BOLD}: {verdict}{BOLD:#}");
    Some(page.text + &next_steps(&report.run, last_finding, last_reply).terminal())
}

/// Offers a rule for the settings. Only the user writes it there.
pub fn rule_offer(rule: &str) -> String {
    let rule = rule.lines().map(|line| format!("    {}\n", one_line(line))).join("");
    format!(
        "This reason has come up before. To tell every later review, add this to \
         {REPOSITORY_FILE}:\n\n{rule}"
    )
}

fn next_steps(run: &str, finding: &Finding, reply: &Reply) -> NextSteps {
    let (mut steps, id) = (NextSteps::default(), &finding.id);
    if reply.outcome == ReplyOutcome::Unanswered {
        steps.offer(format!("resume {run}"), "asks again");
    }
    steps.offer(format!("show {run} {id}"), "shows the whole exchange");
    if finding.standing.stands() {
        steps.offer(format!("fix {run} {id}"), "has a model fix it, test first");
    }
    if finding.standing.is_open() {
        let dismiss = format!("dismiss {id} --run {run} --reason \"…\"");
        steps.offer(dismiss, "overrules it: the last word is yours");
    } else {
        steps.offer(format!("show {run}"), "shows the review as it is now");
    }
    steps
}

fn said(reply: &Reply) -> Paragraph {
    let author = reply.message.author.as_ref();
    let label = author.map_or("you wrote".to_owned(), |author| format!("reply by {author}"));
    paragraph(&label, &reply.message.text, Vec::new())
}

fn argument(opinion: &Opinion, is_second: bool) -> Option<Paragraph> {
    // It wrote those words before its own script proved them wrong.
    if opinion.position == Position::ObjectionHolds && opinion.shows_the_defect() {
        return None;
    }
    let label = match (opinion.position, is_second) {
        (Position::ObjectionHolds, true) => "a second reviewer agrees",
        (_, true) => "a second reviewer disagrees",
        (Position::ObjectionHolds, _) => "for the objection",
        (Position::FindingHolds, _) => "against the objection",
        (Position::NoObjection, _) => "answer",
    };
    let cited = opinion.citations.iter().map(|place| {
        format!("{}: {}", phrases::place(place), clip(&squeeze(&place.quote), MAX_LINE_BYTES))
    });
    let doubt = match opinion.false_quotes {
        0 => String::new(),
        quotes => format!(" (Left out: {} that the code does not have.)", count(quotes, "quote")),
    };
    Some(paragraph(label, &format!("{}{doubt}", opinion.text), cited.collect()))
}

fn runs(test: &ReplyTest) -> Paragraph {
    let script = &test.reproduction;
    let mut lines = script.command.lines().map(|line| format!("$ {line}")).collect_vec();
    let edited = test.counter_edits.iter().map(|edit| &edit.path).unique().join(", ");
    for (when, run) in [
        ("before the change".to_owned(), &test.base),
        ("after the change".to_owned(), &test.head),
        (format!("with the cited code in {edited} taken away"), &test.countered),
        ("the same, without the defect".to_owned(), &test.mended),
    ] {
        lines.extend(run.iter().map(|run| format!("{when}: {}", result(run, &script.expect))));
    }
    paragraph("new test", test.problem.as_deref().unwrap_or_default(), lines)
}

/// How a run went, with the line of its output that says most.
fn result(run: &Observation, expect: &str) -> String {
    let lines = || run.output.lines().map(str::trim).filter(|line| !line.is_empty());
    let telling = lines().rfind(|line| line.contains(expect)).or_else(|| lines().next_back());
    let telling = clip(telling.unwrap_or(&run.ending), MAX_LINE_BYTES);
    match run.behaviour {
        Behaviour::Passes => "passes".to_owned(),
        Behaviour::FailsAsClaimed => format!("fails ({telling})"),
        Behaviour::FailsOtherwise => format!("fails for another reason ({telling})"),
        Behaviour::Inconclusive => format!("gives no result ({})", run.ending),
    }
}

fn paragraph(label: &str, text: &str, lines: Vec<String>) -> Paragraph {
    Paragraph { label: label.to_owned(), text: text.to_owned(), lines }
}

fn capitalised(label: &str) -> String {
    let mut letters = label.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
