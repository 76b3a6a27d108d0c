//! Models behind an HTTP API. They read further through the look-ups in [`tools`].

mod conversation;
mod cut;
pub mod dialect;
mod server;
mod tools;

use std::sync::Mutex;

use async_trait::async_trait;
use reqwest::Url;

pub use server::Server;

use self::conversation::Conversation;
use self::dialect::Dialect;
use super::fault::{Cause, Fault};
use super::settings::Room;
use super::{Call, Model, ModelError, Price, Profile};
use crate::error::Error;

/// What is particular to one provider.
#[async_trait]
pub trait Provider: Sync {
    fn access(&self) -> Access;

    fn route(&self, server: &Server, model: &str) -> Route;

    /// Another route, if a refusal points to one.
    fn detour(&self, _: &Server, _model: &str, _: &Fault) -> Option<Route> {
        None
    }

    /// What is known of a model, or what its server tells for free.
    async fn facts(&self, server: &Server, model: &str) -> Facts;
}

/// The variables that the provider's own tools use.
pub struct Access {
    /// With none, the key is in the variable `NAME_API_KEY`, and may be left out.
    pub key_variables: &'static [&'static str],
    /// The header that takes the key as it is. With none, it is a bearer token.
    pub key_header: Option<&'static str>,
    pub url_variable: Option<&'static str>,
    pub usual_url: Option<&'static str>,
}

/// Where requests go, and in what form.
#[derive(Clone)]
pub struct Route {
    pub url: Url,
    pub dialect: &'static dyn Dialect,
    /// Whether a model can call tools while its answer is held to a schema.
    pub mixes_tools_and_schema: bool,
    /// Whether the server might drop part of a long prompt without a word.
    pub may_cut: bool,
}

#[derive(Default)]
pub struct Facts {
    pub context: Option<u64>,
    pub output_limit: Option<u64>,
    pub price: Option<Price>,
}

/// One model of a provider.
pub struct Api {
    profile: Profile,
    provider: &'static dyn Provider,
    server: Server,
    model: String,
    room: Room,
    /// It narrows as the server turns things down, so that no later call asks for them.
    abilities: Mutex<Abilities>,
}

#[derive(Clone)]
struct Abilities {
    route: Route,
    tools: bool,
    schema: bool,
}

impl Api {
    pub(super) fn new(
        profile: Profile,
        provider: &'static dyn Provider,
        server: Server,
        model: String,
        room: Room,
    ) -> Self {
        let route = provider.route(&server, &model);
        let abilities = Mutex::new(Abilities { route, tools: true, schema: true });
        Self { profile, provider, server, model, room, abilities }
    }

    /// What is left to try after a refusal of something that a review can do without.
    fn narrowed(&self, had: &Abilities, fault: &Fault) -> Option<Abilities> {
        let detour = self.provider.detour(&self.server, &self.model, fault);
        let message = fault.message.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| message.contains(word));
        if let Some(route) = detour.filter(|route| route.url != had.route.url) {
            Some(Abilities { route, ..had.clone() })
        } else if had.schema && names(&["format", "schema", "grammar"]) {
            Some(Abilities { schema: false, ..had.clone() })
        } else if had.tools && names(&["tool", "function call"]) {
            Some(Abilities { tools: false, ..had.clone() })
        } else {
            None
        }
    }
}

#[async_trait]
impl Model for Api {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn obstacle(&self) -> Option<Error> {
        let error = || Error::input(format!("{} has no key", self.profile.name));
        self.server.lacks_key().then(|| error().with_hint(self.server.login()))
    }

    async fn ask(&self, call: Call<'_>) -> Result<String, ModelError> {
        let name = &self.profile.name;
        if let Some(obstacle) = self.obstacle() {
            return Err(ModelError::Unusable(format!("{obstacle}; {}", self.server.login())));
        }
        let mut abilities = self.abilities.lock().expect("no holder panics").clone();
        loop {
            let (fault, cause) = match Conversation::new(self, &abilities, call).run().await? {
                Ok(text) => return Ok(text),
                Err(refusal) => refusal,
            };
            let is_about_the_request = cause == Cause::Other;
            let narrowed = is_about_the_request.then(|| self.narrowed(&abilities, &fault));
            let explain = || fault.explain(cause, name, &self.server.login());
            abilities = narrowed.flatten().ok_or_else(explain)?;
            self.abilities.lock().expect("no holder panics").clone_from(&abilities);
        }
    }
}
