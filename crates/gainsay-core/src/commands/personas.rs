//! The roles that a review here can name.

use crate::base::error::Result;
use crate::commands::review::roles::{Catalogue, Role};
use crate::engine::project::Project;
use crate::settings::Settings;

/// The built-in roles, the user's from their `defaults`, and those that `HEAD` has.
pub fn roles(project: &Project, defaults: &Settings) -> Result<Vec<Role>> {
    let snapshot = project.last_commit()?;
    Catalogue::gather(&defaults.own_roles, snapshot.as_ref()).map(Catalogue::into_roles)
}
