//! The table of standings: what an examination and a reply do to a finding.
//!
//! A citation reaches this file only if it was found, and can bear out the ground that it is given
//! for. So one for `intent` is a statement of intent, and one for `pre-existing` is the same code.

use crate::base::text::{clip, squeeze};
use crate::domain::citation::DESCRIPTION;
use crate::domain::claim::Ground;
use crate::domain::claim::Reaction;
use crate::domain::claim::Stance;
use crate::domain::finding::Exchange;
use crate::domain::finding::Finding;
use crate::domain::finding::Kind;
use crate::domain::finding::Severity;
use crate::domain::finding::Standing;
use crate::domain::finding::Turn;
use crate::domain::proof::Conclusion;
use crate::domain::proof::Proof;
use crate::domain::proof::SAME_ON_THE_BASE;
use crate::render::words;

const MAX_STATEMENT_BYTES: usize = 160;
/// The end of an examiner's reason for a clearance, until the reporter agrees.
const UNCONFIRMED: &str = ", says one reviewer; a P0 or P1 is cleared only if its reporter agrees";

/// What the reporter of a finding is to be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Challenge {
    /// An objection with a citation. The finding is disputed until the reporter answers.
    Evidence,
    /// The examiner would give a P0 or P1 this standing. It is disputed unless the reporter agrees.
    Clearance(Standing),
    /// An objection that cites nothing. The reporter may withdraw.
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
pub fn examine(finding: &mut Finding, responses: Vec<Exchange>) -> Option<Challenge> {
    let strongest = responses
        .iter()
        .max_by_key(|response| (is_evidence(response, finding), response.turn.is_objection()))?;
    let proposals = responses.iter().filter_map(|response| response.severity);
    finding.severity = proposals.clone().fold(finding.severity, Severity::worse);
    let lower = proposals.min().filter(|&proposed| proposed != finding.severity);

    let challenge = weigh(finding, strongest);
    finding.exchanges.extend(responses);
    // Below P1 a lower severity changes no default verdict, so it is not worth a call.
    let negotiable = finding.standing.stands() && finding.severity.is_at_least(Severity::P1);
    match (challenge, lower.filter(|_| negotiable)) {
        (Some(Challenge::Evidence), _) | (_, None) => challenge,
        (_, Some(lower)) => Some(Challenge::Severity(lower)),
    }
}

fn is_evidence(response: &Exchange, finding: &Finding) -> bool {
    let Turn::Examine { stance, ground } = response.turn else { return false };
    stance != Stance::Agree && !response.citations.is_empty() && finding.is_open_to(ground)
}

fn weigh(finding: &mut Finding, response: &Exchange) -> Option<Challenge> {
    let Turn::Examine { stance, ground } = response.turn else { return None };
    let role = words::role(&response.role);
    if !is_evidence(response, finding) {
        if finding.is_proven() {
            return None;
        }
        let reason = match (stance, ground) {
            (Stance::Agree, _) => "agrees",
            (_, Ground::Intent) => "calls it intended, but cites no statement of intent",
            (_, Ground::PreExisting) => "calls it old, but does not cite this code on the base",
            _ => "objects, but cites no code",
        };
        finding.rule(Standing::Upheld, format!("the {role} {reason}"));
        return (stance != Stance::Agree).then_some(Challenge::Concern);
    }

    let cited = &response.citations[0];
    let place = format!("{}:{}", cited.file, cited.line);
    match ground {
        Ground::Intent if cited.file == DESCRIPTION => {
            let words = squeeze(&cited.quote);
            let words = clip(&words, MAX_STATEMENT_BYTES);
            clear(finding, Standing::Intended, format!("the author asks for this: \"{words}\""))
        }
        Ground::Intent => {
            clear(finding, Standing::Intended, format!("{place} asks for this behaviour"))
        }
        Ground::PreExisting => {
            let reason = format!("the base has the same fault, at {place}");
            clear(finding, Standing::PreExisting, reason)
        }
        Ground::Fact | Ground::Reproduction => {
            fault_the_reproduction(finding, &role);
            let reason = format!("the {role} cites code against it, and that is unanswered");
            finding.rule(Standing::Disputed, reason);
            Some(Challenge::Evidence)
        }
    }
}

