//! Tells a failure that the surroundings caused from one that the code did.

use std::sync::LazyLock;

use regex::Regex;

use super::is_assertion;
use crate::domain::text::pattern;

/// What a test needs and does not have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// A network, or a server such as a database.
    Service,
    /// A file or a device outside the copy, or git's history.
    Access,
    /// A module or a program. It may be the project's own, which only the caller can tell.
    Missing(String),
    /// A package that would have to be downloaded.
    Download,
}

static SERVICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) connection\ ?refused | network\ is\ unreachable | name\ or\ service\ not\ known
        | failure\ in\ name\ resolution | could\ not\ (translate\ host|resolve\ host|connect\ to)
        | \b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|gaierror|ServerSelectionTimeoutError)\b
        | \b(connect|listen)\ EPERM | \b(dial|listen)\ (tcp|udp) | failed\ to\ lookup\ address
        | can't\ (connect\ to|reach\ database) | connection\ to\ server\ .*failed | fetch\ failed
        | failed\ to\ establish\ a\ new\ connection | urlopen\ error",
    )
});

static ACCESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) operation\ not\ permitted | read-only\ file\ system | not\ a\ git\ repository
        | \[Errno\ 13\] | os\ error\ 13\) | code:\ 13,\ kind | \bEACCES\b
        | open\ /\S+:\ permission\ denied",
    )
});

static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xm) No\ module\ named\ '?([\w.]+) | Cannot\ find\ (?:module|package)\ '([^./'][^']*)'
        | sh:\ (?:(?:line\ )?\d+:\ )?([\w.+-]+):\ (?:command\ )?not\ found$ | ^make.*:\ ([\w.+-]+):\ No\ such\ file
        | exec:\ "([\w.+-]+)":\ executable\ file\ not\ found | \bspawn(?:Sync)?\ ([\w.+-]+)\ ENOENT"#,
    )
});

static DOWNLOAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) you're\ using\ offline\ mode | --offline\ was\ specified | in\ the\ offline\ mode
        | disabled\ by\ GOPROXY=off | \bENOTCACHED\b | npx\ canceled\ due\ to\ missing",
    )
});

impl Obstacle {
    /// What an error says was lacking, if anything.
    pub fn in_message(message: &str) -> Option<Self> {
        // A test that looks for the text of an error has that text in its failure.
        if is_assertion(message) {
            None
        } else if DOWNLOAD.is_match(message) {
            Some(Self::Download)
        } else if SERVICE.is_match(message) {
            Some(Self::Service)
        } else if ACCESS.is_match(message) {
            Some(Self::Access)
        } else {
            let name = MISSING.captures(message)?.iter().skip(1).flatten().next()?;
            Some(Self::Missing(name.as_str().to_owned()))
        }
    }

    /// What is lacking and how to supply it, as the end of "it needs …".
    pub fn explain(&self) -> String {
        const INSTALL: &str = "install it in the checkout and review with `--fresh`, or use \
            `--setup-command` with `--allow-network`";
        match self {
            Self::Service => "a network or a service; `--allow-network` reaches it, `--pass-env` \
                passes its address, and `--setup-command` prepares it"
                .to_owned(),
            Self::Access => "something that the sandbox withholds, such as a socket, `.git` or a \
                file outside the repository; `--allow-network`, `--pass-env` or `--setup-command` \
                may supply it"
                .to_owned(),
            Self::Missing(name) => format!("`{name}`, which is not installed; {INSTALL}"),
            Self::Download => format!("a package that is not downloaded; {INSTALL}"),
        }
    }
}
