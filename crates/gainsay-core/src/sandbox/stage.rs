//! The folder that every run of a commit is copied from.
//!
//! It holds `tree`, `home` and `venv`. A run's folder has `tmp` and `cache` besides.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;

use super::ecosystem::{Notes, Project};
use super::layer::{Layer, Loan};
use super::scratch::Folder;
use super::view::View;
use super::{Shared, files, paths};

/// Larger files are not searched for the stage's path.
const RELOCATION_LIMIT: u64 = 16 << 20;

/// A stage that the setup command has yet to run in.
pub struct Draft {
    pub folder: Folder,
    pub view: View,
    layers: Vec<Layer>,
    notes: Notes,
}

pub struct Stage {
    pub view: View,
    pub layers: Vec<Layer>,
    folder: Folder,
    entries: Vec<(PathBuf, Metadata)>,
    /// The files that hold the stage's own path, where a copy needs its own.
    mentions: Vec<PathBuf>,
}

/// The folder of one run.
pub struct Copy {
    pub folder: Folder,
    /// One for each layer, unless it is mounted.
    loans: Vec<Option<Loan>>,
}

impl Draft {
    pub fn write(shared: &Shared, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<Self> {
        let folder = shared.scratch.folder()?;
        for part in ["tree", "home", "tmp", "cache"] {
            fs::create_dir(folder.path().join(part))?;
        }
        let tree = folder.path().join("tree");
        write(&tree)?;

        // With one time for all, Make remakes no committed file, and the sides look alike.
        let modified = shared.opened - Duration::from_secs(2);
        let mut tracked = files::walk(&tree)?;
        tracked.retain(|(_, metadata)| metadata.is_file());
        let tracked: Vec<_> = tracked.into_iter().map(|(path, _)| path).sorted().collect();
        tracked.iter().try_for_each(|path| files::stamp(&tree.join(path), modified))?;

        let mut project = Project {
            host: &shared.host,
            stage: folder.path(),
            root: shared.backend.root_for(folder.path()),
            tree,
            files: tracked,
            has_setup: shared.options.setup_command.is_some(),
            view: shared.host.view.clone(),
            layers: Vec::new(),
            notes: Notes::default(),
        };
        shared.toolchains.furnish(&mut project)?;
        let Project { view, layers, notes, .. } = project;
        Ok(Self { folder, view, layers, notes })
    }

    pub fn finish(self, shared: &Shared) -> io::Result<(Stage, Notes)> {
        let Self { folder, view, mut layers, notes } = self;
        let (stage, tree) = (folder.path(), folder.path().join("tree"));
        if !files::is_folder(&tree) {
            return Err(io::Error::other("the setup command removed the tree"));
        }
        ["tmp", "cache"].iter().try_for_each(|part| files::remove(&stage.join(part)))?;
        for place in notes.installed_in(&tree) {
            layers.push(Layer::detach(&tree, place, &shared.scratch)?);
        }

        let entries = files::walk(stage)?;
        let moves = shared.backend.root_for(stage) == stage;
        let was_set_up = shared.options.setup_command.is_some();
        let mentions = entries.iter().filter(|(path, metadata)| {
            let may_mention = moves && (was_set_up || !path.starts_with("tree"));
            let mentions =
                |text: Vec<u8>| memchr::memmem::find(&text, paths::bytes(stage)).is_some();
            may_mention
                && metadata.len() <= RELOCATION_LIMIT
                && files::read(&stage.join(path)).is_some_and(mentions)
        });
        let mentions = mentions.map(|(path, _)| path.clone()).collect();
        Ok((Stage { view, layers, folder, entries, mentions }, notes))
    }
}

impl Stage {
    /// Makes the folder for a run, with `written` over its tree.
    ///
    /// `restamp` makes every file newer than a build cache, which may hold another run's edits.
    pub fn copy(
        &self,
        shared: &Shared,
        written: &BTreeMap<String, Vec<u8>>,
        overlays: bool,
        restamp: bool,
    ) -> io::Result<Copy> {
        let folder = shared.scratch.folder()?;
        let (from, to) = (self.folder.path(), folder.path());
        // The two paths are equally long, so even a binary file survives this.
        let relocate = |text: &[u8]| paths::replace_unique(text, from, paths::bytes(to));
        files::copy(&self.entries, (from, to), restamp.then(SystemTime::now), |target| {
            OsString::from_vec(relocate(paths::bytes(&target))).into()
        })?;
        for file in self.mentions.iter().map(|path| to.join(path)) {
            files::overwrite(&file, &relocate(&fs::read(&file)?), file.metadata()?.modified()?)?;
        }
        ["tmp", "cache"].iter().try_for_each(|part| fs::create_dir(to.join(part)))?;

        let tree = to.join("tree");
        for (name, contents) in written {
            files::overwrite(&self.destination(&tree, name)?, contents, SystemTime::now())?;
        }
        let loans = self.layers.iter().map(|layer| {
            let place = tree.join(&layer.place);
            if overlays && layer.can_be_mounted() {
                fs::create_dir(place).map(|()| None)
            } else {
                layer.lend(&place, &shared.scratch).map(Some)
            }
        });
        Ok(Copy { loans: loans.collect::<io::Result<_>>()?, folder })
    }

    /// Saves the copies of layers from a run that has ended.
    pub fn take_back(&self, copy: Copy) {
        for (layer, loan) in self.layers.iter().zip(copy.loans) {
            let used = files::beneath(copy.folder.path(), &Path::new("tree").join(&layer.place));
            if let (Some(loan), Some(used)) = (loan, used) {
                layer.take_back(loan, &used);
            }
        }
    }

    /// Where a job's file goes.
    fn destination(&self, tree: &Path, name: &str) -> io::Result<PathBuf> {
        let relative = paths::inside_tree(name)?;
        let refusal = |reason| paths::refusal(name, reason);
        if self.layers.iter().any(|layer| relative.starts_with(&layer.place)) {
            return Err(refusal("lies in borrowed dependencies"));
        }
        let path = files::beneath(tree, &relative).ok_or_else(|| refusal("goes through a link"))?;
        if path.is_dir() {
            return Err(refusal("is a folder"));
        }
        if path.ancestors().skip(1).any(Path::is_file) {
            return Err(refusal("goes through a file"));
        }
        Ok(path)
    }
}
