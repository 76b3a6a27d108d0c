//! A commit's files as a checkout has them: with submodules, large files and line ends.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::export::{create, first_name_wins};
use super::files::{self, LINK_MODE, Listing, MAX_FILE_BYTES, SUBMODULE_MODE, Snapshot, TreeEntry};
use crate::base::error::{IoContext, Result};
use crate::base::paths;
use crate::domain::change::Side;
use crate::git::Repository;
use crate::git::blobs::Blobs;
use crate::git::conversions::{self, Conversion, MOST_POINTER_BYTES};

/// Submodules that lie deeper within others than this are left out.
const MOST_NESTING: usize = 8;

/// One side's files, ready to be written.
#[derive(Default)]
pub struct Checkout {
    /// The project's own, and then those of its submodules.
    repositories: Vec<Repository>,
    files: HashMap<PathBuf, CheckoutFile>,
    /// What a full checkout has, and this machine has not fetched.
    pub missing: Vec<Missing>,
    /// Whether it has untracked files that gainsay must not store.
    pub has_private_files: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Missing {
    Submodule(String),
    LargeFile(String),
}

#[derive(Hash)]
struct CheckoutFile {
    repository: usize,
    id: String,
    mode: u32,
    conversion: Option<Conversion>,
    /// The file on this machine that the blob only stands for.
    real: Option<PathBuf>,
    /// What it holds in a masked copy, if that is something else.
    masked: Option<Vec<u8>>,
}

impl Snapshot {
    pub fn checkout(&self, side: Side) -> Result<Checkout> {
        let (mut checkout, listing) = (Checkout::default(), self.listing(side));
        checkout.add(
            self.repository.clone(),
            self.pinned.commit(side),
            listing,
            Path::new(""),
            0,
        )?;
        for withheld in &self.pinned.withheld {
            let entry = listing.get(&withheld.path);
            let real = entry.and_then(|entry| self.file_behind(&withheld.path, &entry.id));
            if real.is_some() && self.is_masked_copy() {
                checkout.files.remove(Path::new(&withheld.path));
            } else if let Some((real, file)) =
                real.zip(checkout.files.get_mut(Path::new(&withheld.path)))
            {
                (file.real, checkout.has_private_files) = (Some(real), true);
            }
        }
        if self.has_masked_files() {
            self.mask_checkout(&mut checkout)?;
        }
        Ok(checkout)
    }
}

impl Checkout {
    /// Each path, with a hash of what it holds.
    pub fn versions(&self) -> HashMap<PathBuf, u64> {
        let version = |file: &CheckoutFile| {
            let mut hasher = DefaultHasher::new();
            file.hash(&mut hasher);
            hasher.finish()
        };
        self.files.iter().map(|(path, file)| (path.clone(), version(file))).collect()
    }

    /// What a checkout would make of other contents for one of its files, if that differs.
    pub fn convert(&self, path: &Path, contents: &[u8]) -> Option<Vec<u8>> {
        let file = self.files.get(path)?;
        match file.conversion? {
            Conversion::Crlf { is_guessed } => Some(conversions::with_crlf(contents, is_guessed)),
            Conversion::Lfs => {
                let objects = self.repositories[file.repository].lfs_objects();
                fs::read(objects.join(conversions::lfs_path(contents)?)).ok()
            }
        }
    }

    /// Adds some of its files to a folder.
    pub fn write(&self, paths: &[&Path], tree: &Path) -> Result<()> {
        for folder in paths.iter().filter_map(|path| path.parent()).dedup() {
            fs::create_dir_all(tree.join(folder)).doing("create", folder)?;
        }
        let files = paths.iter().filter_map(|path| Some((tree.join(path), self.files.get(*path)?)));
        let mut links = Vec::new();
        for (repository, files) in files.into_group_map_by(|(_, file)| file.repository) {
            let ids = files.iter().map(|(_, file)| file.id.as_str());
            Blobs::open(&self.repositories[repository])?.read_all(
                ids,
                u64::MAX,
                |index, blob| {
                    let (path, file) = &files[index];
                    let bytes = file.masked.as_deref().unwrap_or(&blob.bytes);
                    let created = match (&file.real, file.conversion) {
                        _ if file.mode == LINK_MODE => {
                            links.push((bytes.to_vec(), path.clone()));
                            return Ok(());
                        }
                        (Some(real), _) => {
                            // An untracked file that has been deleted since is gone for the tests too.
                            let Ok(real) = File::open(real) else { return Ok(()) };
                            create(path, real, file.mode)
                        }
                        (None, Some(Conversion::Crlf { is_guessed })) => {
                            create(path, &*conversions::with_crlf(bytes, is_guessed), file.mode)
                        }
                        (None, _) => create(path, bytes, file.mode),
                    };
                    first_name_wins(created.map(drop)).doing("write", path)
                },
            )?;
        }
        // Links come last, so that no file is written through one.
        links.iter().try_for_each(|(target, path)| {
            first_name_wins(symlink(OsStr::from_bytes(target), path)).doing("link", path)
        })
    }

