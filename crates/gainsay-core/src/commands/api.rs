//! The documented methods of [`Project`] and [`Review`]. Each hands its work to a command.

use std::path::Path;

use super::dismiss::upgrade::upgrade;
use super::review::cost::Estimate;
use super::review::start::{self as review, Review};
use super::runs::{self, RunState, RunSummary};
use super::stored_report::stored_report;
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::domain::report::Report;
use crate::engine::Observer;
use crate::engine::planned_run::Waiting;
use crate::engine::project::{Folders, Project};
use crate::git::Target;
use crate::settings::Settings;

impl Project {
    /// Opens the repository that holds `folder`, or else the folder itself.
    pub fn open(folder: &Path, folders: &Folders, environment: &Environment) -> Result<Self> {
        let project = Self::open_as_stored(folder, folders, environment)?;
        upgrade(&project)?;
        Ok(project)
    }

    /// Pins a target, narrowed to `path` if one is given.
    ///
    /// `chosen` outranks the repository's settings, and those outrank `defaults`.
    pub fn review(
        &self,
        target: &Target,
        path: Option<&Path>,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<Review<'_>> {
        review::plan_review(self, target, path, chosen, defaults)
    }

    /// Continues a run, or the latest. Of `chosen`, only limits and the gate are taken.
    pub async fn resume(
        &self,
        run: Option<&str>,
        chosen: Settings,
        observer: Observer,
    ) -> Result<RunState> {
        runs::resume(self, run, chosen, observer).await
    }

    /// Contests a finding of a run, or of the latest, or asks about it.
    ///
    /// The answer is in the finding's `replies`. Of `chosen`, the model, the limits, the gate and
    /// the sandbox are taken; otherwise the run's own hold.
    pub async fn reply(
        &self,
        run: Option<&str>,
        finding: &str,
        text: &str,
        chosen: Settings,
        observer: Observer,
    ) -> Result<RunState> {
        super::reply::reply(self, run, finding, text, chosen, observer).await.map(RunState::from)
    }

    /// Every stored run, the latest first.
    pub fn runs(&self) -> Result<Vec<RunSummary>> {
        runs::list(self)
    }

    /// Where a run, or the latest, stands. Its report is judged with today's dismissals.
    pub fn state(&self, run: Option<&str>) -> Result<RunState> {
        runs::state(self, run)
    }

    /// The report of a run that has finished or, for a fix, of the review behind it.
    pub fn report(&self, run: Option<&str>) -> Result<Report> {
        stored_report(self, run)
    }

    /// Stores a host's answer if it is a good one, and returns what is still pending.
    pub fn answer(&self, run: &str, request: &str, answer: &[u8]) -> Result<Waiting> {
        runs::answer(self, run, request, answer)
    }
}

impl Review<'_> {
    /// Makes it continue an earlier run, or with `last`, the latest one of the same change.
    pub fn since(self, run: &str) -> Result<Self> {
        review::since(self, run)
    }

    /// Tells the reviewers what to look at hardest.
    pub fn focus(self, text: &str) -> Result<Self> {
        review::focus(self, text)
    }

    /// Says what the change is meant to do. What this asks for and the change lacks is a finding.
    pub fn ticket(self, text: &str) -> Result<Self> {
        review::ticket(self, text)
    }

    /// Whether the change touches no file.
    pub fn is_empty(&self) -> bool {
        self.change.files.is_empty()
    }

    /// The paths that the change touches.
    pub fn files(&self) -> Vec<String> {
        self.change.files.iter().map(|file| file.path.clone()).collect()
    }

    /// What was chosen, and what was left out.
    pub fn describe(&self) -> String {
        review::describe(self)
    }

    /// Runs the review. Unless it is `fresh`, what an earlier run of it learned costs nothing.
    pub async fn run(self, fresh: bool, observer: Observer) -> Result<RunState> {
        review::run(self, fresh, observer).await.map(RunState::from)
    }

    /// What the review would ask and cost. No model is asked, no code runs and no run is stored.
    pub async fn estimate(self, observer: Observer) -> Result<Estimate> {
        review::estimate(self, observer).await
    }
}
