//! Reviews the cases of a corpus, in a journal of its own.
//!
//! An evaluation has no state but its runs: each is found again by a hash of its case and settings.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::{StreamExt, stream};
use itertools::Itertools;
use serde_json::{Value, json};

use super::clone_repository;
use super::corpus::Corpus;
use super::results::{EvalRequest, Evaluation, Unfinished};
use super::trial::{CaseRunner, NoResult};
use crate::base::digest;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::commands::review::PROMPTS;
use crate::commands::review::roles::Catalogue;
use crate::commands::stored_report::stored_report;
use crate::domain::judge::Gate;
use crate::domain::report::Report;
use crate::engine::journal::Journal;
use crate::engine::planned_run::{Waiting, usable_models};
use crate::engine::project::{Folders, Project};
use crate::engine::{Event, Observer, stored_runs};
use crate::git::Repository;
use crate::settings::Settings;

/// Carries out evaluations, and keeps their runs.
pub struct Evaluator {
    /// The project that holds the journal, and no code. Each case gets a copy with its repository.
    pub(crate) home: Project,
    /// The folder for the reviewers' trees and requests.
    work_folder: PathBuf,
}

/// How the cases of a corpus are to be reviewed.
pub struct Experiment {
    /// Experiments with different names share no run.
    pub name: String,
    /// The folder that holds the clones.
    pub clones: PathBuf,
    pub repeat: NonZeroU32,
    /// How many reviews are carried out at once.
    pub parallel: NonZeroUsize,
    /// As for [`Project::review`].
    pub chosen: Settings,
    pub defaults: Settings,
    /// The matcher's model, where it is not the reviewers'.
    pub matcher: Settings,
}

/// What all reviews of an experiment have in common.
pub(super) struct SharedSetup {
    pub experiment: Experiment,
    pub gate: Gate,
    /// Hashes of what determines the answers, beside the case.
    pub review_identity: String,
    pub match_identity: String,
    pub setup: String,
}

impl Evaluator {
    /// `folder` is where the user typed the command.
    pub fn open(folder: &Path, folders: &Folders, environment: &Environment) -> Result<Self> {
        let [state, cache] = [&folders.state, &folders.cache]
            .map(|usual| folders.everything.as_ref().unwrap_or(usual).join("eval"));
        let (environment, stand_ins) = (environment.without_repository(), state.join("stand-ins"));
        let home = Project {
            folder: folder.to_owned(),
            journal: Arc::new(Journal::open(&state)?),
            repository: Repository::plain(state.clone(), &stand_ins, &environment),
            // The matcher's files hold the labels, so they are kept apart from the reviewers'.
            work_folder: state.join("matching"),
            clones: cache.join("clones"),
            workspaces: folders.workspaces(),
            tree_cache: None,
            launcher: folders.launcher(&["eval"], &environment),
            journal_folder: state,
            environment,
            stand_ins,
        };
        Ok(Self { home, work_folder: cache.join("work") })
    }

    /// Takes every review as far as it goes. One that fails does not stop the others.
    pub async fn run(
        &self,
        corpus: &Corpus,
        experiment: Experiment,
        observer: Observer,
    ) -> Result<Evaluation> {
        let common = self.shared_setup(experiment)?;
        let Experiment { name, repeat, parallel, .. } = &common.experiment;
        observer(Event::Notice(format!("{}; {}", count(corpus.0.len(), "case"), common.setup)));

        let reviewers = Project { work_folder: self.work_folder.clone(), ..self.home.clone() };
        let (home, reviewers) = (&self.home, &reviewers);
        let all = (1..=repeat.get()).cartesian_product(corpus.0.iter().enumerate());
        let runners = stream::iter(all).map(async |(repeat, (position, case))| {
            let runner =
                CaseRunner { home, reviewers, common: &common, case, repeat, observer: &observer };
            (position, repeat, runner.advance().await)
        });
        let mut results: Vec<_> = runners.buffer_unordered(parallel.get()).collect().await;
        results.sort_by_key(|&(position, repeat, _)| (position, repeat));

        let (mut trials, mut unfinished, mut requests) = (Vec::new(), Vec::new(), Vec::new());
        for (position, repeat, result) in results {
            let case = &corpus.0[position];
            let problem = match result {
                Ok(trial) => {
                    trials.push(trial);
                    continue;
                }
                Err(NoResult::Failed(error)) => {
                    Some([error.to_string().as_str()].into_iter().chain(error.hint()).join("; "))
                }
                Err(NoResult::Waiting(Waiting { run, requests: pending })) => {
                    let group = digest(["group", &case.repo.to_lowercase()])[..8].to_owned();
                    let listed =
                        |request| EvalRequest { run: run.clone(), request, group: group.clone() };
                    requests.extend(pending.into_iter().map(listed));
                    None
                }
            };
            unfinished.push(Unfinished { case: case.id.clone(), repeat, problem });
        }
        // In the order of the corpus, a request's position would tell its case.
        requests.sort_by(|a, b| a.run.cmp(&b.run));
        Ok(Evaluation { name: name.clone(), setup: common.setup, trials, unfinished, requests })
    }

