//! Asks a model how the project is built and tested.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::trial::Trial;
use crate::base::prompts::{Prompts, prompts};
use crate::base::text::{abridge, pattern};
use crate::domain::change::Side;
use crate::ecosystem::rebuild;
use crate::engine::{Engine, Flow, NoAnswer, Question};
use crate::model::Step;
use crate::model::answer::Answer;
use crate::settings::Commands;

const ROLE: &str = "clerk";
const MOST_FILES: usize = 16;
const FILE_BYTES: usize = 6000;
const MOST_NAMES: usize = 100;

static PROMPTS: Prompts = prompts!["shared", "propose"];

/// Files that tell how a project is tested: its CI's, and its guides.
static TELLING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^(\.git(hub|ea)/workflows/|\.circleci/|\.ci/|\.gitlab-ci|\.travis|jenkinsfile|justfile)
        | ^(\.github/|docs?/|tests?/)?(contributing|hacking|testing|install|readme)[^/]*$
        | ^(docker-)?compose[^/]*\.ya?ml$",
    )
});

#[derive(Deserialize, JsonSchema)]
pub struct Proposal {
    /// Null if no settings can make the tests run here.
    #[serde(rename = "settings")]
    pub commands: Option<Commands>,
    /// Where they come from, or what the user would have to do.
    #[serde(default)]
    pub reason: String,
}

impl Answer for Proposal {
    const STEP: Step = Step::Setup;
    const KEYS: &[&str] = &["settings"];
}

pub async fn ask(
    engine: &Engine,
    trials: &[Trial],
    round: u32,
) -> Flow<Result<Proposal, NoAnswer>> {
    let snapshot = &engine.snapshot;
    let tells =
        |path: &&str| TELLING.is_match(path) || !path.contains('/') && rebuild::is_recipe(path);
    let by_depth =
        snapshot.paths(Side::Head).filter(tells).sorted_by_key(|it| it.matches('/').count());
    let mut files = Vec::new();
    for path in by_depth.take(MOST_FILES) {
        let source = snapshot.source(Side::Head, path)?;
        files.extend(
            source.map(|it| json!({"path": path, "text": abridge(it.text.as_str(), FILE_BYTES)})),
        );
    }
    let top =
        snapshot.paths(Side::Head).filter_map(|path| path.split_inclusive('/').next()).dedup();
    let environment = engine.sandbox_facts().await?.ok().map(|facts| facts.description);
    let shared = json!({"top": top.take(MOST_NAMES).collect_vec(), "files": files, "environment": environment});

    let told = |trial: &Trial| json!({"settings": json!(trial.commands).to_string(), "suites": trial.suites});
    let question = Question {
        role: ROLE.to_owned(),
        round,
        shared: PROMPTS.render("shared", shared),
        task: PROMPTS.render("propose", json!({"trials": trials.iter().map(told).collect_vec()})),
        findings: Vec::new(),
        activity: "looks for how the tests are run".to_owned(),
    };
    engine.ask(question).await
}
