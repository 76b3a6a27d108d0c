//! The verdict, as a pure function of the findings and of what was read.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dismissal::Dismissal;
use super::finding::{Finding, Severity, Standing};
use super::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Ready,
    /// Findings remain that do not block.
    ReadyWithFixes,
    /// A finding that would block is disputed, and a person must decide.
    Escalated,
    /// Something was not read, or a voice that the protocol needs is missing.
    Incomplete,
    NotReady,
}

/// Which findings block.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Gate {
    pub fail_on: FailOn,
    pub proven_only: bool,
    /// Whether a dispute goes to a person even if its severity would not block.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub escalates_any_severity: bool,
}

/// The least severity that blocks, if any does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend("enum" = ["P0", "P1", "P2", "P3", "none"]))]
pub struct FailOn(pub Option<Severity>);

impl Outcome {
    /// Such as `NOT READY`.
    pub(crate) fn label(self) -> String {
        self.to_string().replace('-', " ").to_uppercase()
    }
}

impl Gate {
    /// Whether a finding stands in the way of the change.
    pub fn blocks(self, finding: &Finding) -> bool {
        finding.standing.stands() && self.reaches_threshold(finding)
    }

    /// Whether a finding is disputed, and a person must decide it.
    pub fn escalates(self, finding: &Finding) -> bool {
        let mut gate = self;
        if self.escalates_any_severity && self.fail_on.0.is_some() {
            gate.fail_on = FailOn(Some(Severity::P3));
        }
        finding.standing == Standing::Disputed && gate.reaches_threshold(finding)
    }

    fn reaches_threshold(self, finding: &Finding) -> bool {
        self.fail_on.0.is_some_and(|least| finding.severity.is_at_least(least))
            && (!self.proven_only || finding.is_proven())
    }

    fn outcome(self, findings: &[Finding], whole: bool) -> Outcome {
        if findings.iter().any(|finding| self.blocks(finding)) {
            Outcome::NotReady
        } else if !whole {
            Outcome::Incomplete
        } else if findings.iter().any(|finding| self.escalates(finding)) {
            Outcome::Escalated
        } else if findings.iter().any(|finding| finding.standing.is_open()) {
            Outcome::ReadyWithFixes
        } else {
            Outcome::Ready
        }
    }
}

/// Applies people's dismissals, puts the findings in order and sets the verdict.
pub fn judge(report: &mut Report, dismissals: &[Dismissal]) {
    let gate = report.gate;
    for finding in &mut report.findings {
        for dismissal in dismissals {
            dismissal.apply(finding);
        }
        finding.sum_up();
    }
    report.findings.sort_by_key(|finding| {
        (
            !gate.blocks(finding),
            !gate.escalates(finding),
            finding.standing,
            finding.severity,
            finding.number(),
        )
    });
    report.outcome = gate.outcome(&report.findings, report.is_whole());
    report.label = report.outcome.label();
}

impl FromStr for FailOn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self(None));
        }
        let severity =
            text.parse().map_err(|_| format!("`{text}` is not P0, P1, P2, P3 or none"))?;
        Ok(Self(Some(severity)))
    }
}

impl TryFrom<String> for FailOn {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<FailOn> for String {
    fn from(fail_on: FailOn) -> Self {
        fail_on.0.map_or_else(|| "none".to_owned(), |severity| severity.to_string())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::Standing::*;
    use super::*;
    use crate::domain::samples::{finding, proven, seeded};

    const GATE: Gate = Gate {
        fail_on: FailOn(Some(Severity::P1)),
        proven_only: false,
        escalates_any_severity: false,
    };

    fn rated(severity: Severity, standing: Standing) -> Finding {
        Finding { severity, standing, ..finding() }
    }

    #[test]
    fn first_outcome_that_applies_wins() {
        let (upheld, disputed) = (rated(Severity::P1, Upheld), rated(Severity::P0, Disputed));
        assert_eq!(GATE.outcome(&[disputed.clone(), upheld], false), Outcome::NotReady);
        assert_eq!(GATE.outcome(std::slice::from_ref(&disputed), false), Outcome::Incomplete);
        assert_eq!(GATE.outcome(&[disputed], true), Outcome::Escalated);
        assert_eq!(GATE.outcome(&[rated(Severity::P2, Upheld)], true), Outcome::ReadyWithFixes);
        assert_eq!(GATE.outcome(&[rated(Severity::P0, PreExisting)], true), Outcome::Ready);
    }

    #[test]
    fn lesser_dispute_escalates_where_the_gate_says_so_unless_nothing_may_fail() {
        let gate = Gate { escalates_any_severity: true, ..GATE };
        let disputed = [rated(Severity::P3, Disputed)];
        assert_eq!(gate.outcome(&disputed, true), Outcome::Escalated);
        for lenient in [GATE, Gate { fail_on: FailOn(None), ..gate }] {
            assert_eq!(lenient.outcome(&disputed, true), Outcome::ReadyWithFixes);
        }
        assert_eq!(gate.outcome(&[rated(Severity::P2, Upheld)], true), Outcome::ReadyWithFixes);
    }

    #[test]
    fn proven_only_lets_arguments_pass() {
        let gate = Gate { proven_only: true, ..GATE };
        assert_eq!(gate.outcome(&[rated(Severity::P0, Upheld)], true), Outcome::ReadyWithFixes);
        assert_eq!(gate.outcome(&[proven()], true), Outcome::NotReady);
    }

    fn any_finding(standings: &[Standing]) -> impl Strategy<Value = Finding> + use<> {
        let severities = vec![Severity::P0, Severity::P1, Severity::P2, Severity::P3];
        (select(severities), select(standings.to_vec())).prop_map(|(a, b)| rated(a, b))
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn nothing_unread_passes_and_the_fallen_change_nothing(
            open in prop::collection::vec(any_finding(&[Upheld, Unexamined, Disputed]), 0..4),
            fallen in any_finding(&[Refuted, Intended, PreExisting, Dismissed, Discarded]),
        ) {
            let unread = GATE.outcome(&open, false);
            prop_assert!(matches!(unread, Outcome::NotReady | Outcome::Incomplete));
            let with_fallen = [open.clone(), vec![fallen]].concat();
            prop_assert_eq!(GATE.outcome(&with_fallen, true), GATE.outcome(&open, true));
        }
    }
}