    /// Shows the contents of each plain file that is `wanted`. A large file that is past the size
    /// limit, or gone, is passed over.
    pub(super) fn read_each(
        &self,
        wanted: impl Fn(&Path) -> bool,
        mut see: impl FnMut(&Path, &[u8]),
    ) -> Result<()> {
        let files = self.files.iter().filter(|(path, file)| file.mode != LINK_MODE && wanted(path));
        for (repository, files) in files.into_group_map_by(|(_, file)| file.repository) {
            let ids = files.iter().map(|(_, file)| file.id.as_str());
            Blobs::open(&self.repositories[repository])?.read_all(
                ids,
                u64::MAX,
                |index, blob| {
                    let (path, file) = files[index];
                    match &file.real {
                        None => see(path, &blob.bytes),
                        Some(real)
                            if real.metadata().is_ok_and(|it| it.len() <= MAX_FILE_BYTES) =>
                        {
                            see(path, &fs::read(real).doing("read", real)?);
                        }
                        Some(_) => {}
                    }
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    /// Gives some files masked contents.
    pub(super) fn replace(&mut self, masked: Vec<(PathBuf, Vec<u8>)>) {
        for (path, contents) in masked {
            if let Some(file) = self.files.get_mut(&path) {
                (file.real, file.masked) = (None, Some(contents));
            }
        }
        // An edit of a large file's pointer could otherwise fetch what was masked.
        for file in self.files.values_mut() {
            file.conversion.take_if(|conversion| *conversion == Conversion::Lfs);
        }
    }

    fn add(
        &mut self,
        repository: Repository,
        commit: &str,
        listing: &Listing,
        folder: &Path,
        nesting: usize,
    ) -> Result<()> {
        let number = self.repositories.len();
        self.repositories.push(repository.clone());
        let entries = listing.iter().filter(|(name, _)| paths::is_confined(name));
        let entries = entries.map(|(name, entry)| (entry.path(name), entry)).collect_vec();
        let mut conversions = HashMap::new();
        if asks_for_conversions(&repository, listing)? {
            conversions = repository.conversions(commit, entries.iter().map(|(path, _)| *path))?;
        }

        let mut large = Vec::new();
        for (bytes, TreeEntry { mode, id, .. }) in entries {
            let inside = Path::new(OsStr::from_bytes(bytes));
            let path = folder.join(inside);
            if *mode != SUBMODULE_MODE {
                let conversion = conversions.get(bytes).copied().filter(|_| *mode != LINK_MODE);
                large.extend((conversion == Some(Conversion::Lfs)).then(|| (path.clone(), id)));
                let (id, mode) = (id.clone(), *mode);
                self.files.insert(
                    path,
                    CheckoutFile {
                        repository: number,
                        id,
                        mode,
                        conversion,
                        real: None,
                        masked: None,
                    },
                );
            } else if let Some(own) =
                repository.submodule(inside, id).filter(|_| nesting < MOST_NESTING)
            {
                self.add(own.clone(), id, &files::list(&own, id)?, &path, nesting + 1)?;
            } else {
                self.missing.push(Missing::Submodule(path.to_string_lossy().into_owned()));
            }
        }
        self.find_large_files(&repository, &large)
    }

    fn find_large_files(
        &mut self,
        repository: &Repository,
        large: &[(PathBuf, &String)],
    ) -> Result<()> {
        if large.is_empty() {
            return Ok(());
        }
        let (objects, ids) = (repository.lfs_objects(), large.iter().map(|(_, id)| id.as_str()));
        Blobs::open(repository)?.read_all(ids, MOST_POINTER_BYTES, |index, pointer| {
            let path = &large[index].0;
            match conversions::lfs_path(&pointer.bytes).map(|it| objects.join(it)) {
                Some(real) if !real.is_file() => {
                    self.missing.push(Missing::LargeFile(path.to_string_lossy().into_owned()));
                }
                real => self.files.get_mut(path).expect("it was just added").real = real,
            }
            Ok(())
        })
    }
}

impl Missing {
    pub fn path(&self) -> &str {
        let (Self::Submodule(path) | Self::LargeFile(path)) = self;
        path
    }

    /// What is missing, and how to get it.
    pub fn explain(&self) -> String {
        match self {
            Self::Submodule(path) => format!(
                "the commit of the submodule `{path}` is not on this machine; \
                 `git submodule update --init --recursive` fetches it"
            ),
            Self::LargeFile(path) => {
                format!(
                    "the contents of `{path}` are not on this machine; `git lfs fetch` gets them"
                )
            }
        }
    }
}

/// Asking git about every path is slow, and few repositories need it.
fn asks_for_conversions(repository: &Repository, listing: &Listing) -> Result<bool> {
    let files = listing.iter().filter(|(name, entry)| {
        paths::file_name(name) == ".gitattributes" && entry.mode != SUBMODULE_MODE
    });
    let (ids, mut asks) = (files.map(|(_, entry)| entry.id.as_str()).collect_vec(), false);
    if !ids.is_empty() {
        Blobs::open(repository)?.read_all(ids.into_iter(), MAX_FILE_BYTES, |_, blob| {
            let has = |word: &str| memchr::memmem::find(&blob.bytes, word.as_bytes()).is_some();
            asks |= has("eol=crlf") || has("filter=lfs");
            Ok(())
        })?;
    }
    Ok(asks)
}
