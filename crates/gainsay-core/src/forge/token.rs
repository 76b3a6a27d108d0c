//! Finds the token that is meant for a server, and never one that is meant for another.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Url;

use super::ForgeKind;
use super::address::Location;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::process::{Process, ProcessLimits};
use crate::base::secrets::MASK;
use crate::base::text::decode;

/// An access token. It has no `Debug` form, and is never stored.
#[derive(Clone)]
pub struct Token {
    secret: String,
    /// The variable or the program that it came from.
    pub source: &'static str,
}

/// Variables that hold a token, and the servers that such a token can be for.
pub struct TokenSource {
    pub variables: &'static [&'static str],
    /// If one of these is set, the token is for the server that it names and for no other.
    pub servers: &'static [&'static str],
    /// Whether the token can be for a remote's server, when none of `servers` is set.
    pub suits: fn(&Url) -> bool,
}

/// A forge's own program, which keeps the tokens that its user has logged in with.
pub struct Login {
    pub program: &'static str,
    /// The arguments that print a token. The host follows them.
    pub args: &'static [&'static str],
    /// Whether it gives a token only for a host that the user has logged in to.
    pub knows_its_hosts: bool,
}

impl Token {
    pub fn new(text: &str, source: &'static str) -> Result<Self> {
        let secret = text.trim().to_owned();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::input(format!("{source} holds characters that no token has"))
                .with_hint(format!("export {source}=TOKEN")));
        }
        Ok(Self { secret, source })
    }

    pub(super) fn bearer(&self) -> String {
        format!("Bearer {}", self.secret)
    }

    pub(super) fn basic(&self, user: &str) -> String {
        format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{}", self.secret)))
    }

    pub(super) fn hide(&self, text: &str) -> String {
        text.replace(&self.secret, MASK)
    }
}

impl ForgeKind {
    /// A token for some server of this kind, if the user has one. No server is asked.
    pub async fn any_token(&self, environment: &Environment) -> Result<Option<Token>> {
        let set = self.token_variables().find_map(|name| Some((name, environment.get(name)?)));
        if let Some((name, text)) = set {
            return Token::new(text, name).map(Some);
        }
        let server = self.named_servers(environment).pop().or(Location::of_server(self.home));
        let Some((login, server)) = self.login.as_ref().zip(server) else { return Ok(None) };
        Ok(login.token(&server.origin, environment).await)
    }

    pub(super) fn how_to_log_in(&self, server: &Url) -> String {
        let suited = self.tokens.iter().find(|source| (source.suits)(server));
        let token = suited.map_or(self.token_variable(), |source| source.variables[0]);
        let login =
            self.login.as_ref().map(|login| format!(", or run `{} auth login`", login.program));
        format!(
            "set {token}{}; a token goes only to a remote's host, or to the one in {}",
            login.unwrap_or_default(),
            self.server_variable(),
        )
    }

    /// The servers of this kind that the user's variables name.
    pub(super) fn named_servers(&self, environment: &Environment) -> Vec<Location> {
        self.tokens.iter().flat_map(|source| source.named_servers(environment)).collect()
    }

    /// A variable that tells gainsay of a server of this kind.
    pub(super) fn server_variable(&self) -> &'static str {
        self.tokens.iter().flat_map(|source| source.servers).next().expect("every kind has one")
    }

    pub(super) async fn token(
        &self,
        server: &Url,
        remotes: &[Location],
        environment: &Environment,
    ) -> Result<Option<Token>> {
        let is_known = self.knows(server, remotes, environment);
        if let Some((name, text)) = self.variable_for(server, environment).filter(|_| is_known) {
            return Token::new(text, name).map(Some);
        }
        let Some(login) = &self.login else { return Ok(None) };
        let may_ask = is_known || login.knows_its_hosts && server.scheme() == "https";
        Ok(if may_ask { login.token(server, environment).await } else { None })
    }

    fn knows(&self, server: &Url, remotes: &[Location], environment: &Environment) -> bool {
        // An SSH remote does not permit sending a token over plain HTTP.
        let remotes = remotes.iter().filter(|remote| !remote.by_ssh || server.scheme() == "https");
        remotes.chain(&self.named_servers(environment)).any(|known| known.is_on(server))
    }

    fn variable_for<'a>(
        &self,
        server: &Url,
        environment: &'a Environment,
    ) -> Option<(&'static str, &'a str)> {
        let sources = self.tokens.iter().filter(|source| source.is_for(server, environment));
        let mut names = sources.flat_map(|source| source.variables);
        names.find_map(|&name| Some((name, environment.get(name)?)))
    }
}

