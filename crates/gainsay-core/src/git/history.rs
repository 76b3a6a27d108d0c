//! Questions about commits.

use super::freeze::FROZEN_MESSAGE;
use super::repository::Repository;
use crate::base::error::{Error, Result};
use crate::base::text::{clip, decode};

pub const MAX_MESSAGES: usize = 100;
/// The messages share this much, since that of a squashed branch may state its intent far down.
const BYTES_FOR_MESSAGES: usize = 20_000;
const LEAST_BYTES_FOR_EACH: usize = 2000;

const DEEPEN: &str = "this clone is shallow: run `git fetch --unshallow`";

#[derive(Clone)]
pub struct Commit {
    pub id: String,
    pub tree: String,
}

impl Repository {
    pub fn paths_between(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let listing = self.git(["diff-tree", "-r", "-z", "--name-only", from, to]).text()?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(crate) fn find_commit(&self, name: &str) -> Result<Option<Commit>> {
        if self.is_plain_folder || name.contains('\n') {
            return Ok(None);
        }
        let query = self.git(["cat-file", "--batch-check=%(objectname)"]);
        let answer = query.input(format!("{name}^{{commit}}\n{name}^{{tree}}\n")).answer();
        // Git dies over some names, such as the upstream of a branch that has none.
        let answer = answer.ok().flatten().unwrap_or_default();
        let commit = answer.split_once('\n').filter(|(id, _)| !id.contains(' '));
        Ok(commit.map(|(id, tree)| Commit { id: id.to_owned(), tree: tree.to_owned() }))
    }

    pub(crate) fn named_commit(&self, name: &str) -> Result<Commit> {
        self.find_commit(name)?.ok_or_else(|| {
            let error =
                Error::input(format!("`{name}` names no commit in {}", self.root.display()));
            let branch = name.strip_prefix("origin/").unwrap_or(name);
            if self.is_plain_folder {
                error.with_hint("this folder is not in a git repository")
            } else if self.is_shallow() && name.contains(['~', '^']) {
                error.with_hint(DEEPEN)
            } else {
                error.with_hint(format!("if it is on the remote, run `git fetch origin {branch}`"))
            }
        })
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Result<Option<String>> {
        if self.is_plain_folder {
            return Ok(None);
        }
        self.git(["symbolic-ref", "--quiet", "--short", "HEAD"]).answer()
    }

    /// The paths in the index.
    pub fn tracked_paths(&self) -> Result<Vec<String>> {
        self.ensure_exists()?;
        let listing = self.git(["ls-files", "-z"]).text()?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The merge base of `other` and `head`, and the messages since. `name` is how the user wrote
    /// `other`.
    pub(crate) fn merge_base(
        &self,
        name: &str,
        other: &str,
        head: &str,
    ) -> Result<(Commit, Vec<String>)> {
        let Some(base) = self.git(["merge-base", other, head]).answer()? else {
            let hint = if self.is_shallow() { DEEPEN } else { "name a related commit with --base" };
            let error = Error::input(format!("the change has no merge base with `{name}`"));
            return Err(error.with_hint(hint));
        };
        let (commit, messages) =
            rayon::join(|| self.named_commit(&base), || self.messages(Some(&base), head));
        Ok((commit?, messages?))
    }

    /// How many commits only the first has, and how many only the second, if both exist.
    pub fn distance(&self, first: &str, second: &str) -> Result<Option<[usize; 2]>> {
        let Some((first, second)) = self.find_commit(first)?.zip(self.find_commit(second)?) else {
            return Ok(None);
        };
        let range = format!("{}...{}", first.id, second.id);
        let counts = self.git(["rev-list", "--left-right", "--count", &range, "--"]).text()?;
        Ok(counts.split_once('\t').and_then(|(a, b)| Some([a.parse().ok()?, b.parse().ok()?])))
    }

    /// The parents that a commit names, even if a shallow clone lacks them.
    pub fn parents(&self, commit: &str) -> Result<Vec<String>> {
        let object = self.git(["cat-file", "commit", commit]).text()?;
        let headers = object.lines().take_while(|line| !line.is_empty());
        Ok(headers.filter_map(|line| line.strip_prefix("parent ")).map(str::to_owned).collect())
    }

    pub(crate) fn first_parent(&self, commit: &str) -> Result<Option<Commit>> {
        let Some(parent) = self.parents(commit)?.into_iter().next() else { return Ok(None) };
        let missing = || Error::input(format!("the parent of {} is missing", &commit[..7]));
        self.find_commit(&parent)?.map(Some).ok_or_else(|| missing().with_hint(DEEPEN))
    }

    /// The messages of the latest commits after `base`, oldest first.
    pub(crate) fn messages(&self, base: Option<&str>, head: &str) -> Result<Vec<String>> {
        let since = base.map(|base| format!("^{base}"));
        let log =
            format!("rev-list --reverse -{MAX_MESSAGES} --encoding=UTF-8 --format=%x00%B%x00");
        let log =
            self.git(log.split(' ').chain([head]).chain(since.as_deref()).chain(["--"])).bytes()?;
        let messages = log.split(|&byte| byte == 0).skip(1).step_by(2);
        let share = LEAST_BYTES_FOR_EACH.max(BYTES_FOR_MESSAGES / messages.clone().count().max(1));
        Ok(messages.map(|message| clip(decode(message).trim(), share).into_owned()).collect())
    }

    /// The commit that brought a line in, with its subject.
    pub fn blame(&self, commit: &str, path: &str, line: u32) -> Option<String> {
        let lines = format!("-L{line},{line}");
        let args = ["blame", "--porcelain", "--no-textconv", "--ignore-revs-file=", &lines, commit];
        let answer = self.git(args.into_iter().chain(["--", path])).text().ok()?;
        let subject = answer.lines().find_map(|line| line.strip_prefix("summary "))?;
        Some(format!("{} {subject}", answer.split(' ').next()?))
    }

    /// Whether `later` was built on `earlier`. Frozen work counts as the commit that it was on.
    pub fn continues(&self, earlier: &str, later: &str) -> bool {
        let object = self.git(["cat-file", "commit", earlier]).text().unwrap_or_default();
        let is_frozen = object.ends_with(&format!("\n\n{FROZEN_MESSAGE}"));
        let parent = self.parents(earlier).ok().filter(|_| is_frozen);
        parent.unwrap_or(vec![earlier.to_owned()]).iter().all(|it| self.is_ancestor(it, later))
    }

    /// Whether a commit is `later` itself, or in its history.
    pub fn is_ancestor(&self, commit: &str, later: &str) -> bool {
        let ask = || self.git(["merge-base", "--is-ancestor", commit, later]).answer();
        commit == later || matches!(ask(), Ok(Some(_)))
    }

    pub(crate) fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }
}
