//! Turns the names of models into models, and records each choice for a resumed run.

use std::collections::BTreeMap;

use super::ChosenModels;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::secrets::KnownSecrets;
use crate::model::api::{ApiModel, ModelFacts, Provider, Server};
use crate::model::backend::{self, BackendKind, ModelChoice};
use crate::model::context_size::ContextSize;
use crate::model::host::HostModel;
use crate::model::program::{AgentModel, Program};
use crate::model::{Metering, Model, Profile, keys};
use crate::settings::{ModelSettings, Tier, back_end_of};

/// The context of a model whose server does not report one. Most have at least this.
const ASSUMED_CONTEXT: u64 = 32_768;

/// Builds [`ChosenModels`], one model at a time.
pub struct Resolver<'a> {
    /// The settings as the user gave them, or as a stored run has them.
    given: &'a ModelSettings,
    environment: &'a Environment,
    /// The choices that have been made so far.
    resolved: ModelSettings,
    models: BTreeMap<String, Box<dyn Model>>,
    /// The label of the back end that `--base-url` belongs to.
    at_base_url: Option<String>,
    pub keys: KnownSecrets,
}

impl<'a> Resolver<'a> {
    pub fn new(given: &'a ModelSettings, environment: &'a Environment) -> Self {
        let mut keys = environment.secrets();
        for (name, value) in environment.iter() {
            keys::learn_headers(&mut keys, &name.to_string_lossy(), &value.to_string_lossy());
        }
        given.base_url.iter().for_each(|url| keys::learn_address(&mut keys, url));
        let spec =
            given.model.as_deref().filter(|_| given.base_url.is_some() && given.agent.is_none());
        let at_base_url = spec.map(|spec| back_end_of(spec).to_owned());
        let resolved = ModelSettings::default();
        Self { given, environment, resolved, models: BTreeMap::new(), at_base_url, keys }
    }

    pub fn add(&mut self, name: &str, model: impl Model + 'static) -> String {
        self.models.insert(name.to_owned(), Box::new(model));
        name.to_owned()
    }

    /// Makes the model that `spec` names, and returns its full name.
    pub async fn resolve(&mut self, spec: &str) -> Result<String> {
        if spec == "host" {
            return Ok(self.add(spec, HostModel::new()));
        }
        let any_label = self.at_base_url.as_deref();
        let choice = ModelChoice::parse(spec, any_label, self.given, self.environment)?;
        match choice.backend.kind {
            _ if self.models.contains_key(&choice.name()) => Ok(choice.name()),
            BackendKind::Program(program) => self.resolve_program(choice, program),
            BackendKind::Api(provider) => self.resolve_api(choice, provider).await,
        }
    }

    pub async fn resolve_role(
        &mut self,
        role: &str,
        spec: &str,
        default_model: &str,
    ) -> Result<()> {
        let spec = match Tier::alone(spec) {
            Some(tier) => self.at_tier(default_model, tier),
            None => Some(spec.to_owned()),
        };
        let Some(spec) = spec else { return Ok(()) };
        let name = self.resolve(&spec).await;
        let in_role = |error: Error| {
            let named = Error::input(format!("`{role}` under [roles]: {error}"));
            error.hint().into_iter().fold(named, Error::with_hint)
        };
        let name = name.map_err(in_role)?;
        if name != default_model {
            self.resolved.roles.insert(role.to_owned(), name);
        }
        Ok(())
    }

    pub fn finish(mut self, default_model: Option<String>, was_detected: bool) -> ChosenModels {
        let hide = |text: &Option<String>| text.as_ref().map(|text| self.keys.hide(text));
        self.resolved.agent = hide(&self.given.agent);
        if self.given.agent.is_none() {
            self.resolved.model = Some(default_model.clone().unwrap_or("none".to_owned()));
            self.resolved.base_url = hide(&self.given.base_url).filter(|_| default_model.is_some());
        }
        ChosenModels {
            resolved: self.resolved,
            models: self.models,
            default_model,
            keys: self.keys,
            was_detected,
        }
    }

