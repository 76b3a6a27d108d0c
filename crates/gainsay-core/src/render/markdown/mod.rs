//! The report as Markdown.

pub mod council;
pub(super) mod escape;
pub mod fix;
pub mod posted;

use itertools::Itertools;

use self::escape::{block, code, prose};
use super::wording;
use crate::domain::citation::Place;
use crate::domain::finding::Finding;
use crate::domain::proof::Proof;
use crate::domain::report::{Check, FileCoverage, Report, Voice};

pub fn report(report: &Report) -> String {
    let mut page = vec![
        format!("# {}: {}", report.outcome.label(), wording::verdict(report)),
        format!(
            "Reviewed {} ({}): {}. Run {}: {}.",
            prose(&report.target.description),
            code(&wording::commits(report)),
            wording::coverage(report),
            code(&report.run),
            wording::usage(report),
        ),
    ];
    page.splice(1..1, wording::of_protocol(report).iter().map(|line| prose(line)));
    page.extend(wording::since(report).map(|since| prose(&since) + "."));
    page.extend(list("Missing from this review", report.gaps.iter().map(|gap| prose(gap))));

    for (heading, findings) in wording::sections(report) {
        page.push(format!("## {heading}"));
        page.extend(findings.into_iter().map(|it| finding(it).trim_end().to_owned()));
    }

    page.extend(list("Checks", report.checks.iter().map(check)));
    page.extend(list("Questions", report.questions.iter().map(|question| prose(question))));
    page.extend(list("Verified correct", report.verified_correct.iter().map(|it| prose(it))));
    page.extend(list("Limitations", report.limitations.iter().map(|limitation| prose(limitation))));
    page.extend(list("Voices", report.voices.iter().map(voice)));
    page.extend(list("Coverage", report.coverage.files.iter().map(file)));
    page.join("\n\n") + "\n"
}

pub fn finding(finding: &Finding) -> String {
    let Finding { id, severity, standing, kind, place, .. } = finding;
    let mut parts = vec![
        format!("### {} {severity}: {}", prose(id), prose(&finding.title)),
        format!(
            "{}, {kind}{}. **{standing}**: {}.",
            code(&wording::place(place)),
            finding.history.map_or(String::new(), |history| format!(", {history}")),
            prose(&finding.reason)
        ),
        block(&place.quote),
        prose(&finding.detail),
    ];
    parts.extend(wording::consensus(finding).map(|it| format!("**Consensus:** {}.", prose(&it))));
    if let Some(cause) = &finding.caused_by {
        parts.push(format!(
            "**Caused by** {}: {}",
            code(&wording::place(cause)),
            code(&cause.quote)
        ));
    }
    parts.extend(finding.proof.iter().flat_map(|it| proof(finding, it)));
    for case in wording::cases(finding) {
        parts.push(argument(&case.heading, case.argument, case.citations));
    }
    for exchange in &finding.exchanges {
        parts.push(argument(&wording::speaker(exchange), &exchange.reason, &exchange.citations));
    }
    parts.extend(finding.fix.iter().map(|fix| format!("**Fix:** {}", prose(fix))));
    parts.iter().filter(|part| !part.is_empty()).join("\n\n") + "\n"
}

fn argument<'a>(
    heading: &str,
    words: &str,
    citations: impl IntoIterator<Item = &'a Place>,
) -> String {
    let cited = |it: &Place| format!(" ({}: {})", code(&wording::place(it)), code(&it.quote));
    format!(
        "**The {}:** {}{}",
        prose(heading),
        prose(words),
        citations.into_iter().map(cited).format("")
    )
}

fn proof(finding: &Finding, proof: &Proof) -> Vec<String> {
    let label = if finding.is_proven() { "Proof" } else { "Tried" };
    let mut parts = vec![format!("**{label}:** {}.", prose(&proof.reason))];
    parts.extend(proof.introduced_by.iter().map(|commit| format!("**Since** {}", prose(commit))));
    let runs = wording::runs(proof).map(|(name, result, run)| {
        let output = run.output.lines().map(|line| format!("\n  {line}"));
        format!("{name}: {result}{}", output.format(""))
    });
    if !proof.command.is_empty() {
        parts.push(block(&[format!("$ {}", proof.command)].into_iter().chain(runs).join("\n")));
    }
    for file in finding.reproduction.iter().flat_map(|reproduction| &reproduction.files) {
        parts.extend([format!("{}:", code(&file.path)), block(file.content.trim_end())]);
    }
    parts
}

fn check(check: &Check) -> String {
    let command =
        check.command.as_ref().map_or(String::new(), |command| format!(" ({})", code(command)));
    let lines = check.output.lines().map(prose).join("; ");
    format!("{}{command}: {}; {lines}", prose(&check.name), check.status)
}

fn voice(voice: &Voice) -> String {
    let vote = voice.verdict.map_or(String::new(), |vote| format!(", votes {vote}"));
    format!(
        "{} ({}): {}{vote}. {}",
        prose(&voice.role),
        code(&voice.model),
        voice.status,
        prose(&voice.summary)
    )
}

fn file(file: &FileCoverage) -> String {
    let reason =
        file.reason.as_ref().map_or(String::new(), |reason| format!(" ({})", prose(reason)));
    format!("{}: {}{reason}", code(&file.path), file.status)
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let items = items.map(|item| format!("- {}", item.trim_end())).join("\n");
    (!items.is_empty()).then(|| format!("## {heading}\n\n{items}"))
}
