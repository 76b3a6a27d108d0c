//! Lock files, and the hosts that they download from.

use super::{List, all};
use crate::base::paths;
use crate::base::text::pattern;

/// JSON may escape slashes, and a name before `@` is only a user's, however much like a host.
const ADDRESS: &str = r#"(?:[a-z+]+:(?:\\?/){2}(?:[^\s/"']*@)?|git@)(?<host>[\w.-]+)"#;
/// Comments and notices, whose addresses are for people.
const REMARK: &str = r"(?m)^\s*(?:#|deprecated:).*";

pub struct LockFile {
    pub names: List,
    /// A pattern for the text before a download's address, if the file also holds other addresses.
    pub download_key: Option<&'static str>,
    /// Addresses that only name a registry, from their host onwards. Nothing is downloaded there.
    pub registry_names: List,
    /// The text that marks a package which runs code when it is installed.
    pub install_script: Option<&'static str>,
}

impl LockFile {
    /// A format in which every address is a download, and that does not mark install scripts.
    pub const fn plain(names: List) -> Self {
        Self { names, download_key: None, registry_names: &[], install_script: None }
    }

    pub(super) fn all() -> impl Iterator<Item = &'static Self> {
        all().flat_map(|code| code.lock_files)
    }

    fn of(path: &str) -> Option<&'static Self> {
        Self::all().find(|format| format.names.contains(&paths::file_name(path)))
    }
}

pub fn is_lock_file(path: &str) -> bool {
    LockFile::of(path).is_some()
}

/// Each host that a lock file downloads from, with the byte at which it is named.
pub fn download_hosts(path: &str, text: &str) -> Vec<(String, usize)> {
    let Some(format) = LockFile::of(path) else { return Vec::new() };
    let addresses = match format.download_key {
        Some(key) => pattern(&format!("(?:{key}){ADDRESS}")),
        None => pattern(&format!("{REMARK}|{ADDRESS}")),
    };
    let names_a_registry =
        |at: usize| format.registry_names.iter().any(|name| text[at..].starts_with(name));
    addresses
        .captures_iter(text)
        .filter_map(|address| address.name("host"))
        .filter(|host| !names_a_registry(host.start()))
        .map(|host| (host.as_str().to_lowercase(), host.start()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CRATES_IO: &str = "github.com/rust-lang/crates.io-index\"";

    fn hosts_in(path: &str, text: &str) -> Vec<String> {
        download_hosts(path, text).into_iter().map(|(host, _)| host).collect()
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
