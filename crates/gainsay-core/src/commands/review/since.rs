//! A review that continues an earlier one. Each earlier finding has to be established again.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::candidate::Submission;
use super::checks;
use super::context::ReviewContext;
use crate::base::error::Result;
use crate::domain::change::{Change, Treatment};
use crate::domain::finding::{Finding, Standing};
use crate::domain::proof::{Behaviour, Conclusion, Proof};
use crate::domain::report::{Check, CheckStatus, Report};
use crate::domain::since::{History, Since};
use crate::engine::{Engine, Flow};
use crate::evidence::{RecheckState, recheck};

const REWRITTEN: &str =
    "This was reported of earlier code at this place, which has been edited since.";

/// What a review takes over from the one that it continues.
#[derive(Clone, Serialize, Deserialize)]
pub struct EarlierReview {
    pub since: Since,
    pub findings: Vec<EarlierFinding>,
    pub checks: Vec<Check>,
}

/// A finding that was open, at its place in the new head.
#[derive(Clone, Serialize, Deserialize)]
pub struct EarlierFinding {
    pub finding: Finding,
    /// Its file is gone.
    pub is_gone: bool,
    /// Its quote is gone, and it now cites what stands there instead.
    pub is_rewritten: bool,
}

impl EarlierReview {
    /// The change as readers get it. The checks still get all of it.
    pub fn narrow<'a>(earlier: Option<&Self>, change: &'a Change) -> Cow<'a, Change> {
        let Some(Self { since, .. }) = earlier else { return Cow::Borrowed(change) };
        let mut change = change.clone();
        for file in &mut change.files {
            if since.unchanged.binary_search(&file.path).is_ok() {
                file.treatment = Treatment::Skip(format!("unchanged since run {}", since.run));
            }
        }
        Cow::Owned(change)
    }

    fn has_rerun_its_checks(&self, report: &Report) -> bool {
        let ran = |name: &str| {
            report
                .checks
                .iter()
                .any(|check| check.name == name && check.status != CheckStatus::Skipped)
        };
        // `old-tests` is listed only while it fails.
        let mut failed = self.checks.iter().filter(|check| check.status == CheckStatus::Failed);
        report.coverage.files.is_empty()
            || failed.all(|check| ran(check.name.trim_start_matches("old-")))
    }
}

impl EarlierFinding {
    fn is_by_a_check(&self) -> bool {
        self.finding.reporters.first().is_some_and(|first| first == checks::REPORTER)
    }

    fn is_continued_by(&self, finding: &Finding) -> bool {
        let tests = self.finding.failing.as_ref().zip(finding.failing.as_ref());
        finding.fingerprint == self.finding.fingerprint
            || tests.is_some_and(|(old, new)| old.tests.iter().any(|test| new.tests.contains(test)))
    }

    /// Marks the finding that continues this one. It is fixed only if it fell after a rewrite.
    fn set_history(&self, finding: &mut Finding) {
        let is_set_aside = match finding.standing {
            Standing::PreExisting => finding
                .proof
                .as_ref()
                .is_none_or(|proof| proof.conclusion != Conclusion::PreExisting),
            Standing::Discarded => !finding.reason.contains("duplicate"),
            _ => false,
        };
        let run = finding.proof.as_ref().and_then(|proof| proof.head.as_ref());
        let still_fails = run.is_some_and(|run| run.behaviour == Behaviour::FailsAsClaimed);
        if is_set_aside
            && finding.history.is_some()
            && (self.finding.is_proven() || !self.is_rewritten)
        {
            // The scope rules judge only the place. No run and no critic has cleared the code.
            finding.rule(Standing::Unexamined, "nothing shows that it is fixed");
        }
        let has_fallen = finding.standing == Standing::Refuted || is_set_aside;
        if finding.standing.is_open() {
            finding.history = Some(History::Open);
        } else if has_fallen && finding.history.is_some() && self.is_rewritten && !still_fails {
            *finding = marked_fixed(finding, &format!("it no longer holds: {}", finding.reason));
        } else {
            finding.history = None;
        }
    }

    /// The bare claim: nothing that was run or said about the earlier code goes with it.
    fn claim(&self, reporter: &str) -> Finding {
        let Finding { title, severity, kind, place, detail, .. } = self.finding.clone();
        let blank = Finding::new(&title, severity, kind, place);
        Finding {
            detail: if self.is_rewritten && !detail.starts_with(REWRITTEN) {
                format!("{REWRITTEN} {detail}")
            } else {
                detail
            },
            history: Some(History::Open),
            reporters: vec![reporter.to_owned()],
            standing: blank.standing,
            reason: blank.reason,
            proof: None,
            exchanges: Vec::new(),
            replies: Vec::new(),
            ..self.finding.clone()
        }
    }
}

