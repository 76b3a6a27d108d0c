//! Finds the branch that work is merged into.

use itertools::Itertools;

use super::repository::Repository;
use crate::base::error::Result;

/// The usual names of a default branch, in order of preference.
const NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

struct Ref {
    name: String,
    commit: String,
    /// The ref that it stands for, if it is symbolic.
    target: String,
    /// The remote-tracking ref that it follows.
    upstream: String,
    is_checked_out: bool,
}

impl Repository {
    /// The default branch's short name and its commit.
    ///
    /// A remote's comes first, since unpushed work is not merged yet. Of a fork's and its parent's,
    /// it is the one that has more of the checked-out commits.
    pub fn default_branch(&self) -> Result<Option<(String, String)>> {
        let refs = self.refs()?;
        let mut remote = remote_defaults(&refs);
        if remote.len() > 1 {
            let ahead = |branch: &&Ref| self.count(&["HEAD", "--not", &branch.commit]).ok();
            remote.sort_by_cached_key(ahead);
        }
        let local = || NAMES.iter().find_map(|name| find(&refs, &format!("refs/heads/{name}")));
        Ok(remote
            .first()
            .copied()
            .or_else(local)
            .map(|branch| (branch.short_name(), branch.commit.clone())))
    }

    /// The short names of the local branches, and of the remotes' default ones.
    pub fn branches(&self) -> Result<Vec<String>> {
        Ok(self.refs()?.iter().map(Ref::short_name).unique().collect())
    }

    /// The commit of a remote's default branch, whose history is not expected to be rewritten.
    pub(crate) fn published_tip(&self) -> Result<Option<String>> {
        Ok(remote_defaults(&self.refs()?).first().map(|branch| branch.commit.clone()))
    }

    /// The remote branch that a local one follows, if it has commits of `base..head`, and how many.
    pub(crate) fn merged_upstream(
        &self,
        branch: &str,
        base: &str,
        head: &str,
    ) -> Result<Option<(String, usize)>> {
        let refs = self.refs()?;
        let name = branch.trim_start_matches("refs/").trim_start_matches("heads/");
        let Some(local) = find(&refs, &format!("refs/heads/{name}")) else { return Ok(None) };
        let namesake = || find(&refs, &format!("refs/remotes/origin/{name}"));
        let remote = find(&refs, &local.upstream).or_else(namesake);
        let Some(remote) = remote.filter(|remote| remote.commit != local.commit) else {
            return Ok(None);
        };
        let all = self.count(&[head, "--not", base])?;
        let merged = all - self.count(&[head, "--not", base, &remote.commit])?;
        Ok((merged > 0).then(|| (remote.short_name(), merged)))
    }

    fn count(&self, revisions: &[&str]) -> Result<usize> {
        let count = self.git(["rev-list", "--count"]).args(revisions).args(["--"]).text()?;
        Ok(count.parse().unwrap_or_default())
    }

    /// Every local branch, and those of remotes that have the name of a default one.
    fn refs(&self) -> Result<Vec<Ref>> {
        let format = "--format=%(refname)\t%(objectname)\t%(symref)\t%(upstream)\t%(HEAD)";
        let remote = ["HEAD"].iter().chain(&NAMES).map(|name| format!("refs/remotes/*/{name}"));
        let listing = self.git(["for-each-ref", format, "refs/heads"]).args(remote).text()?;
        let refs = listing.lines().filter_map(|row| {
            let (name, commit, target, upstream, mark) =
                row.split('\t').map(str::to_owned).collect_tuple()?;
            Some(Ref { name, commit, target, upstream, is_checked_out: mark == "*" })
        });
        Ok(refs.collect())
    }
}

impl Ref {
    fn short_name(&self) -> String {
        let name = if self.target.is_empty() { &self.name } else { &self.target };
        name.splitn(3, '/').last().unwrap_or(name).to_owned()
    }
}

fn find<'a>(refs: &'a [Ref], name: &str) -> Option<&'a Ref> {
    refs.iter().find(|branch| branch.name == name)
}

/// The default branches of `origin` and `upstream`, and those that local branches were started from.
///
/// Any other remote may be a colleague's, who has taken the very commits that are to be reviewed.
fn remote_defaults(refs: &[Ref]) -> Vec<&Ref> {
    let of_remote = |remote| {
        let mut names = ["HEAD", "main", "master"].into_iter();
        names.find_map(|name| find(refs, &format!("refs/remotes/{remote}/{name}")))
    };
    let started_from = refs.iter().filter_map(|local| {
        let followed = find(refs, &local.upstream)
            .filter(|upstream| upstream.name.starts_with("refs/remotes/"))?;
        let name = local.short_name();
        // On `develop` itself, what has been pushed is still to be merged.
        let is_topic = local.is_checked_out && !followed.name.ends_with(&format!("/{name}"));
        (is_topic || name == "main" || name == "master").then_some(followed)
    });
    let all = of_remote("origin").into_iter().chain(started_from).chain(of_remote("upstream"));
    all.unique_by(|branch| &branch.commit).collect()
}
