//! What a path's name says about a file. Paths are relative to the repository's root.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

pub use super::secrets::is_credential_file;

/// Masking needs this list, so it lies here. A test sees that it has every ecosystem's extensions.
const SOURCE_EXTENSIONS: &str = "bash c cc cjs clj cpp cs cts cxx dart erl ex exs go groovy h hh \
    hpp hs hxx java js jsx kt kts lua m mjs ml mts php pl proto ps1 py pyi r rb rs scala sh sql svelte \
    swift tf ts tsx vue zig zsh";

static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) \.(md|mdx|rst|adoc)$
        | (^|/)(readme|changelog|changes|history|news)(\.txt)?$
        | (^|/)(docs?|changelog\.d|changes|newsfragments)/[^.]*(\.txt|\.[0-9a-z]+\.txt)?$",
    )
});

static NOTICE_OR_PICTURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CODEOWNERS)[^/]*$
        | \.(png|jpe?g|gif|webp|svg|ico|pdf)$",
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

/// Whether a file is documentation or a changelog.
pub fn is_document(path: &str) -> bool {
    DOCUMENT.is_match(path)
}

/// Whether a file is for people alone: a document, a licence or a picture.
pub fn is_inert(path: &str) -> bool {
    is_document(path) || NOTICE_OR_PICTURE.is_match(path) && !is_source(path)
}

/// Whether a file is a template for people to copy and fill in.
pub fn is_template(path: &str) -> bool {
    TEMPLATE.is_match(file_name(path))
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
    fn names_tell_documents() {
        check(is_document, "CHANGES.rst NEWS docs/a.txt a/README.md", "docs/conf.py history.py");
    }

    #[test]
    fn path_that_leaves_the_repository_is_refused() {
        assert_eq!(confined("./a//b c").as_deref(), Some("a/b c"));
        check(|path| confined(path).is_none(), "../a a/../../b /etc/passwd .GIT/x .", "-a .github");
    }
}
