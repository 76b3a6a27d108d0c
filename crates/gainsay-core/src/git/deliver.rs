//! The only place that changes the user's branch, objects, index or files.
//!
//! One git process does it, which outlives a gainsay that is killed. So a fix arrives whole or not
//! at all, and whether it has arrived is read from the repository itself.

use std::fs::{self, File};
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::freeze::ScratchIndex;
use super::pin::Target;
use super::repository::Repository;
use crate::base::error::{Error, IoContext, Result};

/// Where reviewed code lives, and so where its fixes belong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Destination {
    /// A branch by its full name, or `HEAD` if that was detached.
    Branch(String),
    WorkingTree,
}

impl Destination {
    pub fn branch(&self) -> Option<&str> {
        let Self::Branch(name) = self else { return None };
        Some(name.strip_prefix("refs/heads/").unwrap_or(name))
    }
}

impl Repository {
    /// The destination of a target that was just pinned at `head`, if it has one.
    pub fn destination_of(&self, target: &Target, head: &str) -> Result<Option<Destination>> {
        if matches!(target, Target::Patch(..) | Target::Nothing) {
            return Ok(None);
        }
        if let Some((branch, _)) = self.checked_out().filter(|(_, tip)| tip == head) {
            return Ok(Some(Destination::Branch(branch)));
        }
        if let Target::Unmerged | Target::Uncommitted | Target::Staged | Target::Everything = target
        {
            return Ok(Some(Destination::WorkingTree));
        }
        let list = ["for-each-ref", "--format=%(refname)", "--points-at", head, "refs/heads"];
        let branches = self.git(list).text()?;
        Ok(branches.lines().exactly_one().ok().map(|name| Destination::Branch(name.to_owned())))
    }

