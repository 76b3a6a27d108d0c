//! Runs the commands of a claim, and keeps their output as evidence.

use std::collections::BTreeMap;

use super::{Observed, VerifyContext};
use crate::base::text::abridge;
use crate::commands::verify::checkers;
use crate::domain::change::{Action, Side};
use crate::domain::criterion::Showing;
use crate::ecosystem;
use crate::engine::{Flow, Halt, NotRun};
use crate::sandbox::{Execution, Job};

const RUN_BYTES: usize = 900;

pub type Files = BTreeMap<String, Vec<u8>>;

/// Why a check did not get as far as a result.
pub enum RunError {
    /// No code can run, which blocks this check.
    NotRun(NotRun),
    /// The whole verification stops.
    Halt(Halt),
}

/// The runs of one check, and the record of them.
pub struct Runs<'a> {
    context: &'a VerifyContext<'a>,
    command: &'a str,
    /// Whether the claim says what the command has to print.
    pub expects_output: bool,
    pub evidence: Vec<String>,
}

impl<'a> Runs<'a> {
    pub fn new(context: &'a VerifyContext<'a>, command: &'a str) -> Self {
        Self { context, command, expects_output: false, evidence: Vec::new() }
    }

    /// `name` labels the run in the evidence, and `files` are laid over the commit.
    pub async fn run(
        &mut self,
        name: &str,
        side: Side,
        command: &str,
        files: Files,
    ) -> Result<Execution, RunError> {
        let VerifyContext { engine, settings, .. } = self.context;
        let job = Job { files, ..Job::new(command, settings.test_time()) };
        let run = engine.run(side, &job, 0, &format!("checking a claim on the {side}")).await;
        let execution = run.map_err(RunError::Halt)?.map_err(RunError::NotRun)?;
        let output = abridge(execution.output.trim_end(), RUN_BYTES);
        let record = format!("{name} ({}): $ {command}\n{output}", execution.ending);
        self.evidence.push(record.trim_end().to_owned());
        Ok(execution)
    }

    /// A check's result and its explanation, with the runs so far as evidence.
    pub fn observed(&self, result: Result<(Showing, String), RunError>) -> Flow<Observed> {
        let (result, output) = match result {
            Ok(result) => result,
            Err(RunError::NotRun(why)) => (Showing::Blocked, format!("no code was run: {why}")),
            Err(RunError::Halt(halt)) => return Err(halt),
        };
        Ok(Observed::new(result, self.command, output).with_evidence(self.evidence.join("\n")))
    }

    /// The files that judge the work in this command, and that the change has edited.
    pub fn edited_checkers(&self) -> Vec<String> {
        let is_edited = |path: &String| {
            let file = self.context.change.file(Side::Head, path);
            file.is_some_and(|file| file.action != Action::Added)
        };
        checkers::of(self.command, self.expects_output).into_iter().filter(is_edited).collect()
    }
}

/// How a run ended, and its most telling line.
pub fn gist(run: &Execution) -> String {
    let results = ecosystem::read(&run.output);
    let line = match results.failures().next() {
        None if run.ending.is_success() => run.output.trim_end().lines().last().unwrap_or_default(),
        Some((_, failure)) => failure.summary(),
        None => ecosystem::headline(&run.output),
    };
    match line.trim() {
        "" => run.ending.to_string(),
        line => format!("{}: {line}", run.ending),
    }
}
