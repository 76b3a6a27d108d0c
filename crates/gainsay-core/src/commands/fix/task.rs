//! Starts the work on one defect, or skips it.

use std::fs;

use super::draft::Draft;
use super::failing_test::{self, TestSearch};
use super::regression_test::RegressionTest;
use super::report::{Repair, Status};
use super::{Defect, FixContext};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::decode;
use crate::domain::change::Side;
use crate::domain::citation::Citation;
use crate::engine::Flow;
use crate::snapshot::Source;

/// A defect that is being fixed, with its test and its record so far.
#[derive(Clone)]
pub struct FixTask<'a> {
    pub defect: &'a Defect,
    /// It is absent if no test can show the defect.
    pub test: Option<RegressionTest>,
    pub repair: Repair,
}

/// Gets a defect its failing test, or returns the record of why it is skipped.
pub(super) async fn start<'a>(
    context: &FixContext<'_>,
    defect: &'a Defect,
    draft: &Draft<'_>,
) -> Flow<Result<FixTask<'a>, Repair>> {
    let skipped = |why| Ok(Err(defect.repair(Status::Skipped, why)));
    if let Some(Citation { file, line, .. }) = stale_citation(context, defect)? {
        return skipped(format!(
            "stale: {file} no longer has the code that was cited at line {line}"
        ));
    }
    let test = match failing_test::find(context, defect, draft).await? {
        TestSearch::Fails(test) => Some(*test),
        TestSearch::Passes(why) => return skipped(why),
        TestSearch::NoTest(_) if context.request.options.allow_untested => None,
        TestSearch::NoTest(why) => {
            return skipped(format!("{why} (--allow-untested fixes it anyway)"));
        }
    };
    Ok(Ok(FixTask { defect, test, repair: defect.repair(Status::Escalated, String::new()) }))
}

/// The defect's own citation, if the code no longer matches it.
fn stale_citation<'a>(context: &FixContext, defect: &'a Defect) -> Result<Option<&'a Citation>> {
    let FixContext { engine, request, .. } = context;
    // An applied fix changes the cited code, and a resumed run must not mind that.
    let key = format!("in-place-{}", defect.id);
    let cited = defect.citations.first().filter(|citation| citation.side == Side::Head);
    let (Some(citation), None) = (cited, engine.recall::<bool>(&key)?) else {
        return Ok(None);
    };
    let Citation { file, line, quote, .. } = citation;
    let has_cited_code = |source: &Source| {
        if quote.trim().is_empty() {
            *line <= source.text.line_count()
        } else {
            source.find_quote(quote, *line).is_some()
        }
    };
    let snapshot = &engine.snapshot;
    let is_on_disk = || {
        let path = paths::confined(file).map(|path| snapshot.repository.root.join(path));
        let bytes = path.and_then(|path| fs::read(path).ok());
        bytes.is_some_and(|bytes| has_cited_code(&snapshot.source_of(file, &decode(&bytes))))
    };
    let cites_missing_file = *line == 0 && quote.is_empty() && request.council.is_none();
    let is_on_head = snapshot.source(Side::Head, file)?.is_some_and(|head| has_cited_code(&head));
    if cites_missing_file || is_on_head && (!request.is_checked_out || is_on_disk()) {
        engine.remember(&key, &true)?;
        return Ok(None);
    }
    Ok(Some(citation))
}
