//! Reproductions, the record of running them, and what may be concluded from it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::lenient;

/// The reason for [`Conclusion::PreExisting`].
pub const SAME_ON_THE_BASE: &str = "it fails in the same way on the base";
/// The start of the reason when the sandbox failed, and not the script.
pub const NOT_RUN: &str = "it could not be run: ";
/// The end of each note that holds only until `gainsay prove` has run.
pub const LEFT_FOR_LATER: &str = "--prove-later was given";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// For a fix that is incomplete: a command that runs the same script on a case that it does fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed_case: Option<String>,
    /// What the script fakes, such as a database or a server, if anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<String>,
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

    pub(crate) fn fails_on_the_base_too(&self) -> bool {
        self.base.as_ref().is_some_and(|run| run.behaviour == Behaviour::FailsAsClaimed)
    }
}

/// Which of the lines that a finding is about the change wrote. Lines that only moved do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrote {
    Cited,
    /// None that is cited, but some that the suggested edits mend.
    Mended,
    Neither,
}

/// The table of proof, for a reproduction that is known to reproduce on the head.
pub fn conclude(base: Behaviour, fixed: Option<Behaviour>, wrote: Wrote) -> Conclusion {
    match (base, wrote) {
        (Behaviour::Passes, _) => Conclusion::Proven,
        _ if fixed != Some(Behaviour::Passes) => Conclusion::NotProven,
        (Behaviour::FailsOtherwise, Wrote::Cited)
        | (Behaviour::FailsAsClaimed, Wrote::Cited | Wrote::Mended) => Conclusion::ProvenInNewCode,
        (Behaviour::FailsAsClaimed, Wrote::Neither) => Conclusion::PreExisting,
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
                assert_eq!(conclude(base, fixed, Wrote::Cited), Conclusion::NotProven);
            }
        }
    }

    #[test]
    fn each_row_of_the_table_holds() {
        assert_eq!(conclude(Passes, None, Wrote::Neither), Conclusion::Proven);
        for (base, wrote, conclusion) in [
            (FailsOtherwise, Wrote::Cited, Conclusion::ProvenInNewCode),
            (FailsOtherwise, Wrote::Mended, Conclusion::NotProven),
            (FailsOtherwise, Wrote::Neither, Conclusion::NotProven),
            (FailsAsClaimed, Wrote::Cited, Conclusion::ProvenInNewCode),
            (FailsAsClaimed, Wrote::Mended, Conclusion::ProvenInNewCode),
            (FailsAsClaimed, Wrote::Neither, Conclusion::PreExisting),
            (Inconclusive, Wrote::Cited, Conclusion::NotProven),
        ] {
            assert_eq!(conclude(base, Some(Passes), wrote), conclusion, "{base:?}, {wrote:?}");
        }
    }
}
