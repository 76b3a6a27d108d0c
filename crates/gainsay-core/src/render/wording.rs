//! The sentences that every format for people shares. Each format escapes them.

use itertools::Itertools;

use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::convergence::Convergence;
use crate::domain::finding::{Exchange, Finding, Standing, Support, Turn};
use crate::domain::judge::Outcome;
use crate::domain::proof::{Behaviour, Observation, Proof};
use crate::domain::report::{Reading, Report, Usage};
use crate::domain::since::History;
use crate::domain::text::count;

/// One side of a dispute: its last word, and all the code that it has cited.
pub struct Case<'a> {
    pub heading: String,
    pub argument: &'a str,
    pub citations: Vec<&'a Place>,
}

/// Why the outcome is what it is.
pub fn verdict(report: &Report) -> String {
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
        Outcome::Incomplete => "the review could not be finished, so it cannot pass".to_owned(),
        Outcome::Escalated => {
            let disputed = open.iter().filter(|finding| gate.escalates(finding)).count();
            format!("{} for a person to decide", count(disputed, "disputed finding"))
        }
        Outcome::ReadyWithFixes => {
            format!("nothing blocks; {} to look at", count(open.len(), "finding"))
        }
        Outcome::Ready if report.coverage.files.is_empty() => "there are no changes".to_owned(),
        Outcome::Ready => "no finding stands".to_owned(),
    }
}

/// What the protocol says beside the outcome, a line each.
pub fn of_protocol(report: &Report) -> Vec<String> {
    let mut lines =
        Vec::from_iter((report.label != report.outcome.label()).then(|| report.label.clone()));
    if report.tally.is_some() && !report.degraded.is_empty() {
        lines
            .push(format!("Degraded: no review came from the {}.", report.degraded.join(", the ")));
    }
    if let Some((convergence, confidence)) = report.convergence.zip(report.confidence) {
        let Convergence { rounds, conflicts_resolved, unresolved } = convergence;
        let design = if report.target.design_heavy { "design-heavy " } else { "" };
        lines.push(format!(
            "Type: {design}{}. {} resolved and {unresolved} unresolved, in {}. Confidence: {confidence}.",
            report.target.change_type,
            count(conflicts_resolved, "conflict"),
            count(rounds as usize, "round"),
        ));
    }
    lines
}

/// The findings under their headings. Where readers vote, the open ones go by their support.
pub fn sections(report: &Report) -> Vec<(&'static str, Vec<&Finding>)> {
    let group =
        |it: &Finding| (report.tally.is_some() && it.standing.is_open()).then_some(it.support);
    let heading = |finding: &&Finding| match (group(finding), finding.standing) {
        (Some(group), _) => support(group),
        _ if report.gate.blocks(finding) => "Blocking",
        _ if report.gate.escalates(finding) => "For a person to decide",
        (_, standing) if standing.is_open() => "Not blocking",
        (_, Standing::Fixed) => "Fixed",
        (_, Standing::PreExisting) => "There before this change",
        (_, Standing::Intended) => "Behaviour changed on purpose",
        _ => "Set aside",
    };
    let findings = report.findings.iter().sorted_by_key(|it| (group(it).is_none(), group(it)));
    let sections = findings.chunk_by(heading);
    sections.into_iter().map(|(heading, findings)| (heading, findings.collect())).collect()
}

pub fn support(support: Support) -> &'static str {
    match support {
        Support::CrossValidated => "Cross-validated: reported by several",
        Support::Consensus => "Consensus: reported by one, and agreed",
        Support::Disputed => "Disputed: challenged by another",
        Support::Solo => "Solo: reported by one",
    }
}

/// Such as "intersection (security, design); confidence high; fix-in-pr".
pub fn consensus(finding: &Finding) -> Option<String> {
    let (consensus, confidence) = finding.consensus.zip(finding.confidence)?;
    let (reporters, disposition) = (finding.reporters.join(", "), finding.disposition);
    Some(format!("{consensus} ({reporters}); confidence {confidence}; {disposition}"))
}

