//! Assesses one test from its outcomes. This is the whole rule, as a pure function.

use crate::domain::suite::FailureCause;
use crate::evidence::Outcome::{self, Absent, Failed, Passed, Skipped, Unreached};

/// What three runs say of one test.
#[derive(Clone, Copy, Debug)]
pub struct TestFacts {
    pub base: Outcome,
    pub head: Outcome,
    /// On the head's code, with the tests and their settings as the base has them.
    pub as_it_was: Outcome,
    pub code: CodeChange,
}

/// What the change does to the test's own code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CodeChange {
    Same,
    /// It is still there, with other assertions.
    Edited,
    /// It is still there, and can no longer fail.
    Gutted,
    /// It is gone, or it was one case of a test that has lost that case.
    Deleted,
    /// Its name is made as it runs, and as many tests run as before.
    Replaced,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Assessment {
    Fine,
    /// It counts against the change, if further runs agree.
    Suspect(FailureCause),
    /// It no longer runs, though it would pass.
    Dropped,
    PreExisting,
    /// Another failure keeps the runs from saying.
    Unanswered,
}

pub fn assess(facts: TestFacts) -> Assessment {
    use Assessment::{Dropped, Fine, PreExisting, Suspect, Unanswered};
    use FailureCause::{Broken, New, Rewritten, Silenced};

    let TestFacts { base, head, as_it_was, code } = facts;
    match (base, head) {
        (Failed, Failed) => return PreExisting,
        (Passed | Unreached, Failed) => return Suspect(Broken),
        (Absent | Skipped, Failed) => return Suspect(New),
        (Passed, Unreached) => return Unanswered,
        (Passed, _) => {}
        _ => return Fine,
    }
    let still_guards = head == Passed && code != CodeChange::Gutted;
    match (as_it_was, code) {
        (Passed, CodeChange::Replaced) => Fine,
        (Passed, _) if still_guards => Fine,
        (Passed, _) => Dropped,
        // Only its old version is out of reach, and the new one is the same test.
        (Skipped | Absent | Unreached, CodeChange::Same) if still_guards => Fine,
        (Skipped | Absent, CodeChange::Replaced) => Fine,
        _ if still_guards => Suspect(Rewritten),
        (_, CodeChange::Deleted | CodeChange::Replaced) if head == Absent => Suspect(Rewritten),
        _ => Suspect(Silenced),
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::Assessment::*;
    use super::FailureCause::*;
    use super::*;

    const OUTCOMES: [Outcome; 5] = [Passed, Failed, Skipped, Absent, Unreached];
    const CODES: [CodeChange; 5] = [
        CodeChange::Same,
        CodeChange::Edited,
        CodeChange::Gutted,
        CodeChange::Deleted,
        CodeChange::Replaced,
    ];

    fn assessed(base: Outcome, head: Outcome, as_it_was: Outcome, code: CodeChange) -> Assessment {
        assess(TestFacts { base, head, as_it_was, code })
    }

    #[test]
    fn each_row_holds() {
        assert_eq!(assessed(Passed, Failed, Failed, CodeChange::Same), Suspect(Broken));
        assert_eq!(assessed(Passed, Skipped, Failed, CodeChange::Edited), Suspect(Silenced));
        assert_eq!(assessed(Passed, Absent, Failed, CodeChange::Same), Suspect(Silenced));
        assert_eq!(assessed(Passed, Passed, Failed, CodeChange::Gutted), Suspect(Silenced));
        assert_eq!(assessed(Passed, Passed, Failed, CodeChange::Edited), Suspect(Rewritten));
        assert_eq!(assessed(Passed, Absent, Failed, CodeChange::Deleted), Suspect(Rewritten));
        assert_eq!(assessed(Passed, Skipped, Passed, CodeChange::Same), Dropped);
        assert_eq!(assessed(Absent, Failed, Absent, CodeChange::Same), Suspect(New));
        assert_eq!(assessed(Failed, Failed, Failed, CodeChange::Same), PreExisting);
    }

    #[test]
    fn test_that_would_fail_as_it_was_never_goes_unremarked() {
        for (head, code) in iproduct!(OUTCOMES, CODES) {
            let assessment = assessed(Passed, head, Failed, code);
            assert!(matches!(assessment, Suspect(_) | Unanswered), "{head:?} {code:?}");
        }
    }

    #[test]
    fn only_a_failure_on_the_head_counts_if_the_old_test_passes_or_never_did() {
        for (base, head, as_it_was, code) in iproduct!(OUTCOMES, OUTCOMES, OUTCOMES, CODES) {
            if head != Failed && (base != Passed || as_it_was == Passed) {
                assert!(!matches!(assessed(base, head, as_it_was, code), Suspect(_)));
            }
        }
    }
}
