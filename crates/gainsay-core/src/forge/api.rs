//! Requests to a forge's API: the token, pages, rate limits, and refusals in plain words.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, LOCATION};
use reqwest::{Client, Method, Url};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Address, ForgeKind, Token, below};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::http;
use crate::base::secrets::KnownSecrets;
use crate::base::text::{clip, squeeze};

const ATTEMPTS: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(90);
const REQUEST_TIME: Duration = Duration::from_secs(120);
pub(super) const MAX_PAGES: u32 = 500;
const MAX_REPLY_BYTES: usize = 64 << 20;

pub struct Api {
    kind: &'static ForgeKind,
    server: Url,
    client: Client,
    token: Option<Token>,
    secrets: KnownSecrets,
}

pub type ApiResult<T> = std::result::Result<T, ApiError>;

/// A request that failed.
#[derive(Debug)]
pub struct ApiError {
    /// Absent if the server gave no answer that is about this request, as at a rate limit.
    pub status: Option<u16>,
    pub error: Error,
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: Value,
}

impl ApiError {
    /// Whether it is about what was sent, so that another request may well succeed.
    pub fn is_about_content(&self) -> bool {
        matches!(self.status, Some(400 | 409 | 413 | 422 | 500))
    }

    /// Whether the server has no such request, as an older one may not.
    pub fn is_unknown_request(&self) -> bool {
        matches!(self.status, Some(404 | 405))
    }

    /// The message and the way out, for a failure that is only warned of.
    pub fn with_its_hint(&self) -> String {
        let hint = self.error.hint().map_or(String::new(), |hint| format!("; {hint}"));
        format!("{}{hint}", self.error)
    }

    pub(super) fn new(status: Option<u16>, message: String) -> Self {
        Self { status, error: Error::new(ErrorKind::Forge, message) }
    }

    pub(super) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { error: self.error.with_hint(hint), ..self }
    }
}

impl From<ApiError> for Error {
    fn from(failure: ApiError) -> Self {
        failure.error
    }
}

impl Api {
    pub fn new(address: &Address, token: Option<Token>, environment: &Environment) -> Result<Self> {
        let Address { kind, server, .. } = address.clone();
        let client = http::client(&(kind.api)(&server), environment)?;
        Ok(Self { kind, server, client, token, secrets: environment.secrets() })
    }

