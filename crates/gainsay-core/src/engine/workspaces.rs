//! Opens the sandbox and prepares each side in it, each when it is first needed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::OnceCell;

use super::declarations::BaseDeclarations;
use super::sources::SideSource;
use super::{Engine, NotRun};
use crate::domain::change::Side;
use crate::sandbox::{Commits, Sandbox, Source, Workspace, blocking};
use crate::snapshot::Snapshot;

#[derive(Default)]
pub(super) struct Workspaces {
    opened: OnceCell<Result<Opened, NotRun>>,
    base: OnceCell<Result<Workspace, NotRun>>,
    head: OnceCell<Result<Workspace, NotRun>>,
}

pub(super) struct Opened {
    pub sandbox: Sandbox,
    /// A hash of the sandbox's tools and dependencies. It covers both sides, so that when they
    /// change, an old result of one side is never compared with a new result of the other.
    pub fingerprint: String,
    base: Arc<SideSource>,
    head: Arc<SideSource>,
}

impl Opened {
    pub fn source(&self, side: Side) -> &Arc<SideSource> {
        if side == Side::Base { &self.base } else { &self.head }
    }
}

impl Engine {
    pub(super) async fn opened(&self) -> Result<&Opened, NotRun> {
        let open = || async {
            let executor = &self.executor;
            let options = executor.options.as_ref();
            let options = options.ok_or_else(|| NotRun::because("--no-run was given"))?;
            let (checkout, lenders) = (&self.snapshot.repository.root, crate::ecosystem::lenders());
            let (snapshot, builds) = (Arc::clone(&self.snapshot), executor.builds.clone());
            let branch = executor.branch.clone();
            let commands = executor.commands.clone();
            let declared = Arc::new(BaseDeclarations { snapshot: Arc::clone(&snapshot), commands });
            let (sandbox, sources) = tokio::join!(
                Sandbox::open(options, checkout, &executor.environment, lenders, declared),
                blocking(move || SideSource::both(&snapshot, &builds, branch)),
            );
            let sandbox = sandbox.map_err(NotRun::because)?;
            let [base, head] = sources.map_err(NotRun::because)?;
            let snapshot = Arc::clone(&self.snapshot);
            let finish = move || Opened {
                fingerprint: fingerprint(&sandbox, &snapshot),
                sandbox,
                base,
                head,
            };
            Ok(blocking(finish).await)
        };
        self.executor.workspaces.opened.get_or_init(open).await.as_ref().map_err(NotRun::clone)
    }

    pub(super) async fn workspace(&self, side: Side) -> Result<&Workspace, NotRun> {
        let (opened, Workspaces { base, head, .. }) =
            (self.opened().await?, &self.executor.workspaces);
        let prepare = async |side| {
            let source = Arc::clone(opened.source(side));
            let verb = if source.builds().is_empty() { "preparing" } else { "building" };
            self.prepare(opened, source, format!("{verb} the {side}")).await
        };
        // The head's build starts from the base's.
        if side == Side::Base
            || !opened.head.builds().is_empty() && !opened.base.builds().is_empty()
        {
            let base = base.get_or_init(|| prepare(Side::Base)).await;
            if side == Side::Base {
                return base.as_ref().map_err(NotRun::clone);
            }
        }
        head.get_or_init(|| prepare(Side::Head)).await.as_ref().map_err(NotRun::clone)
    }

    /// Looks at the head. If that has to be built, this does not wait for the build.
    pub(super) async fn survey<T>(&self, look: impl FnOnce(&Workspace) -> T) -> Result<T, NotRun> {
        let opened = self.opened().await?;
        if opened.head.builds().is_empty() {
            return self.workspace(Side::Head).await.map(look);
        }
        let source = Arc::new(opened.head.survey());
        Ok(look(&self.prepare(opened, source, "preparing the head".to_owned()).await?))
    }

    async fn prepare(
        &self,
        opened: &Opened,
        source: Arc<SideSource>,
        activity: String,
    ) -> Result<Workspace, NotRun> {
        let _task = self.progress.begin_quietly(activity);
        let prepare = opened.sandbox.prepare(source, &opened.fingerprint, self.executor.setup_time);
        Box::pin(prepare).await.map_err(NotRun::because)
    }
}

fn fingerprint(sandbox: &Sandbox, snapshot: &Snapshot) -> String {
    let sides = [Side::Base, Side::Head];
    let read = |path: &Path| {
        let text = |side| snapshot.unmasked(side, path.to_str()?).ok().flatten();
        sides.into_iter().filter_map(text).collect()
    };
    let paths = sides.into_iter().flat_map(|side| snapshot.paths(side)).map(PathBuf::from);
    let fingerprint = sandbox.fingerprint(&Commits { paths: paths.collect(), read: &read });
    // What a build made of a secret must not be handed on to a masked copy.
    if snapshot.has_masked_files() { fingerprint + "-masked" } else { fingerprint }
}
