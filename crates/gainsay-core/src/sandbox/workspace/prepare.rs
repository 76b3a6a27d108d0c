//! Finds a commit's workspace in the cache, or makes it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use itertools::Itertools;

use super::parent::{self, Parent};
use super::record::{self, Built, RECORD, Record, WRITTEN, WorkspaceFacts};
use super::site::{self, CACHE, ChangeTimes, Site};
use super::{TRIAL_TIME, Workspace, history, relocation};
use crate::base::cache::Entry;
use crate::base::process::Ending;
use crate::base::{digest, files};
use crate::sandbox::backend::Launch;
use crate::sandbox::dependency_folder::DependencyFolder;
use crate::sandbox::install::{Install, install};
use crate::sandbox::pending::{CommitNotes, PendingCommit};
use crate::sandbox::source::{Role, Source};
use crate::sandbox::state::SandboxState;
use crate::sandbox::view::View;
use crate::sandbox::{PrepareError, blocking, lent_folders, quota};

/// It changes whenever an older workspace would be misread.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "-1");

/// A workspace that is being made.
struct Draft {
    shared: Arc<SandboxState>,
    source: Arc<dyn Source>,
    site: Site,
    time: Duration,
    installs: Vec<Install>,
    view: View,
    dependency_folders: Vec<DependencyFolder>,
    /// Whether those are copied in while it is made, since they cannot be mounted.
    copies_dependencies: bool,
    notes: CommitNotes,
    /// Scripts that install the project itself, before the setup command.
    own_scripts: Vec<String>,
    inherited: BTreeSet<PathBuf>,
    before_builds: ChangeTimes,
    builds: Vec<Built>,
    has_hit_a_limit: bool,
    description: String,
}

/// `environment` is the sandbox's fingerprint. `time` limits each step.
pub async fn prepare(
    shared: Arc<SandboxState>,
    source: Arc<dyn Source>,
    environment: &str,
    time: Duration,
) -> Result<Workspace, PrepareError> {
    // A path that a build has recorded can only be exchanged for one of the same length.
    let length = shared.backend.root_for(shared.scratch.root()).as_os_str().len();
    let family = (FORMAT, &shared.host.checkout, environment, &shared.options, length);
    let family = format!("workspace-{}", &digest([format!("{family:?}")])[..16]);
    let own = digest([format!("{:?}", (source.origin(), source.builds(), time))]);
    let key = format!("{family}-{}", &own[..16]);
    let lock = shared.cache.wait_to_make(&key).await;
    if let Some(stored) = stored(&shared, &key).await {
        drop(lock);
        tracing::info!(key, "workspace found");
        return Ok(Workspace::open(shared, source, stored, time).await);
    }

    let (for_search, wanted) = (Arc::clone(&shared), Arc::clone(&source));
    let parent = blocking(move || parent::nearest(&for_search, &*wanted, &family)).await;
    tracing::info!(
        key,
        from = parent.as_ref().map(|it| &it.record.origin.commit),
        "making a workspace"
    );
    let mut draft = Draft::start(&shared, &source, parent, time).await?;
    let mut result = draft.make().await;
    // What an earlier commit left behind must not be held against this one.
    let has_failed = result.is_err() || draft.has_failed_build() && !draft.has_hit_a_limit;
    if has_failed && draft.inherited.iter().any(|product| product != Path::new(CACHE)) {
        tracing::info!(key, "making the workspace again, from nothing");
        draft = Draft::start(&shared, &source, None, time).await?;
        result = draft.make().await;
    }
    result?;
    let stored = blocking(move || draft.store(&key)).await?;
    Ok(Workspace::open(shared, source, stored, time).await)
}

pub fn is_built(source: &dyn Source) -> bool {
    !source.builds().is_empty() && source.origin().role != Role::Survey
}

async fn stored(shared: &SandboxState, key: &str) -> Option<(Entry, Record)> {
    let entry = shared.cache.open(key)?;
    let record: Record = record::read(&entry, RECORD)?;
    shared.installer.hold(&shared.cache, &record.installs).await?;
    Some((entry, record))
}

impl Draft {
    /// Writes the commit, and gives it its dependencies and what it inherits.
    async fn start(
        shared: &Arc<SandboxState>,
        source: &Arc<dyn Source>,
        parent: Option<Parent>,
        time: Duration,
    ) -> Result<Self, PrepareError> {
        let (shared, source) = (Arc::clone(shared), Arc::clone(source));
        let (mut draft, recipes) = blocking(move || {
            let draft = Self::new(Site::lay_out(&shared, &*source, parent)?, shared, source, time);
            let recipes = draft.shared.toolchains.recipes(&draft.pending(&draft.site.folder()));
            io::Result::Ok((draft, recipes))
        })
        .await?;
        for recipe in recipes {
            draft.installs.push(install(&draft.shared, recipe, &draft.site.tree(), time).await?);
        }
        Ok(blocking(move || draft.lend().map(|()| draft)).await?)
    }

