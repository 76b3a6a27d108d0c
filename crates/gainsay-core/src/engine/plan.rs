//! All that the journal needs to carry a run out again.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::project::Project;
use super::stored_runs::from_stored;
use super::{shared_dismissals, tried_settings};
use crate::base::error::{Error, ErrorKind, Result};
use crate::domain::dismissal::Dismissal;
use crate::domain::steering::Steering;
use crate::git::{Destination, Pinned, Target};
use crate::settings::{Commands, ModelSettings, REPOSITORY_FILE, Settings};
use crate::snapshot::Snapshot;

/// The input that only one command has. A plan stores it without knowing its type.
pub trait CommandInput: Serialize + DeserializeOwned {
    /// The command's name in the journal.
    const COMMAND: &'static str;
}

/// The commits, settings and input of a run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    /// `"COMMAND"` or `{"COMMAND": INPUT}`. It is null until [`Self::set_input`] is called.
    #[serde(default)]
    pub(crate) job: Value,
    pub root: PathBuf,
    /// Where the user typed the command.
    pub folder: PathBuf,
    pub pinned: Pinned,
    pub settings: Settings,
    pub models: ModelSettings,
    pub shared_dismissals: Vec<Dismissal>,
    /// What the repository's settings tried to set, and may not.
    pub ignored_settings: Vec<String>,
    /// What the run takes from an earlier one that it continues, in its command's own shape.
    #[serde(default)]
    pub(crate) earlier: Option<Value>,
    /// Where fixes belong, if the pinned code is on a branch or in the working tree.
    #[serde(default)]
    pub home: Option<Destination>,
    /// The run that started this one, and that is resumed in its place.
    #[serde(default)]
    pub parent: Option<String>,
    #[serde(default)]
    pub steering: Steering,
}

impl Plan {
    /// Pins a target, narrowed to `path` if one is given, and works out the settings.
    pub fn new(
        project: &Project,
        target: &Target,
        path: Option<&Path>,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<(Self, Snapshot)> {
        let scope = path.map(|path| project.scope_of(path)).transpose()?.flatten();
        let pinned = project.repository.pin(target, scope)?;
        let (mut plan, snapshot) = Self::of_pinned(project, pinned, chosen, defaults)?;
        plan.home = project.repository.destination_of(target, &plan.pinned.head)?;
        Ok((plan, snapshot))
    }

    /// Works out the settings for commits that are pinned already.
    pub fn of_pinned(
        project: &Project,
        pinned: Pinned,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<(Self, Snapshot)> {
        let snapshot = Snapshot::open(project.repository.clone(), pinned.clone())?;
        let (mut settings, ignored) = settings_in_force(Some(&snapshot), chosen, defaults)?;
        for path in &mut settings.lend {
            *path = project.folder_to_lend(path)?;
        }
        let plan = Self {
            job: Value::Null,
            root: project.root().to_owned(),
            folder: project.folder.clone(),
            home: None,
            parent: None,
            pinned,
            models: settings.models(),
            settings: settings.without_models(),
            shared_dismissals: shared_dismissals::on_base(&snapshot)?,
            ignored_settings: ignored,
            earlier: None,
            steering: Steering::default(),
        };
        Ok((plan, snapshot))
    }

    /// Opens the pinned commits again, in the repository where the plan was made.
    pub fn snapshot(&self, project: &Project) -> Result<Snapshot> {
        Snapshot::open(project.repository_at(&self.root)?, self.pinned.clone())
    }

    /// The pull request or the branch that the head is the latest commit of, if that is known.
    pub(super) fn branch(&self, project: &Project) -> Result<Option<String>> {
        Ok(match (&self.pinned.pull_request, &self.home) {
            (Some(pull_request), _) => Some(pull_request.address.clone()),
            (None, Some(Destination::WorkingTree)) => project.repository.branch()?,
            // A detached head is one stranger's commit now, and another's later.
            (None, Some(home)) => home.branch().filter(|name| *name != "HEAD").map(str::to_owned),
            (None, None) => None,
        })
    }

    /// The name of the command that the run carries out. It is empty if none has been set.
    pub fn command(&self) -> &str {
        match &self.job {
            Value::Object(tagged) => tagged.keys().next().map_or("", String::as_str),
            bare => bare.as_str().unwrap_or_default(),
        }
    }

    /// Whether the run carries out the command that takes a `T`.
    pub fn is<T: CommandInput>(&self) -> bool {
        self.command() == T::COMMAND
    }

    /// The command's input, or `None` if the run carries out another command.
    pub fn input<T: CommandInput>(&self) -> Result<Option<T>> {
        self.is::<T>().then(|| from_stored(self.job[T::COMMAND].clone())).transpose()
    }

    /// Makes this a plan for the command that takes `input`.
    pub fn set_input<T: CommandInput>(&mut self, input: &T) -> Result<()> {
        self.job = match to_stored(input)? {
            Value::Null => T::COMMAND.into(),
            input => json!({ T::COMMAND: input }),
        };
        Ok(())
    }

    pub fn earlier<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.earlier.clone().map(from_stored).transpose()
    }

    pub fn set_earlier(&mut self, earlier: Option<&impl Serialize>) -> Result<()> {
        self.earlier = earlier.map(to_stored).transpose()?;
        Ok(())
    }

    /// What the report has to say about the settings, the forge and the target.
    pub fn limitations(&self) -> impl Iterator<Item = String> {
        let ignored =
            |key| format!("`{key}` in {REPOSITORY_FILE} was ignored: a repository may not set it");
        let of_forge = self.pinned.pull_request.iter().flat_map(|pull| pull.limitations.clone());
        self.ignored_settings.iter().map(ignored).chain(of_forge).chain(self.pinned.warning.clone())
    }
}

/// The settings in force, and the names of those that the repository may not make.
pub fn settings_in_force(
    snapshot: Option<&Snapshot>,
    chosen: Settings,
    defaults: Settings,
) -> Result<(Settings, Vec<String>)> {
    let file =
        snapshot.map(|snapshot| snapshot.trusted_file(REPOSITORY_FILE)).transpose()?.flatten();
    let name = format!("{REPOSITORY_FILE} of the base commit");
    let (mut repository, ignored) = Settings::parse_untrusted(&file.unwrap_or_default(), &name)?;
    if repository.commands() == Commands::default()
        && let Some(tried) = snapshot.and_then(|it| tried_settings::commands(&it.repository))
    {
        repository = tried.over(repository);
    }
    let repository = repository.yielding_to(&chosen, &defaults);
    Ok((chosen.over(repository).over(defaults), ignored))
}

fn to_stored(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|error| {
        Error::new(ErrorKind::Journal, format!("the run cannot be stored: {error}"))
    })
}
