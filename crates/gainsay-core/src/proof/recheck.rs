//! Runs the reproductions of an earlier review on the code as it is now.

use serde::Serialize;

use super::RUN_TIME;
use super::observe::observe;
use crate::domain::change::Side;
use crate::domain::finding::{Finding, Severity};
use crate::domain::paths;
use crate::domain::proof::{Behaviour, Observation, Reproduction};
use crate::engine::{Engine, Flow, together};
use crate::sandbox::Job;

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Recheck {
    pub run: String,
    /// The commit that the reproductions were run on.
    pub head: String,
    pub findings: Vec<Rechecked>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Rechecked {
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub state: RecheckState,
    pub command: String,
    /// Absent if it could not be started.
    pub observation: Option<Observation>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RecheckState {
    Fixed,
    /// It still fails with the expected text.
    Open,
    /// It fails in some other way. That shows no fix.
    Broken,
    NotRun,
}

/// Rechecks the findings that are open and have a proof, on the engine's head.
pub async fn recheck(engine: &Engine, findings: &[Finding]) -> Flow<Vec<Rechecked>> {
    let proven =
        findings.iter().filter(|finding| finding.standing.is_open() && finding.is_proven());
    let runnable = proven.filter_map(|finding| Some((finding, finding.reproduction.as_ref()?)));
    together(runnable.map(|(finding, reproduction)| recheck_one(engine, finding, reproduction)))
        .await
}

async fn recheck_one(
    engine: &Engine,
    finding: &Finding,
    reproduction: &Reproduction,
) -> Flow<Rechecked> {
    // The script may have been written out and committed since. The recorded one is what counts.
    let files = reproduction.files.iter();
    let files = files
        .filter_map(|file| Some((paths::confined(&file.path)?, file.content.clone().into_bytes())));
    let command = reproduction.command.clone();
    let job = Job {
        command: command.clone(),
        files: files.collect(),
        collect: Vec::new(),
        time: RUN_TIME,
    };
    let execution = engine
        .run(Side::Head, &job, 0, &format!("running the reproduction of {}", finding.id))
        .await?;

    let observation = execution.as_ref().ok().map(|execution| observe(reproduction, execution));
    let state = match observation.as_ref().map(|observation| observation.behaviour) {
        Some(Behaviour::Passes) => RecheckState::Fixed,
        Some(Behaviour::FailsAsClaimed) => RecheckState::Open,
        Some(Behaviour::FailsOtherwise | Behaviour::Inconclusive) => RecheckState::Broken,
        None => RecheckState::NotRun,
    };
    let Finding { id, title, severity, .. } = finding.clone();
    Ok(Rechecked { id, title, severity, state, command, observation, reason: execution.err() })
}
