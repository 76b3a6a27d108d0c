//! A defect in a shared helper is a defect in whatever uses it, until a run shows otherwise.

use itertools::Itertools;
use serde_json::json;

use super::{CLERK, Draft, Inquiry, Row, some_of};
use crate::domain::change::Side;
use crate::domain::finding::Finding;
use crate::domain::paths;
use crate::domain::report::Report;
use crate::engine::{Flow, together};

const MAX_CONSUMERS: usize = 20;

impl Inquiry<'_> {
    /// Names the other users of each definition that has a blocking finding, and checks each.
    pub(super) async fn probe_consumers(&self, report: &mut Report) -> Flow<Vec<Row>> {
        let gate = report.gate;
        let blocking = report.findings.iter_mut().filter(|finding| gate.blocks(finding));
        let rows = together(blocking.map(|finding| self.probe(finding))).await?;
        Ok(rows.into_iter().flatten().collect())
    }

    async fn probe(&self, finding: &mut Finding) -> Flow<Vec<Row>> {
        let name = finding.definition.as_deref().and_then(|it| it.rsplit(['.', ':']).next());
        let Some(name) = name.filter(|_| !paths::is_test(&finding.place.file)) else {
            return Ok(Vec::new());
        };
        let mut consumers = self.engine.snapshot.files_with_words(Side::Head, &[name])?;
        consumers
            .retain(|it| *it != finding.place.file && paths::is_source(it) && !paths::is_test(it));
        if consumers.is_empty() {
            return Ok(Vec::new());
        }
        let asked = consumers.iter().take(MAX_CONSUMERS).collect_vec();
        let context = json!({"finding": finding, "name": name, "consumers": asked});
        let answer = self.ask(CLERK, "consumers", context, "probes the users of a helper").await?;
        let mut claims = answer.map_or(Vec::new(), |Draft(draft)| draft.claims);
        claims.retain(|claim| consumers.contains(&claim.quote));

        let mut unprobed = consumers.clone();
        for (claim, number) in claims.iter_mut().zip(1..) {
            let consumer = std::mem::take(&mut claim.quote);
            claim.id = format!("{}.{number}", finding.id);
            claim.criterion = format!("{consumer}: {}", claim.criterion);
            unprobed.retain(|it| *it != consumer);
        }
        let (consumers, unprobed) = (consumers.join(", "), some_of(unprobed));
        finding.detail +=
            &format!("\n`{name}` is also used in {consumers}. Not probed: {unprobed}.");
        together(claims.iter().map(|claim| self.check(claim))).await
    }
}
