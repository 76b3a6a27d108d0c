//! A provider's server: its address, its key, and single requests to it.

use std::convert::Infallible;
use std::time::Duration;

use futures::{TryStreamExt, stream};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap};
use reqwest::{Client, RequestBuilder, Url};
use serde_json::Value;
use sse_stream::SseByteStream;

use super::error_response::ErrorResponse;
use super::{AccessVariables, Route};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::http;
use crate::base::text::decode;
use crate::model::command::MAX_OUTPUT_BYTES;
use crate::model::provider_error::ProviderError;

pub struct Server {
    /// It may hold a key, so only its [`Server::origin`] is ever shown.
    pub base: Url,
    /// Whether it is the provider's own.
    pub is_usual: bool,
    pub environment: Environment,
    /// The headers of every request, with the key.
    headers: HeaderMap,
    key_variable: String,
    access: AccessVariables,
    client: Client,
}

/// Why a request brought no answer.
pub enum SendError {
    Refused(ErrorResponse),
    /// Nothing was sent.
    Unreachable(String),
    /// It was sent, and may be billed.
    Interrupted(String),
}

impl Server {
    /// `label` is the provider's name, and `url` that of `--base-url`.
    pub fn new(
        label: &str,
        access: AccessVariables,
        url: Option<&str>,
        environment: &Environment,
    ) -> Result<Self> {
        let set = access.url_variable.and_then(|name| Some((name, environment.get(name)?)));
        let given = url.map(|url| ("--base-url", url)).or(set);
        let (source, url) =
            given.or(access.usual_url.map(|url| (label, url))).ok_or_else(|| {
                let variable = access.url_variable.unwrap_or("base-url");
                Error::input(format!("{label} needs the address of its server"))
                    .with_hint(format!("pass --base-url, or set {variable}"))
            })?;
        let base = address(url.trim(), access.usual_url).ok_or_else(|| {
            Error::input(format!("{source} does not hold a server's address"))
                .with_hint("write it as in http://localhost:8080/v1")
        })?;

        let own_variable = format!("{}_API_KEY", label.to_uppercase().replace(['-', '.'], "_"));
        let key_variable = access.variable_in_use(environment);
        let key_variable = key_variable.or(access.key_variables.first().copied());
        let key_variable = key_variable.map_or(own_variable, Into::into);
        let mut headers = access.headers(&key_variable, environment)?;
        if !base.username().is_empty() {
            // A password in the address takes the same header.
            headers.remove(AUTHORIZATION);
        }
        let usual = access.usual_url.and_then(|url| Url::parse(url).ok());
        Ok(Self {
            is_usual: usual.is_some_and(|usual| usual.origin() == base.origin()),
            client: http::client(&base, environment)?,
            environment: environment.clone(),
            base,
            headers,
            key_variable,
            access,
        })
    }

    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// Whether it is certain that the server wants a key that we do not have.
    pub fn lacks_key(&self) -> bool {
        let mut key_headers = self.access.key_header.into_iter().chain([AUTHORIZATION.as_str()]);
        let has_key = key_headers.any(|name| self.headers.contains_key(name));
        !has_key && self.is_usual && !self.access.key_variables.is_empty()
    }

    pub fn login(&self) -> String {
        format!("set {} to a valid key", self.key_variable)
    }

