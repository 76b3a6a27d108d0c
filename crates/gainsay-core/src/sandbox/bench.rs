//! One commit, ready to run.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use itertools::Itertools;
use tokio::sync::Mutex;

use super::backend::Launch;
use super::ecosystem::Notes;
use super::scratch::Folder;
use super::stage::{Draft, Stage};
use super::view::View;
use super::{Execution, Job, PrepareError, Shared, blocking, files, paths};
use crate::process::Ending;

/// How long the programs get to print their versions.
const PROBE_TIME: Duration = Duration::from_secs(60);
/// How much of a failed setup command's output is shown.
const SETUP_LINES: usize = 30;

/// A commit with its dependencies. Each run gets a fresh copy of it.
pub struct Bench {
    shared: Arc<Shared>,
    stage: Arc<Stage>,
    notes: Notes,
    description: String,
    /// Whether dependency folders are mounted as overlays, and not copied.
    overlays: bool,
    /// The side's build cache. It moves into the folder of the one run that holds this lock.
    cache: Mutex<Option<Folder>>,
}

impl Bench {
    /// What a model needs to know for its first reproduction to run. It is the same every time.
    pub fn describe(&self) -> &str {
        &self.description
    }

    /// What runs take from the checkout or the user's caches.
    pub fn borrowed(&self) -> &[String] {
        &self.notes.borrowed
    }

    /// Why runs may differ from those of a fresh install of the commit.
    pub fn limitations(&self) -> &[String] {
        &self.notes.limitations
    }

    /// Runs `sh -c command` at the root of a fresh copy.
    ///
    /// A path that is not a plain one inside the tree is refused as `InvalidInput`. Any other
    /// error means that the command never started.
    pub async fn run(&self, job: &Job) -> io::Result<Execution> {
        let collect = job.collect.iter().map(|name| Ok((name.clone(), paths::inside_tree(name)?)));
        let collect: Vec<_> = collect.collect::<io::Result<_>>()?;
        // Waiting for a warm cache beats a cold build, but only if the run is likely to build.
        let mut cache = match self.notes.builds {
            Builds::Never => None,
            Builds::InPart => self.cache.try_lock().ok(),
            Builds::Always => Some(self.cache.lock().await),
        };

        let (shared, stage) = (Arc::clone(&self.shared), Arc::clone(&self.stage));
        let (written, overlays, restamp) = (job.files.clone(), self.overlays, cache.is_some());
        let copy = blocking(move || stage.copy(&shared, &written, overlays, restamp)).await?;
        if let Some(shelf) = cache.as_mut().and_then(|cache| cache.take()) {
            fs::rename(shelf.path(), copy.folder.path().join("cache"))?;
        }

        let mounts = self.stage.layers.iter().filter(|layer| overlays && layer.can_be_mounted());
        let launch = Launch {
            command: &job.command,
            folder: copy.folder.path(),
            view: &self.stage.view,
            overlays: mounts.collect(),
            time: job.time,
        };
        let (ending, output) = self.shared.launch(launch).await?;
        if ran_out_of_space(copy.folder.path(), &output)? {
            return Err(io::Error::other("the disk is full; free some space, or set TMPDIR"));
        }

        let (shared, stage) = (Arc::clone(&self.shared), Arc::clone(&self.stage));
        let (execution, shelf) = blocking(move || {
            let folder = copy.folder.path();
            let collected = collect.into_iter().filter_map(|(name, path)| {
                let file = files::beneath(folder, &Path::new("tree").join(path))?;
                Some((name, shared.stabilise(&files::read(&file)?, folder)))
            });
            let collected = collected.collect();
            let output = shared.stabilise(&output, folder);
            let shelf = shared.shelve_cache(folder);
            stage.take_back(copy);
            (Execution { ending, output, collected }, shelf)
        })
        .await;
        if let Some(cache) = &mut cache {
            **cache = shelf;
        }
        Ok(execution)
    }

