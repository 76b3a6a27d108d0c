//! Models behind an HTTP API. They read further through the look-ups in [`tools`].

mod access;
mod capabilities;
mod conversation;
pub mod dialect;
mod error_response;
mod server;
mod tools;
mod truncation;

use std::sync::Mutex;

use async_trait::async_trait;
use reqwest::Url;

pub use access::AccessVariables;
pub use server::Server;

use self::capabilities::Capabilities;
use self::conversation::Conversation;
use self::dialect::Dialect;
use super::context_size::ContextSize;
use super::provider_error::ProviderError;
use super::{Call, Model, ModelError, Profile};
use crate::base::error::Error;
use crate::settings::Price;

/// What is particular to one provider.
#[async_trait]
pub trait Provider: Sync {
    fn access(&self) -> AccessVariables;

    fn route(&self, server: &Server, model: &str) -> Route;

    /// Another route, if a refusal points to one.
    fn other_route(&self, _: &Server, _: &ProviderError) -> Option<Route> {
        None
    }

    /// What is known of a model, or what its server reports at no cost.
    async fn facts(&self, server: &Server, model: &str) -> ModelFacts;
}

/// Where requests go, and in what form.
#[derive(Clone)]
pub struct Route {
    pub url: Url,
    pub dialect: &'static dyn Dialect,
    /// Whether a model can call tools while held to a schema, on a server that accepts both.
    pub mixes_tools_and_schema: bool,
    /// Whether the server might drop part of a long prompt without a word.
    pub may_truncate: bool,
}

#[derive(Default)]
pub struct ModelFacts {
    pub context: Option<u64>,
    pub output_limit: Option<u64>,
    pub price: Option<Price>,
}

/// One model of a provider.
pub struct ApiModel {
    profile: Profile,
    provider: &'static dyn Provider,
    server: Server,
    model: String,
    context_size: ContextSize,
    /// Features that the server refuses are removed here, so that no later call asks for them.
    capabilities: Mutex<Capabilities>,
}

impl ApiModel {
    pub(super) fn new(
        profile: Profile,
        provider: &'static dyn Provider,
        server: Server,
        model: String,
        context_size: ContextSize,
    ) -> Self {
        let route = provider.route(&server, &model);
        let capabilities = Mutex::new(Capabilities::new(route, context_size.output));
        Self { profile, provider, server, model, context_size, capabilities }
    }
}

#[async_trait]
impl Model for ApiModel {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn setup_error(&self) -> Option<Error> {
        let error = || Error::input(format!("{} has no key", self.profile.name));
        self.server.lacks_key().then(|| error().with_hint(self.server.login()))
    }

    async fn ask(&self, call: Call<'_>) -> Result<String, ModelError> {
        if let Some(setup_error) = self.setup_error() {
            return Err(ModelError::Unusable(format!("{setup_error}; {}", self.server.login())));
        }
        let capabilities = self.capabilities.lock().expect("no holder panics").clone();
        Conversation::new(self, capabilities, call).run().await
    }
}
