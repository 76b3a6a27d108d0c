//! The journal: runs, and every effect that they paid for, in SQLite.
//!
//! Each write is its own transaction, so whatever has arrived survives any interruption.

mod dismissals;
mod effects;
mod runs;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use effects::PendingRequest;
pub use runs::StoredRun;

use crate::error::{Error, ErrorKind, IoContext, Result};

/// Entry `n` takes a journal from version `n` to the next. A released entry never changes.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

pub struct Journal {
    connection: Mutex<Connection>,
    path: PathBuf,
}

impl Journal {
    pub fn open(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        // SQLite does not wait for another process that is switching to its write-ahead log.
        let _opening =
            File::open(folder).and_then(|it| it.lock().map(|()| it)).doing("lock", folder)?;
        Self::at(folder.join("journal.sqlite"))
    }

    /// A journal that is gone when it is dropped.
    pub fn in_memory() -> Result<Self> {
        Self::at(":memory:".into())
    }

    fn at(path: PathBuf) -> Result<Self> {
        let connection = Connection::open(&path).map_err(|error| explain(&path, &error))?;
        let journal = Self { connection: Mutex::new(connection), path };

        let version = journal.with(|database| {
            database.busy_timeout(Duration::from_secs(60))?;
            database.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))
        })?;
        let Some(migrations) = MIGRATIONS.get(version as usize..) else {
            let message = format!("{} was written by a newer gainsay", journal.path.display());
            return Err(Error::new(ErrorKind::Journal, message)
                .with_hint("upgrade gainsay, or set GAINSAY_STATE_DIR to another folder"));
        };
        journal.with(|database| {
            database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")?;
            // No write waits for the disk. A power cut may undo the last ones, and damages nothing.
            database.pragma_update(None, "synchronous", "NORMAL")?;
            for (migration, version) in migrations.iter().zip(version + 1..) {
                let transaction = database.transaction()?;
                transaction.execute_batch(migration)?;
                transaction.pragma_update(None, "user_version", version)?;
                transaction.commit()?;
            }
            Ok(())
        })?;
        Ok(journal)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = self.connection.lock().expect("no holder panics");
        work(&mut connection).map_err(|error| explain(&self.path, &error))
    }
}

/// Makes a folder for the user's eyes only, which git ignores should it lie in a working tree.
pub fn create_private_folder(folder: &Path) -> Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).doing("create", folder)?;
    if fs::read_dir(folder).doing("read", folder)?.next().is_none() {
        fs::write(folder.join(".gitignore"), "*\n").doing("write in", folder)?;
    }
    Ok(())
}

fn explain(path: &Path, error: &rusqlite::Error) -> Error {
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "free some disk space, then run `gainsay resume`"
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::DatabaseBusy) => {
            "GAINSAY_STATE_DIR puts the journal in another folder"
        }
        _ => "it seems damaged, and was left as it is; move it away to start a new one",
    };
    let message = format!("cannot use the journal {}: {error}", path.display());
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
