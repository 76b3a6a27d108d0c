//! Finds a pull request on its forge, and brings its commits here.

use std::time::Duration;

use super::project::Project;
use crate::base::digest;
use crate::base::disk::create_private_folder;
use crate::base::error::{Error, ErrorKind, Result};
use crate::domain::pull_request::{Issue, PullRequest};
use crate::forge::{Connection, Reference};
use crate::git::{Origin, Repository, Target};

/// After a push, a forge's API and its refs may disagree for some seconds.
const PAUSES: [u64; 3] = [1, 2, 4];

/// Whether a word has the form of a pull request's number or address.
pub fn may_name_pull_request(name: &str) -> bool {
    Reference::resembles(name)
}

/// Fetches a pull request, by its number or address, and returns it as a target.
///
/// If no remote leads to its repository, the project goes on with a copy in the cache.
pub async fn fetch_pull_request(project: &mut Project, name: &str) -> Result<Target> {
    let connection = connect(project, &Reference::pull_request(name)?).await?;
    let repository = repository_for(project, &connection)?;
    let mut pull = fetch(&connection, &repository).await?;
    connection.fill_in(&mut pull).await;
    project.repository = repository;
    Ok(Target::PullRequest(Box::new(pull)))
}

/// A pull request's words, state and head as they are now. Nothing is fetched by git.
pub async fn pull_request(project: &Project, name: &str) -> Result<PullRequest> {
    connect(project, &Reference::pull_request(name)?).await?.pull_request().await
}

/// An issue, by its number or address.
pub async fn issue(project: &Project, name: &str) -> Result<Issue> {
    let connection = connect(project, &Reference::issue(name)?).await?;
    let issue = connection.issue().await?;
    let [title, text] = [&issue.title, &issue.text].map(|text| connection.masked(text));
    Ok(Issue { title, text, ..issue })
}

pub async fn connect(project: &Project, reference: &Reference) -> Result<Connection> {
    Connection::open(reference, &project.repository.remotes()?, &project.environment).await
}

pub fn repository_for(project: &Project, connection: &Connection) -> Result<Repository> {
    if connection.remote.is_some() {
        return Ok(project.repository.clone());
    }
    let name = digest([connection.address.repository().as_str().to_lowercase()]);
    create_private_folder(&project.clones)?;
    Repository::store_at(&project.clones.join(&name[..16]), &project.environment)
}

/// The pull request, with its head and its `base` in the repository.
pub async fn fetch(connection: &Connection, repository: &Repository) -> Result<PullRequest> {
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
        let is_commit =
            |id: &String| id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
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
