//! What a run tells its caller while it works.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Receives events, from any thread.
pub type Observer = Arc<dyn Fn(Event) + Send + Sync>;

/// What a run tells its caller while it works.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A line for the user, such as what is being reviewed, or with which model.
    Notice(String),
    /// Something slow has begun: a call, or a run in the sandbox.
    Began { task: u64, activity: String, is_call: bool },
    /// The task with that number is over.
    Ended { task: u64, failure: Option<String> },
    /// A model's answer is at hand, new or from the journal, and usable or not.
    Answered(Arc<Transcript>),
}

/// One attempt at a question.
#[derive(Debug)]
#[non_exhaustive]
pub struct Transcript {
    /// The id of the question's first request.
    pub question: String,
    pub role: String,
    pub step: String,
    pub round: u32,
    /// The prompt, without the back end's words on how to read the trees.
    pub prompt: String,
    pub(super) shared_bytes: usize,
    pub text: String,
    /// The JSON that was found in the text, whether or not it fits the schema.
    pub answer: Option<serde_json::Value>,
}

impl Transcript {
    /// The part of the prompt that every role gets: the rules and the code.
    pub fn source(&self) -> &str {
        &self.prompt[..self.shared_bytes]
    }
}

pub(super) struct Progress {
    observer: Observer,
    next_task: AtomicU64,
}

/// Ends its task when it is dropped.
pub struct TaskGuard<'a> {
    observer: &'a Observer,
    number: u64,
    pub failure: Option<String>,
}

impl Progress {
    pub fn new(observer: Observer) -> Self {
        Self { observer, next_task: AtomicU64::new(0) }
    }

    pub fn observer(&self) -> Observer {
        Arc::clone(&self.observer)
    }

    pub fn notify(&self, line: String) {
        (self.observer)(Event::Notice(line));
    }

    pub fn begin(&self, activity: String) -> TaskGuard<'_> {
        self.announce(activity, true)
    }

    /// Begins one of the many short tasks, which are not worth a line of their own in the output.
    pub fn begin_quietly(&self, activity: String) -> TaskGuard<'_> {
        self.announce(activity, false)
    }

    pub fn answered(&self, transcript: Transcript) {
        (self.observer)(Event::Answered(transcript.into()));
    }

    fn announce(&self, activity: String, is_call: bool) -> TaskGuard<'_> {
        let number = self.next_task.fetch_add(1, Ordering::Relaxed);
        (self.observer)(Event::Began { task: number, activity, is_call });
        TaskGuard { observer: &self.observer, number, failure: None }
    }
}

impl Drop for TaskGuard<'_> {
    fn drop(&mut self) {
        (self.observer)(Event::Ended { task: self.number, failure: self.failure.take() });
    }
}
