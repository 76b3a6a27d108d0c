//! gainsay's own place for git objects, so that none enters the user's repository.
//!
//! Git writes to `scratch`, and reads from there, from `kept` and from the user's objects. A run
//! lists in `runs` the objects that it needs, and those are packed into `kept`. The last process to
//! leave removes all others.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::pin::Pinned;
use super::repository::{ALTERNATES, Git, Repository};
use crate::base::disk::DirLock;
use crate::base::error::{IoContext, Result};

/// Its presence says that `kept` may hold objects that no run lists.
const UNSWEPT: &str = "unswept";

pub(crate) struct Store {
    folder: PathBuf,
    /// The user's repository, without this store.
    repository: Repository,
    /// The objects of the history that a shallow clone lacks, once this process has fetched it.
    pub history: OnceLock<PathBuf>,
    /// A shared lock. The process that can take it exclusively is the last one using the store.
    lock: File,
}

impl Repository {
    /// The same repository, with all new objects going to a store in `folder`.
    pub fn with_store(self, folder: &Path) -> Result<Self> {
        // One journal may serve repositories whose objects have ids of different lengths.
        let folder = folder.join(self.object_format);
        let folder = std::path::absolute(&folder).doing("open", &folder)?;
        for part in ["scratch", "kept/pack", "runs"] {
            fs::create_dir_all(folder.join(part)).doing("create", &folder)?;
        }
        let lock = File::open(&folder).doing("open", &folder)?;
        lock.lock_shared().doing("lock", &folder)?;
        let store = Store { folder, repository: self.clone(), history: OnceLock::new(), lock };
        Ok(Self { store: Some(Arc::new(store)), ..self })
    }

    pub(crate) fn store_folder(&self) -> Option<&Path> {
        self.store.as_ref().map(|store| store.folder.as_path())
    }

    /// The repository as the user's own git sees it.
    pub(crate) fn without_store(&self) -> &Self {
        self.store.as_ref().map_or(self, |store| &store.repository)
    }

    /// Every folder that may hold an object of a pinned commit. New objects go to the first.
    pub fn object_folders(&self) -> Vec<PathBuf> {
        let ours = self.store.iter().flat_map(|store| {
            let folders = [store.folder.join("scratch"), store.folder.join("kept")];
            folders.into_iter().chain(store.history.get().cloned())
        });
        ours.chain([self.objects.clone()]).collect()
    }

    /// Keeps a run's commits, whatever becomes of the user's branches.
    ///
    /// What the remote's default branch holds is trusted to stay, and is not copied.
    pub fn keep_pinned(&self, run: &str, pinned: &Pinned) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        let commits = [&pinned.base, &pinned.head].into_iter().chain(&pinned.trusted);
        let commits = commits.map(String::as_str).filter(|&id| id != self.empty_tree).collect_vec();
        let listed = store.listed(run)?;
        if commits.iter().all(|&id| listed.contains(id)) {
            return Ok(());
        }
        // A shallow clone does not have all that its default branch leads to.
        let published = self.published_tip()?.filter(|_| store.history.get().is_none());
        let needed = match published {
            Some(tip) => self.objects_of(&[&commits[..], &["--not", &tip]].concat())?,
            None => {
                let start = pinned.trusted.as_ref().unwrap_or(&pinned.head);
                let since = self.objects_of(&[&commits[..], &["--not", start]].concat())?;
                since + "\n" + &self.objects_of(&[&["--no-walk"], &commits[..]].concat())?
            }
        };
        store.add(self, run, needed.split_whitespace().chain(commits))
    }

    /// Keeps, for a run, a commit that was made on top of one that it keeps already.
    pub fn keep(&self, run: &str, commit: &str) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        store.add(self, run, self.objects_of(&[&format!("{commit}^!")])?.lines())
    }

    /// Gives up what was kept for a run.
    pub fn release(&self, run: &str) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        fs::write(store.folder.join(UNSWEPT), "").doing("write in", &store.folder)?;
        let _ = fs::remove_file(store.list_of(run));
        Ok(())
    }

    /// Moves to the store what version 0.1 kept under `refs/gainsay/`.
    ///
    /// A ref stays if `pinned_of` does not know its run, since another journal may.
    pub fn move_refs_to_store(&self, pinned_of: impl Fn(&str) -> Option<Pinned>) -> Result<()> {
        if !self.git_dir.exists() {
            return Ok(());
        }
        let list = ["for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/gainsay/"];
        for (name, commit) in self.git(list).text()?.split_whitespace().tuples() {
            if let Some(pinned) = pinned_of(name) {
                self.keep_pinned(name, &pinned)?;
                if commit != pinned.head {
                    self.keep(name, commit)?;
                }
            } else if !name.starts_with("fetching/") {
                continue;
            }
            self.git(["update-ref", "-d", &format!("refs/gainsay/{name}"), commit]).text()?;
        }
        Ok(())
    }

    /// The objects of some revisions, an id on each line. What a partial clone lacks is passed over, and not fetched.
    fn objects_of(&self, revisions: &[&str]) -> Result<String> {
        let list = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any"];
        self.git([&list, revisions, &["--"]].concat()).text()
    }
}

