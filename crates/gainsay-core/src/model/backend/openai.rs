//! OpenAI's API, and any server that speaks its protocol.

use async_trait::async_trait;
use reqwest::Url;
use serde_json::Value;

use super::{Backend, Kind};
use crate::model::api::dialect::chat::Chat;
use crate::model::api::dialect::responses::Responses;
use crate::model::api::{Access, Facts, Provider, Route, Server};
use crate::model::fault::Fault;

pub static BACKEND: Backend = Backend {
    name: "openai",
    vendor: None,
    tiers: Some(["gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra"]),
    kind: Kind::Api(&OpenAi { is_itself: true }),
};

/// A server under a name of the user's own. It never gets OpenAI's key.
pub static COMPATIBLE: Backend = Backend {
    name: "compatible",
    vendor: None,
    tiers: None,
    kind: Kind::Api(&OpenAi { is_itself: false }),
};

struct OpenAi {
    is_itself: bool,
}

#[async_trait]
impl Provider for OpenAi {
    fn access(&self) -> Access {
        Access {
            key_variables: if self.is_itself { &["OPENAI_API_KEY"] } else { &[] },
            key_header: None,
            url_variable: self.is_itself.then_some("OPENAI_BASE_URL"),
            usual_url: self.is_itself.then_some("https://api.openai.com/v1"),
        }
    }

    fn route(&self, server: &Server, model: &str) -> Route {
        if server.is_usual {
            return responses(url(server, "/responses"), model);
        }
        let is_openais = gpt_version(model).is_some();
        Route {
            url: url(server, "/chat/completions"),
            dialect: if is_openais { &Chat::OpenAi } else { &Chat::Plain },
            // A local server holds every token to the schema, so that no tool can be called.
            mixes_tools_and_schema: is_openais,
            may_cut: true,
        }
    }

    /// A gateway to OpenAI passes on its advice.
    fn detour(&self, server: &Server, model: &str, fault: &Fault) -> Option<Route> {
        fault.message.contains("/responses").then(|| responses(url(server, "/responses"), model))
    }

    async fn facts(&self, server: &Server, model: &str) -> Facts {
        if server.is_usual || gpt_version(model).is_some() {
            return own_facts(model);
        }
        let list = server.inquire(url(server, "/models"), None).await;
        let entry = entry(&list, model);
        let fields = ["/max_model_len", "/context_length", "/context_window", "/meta/n_ctx"];
        let context = fields.iter().find_map(|field| entry.pointer(field)?.as_u64());
        Facts { context, ..Facts::default() }
    }
}

pub(super) fn responses(url: Url, model: &str) -> Route {
    let dialect = match gpt_version(model) >= Some((5, 6)) {
        true => &Responses { marks_prefix: true },
        false => &Responses { marks_prefix: false },
    };
    Route { url, dialect, mixes_tools_and_schema: true, may_cut: false }
}

pub(super) fn own_facts(model: &str) -> Facts {
    match gpt_version(model) >= Some((5, 0)) {
        true => Facts { context: Some(272_000), ..Facts::default() },
        false => Facts { context: Some(128_000), output_limit: Some(16_000), price: None },
    }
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

fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let version = model.strip_prefix("gpt-")?.split(char::is_alphabetic).next()?;
    let mut numbers = version.split('-').next()?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::environment::Environment;

    #[test]
    fn openai_itself_gets_responses_and_any_other_server_chat_completions() {
        for (base, expected) in [
            (None, "https://api.openai.com/v1/responses"),
            (Some("http://box:8080"), "http://box:8080/v1/chat/completions"),
            (Some("http://box/api/v3/"), "http://box/api/v3/chat/completions"),
            (Some("http://box/v1/chat/completions"), "http://box/v1/chat/completions"),
        ] {
            let provider = OpenAi { is_itself: true };
            let server = Server::new("openai", provider.access(), base, &Environment::default());
            assert_eq!(provider.route(&server.unwrap(), "m").url.as_str(), expected);
        }
    }

    #[test]
    fn version_is_read_from_a_name() {
        let names = ["gpt-4o-mini", "gpt-5.10", "gpt-6-luna", "gpt-oss-20b"];
        assert_eq!(names.map(gpt_version), [Some((4, 0)), Some((5, 10)), Some((6, 0)), None]);
    }
}
