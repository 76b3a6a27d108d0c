//! What the base commit and the settings declare. Unlike the change, they may say what runs can read.

use std::path::{Path, PathBuf};

pub trait Declarations: Send + Sync {
    /// The packages outside the checkout that the project depends on by their paths.
    fn siblings(&self) -> Vec<PathBuf>;

    /// Those of these programs that are mentioned.
    fn mentioned(&self, programs: Vec<String>) -> Vec<String>;

    /// Whether a commit supplies this path of the checkout, which is then none of the user's making.
    fn is_committed(&self, path: &Path) -> bool;
}

/// For a sandbox in which no project runs.
pub struct NoDeclarations;

impl Declarations for NoDeclarations {
    fn siblings(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn mentioned(&self, _programs: Vec<String>) -> Vec<String> {
        Vec::new()
    }

    fn is_committed(&self, _path: &Path) -> bool {
        false
    }
}
