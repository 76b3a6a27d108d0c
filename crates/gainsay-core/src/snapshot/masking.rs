//! Masks the files of a snapshot, with one placeholder for each secret on both sides.

#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use ring::rand::{SystemRandom, generate};
use tempfile::NamedTempFile;

use super::files::Snapshot;
use super::shown;
use crate::base::error::{IoContext, Result};
use crate::base::secrets;
use crate::base::secrets::{KnownSecrets, PlaceholderKey, Secret};
use crate::base::text::Text;
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::ecosystem;

const KEY_FILE: &str = "placeholder-key";

/// The line and the trace of each secret in a file, in order.
pub(super) type Traces = Arc<[(u32, String)]>;

/// The secrets in a file, by its grammar if there is one.
pub fn secrets_in(path: &str, text: &str, known: &KnownSecrets) -> Vec<Secret> {
    secrets::find_in_file(path, text, known, || ecosystem::literals(path, text))
}

/// A file as models get it.
pub(super) fn shown(path: &str, unmasked: &str, known: &KnownSecrets) -> String {
    shown::text(path, unmasked, |path, text| {
        let secrets = secrets_in(path, text, known);
        secrets::replace(text, &secrets, |value| known.placeholder(value)).into_owned()
    })
}

impl Snapshot {
    /// A text as models would get it if it were this file. A text that is no file has no path.
    pub fn masked(&self, path: &str, unmasked: &str) -> String {
        shown(path, unmasked, &self.secrets)
    }

    /// The values of the credential files, which are masked in every other file too.
    pub fn known_secrets(&self) -> &KnownSecrets {
        &self.secrets
    }

    /// The secrets that the code is likely to print: those of its settings, and of the change.
    pub fn secrets_in_use(&self) -> Result<KnownSecrets> {
        let id = |side, path: &str| self.listing(side).get(path).map(|entry| &entry.id);
        let is_changed = |path: &str| id(Side::Base, path) != id(Side::Head, path);
        self.learn(self.secrets.clone(), |path| is_changed(path) || secrets::may_configure(path))
    }

    pub(super) fn secrets_of_credential_files(&self) -> Result<KnownSecrets> {
        let key = self.repository.store_folder().map(placeholder_key).transpose()?;
        let known = key.map_or_else(KnownSecrets::default, KnownSecrets::tagged_by);
        self.learn(known, secrets::is_credential_file)
    }

    /// What tells the secrets at a place from any others that could stand there.
    pub(super) fn traces_at(&self, place: &Place) -> Result<String> {
        let file = (place.side, place.file.clone());
        let known = self.traces.lock().expect("no holder panics").get(&file).cloned();
        let traces = match known {
            Some(traces) => traces,
            None => {
                let text = Text::new(self.unmasked(place.side, &place.file)?.unwrap_or_default());
                let secrets = secrets_in(&place.file, text.as_str(), &self.secrets).into_iter();
                let trace = |Secret { bytes, .. }| {
                    (text.line_at(bytes.start), secrets::trace(&text.as_str()[bytes]))
                };
                let traces: Traces = secrets.map(trace).collect();
                self.traces.lock().expect("no holder panics").insert(file, Arc::clone(&traces));
                traces
            }
        };
        let from_place = &traces[traces.partition_point(|(line, _)| *line < place.line)..];
        let within = from_place.iter().take_while(|(line, _)| *line <= place.end_line);
        Ok(within.map(|(_, trace)| trace).join(" "))
    }

    fn learn(&self, mut known: KnownSecrets, from: impl Fn(&str) -> bool) -> Result<KnownSecrets> {
        let files = [Side::Base, Side::Head].into_iter().flat_map(|side| {
            self.listing(side).iter().map(move |(path, entry)| (side, path, &entry.id))
        });
        let files = files.filter(|(_, path, _)| from(path)).unique_by(|&(_, path, id)| (path, id));
        for (side, path, _) in files {
            let text = self.unmasked(side, path)?.unwrap_or_default();
            for secret in secrets_in(path, &text, &KnownSecrets::default()) {
                known.learn_found(&text, &secret);
            }
        }
        Ok(known)
    }
}

/// It is made once and lies beside the journal, so that a prompt is the same when a run resumes.
fn placeholder_key(folder: &Path) -> Result<PlaceholderKey> {
    let path = folder.join(KEY_FILE);
    let create = || {
        let random = generate::<[u8; 32]>(&SystemRandom::new());
        let random = random.map_err(|_| io::Error::other("the system gives no random bytes"))?;
        let mut draft = NamedTempFile::new_in(folder)?;
        draft.write_all(&random.expose())?;
        draft.as_file().sync_all()?;
        // Of two that start at once, both read the key of the first.
        draft.persist_noclobber(&path).map(drop).or_else(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => Ok(()),
            _ => Err(failure.error),
        })
    };
    if !path.exists() {
        create().doing("write", &path)?;
    }
    Ok(PlaceholderKey(blake3::hash(&fs::read(&path).doing("read", &path)?).into()))
}
