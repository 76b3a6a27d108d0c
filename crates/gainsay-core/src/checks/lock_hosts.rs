//! A lock file that points to a new download host. No reader is shown lock files.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Checked, finding, unmasked};
use crate::domain::change::{Action, Change, Side};
use crate::domain::finding::{Kind, Severity, Standing};
use crate::domain::paths;
use crate::domain::text::{Text, pattern};
use crate::error::Result;
use crate::repo::Snapshot;

/// Cargo's name for its usual registry. Nothing is downloaded from there.
const CRATES_IO: &str = "github.com/rust-lang/crates.io-index\"";

/// JSON may escape slashes, and a name before `@` is only a user's, however much like a host.
const ADDRESS: &str = r#"(?:[a-z+]+:(?:\\?/){2}(?:[^\s/"']*@)?|git@)(?<host>[\w.-]+)"#;

static ANY: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?m)^\s*(?:#|deprecated:).*|{ADDRESS}")));

/// npm's and Composer's also hold the addresses of home pages and sponsors.
static RESOLVED: LazyLock<Regex> = LazyLock::new(|| {
    let source = r#""type":\s*"(?:git|hg|svn|zip|tar)",\s*"url""#;
    pattern(&format!(r#"(?:"resolved"|"version"|{source}):\s*"{ADDRESS}"#))
});

pub fn check(snapshot: &Snapshot, change: &Change) -> Result<Checked> {
    let locks = change.files.iter().filter(|file| paths::is_lock_file(&file.path)).collect_vec();
    if locks.is_empty() {
        return Ok(Checked::default());
    }
    let mut known = HashSet::new();
    for file in &locks {
        known.extend(
            hosts(&file.path, &unmasked(snapshot, file, Side::Base)?).map(|(host, _)| host),
        );
    }
    let mut findings = Vec::new();
    // In a project's first lock file, every host is new.
    for file in locks.into_iter().filter(|file| file.action != Action::Added || !known.is_empty()) {
        let text = Text::new(unmasked(snapshot, file, Side::Head)?);
        let new = hosts(&file.path, text.as_str()).filter(|(host, _)| !known.contains(host));
        for (host, at) in new.unique_by(|(host, _)| host.clone()) {
            let title = format!("The lock file downloads from a new host, `{host}`");
            let detail = "Whoever runs that host chooses code that every install will run. \
                If it is a private mirror, others cannot install at all.";
            let place = snapshot.place(Side::Head, &file.path, text.line_at(at))?;
            let mut finding = finding(&title, detail.into(), Severity::P2, Kind::Security, place);
            finding.rule(Standing::Upheld, "the base's lock file does not name that host");
            findings.push(finding);
        }
    }
    Ok(Checked::finding_none_of("lock-hosts", "new download host", findings))
}

/// Each host that a lock file downloads from, with the byte at which it is named.
fn hosts<'a>(path: &str, text: &'a str) -> impl Iterator<Item = (String, usize)> + use<'a> {
    let has_other_addresses = matches!(
        paths::file_name(path),
        "package-lock.json" | "npm-shrinkwrap.json" | "composer.lock"
    );
    let addresses: &'static Regex = if has_other_addresses { &RESOLVED } else { &ANY };
    let hosts = addresses.captures_iter(text).filter_map(|address| address.name("host"));
    let hosts = hosts.filter(|host| !text[host.start()..].starts_with(CRATES_IO));
    hosts.map(|host| (host.as_str().to_lowercase(), host.start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts_in(path: &str, text: &str) -> Vec<String> {
        hosts(path, text).map(|(host, _)| host).collect()
    }

    #[test]
    fn only_addresses_that_are_downloaded_count() {
        let npm =
            r#""resolved": "https://A.example/a.tgz", "funding": {"url": "https://b.example"}"#;
        assert_eq!(hosts_in("package-lock.json", npm), ["a.example"]);
        let pnpm = "# https://a.example\n  deprecated: see https://b.example\n  tarball: http://c.example/x";
        assert_eq!(hosts_in("pnpm-lock.yaml", pnpm), ["c.example"]);
        let cargo = format!(
            "source = \"registry+https://{CRATES_IO}\nsource = \"git+ssh://git@d.example/x\""
        );
        assert_eq!(hosts_in("Cargo.lock", &cargo), ["d.example"]);
    }

    #[test]
    fn host_cannot_hide_behind_a_user_name_or_an_escape() {
        let npm = r#""resolved": "https:\/\/usual.example@a.example/a.tgz""#;
        assert_eq!(hosts_in("package-lock.json", npm), ["a.example"]);
    }
}
