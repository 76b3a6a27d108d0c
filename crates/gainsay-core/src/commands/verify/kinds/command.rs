//! `command`: a command that has to pass, and a control with which it has to fail.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::runs::{Files, RunError, Runs, gist};
use super::{Claim, ClaimError, ClaimKind, Observed, VerifyContext, contains_text, require_text};
use crate::commands::verify::pattern::within_repository;
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::domain::proof::NewFile;
use crate::engine::Flow;
use crate::evidence::Run;
use crate::sandbox::Execution;
use crate::snapshot::Snapshot;

/// Must exit with 0 on the commit. It runs with `sh -c` at the root of a fresh copy.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Command {
    command: String,
    /// Text that it must print.
    #[serde(default)]
    expect: String,
    /// New files that the command and its control need, such as a script of yours.
    #[serde(default)]
    files: Vec<NewFile>,
    /// A command that must fail. If only `control_files` are given, it is `command`.
    #[serde(default)]
    control: String,
    /// Known bad input, written over the copy for the control alone.
    #[serde(default)]
    control_files: Vec<NewFile>,
}

impl Command {
    pub fn new(command: String) -> Self {
        Self { command, ..Self::default() }
    }

    pub fn has_control(&self) -> bool {
        !self.control.trim().is_empty() || !self.control_files.is_empty()
    }

    async fn observe(
        &self,
        snapshot: &Snapshot,
        runs: &mut Runs<'_>,
    ) -> Result<(Showing, String), RunError> {
        let own = files(&self.files);
        if let Some(path) = own.keys().find(|path| snapshot.has(Side::Head, path)) {
            return Ok((Showing::Void, format!("`files` would replace the delivered {path}")));
        }
        let head = runs.run("head", Side::Head, &self.command, own.clone()).await?;
        if !passes(&head) {
            let base = runs.run("base", Side::Base, &self.command, own).await?;
            let is_old = base.ending == head.ending && base.output == head.output;
            let blame = if passes(&base) {
                "; it passes on the base"
            } else if is_old {
                "; it fails alike on the base, so the change did not break it"
            } else {
                ""
            };
            return Ok((Showing::NotMet, format!("it fails ({}){blame}", gist(&head))));
        }
        if !contains_text(&head.output, &self.expect) {
            let why = format!("it does not print `{}` ({})", self.expect, gist(&head));
            return Ok((Showing::NotMet, why));
        }
        if !self.has_control() {
            return Ok((Showing::Met, format!("{}; it has no control", gist(&head))));
        }

        let command = if self.control.trim().is_empty() { &self.command } else { &self.control };
        let bad = own.into_iter().chain(files(&self.control_files)).collect();
        let control = runs.run("control", Side::Head, command, bad).await?;
        let seen = gist(&control);
        Ok(if control.ending.is_success() && !Run::from(control.clone()).is_red() {
            (
                Showing::Void,
                format!("the check cannot fail: it passes its control, a known bad input ({seen})"),
            )
        } else if Run::from(control).never_began() {
            (Showing::Void, format!("its control fails without having checked anything ({seen})"))
        } else {
            (Showing::Met, format!("{}; its control fails ({seen})", gist(&head)))
        })
    }
}

impl ClaimKind for Command {
    fn validate(&self) -> Result<(), ClaimError> {
        require_text("command", &self.command)?;
        for file in self.files.iter().chain(&self.control_files) {
            within_repository(&file.path)?;
        }
        Ok(())
    }

    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let mut runs = Runs::new(context, &self.command);
        runs.expects_output = !self.expect.is_empty();
        let result = self.observe(&context.engine.snapshot, &mut runs).await;
        for file in self.files.iter().chain(&self.control_files) {
            runs.evidence.push(format!("{}:\n{}", file.path, file.content.trim_end()));
        }
        Ok(Observed { edited_checkers: runs.edited_checkers(), ..runs.observed(result)? })
    }
}

fn passes(execution: &Execution) -> bool {
    Run::from(execution.clone()).passes()
}

fn files(files: &[NewFile]) -> Files {
    let entry = |file: &NewFile| {
        Some((within_repository(&file.path).ok()?, file.content.clone().into_bytes()))
    };
    files.iter().filter_map(entry).collect()
}
