//! The replies that a run is to answer, and the findings that replies have brought down.

use rusqlite::params;

use super::{Journal, from_json, to_json};
use crate::base::error::Result;
use crate::domain::reply::Incoming;
use crate::domain::steering::Lesson;

impl Journal {
    /// A run's replies, in the order in which they came.
    pub fn replies(&self, run: &str) -> Result<Vec<Incoming>> {
        (1..).map_while(|number| self.effect(run, &key(number)).transpose()).collect()
    }

    /// Adds a reply to a run, unless the run has it.
    pub fn add_reply(&self, run: &str, new: &Incoming) -> Result<()> {
        // Another process may take a number first.
        loop {
            let known = self.replies(run)?;
            if known.iter().any(|old| old.is_the_same_as(new))
                || self.record(run, &key(known.len() + 1), new)?
            {
                return Ok(());
            }
        }
    }

    /// The latest comes first.
    pub fn concessions(&self) -> Result<Vec<Lesson>> {
        let query = "SELECT value FROM concessions ORDER BY rowid DESC";
        self.with(|database| {
            database.prepare(query)?.query_map([], |row| from_json(row, 0))?.collect()
        })
    }

    pub fn concede(&self, lesson: &Lesson) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO concessions VALUES (?, ?)";
        self.with(|database| {
            database.execute(insert, params![lesson.fingerprint, to_json(lesson)?]).map(drop)
        })
    }

    pub fn forget_concession(&self, fingerprint: &str) -> Result<()> {
        let delete = "DELETE FROM concessions WHERE fingerprint = ?";
        self.with(|database| database.execute(delete, [fingerprint]).map(drop))
    }
}

fn key(number: usize) -> String {
    format!("person-reply-{number}")
}
