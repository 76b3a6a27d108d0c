//! What one check found, and how that becomes a criterion of the report.

use crate::base::text::{abridge, clip};
use crate::domain::citation::Place;
use crate::domain::criterion::{Basis, Criterion, Showing, Source};
use crate::engine::Engine;

const LINE_BYTES: usize = 400;
const EVIDENCE_BYTES: usize = 3000;

/// What one check found.
pub struct Observed {
    pub result: Showing,
    pub command: String,
    pub output: String,
    pub evidence: String,
    /// Where to look, if it is not met.
    pub place: Option<Place>,
    /// Files of the checker that the builder edited.
    pub edited_checkers: Vec<String>,
}

/// A criterion of the report, with what is needed to write its findings.
pub struct CheckedCriterion {
    pub criterion: Criterion,
    pub place: Option<Place>,
    pub edited_checkers: Vec<String>,
}

impl Observed {
    pub fn new(result: Showing, command: impl Into<String>, output: impl Into<String>) -> Self {
        let (command, output) = (command.into(), output.into());
        let (evidence, edited_checkers) = Default::default();
        Self { result, command, output, evidence, place: None, edited_checkers }
    }

    pub fn met_if(holds: bool, command: impl Into<String>, output: impl Into<String>) -> Self {
        Self::new(if holds { Showing::Met } else { Showing::NotMet }, command, output)
    }

    /// Replaces the result, and keeps the evidence.
    pub fn but(self, result: Showing, output: impl Into<String>) -> Self {
        Self { result, output: output.into(), ..self }
    }

    pub fn with_evidence(self, evidence: impl Into<String>) -> Self {
        Self { evidence: evidence.into(), ..self }
    }

    pub fn in_file(self, path: &str) -> Self {
        Self { place: Some(Place::whole(path)), ..self }
    }
}

impl CheckedCriterion {
    /// `text` says what must be true, and `kind` names the check.
    pub fn new(engine: &Engine, id: &str, text: &str, kind: &str, observed: Observed) -> Self {
        let Observed { result, command, output, evidence, place, edited_checkers } = observed;
        let has_run = result == Showing::Met || result <= Showing::Void;
        let text = [text, &command, kind].into_iter().find(|text| !text.trim().is_empty());
        let criterion = Criterion {
            id: id.to_owned(),
            text: masked_line(engine, text.unwrap_or_default()),
            asserted: String::new(),
            source: Source::Claims,
            check: kind.to_owned(),
            command: engine.secrets.mask(&command),
            commit: engine.snapshot.pinned.head.clone(),
            result,
            basis: if has_run { Basis::Reproduced } else { Basis::Asserted },
            output: masked_line(engine, &output),
            evidence: abridge(engine.secrets.mask(&evidence).trim(), EVIDENCE_BYTES).into(),
            finding: None,
        };
        Self { criterion, place, edited_checkers }
    }
}

/// The text without secrets, cut to the length that a report shows.
pub fn masked_line(engine: &Engine, text: &str) -> String {
    clip(engine.secrets.mask(text).trim(), LINE_BYTES).into_owned()
}
