//! The sections of a recommendation, which every format for people shares. Each format escapes them.

use itertools::Itertools;

use crate::base::text::count;
use crate::commands::council::recommendation::{
    Absence, CheckedCitation, Fix, Message, MessageKind, MotionType, Recommendation, Verification,
};
use crate::domain::change::Side;
use crate::render::next::NextSteps;
use crate::render::phrases;

pub type Section = (&'static str, Vec<String>);

/// The sections that tell the reader what to do, or to know before acting.
pub fn advice(recommendation: &Recommendation) -> [Section; 6] {
    let actions = recommendation.actions.iter().map(|action| match action.owner.trim() {
        "" => format!("{} (no owner yet)", action.text),
        owner => format!("{owner}: {}", action.text),
    });
    let absence = |Absence { role, turn, reason, replaced }: &Absence| {
        let consequence = if *replaced { "a stand-in took over" } else { "took no further part" };
        format!("{role} failed ({turn}), and {consequence}: {reason}")
    };
    [
        ("Conditions", recommendation.conditions.clone()),
        ("Action items", actions.collect()),
        ("Amendments to the description", recommendation.amendments.clone()),
        ("Critical discoveries, outside the motion", recommendation.discoveries.clone()),
        ("Missing from this council", recommendation.absences.iter().map(absence).collect()),
        ("Limitations", recommendation.limitations.clone()),
    ]
}

/// The sections that tell how the council came to its advice.
pub fn record(recommendation: &Recommendation) -> [Section; 8] {
    let positions =
        [("Advocates", &recommendation.advocates), ("Critics", &recommendation.critics)];
    let positions = positions.iter().filter(|(_, text)| !text.is_empty());
    let positions = positions.map(|(side, text)| format!("{side}: {text}"));
    let Recommendation { dropped, purged, .. } = recommendation;
    let dropped = dropped.iter().filter(|point| !purged.contains(point)).cloned();
    let probes =
        recommendation.transcript.iter().filter(|message| message.kind == MessageKind::Probe);
    let probes = probes.map(|probe| match probe.closure(&recommendation.transcript) {
        Some(closure) => format!("\"{}\": {}. {}", probe.gist, closure.kind, closure.gist),
        None => format!("\"{}\": questioned, and left open.", probe.gist),
    });
    let citations = recommendation.fixes.iter().flat_map(|fix| {
        let result = |citation: &CheckedCitation| {
            format!("{}, `{}`: {}. {}", fix.id, place(citation), citation.status, citation.reason)
        };
        fix.citations.iter().map(result)
    });
    [
        ("Positions", positions.chain(last_words(recommendation)).collect()),
        ("Key conflicts", recommendation.conflicts.clone()),
        ("Concessions", all_concessions(&recommendation.transcript)),
        ("The questioner's findings", probes.collect()),
        ("Raised but not supported", recommendation.unsupported.clone()),
        ("Regression lineage", recommendation.lineage.clone()),
        ("Verification results", verification(recommendation).chain(citations).collect()),
        ("Left out, as off the motion or never argued", dropped.collect()),
    ]
}

/// Where each debater ended up: its summing-up or, if it gave none, its last argument.
pub fn last_words(recommendation: &Recommendation) -> impl Iterator<Item = String> {
    recommendation.members.iter().filter_map(|member| {
        let mut own = recommendation.transcript.iter().filter(|it| it.speaker == member.role);
        let last = own.rfind(|message| message.is_argument())?;
        let point = if last.gist.is_empty() { &last.text } else { &last.gist };
        Some(format!("{}: {point}", member.role))
    })
}

/// How many of the proposed fixes have each status and what that means, and those that were removed.
pub fn verification(recommendation: &Recommendation) -> impl Iterator<Item = String> {
    let Recommendation { fixes, purged, .. } = recommendation;
    let statuses = fixes.iter().map(|fix| fix.status);
    let statuses = statuses.chain(purged.iter().map(|_| Verification::Phantom));
    let tally = statuses.sorted().dedup_with_count().map(|(number, status)| {
        let meaning = match status {
            Verification::Verified => "another model found the problem in the cited lines",
            Verification::Runtime => "only running the code could show the problem",
            Verification::Unverified => "the problem was not found in the cited lines",
            Verification::Phantom => "the cited file or line does not exist",
            Verification::Skipped => "no code is cited, so nothing was checked",
        };
        format!("{number} of {} {status}: {meaning}.", fixes.len() + purged.len())
    });
    tally.chain(purged.iter().map(|fix| format!("Removed: {fix}")))
}

pub fn next_steps(recommendation: &Recommendation) -> NextSteps {
    let (mut steps, run) = (NextSteps::default(), &recommendation.run);
    steps.advise("This is advice, and no code was run. The decision is yours.");
    steps.offer(format!("show {run}"), "prints the whole debate");
    if !recommendation.fixes.is_empty() && recommendation.motion_type == MotionType::Code {
        steps.offer(format!("fix {run}"), "has a model make the fixes, test first");
    }
    steps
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

/// Such as "CODE motion; all was said after 2 rounds".
pub fn debate_summary(recommendation: &Recommendation) -> String {
    let ending =
        if recommendation.converged { "all was said after" } else { "ended at the limit of" };
    format!(
        "{} motion; {ending} {}",
        recommendation.motion_type,
        count(recommendation.rounds as usize, "round")
    )
}

/// Each message under its heading.
pub fn transcript(recommendation: &Recommendation) -> impl Iterator<Item = (String, Vec<String>)> {
    recommendation.transcript.iter().map(|message| {
        let replies = message.replies_to.iter().map(|id| format!(", on M{id}")).join("");
        let words =
            [&message.gist, &message.text].into_iter().filter(|text| !text.is_empty()).dedup();
        let cited = message.citations.iter();
        let cited =
            cited.map(|place| format!("Cites `{}`: {}", phrases::place(place), place.quote));
        let conceded = conceded(message).map(|point| format!("Concedes: {point}"));
        let heading = format!("{} (round {}{replies})", message.heading(), message.round);
        (heading, words.cloned().chain(cited).chain(conceded).collect())
    })
}

pub fn conceded(message: &Message) -> impl Iterator<Item = String> {
    concessions(message).chain(forced_concessions(message))
}

/// Every concession, once for each debater who made it.
fn all_concessions(transcript: &[Message]) -> Vec<String> {
    let made = transcript
        .iter()
        .flat_map(|message| conceded(message).map(|point| format!("{}: {point}", message.speaker)));
    made.unique().collect()
}

fn concessions(message: &Message) -> impl Iterator<Item = String> {
    let is_whole = message.kind == MessageKind::Concession && message.concedes.is_empty();
    message.concedes.iter().chain(is_whole.then_some(&message.gist)).cloned()
}

fn forced_concessions(message: &Message) -> impl Iterator<Item = String> {
    let concession = |why| format!("a point in M{}, by a false quote: {why}", message.id);
    message.false_quotes.iter().map(concession)
}

pub fn place(citation: &CheckedCitation) -> String {
    let side = if citation.side == Side::Base { " (base)" } else { "" };
    format!("{}:{}{side}", citation.file, citation.line)
}
