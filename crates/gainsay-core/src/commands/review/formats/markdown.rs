//! The report as Markdown.

use itertools::Itertools;

use super::{differences, wording};
use crate::commands::review::discussion;
use crate::domain::citation::Place;
use crate::domain::finding::Finding;
use crate::domain::judge::Gate;
use crate::domain::proof::Proof;
use crate::domain::report::{Check, FileCoverage, Report, Voice};
use crate::render::markdown::{block, code, list, prose};
use crate::render::{phrases, words};

pub fn report(report: &Report) -> String {
    let mut page = vec![
        format!("# {}: {}", report.outcome.label(), wording::verdict(report)),
        format!(
            "Reviewed {} ({}): {}. Run {}: {}.",
            prose(&report.target.description),
            code(&wording::commits(report)),
            wording::coverage(report),
            code(&report.run),
            phrases::spending(report.usage),
        ),
    ];
    page.splice(1..1, wording::protocol_lines(report).iter().map(|line| prose(line)));
    page.extend(differences::markdown_opening(report));
    page.extend(wording::since(report).map(|since| prose(&since) + "."));
    page.extend(list("Missing from this review", report.gaps.iter().map(|gap| prose(gap))));

    for (heading, findings) in wording::sections(report) {
        page.push(format!("## {heading}"));
        page.extend(
            findings.into_iter().map(|each| finding(report.gate, each).trim_end().to_owned()),
        );
    }

    page.extend(differences::markdown(report));
    page.extend(list("Checks", report.checks.iter().map(check)));
    page.extend(list("Questions", report.questions.iter().map(|question| prose(question))));
    page.extend(list(wording::RULED_OUT, report.verified_correct.iter().map(|item| prose(item))));
    page.extend(list("Limitations", wording::limitations(report).iter().map(|item| prose(item))));
    page.extend(list("Reviewers", report.voices.iter().map(voice)));
    page.extend(list("Files", report.coverage.files.iter().map(file)));
    page.extend(list("Key", words::key(&report.findings).into_iter()));
    page.join("\n\n") + "\n"
}

pub fn finding(gate: Gate, finding: &Finding) -> String {
    let Finding { id, severity, kind, place, .. } = finding;
    let mut parts = vec![
        format!("### {} {severity}: {}", prose(id), prose(&finding.title)),
        format!(
            "{}, {kind}{}. **{}**: {}.",
            code(&phrases::place(place)),
            finding.history.map_or(String::new(), |history| format!(", {history}")),
            words::status(finding),
            prose(&wording::status_reason(finding))
        ),
        block(&place.quote),
        prose(&wording::detail(finding)),
    ];
    parts.extend(
        wording::consensus(finding)
            .map(|consensus| format!("**Committee:** {}.", prose(&consensus))),
    );
    if let Some(cause) = &finding.caused_by {
        parts.push(format!(
            "**Caused by** {}: {}",
            code(&phrases::place(cause)),
            code(&cause.quote)
        ));
    }
    parts.extend(finding.proof.iter().flat_map(|tried| proof(finding, tried)));
    for side in wording::arguments(finding) {
        parts.push(argument(&side.heading, side.last_word, side.citations));
    }
    for exchange in &finding.exchanges {
        parts.push(argument(&wording::speaker(exchange), &exchange.reason, &exchange.citations));
    }
    let lenience = wording::why_not_blocking(gate, finding);
    parts.extend(lenience.map(|why| format!("**Not blocking:** {}.", prose(&why))));
    parts.extend(wording::fix(finding).map(|fix| format!("**Fix:** {}", prose(&fix))));
    parts.extend(discussion::views::markdown(discussion::views::exchange(finding, true)));
    parts.iter().filter(|part| !part.is_empty()).join("\n\n") + "\n"
}

pub fn argument<'a>(
    heading: &str,
    text: &str,
    citations: impl IntoIterator<Item = &'a Place>,
) -> String {
    let cited =
        |place: &Place| format!(" ({}: {})", code(&phrases::place(place)), code(&place.quote));
    format!(
        "**The {}:** {}{}",
        prose(heading),
        prose(text),
        citations.into_iter().map(cited).format("")
    )
}

pub fn proof(finding: &Finding, proof: &Proof) -> Vec<String> {
    let label = if finding.is_proven() { "Proof" } else { "Tried to prove" };
    let mut parts = vec![format!("**{label}:** {}.", prose(&proof.reason))];
    parts.extend(
        proof.introduced_by.iter().map(|commit| format!("**Introduced by** {}", prose(commit))),
    );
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
