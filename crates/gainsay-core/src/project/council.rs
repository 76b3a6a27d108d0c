//! A council, from its motion to its saved recommendation and the answer at the gate.

pub(super) mod files;
mod subject;

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use super::plan::{Job, Plan};
use super::run::Run;
use super::{Project, RunState};
use crate::checks;
use crate::council::{self, Agenda, PROMPTS, Proposal, motion, seats};
use crate::disk::Turn;
use crate::domain::change::{Change, Side};
use crate::domain::council::{Decision, Recommendation};
use crate::domain::text::{clip, count, squeeze};
use crate::engine::{Engine, Event, Observer};
use crate::error::{Error, Result};
use crate::repo::Snapshot;
use crate::settings::{self, Settings};

const MAX_MOTION_BYTES: usize = 64 << 10;
const HEARTBEAT: Duration = Duration::from_secs(30);

/// The keys of the gate in the journal. A yes may follow a no, and nothing follows a yes.
const ACCEPTED: &str = "gate-accepted";
const DECLINED: &str = "gate-declined";

/// A council that is seated. Nothing has been asked or stored yet.
pub struct Council<'a> {
    run: Run<'a>,
    agenda: Agenda,
    change: Change,
}

#[doc(hidden)]
impl Project {
    /// Seats a council. `chosen` outranks the repository's settings, and those outrank `defaults`.
    pub async fn council(
        &mut self,
        mut proposal: Proposal,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<Council<'_>> {
        if proposal.motion.len() > MAX_MOTION_BYTES {
            return Err(Error::input("the motion is longer than the limit of 64 KiB"));
        }
        let text = proposal.motion.replace("\r\n", "\n").replace('\r', "\n");
        proposal.motion = self.environment.secrets().mask(text.trim());
        if proposal.motion.is_empty() {
            return Err(Error::input("there is no motion")
                .with_hint("say what is to be decided, with --motion TEXT or --motion-file FILE"));
        }
        let seats = seats::seats(&proposal)?;
        let subject = self.subject(&proposal).await?;
        // The job is filled in below, as it depends on the settings.
        let (mut plan, snapshot) =
            self.plan(Job::default(), &subject.target, None, chosen, defaults)?;

        let complexity = motion::high_dimensions(&proposal.motion).len();
        plan.models.roles = seats::cast(&proposal, &seats, complexity, &plan.models);
        let agenda = Agenda {
            motion_type: subject.motion_type(),
            is_change: subject.is_change(),
            files: subject.files,
            earlier: files::earlier(&self.folder, &proposal.motion, &self.environment)?,
            registry: files::open_regressions(&self.folder)?,
            branch: self.repository.branch()?,
            model: plan.models.model.clone(),
            seats,
            proposal,
        };
        plan.job = Job::Council(Box::new(agenda.clone()));
        let mut run = Run::new(self, plan, snapshot)?;
        // A second vendor is cast for the critic of a review, who has no seat here.
        run.lineup.settled.roles.retain(|role, _| agenda.roles().any(|seated| seated == role));
        run.plan.models = run.lineup.settled.clone();
        Council::new(run, agenda)
    }

    /// Seats the council of a run again, for an amended motion.
    pub async fn amended_council(&mut self, run: &str, motion: String) -> Result<Council<'_>> {
        let (Plan { settings, models, .. }, agenda) = self.stored_council(run)?;
        let (model, agent, base_url) = (agenda.model, models.agent, models.base_url);
        let chosen = Settings { model, agent, base_url, ..settings };
        self.council(Proposal { motion, ..agenda.proposal }, chosen, Settings::default()).await
    }

    /// Takes the answer at the gate, and says what was written because of it.
    pub fn decide(&self, it: &mut Recommendation, decision: Decision) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        if decision != Decision::Yes {
            self.journal.record(&it.run, DECLINED, &decision)?;
        } else if self.decision(&it.run)? != Some(Decision::Yes) {
            let (plan, agenda) = self.stored_council(&it.run)?;
            if agenda.is_code() {
                let turn = Turn::wait_for(&plan.folder)?;
                notes = files::mark_resolved(&turn, &agenda, it)?;
                notes.extend(files::replace(&turn, files::MANIFEST, &self.manifest(it)?)?);
            }
            self.journal.record(&it.run, ACCEPTED, &decision)?;
        }
        it.decision = self.decision(&it.run)?;
        Ok(notes)
    }

    /// Whether `--chain-fix` was given, the gate said yes, and there is something to fix.
    pub fn chains_fix(&self, it: &Recommendation) -> Result<bool> {
        let is_wanted = self.stored_council(&it.run)?.1.proposal.chain_fix;
        Ok(is_wanted && it.decision == Some(Decision::Yes) && !it.fixes.is_empty())
    }

    pub(super) fn manifest(&self, it: &Recommendation) -> Result<String> {
        let (plan, agenda) = self.stored_council(&it.run)?;
        Ok(files::manifest(&agenda, it, self.test_command(&plan, it)?))
    }

    pub(super) fn decision(&self, run: &str) -> Result<Option<Decision>> {
        Ok(self.journal.effect(run, ACCEPTED)?.or(self.journal.effect(run, DECLINED)?))
    }

    fn stored_council(&self, run: &str) -> Result<(Plan, Agenda)> {
        let (_, plan) = self.stored_plan(Some(run))?;
        match plan.job.clone() {
            Job::Council(agenda) => Ok((plan, *agenda)),
            _ => Err(Error::input(format!("run {run} is not a council"))),
        }
    }

    /// One command for the suites of the files to be fixed or, if no fix has a place, of all files.
    fn test_command(&self, plan: &Plan, it: &Recommendation) -> Result<Option<String>> {
        let snapshot = Snapshot::open(self.repository_at(&plan.root)?, plan.pinned.clone())?;
        let mut paths = it.fixes.iter().filter_map(|fix| Some(&*fix.place()?.file)).collect_vec();
        if paths.is_empty() {
            paths.extend(snapshot.paths(Side::Head));
        }
        Ok(match &checks::chosen_suites(&snapshot, &paths, &plan.settings.checks(true))?[..] {
            [] => None,
            [suite] => Some(suite.command.clone()),
            suites => Some(suites.iter().map(|suite| format!("({})", suite.command)).join(" && ")),
        })
    }
}

