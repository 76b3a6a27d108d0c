//! A provider's server: its address, its key, and single requests to it.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, Method, Url};
use serde_json::Value;

use super::Access;
use crate::domain::text::decode;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::http;
use crate::model::command::MAX_OUTPUT_BYTES;
use crate::model::fault::{Cause, Fault};

pub struct Server {
    /// It may hold a key, so only its [`Server::origin`] is ever shown.
    pub base: Url,
    /// Whether it is the provider's own.
    pub is_usual: bool,
    pub environment: Environment,
    key: Option<String>,
    key_variable: String,
    access: Access,
    client: Client,
}

/// Why a request brought no answer.
pub enum Setback {
    /// The server said no, and perhaps when to come back.
    Refused { fault: Fault, cause: Cause, wait: Option<Duration> },
    /// Nothing was sent.
    Unreachable(String),
    /// It was sent, and may be billed.
    Broken(String),
}

impl Server {
    /// `label` is the provider's name, and `url` that of `--base-url`.
    pub fn new(
        label: &str,
        access: Access,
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
        let names = access.key_variables;
        let key_variable = names.iter().find(|name| environment.get(name).is_some());
        let key_variable = key_variable.or(names.first()).map_or(own_variable, |&it| it.into());
        let key = environment.get(&key_variable).map(|key| key.trim().to_owned());
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            let error = Error::input(format!("{key_variable} holds characters that no key has"));
            return Err(error.with_hint("copy the key again"));
        }
        let usual = access.usual_url.and_then(|url| Url::parse(url).ok());
        Ok(Self {
            is_usual: usual.is_some_and(|usual| usual.origin() == base.origin()),
            client: http::client(&base, environment)?,
            environment: environment.clone(),
            base,
            key,
            key_variable,
            access,
        })
    }

    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// Whether it is certain that the server wants a key that we do not have.
    pub fn lacks_key(&self) -> bool {
        self.key.is_none() && self.is_usual && !self.access.key_variables.is_empty()
    }

    pub fn login(&self) -> String {
        format!("set {} to a valid key", self.key_variable)
    }

    /// The address of `path`, under the folder `version` unless the base has that already.
    pub fn url(&self, version: &str, path: &str) -> Url {
        let base = self.base.path().trim_end_matches('/');
        let base = base.strip_suffix(path).unwrap_or(base);
        let mut url = self.base.clone();
        url.set_path(&format!("{}{version}{path}", base.strip_suffix(version).unwrap_or(base)));
        url
    }

    /// What the server tells about its models. It is null unless that comes quickly.
    pub async fn inquire(&self, url: Url, body: Option<&Value>) -> Value {
        let answer = tokio::time::timeout(Duration::from_secs(5), self.send(url, &[], body)).await;
        answer.ok().and_then(Result::ok).unwrap_or_default()
    }

    pub async fn send(
        &self,
        url: Url,
        headers: &[(&str, &str)],
        body: Option<&Value>,
    ) -> Result<Value, Setback> {
        let mut request = match body {
            Some(body) => (self.client.request(Method::POST, url))
                .header(CONTENT_TYPE, "application/json")
                .body(body.to_string()),
            None => self.client.get(url),
        };
        request = match (&self.key, self.access.key_header) {
            (Some(key), Some(header)) => request.header(header, key),
            // A password in the address takes the same header.
            (Some(key), None) if self.base.username().is_empty() => request.bearer_auth(key),
            _ => request,
        };
        let request = headers.iter().fold(request, |it, &(name, value)| it.header(name, value));

        let setback = |error: reqwest::Error| match error.is_connect() {
            true => Setback::Unreachable(http::cause(&error)),
            false => Setback::Broken(http::cause(&error)),
        };
        let mut response = request.send().await.map_err(setback)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(setback)? {
            bytes.extend(chunk);
            if bytes.len() > MAX_OUTPUT_BYTES {
                return Err(Setback::Broken(format!(
                    "it sent over {} MiB",
                    MAX_OUTPUT_BYTES >> 20
                )));
            }
        }
        let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| decode(&bytes).into());
        match refusal(response.status(), response.headers(), &body) {
            Some(refusal) => Err(refusal),
            None => Ok(body),
        }
    }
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

fn refusal(status: reqwest::StatusCode, headers: &HeaderMap, body: &Value) -> Option<Setback> {
    let error = &body["error"];
    if status.is_success() && error.is_null() {
        return None;
    }
    // A gateway that has begun its answer puts the status in the body.
    let status =
        if status.is_success() { error["code"].as_u64() } else { Some(status.as_u16().into()) };
    let message =
        [&error["message"], error, &body["message"], body].into_iter().find_map(Value::as_str);
    let mut message = message.map_or_else(|| body.to_string(), str::to_owned);
    for detail in [&error["code"], &error["metadata"]["raw"]].into_iter().filter_map(Value::as_str)
    {
        message += &format!(" ({detail})");
    }
    if matches!(status, Some(300..400)) {
        message = "it points to another address, to which no key is sent; check --base-url".into();
    }
    let (fault, wait) = (Fault::new(status, &message), retry_after(headers, error));
    // Google words a limit per minute just as one per day, and only its details differ.
    let per_minute = error["details"].to_string().contains("PerMinute") && wait.is_some();
    let per_minute = per_minute && !error["details"].to_string().contains("PerDay");
    let cause = if per_minute { Cause::Busy } else { fault.cause() };
    Some(Setback::Refused { fault, cause, wait })
}

fn retry_after(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    let header = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok());
    let detail = || error["details"].as_array()?.iter().find_map(|it| it["retryDelay"].as_str());
    http::retry_after(header.or_else(detail)?.trim().trim_end_matches('s'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn wait_is_read_from_seconds_a_date_or_the_details() {
        let wait = |text: &str| {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]);
            retry_after(&headers, &Value::Null).map(|it| it.as_secs_f64())
        };
        let texts = ["2", "0.5", "Sun, 06 Nov 1994 08:49:37 GMT", "-1", "nan", "soon"];
        assert_eq!(texts.map(wait), [Some(2.0), Some(0.5), Some(0.0), None, None, None]);
        let error = json!({"details": [{}, {"retryDelay": "7s"}]});
        assert_eq!(retry_after(&HeaderMap::new(), &error), Some(Duration::from_secs(7)));
    }

    #[test]
    fn quota_per_minute_is_waited_for_and_one_per_day_is_not() {
        let cause = |quota: &str| {
            let details = json!([{"violations": [{"quotaId": quota}]}, {"retryDelay": "7s"}]);
            let body = json!({"error": {"message": "Past your current quota", "details": details}});
            match refusal(reqwest::StatusCode::TOO_MANY_REQUESTS, &HeaderMap::new(), &body) {
                Some(Setback::Refused { cause, .. }) => Some(cause),
                _ => None,
            }
        };
        assert_eq!(
            ["TokensPerMinute", "RequestsPerDay"].map(cause),
            [Some(Cause::Busy), Some(Cause::Credit)]
        );
    }

    #[test]
    fn bare_host_needs_a_port_of_its_own_or_its_providers() {
        let read = |text, usual| address(text, usual).map(String::from);
        assert_eq!(read("box", Some("http://localhost:11434")).unwrap(), "http://box:11434/");
        assert_eq!(read("localhost:8080/v1", None).unwrap(), "http://localhost:8080/v1");
        assert_eq!([read("llm.test/v1", None), read("ftp://llm.test", None)], [None, None]);
    }
}
