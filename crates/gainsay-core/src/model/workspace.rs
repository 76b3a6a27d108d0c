//! The run's folder on disk: disposable copies of both trees, and the request files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use tokio::sync::OnceCell;

use super::Request;
use crate::domain::change::Side;
use crate::error::{IoContext, Result};
use crate::repo::{Copy, Snapshot};

pub struct Workspace {
    pub snapshot: Arc<Snapshot>,
    folder: PathBuf,
    trees: OnceCell<Trees>,
}

/// The two commits as folders, masked. What a program writes there changes no result.
pub struct Trees {
    pub base: PathBuf,
    pub head: PathBuf,
}

impl Workspace {
    /// Nothing is written until a model needs it.
    pub fn new(snapshot: Arc<Snapshot>, folder: PathBuf) -> Self {
        Self { snapshot, folder, trees: OnceCell::new() }
    }

    pub async fn trees(&self) -> Result<&Trees> {
        let write = || async {
            let (base, head) = tokio::try_join!(self.tree(Side::Base), self.tree(Side::Head))?;
            self.fence()?;
            Ok(Trees { base, head })
        };
        self.trees.get_or_try_init(write).await
    }

    /// Writes a request as a file that is complete in itself, and returns its path.
    pub async fn request_file(&self, request: &Request) -> Result<PathBuf> {
        let trees = self.trees().await?;
        let prompt = request.prompt(&trees.access());
        let folder = self.folder.join("requests");
        fs::create_dir_all(&folder).doing("create", &folder)?;

        // An agent's file viewer cuts long lines short, and in JSON the prompt is one line.
        let prompt_path = folder.join(format!("{}.md", request.id));
        fs::write(&prompt_path, &prompt).doing("write", &prompt_path)?;
        let file = json!({
            "id": request.id,
            "role": request.role,
            "step": request.step,
            "round": request.round,
            "instructions": "Read all of `prompt`, and answer with one JSON value that fits `schema`. \
                `prompt_file` holds the same prompt and schema as plain text.",
            "prompt_file": prompt_path.to_string_lossy(),
            "trees": {"base": trees.base.to_string_lossy(), "head": trees.head.to_string_lossy()},
            "findings": request.findings,
            "prompt": prompt,
            "schema": request.schema,
        });
        let path = folder.join(format!("{}.json", request.id));
        fs::write(&path, format!("{file:#}\n")).doing("write", &path)?;
        Ok(path)
    }

    /// Keeps programs from taking the trees for a part of some repository around them.
    ///
    /// They would load its instruction files, and their searches would skip what it ignores.
    fn fence(&self) -> Result<()> {
        [(".git", ""), (".ignore", "!*\n")].into_iter().try_for_each(|(name, content)| {
            let path = self.folder.join(name);
            fs::write(&path, content).doing("write", &path)
        })
    }

    async fn tree(&self, side: Side) -> Result<PathBuf> {
        let (snapshot, folder) = (Arc::clone(&self.snapshot), self.folder.join(side.to_string()));
        let write = move || export_once(&snapshot, side, &folder).map(|()| folder);
        tokio::task::spawn_blocking(write).await.expect("writing a tree does not panic")
    }
}

impl Trees {
    /// Tells a model with file tools where the code is.
    pub fn access(&self) -> String {
        format!(
            "You may read and search these two folders, and nothing else. Do not run code or write files.\n\n\
             - head, the code after the change: {}\n- base, the code before it: {}\n\n\
             Cite files by their path within these folders.",
            self.head.display(),
            self.base.display(),
        )
    }
}

/// A run that waits for its host keeps its trees. The rename shows that one is whole.
fn export_once(snapshot: &Snapshot, side: Side, folder: &Path) -> Result<()> {
    if folder.exists() {
        return Ok(());
    }
    let partial = folder.with_extension("partial");
    let _ = fs::remove_dir_all(&partial);
    snapshot.export(side, &partial, Copy::Masked)?;
    fs::rename(&partial, folder).doing("write", folder)
}
