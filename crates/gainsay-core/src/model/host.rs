//! The coding agent that the user is already in, as the model.

use std::mem::ManuallyDrop;

use async_trait::async_trait;

use super::{Call, Model, ModelError, Profile};

/// It never answers here: its answers reach the journal through `gainsay answer`.
pub struct HostModel(Profile);

impl HostModel {
    pub fn new() -> Self {
        Self(Profile { answers_later: true, ..Profile::named("host") })
    }
}

#[async_trait]
impl Model for HostModel {
    fn profile(&self) -> &Profile {
        &self.0
    }

    async fn ask(&self, call: Call<'_>) -> Result<String, ModelError> {
        // The host reads the trees after this process has gone, so they stay in use.
        let trees = ManuallyDrop::new(call.run_folder.trees().await?);
        let running = call.tries.and_then(|tool| tool.for_host(call.request));
        let file = call.run_folder.request_file(call.request, &trees, running.as_deref())?;
        Err(ModelError::Pending(file))
    }
}
