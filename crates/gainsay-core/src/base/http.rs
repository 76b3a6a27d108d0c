//! An HTTP client that takes its proxy and its certificate authorities from an [`Environment`].

use std::fs;
use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::{Certificate, Client, NoProxy, Proxy, RequestBuilder, Response, Url, redirect};

use super::environment::Environment;
use super::error::{Error, IoContext, Result};

/// Each names a file of authorities that are trusted besides the system's.
const AUTHORITY_FILES: [&str; 4] =
    ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/// A client for one server. It follows no redirect, which would take a key somewhere else.
pub fn client(server: &Url, environment: &Environment) -> Result<Client> {
    // Whoever embeds the library may have chosen the cryptography already.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is far lighter to build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder()
        .user_agent(concat!("gainsay/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(20))
        // Requests are minutes apart, and by then a server has often dropped its end.
        .pool_max_idle_per_host(0)
        .redirect(redirect::Policy::none())
        .no_proxy();
    let builder = match proxy(server, environment)? {
        Some(proxy) => builder.proxy(proxy),
        // A machine with no authorities at all can still reach a plain server.
        None if server.scheme() == "http" => builder.tls_certs_only([]),
        None => builder,
    };
    builder.tls_certs_merge(authorities(environment)?).build().map_err(|error| {
        Error::input(format!("cannot set up TLS: {}", cause(&error)))
            .with_hint("install your system's CA certificates, or name a file in SSL_CERT_FILE")
    })
}

/// Sends a request, and logs it. Of its address only the origin is logged: the rest may hold a key.
pub async fn send(request: RequestBuilder) -> reqwest::Result<Response> {
    let (client, request) = request.build_split();
    let request = request?;
    let (method, origin) = (request.method().clone(), request.url().origin().ascii_serialization());
    let start = Instant::now();
    let result = client.execute(request).await;
    // A request that got no response has no status.
    let status = result.as_ref().ok().map(|response| response.status().as_u16());
    tracing::debug!(%method, origin, status, elapsed = ?start.elapsed(), "HTTP request");
    result
}

/// The innermost reason for a failure. Unlike the outer ones, it holds no address.
pub fn cause(error: &reqwest::Error) -> String {
    let chain = std::iter::successors(std::error::Error::source(error), |error| error.source());
    chain.last().map_or("the request failed".to_owned(), ToString::to_string)
}

/// The wait that a `Retry-After` header asks for, in seconds or as a date.
pub fn retry_after(text: &str) -> Option<Duration> {
    let seconds = text.trim().parse().ok().or_else(|| {
        let date = jiff::fmt::rfc2822::parse(text.trim()).ok()?.timestamp();
        Some(date.duration_since(Timestamp::now()).as_secs_f64().max(0.0))
    })?;
    Duration::try_from_secs_f64(seconds).ok()
}

fn proxy(server: &Url, environment: &Environment) -> Result<Option<Proxy>> {
    let variable =
        |name: &str| environment.get(name).or_else(|| environment.get(&name.to_uppercase()));
    let name = format!("{}_proxy", server.scheme());
    let address = variable(&name).or_else(|| variable("all_proxy"));
    let Some(address) = address.filter(|_| !is_this_machine(server)) else { return Ok(None) };
    let proxy = Proxy::all(address).map_err(|_| {
        Error::input(format!("{} does not hold a proxy's address", name.to_uppercase()))
            .with_hint("write it as http://HOST:PORT")
    })?;
    Ok(Some(proxy.no_proxy(variable("no_proxy").and_then(NoProxy::from_string))))
}

pub fn is_this_machine(server: &Url) -> bool {
    let host = server.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

fn authorities(environment: &Environment) -> Result<Vec<Certificate>> {
    let mut authorities = Vec::new();
    for name in AUTHORITY_FILES {
        let Some(path) = environment.get(name) else { continue };
        let with_hint = |error: Error| error.with_hint(format!("{name} must name a PEM file"));
        let pem = fs::read(path).doing("read", Path::new(path)).map_err(with_hint)?;
        let bundle = Certificate::from_pem_bundle(&pem).ok().filter(|bundle| !bundle.is_empty());
        let empty = || with_hint(Error::input(format!("{path} holds no certificate")));
        authorities.extend(bundle.ok_or_else(empty)?);
    }
    Ok(authorities)
}
