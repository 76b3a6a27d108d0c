//! Reproductions, the record of running them, and what may be concluded from it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lenient;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reproduction {
    /// New files only.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub files: Vec<NewFile>,
    /// Run with `sh -c` at the repository's root.
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[schemars(!default)]
    pub command: String,
    /// Text that only the failure prints.
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[schemars(!default)]
    pub expect: String,
    /// The smallest fix that makes the command pass.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NewFile {
    pub path: String,
    pub content: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Edit {
    pub path: String,
    /// Occurs exactly once in the file.
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[schemars(!default)]
    pub old: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[schemars(!default)]
    pub new: String,
}

/// What happened when a finding was put to the test.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proof {
    pub conclusion: Conclusion,
    pub reason: String,
    pub command: String,
    /// The text of the failure.
    pub expect: String,
    pub head: Option<Observation>,
    pub base: Option<Observation>,
    /// On the head, with the suggested edits.
    pub fixed: Option<Observation>,
    /// The back end that confined the runs.
    pub sandbox: String,
    /// What the runs took from the user's checkout.
    pub borrowed: Vec<String>,
    /// For a pre-existing defect, the commit that brought the line in.
    pub introduced_by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Conclusion {
    Proven,
    ProvenInNewCode,
    PreExisting,
    NotProven,
}

/// One run of a command.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Observation {
    pub behaviour: Behaviour,
    /// How it ended, such as `exit 1`.
    pub ending: String,
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Behaviour {
    /// It exited with 0 and did not print the expected text.
    Passes,
    /// It failed and printed the expected text.
    FailsAsClaimed,
    /// It failed without printing the expected text.
    FailsOtherwise,
    /// It hit a limit, or it printed the expected text and succeeded.
    Inconclusive,
}

impl Proof {
    pub(crate) fn untried(reason: String) -> Self {
        Self {
            conclusion: Conclusion::NotProven,
            reason,
            command: String::new(),
            expect: String::new(),
            head: None,
            base: None,
            fixed: None,
            sandbox: String::new(),
            borrowed: Vec::new(),
            introduced_by: None,
        }
    }
}

/// The table of proof, for a reproduction that is known to reproduce on the head.
pub fn conclude(base: Behaviour, fixed: Option<Behaviour>, in_added_lines: bool) -> Conclusion {
    match (base, fixed) {
        (Behaviour::Passes, _) => Conclusion::Proven,
        (Behaviour::FailsOtherwise, Some(Behaviour::Passes)) if in_added_lines => {
            Conclusion::ProvenInNewCode
        }
        (Behaviour::FailsAsClaimed, Some(Behaviour::Passes)) => Conclusion::PreExisting,
        _ => Conclusion::NotProven,
    }
}

#[cfg(test)]
mod tests {
    use super::Behaviour::*;
    use super::*;

    #[test]
    fn failure_on_the_base_settles_nothing_unless_the_edits_mend_it() {
        for base in [FailsAsClaimed, FailsOtherwise, Inconclusive] {
            for fixed in [None, Some(FailsAsClaimed), Some(FailsOtherwise), Some(Inconclusive)] {
                assert_eq!(conclude(base, fixed, true), Conclusion::NotProven);
            }
        }
    }

    #[test]
    fn each_row_of_the_table_holds() {
        assert_eq!(conclude(Passes, None, false), Conclusion::Proven);
        assert_eq!(conclude(FailsOtherwise, Some(Passes), true), Conclusion::ProvenInNewCode);
        assert_eq!(conclude(FailsOtherwise, Some(Passes), false), Conclusion::NotProven);
        assert_eq!(conclude(FailsAsClaimed, Some(Passes), true), Conclusion::PreExisting);
        assert_eq!(conclude(Inconclusive, Some(Passes), true), Conclusion::NotProven);
    }
}
