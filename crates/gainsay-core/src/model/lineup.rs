//! Which model plays which role.

mod casting;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use self::casting::Casting;
use super::backend::{self, Choice};
use super::command::Command;
use super::{Dollars, Metering, Model, ModelSettings, Profile, Tier, detect, keys};
use crate::domain::digest;
use crate::domain::secrets::{KnownSecrets, MASK};
use crate::environment::Environment;
use crate::error::{Error, Result};

/// The role that gets another vendor's model, when the user has two and names none.
const CRITIC: &str = "critic";

pub struct Lineup {
    /// The settings with every choice made, so that a resumed run gets the same models.
    pub settled: ModelSettings,
    /// By their names in `settled`.
    models: BTreeMap<String, Box<dyn Model>>,
    /// The name of the model for all other roles.
    usual: Option<String>,
    /// The keys that were written into `--base-url`, `--agent` or a variable's address.
    keys: KnownSecrets,
    was_detected: bool,
}

impl Lineup {
    /// `folder` is where the user typed the command.
    pub fn choose(
        settings: &ModelSettings,
        folder: &Path,
        environment: &Environment,
    ) -> Result<Self> {
        super::wait_for(Self::cast(settings, folder, environment))
    }

    async fn cast(
        settings: &ModelSettings,
        folder: &Path,
        environment: &Environment,
    ) -> Result<Self> {
        let mut casting = Casting::new(settings, environment);
        let mut roles = settings.roles.clone();
        let named = settings.model.as_deref().filter(|&spec| Tier::alone(spec).is_none());
        let was_detected = named.is_none() && settings.agent.is_none();
        for (flag, text) in [("--agent", &settings.agent), ("--base-url", &settings.base_url)] {
            if text.as_ref().is_some_and(|text| text.contains(MASK)) {
                return Err(Error::input(format!("{flag} held a key, which was not stored"))
                    .with_hint("give the first command again: it goes on where the run stopped"));
            }
        }

        let usual = match (&settings.agent, named) {
            (Some(command), _) => {
                keys::learn_command(&mut casting.keys, command);
                let command = Command::new(command, folder, environment, &casting.keys)?;
                Some(casting.admit("--agent", command))
            }
            (None, Some("none")) => None,
            (None, Some(spec)) => Some(casting.cast(spec).await?),
            (None, None) if settings.base_url.is_some() => {
                return Err(Error::input("--base-url needs the name of a model on that server")
                    .with_hint("add --model openai/MODEL, or another PROVIDER/MODEL"));
            }
            (None, None) => {
                let at_hand = detect::at_hand(settings, environment).await;
                let tier = settings.model.as_deref().and_then(Tier::alone).unwrap_or(Tier::Mid);
                let at_tier = |found: &Choice| format!("{}:{tier}", found.label);
                let other = at_hand.iter().find(|it| it.vendor() != at_hand[0].vendor());
                if let Some(other) = other {
                    roles.entry(CRITIC.to_owned()).or_insert_with(|| at_tier(other));
                }
                match at_hand.first() {
                    Some(first) => Some(casting.cast(&at_tier(first)).await?),
                    None => None,
                }
            }
        };
        if let Some(usual) = &usual {
            for (role, spec) in roles {
                casting.cast_role(role, &spec, usual).await?;
            }
        }
        Ok(casting.finish(usual, was_detected))
    }

    /// The model for a role, unless the run has none.
    pub fn model_for(&self, role: &str) -> Option<&dyn Model> {
        let name = self.settled.roles.get(role).or(self.usual.as_ref())?;
        self.models.get(name).map(AsRef::as_ref)
    }

    /// Refuses a cap on cost that could not be kept. What it returns is for the user to know.
    pub fn check_cap(&self, cap: Option<Dollars>) -> Result<Option<String>> {
        let profiles = self.models.values().map(|model| model.profile());
        let mut caveat = None;
        for Profile { name, price, metering, .. } in
            profiles.filter(|it| cap.is_some() && !it.answers_later)
        {
            let refusal = |why| Error::input(format!("--max-cost cannot be kept: {name} {why}"));
            match (metering, price) {
                (Metering::None, _) => {
                    return Err(refusal("does not say what it spends").with_hint("use --max-calls"));
                }
                (Metering::EachRequest | Metering::TokensAfterCall, None) => {
                    return Err(refusal("has an unknown price").with_hint(format!(
                        "use --max-calls, or give its dollars per million tokens under [prices] \
                         in your own settings: \"{name}\" = {{ input = 3, output = 15 }}"
                    )));
                }
                (Metering::EachRequest, Some(_)) => {}
                _ => {
                    caveat = Some(format!(
                        "{name} tells what it spent only afterwards: it gets one call at a time, \
                         and the last one may pass --max-cost"
                    ));
                }
            }
        }
        Ok(caveat)
    }

    /// What is certain to keep some role from answering. It may start a program, but no call.
    pub fn obstacle(&self) -> Option<Error> {
        if self.usual.is_none() && self.was_detected {
            let error = Error::input("no model was found");
            return Some(error.with_hint("set up one of those below, or use --model host"));
        }
        self.models.values().find_map(|model| model.obstacle())
    }

    /// The keys that only the lineup knows of.
    pub fn keys(&self) -> &KnownSecrets {
        &self.keys
    }

    /// What determines the answers, as part of a run's identity.
    pub fn identity(&self) -> String {
        let ModelSettings { model, agent, base_url, roles, servers, .. } = &self.settled;
        digest([format!("{model:?} {agent:?} {base_url:?} {roles:?} {servers:?}")])
    }

    /// One line for the user, before the first call.
    pub fn announcement(&self) -> String {
        let describe = |name: &String| {
            let server = self.settled.servers.get(backend::label(name));
            let at = server.filter(|_| name.contains('/')).map(|it| format!(" at {it}"));
            format!("{}{}", self.models[name].profile().name, at.unwrap_or_default())
        };
        let Some(usual) = &self.usual else { return "no model".to_owned() };
        let how = if self.was_detected { " (detected)" } else { "" };
        let mut roles =
            self.settled.roles.iter().map(|(role, name)| format!("; {role}: {}", describe(name)));
        format!("model: {}{how}{}", describe(usual), roles.join(""))
    }
}
