//! Anthropic's API.

use async_trait::async_trait;

use super::{Backend, BackendKind};
use crate::model::api::dialect::messages::Messages;
use crate::model::api::{AccessVariables, ModelFacts, Provider, Route, Server};

pub static BACKEND: Backend = Backend {
    name: "anthropic",
    vendor: Some("anthropic"),
    tiers: Some(["claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"]),
    kind: BackendKind::Api(&Anthropic),
};

struct Anthropic;

#[async_trait]
impl Provider for Anthropic {
    fn access(&self) -> AccessVariables {
        AccessVariables {
            key_variables: &["ANTHROPIC_API_KEY"],
            key_header: Some("x-api-key"),
            token_variable: Some("ANTHROPIC_AUTH_TOKEN"),
            account_variables: &[("ANTHROPIC_WORKSPACE_ID", "anthropic-workspace-id")],
            headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
            url_variable: Some("ANTHROPIC_BASE_URL"),
            usual_url: Some("https://api.anthropic.com"),
        }
    }

    fn route(&self, server: &Server, _: &str) -> Route {
        let url = server.url("/v1", "/messages");
        Route {
            url,
            dialect: &Messages,
            mixes_tools_and_schema: true,
            may_truncate: !server.is_usual,
        }
    }

    async fn facts(&self, _: &Server, _: &str) -> ModelFacts {
        ModelFacts { context: Some(200_000), ..ModelFacts::default() }
    }
}
