//! Makes a commit of the head with some files replaced. Its objects go to the store.

use std::collections::BTreeMap;

use super::files::Snapshot;
use crate::base::error::Result;
use crate::domain::change::Side;
use crate::git::freeze::ScratchIndex;

const PLAIN_MODE: u32 = 0o100644;

impl Snapshot {
    /// The head with these files, as a commit on no branch. A file that exists keeps its mode.
    pub fn with_files(&self, files: &BTreeMap<String, Vec<u8>>) -> Result<String> {
        let Self { repository, pinned, .. } = self;
        let mut entries = Vec::new();
        for (path, bytes) in files {
            let store = repository.git(["hash-object", "-w", "--no-filters", "--stdin"]);
            let known = self.listing(Side::Head).get(path);
            let (mode, id) =
                (known.map_or(PLAIN_MODE, |entry| entry.mode), store.input(&**bytes).text()?);
            let path = known.and_then(|entry| entry.raw_path.as_deref()).unwrap_or(path.as_bytes());
            entries.extend([format!("{mode:o} {id}\t").as_bytes(), path, b"\0"].concat());
        }
        let index = ScratchIndex::of_commit(repository, &pinned.head)?;
        index.git(["update-index", "-z", "--index-info"]).input(entries).text()?;
        repository.commit(&index.tree()?, Some(&pinned.head))
    }
}
