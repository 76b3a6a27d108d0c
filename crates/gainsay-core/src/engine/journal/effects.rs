//! A run's stored answers and results, and the requests that it still waits for.

use std::path::PathBuf;

use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Journal, from_json, to_json};
use crate::base::error::Result;
use crate::domain::report::Spending;
use crate::model::Step;

/// The key of the one effect that is replaced, since no question depends on it.
const SPENDING: &str = "spending";

/// A request that the host has yet to answer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PendingRequest {
    pub id: String,
    pub role: String,
    pub step: Step,
    /// The file that holds the prompt and the schema.
    pub path: PathBuf,
    /// The file that holds the same as plain text.
    pub prompt_file: PathBuf,
}

impl PendingRequest {
    pub(crate) fn new(id: String, role: String, step: Step, path: PathBuf) -> Self {
        Self { id, role, step, prompt_file: path.with_extension("md"), path }
    }
}

impl Journal {
    pub fn effect<T: DeserializeOwned>(&self, run: &str, key: &str) -> Result<Option<T>> {
        let query = "SELECT value FROM effects WHERE run = ? AND key = ?";
        self.with(|database| {
            database.query_row(query, [run, key], |row| from_json(row, 0)).optional()
        })
    }

    /// Stores an effect, unless its key has one: later questions may already depend on that.
    pub fn record(&self, run: &str, key: &str, value: &impl Serialize) -> Result<bool> {
        let insert = "INSERT INTO effects VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
        self.with(|database| Ok(database.execute(insert, params![run, key, to_json(value)?])? == 1))
    }

    /// What a run has spent in all, if any figure of that is known.
    pub fn spending(&self, run: &str) -> Result<Option<Spending>> {
        self.effect(run, SPENDING)
    }

    pub fn set_spending(&self, run: &str, total: Spending) -> Result<()> {
        let replace = "REPLACE INTO effects VALUES (?, ?, ?)";
        self.with(|database| {
            database.execute(replace, params![run, SPENDING, to_json(&total)?]).map(drop)
        })
    }

    /// The number of a finding. It stays, whatever is reported before it on a later try.
    pub fn finding_number(&self, run: &str, keys: &[String]) -> Result<u32> {
        // The plus makes SQLite look up the keys, and not go through all the run's numbers.
        let query = "SELECT number FROM finding_numbers
            WHERE run = ? AND key IN (SELECT value FROM json_each(?)) ORDER BY +number";
        let insert = "INSERT INTO finding_numbers
            VALUES (?1, ?2, (SELECT ifnull(max(number), 0) + 1 FROM finding_numbers WHERE run = ?1))
            RETURNING number";
        self.with(|database| {
            let known =
                database.query_row(query, [run, &to_json(&keys)?], |row| row.get(0)).optional()?;
            known.map_or_else(|| database.query_row(insert, [run, &keys[0]], |row| row.get(0)), Ok)
        })
    }

    /// How many findings a run has numbered.
    pub fn finding_count(&self, run: &str) -> Result<u32> {
        let query = "SELECT ifnull(max(number), 0) FROM finding_numbers WHERE run = ?";
        self.with(|database| database.query_row(query, [run], |row| row.get(0)))
    }

    pub fn set_pending(&self, run: &str, requests: &[PendingRequest]) -> Result<()> {
        self.with(|database| {
            let transaction = database.transaction()?;
            transaction.execute("DELETE FROM pending WHERE run = ?", [run])?;
            for PendingRequest { id, role, step, path, .. } in requests {
                let row = params![run, id, role, step.to_string(), path.to_string_lossy()];
                transaction.execute("INSERT INTO pending VALUES (?, ?, ?, ?, ?)", row)?;
            }
            transaction.commit()
        })
    }

    /// The requests that were pending when the run last stopped, and still have no answer.
    pub fn pending(&self, run: &str) -> Result<Vec<PendingRequest>> {
        let query =
            "SELECT id, role, json_quote(step), json_quote(path) FROM pending WHERE run = ?1
            AND id NOT IN (SELECT key FROM effects WHERE run = ?1) ORDER BY id";
        let request = |row: &rusqlite::Row| {
            let (step, path) = (from_json(row, 2)?, from_json(row, 3)?);
            Ok(PendingRequest::new(row.get(0)?, row.get(1)?, step, path))
        };
        self.with(|database| database.prepare(query)?.query_map([run], request)?.collect())
    }
}
