//! Works out which kind of forge, which server and which repository an address means.

use std::time::Duration;

use itertools::Itertools;
use reqwest::Url;

use super::address::Location;
use super::{ForgeKind, below};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::http;

/// How many parts of a path may belong to the server.
const MAX_SUB_PATH: usize = 3;

/// The kind, the server and the repository's path. A server is asked only if nothing else tells.
pub async fn identify(
    location: &Location,
    kinds: &[&'static ForgeKind],
    environment: &Environment,
) -> Result<(&'static ForgeKind, Url, String)> {
    let fit = |kind: &'static ForgeKind, server: Url| {
        let project = location.project_on(&server)?;
        (kind.has_nested_groups || project.split('/').count() == 2)
            .then_some((kind, server, project))
    };
    // Gitea's runners set GitHub's variables too, so GitHub comes last.
    let named = kinds.iter().rev().find_map(|&kind| {
        let servers = kind.named_servers(environment).into_iter();
        servers.chain(Location::of_server(kind.home)).find_map(|server| fit(kind, server.url()))
    });
    let possible = kinds.iter().flat_map(|&kind| {
        possible_servers(kind, location).into_iter().filter_map(move |server| fit(kind, server))
    });
    let mut possible = possible.collect_vec();
    if let Some(found) = named {
        return Ok(found);
    }
    if possible.len() == 1 {
        return Ok(possible.remove(0));
    }
    for (kind, server, project) in possible {
        if answers_as(kind, &server, environment).await? {
            return Ok((kind, server, project));
        }
    }
    let message = format!("no forge was found at {}", location.origin);
    let variables = kinds.iter().map(|kind| kind.server_variable()).join(" or ");
    Err(Error::new(ErrorKind::Forge, message)
        .with_hint(format!("name its address, with any port and sub-path, in {variables}")))
}

/// Whether a server has this kind's API. No token is sent, so a refusal in JSON counts too.
async fn answers_as(kind: &ForgeKind, server: &Url, environment: &Environment) -> Result<bool> {
    let url = below(&(kind.api)(server), [kind.probe_path]);
    let request = http::client(&url, environment)?.get(url).timeout(Duration::from_secs(30));
    let response = http::send(request).await.map_err(|error| {
        let message = format!("cannot reach {}: {}", server.authority(), http::cause(&error));
        Error::new(ErrorKind::Forge, message)
            .with_hint("if the forge is at another address, give the pull request's address")
    })?;
    let content = response.headers().get(reqwest::header::CONTENT_TYPE);
    let is_json =
        content.is_some_and(|content| content.as_bytes().starts_with(b"application/json"));
    Ok(is_json && matches!(response.status().as_u16(), 200 | 401 | 403))
}

/// Where the server's part of the path could end, the shortest first.
fn possible_servers(kind: &ForgeKind, location: &Location) -> Vec<Url> {
    let longest = if location.by_ssh { 0 } else { location.path.len().saturating_sub(2) };
    let shortest = if kind.has_nested_groups { 0 } else { longest };
    let lengths = shortest..=longest.min(MAX_SUB_PATH);
    lengths.map(|length| below(&location.origin, &location.path[..length])).collect()
}
