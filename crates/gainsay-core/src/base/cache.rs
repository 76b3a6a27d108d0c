//! Keeps folders between commands, within one size: workspaces, installs, histories and the trees
//! that models read.
//!
//! An entry gets its name once it is whole, and never changes under that name. Whoever uses it
//! holds a shared lock on its size file, whose time is that of the last use.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;

use super::files;

const MOST_BYTES: u64 = 10 << 30;
const MOST_ENTRIES: usize = 500;
const MOST_IDLE: Duration = Duration::from_hours(14 * 24);
const SIZE: &str = "size";
const CONTENTS: &str = "contents";
/// Starts the name of an entry that is being filled or emptied.
const DRAFT: &str = "draft-";

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    most_bytes: u64,
}

/// A folder in the cache, which is not pruned while this lives. A draft is removed with this.
pub struct Entry {
    folder: PathBuf,
    lock: File,
}

/// An exclusive lock on the making of one entry, released on drop.
pub struct MakingLock {
    path: PathBuf,
    file: File,
}

impl Cache {
    pub fn at(folder: &Path) -> io::Result<Self> {
        super::disk::create_private_folder(folder).map_err(io::Error::other)?;
        rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?;
        Ok(Self { folder: folder.canonicalize()?, most_bytes: MOST_BYTES })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where the contents of an entry are, or will be.
    pub fn contents_of(&self, key: &str) -> PathBuf {
        self.folder.join(key).join(CONTENTS)
    }

    /// The keys that start with `prefix`, the latest used first.
    pub fn keys(&self, prefix: &str) -> Vec<String> {
        let names = self.by_last_use().map(|(_, folder)| files::name(&folder).to_owned());
        names.filter(|name| name.starts_with(prefix)).collect()
    }

    /// Reads a note of an entry, which does not count as a use.
    pub fn peek(&self, key: &str, note: &str) -> Option<Vec<u8>> {
        fs::read(self.folder.join(key).join(note)).ok()
    }

    pub fn open(&self, key: &str) -> Option<Entry> {
        let (folder, lock) = self.lock(key, |lock| lock.lock_shared().ok())?;
        Some(Entry { folder, lock })
    }

    /// The entry of this name. If there is none, `fill` makes it in a draft.
    pub fn open_or_fill(
        &self,
        key: &str,
        fill: impl FnOnce(&Entry) -> io::Result<()>,
    ) -> io::Result<Entry> {
        if let Some(entry) = self.open(key) {
            return Ok(entry);
        }
        let mut draft = self.draft()?;
        fill(&draft)?;
        // If another process has finished the same meanwhile, that one serves.
        self.publish(&mut draft, key).map(|()| draft).or_else(|error| self.open(key).ok_or(error))
    }

    /// Waits until no other task or process is making this entry. It only saves work, so there is
    /// no lock if none can be had.
    pub async fn wait_to_make(&self, key: &str) -> Option<MakingLock> {
        let path = self.folder.join(format!("{key}.lock"));
        let file = File::create(&path).ok()?;
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Some(MakingLock { path, file })
    }

    /// A new entry with no name, whose contents are an empty folder.
    pub fn draft(&self) -> io::Result<Entry> {
        let folder = self.draft_folder()?;
        let entry = Entry { lock: File::create(folder.join(SIZE))?, folder };
        entry.lock.lock_shared()?;
        fs::create_dir(entry.contents()).map(|()| entry)
    }

    /// Makes an entry a draft again, unless it is in use.
    pub fn take(&self, key: &str) -> Option<Entry> {
        let (named, lock) = self.lock(key, |lock| lock.try_lock().ok())?;
        let entry = Entry { folder: self.draft_folder().ok()?, lock };
        fs::rename(named, &entry.folder).and_then(|()| entry.lock.lock_shared()).ok()?;
        Some(entry)
    }

    /// Names a draft, and makes room for it. It stays a draft if the name is taken.
    pub fn publish(&self, draft: &mut Entry, key: &str) -> io::Result<()> {
        let bytes: u64 = files::walk(&draft.folder)?.iter().map(|(_, it)| it.blocks() * 512).sum();
        fs::write(draft.folder.join(SIZE), bytes.to_string())?;
        let folder = self.folder.join(key);
        if !folder.join(SIZE).exists() {
            files::remove(&folder)?;
        }
        fs::rename(&draft.folder, &folder)?;
        draft.folder = folder;
        self.prune();
        Ok(())
    }

    fn lock(&self, key: &str, lock: fn(&File) -> Option<()>) -> Option<(PathBuf, File)> {
        let folder = self.folder.join(key);
        let file = File::open(folder.join(SIZE)).ok()?;
        lock(&file)?;
        // Whoever held the lock may have taken the entry away.
        let is_there = folder.join(SIZE).metadata().ok()?.ino() == file.metadata().ok()?.ino();
        let _ = file.set_modified(SystemTime::now());
        is_there.then_some((folder, file))
    }

    fn draft_folder(&self) -> io::Result<PathBuf> {
        Ok(tempfile::Builder::new().prefix(DRAFT).tempdir_in(&self.folder)?.keep())
    }

    fn by_last_use(&self) -> impl Iterator<Item = (SystemTime, PathBuf)> + use<> {
        let entries = files::list(&self.folder).into_iter().filter_map(|folder| {
            let found = folder.join(SIZE).metadata().or_else(|_| folder.metadata());
            let used = found.and_then(|found| found.modified()).ok()?;
            files::is_folder(&folder).then_some((used, folder))
        });
        entries.sorted_by_key(|(used, _)| Reverse(*used))
    }

    /// Removes what has long been idle, and then the least recently used until the rest fits.
    fn prune(&self) {
        let mut total = 0;
        for (rank, (used, folder)) in self.by_last_use().enumerate() {
            let (idle, name) = (used.elapsed().unwrap_or_default(), files::name(&folder));
            let size = files::read_text(&folder.join(SIZE));
            let bytes = size.as_ref().and_then(|size| size.parse().ok()).unwrap_or(0);
            let is_due = if name.starts_with(DRAFT) {
                idle > Duration::from_secs(60)
            } else {
                idle > MOST_IDLE || rank >= MOST_ENTRIES || total + bytes > self.most_bytes
            };
            if is_due && size.is_none() {
                let _ = files::remove(&folder);
            } else if !is_due || self.take(name).is_none() {
                total += bytes;
            }
        }
    }
}

impl Entry {
    pub fn contents(&self) -> PathBuf {
        self.folder.join(CONTENTS)
    }

