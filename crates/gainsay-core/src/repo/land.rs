//! The only place that changes the user's branch, index or files.
//!
//! One git process does it, which outlives a gainsay that is killed. So a fix arrives whole or not
//! at all, and whether it has arrived is read from the repository itself.

use std::fs::{self, File};
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::freeze::ScratchIndex;
use super::git::Repository;
use super::pin::Target;
use crate::error::{Error, IoContext, Result};

/// Where reviewed code lives, and so where its fixes belong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Home {
    /// By its full name, or `HEAD` if that was detached.
    Branch(String),
    WorkingTree,
}

impl Home {
    pub fn branch(&self) -> Option<&str> {
        let Self::Branch(name) = self else { return None };
        Some(name.strip_prefix("refs/heads/").unwrap_or(name))
    }
}

impl Repository {
    /// The home of a target that was just pinned at `head`, if it has one.
    pub fn home_of(&self, target: &Target, head: &str) -> Result<Option<Home>> {
        if matches!(target, Target::Patch(..) | Target::Nothing) {
            return Ok(None);
        }
        if let Some((branch, _)) = self.checked_out().filter(|(_, tip)| tip == head) {
            return Ok(Some(Home::Branch(branch)));
        }
        if let Target::Unmerged | Target::Uncommitted | Target::Staged | Target::Everything = target
        {
            return Ok(Some(Home::WorkingTree));
        }
        let list = ["for-each-ref", "--format=%(refname)", "--points-at", head, "refs/heads"];
        let branches = self.git(list).text()?;
        Ok(branches.lines().exactly_one().ok().map(|name| Home::Branch(name.to_owned())))
    }

    /// The branch that is checked out, as in [`Home::Branch`], and its commit.
    pub fn checked_out(&self) -> Option<(String, String)> {
        let answer =
            self.git(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]).text().ok()?;
        answer.lines().next_tuple().map(|(tip, name)| (name.to_owned(), tip.to_owned()))
    }

    /// Whether the working tree shows this home.
    pub fn is_at(&self, home: &Home) -> bool {
        match home {
            Home::Branch(name) => self.checked_out().is_some_and(|(current, _)| current == *name),
            Home::WorkingTree => true,
        }
    }

    /// Whether a home has what a commit changes.
    pub fn holds(&self, home: &Home, commit: &str) -> bool {
        match home {
            Home::Branch(name) => self.continues(commit, name),
            Home::WorkingTree => (self.paths_between(&format!("{commit}^"), commit))
                .and_then(|paths| self.differing(commit, &paths))
                .is_ok_and(|differing| differing.is_empty()),
        }
    }

    /// Those of the paths at which the working tree is not as the commit has it.
    pub fn differing(&self, commit: &str, paths: &[String]) -> Result<Vec<String>> {
        let index = ScratchIndex::of_commit(self, commit)?;
        let update = index.git(["update-index", "--add", "--remove", "-z", "--stdin"]);
        let list = paths.iter().flat_map(|path| [path, "\0"]).join("");
        update.env("GIT_ATTR_SOURCE", commit).input(list).text()?;
        self.paths_between(commit, &index.tree()?)
    }

    /// Why a commit on `parent` cannot come to a branch, if it cannot.
    pub fn hindrance(&self, home: &Home, parent: &str) -> Option<Error> {
        let (Home::Branch(name), branch) = (home, home.branch()?) else { return None };
        match self.checked_out().filter(|(current, _)| current == name) {
            Some((_, tip)) if tip == parent => None,
            Some((_, tip)) => {
                Some(Error::input(format!("{branch} has moved from {parent:.7} to {tip:.7}")))
            }
            None => Some(Error::input(format!("{branch} is not checked out here"))),
        }
    }

    /// Brings a commit to its home, unless it is there. `patch` is a file with what it changes.
    pub fn land(&self, home: &Home, commit: &str, patch: &Path) -> Result<()> {
        // Git inherits the lock, so a resumed run waits for a landing that is still under way.
        let path = self.git_dir.join("gainsay-landing");
        let lock =
            File::create(&path).and_then(|it| it.lock().map(|()| it)).doing("lock", &path)?;
        if self.holds(home, commit) {
            return Ok(());
        }
        let parent = self.parents(commit)?.concat();
        self.hindrance(home, &parent).map_or(Ok(()), Err)?;
        let paths = self.paths_between(&parent, commit)?;
        let moved = self.differing(&parent, &paths)?;
        if !moved.is_empty() {
            return Err(Error::input(format!("{} changed after the review", moved.join(", "))));
        }

        // Git writes each file anew, and remembers only whether it was executable.
        let permissions = |path| Some((fs::metadata(&path).ok()?.permissions(), path));
        let permissions =
            paths.iter().map(|it| self.root.join(it)).filter_map(permissions).collect_vec();
        let git = match home {
            Home::Branch(_) => {
                let merge = "-c maintenance.auto=false merge --quiet --ff-only --no-squash \
                    --no-autostash --no-verify-signatures --no-overwrite-ignore";
                self.git(merge.split(' ').chain([commit])).env("GIT_REFLOG_ACTION", "gainsay fix")
            }
            Home::WorkingTree => {
                self.git(["apply", "--whitespace=nowarn", &patch.to_string_lossy()])
            }
        };
        git.env("GIT_ATTR_SOURCE", &parent).detached(lock).text()?;
        for (mode, path) in permissions {
            // The fix has landed, and an error would deny that.
            let _ = fs::set_permissions(path, mode);
        }
        Ok(())
    }

    /// Pushes a commit to the branch of the same name on its remote, which it returns. It never forces.
    pub fn push(&self, home: &Home, commit: &str) -> Result<String> {
        let name = match home {
            Home::Branch(name) if name != "HEAD" => name,
            _ => return Err(Error::input("the fixes are on no branch")),
        };
        let setting = format!("branch.{}.merge", home.branch().unwrap_or_default());
        let follows = self.git(["config", &setting]).answer()?.unwrap_or_default();
        if follows.starts_with("refs/pull/") || follows.starts_with("refs/merge-requests/") {
            return Err(Error::input(format!(
                "the branch follows {follows}, which is not yours to push to"
            )));
        }
        let remote = self.git(["for-each-ref", "--format=%(push:remotename)", name]).text()?;
        let remote = if matches!(&*remote, "" | ".") { "origin".to_owned() } else { remote };
        let push = "push --quiet --no-follow-tags --no-recurse-submodules --".split(' ');
        self.git(push.chain([&*remote, &format!("{commit}:{name}")])).text().map(|_| remote)
    }

    /// Whether the user wrote or committed any of the commits after `base`.
    pub fn has_own_commit(&self, base: &str, head: &str) -> Result<bool> {
        let user = self.git(["var", "GIT_AUTHOR_IDENT"]).text()?.to_lowercase();
        let range =
            if base == self.empty_tree { head.to_owned() } else { format!("{base}..{head}") };
        let list = ["rev-list", "--no-commit-header", "--format=<%ae>%n<%ce>", &range, "--"];
        Ok(self.git(list).text()?.to_lowercase().lines().any(|address| user.contains(address)))
    }
}