    /// The branch that is checked out, as in [`Destination::Branch`], and its commit.
    pub fn checked_out(&self) -> Option<(String, String)> {
        let answer =
            self.git(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]).text().ok()?;
        answer.lines().next_tuple().map(|(tip, name)| (name.to_owned(), tip.to_owned()))
    }

    /// Whether the working tree shows this destination.
    pub fn is_at(&self, destination: &Destination) -> bool {
        match destination {
            Destination::Branch(name) => {
                self.checked_out().is_some_and(|(current, _)| current == *name)
            }
            Destination::WorkingTree => true,
        }
    }

    /// Whether a destination has what a commit changes.
    pub fn has_delivered(&self, destination: &Destination, commit: &str) -> bool {
        match destination {
            Destination::Branch(name) => self.continues(commit, name),
            Destination::WorkingTree => (self.paths_between(&format!("{commit}^"), commit))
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
    pub fn delivery_error(&self, destination: &Destination, parent: &str) -> Option<Error> {
        let (Destination::Branch(name), branch) = (destination, destination.branch()?) else {
            return None;
        };
        match self.checked_out().filter(|(current, _)| current == name) {
            Some((_, tip)) if tip == parent => None,
            Some((_, tip)) => {
                Some(Error::input(format!("{branch} has moved from {parent:.7} to {tip:.7}")))
            }
            None => Some(Error::input(format!("{branch} is not checked out here"))),
        }
    }

    /// Brings a commit to its destination, unless it is there. `patch` is a file with what it changes.
    pub fn deliver(&self, destination: &Destination, commit: &str, patch: &Path) -> Result<()> {
        // Git inherits the lock, so a resumed run waits for a delivery that is still under way.
        let path = self.git_dir.join("gainsay-landing");
        let lock = File::create(&path).doing("lock", &path)?;
        lock.lock().doing("lock", &path)?;
        if self.has_delivered(destination, commit) {
            return Ok(());
        }
        let parent = self.parents(commit)?.concat();
        if let Some(error) = self.delivery_error(destination, &parent) {
            return Err(error);
        }
        let paths = self.paths_between(&parent, commit)?;
        let moved = self.differing(&parent, &paths)?;
        if !moved.is_empty() {
            return Err(Error::input(format!("{} changed after the review", moved.join(", "))));
        }

        // Git writes each file anew, and remembers only whether it was executable.
        let permissions = |path| Some((fs::metadata(&path).ok()?.permissions(), path));
        let permissions =
            paths.iter().map(|path| self.root.join(path)).filter_map(permissions).collect_vec();
        let git = match destination {
            Destination::Branch(_) => {
                self.copy_to_user_objects(commit)?;
                let merge = "-c maintenance.auto=false merge --quiet --ff-only --no-squash \
                    --no-autostash --no-verify-signatures --no-overwrite-ignore";
                let git = self.without_store().git(merge.split(' ').chain([commit]));
                git.env("GIT_REFLOG_ACTION", "gainsay fix").env("GIT_ATTR_SOURCE", &parent)
            }
            Destination::WorkingTree => {
                // Some versions of `git apply` crash when they are given a source of attributes.
                self.git(["apply", "--whitespace=nowarn"]).args([patch]).without("GIT_ATTR_SOURCE")
            }
        };
        git.detached(lock).text()?;
        for (mode, path) in permissions {
            // The fix has arrived, and an error would deny that.
            let _ = fs::set_permissions(path, mode);
        }
        Ok(())
    }

    /// Copies a commit from the store to the user's objects, which have its parent.
    fn copy_to_user_objects(&self, commit: &str) -> Result<()> {
        let pack = self.git(["pack-objects", "--quiet", "--revs", "--stdout"]);
        let pack = pack.input(format!("{commit}\n^{commit}^\n")).bytes()?;
        self.without_store().git(["unpack-objects", "-q"]).input(pack).text().map(drop)
    }

    /// Pushes a commit to the branch of the same name on its remote, which it returns. It never forces.
    pub fn push(&self, destination: &Destination, commit: &str) -> Result<String> {
        let name = match destination {
            Destination::Branch(name) if name != "HEAD" => name,
            _ => return Err(Error::input("the fixes are on no branch")),
        };
        let setting = format!("branch.{}.merge", destination.branch().unwrap_or_default());
        let follows = self.git(["config", &setting]).answer()?.unwrap_or_default();
        if follows.starts_with("refs/pull/") || follows.starts_with("refs/merge-requests/") {
            return Err(Error::input(format!(
                "the branch follows {follows}, which is not yours to push to"
            )));
        }
        let remote = self.git(["for-each-ref", "--format=%(push:remotename)", name]).text()?;
        let remote = if matches!(&*remote, "" | ".") { "origin".to_owned() } else { remote };
        let push = "push --quiet --no-follow-tags --no-recurse-submodules --".split(' ');
        let push = self.without_store().git(push.chain([&*remote, &format!("{commit}:{name}")]));
        push.text().map(|_| remote)
    }

    /// What a commit changes, for `git apply`. It is not masked.
    pub fn patch_of(&self, commit: &str) -> Result<Vec<u8>> {
        let diff = "diff-tree -p --binary --no-commit-id --no-renames --no-ext-diff --no-textconv";
        self.git(diff.split(' ').chain([commit])).bytes()
    }

    /// A commit's files and parent again, in the user's name and signed if they sign their commits.
    pub fn commit_as_user(&self, commit: &str, message: &str) -> Result<String> {
        let signs = self.git(["config", "--type=bool", "commit.gpgSign"]).answer()?;
        let sign = (signs.as_deref() == Some("true")).then_some("--gpg-sign");
        let (tree, parent) = (format!("{commit}^{{tree}}"), format!("{commit}^"));
        let args = ["commit-tree", "-p", &parent].into_iter().chain(sign).chain([&*tree]);
        self.git(args).input(message).text()
    }

    /// Whether git would leave a new file out. It fails for a path beyond a link in the checkout.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        let check = self.git(["check-ignore", "--quiet", "--no-index", &format!("./{path}")]);
        Ok(check.env("GIT_LITERAL_PATHSPECS", "0").answer()?.is_some())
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
