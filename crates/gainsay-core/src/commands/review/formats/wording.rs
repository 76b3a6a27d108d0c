//! The sentences that every format for people shares. Each format escapes them.

use itertools::Itertools;

use crate::base::text::{count, one_line};
use crate::domain::citation::Place;
use crate::domain::convergence::Convergence;
use crate::domain::finding::{Exchange, Finding, NOT_EXAMINED, Severity, Standing, Turn};
use crate::domain::judge::{Gate, Outcome};
use crate::domain::proof::{Behaviour, Observation, Proof};
use crate::domain::report::{Reading, Report};
use crate::domain::since::History;
use crate::domain::suite::FailureCause;
use crate::render::words::{self, Code};

/// The heading of what a model says that it checked. No run bears it out.
pub const RULED_OUT: &str = "Verified correct, in a reviewer's opinion";

/// One side of a dispute: what it said last, and all the code that it has cited.
pub struct Argument<'a> {
    pub heading: String,
    pub last_word: &'a str,
    pub citations: Vec<&'a Place>,
}

/// Why the outcome is what it is, and what was tested.
pub fn verdict(report: &Report) -> String {
    let unread = report.is_check().then(|| "nobody read the change".to_owned());
    [reason(report)].into_iter().chain(tested(report)).chain(unread).join("; ")
}

/// Such as "412 tests passed, 3 skipped". It holds no text from the repository.
pub fn tested(report: &Report) -> Option<String> {
    report.tests.as_ref().map(|tested| one_line(&tested.to_string()))
}

/// For a format that holds only findings: why there may be none, if the tests gave no answer.
pub fn untested(report: &Report) -> Option<String> {
    let is_untested = report.tests.as_ref().is_some_and(|tested| !tested.notes.is_empty());
    let gap = report.gaps.last().filter(|_| is_untested)?;
    Some(format!("{}: {}. {gap}", report.outcome.label(), verdict(report)))
}

/// The limitations that are not listed as missing too.
pub fn limitations(report: &Report) -> Vec<String> {
    report
        .limitations
        .iter()
        .filter(|limitation| !report.gaps.contains(limitation))
        .cloned()
        .collect()
}

fn reason(report: &Report) -> String {
    let gate = report.gate;
    let open = report.findings.iter().filter(|finding| finding.standing.is_open()).collect_vec();
    let blocking = open.iter().filter(|finding| gate.blocks(finding)).collect_vec();
    let proven = blocking.iter().filter(|finding| finding.is_proven()).count();
    match report.outcome {
        Outcome::NotReady => {
            let proven = if proven == 0 { String::new() } else { format!(" ({proven} proven)") };
            let lesser = match open.len() - blocking.len() {
                0 => String::new(),
                lesser => format!(", and {lesser} more to look at"),
            };
            format!("{}{proven}{lesser}", count(blocking.len(), "blocking finding"))
        }
        Outcome::Incomplete if report.is_check() => "not every check gave an answer".to_owned(),
        Outcome::Incomplete => "the review could not be finished, so it cannot pass".to_owned(),
        Outcome::Escalated => {
            let disputed = open.iter().filter(|finding| gate.escalates(finding)).count();
            format!("{} for a person to decide", count(disputed, "disputed finding"))
        }
        Outcome::ReadyWithFixes => {
            let grave = open
                .iter()
                .filter(|finding| is_grave(gate, finding))
                .map(|finding| format!("{} {}", words::status(finding), finding.severity));
            let grave = grave.sorted().dedup_with_count();
            let grave = grave.map(|(number, what)| format!("{number} {what}")).join(", ");
            let grave = if grave.is_empty() { grave } else { format!(" ({grave})") };
            format!("nothing blocks; {} to look at{grave}", count(open.len(), "finding"))
        }
        Outcome::Ready if report.coverage.files.is_empty() => "there are no changes".to_owned(),
        Outcome::Ready if report.is_check() => "the checks pass".to_owned(),
        Outcome::Ready if report.findings.is_empty() => "no problem was found".to_owned(),
        Outcome::Ready => "no finding counts against the change".to_owned(),
    }
}

/// Whether a finding is shown in full. A lenient gate does not make a P0 or P1 a small matter.
pub fn is_grave(gate: Gate, finding: &Finding) -> bool {
    gate.blocks(finding)
        || gate.escalates(finding)
        || finding.standing.is_open() && finding.severity.is_at_least(Severity::P1)
}