    /// The name of a tier's model at the back end of the `default_model`, if the same vendor has one there.
    fn at_tier(&self, default_model: &str, tier: Tier) -> Option<String> {
        let label = back_end_of(default_model);
        let parse = |spec: &str| ModelChoice::parse(spec, None, self.given, self.environment).ok();
        let spec = format!("{label}:{tier}");
        let own_tiers = self.given.tiers.get(label);
        if own_tiers.is_some_and(|tiers| tiers.contains_key(&tier)) {
            return Some(spec);
        }
        if own_tiers.is_none() && self.at_base_url.is_some() {
            return None;
        }
        // A back end may serve many vendors, while its tiers are the models of only one.
        let (default_model, other) = (parse(default_model)?, parse(&spec)?);
        (other.vendor().is_some() && other.vendor() == default_model.vendor()).then_some(spec)
    }

    fn resolve_program(
        &mut self,
        choice: ModelChoice,
        program: &'static dyn Program,
    ) -> Result<String> {
        let name = choice.name();
        let mut profile = self.profile(&name, &ModelFacts::default())?.0;
        profile.metering = program.info().metering;
        // A program manages its own context, unless the settings give its size.
        if !self.resolved.context.contains_key(&name) {
            profile.packet_bytes = Profile::FULL_PACKET;
        }
        keys::learn_settings(&mut self.keys, &program.login_settings(self.environment));
        let base_url = self.base_url(&choice).map(Into::into);
        let (model, environment) = (choice.model, self.environment.clone());
        let agent = AgentModel {
            profile,
            name: choice.backend.name,
            program,
            model,
            base_url,
            environment,
        };
        Ok(self.add(&name, agent))
    }

    async fn resolve_api(
        &mut self,
        choice: ModelChoice,
        provider: &'static dyn Provider,
    ) -> Result<String> {
        let (name, label) = (choice.name(), &choice.label);
        let server =
            Server::new(label, provider.access(), self.base_url(&choice), self.environment)?;
        keys::learn_address(&mut self.keys, server.base.as_str());
        let origin = server.origin();
        if let Some(was) = self.given.servers.get(label).filter(|&was| *was != origin) {
            let variable = provider.access().url_variable.unwrap_or("--base-url");
            return Err(Error::input(format!("this run began with {name} at {was}, not {origin}"))
                .with_hint(format!("set {variable} as it was, or start a new review")));
        }
        self.resolved.servers.insert(label.clone(), origin);

        let is_resolved =
            self.given.servers.contains_key(label) && self.given.context.contains_key(&name);
        let facts = if is_resolved || server.lacks_key() {
            ModelFacts::default()
        } else {
            provider.facts(&server, &choice.model).await
        };
        let (profile, context_size) = self.profile(&name, &facts)?;
        let profile = Profile { caches_prefix: true, metering: Metering::EachRequest, ..profile };
        Ok(self.add(&name, ApiModel::new(profile, provider, server, choice.model, context_size)))
    }

    /// A model's price and size, from the settings or else from `facts`. Both are recorded.
    fn profile(&mut self, name: &str, facts: &ModelFacts) -> Result<(Profile, ContextSize)> {
        let given = self.given;
        let price = backend::setting(&given.prices, name).or(facts.price);
        let context = backend::setting(&given.context, name).or(facts.context);
        let limit = backend::setting(&given.output_limit, name);
        let mut context_size = ContextSize::new(name, context.unwrap_or(ASSUMED_CONTEXT), limit)?;
        if let (None, Some(most @ 1..)) = (limit, facts.output_limit) {
            context_size.output = context_size.output.min(most);
        }
        self.resolved.prices.extend(price.map(|price| (name.to_owned(), price)));
        if let Some(context) = context {
            self.resolved.context.insert(name.to_owned(), context);
        }
        if context.or(limit).is_some() {
            self.resolved.output_limit.insert(name.to_owned(), context_size.output);
        }
        Ok((
            Profile { packet_bytes: context_size.packet_bytes(), price, ..Profile::named(name) },
            context_size,
        ))
    }

    fn base_url(&self, choice: &ModelChoice) -> Option<&'a str> {
        self.given.base_url.as_deref().filter(|_| self.at_base_url.as_ref() == Some(&choice.label))
    }
}
