//! What each invocation spent on a review. A report knows only of the last one.

use serde::{Deserialize, Serialize};

use super::results::Cost;
use crate::base::error::Result;
use crate::domain::report::Usage;
use crate::engine::journal::Journal;

/// The entries of one run. An invocation that was killed has none.
pub struct Ledger<'a> {
    journal: &'a Journal,
    run: String,
    entries: Vec<LedgerEntry>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct LedgerEntry {
    pub seconds: f64,
    /// Empty if the review did not get to its report.
    pub usage: Usage,
    /// The size of the prompts of all answered requests, reused ones included.
    pub prompt_bytes: u64,
    /// How many requests it left to the host.
    pub pending: usize,
    /// The files that the clone lacked.
    pub absent: Vec<String>,
}

impl<'a> Ledger<'a> {
    pub fn open(journal: &'a Journal, run: &str) -> Result<Self> {
        let entries = (0..).map_while(|number| journal.effect(run, &key(number)).transpose());
        Ok(Self { entries: entries.collect::<Result<_>>()?, journal, run: run.to_owned() })
    }

    pub fn add(&self, entry: &LedgerEntry) -> Result<()> {
        // Another process may have taken a number meanwhile.
        let mut number = self.entries.len();
        while !self.journal.record(&self.run, &key(number), entry)? {
            number += 1;
        }
        Ok(())
    }

    pub fn last(&self) -> Option<&LedgerEntry> {
        self.entries.last()
    }

    /// `last` is the usage in the report, whose invocation made or reused every call of the run.
    pub fn cost(&self, last: Usage) -> Cost {
        let calls = last.calls + last.reused;
        let paying =
            || self.entries.iter().map(|entry| entry.usage).filter(|usage| usage.calls > 0);
        let is_whole = paying().map(|usage| usage.calls).sum::<u32>() >= calls;
        let tokens = |part: fn(Usage) -> _| paying().map(part).sum::<Option<u64>>();
        let dollars = paying().try_fold(0.0, |sum, usage| Some(sum + usage.cost_usd?));
        Cost {
            calls,
            prompt_bytes: self.last().map_or(0, |entry| entry.prompt_bytes),
            input_tokens: tokens(|usage| usage.input_tokens).filter(|_| is_whole),
            output_tokens: tokens(|usage| usage.output_tokens).filter(|_| is_whole),
            cost_usd: dollars.filter(|_| is_whole),
            seconds: self.entries.iter().map(|entry| entry.seconds).sum(),
        }
    }
}

fn key(number: usize) -> String {
    format!("ledger-{number}")
}
