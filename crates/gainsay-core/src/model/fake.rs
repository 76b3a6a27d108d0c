//! A scripted model that runs in the process, so that rules can be tested without a program.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;

use super::{Call, Model, ModelError, Profile, Request};

const FINDS_NOTHING: &str =
    r#"{"findings": [], "responses": [], "reproduction": null, "probes": []}"#;

/// Its clones share their answers, and their record of calls.
#[derive(Clone)]
pub struct FakeModel {
    profile: Profile,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// A call that is to fail has no answer.
    answers: BTreeMap<String, Option<String>>,
    calls: BTreeMap<String, Request>,
}

impl FakeModel {
    pub fn new() -> Self {
        Self { profile: Profile::named("fake"), state: Arc::default() }
    }

    /// Sets the answer to the calls that `name` stands for.
    ///
    /// A call takes the first that is set of `ROLE-STEP.N` for the role's Nth such call,
    /// `ROLE-STEP`, and `STEP`. With none of them, the model finds nothing.
    pub fn script(&self, name: &str, answer: impl ToString) {
        self.state().answers.insert(name.to_owned(), Some(answer.to_string()));
    }

    pub fn fail(&self, name: &str) {
        self.state().answers.insert(name.to_owned(), None);
    }

    /// The calls so far, such as `reader-review.1`, in sorted order.
    pub fn calls(&self) -> Vec<String> {
        self.state().calls.keys().cloned().collect()
    }

    pub fn request(&self, call: &str) -> Request {
        self.state().calls[call].clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

#[async_trait]
impl Model for FakeModel {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    async fn ask(&self, Call { request, .. }: Call<'_>) -> Result<String, ModelError> {
        let mut state = self.state();
        let role_and_step = format!("{}-{}", request.role, request.step);
        let mut numbered = (1..).map(|number| format!("{role_and_step}.{number}"));
        let call = numbered.find(|name| !state.calls.contains_key(name)).unwrap();
        state.calls.insert(call.clone(), request.clone());

        let names = [call, role_and_step, request.step.to_string()];
        match names.iter().find_map(|name| state.answers.get(name)) {
            Some(Some(answer)) => Ok(answer.clone()),
            Some(None) => Err(ModelError::Failed("it was scripted to fail".to_owned())),
            None => Ok(FINDS_NOTHING.to_owned()),
        }
    }
}
