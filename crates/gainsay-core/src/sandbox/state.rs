//! What an open sandbox holds, and the steps that need all of it.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use itertools::Itertools;

use super::backend::{Backend, Launch};
use super::host::Host;
use super::install::Installer;
use super::lender::Toolchains;
use super::paths;
use super::quota::Quota;
use super::scratch::Scratch;
use crate::base::cache::{Cache, Entry};
use crate::base::process::Ending;
use crate::settings::SandboxOptions;

/// How much of a failed setup command's output is shown.
const SETUP_LINES: usize = 30;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// What all the workspaces of a sandbox have in common.
pub(super) struct SandboxState {
    pub backend: Backend,
    pub options: SandboxOptions,
    pub host: Host,
    pub toolchains: Toolchains,
    pub installer: Installer,
    pub quota: Quota,
    pub opened: SystemTime,
    pub tries_layers: bool,
    /// Keeps the host's folder of tools in the cache.
    pub _tools: Entry,
    pub cache: Cache,
    pub scratch: Arc<Scratch>,
}

impl SandboxState {
    pub async fn launch(&self, launch: Launch<'_>) -> io::Result<(Ending, Vec<u8>)> {
        let has_services = !self.options.services.is_empty();
        let launch = Launch { has_services, ..launch };
        self.backend.launch(&launch, &self.host, self.options.allow_network, self.quota).await
    }

    /// Fails unless a command succeeds.
    pub async fn try_launch(&self, launch: Launch<'_>) -> io::Result<()> {
        let (ending, _) = self.launch(launch).await?;
        if ending.is_success() { Ok(()) } else { Err(io::Error::other(ending.to_string())) }
    }

    /// The end of what a failed step printed.
    pub fn last_lines(&self, output: &[u8], folder: &Path) -> String {
        self.stabilise(output, folder).lines().tail(SETUP_LINES).join("\n")
    }

    /// Rewrites the paths that differ from run to run, or from machine to machine.
    pub fn stabilise(&self, text: &[u8], folder: &Path) -> String {
        let root = self.backend.root_for(folder);
        let forms = [
            (root.join("tree/"), ""),
            (root.join("tree"), "."),
            (root.join("tmp"), "$TMPDIR"),
            (root.join("home"), "$HOME"),
            (root.to_owned(), "<sandbox>"),
            (self.host.tools.clone(), "<sandbox>/tools"),
            (self.cache.folder().to_owned(), "<sandbox>"),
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

    /// The number of the day on which the sandbox was opened.
    pub fn day(&self) -> u64 {
        self.opened.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / DAY.as_secs()
    }
}
