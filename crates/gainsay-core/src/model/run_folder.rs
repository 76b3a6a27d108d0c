//! The run's folder on disk: disposable copies of both trees, and the request files.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use tokio::sync::Mutex;

use super::trees::Trees;
use super::{Request, TreeCache};
use crate::base::error::{IoContext, Result};
use crate::snapshot::Snapshot;

pub struct RunFolder {
    pub snapshot: Arc<Snapshot>,
    folder: PathBuf,
    tree_cache: Option<TreeCache>,
    /// Each copy, with the number of calls that had ended when it was last checked.
    copies: Mutex<Vec<(Arc<Trees>, usize)>>,
    ended_calls: AtomicUsize,
}

/// A call's use of some trees. Calls that overlap in time share them.
pub struct TreesInUse<'a> {
    trees: Arc<Trees>,
    ended_calls: &'a AtomicUsize,
}

impl RunFolder {
    /// Nothing is written until a model needs it.
    pub fn new(snapshot: Arc<Snapshot>, folder: PathBuf, tree_cache: Option<TreeCache>) -> Self {
        Self { snapshot, folder, tree_cache, copies: Mutex::default(), ended_calls: 0.into() }
    }

    /// Trees that hold nothing of what any finished call wrote.
    pub async fn trees(&self) -> Result<TreesInUse<'_>> {
        let ended_calls = &self.ended_calls;
        let ended_before = ended_calls.load(Ordering::SeqCst);
        let mut copies = self.copies.lock().await;
        for (trees, checked) in copies.iter_mut() {
            if *checked < ended_before {
                let ended = ended_calls.load(Ordering::SeqCst);
                // A copy that a running call uses must not be rewritten.
                if Arc::strong_count(trees) == 1 {
                    trees.repair(&self.snapshot).await?;
                } else if !trees.are_up_to_date(&self.snapshot).await? {
                    continue;
                }
                *checked = ended;
            }
            return Ok(TreesInUse { trees: Arc::clone(trees), ended_calls });
        }
        let trees = Arc::new(self.new_copy(copies.len()).await?);
        copies.push((Arc::clone(&trees), ended_calls.load(Ordering::SeqCst)));
        Ok(TreesInUse { trees, ended_calls })
    }

    /// Writes a request as a file that is complete in itself, and returns its path.
    pub fn request_file(
        &self,
        request: &Request,
        trees: &Trees,
        running: Option<&str>,
    ) -> Result<PathBuf> {
        let prompt = request.prompt(&trees.access(running));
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

    /// Makes a copy, from the cache if it can. A run that waited for its host still has its own.
    async fn new_copy(&self, number: usize) -> Result<Trees> {
        self.hide_outer_repository()?;
        let trees = Trees::at(&self.folder, number);
        if let Some(tree_cache) = self.tree_cache.as_ref().filter(|_| !trees.folder.exists()) {
            tree_cache.take(&trees);
        }
        trees.repair(&self.snapshot).await.map(|()| trees)
    }

    /// Keeps programs from taking the trees for a part of some repository around them.
    ///
    /// They would load its instruction files, and their searches would skip what it ignores.
    fn hide_outer_repository(&self) -> Result<()> {
        fs::create_dir_all(&self.folder).doing("create", &self.folder)?;
        [(".git", ""), (".ignore", "!*\n")].into_iter().try_for_each(|(name, content)| {
            let path = self.folder.join(name);
            fs::write(&path, content).doing("write", &path)
        })
    }
}

impl Deref for TreesInUse<'_> {
    type Target = Trees;

    fn deref(&self) -> &Trees {
        &self.trees
    }
}

impl Drop for TreesInUse<'_> {
    fn drop(&mut self) {
        self.ended_calls.fetch_add(1, Ordering::SeqCst);
    }
}