/// Why an open P0 or P1 does not keep the change from passing.
pub fn why_not_blocking(gate: Gate, finding: &Finding) -> Option<String> {
    if !is_grave(gate, finding) || gate.blocks(finding) || gate.escalates(finding) {
        return None;
    }
    let severity = finding.severity;
    Some(match gate.fail_on.0 {
        None => "with `--fail-on none`, nothing blocks".to_owned(),
        Some(least) if !severity.is_at_least(least) => {
            format!("only a {least} blocks here; `--fail-on {severity}` changes that")
        }
        Some(_) => "with `--proven-only`, only proven findings block".to_owned(),
    })
}

/// What the protocol says beside the outcome, a line each.
pub fn protocol_lines(report: &Report) -> Vec<String> {
    let label = match report.tally {
        Some(_) => format!("The reviewers' vote, which is only advice: {}", report.label),
        None => report.label.clone(),
    };
    let mut lines = Vec::from_iter((report.label != report.outcome.label()).then_some(label));
    if report.tally.is_some() && !report.degraded.is_empty() {
        lines.push(format!("Degraded: no review came from {}.", words::roles(&report.degraded)));
    }
    if let Some((convergence, confidence)) = report.convergence.zip(report.confidence) {
        let Convergence { rounds, conflicts_resolved, unresolved } = convergence;
        let design = if report.target.design_heavy { ", mostly of interfaces" } else { "" };
        lines.push(format!(
            "Type of change: {}{design}. Conflicts between reviewers: {conflicts_resolved} resolved \
             and {unresolved} unresolved, in {}. Confidence: {confidence}.",
            report.target.change_type,
            count(rounds as usize, "round"),
        ));
    }
    lines
}

/// The findings under their headings. Where readers vote, the open ones go by their support.
pub fn sections(report: &Report) -> Vec<(&'static str, Vec<&Finding>)> {
    let group = |finding: &Finding| {
        (report.tally.is_some() && finding.standing.is_open()).then_some(finding.support)
    };
    let heading = |finding: &&Finding| match (group(finding), finding.standing) {
        (Some(group), _) => words::support(group),
        _ if report.gate.blocks(finding) => "Blocking",
        _ if report.gate.escalates(finding) => "For a person to decide",
        (_, standing) if standing.is_open() => "Not blocking",
        (_, Standing::Fixed) => "Fixed",
        (_, Standing::PreExisting) => "There before this change",
        (_, Standing::Intended) => "Behaviour changed on purpose",
        _ => "Set aside",
    };
    let findings =
        report.findings.iter().sorted_by_key(|finding| (group(finding).is_none(), group(finding)));
    let sections = findings.chunk_by(heading);
    sections.into_iter().map(|(heading, findings)| (heading, findings.collect())).collect()
}

/// Such as "reported by the design reviewer; confidence medium; fix in this change".
pub fn consensus(finding: &Finding) -> Option<String> {
    let (consensus, confidence) = finding.consensus.zip(finding.confidence)?;
    let conflict = words::conflict(consensus).map_or(String::new(), |end| format!("; {end}"));
    Some(format!(
        "reported by {}{conflict}; confidence {confidence}; {}",
        words::roles(&finding.reporters),
        words::disposition(finding.disposition)
    ))
}

/// What is wrong. A failing test's own words may be as few as "FAIL", so they are introduced.
pub fn detail(finding: &Finding) -> String {
    let Finding { detail, failing, .. } = finding;
    match failing.as_ref().map(|failing| failing.cause) {
        Some(FailureCause::Broken | FailureCause::New) if detail.starts_with('\n') => {
            detail.trim_start().to_owned()
        }
        Some(FailureCause::Broken | FailureCause::New) if !detail.is_empty() => {
            format!("The failing run reports: {detail}")
        }
        _ => detail.clone(),
    }
}

/// The suggested fix, with a warning if it was tried in vain.
pub fn fix(finding: &Finding) -> Option<String> {
    let tried = finding.proof.as_ref().and_then(|proof| proof.fixed.as_ref());
    let warning = tried
        .filter(|run| run.behaviour != Behaviour::Passes)
        .map(|_| "(The suggested edits were tried, and the script did not pass with them.)");
    let text = finding.fix.as_deref().into_iter().chain(warning).join(" ");
    (!text.is_empty()).then_some(text)
}

