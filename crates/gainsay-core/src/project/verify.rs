//! A verification, from its brief to its report.

use std::fs;

use globset::escape;
use serde_json::json;

use super::plan::Job;
use super::run::Run;
use super::{Project, RunState};
use crate::domain::change::Side;
use crate::domain::paths;
use crate::engine::{Engine, Event, Observer};
use crate::error::{Error, IoContext, Result};
use crate::model::unrelated_to;
use crate::repo::Target;
use crate::review::{self, Protocol};
use crate::settings::{self, Settings};
use crate::verify::claims::Sha;
use crate::verify::{self, Brief, Inquiry};

/// A larger file that is not code is data: claims count it, and nobody compares its lines.
const DATA_BYTES: u64 = 256 << 10;

#[doc(hidden)]
impl Project {
    /// Checks a target that [`Self::delivery`] or [`Self::fetch_pull_request`] gave.
    ///
    /// `chosen` outranks the repository's settings, and those outrank `defaults`.
    pub async fn verify(
        &self,
        target: &Target,
        mut brief: Brief,
        (chosen, defaults): (Settings, Settings),
        fresh: bool,
        observer: Observer,
    ) -> Result<RunState> {
        let secrets = self.environment.secrets();
        for text in brief.ticket.iter_mut().chain(&mut brief.report) {
            *text = secrets.mask(text);
        }
        brief.sha = brief.sha.map(Sha::try_from).transpose().map_err(Error::input)?.map(|it| it.0);
        let job = Job::Verify(Box::new(brief.clone()));
        let (mut plan, snapshot) = self.plan(job, target, None, chosen, defaults)?;
        plan.settings.protocol = brief.duel.then_some(Protocol::Duel);
        if !brief.needs_a_model() {
            (plan.models.model, plan.models.agent) = (Some("none".to_owned()), None);
        } else if let Some(builder) = &brief.built_by {
            plan.models = unrelated_to(builder, plan.models, &self.environment)?;
        }

        let run = Run::new(self, plan, snapshot)?;
        // Attestations, hosts and the wording of the verdict do not change what is asked.
        let Brief { ticket, report, claims, duel, .. } = &brief;
        let runs_code = run.plan.settings.sandbox_options().is_some();
        let prompts = [verify::PROMPTS.version(), review::PROMPTS.version()];
        let id = run.enter(&json!([ticket, report, claims, duel, runs_code, prompts]), fresh)?;
        self.conduct_verification(run, &brief, id, observer).await
    }

    pub(super) async fn conduct_verification(
        &self,
        run: Run<'_>,
        brief: &Brief,
        id: String,
        observer: Observer,
    ) -> Result<RunState> {
        let mut plan = run.plan.clone();
        let mut data = run.snapshot.larger_than(Side::Head, DATA_BYTES)?;
        data.extend(run.snapshot.larger_than(Side::Base, DATA_BYTES)?);
        let data =
            data.iter().filter(|it| !paths::is_source(it)).map(|it| format!("/{}", escape(it)));
        let excluded = [plan.settings.exclude.clone(), data.collect()].concat();
        let change = run.snapshot.change(&settings::globs(&excluded)?)?;
        let (what, base, head) = (&plan.pinned.description, &plan.pinned.base, &plan.pinned.head);
        observer(Event::Notice(format!(
            "verifying {what} ({base:.7}..{head:.7}); left out: uncommitted work"
        )));

        let protocol = async |engine: &Engine| {
            let (settings, environment) = (&plan.settings, &self.environment);
            let inquiry = Inquiry { engine, change: &change, settings, brief, environment };
            let draft = inquiry.draft().await?;
            if let (Some(path), Ok(draft)) = (&brief.emit_claims, &draft) {
                fs::write(path, draft.0.to_toml()).doing("write", path)?;
                return Ok(None);
            }
            let mut report = inquiry.verify(draft).await?;
            engine.snapshot.add_diffs(&mut report.findings, &change)?;
            report.limitations.extend(plan.limitations());
            Ok(Some(report))
        };
        Ok(match run.conduct(id.clone(), observer, protocol).await? {
            Ok(Some(report)) => RunState::Finished(Box::new(self.judged(report, &plan)?)),
            Err(waiting) => RunState::Waiting(waiting),
            Ok(None) => {
                // A resumed run goes on to the checks, and leaves a person's edits alone.
                plan.job = Job::Verify(Box::new(Brief { emit_claims: None, ..brief.clone() }));
                self.journal.reenter(&id, &plan)?;
                RunState::Drafted(brief.emit_claims.clone().unwrap_or_default())
            }
        })
    }

    /// The commits of `tip` since `base` or the default branch.
    ///
    /// A commit that is named, and is on the default branch already, is compared with its parent.
    pub fn delivery(&self, base: Option<&str>, tip: Option<&str>) -> Result<Target> {
        let head = tip.unwrap_or("HEAD").to_owned();
        let usual = self.repository.default_branch()?.map(|(name, _)| name);
        let start = base.map(str::to_owned).or(usual).unwrap_or(head.clone());
        let is_merged = matches!(self.repository.distance(&start, &head)?, Some([_, 0]));
        Ok(match base.is_none() && tip.is_some() && is_merged {
            true => Target::Commit(head),
            false => Target::Range(start, head),
        })
    }
}
