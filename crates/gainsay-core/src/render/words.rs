//! The plain words that people read, for the names that the JSON keeps.
//!
//! A view never prints a [`Standing`] or the like by its name: it asks here.

use itertools::Itertools;

use crate::domain::convergence::Consensus;
use crate::domain::criterion::{Showing, VERIFY};
use crate::domain::finding::{Disposition, Finding, Severity, Standing, Support};
use crate::domain::proof::Behaviour;

/// A word, and what it means to someone who has not seen the manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub word: &'static str,
    pub meaning: &'static str,
}

/// The run of a reproduction, by the code that it ran on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Base,
    Head,
    Fixed,
}

/// The roles whose names say who they are. The others are named for what they look at.
const NOUNS: &[&str] = &[
    "adversary",
    "arbiter",
    "auditor",
    "author",
    "checks",
    "critic",
    "devils-advocate",
    "judge",
    "person",
    "pragmatist",
    "prober",
    "prover",
    "reader",
];

/// Where a finding ended up, in one word.
pub fn status(finding: &Finding) -> &'static str {
    status_term(finding).word
}

/// An unproven finding that counts goes by its evidence, which its standing alone does not tell.
pub fn status_term(finding: &Finding) -> Term {
    let is_own = finding.is_by_the_checks() || finding.is_reported_by(VERIFY);
    let (word, meaning) = match finding.standing {
        Standing::Proven => ("proven", "running the code showed it"),
        Standing::Upheld if is_own => ("detected", "one of gainsay's own checks found it"),
        Standing::Upheld | Standing::Unexamined if is_questioned(finding) => {
            ("questioned", "not proven; another reviewer doubts it, but shows no code against it")
        }
        standing if standing == Standing::Upheld || is_seconded(finding) => {
            ("agreed", "not proven, but a second reviewer agrees")
        }
        Standing::Upheld | Standing::Unexamined => {
            ("unconfirmed", "not proven, and nobody has confirmed it")
        }
        Standing::Disputed => ("disputed", "the evidence leaves it open, so a person decides"),
        Standing::Fixed => ("fixed", "an earlier review found it, and it is gone"),
        Standing::PreExisting => ("pre-existing", "it was there before this change"),
        Standing::Intended => ("intended", "the author asked for this behaviour"),
        Standing::Dismissed => ("dismissed", "a person set it aside"),
        Standing::Refuted => ("refuted", "it was shown to be wrong, or withdrawn"),
        Standing::Discarded => ("discarded", "it is misquoted, off the subject or a duplicate"),
    };
    Term { word, meaning }
}

/// Whether several reported it, and that is all the examination that it has had.
pub fn is_seconded(finding: &Finding) -> bool {
    finding.standing == Standing::Unexamined && finding.reporters.len() > 1
}

/// Whether anyone's last word is an objection that no arbiter has overruled.
fn is_questioned(finding: &Finding) -> bool {
    let mut last_words = finding.exchanges.iter().rev().unique_by(|exchange| &exchange.role);
    finding.consensus != Some(Consensus::ArbiterRuled)
        && last_words.any(|exchange| exchange.turn.is_objection())
}

pub fn severity_term(severity: Severity) -> Term {
    let (word, meaning) = match severity {
        Severity::P0 => ("P0", "data loss, a security hole or an outage"),
        Severity::P1 => ("P1", "wrong behaviour that users will meet"),
        Severity::P2 => ("P2", "wrong in rare cases, or a real risk"),
        Severity::P3 => ("P3", "worth knowing"),
    };
    Term { word, meaning }
}

/// Explains the severities and statuses of the open findings, a line each.
pub fn key(findings: &[Finding]) -> Vec<String> {
    let open = || findings.iter().filter(|finding| finding.standing.is_open());
    let severities = open().map(|finding| finding.severity).sorted().map(severity_term);
    let terms = severities.chain(open().map(status_term)).unique();
    terms.map(|Term { word, meaning }| format!("{word}: {meaning}")).collect()
}

/// A role as it follows "the", such as "critic" or "design reviewer".
pub fn role(name: &str) -> String {
    if NOUNS.contains(&name) || name.ends_with("reviewer") {
        name.to_owned()
    } else {
        format!("{name} reviewer")
    }
}

