use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::domain::citation::Place;
use crate::domain::finding::CHECKS;
use crate::domain::proof::{Behaviour, Observation};
use crate::domain::samples::{finding, place, proven, seeded};

const DOC: &str = "CHANGES.md";
const GROUNDS: [Ground; 4] =
    [Ground::Fact, Ground::Intent, Ground::PreExisting, Ground::Reproduction];

fn exchange(turn: Turn, cited: Option<Place>) -> Exchange {
    let citations = cited.into_iter().collect();
    Exchange {
        role: "critic".into(),
        round: 1,
        turn,
        reason: "…".into(),
        citations,
        severity: None,
    }
}

fn agreement() -> Exchange {
    exchange(Turn::Examine { stance: Stance::Agree, ground: Ground::Fact }, None)
}

fn objection(ground: Ground, cited: Option<Place>) -> Exchange {
    exchange(Turn::Examine { stance: Stance::DisagreeEvidence, ground }, cited)
}

fn code() -> Option<Place> {
    Some(place("a.py", 3))
}

fn examined(mut finding: Finding, responses: Vec<Exchange>) -> (Finding, Option<Challenge>) {
    let challenge = examine(&mut finding, responses);
    (finding, challenge)
}

fn standing_after(finding: Finding, response: Exchange) -> Standing {
    examined(finding, vec![response]).0.standing
}

fn after_reply(action: Reaction, cited: Option<Place>) -> (Standing, Sequel) {
    let (mut finding, challenge) = examined(finding(), vec![objection(Ground::Fact, code())]);
    let answer = exchange(Turn::Reply { action }, cited);
    let sequel = reply(&mut finding, challenge.unwrap(), answer, None);
    (finding.standing, sequel)
}

#[test]
fn finding_is_upheld_unless_code_is_cited_against_it() {
    assert_eq!(examined(finding(), vec![]).0.standing, Standing::Unexamined);
    assert_eq!(standing_after(finding(), agreement()), Standing::Upheld);
    assert_eq!(standing_after(finding(), objection(Ground::Fact, None)), Standing::Upheld);
    assert_eq!(standing_after(finding(), objection(Ground::Fact, code())), Standing::Disputed);
}

#[test]
fn evidence_outweighs_any_number_of_agreements() {
    let responses = vec![agreement(), objection(Ground::Fact, code()), agreement(), agreement()];
    assert_eq!(examined(finding(), responses).1, Some(Challenge::Evidence));
}

#[test]
fn evidence_must_be_answered_with_evidence() {
    assert_eq!(after_reply(Reaction::Withdraw, code()), (Standing::Refuted, Sequel::Settled));
    assert_eq!(after_reply(Reaction::Keep, None), (Standing::Refuted, Sequel::Settled));
    assert_eq!(after_reply(Reaction::Correct, None), (Standing::Refuted, Sequel::Settled));
    assert_eq!(after_reply(Reaction::Keep, code()), (Standing::Disputed, Sequel::Contested));
}

/// The standing after a checked objection, and after the reporter's answer if there is one.
fn after(finding: Finding, ground: Ground, action: Option<Reaction>) -> Standing {
    let (mut finding, challenge) = examined(finding, vec![objection(ground, code())]);
    if let Some((challenge, action)) = challenge.zip(action) {
        reply(&mut finding, challenge, exchange(Turn::Reply { action }, None), None);
    }
    finding.standing
}

#[test]
fn it_takes_two_to_clear_a_p1_and_one_to_clear_a_p2() {
    for (finding, ground, cleared) in [
        (finding(), Ground::Intent, Standing::Intended),
        (proven(), Ground::Intent, Standing::Intended),
        (finding(), Ground::PreExisting, Standing::PreExisting),
    ] {
        for action in [None, Some(Reaction::Keep), Some(Reaction::Correct)] {
            assert_eq!(after(finding.clone(), ground, action), Standing::Disputed);
        }
        assert_eq!(after(finding.clone(), ground, Some(Reaction::Withdraw)), cleared);
        assert_eq!(after(Finding { severity: Severity::P2, ..finding }, ground, None), cleared);
    }
}

