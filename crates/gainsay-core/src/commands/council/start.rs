//! A council, from its motion to its saved recommendation.

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use super::recommendation::{Decision, Recommendation};
use super::subject::{self, Subject};
use super::{CouncilSetup, PROMPTS, PendingSubject, Proposal, motion, seats};
use super::{files, gate, read_motion};
use crate::base::error::{Error, Result};
use crate::base::text::{clip, count, squeeze};
use crate::commands::council;
use crate::domain::change::Change;
use crate::engine::plan::{CommandInput, Plan};
use crate::engine::planned_run::{PlannedRun, RunResult};
use crate::engine::project::Project;
use crate::engine::stored_runs;
use crate::engine::{Engine, Event, Observer};
use crate::git::Target;
use crate::settings::{self, Settings};
use crate::snapshot::Snapshot;

const MAX_MOTION_BYTES: usize = 64 << 10;
const HEARTBEAT: Duration = Duration::from_secs(30);

/// A council whose members are chosen. Nothing has been asked or stored yet.
pub struct PlannedCouncil<'a> {
    pub(super) run: PlannedRun<'a>,
    pub(super) setup: CouncilSetup,
    change: Change,
}

impl CommandInput for CouncilSetup {
    const COMMAND: &'static str = "council";
}

/// Plans a council. `chosen` outranks the repository's settings, and those outrank `defaults`.
pub async fn plan_council(
    project: &mut Project,
    mut proposal: Proposal,
    chosen: Settings,
    defaults: Settings,
) -> Result<PlannedCouncil<'_>> {
    if proposal.motion.len() > MAX_MOTION_BYTES {
        return Err(Error::input("the motion is longer than the limit of 64 KiB"));
    }
    let text = proposal.motion.replace("\r\n", "\n").replace('\r', "\n");
    proposal.motion = project.environment.secrets().mask(text.trim());
    if proposal.motion.is_empty() {
        return Err(Error::input("there is no motion")
            .with_hint("say what is to be decided, with --motion TEXT or --motion-file FILE"));
    }
    let seats = seats::seats(&proposal)?;
    let (subject, unread, (mut plan, snapshot)) = match subject::stated_subject(project, &proposal)
        .await?
    {
        Some(subject) => {
            let planned = Plan::new(project, &subject.target, None, chosen, defaults)?;
            (subject, None, planned)
        }
        None => {
            let unread = PendingSubject {
                survey: subject::survey(project, &proposal)?,
                chosen: chosen.clone().without_models(),
                defaults: defaults.clone().without_models(),
            };
            (Subject::of(Target::Nothing), Some(unread), plan_for_clerk(project, chosen, defaults)?)
        }
    };

    let complexity = motion::high_dimensions(&proposal.motion).len();
    plan.models.roles = seats::cast(&proposal, &seats, complexity, &plan.models);
    let setup = CouncilSetup {
        motion_type: subject.motion_type(),
        is_change: subject.is_change(),
        files: subject.files,
        earlier: files::earlier(&project.folder, &proposal.motion, &project.environment)?,
        registry: files::open_regressions(&project.folder)?,
        branch: project.repository.branch()?,
        model: plan.models.model.clone(),
        unread,
        reading: None,
        limitations: subject.limitations,
        seats,
        proposal,
    };
    PlannedCouncil::with_setup(project, plan, snapshot, setup)
}

/// A plan with no code. The motion may turn out to be about this branch, so its settings do not count.
fn plan_for_clerk(
    project: &Project,
    chosen: Settings,
    defaults: Settings,
) -> Result<(Plan, Snapshot)> {
    let mut pinned = project.repository.pin(&Target::Nothing, None)?;
    pinned.trusted = project.repository.default_branch()?.map(|(_, tip)| tip).or(pinned.trusted);
    Plan::of_pinned(project, pinned, chosen, defaults)
}

/// Plans the council of a run again, for an amended motion.
pub async fn plan_amended_council<'a>(
    project: &'a mut Project,
    run: &str,
    motion: String,
) -> Result<PlannedCouncil<'a>> {
    let (Plan { settings, models, .. }, setup) = stored_council(project, run)?;
    let (model, agent, base_url) = (setup.model, models.agent, models.base_url);
    let chosen = Settings { model, agent, base_url, ..settings };
    plan_council(project, Proposal { motion, ..setup.proposal }, chosen, Settings::default()).await
}

pub(super) fn stored_council(project: &Project, run: &str) -> Result<(Plan, CouncilSetup)> {
    let (_, plan) = stored_runs::plan(project, Some(run))?;
    let setup = plan.input()?.ok_or_else(|| Error::input(format!("run {run} is not a council")))?;
    Ok((plan, setup))
}

impl<'a> PlannedCouncil<'a> {
    pub(super) fn with_setup(
        project: &'a Project,
        mut plan: Plan,
        snapshot: Snapshot,
        setup: CouncilSetup,
    ) -> Result<Self> {
        plan.set_input(&setup)?;
        let mut run = PlannedRun::new(project, plan, snapshot)?;
        // Until the motion is read, there may yet be code for a verifier.
        let may_verify = setup.unread.as_ref().map(|_| seats::VERIFIER);
        run.chosen_models
            .resolved
            .roles
            .retain(|role, _| setup.roles().chain(may_verify).any(|member| member == role));
        run.plan.models = run.chosen_models.resolved.clone();
        Self::new(run, setup)
    }

