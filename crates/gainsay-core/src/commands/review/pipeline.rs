//! The steps of a review, in order. Each has a file of its name.
//!
//! ```text
//! pack ─┬─ read   (models)   ─┬─ cite ─ merge ─ prove ─ triage ─ examine ─ summarize
//!       ├─ ticket (if any)   ─┤
//!       ├─ probe  (deep)     ─┤
//!       └─ checks (no model) ─┘
//! ```

use super::arbitrate::arbitrate;
use super::candidate::{Candidate, Submission};
use super::checks::{self, CheckSettings, Checked};
use super::cite::correct_citations;
use super::context::ReviewContext;
use super::examine::{examine, examine_leftovers};
use super::merge::merge;
use super::probe::probe;
use super::prove::prove;
use super::read::read;
use super::roster::Examiners;
use super::since::{self, EarlierReview, Reopened};
use super::summarize::summarize;
use super::ticket::read_ticket;
use super::triage::triage;
use crate::base::error::Result;
use crate::domain::change::Change;
use crate::domain::finding::{Finding, Standing};
use crate::domain::report::Report;
use crate::domain::steering::Steering;
use crate::engine::{Engine, Flow, both};
use crate::settings::Settings;

/// Reviews a change. The report is not judged yet.
pub async fn review(
    engine: &Engine,
    change: &Change,
    settings: &Settings,
    steering: &Steering,
    earlier: Option<&EarlierReview>,
) -> Flow<Report> {
    let to_read = EarlierReview::narrow(earlier, change);
    let mut cx = ReviewContext::prepare(engine, &to_read, settings, steering).await?;
    let Reopened { open, fixed } = match earlier {
        Some(earlier) => since::reopen(&cx, earlier).await?,
        None => Reopened::default(),
    };

    let by_models = async {
        let (by_readers, (by_probes, by_ticket)) =
            both(read(&cx), both(probe(&cx), read_ticket(&cx))).await?;
        let submissions = [open, by_readers, by_probes, by_ticket].into_iter().flatten().collect();
        let mut candidates = merge(engine, &mut [], submissions)?;
        vet(&cx, &mut candidates).await?;
        Ok(candidates)
    };
    let (mut candidates, mut checked) = both(by_models, run_checks(&cx, change)).await?;

    let FromChecks { suspected, mut rewritten_tests, certain } =
        FromChecks::sort(&cx, std::mem::take(&mut checked.findings))?;
    candidates.extend(suspected);
    match cx.roster.examiners {
        Examiners::Nobody => {}
        Examiners::Critic { .. } | Examiners::Peers => {
            candidates.append(&mut rewritten_tests);
            examine(&cx, &mut candidates).await?;
        }
        Examiners::Arbiter => arbitrate(&cx, &mut candidates).await?,
    }
    candidates.append(&mut rewritten_tests);
    examine_leftovers(&mut cx, &mut candidates).await?;

    let findings = candidates.into_iter().chain(certain).map(|it| it.finding).collect();
    let mut report = summarize(&cx, findings, checked);
    if let Some(earlier) = earlier {
        since::add_history(engine, earlier, fixed, settings.test_time(), &mut report).await?;
    }
    Ok(report)
}

/// Takes new findings through every step between merging and examination.
pub async fn vet(cx: &ReviewContext<'_>, candidates: &mut [Candidate]) -> Flow<()> {
    correct_citations(cx, candidates).await?;
    prove_and_triage(cx, candidates.iter_mut().collect()).await
}

pub async fn prove_and_triage(
    cx: &ReviewContext<'_>,
    mut candidates: Vec<&mut Candidate>,
) -> Flow<()> {
    candidates.retain(|it| it.finding.standing.stands());
    prove(cx, &mut candidates).await?;
    for candidate in candidates {
        triage(cx, &mut candidate.finding)?;
    }
    Ok(())
}

/// The checks get the whole change, even if the readers get only what is new since a review.
async fn run_checks(cx: &ReviewContext<'_>, whole_change: &Change) -> Flow<Checked> {
    let has_model = cx.engine.chosen_models.model_for(cx.roster.first_reader()).is_some();
    let settings = CheckSettings::new(cx.settings, has_model);
    checks::run(cx.engine, whole_change, cx.change_type, &settings).await
}

/// The findings of the checks, by whether they need a second opinion.
#[derive(Default)]
struct FromChecks {
    /// These are examined as a reader's findings are.
    suspected: Vec<Candidate>,
    /// Only a critic or a person can say whether the change meant to rewrite a test.
    rewritten_tests: Vec<Candidate>,
    /// These go into the report as they are.
    certain: Vec<Candidate>,
}

impl FromChecks {
    fn sort(cx: &ReviewContext, findings: Vec<Finding>) -> Result<Self> {
        let submissions = findings.into_iter().map(|it| Submission::by_cause(it, &cx.packets));
        let mut sorted = Self::default();
        for mut candidate in merge(cx.engine, &mut [], submissions.collect())? {
            if candidate.finding.standing == Standing::Unexamined {
                sorted.suspected.push(candidate);
            } else if candidate.finding.needs_a_ruling() {
                candidate.finding.put_to_a_critic();
                sorted.rewritten_tests.push(candidate);
            } else {
                sorted.certain.push(candidate);
            }
        }
        Ok(sorted)
    }
}
