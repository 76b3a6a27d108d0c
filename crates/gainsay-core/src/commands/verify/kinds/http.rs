//! `http`: asks only the hosts that the user allowed, and follows no redirect.
//!
//! Answers are not kept in the journal: the point is what the server does now.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use futures::StreamExt;
use itertools::Itertools;
use regex::Regex;
use reqwest::Url;
use reqwest::header::HeaderMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, ClaimError, ClaimKind, Observed, VerifyContext, contains_text, require};
use crate::base::environment::Environment;
use crate::base::error::Error;
use crate::base::process::Process;
use crate::base::text::{count, decode, pattern};
use crate::base::{digest, http, paths};
use crate::commands::verify::pattern::within_repository;
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::engine::Flow;

const MAX_ADDRESSES: usize = 1000;
const MAX_BODY_BYTES: usize = 4 << 20;
const AT_ONCE: usize = 8;
const TIME: Duration = Duration::from_secs(20);

/// Brackets belong to an address only in pairs, and punctuation only before more of it.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)https?://(\[[0-9a-f:]+\]|\([^\s()]*\)|[.,;:!?*]*[^\s<>"'`\\|()\[\].,;:!?*])+"#)
});

/// Makes a GET request to `url`, or to every address in `file`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Http {
    #[serde(default)]
    url: String,
    #[serde(default)]
    file: String,
    /// By default any 2xx or, with `location`, any 3xx.
    status: Option<u16>,
    /// Where it must redirect to.
    #[serde(default)]
    location: String,
    /// A header that the answer must have: `Name` or `Name: value`.
    #[serde(default)]
    header: String,
    /// Text that the body must hold.
    #[serde(default)]
    expect: String,
}

struct HttpReply {
    status: u16,
    location: Option<Url>,
    headers: HeaderMap,
    body: Vec<u8>,
}

/// Why a server gave no reply.
#[derive(Debug, thiserror::Error)]
enum RequestError {
    #[error(transparent)]
    Client(#[from] Error),
    #[error("{}", http::cause(.0))]
    Transport(#[from] reqwest::Error),
}

impl ClaimKind for Http {
    fn validate(&self) -> Result<(), ClaimError> {
        require(self.url.is_empty() != self.file.is_empty(), ClaimError::UrlOrFile)?;
        if self.file.is_empty() {
            return require(address(&self.url).is_some(), ClaimError::Url);
        }
        within_repository(&self.file)?;
        Ok(())
    }

    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let (command, urls) = match within_repository(&self.file) {
            Err(_) => (format!("GET {}", self.url), Vec::from_iter(address(&self.url))),
            Ok(file) => {
                let source = context.engine.snapshot.source(Side::Head, &file)?;
                let text = source.as_ref().map_or("", |source| source.text.as_str());
                (format!("GET every address in {file}"), addresses_in(&file, text))
            }
        };
        if !(1..=MAX_ADDRESSES).contains(&urls.len()) {
            let why = format!(
                "{} has {} addresses, and from 1 to 1000 are checked",
                self.file,
                urls.len()
            );
            return Ok(Observed::new(Showing::Void, command, why).in_file(&self.file));
        }
        let (allowed, refused): (Vec<_>, Vec<_>) =
            urls.iter().partition(|url| is_allowed(url, &context.request.allowed_hosts));
        let mut lines = Vec::from_iter(refused.iter().map(|url| {
            let host = url.host_str().unwrap_or_default();
            (Showing::Blocked, format!("{url} was not asked, for want of `--allow-host {host}`"))
        }));

        let made_up_page = format!("gainsay-control-{}", &digest([&context.engine.run])[..16]);
        let controls: BTreeSet<_> =
            allowed.iter().filter_map(|url| url.join(&made_up_page).ok()).collect();
        let environment = context.environment;
        let controls = futures::stream::iter(&controls).map(|url| self.control(url, environment));
        let controls: Vec<_> = controls.buffered(AT_ONCE).collect().await;
        let answers = futures::stream::iter(&allowed).map(|url| self.ask(url, environment));
        lines.extend(answers.buffered(AT_ONCE).collect::<Vec<_>>().await);
        let met = lines.iter().filter(|(result, _)| *result == Showing::Met).count();
        lines.extend(controls);

        lines.sort_by_key(|(result, _)| *result);
        let (result, mut output) = lines[0].clone();
        if urls.len() > 1 {
            output += &format!("; {met} of {} as expected", count(urls.len(), "answer"));
        }
        let local = allowed.iter().filter(|url| http::is_this_machine(url));
        for port in local.filter_map(|url| url.port_or_known_default()).unique() {
            output += &format!("; port {port}: {}", listener(port, context));
        }
        let evidence = lines.iter().map(|(_, line)| line).join("\n");
        Ok(Observed::new(result, command, output).with_evidence(evidence).in_file(&self.file))
    }
}

impl Http {
    async fn ask(&self, url: &Url, environment: &Environment) -> (Showing, String) {
        match get(url, environment).await.map(|reply| (self.mismatch(url, &reply), reply)) {
            Ok((None, reply)) => (Showing::Met, format!("{url} answers {reply}")),
            Ok((Some(mismatch), reply)) => {
                (Showing::NotMet, format!("{url} answers {reply}, {mismatch}"))
            }
            Err(why) => (Showing::NotMet, format!("{url} does not answer: {why}")),
        }
    }

