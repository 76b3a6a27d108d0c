//! Counts what an invocation spends, and refuses the call that would pass a cap.

use std::ops::Add;
use std::sync::Mutex;

use super::Limits;
use crate::domain::report::Usage;
use crate::model::Spent;

pub(super) struct Budget {
    max_calls: Option<u32>,
    usage: Mutex<Usage>,
}

impl Budget {
    pub fn new(limits: &Limits) -> Self {
        Self { max_calls: limits.max_calls, usage: Mutex::default() }
    }

    /// Counts a call that is about to be made, or says which cap forbids it.
    pub fn admit(&self) -> Result<(), String> {
        let mut usage = self.usage.lock().expect("no holder panics");
        if let Some(cap) = self.max_calls.filter(|&cap| usage.calls >= cap) {
            return Err(format!(
                "--max-calls {cap} was reached; `gainsay resume` goes on from here"
            ));
        }
        usage.calls += 1;
        Ok(())
    }

    pub fn charge(&self, spent: Spent) {
        let mut usage = self.usage.lock().expect("no holder panics");
        add(&mut usage.input_tokens, spent.input_tokens);
        add(&mut usage.cached_tokens, spent.cached_tokens);
        add(&mut usage.output_tokens, spent.output_tokens);
        add(&mut usage.cost_usd, spent.cost_usd);
    }

    pub fn count_reuse(&self) {
        self.usage.lock().expect("no holder panics").reused += 1;
    }

    pub fn usage(&self) -> Usage {
        *self.usage.lock().expect("no holder panics")
    }
}

fn add<T: Add<Output = T> + Default + Copy>(total: &mut Option<T>, more: Option<T>) {
    if let Some(more) = more {
        *total = Some(total.unwrap_or_default() + more);
    }
}
