//! Finds what there is to fix: a review's findings, or a council's fixes.

use std::path::Path;

use itertools::Itertools;

use crate::disk::read_file_at_most;
use crate::domain::fix::FixReport;
use crate::domain::paths;
use crate::domain::report::Report;
use crate::error::{Error, Result};
use crate::fix::manifest::{Council, Manifest};
use crate::fix::{Defect, FixSource, Only, Order};
use crate::project::plan::{self, Job, Plan};
use crate::project::{Project, RunState};
use crate::repo::{Home, Snapshot, Target};
use crate::settings::Settings;

const MAX_MANIFEST_MEGABYTES: u64 = 4;

pub struct Findings {
    pub origin: FixSource,
    /// The id of the run, or the name of the council's recommendation.
    pub name: String,
    pub council: Option<Council>,
    /// With the commit to start from, and the settings in force.
    pub plan: Plan,
    /// Each with whether it was chosen.
    pub defects: Vec<(Defect, bool)>,
}

impl Findings {
    pub fn of_review(report: &Report, only: &Only, plan: Plan) -> Self {
        let gate = plan.settings.gate();
        let defects = report.findings.iter().map(|it| (Defect::of(it, gate), only.takes(it)));
        let (origin, name) = (FixSource::Run(Some(report.run.clone())), report.run.clone());
        Self { origin, name, council: None, plan, defects: defects.collect() }
    }
}

impl Project {
    pub(super) fn findings_of(
        &self,
        source: &FixSource,
        only: &Only,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<Findings> {
        let (id, stored) = match source {
            FixSource::Run(run) => self.plan_behind(run.as_deref())?,
            FixSource::Manifest(path) => {
                let path = self.folder.join(path);
                let bytes = read_file_at_most(&path, MAX_MANIFEST_MEGABYTES, "the manifest")?;
                let manifest = Manifest::parse(&bytes, &path)?;
                let (origin, folder) = (FixSource::Manifest(path.clone()), path.with_file_name(""));
                return self.findings_in(&manifest, origin, &folder, only, chosen, defaults);
            }
        };
        let names_a_model = chosen.model.is_some() || chosen.agent.is_some();
        let had_a_model = stored.models.agent.is_some()
            || stored.models.model.as_ref().is_some_and(|it| it != "none");
        let inherited = (had_a_model && !names_a_model).then(|| stored.models.clone());
        let mut findings = match (&stored.job, self.state(Some(&id))) {
            (Job::Fix(order), _) => return self.findings_of(&order.origin, only, chosen, defaults),
            (_, Ok(RunState::Recommended(it))) => {
                let manifest = Manifest::parse(self.manifest(&it)?.as_bytes(), it.file.as_ref())?;
                let (origin, chosen) =
                    (FixSource::Run(Some(id)), chosen.over(stored.settings.clone()));
                self.findings_in(&manifest, origin, &stored.folder, only, chosen, defaults)?
            }
            _ => {
                let snapshot =
                    Snapshot::open(self.repository_at(&stored.root)?, stored.pinned.clone())?;
                let (today, _) = plan::settings(Some(&snapshot), chosen.clone(), defaults)?;
                let (models, Settings { no_run, max_calls, max_cost, .. }) =
                    (today.models(), today);
                let settings =
                    Settings { no_run, max_calls, max_cost, ..chosen.over(stored.settings) };
                let plan = Plan {
                    settings: settings.without_models(),
                    models,
                    folder: self.folder.clone(),
                    earlier: None,
                    parent: None,
                    ..stored
                };
                Findings::of_review(&self.judged(self.unjudged(&id)?, &plan)?, only, plan)
            }
        };
        findings.plan.models = inherited.unwrap_or(findings.plan.models);
        Ok(findings)
    }

    /// A manifest names no commit, so its fixes are made to the code as it is now.
    fn findings_in(
        &self,
        manifest: &Manifest,
        origin: FixSource,
        folder: &Path,
        only: &Only,
        mut chosen: Settings,
        defaults: Settings,
    ) -> Result<Findings> {
        let council = manifest.council(folder)?;
        let branch = self.repository.branch()?;
        if let Some(wanted) = manifest.branch.as_ref().filter(|&it| Some(it) != branch.as_ref()) {
            let here = branch.unwrap_or("no branch".to_owned());
            return Err(Error::input(format!(
                "the council sat on the branch {wanted}, and {here} is checked out"
            ))
            .with_hint("switch to that branch"));
        }
        let command = manifest.test_command.clone().filter(|it| !it.trim().is_empty());
        chosen.test_command = chosen.test_command.or(command);
        let (mut plan, _) = self.plan(Job::default(), &Target::Unmerged, None, chosen, defaults)?;
        let defects = manifest.defects(plan.settings.gate())?;
        if !matches!(only, Only::Standing | Only::Ids(_)) {
            return Err(Error::input("a council's fixes have no standing to choose by")
                .with_hint("name their ids"));
        }

        // Other uncommitted work, such as the council's own files, is no reason not to commit.
        let files = defects.iter().filter_map(|it| paths::confined(it.file())).collect_vec();
        if let Some((branch, tip)) = self.repository.checked_out()
            && self.repository.differing(&tip, &files).is_ok_and(|differing| differing.is_empty())
        {
            plan.pinned = self.repository.moved_to(&plan.pinned, &tip)?;
            plan.home = Some(Home::Branch(branch));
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
        &self,
        findings: &Findings,
    ) -> Result<Option<(String, Plan, Order, FixReport)>> {
        let repository = self.repository_at(&findings.plan.root)?;
        for stored in self.journal.runs("", u32::MAX)?.into_iter().filter(|it| it.command == "fix")
        {
            let (id, plan) = self.stored_plan(Some(&stored.id))?;
            if let (Job::Fix(order), Some(home)) = (plan.job.clone(), &plan.home)
                && order.source == findings.name
                && let Ok(RunState::Fixed(report)) = self.state(Some(&id))
                && report.delivery.snapshot.as_ref().is_some_and(|it| repository.holds(home, it))
            {
                return Ok(Some((id, plan, *order, *report)));
            }
        }
        Ok(None)
    }
}