    /// The variable to set, if a refusal asks whose account the request is for.
    pub fn account_variable(&self, error: &ProviderError) -> Option<&'static str> {
        let message = error.message.to_lowercase();
        let mut variables = self.access.account_variables.iter();
        variables.find(|(_, header)| message.contains(header)).map(|(variable, _)| *variable)
    }

    /// The address of `path`, under the folder `version` unless the base has that already.
    pub fn url(&self, version: &str, path: &str) -> Url {
        let base = self.base.path().trim_end_matches('/');
        let base = base.strip_suffix(path).unwrap_or(base);
        let mut url = self.base.clone();
        url.set_path(&format!("{}{version}{path}", base.strip_suffix(version).unwrap_or(base)));
        url
    }

    /// Asks the server about its models. The result is null if that fails or takes long.
    pub async fn query_models(&self, url: Url, body: Option<&Value>) -> Value {
        let request = self.send(self.request(url, body), |_| None);
        let answer = tokio::time::timeout(Duration::from_secs(5), request).await;
        answer.ok().and_then(Result::ok).unwrap_or_default()
    }

    /// Asks for a model's reply. One that is streamed is returned as if it had come whole.
    pub async fn ask(&self, route: &Route, body: &Value) -> Result<Value, SendError> {
        let mut request = self.request(route.url.clone(), Some(body));
        for &(name, value) in route.dialect.headers() {
            request = request.header(name, value);
        }
        self.send(request, |events| route.dialect.assemble(events)).await
    }

    fn request(&self, url: Url, body: Option<&Value>) -> RequestBuilder {
        let Some(body) = body else { return self.client.get(url) };
        self.client.post(url).header(CONTENT_TYPE, "application/json").body(body.to_string())
    }

    async fn send(
        &self,
        request: RequestBuilder,
        assemble: impl FnOnce(Vec<Value>) -> Option<Value>,
    ) -> Result<Value, SendError> {
        let send_error = |error: reqwest::Error| {
            let cause = http::cause(&error);
            if error.is_connect() {
                SendError::Unreachable(cause)
            } else {
                SendError::Interrupted(cause)
            }
        };
        let mut response =
            http::send(request.headers(self.headers.clone())).await.map_err(send_error)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(send_error)? {
            bytes.extend(chunk);
            if bytes.len() > MAX_OUTPUT_BYTES {
                return Err(SendError::Interrupted(format!(
                    "it sent over {} MiB",
                    MAX_OUTPUT_BYTES >> 20
                )));
            }
        }
        let (status, headers) = (response.status(), response.headers());
        let kind = headers.get(CONTENT_TYPE).map_or(&[][..], |kind| kind.as_bytes());
        let body = match serde_json::from_slice(&bytes) {
            Ok(body) => body,
            Err(_) if status.is_success() && kind.starts_with(b"text/event-stream") => {
                let cut_off =
                    || SendError::Interrupted("its stream broke off before the end".into());
                events(&bytes).await.and_then(assemble).ok_or_else(cut_off)?
            }
            Err(_) => decode(&bytes).into(),
        };
        match ErrorResponse::read(status, headers, &body) {
            Some(response) => Err(SendError::Refused(response)),
            None => Ok(body),
        }
    }
}

/// The data of server-sent events. What is not JSON is kept as text.
async fn events(bytes: &[u8]) -> Option<Vec<Value>> {
    let events = SseByteStream::new(stream::iter([Ok::<_, Infallible>(bytes)]));
    let events: Vec<_> = events.try_collect().await.ok()?;
    let data = events.into_iter().filter_map(|event| event.data);
    Some(data.map(|data| serde_json::from_str(&data).unwrap_or_else(|_| data.into())).collect())
}

/// An address as people write it. A bare host is on plain HTTP, as `OLLAMA_HOST` has it.
fn address(text: &str, usual: Option<&str>) -> Option<Url> {
    if text.contains("://") {
        return Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    }
    let mut url = Url::parse(&format!("http://{text}")).ok()?;
    let usual_port = usual.and_then(|usual| Url::parse(usual).ok()?.port());
    // With no port at all, a public server is meant, and its key must not travel in the clear.
    url.set_port(Some(url.port().or(usual_port)?)).ok()?;
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_host_needs_a_port_of_its_own_or_its_providers() {
        let read = |text, usual| address(text, usual).map(String::from);
        assert_eq!(read("box", Some("http://localhost:11434")).unwrap(), "http://box:11434/");
        assert_eq!(read("localhost:8080/v1", None).unwrap(), "http://localhost:8080/v1");
        assert_eq!([read("llm.test/v1", None), read("ftp://llm.test", None)], [None, None]);
    }
}
