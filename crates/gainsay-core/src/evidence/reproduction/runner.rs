//! Runs a finding's reproduction on either side, as it is or with some files changed.

use std::ops::Range;

use super::files::{Files, FilesError, edited_files, new_files};
use super::script_job;
use crate::base::error::Error;
use crate::domain::change::Side;
use crate::domain::finding::Finding;
use crate::domain::proof::{Edit, NOT_RUN, Observation, Reproduction};
use crate::engine::{Engine, Halt};
use crate::evidence::observe;
use crate::sandbox::Job;

pub struct Runner<'a> {
    pub engine: &'a Engine,
    pub finding: &'a Finding,
    pub reproduction: &'a Reproduction,
}

/// Why a proof ended early.
pub enum ProofError {
    /// The reproduction proves nothing, for this reason.
    NotProven(String),
    Halt(Halt),
}

pub type ProofResult<T> = Result<T, ProofError>;

/// Why there is no run with the suggested edits.
#[derive(Debug, thiserror::Error)]
pub enum EditsError {
    #[error("it suggests no edits")]
    Missing,
    #[error("its edits were refused: {0}")]
    Refused(FilesError),
}

impl Runner<'_> {
    /// A run on the head with some edits.
    pub async fn with_edits(&self, edits: &[Edit]) -> ProofResult<Result<Observation, EditsError>> {
        Ok(match edited_files(&self.engine.snapshot, edits)? {
            Ok(files) if files.is_empty() => Err(EditsError::Missing),
            Ok(files) => Ok(self.observe(Side::Head, files, 0).await?),
            Err(error) => Err(EditsError::Refused(error)),
        })
    }

    pub async fn repeat(&self, side: Side, repeats: Range<u32>) -> ProofResult<Vec<Observation>> {
        let runs = repeats.map(|repeat| self.observe(side, Files::new(), repeat));
        futures::future::try_join_all(runs).await
    }

    pub async fn observe(
        &self,
        side: Side,
        changed: Files,
        repeat: u32,
    ) -> ProofResult<Observation> {
        Ok(self.run(side, changed, repeat, None).await?.0)
    }

    /// One run, with some tracked files changed. It also tells whether the file `mark` appeared.
    pub async fn run(
        &self,
        side: Side,
        changed: Files,
        repeat: u32,
        mark: Option<String>,
    ) -> ProofResult<(Observation, bool)> {
        let mut files =
            new_files(&self.engine.snapshot, &self.reproduction.files).map_err(not_proven)?;
        files.extend(changed);
        let command = self.reproduction.command.clone();
        let job = Job {
            collect: mark.into_iter().collect(),
            ..script_job(&self.engine.snapshot, command, files)
        };
        let activity = format!("running the reproduction of {} on the {side}", self.finding.id);
        let execution = self.engine.run(side, &job, repeat, &activity).await?;
        let execution = execution.map_err(|why| not_proven(format!("{NOT_RUN}{why}")))?;
        Ok((observe(self.reproduction, &execution), !execution.collected.is_empty()))
    }
}

pub fn not_proven(reason: impl ToString) -> ProofError {
    ProofError::NotProven(reason.to_string())
}

pub fn require(condition: bool, otherwise: &str) -> ProofResult<()> {
    if condition { Ok(()) } else { Err(not_proven(otherwise)) }
}

impl From<Halt> for ProofError {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Error> for ProofError {
    fn from(error: Error) -> Self {
        Self::Halt(error.into())
    }
}
