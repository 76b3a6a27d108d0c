//! Lets the user's own agent edit a disposable copy. A resumed run takes the edits from the journal.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{Engine, Flow, NoAnswer, Question};
use crate::base::digest;
use crate::base::error::{IoContext, Result};
use crate::base::process::{Process, ProcessLimits};
use crate::base::text::{abridge, decode};
use crate::domain::change::Side;
use crate::git::{EditedFile, WatchedFolder};
use crate::model::{MAX_OUTPUT_BYTES, Step};
use crate::snapshot::MAX_FILE_BYTES;

const SUMMARY_BYTES: usize = 600;

/// The program of `--builder`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Builder {
    pub program: PathBuf,
    pub args: Vec<String>,
}

/// What a builder left behind.
#[derive(Serialize, Deserialize)]
pub struct BuilderOutput {
    pub summary: String,
    pub rewrites: Vec<Rewrite>,
}

/// One file before and after, both as the builder saw it: with its secrets masked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rewrite {
    pub path: String,
    pub seen: String,
    /// The new text. It is absent if the file is gone, or is no longer text.
    pub written: Option<String>,
}

impl Engine {
    /// Runs the builder. `shown` are the files in which the copy differs from the head, masked.
    pub async fn build(
        &self,
        builder: &Builder,
        step: Step,
        question: &Question,
        shown: &BTreeMap<String, String>,
    ) -> Flow<Result<BuilderOutput, NoAnswer>> {
        let Question { role, round, shared, task, activity, .. } = question;
        let key = format!("{role}-{step}-{}", &digest([&round.to_string(), shared, task])[..12]);
        if let Some(stored) = self.recall(&key)? {
            tracing::info!(key, "journal hit");
            self.budget.count_reuse();
            return Ok(Ok(stored));
        }
        let _slot = self.call_slots.acquire().await.expect("the semaphore is never closed");
        if let Err(no_answer) = self.budget.count_call() {
            return Ok(Err(no_answer));
        }
        // The builder does not say what it spends, so its cost is recorded as unknown.
        let Some(_reservation) = self.budget.meter.reserve(0.0, 0.0).await else {
            return Ok(Err(self.budget.cost_cap_reached(false)));
        };
        let mut progress = self.progress.begin(format!("{role} {activity}"));

        let parent = self.executor.environment.temporary_folder();
        let copy =
            TempDir::with_prefix_in("gainsay-builder-", &parent).doing("write in", &parent)?;
        self.write_copy(copy.path(), shown)?;
        let watched = WatchedFolder::new(&self.snapshot.repository, copy.path())?;
        let output = Process::new(&builder.program, copy.path())
            .args(&builder.args)
            .envs(self.executor.environment.for_agents())
            .env("PWD", copy.path())
            .env("GAINSAY_ROLE", role)
            .env("GAINSAY_STEP", step.to_string())
            .input(format!("{shared}\n{task}"))
            .supervise(ProcessLimits { time: self.call_time, output_bytes: MAX_OUTPUT_BYTES })
            .await
            .doing("start", &builder.program)?;

        let said =
            |bytes| abridge(self.secrets.mask(&decode(bytes)).trim(), SUMMARY_BYTES).into_owned();
        if !output.ending.is_success() {
            let why = format!("the builder failed ({}): {}", output.ending, said(&output.stderr));
            return Ok(Err(NoAnswer::Failed(progress.failure.insert(why).clone())));
        }
        let rewrites =
            watched.edited_files(MAX_FILE_BYTES)?.into_iter().filter_map(|file| self.rewrite(file));
        let built = BuilderOutput { summary: said(&output.stdout), rewrites: rewrites.collect() };
        self.remember(&key, &built)?;
        Ok(Ok(built))
    }

    fn write_copy(&self, folder: &Path, shown: &BTreeMap<String, String>) -> Result<()> {
        self.snapshot.export(Side::Head, folder)?;
        shown.iter().try_for_each(|(name, text)| {
            let path = folder.join(name);
            let made = fs::create_dir_all(path.parent().unwrap_or(folder));
            made.and_then(|()| fs::write(&path, text)).doing("write", &path)
        })
    }

    fn rewrite(&self, EditedFile { path, before, after }: EditedFile) -> Option<Rewrite> {
        let text = |bytes| String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let is_new = before.is_none() && after.is_some();
        let written = after.and_then(text).map(|text| self.secrets.hide(&text));
        let seen = decode(&before.unwrap_or_default()).into_owned();
        // A new binary file is what running the tests leaves behind.
        (written.is_some() || !is_new).then_some(Rewrite { path, seen, written })
    }
}
