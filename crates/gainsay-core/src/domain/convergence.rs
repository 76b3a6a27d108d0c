//! How far readers agree on a finding, and what settles a conflict between them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::Side;
use super::citation::Place;
use super::claim::{Ground, Reaction, Stance};
use super::finding::{Exchange, Finding, Severity, Standing, Turn};
use super::merge::words;
use super::report::Report;
use super::standing::{self, Challenge};
use super::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Consensus {
    /// One reader reports it.
    Independent,
    /// Several do, within one level of severity.
    Intersection,
    ArbiterRuled,
    Unresolved,
}

/// How well founded something is. The best sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Confidence {
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Convergence {
    /// The rounds of arbitration.
    pub rounds: u32,
    pub conflicts_resolved: usize,
    pub unresolved: usize,
}

/// Where each reader stands on one finding.
#[derive(Debug)]
pub struct Positions(Vec<Position>);

#[derive(Clone, Debug)]
struct Position {
    role: String,
    /// Absent if the reader holds that the code is correct.
    severity: Option<Severity>,
    argument: String,
}

impl Consensus {
    pub(crate) fn among(reporters: usize) -> Self {
        if reporters > 1 { Self::Intersection } else { Self::Independent }
    }
}

impl Confidence {
    /// That the finding is true. A reporter's own opinion does not enter into it.
    pub(crate) fn in_finding(finding: &Finding) -> Self {
        match (finding.standing, finding.consensus) {
            (Standing::Proven, _) => Self::High,
            (standing, _) if !standing.stands() => Self::Low,
            (_, Some(Consensus::Intersection | Consensus::ArbiterRuled)) => Self::High,
            _ => Self::Medium,
        }
    }

    /// A verdict is as sure as the least sure finding that is open, unless something is missing.
    pub(crate) fn in_report(report: &Report) -> Self {
        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        let least = open.map(Self::in_finding).max().unwrap_or(Self::High);
        if report.is_whole() { least } else { Self::Low }
    }
}

impl Positions {
    /// Of a finding as it was reported.
    pub fn of(finding: &Finding) -> Self {
        let position = |role: &String| Position {
            role: role.clone(),
            severity: Some(finding.severity),
            argument: format!("{}. {}", finding.title.trim_end_matches('.'), finding.detail),
        };
        Self(finding.reporters.iter().map(position).collect())
    }

    /// A reader who reports one defect twice is held to the worse rating.
    pub fn join(&mut self, others: &Self) {
        for other in &others.0 {
            match self.0.iter_mut().find(|it| it.role == other.role) {
                Some(own) => own.severity = own.severity.min(other.severity),
                None => self.0.push(other.clone()),
            }
        }
    }

    /// If the role is a party: its rating, or none if it found the code correct.
    pub fn held_by(&self, role: &str) -> Option<Option<Severity>> {
        self.0.iter().find(|it| it.role == role).map(|it| it.severity)
    }

    pub fn are_in_conflict(&self) -> bool {
        let Some((worst, mildest)) = self.ratings().min().zip(self.ratings().max()) else {
            return false;
        };
        mildest as u8 - worst as u8 >= 2 || self.ratings().count() < self.0.len()
    }

    /// Tells whether there is a conflict and, if so, puts each side on the finding's record.
    ///
    /// `verified` is what each role listed as correct. That counts for nothing against a proof.
    pub fn open_conflict(&mut self, finding: &mut Finding, verified: &[(String, String)]) -> bool {
        if !finding.standing.stands() {
            return false;
        }
        for (role, text) in verified.iter().filter(|_| !finding.is_proven()) {
            if self.held_by(role).is_none() && is_about(text, finding) {
                let (role, argument) = (role.clone(), text.clone());
                self.0.push(Position { role, severity: None, argument });
            }
        }
        let statement = |Position { role, severity, argument }: Position| {
            let turn = if severity.is_some() { Turn::Report } else { Turn::Clear };
            Exchange { role, round: 0, turn, reason: argument, citations: Vec::new(), severity }
        };
        let in_conflict = self.are_in_conflict();
        if in_conflict {
            finding.exchanges.extend(self.0.iter().cloned().map(statement));
        }
        in_conflict
    }