    fn new(site: Site, shared: Arc<SandboxState>, source: Arc<dyn Source>, time: Duration) -> Self {
        Self {
            view: shared.host.view.clone(),
            shared,
            source,
            site,
            time,
            installs: Vec::new(),
            dependency_folders: Vec::new(),
            copies_dependencies: false,
            notes: CommitNotes::default(),
            own_scripts: Vec::new(),
            inherited: BTreeSet::new(),
            before_builds: ChangeTimes::new(),
            builds: Vec::new(),
            has_hit_a_limit: false,
            description: String::new(),
        }
    }

    fn pending<'a>(&'a self, folder: &'a Path) -> PendingCommit<'a> {
        let SandboxState { host, backend, options, .. } = &*self.shared;
        PendingCommit {
            host,
            template: folder,
            root: backend.root_for(folder),
            tree: self.site.tree(),
            files: &self.site.tracked,
            has_setup: options.setup_command.is_some(),
            has_build: self.source.builds().iter().any(|build| !build.is_warm_up),
            installs: options.install.then_some(&self.installs),
            own_scripts: Vec::new(),
            view: self.view.clone(),
            dependency_folders: Vec::new(),
            notes: CommitNotes::default(),
        }
    }

    fn lend(&mut self) -> io::Result<()> {
        let folder = self.site.folder();
        let mut commit = self.pending(&folder);
        self.shared.toolchains.lend(&mut commit)?;
        lent_folders::link(&mut commit)?;
        let PendingCommit { view, dependency_folders, notes, own_scripts, tree, .. } = commit;
        dependency_folders.iter().try_for_each(|lent| fs::create_dir(tree.join(&lent.place)))?;
        (self.view, self.dependency_folders) = (view, dependency_folders);
        (self.notes, self.own_scripts) = (notes, own_scripts);
        self.inherited = self.site.inherit(self.shared.backend.root_for(&folder))?;
        Ok(())
    }

    /// Runs all that the workspace needs. A build that fails is no error: the tests tell of it.
    async fn make(&mut self) -> Result<(), PrepareError> {
        let shared = Arc::clone(&self.shared);
        if self.runs_code() {
            let mut view = self.view.clone();
            let has_history =
                history::place(&shared, &*self.source, false, &self.site.tree(), &mut view)?;
            self.provide_dependencies().await?;
            self.set_up(&view).await?;
            self.build(&view).await?;
            if !files::is_folder(&self.site.tree()) {
                return Err(io::Error::other("the setup or the build removed the tree").into());
            }
            if has_history {
                files::remove(&self.site.tree().join(".git"))?;
            }
        }
        // A model is told of the survey instead.
        if !is_built(&*self.source) {
            let (probe, folder) = (self.notes.probe(&shared.host.lenders), self.site.folder());
            let (_, said) =
                shared.launch(Launch::new(&probe, &folder, &self.view, TRIAL_TIME)).await?;
            let conditions = shared.backend.describe(shared.options.allow_network);
            self.description = self.notes.describe(&shared.stabilise(&said, &folder), &conditions);
        }
        Ok(())
    }

    fn runs_code(&self) -> bool {
        let has_setup = self.shared.options.setup_command.is_some() || !self.own_scripts.is_empty();
        self.source.origin().role != Role::Survey && (has_setup || is_built(&*self.source))
    }

    fn has_failed_build(&self) -> bool {
        self.builds.iter().any(|built| built.has_failed && !built.build.is_warm_up)
    }

    async fn provide_dependencies(&mut self) -> io::Result<()> {
        if self.dependency_folders.is_empty() {
            return Ok(());
        }
        let folder = self.site.folder();
        let trial = self.launch("true", &folder, &self.view)?;
        self.copies_dependencies =
            !self.shared.tries_layers || self.shared.try_launch(trial).await.is_err();
        if self.copies_dependencies {
            let (lent, tree) = (self.dependency_folders.clone(), self.site.tree());
            blocking(move || lent.iter().try_for_each(|it| it.copy_to(&tree.join(&it.place))))
                .await?;
        }
        Ok(())
    }

    async fn set_up(&self, view: &View) -> Result<(), PrepareError> {
        for script in &self.own_scripts {
            if let Some((ending, output)) = self.failure_of(script, view).await? {
                return Err(PrepareError::OwnInstall { ending, output });
            }
        }
        if let Some(command) = &self.shared.options.setup_command
            && let Some((ending, output)) = self.failure_of(command, view).await?
        {
            return Err(PrepareError::Setup { ending, output });
        }
        Ok(())
    }

    async fn build(&mut self, view: &View) -> io::Result<()> {
        let builds = self.source.builds().to_vec();
        if !builds.is_empty() {
            self.before_builds = self.site.change_times()?;
        }
        for build in builds {
            let failure = self.failure_of(&build.command, view).await?;
            tracing::info!(has_failed = failure.is_some(), "build ended");
            self.has_hit_a_limit |= matches!(failure, Some((Ending::TimedOut, _)));
            self.builds.push(Built { build, has_failed: failure.is_some() });
        }
        Ok(())
    }

