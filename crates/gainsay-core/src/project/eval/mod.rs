//! Reviews the cases of a corpus, in a journal of its own.
//!
//! An evaluation has no state but its runs: each is found again by a hash of its case and settings.

mod clones;
mod ledger;
mod trial;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::{StreamExt, stream};
use itertools::Itertools;
use serde_json::{Value, json};

use self::trial::{Sitting, Stop};
use super::{Folders, Project, Waiting};
use crate::domain::digest;
use crate::domain::judge::Gate;
use crate::domain::report::Report;
use crate::domain::text::count;
use crate::engine::{Event, Observer};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::eval::corpus::Corpus;
use crate::eval::results::{EvalRequest, Evaluation, Unfinished};
use crate::journal::Journal;
use crate::model::Lineup;
use crate::repo::Repository;
use crate::review::prompts;
use crate::review::roles::Catalogue;
use crate::settings::Settings;

/// Carries out evaluations, and keeps their runs.
pub struct Evaluator {
    /// It has no code. Each case's project is this one with another repository.
    home: Project,
    /// For the reviewers' trees and requests.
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
struct Terms {
    experiment: Experiment,
    gate: Gate,
    /// Hashes of what determines the answers, beside the case.
    of_reviews: String,
    of_matches: String,
    setup: String,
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
            // Apart from the reviewers' files, since the matcher's hold the labels.
            work_folder: state.join("matching"),
            clones: cache.join("clones"),
            spares: None,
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
        let terms = self.terms(experiment)?;
        let Experiment { name, repeat, parallel, .. } = &terms.experiment;
        observer(Event::Notice(format!("{}; {}", count(corpus.0.len(), "case"), terms.setup)));

        let reviewers = Project { work_folder: self.work_folder.clone(), ..self.home.clone() };
        let (home, reviewers) = (&self.home, &reviewers);
        let all = (1..=repeat.get()).cartesian_product(corpus.0.iter().enumerate());
        let sittings = stream::iter(all).map(async |(repeat, (position, case))| {
            let sitting =
                Sitting { home, reviewers, terms: &terms, case, repeat, observer: &observer };
            (position, repeat, sitting.advance().await)
        });
        let mut results: Vec<_> = sittings.buffer_unordered(parallel.get()).collect().await;
        results.sort_by_key(|&(position, repeat, _)| (position, repeat));

        let (mut trials, mut unfinished, mut requests) = (Vec::new(), Vec::new(), Vec::new());
        for (position, repeat, result) in results {
            let case = &corpus.0[position];
            let problem = match result {
                Ok(trial) => {
                    trials.push(trial);
                    continue;
                }
                Err(Stop::Failed(error)) => {
                    Some([error.to_string().as_str()].into_iter().chain(error.hint()).join("; "))
                }
                Err(Stop::Waiting(Waiting { run, requests: pending })) => {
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
        Ok(Evaluation { name: name.clone(), setup: terms.setup, trials, unfinished, requests })
    }

    /// Stores a host's answer if it is a good one.
    pub fn answer(&self, run: &str, request: &str, answer: &[u8]) -> Result<()> {
        let run = self.find(run)?;
        if !self.home.journal.pending(&run)?.iter().any(|pending| pending.id == request) {
            return Err(Error::input(format!("run {run} has no pending request `{request}`"))
                .with_hint("it may be answered already; the evaluation's command lists the rest"));
        }
        self.home.answer(&run, request, answer).map(drop)
    }

    /// The full review behind a row of an evaluation.
    pub fn report(&self, run: &str) -> Result<Report> {
        self.home.report(Some(&self.find(run)?)).map_err(|error| error.with_hint(RUNS))
    }

    fn find(&self, prefix: &str) -> Result<String> {
        let run = self.home.journal.runs(prefix, 2)?.into_iter().exactly_one();
        let unknown = |_| Error::input(format!("`{prefix}` names no one run of an evaluation"));
        run.map(|run| run.id).map_err(|it| unknown(it).with_hint(RUNS))
    }

    /// Finds what would fail every review, before the first.
    fn terms(&self, mut experiment: Experiment) -> Result<Terms> {
        let Experiment { name, chosen, defaults, matcher, .. } = &mut experiment;
        // The reviews and the matches share a journal, and none may make room in it.
        chosen.keep_runs = Some(NonZeroU32::MAX);
        let settings = chosen.clone().over(defaults.clone());
        let gate = settings.gate();
        // One gate for all, whatever a repository's own settings say.
        (chosen.fail_on, chosen.proven_only) = (Some(gate.fail_on), Some(gate.proven_only));
        let for_matches = Settings { max_calls: None, max_cost: None, ..settings.clone() };
        *matcher = matcher.clone().over(for_matches);

        let lineup = |settings: &Settings| {
            let lineup =
                Lineup::choose(&settings.models(), &self.home.folder, &self.home.environment)?;
            lineup.check_cap(settings.max_cost)?;
            lineup.obstacle().map_or(Ok(lineup), Err)
        };
        let (reviewers, matchers) = (lineup(&settings)?, lineup(matcher)?);
        let roles = Catalogue::gather(&settings.own_roles, None)?;
        let questions =
            json!([name, what_is_asked(&settings), roles.into_roles(), prompts::version()]);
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
        let of_reviews = digest([questions.to_string(), reviewers.identity()]);
        Ok(Terms { experiment, gate, of_reviews, of_matches: matchers.identity(), setup })
    }
}

const RUNS: &str = "an evaluation's report gives the run of each review that has finished";

/// The settings that are made, but for the limits and the gate, which change no question.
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
