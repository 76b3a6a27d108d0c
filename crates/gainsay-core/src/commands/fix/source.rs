//! Finds what there is to fix: a review's findings, or a council's fixes.

use std::path::Path;

use itertools::Itertools;

use super::manifest::{Council, Manifest};
use super::report::FixReport;
use super::{Defect, FixRequest, FixSource, Only};
use crate::base::disk::read_file_at_most;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::commands::council::recommendation::Recommendation;
use crate::commands::council::{CouncilSetup, gate};
use crate::commands::verify::start::judged;
use crate::domain::report::Report;
use crate::engine::plan::{CommandInput, Plan, settings_in_force};
use crate::engine::project::Project;
use crate::engine::stored_runs;
use crate::git::{Destination, Target};
use crate::settings::Settings;

const MAX_MANIFEST_MEGABYTES: u64 = 4;

/// What a review or a council left to be fixed.
pub struct Findings {
    pub origin: FixSource,
    /// The id of the run, or the name of the council's recommendation.
    pub name: String,
    pub council: Option<Council>,
    /// The commit to start from, and the settings in force.
    pub plan: Plan,
    /// Every defect, with whether the user chose it.
    pub defects: Vec<(Defect, bool)>,
}

impl Findings {
    pub fn of_review(report: &Report, only: &Only, plan: Plan) -> Self {
        let gate = plan.settings.gate();
        let defects =
            report.findings.iter().map(|finding| (Defect::of(finding, gate), only.takes(finding)));
        let (origin, name) = (FixSource::Run(Some(report.run.clone())), report.run.clone());
        Self { origin, name, council: None, plan, defects: defects.collect() }
    }
}

pub(super) fn findings_of(
    project: &Project,
    source: &FixSource,
    only: &Only,
    chosen: Settings,
    defaults: Settings,
) -> Result<Findings> {
    let (id, stored) = match source {
        FixSource::Run(run) => plan_behind(project, run.as_deref())?,
        FixSource::Manifest(path) => {
            let path = project.folder.join(path);
            let bytes = read_file_at_most(&path, MAX_MANIFEST_MEGABYTES, "the manifest")?;
            let manifest = Manifest::parse(&bytes, &path)?;
            let (origin, folder) = (FixSource::Manifest(path.clone()), path.with_file_name(""));
            return findings_in(project, &manifest, origin, &folder, only, chosen, defaults);
        }
    };
    let names_a_model = chosen.model.is_some() || chosen.agent.is_some();
    let had_a_model = stored.models.agent.is_some()
        || stored.models.model.as_ref().is_some_and(|model| model != "none");
    let inherited = (had_a_model && !names_a_model).then(|| stored.models.clone());
    if let Some(request) = stored.input::<FixRequest>()? {
        return findings_of(project, &request.origin, only, chosen, defaults);
    }
    let mut findings = if stored.is::<CouncilSetup>() {
        let recommendation: Recommendation = stored_runs::result(project, &id)?;
        let manifest = gate::manifest(project, &recommendation)?;
        let manifest = Manifest::parse(manifest.as_bytes(), recommendation.file.as_ref())?;
        let (origin, chosen) = (FixSource::Run(Some(id)), chosen.over(stored.settings.clone()));
        findings_in(project, &manifest, origin, &stored.folder, only, chosen, defaults)?
    } else {
        let snapshot = stored.snapshot(project)?;
        let (today, _) = settings_in_force(Some(&snapshot), chosen.clone(), defaults)?;
        let models = today.models();
        let Settings { no_run, max_calls, max_cost, .. } = today;
        let settings = Settings { no_run, max_calls, max_cost, ..chosen.over(stored.settings) };
        let plan = Plan {
            settings: settings.without_models(),
            models,
            folder: project.folder.clone(),
            earlier: None,
            parent: None,
            ..stored
        };
        let report = judged(project, stored_runs::result(project, &id)?, &plan)?;
        Findings::of_review(&report, only, plan)
    };
    findings.plan.models = inherited.unwrap_or(findings.plan.models);
    Ok(findings)
}