/// The findings of an earlier review, after their reproductions have run on the new head.
#[derive(Default)]
pub struct Reopened {
    /// These go through the review again, as if a reader had just reported them.
    pub open: Vec<Submission>,
    pub fixed: Vec<Finding>,
}

/// Runs the earlier reproductions. The checks look for their own earlier findings.
pub async fn reopen(cx: &ReviewContext<'_>, earlier: &EarlierReview) -> Flow<Reopened> {
    let by_models = earlier.findings.iter().filter(|old| !old.is_by_a_check()).collect_vec();
    let findings = by_models.iter().map(|old| &old.finding).collect_vec();
    let reruns = recheck(cx.engine, findings, &earlier.since.head, cx.settings.test_time()).await?;
    let mut reopened = Reopened::default();
    for (old, rerun) in by_models.into_iter().zip(reruns) {
        let why_fixed = match rerun.state {
            RecheckState::Fixed => Some("its reproduction passes now"),
            RecheckState::Open => None,
            _ => old.is_gone.then_some("its file is gone"),
        };
        if let Some(why) = why_fixed {
            reopened.fixed.push(fixed_in_this_run(cx.engine, &old.finding, why)?);
            continue;
        }
        // Its reporter must be a role that is here to defend it, and that is not its examiner.
        let mut claim = old.claim(cx.roster.first_reader());
        // This proof is a placeholder until the reproduction has had all its runs.
        claim.proof = rerun.observation.map(|head| Proof {
            head: Some(head),
            ..Proof::untried("its reproduction still fails".to_owned())
        });
        reopened.open.push(Submission::by_cause(claim, &cx.packets));
    }
    Ok(reopened)
}

/// Marks each finding of the report as new, open or fixed.
pub async fn add_history(
    engine: &Engine,
    earlier: &EarlierReview,
    fixed: Vec<Finding>,
    suite_time: Duration,
    report: &mut Report,
) -> Flow<()> {
    let by_fingerprint: HashMap<_, _> =
        earlier.findings.iter().map(|old| (&old.finding.fingerprint, old)).collect();
    let by_tests = earlier.findings.iter().filter(|it| it.finding.failing.is_some()).collect_vec();
    for finding in &mut report.findings {
        let old = by_fingerprint.get(&finding.fingerprint);
        let old = old.or_else(|| by_tests.iter().find(|old| old.is_continued_by(finding)));
        match old {
            Some(old) => old.set_history(finding),
            None => finding.history = finding.standing.is_open().then_some(History::New),
        }
    }
    report.findings.extend(fixed);

    let is_unreported = |old: &&EarlierFinding| {
        old.is_by_a_check() && !report.findings.iter().any(|new| old.is_continued_by(new))
    };
    for EarlierFinding { finding, .. } in
        earlier.findings.iter().filter(is_unreported).collect_vec()
    {
        let state = match finding.failing {
            Some(_) => recheck(engine, [finding], &earlier.since.head, suite_time).await?[0].state,
            // Every check has looked at the whole change again, so one that found nothing has passed.
            None if earlier.has_rerun_its_checks(report) => RecheckState::Fixed,
            None => RecheckState::NotRun,
        };
        match state {
            RecheckState::Fixed => {
                report.findings.push(fixed_in_this_run(engine, finding, "its check passes now")?)
            }
            RecheckState::Open | RecheckState::Broken => {
                let id = earlier_id(engine, finding)?;
                let mut open = Finding { id, history: Some(History::Open), ..finding.clone() };
                open.rule(Standing::Proven, "as it was, its test still does not pass");
                report.findings.push(open);
            }
            RecheckState::NotRun | RecheckState::Unproven => report.gaps.push(format!(
                "its check did not run again, so an earlier finding is unsettled: {}",
                finding.title,
            )),
        }
    }
    report.since = Some(earlier.since.clone());
    Ok(())
}

/// A fixed finding, with an id in this run. Its proof was of other code.
fn fixed_in_this_run(engine: &Engine, finding: &Finding, why: &str) -> Result<Finding> {
    let id = earlier_id(engine, finding)?;
    Ok(Finding {
        id,
        proof: None,
        exchanges: Vec::new(),
        replies: Vec::new(),
        ..marked_fixed(finding, why)
    })
}

fn earlier_id(engine: &Engine, finding: &Finding) -> Result<String> {
    engine.finding_id(&[format!("earlier-{}", finding.id)])
}

fn marked_fixed(finding: &Finding, why: &str) -> Finding {
    let mut finding = Finding { history: Some(History::Fixed), ..finding.clone() };
    finding.rule(Standing::Fixed, why);
    finding
}
