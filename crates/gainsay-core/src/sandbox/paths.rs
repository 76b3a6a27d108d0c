//! Paths as text: checking those of a job, and rewriting those in files and output.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// Checks that a path from a job names something inside the tree.
pub fn inside_tree(path: &str) -> io::Result<PathBuf> {
    let mut clean = PathBuf::new();
    for part in Path::new(path).components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) if name.eq_ignore_ascii_case(".git") => {
                return Err(refusal(path, "is git's own"));
            }
            Component::Normal(name) => clean.push(name),
            _ => return Err(refusal(path, "must be relative, without `..`")),
        }
    }
    if clean.as_os_str().is_empty() || path.contains('\0') {
        return Err(refusal(path, "names no file"));
    }
    Ok(clean)
}

pub fn refusal(path: &str, reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("the path {path:?} {reason}"))
}

/// The way from `link` to `target`, which are both relative to one root.
pub fn relative_link(link: &Path, target: &Path) -> PathBuf {
    let up = link.components().skip(1).map(|_| Component::ParentDir);
    up.chain(target.components()).collect()
}

pub fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// Replaces every occurrence of a path that is too random to be part of another.
pub fn replace_unique(text: &[u8], path: &Path, with: &[u8]) -> Vec<u8> {
    replace_where(text, bytes(path), with, |_, _| true)
}

/// Replaces a path where it stands whole: `/a/b` in `/a/b/c`, but not in `/a/bc` or `/x/a/b`.
pub fn replace_whole(text: &[u8], path: &Path, with: &[u8]) -> Vec<u8> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte) || *byte > 127;
    let ends_open = !bytes(path).ends_with(b"/");
    replace_where(text, bytes(path), with, |before, after| {
        !(before.is_some_and(in_name) || ends_open && after.is_some_and(in_name))
    })
}

fn replace_where(
    text: &[u8],
    old: &[u8],
    new: &[u8],
    accept: impl Fn(Option<&u8>, Option<&u8>) -> bool,
) -> Vec<u8> {
    let mut replaced = Vec::with_capacity(text.len());
    let mut done = 0;
    for start in memchr::memmem::find_iter(text, old) {
        if accept(text[..start].last(), text.get(start + old.len())) {
            replaced.extend_from_slice(&text[done..start]);
            replaced.extend_from_slice(new);
            done = start + old.len();
        }
    }
    replaced.extend_from_slice(&text[done..]);
    replaced
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn path_is_not_replaced_inside_a_longer_one() {
        let text = b"'/a/b' /a/b/c /a/bc /a/b-2 /x/a/b file:///a/b";
        let replaced = replace_whole(text, Path::new("/a/b"), b"T");
        assert_eq!(replaced, b"'T' T/c /a/bc /a/b-2 /x/a/b file://T");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn accepted_path_stays_in_the_tree(path in r"(/|\.|\.\.|a|\.git|\.GIT){0,8}") {
            if let Ok(clean) = inside_tree(&path) {
                let clean = clean.to_str().unwrap().to_lowercase();
                prop_assert!(clean.split('/').all(|part| !["", ".", "..", ".git"].contains(&part)));
            }
        }
    }
}
