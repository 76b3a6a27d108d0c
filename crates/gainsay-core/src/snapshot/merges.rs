//! The merge commits within a change, and the files that each left unlike all of its parents.

use itertools::Itertools;

use super::files::{MAX_FILE_BYTES, SUBMODULE_MODE, Snapshot, Source, as_text};
use crate::base::error::Result;
use crate::git::path_name;

/// A file that a merge commit took from none of its parents.
pub struct MergedFile {
    pub commit: String,
    pub path: String,
    /// The blob in each parent, and then in the merge.
    ids: Vec<String>,
}

impl Snapshot {
    /// The files that the change's merges combined or edited. It takes two runs of git.
    pub fn merged_files(&self) -> Result<Vec<MergedFile>> {
        if self.pinned.base == self.repository.empty_tree {
            return Ok(Vec::new());
        }
        let range = format!("{}..{}", self.pinned.base, self.pinned.head);
        let merges = self.repository.git(["rev-list", "--merges", &range, "--"]).bytes()?;
        if merges.is_empty() {
            return Ok(Vec::new());
        }
        let command = "diff-tree --stdin -r -z -c --raw --no-abbrev --find-renames -l1000 \
            --no-ext-diff --no-textconv -O/dev/null --";
        let args = command.split(' ').chain(self.pinned.scope.as_deref());
        let output = self.repository.git(args).input(merges).bytes()?;

        let mut fields = output.split(|&byte| byte == 0).map(path_name);
        let (mut commit, mut files) = (String::new(), Vec::new());
        while let Some(field) = fields.next() {
            if !field.starts_with("::") {
                commit = field;
                continue;
            }
            // A mode for each version, then an id for each, then the status.
            let words = field.trim_start_matches(':').split(' ').collect_vec();
            let (modes, ids) = words[..words.len() - 1].split_at(words.len() / 2);
            let path = fields.next().unwrap_or_default();
            if !modes.contains(&format!("{SUBMODULE_MODE:o}").as_str()) {
                let ids = ids.iter().map(|&id| id.to_owned()).collect();
                files.push(MergedFile { commit: commit.clone(), path, ids });
            }
        }
        Ok(files)
    }

    /// The file in each parent, and in the merge. Where it is missing or binary, it is empty.
    pub fn versions(&self, file: &MergedFile) -> Result<(Vec<Source>, Source)> {
        let version = |id: &String| {
            let is_missing = id.bytes().all(|digit| digit == b'0');
            let blob = (!is_missing).then(|| self.blob(id)).transpose()?;
            let whole = blob.filter(|blob| blob.size <= MAX_FILE_BYTES);
            let text = whole.and_then(|blob| as_text(&file.path, &blob.bytes));
            Ok(self.source_of(&file.path, &text.unwrap_or_default()))
        };
        let mut parents = file.ids.iter().map(version).collect::<Result<Vec<_>>>()?;
        let merged = parents.pop().expect("git lists the merge's own version");
        Ok((parents, merged))
    }
}
