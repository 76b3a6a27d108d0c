//! Ollama.

use async_trait::async_trait;
use reqwest::Url;
use serde_json::json;

use super::{Backend, BackendKind};
use crate::model::api::{AccessVariables, ModelFacts, Provider, Route, Server, dialect};

pub static BACKEND: Backend =
    Backend { name: "ollama", vendor: None, tiers: None, kind: BackendKind::Api(&Ollama) };

/// Ollama sets memory aside for all the context that is asked for, so a model's full one is too much.
const USUAL_CONTEXT: u64 = 32_768;

struct Ollama;

#[async_trait]
impl Provider for Ollama {
    fn access(&self) -> AccessVariables {
        AccessVariables {
            url_variable: Some("OLLAMA_HOST"),
            usual_url: Some("http://127.0.0.1:11434"),
            ..AccessVariables::default()
        }
    }

    fn route(&self, server: &Server, _: &str) -> Route {
        let dialect = &dialect::ollama::Ollama;
        Route {
            url: url(server, "chat"),
            dialect,
            mixes_tools_and_schema: false,
            may_truncate: true,
        }
    }

    async fn facts(&self, server: &Server, model: &str) -> ModelFacts {
        let shown = server.query_models(url(server, "show"), Some(&json!({"model": model}))).await;
        let mut facts = shown["model_info"].as_object().into_iter().flatten();
        let trained = facts.find(|(name, _)| name.ends_with(".context_length"));
        let context = trained.and_then(|(_, tokens)| tokens.as_u64());
        ModelFacts {
            context: context.map(|tokens| tokens.min(USUAL_CONTEXT)),
            ..ModelFacts::default()
        }
    }
}

/// The address of an endpoint. Users may have given that of Ollama's OpenAI-like API.
fn url(server: &Server, endpoint: &str) -> Url {
    let mut url = server.base.clone();
    let root = url.path().trim_end_matches('/').trim_end_matches("/v1").trim_end_matches("/api");
    url.set_path(&format!("{root}/api/{endpoint}"));
    url
}
