//! Gets a checked answer from a model, or the reason why there is none.

use std::sync::Mutex;
use std::time::Instant;

use super::journal::PendingRequest;
use super::{Engine, Flow, Halt, Transcript};
use crate::base::digest;
use crate::base::text::{abridge, clip};
use crate::model::answer::{self, Answer, AnswerError};
use crate::model::tries::TryTool;
use crate::model::{Call, FindingRef, Model, ModelError, Request, Response};

/// What a command asks of one role.
pub struct Question {
    pub role: String,
    pub round: u32,
    /// This field and the next two are as in [`Request`].
    pub shared: String,
    pub task: String,
    pub findings: Vec<FindingRef>,
    /// The words for the progress display, such as "reads part 2 of 3".
    pub activity: String,
}

/// Why a role gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NoAnswer {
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
    pub async fn ask<A: Answer>(&self, question: Question) -> Flow<Result<A, NoAnswer>> {
        self.ask_with(question, None).await
    }

    /// As [`Self::ask`]. With `tries`, the model may run code while it works.
    pub async fn ask_with<A: Answer>(
        &self,
        question: Question,
        tries: Option<&TryTool>,
    ) -> Flow<Result<A, NoAnswer>> {
        let Some(model) = self.chosen_models.model_for(&question.role) else {
            return Ok(Err(NoAnswer::NoModel));
        };
        let request = question.request::<A>(None);
        let first = match self.response::<A>(model, &request, tries, &question.activity).await? {
            Ok(response) => response,
            Err(no_answer) => return Ok(Err(no_answer)),
        };
        let parsed = answer::parse::<A>(&first.text);
        if !parsed.as_ref().is_ok_and(A::is_void) {
            self.journal.record(&self.run, &request.id, &first)?;
        }
        let id = request.id.clone();
        self.transcribe::<A>(&id, &request, &first);
        let problem = match parsed {
            Ok(answer) => return Ok(Ok(answer)),
            Err(problem) => problem,
        };

        let request = question.request::<A>(Some(&problem));
        let second = match self.response::<A>(model, &request, tries, "answers again").await? {
            Ok(response) => response,
            Err(no_answer) => return Ok(answer::salvage(&first.text).ok_or(no_answer)),
        };
        self.transcribe::<A>(&id, &request, &second);
        match answer::parse::<A>(&second.text) {
            Ok(answer) => {
                if !answer.is_void() {
                    self.journal.record(&self.run, &request.id, &second)?;
                }
                Ok(Ok(answer))
            }
            // It is not stored, so that a resumed run asks again.
            Err(problem) => {
                let rest = answer::salvage(&second.text).or_else(|| answer::salvage(&first.text));
                Ok(rest.ok_or_else(|| {
                    NoAnswer::Failed(format!(
                        "its answer could not be used, twice: {problem}. It began: {}",
                        clip(second.text.trim(), 200)
                    ))
                }))
            }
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
        tries: Option<&TryTool>,
        activity: &str,
    ) -> Flow<Result<Response, NoAnswer>> {
        let response = match self.journal.effect(&self.run, &request.id)? {
            Some(stored) => {
                tracing::info!(key = request.id, "journal hit");
                self.budget.count_reuse();
                Ok(stored)
            }
            None => self.call::<A>(model, request, tries, activity).await?,
        };
        let caveats = response.iter().flat_map(|response| response.caveats.iter().cloned());
        self.caveats.lock().expect("no holder panics").extend(caveats);
        Ok(response)
    }

    async fn call<A: Answer>(
        &self,
        model: &dyn Model,
        request: &Request,
        tries: Option<&TryTool>,
        activity: &str,
    ) -> Flow<Result<Response, NoAnswer>> {
        let cache_guard = self.prompt_cache.wait(model.profile(), request).await;
        let _slot = self.call_slots.acquire().await.expect("the semaphore is never closed");
        let name = &model.profile().name;
        if let Some(why) = self.unusable.lock().expect("no holder panics").get(name) {
            return Ok(Err(NoAnswer::Failed(why.clone())));
        }
        if let Err(no_answer) = self.budget.count_call() {
            return Ok(Err(no_answer));
        }

        let announce = || self.progress.begin(format!("{} {activity}", request.role));
        let mut task = (!model.profile().answers_later).then(announce);
        let caveats = Mutex::new(Vec::new());
        let call = Call {
            request,
            tries,
            run_folder: &self.run_folder,
            time: self.call_time,
            meter: &self.budget.meter,
            is_answer: |text| answer::parse::<A>(text).is_ok(),
            prefix_cached: &|| cache_guard.release(),
            warn: &|caveat| caveats.lock().expect("no holder panics").push(caveat),
        };
        // Masking comes first, since half a key would not be recognised.
        let shown = |why: String| abridge(&self.secrets.mask(&why), 800).into_owned();
        let start = Instant::now();
        tracing::info!(request = request.id, model = name, "model call started");
        let result = model.ask(call).await;
        // The answer matters more than its price, and the run's end stores that again.
        let _ = self.store_spending();
        let outcome: &str = result.as_ref().map_or_else(Into::into, |_| "answered");
        tracing::info!(request = request.id, outcome, elapsed = ?start.elapsed(), "model call ended");
        let no_answer = match result {
            Ok(text) => {
                let caveats = caveats.into_inner().expect("no holder panics");
                return Ok(Ok(Response { text: self.secrets.hide(&text), caveats }));
            }
            Err(ModelError::Pending(path)) => {
                let Request { id, role, step, .. } = request;
                if tries.is_some() {
                    self.offer_tries(id)?;
                }
                let pending = PendingRequest::new(id.clone(), role.clone(), *step, path);
                self.pending.lock().expect("no holder panics").insert(id.clone(), pending);
                return Err(Halt::Waiting);
            }
            Err(ModelError::Fatal(error)) => return Err(error.into()),
            Err(ModelError::Capped { began }) => self.budget.cost_cap_reached(began),
            Err(ModelError::Failed(why)) => NoAnswer::Failed(shown(why)),
            Err(ModelError::Unusable(why)) => {
                let why = shown(why);
                self.unusable.lock().expect("no holder panics").insert(name.clone(), why.clone());
                NoAnswer::Failed(why)
            }
        };
        if let Some(task) = &mut task {
            task.failure = Some(no_answer.to_string());
        }
        Ok(Err(no_answer))
    }
}

impl Question {
    pub fn prompt_bytes<A: Answer>(&self) -> usize {
        self.request::<A>(None).prompt("").len()
    }

    /// `problem` is what was wrong with the first answer, if this is the second attempt.
    fn request<A: Answer>(&self, problem: Option<&AnswerError>) -> Request {
        let Self { role, round, shared, findings, .. } = self;
        let mut task = self.task.clone();
        if let Some(problem) = problem {
            task += &format!(
                "\nYour last answer to this request could not be used: {problem}. \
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
