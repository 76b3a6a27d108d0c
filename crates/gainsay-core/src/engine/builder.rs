//! Has the user's own agent edit a disposable copy, once: its edits come from the journal after that.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{Engine, Flow, Question, Silence};
use crate::domain::change::Side;
use crate::domain::digest;
use crate::domain::text::{abridge, decode};
use crate::error::{IoContext, Result};
use crate::model::{MAX_OUTPUT_BYTES, Step};
use crate::process::{Limits, Process};
use crate::repo::{Copy, Touched};

const SUMMARY_BYTES: usize = 600;

/// The program of `--builder`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Builder {
    pub program: PathBuf,
    pub args: Vec<String>,
}

/// What a builder left behind.
#[derive(Serialize, Deserialize)]
pub struct Handiwork {
    pub summary: String,
    pub rewrites: Vec<Rewrite>,
}

/// One file before and after, both as the builder saw it: with its secrets masked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rewrite {
    pub path: String,
    pub seen: String,
    /// Absent if it is gone, or no longer a text file.
    pub written: Option<String>,
}

impl Engine {
    /// `shown` are the files in which the copy differs from the head, masked.
    pub async fn build(
        &self,
        builder: &Builder,
        step: Step,
        question: &Question,
        shown: &BTreeMap<String, String>,
    ) -> Flow<Result<Handiwork, Silence>> {
        let Question { role, round, shared, task, activity, .. } = question;
        let key = format!("{role}-{step}-{}", &digest([&round.to_string(), shared, task])[..12]);
        if let Some(stored) = self.recall(&key)? {
            self.budget.count_reuse();
            return Ok(Ok(stored));
        }
        let _slot = self.call_slots.acquire().await.expect("the semaphore is never closed");
        if let Err(cap) = self.budget.admit() {
            return Ok(Err(Silence::Budget(cap)));
        }
        // It does not say what it spends, so the hold is never settled.
        let Some(_hold) = self.budget.meter.hold(0.0, 0.0).await else {
            return Ok(Err(Silence::Budget(self.budget.capped(false))));
        };
        let mut progress = self.progress.begin(format!("{role} {activity}"));

        let parent = self.lab.environment.temporary_folder();
        let copy =
            TempDir::with_prefix_in("gainsay-builder-", &parent).doing("write in", &parent)?;
        self.write_copy(copy.path(), shown)?;
        let watched = self.snapshot.repository.watch(copy.path())?;
        let output = Process::new(&builder.program, copy.path())
            .args(&builder.args)
            .envs(self.lab.environment.for_agents())
            .env("PWD", copy.path())
            .env("GAINSAY_ROLE", role)
            .env("GAINSAY_STEP", step.to_string())
            .input(format!("{shared}\n{task}"))
            .supervise(Limits { time: self.call_time, output_bytes: MAX_OUTPUT_BYTES })
            .await
            .doing("start", &builder.program)?;

        let said =
            |bytes| abridge(self.secrets.mask(&decode(bytes)).trim(), SUMMARY_BYTES).into_owned();
        if !output.ending.is_success() {
            let why = format!("the builder failed ({}): {}", output.ending, said(&output.stderr));
            return Ok(Err(Silence::Failed(progress.failure.insert(why).clone())));
        }
        let rewrites = watched.touched()?.into_iter().filter_map(|it| self.rewrite(it));
        let handiwork = Handiwork { summary: said(&output.stdout), rewrites: rewrites.collect() };
        self.remember(&key, &handiwork)?;
        Ok(Ok(handiwork))
    }

    fn write_copy(&self, folder: &Path, shown: &BTreeMap<String, String>) -> Result<()> {
        self.snapshot.export(Side::Head, folder, Copy::Masked)?;
        shown.iter().try_for_each(|(name, text)| {
            let path = folder.join(name);
            let made = fs::create_dir_all(path.parent().unwrap_or(folder));
            made.and_then(|()| fs::write(&path, text)).doing("write", &path)
        })
    }

    fn rewrite(&self, Touched { path, before, after }: Touched) -> Option<Rewrite> {
        let text = |bytes| String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let is_new = before.is_none() && after.is_some();
        let written = after.and_then(text).map(|text| self.secrets.hide(&text));
        let seen = decode(&before.unwrap_or_default()).into_owned();
        // A new binary file is what running the tests leaves behind.
        (written.is_some() || !is_new).then_some(Rewrite { path, seen, written })
    }
}