    /// A place beside the contents, for what the owner knows of them.
    pub fn note(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if files::name(&self.folder).starts_with(DRAFT) {
            // What cannot be removed now is pruned later.
            let _ = files::remove(&self.folder);
        }
    }
}

impl Drop for MakingLock {
    fn drop(&mut self) {
        // A forked child may still have the file open.
        let _ = self.file.unlock();
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(cache: &Cache, key: &str, days_ago: u64) -> Entry {
        let mut random = fastrand::Rng::with_seed(1);
        let contents = std::iter::repeat_with(|| random.u8(..)).take(100_000).collect_vec();
        let entry = cache.open_or_fill(key, |draft| fs::write(draft.note("made"), contents));
        let used = SystemTime::now() - Duration::from_hours(days_ago * 24);
        files::stamp(&cache.folder.join(key).join(SIZE), used).unwrap();
        entry.unwrap()
    }

    #[test]
    fn least_recently_used_goes_first_and_none_that_is_in_use() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache { most_bytes: 250_000, ..Cache::at(root.path()).unwrap() };
        let kept = || cache.keys("").into_iter().sorted().join(" ");

        // A child of another test may hold a copy of a lock for a moment.
        let unused = |key, days_ago| fill(&cache, key, days_ago).lock.unlock().unwrap();
        unused("idle", 15);
        let in_use = fill(&cache, "a", 9);
        unused("b", 8);
        assert_eq!(kept(), "a b");
        unused("c", 7);
        unused("d", 6);
        assert_eq!(kept(), "a c d");
        assert!(in_use.note("made").is_file());
    }

    #[test]
    fn entry_is_taken_only_when_unused_and_a_draft_leaves_nothing() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path()).unwrap();
        let in_use = fill(&cache, "a", 0);
        assert!(cache.take("a").is_none());
        in_use.lock.unlock().unwrap();
        let draft = cache.take("a").unwrap();
        assert!(draft.note("made").is_file() && cache.open("a").is_none());
        drop(draft);
        assert_eq!(cache.keys(""), [""; 0]);
    }
}
