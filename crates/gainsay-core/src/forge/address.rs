//! Reads the addresses of pull requests, issues and remotes.

use std::fmt;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use reqwest::Url;

use super::{ForgeKind, KINDS, below};
use crate::base::error::{Error, Result};

/// How a user names a pull request or an issue.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    /// A number in the repository that a remote leads to.
    Number(u64),
    WebAddress(WebAddress),
}

/// A web address, before it is known where the server's part of it ends.
#[derive(Clone, Debug, PartialEq)]
pub struct WebAddress {
    pub(super) location: Location,
    /// The kind of forge whose pull requests have such an address. Issues look alike everywhere.
    pub(super) kind_name: Option<&'static str>,
    pub(super) number: u64,
}

/// A host, and a path on it that ends with a repository's.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Location {
    pub origin: Url,
    pub path: Vec<String>,
    /// Whether it is an SSH address, which tells nothing of the web server's port or sub-path.
    pub by_ssh: bool,
}

/// A pull request or an issue on a server that has been identified.
#[derive(Clone)]
pub struct Address {
    pub kind: &'static ForgeKind,
    /// The server's address, with its sub-path if it has one.
    pub server: Url,
    /// Such as `owner/name`.
    pub project: String,
    pub number: u64,
}

static PAGE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^(/.+?/.+?)/(?:-/)?(pull|pulls|merge_requests|issues|work_items)/(\d+)(?:[/.]|$)";
    Regex::new(pattern).expect("it is valid")
});

impl Reference {
    /// Whether a word is meant as one: `12`, `#12`, `!12` or a web address.
    pub fn resembles(text: &str) -> bool {
        number(text).is_some()
            || ["http://", "https://"].iter().any(|scheme| text.starts_with(scheme))
    }

    pub fn pull_request(text: &str) -> Result<Self> {
        Self::parse(text, true)
    }

    pub fn issue(text: &str) -> Result<Self> {
        Self::parse(text, false)
    }

    fn parse(text: &str, is_pull: bool) -> Result<Self> {
        let text = text.trim();
        let page = || WebAddress::parse(text).filter(|page| page.kind_name.is_some() == is_pull);
        // The text is not repeated, since it may hold a password.
        number(text).map(Self::Number).or_else(|| page().map(Self::WebAddress)).ok_or_else(|| {
            let (what, ends) = if is_pull {
                ("a pull request", "/pull/12, /pulls/12 or /-/merge_requests/12")
            } else {
                ("an issue", "/issues/12")
            };
            Error::input(format!("that is not the number or the address of {what}"))
                .with_hint(format!("an address has the repository, and then {ends}"))
        })
    }
}

fn number(text: &str) -> Option<u64> {
    let digits = text.strip_prefix(['#', '!']).unwrap_or(text);
    digits.parse().ok().filter(|_| !digits.starts_with(['+', '0']))
}

impl WebAddress {
    fn parse(text: &str) -> Option<Self> {
        let mut url = Url::parse(text).ok().filter(is_web)?;
        let path = url.path().to_owned();
        let (_, [repository, word, number]) = PAGE_PATH.captures(&path)?.extract();
        url.set_path(repository);
        let kind = KINDS.iter().find(|kind| kind.pull_path.rsplit('/').next() == Some(word));
        Some(Self {
            location: Location::of(&url)?,
            kind_name: kind.map(|kind| kind.name),
            number: number.parse().ok()?,
        })
    }
}

impl Location {
    /// A remote's address in any form that git takes. One on this machine's disk has none.
    pub fn of_remote(address: &str) -> Option<Self> {
        let address = address.trim_end_matches('/');
        let address = address.strip_suffix(".git").unwrap_or(address);
        let url = match address.split_once(':') {
            _ if address.contains("://") => Url::parse(address),
            Some((host, path)) if !host.contains('/') => {
                Url::parse(&format!("ssh://{host}/{path}"))
            }
            _ => return None,
        };
        Self::of(&url.ok()?).filter(|location| location.path.len() >= 2)
    }

    /// A server as a variable names it: a host, or a whole address.
    pub fn of_server(name: &str) -> Option<Self> {
        let scheme = if name.contains("://") { "" } else { "https://" };
        Self::of(&Url::parse(&format!("{scheme}{}", name.trim())).ok().filter(is_web)?)
    }

