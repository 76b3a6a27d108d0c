//! Reads from failed tests which servers they wanted, and says how to start those.
//!
//! These are guesses from an error's words. Each is tried before it is written down.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::text::pattern;
use crate::settings::Service;

/// The first group that takes part is the port.
static POSTGRES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"connection to server at .*port (\d+) failed|\.s\.PGSQL\.(\d+)|(?i:refused|connect).*[: ](5432)\b|:(5432)\b.*refused"#,
    )
});
static REDIS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)redis.*connect.*:(\d{4,5})\b|(?:refused|connect).*[: ](6379)\b|:(6379)\b.*refused",
    )
});
static UNKNOWN_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(role|database) "(\w[\w-]*)" does not exist"#));

#[derive(Clone, Default, PartialEq)]
pub struct Servers {
    /// The port of each, if it is wanted.
    postgres: Option<u16>,
    redis: Option<u16>,
    roles: BTreeSet<String>,
    databases: BTreeSet<String>,
}

impl Servers {
    /// Returns whether an output tells of anything new.
    pub fn learn(&mut self, output: &str) -> bool {
        let before = self.clone();
        let port = |server: &Regex| {
            server.captures(output)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
        };
        self.postgres = self.postgres.or_else(|| port(&POSTGRES));
        self.redis = self.redis.or_else(|| port(&REDIS));
        for (_, [kind, name]) in UNKNOWN_NAME.captures_iter(output).map(|found| found.extract()) {
            let names = if kind == "role" { &mut self.roles } else { &mut self.databases };
            names.extend(before.postgres.map(|_| name.to_owned()));
        }
        *self != before
    }

    pub fn services(&self) -> Vec<Service> {
        let redis = self.redis.map(|port| Service {
            command: format!("redis-server --port {port} --save ''"),
            ready: Some(format!("redis-cli -p {port} ping")),
        });
        self.postgres.map(|port| self.postgres_at(port)).into_iter().chain(redis).collect()
    }

    fn postgres_at(&self, port: u16) -> Service {
        let start = [
            "set -e",
            "for bin in /usr/lib/postgresql/*/bin; do PATH=$PATH:$bin; done",
            &format!("export PGDATA=$TMPDIR/postgres PGPORT={port}"),
            "initdb --auth=trust --encoding=UTF8 --no-sync",
            "sockets=/tmp; mkdir -p /run/postgresql && sockets=/tmp,/run/postgresql",
            r#"pg_ctl start -o "-F -k $sockets""#,
        ]
        .map(str::to_owned);
        let roles = self.roles.iter().map(|role| format!("createuser --superuser {role}"));
        let databases = self.databases.iter().map(|name| format!("createdb {name}"));
        let lines = start.into_iter().chain(roles).chain(databases);
        Service {
            command: lines
                .chain([r#"touch "$PGDATA/ready""#.to_owned()])
                .map(|line| line + "\n")
                .join(""),
            ready: Some(r#"test -e "$TMPDIR/postgres/ready""#.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn server_and_its_port_are_read_from_the_errors_of_clients() {
        for (error, ports) in [
            (
                r#"connection to server at "127.0.0.1", port 5433 failed: Connection refused"#,
                (Some(5433), None),
            ),
            (r#"on socket "/var/run/postgresql/.s.PGSQL.5432" failed"#, (Some(5432), None)),
            ("Error: connect ECONNREFUSED 127.0.0.1:5432", (Some(5432), None)),
            ("Connection to localhost:5432 refused.", (Some(5432), None)),
            (
                "redis.exceptions.ConnectionError: Error 111 connecting to localhost:6380.",
                (None, Some(6380)),
            ),
            (
                "Could not connect to Redis at 127.0.0.1:6379: Connection refused",
                (None, Some(6379)),
            ),
            ("assert 5432 == 6379", (None, None)),
        ] {
            let mut servers = Servers::default();
            assert_eq!(servers.learn(error), ports != (None, None), "{error}");
            assert_eq!((servers.postgres, servers.redis), ports, "{error}");
            assert!(!servers.learn(error));
        }
    }

    #[test]
    fn name_that_is_no_plain_word_never_reaches_a_command() {
        let mut servers = Servers { postgres: Some(5432), ..Servers::default() };
        assert!(!servers.learn(r#"role "a; rm x" does not exist, database "-x" does not exist"#));
        assert!(servers.learn(r#"FATAL:  role "shop" does not exist"#));
        assert!(servers.services()[0].command.contains("\ncreateuser --superuser shop\n"));
    }
}
