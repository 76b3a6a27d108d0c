//! What the opinions on a reply do to its finding. A run outweighs all that anyone says.

use super::consult::Consulted;
use crate::domain::claim::Ground;
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::domain::proof::{Conclusion, SAME_ON_THE_BASE};
use crate::domain::reply::{Opinion, Position, ReplyOutcome, ReplyTestResult};

/// An outcome, and the reason for it.
pub type Ruling = (ReplyOutcome, String);

/// Rules on the critic's opinion alone. It gives `None` if that would be to concede.
pub fn after_the_critic(finding: &mut Finding, critic: &Consulted) -> Option<Ruling> {
    let opinion = &critic.opinion;
    let was_set_aside = matches!(finding.standing, Standing::Refuted | Standing::PreExisting);
    let is_proven_anew = (finding.standing.is_open() || was_set_aside) && adopt(finding, critic);
    let (outcome, reason) = match opinion.position {
        _ if is_proven_anew && was_set_aside => (ReplyOutcome::Reopened, "a new test proves it"),
        Position::NoObjection if is_proven_anew => (ReplyOutcome::Answered, "a new test proves it"),
        Position::NoObjection => (ReplyOutcome::Answered, ""),
        _ if opinion.shows_the_defect() => (ReplyOutcome::Held, STILL_FAILS),
        Position::FindingHolds if opinion.is_supported => {
            (ReplyOutcome::Held, "the objection does not defeat it; no new test settled this")
        }
        Position::FindingHolds => (ReplyOutcome::Held, "no code was found that defeats it"),
        Position::ObjectionHolds => (ReplyOutcome::Held, obstacle(finding, opinion)?),
    };
    Some((outcome, reason.to_owned()))
}

const STILL_FAILS: &str = "a new test, written for this objection, still shows the defect";

/// Why an objection that the critic accepts cannot bring the finding down.
fn obstacle(finding: &Finding, opinion: &Opinion) -> Option<&'static str> {
    Some(match opinion.ground {
        Ground::Intent if opinion.is_supported => return None,
        Ground::Intent => {
            "neither the ticket, the description, a commit message nor a changed document asks for \
             this behaviour, and a reply alone does not count as that"
        }
        _ if is_certain(finding) => {
            "gainsay's own checks found this, with no model, so no argument about the code undoes it"
        }
        Ground::PreExisting if finding.asked_for.is_some() => "the ticket asks for it",
        Ground::PreExisting if !finding.is_open_to(Ground::PreExisting) => {
            "its test does not fail like this before the change"
        }
        _ if !opinion.is_supported => "no code was found that bears the objection out",
        Ground::Fact if finding.is_proven() && !is_borne_out(opinion) => {
            "a test proved this finding, and no test bears the objection out"
        }
        _ => return None,
    })
}

/// Whether the checks are so sure of it that no critic was asked, as of a secret or a failing test.
fn is_certain(finding: &Finding) -> bool {
    let is_unquestioned = finding.standing == Standing::Upheld && finding.exchanges.is_empty();
    finding.is_by_the_checks() && (finding.is_proven() || is_unquestioned)
}

fn is_borne_out(opinion: &Opinion) -> bool {
    opinion.test_result() == Some(ReplyTestResult::Prevented)
}

/// Rules on an objection that the critic accepts, once the reporter has been heard.
pub fn after_the_reporter(finding: &mut Finding, critic: &Opinion, reporter: &Consulted) -> Ruling {
    if adopt(finding, reporter) {
        let reason = "the objection covers one way to the defect, but a new test finds another";
        return (ReplyOutcome::Held, reason.to_owned());
    }
    let is_grave = finding.kind == Kind::Security || finding.severity == Severity::P0;
    let (standing, reason) = match critic.ground {
        _ if reporter.opinion.position != Position::ObjectionHolds => {
            (Standing::Disputed, "one reviewer accepts the objection, and the other does not")
        }
        Ground::Intent if is_grave => {
            (Standing::Disputed, "it was asked for, but that clears no P0 or security finding")
        }
        Ground::Intent => (Standing::Intended, "the change asks for this very behaviour"),
        Ground::PreExisting => (Standing::PreExisting, "the code had this fault before the change"),
        _ if is_borne_out(critic) => (
            Standing::Refuted,
            "a new test of the objection passes, and meets the defect only once the cited code is \
             taken away",
        ),
        _ if finding.is_proven() => (
            Standing::Disputed,
            "two reviewers hold that its test expects the wrong thing, which no run can settle",
        ),
        _ => (Standing::Refuted, "the cited code bears the objection out; no test settled this"),
    };
    if finding.is_proven()
        && let Some(proof) = &mut finding.proof
    {
        match standing {
            Standing::Refuted => {
                proof.conclusion = Conclusion::NotProven;
                proof.reason = "a later test showed that this one does not prove the defect".into();
            }
            Standing::PreExisting => {
                (proof.conclusion, proof.reason) =
                    (Conclusion::PreExisting, SAME_ON_THE_BASE.into());
            }
            _ => {}
        }
    }
    finding.rule(standing, format!("after a reply: {reason}"));
    let is_disputed = standing == Standing::Disputed;
    (if is_disputed { ReplyOutcome::Disputed } else { ReplyOutcome::Conceded }, reason.to_owned())
}

