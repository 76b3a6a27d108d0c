//! Checks that what an answer refers to is there.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::answers::{Confirmations, Moderation, Query, Questioning, Ruling, Speech};
use crate::model::answer::Answer;

/// Something that a prompt has given a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reference {
    Message(u32),
    /// A debater's message.
    Argument(u32),
    /// A probe that is due to be closed.
    Probe(u32),
    Regression(u32),
    Citation(u32),
}

/// All that one answer may refer to.
pub type Known = BTreeSet<Reference>;

/// An answer that can refer to messages, regressions or citations by their numbers.
pub trait Referring: Answer {
    fn references(&self) -> Vec<Reference>;

    /// What it refers to that is not there, in words for its author.
    fn dangling(&self, known: &Known) -> Option<String> {
        let missing: Known =
            self.references().into_iter().filter(|reference| !known.contains(reference)).collect();
        (!missing.is_empty()).then(|| missing.iter().map(Reference::complaint).join("; "))
    }
}

/// The journal's key for what the answer to a pending request may refer to.
pub fn key(request: &str) -> String {
    format!("known-{request}")
}

impl Reference {
    fn complaint(&self) -> String {
        match self {
            Self::Message(id) => format!("there is no message M{id}"),
            Self::Argument(id) => format!("M{id} is no message of a debater"),
            Self::Probe(id) => format!("M{id} is no probe that is due to be closed"),
            Self::Regression(id) => format!("there is no open regression R{id}"),
            Self::Citation(id) => format!("there is no citation C{id}"),
        }
    }
}

impl Referring for Speech {
    fn references(&self) -> Vec<Reference> {
        self.replies_to.iter().map(|id| Reference::Message(id.0)).collect()
    }
}

impl Referring for Questioning {
    fn references(&self) -> Vec<Reference> {
        let closed = self.closed.iter().map(|closure| Reference::Probe(closure.probe.0));
        closed.chain(self.probes.iter().map(queried)).collect()
    }
}

impl Referring for Moderation {
    fn references(&self) -> Vec<Reference> {
        self.clarifications.iter().map(queried).collect()
    }
}

impl Referring for Ruling {
    fn references(&self) -> Vec<Reference> {
        let points = self.conditions.iter().chain(&self.actions).chain(&self.amendments);
        let sources =
            points.map(|it| &it.argued_in).chain(self.findings.iter().map(|it| &it.argued_in));
        let resolved = self.findings.iter().flat_map(|problem| &problem.resolves);
        let arguments = sources.flatten().map(|id| Reference::Argument(id.0));
        arguments.chain(resolved.map(|id| Reference::Regression(id.0))).collect()
    }
}

impl Referring for Confirmations {
    fn references(&self) -> Vec<Reference> {
        self.results.iter().map(|result| Reference::Citation(result.citation.0)).collect()
    }
}

fn queried(query: &Query) -> Reference {
    Reference::Argument(query.message.0)
}