/// The arguments for and against a finding that is still disputed after several rounds.
pub fn arguments(finding: &Finding) -> Vec<Argument<'_>> {
    let is_long_dispute = finding.standing == Standing::Disputed
        && finding.consensus.is_none()
        && finding.exchanges.len() > 2;
    let argument = |side: &str, belongs: fn(Turn) -> bool| {
        let turns =
            finding.exchanges.iter().filter(|exchange| belongs(exchange.turn)).collect_vec();
        let last = turns.last().filter(|_| is_long_dispute)?;
        let citations = turns.iter().flat_map(|exchange| &exchange.citations);
        Some(Argument {
            heading: format!("{}'s case {side}", words::role(&last.role)),
            last_word: &last.reason,
            citations: citations.unique_by(|place| (&place.file, place.line, place.side)).collect(),
        })
    };
    let both = argument("for", |turn| matches!(turn, Turn::Reply { .. }))
        .zip(argument("against", Turn::is_objection));
    both.into_iter().flat_map(<[_; 2]>::from).collect()
}

pub fn coverage(report: &Report) -> String {
    let files = |status| report.coverage.with_status(status).count();
    let all = count(report.coverage.files.len(), "file");
    if report.is_check() && report.coverage.complete {
        return format!("{all} changed");
    }
    let rest = [Reading::Skipped, Reading::Unread].into_iter().filter(|&status| files(status) > 0);
    let rest: String = rest.map(|status| format!(", {} {status}", files(status))).collect();
    format!("{} of {all} read{rest}", files(Reading::Read))
}

pub fn commits(report: &Report) -> String {
    format!("{:.7}..{:.7}", report.target.base, report.target.head)
}

/// What was read, and what became of the findings, in a review that continues another.
pub fn since(report: &Report) -> Option<String> {
    let with = |history| {
        let findings = report.findings.iter().filter(|finding| finding.history == Some(history));
        let number = findings.filter(|finding| finding.standing != Standing::Dismissed).count();
        format!("{number} {history}")
    };
    let findings = [History::New, History::Open, History::Fixed].map(with).join(", ");
    Some(format!("Findings: {findings}; {}", report.since.as_ref()?.reading()))
}

/// Such as "critic objects (would rate it P2)".
pub fn speaker(exchange: &Exchange) -> String {
    format!("{} {}", words::role(&exchange.role), act(exchange))
}

pub fn act(exchange: &Exchange) -> String {
    let severity =
        exchange.severity.map_or(String::new(), |severity| format!(" (rates it {severity})"));
    format!("{}{severity}", exchange.turn.verb())
}

/// The runs of a proof, such as "after the change" and "fails as claimed (exit 1)".
pub fn runs(proof: &Proof) -> impl Iterator<Item = (&'static str, String, &Observation)> {
    let runs = [(Code::Base, &proof.base), (Code::Head, &proof.head), (Code::Fixed, &proof.fixed)];
    runs.into_iter().filter_map(|(code, run)| {
        let run = run.as_ref()?;
        let behaviour = words::behaviour(run.behaviour, code);
        Some((words::code(code), format!("{behaviour} ({})", run.ending), run))
    })
}

/// Why a finding has its status.
pub fn status_reason(finding: &Finding) -> String {
    let reason = &finding.reason;
    match reason.split_once(": ") {
        _ if words::is_seconded(finding) && reason == NOT_EXAMINED => {
            format!("{} each reported it", words::roles(&finding.reporters))
        }
        // The reason for a discard begins with the name of its rule, for scripts.
        Some((rule, why)) if finding.standing == Standing::Discarded && !rule.contains(' ') => {
            format!("{why} (rule {rule})")
        }
        _ => reason.clone(),
    }
}

/// The same, unless its exchanges or its proof say so already.
pub fn unsaid_reason(finding: &Finding) -> Option<String> {
    let said_by_proof = finding.proof.as_ref().is_some_and(|proof| proof.reason == finding.reason);
    let said_in_exchanges = finding.standing.stands() && !finding.exchanges.is_empty();
    (!said_by_proof && !said_in_exchanges).then(|| status_reason(finding))
}
