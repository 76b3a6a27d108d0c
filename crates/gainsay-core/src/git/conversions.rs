//! What a checkout does to a file on its way out of git. No filter program is ever run.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;

use super::repository::Repository;
use crate::base::error::Result;

/// A pointer to a large file is never longer than this.
pub const MOST_POINTER_BYTES: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// Lines end in CRLF. With `text=auto`, only if the file is text that has no CR yet.
    Crlf { is_guessed: bool },
    /// The blob may be a pointer, and Git LFS has the contents.
    Lfs,
}

impl Repository {
    /// The conversions that a commit's own attributes ask for, of those paths that have one.
    pub fn conversions<'a>(
        &self,
        commit: &str,
        paths: impl Iterator<Item = &'a [u8]>,
    ) -> Result<HashMap<Vec<u8>, Conversion>> {
        let folder = self.temporary_folder()?;
        let git = |args: &str| {
            let git = self.git(["-c", "core.sparseCheckout=false"]).args(args.split(' '));
            git.env("GIT_INDEX_FILE", folder.path().join("index")).without("GIT_ATTR_SOURCE")
        };
        git("read-tree").args([commit]).text()?;
        let paths: Vec<u8> = paths.flat_map(|path| path.iter().chain(b"\0")).copied().collect();
        let answer = git("check-attr --cached -z --stdin filter text eol").input(paths).bytes()?;

        // Each answer is a path, an attribute and its value.
        let answers = answer.split(|&byte| byte == 0).tuples().tuples();
        let conversions = answers.filter_map(|((path, _, filter), (_, _, text), (_, _, eol))| {
            let conversion = match (filter, text, eol) {
                (b"lfs", _, _) => Conversion::Lfs,
                (_, b"unset", _) => return None,
                (_, _, b"crlf") => Conversion::Crlf { is_guessed: text == b"auto" },
                _ => return None,
            };
            Some((path.to_vec(), conversion))
        });
        Ok(conversions.collect())
    }

    /// The folder in which Git LFS keeps the files that it has fetched.
    pub fn lfs_objects(&self) -> PathBuf {
        let named = self.git(["config", "--type=path", "lfs.storage"]).answer().ok().flatten();
        self.common_dir.join(named.as_deref().unwrap_or("lfs")).join("objects")
    }
}

/// Where the file that a pointer stands for lies within [`Repository::lfs_objects`].
pub fn lfs_path(pointer: &[u8]) -> Option<PathBuf> {
    let text = str::from_utf8(pointer).ok().filter(|text| text.starts_with("version https://"))?;
    let id = text.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    let is_hash = id.len() == 64 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hash.then(|| [&id[..2], &id[2..4], id].iter().collect())
}

pub fn with_crlf(bytes: &[u8], is_guessed: bool) -> Vec<u8> {
    if is_guessed && memchr::memchr2(0, b'\r', bytes).is_some() {
        return bytes.to_vec();
    }
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let converted = lines.flat_map(|line| match line.strip_suffix(b"\n") {
        Some(text) if !text.ends_with(b"\r") => [text, b"\r\n".as_slice()],
        _ => [line, &[]],
    });
    converted.flatten().copied().collect()
}