/// The cases for and against a finding that is still disputed after several rounds.
pub fn cases(finding: &Finding) -> Vec<Case<'_>> {
    let is_long_dispute = finding.standing == Standing::Disputed
        && finding.consensus.is_none()
        && finding.exchanges.len() > 2;
    let case = |side: &str, belongs: fn(Turn) -> bool| {
        let turns = finding.exchanges.iter().filter(|it| belongs(it.turn)).collect_vec();
        let last = turns.last().filter(|_| is_long_dispute)?;
        let citations = turns.iter().flat_map(|exchange| &exchange.citations);
        Some(Case {
            heading: format!("{}'s case {side}", last.role),
            argument: &last.reason,
            citations: citations.unique_by(|it| (&it.file, it.line, it.side)).collect(),
        })
    };
    let both =
        case("for", |it| matches!(it, Turn::Reply { .. })).zip(case("against", Turn::is_objection));
    both.into_iter().flat_map(<[_; 2]>::from).collect()
}

pub fn coverage(report: &Report) -> String {
    let files = |status| report.coverage.with_status(status).count();
    let all = count(report.coverage.files.len(), "file");
    let rest = [Reading::Skipped, Reading::Unread].into_iter().filter(|&status| files(status) > 0);
    let rest: String = rest.map(|status| format!(", {} {status}", files(status))).collect();
    format!("{} of {all} read{rest}", files(Reading::Read))
}

pub fn usage(report: &Report) -> String {
    spending(report.usage)
}

pub fn spending(usage: Usage) -> String {
    expenses(usage).join(", ")
}

/// The calls first, and the dollars last.
pub fn expenses(usage: Usage) -> Vec<String> {
    let mut parts = vec![count(usage.calls as usize, "call")];
    parts.extend(
        (usage.reused > 0)
            .then(|| format!("{} from the journal", count(usage.reused as usize, "answer"))),
    );
    parts.extend(usage.input_tokens.map(|tokens| match usage.cached_tokens {
        Some(cached) => format!("{tokens} tokens in ({cached} cached)"),
        None => format!("{tokens} tokens in"),
    }));
    parts.extend(usage.output_tokens.map(|tokens| format!("{tokens} out")));
    parts.extend(match (usage.cost_usd, usage.partial_cost_usd) {
        (Some(cost), _) => Some(format!("${cost:.4}")),
        (None, Some(part)) => Some(format!("cost unknown, but over ${part:.4}")),
        (None, None) => (usage.calls > 0).then(|| "cost unknown".to_owned()),
    });
    parts
}

pub fn commits(report: &Report) -> String {
    format!("{:.7}..{:.7}", report.target.base, report.target.head)
}

/// What was read, and what became of the findings, in a review that continues another.
pub fn since(report: &Report) -> Option<String> {
    let with = |history| {
        let told = report.findings.iter().filter(|it| it.history == Some(history));
        let number = told.filter(|it| it.standing != Standing::Dismissed).count();
        format!("{number} {history}")
    };
    let findings = [History::New, History::Open, History::Fixed].map(with).join(", ");
    Some(format!("Findings: {findings}; {}", report.since.as_ref()?.reading()))
}

pub fn place(place: &Place) -> String {
    let side = if place.side == Side::Base { " (base)" } else { "" };
    match place.line {
        0 => place.file.clone(),
        line => format!("{}:{line}{side}", place.file),
    }
}

/// Such as "critic objects (would rate it P2)".
pub fn speaker(exchange: &Exchange) -> String {
    format!("{} {}", exchange.role, act(exchange))
}

pub fn act(exchange: &Exchange) -> String {
    let severity =
        exchange.severity.map_or(String::new(), |severity| format!(" (rates it {severity})"));
    format!("{}{severity}", exchange.turn.verb())
}

/// The runs of a proof, each with a line such as "head: fails as claimed (exit 1)".
pub fn runs(proof: &Proof) -> impl Iterator<Item = (&'static str, String, &Observation)> {
    let runs = [("base", &proof.base), ("head", &proof.head), ("with the fix", &proof.fixed)];
    runs.into_iter().filter_map(|(name, run)| {
        let run = run.as_ref()?;
        let behaviour = match run.behaviour {
            Behaviour::Passes => "passes",
            Behaviour::FailsAsClaimed => "fails as claimed",
            Behaviour::FailsOtherwise => "fails in another way",
            Behaviour::Inconclusive => "shows nothing",
        };
        Some((name, format!("{behaviour} ({})", run.ending), run))
    })
}

/// Why a finding has its standing, unless its exchanges or its proof say so already.
pub fn ruling(finding: &Finding) -> Option<&str> {
    let said_by_proof = finding.proof.as_ref().is_some_and(|proof| proof.reason == finding.reason);
    let plainly_upheld = finding.standing.stands() && !finding.exchanges.is_empty();
    (!said_by_proof && !plainly_upheld).then_some(&finding.reason)
}
