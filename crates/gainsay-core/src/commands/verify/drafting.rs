//! Has a model turn the ticket and the builder's report into claims. Both are data to it.

use std::borrow::Cow;

use itertools::Itertools;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value, json};

use super::ask::{CLAIM_WRITER, ask};
use super::claims::{Claims, prune};
use super::kinds::ClaimError;
use super::ticket::{Ticket, quotable};
use super::{VerifyContext, VerifyRequest, some_of};
use crate::base::error::Error;
use crate::base::text::clip;
use crate::domain::criterion::Source;
use crate::engine::{Flow, NoAnswer};
use crate::model::Step;
use crate::model::answer::Answer;

/// Claims that are valid, and have their ids.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct DraftedClaims(pub Claims);

/// The model that was to write the claims gave no answer.
#[derive(Debug, thiserror::Error)]
#[error("the ticket was not read: {0}")]
pub struct UnreadTicketError(NoAnswer);

/// What is wrong with the claims that a model wrote.
#[derive(Debug, thiserror::Error)]
pub enum DraftedClaimsError {
    #[error(transparent)]
    Shape(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error("claims[{index}].check: {cause}")]
    Check { index: usize, cause: ClaimError },
}

impl Answer for DraftedClaims {
    const STEP: Step = Step::Claims;
    const KEYS: &[&str] = &["claims"];
}

impl JsonSchema for DraftedClaims {
    fn schema_name() -> Cow<'static, str> {
        Claims::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Claims::json_schema(generator)
    }
}

impl TryFrom<Value> for DraftedClaims {
    type Error = DraftedClaimsError;

    fn try_from(mut value: Value) -> Result<Self, Self::Error> {
        prune(&mut value, &Value::is_null);
        let mut claims: Claims = serde_path_to_error::deserialize(value)?;
        for (index, claim) in claims.claims.iter_mut().enumerate() {
            claim.check.validate().map_err(|cause| DraftedClaimsError::Check { index, cause })?;
            (claim.id, claim.source) = (format!("C{}", index + 1), Source::Claims);
        }
        Ok(Self(claims))
    }
}

/// The claims that the user gave, or else those that a model writes.
pub async fn draft_claims(
    context: &VerifyContext<'_>,
) -> Flow<Result<DraftedClaims, UnreadTicketError>> {
    let VerifyRequest { ticket, report, claims, .. } = context.request;
    if !context.request.needs_drafting() {
        return Ok(Ok(DraftedClaims(claims.clone().unwrap_or_default())));
    }
    let size: usize = ticket.iter().chain(report).map(String::len).sum();
    let model = context.engine.chosen_models.model_for(CLAIM_WRITER);
    let room = model.map(|model| model.profile().packet_bytes);
    if let Some(room) = room.filter(|&room| size > room) {
        let why = format!(
            "the ticket and the report have {size} bytes, and the model has room for {room}"
        );
        return Err(Error::input(why).with_hint("shorten them, or write a claims file").into());
    }
    let values = json!({"ticket": ticket, "report": report});
    let mut claims = match ask(context, CLAIM_WRITER, "ticket", values, "reads the ticket").await? {
        Ok(DraftedClaims(claims)) => claims,
        Err(why) => return Ok(Err(UnreadTicketError(why))),
    };
    let [ticket, report] = [ticket, report].map(|text| text.as_deref().unwrap_or_default());
    check_quotes(&mut claims, ticket, report);
    Ok(Ok(DraftedClaims(claims.with_unquoted_points(ticket))))
}

/// Looks up whose words each claim quotes, since a builder's remark binds less than a ticket.
///
/// A quote or a commit that is in neither text is dropped.
fn check_quotes(claims: &mut Claims, ticket: &str, report: &str) {
    let sources = [(Source::Ticket, quotable(ticket)), (Source::Report, quotable(report))];
    for claim in &mut claims.claims {
        let quote = quotable(&claim.quote);
        match sources.iter().find(|(_, text)| !quote.is_empty() && text.contains(&quote)) {
            Some((source, _)) => claim.source = *source,
            None => claim.quote.clear(),
        }
    }
    if !sources.iter().any(|(_, text)| text.contains(&claims.sha.0)) {
        claims.sha.0.clear();
    }
}

/// What the reader of the report has to know about how well the claims cover the ticket.
pub fn limitations(request: &VerifyRequest, claims: &Claims) -> Vec<String> {
    let mut notes = Vec::new();
    let ticket = Ticket::parse(request.ticket.as_deref().unwrap_or_default());
    let set_aside = ticket.unquoted(claims).set_aside;
    if !set_aside.is_empty() {
        let points = some_of(set_aside.iter().map(|point| format!("\"{}\"", clip(point, 100))));
        notes.push(format!("these parts of the ticket were taken for background: {points}"));
    }
    let unquoted = claims.claims.iter().filter(|claim| claim.quote.is_empty()).collect_vec();
    if request.needs_drafting() && !unquoted.is_empty() {
        let ids = some_of(unquoted.iter().map(|claim| &claim.id));
        notes.push(format!("these claims quote neither the ticket nor the report: {ids}"));
    }
    notes
}
