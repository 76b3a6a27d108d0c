//! The roles that a review here can name.

use super::Project;
use crate::error::Result;
use crate::review::roles::{Catalogue, Role};
use crate::settings::Settings;

#[doc(hidden)]
impl Project {
    /// The built-in roles, the user's from their `defaults`, and those that `HEAD` has.
    pub fn roles(&self, defaults: &Settings) -> Result<Vec<Role>> {
        let snapshot = self.last_commit()?;
        Catalogue::gather(&defaults.own_roles, snapshot.as_ref()).map(Catalogue::into_roles)
    }
}
