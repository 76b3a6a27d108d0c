//! Who would meet a finding, and what that does to its severity.

use serde_json::json;

use super::shop;
use crate::report::Outcome::{NotReady, ReadyWithFixes};

#[test]
fn finding_says_who_would_meet_it() {
    let world = shop::reported(json!({"who": "Anyone who orders for 50."}));
    let detail = "`shipping(50)` was 0 and is now 5. Who is affected: Anyone who orders for 50.";
    assert_eq!(world.review("").is(NotReady).finding()["detail"], detail);
    assert!(world.prompt("critic-examine.1").contains(detail));
}

#[test]
fn contrived_input_is_p3_unless_an_attacker_would_contrive_it() {
    for (kind, outcome, severity) in
        [("regression", ReadyWithFixes, "P3"), ("security", NotReady, "P1")]
    {
        let world = shop::reported(json!({"contrived": true, "kind": kind}));
        assert_eq!(world.review("").is(outcome).finding()["severity"], severity);
    }
}
