//! `tests` and `type-errors`: a review's own comparisons, in which only what is new counts.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::command::Command;
use super::runs::{Files, RunError, Runs};
use super::{Claim, ClaimKind, Observed, VerifyContext};
use crate::base::paths;
use crate::commands::review::checks;
use crate::commands::review::checks::{CheckSettings, Checked};
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::domain::report::CheckStatus;
use crate::ecosystem;
use crate::ecosystem::code::PlantedError;
use crate::engine::Flow;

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

impl ClaimKind for Tests {
    async fn run(&self, context: &VerifyContext<'_>, claim: &Claim) -> Flow<Observed> {
        let VerifyContext { engine, change, .. } = context;
        let mut settings = settings(context);
        settings.suites.command = given(&self.command).map(Into::into).or(settings.suites.command);
        if change.files.is_empty() {
            // With nothing to compare, no failure can be called an old one.
            let read = |path: &str| engine.snapshot.unmasked(Side::Head, path).ok().flatten();
            let suites = ecosystem::detect(&engine.snapshot.paths(Side::Head).collect_vec(), &read);
            let all = suites.iter().map(|suite| format!("({})", suite.command)).join(" && ");
            if let Some(command) = settings.suites.command.as_deref().or(given(&all)) {
                return Command::new(command.to_owned()).run(context, claim).await;
            }
        }
        observe(context, &checks::suites(engine, change, &settings).await?, "tests").await
    }
}

impl ClaimKind for TypeErrors {
    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let VerifyContext { engine, change, .. } = context;
        let checked =
            checks::types(engine, change, &settings(context), given(&self.command)).await?;
        let observed = observe(context, &checked, "types").await?;
        if observed.result != Showing::Met {
            return Ok(observed);
        }
        let Some((path, files)) = planted_error(context)? else {
            let languages = PlantedError::all().map(|error| error.language).join(" or ");
            return Ok(observed.but(Showing::Void, format!("no {languages} file has changed")));
        };
        let mut runs = Runs::new(context, &observed.command);
        let control = runs.run("control", Side::Head, &observed.command, files.clone()).await;
        let last_line = files[path].split(|&byte| byte == b'\n').count() - 1;
        let places = [':', '('].map(|mark| format!("{}{mark}{last_line}", paths::file_name(path)));
        runs.observed(control.map(|run| {
            if places.iter().any(|place| run.output.contains(place)) {
                (Showing::Met, format!("{}; it finds an error put into {path}", observed.output))
            } else {
                let why = format!("the check cannot fail: it misses an error put into {path}");
                (Showing::Void, why)
            }
        }))
    }
}

fn settings(context: &VerifyContext) -> CheckSettings {
    CheckSettings::new(context.settings, false)
}

fn given(command: &str) -> Option<&str> {
    Some(command.trim()).filter(|command| !command.is_empty())
}

/// The worst result of the checks with this name.
async fn observe(context: &VerifyContext<'_>, checked: &Checked, name: &str) -> Flow<Observed> {
    let checks = checked.checks.iter().filter(|check| check.name.ends_with(name));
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
    let runs = Runs::new(context, &command);
    let sandbox_facts = context.engine.sandbox_facts().await?.map_err(RunError::NotRun);
    let observed = runs.observed(sandbox_facts.map(|_| result))?;
    Ok(Observed {
        evidence: checks.map(|check| &check.output).join("\n"),
        place: checked.findings.first().map(|finding| finding.place.clone()),
        edited_checkers: runs.edited_checkers(),
        ..observed
    })
}

/// A changed file with a type error at its end, as the control.
fn planted_error<'a>(context: &VerifyContext<'a>) -> Flow<Option<(&'a str, Files)>> {
    let changed = context.change.files.iter().filter_map(|file| file.path_on(Side::Head));
    for path in changed.sorted_by_key(|path| ecosystem::is_test(path)) {
        let Some(error) = PlantedError::for_file(path) else { continue };
        if let Some(code) = context.engine.snapshot.bytes(Side::Head, path)? {
            return Ok(Some((
                path,
                [(path.to_owned(), [&code, error.code.as_bytes()].concat())].into(),
            )));
        }
    }
    Ok(None)
}
