//! Tells which code a motion is about, before any of it is copied.

use crate::council::{Proposal, motion};
use crate::disk::read_file_at_most;
use crate::domain::council::MotionType;
use crate::domain::paths;
use crate::error::Result;
use crate::project::Project;
use crate::repo::Target;

pub struct Subject {
    pub target: Target,
    /// The tracked files that the motion names.
    pub files: Vec<String>,
}

impl Subject {
    pub fn motion_type(&self) -> MotionType {
        if self.target == Target::Nothing { MotionType::General } else { MotionType::Code }
    }

    pub fn is_change(&self) -> bool {
        !matches!(self.target, Target::Nothing | Target::Everything)
    }
}

impl Project {
    pub(super) async fn subject(&mut self, proposal: &Proposal) -> Result<Subject> {
        let Proposal { motion, motion_type, base, .. } = proposal;
        let is_code = *motion_type == Some(MotionType::Code) || base.is_some();
        let is_general = *motion_type == Some(MotionType::General);
        // With no repository, a number alone names no pull request.
        let pull =
            motion::pull_request(motion).filter(|it| !self.is_plain_folder() || it.contains("://"));
        if let Some(name) = pull.filter(|_| !is_general && base.is_none()) {
            return Ok(Subject { target: self.fetch_pull_request(name).await?, files: Vec::new() });
        }
        // A plain folder may be a home folder, so no wording is enough to have it shown.
        if is_general || self.is_plain_folder() && !is_code {
            return Ok(Subject { target: Target::Nothing, files: Vec::new() });
        }
        let files = motion::named_files(motion, self.repository.tracked_paths()?);
        let named = motion::names(motion).find_map(|it| self.named_change(it, base).transpose());
        let target = match (named.transpose()?, base) {
            (Some(target), _) => target,
            // A pasted diff may be an excerpt, so it is shown beside the code and not applied.
            _ if motion.lines().any(|line| line.starts_with("diff --git ")) => Target::Everything,
            (None, Some(base)) => Target::Since(base.clone()),
            _ if motion::names_a_change(motion) => Target::Unmerged,
            _ if is_code || !files.is_empty() || motion::names_this_code(motion) => {
                Target::Everything
            }
            _ => Target::Nothing,
        };
        Ok(Subject { target, files })
    }

    /// The patch file or the range of commits that a word of the motion stands for.
    fn named_change(&self, name: &str, base: &Option<String>) -> Result<Option<Target>> {
        let path = self.folder.join(name);
        if matches!(paths::extension(name), "patch" | "diff") && path.is_file() {
            let patch = read_file_at_most(&path, Target::MAX_PATCH_MEGABYTES, name)?;
            return Ok(Some(Target::Patch(patch, base.clone())));
        }
        Ok(match name.split_once("...").or_else(|| name.split_once("..")) {
            Some((from, to)) if self.has_commit(from)? && self.has_commit(to)? => {
                Some(Target::Range(from.to_owned(), to.to_owned()))
            }
            _ => None,
        })
    }
}
