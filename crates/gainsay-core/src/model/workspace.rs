//! The run's folder on disk: disposable copies of both trees, and the request files.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use tokio::sync::Mutex;

use super::trees::Trees;
use super::{Request, Spares};
use crate::error::{IoContext, Result};
use crate::repo::Snapshot;

pub struct Workspace {
    pub snapshot: Arc<Snapshot>,
    folder: PathBuf,
    spares: Option<Spares>,
    /// Each with the number of loans that had ended when it was last seen to be right.
    copies: Mutex<Vec<(Arc<Trees>, usize)>>,
    ended_loans: AtomicUsize,
}

/// A call's use of some trees. Calls that overlap in time share them.
pub struct Loan<'a> {
    trees: Arc<Trees>,
    ended_loans: &'a AtomicUsize,
}

impl Workspace {
    /// Nothing is written until a model needs it.
    pub fn new(snapshot: Arc<Snapshot>, folder: PathBuf, spares: Option<Spares>) -> Self {
        Self { snapshot, folder, spares, copies: Mutex::default(), ended_loans: 0.into() }
    }

    /// Trees that hold nothing of what any finished call wrote.
    pub async fn trees(&self) -> Result<Loan<'_>> {
        let ended_loans = &self.ended_loans;
        let ended_before = ended_loans.load(Ordering::SeqCst);
        let mut copies = self.copies.lock().await;
        for (trees, checked) in copies.iter_mut() {
            if *checked < ended_before {
                let ended = ended_loans.load(Ordering::SeqCst);
                // Mending would take the files of a running call from under it.
                match Arc::strong_count(trees) {
                    1 => trees.mend(&self.snapshot).await?,
                    _ if trees.are_right(&self.snapshot).await? => {}
                    _ => continue,
                }
                *checked = ended;
            }
            return Ok(Loan { trees: Arc::clone(trees), ended_loans });
        }
        let trees = Arc::new(self.new_copy(copies.len()).await?);
        copies.push((Arc::clone(&trees), ended_loans.load(Ordering::SeqCst)));
        Ok(Loan { trees, ended_loans })
    }

    /// Writes a request as a file that is complete in itself, and returns its path.
    pub fn request_file(&self, request: &Request, trees: &Trees) -> Result<PathBuf> {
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
        let text = serde_json::to_string_pretty(&file).expect("a value is JSON");
        fs::write(&path, text + "\n").doing("write", &path)?;
        Ok(path)
    }

    /// A run that waited for its host finds its own copy still there.
    async fn new_copy(&self, number: usize) -> Result<Trees> {
        self.fence()?;
        let trees = Trees::at(&self.folder, number);
        if let Some(spares) = self.spares.as_ref().filter(|_| !trees.folder.exists()) {
            spares.take(&trees);
        }
        trees.mend(&self.snapshot).await.map(|()| trees)
    }

    /// Keeps programs from taking the trees for a part of some repository around them.
    ///
    /// They would load its instruction files, and their searches would skip what it ignores.
    fn fence(&self) -> Result<()> {
        fs::create_dir_all(&self.folder).doing("create", &self.folder)?;
        [(".git", ""), (".ignore", "!*\n")].into_iter().try_for_each(|(name, content)| {
            let path = self.folder.join(name);
            fs::write(&path, content).doing("write", &path)
        })
    }
}

impl Deref for Loan<'_> {
    type Target = Trees;

    fn deref(&self) -> &Trees {
        &self.trees
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.ended_loans.fetch_add(1, Ordering::SeqCst);
    }
}
