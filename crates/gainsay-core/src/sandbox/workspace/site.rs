//! The folder in which a workspace is made, and the file work on it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;

use super::parent::Parent;
use super::record::{Record, Written, WrittenFiles};
use super::relocation::Relocation;
use crate::base::cache::Entry;
use crate::base::files;
use crate::sandbox::scratch::ScratchFolder;
use crate::sandbox::source::{Outdated, Source, SourceEdits};
use crate::sandbox::state::SandboxState;

/// Where tools keep what they check for themselves, and what therefore cannot go stale.
pub const CACHE: &str = "cache";

pub struct Site {
    pub entry: Entry,
    /// It is made here, and not in the cache, if builds see its real path. That path must be as
    /// long as those of runs, and lie outside the home folder.
    elsewhere: Option<ScratchFolder>,
    /// The commit's plain files, in order.
    pub tracked: Vec<PathBuf>,
    pub written: WrittenFiles,
    inheritance: Option<Inheritance>,
}

/// What the parent's builds made, and is still good.
struct Inheritance {
    /// Where each product lies now, and where it belongs.
    products: Vec<(PathBuf, PathBuf)>,
    record: Record,
    /// The parent, if it stays in the cache. Then its products are copied.
    kept: Option<Entry>,
}

/// The change time of each file in a folder.
pub type ChangeTimes = HashMap<PathBuf, (i64, i64)>;

impl Site {
    /// Makes a folder that holds the commit alone. Only files that differ from the parent's look new.
    pub fn lay_out(
        shared: &SandboxState,
        source: &dyn Source,
        parent: Option<Parent>,
    ) -> io::Result<Self> {
        let (mut times, mut products) = Default::default();
        if let Some(parent) = &parent {
            (times, products) = still_good(source, parent);
        }
        // With one time for all, a build remakes no committed file, and the sides look alike.
        let now = if products.is_empty() {
            shared.opened - Duration::from_secs(2)
        } else {
            SystemTime::now()
        };
        let (mut site, before) = Self::start_from(shared, parent, products)?;
        let (folder, tree) = (site.folder(), site.tree());

        let (wanted, folders) = (source.files(), tracked_folders(source));
        let mut kept = HashSet::new();
        files::retain(&folder, &mut |path, found| {
            let Ok(path) = path.strip_prefix("tree") else { return false };
            if found.is_dir() {
                return folders.contains(path) && found.mode() & 0o700 == 0o700;
            }
            let Some((path, &version)) = wanted.get_key_value(path) else { return false };
            let is_intact =
                before.get(&*path.to_string_lossy()) == Some(&Written::new(version, found));
            is_intact && times.contains_key(&**path) && kept.insert(&**path)
        })?;
        ["tree", "home", "tmp", CACHE]
            .iter()
            .try_for_each(|it| fs::create_dir_all(folder.join(it)))?;
        let missing = wanted.keys().map(PathBuf::as_path).filter(|path| !kept.contains(path));
        source
            .write(&missing.sorted_unstable_by_key(|path| path.as_os_str()).collect_vec(), &tree)?;

        for (path, &version) in wanted {
            let (name, file) = (path.to_string_lossy().into_owned(), tree.join(path));
            let is_plain = file.symlink_metadata().is_ok_and(|found| found.is_file());
            if is_plain && !kept.contains(&**path) {
                files::stamp(&file, times.get(&**path).copied().unwrap_or(now))?;
            }
            site.tracked.extend(is_plain.then(|| path.clone()));
            site.written
                .extend(file.symlink_metadata().map(|it| (name, Written::new(version, &it))));
        }
        site.tracked.sort_unstable();
        Ok(site)
    }

    /// Returns also how the files that are in it already were written.
    fn start_from(
        shared: &SandboxState,
        parent: Option<Parent>,
        products: Vec<PathBuf>,
    ) -> io::Result<(Self, WrittenFiles)> {
        let (mut taken, mut inheritance, mut before) = (None, None, WrittenFiles::new());
        if let Some(Parent { entry, record, written, is_taken }) = parent {
            let mut places = Vec::new();
            for (number, product) in products.into_iter().enumerate() {
                let mut place = entry.contents().join(&product);
                if is_taken {
                    // Lenders must find the tree without them.
                    let aside = entry.note(&format!("product-{number}"));
                    fs::rename(std::mem::replace(&mut place, aside.clone()), aside)?;
                }
                places.push((place, product));
            }
            let (own, kept) = if is_taken { (Some(entry), None) } else { (None, Some(entry)) };
            inheritance = Some(Inheritance { products: places, record, kept });
            (taken, before) = (own, written);
        }
        let entry = taken.map_or_else(|| shared.cache.draft(), Ok)?;
        let elsewhere =
            (!shared.backend.has_namespaces()).then(|| shared.scratch.folder()).transpose()?;
        if let Some(folder) = &elsewhere {
            // Across file systems this fails, and the files are written anew.
            let _ = fs::rename(entry.contents(), folder.path());
        }
        let (tracked, written) = Default::default();
        Ok((Self { entry, elsewhere, tracked, written, inheritance }, before))
    }