    pub(super) async fn prepare(
        shared: Arc<Shared>,
        write: impl FnOnce(&Path) -> io::Result<()> + Send + 'static,
        setup_time: Duration,
    ) -> Result<Self, PrepareError> {
        let for_draft = Arc::clone(&shared);
        let draft = blocking(move || Draft::write(&for_draft, write)).await?;
        if let Some(command) = &shared.options.setup_command {
            shared.set_up(command, draft.folder.path(), &draft.view, setup_time).await?;
        }
        let for_stage = Arc::clone(&shared);
        let (cache, (stage, notes)) = blocking(move || {
            io::Result::Ok((for_stage.shelve_cache(draft.folder.path()), draft.finish(&for_stage)?))
        })
        .await?;

        let mut bench = Self {
            overlays: shared.backend.has_overlays(),
            shared,
            stage: Arc::new(stage),
            notes,
            description: String::new(),
            cache: Mutex::new(cache),
        };
        let probe = Job {
            command: bench.notes.probe(),
            files: BTreeMap::new(),
            collect: Vec::new(),
            time: PROBE_TIME,
        };
        let mut probed = bench.run(&probe).await;
        if probed.is_err() && bench.overlays {
            // Whether an overlay mounts depends on the kernel and on the folder's file system.
            bench.overlays = false;
            probed = bench.run(&probe).await;
        }
        let surroundings = bench.shared.backend.describe(bench.shared.options.allow_network);
        bench.description = bench.notes.describe(&probed?.output, &surroundings);
        Ok(bench)
    }
}

/// How likely a run is to use the build cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Builds {
    #[default]
    Never,
    /// Only a folder somewhere in the tree is compiled.
    InPart,
    Always,
}

impl Shared {
    async fn launch(&self, launch: Launch<'_>) -> io::Result<(Ending, Vec<u8>)> {
        self.backend.launch(&launch, &self.host, self.options.allow_network, self.quota).await
    }

    async fn set_up(
        &self,
        command: &str,
        folder: &Path,
        view: &View,
        time: Duration,
    ) -> Result<(), PrepareError> {
        let launch = Launch { command, folder, view, overlays: Vec::new(), time };
        let (ending, output) = self.launch(launch).await?;
        if ending.is_success() {
            return Ok(());
        }
        let output = self.stabilise(&output, folder);
        Err(PrepareError::Setup { ending, output: output.lines().tail(SETUP_LINES).join("\n") })
    }

    /// Moves the build cache out of a run's folder.
    fn shelve_cache(&self, folder: &Path) -> Option<Folder> {
        let cache = Some(folder.join("cache")).filter(|cache| files::is_folder(cache))?;
        let shelf = self.scratch.folder().ok()?;
        fs::rename(cache, shelf.path()).ok().map(|()| shelf)
    }

    /// Rewrites the paths that differ from run to run, or from machine to machine.
    fn stabilise(&self, text: &[u8], folder: &Path) -> String {
        let root = self.backend.root_for(folder);
        let forms = [
            (root.join("tree/"), ""),
            (root.join("tree"), "."),
            (root.join("tmp"), "$TMPDIR"),
            (root.join("home"), "$HOME"),
            (root.to_owned(), "<sandbox>"),
            (self.scratch.root().to_owned(), "<sandbox>"),
        ];
        let mut text = forms.iter().fold(text.to_vec(), |text, (path, form)| {
            paths::replace_unique(&text, path, form.as_bytes())
        });
        // A path as short as `/app` is more often a route than the checkout.
        if self.host.checkout.components().count() > 2 {
            text = paths::replace_whole(&text, &self.host.checkout.join(""), b"");
            text = paths::replace_whole(&text, &self.host.checkout, b".");
        }
        String::from_utf8_lossy(&text).into_owned()
    }
}

/// Such a run says nothing about the code. A program that complained may have tidied up since.
fn ran_out_of_space(folder: &Path, output: &[u8]) -> io::Result<bool> {
    let complained = memchr::memmem::find(output, b"No space left on device").is_some();
    let disk = rustix::fs::statvfs(folder)?;
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    Ok(disk.f_blocks > 0 && free < if complained { 1 << 30 } else { 1 })
}
