//! OpenAI's API, and any server that speaks its protocol.

use async_trait::async_trait;
use reqwest::Url;
use serde_json::Value;

use super::{Backend, BackendKind};
use crate::model::api::dialect::chat::Chat;
use crate::model::api::dialect::responses::Responses;
use crate::model::api::{AccessVariables, ModelFacts, Provider, Route, Server};
use crate::model::provider_error::ProviderError;

pub static BACKEND: Backend = Backend {
    name: "openai",
    vendor: None,
    tiers: Some(["gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra"]),
    kind: BackendKind::Api(&OpenAi { is_official: true }),
};

/// A server under a name of the user's own. It never gets OpenAI's key.
pub static COMPATIBLE: Backend = Backend {
    name: "compatible",
    vendor: None,
    tiers: None,
    kind: BackendKind::Api(&OpenAi { is_official: false }),
};

struct OpenAi {
    is_official: bool,
}

#[async_trait]
impl Provider for OpenAi {
    fn access(&self) -> AccessVariables {
        if !self.is_official {
            return AccessVariables::default();
        }
        AccessVariables {
            key_variables: &["OPENAI_API_KEY"],
            account_variables: &[
                ("OPENAI_ORG_ID", "openai-organization"),
                ("OPENAI_PROJECT_ID", "openai-project"),
            ],
            headers_variable: Some("OPENAI_CUSTOM_HEADERS"),
            url_variable: Some("OPENAI_BASE_URL"),
            usual_url: Some("https://api.openai.com/v1"),
            ..AccessVariables::default()
        }
    }

    fn route(&self, server: &Server, _: &str) -> Route {
        if server.is_usual {
            return responses(url(server, "/responses"));
        }
        Route {
            url: url(server, "/chat/completions"),
            dialect: &Chat::Plain,
            // A local server holds every token to the schema, so that no tool can be called.
            mixes_tools_and_schema: false,
            may_truncate: true,
        }
    }

    /// A gateway may pass on OpenAI's advice to use the Responses API.
    fn other_route(&self, server: &Server, error: &ProviderError) -> Option<Route> {
        error.message.contains("/responses").then(|| responses(url(server, "/responses")))
    }

    async fn facts(&self, server: &Server, model: &str) -> ModelFacts {
        if server.is_usual {
            return official_facts(model);
        }
        let list = server.query_models(url(server, "/models"), None).await;
        let entry = entry(&list, model);
        let fields = ["/max_model_len", "/context_length", "/context_window", "/meta/n_ctx"];
        let context = fields.iter().find_map(|field| entry.pointer(field)?.as_u64());
        let assumed = || gpt_version(model).and_then(|_| official_facts(model).context);
        ModelFacts { context: context.or_else(assumed), ..ModelFacts::default() }
    }
}

pub(super) fn responses(url: Url) -> Route {
    Route { url, dialect: &Responses, mixes_tools_and_schema: true, may_truncate: false }
}

/// The context of an OpenAI model, by its name: the API does not report it.
pub(super) fn official_facts(model: &str) -> ModelFacts {
    let context = if gpt_version(model) >= Some(5) { 272_000 } else { 128_000 };
    ModelFacts { context: Some(context), ..ModelFacts::default() }
}

/// A model in a server's list. A server with one model answers to any name.
pub(super) fn entry<'a>(list: &'a Value, model: &str) -> &'a Value {
    match list["data"].as_array().map_or(&[][..], Vec::as_slice) {
        [only] => only,
        several => several.iter().find(|entry| entry["id"] == model).unwrap_or(&Value::Null),
    }
}

/// An address with a path of its own is taken as it is. One with none gets the usual `/v1`.
fn url(server: &Server, path: &str) -> Url {
    let mut url = server.base.clone();
    let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
    url.set_path(&format!("{}{path}", if base.is_empty() { "/v1" } else { base }));
    url
}

fn gpt_version(model: &str) -> Option<u32> {
    model.strip_prefix("gpt-")?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::environment::Environment;

    #[test]
    fn openai_itself_gets_responses_and_any_other_server_chat_completions() {
        for (base, expected) in [
            (None, "https://api.openai.com/v1/responses"),
            (Some("http://box:8080"), "http://box:8080/v1/chat/completions"),
            (Some("http://box/api/v3/"), "http://box/api/v3/chat/completions"),
            (Some("http://box/v1/chat/completions"), "http://box/v1/chat/completions"),
        ] {
            let provider = OpenAi { is_official: true };
            let server = Server::new("openai", provider.access(), base, &Environment::default());
            assert_eq!(provider.route(&server.unwrap(), "m").url.as_str(), expected);
        }
    }

    #[test]
    fn version_is_read_from_a_name() {
        let names = ["gpt-4o-mini", "gpt-5.10", "gpt-6-luna", "gpt-oss-20b"];
        assert_eq!(names.map(gpt_version), [Some(4), Some(5), Some(6), None]);
    }
}
