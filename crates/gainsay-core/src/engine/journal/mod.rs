//! The journal: runs, and their effects, in SQLite. An effect is a stored answer or result.
//!
//! Each write is its own transaction, so whatever has arrived survives any interruption.

mod dismissals;
mod effects;
mod replies;
mod runs;

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use effects::PendingRequest;
pub use runs::StoredRun;

use crate::base::disk::{DirLock, create_private_folder};
use crate::base::error::{Error, ErrorKind, IoContext, Result};

/// Entry `n` takes a journal from version `n` to the next. A released entry never changes.
const MIGRATIONS: [&str; 2] = [include_str!("schema.sql"), include_str!("concessions.sql")];

const DAMAGED: &str = "it seems damaged, and was left as it is; move it away to start a new one";

pub struct Journal {
    connection: Mutex<Connection>,
    path: PathBuf,
}

impl Journal {
    pub fn open(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        // SQLite does not wait for another process that is switching to its write-ahead log.
        let lock = DirLock::wait_for(folder)?;
        let path = folder.join("journal.sqlite");
        match path.metadata() {
            Err(_) => create(&path, &lock)?,
            // SQLite would take it for a new one, and delete its log.
            Ok(file) if file.len() == 0 => return Err(unusable(&path, &"it is empty", DAMAGED)),
            Ok(_) => {}
        }
        let journal = Self::at(path)?;
        let version = journal.with(|database| {
            database.busy_timeout(Duration::from_secs(60))?;
            // Closing would move the log into a file that may be about to be refused.
            database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            database.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))
        })?;
        match usize::try_from(version) {
            Ok(0) | Err(_) => Err(unusable(&journal.path, &"it is not gainsay's", DAMAGED)),
            Ok(version) if version > MIGRATIONS.len() => Err(unusable(
                &journal.path,
                &"it was written by a newer gainsay",
                "upgrade gainsay, or set GAINSAY_STATE_DIR to another folder",
            )),
            Ok(version) => journal.migrated_from(version),
        }
    }

    /// A journal that is gone when it is dropped.
    pub fn in_memory() -> Result<Self> {
        Self::at(":memory:".into())?.migrated_from(0)
    }

    fn at(path: PathBuf) -> Result<Self> {
        let connection = Connection::open(&path).map_err(|error| explain(&path, &error))?;
        Ok(Self { connection: Mutex::new(connection), path })
    }

    fn migrated_from(self, version: usize) -> Result<Self> {
        self.with(|database| {
            database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")?;
            database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
            // No write waits for the disk. A power cut may undo the last ones, and damages nothing.
            database.pragma_update(None, "synchronous", "NORMAL")?;
            for (migration, version) in MIGRATIONS.iter().zip(1..).skip(version) {
                let transaction = database.transaction()?;
                transaction.execute_batch(migration)?;
                transaction.pragma_update(None, "user_version", version)?;
                transaction.commit()?;
            }
            Ok(())
        })?;
        Ok(self)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = self.connection.lock().expect("no holder panics");
        work(&mut connection).map_err(|error| explain(&self.path, &error))
    }
}

/// A journal appears whole or not at all, so one without its tables can only be damaged.
fn create(path: &Path, _: &DirLock) -> Result<()> {
    let draft = path.with_extension("draft");
    // A log whose journal was moved away would be played into the new one.
    for ending in ["sqlite-wal", "sqlite-shm", "draft", "draft-journal", "draft-wal", "draft-shm"] {
        let _ = fs::remove_file(path.with_extension(ending));
    }
    let journal = Journal::at(draft.clone())?;
    journal.with(|database| database.execute_batch("PRAGMA synchronous = OFF"))?;
    journal
        .migrated_from(0)?
        .with(|database| database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)"))?;
    let synced = fs::File::open(&draft).and_then(|file| file.sync_all());
    synced.and_then(|()| fs::rename(draft, path)).doing("create", path)
}

fn explain(path: &Path, error: &rusqlite::Error) -> Error {
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "free some disk space, then run `gainsay resume`"
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::DatabaseBusy) => {
            "GAINSAY_STATE_DIR stores runs in another folder"
        }
        _ => DAMAGED,
    };
    unusable(path, error, hint)
}

fn unusable(path: &Path, why: &dyn Display, hint: &str) -> Error {
    let message = format!("cannot use the database of runs {}: {why}", path.display());
    Error::new(ErrorKind::Journal, message).with_hint(hint)
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

/// Reads a column of JSON. SQL's null is read as JSON's.
fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null")).map_err(
        |error| {
            rusqlite::Error::FromSqlConversionFailure(
                column,
                rusqlite::types::Type::Text,
                error.into(),
            )
        },
    )
}
