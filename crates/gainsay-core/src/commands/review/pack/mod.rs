//! Splits a change into packets that fit a model. Every changed line is in exactly one.

mod callers;
mod hunks;
mod listing;
mod lock_file;

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;

use self::callers::Callers;
pub use self::hunks::HunkStart;
use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::{Change, FileChange, Side, Treatment};
use crate::ecosystem;
use crate::snapshot::Snapshot;

#[derive(Default)]
pub struct Packet {
    pub sections: Vec<Section>,
    /// Its hunks of code. The first has the number 1.
    pub hunks: Vec<HunkStart>,
}

/// One file's rows, or as many of them as fit a packet.
pub struct Section {
    pub path: String,
    pub text: String,
}

impl Packet {
    pub fn paths(&self) -> impl Iterator<Item = &str> + Clone {
        self.sections.iter().map(|section| section.path.as_str())
    }

    pub fn bytes(&self) -> usize {
        self.sections.iter().map(|section| section.text.len()).sum()
    }
}

pub fn pack(snapshot: &Snapshot, change: &Change, packet_bytes: usize) -> Result<Vec<Packet>> {
    let callers = Callers::find(snapshot, change)?;
    let files = related_together(change);
    let parts = files.par_iter().map(|file| -> Result<_> {
        let (base, head) =
            (snapshot.side_of(file, Side::Base)?, snapshot.side_of(file, Side::Head)?);
        let rows = listing::rows(file, &base, &head) + &callers.rows(&file.path);
        Ok(split(&listing::heading(file, &base, &head), &rows, packet_bytes))
    });
    let parts: Vec<_> = parts.collect();

    let mut packets: Vec<Packet> = Vec::new();
    let mut room = 0;
    for (file, parts) in files.iter().zip(parts) {
        for mut text in parts? {
            if text.len() > room {
                packets.push(Packet::default());
                room = packet_bytes;
            }
            let packet = packets.last_mut().expect("the first section finds no room");
            if hunks::has_behaviour(&file.path) {
                text = hunks::number(&file.path, &text, &mut packet.hunks);
            }
            room = room.saturating_sub(text.len());
            packet.sections.push(Section { path: file.path.clone(), text });
        }
    }
    Ok(packets)
}

/// The files to read: documents first, as they say what is meant, and each test after its subject.
fn related_together(change: &Change) -> Vec<&FileChange> {
    let mut files: Vec<_> =
        change.files.iter().filter(|it| it.treatment == Treatment::Read).collect();
    let subjects =
        files.iter().filter(|file| paths::is_source(&file.path) && !ecosystem::is_test(&file.path));
    let subjects: HashMap<_, _> = subjects.map(|file| (stem(&file.path), &file.path)).collect();
    files.sort_by_cached_key(|file| {
        let is_test = ecosystem::is_test(&file.path);
        let subject = subjects.get(&stem(&file.path)).filter(|_| is_test).copied();
        (!paths::is_document(&file.path), subject.unwrap_or(&file.path), is_test)
    });
    files
}

/// What `src/_parser.py`, `test_parser.py` and `parser.spec.ts` have in common.
fn stem(path: &str) -> String {
    let name = paths::file_name(path).rsplit_once('.').map_or(path, |(name, _)| name);
    name.split(['_', '.', '-']).filter(|word| !matches!(*word, "test" | "tests" | "spec")).join("")
}

/// A file's rows under its heading, in parts of at most `limit` bytes.
fn split(heading: &str, rows: &str, limit: usize) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = format!("\n{heading}\n");
    for row in rows.split_inclusive('\n') {
        if part.len() + row.len() > limit {
            parts.push(std::mem::replace(&mut part, format!("\n{heading}, continued\n")));
        }
        part += row;
    }
    parts.push(part);
    parts
}