    /// Reads one resource. `path` is below the API's root, and its parts are escaped already.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> ApiResult<T> {
        self.read(self.request_with_retries(Method::GET, self.url(path), None).await?.body)
    }

    pub async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Value,
    ) -> ApiResult<T> {
        self.read(self.request_with_retries(method, self.url(path), Some(body)).await?.body)
    }

    /// A GraphQL request, which tells of a refusal within a success.
    pub async fn graphql<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &str,
        variables: Value,
    ) -> ApiResult<T> {
        let request = json!({"query": query, "variables": variables});
        let mut answer: Map<String, Value> = self.send(Method::POST, path, request).await?;
        if let Some(error) = answer.get("errors").and_then(|errors| errors.get(0)) {
            let why = self.quote(error["message"].as_str().unwrap_or_default());
            let status = (error["type"] == "FORBIDDEN").then_some(403);
            let message = format!("{} answered: {why}", self.server.authority());
            return Err(ApiError::new(status, message));
        }
        self.read(answer.remove("data").unwrap_or_default())
    }

    /// Every page of a list. Pages are counted here: a link from the server could lead anywhere.
    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> ApiResult<Vec<T>> {
        let mut items = Vec::new();
        for page in 1..=MAX_PAGES {
            let mut url = self.url(path);
            url.query_pairs_mut().append_pair("page", &page.to_string());
            let mut response = self.request_with_retries(Method::GET, url, None).await?;
            let (before, body) = (items.len(), response.body.take());
            items.extend(self.read::<Option<Vec<T>>>(body)?.unwrap_or_default());
            if items.len() == before || !response.has_more_than(items.len()) {
                return Ok(items);
            }
        }
        Err(ApiError::new(None, format!("{path} has more than {MAX_PAGES} pages")))
    }

    fn url(&self, path: &str) -> Url {
        let root = below(&(self.kind.api)(&self.server), [""]);
        root.join(path).expect("the path is relative")
    }

    fn read<T: DeserializeOwned>(&self, body: Value) -> ApiResult<T> {
        serde_json::from_value(body).map_err(|error| {
            let (host, name) = (self.server.authority(), self.kind.name);
            let why = self.quote(&error.to_string());
            ApiError::new(None, format!("{host} does not answer as {name} does: {why}"))
        })
    }

    async fn request_with_retries(
        &self,
        method: Method,
        mut url: Url,
        body: Option<Value>,
    ) -> ApiResult<Response> {
        // A comment that seems to have failed may be there all the same.
        let can_repeat = method != Method::POST;
        for attempt in 1.. {
            let pause = Duration::from_millis(250 << attempt);
            let outcome = self.attempt(&method, &url, body.as_ref()).await;
            let wait = match &outcome {
                Ok(response) if (200..300).contains(&response.status) => return outcome,
                Ok(response) if response.is_rate_limit() => Some(response.wait().unwrap_or(pause)),
                Ok(response) if response.status < 500 => response.moved(&url, &method).map(|to| {
                    url = to;
                    Duration::ZERO
                }),
                _ => can_repeat.then_some(pause),
            };
            match wait.filter(|&wait| wait <= LONGEST_WAIT && attempt < ATTEMPTS) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Err(self.failure(&method, &url, &outcome?)),
            }
        }
        unreachable!("the last attempt returns")
    }

    async fn attempt(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> ApiResult<Response> {
        let mut request = self.client.request(method.clone(), url.clone()).timeout(REQUEST_TIME);
        if let Some(token) = &self.token {
            request = request.header(AUTHORIZATION, token.bearer());
        }
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
        }
        let unreachable = |error| {
            ApiError::new(
                None,
                format!("cannot reach {}: {}", url.authority(), http::cause(&error)),
            )
        };
        let mut response =
            http::send(request.header(ACCEPT, "application/json")).await.map_err(unreachable)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(ApiError::new(None, format!("{} sent too much", url.authority())));
            }
        }
        // A page that is not JSON must not pass for an empty list.
        let body = serde_json::from_slice(&bytes).unwrap_or(Value::String(String::new()));
        Ok(Response {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body,
        })
    }

    fn failure(&self, method: &Method, url: &Url, response: &Response) -> ApiError {
        let (host, status) = (url.authority(), response.status);
        if response.is_rate_limit() {
            let minutes = response.wait().map_or(1, |wait| wait.as_secs().div_ceil(60).max(1));
            let hint = match self.token {
                Some(_) => String::new(),
                None => format!(", or {}", self.kind.how_to_log_in(&self.server)),
            };
            return ApiError::new(None, format!("the rate limit of {host} is reached"))
                .with_hint(format!("try again in {minutes} min{hint}"));
        }
        let explanation = self.quote(&response.message());
        let message =
            format!("{host} answered {method} {} with {status} {explanation}", url.path());
        let failure = ApiError::new(Some(status), message);
        let needs = self.kind.permissions[usize::from(method != Method::GET)];
        let source = self.token.as_ref().map(|token| token.source);
        let hint = match (status, source) {
            (300..=399, _) => {
                "it points elsewhere, where no token is sent; use that address".into()
            }
            (404, None) => format!(
                "check the number; if the repository is private, {}",
                self.kind.how_to_log_in(&self.server)
            ),
            (401 | 403, None) => self.kind.how_to_log_in(&self.server),
            (401, Some(source)) => format!("the token from {source} is wrong or has expired"),
            (403, Some(source)) => format!("the token from {source} needs {needs}"),
            (404, Some(source)) => {
                format!("check the number, and that the token from {source} has {needs}")
            }
            _ => return failure,
        };
        failure.with_hint(hint)
    }

    /// Masks and shortens a server's words, which may repeat the token.
    fn quote(&self, text: &str) -> String {
        let text = self.token.as_ref().map_or(text.to_owned(), |token| token.hide(text));
        clip(&squeeze(&self.secrets.mask(&text)), 400).into_owned()
    }
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
    }

    fn has_more_than(&self, items: usize) -> bool {
        let total = self.header("x-total-count").and_then(|total| total.parse().ok());
        self.header("link").is_some_and(|links| links.contains("rel=\"next\""))
            || self.header("x-next-page").is_some()
            || total.is_some_and(|total: usize| total > items)
    }

    /// Whether a rate limit is reached, for which GitHub also uses 403.
    fn is_rate_limit(&self) -> bool {
        self.status == 429 || self.status == 403 && self.wait().is_some()
    }

    fn wait(&self) -> Option<Duration> {
        let reset = || {
            self.header("x-ratelimit-remaining").filter(|&left| left == "0")?;
            let reset: i64 = self.header("x-ratelimit-reset")?.parse().ok()?;
            let seconds = reset.saturating_sub(Timestamp::now().as_second());
            Some(Duration::from_secs(seconds.try_into().unwrap_or(0)))
        };
        // GitHub asks for a minute where it names no time.
        let unnamed =
            || self.message().contains("secondary rate limit").then(|| Duration::from_mins(1));
        self.header("retry-after").and_then(http::retry_after).or_else(reset).or_else(unnamed)
    }

    /// Where a renamed repository is now, if that is on the same server.
    fn moved(&self, from: &Url, method: &Method) -> Option<Url> {
        let keeps_request =
            matches!((self.status, method), (307 | 308, _) | (301 | 302, &Method::GET));
        let to = from.join(self.header(LOCATION.as_str())?).ok()?;
        (keeps_request && to.origin() == from.origin()).then_some(to)
    }

    fn message(&self) -> String {
        let fields =
            ["message", "error", "errors"].into_iter().filter_map(|name| self.body.get(name));
        let words =
            fields.map(|field| field.as_str().map_or_else(|| field.to_string(), str::to_owned));
        words.collect::<Vec<_>>().join(" ")
    }
}
