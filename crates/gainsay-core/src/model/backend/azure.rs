//! Azure OpenAI. A model's name is that of its deployment.

use async_trait::async_trait;

use super::{Backend, BackendKind, openai};
use crate::model::api::dialect::chat::Chat;
use crate::model::api::{AccessVariables, ModelFacts, Provider, Route, Server};

pub static BACKEND: Backend =
    Backend { name: "azure", vendor: Some("openai"), tiers: None, kind: BackendKind::Api(&Azure) };

struct Azure;

#[async_trait]
impl Provider for Azure {
    fn access(&self) -> AccessVariables {
        AccessVariables {
            key_variables: &["AZURE_OPENAI_API_KEY"],
            key_header: Some("api-key"),
            token_variable: Some("AZURE_OPENAI_AD_TOKEN"),
            url_variable: Some("AZURE_OPENAI_ENDPOINT"),
            ..AccessVariables::default()
        }
    }

    /// The portal shows the resource's address and whole addresses of requests. Any of them will do.
    fn route(&self, server: &Server, model: &str) -> Route {
        let mut url = server.base.clone();
        let path = format!("{}/", url.path().trim_end_matches('/'));
        let (root, rest) = path.rsplit_once("/openai/").unwrap_or((path.trim_end_matches('/'), ""));
        let has_version = url.query_pairs().any(|(name, _)| name == "api-version");
        let version = server.environment.get("OPENAI_API_VERSION").filter(|_| !has_version);

        let is_dated = has_version || version.is_some();
        if !is_dated || rest.starts_with("v1/") || rest.starts_with("responses") {
            url.set_path(&format!("{root}/openai/v1/responses"));
            let others = server.base.query_pairs().filter(|(name, _)| name != "api-version");
            url.query_pairs_mut().clear().extend_pairs(others);
            if url.query() == Some("") {
                url.set_query(None);
            }
            return openai::responses(url);
        }
        url.set_path(&format!("{root}/openai/deployments/{model}/chat/completions"));
        url.query_pairs_mut().extend_pairs(version.map(|version| ("api-version", version)));
        Route { url, dialect: &Chat::OpenAi, mixes_tools_and_schema: true, may_truncate: false }
    }

    async fn facts(&self, _: &Server, model: &str) -> ModelFacts {
        openai::official_facts(model)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_address_that_the_portal_shows_leads_to_the_deployment() {
        let dated = "/openai/deployments/d/chat/completions?api-version=2025-04-01";
        for (base, version, expected) in [
            ("/", "", "/openai/v1/responses"),
            ("/gateway/openai", "", "/gateway/openai/v1/responses"),
            ("/openai/v1/", "2025-04-01", "/openai/v1/responses"),
            ("/openai/responses?api-version=2025-04-01", "", "/openai/v1/responses"),
            ("", "2025-04-01", dated),
            (dated, "2024-10-21", dated),
        ] {
            let environment = [("OPENAI_API_VERSION", version)].into_iter().collect();
            let base = format!("http://box{base}");
            let server = Server::new("azure", Azure.access(), Some(&base), &environment).unwrap();
            assert_eq!(Azure.route(&server, "d").url.as_str(), format!("http://box{expected}"));
        }
    }
}