impl Store {
    fn list_of(&self, run: &str) -> PathBuf {
        self.folder.join("runs").join(run)
    }

    fn listed(&self, run: &str) -> Result<BTreeSet<String>> {
        let path = self.list_of(run);
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeSet::new()),
            list => Ok(list.doing("read", &path)?.lines().map(str::to_owned).collect()),
        }
    }

    /// The list is written last, so that all which it names is there.
    fn add<'a>(
        &self,
        source: &Repository,
        run: &str,
        ids: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let lock = DirLock::wait_for(&self.folder.join("runs"))?;
        let mut listed = self.listed(run)?;
        listed.extend(ids.map(str::to_owned));
        let held = self.held()?;
        self.pack(source.git([]), listed.iter().filter(|&id| !held.contains(id)))?;
        lock.write(&self.list_of(run), listed.iter().join("\n"))
    }

    /// A git that sees the kept objects alone.
    fn git(&self) -> Git {
        let git = self.repository.git([]).without(ALTERNATES);
        git.env("GIT_OBJECT_DIRECTORY", self.folder.join("kept"))
    }

    fn held(&self) -> Result<HashSet<String>> {
        let list =
            ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"];
        Ok(self.git().args(list).text()?.lines().map(str::to_owned).collect())
    }

    /// Returns the hashes that name the new packs.
    fn pack<'a>(&self, git: Git, ids: impl Iterator<Item = &'a String>) -> Result<String> {
        let ids: String = ids.flat_map(|id| [id, "\n"]).collect();
        if ids.is_empty() {
            return Ok(String::new());
        }
        // A search for deltas would cost more time than the space is worth.
        let git = git.args(["pack-objects", "--quiet", "--window=0", "--compression=1"]);
        git.args([self.folder.join("kept/pack/pack")]).input(ids).text()
    }

    fn sweep(&self) -> Result<()> {
        for path in entries(&self.folder.join("scratch"))? {
            fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).doing("remove", &path)?;
        }
        let marker = self.folder.join(UNSWEPT);
        if !marker.exists() {
            return Ok(());
        }
        let mut listed = HashSet::new();
        for list in entries(&self.folder.join("runs"))? {
            listed.extend(fs::read_to_string(&list).doing("read", &list)?.lines().map(Into::into));
        }
        let held = self.held()?;
        if !held.is_subset(&listed) {
            let packs = self.pack(self.git(), held.intersection(&listed))?;
            let is_new =
                |path: &Path| packs.lines().any(|hash| path.to_string_lossy().contains(hash));
            for path in entries(&self.folder.join("kept/pack"))? {
                if !is_new(&path) {
                    fs::remove_file(&path).doing("remove", &path)?;
                }
            }
        }
        fs::remove_file(&marker).doing("remove", &marker)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.lock.unlock().is_ok() && self.lock.try_lock().is_ok() {
            // What cannot be removed now is left for the next process.
            let _ = self.sweep();
        }
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|list| list.map_ok(|entry| entry.path()).collect());
    paths.doing("list", folder)
}
