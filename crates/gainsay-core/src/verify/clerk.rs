//! Has a model turn the ticket and the builder's report into claims. Both are data to it.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value, json};

use super::claims::{Claims, prune};
use super::{Inquiry, PROMPTS, some_of};
use crate::domain::change::Action;
use crate::domain::criterion::Source;
use crate::domain::text::{self, clip, pattern};
use crate::engine::{Flow, Question, Silence};
use crate::error::Error;
use crate::model::Step;
use crate::model::answer::Answer;

pub const CLERK: &str = "clerk";

const MAX_FILES: usize = 200;

static LIST_ITEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:[-*+]|\d+[.)]) +(?:\[.\] +)?(\S.*)"));

/// Claims that are valid, and have their ids.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Draft(pub Claims);

impl Answer for Draft {
    const STEP: Step = Step::Claims;
    const KEYS: &[&str] = &["claims"];
}

impl JsonSchema for Draft {
    fn schema_name() -> Cow<'static, str> {
        Claims::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Claims::json_schema(generator)
    }
}

impl TryFrom<Value> for Draft {
    type Error = String;

    fn try_from(mut value: Value) -> Result<Self, String> {
        prune(&mut value, &Value::is_null);
        let mut claims: Claims =
            serde_path_to_error::deserialize(value).map_err(|it| it.to_string())?;
        for (index, claim) in claims.claims.iter_mut().enumerate() {
            claim.check.validate().map_err(|why| format!("claims[{index}].check: {why}"))?;
            (claim.id, claim.source) = (format!("C{}", index + 1), Source::Claims);
        }
        Ok(Self(claims))
    }
}

impl Inquiry<'_> {
    /// The claims that were given or that the clerk writes, or why there are none.
    pub async fn draft(&self) -> Flow<Result<Draft, String>> {
        let super::Brief { ticket, report, claims, .. } = self.brief;
        if !self.brief.has_prose() {
            return Ok(Ok(Draft(claims.clone().unwrap_or_default())));
        }
        let size: usize = ticket.iter().chain(report).map(String::len).sum();
        let room = self.engine.lineup.model_for(CLERK).map(|model| model.profile().packet_bytes);
        if let Some(room) = room.filter(|&room| size > room) {
            let why = format!(
                "the ticket and the report have {size} bytes, and the model has room for {room}"
            );
            return Err(Error::input(why).with_hint("shorten them, or write a claims file").into());
        }
        let context = json!({"ticket": ticket, "report": report});
        let mut claims = match self.ask(CLERK, "ticket", context, "reads the ticket").await? {
            Ok(Draft(claims)) => claims,
            Err(why) => return Ok(Err(format!("the ticket was not read: {why}"))),
        };

        // Whose words they are is looked up, since a builder's remark binds less than a ticket.
        let sources = [(Source::Ticket, ticket), (Source::Report, report)];
        let sources =
            sources.map(|(source, text)| (source, words(text.as_deref().unwrap_or_default())));
        for claim in &mut claims.claims {
            let quote = words(&claim.quote);
            match sources.iter().find(|(_, text)| !quote.trim().is_empty() && text.contains(&quote))
            {
                Some((source, _)) => claim.source = *source,
                None => claim.quote.clear(),
            }
        }
        if !sources.iter().any(|(_, text)| text.contains(&claims.sha.0)) {
            claims.sha.0.clear();
        }
        Ok(Ok(Draft(claims)))
    }

    /// What the reader of the report has to know about the clerk's work.
    pub(super) fn doubts_about(&self, claims: &Claims) -> Vec<String> {
        if !self.brief.has_prose() || claims.checks_nothing() {
            return Vec::new();
        }
        let lists = [
            &claims.deliverables,
            &claims.allowed_paths,
            &claims.forbidden_paths,
            &claims.expected_paths,
        ];
        let paths = lists.into_iter().flatten().map(|path| words(path.as_str()));
        let quotes = claims.claims.iter().map(|claim| words(&claim.quote));
        let covered = quotes.chain(paths).filter(|it| !it.trim().is_empty()).collect_vec();
        let items = LIST_ITEM.captures_iter(self.brief.ticket.as_deref().unwrap_or_default());
        let items = items.map(|item| item.extract::<1>().1[0].trim()).filter(|item| {
            let item = words(item);
            !covered.iter().any(|quote| item.contains(quote) || quote.contains(&item))
        });
        let items = items.map(|item| format!("\"{}\"", clip(item, 100))).collect_vec();
        let unquoted =
            claims.claims.iter().filter(|it| it.quote.is_empty()).map(|it| it.id.clone());
        let doubts = [
            ("no claim quotes these items of the ticket", items),
            ("these claims quote neither the ticket nor the report", unquoted.collect()),
        ];
        let doubts = doubts.into_iter().filter(|(_, list)| !list.is_empty());
        doubts.map(|(doubt, list)| format!("{doubt}: {}", some_of(list))).collect()
    }

    pub(super) async fn ask<A: Answer>(
        &self,
        role: &str,
        template: &str,
        context: Value,
        activity: &str,
    ) -> Flow<Result<A, Silence>> {
        let files = self.change.files.iter().take(MAX_FILES).map(|file| match &file.action {
            Action::Added => format!("{} (new)", file.path),
            Action::Deleted => format!("{} (deleted)", file.path),
            Action::Modified => file.path.clone(),
            Action::Renamed { from } => format!("{} (was {from})", file.path),
        });
        let more = self.change.files.len().saturating_sub(MAX_FILES);
        let mut shared =
            PROMPTS.render("shared", json!({"files": files.collect_vec(), "more": more}));
        if role == CLERK {
            let environment = self.engine.conditions().await?.ok().map(|it| it.description);
            shared += &PROMPTS.render("checks", json!({"environment": environment}));
        }
        let (role, activity, task) =
            (role.to_owned(), activity.to_owned(), PROMPTS.render(template, context));
        self.engine
            .ask(Question { role, round: 1, shared, task, findings: Vec::new(), activity })
            .await
    }
}

/// A text as its words, each between spaces, so that markup and wrapping do not matter in a quote.
fn words(text: &str) -> String {
    format!(" {} ", text::words(text).map(str::to_lowercase).join(" "))
}