/// A manifest names no commit, so its fixes are made to the code as it is now.
fn findings_in(
    project: &Project,
    manifest: &Manifest,
    origin: FixSource,
    folder: &Path,
    only: &Only,
    mut chosen: Settings,
    defaults: Settings,
) -> Result<Findings> {
    let council = manifest.council(folder)?;
    let branch = project.repository.branch()?;
    if let Some(wanted) = manifest.branch.as_ref().filter(|&wanted| Some(wanted) != branch.as_ref())
    {
        let here = branch.unwrap_or("no branch".to_owned());
        return Err(Error::input(format!(
            "the council sat on the branch {wanted}, and {here} is checked out"
        ))
        .with_hint("switch to that branch"));
    }
    let command = manifest.test_command.clone().filter(|command| !command.trim().is_empty());
    chosen.test_command = chosen.test_command.or(command);
    let (mut plan, _) = Plan::new(project, &Target::Unmerged, None, chosen, defaults)?;
    let defects = manifest.defects(plan.settings.gate())?;
    if !matches!(only, Only::Standing | Only::Ids(_)) {
        return Err(Error::input("a council's fixes can be chosen only by their ids")
            .with_hint("name their ids"));
    }

    // Other uncommitted work, such as the council's own files, is no reason not to commit.
    let files = defects.iter().filter_map(|defect| paths::confined(defect.file())).collect_vec();
    if let Some((branch, tip)) = project.repository.checked_out()
        && project.repository.differing(&tip, &files).is_ok_and(|differing| differing.is_empty())
    {
        plan.pinned = project.repository.moved_to(&plan.pinned, &tip)?;
        plan.home = Some(Destination::Branch(branch));
    }
    let with_choice = |defect: Defect| {
        let is_chosen = *only == Only::Standing || only.names(&defect.id);
        (defect, is_chosen)
    };
    let name = manifest.recommendation_file.display().to_string();
    Ok(Findings {
        origin,
        name,
        council: Some(council),
        plan,
        defects: defects.into_iter().map(with_choice).collect(),
    })
}

/// The latest fix of the same findings whose result is still in place.
pub(super) fn applied_fix(
    project: &Project,
    findings: &Findings,
) -> Result<Option<(String, Plan, FixRequest, FixReport)>> {
    let repository = project.repository_at(&findings.plan.root)?;
    let runs = project.journal.runs("", u32::MAX)?;
    for stored in runs.into_iter().filter(|stored| stored.command == FixRequest::COMMAND) {
        let (id, plan) = stored_runs::plan(project, Some(&stored.id))?;
        if let (Some(request), Some(home)) = (plan.input::<FixRequest>()?, &plan.home)
            && request.source == findings.name
            && let Ok(report) = stored_runs::result::<FixReport>(project, &id)
            && report
                .delivery
                .snapshot
                .as_ref()
                .is_some_and(|commit| repository.has_delivered(home, commit))
        {
            return Ok(Some((id, plan, request, report)));
        }
    }
    Ok(None)
}

/// The id and plan of a run, or of the latest. A fix stands for the last run whose findings it took.
pub fn plan_behind(project: &Project, run: Option<&str>) -> Result<(String, Plan)> {
    let (id, plan) = stored_runs::plan(project, run)?;
    let Some(request) = plan.input::<FixRequest>()? else { return Ok((id, plan)) };
    if let Ok(report) = stored_runs::result::<FixReport>(project, &id)
        && let Some(cycle) = report.cycles.last()
    {
        return stored_runs::plan(project, Some(&cycle.review));
    }
    match &request.origin {
        FixSource::Run(source) => stored_runs::plan(project, source.as_deref()),
        FixSource::Manifest(_) => Ok((id, plan)),
    }
}
