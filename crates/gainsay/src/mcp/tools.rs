//! What each tool does. Its result is what the command of its name prints with `--format json`.

use std::fs;
use std::path::Path;

use gainsay_core::program::{Brief, Claims, Proposal};
use gainsay_core::{Error, Observer, Project, Result, RunState, Settings};
use serde::Serialize;
use serde_json::{Value, json};

use super::Server;
use super::arguments::{Answer, Call, Council, Review, Show, Verify};
use crate::args::{ADVOCATES, ROUNDS, ScopeArgs};
use crate::commands::target;
use crate::context::cannot;

const MAX_TEXT_BYTES: usize = 1 << 20;

impl Server {
    pub async fn call(&self, call: Call, observer: Observer) -> Result<Value> {
        let (project, settings) = (self.context.project()?, self.settings.clone());
        match call {
            Call::Review(it) => state(self.review(&project, it, observer).await?),
            Call::Verify(it) => state(self.verify(project, it, observer).await?),
            Call::Council(it) => state(self.council(project, it, observer).await?),
            Call::Answer(it) => state(self.answer(&project, it, observer).await?),
            Call::Resume(it) => state(project.resume(it.run.as_deref(), settings, observer).await?),
            Call::Show(it) => show(&project, it),
            Call::Recheck(it) => {
                value(project.recheck(it.run.as_deref(), settings, observer).await?)
            }
        }
    }

    async fn review(&self, project: &Project, it: Review, observer: Observer) -> Result<RunState> {
        let Review { target, base, uncommitted, staged, .. } = it;
        if [base.is_some(), uncommitted, staged].into_iter().filter(|&it| it).count() > 1 {
            return Err(Error::input("give only one of `base`, `uncommitted` and `staged`"));
        }
        self.check_target(project, target.as_deref())?;
        let scope = ScopeArgs { target, base, uncommitted, staged, diff: None };
        let choice = target::choose(scope, &self.context).await?;

        let mut chosen = Settings::default();
        (chosen.protocol, chosen.depth, chosen.fail_on) = (it.protocol, it.depth, it.fail_on);
        let chosen = chosen.over(self.settings.clone());
        let mut review = choice.pin(&chosen, &self.context.user_settings()?, || false)?;
        if let Some(run) = &it.since {
            review = review.since(run)?;
        }
        review.run(it.fresh, observer).await
    }

    /// Keeps a review within the project that the user chose, and off the protocol's input.
    fn check_target(&self, project: &Project, target: Option<&str>) -> Result<()> {
        let root = project.root();
        let refuse = |why: &str| {
            Err(Error::input(format!("{why}; this server works in {}", root.display()))
                .with_hint("for another project, start it as `gainsay -C FOLDER mcp`"))
        };
        let Some(name) = target else {
            // Some clients start their servers in the user's home.
            return match project.is_plain_folder() {
                true => refuse("there is no repository here, so name a path as the target"),
                false => Ok(()),
            };
        };
        let path = self.context.folder.join(name);
        let is_ours = |path: &Path| {
            let mut folders = path.ancestors().take_while(|folder| *folder != root);
            path.starts_with(root) && !folders.any(|folder| folder.join(".git").exists())
        };
        if name == "-" || path.exists() && !path.canonicalize().is_ok_and(|path| is_ours(&path)) {
            return refuse(&format!("`{name}` is not a part of the project"));
        }
        Ok(())
    }

    async fn verify(
        &self,
        mut project: Project,
        it: Verify,
        observer: Observer,
    ) -> Result<RunState> {
        let mut brief = Brief::default();
        brief.ticket = text(it.ticket, "ticket")?;
        brief.report = text(it.report, "report")?;
        let claims = text(it.claims, "claims")?;
        brief.claims = claims.map(|it| Claims::parse(it.as_bytes(), "`claims`")).transpose()?;
        (brief.sha, brief.duel) = (it.sha, it.duel);
        if brief.claims.is_some() == (brief.ticket.is_some() || brief.report.is_some()) {
            return Err(Error::input("give `ticket`, `report` or both, or else `claims`"));
        }
        let target =
            target::delivery(&mut project, it.target.as_deref(), it.base.as_deref()).await?;
        let settings = (self.settings.clone(), self.context.user_settings()?);
        project.verify(&target, brief, settings, it.fresh, observer).await
    }

    async fn council(
        &self,
        mut project: Project,
        it: Council,
        observer: Observer,
    ) -> Result<RunState> {
        let proposal = Proposal {
            motion: it.motion,
            motion_type: None,
            base: it.base,
            n: ADVOCATES,
            skeptic: it.skeptic,
            roles: it.roles,
            rounds: it.rounds.unwrap_or(ROUNDS),
            model_advocate: None,
            model_critic: None,
            model_arbiter: None,
            model_questioner: None,
            supervised: false,
            chain_fix: false,
            yes: false,
        };
        let defaults = self.context.user_settings()?;
        project
            .council(proposal, self.settings.clone(), defaults)
            .await?
            .run(it.fresh, observer)
            .await
    }

    async fn answer(&self, project: &Project, it: Answer, observer: Observer) -> Result<RunState> {
        let answer = it.answer.as_str().map_or_else(|| it.answer.to_string(), str::to_owned);
        let waiting = project.answer(&it.run, &it.request, answer.as_bytes())?;
        match waiting.requests.is_empty() {
            true => project.resume(Some(&waiting.run), self.settings.clone(), observer).await,
            false => Ok(RunState::Waiting(waiting)),
        }
    }
}

fn show(project: &Project, it: Show) -> Result<Value> {
    let run = it.run.as_deref();
    let id = match (it.finding, it.request) {
        (None, None) => return state(project.state(run)?),
        (Some(id), None) => return value(project.report(run)?.finding(&id)?),
        (None, Some(id)) => id,
        (Some(_), Some(_)) => return Err(Error::input("give `finding` or `request`, not both")),
    };
    let request = match project.state(run)? {
        RunState::Waiting(waiting) => waiting.requests.into_iter().find(|it| it.id == id),
        _ => None,
    };
    let missing = || Error::input(format!("the run has no pending request `{id}`"));
    let path = request.ok_or_else(missing)?.prompt_file;
    let prompt = fs::read_to_string(&path).map_err(|error| cannot("read", &path, &error))?;
    Ok(json!({"id": id, "prompt": prompt}))
}

fn text(text: Option<String>, name: &str) -> Result<Option<String>> {
    match text {
        Some(text) if text.len() > MAX_TEXT_BYTES => {
            Err(Error::input(format!("`{name}` is larger than the limit of 1 MiB")))
        }
        text => Ok(text.map(|text| text.replace("\r\n", "\n"))),
    }
}

fn state(state: RunState) -> Result<Value> {
    match state {
        RunState::Finished(report) => value(report),
        RunState::Recommended(recommendation) => value(recommendation),
        RunState::Fixed(report) => value(report),
        RunState::Waiting(waiting) => value(waiting),
        RunState::Drafted(path) => Ok(json!({"claims_file": path.to_string_lossy()})),
        _ => unreachable!("the library is of the same version, and has no other state"),
    }
}

fn value(result: impl Serialize) -> Result<Value> {
    serde_json::to_value(result).map_err(Error::input)
}
