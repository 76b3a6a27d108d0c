//! Tells the sandbox what the base commit and the settings declare.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::base::paths;
use crate::base::text::has_word;
use crate::domain::change::Side;
use crate::ecosystem;
use crate::sandbox::Declarations;
use crate::snapshot::Snapshot;

const MOST_FILES_READ: usize = 200;

pub struct BaseDeclarations {
    pub snapshot: Arc<Snapshot>,
    /// The commands that the settings name.
    pub commands: String,
}

impl BaseDeclarations {
    fn read(&self, path: &str) -> Option<String> {
        self.snapshot.unmasked(Side::Base, path).ok().flatten()
    }
}

impl Declarations for BaseDeclarations {
    fn siblings(&self) -> Vec<PathBuf> {
        let files = self.snapshot.paths(Side::Base);
        ecosystem::siblings(&self.snapshot.repository.root, files, &|path| self.read(path))
    }

    fn mentioned(&self, mut programs: Vec<String>) -> Vec<String> {
        let names = programs.iter().map(String::as_str).collect_vec();
        let files = self.snapshot.files_with_words(Side::Base, &names).unwrap_or_default();
        let files = files.iter().filter(|path| !paths::is_document(path));
        let texts = files.take(MOST_FILES_READ).filter_map(|path| self.read(path)).collect_vec();
        programs.retain(|name| texts.iter().chain([&self.commands]).any(|it| has_word(it, name)));
        programs
    }

    fn is_committed(&self, path: &Path) -> bool {
        let sides = [Side::Base, Side::Head].into_iter();
        let mut files = sides.flat_map(|side| self.snapshot.paths(side)).map(Path::new);
        files.any(|file| file.starts_with(path) || path.starts_with(file))
    }
}
