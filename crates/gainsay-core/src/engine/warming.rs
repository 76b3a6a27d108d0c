//! Lets the first call with some prompt prefix fill the provider's cache before the others start.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

use tokio::sync::Semaphore;

use crate::domain::digest;
use crate::model::{Profile, Request};

/// Each semaphore has no permit, and is closed to let the waiting calls go.
#[derive(Default)]
pub(super) struct Warming(Mutex<HashMap<String, Arc<Semaphore>>>);

/// Others may be waiting for this call. They go on when it is dropped, at the latest.
pub(super) struct Turn(Option<Arc<Semaphore>>);

impl Warming {
    pub async fn turn(&self, profile: &Profile, request: &Request) -> Turn {
        if !profile.caches_prefix {
            return Turn(None);
        }
        // Providers put the schema before the prompt, so each step has a cache of its own.
        let prefix = digest([&profile.name, &request.step.to_string(), &request.shared]);
        let first = match self.0.lock().expect("no holder panics").entry(prefix) {
            Entry::Vacant(entry) => {
                return Turn(Some(entry.insert(Semaphore::new(0).into()).clone()));
            }
            Entry::Occupied(entry) => Arc::clone(entry.get()),
        };
        let _closed = first.acquire().await;
        Turn(None)
    }
}

impl Turn {
    pub fn warmed(&self) {
        self.0.iter().for_each(|waiting| waiting.close());
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.warmed();
    }
}
