//! The report as Markdown.

mod escape;

use itertools::Itertools;

use self::escape::{block, code, prose};
use super::wording;
use crate::domain::finding::{Finding, Standing};
use crate::domain::proof::Proof;
use crate::domain::report::{Check, FileCoverage, Report, Voice};

pub fn report(report: &Report) -> String {
    let mut page = vec![
        format!("# {}: {}", prose(&report.label), wording::verdict(report)),
        format!(
            "Reviewed {} ({}): {}. Run {}: {}.",
            prose(&report.target.description),
            code(&wording::commits(report)),
            wording::coverage(report),
            code(&report.run),
            wording::usage(report),
        ),
    ];
    page.extend(list("Missing from this review", report.gaps.iter().map(|gap| prose(gap))));

    let heading = |finding: &Finding| match finding.standing {
        _ if report.gate.blocks(finding) => "Blocking",
        _ if report.gate.escalates(finding) => "For a person to decide",
        standing if standing.is_open() => "Not blocking",
        Standing::PreExisting => "There before this change",
        Standing::Intended => "Behaviour changed on purpose",
        _ => "Set aside",
    };
    for (heading, findings) in &report.findings.iter().chunk_by(|finding| heading(finding)) {
        page.push(format!("## {heading}"));
        page.extend(findings.map(|it| finding(it).trim_end().to_owned()));
    }

    page.extend(list("Checks", report.checks.iter().map(check)));
    page.extend(list("Questions", report.questions.iter().map(|question| prose(question))));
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
            "{}, {kind}. **{standing}**: {}.",
            code(&wording::place(place)),
            prose(&finding.reason)
        ),
        block(&place.quote),
        prose(&finding.detail),
    ];
    if let Some(cause) = &finding.caused_by {
        parts.push(format!(
            "**Caused by** {}: {}",
            code(&wording::place(cause)),
            code(&cause.quote)
        ));
    }
    parts.extend(finding.proof.iter().flat_map(|it| proof(finding, it)));
    for exchange in &finding.exchanges {
        let cited = exchange
            .citations
            .iter()
            .map(|it| format!(" ({}: {})", code(&wording::place(it)), code(&it.quote)));
        parts.push(format!(
            "**The {}:** {}{}",
            prose(&wording::speaker(exchange)),
            prose(&exchange.reason),
            cited.format("")
        ));
    }
    parts.extend(finding.fix.iter().map(|fix| format!("**Fix:** {}", prose(fix))));
    parts.iter().filter(|part| !part.is_empty()).join("\n\n") + "\n"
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