    /// Runs a step, and returns how it ended and its last lines if it fails.
    async fn failure_of(&self, command: &str, view: &View) -> io::Result<Option<(Ending, String)>> {
        let folder = self.site.folder();
        let (ending, output) = self.shared.launch(self.launch(command, &folder, view)?).await?;
        quota::check_disk(&folder, &output)?;
        Ok((!ending.is_success()).then(|| (ending, self.shared.last_lines(&output, &folder))))
    }

    fn launch<'a>(
        &self,
        command: &'a str,
        folder: &'a Path,
        view: &'a View,
    ) -> io::Result<Launch<'a>> {
        let mut launch = Launch::new(command, folder, view, self.time);
        for lent in self.dependency_folders.iter().filter(|_| !self.copies_dependencies) {
            lent.mount(&mut launch, &self.shared.scratch)?;
        }
        Ok(launch)
    }

    /// Finishes the workspace and, unless it holds private files, leaves it for later commands.
    fn store(mut self, key: &str) -> io::Result<(Entry, Record)> {
        let record = self.record()?;
        let written = std::mem::take(&mut self.site.written);
        let mut entry = self.site.finish()?;
        if !self.source.has_private_files() {
            let stored = record::write(&entry, RECORD, &record)
                .and_then(|()| record::write(&entry, WRITTEN, &written))
                .and_then(|()| self.shared.cache.publish(&mut entry, key));
            // It serves this command all the same.
            if let Err(error) = stored {
                tracing::info!(%error, "the workspace is not kept");
            }
        }
        Ok((entry, record))
    }

    fn record(&self) -> io::Result<Record> {
        let (folder, tree) = (self.site.folder(), self.site.tree());
        files::remove(&folder.join("tmp"))?;
        // Each is left as an empty folder, whatever a step has made of it.
        for lent in &self.dependency_folders {
            let above = lent.place.parent().and_then(|above| files::beneath(&tree, above));
            above.ok_or_else(|| io::Error::other("a link leads to a dependency folder"))?;
            files::remove(&tree.join(&lent.place))?;
            fs::create_dir_all(tree.join(&lent.place))?;
        }

        let made_at = self.shared.backend.root_for(&folder).to_owned();
        let folders = site::tracked_folders(&*self.source);
        let (mut made, mut products) = (BTreeSet::new(), BTreeSet::new());
        let (mut mentions, mut tracks_includes) = (BTreeSet::new(), false);
        let skips_tree = !self.runs_code();
        for (path, found) in
            files::walk_except(&folder, |path| skips_tree && path == Path::new("tree"))?
        {
            if made_at == folder && relocation::mentions(&folder.join(&path), &found, &folder) {
                mentions.insert(path.clone());
            }
            let Some(outermost) = self.outermost_untracked(&path, &folders) else { continue };
            let is_built = self.before_builds.get(&path) != Some(&site::change_time(&found));
            if !self.builds.is_empty()
                && (is_built && !found.is_dir() || self.inherited.contains(outermost))
            {
                products.insert(outermost.to_owned());
                tracks_includes |= path.starts_with("tree") && self.source.lists_includes(&path);
            }
            made.extend(outermost.strip_prefix("tree").map(|it| it.to_string_lossy().into_owned()));
        }

        let notes = &self.notes;
        let of_backend = self.shared.backend.limitation().map(str::to_owned);
        let facts = WorkspaceFacts {
            description: self.description.clone(),
            borrowed: notes.borrowed.clone(),
            installed_from: notes.installed_from.clone(),
            limitations: notes.limitations.iter().cloned().chain(of_backend).collect(),
            made: made.into_iter().collect(),
        };
        let lent = self.dependency_folders.iter().map(|lent| lent.place.clone());
        Ok(Record {
            origin: self.source.origin().clone(),
            made_at,
            mentions,
            view: self.view.without(&self.shared.host.view),
            dependency_folders: self.dependency_folders.clone(),
            installs: self.installs.iter().map(|install| install.key.clone()).collect(),
            sealed: lent.chain(notes.installed_in(&tree)).collect(),
            builds: self.builds.clone(),
            products,
            tracks_includes,
            facts,
        })
    }

    /// The file or folder that a path is handed on with. What lenders add is not handed on.
    fn outermost_untracked<'a>(
        &self,
        path: &'a Path,
        folders: &HashSet<&Path>,
    ) -> Option<&'a Path> {
        let mut above = path.ancestors().collect_vec().into_iter().rev().skip(1);
        match above.next()?.to_str()? {
            CACHE => path.ancestors().find(|it| *it == Path::new(CACHE)),
            "home" => above.next(),
            "tree" => above.find(|it| {
                let inside = it.strip_prefix("tree").unwrap_or(it);
                !folders.contains(inside) && !self.source.files().contains_key(inside)
            }),
            _ => None,
        }
    }
}
