//! Counts what an invocation spends, and refuses the call that would pass a cap.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::NoAnswer;
use crate::domain::report::{Spending, Usage};
use crate::model::Meter;
use crate::settings::Limits;

pub struct Budget {
    pub meter: Meter,
    limits: Limits,
    calls: AtomicU32,
    reused: AtomicU32,
    /// What earlier invocations spent. It is reported, and counts against no cap.
    earlier: Option<Spending>,
}

impl Budget {
    pub fn new(limits: &Limits, earlier: Option<Spending>) -> Self {
        let meter = Meter::new(limits.max_cost);
        Self { meter, limits: limits.clone(), calls: 0.into(), reused: 0.into(), earlier }
    }

    /// Counts a call that is about to be made, or says which cap forbids it.
    pub fn count_call(&self) -> Result<(), NoAnswer> {
        let cap = self.limits.max_calls.unwrap_or(u32::MAX);
        let counted =
            self.calls.try_update(Relaxed, Relaxed, |calls| (calls < cap).then(|| calls + 1));
        let reached =
            || format!("--max-calls {cap} was reached; `gainsay resume` goes on from here");
        counted.map(drop).map_err(|_| NoAnswer::Budget(reached()))
    }

    /// Says that `--max-cost` stopped a call. Unless the call `began`, it is no longer counted.
    pub fn cost_cap_reached(&self, began: bool) -> NoAnswer {
        self.calls.fetch_sub(u32::from(!began), Relaxed);
        let cap = self.limits.max_cost.unwrap_or_default();
        let (_, is_whole) = self.meter.total();
        let since = if is_whole { "" } else { ", since the cost of a call is unknown" };
        NoAnswer::Budget(format!(
            "going on could pass --max-cost {cap}{since}; \
             `gainsay resume --max-cost USD` goes on from here"
        ))
    }

    pub fn count_reuse(&self) {
        self.reused.fetch_add(1, Relaxed);
    }

    pub fn usage(&self) -> Usage {
        let (spent, is_whole) = self.meter.total();
        Usage {
            calls: self.calls.load(Relaxed),
            reused: self.reused.load(Relaxed),
            input_tokens: spent.input_tokens,
            cached_tokens: spent.cached_tokens,
            output_tokens: spent.output_tokens,
            cost_usd: spent.cost_usd.filter(|_| is_whole),
            partial_cost_usd: spent.cost_usd.filter(|_| !is_whole),
            earlier: self.earlier,
        }
    }
}
