use proptest::prelude::*;
use proptest::sample::select;

use super::Severity::*;
use super::*;
use crate::domain::samples::{finding, place, proven, seeded};

/// The finding as readers `r0`, `r1` and so on report it, at these severities.
fn reported(mut finding: Finding, ratings: &[Severity]) -> (Finding, Positions) {
    let mut positions = Positions(Vec::new());
    for (number, &severity) in ratings.iter().enumerate() {
        let reporters = vec![format!("r{number}")];
        positions.join(&Positions::of(&Finding { reporters, severity, ..finding.clone() }));
    }
    finding.severity = *ratings.iter().min().unwrap();
    (finding, positions)
}

fn said(role: &str, turn: Turn, cites: bool, severity: Option<Severity>) -> Exchange {
    let citations = Vec::from_iter(cites.then(|| place("b.py", 1)));
    Exchange { role: role.into(), round: 1, turn, reason: String::new(), citations, severity }
}

#[test]
fn ratings_two_levels_apart_are_a_conflict() {
    for (ratings, expected) in
        [(&[P0][..], false), (&[P1, P2], false), (&[P3, P1], true), (&[P0, P1, P2], true)]
    {
        let (mut finding, mut positions) = reported(finding(), ratings);
        assert_eq!(positions.open_conflict(&mut finding, &[]), expected, "{ratings:?}");
    }
}

#[test]
fn verified_code_conflicts_by_its_place_or_by_the_title() {
    let conflicts = |finding, role: &str, text: &str| {
        let (mut finding, mut positions) = reported(finding, &[P1]);
        positions.open_conflict(&mut finding, &[(role.into(), text.into())])
    };
    for text in ["a.py:10: fine", "`a.py:8-12` holds", "./a.py:L10", "No off-by-one here"] {
        assert!(conflicts(finding(), "other", text), "{text}");
        assert!(!conflicts(finding(), "r0", text) && !conflicts(proven(), "other", text));
    }
    for text in ["a.py:100", "data.py:10", "lib/a.py:10", "a.py: 10 is fine", "a.py:"] {
        assert!(!conflicts(finding(), "other", text), "{text}");
    }
}

#[test]
fn reader_who_gives_up_its_clearance_agrees_with_the_finding() {
    let (mut finding, mut positions) = reported(finding(), &[P1]);
    positions.open_conflict(&mut finding, &[("other".into(), "a.py:10".into())]);
    let withdrawal = said("other", Turn::Reply { action: Reaction::Withdraw }, false, None);
    assert!(positions.reconsider(&mut finding, withdrawal));
    assert_eq!(positions.close_conflict(&mut finding), Consensus::Independent);
    assert_eq!((finding.standing, finding.exchanges[2].turn.verb()), (Standing::Upheld, "agrees"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn neither_an_argument_nor_a_withdrawal_overturns_a_proof(
        stance in select(vec![Stance::Agree, Stance::DisagreeEvidence, Stance::DisagreeConcern]),
        ground in select(vec![Ground::Fact, Ground::PreExisting]),
        action in select(vec![Reaction::Keep, Reaction::Withdraw]),
        cites: bool,
    ) {
        let (mut finding, mut positions) = reported(proven(), &[P0, P3]);
        positions.open_conflict(&mut finding, &[]);
        let response = said("arbiter", Turn::Examine { stance, ground }, cites, None);
        let ruled = rule(&mut finding, vec![response]) == Ruling::Final;
        prop_assert_eq!(ruled, cites && stance == Stance::Agree);
        for role in ["r0", "r1"] {
            positions.reconsider(&mut finding, said(role, Turn::Reply { action }, cites, None));
        }
        positions.close_conflict(&mut finding);
        prop_assert_eq!((finding.standing, finding.severity), (Standing::Proven, P0));
    }
}