    /// A server that says yes to anything, or sends everything the same way, shows nothing.
    async fn control(&self, url: &Url, environment: &Environment) -> (Showing, String) {
        let passes = |reply: &HttpReply| match reply.status {
            200..300 => true,
            300..400 => self.mismatch(url, reply).is_none(),
            _ => false,
        };
        match get(url, environment).await {
            Ok(reply) if passes(&reply) => (
                Showing::Void,
                format!("the check cannot fail: {url} cannot exist, and answers {reply}"),
            ),
            Ok(reply) => (Showing::Met, format!("the control {url} answers {reply}")),
            Err(why) => (Showing::Void, format!("the control {url} does not answer: {why}")),
        }
    }

    /// How a reply differs from what the claim expects, if it does.
    fn mismatch(&self, url: &Url, reply: &HttpReply) -> Option<String> {
        let Self { location, header, expect, .. } = self;
        let class = if location.is_empty() { 2 } else { 3 };
        let (name, value) =
            header.split_once(':').map_or((&**header, None), |(name, value)| (name, Some(value)));
        let mut values = reply.headers.get_all(name.trim()).iter();
        if !self.status.map_or(reply.status / 100 == class, |status| reply.status == status) {
            Some(format!("not {}", self.status.map_or(format!("{class}xx"), |it| it.to_string())))
        } else if !location.is_empty() && reply.location != url.join(location).ok() {
            Some(format!("not to {location}"))
        } else if !header.is_empty()
            && !values.any(|sent| value.is_none_or(|value| sent == value.trim()))
        {
            Some(format!("without the header `{header}`"))
        } else {
            (!contains_text(&decode(&reply.body), expect)).then(|| format!("without `{expect}`"))
        }
    }
}

impl std::fmt::Display for HttpReply {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.status)?;
        self.location.iter().try_for_each(|location| write!(f, " to {location}"))
    }
}

async fn get(url: &Url, environment: &Environment) -> Result<HttpReply, RequestError> {
    let client = http::client(url, environment)?;
    let request = client.get(url.clone()).timeout(TIME);
    let mut response = http::send(request).await?;
    let mut body = Vec::new();
    while body.len() < MAX_BODY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    let headers = response.headers().clone();
    let location = headers.get("location").and_then(|value| url.join(value.to_str().ok()?).ok());
    Ok(HttpReply { status: response.status().as_u16(), location, headers, body })
}

fn address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn addresses_in(path: &str, text: &str) -> Vec<Url> {
    // In a table, a comma or a semicolon may be all that stands between an address and the next cell.
    let is_table = paths::extension(path) == "csv";
    let mut is_quoted = false;
    let parts = text.split(|c| {
        is_quoted ^= c == '"';
        is_table && !is_quoted && matches!(c, ',' | ';')
    });
    let found = parts.flat_map(|part| ADDRESS.find_iter(part));
    found.filter_map(|found| address(found.as_str())).unique().collect()
}

fn is_allowed(url: &Url, hosts: &[String]) -> bool {
    let host = url.host_str().unwrap_or_default();
    let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
    hosts.iter().any(|allowed| {
        allowed.eq_ignore_ascii_case(host) || allowed.eq_ignore_ascii_case(&with_port)
    })
}

/// An answer on a local port may come from a server that was left running, with older code.
fn listener(port: u16, context: &VerifyContext) -> String {
    let ask = |lsof| {
        let lsof = Process::new(lsof, &context.engine.snapshot.repository.root);
        lsof.args(["-nPw", "-Fpc", "-sTCP:LISTEN", &format!("-iTCP:{port}")]).complete().ok()
    };
    let Some(output) = context.environment.find_program("lsof").and_then(ask) else {
        return "`lsof` would name the process that listens".to_owned();
    };
    let output = decode(&output.stdout);
    let field = |tag: char| output.lines().find_map(|line| line.strip_prefix(tag));
    match field('c').zip(field('p')) {
        Some((name, id)) => format!("{name} (process {id}) listens"),
        None => "no process of this user listens".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_found_without_the_punctuation_around_them() {
        let text = "See [a](http://a.test/x_(y)), <https://b.test/?q=1>. \"http://[::1]:8/c\"\r\n\
            1,http://d.test/e.html,http://f.test;x or http://g.test/h.";
        let found = addresses_in("a.csv", text).iter().map(Url::to_string).sorted().join(" ");
        let expected = "http://[::1]:8/c http://a.test/x_(y) http://d.test/e.html http://f.test/ \
            http://g.test/h https://b.test/?q=1";
        assert_eq!(found, expected);
    }

    #[test]
    fn only_the_very_host_is_allowed() {
        let hosts = ["A.test", "b.test:8080"].map(String::from);
        let allows = |url| is_allowed(&address(url).unwrap(), &hosts);
        assert!(allows("https://a.test:1/") && allows("http://b.test:8080"));
        for url in
            ["http://a.test@c.test", "http://a.test.c.test", "http://x.a.test", "http://b.test"]
        {
            assert!(!allows(url), "{url}");
        }
    }
}
