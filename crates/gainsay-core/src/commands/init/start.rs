//! `gainsay init`, from its flags to its file.

use std::fs;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Setup, file, search};
use crate::base::disk::read_if_there;
use crate::base::encoding::decode_strictly;
use crate::base::error::{IoContext, Result};
use crate::engine::plan::{CommandInput, Plan};
use crate::engine::planned_run::{PlannedRun, RunResult};
use crate::engine::project::Project;
use crate::engine::{Engine, Observer, tried_settings};
use crate::git::Target;
use crate::settings::{REPOSITORY_FILE, Settings};

/// A suite gets this many times as long as it took, since a review runs both sides at once.
const TIME_TO_SPARE: u64 = 3;

#[derive(Serialize, Deserialize)]
pub struct Init;

impl CommandInput for Init {
    const COMMAND: &'static str = "init";
}

/// Tries the working folder as it is, with the commands of its own settings file.
///
/// `chosen` outranks those, and they outrank `defaults`.
pub async fn init(
    project: &Project,
    chosen: Settings,
    defaults: Settings,
    observer: Observer,
) -> Result<RunResult<Setup>> {
    let has_commit = !project.is_plain_folder() && project.repository.has_commit("HEAD")?;
    let target = if has_commit { Target::Uncommitted } else { Target::Everything };
    let (_, in_file) = read_file(project)?;
    let commands = chosen.clone().over(in_file).over(defaults.clone()).commands();
    let (mut plan, snapshot) = Plan::new(project, &target, None, chosen, defaults)?;
    plan.settings = plan.settings.with_commands(commands);
    plan.set_input(&Init)?;
    let run = PlannedRun::new(project, plan, snapshot)?;
    // The user has most likely installed something since the last time.
    let id = run.enter(&json!([]), true)?;
    conduct(run, id, observer).await
}

/// Carries out an `init` that is in the journal under `id`.
pub async fn conduct(
    run: PlannedRun<'_>,
    id: String,
    observer: Observer,
) -> Result<RunResult<Setup>> {
    let (project, settings) = (run.project, run.plan.settings.clone());
    let protocol = async |engine: &Engine| {
        let mut setup = search(engine, project, &settings).await?;
        let longest = setup.trial.suites.iter().map(|suite| suite.seconds).max().unwrap_or(0);
        if setup.works() && TIME_TO_SPARE * longest > settings.test_time().as_secs() {
            setup.trial.commands.test_timeout =
                NonZeroU64::new((TIME_TO_SPARE * longest).next_multiple_of(60));
        }
        write_file(project, &mut setup)?;
        Ok(setup)
    };
    run.conduct(id, observer, protocol).await
}

fn read_file(project: &Project) -> Result<(String, Settings)> {
    let bytes = read_if_there(&project.root().join(REPOSITORY_FILE))?;
    let text = decode_strictly(&bytes, REPOSITORY_FILE)?;
    let (settings, _) = Settings::parse_untrusted(&text, REPOSITORY_FILE)?;
    Ok((text, settings))
}

/// Settings that do not work replace none that the user wrote.
fn write_file(project: &Project, setup: &mut Setup) -> Result<()> {
    let path = project.root().join(REPOSITORY_FILE);
    let (text, in_file) = read_file(project)?;
    let before = in_file.commands();
    if text.trim().is_empty() || setup.works() && before != setup.trial.commands {
        let text = file::updated(&text, &before, &setup.trial)?;
        // A link that a stranger committed must not lead the text elsewhere.
        crate::base::files::remove(&path)
            .and_then(|()| fs::write(&path, &text))
            .doing("write", &path)?;
        setup.written = Some((path, text));
    }
    if setup.works() { tried_settings::remember(&project.repository) } else { Ok(()) }
}