/// Whether the role's script proves the finding. One that had no proof takes that script.
fn adopt(finding: &mut Finding, consulted: &Consulted) -> bool {
    let (Some(proof), Some(test)) = (&consulted.proof, &consulted.opinion.test) else {
        return false;
    };
    // A proven finding is disputed over what was meant, which one more proof does not settle.
    if !finding.is_proven() {
        finding.reproduction = Some(test.reproduction.clone());
        finding.proof = Some(proof.clone());
        finding.rule(Standing::Proven, &proof.reason);
    }
    true
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::domain::proof::Reproduction;
    use crate::domain::reply::ReplyTest;
    use crate::domain::reply::ReplyTestResult::{Broken, Fails, Passes, Prevented, Proves};
    use crate::domain::samples::{finding, place, proven};

    const POSITIONS: [Position; 3] =
        [Position::ObjectionHolds, Position::FindingHolds, Position::NoObjection];
    const RESULTS: [Option<ReplyTestResult>; 6] =
        [None, Some(Proves), Some(Fails), Some(Prevented), Some(Passes), Some(Broken)];

    fn says(
        position: Position,
        ground: Ground,
        cites: bool,
        result: Option<ReplyTestResult>,
    ) -> Consulted {
        let test = result.map(|result| ReplyTest {
            result,
            problem: None,
            reproduction: Reproduction {
                command: "new".into(),
                expect: "defect".into(),
                ..Default::default()
            },
            counter_edits: Vec::new(),
            base: None,
            head: None,
            countered: None,
            mended: None,
        });
        let opinion = Opinion {
            role: "critic".into(),
            position,
            ground,
            text: String::new(),
            citations: Vec::from_iter(cites.then(|| place("b.py", 1))),
            is_supported: cites,
            false_quotes: 0,
            test,
        };
        Consulted { opinion, proof: proven().proof.filter(|_| result == Some(Proves)) }
    }

    fn agrees() -> Consulted {
        says(Position::ObjectionHolds, Ground::Fact, true, None)
    }

    fn rule(
        mut finding: Finding,
        critic: &Consulted,
        reporter: &Consulted,
    ) -> (ReplyOutcome, Standing) {
        let (outcome, _) = after_the_critic(&mut finding, critic)
            .unwrap_or_else(|| after_the_reporter(&mut finding, &critic.opinion, reporter));
        (outcome, finding.standing)
    }

    #[test]
    fn only_a_run_with_its_controls_or_a_statement_of_intent_clears_a_proof() {
        let grounds = [Ground::Fact, Ground::Reproduction, Ground::Intent, Ground::PreExisting];
        for (position, ground, cites, result) in
            iproduct!(POSITIONS, grounds, [true, false], RESULTS)
        {
            let expected = match (position, cites, ground, result) {
                (.., Some(Proves | Fails)) => Standing::Proven,
                (Position::ObjectionHolds, true, Ground::Intent, _) => Standing::Intended,
                (
                    Position::ObjectionHolds,
                    true,
                    Ground::Fact | Ground::Reproduction,
                    Some(Prevented),
                ) => Standing::Refuted,
                (Position::ObjectionHolds, true, Ground::Reproduction, _) => Standing::Disputed,
                _ => Standing::Proven,
            };
            let (_, standing) = rule(proven(), &says(position, ground, cites, result), &agrees());
            assert_eq!(standing, expected, "{position:?} {ground:?} {cites} {result:?}");
        }
    }

    #[test]
    fn unproven_finding_falls_to_cited_code_unless_a_run_shows_it() {
        let with = |cites, result| {
            rule(finding(), &says(Position::ObjectionHolds, Ground::Fact, cites, result), &agrees())
        };
        assert_eq!(with(true, None), (ReplyOutcome::Conceded, Standing::Refuted));
        assert_eq!(with(false, None), (ReplyOutcome::Held, Standing::Unexamined));
        assert_eq!(with(true, Some(Fails)), (ReplyOutcome::Held, Standing::Unexamined));
        assert_eq!(with(true, Some(Proves)), (ReplyOutcome::Held, Standing::Proven));
    }

    #[test]
    fn reporter_who_disagrees_leaves_a_dispute_unless_it_has_a_proof() {
        let critic = says(Position::ObjectionHolds, Ground::Fact, true, Some(Prevented));
        let with = |result| {
            rule(proven(), &critic, &says(Position::FindingHolds, Ground::Fact, true, result))
        };
        assert_eq!(with(None), (ReplyOutcome::Disputed, Standing::Disputed));
        assert_eq!(with(Some(Proves)), (ReplyOutcome::Held, Standing::Proven));
    }

    #[test]
    fn intent_clears_no_p0_and_no_run_clears_what_the_checks_are_sure_of() {
        let intended = says(Position::ObjectionHolds, Ground::Intent, true, None);
        let grave = Finding { severity: Severity::P0, ..proven() };
        assert_eq!(rule(grave, &intended, &agrees()).1, Standing::Disputed);

        let prevented = says(Position::ObjectionHolds, Ground::Fact, true, Some(Prevented));
        let of_the_suite = Finding { reporters: vec!["checks".into()], ..proven() };
        assert_eq!(rule(of_the_suite, &prevented, &agrees()).1, Standing::Proven);
        let secret =
            Finding { reporters: vec!["checks".into()], standing: Standing::Upheld, ..finding() };
        assert_eq!(rule(secret, &prevented, &agrees()).1, Standing::Upheld);
    }

    #[test]
    fn proof_reopens_what_was_refuted_but_not_what_was_intended() {
        let proof = says(Position::NoObjection, Ground::Fact, true, Some(Proves));
        let with = |standing| rule(Finding { standing, ..finding() }, &proof, &agrees());
        assert_eq!(with(Standing::Refuted), (ReplyOutcome::Reopened, Standing::Proven));
        assert_eq!(with(Standing::Intended), (ReplyOutcome::Answered, Standing::Intended));
    }
}
