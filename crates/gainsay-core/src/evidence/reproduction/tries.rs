//! Runs what a model tries while it works, in masked copies. It may ask how a proof would end.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio::sync::mpsc::UnboundedReceiver;

use super::files::{Files, edited_files, new_files};
use super::{script_job, try_out};
use crate::base::error::{Error, Result};
use crate::base::lenient;
use crate::base::process::Ending;
use crate::base::text::{abridge, decode};
use crate::domain::change::{Change, Side};
use crate::domain::citation::Citation;
use crate::domain::finding::{Finding, Kind, Severity};
use crate::domain::proof::{Conclusion, Reproduction};
use crate::engine::{Engine, Halt, NotRun};
use crate::model::tries::{MOST_TRY_MEGABYTES, PendingTry};
use crate::settings::{self, Settings};

const SHOWN_BYTES: usize = 8000;

/// Carries out the tries of one run, whichever back end they come through.
pub struct Tries<'a> {
    engine: &'a Engine,
    settings: &'a Settings,
    masked: OnceCell<Box<Engine>>,
    change: OnceCell<Change>,
}

/// A script and, if a ruling is wanted, what a finding would say of it.
#[derive(Deserialize)]
struct Try {
    #[serde(flatten)]
    script: Reproduction,
    #[serde(flatten)]
    citation: Citation,
    #[serde(default)]
    caused_by: Option<Citation>,
    #[serde(default, deserialize_with = "lenient::word_or_default")]
    kind: Kind,
}

impl<'a> Tries<'a> {
    /// Nothing is copied or built before the first try.
    pub fn new(engine: &'a Engine, settings: &'a Settings) -> Self {
        Self { engine, settings, masked: OnceCell::new(), change: OnceCell::new() }
    }

    /// Carries out each try that arrives, and never ends.
    pub async fn serve<T>(&self, mut arrivals: UnboundedReceiver<PendingTry>) -> T {
        while let Some(PendingTry { request, input, result }) = arrivals.recv().await {
            // The call may have timed out meanwhile.
            let _ = result.send(Box::pin(self.run(&request, &input)).await);
        }
        std::future::pending().await
    }

    /// One try of a request. One that is refused does not count against its cap.
    pub async fn run(&self, request: &str, input: &[u8]) -> Result<Value> {
        let text = decode(input);
        let attempt = Try::parse(&text)?;
        let open = || async { self.engine.masked().await.map(Box::new) };
        let masked = self.masked.get_or_try_init(open).await?;
        let refused = |why| Error::input(format!("the try was refused: {why}"));
        let files = new_files(&masked.snapshot, &attempt.script.files).map_err(refused)?;
        let edited = edited_files(&masked.snapshot, &attempt.script.edits)?.map_err(refused)?;
        masked.prepare_sides().await.map_err(not_run)?;

        let (slot, started) = (self.engine.begin_try(request, &text)?, Instant::now());
        let work = Box::pin(self.carry_out(masked, &attempt, files, edited));
        let out_of_time = |_| Err(Error::input("the time for tries ran out; answer now"));
        let result = tokio::time::timeout(slot.time_left, work).await.unwrap_or_else(out_of_time);
        let record = result.as_ref().map_or_else(|error| error.to_string().into(), Value::clone);
        self.engine.end_try(&slot, started.elapsed(), record)?;
        let mut result = result?;
        result["tries_left"] = slot.tries_left.into();
        Ok(result)
    }

    async fn carry_out(
        &self,
        masked: &Engine,
        attempt: &Try,
        files: Files,
        edited: Files,
    ) -> Result<Value> {
        let mut runs =
            vec![("base", Side::Base, files.clone()), ("head", Side::Head, files.clone())];
        if !edited.is_empty() {
            runs.push(("edited", Side::Head, files.into_iter().chain(edited).collect()));
        }
        let command = &attempt.script.command;
        let runs = runs.into_iter().map(|(name, side, files)| async move {
            Ok::<_, Error>((name, run_once(masked, side, command, files).await?))
        });
        let mut result = Value::from_iter(futures::future::try_join_all(runs).await?);
        if !attempt.script.expect.trim().is_empty() {
            result["ruling"] = self.rule(masked, attempt).await?;
        }
        Ok(result)
    }

    /// What the review would conclude from this reproduction, by the same code.
    async fn rule(&self, masked: &Engine, attempt: &Try) -> Result<Value> {
        let ruling = |conclusion, reason| json!({"conclusion": conclusion, "reason": reason});
        let place = match masked.snapshot.locate(&attempt.citation)? {
            Ok(place) => place,
            Err(why) => {
                let reason =
                    format!("a ruling needs a finding's `file`, `line` and `quote`: {why}");
                return Ok(ruling(Conclusion::NotProven, reason));
            }
        };
        let cause = attempt.caused_by.as_ref().map(|cause| masked.snapshot.locate(cause));
        let mut finding = Finding {
            caused_by: cause.transpose()?.and_then(Result::ok),
            reproduction: Some(attempt.script.clone()),
            ..Finding::new("", Severity::P1, attempt.kind, place)
        };
        let compare =
            || async { self.engine.snapshot.change(&settings::globs(&self.settings.exclude)?) };
        let change = self.change.get_or_try_init(compare).await?;
        let proof = try_out(masked, change, &Default::default(), &mut finding).await;
        proof.map_err(Halt::into_failure)?;
        let proof = finding.proof.expect("a reproduction that was tried has a proof");
        Ok(ruling(proof.conclusion, proof.reason))
    }
}

impl Try {
    fn parse(text: &str) -> Result<Self> {
        let refused = |why: &dyn std::fmt::Display| {
            Error::input(format!(
                "a try is one JSON object with `command`, and `files` of `path` and `content`: {why}"
            ))
        };
        if text.len() as u64 > MOST_TRY_MEGABYTES << 20 {
            return Err(refused(&format!("it is past the limit of {MOST_TRY_MEGABYTES} MiB")));
        }
        let attempt: Self = serde_json::from_str(text).map_err(|error| refused(&error))?;
        if attempt.script.command.trim().is_empty() {
            return Err(refused(&"it has no command"));
        }
        Ok(attempt)
    }
}

async fn run_once(masked: &Engine, side: Side, command: &str, files: Files) -> Result<Value> {
    let job = script_job(&masked.snapshot, command, files);
    let execution = masked.run(side, &job, 0, "running a try").await.map_err(Halt::into_failure)?;
    let execution = execution.map_err(not_run)?;
    let exit = match execution.ending {
        Ending::Exited(code) => Some(code),
        Ending::Signalled(signal) => Some(128 + signal),
        _ => None,
    };
    let mut run = json!({"exit": exit, "output": abridge(&execution.output, SHOWN_BYTES)});
    if !matches!(execution.ending, Ending::Exited(_)) {
        run["ending"] = execution.ending.to_string().into();
    }
    Ok(run)
}

fn not_run(why: NotRun) -> Error {
    Error::input(format!("the try could not be run: {why}"))
}