    pub fn folder(&self) -> PathBuf {
        self.elsewhere.as_ref().map_or_else(|| self.entry.contents(), |it| it.path().to_owned())
    }

    pub fn tree(&self) -> PathBuf {
        self.folder().join("tree")
    }

    /// Adds the parent's products wherever nothing is yet, and returns their paths.
    pub fn inherit(&mut self, root: &Path) -> io::Result<BTreeSet<PathBuf>> {
        let (folder, mut inherited) = (self.folder(), BTreeSet::new());
        let Some(inheritance) = self.inheritance.take() else { return Ok(inherited) };
        for (old, product) in &inheritance.products {
            let above = product.parent().and_then(|above| files::beneath(&folder, above));
            if above.is_some_and(|above| above.is_dir()) {
                inheritance.add_missing(old, &folder, product, root)?;
                inherited.insert(product.clone());
            }
            if inheritance.kept.is_none() {
                files::remove(old)?;
            }
        }
        Ok(inherited)
    }

    pub fn change_times(&self) -> io::Result<ChangeTimes> {
        let entries = files::walk(&self.folder())?.into_iter();
        Ok(entries.map(|(path, found)| (path, change_time(&found))).collect())
    }

    /// Puts the finished folder into its entry.
    pub fn finish(self) -> io::Result<Entry> {
        if let Some(folder) = &self.elsewhere {
            files::remove(&self.entry.contents())?;
            files::relocate(folder.path(), &self.entry.contents())?;
        }
        Ok(self.entry)
    }
}

impl Inheritance {
    fn add_missing(&self, old: &Path, folder: &Path, path: &Path, root: &Path) -> io::Result<()> {
        let (found, new) = (old.symlink_metadata()?, folder.join(path));
        if files::is_absent(&new) {
            if self.kept.is_none() {
                return fs::rename(old, new);
            }
            let relocation = Relocation { from: &self.record.made_at, to: root };
            relocation.copy(old, &new, &found, self.record.mentions.contains(path))?;
        }
        if found.is_dir() && files::is_folder(&new) {
            for entry in fs::read_dir(old)? {
                let name = entry?.file_name();
                self.add_missing(&old.join(&name), folder, &path.join(name), root)?;
            }
        }
        Ok(())
    }
}

pub fn change_time(found: &Metadata) -> (i64, i64) {
    (found.ctime(), found.ctime_nsec())
}

/// The folders that hold a file of the commit. The root is the empty path.
pub fn tracked_folders(source: &dyn Source) -> HashSet<&Path> {
    let mut folders = HashSet::from([Path::new("")]);
    for file in source.files().keys() {
        let _first_that_is_known = file.ancestors().skip(1).all(|folder| folders.insert(folder));
    }
    folders
}

/// The times that unchanged files keep, and the parent's products that a build can update.
fn still_good<'a>(
    source: &'a dyn Source,
    parent: &Parent,
) -> (HashMap<&'a Path, SystemTime>, Vec<PathBuf>) {
    let (wanted, old_tree) = (source.files(), parent.entry.contents().join("tree"));
    let (mut times, mut changed, mut adds) = (HashMap::new(), Vec::new(), false);
    for (path, &version) in wanted {
        match parent.written.get(&*path.to_string_lossy()) {
            Some(old) if old.version == version => {
                // A file that a build rewrote has to look new when it is put back.
                let found = old_tree.join(path).symlink_metadata().and_then(|it| it.modified());
                let is_untouched = found.is_ok_and(|modified| modified == old.modified);
                times.extend(is_untouched.then_some((&**path, old.modified)));
            }
            old => {
                changed.push(&**path);
                adds |= old.is_none();
            }
        }
    }
    let record = &parent.record;
    let mut products = record.products.iter().cloned().collect_vec();
    if !super::prepare::is_built(source) {
        return (times, Vec::new());
    }
    let gone = parent.written.keys().map(Path::new).filter(|path| !wanted.contains_key(*path));
    let paths = changed.into_iter().chain(gone).collect();
    let edits =
        SourceEdits { paths, adds_or_removes: adds, tracks_includes: record.tracks_includes };
    let is_alike = record.builds.iter().map(|built| &built.build).eq(source.builds());
    let has_own = products.iter().any(|product| product != Path::new(CACHE));
    let is_sound = has_own && is_alike && !record.has_failed_build();
    match if is_sound { source.outdated_by(&edits) } else { Outdated::Everything } {
        Outdated::Files(files) => files.iter().for_each(|file| _ = times.remove(&**file)),
        Outdated::Everything => products.retain(|product| product == Path::new(CACHE)),
    }
    (times, products)
}
