use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::domain::samples::{finding, place, proven, seeded};

const DOC: &str = "CHANGES.md";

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
    let challenge = examine(&mut finding, responses, |place| place.file == DOC);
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

#[test]
fn intent_needs_a_doc_or_test_of_the_change() {
    let intent = |file| objection(Ground::Intent, Some(place(file, 1)));
    assert_eq!(standing_after(proven(), intent(DOC)), Standing::Intended);
    assert_eq!(standing_after(proven(), intent("a.py")), Standing::Proven);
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
fn pre_existing_needs_a_citation_of_the_base() {
    let on_base = Some(Place { side: Side::Base, ..place("a.py", 3) });
    let old = |cited| objection(Ground::PreExisting, cited);
    assert_eq!(standing_after(finding(), old(on_base.clone())), Standing::PreExisting);
    assert_eq!(standing_after(finding(), old(code())), Standing::Disputed);
    assert_eq!(standing_after(proven(), old(on_base)), Standing::Proven);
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
    fn no_argument_and_no_withdrawal_overturns_a_proof(
        stance in select(vec![Stance::Agree, Stance::DisagreeEvidence, Stance::DisagreeConcern]),
        ground in select(vec![Ground::Fact, Ground::PreExisting, Ground::Intent]),
        severity in select(vec![None, Some(Severity::P0), Some(Severity::P3)]),
        action in select(vec![Reaction::Keep, Reaction::Correct, Reaction::Withdraw]),
        side in select(vec![Side::Base, Side::Head]),
    ) {
        let cited = Some(Place { side, ..place("a.py", 3) });
        let response = Exchange { severity, ..exchange(Turn::Examine { stance, ground }, cited) };
        let (mut subject, challenge) = examined(proven(), vec![response]);
        let answer = exchange(Turn::Reply { action }, None);
        reply(&mut subject, challenge.unwrap_or(Challenge::Evidence), answer, Some(finding()));
        prop_assert_eq!(subject.standing, Standing::Proven);
    }
}
