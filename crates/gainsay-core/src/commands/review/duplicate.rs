//! When two findings are about one defect, and what is kept of each.

use itertools::Itertools;

use crate::base::text;
use crate::domain::change::NEARBY_LINES;
use crate::domain::citation::Place;
use crate::domain::finding::{Finding, Standing};

const DUPLICATE_OF: &str = "a duplicate of ";

impl Finding {
    /// Whether it was folded into another finding.
    pub(crate) fn is_duplicate(&self) -> bool {
        self.standing == Standing::Discarded && self.reason.starts_with(DUPLICATE_OF)
    }

    /// Whether two reports are plainly of one defect. Examiners mark the less plain cases.
    pub(crate) fn is_twin_of(&self, other: &Self) -> bool {
        self.place.overlaps(&other.place)
            && (words(&self.title) == words(&other.title)
                || self.reproduction.is_some() && self.reproduction == other.reproduction)
    }

    /// Whether two readers' findings lie so close that someone should say if they are one.
    pub(crate) fn may_repeat(&self, other: &Self) -> bool {
        let places = |finding: &Self| {
            [Some(finding.place.clone()), finding.caused_by.clone()].into_iter().flatten()
        };
        let near = |(a, b): (Place, Place)| {
            a.file == b.file && a.span().widened(NEARBY_LINES).overlaps(b.span())
        };
        let in_one_definition = self.definition.is_some()
            && (&self.place.file, &self.definition) == (&other.place.file, &other.definition);
        self.reporters != other.reporters
            && (in_one_definition || places(self).cartesian_product(places(other)).any(near))
    }

    /// Takes in another report of the same defect.
    pub(crate) fn absorb(&mut self, twin: &Self) {
        self.severity = self.severity.worse(twin.severity);
        for reporter in &twin.reporters {
            if !self.is_reported_by(reporter) {
                self.reporters.push(reporter.clone());
            }
        }
        if twin.history.is_some() {
            // A finding that was raised before keeps the name that its comment knows it by.
            (self.fingerprint, self.history) = (twin.fingerprint.clone(), twin.history);
        }
        self.asked_for = self.asked_for.take().or_else(|| twin.asked_for.clone());
        self.fix = self.fix.take().or_else(|| twin.fix.clone());
        self.caused_by = self.caused_by.take().or_else(|| twin.caused_by.clone());
        self.reproduction = self.reproduction.take().or_else(|| twin.reproduction.clone());
    }
}

/// Folds two findings that an examiner called the same into the better founded one.
///
/// Both must still be open, and the worse severity is kept, so a mark cannot lift a block.
/// Returns whether they were folded.
pub fn fold_duplicate(duplicate: &mut Finding, original: &mut Finding) -> bool {
    if !duplicate.standing.is_open() || !original.standing.is_open() {
        return false;
    }
    let (kept, folded) = if duplicate.standing < original.standing {
        (duplicate, original)
    } else {
        (original, duplicate)
    };
    // Folding must not lose a proof, or a finding of the checks, which no model can defend.
    if folded.is_proven() && (!kept.is_proven() || folded.is_by_the_checks()) {
        return false;
    }
    kept.absorb(folded);
    folded.rule(Standing::Discarded, format!("{DUPLICATE_OF}{}", kept.id));
    true
}

/// The words of a title, without their case and punctuation.
pub fn words(title: &str) -> Vec<String> {
    text::words(title).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::finding::CHECKS;
    use crate::domain::finding::Severity;
    use crate::domain::samples::{finding, place, proven};

    #[test]
    fn twins_share_lines_and_a_title() {
        let titled = |title: &str| Finding { title: title.into(), ..finding() };
        assert!(titled("Off by one.").is_twin_of(&titled("off-by-one")));
        assert!(!titled("Off by one").is_twin_of(&titled("Wrong bound")));
        assert!(!finding().is_twin_of(&Finding { place: place("a.py", 90), ..finding() }));
    }

    #[test]
    fn duplicate_never_takes_a_proof_or_a_severity_away() {
        let mut original = Finding { severity: Severity::P0, ..finding() };
        let mut duplicate = Finding { id: "F2".into(), ..proven() };
        fold_duplicate(&mut duplicate, &mut original);
        assert_eq!((duplicate.standing, duplicate.severity), (Standing::Proven, Severity::P0));
        assert_eq!(original.reason, "a duplicate of F2");

        fold_duplicate(&mut original, &mut duplicate);
        assert_eq!(duplicate.standing, Standing::Proven);

        let disputed = Finding { standing: Standing::Disputed, ..proven() };
        let by_checks = Finding { reporters: vec![CHECKS.into()], ..proven() };
        for (mut duplicate, mut original) in [(disputed, finding()), (by_checks, proven())] {
            assert!(!fold_duplicate(&mut duplicate, &mut original));
        }
    }
}
