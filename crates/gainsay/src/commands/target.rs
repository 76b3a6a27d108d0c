//! Tells what the TARGET of a command is: a patch, a path, a commit, a range or a pull request.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gainsay_core::program::{self, read_at_most, read_file_at_most};
use gainsay_core::{Error, Project, Result, Review, Settings, Target};

use crate::args::ScopeArgs;
use crate::context::Context;

pub struct ChosenTarget {
    pub project: Project,
    pub target: Target,
    /// What the review is narrowed to.
    pub path: Option<PathBuf>,
}

impl ChosenTarget {
    /// Pins the target. If none was named and nothing is new, `everything` may ask for every file.
    pub fn pin(
        &self,
        chosen: &Settings,
        defaults: &Settings,
        everything: impl FnOnce() -> bool,
    ) -> Result<Review<'_>> {
        let Self { project, target, path } = self;
        let pin =
            |target| project.review(target, path.as_deref(), chosen.clone(), defaults.clone());
        let mut review = pin(target)?;
        if !self.is_automatic() {
            return Ok(review);
        }
        for preferred in program::preferred_targets(&review) {
            review = pin(preferred)?;
            if program::has_work(&review) {
                break;
            }
        }
        if program::has_work(&review) {
            Ok(review)
        } else if everything() {
            pin(&Target::Everything)
        } else if !program::has_default_branch(project)? && program::has_commit(project, "HEAD")? {
            // In a CI checkout, this would pass a change that nobody read.
            Err(Error::input("there is no uncommitted work, and no default branch to compare with")
                .with_hint("name the branch with --base, or review every file with --yes"))
        } else {
            Ok(review)
        }
    }

    /// Whether it was left to gainsay to find the change.
    pub fn is_automatic(&self) -> bool {
        self.target == Target::Unmerged && !self.project.is_plain_folder()
    }
}

pub async fn choose(mut args: ScopeArgs, context: &Context) -> Result<ChosenTarget> {
    args.uncommitted |= args.diff.take_if(|base| base.is_empty()).is_some();
    args.base = args.base.or(args.diff.take());
    let flagged = match &args {
        ScopeArgs { base: Some(base), .. } => Some(Target::Since(base.clone())),
        ScopeArgs { uncommitted: true, .. } => Some(Target::Uncommitted),
        ScopeArgs { staged: true, .. } => Some(Target::Staged),
        _ => None,
    };
    let mut project = context.project()?;
    let Some(name) = args.target.as_deref() else {
        return Ok(ChosenTarget {
            project,
            target: flagged.unwrap_or(Target::Unmerged),
            path: None,
        });
    };
    let path = context.folder.join(name);
    let is_path = !name.is_empty() && path.symlink_metadata().is_ok();
    let is_commit = name != "-" && program::has_commit(&project, name)?;
    let is_pull_request = !is_path && program::may_name_pull_request(name);

    let target = if is_pull_request && is_commit {
        return Err(Error::input(format!("`{name}` is both a pull request's number and a commit"))
            .with_hint(format!("write `'#{name}'` for the one, or `{name}^0` for the other")));
    } else if is_pull_request && flagged.is_some() {
        return Err(Error::input("a pull request has its own base and head")
            .with_hint("leave out --base, --uncommitted and --staged"));
    } else if is_pull_request {
        program::fetch_pull_request(&mut project, name).await?
    } else if is_path && is_commit {
        return Err(Error::input(format!("`{name}` is both a path and a commit"))
            .with_hint(format!("write `./{name}` for the path, or `{name}^0` for the commit")));
    } else if name == "-" {
        Target::Patch(
            read_at_most(io::stdin(), Target::MAX_PATCH_MEGABYTES, "the patch")?,
            args.base.clone(),
        )
    } else if is_path && is_patch(&path) {
        Target::Patch(
            read_file_at_most(&path, Target::MAX_PATCH_MEGABYTES, name)?,
            args.base.clone(),
        )
    } else if is_path {
        let project = project_of(&path, project, context)?;
        return Ok(ChosenTarget {
            project,
            target: flagged.unwrap_or(Target::Everything),
            path: Some(path),
        });
    } else if let (true, Some(base)) = (is_commit, &args.base) {
        Target::Range(base.clone(), name.to_owned())
    } else if is_commit {
        Target::Commit(name.to_owned())
    } else if let Some((from, to)) = range(name).filter(|_| args.base.is_none()) {
        Target::Range(from.to_owned(), to.to_owned())
    } else {
        return Err(Error::input(format!(
            "`{name}` is not a path, a commit, a range or a patch here"
        ))
        .with_hint("for a commit that is only on the remote, run `git fetch` first"));
    };
    if args.uncommitted || args.staged {
        return Err(Error::input(
            "--uncommitted and --staged can be given a path, but no other target",
        ));
    }
    Ok(ChosenTarget { project, target, path: None })
}

/// The work that a verification is about.
pub async fn delivery(
    project: &mut Project,
    name: Option<&str>,
    base: Option<&str>,
) -> Result<Target> {
    match (base, name) {
        (None, Some(name))
            if program::may_name_pull_request(name) && !program::has_commit(project, name)? =>
        {
            program::fetch_pull_request(project, name).await
        }
        (None, Some(name)) if let Some((from, to)) = range(name) => {
            program::delivered_work(project, Some(from), Some(to))
        }
        (base, tip) => program::delivered_work(project, base, tip),
    }
}

fn range(name: &str) -> Option<(&str, &str)> {
    let (from, to) = name.split_once("...").or_else(|| name.split_once(".."))?;
    let is_path = from.ends_with('/') || to.starts_with('/');
    let [from, to] = [from, to].map(|end| if end.is_empty() { "HEAD" } else { end });
    (!is_path).then_some((from, to))
}

/// Whether a file is a patch, going by its name or its first words. A pipe always counts as one.
fn is_patch(path: &Path) -> bool {
    let starts_like_one = || {
        let mut start = [0; 11];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok()
            && [&b"diff --git "[..], b"--- a/"].iter().any(|words| start.starts_with(words))
    };
    let named_so =
        path.extension().is_some_and(|extension| extension == "patch" || extension == "diff");
    path.exists() && !path.is_dir() && (named_so || !path.is_file() || starts_like_one())
}

/// The project that holds a path. It may lie in another repository than the current one, or in none.
fn project_of(path: &Path, current: Project, context: &Context) -> Result<Project> {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let project = context.project_at(folder)?;
    let within_this_folder =
        project.is_plain_folder() && !path.is_dir() && project.root().starts_with(current.root());
    Ok(if within_this_folder { current } else { project })
}
