//! Finds the models that the user already has. No model or server is asked.

use futures::future::join_all;

use super::api::Server;
use super::backend::{ALL, Backend, BackendKind, ModelChoice};
use super::program::check_login;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::settings::{ModelSettings, Tier};

/// What was detected of one back end.
pub struct BackendStatus {
    pub name: &'static str,
    pub availability: Availability,
    choice: Option<ModelChoice>,
}

/// Whether a back end can be used.
pub enum Availability {
    /// It can be used. The text names its default model, and where it was found.
    Ready(String),
    /// It is there, and cannot be used until the hint is followed.
    Broken(Error),
    /// It was not found. The hint says how to get it.
    Absent(Error),
}

/// Every back end, in the order of detection. The programs are asked side by side.
pub fn detect_backends(
    settings: &ModelSettings,
    environment: &Environment,
) -> Result<Vec<BackendStatus>> {
    super::wait_for(async { Ok(statuses(settings, environment).await) })
}

async fn statuses(settings: &ModelSettings, environment: &Environment) -> Vec<BackendStatus> {
    join_all(ALL.iter().map(|backend| status_of(backend, settings, environment))).await
}

/// The models that can be used, the preferred one first.
///
/// If none is ready, the first broken one is returned, so that its own message says what to do.
pub(super) async fn available(
    settings: &ModelSettings,
    environment: &Environment,
) -> Vec<ModelChoice> {
    let (ready, others): (Vec<_>, Vec<_>) = (statuses(settings, environment).await.into_iter())
        .partition(|status| matches!(status.availability, Availability::Ready(_)));
    if ready.is_empty() {
        others.into_iter().filter_map(|status| status.choice).take(1).collect()
    } else {
        ready.into_iter().filter_map(|status| status.choice).collect()
    }
}

async fn status_of(
    backend: &'static Backend,
    settings: &ModelSettings,
    environment: &Environment,
) -> BackendStatus {
    let name = backend.name;
    let place = match place(backend, settings, environment) {
        Ok(place) => place,
        Err(why) => {
            return BackendStatus { name, availability: Availability::Absent(why), choice: None };
        }
    };
    let choice = backend.model_of_tier(Tier::Mid, settings, environment);
    let availability = match (&choice, check(backend, environment).await) {
        (Ok(choice), Ok(())) => Availability::Ready(format!("{}, through {place}", choice.name())),
        (Err(error), _) => Availability::Broken(error.clone()),
        (_, Err(error)) => Availability::Broken(error),
    };
    BackendStatus { name, availability, choice: choice.ok() }
}

/// Where a back end was found.
fn place(backend: &Backend, settings: &ModelSettings, environment: &Environment) -> Result<String> {
    let name = backend.name;
    let absent = |why: &str, hint: String| Error::input(why).with_hint(hint);
    match backend.kind {
        BackendKind::Program(program) => match environment.find_program(name) {
            Some(path) => Ok(path.display().to_string()),
            None => {
                Err(absent("not on PATH", format!("npm install -g {}", program.info().package)))
            }
        },
        BackendKind::Api(provider) => match provider.access().key_variables {
            [] if settings.tiers.contains_key(name) => Ok(format!("[tiers.{name}]")),
            [] => Err(absent("no model is named", format!("pass --model {name}/MODEL"))),
            [usual, ..] => (provider.access().variable_in_use(environment).map(Into::into))
                .ok_or_else(|| absent("no key", format!("export {usual}=KEY"))),
        },
    }
}

async fn check(backend: &Backend, environment: &Environment) -> Result<()> {
    match backend.kind {
        BackendKind::Api(provider) => {
            Server::new(backend.name, provider.access(), None, environment).map(drop)
        }
        BackendKind::Program(program) => match environment.find_program(backend.name) {
            Some(path) => check_login(program, path, environment).await,
            None => Ok(()),
        },
    }
}
