//! Finds a case's clone, and pins its change there.

use std::path::Path;

use crate::domain::paths::file_name;
use crate::error::{Error, Result};
use crate::eval::case::Case;
use crate::project::Project;
use crate::repo::{Pinned, Repository, Target};

impl Project {
    /// The project in which a case is reviewed, with this one's journal.
    pub(super) fn for_case(&self, case: &Case, clones: &Path) -> Result<Self> {
        let names = [Some(&*case.id), case.variant_of.as_deref(), Some(&*case.repo)];
        let names = names.into_iter().flatten().chain([file_name(&case.repo)]);
        let mut folders = names.map(|name| clones.join(name));
        let Some(clone) = folders.find(|folder| Repository::is_clone(folder)) else {
            let folder = quoted(&clones.join(&case.repo));
            let origin = match case.repo.contains('/') {
                true => {
                    shell_words::quote(&format!("https://github.com/{}", case.repo)).into_owned()
                }
                false => "ADDRESS".to_owned(),
            };
            return Err(Error::input(format!("there is no clone of {}", case.repo))
                .with_hint(format!("run `git clone {origin} {folder}`")));
        };
        Ok(Self {
            repository: Repository::borrowing(&clone, &self.stand_ins, &self.environment)?,
            ..self.clone()
        })
    }

    /// The change as reviewers get it, and the files that had to be left out.
    pub(super) fn pin_case(&self, case: &Case) -> Result<(Pinned, Vec<String>)> {
        let Case { base, head, description, insertions, .. } = case;
        let fetch = |what: &str| format!("run `git -C {} fetch {what}`", quoted(self.root()));
        for commit in [base, head] {
            if !self.has_commit(commit)? {
                return Err(Error::input(format!("the clone lacks the commit {commit}"))
                    .with_hint(fetch(&format!("origin {base} {head}"))));
            }
        }
        let mut pinned = self.repository.pin(&Target::Range(base.clone(), head.clone()), None)?;
        if pinned.base_tree == pinned.head_tree {
            return Err(Error::input("nothing changes from `base` to `head`")
                .with_hint("`base` is the earlier commit"));
        }
        let absent = self.repository.drop_absent(&mut pinned)?;
        self.repository.insert(&mut pinned, insertions)?;
        let messages = description.clone().map_or(pinned.messages, |text| vec![text]);
        Ok((Pinned { messages, left_out: None, ..pinned }, absent.into_iter().collect()))
    }
}

fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
