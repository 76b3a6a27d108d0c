//! The sections of a recommendation, which every format for people shares. Each format escapes them.

use itertools::Itertools;

use crate::domain::change::Side;
use crate::domain::council::{Absence, CheckedCitation, Fix, Message, MessageKind, Recommendation};
use crate::domain::text::count;

use super::wording;

pub type Section = (&'static str, Vec<String>);

/// What the reader has to do or to know before acting.
pub fn advice(it: &Recommendation) -> [Section; 6] {
    let actions = it.actions.iter().map(|action| match action.owner.trim() {
        "" => format!("{} (no owner yet)", action.text),
        owner => format!("{owner}: {}", action.text),
    });
    let absence = |Absence { role, turn, reason, replaced }: &Absence| {
        let sequel = if *replaced { "a stand-in took over" } else { "took no further part" };
        format!("{role} failed ({turn}), and {sequel}: {reason}")
    };
    [
        ("Conditions", it.conditions.clone()),
        ("Action items", actions.collect()),
        ("Amendments to the description", it.amendments.clone()),
        ("Critical discoveries, outside the motion", it.discoveries.clone()),
        ("Missing from this council", it.absences.iter().map(absence).collect()),
        ("Limitations", it.limitations.clone()),
    ]
}

/// How the council got there.
pub fn record(it: &Recommendation) -> [Section; 8] {
    let positions = [("Advocates", &it.advocates), ("Critics", &it.critics)];
    let positions = positions.iter().filter(|(_, text)| !text.is_empty());
    let probes = it.transcript.iter().filter(|message| message.kind == MessageKind::Probe);
    let probes = probes.map(|probe| match probe.closure(&it.transcript) {
        Some(closure) => format!("\"{}\": {}. {}", probe.gist, closure.kind, closure.gist),
        None => format!("\"{}\": questioned, and left open.", probe.gist),
    });
    let verification = it.fixes.iter().flat_map(|fix| {
        let result = |it: &CheckedCitation| {
            format!("{}, `{}`: {}. {}", fix.id, place(it), it.status, it.reason)
        };
        fix.citations.iter().map(result)
    });
    [
        ("Positions", positions.map(|(side, text)| format!("{side}: {text}")).collect()),
        ("Key conflicts", it.conflicts.clone()),
        ("Concessions", main_concessions(&it.transcript)),
        ("The questioner's findings", probes.collect()),
        ("Raised but not supported", it.unsupported.clone()),
        ("Regression lineage", it.lineage.clone()),
        ("Verification results", verification.collect()),
        ("Dropped by the scope audit", it.dropped.clone()),
    ]
}

/// What a fix is, its place, its edit and its status.
pub fn row(fix: &Fix) -> [String; 4] {
    [
        format!("{} {} {}", fix.id, fix.severity, fix.category),
        fix.place().map_or("none".to_owned(), place),
        fix.fix.clone(),
        fix.status.to_string(),
    ]
}

/// Such as "CODE motion; converged after 2 rounds".
pub fn proceedings(it: &Recommendation) -> String {
    let ending = if it.converged { "converged after" } else { "ended at the cap of" };
    format!("{} motion; {ending} {}", it.motion_type, count(it.rounds as usize, "round"))
}

/// Each message under its heading.
pub fn transcript(it: &Recommendation) -> impl Iterator<Item = (String, Vec<String>)> {
    it.transcript.iter().map(|message| {
        let replies = message.replies_to.iter().map(|id| format!(", on M{id}")).join("");
        let words = [&message.gist, &message.text].into_iter().filter(|it| !it.is_empty()).dedup();
        let cited = message.citations.iter();
        let cited = cited.map(|it| format!("Cites `{}`: {}", wording::place(it), it.quote));
        let conceded = conceded(message).map(|point| format!("Concedes: {point}"));
        let heading = format!("{} (round {}{replies})", message.heading(), message.round);
        (heading, words.cloned().chain(cited).chain(conceded).collect())
    })
}

pub fn conceded(message: &Message) -> impl Iterator<Item = String> {
    concessions(message).chain(forfeits(message))
}

/// Each debater's first concession, and every false quote. All of them would outgrow the advice.
fn main_concessions(transcript: &[Message]) -> Vec<String> {
    let made = transcript.iter().flat_map(|it| concessions(it).map(|point| (&it.speaker, point)));
    let first = made.clone().unique_by(|(speaker, _)| *speaker).collect_vec();
    let rest = made.count() - first.len();
    let forced = transcript.iter().flat_map(|it| forfeits(it).map(|point| (&it.speaker, point)));
    let lines =
        first.into_iter().chain(forced).map(|(speaker, point)| format!("{speaker}: {point}"));
    lines.chain((rest > 0).then(|| format!("The transcript has {rest} more."))).collect()
}

fn concessions(message: &Message) -> impl Iterator<Item = String> + Clone {
    let is_whole = message.kind == MessageKind::Concession && message.concedes.is_empty();
    message.concedes.iter().chain(is_whole.then_some(&message.gist)).cloned()
}

fn forfeits(message: &Message) -> impl Iterator<Item = String> {
    let forfeit = |why| format!("a point in M{}, by a false quote: {why}", message.id);
    message.false_quotes.iter().map(forfeit)
}

pub fn place(citation: &CheckedCitation) -> String {
    let side = if citation.side == Side::Base { " (base)" } else { "" };
    format!("{}:{}{side}", citation.file, citation.line)
}