    pub fn of(url: &Url) -> Option<Self> {
        let origin = match (is_web(url), url.host_str()?) {
            (true, _) => url.origin().ascii_serialization(),
            // Both services take SSH on the HTTPS port under another name.
            (false, "ssh.github.com") => "https://github.com".to_owned(),
            (false, "altssh.gitlab.com") => "https://gitlab.com".to_owned(),
            (false, host) => format!("https://{host}"),
        };
        let parts = url.path_segments()?.filter(|part| !part.is_empty());
        let path = parts.map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
        Some(Self { origin: origin.parse().ok()?, path: path.collect(), by_ssh: !is_web(url) })
    }

    pub fn url(&self) -> Url {
        below(&self.origin, &self.path)
    }

    pub fn is_on(&self, server: &Url) -> bool {
        if self.by_ssh {
            self.origin.host_str() == server.host_str()
        } else {
            self.origin.origin() == server.origin()
        }
    }

    /// The repository's path, if this leads to one on that server.
    pub fn project_on(&self, server: &Url) -> Option<String> {
        let sub_path = if self.by_ssh { Vec::new() } else { Self::of(server)?.path };
        let project = self.path.strip_prefix(&sub_path[..]).filter(|rest| rest.len() >= 2)?;
        self.is_on(server).then(|| project.join("/"))
    }
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

impl Address {
    /// The repository's page.
    pub fn repository(&self) -> Url {
        below(&self.server, self.project.split('/'))
    }

    /// The ref that the forge keeps at the pull request's own head, also for a fork's.
    pub fn head_ref(&self) -> String {
        format!("refs/{}/{}/head", self.kind.ref_folder, self.number)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.repository(), self.kind.pull_path, self.number)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    #[test]
    fn address_is_read_as_a_browser_shows_it() {
        for (address, kind_name, repository) in [
            ("https://h.test/a/b/pull/12/files?w=1#diff", "GitHub", "https://h.test/a/b"),
            ("https://me:pw@h.test/pull/pull/pull/12.diff", "GitHub", "https://h.test/pull/pull"),
            ("http://h.test:3000/git/a/b/pulls/12/", "Gitea", "http://h.test:3000/git/a/b"),
            (" https://H.test/a/b/c/-/merge_requests/12/diffs\n", "GitLab", "https://h.test/a/b/c"),
        ] {
            let Ok(Reference::WebAddress(page)) = Reference::pull_request(address) else {
                panic!()
            };
            assert_eq!((page.kind_name, page.number), (Some(kind_name), 12));
            assert_eq!(page.location.url().as_str(), repository);
        }
    }

    #[test]
    fn issue_is_no_pull_request() {
        let issue = "https://h.test/a/b/-/issues/3";
        assert!(Reference::issue(issue).is_ok() && Reference::pull_request(issue).is_err());
        assert_eq!(Reference::pull_request("#12").unwrap(), Reference::Number(12));
        assert!(["0", "+1", "012", "12a", "#"].iter().all(|it| !Reference::resembles(it)));
    }

    #[test]
    fn every_form_of_a_remote_leads_to_the_same_project() {
        let server = "https://h.test/git".parse().unwrap();
        let project = |remote| Location::of_remote(remote)?.project_on(&server);
        for remote in
            ["git@h.test:a/b.git", "ssh://git@h.test:2222/a/b", "https://me@h.test/git/a/b.git/"]
        {
            assert_eq!(project(remote).as_deref(), Some("a/b"), "{remote}");
        }
        for remote in
            ["/srv/a:b/c", "../a/b", "file:///a/b", "http://h.test/git/a/b", "git@h.test.evil:a/b"]
        {
            assert_eq!(project(remote), None, "{remote}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_path_changes_the_host(path in r"(/|a|\.\.|@|%2f|\\|:|pull/1|e\.test){0,12}") {
            if let Some(page) = WebAddress::parse(&format!("https://h.test/{path}")) {
                prop_assert_eq!(page.location.url().host_str().map(str::to_owned), Some("h.test".into()));
            }
        }
    }
}
