//! What a conflict between readers is, and what a ruling or a reply does to one.

use super::duplicate::words;
use super::standing::{self, Challenge};
use crate::base::text::Span;
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::claim::{Ground, Reaction, Stance};
use crate::domain::convergence::Consensus;
use crate::domain::finding::{Exchange, Finding, Severity, Standing, Turn};
use crate::domain::report::Report;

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

impl Positions {
    /// The reporters' positions on a finding, as it was reported.
    pub fn of(finding: &Finding) -> Self {
        let position = |role: &String| Position {
            role: role.clone(),
            severity: Some(finding.severity),
            argument: format!("{}. {}", finding.title.trim_end_matches('.'), finding.detail),
        };
        Self(finding.reporters.iter().map(position).collect())
    }

    /// Adds positions. A reader who reports one defect twice keeps the worse rating.
    pub fn join(&mut self, others: &Self) {
        for other in &others.0 {
            match self.0.iter_mut().find(|own| own.role == other.role) {
                Some(own) => own.severity = own.severity.min(other.severity),
                None => self.0.push(other.clone()),
            }
        }
    }

    /// The role's rating, if it has a position. The inner `None` means that it found the code correct.
    pub fn held_by(&self, role: &str) -> Option<Option<Severity>> {
        self.0.iter().find(|position| position.role == role).map(|it| it.severity)
    }

    pub fn are_in_conflict(&self) -> bool {
        let Some((worst, mildest)) = self.ratings().min().zip(self.ratings().max()) else {
            return false;
        };
        mildest as u8 - worst as u8 >= 2 || self.ratings().count() < self.0.len()
    }

    /// Tells whether there is a conflict and, if so, puts each side on the finding's record.
    ///
    /// `verified` is what each role listed as correct. A proven finding is left to
    /// [`strike_clearances`].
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
        let Some(at) = self.0.iter().position(|position| position.role == reply.role) else {
            return false;
        };
        let withdraws = reply.turn == Turn::Reply { action: Reaction::Withdraw };
        let held = self.0[at].severity;
        if held.is_none() {
            // A reader who stops calling the code correct agrees with the finding.
            let agrees = Turn::Examine { stance: Stance::Agree, ground: Ground::Fact };
            (reply.turn, reply.severity) = (if withdraws { agrees } else { Turn::Clear }, None);
        }
        let rating = reply.severity.or(held);
        if withdraws {
            self.0.remove(at);
        } else {
            self.0[at].severity = rating;
        }
        let is_new =
            |place| finding.exchanges.iter().all(|exchange| !exchange.citations.contains(place));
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

/// What an arbiter's responses amount to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ruling {
    /// No response decides the conflict, as that takes a citation.
    Withheld,
    Final,
    /// It would clear a P0 or P1, so the reporter is to be asked.
    Provisional(Challenge),
}

/// Applies what an arbiter said.
pub fn rule(finding: &mut Finding, responses: Vec<Exchange>) -> Ruling {
    let decides = |response: &Exchange| match response.turn {
        _ if response.citations.is_empty() => false,
        Turn::Examine { stance: Stance::Agree, .. } => true,
        Turn::Examine { stance: Stance::DisagreeEvidence, ground } => finding.is_open_to(ground),
        _ => false,
    };
    let Some(ruling) = responses.iter().rfind(|response| decides(response)).cloned() else {
        finding.exchanges.extend(responses);
        return Ruling::Withheld;
    };
    let (was_proven, severity) = (finding.is_proven(), ruling.severity);
    let challenge = standing::examine(finding, vec![ruling]);
    if challenge == Some(Challenge::Evidence) {
        // A fault in the reproduction takes the proof away, and leaves the conflict.
        if was_proven {
            return Ruling::Withheld;
        }
        finding.rule(Standing::Refuted, "the arbiter ruled against it");
    }
    if finding.standing.stands() {
        finding.severity = severity.unwrap_or(finding.severity);
    }
    finding.consensus = Some(Consensus::ArbiterRuled);
    match challenge {
        Some(challenge @ Challenge::Clearance(_)) => Ruling::Provisional(challenge),
        _ => Ruling::Final,
    }
}

/// Takes out of `verified_correct` what a proof or a ruling contradicts, and what is in dispute.
///
/// A proof settles such a conflict with no arbiter, so the finding's reason records it.
pub fn strike_clearances(report: &mut Report) {
    let Report { findings, verified_correct, convergence, .. } = report;
    let listed = verified_correct.clone();
    for finding in findings.iter_mut().filter(|finding| finding.standing.is_open()) {
        let was_heard = |text: &String| {
            finding
                .exchanges
                .iter()
                .any(|exchange| exchange.turn == Turn::Clear && exchange.reason == *text)
        };
        let is_disproved = |text: &&String| finding.is_proven() && is_about(text, finding);
        let disproved: Vec<_> = listed.iter().filter(is_disproved).collect();
        verified_correct.retain(|text| !was_heard(text) && !disproved.contains(&text));
        if disproved.is_empty() {
            continue;
        }
        finding.reason += "; this overrules a reader who found the code correct";
        let is_counted = finding.exchanges.iter().any(|exchange| exchange.turn == Turn::Report);
        if let Some(convergence) = convergence.as_mut().filter(|_| !is_counted) {
            convergence.conflicts_resolved += 1;
        }
    }
}

/// Whether a text repeats a finding's title, or names its place or its cause.
fn is_about(text: &str, finding: &Finding) -> bool {
    let title = words(&finding.title);
    finding.caused_by.iter().chain([&finding.place]).any(|place| names(text, place))
        || !title.is_empty() && words(text).windows(title.len()).any(|run| run == title)
}

/// Whether a text names a place on the head, as `path:12` or `path:12-15`.
fn names(text: &str, place: &Place) -> bool {
    let names_place = text.match_indices(&format!("{}:", place.file)).any(|(at, path)| {
        let (before, after) = (text[..at].trim_end_matches("./"), &text[at + path.len()..]);
        let in_longer_path = before.ends_with(|c: char| c.is_alphanumeric() || "/_-".contains(c));
        let mut lines =
            after.trim_start_matches('L').split(|c: char| !c.is_ascii_digit() && c != '-');
        let mut ends =
            lines.next().unwrap_or_default().split('-').map_while(|number| number.parse().ok());
        let span = ends.next().map(|first| Span { first, last: ends.next().unwrap_or(first) });
        !in_longer_path && span.is_some_and(|span| span.overlaps(place.span()))
    });
    names_place && place.side == Side::Head
}

#[cfg(test)]
mod tests;
