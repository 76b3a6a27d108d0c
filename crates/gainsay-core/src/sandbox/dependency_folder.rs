//! A folder of the user's dependencies that has to lie inside the tree and be writable.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::backend::{Launch, Layer};
use super::scratch::Scratch;
use crate::base::files;

/// The names of the folders, at its top, in which tools keep what they compiled from the checkout.
pub type CacheNames = &'static [&'static str];

#[derive(Clone, Serialize, Deserialize)]
pub struct DependencyFolder {
    /// Where it lies, relative to the tree.
    pub place: PathBuf,
    pub source: PathBuf,
    caches: Vec<PathBuf>,
}

impl DependencyFolder {
    pub fn borrowed(place: PathBuf, source: PathBuf, caches: CacheNames) -> Self {
        Self { place, source, caches: caches.iter().map(PathBuf::from).collect() }
    }

    /// Makes a new copy at `destination`.
    pub fn copy_to(&self, destination: &Path) -> io::Result<()> {
        fs::create_dir_all(destination)?;
        files::copy(&self.entries()?, (&self.source, destination))
    }

    /// All that it holds but the caches.
    pub(super) fn entries(&self) -> io::Result<Vec<(PathBuf, Metadata)>> {
        files::walk_except(&self.source, |path| self.caches.iter().any(|cache| path == cache))
    }

    /// Shows it to one launch through a layer, with its caches empty.
    pub(super) fn mount(&self, launch: &mut Launch<'_>, scratch: &Arc<Scratch>) -> io::Result<()> {
        let place = files::beneath(launch.folder, &Path::new("tree").join(&self.place));
        let place = place.ok_or_else(|| io::Error::other("a link leads to a dependency folder"))?;
        launch.layers.push(Layer::new(&self.source, None, place, scratch)?);
        let present = self.caches.iter().filter(|cache| files::is_folder(&self.source.join(cache)));
        launch.emptied.extend(present.map(|cache| self.place.join(cache)));
        Ok(())
    }
}
