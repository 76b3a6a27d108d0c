//! Turns the names of models into models, and notes each choice that this takes.

use std::collections::BTreeMap;

use super::Lineup;
use crate::domain::secrets::KnownSecrets;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::model::api::{Api, Facts, Provider, Server};
use crate::model::backend::{self, Choice, Kind};
use crate::model::host::Host;
use crate::model::program::{Agent, Program};
use crate::model::settings::Room;
use crate::model::{Metering, Model, ModelSettings, Profile, Tier, keys};

/// For a server that does not tell. Most have at least this.
const ASSUMED_CONTEXT: u64 = 32_768;

pub struct Casting<'a> {
    given: &'a ModelSettings,
    environment: &'a Environment,
    settled: ModelSettings,
    models: BTreeMap<String, Box<dyn Model>>,
    /// The label of the back end that `--base-url` belongs to.
    at_base_url: Option<String>,
    pub keys: KnownSecrets,
}

impl<'a> Casting<'a> {
    pub fn new(given: &'a ModelSettings, environment: &'a Environment) -> Self {
        let mut keys = environment.secrets();
        given.base_url.iter().for_each(|url| keys::learn_address(&mut keys, url));
        let spec =
            given.model.as_deref().filter(|_| given.base_url.is_some() && given.agent.is_none());
        let at_base_url = spec.map(|spec| backend::label(spec).to_owned());
        let settled = ModelSettings::default();
        Self { given, environment, settled, models: BTreeMap::new(), at_base_url, keys }
    }

    pub fn admit(&mut self, name: &str, model: impl Model + 'static) -> String {
        self.models.insert(name.to_owned(), Box::new(model));
        name.to_owned()
    }

    /// Makes the model that `spec` names, and returns its full name.
    pub async fn cast(&mut self, spec: &str) -> Result<String> {
        if spec == "host" {
            return Ok(self.admit(spec, Host::new()));
        }
        let any_label = self.at_base_url.as_deref();
        let choice = Choice::parse(spec, any_label, self.given, self.environment)?;
        match choice.backend.kind {
            _ if self.models.contains_key(&choice.name()) => Ok(choice.name()),
            Kind::Program(program) => self.cast_program(choice, program),
            Kind::Api(provider) => self.cast_api(choice, provider).await,
        }
    }

    /// A tier stands for that of the `usual` model's back end, if it has tiers.
    pub async fn cast_role(&mut self, role: String, spec: &str, usual: &str) -> Result<()> {
        let label = backend::label(usual);
        let has_tiers = backend::ALL.iter().any(|it| it.name == label && it.tiers.is_some());
        let has_tiers =
            has_tiers && self.at_base_url.is_none() || self.given.tiers.contains_key(label);
        let name = match Tier::alone(spec) {
            Some(_) if !has_tiers => Ok(usual.to_owned()),
            Some(tier) => self.cast(&format!("{label}:{tier}")).await,
            None => self.cast(spec).await,
        };
        let in_role = |error: Error| {
            let named = Error::input(format!("`{role}` under [roles]: {error}"));
            error.hint().into_iter().fold(named, Error::with_hint)
        };
        let name = name.map_err(in_role)?;
        if name != usual {
            self.settled.roles.insert(role, name);
        }
        Ok(())
    }

    pub fn finish(mut self, usual: Option<String>, was_detected: bool) -> Lineup {
        let hide = |text: &Option<String>| text.as_ref().map(|text| self.keys.hide(text));
        self.settled.agent = hide(&self.given.agent);
        if self.given.agent.is_none() {
            self.settled.model = Some(usual.clone().unwrap_or("none".to_owned()));
            self.settled.base_url = hide(&self.given.base_url).filter(|_| usual.is_some());
        }
        Lineup { settled: self.settled, models: self.models, usual, keys: self.keys, was_detected }
    }

    fn cast_program(&mut self, choice: Choice, program: &'static dyn Program) -> Result<String> {
        let name = choice.name();
        let mut profile = self.profile(&name, &Facts::default())?.0;
        profile.metering = program.manual().metering;
        // A program sees to its own context, unless the user knows better.
        if !self.settled.context.contains_key(&name) {
            profile.packet_bytes = Profile::FULL_PACKET;
        }
        let base_url = self.base_url(&choice).map(Into::into);
        let (model, environment) = (choice.model, self.environment.clone());
        let agent =
            Agent { profile, name: choice.backend.name, program, model, base_url, environment };
        Ok(self.admit(&name, agent))
    }

    async fn cast_api(
        &mut self,
        choice: Choice,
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
        self.settled.servers.insert(label.clone(), origin);

        let is_settled =
            self.given.servers.contains_key(label) && self.given.context.contains_key(&name);
        let facts = match is_settled || server.lacks_key() {
            true => Facts::default(),
            false => provider.facts(&server, &choice.model).await,
        };
        let (profile, room) = self.profile(&name, &facts)?;
        let profile = Profile { caches_prefix: true, metering: Metering::EachRequest, ..profile };
        Ok(self.admit(&name, Api::new(profile, provider, server, choice.model, room)))
    }

    /// The settings outrank the back end's `facts`. Whichever is taken is settled.
    fn profile(&mut self, name: &str, facts: &Facts) -> Result<(Profile, Room)> {
        let given = self.given;
        let price = backend::setting(&given.prices, name).or(facts.price);
        let context = backend::setting(&given.context, name).or(facts.context);
        let limit = backend::setting(&given.output_limit, name);
        let mut room = Room::new(name, context.unwrap_or(ASSUMED_CONTEXT), limit)?;
        if let (None, Some(most @ 1..)) = (limit, facts.output_limit) {
            room.output = room.output.min(most);
        }
        self.settled.prices.extend(price.map(|price| (name.to_owned(), price)));
        if let Some(context) = context {
            self.settled.context.insert(name.to_owned(), context);
        }
        if context.or(limit).is_some() {
            self.settled.output_limit.insert(name.to_owned(), room.output);
        }
        Ok((Profile { packet_bytes: room.packet_bytes(), price, ..Profile::named(name) }, room))
    }

    fn base_url(&self, choice: &Choice) -> Option<&'a str> {
        self.given.base_url.as_deref().filter(|_| self.at_base_url.as_ref() == Some(&choice.label))
    }
}
