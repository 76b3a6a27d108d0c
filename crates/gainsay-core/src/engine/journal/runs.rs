//! The list of runs.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, TransactionBehavior, params};
use serde::Serialize;
use serde_json::Value;

use super::{Journal, from_json, to_json};
use crate::base::digest;
use crate::base::error::Result;

pub struct StoredRun {
    pub id: String,
    pub used_at: Timestamp,
    pub command: String,
    /// In the shape that its command gave it.
    pub plan: Value,
    pub report: Option<Value>,
    pub is_waiting: bool,
}

const SELECT: &str = "SELECT id, json_quote(used_at), command, plan, report,
    EXISTS (SELECT 1 FROM pending WHERE run = runs.id) FROM runs";

const LATEST: &str = "SELECT id FROM runs WHERE identity = ? ORDER BY recency DESC";

impl Journal {
    /// The latest run with this identity, or a new one, made the latest of all.
    pub fn enter(
        &self,
        command: &str,
        identity: &str,
        plan: &impl Serialize,
        fresh: bool,
    ) -> Result<String> {
        self.with(|database| {
            let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let recency: i64 = transaction.query_row(
                "SELECT ifnull(max(recency), 0) + 1 FROM runs",
                [],
                |row| row.get(0),
            )?;
            let known = transaction.query_row(LATEST, [identity], |row| row.get(0)).optional()?;
            let new = || digest([identity, &recency.to_string()])[..10].to_owned();
            let id = known.filter(|_| !fresh).unwrap_or_else(new);
            transaction.execute(
                "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL)
                 ON CONFLICT DO UPDATE SET recency = ?3, used_at = ?4, plan = ?6",
                params![
                    id,
                    identity,
                    recency,
                    Timestamp::now().to_string(),
                    command,
                    to_json(plan)?
                ],
            )?;
            transaction.commit()?;
            Ok(id)
        })
    }

    /// The latest run with this identity.
    pub fn run_with(&self, identity: &str) -> Result<Option<String>> {
        self.with(|database| database.query_row(LATEST, [identity], |row| row.get(0)).optional())
    }

    /// Makes a run the latest, with the limits that it now has.
    pub fn reenter(&self, run: &str, plan: &impl Serialize) -> Result<()> {
        let update =
            "UPDATE runs SET recency = (SELECT max(recency) + 1 FROM runs), used_at = ?, plan = ?
            WHERE id = ?";
        let now = Timestamp::now().to_string();
        self.with(|database| database.execute(update, params![now, to_json(plan)?, run]).map(drop))
    }

    pub fn store_report(&self, run: &str, report: &impl Serialize) -> Result<()> {
        let update = "UPDATE runs SET report = ? WHERE id = ?";
        self.with(|database| database.execute(update, params![to_json(report)?, run]).map(drop))
    }

    /// Up to `limit` runs whose ids start with `prefix`, the latest first.
    pub fn runs(&self, prefix: &str, limit: u32) -> Result<Vec<StoredRun>> {
        let query =
            format!("{SELECT} WHERE substr(id, 1, length(?1)) = ?1 ORDER BY recency DESC LIMIT ?2");
        self.with(|database| {
            database.prepare(&query)?.query_map(params![prefix, limit], stored_run)?.collect()
        })
    }

    /// The runs that are not among the latest `kept`.
    pub fn runs_beyond(&self, kept: u32) -> Result<Vec<String>> {
        let query = "SELECT id FROM runs ORDER BY recency DESC LIMIT -1 OFFSET ?";
        self.with(|database| {
            database.prepare(query)?.query_map([kept], |row| row.get(0))?.collect()
        })
    }

    pub fn forget(&self, run: &str) -> Result<()> {
        self.with(|database| database.execute("DELETE FROM runs WHERE id = ?", [run]).map(drop))
    }
}

fn stored_run(row: &Row) -> rusqlite::Result<StoredRun> {
    Ok(StoredRun {
        id: row.get(0)?,
        used_at: from_json(row, 1)?,
        command: row.get(2)?,
        plan: from_json(row, 3)?,
        report: from_json(row, 4)?,
        is_waiting: row.get(5)?,
    })
}
