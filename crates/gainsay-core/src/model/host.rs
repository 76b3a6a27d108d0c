//! The coding agent that the user is already in, as the model.

use std::time::Duration;

use async_trait::async_trait;

use super::{Model, ModelError, Profile, Request, Response, Workspace};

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

    async fn ask(
        &self,
        request: &Request,
        workspace: &Workspace,
        _: Duration,
    ) -> Result<Response, ModelError> {
        Err(ModelError::Pending(workspace.request_file(request).await?))
    }
}
