//! The git directories that runs get. Each is made when it is first needed, and kept in the cache.

use std::io;
use std::sync::{Arc, OnceLock};

use crate::base::cache::{Cache, Entry};
use crate::base::digest;
use crate::base::error::Result;
use crate::domain::change::Side;
use crate::git::{HistoryCopy, HistoryFiles};
use crate::sandbox::History;
use crate::snapshot::Snapshot;

pub struct Histories {
    snapshot: Arc<Snapshot>,
    base: SideHistory,
    head: SideHistory,
    for_scripts: OnceLock<Option<Entry>>,
}

#[derive(Default)]
struct SideHistory {
    /// They are absent if the side is no commit of a repository.
    tags: Option<String>,
    copy: OnceLock<Option<Entry>>,
}

impl Histories {
    pub fn of(snapshot: Arc<Snapshot>) -> Result<Self> {
        let repository = &snapshot.repository;
        let of = |side| -> Result<_> {
            let commit = snapshot.pinned.commit(side);
            let is_commit = !repository.is_plain_folder && commit != repository.empty_tree;
            let tags = is_commit.then(|| repository.tags_within(commit)).transpose()?;
            Ok(SideHistory { tags, ..SideHistory::default() })
        };
        let (base, head) = (of(Side::Base)?, of(Side::Head)?);
        Ok(Self { snapshot, base, head, for_scripts: OnceLock::new() })
    }

    pub fn tags(&self, side: Side) -> &str {
        self.side(side).tags.as_deref().unwrap_or_default()
    }

    /// A side's own history. The head's holds only what the base's does not.
    pub fn own(&self, side: Side, cache: &Cache) -> Option<History> {
        let base = self.snapshot.pinned.commit(Side::Base);
        let repository = &self.snapshot.repository;
        let mut objects = Vec::new();
        if side == Side::Head {
            objects.extend(self.own(Side::Base, cache).into_iter().flat_map(|it| it.objects));
        }
        let entry = self.side(side).copy.get_or_init(|| {
            let beside = objects.first().map(|folder| (base, folder.clone()));
            let files = if self.snapshot.has_masked_files() {
                HistoryFiles::None
            } else if repository.has_small_history() {
                HistoryFiles::All
            } else {
                HistoryFiles::OfTheTip
            };
            let hides_changes = files == HistoryFiles::None;
            self.make(HistoryCopy { beside, files, hides_changes, ..self.plain(side)? }, cache)
        });
        Some(history(entry.as_ref()?, objects))
    }

    /// The base's history, so that a script cannot tell the sides apart by it. It has no older
    /// files, since a script could print a secret that was deleted long ago.
    ///
    /// In a masked copy a script gets none, since a commit's message may hold a secret too.
    pub fn for_scripts(&self, cache: &Cache) -> Option<History> {
        if self.snapshot.is_masked_copy() {
            return None;
        }
        let entry = self.for_scripts.get_or_init(|| {
            let copy = self.plain(Side::Base).or_else(|| self.plain(Side::Head))?;
            self.make(HistoryCopy { hides_changes: true, ..copy }, cache)
        });
        Some(history(entry.as_ref()?, Vec::new()))
    }

    fn side(&self, side: Side) -> &SideHistory {
        if side == Side::Base { &self.base } else { &self.head }
    }

    fn plain(&self, side: Side) -> Option<HistoryCopy<'_>> {
        let (tip, tags) = (self.snapshot.pinned.commit(side), self.side(side).tags.as_deref()?);
        Some(HistoryCopy {
            tip,
            tags,
            files: HistoryFiles::OfTheTip,
            hides_changes: false,
            beside: None,
        })
    }

    /// A run can do without one. A test that cannot then says so.
    fn make(&self, copy: HistoryCopy<'_>, cache: &Cache) -> Option<Entry> {
        let repository = &self.snapshot.repository;
        let key = format!(
            "history-{}",
            &digest([format!("{:?}", (&copy, repository.is_shallow()))])[..24]
        );
        let fill = |draft: &Entry| {
            let copied =
                repository.copy_history(&copy, &draft.contents(), &cache.contents_of(&key));
            copied.map_err(io::Error::other)
        };
        cache
            .open_or_fill(&key, fill)
            .inspect_err(|error| tracing::warn!(%error, "no history"))
            .ok()
    }
}

fn history(entry: &Entry, mut objects: Vec<std::path::PathBuf>) -> History {
    objects.push(entry.contents().join("objects"));
    History { git_folder: entry.contents().join("git"), objects }
}
