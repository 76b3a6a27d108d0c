//! What each tool does. Its result is what the command of its name prints with `--format json`.

use std::fs;
use std::path::Path;

use gainsay_core::program::{self, Claims, Proposal, VerifyRequest};
use gainsay_core::{Error, Observer, Project, Result, RunState, Settings};
use serde::Serialize;
use serde_json::{Value, json};

use super::Server;
use super::arguments::{Answer, Call, Council, Reply, Review, Show, Verify};
use crate::args::{ADVOCATES, ROUNDS, ScopeArgs};
use crate::commands::target;
use crate::context::cannot;

const MAX_TEXT_BYTES: usize = 1 << 20;

impl Server {
    pub async fn call(&self, call: Call, observer: Observer) -> Result<Value> {
        let (project, settings) = (self.context.project()?, self.settings.clone());
        match call {
            Call::Review(args) => state(self.review(&project, args, observer).await?),
            Call::Verify(args) => state(self.verify(project, args, observer).await?),
            Call::Council(args) => state(self.council(project, args, observer).await?),
            Call::Answer(args) => state(self.answer(&project, args, observer).await?),
            Call::Resume(args) => {
                state(project.resume(args.run.as_deref(), settings, observer).await?)
            }
            Call::Reply(Reply { finding, text, run }) => {
                state(project.reply(run.as_deref(), &finding, &text, settings, observer).await?)
            }
            Call::Show(args) => show(&project, args),
            Call::Recheck(args) => {
                value(program::recheck(&project, args.run.as_deref(), settings, observer).await?)
            }
        }
    }

    async fn review(
        &self,
        project: &Project,
        args: Review,
        observer: Observer,
    ) -> Result<RunState> {
        let Review { target, base, uncommitted, staged, .. } = args;
        if [base.is_some(), uncommitted, staged].into_iter().filter(|&is_given| is_given).count()
            > 1
        {
            return Err(Error::input("give only one of `base`, `uncommitted` and `staged`"));
        }
        self.check_target(project, target.as_deref())?;
        let scope = ScopeArgs { target, base, uncommitted, staged, diff: None };
        let choice = target::choose(scope, &self.context).await?;

        let mut chosen = Settings::default();
        (chosen.protocol, chosen.depth, chosen.fail_on) = (args.protocol, args.depth, args.fail_on);
        let chosen = chosen.over(self.settings.clone());
        let mut review = choice.pin(&chosen, &self.context.user_settings()?, || false)?;
        if let Some(focus) = &args.focus {
            review = review.focus(focus)?;
        }
        if let Some(ticket) = &args.ticket {
            review = review.ticket(ticket)?;
        }
        if let Some(run) = &args.since {
            review = review.since(run)?;
        }
        review.run(args.fresh, observer).await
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
            return if project.is_plain_folder() {
                refuse("there is no repository here, so name a path as the target")
            } else {
                Ok(())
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
        args: Verify,
        observer: Observer,
    ) -> Result<RunState> {
        let mut brief = VerifyRequest::default();
        brief.ticket = text(args.ticket, "ticket")?;
        brief.report = text(args.report, "report")?;
        let claims = text(args.claims, "claims")?;
        brief.claims = claims.map(|text| Claims::parse(text.as_bytes(), "`claims`")).transpose()?;
        (brief.sha, brief.duel) = (args.sha, args.duel);
        if brief.claims.is_some() == (brief.ticket.is_some() || brief.report.is_some()) {
            return Err(Error::input("give `ticket`, `report` or both, or else `claims`"));
        }
        let target =
            target::delivery(&mut project, args.target.as_deref(), args.base.as_deref()).await?;
        let settings = (self.settings.clone(), self.context.user_settings()?);
        Ok(program::run_verification(&project, &target, brief, settings, args.fresh, observer)
            .await?
            .into())
    }

    async fn council(
        &self,
        mut project: Project,
        args: Council,
        observer: Observer,
    ) -> Result<RunState> {
        let proposal = Proposal {
            motion: args.motion,
            motion_type: None,
            base: args.base,
            n: ADVOCATES,
            skeptic: args.skeptic,
            roles: args.roles,
            rounds: args.rounds.unwrap_or(ROUNDS),
            model_advocate: None,
            model_critic: None,
            model_arbiter: None,
            model_questioner: None,
            supervised: false,
            chain_fix: false,
            yes: false,
            ask_author: None,
        };
        let defaults = self.context.user_settings()?;
        let council =
            program::plan_council(&mut project, proposal, self.settings.clone(), defaults).await?;
        Ok(council.run(args.fresh, observer).await?.into())
    }

    async fn answer(
        &self,
        project: &Project,
        args: Answer,
        observer: Observer,
    ) -> Result<RunState> {
        let answer = args.answer.as_str().map_or_else(|| args.answer.to_string(), str::to_owned);
        let waiting = project.answer(&args.run, &args.request, answer.as_bytes())?;
        if waiting.requests.is_empty() {
            project.resume(Some(&waiting.run), self.settings.clone(), observer).await
        } else {
            Ok(RunState::Waiting(waiting))
        }
    }
}

fn show(project: &Project, args: Show) -> Result<Value> {
    let run = args.run.as_deref();
    let id = match (args.finding, args.request) {
        (None, None) => return state(project.state(run)?),
        (Some(id), None) => return value(project.report(run)?.finding(&id)?),
        (None, Some(id)) => id,
        (Some(_), Some(_)) => return Err(Error::input("give `finding` or `request`, not both")),
    };
    let request = match project.state(run)? {
        RunState::Waiting(waiting) => waiting.requests.into_iter().find(|request| request.id == id),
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
