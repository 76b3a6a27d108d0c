//! All that the journal needs to carry a run out again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Project, dismissals};
use crate::council::Agenda;
use crate::domain::dismissal::Dismissal;
use crate::error::Result;
use crate::fix::Order;
use crate::model::ModelSettings;
use crate::parallel;
use crate::repo::{Home, Pinned, Snapshot, Target};
use crate::review::Earlier;
use crate::settings::{REPOSITORY_FILE, Settings};
use crate::verify::Brief;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Plan {
    #[serde(default)]
    pub job: Job,
    pub root: PathBuf,
    /// Where the user typed the command.
    pub folder: PathBuf,
    pub pinned: Pinned,
    pub settings: Settings,
    pub models: ModelSettings,
    pub shared_dismissals: Vec<Dismissal>,
    /// What the repository's settings tried to set, and may not.
    pub ignored_settings: Vec<String>,
    /// What a review takes from the one that it continues.
    #[serde(default)]
    pub earlier: Option<Earlier>,
    /// Where fixes belong, if the pinned code is on a branch or in the working tree.
    #[serde(default)]
    pub home: Option<Home>,
    /// The fix whose `--until-clean` started this run.
    #[serde(default)]
    pub parent: Option<String>,
}

/// The command that a run carries out, with the input that only this command has.
#[derive(Clone, Default, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Job {
    #[default]
    Review,
    Council(Box<Agenda>),
    Verify(Box<Brief>),
    Fix(Box<Order>),
}

impl Project {
    /// Pins a target, narrowed to `path` if one is given, and settles the settings.
    pub(super) fn plan(
        &self,
        job: Job,
        target: &Target,
        path: Option<&Path>,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<(Plan, Snapshot)> {
        let scope = path.map(|path| self.scope_of(path)).transpose()?.flatten();
        let pinned = self.repository.pin(target, scope)?;
        let (repository, head) = (&self.repository, pinned.head.clone());
        let (planned, home) = parallel::join(
            || self.plan_pinned(job, pinned, chosen, defaults),
            || repository.home_of(target, &head),
        );
        let (plan, snapshot) = planned?;
        Ok((Plan { home: home?, ..plan }, snapshot))
    }

    pub(super) fn plan_pinned(
        &self,
        job: Job,
        pinned: Pinned,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<(Plan, Snapshot)> {
        let snapshot = Snapshot::open(self.repository.clone(), pinned.clone())?;
        let (settings, ignored) = settings(Some(&snapshot), chosen, defaults)?;
        let plan = Plan {
            job,
            root: self.root().to_owned(),
            folder: self.folder.clone(),
            home: None,
            parent: None,
            pinned,
            models: settings.models(),
            settings: settings.without_models(),
            shared_dismissals: dismissals::shared_on_base(&snapshot)?,
            ignored_settings: ignored.into_iter().map(str::to_owned).collect(),
            earlier: None,
        };
        Ok((plan, snapshot))
    }
}

impl Plan {
    /// What the report has to say about the settings and the forge.
    pub fn limitations(&self) -> impl Iterator<Item = String> {
        let ignored =
            |key| format!("`{key}` in {REPOSITORY_FILE} was ignored: a repository may not set it");
        let of_forge = self.pinned.pull_request.iter().flat_map(|pull| pull.limitations.clone());
        self.ignored_settings.iter().map(ignored).chain(of_forge)
    }
}

/// The settings in force, and the names of those that the repository may not make.
pub(super) fn settings(
    snapshot: Option<&Snapshot>,
    chosen: Settings,
    defaults: Settings,
) -> Result<(Settings, Vec<&'static str>)> {
    let file = snapshot.map(|it| it.trusted_file(REPOSITORY_FILE)).transpose()?.flatten();
    let (repository, ignored) = Settings::parse_untrusted(&file.unwrap_or_default())?;
    let repository = repository.yielding_to(&chosen, &defaults);
    Ok((chosen.over(repository).over(defaults), ignored))
}
