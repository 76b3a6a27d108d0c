//! `judgement`: a model's reading. It counts only with citations that are all in the commit.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Claim, Inquiry, Kind, Observed, filled};
use crate::domain::citation::Citation;
use crate::domain::criterion::{Basis, Showing};
use crate::domain::lenient;
use crate::engine::Flow;
use crate::model::Step;
use crate::model::answer::Answer;

pub const JUDGE: &str = "judge";

/// Another model reads the files and answers with citations. It is the weakest evidence.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Judgement {
    /// Complete in itself, and answered with yes if the criterion is met.
    question: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Ruling {
    /// One or two sentences.
    #[serde(default, deserialize_with = "lenient::or_default")]
    reason: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    citations: Vec<Citation>,
    met: bool,
}

impl Answer for Ruling {
    const STEP: Step = Step::Judge;
    const KEYS: &[&str] = &["met"];
}

impl Kind for Judgement {
    const BASIS: Basis = Basis::Judged;

    fn validate(&self) -> Result<(), String> {
        filled("question", &self.question)
    }

    async fn run(&self, inquiry: &Inquiry<'_>, _: &Claim) -> Flow<Observed> {
        let context = json!({"question": inquiry.engine.secrets.mask(&self.question)});
        let ruling: Ruling = match inquiry.ask(JUDGE, "judge", context, "reads the work").await? {
            Ok(ruling) => ruling,
            Err(why) => {
                return Ok(Observed::new(Showing::Blocked, &self.question, why.to_string()));
            }
        };
        let located = ruling.citations.iter().map(|it| inquiry.engine.snapshot.locate(it));
        let (places, false_quotes): (Vec<_>, Vec<_>) =
            located.collect::<Result<Vec<_>, _>>()?.into_iter().partition_result();
        let evidence = places.iter().map(|it| format!("{}:{}: {}", it.file, it.line, it.quote));
        let observed = Observed {
            evidence: { evidence }.join("\n"),
            place: places.first().cloned(),
            ..Observed::met_if(ruling.met, &self.question, ruling.reason)
        };
        let fault = false_quotes.first().map(String::as_str);
        Ok(match fault.or(places.is_empty().then_some("it cites nothing")) {
            Some(why) if ruling.met => {
                observed.but(Showing::Void, format!("the model says yes, but {why}"))
            }
            _ => observed,
        })
    }
}
