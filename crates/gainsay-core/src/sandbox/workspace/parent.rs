//! Finds the workspace that a new one starts from.
//!
//! A build runs the commit's code, and can leave anything behind. So what it made goes only to a
//! commit that is trusted no more: from a base to what descends from it, and from a head to the
//! next head of the same branch.

use std::mem::discriminant;

use super::record::{self, RECORD, Record, WRITTEN, WrittenFiles};
use crate::base::cache::Entry;
use crate::sandbox::source::{Role, Source};
use crate::sandbox::state::SandboxState;

/// How many of the latest workspaces are considered. Each may cost a call of git.
const MOST_CANDIDATES: usize = 12;

pub struct Parent {
    pub entry: Entry,
    pub record: Record,
    pub written: WrittenFiles,
    /// Whether it has left the cache, and becomes the new workspace. Otherwise it is only read.
    pub is_taken: bool,
}

/// `family` starts the keys of all workspaces of this checkout that have the same tools.
pub fn nearest(shared: &SandboxState, source: &dyn Source, family: &str) -> Option<Parent> {
    let (cache, role) = (&shared.cache, &source.origin().role);
    let keys = cache.keys(family).into_iter().take(MOST_CANDIDATES);
    let mut candidates: Vec<(String, Record)> = keys
        .filter_map(|key| {
            Some((key.clone(), serde_json::from_slice(&cache.peek(&key, RECORD)?).ok()?))
        })
        .collect();
    candidates.sort_by_key(|(_, record)| record.origin.role != *role);

    let is_built = super::prepare::is_built(source);
    candidates.into_iter().find_map(|(key, record)| {
        let theirs = &record.origin.role;
        let (entry, is_taken) = if !is_built {
            // Only the commit's files are kept, and each is checked, so whose they were is no matter.
            let is_alike = discriminant(theirs) == discriminant(role) && record.builds.is_empty();
            (is_alike.then(|| cache.take(&key))??, true)
        } else if is_trusted(&record, source) {
            // A base may still serve other branches.
            let is_spent = *theirs != Role::Base && shared.backend.has_namespaces();
            let taken = is_spent.then(|| cache.take(&key)).flatten().map(|entry| (entry, true));
            taken.or_else(|| Some((cache.open(&key)?, false)))?
        } else {
            return None;
        };
        let written = record::read(&entry, WRITTEN)?;
        Some(Parent { entry, record, written, is_taken })
    })
}

fn is_trusted(parent: &Record, source: &dyn Source) -> bool {
    let is_ancestor = || source.descends_from(&parent.origin.commit);
    match (&parent.origin.role, &source.origin().role) {
        (Role::Base, _) | (Role::Head(None), Role::Head(None)) => is_ancestor(),
        (Role::Head(theirs), Role::Head(ours)) => theirs == ours && !parent.has_failed_build(),
        _ => false,
    }
}