#[test]
fn only_a_statement_of_intent_clears_what_the_checks_proved_and_it_does_so_alone() {
    for ground in GROUNDS {
        let finding = Finding { reporters: vec![CHECKS.into()], ..proven() };
        let expected = if ground == Ground::Intent { Standing::Intended } else { Standing::Proven };
        assert_eq!(after(finding.clone(), ground, None), expected);
        assert_eq!(standing_after(finding, objection(ground, None)), Standing::Proven);
    }
}

#[test]
fn statement_of_intent_is_heard_beside_an_argument_that_cannot_touch_a_proof() {
    let responses = vec![objection(Ground::Intent, code()), objection(Ground::Fact, code())];
    assert_eq!(examined(proven(), responses).1, Some(Challenge::Clearance(Standing::Intended)));
}

#[test]
fn intent_never_clears_a_security_finding_or_a_p0() {
    let security = Finding { kind: Kind::Security, ..proven() };
    for grave in [security, Finding { severity: Severity::P0, ..finding() }] {
        let intent = objection(Ground::Intent, Some(place(DOC, 1)));
        assert_eq!(standing_after(grave, intent), Standing::Disputed);
    }
}

#[test]
fn proof_can_be_pre_existing_only_if_the_base_fails_in_the_same_way() {
    let cleared = |finding| after(finding, Ground::PreExisting, Some(Reaction::Withdraw));
    assert_eq!(cleared(proven()), Standing::Proven);
    let mut on_both_sides = proven();
    let (behaviour, ending, output) = (Behaviour::FailsAsClaimed, String::new(), String::new());
    on_both_sides.proof.as_mut().unwrap().base = Some(Observation { behaviour, ending, output });
    assert_eq!(cleared(on_both_sides), Standing::PreExisting);
}

#[test]
fn faulted_reproduction_makes_the_finding_unproven() {
    let (finding, challenge) = examined(proven(), vec![objection(Ground::Reproduction, code())]);
    assert_eq!((finding.is_proven(), challenge), (false, Some(Challenge::Evidence)));
}

#[test]
fn higher_severity_is_taken_and_a_lower_one_needs_the_reporter() {
    let proposing = |severity| vec![Exchange { severity: Some(severity), ..agreement() }];
    assert_eq!(examined(finding(), proposing(Severity::P0)).0.severity, Severity::P0);

    let (mut finding, challenge) = examined(finding(), proposing(Severity::P2));
    assert_eq!(
        (finding.severity, challenge),
        (Severity::P1, Some(Challenge::Severity(Severity::P2)))
    );
    let keep = exchange(Turn::Reply { action: Reaction::Keep }, None);
    reply(&mut finding, challenge.unwrap(), keep.clone(), None);
    assert_eq!(finding.severity, Severity::P1);
    reply(
        &mut finding,
        challenge.unwrap(),
        Exchange { severity: Some(Severity::P2), ..keep },
        None,
    );
    assert_eq!((finding.severity, finding.standing), (Severity::P2, Standing::Upheld));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn examiners_alone_never_clear_a_p0_or_p1(
        grounds in prop::collection::vec((select(GROUNDS.to_vec()), any::<bool>()), 1..4),
        severity in select(vec![Severity::P0, Severity::P1]),
        subject in select(vec![finding(), proven()]),
    ) {
        let object = |(ground, cites)| objection(ground, code().filter(|_| cites));
        let responses = grounds.into_iter().map(object).collect();
        let (subject, _) = examined(Finding { severity, ..subject }, responses);
        prop_assert!(subject.standing.is_open());
    }

    #[test]
    fn no_argument_and_no_withdrawal_overturns_a_proof(
        stance in select(vec![Stance::Agree, Stance::DisagreeEvidence, Stance::DisagreeConcern]),
        ground in select(vec![Ground::Fact, Ground::PreExisting]),
        severity in select(vec![None, Some(Severity::P0), Some(Severity::P3)]),
        action in select(vec![Reaction::Keep, Reaction::Correct, Reaction::Withdraw]),
    ) {
        let response = Exchange { severity, ..exchange(Turn::Examine { stance, ground }, code()) };
        let (mut subject, challenge) = examined(proven(), vec![response]);
        let answer = exchange(Turn::Reply { action }, None);
        reply(&mut subject, challenge.unwrap_or(Challenge::Evidence), answer, Some(finding()));
        prop_assert_eq!(subject.standing, Standing::Proven);
    }
}
