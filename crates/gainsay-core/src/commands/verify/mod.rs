//! `gainsay verify`: turns a ticket and a builder's report into checks, and runs them at one commit.

mod ask;
mod checkers;
pub mod claims;
mod consumers;
mod csv;
mod delivery;
mod drafting;
mod kinds;
mod observed;
mod pattern;
mod records;
mod request;
pub mod start;
mod summary;
mod ticket;
pub mod verdict;
pub mod views;

use itertools::Itertools;

pub use self::drafting::{DraftedClaims, UnreadTicketError, draft_claims};
pub use self::kinds::JudgeAnswer;
pub use self::request::VerifyRequest;

use self::claims::{Claim, Claims};
use self::observed::{CheckedCriterion, masked_line};
use crate::base::environment::Environment;
use crate::base::error::Error;
use crate::base::prompts::{Prompts, prompts};
use crate::commands::review::{checks, review};
use crate::domain::change::Change;
use crate::domain::criterion::{Basis, Showing};
use crate::domain::report::Report;
use crate::engine::{Engine, Flow, together};
use crate::settings::Settings;

pub static PROMPTS: Prompts = prompts!["shared", "checks", "ticket", "consumers", "judge"];

const MAX_LISTED: usize = 12;

/// What every check of one verification works with.
pub struct VerifyContext<'a> {
    pub engine: &'a Engine,
    pub change: &'a Change,
    pub settings: &'a Settings,
    pub request: &'a VerifyRequest,
    pub environment: &'a Environment,
}

/// Checks every claim, and the delivery as a whole. The report is not judged yet.
pub async fn check_claims(
    context: &VerifyContext<'_>,
    draft: Result<DraftedClaims, UnreadTicketError>,
) -> Flow<Report> {
    let (claims, unread) = match draft {
        Ok(DraftedClaims(claims)) => (claims, None),
        Err(why) => (Claims::default(), Some(why)),
    };
    if unread.is_none() {
        check_attestations(&context.request.attested, &claims)?;
    }
    // The review goes first, so that a claim about the same suite finds its runs in the journal.
    let reviewed = review_change(context).await;
    let checked = together(claims.claims.iter().map(|claim| check_claim(context, claim))).await;
    let (mut report, checked) = (reviewed?, checked?);

    let probes = consumers::probe(context, &mut report).await?;
    let mut criteria = delivery::check(context, &claims)?;
    criteria.extend(checked.into_iter().chain(probes));
    report.gaps.extend(unread.as_ref().map(ToString::to_string));
    summary::complete(context, &mut report, &claims, unread.is_some(), criteria)?;
    Ok(report)
}

/// The report of a duel, if one was asked for, or else of the checks that need no model.
async fn review_change(context: &VerifyContext<'_>) -> Flow<Report> {
    let &VerifyContext { engine, change, settings, request, .. } = context;
    if request.duel {
        return review(engine, change, settings, &Default::default(), None).await;
    }
    checks::report(engine, change, settings).await
}

async fn check_claim(context: &VerifyContext<'_>, claim: &Claim) -> Flow<CheckedCriterion> {
    let (engine, has_network) = (context.engine, context.settings.allow_network == Some(true));
    let mut observed = claim.check.run(context, claim).await?;
    if observed.result == Showing::Met
        && let Some(why) = claim.unfit_evidence(has_network)
    {
        observed = observed.but(Showing::Void, why);
    }
    let mut checked =
        CheckedCriterion::new(engine, &claim.id, &claim.criterion, claim.check.kind(), observed);
    checked.criterion.asserted = masked_line(engine, &claim.quote);
    checked.criterion.source = claim.source;
    if checked.criterion.basis == Basis::Reproduced {
        checked.criterion.basis = claim.check.basis();
    }
    Ok(checked)
}

/// A person may attest only a criterion that no program can check.
fn check_attestations(attested: &[String], claims: &Claims) -> Result<(), Error> {
    let open = claims.claims.iter().filter(|claim| claim.check.basis() == Basis::Attested);
    let open = open.map(|claim| &claim.id).collect_vec();
    match attested.iter().find(|id| !open.contains(id)) {
        Some(id) => Err(Error::input(format!("no criterion `{id}` waits for a person"))
            .with_hint(format!("those that do: {}", some_of(open)))),
        None => Ok(()),
    }
}

/// The first few items, and a count of the rest.
fn some_of(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut items = items.into_iter();
    match (items.by_ref().take(MAX_LISTED).join(", "), items.count()) {
        (shown, _) if shown.is_empty() => "none".to_owned(),
        (shown, 0) => shown,
        (shown, rest) => format!("{shown} and {rest} more"),
    }
}