impl TokenSource {
    fn named_servers(&self, environment: &Environment) -> Vec<Location> {
        let names = self.servers.iter().filter_map(|variable| environment.get(variable));
        names.filter_map(Location::of_server).collect()
    }

    fn is_for(&self, server: &Url, environment: &Environment) -> bool {
        if self.servers.iter().any(|variable| environment.get(variable).is_some()) {
            self.named_servers(environment).iter().any(|named| named.is_on(server))
        } else {
            (self.suits)(server)
        }
    }
}

impl Login {
    async fn token(&self, server: &Url, environment: &Environment) -> Option<Token> {
        // Given a token in a variable, the program would hand it back for any host.
        let holds_a_token = |name: &str| name.ends_with("_TOKEN");
        let inherited =
            environment.iter().filter(|(name, _)| !holds_a_token(&name.to_string_lossy()));
        let process = Process::new(environment.find_program(self.program)?, "/".as_ref());
        let process = process.envs(inherited).args(self.args).arg(server.authority());
        let limits = ProcessLimits { time: Duration::from_secs(30), output_bytes: 1 << 16 };
        let output =
            process.supervise(limits).await.ok().filter(|output| output.ending.is_success())?;
        Token::new(&decode(&output.stdout), self.program).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::KINDS;

    /// The variable whose token goes to a server. Each word of `set` is a token's name, or `A=b`.
    fn chosen(kind: usize, server: &str, remote: &str, set: &str) -> Option<&'static str> {
        let variables = set.split(' ').map(|word| word.split_once('=').unwrap_or((word, "t")));
        let (environment, server) = (variables.collect(), server.parse().unwrap());
        let remotes = Vec::from_iter(Location::of_remote(remote));
        let variable = KINDS[kind].variable_for(&server, &environment);
        variable.filter(|_| KINDS[kind].knows(&server, &remotes, &environment)).map(|it| it.0)
    }

    #[test]
    fn every_token_is_kept_from_agents_and_tests() {
        let mut names = KINDS.iter().flat_map(|kind| kind.token_variables());
        assert!(names.all(crate::base::environment::is_token_variable));
    }

    #[test]
    fn token_goes_to_a_remote_or_a_named_server() {
        for (kind, server, remote, set) in [
            (0, "https://github.com", "git@github.com:a/b", "GITHUB_TOKEN GH_HOST=h.test"),
            (0, "https://github.com", "", "GH_TOKEN GH_HOST=github.com"),
            (0, "https://h.test", "", "GH_TOKEN GITHUB_SERVER_URL=https://h.test"),
            (0, "https://h.test", "git@h.test:a/b", "GH_ENTERPRISE_TOKEN GH_TOKEN"),
            (1, "https://h.test/sub", "", "GITLAB_TOKEN GITLAB_HOST=h.test"),
            (2, "http://h.test:3000", "http://h.test:3000/a/b", "GITEA_TOKEN"),
        ] {
            assert_eq!(chosen(kind, server, remote, set), set.split(' ').next(), "{set}");
        }
    }

    #[test]
    fn token_for_another_host_stays_here() {
        for (kind, server, remote, set) in [
            (0, "https://h.test", "git@h.test:a/b", "GH_TOKEN"),
            (0, "https://h.test", "git@github.com:a/b", "GH_TOKEN GH_ENTERPRISE_TOKEN"),
            (0, "https://github.com", "git@github.com:a/b", "GH_TOKEN GITHUB_SERVER_URL=h.test"),
            (1, "https://gitlab.com", "git@h.test:a/b", "GITLAB_TOKEN"),
            (1, "https://gitlab.com", "git@gitlab.com:a/b", "GITLAB_TOKEN GITLAB_HOST=h.test"),
            (2, "http://h.test", "git@h.test:a/b", "GITEA_TOKEN"),
            (2, "http://h.test", "https://h.test/a/b", "GITEA_TOKEN"),
            (2, "https://h.test:8443", "https://h.test/a/b", "GITEA_TOKEN"),
        ] {
            assert_eq!(chosen(kind, server, remote, set), None, "{server} {set}");
        }
    }
}
