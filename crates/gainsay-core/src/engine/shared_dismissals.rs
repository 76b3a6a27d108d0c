//! Reads the dismissals that a repository shares in a file.

use crate::base::error::{Error, Result};
use crate::domain::dismissal::{Dismissal, SHARED_FILE, SharedDismissals};
use crate::snapshot::Snapshot;

/// The dismissals that count for everyone: those that the change did not write itself.
pub fn on_base(snapshot: &Snapshot) -> Result<Vec<Dismissal>> {
    let text = snapshot.trusted_file(SHARED_FILE)?.unwrap_or_default();
    parse(&text, &format!("{SHARED_FILE} of the base commit"))
}

/// `name` is what an error calls the file.
pub fn parse(text: &str, name: &str) -> Result<Vec<Dismissal>> {
    let file = toml::from_str::<SharedDismissals>(text);
    Ok(file.map_err(|error| Error::input(format!("cannot use {name}: {error}")))?.dismissed)
}
