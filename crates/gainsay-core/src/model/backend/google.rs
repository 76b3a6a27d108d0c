//! The Gemini API, which `gemini/MODEL` names too.

use async_trait::async_trait;

use super::{Backend, BackendKind};
use crate::model::api::dialect::gemini::Gemini;
use crate::model::api::{AccessVariables, ModelFacts, Provider, Route, Server};

pub static BACKEND: Backend = Backend {
    name: "google",
    vendor: Some("google"),
    tiers: Some(["gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-3.1-pro-preview"]),
    kind: BackendKind::Api(&Google),
};

struct Google;

#[async_trait]
impl Provider for Google {
    fn access(&self) -> AccessVariables {
        AccessVariables {
            key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            key_header: Some("x-goog-api-key"),
            url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
            usual_url: Some("https://generativelanguage.googleapis.com"),
            ..AccessVariables::default()
        }
    }

    fn route(&self, server: &Server, model: &str) -> Route {
        let model = model.trim_start_matches("models/");
        Route {
            url: server.url("/v1beta", &format!("/models/{model}:generateContent")),
            dialect: &Gemini,
            mixes_tools_and_schema: true,
            may_truncate: !server.is_usual,
        }
    }

    async fn facts(&self, _: &Server, _: &str) -> ModelFacts {
        ModelFacts { context: Some(1_000_000), ..ModelFacts::default() }
    }
}
