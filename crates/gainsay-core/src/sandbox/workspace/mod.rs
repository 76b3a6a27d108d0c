//! One commit, written out, lent its dependencies, set up and built, and kept between commands.
//!
//! A workspace never changes once it is made. Each run sees it through a layer that takes the
//! run's writes or, where there are no layers, gets a replica.

mod editor;
mod history;
mod parent;
mod prepare;
mod record;
mod relocation;
mod replica;
mod run;
mod site;

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{fs, io};

pub(super) use self::prepare::prepare;
use self::record::Record;
use self::replica::{Original, Replica};
use super::backend::{Launch, Layer};
use super::scratch::ScratchFolder;
use super::source::Source;
use super::state::SandboxState;
use super::view::View;
use super::{Execution, Job};
use crate::base::cache::Entry;

/// How long a back end gets to show that it can mount layers.
const TRIAL_TIME: Duration = Duration::from_secs(60);

/// A commit that is ready to run.
pub struct Workspace(Arc<Prepared>);

struct Prepared {
    shared: Arc<SandboxState>,
    source: Arc<dyn Source>,
    entry: Entry,
    record: Record,
    view: View,
    build_time: Duration,
    has_layers: bool,
    original: OnceLock<Original>,
    spare_replicas: Mutex<Vec<Replica>>,
}

impl Workspace {
    /// What a model needs to know for its first reproduction to run. It is the same every time.
    pub fn describe(&self) -> &str {
        &self.0.record.facts.description
    }

    /// What runs take from the checkout or the user's caches.
    pub fn borrowed(&self) -> &[String] {
        &self.0.record.facts.borrowed
    }

    /// The manifests and lock files that the side's own packages were installed from.
    pub fn installed_from(&self) -> &[String] {
        &self.0.record.facts.installed_from
    }

    /// Why runs may differ from those of a fresh install of the commit.
    pub fn limitations(&self) -> &[String] {
        &self.0.record.facts.limitations
    }

    /// The outermost paths of the tree that the setup and the builds have added.
    pub fn made(&self) -> &[String] {
        &self.0.record.facts.made
    }

    /// Runs `sh -c command` at the root of the tree. Nothing that it writes reaches another run.
    ///
    /// A path that is not a plain one inside the tree is refused as `InvalidInput`. Any other
    /// error means that the command never started, or that the disk is full.
    pub async fn run(&self, job: &Job) -> io::Result<Execution> {
        run::run(Arc::clone(&self.0), job.clone()).await
    }

    async fn open(
        shared: Arc<SandboxState>,
        source: Arc<dyn Source>,
        (entry, record): (Entry, Record),
        build_time: Duration,
    ) -> Self {
        let view = shared.host.view.clone().with(&record.view);
        let (has_layers, original, spare_replicas) = Default::default();
        let mut prepared = Prepared {
            shared,
            source,
            entry,
            record,
            view,
            build_time,
            has_layers,
            original,
            spare_replicas,
        };
        prepared.has_layers = prepared.shared.tries_layers && prepared.try_layers().await.is_ok();
        Self(Arc::new(prepared))
    }
}

impl Prepared {
    /// Whether layers mount depends on the kernel, and on the file systems of all their folders.
    async fn try_layers(&self) -> io::Result<()> {
        let folder = self.layer()?;
        let mut launch = Launch::new("true", folder.path(), &self.view, TRIAL_TIME);
        self.add_layers(&mut launch)?;
        self.shared.try_launch(launch).await
    }

    /// An empty folder for a run's writes.
    fn layer(&self) -> io::Result<ScratchFolder> {
        let folder = self.shared.scratch.folder()?;
        ["tree", "tmp"].iter().try_for_each(|part| fs::create_dir(folder.path().join(part)))?;
        Ok(folder)
    }

    fn add_layers(&self, launch: &mut Launch<'_>) -> io::Result<()> {
        let (lower, folder, scratch) = (self.entry.contents(), launch.folder, &self.shared.scratch);
        launch.layers.push(Layer::new(&lower, Some(folder), folder.to_owned(), scratch)?);
        self.record.dependency_folders.iter().try_for_each(|lent| lent.mount(launch, scratch))
    }

    fn replica(&self) -> io::Result<Replica> {
        let original = match self.original.get() {
            Some(original) => original,
            None => {
                let original = Original::of(&self.entry.contents(), &self.record)?;
                self.original.get_or_init(|| original)
            }
        };
        let spare = self.spare_replicas.lock().expect("no holder panics").pop();
        let mut replica = match spare {
            Some(spare) => spare,
            None => Replica::new(self.shared.scratch.folder()?),
        };
        let root = Path::to_owned(self.shared.backend.root_for(replica.path()));
        replica.restore(original, &self.record, &root)?;
        fs::create_dir(replica.path().join("tmp")).map(|()| replica)
    }

    fn keep(&self, replica: Replica) {
        self.spare_replicas.lock().expect("no holder panics").push(replica);
    }
}
