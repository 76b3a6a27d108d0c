//! The short form, for a pull request: the verdict, a table, and the details of what is grave.

use itertools::Itertools;

use super::{differences, wording};
use crate::base::text::count;
use crate::domain::convergence::Consensus;
use crate::domain::finding::{Exchange, Finding, Standing, Turn};
use crate::domain::judge::Gate;
use crate::domain::report::Report;
use crate::render::markdown::{cell, code, prose};
use crate::render::{phrases, words};

/// The findings come worst first, and those past this many are only counted.
const MAX_ROWS: usize = 25;

pub fn report(report: &Report) -> String {
    let mut page = vec![format!("## {}: {}", report.outcome.label(), wording::verdict(report))];
    page.extend(differences::markdown_opening(report));
    page.extend(wording::protocol_lines(report).iter().map(|line| prose(line)));
    page.extend(report.gaps.iter().map(|gap| format!("**Missing:** {}", prose(gap))));

    let (mut listed, mut rest): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| finding.standing.is_open());
    listed.sort_by_key(|finding| finding.severity);
    rest.extend(listed.split_off(listed.len().min(MAX_ROWS)));
    if !listed.is_empty() {
        let rows = listed.iter().map(|finding| row(finding)).join("\n");
        page.push(format!(
            "| | Finding | Where | Status | Action |\n|---|---|---|---|---|\n{rows}"
        ));
    }
    let (grave, lesser): (Vec<_>, Vec<_>) = listed.into_iter().partition(|finding| {
        wording::is_grave(report.gate, finding) || finding.consensus == Some(Consensus::Unresolved)
    });
    page.extend(grave.into_iter().map(|finding| details(report.gate, finding)));

    let statuses = rest.into_iter().map(words::status).sorted().dedup_with_count();
    let mut others = Vec::new();
    if !lesser.is_empty() {
        others.push(count(lesser.len(), "lesser finding"));
    }
    others.extend(statuses.map(|(number, status)| format!("{number} {status}")));
    if !others.is_empty() {
        page.push(format!("The full report has the rest: {}.", others.join(", ")));
    }
    page.extend(differences::comment(report));
    let key = words::key(&report.findings);
    page.extend((!key.is_empty()).then(|| format!("Key. {}.", key.join(". "))));
    page.push(format!(
        "{}, {}. Run {}.",
        code(&wording::commits(report)),
        wording::coverage(report),
        code(&report.run)
    ));
    page.join("\n\n") + "\n"
}

fn row(finding: &Finding) -> String {
    let conflict = finding.consensus.and_then(words::conflict);
    format!(
        "| {} {} | {} | {} | {} | {} |",
        cell(&finding.id),
        finding.severity,
        cell(&finding.title),
        cell(&format!("`{}`", phrases::place(&finding.place))),
        [words::status(finding)].into_iter().chain(conflict).join(", "),
        words::disposition(finding.disposition),
    )
}

/// What is wrong, why it has its status, and the last words on it.
fn details(gate: Gate, finding: &Finding) -> String {
    let Finding { id, severity, .. } = finding;
    let mut parts =
        vec![format!("**{} {severity}.** {}", prose(id), prose(&wording::detail(finding)))];
    let reason = match finding.proof.as_ref().filter(|_| finding.is_proven()) {
        Some(proof) if !proof.command.is_empty() => {
            Some(format!("{} ({})", prose(&finding.reason), code(&proof.command)))
        }
        Some(_) => Some(prose(&finding.reason)),
        None => wording::unsaid_reason(finding).map(|reason| prose(&reason)),
    };
    parts.extend(reason.map(|reason| format!("- {}: {reason}.", words::status(finding))));
    parts.extend(last_words(finding).into_iter().map(|exchange| {
        format!("- The {}: {}", prose(&wording::speaker(exchange)), prose(&exchange.reason))
    }));
    let lenience = wording::why_not_blocking(gate, finding);
    parts.extend(lenience.map(|why| format!("- Not blocking: {}.", prose(&why))));
    parts.extend(wording::fix(finding).map(|fix| format!("- Fix: {}", prose(&fix))));
    parts.join("\n")
}

/// Those of every party to a dispute, so that no side is favoured, or else the last examiner's.
fn last_words(finding: &Finding) -> Vec<&Exchange> {
    let latest_first = finding.exchanges.iter().rev();
    if finding.standing != Standing::Disputed {
        return latest_first.filter(|it| matches!(it.turn, Turn::Examine { .. })).take(1).collect();
    }
    let mut turns = latest_first.unique_by(|it| (&it.role, it.turn.verb())).collect_vec();
    turns.reverse();
    turns
}
