//! How a file writes its values, and which files exist to hold secrets.

use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use super::is_among;
use super::names::Secrecy;
use crate::base::paths;
use crate::base::text::pattern;

const SHELL_EXTENSIONS: &str = "bash bashrc bat cmd envrc fish ksh profile sh zsh zshrc";
const SETTINGS_EXTENSIONS: &str = "cfg cnf conf env gitconfig ini mk npmrc properties s3cfg \
    service toml xcconfig yaml yarnrc yml";
const OTHER_CODE_EXTENSIONS: &str = "cljs fs gradle hcl jl mm nim nix pm rake sol tfvars vb";

static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) (^|/)(\.env([._-][\w.-]+)?|[\w.-]+\.env|\.dev\.vars)$
        | (^|/)([._]netrc|\.pypirc|\.?pgpass|\.?htpasswd|\.git-credentials|credentials(\.json)?)$
        | (^|/)id_(rsa|dsa|ecdsa|ed25519)$
        | \.(key|p12|pfx|jks|keystore|ppk)$",
    )
});

static CONFIGURATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)conf|setting|secret|credential|constants|compose|\.(ini|properties)$")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// A word without quotes is a name.
    Code,
    /// A word without quotes is a value.
    Shell,
    /// A line sets a name to the rest of that line.
    Settings,
    /// Settings of which any may be a secret.
    Credentials,
    /// Words that a program shows. Its `password` is a label.
    Translations,
    /// Anything else. A word without quotes may be a name or a value.
    Text,
}

impl Format {
    pub fn of(path: &str, text: &str) -> Self {
        let (name, extension) = (paths::file_name(path), paths::extension(path));
        let is_named = |names| name.split('.').any(|part| is_among(names, part));
        let interpreter = text.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let is_shell = |line: &str| line.split([' ', '/']).any(|word| word.ends_with("sh"));
        let mut parts = path.split(['/', '.', '_', '-']);

        if is_among(SHELL_EXTENSIONS, extension) || interpreter.is_some_and(is_shell) {
            Self::Shell
        } else if is_code(path) || interpreter.is_some() || is_named("Jenkinsfile Vagrantfile") {
            Self::Code
        } else if is_credential_file(path) || is_one_secret(name, text) {
            Self::Credentials
        } else if parts
            .any(|part| is_among("i18n l10n lang locale locales messages translations", part))
        {
            Self::Translations
        } else if is_named("Dockerfile Containerfile Procfile") {
            Self::Shell
        } else if is_named(SETTINGS_EXTENSIONS) || is_named("Makefile config kubeconfig") {
            if is_among("json md xml", extension) { Self::Text } else { Self::Settings }
        } else {
            Self::Text
        }
    }
}

/// Whether a file is one word, and is named as `db_password.txt` is.
fn is_one_secret(name: &str, text: &str) -> bool {
    let stem = name.strip_suffix(".txt").unwrap_or(name);
    !text.trim().contains(char::is_whitespace) && Secrecy::of(stem) >= Some(Secrecy::Likely)
}

fn is_code(path: &str) -> bool {
    paths::is_source(path) || is_among(OTHER_CODE_EXTENSIONS, paths::extension(path))
}

/// Whether a file's name says that it exists to hold secrets. Code cannot hide behind such a name.
pub fn is_credential_file(path: &str) -> bool {
    CREDENTIALS.is_match(path) && !paths::is_template(path) && !is_code(path)
}

/// Whether a program is likely to take its secrets from this file.
pub fn may_configure(path: &str) -> bool {
    CONFIGURATION.is_match(path) && !paths::is_document(path)
}

/// Whether a binary file holds a private key, and not only certificates, or slides.
pub fn holds_binary_key(path: &str, bytes: &[u8]) -> bool {
    /// The object identifiers of an encrypted key in PKCS #12, and in Java's key stores.
    const KEY_BAGS: [&[u8]; 2] =
        [b"\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x02", b"\x2b\x06\x01\x04\x01\x2a\x02\x11\x01"];
    // In DER, a private key is a sequence that starts with its version. A public one has none.
    let is_der = matches!(
        bytes,
        [0x30, 0x82, _, _, 2, 1, 0 | 1, ..]
            | [0x30, 0x81, _, 2, 1, 0 | 1, ..]
            | [0x30, _, 2, 1, 0 | 1, ..]
    );
    let is_raw = paths::extension(path) == "key" && matches!(bytes.len(), 16 | 24 | 32 | 64);
    is_der || is_raw || KEY_BAGS.iter().any(|bag| memmem::find(bytes, bag).is_some())
}
