//! `tests` and `type-errors`: a review's own comparisons, in which only what is new counts.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::command::{Command, Files, Runs};
use super::{Claim, Inquiry, Kind, Observed};
use crate::checks::{self, CheckSettings, Checked};
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::domain::paths;
use crate::domain::report::CheckStatus;
use crate::engine::Flow;
use crate::runner;

/// The suite has no failure that the base does not have.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tests {
    /// Empty for the project's own.
    #[serde(default)]
    command: String,
}

/// mypy, Pyright or tsc reports no error that the base does not have.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TypeErrors {
    /// Empty for the checker that the project has configured.
    #[serde(default)]
    command: String,
}

impl Kind for Tests {
    async fn run(&self, inquiry: &Inquiry<'_>, claim: &Claim) -> Flow<Observed> {
        let Inquiry { engine, change, .. } = inquiry;
        let mut settings = settings(inquiry);
        settings.test_command = given(&self.command).map(Into::into).or(settings.test_command);
        if change.files.is_empty() {
            // With nothing to compare, no failure can be called an old one.
            let read = |path: &str| engine.snapshot.unmasked(Side::Head, path).ok().flatten();
            let suites = runner::detect(&engine.snapshot.paths(Side::Head).collect_vec(), &read);
            let all = suites.iter().map(|suite| format!("({})", suite.command)).join(" && ");
            if let Some(command) = settings.test_command.as_deref().or(given(&all)) {
                return Command::new(command.to_owned()).run(inquiry, claim).await;
            }
        }
        observe(inquiry, &checks::suites(engine, change, &settings).await?, "tests").await
    }
}

impl Kind for TypeErrors {
    async fn run(&self, inquiry: &Inquiry<'_>, _: &Claim) -> Flow<Observed> {
        let Inquiry { engine, change, .. } = inquiry;
        let checked =
            checks::types(engine, change, settings(inquiry), given(&self.command)).await?;
        let observed = observe(inquiry, &checked, "types").await?;
        if observed.result != Showing::Met {
            return Ok(observed);
        }
        let Some((path, files)) = planted_error(inquiry)? else {
            return Ok(observed.but(Showing::Void, "no Python or TypeScript file has changed"));
        };
        let mut runs = Runs::new(inquiry, &observed.command);
        let control = runs.run("control", Side::Head, &observed.command, files.clone()).await?;
        let last_line = files[path].split(|&byte| byte == b'\n').count() - 1;
        let places = [':', '('].map(|it| format!("{}{it}{last_line}", paths::file_name(path)));
        Ok(runs.observed(control.map(
            |run| match places.iter().any(|it| run.output.contains(it)) {
                true => (
                    Showing::Met,
                    format!("{}; it finds an error put into {path}", observed.output),
                ),
                false => (
                    Showing::Void,
                    format!("the check cannot fail: it misses an error put into {path}"),
                ),
            },
        )))
    }
}

fn settings(inquiry: &Inquiry) -> CheckSettings {
    CheckSettings { run_suite: true, ..inquiry.settings.checks(false) }
}

fn given(command: &str) -> Option<&str> {
    Some(command.trim()).filter(|command| !command.is_empty())
}

/// The worst of the checks with this name.
async fn observe(inquiry: &Inquiry<'_>, checked: &Checked, name: &str) -> Flow<Observed> {
    let checks = checked.checks.iter().filter(|check| check.name == name);
    let results = checks.clone().map(|check| match check.status {
        CheckStatus::Failed => (Showing::NotMet, check),
        CheckStatus::Skipped => (Showing::Unchecked, check),
        CheckStatus::Passed => (Showing::Met, check),
    });
    let commands = checks.clone().filter_map(|it| it.command.as_deref()).collect_vec();
    let command = match commands[..] {
        [only] => only.to_owned(),
        _ => commands.iter().map(|command| format!("({command})")).join("; "),
    };
    let result = match results.min_by_key(|(result, _)| *result) {
        Some((result, check)) => (result, check.output.lines().take(3).join(" ")),
        None => (Showing::Unchecked, "nothing is configured for it; give a `command`".to_owned()),
    };
    let runs = Runs::new(inquiry, &command);
    let observed = runs.observed(inquiry.engine.conditions().await?.map(|_| result));
    Ok(Observed {
        evidence: checks.map(|check| &check.output).join("\n"),
        place: checked.findings.first().map(|finding| finding.place.clone()),
        edited_checkers: runs.edited_checkers(),
        ..observed
    })
}

/// A changed file with a type error at its end, as the control.
fn planted_error<'a>(inquiry: &Inquiry<'a>) -> Flow<Option<(&'a str, Files)>> {
    let changed = inquiry.change.files.iter().filter_map(|file| file.path_on(Side::Head));
    for path in changed.sorted_by_key(|path| paths::is_test(path)) {
        let error = match paths::extension(path) {
            "py" => "\ngainsay_control: int = \"\"\n",
            "ts" | "tsx" | "mts" => "\nexport const gainsayControl: number = \"\";\n",
            _ => continue,
        };
        if let Some(code) = inquiry.engine.snapshot.bytes(Side::Head, path)? {
            return Ok(Some((
                path,
                [(path.to_owned(), [&code, error.as_bytes()].concat())].into(),
            )));
        }
    }
    Ok(None)
}
