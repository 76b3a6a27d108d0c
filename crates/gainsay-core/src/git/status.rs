//! Reads `git status`: how the working folder and the index differ from the last commit.

use super::freeze::ScratchIndex;
use super::repository::Repository;
use crate::base::error::Result;

/// A path that is not as the last commit has it.
pub struct PathStatus {
    pub path: Vec<u8>,
    pub state: PathState,
    /// Its mode and its id in the last commit, if it is tracked and has no conflict.
    pub committed: Option<(String, String)>,
}

/// How the working folder differs from the index.
#[derive(Debug, PartialEq)]
pub enum PathState {
    /// It does not: the index has the change already.
    Staged,
    Edited,
    Deleted,
    Untracked,
    /// An untracked folder with a repository of its own.
    Repository,
    Submodule {
        has_edits: bool,
        has_untracked: bool,
    },
}

/// Files are compared by the attributes of the commit `attributes`.
pub fn list(index: &ScratchIndex, attributes: &str, only: Option<&str>) -> Result<Vec<PathStatus>> {
    let command = "status --porcelain=v2 -z --untracked-files=all --ignore-submodules=none \
        --no-renames --";
    let status = index.git(command.split(' ').chain(only));
    let listing = status.env("GIT_ATTR_SOURCE", attributes).bytes()?;
    Ok(listing.split(|&byte| byte == 0).filter_map(parse).collect())
}

impl Repository {
    /// What git ignores in the working folder. A folder ends with a slash, and stands for all in it.
    pub fn ignored_paths(&self) -> Result<Vec<String>> {
        if self.is_plain_folder || !self.root.join(".git").exists() {
            return Ok(Vec::new());
        }
        let list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        Ok(self.git(list).text()?.split_terminator('\0').map(str::to_owned).collect())
    }
}

fn parse(record: &[u8]) -> Option<PathStatus> {
    if let Some(path) = record.strip_prefix(b"? ") {
        let (path, state) = match path.strip_suffix(b"/") {
            Some(folder) => (folder, PathState::Repository),
            None => (path, PathState::Untracked),
        };
        return Some(PathStatus { path: path.to_vec(), state, committed: None });
    }
    // An ordinary record is `1 XY sub mH mI mW hH hI path`. A conflict has a mode and an id more.
    let is_conflict = record.starts_with(b"u ");
    let width = if is_conflict { 11 } else { 9 };
    let fields: Vec<_> = record.splitn(width, |&byte| byte == b' ').collect();
    let path = fields.get(width - 1)?.to_vec();
    let mode_in_folder = fields[if is_conflict { 6 } else { 5 }];
    let state = match (fields[1], fields[2]) {
        ([_, b'.'], _) => PathState::Staged,
        _ if mode_in_folder == b"000000" => PathState::Deleted,
        (_, &[b'S', _, edits, untracked]) => {
            PathState::Submodule { has_edits: edits == b'M', has_untracked: untracked == b'U' }
        }
        _ => PathState::Edited,
    };
    let text = |field: usize| String::from_utf8_lossy(fields[field]).into_owned();
    Some(PathStatus { path, state, committed: (!is_conflict).then(|| (text(3), text(6))) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_record_gives_its_state_and_its_whole_path() {
        let dirty = PathState::Submodule { has_edits: true, has_untracked: false };
        for (record, state) in [
            ("? a b", PathState::Untracked),
            ("? a b/", PathState::Repository),
            ("1 M. N... 100644 100644 100644 1 2 a b", PathState::Staged),
            ("1 D. N... 100644 000000 000000 1 0 a b", PathState::Staged),
            ("1 .A N... 000000 000000 100644 0 0 a b", PathState::Edited),
            ("1 MD N... 100644 100644 000000 1 2 a b", PathState::Deleted),
            ("1 .M S.M. 160000 160000 160000 1 1 a b", dirty),
            ("u UU N... 100644 100644 100644 100644 1 2 3 a b", PathState::Edited),
            ("u DD N... 100644 000000 000000 000000 1 0 0 a b", PathState::Deleted),
        ] {
            let status = parse(record.as_bytes()).unwrap();
            assert_eq!((&*status.path, status.state), (&b"a b"[..], state), "{record}");
        }
        assert!(parse(b"# stash 2").is_none() && parse(b"").is_none());
    }
}
