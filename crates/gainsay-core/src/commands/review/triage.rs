//! The scope rules: which findings are about this change at all.

use serde::Serialize;

use super::component::Components;
use super::context::ReviewContext;
use crate::base::error::Result;
use crate::base::text::Span;
use crate::domain::change::{Change, Hunk, NEARBY_LINES, Side};
use crate::domain::finding::{Finding, Kind, Standing};
use crate::snapshot::change_type::{defines_interface, is_to_a_contract};

/// What readers may raise, where a protocol narrows that.
#[derive(Debug, Serialize)]
pub struct ScopeLimits {
    pub layers: &'static [Layer],
    design_heavy: bool,
    #[serde(skip)]
    components: Components,
}

/// The question that a finding answers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    /// Is the change right?
    Change,
    /// What else does it affect?
    Effects,
    /// Is there a better way?
    Alternatives,
}

impl ScopeLimits {
    /// `tracked` is every path of the repository.
    pub fn new<'a>(
        layers: &'static [Layer],
        change: &Change,
        tracked: impl Iterator<Item = &'a str>,
    ) -> Self {
        let components = Components::new(tracked, change);
        Self { layers, design_heavy: is_to_a_contract(change), components }
    }
}

/// Sets aside a finding that the change is not to blame for. A proven one passes every rule.
pub fn triage(cx: &ReviewContext, finding: &mut Finding) -> Result<()> {
    let function = cx.engine.snapshot.function_around(&finding.place)?;
    apply_rules(finding, cx.change, function, cx.roster.scope.as_ref());
    Ok(())
}

/// `function` is the function around the finding's quote: a change anywhere in it can break that line.
fn apply_rules(
    finding: &mut Finding,
    change: &Change,
    function: Option<Span>,
    scope: Option<&ScopeLimits>,
) {
    // What the ticket asks for is in scope, wherever it is missing.
    if finding.is_proven() || finding.asked_for.is_some() || !finding.standing.stands() {
        return;
    }
    let place = &finding.place;
    let file = change.file(place.side, &place.file);
    let blamed = finding.caused_by.as_ref().is_some_and(|cause| {
        let file = change.file(cause.side, &cause.file);
        // A rename or a new mode has no lines to point at.
        file.is_some_and(|file| file.hunks.is_empty() || file.changes(cause.side, cause.span()))
    });

    let reach = function.unwrap_or_else(|| place.span().widened(NEARBY_LINES));
    let in_change = file.is_some_and(|file| {
        let inside = |hunk: &Hunk| {
            let lines = hunk.on(place.side);
            // Lines that were deleted just above a function belong to its neighbour.
            !lines.is_empty() || lines.start > reach.first || function.is_none()
        };
        file.hunks.is_empty() || file.hunks_touching(place.side, reach).any(inside)
    });
    let replaced = place.side == Side::Base
        && file.is_some_and(|file| {
            file.hunks_changing(Side::Base, place.span()).any(|hunk| !hunk.added.is_empty())
        });

    let unrelated = !in_change && !blamed;
    let layer = match finding.kind {
        Kind::Design => Layer::Alternatives,
        _ if in_change => Layer::Change,
        _ => Layer::Effects,
    };

    let rules = [
        (
            unrelated && scope.is_some_and(|scope| !scope.components.is_touched(&place.file)),
            "component-out-of-scope: the change does not touch that component",
        ),
        (
            unrelated && matches!(finding.kind, Kind::Design | Kind::Tests),
            "scope-violation: an improvement outside the change",
        ),
        (
            scope.is_some_and(|scope| !scope.layers.contains(&layer)),
            match layer {
                Layer::Alternatives => {
                    "layer-violation: this type of change is not asked for a better way"
                }
                _ => "layer-violation: this type of change is judged only by its own lines",
            },
        ),
        (
            replaced && !blamed && !matches!(finding.kind, Kind::Regression | Kind::Security),
            "already-fixed: the change replaced the code that it faults",
        ),
        (
            scope.is_some_and(|scope| scope.design_heavy)
                && !in_change
                && !defines_interface(&place.file),
            "implementation-speculation: the change is to a contract, and this is about other code",
        ),
    ];
    if let Some((_, reason)) = rules.into_iter().find(|&(applies, _)| applies) {
        finding.rule(Standing::Discarded, reason);
    } else if unrelated {
        finding.rule(Standing::PreExisting, "it is outside the change, and blames no changed line");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::change::{Action, FileChange, Treatment};
    use crate::domain::citation::Place;
    use crate::domain::samples::{finding, place, proven};

    /// Line 10 is rewritten, and line 50 is deleted.
    fn triaged(mut finding: Finding, function: Option<Span>) -> (Standing, String) {
        let hunks =
            vec![Hunk { removed: 10..11, added: 10..11 }, Hunk { removed: 50..51, added: 50..50 }];
        let (action, treatment) = (Action::Modified, Treatment::Read);
        let file = FileChange { path: "a.py".into(), action, modes: None, treatment, hunks };
        apply_rules(&mut finding, &Change { files: vec![file] }, function, None);
        (finding.standing, finding.reason)
    }

    fn at(line: u32, side: Side) -> Finding {
        Finding { place: Place { side, ..place("a.py", line) }, ..finding() }
    }

    #[test]
    fn defect_outside_the_change_is_pre_existing_unless_it_blames_a_changed_line() {
        let blaming = |line| Finding { caused_by: Some(place("a.py", line)), ..at(30, Side::Head) };
        assert_eq!(triaged(at(30, Side::Head), None).0, Standing::PreExisting);
        assert_eq!(triaged(blaming(20), None).0, Standing::PreExisting);
        assert_eq!(triaged(blaming(10), None).0, Standing::Unexamined);
    }

    #[test]
    fn whole_of_a_changed_function_is_in_scope_and_its_neighbour_is_not() {
        let within =
            |line, first, last| triaged(at(line, Side::Head), Some(Span { first, last })).0;
        assert_eq!(within(30, 5, 35), Standing::Unexamined);
        assert_eq!(within(41, 40, 49), Standing::Unexamined);
        assert_eq!(within(12, 11, 20), Standing::PreExisting);
        assert_eq!(within(51, 50, 60), Standing::PreExisting);
    }

    #[test]
    fn improvement_outside_the_change_is_discarded() {
        let (standing, reason) =
            triaged(Finding { kind: Kind::Design, ..at(30, Side::Head) }, None);
        assert_eq!(standing, Standing::Discarded);
        assert!(reason.starts_with("scope-violation"));
    }

    #[test]
    fn fault_of_replaced_code_is_already_fixed_but_a_loss_stands() {
        assert!(triaged(at(10, Side::Base), None).1.starts_with("already-fixed"));
        let lost = Finding { kind: Kind::Regression, ..at(10, Side::Base) };
        assert_eq!(triaged(lost, None).0, Standing::Unexamined);
        assert_eq!(triaged(at(50, Side::Base), None).0, Standing::Unexamined);
    }

    #[test]
    fn proven_finding_passes_every_rule() {
        let far = Finding { place: place("other.py", 1), ..proven() };
        assert_eq!(triaged(far, None).0, Standing::Proven);
    }
}
