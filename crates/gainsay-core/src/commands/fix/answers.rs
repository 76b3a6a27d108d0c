//! The answer that each step expects. Doc comments here are read by models, in the schema.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::lenient;
use crate::domain::proof::{Edit, NewFile};
use crate::model::Step;
use crate::model::answer::Answer;

// It has the shape of a prover's answer, so that any program that can prove can write a test.
#[derive(Deserialize, JsonSchema)]
pub struct TestProposal {
    /// The regression test, or null if no test can show the defect.
    pub reproduction: Option<ProposedTest>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub reason: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ProposedTest {
    /// New test files.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub files: Vec<NewFile>,
    /// Additions to existing test files. They never fix the defect.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub edits: Vec<Edit>,
    /// Runs the new test and no other, with `sh -c` at the repository's root.
    pub command: String,
    /// Text that the command prints while the defect is there.
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[schemars(!default)]
    pub expect: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Fix {
    /// What you changed and why, in one or two sentences.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub summary: String,
    pub edits: Vec<Edit>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Simplification(pub Fix);

impl Answer for TestProposal {
    const STEP: Step = Step::Prove;
    const KEYS: &[&str] = &["reproduction"];
}

impl Answer for Fix {
    const STEP: Step = Step::Fix;
    const KEYS: &[&str] = &["edits"];
}

impl Answer for Simplification {
    const STEP: Step = Step::Simplify;
    const KEYS: &[&str] = &["edits"];
}

impl From<Simplification> for Fix {
    fn from(simplification: Simplification) -> Self {
        simplification.0
    }
}