    pub fn new(run: PlannedRun<'a>, setup: CouncilSetup) -> Result<Self> {
        let mut change = Change::default();
        if setup.is_change {
            change = run.snapshot.change(&settings::globs(&run.plan.settings.exclude)?)?;
            if change.files.iter().all(|file| run.snapshot.is_incidental(&file.path)) {
                return Err(Error::input("the motion is about a change, and nothing is new here")
                    .with_hint("name its base with --base, or pass --type general"));
            }
        }
        Ok(Self { run, setup, change })
    }

    /// Holds the council. Unless it is `fresh`, what an unfinished one learned costs nothing.
    pub async fn run(
        self,
        mut fresh: bool,
        observer: Observer,
    ) -> Result<RunResult<Recommendation>> {
        let Self { run, setup, .. } = &self;
        // An answer for the gate does not change what is asked.
        let proposal = Proposal { yes: false, chain_fix: false, ..setup.proposal.clone() };
        let questions = json!([
            CouncilSetup { proposal, unread: None, ..setup.clone() },
            setup.unread.as_ref().map(|unread| &unread.survey),
            run.plan.folder.to_string_lossy(),
            run.plan.settings.exclude,
            PROMPTS.version(),
        ]);
        // Before the motion is read, a run's identity cannot hold its code, so that is compared here.
        let journal = &run.project.journal;
        if let Some(unread) = setup.unread.as_ref().filter(|_| !fresh)
            && let Some(id) = journal.run_with(&run.identity(&questions))?
            && let (plan, earlier_setup @ CouncilSetup { unread: None, .. }) =
                stored_council(run.project, &id)?
        {
            if let Some(council) = read_motion::continuing(&self, unread, &plan, earlier_setup)? {
                journal.reenter(&id, &council.run.plan)?;
                drop(self);
                return council.hold(id, observer).await;
            }
            fresh = true;
        }
        let id = run.enter(&questions, fresh)?;
        self.conduct(id, observer).await
    }

    pub async fn conduct(
        self,
        id: String,
        observer: Observer,
    ) -> Result<RunResult<Recommendation>> {
        match self.setup.unread.clone() {
            Some(unread) => Box::pin(read_motion::read_and_hold(self, unread, id, observer)).await,
            None => self.hold(id, observer).await,
        }
    }

    pub(super) async fn hold(
        self,
        id: String,
        observer: Observer,
    ) -> Result<RunResult<Recommendation>> {
        observer(Event::Notice(self.describe()));
        let Self { run, setup, change } = self;
        let (project, plan) = (run.project, run.plan.clone());
        let protocol = async |engine: &Engine| {
            let mut recommendation = tokio::select! {
                biased;
                never = heartbeat(engine), if setup.proposal.supervised => match never {},
                held = council::hold(engine, &setup, &change) => held?,
            };
            recommendation.limitations.extend(plan.limitations());
            files::save(engine, &plan.folder, &setup, &mut recommendation)?;
            Ok(recommendation)
        };
        let mut recommendation = match run.conduct(id, observer.clone(), protocol).await? {
            RunResult::Finished(recommendation) => recommendation,
            waiting => return Ok(waiting),
        };
        recommendation.decision = gate::stored_decision(project, &recommendation.run)?;
        if setup.proposal.yes {
            let notes = gate::decide(project, &mut recommendation, Decision::Yes)?;
            notes.into_iter().for_each(|note| observer(Event::Notice(note)));
        }
        Ok(RunResult::Finished(recommendation))
    }

    /// The type of the motion, its complexity, and the seats.
    fn describe(&self) -> String {
        let Self { run, setup, change } = self;
        let about = match (setup.is_change, setup.files.len()) {
            (true, _) => {
                format!(
                    " on {} ({})",
                    run.plan.pinned.description,
                    count(change.files.len(), "file")
                )
            }
            (false, 0) => String::new(),
            (false, _) => format!(" on {}", clip(&setup.files.join(", "), 200)),
        };
        let high = motion::high_dimensions(&setup.proposal.motion);
        let level = ["low", "low", "medium", "high", "high"][high.len()];
        let why = if high.is_empty() { String::new() } else { format!(" ({})", high.join(", ")) };
        let roles = setup.roles().join(", ");
        format!("{} motion{about}; complexity {level}{why}; {roles}", setup.motion_type)
    }
}

/// How the list of runs describes a council.
pub fn title(setup: &CouncilSetup) -> String {
    format!("council: {}", clip(&squeeze(&setup.proposal.motion), 60))
}

async fn heartbeat(engine: &Engine) -> std::convert::Infallible {
    let mut seconds = 0;
    loop {
        let calls = count(engine.usage().calls as usize, "call");
        engine.notify(format!("heartbeat: in session for {seconds} s, {calls} begun"));
        tokio::time::sleep(HEARTBEAT).await;
        seconds += HEARTBEAT.as_secs();
    }
}