impl<'a> Council<'a> {
    pub(super) fn new(run: Run<'a>, agenda: Agenda) -> Result<Self> {
        let mut change = Change::default();
        if agenda.is_change {
            change = run.snapshot.change(&settings::globs(&run.plan.settings.exclude)?)?;
            change.files.retain(|file| !files::is_ours(&file.path));
            if change.files.is_empty() {
                return Err(Error::input("the motion is about a change, and nothing is new here")
                    .with_hint("name its base with --base, or pass --type general"));
            }
        }
        Ok(Self { run, agenda, change })
    }

    /// Holds the council. Unless it is `fresh`, what an unfinished one learned costs nothing.
    pub async fn run(self, fresh: bool, observer: Observer) -> Result<RunState> {
        let Self { run, agenda, .. } = &self;
        // An answer for the gate does not change what is asked.
        let proposal = Proposal { yes: false, chain_fix: false, ..agenda.proposal.clone() };
        let questions = json!([
            Agenda { proposal, ..agenda.clone() },
            run.plan.folder.to_string_lossy(),
            run.plan.settings.exclude,
            PROMPTS.version(),
        ]);
        let id = run.enter(&questions, fresh)?;
        self.conduct(id, observer).await
    }

    pub(super) async fn conduct(self, id: String, observer: Observer) -> Result<RunState> {
        observer(Event::Notice(self.describe()));
        let Self { run, agenda, change } = self;
        let (project, plan) = (run.project, run.plan.clone());
        let protocol = async |engine: &Engine| {
            let mut recommendation = tokio::select! {
                biased;
                never = heartbeat(engine), if agenda.proposal.supervised => match never {},
                held = council::hold(engine, &agenda, &change) => held?,
            };
            recommendation.limitations.extend(plan.limitations());
            files::save(engine, &plan.folder, &agenda, &mut recommendation)?;
            Ok(recommendation)
        };
        let mut recommendation = match run.conduct(id, observer.clone(), protocol).await? {
            Ok(recommendation) => recommendation,
            Err(waiting) => return Ok(RunState::Waiting(waiting)),
        };
        recommendation.decision = project.decision(&recommendation.run)?;
        if agenda.proposal.yes {
            let notes = project.decide(&mut recommendation, Decision::Yes)?;
            notes.into_iter().for_each(|note| observer(Event::Notice(note)));
        }
        Ok(RunState::Recommended(Box::new(recommendation)))
    }

    /// The type of the motion, its complexity, and the seats.
    fn describe(&self) -> String {
        let Self { run, agenda, change } = self;
        let about = match (agenda.is_change, agenda.files.len()) {
            (true, _) => {
                format!(
                    " on {} ({})",
                    run.plan.pinned.description,
                    count(change.files.len(), "file")
                )
            }
            (false, 0) => String::new(),
            (false, _) => format!(" on {}", clip(&agenda.files.join(", "), 200)),
        };
        let high = motion::high_dimensions(&agenda.proposal.motion);
        let level = ["low", "low", "medium", "high", "high"][high.len()];
        let why = if high.is_empty() { String::new() } else { format!(" ({})", high.join(", ")) };
        let roles = agenda.roles().join(", ");
        format!("{} motion{about}; complexity {level}{why}; {roles}", agenda.motion_type)
    }
}

/// A motion as the list of runs has it.
pub(super) fn title(agenda: &Agenda) -> String {
    format!("council: {}", clip(&squeeze(&agenda.proposal.motion), 60))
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
