//! A review that continues an earlier one. Each earlier finding has to be established again.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Proceeding;
use super::docket::{Entry, Submission};
use super::roster::Examiners;
use crate::checks;
use crate::domain::change::{Change, Treatment};
use crate::domain::finding::{Finding, Standing};
use crate::domain::proof::{Behaviour, Proof};
use crate::domain::report::{Check, CheckStatus, Report};
use crate::domain::since::{History, Since};
use crate::engine::{Engine, Flow};
use crate::error::Result;
use crate::proof::{RecheckState, recheck};

const REWRITTEN: &str =
    "This was reported of earlier code at this place, which has been edited since.";

#[derive(Clone, Serialize, Deserialize)]
pub struct Earlier {
    pub since: Since,
    pub findings: Vec<Carried>,
    pub checks: Vec<Check>,
}

/// A finding that was open, at its place in the new head.
#[derive(Clone, Serialize, Deserialize)]
pub struct Carried {
    pub finding: Finding,
    /// Its file is gone.
    pub is_gone: bool,
    /// Its quote is gone, and it now cites what stands there instead.
    pub is_rewritten: bool,
}

impl Earlier {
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

    /// Says of each finding whether it is new, open or fixed.
    pub(super) fn settle(
        &self,
        engine: &Engine,
        mended: Vec<Finding>,
        report: &mut Report,
    ) -> Result<()> {
        let carried: HashMap<_, _> =
            self.findings.iter().map(|it| (&it.finding.fingerprint, it)).collect();
        for finding in &mut report.findings {
            match carried.get(&finding.fingerprint) {
                Some(_) if finding.standing.is_open() => finding.history = Some(History::Open),
                Some(_)
                    if finding.history.is_some()
                        && self.is_mended(finding, &report.target.head) =>
                {
                    *finding = fixed(finding, &format!("it no longer holds: {}", finding.reason));
                }
                _ => finding.history = finding.standing.is_open().then_some(History::New),
            }
        }

        report.findings.extend(mended);

        // Every check has looked at the whole change again, so one that is silent now has passed.
        let ran = |checks: &[Check], name: &str| {
            checks.iter().any(|it| it.name == name && it.status != CheckStatus::Skipped)
        };
        let failed = self.checks.iter().filter(|check| check.status == CheckStatus::Failed);
        let missing = failed.map(|check| &check.name).find(|name| !ran(&report.checks, name));
        let missing = missing.filter(|_| !report.coverage.files.is_empty());
        for Carried { finding, .. } in self.findings.iter().filter(|it| it.is_by_a_check()) {
            if report.findings.iter().any(|it| it.fingerprint == finding.fingerprint) {
                continue;
            }
            match missing {
                Some(check) => report.gaps.push(format!(
                    "`{check}` did not run again, so an earlier finding is unsettled: {}",
                    finding.title,
                )),
                None => report.findings.push(numbered(engine, finding, "its check passes now")?),
            }
        }
        report.since = Some(self.since.clone());
        Ok(())
    }

    /// Whether a finding that has fallen did so because of new code.
    fn is_mended(&self, finding: &Finding, head: &str) -> bool {
        let run = finding.proof.as_ref().and_then(|proof| proof.head.as_ref());
        let fell = match finding.standing {
            Standing::Refuted | Standing::PreExisting => true,
            Standing::Discarded => !finding.reason.contains("duplicate"),
            _ => false,
        };
        fell && head != self.since.head
            && run.is_none_or(|it| it.behaviour != Behaviour::FailsAsClaimed)
    }
}

impl Carried {
    fn is_by_a_check(&self) -> bool {
        self.finding.reporters.first().is_some_and(|first| first == checks::REPORTER)
    }

    /// The bare claim: nothing that was run or said about the earlier code goes with it.
    fn claim(&self, reporter: &str) -> Finding {
        let Finding { title, severity, kind, place, detail, .. } = self.finding.clone();
        let blank = Finding::new(&title, severity, kind, place);
        Finding {
            detail: match self.is_rewritten && !detail.starts_with(REWRITTEN) {
                true => format!("{REWRITTEN} {detail}"),
                false => detail,
            },
            history: Some(History::Open),
            reporters: vec![reporter.to_owned()],
            standing: blank.standing,
            reason: blank.reason,
            proof: None,
            exchanges: Vec::new(),
            ..self.finding.clone()
        }
    }
}

impl Proceeding<'_> {
    /// Runs the earlier reproductions, and returns what is to be reported anew and what is fixed.
    pub(super) async fn reopen(
        &self,
        earlier: Option<&Earlier>,
    ) -> Flow<(Vec<Submission>, Vec<Finding>)> {
        let carried = earlier.iter().flat_map(|it| &it.findings).filter(|it| !it.is_by_a_check());
        let findings: Vec<_> = carried.clone().map(|it| it.finding.clone()).collect();
        let rechecked = recheck(self.engine, &findings).await?;
        let (mut reopened, mut mended) = (Vec::new(), Vec::new());
        for carried in carried {
            let rerun = rechecked.iter().find(|it| it.id == carried.finding.id);
            let mended_by = match rerun.map(|rerun| rerun.state) {
                Some(RecheckState::Fixed) => Some("its reproduction passes now"),
                Some(RecheckState::Open) => None,
                _ => carried.is_gone.then_some("its file is gone"),
            };
            match mended_by {
                Some(why) => mended.push(numbered(self.engine, &carried.finding, why)?),
                None => {
                    // It goes to a role that is here to defend it, and that is not its examiner.
                    let mut claim = carried.claim(self.roster.first_reader());
                    // It stands in until the reproduction has been put through all its runs.
                    claim.proof = rerun.and_then(|it| it.observation.clone()).map(|head| Proof {
                        head: Some(head),
                        ..Proof::untried("its reproduction still fails".to_owned())
                    });
                    reopened.push(self.assign(claim));
                }
            }
        }
        Ok((reopened, mended))
    }

    /// Calls in a critic where no role examines every finding, or none could ever be found fixed.
    pub(super) async fn examine_reopened(&mut self, docket: &mut Vec<Entry>) -> Flow<()> {
        if !matches!(self.roster.examiners, Examiners::Nobody | Examiners::Arbiter) {
            return Ok(());
        }
        let is_due = |entry: &mut Entry| {
            entry.finding.history.is_some() && entry.finding.standing == Standing::Unexamined
        };
        let mut due: Vec<_> = docket.extract_if(.., is_due).collect();
        if !due.is_empty() {
            self.roster.examiners = Examiners::Critic { is_examined: false };
            self.roster.reply_rounds = 1;
            self.examine(&mut due).await?;
        }
        docket.append(&mut due);
        Ok(())
    }
}

/// A fixed finding, with an id in this run. Its proof was of other code.
fn numbered(engine: &Engine, finding: &Finding, why: &str) -> Result<Finding> {
    let id = engine.finding_id(&[format!("earlier-{}", finding.id)])?;
    Ok(Finding { id, proof: None, exchanges: Vec::new(), ..fixed(finding, why) })
}

fn fixed(finding: &Finding, why: &str) -> Finding {
    let mut finding = Finding { history: Some(History::Fixed), ..finding.clone() };
    finding.rule(Standing::Fixed, why);
    finding
}
