//! Looks at what a review needs, and says how to mend what is wrong. No model is asked.

use serde::Serialize;

use super::Project;
use crate::domain::change::Side;
use crate::error::{Error, Result};
use crate::forge::{KINDS, Kind, is_token_variable};
use crate::model::{Lineup, Presence, survey};
use crate::repo::Snapshot;
use crate::runner;
use crate::sandbox::Sandbox;
use crate::settings::Settings;

/// Programs that test commands start, and that no project brings along.
const TOOLCHAINS: [&str; 5] = ["cargo", "go", "make", "node", "npm"];

/// How things stand with one thing that gainsay can use.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    pub area: Area,
    pub name: String,
    pub health: Health,
    pub detail: String,
    /// What mends it, or provides it.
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
    Ok,
    Broken,
    Absent,
}

#[doc(hidden)]
impl Project {
    /// `chosen` and `defaults` are as for [`Project::review`].
    pub async fn doctor(&self, chosen: Settings, defaults: Settings) -> Result<Vec<Diagnosis>> {
        let snapshot = self.last_commit()?;
        let (settings, _) = super::plan::settings(snapshot.as_ref(), chosen, defaults)?;

        let mut all = self.models(&settings)?;
        all.push(self.sandbox(&settings).await);
        all.extend(self.tests(&settings, snapshot.as_ref()));
        for kind in KINDS {
            all.push(self.forge(kind).await);
        }
        let secrets = self.environment.secrets();
        all.iter_mut().for_each(|it| it.detail = secrets.mask(&it.detail));
        Ok(all)
    }

    fn models(&self, settings: &Settings) -> Result<Vec<Diagnosis>> {
        let models = settings.models();
        let lineup = Lineup::choose(&models, &self.folder, &self.environment);
        let chosen = Diagnosis::new(Area::Models, "chosen");
        let chosen = match lineup.and_then(|it| it.check_cap(settings.max_cost).map(|_| it)) {
            Err(error) => chosen.broken(&error),
            Ok(lineup) => match lineup.obstacle() {
                Some(error) => chosen.broken(&error),
                None => chosen.ok(lineup.announcement().trim_start_matches("model: ")),
            },
        };
        let others = survey(&models, &self.environment)?.into_iter().map(|sighting| {
            let diagnosis = Diagnosis::new(Area::Models, sighting.name);
            match sighting.presence {
                Presence::Ready(detail) => diagnosis.ok(detail),
                Presence::Broken(error) => diagnosis.broken(&error),
                Presence::Absent(why) => {
                    Diagnosis { health: Health::Absent, ..diagnosis.broken(&why) }
                }
            }
        });
        Ok([chosen].into_iter().chain(others).collect())
    }

    async fn sandbox(&self, settings: &Settings) -> Diagnosis {
        let diagnosis = Diagnosis::new(Area::Sandbox, "sandbox");
        let Some(options) = settings.sandbox_options() else {
            return diagnosis.absent("no code is run", "leave out --no-run");
        };
        match Sandbox::open(&options, self.root(), &self.environment).await {
            Ok(sandbox) if sandbox.name() == "none" => {
                diagnosis.absent("code runs unconfined", "leave out --sandbox none")
            }
            Ok(sandbox) => diagnosis.ok(format!("{} passed its self-test", sandbox.name())),
            // The reason ends with the ways out.
            Err(why) => diagnosis.broken(&Error::input(why)),
        }
    }

    /// No command is run.
    fn tests(&self, settings: &Settings, snapshot: Option<&Snapshot>) -> Vec<Diagnosis> {
        let commands = test_commands(settings, snapshot);
        if commands.is_empty() {
            let none = Diagnosis::new(Area::Tests, "command");
            return vec![none.absent("none was found in HEAD", "pass --test-command CMD")];
        }
        let is_missing = |name: &&str| {
            TOOLCHAINS.contains(name) && self.environment.find_program(name).is_none()
        };
        let diagnose = |(source, command): (_, String)| {
            let diagnosis = Diagnosis::new(Area::Tests, source);
            let mut programs = command.split("&&").filter_map(|it| it.split_whitespace().next());
            let Some(missing) = programs.find(is_missing) else { return diagnosis.ok(&command) };
            let error = Error::input(format!("{command}: `{missing}` is not on PATH"));
            diagnosis
                .broken(&error.with_hint(format!("install {missing}, or pass --test-command CMD")))
        };
        commands.into_iter().map(diagnose).collect()
    }

    async fn forge(&self, kind: &Kind) -> Diagnosis {
        let diagnosis = Diagnosis::new(Area::Forges, kind.name);
        match kind.any_token(&self.environment).await {
            Ok(Some(token)) if is_token_variable(token.source) => {
                diagnosis.ok(format!("{} is set", token.source))
            }
            Ok(Some(token)) => diagnosis.ok(format!("{} is logged in", token.source)),
            Ok(None) => {
                diagnosis.absent("no token", format!("export {}=TOKEN", kind.token_variable()))
            }
            Err(error) => diagnosis.broken(&error),
        }
    }
}

/// The commands that a review would choose from, each with where it comes from.
fn test_commands(settings: &Settings, snapshot: Option<&Snapshot>) -> Vec<(&'static str, String)> {
    if let Some(command) = &settings.test_command {
        return vec![("given", command.clone())];
    }
    let ruled = settings.tests.iter().map(|rule| ("[[tests]]", rule.command.clone()));
    let covers_all = settings.tests.iter().any(|rule| rule.paths.is_empty());
    let detected = snapshot.filter(|_| !covers_all).into_iter().flat_map(|snapshot| {
        let read = |path: &str| snapshot.unmasked(Side::Head, path).ok().flatten();
        runner::detect(&Vec::from_iter(snapshot.paths(Side::Head)), &read)
    });
    ruled.chain(detected.map(|suite| ("detected", suite.command))).collect()
}

impl Diagnosis {
    fn new(area: Area, name: &str) -> Self {
        Self { area, name: name.into(), health: Health::Ok, detail: String::new(), remedy: None }
    }

    fn ok(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    fn broken(self, error: &Error) -> Self {
        let remedy = error.hint().map(Into::into);
        Self { health: Health::Broken, detail: error.to_string(), remedy, ..self }
    }

    fn absent(self, detail: &str, remedy: impl Into<String>) -> Self {
        Self { health: Health::Absent, detail: detail.into(), remedy: Some(remedy.into()), ..self }
    }
}
