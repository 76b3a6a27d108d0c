//! Which model plays which role.

mod resolver;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use self::resolver::Resolver;
use super::command::CommandModel;
use super::{Metering, Model, Profile, detect, keys};
use crate::base::digest;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::secrets::{KnownSecrets, MASK};
use crate::settings::{Dollars, ModelSettings, Tier, back_end_of};

/// The default has no model for any role.
#[derive(Default)]
pub struct ChosenModels {
    /// The settings with every choice made, so that a resumed run gets the same models.
    pub resolved: ModelSettings,
    /// The models, by their names in `resolved`.
    models: BTreeMap<String, Box<dyn Model>>,
    /// The name of the model for each role that has none of its own.
    default_model: Option<String>,
    /// The keys that were written into `--base-url`, `--agent` or a variable's address.
    keys: KnownSecrets,
    was_detected: bool,
}

impl ChosenModels {
    /// One model for every role.
    #[cfg(test)]
    pub fn only(model: impl Model + 'static) -> Self {
        let name = model.profile().name.clone();
        Self {
            resolved: ModelSettings::default(),
            models: BTreeMap::from([(name.clone(), Box::new(model) as Box<dyn Model>)]),
            default_model: Some(name),
            keys: KnownSecrets::default(),
            was_detected: false,
        }
    }

    /// `folder` is where the user typed the command.
    pub fn choose(
        settings: &ModelSettings,
        folder: &Path,
        environment: &Environment,
    ) -> Result<Self> {
        super::wait_for(Self::resolve(settings, folder, environment))
    }

    async fn resolve(
        settings: &ModelSettings,
        folder: &Path,
        environment: &Environment,
    ) -> Result<Self> {
        let mut resolver = Resolver::new(settings, environment);
        let named = settings.model.as_deref().filter(|&spec| Tier::alone(spec).is_none());
        let was_detected = named.is_none() && settings.agent.is_none();
        for (flag, text) in [("--agent", &settings.agent), ("--base-url", &settings.base_url)] {
            if text.as_ref().is_some_and(|text| text.contains(MASK)) {
                return Err(Error::input(format!("{flag} held a key, which was not stored"))
                    .with_hint("give the first command again: it goes on where the run stopped"));
            }
        }

        let default_model = match (&settings.agent, named) {
            (Some(command), _) => {
                keys::learn_command(&mut resolver.keys, command);
                let command = CommandModel::new(command, folder, environment, &resolver.keys)?;
                Some(resolver.add("--agent", command))
            }
            (None, Some("none")) => None,
            (None, Some(spec)) => Some(resolver.resolve(spec).await?),
            (None, None) if settings.base_url.is_some() => {
                return Err(Error::input("--base-url needs the name of a model on that server")
                    .with_hint("add --model openai/MODEL, or another PROVIDER/MODEL"));
            }
            (None, None) => {
                let available = detect::available(settings, environment).await;
                let tier = settings.model.as_deref().and_then(Tier::alone).unwrap_or(Tier::Mid);
                // Only the first is used, so that code goes to one vendor unless the user names more.
                match available.first() {
                    Some(first) => {
                        Some(resolver.resolve(&format!("{}:{tier}", first.label)).await?)
                    }
                    None => None,
                }
            }
        };
        if let Some(default_model) = &default_model {
            for (role, spec) in &settings.roles {
                resolver.resolve_role(role, spec, default_model).await?;
            }
        }
        Ok(resolver.finish(default_model, was_detected))
    }

    /// The model for a role, unless the run has none.
    pub fn model_for(&self, role: &str) -> Option<&dyn Model> {
        let name = self.resolved.roles.get(role).or(self.default_model.as_ref())?;
        self.models.get(name).map(AsRef::as_ref)
    }

    /// Refuses a cap on cost that could not be kept. It returns a warning if the cap may be passed.
    pub fn check_cap(&self, cap: Option<Dollars>) -> Result<Option<String>> {
        let profiles = self.models.values().map(|model| model.profile());
        let mut caveat = None;
        for Profile { name, price, metering, .. } in
            profiles.filter(|profile| cap.is_some() && !profile.answers_later)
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

    /// A problem that would keep some role from answering. This may start a program, but asks no model.
    pub fn setup_error(&self) -> Option<Error> {
        if self.default_model.is_none() && self.was_detected {
            let error = Error::input("no model was found");
            return Some(error.with_hint("set up one of those below, or use --model host"));
        }
        self.models.values().find_map(|model| model.setup_error())
    }

    /// The keys that were found in the models' addresses, commands and settings.
    pub fn keys(&self) -> &KnownSecrets {
        &self.keys
    }

    /// What determines the answers, as part of a run's identity.
    pub fn identity(&self) -> String {
        let ModelSettings { model, agent, base_url, roles, servers, .. } = &self.resolved;
        digest([format!("{model:?} {agent:?} {base_url:?} {roles:?} {servers:?}")])
    }

    /// One line for the user, before the first call.
    pub fn announcement(&self) -> String {
        let describe = |name: &String| {
            let server = self.resolved.servers.get(back_end_of(name));
            let at = server.filter(|_| name.contains('/')).map(|origin| format!(" at {origin}"));
            format!("{}{}", self.models[name].profile().name, at.unwrap_or_default())
        };
        let Some(default_model) = &self.default_model else { return "no model".to_owned() };
        let how = if self.was_detected { " (detected)" } else { "" };
        let mut roles =
            self.resolved.roles.iter().map(|(role, name)| format!("; {role}: {}", describe(name)));
        format!("model: {}{how}{}", describe(default_model), roles.join(""))
    }
}