    /// The full id of a run that waits for an answer to `request`.
    pub(crate) fn run_awaiting(&self, run: &str, request: &str) -> Result<String> {
        let run = self.find(run)?;
        if !self.home.journal.pending(&run)?.iter().any(|pending| pending.id == request) {
            return Err(Error::input(format!("run {run} has no pending request `{request}`"))
                .with_hint("it may be answered already; the evaluation's command lists the rest"));
        }
        Ok(run)
    }

    /// The project in which a run reviews its case.
    pub(crate) fn project_of(&self, run: &str) -> Result<Project> {
        let (home, (_, plan)) = (&self.home, stored_runs::plan(&self.home, Some(run))?);
        let repository = clone_repository::open(&plan.root, &home.stand_ins, &home.environment)?;
        Ok(Project { repository, ..home.clone() })
    }

    /// The full review behind a row of an evaluation.
    pub fn report(&self, run: &str) -> Result<Report> {
        stored_report(&self.home, Some(&self.find(run)?))
            .map_err(|error| error.with_hint(RUNS_HINT))
    }

    fn find(&self, prefix: &str) -> Result<String> {
        let run = self.home.journal.runs(prefix, 2)?.into_iter().exactly_one();
        let unknown = |_| {
            Error::input(format!("`{prefix}` names no one run of an evaluation"))
                .with_hint(RUNS_HINT)
        };
        run.map(|run| run.id).map_err(unknown)
    }

    /// Works out what all reviews share, and fails early on what would fail each of them.
    fn shared_setup(&self, mut experiment: Experiment) -> Result<SharedSetup> {
        let Experiment { name, chosen, defaults, matcher, .. } = &mut experiment;
        // The reviews and the matches share a journal, so no run may be pruned from it.
        chosen.keep_runs = Some(NonZeroU32::MAX);
        let settings = chosen.clone().over(defaults.clone());
        let gate = settings.gate();
        // Every case has the same gate, whatever a repository's own settings say.
        (chosen.fail_on, chosen.proven_only) = (Some(gate.fail_on), Some(gate.proven_only));
        let for_matches = Settings { max_calls: None, max_cost: None, ..settings.clone() };
        *matcher = matcher.clone().over(for_matches);

        let reviewers = usable_models(&self.home, &settings)?;
        let matchers = usable_models(&self.home, matcher)?;
        let roles = Catalogue::gather(&settings.own_roles, None)?;
        let questions =
            json!([name, what_is_asked(&settings), roles.into_roles(), PROMPTS.version()]);
        let setup = format!(
            "{}, {}{}; {}; matcher's {}; {} blocks{}",
            settings.protocol.unwrap_or_default(),
            settings.depth.unwrap_or_default(),
            if settings.sandbox_options().is_none() { ", no code runs" } else { "" },
            reviewers.announcement(),
            matchers.announcement(),
            String::from(gate.fail_on),
            if gate.proven_only { " if proven" } else { "" },
        );
        let review_identity = digest([questions.to_string(), reviewers.identity()]);
        Ok(SharedSetup {
            experiment,
            gate,
            review_identity,
            match_identity: matchers.identity(),
            setup,
        })
    }
}

const RUNS_HINT: &str = "an evaluation's report gives the run of each review that has finished";

/// The settings that have a value, except for the limits and the gate, which change no question.
fn what_is_asked(settings: &Settings) -> Vec<(String, Value)> {
    let made = |settings: Settings| {
        let fields = json!(settings).as_object().cloned().unwrap_or_default().into_iter();
        fields.filter(|(_, value)| ![Value::Null, json!([]), json!({})].contains(value))
    };
    let (protocol, depth) =
        (settings.protocol.unwrap_or_default(), settings.depth.unwrap_or_default());
    let explicit = Settings { protocol: Some(protocol), depth: Some(depth), ..settings.clone() };
    let limits = made(settings.clone().only_limits()).collect_vec();
    made(explicit.without_models()).filter(|field| !limits.contains(field)).collect()
}