    /// Applies a party's reply, and tells whether it brought a new position or new evidence.
    pub fn reconsider(&mut self, finding: &mut Finding, mut reply: Exchange) -> bool {
        let Some(at) = self.0.iter().position(|it| it.role == reply.role) else { return false };
        let withdraws = reply.turn == Turn::Reply { action: Reaction::Withdraw };
        let held = self.0[at].severity;
        if held.is_none() {
            // Who gives up calling the code correct does not withdraw the finding, but agrees.
            let agrees = Turn::Examine { stance: Stance::Agree, ground: Ground::Fact };
            (reply.turn, reply.severity) = (if withdraws { agrees } else { Turn::Clear }, None);
        }
        let rating = reply.severity.or(held);
        match withdraws {
            true => drop(self.0.remove(at)),
            false => self.0[at].severity = rating,
        }
        let is_new = |place| finding.exchanges.iter().all(|it| !it.citations.contains(place));
        let moved = withdraws || rating != held || reply.citations.iter().any(is_new);
        finding.exchanges.push(reply);
        moved
    }

    /// Ends a conflict as it stands.
    pub fn close_conflict(&self, finding: &mut Finding) -> Consensus {
        if let Some(ruled) = finding.consensus {
            return ruled;
        }
        finding.severity = self.ratings().min().unwrap_or(finding.severity);
        let (consensus, standing, reason) = match self.ratings().count() {
            _ if self.are_in_conflict() => {
                (Consensus::Unresolved, Standing::Disputed, "the readers remain in conflict")
            }
            0 => (Consensus::Independent, Standing::Refuted, "all who reported it withdrew it"),
            reporters => {
                (Consensus::among(reporters), Standing::Upheld, "the readers came to agree")
            }
        };
        if !finding.is_proven() {
            finding.rule(standing, reason);
        }
        *finding.consensus.insert(consensus)
    }

    fn ratings(&self) -> impl Iterator<Item = Severity> {
        self.0.iter().filter_map(|position| position.severity)
    }
}

/// Applies what an arbiter said, and tells whether it is a ruling. Only one that cites code is.
pub fn rule(
    finding: &mut Finding,
    responses: Vec<Exchange>,
    states_intent: impl Fn(&Place) -> bool,
) -> bool {
    let decides = |response: &Exchange| match response.turn {
        _ if response.citations.is_empty() => false,
        Turn::Examine { stance: Stance::Agree, .. } => true,
        // No argument about what the code does overturns a proof.
        Turn::Examine { stance: Stance::DisagreeEvidence, ground } => {
            !finding.is_proven() || matches!(ground, Ground::Intent | Ground::Reproduction)
        }
        _ => false,
    };
    let Some(ruling) = responses.iter().rfind(|response| decides(response)).cloned() else {
        finding.exchanges.extend(responses);
        return false;
    };
    let (was_proven, severity) = (finding.is_proven(), ruling.severity);
    if standing::examine(finding, vec![ruling], states_intent) == Some(Challenge::Evidence) {
        // A fault in the reproduction takes the proof away, and leaves the conflict.
        if was_proven {
            return false;
        }
        finding.rule(Standing::Refuted, "the arbiter ruled against it");
    }
    if finding.standing.stands() {
        finding.severity = severity.unwrap_or(finding.severity);
    }
    finding.consensus = Some(Consensus::ArbiterRuled);
    true
}

/// Whether a text repeats a finding's title, or names its place as `path:12` or `path:12-15`.
fn is_about(text: &str, finding: &Finding) -> bool {
    let (place, title) = (&finding.place, words(&finding.title));
    let names_place = text.match_indices(&format!("{}:", place.file)).any(|(at, path)| {
        let in_longer_path =
            text[..at].ends_with(|c: char| c.is_alphanumeric() || "/_-".contains(c));
        let mut lines = text[at + path.len()..].split(|c: char| !c.is_ascii_digit() && c != '-');
        let mut ends = lines.next().unwrap_or_default().split('-').map_while(|it| it.parse().ok());
        let span = ends.next().map(|first| Span { first, last: ends.next().unwrap_or(first) });
        !in_longer_path && span.is_some_and(|span| span.overlaps(place.span()))
    });
    names_place && place.side == Side::Head
        || !title.is_empty() && words(text).windows(title.len()).any(|run| run == title)
}

#[cfg(test)]
mod tests;
