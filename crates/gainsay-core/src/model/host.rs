//! The coding agent that the user is already in, as the model.

use std::mem::ManuallyDrop;

use async_trait::async_trait;

use super::{Call, Model, ModelError, Profile};

/// It never answers here: its answers reach the journal through `gainsay answer`.
pub struct Host(Profile);

impl Host {
    pub fn new() -> Self {
        Self(Profile { answers_later: true, ..Profile::named("host") })
    }
}

#[async_trait]
impl Model for Host {
    fn profile(&self) -> &Profile {
        &self.0
    }

    async fn ask(&self, call: Call<'_>) -> Result<String, ModelError> {
        // The host reads the trees after this process has gone, so its loan never ends.
        let trees = ManuallyDrop::new(call.workspace.trees().await?);
        Err(ModelError::Pending(call.workspace.request_file(call.request, &trees)?))
    }
}
