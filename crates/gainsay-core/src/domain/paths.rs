//! What a path's name says about a file. Paths are relative to the repository's root.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

const SOURCE_EXTENSIONS: &str = "bash c cc cjs clj cpp cs cts cxx dart erl ex exs go groovy h hpp \
    hs java js jsx kt kts lua m mjs ml mts php pl proto ps1 py pyi r rb rs scala sh sql svelte \
    swift tf ts tsx vue zig zsh";

const LOCK_FILES: &str = "Cargo.lock Gemfile.lock Package.resolved Pipfile.lock Podfile.lock \
    bun.lock composer.lock deno.lock flake.lock go.sum gradle.lockfile mix.lock \
    npm-shrinkwrap.json package-lock.json packages.lock.json pdm.lock pnpm-lock.yaml poetry.lock \
    pubspec.lock uv.lock yarn.lock";

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(tests?|__tests__|specs?|testdata|fixtures|e2e)/
        | (^|/)(tests?|conftest)\.[a-z]+$
        | (^|/)test[_-][^/]*$
        | [._-](tests?|spec)\.[a-z]+$
        | Tests?\.(java|kt|cs)$",
    )
});

static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) \.(md|mdx|rst|adoc)$
        | (^|/)(readme|changelog|changes|history|news)(\.txt)?$
        | (^|/)(docs?|changelog\.d|changes|newsfragments)/[^.]*(\.txt|\.[0-9a-z]+\.txt)?$",
    )
});

static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(\.env(\.[^/]+)?|[^/]+\.env)$
        | (^|/)(\.netrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|credentials(\.json)?)$
        | (^|/)id_(rsa|dsa|ecdsa|ed25519)$
        | \.(key|p12|pfx|jks|keystore|ppk)$",
    )
});

static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"example|sample|template|\.dist$"));

fn pattern(alternatives: &str) -> Regex {
    Regex::new(&format!("(?x){alternatives}")).expect("the patterns above are valid")
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folder that holds a file, with its final slash. The root is empty.
pub fn folder(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn is_source(path: &str) -> bool {
    SOURCE_EXTENSIONS.split(' ').contains(&extension(path))
}

pub fn is_lock_file(path: &str) -> bool {
    LOCK_FILES.split(' ').contains(&file_name(path))
}

pub fn is_test(path: &str) -> bool {
    TEST.is_match(path)
}

/// Whether a file is documentation or a changelog.
pub fn is_document(path: &str) -> bool {
    DOCUMENT.is_match(path)
}

/// Whether a file is a model for people to copy and fill in.
pub fn is_template(path: &str) -> bool {
    TEMPLATE.is_match(file_name(path))
}

/// Whether a file exists to hold secrets. Source code cannot hide behind such a name.
pub fn is_credential_file(path: &str) -> bool {
    CREDENTIALS.is_match(path) && !is_template(path) && !is_source(path)
}

/// A path as git spells it, or nothing if it leaves the repository or enters `.git`.
pub fn confined(path: &str) -> Option<String> {
    is_confined(path).then(|| parts(path).join("/"))
}

pub fn is_confined(path: &str) -> bool {
    let escapes = |part: &str| part == ".." || part.eq_ignore_ascii_case(".git");
    let valid = !path.starts_with('/') && !path.contains('\0') && parts(path).next().is_some();
    valid && !parts(path).any(escapes)
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(test: fn(&str) -> bool, yes: &str, no: &str) {
        yes.split(' ').for_each(|path| assert!(test(path), "{path}"));
        no.split(' ').for_each(|path| assert!(!test(path), "{path}"));
    }

    #[test]
    fn names_tell_tests_documents_and_credentials() {
        check(
            is_test,
            "tests/a.py a/test_b.py a_test.go a.spec.ts src/tests.rs FooTest.java",
            "src/click/testing.py contest.py latest/a.rs",
        );
        check(is_document, "CHANGES.rst NEWS docs/a.txt a/README.md", "docs/conf.py history.py");
        check(
            is_credential_file,
            ".env a/.env.production prod.env tls/server.key .ssh/id_rsa",
            ".env.example .env.js credentials.py id_rsa.pub",
        );
    }

    #[test]
    fn path_that_leaves_the_repository_is_refused() {
        assert_eq!(confined("./a//b c").as_deref(), Some("a/b c"));
        check(|path| confined(path).is_none(), "../a a/../../b /etc/passwd .GIT/x .", "-a .github");
    }
}
