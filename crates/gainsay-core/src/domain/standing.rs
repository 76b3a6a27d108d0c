//! The table of standings: what an examination and a reply do to a finding.
//!
//! Only citations that were found in the code reach this file, so "cites" always means "checked".

use super::claim::{Ground, Reaction, Stance};
use super::finding::{Exchange, Finding, Kind, Severity, Standing, Turn};
use super::proof::Conclusion;
use super::{change::Side, citation::Place};

/// What the reporter of a finding is to be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Challenge {
    /// An objection with a citation. The finding is disputed until the reporter answers.
    Evidence,
    /// An objection without one. The reporter may withdraw.
    Concern,
    /// The examiner would give it this lower severity. The reporter may accept.
    Severity(Severity),
}

/// What a reply leaves to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequel {
    Settled,
    /// Neither side has prevailed. It stays as it is, unless there is another round.
    Contested,
    /// The corrected finding has to be examined.
    Corrected,
}

/// Applies what the examiners of one round said. Evidence outweighs any number of agreements.
///
/// `states_intent` tells whether a place is in a doc, a changelog or a test that the change wrote.
pub fn examine(
    finding: &mut Finding,
    responses: Vec<Exchange>,
    states_intent: impl Fn(&Place) -> bool,
) -> Option<Challenge> {
    let strongest = responses.iter().max_by_key(|it| (has_evidence(it), it.turn.is_objection()))?;
    let proposals = responses.iter().filter_map(|response| response.severity);
    finding.severity = proposals.clone().fold(finding.severity, Severity::worse);
    let lower = proposals.min().filter(|&proposed| proposed != finding.severity);

    let challenge = weigh(finding, strongest, states_intent);
    finding.exchanges.extend(responses);
    // Below P1 a lower severity changes no default verdict, so it is not worth a call.
    let negotiable = finding.standing.stands() && finding.severity.is_at_least(Severity::P1);
    match (challenge, lower.filter(|_| negotiable)) {
        (Some(Challenge::Evidence), _) | (_, None) => challenge,
        (_, Some(lower)) => Some(Challenge::Severity(lower)),
    }
}

fn has_evidence(response: &Exchange) -> bool {
    response.turn.is_objection() && !response.citations.is_empty()
}

fn weigh(
    finding: &mut Finding,
    response: &Exchange,
    states_intent: impl Fn(&Place) -> bool,
) -> Option<Challenge> {
    let Turn::Examine { stance, ground } = response.turn else { return None };
    let role = &response.role;
    let cited = |test: &dyn Fn(&Place) -> bool| {
        let place = response.citations.iter().find(|place| test(place));
        place.filter(|_| stance != Stance::Agree).map(|it| format!("{}:{}", it.file, it.line))
    };

    if let (Ground::Intent, Some(place)) = (ground, cited(&states_intent)) {
        if finding.kind == Kind::Security || finding.severity == Severity::P0 {
            let reason =
                format!("{place} asks for it, but intent clears no P0 or security finding");
            finding.rule(Standing::Disputed, reason);
        } else {
            finding.rule(Standing::Intended, format!("{place} asks for this behaviour"));
        }
        return None;
    }
    if finding.is_proven() {
        if ground != Ground::Reproduction || !has_evidence(response) {
            return None;
        }
        if let Some(proof) = &mut finding.proof {
            proof.conclusion = Conclusion::NotProven;
            proof.reason = format!("the {role} showed a fault in the reproduction");
        }
    }
    if let (Ground::PreExisting, Some(place)) = (ground, cited(&|it| it.side == Side::Base)) {
        finding.rule(Standing::PreExisting, format!("the base has the same fault, at {place}"));
        return None;
    }

    if stance == Stance::Agree {
        finding.rule(Standing::Upheld, format!("the {role} agrees"));
        None
    } else if has_evidence(response) {
        let reason = format!("the {role} cites code against it, and that is unanswered");
        finding.rule(Standing::Disputed, reason);
        Some(Challenge::Evidence)
    } else {
        finding.rule(Standing::Upheld, format!("the {role} objects, but cites no code"));
        Some(Challenge::Concern)
    }
}

/// Applies the reporter's answer to a challenge.
///
/// `correction` is the corrected finding, if one was given and its quote was found.
pub fn reply(
    finding: &mut Finding,
    challenge: Challenge,
    reply: Exchange,
    correction: Option<Finding>,
) -> Sequel {
    let Turn::Reply { action } = reply.turn else { return Sequel::Settled };
    let role = reply.role.clone();
    let cites = !reply.citations.is_empty();
    let named_severity = correction.as_ref().map(|it| it.severity).or(reply.severity);
    finding.exchanges.push(reply);

    if let Challenge::Severity(proposed) = challenge {
        // Only the severity was in question, so the most that the reporter can give up is that.
        let conceded = if action == Reaction::Withdraw { Some(proposed) } else { named_severity };
        finding.severity = conceded.map_or(finding.severity, |it| it.worse(proposed));
        return Sequel::Settled;
    }
    if finding.is_proven() {
        return Sequel::Settled;
    }
    match (action, correction) {
        (Reaction::Withdraw, _) => {
            finding.rule(Standing::Refuted, format!("the {role} withdrew it"));
            Sequel::Settled
        }
        (Reaction::Correct, Some(correction)) => {
            finding.replace_with(correction);
            Sequel::Corrected
        }
        _ if challenge == Challenge::Concern => Sequel::Settled,
        _ if cites => {
            finding.severity = named_severity.unwrap_or(finding.severity);
            finding.rule(Standing::Disputed, "both sides cite code, and neither gives way");
            Sequel::Contested
        }
        _ => {
            let reason = format!("code was cited against it, and the {role} cited none for it");
            finding.rule(Standing::Refuted, reason);
            Sequel::Settled
        }
    }
}

/// Applies an answer to a concern that cites nothing, where it had to. It neither keeps nor drops.
pub fn bare_reply(finding: &mut Finding, reply: Exchange) -> Sequel {
    finding.reason = format!("neither the objection nor the {}'s answer cites code", reply.role);
    finding.exchanges.push(reply);
    Sequel::Contested
}

impl Finding {
    /// Takes a corrected claim, and keeps the id and the history.
    pub(crate) fn replace_with(&mut self, correction: Self) {
        let earlier = std::mem::replace(self, correction);
        if earlier.history.is_some() {
            (self.fingerprint, self.history) = (earlier.fingerprint, earlier.history);
        }
        (self.id, self.reporters, self.exchanges) =
            (earlier.id, earlier.reporters, earlier.exchanges);
    }
}

#[cfg(test)]
mod tests;
