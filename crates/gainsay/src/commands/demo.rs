//! `gainsay demo`: a review of a small repository of our own, with a model's recorded answers.
//!
//! It is host mode with a recording for the host, so everything but the model runs for real.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use gainsay_core::program::render_without_next_steps;
use gainsay_core::{Error, Folders, Project, Report, Result, RunState, Settings, Target};

use crate::args::DemoArgs;
use crate::context::{Context, cannot};
use crate::exit::Exit;
use crate::interruptible;
use crate::output::{note, print, width};

const BASE: [(&str, &str); 2] = [
    ("pricing.py", include_str!("../../demo/base/pricing.py")),
    ("test_pricing.py", include_str!("../../demo/base/test_pricing.py")),
];
const HEAD: [(&str, &str); 2] = [
    ("pricing.py", include_str!("../../demo/head/pricing.py")),
    ("test_pricing.py", include_str!("../../demo/head/test_pricing.py")),
];
const MESSAGE: &str = include_str!("../../demo/message.txt");

/// The recorded answer for each step.
const ANSWERS: [(&str, &str); 3] = [
    ("review", include_str!("../../demo/reader.json")),
    ("examine", include_str!("../../demo/critic.json")),
    ("reply", include_str!("../../demo/reply.json")),
];

pub async fn demo(args: DemoArgs, context: &Context) -> Result<Exit> {
    note("The model's answers in this demo are recorded. Their quotes are checked, and their");
    note("scripts and the tests run, right now, in a small repository made for it.");
    let scratch =
        tempfile::tempdir().map_err(|error| cannot("create", &std::env::temp_dir(), &error))?;
    let folder = scratch.path().join("shop");
    fs::create_dir(&folder).map_err(|error| cannot("create", &folder, &error))?;
    gainsay_core::program::sample_repository(
        &folder,
        &[("Start", &BASE), (MESSAGE, &HEAD)],
        &context.environment,
    )?;

    let mut folders = context.folders.clone();
    folders.everything = Some(scratch.path().join("state"));
    folders.cache = scratch.path().join("cache");
    let Some(report) =
        interruptible(replay(&folder, &folders, args.sandbox.into_settings(), context)).await
    else {
        return Ok(Exit::Interrupted);
    };
    print(&render_without_next_steps(args.output.format.unwrap_or_default(), &report?, width()))?;
    note("Now try `gainsay review` in a repository of your own.");
    Ok(Exit::Success)
}

async fn replay(
    folder: &Path,
    folders: &Folders,
    mut settings: Settings,
    context: &Context,
) -> Result<Report> {
    let project = Project::open(folder, folders, &context.environment.without_repository())?;
    settings.model = Some("host".to_owned());
    let review =
        project.review(&Target::Commit("HEAD".to_owned()), None, settings, Settings::default())?;
    let mut state = review.run(false, Arc::new(drop)).await?;
    loop {
        let waiting = match state {
            RunState::Finished(report) => return Ok(*report),
            RunState::Waiting(waiting) => waiting,
            _ => unreachable!("the demo is a review"),
        };
        for request in &waiting.requests {
            // The recording has no prover, as its reproductions ran at the first try.
            let (_, answer) = ANSWERS
                .iter()
                .find(|(step, _)| *step == request.step.to_string())
                .ok_or_else(|| {
                    Error::input("the demo's reproductions could not run")
                        .with_hint("they need `python3` on PATH")
                })?;
            project.answer(&waiting.run, &request.id, answer.as_bytes())?;
        }
        state = project.resume(Some(&waiting.run), Settings::default(), Arc::new(drop)).await?;
    }
}
