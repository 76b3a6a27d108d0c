//! The user's own dismissals.

use rusqlite::params;

use super::{Journal, from_json, to_json};
use crate::base::error::Result;
use crate::domain::dismissal::Dismissal;

impl Journal {
    pub fn dismissals(&self) -> Result<Vec<Dismissal>> {
        let query = "SELECT value FROM dismissals ORDER BY fingerprint";
        self.with(|database| {
            database.prepare(query)?.query_map([], |row| from_json(row, 0))?.collect()
        })
    }

    pub fn dismiss(&self, dismissal: &Dismissal) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO dismissals VALUES (?, ?)";
        self.with(|database| {
            database.execute(insert, params![dismissal.fingerprint, to_json(dismissal)?]).map(drop)
        })
    }

    /// Whether there was such a dismissal.
    pub fn undismiss(&self, fingerprint: &str) -> Result<bool> {
        let delete = "DELETE FROM dismissals WHERE fingerprint = ?";
        self.with(|database| Ok(database.execute(delete, [fingerprint])? == 1))
    }
}
