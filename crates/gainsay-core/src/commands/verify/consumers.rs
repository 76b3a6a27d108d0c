//! Checks the other users of a definition that has a blocking finding, which may affect them too.

use itertools::Itertools;
use serde_json::json;

use super::ask::{CLAIM_WRITER, ask};
use super::observed::CheckedCriterion;
use super::{DraftedClaims, VerifyContext, check_claim, some_of};
use crate::base::paths;
use crate::domain::change::Side;
use crate::domain::finding::Finding;
use crate::domain::report::Report;
use crate::ecosystem;
use crate::engine::{Flow, together};

const MAX_CONSUMERS: usize = 20;

/// Names the other users of each definition that has a blocking finding, and checks each.
pub async fn probe(
    context: &VerifyContext<'_>,
    report: &mut Report,
) -> Flow<Vec<CheckedCriterion>> {
    let gate = report.gate;
    let blocking = report.findings.iter_mut().filter(|finding| gate.blocks(finding));
    let criteria = together(blocking.map(|finding| probe_finding(context, finding))).await?;
    Ok(criteria.into_iter().flatten().collect())
}

async fn probe_finding(
    context: &VerifyContext<'_>,
    finding: &mut Finding,
) -> Flow<Vec<CheckedCriterion>> {
    let name = finding.definition.as_deref().and_then(|path| path.rsplit(['.', ':']).next());
    let Some(name) = name.filter(|_| !ecosystem::is_test(&finding.place.file)) else {
        return Ok(Vec::new());
    };
    let mut consumers = context.engine.snapshot.files_with_words(Side::Head, &[name])?;
    consumers.retain(|file| {
        *file != finding.place.file && paths::is_source(file) && !ecosystem::is_test(file)
    });
    if consumers.is_empty() {
        return Ok(Vec::new());
    }
    let asked = consumers.iter().take(MAX_CONSUMERS).collect_vec();
    let values = json!({"finding": finding, "name": name, "consumers": asked});
    let answer =
        ask(context, CLAIM_WRITER, "consumers", values, "probes the users of a helper").await?;
    let mut claims = answer.map_or(Vec::new(), |DraftedClaims(draft)| draft.claims);
    claims.retain(|claim| consumers.contains(&claim.quote));

    let mut unprobed = consumers.clone();
    for (claim, number) in claims.iter_mut().zip(1..) {
        let consumer = std::mem::take(&mut claim.quote);
        claim.id = format!("{}.{number}", finding.id);
        claim.criterion = format!("{consumer}: {}", claim.criterion);
        unprobed.retain(|file| *file != consumer);
    }
    let (consumers, unprobed) = (consumers.join(", "), some_of(unprobed));
    finding.detail += &format!("\n`{name}` is also used in {consumers}. Not probed: {unprobed}.");
    together(claims.iter().map(|claim| check_claim(context, claim))).await
}
