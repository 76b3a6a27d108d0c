//! Finds a case's clone, and pins its change there.

use std::path::Path;

use super::case::Case;
use super::clone_repository;
use crate::base::error::{Error, Result};
use crate::base::paths::file_name;
use crate::engine::project::Project;
use crate::git::{Pinned, Target};

/// The project in which a case is reviewed, with the journal of `project`.
pub(super) fn for_case(project: &Project, case: &Case, clones: &Path) -> Result<Project> {
    let names = [Some(&*case.id), case.variant_of.as_deref(), Some(&*case.repo)];
    let names = names.into_iter().flatten().chain([file_name(&case.repo)]);
    let mut folders = names.map(|name| clones.join(name));
    let Some(clone) = folders.find(|folder| clone_repository::is_clone(folder)) else {
        let folder = quoted(&clones.join(&case.repo));
        let origin = if case.repo.contains('/') {
            shell_words::quote(&format!("https://github.com/{}", case.repo)).into_owned()
        } else {
            "ADDRESS".to_owned()
        };
        return Err(Error::input(format!("there is no clone of {}", case.repo))
            .with_hint(format!("run `git clone {origin} {folder}`")));
    };
    Ok(Project {
        repository: clone_repository::open(&clone, &project.stand_ins, &project.environment)?,
        ..project.clone()
    })
}

/// The change as reviewers get it, and the files that had to be left out.
pub(super) fn pin_case(project: &Project, case: &Case) -> Result<(Pinned, Vec<String>)> {
    let Case { base, head, description, insertions, .. } = case;
    let fetch = |what: &str| format!("run `git -C {} fetch {what}`", quoted(project.root()));
    for commit in [base, head] {
        if !project.repository.has_commit(commit)? {
            return Err(Error::input(format!("the clone lacks the commit {commit}"))
                .with_hint(fetch(&format!("origin {base} {head}"))));
        }
    }
    let mut pinned = project.repository.pin(&Target::Range(base.clone(), head.clone()), None)?;
    if pinned.base_tree == pinned.head_tree {
        return Err(Error::input("nothing changes from `base` to `head`")
            .with_hint("`base` is the earlier commit"));
    }
    let absent = clone_repository::drop_absent(&project.repository, &mut pinned)?;
    clone_repository::insert_lines(&project.repository, &mut pinned, insertions)?;
    let messages = description.clone().map_or(pinned.messages, |text| vec![text]);
    Ok((Pinned { messages, left_out: None, ..pinned }, absent.into_iter().collect()))
}

fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