/// Such as "the auditor and the design reviewer".
pub fn roles(names: &[String]) -> String {
    let names = names.iter().map(|name| format!("the {}", role(name))).collect_vec();
    match &names[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// The heading of the findings that have this support.
pub fn support(support: Support) -> &'static str {
    match support {
        Support::CrossValidated => "Cross-validated: reported by several",
        Support::Consensus => "Consensus: reported by one, and agreed",
        Support::Disputed => "Disputed: challenged by another",
        Support::Solo => "Solo: reported by one",
    }
}

/// How a conflict between reviewers ended, if there was one.
pub fn conflict(consensus: Consensus) -> Option<&'static str> {
    match consensus {
        Consensus::Independent | Consensus::Intersection => None,
        Consensus::ArbiterRuled => Some("settled by the arbiter"),
        Consensus::Unresolved => Some("conflict unresolved"),
    }
}

pub fn disposition(disposition: Disposition) -> &'static str {
    match disposition {
        Disposition::FixInPr => "fix in this change",
        Disposition::Followup => "follow up later",
        Disposition::Rejected => "nothing to do",
    }
}

pub fn code(code: Code) -> &'static str {
    match code {
        Code::Base => "before the change",
        Code::Head => "after the change",
        Code::Fixed => "with the suggested fix",
    }
}

/// What a reproduction did. Only the head was claimed to fail.
pub fn behaviour(behaviour: Behaviour, code: Code) -> &'static str {
    match (behaviour, code) {
        (Behaviour::Passes, _) => "passes",
        (Behaviour::FailsAsClaimed, Code::Base) => "fails in the same way",
        (Behaviour::FailsAsClaimed, Code::Head) => "fails as claimed",
        (Behaviour::FailsAsClaimed, Code::Fixed) => "still fails",
        (Behaviour::FailsOtherwise, _) => "fails in another way",
        (Behaviour::Inconclusive, _) => "gives no clear result",
    }
}

/// The result of a criterion, as it follows "C1 is".
pub fn showing(showing: Showing) -> &'static str {
    match showing {
        Showing::NotMet => "not met",
        Showing::Void => "not shown by its check",
        Showing::Unchecked => "unchecked",
        Showing::Blocked => "out of reach",
        Showing::NeedsPerson => "for a person to check",
        Showing::Asserted => "only asserted",
        Showing::Met => "met",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::claim::{Ground, Stance};
    use crate::domain::finding::{CHECKS, Exchange, Turn};
    use crate::domain::samples::{finding, proven};

    fn said(standing: Standing, reporters: &[&str], turns: &[(&str, Stance)]) -> Finding {
        let exchange = |&(role, stance): &(&str, Stance)| Exchange {
            role: role.to_owned(),
            round: 1,
            turn: Turn::Examine { stance, ground: Ground::Fact },
            reason: String::new(),
            citations: Vec::new(),
            severity: None,
        };
        let reporters = reporters.iter().map(|&role| role.to_owned()).collect();
        Finding {
            standing,
            reporters,
            exchanges: turns.iter().map(exchange).collect(),
            ..finding()
        }
    }

    #[test]
    fn status_claims_no_more_and_no_less_than_the_evidence() {
        use Stance::{Agree, DisagreeConcern as Doubt};
        use Standing::{Unexamined, Upheld};
        let overruled = said(Upheld, &["a"], &[("b", Doubt), ("arbiter", Agree)]);
        for (finding, word) in [
            (said(Unexamined, &["a"], &[]), "unconfirmed"),
            (said(Unexamined, &["a", "b"], &[]), "agreed"),
            (said(Upheld, &["a"], &[("b", Agree)]), "agreed"),
            (said(Upheld, &["a"], &[("b", Doubt), ("c", Agree)]), "questioned"),
            (said(Upheld, &["a"], &[("b", Doubt), ("b", Agree)]), "agreed"),
            (Finding { consensus: Some(Consensus::ArbiterRuled), ..overruled }, "agreed"),
            (said(Upheld, &[CHECKS], &[]), "detected"),
            (said(Standing::Refuted, &["a", "b"], &[]), "refuted"),
        ] {
            assert_eq!(status(&finding), word, "{finding:?}");
        }
    }

    #[test]
    fn key_explains_each_word_of_the_open_findings_once() {
        let fallen = Finding { severity: Severity::P0, ..said(Standing::Refuted, &["a"], &[]) };
        assert_eq!(
            key(&[proven(), proven(), fallen]),
            ["P1: wrong behaviour that users will meet", "proven: running the code showed it"]
        );
    }

    #[test]
    fn role_that_is_a_subject_becomes_a_reviewer() {
        let names = ["design", "auditor", "migrations"].map(String::from);
        assert_eq!(roles(&names), "the design reviewer, the auditor and the migrations reviewer");
        assert_eq!(roles(&names[1..2]), "the auditor");
    }
}
