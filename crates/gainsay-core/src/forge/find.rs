//! Works out which server, make and repository a reference means, and connects to it.

use std::time::Duration;

use itertools::Itertools;
use reqwest::Url;

use super::address::Location;
use super::api::Api;
use super::{Address, Forge, KINDS, Kind, Reference, Token, below};
use crate::environment::Environment;
use crate::error::{Error, ErrorKind, Result};
use crate::http;
use crate::repo::Remote;

/// A bare number is looked for on the first of these that exists. A fork's is `upstream`.
const PREFERRED_REMOTES: [&str; 2] = ["upstream", "origin"];
/// How many parts of a path may belong to the server.
const MAX_SUB_PATH: usize = 3;

pub struct Connection {
    pub address: Address,
    pub forge: Box<dyn Forge>,
    /// The remote that leads to the same repository.
    pub remote: Option<String>,
    pub(super) token: Option<Token>,
    pub(super) environment: Environment,
}

impl Connection {
    pub async fn open(
        reference: &Reference,
        remotes: &[Remote],
        environment: &Environment,
    ) -> Result<Self> {
        let rank = |name: &str| PREFERRED_REMOTES.iter().rev().position(|it| *it == name);
        let (names, remotes): (Vec<_>, Vec<_>) = (remotes.iter())
            .sorted_by_key(|remote| std::cmp::Reverse(rank(&remote.name)))
            .filter_map(|remote| Some((&remote.name, Location::of_remote(&remote.address)?)))
            .unzip();
        let (location, make, number) = match reference {
            Reference::Page(page) => (&page.location, page.make, page.number),
            Reference::Number(number) => (remotes.first().ok_or_else(no_remote)?, None, *number),
        };
        let kinds = KINDS.into_iter().filter(|kind| make.is_none_or(|make| make == kind.name));
        let (kind, server, project) = identify(location, &kinds.collect_vec(), environment).await?;

        let is_same = |remote: &Location| {
            remote.project_on(&server).is_some_and(|it| it.eq_ignore_ascii_case(&project))
        };
        let remote = remotes.iter().position(is_same).map(|index| names[index].clone());
        let token = kind.token(&server, &remotes, environment).await?;
        let address = Address { kind, server, project, number };
        let forge = (kind.open)(Api::new(&address, token.clone(), environment)?, &address);
        Ok(Self { address, forge, remote, token, environment: environment.clone() })
    }

    /// The value of an `Authorization` header for git's requests to the server.
    pub fn git_authorization(&self) -> Option<String> {
        self.token.as_ref().map(|token| token.basic(self.address.kind.git_user))
    }

    pub fn require_token(&self) -> Result<()> {
        let Address { kind, server, .. } = &self.address;
        let none = || Error::input(format!("there is no token for {}", server.authority()));
        self.token.as_ref().map(drop).ok_or_else(|| none().with_hint(kind.how_to_log_in(server)))
    }
}

impl Kind {
    pub(super) fn how_to_log_in(&self, server: &Url) -> String {
        let suited = self.tokens.iter().find(|source| (source.suits)(server));
        let token = suited.map_or(self.token_variable(), |source| source.variables[0]);
        let login = self.login.as_ref().map(|it| format!(", or run `{} auth login`", it.program));
        format!(
            "set {token}{}; a token goes only to a remote's host, or to the one in {}",
            login.unwrap_or_default(),
            self.server_variable(),
        )
    }

    /// Where the server's part of the path could end, the shortest first.
    fn possible_servers(&self, location: &Location) -> Vec<Url> {
        let longest = if location.by_ssh { 0 } else { location.path.len().saturating_sub(2) };
        let shortest = if self.has_nested_groups { 0 } else { longest };
        let lengths = shortest..=longest.min(MAX_SUB_PATH);
        lengths.map(|length| below(&location.origin, &location.path[..length])).collect()
    }
}

/// The make, the server and the repository's path. A server is asked only if nothing else tells.
async fn identify(
    location: &Location,
    kinds: &[&'static Kind],
    environment: &Environment,
) -> Result<(&'static Kind, Url, String)> {
    let fit = |kind: &'static Kind, server: Url| {
        let project = location.project_on(&server)?;
        (kind.has_nested_groups || project.split('/').count() == 2)
            .then_some((kind, server, project))
    };
    // Gitea's runners set GitHub's variables too, so GitHub comes last.
    let told = kinds.iter().rev().find_map(|&kind| {
        let servers = kind.named_servers(environment).into_iter();
        servers.chain(Location::of_server(kind.home)).find_map(|server| fit(kind, server.url()))
    });
    let possible = kinds.iter().flat_map(|&kind| {
        kind.possible_servers(location).into_iter().filter_map(move |server| fit(kind, server))
    });
    let mut possible = possible.collect_vec();
    if let Some(found) = told.or_else(|| (possible.len() == 1).then(|| possible.remove(0))) {
        return Ok(found);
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

/// No token is sent, so a refusal in JSON is as good as an answer.
async fn answers_as(kind: &Kind, server: &Url, environment: &Environment) -> Result<bool> {
    let url = below(&(kind.api)(server), [kind.telltale]);
    let request = http::client(&url, environment)?.get(url).timeout(Duration::from_secs(30));
    let response = request.send().await.map_err(|error| {
        let message = format!("cannot reach {}: {}", server.authority(), http::cause(&error));
        Error::new(ErrorKind::Forge, message)
            .with_hint("if the forge is at another address, give the pull request's address")
    })?;
    let content = response.headers().get(reqwest::header::CONTENT_TYPE);
    let is_json = content.is_some_and(|it| it.as_bytes().starts_with(b"application/json"));
    Ok(is_json && matches!(response.status().as_u16(), 200 | 401 | 403))
}

fn no_remote() -> Error {
    Error::input("no remote here leads to a forge, so a number names nothing")
        .with_hint("give the whole address")
}
