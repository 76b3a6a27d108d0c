//! Lets the first call with some prompt prefix fill the provider's cache before the others start.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

use tokio::sync::Semaphore;

use crate::base::digest;
use crate::model::{Profile, Request};

/// The prefixes that have been sent. Each has a semaphore with no permit, which is closed once the
/// prefix is cached.
#[derive(Default)]
pub(super) struct PromptCache(Mutex<HashMap<String, Arc<Semaphore>>>);

/// Held by a call that others may be waiting for. Dropping it lets them start.
pub(super) struct FirstCallGuard(Option<Arc<Semaphore>>);

impl PromptCache {
    /// Waits until the request's prefix is cached, unless this is the first call with it.
    pub async fn wait(&self, profile: &Profile, request: &Request) -> FirstCallGuard {
        if !profile.caches_prefix {
            return FirstCallGuard(None);
        }
        // Providers put the schema before the prompt, so each step has a cache of its own.
        let prefix = digest([&profile.name, &request.step.to_string(), &request.shared]);
        let first = match self.0.lock().expect("no holder panics").entry(prefix) {
            Entry::Vacant(entry) => {
                return FirstCallGuard(Some(entry.insert(Semaphore::new(0).into()).clone()));
            }
            Entry::Occupied(entry) => Arc::clone(entry.get()),
        };
        let _closed = first.acquire().await;
        FirstCallGuard(None)
    }
}

impl FirstCallGuard {
    pub fn release(&self) {
        self.0.iter().for_each(|waiting| waiting.close());
    }
}

impl Drop for FirstCallGuard {
    fn drop(&mut self) {
        self.release();
    }
}