/// Sets a finding aside as intended or pre-existing, as far as one voice can.
fn clear(finding: &mut Finding, standing: Standing, reason: String) -> Option<Challenge> {
    let by_intent = standing == Standing::Intended;
    if by_intent && (finding.kind == Kind::Security || finding.severity == Severity::P0) {
        let reason = format!("{reason}, but intent clears no P0 or security finding");
        finding.rule(Standing::Disputed, reason);
        return None;
    }
    if !finding.severity.is_at_least(Severity::P1) || by_intent && finding.is_by_the_checks() {
        finding.settle(standing, reason);
        return None;
    }
    finding.rule(Standing::Disputed, format!("{reason}{UNCONFIRMED}"));
    Some(Challenge::Clearance(standing))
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
    let role = words::role(&reply.role);
    let cites = !reply.citations.is_empty();
    let named_severity = correction.as_ref().map(|it| it.severity).or(reply.severity);
    finding.exchanges.push(reply);

    if let Challenge::Severity(proposed) = challenge {
        // Only the severity was in question, so the most that the reporter can give up is that.
        let conceded = if action == Reaction::Withdraw { Some(proposed) } else { named_severity };
        finding.severity = conceded.map_or(finding.severity, |conceded| conceded.worse(proposed));
        return Sequel::Settled;
    }
    if let Challenge::Clearance(standing) = challenge {
        if action == Reaction::Withdraw {
            let reason = finding.reason.trim_end_matches(UNCONFIRMED).to_owned();
            finding.settle(standing, reason);
        }
        if action != Reaction::Correct || correction.is_none() {
            return Sequel::Settled;
        }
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

/// Weighs an examination again, now that a later run has proven the finding.
///
/// `standing` and `reason` are what it came to. They hold only if an objection that was made would
/// have held against a proof too.
pub fn reweigh(finding: &mut Finding, standing: Standing, reason: String) {
    if finding.accepted_objection().is_some_and(|opinion| opinion.ground == Ground::Intent) {
        return finding.settle(standing, reason);
    }
    // What was said before a correction was about another claim.
    let correction = Turn::Reply { action: Reaction::Correct };
    let mut latest = finding.exchanges.iter().rev().take_while(|it| it.turn != correction);
    let Some(objection) = latest.find(|it| is_evidence(it, finding)) else { return };
    if let Turn::Examine { ground: Ground::Reproduction, .. } = objection.turn {
        let role = objection.role.clone();
        fault_the_reproduction(finding, &role);
    }
    finding.settle(standing, reason);
}

fn fault_the_reproduction(finding: &mut Finding, role: &str) {
    if finding.is_proven()
        && let Some(proof) = &mut finding.proof
    {
        proof.conclusion = Conclusion::NotProven;
        proof.reason = format!("the {role} showed a fault in the reproduction");
    }
}

/// Applies a reply that had to cite code and did not. The finding keeps its standing.
pub fn bare_reply(finding: &mut Finding, reply: Exchange) -> Sequel {
    let role = words::role(&reply.role);
    finding.reason = format!("neither the objection nor the {role}'s answer cites code");
    finding.exchanges.push(reply);
    Sequel::Contested
}

impl Finding {
    /// Whether an objection on this ground can overturn the finding.
    pub(crate) fn is_open_to(&self, ground: Ground) -> bool {
        match ground {
            // Of course the base lacks what the ticket asks for.
            Ground::PreExisting if self.asked_for.is_some() => false,
            _ if !self.is_proven() => true,
            Ground::Intent => true,
            _ if self.is_by_the_checks() => false,
            Ground::Reproduction => true,
            // The runs leave open whether the change ever set out to mend it.
            Ground::PreExisting => self.proof.as_ref().is_some_and(Proof::fails_on_the_base_too),
            Ground::Fact => false,
        }
    }

    /// Gives it a standing that clears it. What is pre-existing is not proven against the change.
    fn settle(&mut self, standing: Standing, reason: String) {
        if standing == Standing::PreExisting
            && self.is_proven()
            && let Some(proof) = &mut self.proof
        {
            (proof.conclusion, proof.reason) = (Conclusion::PreExisting, SAME_ON_THE_BASE.into());
        }
        self.rule(standing, reason);
    }

    /// Takes a corrected claim, and keeps the id and the history.
    pub(crate) fn replace_with(&mut self, correction: Self) {
        let earlier = std::mem::replace(self, correction);
        if let Some(words) = &earlier.asked_for {
            self.put_down_to_the_ticket(words);
        }
        if earlier.history.is_some() {
            (self.fingerprint, self.history) = (earlier.fingerprint, earlier.history);
        }
        (self.id, self.reporters, self.exchanges) =
            (earlier.id, earlier.reporters, earlier.exchanges);
    }
}

#[cfg(test)]
mod tests;
