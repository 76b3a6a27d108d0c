//! The tools and their arguments. The comments on the fields are what the client's model reads.
//!
//! A model that has read untrusted code chooses these arguments. So none of them names a program,
//! an endpoint, a repository or a file to write, widens the sandbox, or speaks for a person.

use std::num::NonZeroU32;

use gainsay_core::report::FailOn;
use gainsay_core::{Depth, Error, Protocol, Result};
use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;
use strum::VariantNames;

macro_rules! tools {
    ($($name:literal, $arguments:ident, read_only: $read_only:literal, $description:literal;)*) => {
        pub enum Call {
            $($arguments($arguments),)*
        }

        impl Call {
            pub fn tools() -> Vec<Tool> {
                vec![$(tool::<$arguments>($name, $description, $read_only),)*]
            }

            /// Reads the arguments of a call. It gives `None` if there is no such tool.
            pub fn parse(name: &str, mut arguments: JsonObject) -> Option<Result<Self>> {
                // Models that have to fill in every argument write these for the absent ones.
                arguments.retain(|_, value| !value.is_null() && value != "");
                let arguments = Value::Object(arguments);
                let call = match name {
                    $($name => serde_path_to_error::deserialize(arguments).map(Self::$arguments),)*
                    _ => return None,
                };
                Some(call.map_err(|error| Error::input(format!("unusable arguments: {error}"))))
            }
        }
    };
}

tools! {
    "review", Review, read_only: false,
        "Review a change, proving findings by running them before and after it. With no arguments: \
        all that is not on the default branch, uncommitted work included. Changes no file. Gives the \
        report or, with the outcome `waiting`, requests to be answered through `answer`.";
    "verify", Verify, read_only: false,
        "Check that committed work does what its ticket and its builder say. Changes no file. Gives \
        the report or, with the outcome `waiting`, requests to be answered through `answer`.";
    "council", Council, read_only: false,
        "Have advocates and critics debate a motion, in about 24 requests to be answered through \
        `answer`. The recommendation is also saved as a Markdown file in the project.";
    "answer", Answer, read_only: false,
        "Answer one request of a waiting run. A bad answer is refused with the reason, and may be \
        sent again; a good one is final. Gives the requests that are left. After the last one the run \
        goes on, which may take minutes, and gives new requests or its result.";
    "resume", Resume, read_only: false,
        "Continue a run that was cancelled, timed out or is incomplete. Nothing is asked twice.";
    "show", Show, read_only: true,
        "Give a run's report or pending requests, one finding in full, or one request's prompt.";
    "reply", Reply, read_only: false,
        "Object to a finding, or ask about it. An objection is tested by running code, and words \
        alone never undo a proof. Gives the report, with the answer last in that finding's `replies`, \
        or, with the outcome `waiting`, requests to be answered through `answer`.";
    "recheck", Recheck, read_only: false,
        "After a fix, run a review's proofs on the files as they are now, with no model. Each \
        finding is `fixed`, `open`, `broken` (it fails in another way) or `not-run`.";
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// A commit, a range A..B, a pull request's number or address, or a path or patch file within the project. A path alone is reviewed whole.
    pub target: Option<String>,
    /// Review the commits since the merge base with this revision.
    pub base: Option<String>,
    /// Review only the work that is not committed.
    #[serde(default)]
    pub uncommitted: bool,
    /// Review only what is staged.
    #[serde(default)]
    pub staged: bool,
    /// What the reviewers should look at hardest. They still read everything.
    pub focus: Option<String>,
    /// The text of what the change is meant to do: the user's request or your plan, and not what you did. What it asks for and the change does not do is a finding.
    pub ticket: Option<String>,
    /// Who reviews, and by which rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "one_of::<Protocol>")]
    pub protocol: Option<Protocol>,
    /// How many readers and rounds to spend.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "one_of::<Depth>")]
    pub depth: Option<Depth>,
    /// The least severity that blocks: P0, P1, P2, P3 or none.
    #[schemars(with = "Option<String>")]
    pub fail_on: Option<FailOn>,
    /// Read only what changed since this run, and check its findings again. `last` finds the run.
    pub since: Option<String>,
    /// Start a new run, and reuse no stored answer.
    #[serde(default)]
    pub fresh: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// The text of what was asked for, word for word.
    pub ticket: Option<String>,
    /// The text of what the builder says, word for word.
    pub report: Option<String>,
    /// The text of a TOML claims file, in the place of `ticket` and `report`. It needs no model.
    pub claims: Option<String>,
    /// The delivered work: a branch, a commit, a range A..B or a pull request. The default is HEAD.
    pub target: Option<String>,
    /// Where the work began, if not on the default branch.
    pub base: Option<String>,
    /// The commit that the builder named.
    pub sha: Option<String>,
    /// Also have a reviewer and a critic hunt for bugs.
    #[serde(default)]
    pub duel: bool,
    /// Start a new run, and reuse no stored answer.
    #[serde(default)]
    pub fresh: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Council {
    /// What is to be decided, with the options and the facts. Members know only this and the code.
    pub motion: String,
    /// The motion is about the commits since the merge base with this revision.
    pub base: Option<String>,
    /// The names of the advocates and, after a colon, of the critics, such as UX,ARCH:COST.
    pub roles: Option<String>,
    /// Give the critics the majority.
    #[serde(default)]
    pub skeptic: bool,
    /// The most rounds of debate. The default is 4.
    pub rounds: Option<NonZeroU32>,
    /// Start a new run, and reuse no stored answer.
    #[serde(default)]
    pub fresh: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The id of the run that waits.
    pub run: String,
    /// The id of the request.
    pub request: String,
    /// The JSON object that the request's prompt asks for, as text.
    // Some clients send an object that has no listed properties as an empty one.
    #[schemars(with = "String")]
    pub answer: Value,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// A finding's id, such as F1.
    pub finding: String,
    /// Why the finding is wrong, naming the code that shows it, or a question about it.
    pub text: String,
    /// A run's id. The default is the latest.
    pub run: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// A run's id. The default is the latest.
    pub run: Option<String>,
    /// A finding's id, such as F1.
    pub finding: Option<String>,
    /// A pending request's id.
    pub request: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Run")]
pub struct RunId {
    /// A run's id. The default is the latest.
    pub run: Option<String>,
}

type Resume = RunId;
type Recheck = RunId;

fn tool<T: JsonSchema + 'static>(
    name: &'static str,
    description: &'static str,
    read_only: bool,
) -> Tool {
    Tool::new(name, description, schema_for_input::<T>().expect("arguments are an object"))
        .with_annotations(ToolAnnotations::new().read_only(read_only).destructive(false))
}

fn one_of<T: VariantNames>(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": T::VARIANTS})
}
