//! Finds the models that the user already has. No model is asked, and no server.

use futures::future::join_all;

use super::api::Server;
use super::backend::{ALL, Backend, Choice, Kind};
use super::program::check_login;
use super::{ModelSettings, Tier};
use crate::environment::Environment;
use crate::error::{Error, Result};

/// How things stand with one back end.
pub struct Sighting {
    pub name: &'static str,
    pub presence: Presence,
    choice: Option<Choice>,
}

pub enum Presence {
    /// With the name of its usual model, and where it was found.
    Ready(String),
    /// It is there, and cannot be used until the hint is followed.
    Broken(Error),
    /// The hint says what would provide it.
    Absent(Error),
}

/// Every back end, in the order of detection. The programs are asked side by side.
pub fn survey(settings: &ModelSettings, environment: &Environment) -> Result<Vec<Sighting>> {
    super::wait_for(async { Ok(sight_all(settings, environment).await) })
}

async fn sight_all(settings: &ModelSettings, environment: &Environment) -> Vec<Sighting> {
    join_all(ALL.iter().map(|backend| sight(backend, settings, environment))).await
}

/// The models that can be used, the preferred one first.
///
/// With none, it is a program that seems to be logged out: its own message then says what to do.
pub(super) async fn at_hand(settings: &ModelSettings, environment: &Environment) -> Vec<Choice> {
    let (ready, others): (Vec<_>, Vec<_>) = (sight_all(settings, environment).await.into_iter())
        .partition(|sighting| matches!(sighting.presence, Presence::Ready(_)));
    match ready.is_empty() {
        true => others.into_iter().filter_map(|sighting| sighting.choice).take(1).collect(),
        false => ready.into_iter().filter_map(|sighting| sighting.choice).collect(),
    }
}

async fn sight(
    backend: &'static Backend,
    settings: &ModelSettings,
    environment: &Environment,
) -> Sighting {
    let name = backend.name;
    let place = match place(backend, settings, environment) {
        Ok(place) => place,
        Err(why) => return Sighting { name, presence: Presence::Absent(why), choice: None },
    };
    let choice = backend.at(Tier::Mid, settings, environment);
    let presence = match (&choice, check(backend, environment).await) {
        (Ok(choice), Ok(())) => Presence::Ready(format!("{}, through {place}", choice.name())),
        (Err(error), _) => Presence::Broken(error.clone()),
        (_, Err(error)) => Presence::Broken(error),
    };
    Sighting { name, presence, choice: choice.ok() }
}

/// Where a back end was found.
fn place(backend: &Backend, settings: &ModelSettings, environment: &Environment) -> Result<String> {
    let name = backend.name;
    let absent = |why: &str, way_in: String| Error::input(why).with_hint(way_in);
    match backend.kind {
        Kind::Program(program) => {
            (environment.find_program(name)).map(|path| path.display().to_string()).ok_or_else(
                || absent("not on PATH", format!("npm install -g {}", program.manual().package)),
            )
        }
        Kind::Api(provider) => match provider.access().key_variables {
            [] if settings.tiers.contains_key(name) => Ok(format!("[tiers.{name}]")),
            [] => Err(absent("no model is named", format!("pass --model {name}/MODEL"))),
            names => (names.iter().find(|name| environment.get(name).is_some()))
                .map(|&name| name.to_owned())
                .ok_or_else(|| absent("no key", format!("export {}=KEY", names[0]))),
        },
    }
}

async fn check(backend: &Backend, environment: &Environment) -> Result<()> {
    match backend.kind {
        Kind::Api(provider) => {
            Server::new(backend.name, provider.access(), None, environment).map(drop)
        }
        Kind::Program(program) => match environment.find_program(backend.name) {
            Some(path) => check_login(program, path, environment).await,
            None => Ok(()),
        },
    }
}
