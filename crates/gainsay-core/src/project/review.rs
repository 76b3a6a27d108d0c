//! A review, from its target to its report.

use std::path::Path;

use serde_json::json;

use super::plan::{Job, Plan};
use super::run::Run;
use super::{Project, RunState};
use crate::domain::change::Change;
use crate::domain::estimate::Estimate;
use crate::domain::text::{clip, count};
use crate::domain::{paths, secrets};
use crate::engine::{Engine, Event, Halt, Observer};
use crate::error::{Error, Result};
use crate::parallel;
use crate::repo::{Pinned, Target};
use crate::review::{Earlier, PROMPTS, Protocol, estimate, review, terms};
use crate::settings::{self, Settings};

/// A review whose target is pinned. Nothing has been asked or stored yet.
pub struct Review<'a> {
    run: Run<'a>,
    change: Change,
}

impl Project {
    /// Pins a target, narrowed to `path` if one is given.
    ///
    /// `chosen` outranks the repository's settings, and those outrank `defaults`.
    pub fn review(
        &self,
        target: &Target,
        path: Option<&Path>,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<Review<'_>> {
        let plan = || self.plan(Job::Review, target, path, chosen, defaults);
        let (plan, snapshot) = parallel::join(plan, compile_patterns).0?;
        let review = Review::new(Run::new(self, plan, snapshot)?)?;
        let Plan { pinned, settings, .. } = &review.run.plan;
        if let (Some(pull), Some(Protocol::Committee)) = (&pinned.pull_request, settings.protocol) {
            pull.check_files(&review.change)?;
        }
        match &pinned.scope {
            Some(scope) if *target == Target::Everything && review.is_empty() => {
                Err(Error::input(format!("`{scope}` has no file that git does not ignore")))
            }
            _ => Ok(review),
        }
    }
}

impl<'a> Review<'a> {
    pub(super) fn new(run: Run<'a>) -> Result<Self> {
        let change = run.snapshot.change(&settings::globs(&run.plan.settings.exclude)?)?;
        Ok(Self { run, change })
    }

    /// Makes it continue an earlier run, or with `last`, the latest one of the same change.
    pub fn since(mut self, run: &str) -> Result<Self> {
        let Run { project, plan, snapshot, .. } = &mut self.run;
        plan.earlier = project.earlier(run, plan, snapshot, &self.change)?;
        Ok(self)
    }

    /// Whether the change touches no file.
    pub fn is_empty(&self) -> bool {
        self.change.files.is_empty()
    }

    /// The paths that the change touches.
    pub fn files(&self) -> Vec<String> {
        self.change.files.iter().map(|file| file.path.clone()).collect()
    }

    /// What the protocol would rather review if the user names nothing: the first that is not empty.
    #[doc(hidden)]
    pub fn preferred_targets(&self) -> &'static [Target] {
        self.run.plan.settings.protocol.unwrap_or_default().rules().targets
    }

    /// What was chosen, and what was left out.
    pub fn describe(&self) -> String {
        let Pinned { description, base, head, left_out, .. } = &self.run.plan.pinned;
        let size = match self.change.files.len() {
            0 => "no changes".to_owned(),
            files => {
                format!("{}, {}", count(files, "file"), count(self.change.lines_to_read(), "line"))
            }
        };
        let left_out =
            left_out.as_ref().map_or(String::new(), |what| format!("; left out: {what}"));
        let earlier = self.run.plan.earlier.as_ref();
        let since = earlier.map_or(String::new(), |it| format!("; {}", it.since.reading()));
        format!("reviewing {description} ({base:.7}..{head:.7}, {size}){left_out}{since}")
    }

    /// Runs the review. Unless it is `fresh`, what an earlier run of it learned costs nothing.
    pub async fn run(self, fresh: bool, observer: Observer) -> Result<RunState> {
        let Plan { pinned, settings, earlier, .. } = &self.run.plan;
        // Limits, the gate and the format do not change what is asked.
        let questions = json!([
            earlier.as_ref().map(|earlier| &earlier.since.run),
            pinned.scope,
            settings.protocol.unwrap_or_default(),
            settings.depth.unwrap_or_default(),
            settings.sandbox_options().is_some(),
            settings.exclude,
            settings.rules,
            terms(&self.run.snapshot, &self.change, settings)?,
            PROMPTS.version(),
        ]);
        let id = self.run.enter(&questions, fresh)?;
        self.conduct(id, observer).await
    }

    /// What the review would ask and cost. No model is asked, no code runs and no run is stored.
    pub async fn estimate(self, observer: Observer) -> Result<Estimate> {
        observer(Event::Notice(self.describe()));
        let Run { project, plan, snapshot, lineup, .. } = self.run;
        observer(Event::Notice(lineup.announcement()));
        let no_run = Settings { no_run: Some(true), ..Settings::default() };
        let engine = project.scratch_engine(snapshot, lineup, &no_run, observer)?;
        estimate(&engine, &Earlier::narrow(plan.earlier.as_ref(), &self.change), &plan.settings)
            .await
            .map_err(Halt::into_failure)
    }

    pub(super) async fn conduct(self, id: String, observer: Observer) -> Result<RunState> {
        observer(Event::Notice(self.describe()));
        let (project, plan) = (self.run.project, self.run.plan.clone());
        let protocol = async |engine: &Engine| {
            let mut report =
                review(engine, &self.change, &plan.settings, plan.earlier.as_ref()).await?;
            engine.snapshot.add_diffs(&mut report.findings, &self.change)?;
            report.limitations.extend(plan.limitations());
            let miscount = plan.pinned.pull_request.as_ref().map(|it| it.check_files(&self.change));
            let miscount = miscount.and_then(Result::err).map(|error| error.to_string());
            report.limitations.extend(miscount.map(|text| clip(&text, 2000).into_owned()));
            Ok(report)
        };
        Ok(match self.run.conduct(id, observer, protocol).await? {
            Ok(report) => RunState::Finished(Box::new(project.judged(report, &plan)?)),
            Err(waiting) => RunState::Waiting(waiting),
        })
    }
}

/// What every review compiles on first use. It takes about as long as git does to pin a target.
fn compile_patterns() {
    secrets::mask_file("", "");
    paths::is_test("");
    paths::is_document("");
    PROMPTS.compiled();
}
