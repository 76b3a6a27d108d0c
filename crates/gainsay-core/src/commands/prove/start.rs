//! Finds the commits that a report is about, and makes a run of proving it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::prove;
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::commands::report_file::parse_report;
use crate::commands::review::start::judged;
use crate::domain::report::{Report, Subject};
use crate::engine::plan::{CommandInput, Plan};
use crate::engine::planned_run::{PlannedRun, RunResult};
use crate::engine::project::Project;
use crate::engine::{Engine, Event, Observer};
use crate::git::{Pinned, Target};
use crate::settings::{self, Settings};

/// The report of `review --prove-later`, as it was received.
#[derive(Serialize, Deserialize)]
pub struct ProofRequest {
    report: Report,
}

impl CommandInput for ProofRequest {
    const COMMAND: &'static str = "prove";
}

/// A proof whose commits are pinned. Nothing has been run or stored yet.
pub struct PlannedProof<'a> {
    run: PlannedRun<'a>,
    request: ProofRequest,
}

/// Plans to prove a JSON report. Anyone may have written it, so it has no say in the settings.
pub fn plan_proof<'a>(
    project: &'a Project,
    json: &[u8],
    target: &Target,
    path: Option<&Path>,
    mut chosen: Settings,
    defaults: Settings,
) -> Result<PlannedProof<'a>> {
    let report = parse_report(json)?;
    if !report.awaits_proofs {
        return Err(Error::input("the report has no proofs left to run")
            .with_hint("write it with `gainsay review --prove-later --json-out FILE`"));
    }
    chosen.model = Some("none".to_owned());
    let pin = |target: &Target| Plan::new(project, target, path, chosen.clone(), defaults.clone());
    let (mut plan, mut snapshot) = pin(target)?;
    let Subject { base, head, .. } = &report.target;
    let is_reviewed = |pinned: &Pinned| (&pinned.base, &pinned.head) == (base, head);
    if !is_reviewed(&plan.pinned)
        && *target == Target::Unmerged
        && fits_the_checkout(project, &report.target, &plan.pinned)?
    {
        (plan, snapshot) = pin(&Target::Range(base.clone(), head.clone()))?;
    }
    if !is_reviewed(&plan.pinned) {
        let Pinned { description, base: own_base, head: own_head, .. } = &plan.pinned;
        let message = format!(
            "the report is of {base:.7}..{head:.7}, and not of {description} ({own_base:.7}..{own_head:.7})"
        );
        return Err(Error::input(message)
            .with_hint("name the target that was reviewed or, if it has moved, review it again"));
    }

    // The protocol words the verdict, but must not move the gate.
    plan.settings.fail_on = Some(plan.settings.gate().fail_on);
    plan.settings.protocol = report.protocol.parse().ok();
    let protocol = plan.settings.protocol.unwrap_or_default().to_string();
    let request = ProofRequest { report: Report { protocol, ..report } };
    plan.set_input(&request)?;
    Ok(PlannedProof::new(PlannedRun::new(project, plan, snapshot)?, request))
}

/// Whether a report may name its own commits, where the user has named none.
///
/// Its base gives the settings, and so must be one that the checkout builds on. If the checkout has
/// commits of its own, those are meant.
fn fits_the_checkout(project: &Project, reviewed: &Subject, here: &Pinned) -> Result<bool> {
    let is_id = |id: &str| id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !is_id(&reviewed.base) || !is_id(&reviewed.head) {
        return Ok(false);
    }
    let distance = |first, second| project.repository.distance(first, second);
    let has_no_commits = distance(&here.base, "HEAD")? == Some([0, 0]);
    let from_the_head = distance(&reviewed.head, "HEAD")?;
    Ok(matches!(distance(&reviewed.base, &here.base)?, Some([0, _]))
        && from_the_head.is_some_and(|apart| has_no_commits || apart == [0, 0]))
}

impl<'a> PlannedProof<'a> {
    pub(crate) fn new(run: PlannedRun<'a>, request: ProofRequest) -> Self {
        Self { run, request }
    }

    /// Enters it in the journal, and carries it out.
    pub async fn run(self, fresh: bool, observer: Observer) -> Result<RunResult<Report>> {
        let Plan { job, settings, .. } = &self.run.plan;
        let id = self.run.enter(&json!([digest([job.to_string()]), settings.exclude]), fresh)?;
        self.conduct(id, observer).await
    }

    pub(crate) async fn conduct(self, id: String, observer: Observer) -> Result<RunResult<Report>> {
        let Self { run, request } = self;
        let (project, plan) = (run.project, run.plan.clone());
        let Pinned { description, base, head, .. } = &plan.pinned;
        observer(Event::Notice(format!(
            "proving a review of {description} ({base:.7}..{head:.7})"
        )));
        let change = run.snapshot.change(&settings::globs(&plan.settings.exclude)?)?;
        let protocol = async |engine: &Engine| {
            let mut report = prove(engine, &change, &plan.settings, request.report).await?;
            engine.snapshot.add_diffs(&mut report.findings, &change)?;
            report.add_notes(Vec::new(), plan.limitations().collect());
            Ok(report)
        };
        Ok(match run.conduct(id, observer, protocol).await? {
            RunResult::Finished(report) => RunResult::Finished(judged(project, report, &plan)?),
            waiting => waiting,
        })
    }
}
