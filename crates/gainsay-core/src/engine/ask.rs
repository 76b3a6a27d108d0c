//! Gets a checked answer from a model, or the reason why there is none.

use std::sync::Mutex;

use super::{Engine, Flow, Halt, Transcript};
use crate::domain::digest;
use crate::domain::text::{abridge, clip};
use crate::journal::PendingRequest;
use crate::model::answer::{self, Answer};
use crate::model::{Call, Model, ModelError, Request, Response, Topic};

pub struct Question {
    pub role: String,
    pub round: u32,
    /// See [`Request`] for these three.
    pub shared: String,
    pub task: String,
    pub findings: Vec<Topic>,
    /// For the progress display, such as "reads part 2 of 3".
    pub activity: String,
}

/// Why a role gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Silence {
    #[error(
        "no model: log in to an agent program such as `claude`, set an API key, or pass --model \
         host or --agent CMD; `gainsay doctor` shows what was found"
    )]
    NoModel,
    #[error("{0}")]
    Budget(String),
    #[error("{0}")]
    Failed(String),
}

impl Engine {
    /// Asks a question, and sends a bad answer back once.
    pub async fn ask<A: Answer>(&self, question: Question) -> Flow<Result<A, Silence>> {
        let Some(model) = self.lineup.model_for(&question.role) else {
            return Ok(Err(Silence::NoModel));
        };
        let request = question.request::<A>(None);
        let first = match self.response::<A>(model, &request, &question.activity).await? {
            Ok(response) => response,
            Err(silence) => return Ok(Err(silence)),
        };
        self.journal.record(&self.run, &request.id, &first)?;
        let id = request.id.clone();
        self.transcribe::<A>(&id, &request, &first);
        let fault = match answer::parse(&first.text) {
            Ok(answer) => return Ok(Ok(answer)),
            Err(fault) => fault,
        };

        let request = question.request::<A>(Some(&fault));
        let second = match self.response::<A>(model, &request, "answers again").await? {
            Ok(response) => response,
            Err(silence) => return Ok(Err(silence)),
        };
        self.transcribe::<A>(&id, &request, &second);
        match answer::parse(&second.text) {
            Ok(answer) => {
                self.journal.record(&self.run, &request.id, &second)?;
                Ok(Ok(answer))
            }
            // It is not stored, so that a resumed run asks again.
            Err(fault) => Ok(Err(Silence::Failed(format!(
                "its answer could not be used, twice: {fault}. It began: {}",
                clip(second.text.trim(), 200)
            )))),
        }
    }

    fn transcribe<A: Answer>(&self, question: &str, request: &Request, response: &Response) {
        self.progress.answered(Transcript {
            question: question.to_owned(),
            role: request.role.clone(),
            step: request.step.to_string(),
            round: request.round,
            prompt: request.prompt(""),
            shared_bytes: request.shared.len(),
            text: response.text.clone(),
            answer: answer::last_answer(&response.text, A::KEYS).ok(),
        });
    }

    /// The stored response to a request, or else a new one.
    async fn response<A: Answer>(
        &self,
        model: &dyn Model,
        request: &Request,
        activity: &str,
    ) -> Flow<Result<Response, Silence>> {
        let response = match self.journal.effect(&self.run, &request.id)? {
            Some(stored) => {
                self.budget.count_reuse();
                Ok(stored)
            }
            None => self.call::<A>(model, request, activity).await?,
        };
        let caveats = response.iter().flat_map(|response| response.caveats.iter().cloned());
        self.caveats.lock().expect("no holder panics").extend(caveats);
        Ok(response)
    }

    async fn call<A: Answer>(
        &self,
        model: &dyn Model,
        request: &Request,
        activity: &str,
    ) -> Flow<Result<Response, Silence>> {
        let turn = self.warming.turn(model.profile(), request).await;
        let _slot = self.call_slots.acquire().await.expect("the semaphore is never closed");
        let name = &model.profile().name;
        if let Some(why) = self.unusable.lock().expect("no holder panics").get(name) {
            return Ok(Err(Silence::Failed(why.clone())));
        }
        if let Err(cap) = self.budget.admit() {
            return Ok(Err(Silence::Budget(cap)));
        }

        let announce = || self.progress.begin(format!("{} {activity}", request.role));
        let mut task = (!model.profile().answers_later).then(announce);
        let caveats = Mutex::new(Vec::new());
        let call = Call {
            request,
            workspace: &self.workspace,
            time: self.call_time,
            meter: &self.budget.meter,
            is_answer: |text| answer::parse::<A>(text).is_ok(),
            warmed: &|| turn.warmed(),
            warn: &|caveat| caveats.lock().expect("no holder panics").push(caveat),
        };
        // Masking comes first, since half a key would not be recognised.
        let shown = |why: String| abridge(&self.secrets.mask(&why), 800).into_owned();
        let silence = match model.ask(call).await {
            Ok(text) => {
                let caveats = caveats.into_inner().expect("no holder panics");
                return Ok(Ok(Response { text: self.secrets.hide(&text), caveats }));
            }
            Err(ModelError::Pending(path)) => {
                let Request { id, role, step, .. } = request;
                let pending = PendingRequest::new(id.clone(), role.clone(), *step, path);
                self.pending.lock().expect("no holder panics").insert(id.clone(), pending);
                return Err(Halt::Waiting);
            }
            Err(ModelError::Fatal(error)) => return Err(error.into()),
            Err(ModelError::Capped { began }) => Silence::Budget(self.budget.capped(began)),
            Err(ModelError::Failed(why)) => Silence::Failed(shown(why)),
            Err(ModelError::Unusable(why)) => {
                let why = shown(why);
                self.unusable.lock().expect("no holder panics").insert(name.clone(), why.clone());
                Silence::Failed(why)
            }
        };
        if let Some(task) = &mut task {
            task.failure = Some(silence.to_string());
        }
        Ok(Err(silence))
    }
}

impl Question {
    pub fn prompt_bytes<A: Answer>(&self) -> usize {
        self.request::<A>(None).prompt("").len()
    }

    /// `fault` is what was wrong with the first answer, if this is the second attempt.
    fn request<A: Answer>(&self, fault: Option<&str>) -> Request {
        let Self { role, round, shared, findings, .. } = self;
        let mut task = self.task.clone();
        if let Some(fault) = fault {
            task += &format!(
                "\nYour last answer to this request could not be used: {fault}. \
                 Give the whole answer again, as one JSON object that fits the schema.\n"
            );
        }
        let schema = answer::schema::<A>();
        let hash = digest([&round.to_string(), shared, &task, &schema.to_string()]);
        Request {
            id: format!("{role}-{}-{}", A::STEP, &hash[..12]),
            role: role.clone(),
            step: A::STEP,
            round: *round,
            shared: shared.clone(),
            task,
            schema,
            findings: findings.clone(),
        }
    }
}
