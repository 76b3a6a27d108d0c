//! OpenRouter, which tells each model's price and context.

use async_trait::async_trait;

use super::{Backend, BackendKind, openai};
use crate::model::api::dialect::chat::Chat;
use crate::model::api::{AccessVariables, ModelFacts, Provider, Route, Server};
use crate::settings::{Dollars, Price};

pub static BACKEND: Backend = Backend {
    name: "openrouter",
    vendor: None,
    tiers: Some([
        "anthropic/claude-haiku-5.5",
        "anthropic/claude-sonnet-5.5",
        "anthropic/claude-opus-5.5",
    ]),
    kind: BackendKind::Api(&OpenRouter),
};

struct OpenRouter;

#[async_trait]
impl Provider for OpenRouter {
    fn access(&self) -> AccessVariables {
        AccessVariables {
            key_variables: &["OPENROUTER_API_KEY"],
            url_variable: Some("OPENROUTER_BASE_URL"),
            usual_url: Some("https://openrouter.ai/api/v1"),
            ..AccessVariables::default()
        }
    }

    fn route(&self, server: &Server, _: &str) -> Route {
        let url = server.url("/v1", "/chat/completions");
        Route { url, dialect: &Chat::OpenRouter, mixes_tools_and_schema: false, may_truncate: true }
    }

    async fn facts(&self, server: &Server, model: &str) -> ModelFacts {
        let list = server.query_models(server.url("/v1", "/models"), None).await;
        let entry = openai::entry(&list, model);
        // Its prices are text, for one token.
        let dollars =
            |name: &str| Dollars::new(entry["pricing"][name].as_str()?.parse::<f64>().ok()? * 1e6);
        let price = dollars("prompt").zip(dollars("completion")).map(|(input, output)| {
            let (cached, cache_write) = (dollars("input_cache_read"), dollars("input_cache_write"));
            Price { input, output, cached, cache_write }
        });
        ModelFacts {
            context: entry["context_length"].as_u64(),
            output_limit: entry["top_provider"]["max_completion_tokens"].as_u64(),
            price,
        }
    }
}
