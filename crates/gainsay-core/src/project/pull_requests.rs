//! Finds a pull request on its forge, and brings its commits here.

use std::time::Duration;

use super::Project;
use crate::disk::create_private_folder;
use crate::domain::digest;
use crate::domain::pull_request::{Issue, PullRequest};
use crate::error::{Error, ErrorKind, Result};
use crate::forge::{Connection, Reference};
use crate::repo::{Origin, Repository, Target};

/// After a push, a forge's API and its refs may disagree for some seconds.
const PAUSES: [u64; 3] = [1, 2, 4];

#[doc(hidden)]
impl Project {
    /// Whether a word has the form of a pull request's number or address.
    pub fn may_name_pull_request(name: &str) -> bool {
        Reference::resembles(name)
    }

    /// Fetches a pull request, by its number or address, and returns it as a target.
    ///
    /// If no remote leads to its repository, the project goes on with a copy in the cache.
    pub async fn fetch_pull_request(&mut self, name: &str) -> Result<Target> {
        let connection = self.connect(&Reference::pull_request(name)?).await?;
        let repository = self.repository_for(&connection)?;
        let mut pull = fetch(&connection, &repository).await?;
        connection.fill_in(&mut pull).await;
        self.repository = repository;
        Ok(Target::PullRequest(Box::new(pull)))
    }

    /// A pull request's words, state and head as they are now. Nothing is fetched by git.
    pub async fn pull_request(&self, name: &str) -> Result<PullRequest> {
        self.connect(&Reference::pull_request(name)?).await?.pull_request().await
    }

    /// An issue, by its number or address.
    pub async fn issue(&self, name: &str) -> Result<Issue> {
        let connection = self.connect(&Reference::issue(name)?).await?;
        let issue = connection.issue().await?;
        let [title, text] = [&issue.title, &issue.text].map(|text| connection.masked(text));
        Ok(Issue { title, text, ..issue })
    }

    pub(super) async fn connect(&self, reference: &Reference) -> Result<Connection> {
        Connection::open(reference, &self.repository.remotes()?, &self.environment).await
    }

    pub(super) fn repository_for(&self, connection: &Connection) -> Result<Repository> {
        if connection.remote.is_some() {
            return Ok(self.repository.clone());
        }
        let name = digest([connection.address.repository().as_str().to_lowercase()]);
        create_private_folder(&self.clones)?;
        Repository::store_at(&self.clones.join(&name[..16]), &self.environment)
    }
}

/// The pull request, with its head and its `base` in the repository.
pub(super) async fn fetch(connection: &Connection, repository: &Repository) -> Result<PullRequest> {
    let address = &connection.address;
    let origin = Origin {
        name: connection.remote.clone().unwrap_or(format!("{}.git", address.repository())),
        server: address.server.to_string(),
        authorization: connection.git_authorization(),
    };
    let mut pauses = PAUSES.into_iter();
    loop {
        let pull = connection.pull_request().await?;
        // Once it is merged, the branch has all of it, or is gone.
        let is_commit = |id: &String| id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit());
        let base = pull.base.clone().filter(|id| !pull.state.is_open() && is_commit(id));
        let base = base.unwrap_or(format!("refs/heads/{}", pull.base_branch));
        let mut commits = repository.fetch(&origin, &[&address.head_ref(), &base])?;
        if commits[0] == pull.head {
            return Ok(PullRequest { base: commits.pop(), ..pull });
        }
        let Some(seconds) = pauses.next() else {
            let message = format!(
                "the forge says that the head is {:.7}, but {} is at {:.7}",
                pull.head,
                address.head_ref(),
                commits[0],
            );
            return Err(Error::new(ErrorKind::Forge, message)
                .with_hint("it may not have caught up with a push; try again"));
        };
        tokio::time::sleep(Duration::from_secs(seconds)).await;
    }
}
