//! `judgement`: a model's reading. It counts only with citations that are all in the commit.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Claim, ClaimError, ClaimKind, Observed, VerifyContext, require_text};
use crate::base::lenient;
use crate::commands::verify::ask::{JUDGE, ask};
use crate::domain::citation::Citation;
use crate::domain::criterion::{Basis, Showing};
use crate::engine::Flow;
use crate::model::Step;
use crate::model::answer::Answer;

/// Another model reads the files and answers with citations. It is the weakest evidence.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Judgement {
    /// Complete in itself, and answered with yes if the criterion is met.
    question: String,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Ruling")]
pub struct JudgeAnswer {
    /// One or two sentences.
    #[serde(default, deserialize_with = "lenient::or_default")]
    reason: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    citations: Vec<Citation>,
    met: bool,
}

impl Answer for JudgeAnswer {
    const STEP: Step = Step::Judge;
    const KEYS: &[&str] = &["met"];
}

impl ClaimKind for Judgement {
    const BASIS: Basis = Basis::Judged;

    fn validate(&self) -> Result<(), ClaimError> {
        require_text("question", &self.question)
    }

    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let values = json!({"question": context.engine.secrets.mask(&self.question)});
        let answer: JudgeAnswer =
            match ask(context, JUDGE, "judge", values, "reads the work").await? {
                Ok(answer) => answer,
                Err(why) => {
                    return Ok(Observed::new(Showing::Blocked, &self.question, why.to_string()));
                }
            };
        let located =
            answer.citations.iter().map(|citation| context.engine.snapshot.locate(citation));
        let (places, false_quotes): (Vec<_>, Vec<_>) =
            located.collect::<Result<Vec<_>, _>>()?.into_iter().partition_result();
        let evidence = places
            .iter()
            .map(|place| format!("{}:{}: {}", place.file, place.line, place.quote))
            .join("\n");
        let observed = Observed {
            evidence,
            place: places.first().cloned(),
            ..Observed::met_if(answer.met, &self.question, answer.reason)
        };
        let doubt = match false_quotes.first() {
            Some(why) if answer.met => format!("the model says yes, but {why}"),
            None if answer.met && places.is_empty() => {
                "the model says yes, but it cites nothing".to_owned()
            }
            _ => return Ok(observed),
        };
        Ok(observed.but(Showing::Void, doubt))
    }
}
