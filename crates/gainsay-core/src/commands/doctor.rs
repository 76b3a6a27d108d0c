//! Looks at what a review needs, and says how to mend what is wrong. No model is asked.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::init::{trial, views};
use crate::base::environment::is_token_variable;
use crate::base::error::{Error, Result};
use crate::ecosystem;
use crate::engine::plan::settings_in_force;
use crate::engine::planned_run::usable_models;
use crate::engine::project::Project;
use crate::forge::{ForgeKind, KINDS};
use crate::model::{Availability, detect_backends};
use crate::sandbox::{NoDeclarations, Sandbox};
use crate::settings::Settings;
use crate::snapshot::Snapshot;

/// A suite that takes longer than this is left to `gainsay init`.
const TEST_TIME: Duration = Duration::from_secs(30);

/// The state of one thing that gainsay can use.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    pub area: Area,
    pub name: String,
    pub health: Health,
    pub detail: String,
    /// What the user can do to repair or install it.
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Area {
    Models,
    Sandbox,
    Tests,
    Forges,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Health {
    /// It was run, and works.
    Ok,
    /// It is there, and was not tried.
    Found,
    Broken,
    Absent,
}

/// Checks the models, the sandbox, the test commands and the forges.
///
/// `chosen` and `defaults` are as for [`Project::review`].
pub async fn doctor(
    project: &Project,
    chosen: Settings,
    defaults: Settings,
) -> Result<Vec<Diagnosis>> {
    let snapshot = project.last_commit()?;
    let (settings, _) = settings_in_force(snapshot.as_ref(), chosen, defaults)?;

    let mut all = diagnose_models(project, &settings)?;
    all.push(diagnose_sandbox(project, &settings).await);
    all.extend(diagnose_tests(project, &settings, snapshot).await?);
    for kind in KINDS {
        all.push(diagnose_forge(project, kind).await);
    }
    let secrets = project.environment.secrets();
    for diagnosis in &mut all {
        diagnosis.detail = secrets.mask(&diagnosis.detail);
    }
    Ok(all)
}

fn diagnose_models(project: &Project, settings: &Settings) -> Result<Vec<Diagnosis>> {
    let models = settings.models();
    let chosen = Diagnosis::new(Area::Models, "chosen");
    let chosen = match usable_models(project, settings) {
        Ok(usable) => chosen.found(usable.announcement().trim_start_matches("model: ")),
        Err(error) => chosen.broken(&error),
    };
    let others = detect_backends(&models, &project.environment)?.into_iter().map(|status| {
        let diagnosis = Diagnosis::new(Area::Models, status.name);
        match status.availability {
            Availability::Ready(detail) => diagnosis.found(detail),
            Availability::Broken(error) => diagnosis.broken(&error),
            Availability::Absent(why) => {
                Diagnosis { health: Health::Absent, ..diagnosis.broken(&why) }
            }
        }
    });
    Ok([chosen].into_iter().chain(others).collect())
}

async fn diagnose_sandbox(project: &Project, settings: &Settings) -> Diagnosis {
    let diagnosis = Diagnosis::new(Area::Sandbox, "sandbox");
    let Some(options) = settings.sandbox_options() else {
        return diagnosis.absent("no code is run", "leave out --no-run");
    };
    let (lenders, declared) = (ecosystem::lenders(), Arc::new(NoDeclarations));
    match Sandbox::open(&options, project.root(), &project.environment, lenders, declared).await {
        Ok(sandbox) if sandbox.name() == "none" => {
            diagnosis.absent("code runs unconfined", "leave out --sandbox none")
        }
        Ok(sandbox) => diagnosis.ok(format!("{} passed its self-test", sandbox.name())),
        // The reason already ends with what the user can do.
        Err(why) => diagnosis.broken(&Error::input(why)),
    }
}

/// Runs the suites of the last commit in the sandbox, if that is quick.
async fn diagnose_tests(
    project: &Project,
    settings: &Settings,
    snapshot: Option<Snapshot>,
) -> Result<Vec<Diagnosis>> {
    let diagnosis = || Diagnosis::new(Area::Tests, "command");
    let suites =
        snapshot.as_ref().map(|it| trial::suites(it, &settings.commands())).unwrap_or_default();
    let Some(snapshot) = snapshot.filter(|_| !suites.is_empty()).map(Arc::new) else {
        return Ok(vec![diagnosis().absent("none was found in HEAD", "run `gainsay init`")]);
    };
    let untried = |why: &str| {
        suites.iter().map(|suite| diagnosis().found(format!("{}: {why}", suite.command))).collect()
    };
    if settings.sandbox_options().is_none() {
        return Ok(untried("not run"));
    }
    let run = trial::run(project, &snapshot, settings, Arc::new(|_| {}));
    let Ok(trial) = tokio::time::timeout(TEST_TIME, run).await else {
        return Ok(untried("too long to wait for; `gainsay init` runs it"));
    };
    let diagnose = |suite: &trial::SuiteTrial| {
        let detail = format!("{}: {}", suite.command, views::outcome(suite));
        match suite.problem {
            None => diagnosis().ok(detail),
            Some(_) => diagnosis().broken(&Error::input(detail).with_hint("run `gainsay init`")),
        }
    };
    Ok(trial?.suites.iter().map(diagnose).collect())
}

async fn diagnose_forge(project: &Project, kind: &ForgeKind) -> Diagnosis {
    let diagnosis = Diagnosis::new(Area::Forges, kind.name);
    match kind.any_token(&project.environment).await {
        Ok(Some(token)) if is_token_variable(token.source) => {
            diagnosis.found(format!("{} is set", token.source))
        }
        Ok(Some(token)) => diagnosis.found(format!("{} is logged in", token.source)),
        Ok(None) => diagnosis.absent("no token", format!("export {}=TOKEN", kind.token_variable())),
        Err(error) => diagnosis.broken(&error),
    }
}

impl Diagnosis {
    fn new(area: Area, name: &str) -> Self {
        Self { area, name: name.into(), health: Health::Ok, detail: String::new(), remedy: None }
    }

    fn ok(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    fn found(self, detail: impl Into<String>) -> Self {
        Self { health: Health::Found, ..self.ok(detail) }
    }

    fn broken(self, error: &Error) -> Self {
        let remedy = error.hint().map(Into::into);
        Self { health: Health::Broken, detail: error.to_string(), remedy, ..self }
    }

    fn absent(self, detail: &str, remedy: impl Into<String>) -> Self {
        Self { health: Health::Absent, detail: detail.into(), remedy: Some(remedy.into()), ..self }
    }
}
