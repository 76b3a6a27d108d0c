//! A commit that is only a list of files. One whose text is `-> TARGET` is a link.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::*;
use crate::base::digest;

pub struct Commit {
    pub origin: Origin,
    pub builds: Vec<Build>,
    texts: HashMap<PathBuf, String>,
    versions: HashMap<PathBuf, u64>,
}

impl Commit {
    /// `SIDE` in the files is replaced by the side's name.
    pub fn new(files: Files<'_>, side: &str) -> Self {
        let texts: HashMap<PathBuf, _> =
            files.iter().map(|(name, text)| (name.into(), text.replace("SIDE", side))).collect();
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let versions =
            texts.iter().map(|(path, text)| (path.clone(), hasher.hash_one(text))).collect();
        let role = if side == "base" { Role::Base } else { Role::Head(None) };
        let origin =
            Origin { commit: digest([format!("{files:?} {side}")]), state: String::new(), role };
        Self { origin, builds: Vec::new(), texts, versions }
    }

    pub fn built_by(self, command: &str, is_warm_up: bool) -> Self {
        Self { builds: vec![Build { command: command.to_owned(), is_warm_up }], ..self }
    }

    pub async fn prepare_in(self, sandbox: &Sandbox) -> Workspace {
        sandbox.prepare(Arc::new(self), "", Duration::from_secs(600)).await.unwrap()
    }
}

impl Source for Commit {
    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn descends_from(&self, _commit: &str) -> bool {
        true
    }

    fn files(&self) -> &HashMap<PathBuf, u64> {
        &self.versions
    }

    fn write(&self, paths: &[&Path], tree: &Path) -> io::Result<()> {
        paths.iter().try_for_each(|path| match self.texts[*path].strip_prefix("-> ") {
            Some(target) => files::link(target, &tree.join(path)),
            None => {
                files::overwrite(&tree.join(path), self.texts[*path].as_bytes(), SystemTime::now())
            }
        })
    }

    fn has_private_files(&self) -> bool {
        false
    }

    fn history(&self, _for_script: bool, _cache: &Cache) -> Option<History> {
        None
    }

    fn builds(&self) -> &[Build] {
        &self.builds
    }

    fn lists_includes(&self, _product: &Path) -> bool {
        false
    }

    fn outdated_by(&self, _edits: &SourceEdits<'_>) -> Outdated {
        Outdated::Files(Vec::new())
    }
}
