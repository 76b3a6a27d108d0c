//! Adds up what calls spend, and keeps the sum under `--max-cost`.
//!
//! As with a card payment, the most that a request can cost is held before it is sent and settled
//! afterwards. So requests that run side by side cannot pass the cap together.

use std::sync::{Mutex, MutexGuard};

use tokio::sync::Notify;

use super::Spent;

pub struct Meter {
    cap: Option<f64>,
    books: Mutex<Books>,
    hold_ended: Notify,
}

#[derive(Default)]
struct Books {
    spent: Spent,
    /// Whether something was spent whose cost is not known.
    has_unknown: bool,
    /// What counts against the cap: costs, and the whole hold where a cost is not known.
    charged: f64,
    holds: Vec<f64>,
    dearest: f64,
}

/// Money that is set aside for one request. If it is dropped, the request's cost is unknown.
pub struct Hold<'a> {
    meter: &'a Meter,
    usd: f64,
    spent: Option<Spent>,
}

impl Meter {
    pub fn new(cap: Option<f64>) -> Self {
        Self { cap, books: Mutex::default(), hold_ended: Notify::new() }
    }

    /// Holds `most`, or else all that is left once the other holds have ended, if that is `least`.
    pub async fn hold(&self, least: f64, most: f64) -> Option<Hold<'_>> {
        self.hold_if(most, |left, _| left >= least).await
    }

    /// Holds all that is left, for a call that cannot be bounded, unless it is likely to cost more.
    pub async fn hold_the_rest(&self, expected: f64) -> Option<Hold<'_>> {
        let is_enough = |left: f64, dearest| left > 0.0 && left >= expected.max(dearest);
        self.hold_if(f64::INFINITY, is_enough).await
    }

    /// All that was spent, and whether its cost is the whole cost.
    pub fn total(&self) -> (Spent, bool) {
        let books = self.books();
        (books.spent, !books.has_unknown)
    }

    async fn hold_if(&self, most: f64, is_enough: impl Fn(f64, f64) -> bool) -> Option<Hold<'_>> {
        let Some(cap) = self.cap else { return Some(Hold { meter: self, usd: 0.0, spent: None }) };
        loop {
            let hold_ended = self.hold_ended.notified();
            {
                let mut books = self.books();
                let left = cap - books.charged - books.holds.iter().sum::<f64>();
                if left >= most || books.holds.is_empty() {
                    let usd = is_enough(left, books.dearest).then(|| left.min(most))?;
                    books.holds.push(usd);
                    return Some(Hold { meter: self, usd, spent: None });
                }
            }
            hold_ended.await;
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().expect("no holder panics")
    }
}

impl Hold<'_> {
    /// What the request may cost, if there is a cap.
    pub fn allowance(&self) -> Option<f64> {
        self.meter.cap.map(|_| self.usd)
    }

    pub fn settle(mut self, spent: Spent) {
        self.spent = Some(spent);
    }

    /// The request was turned away, which costs nothing.
    pub fn release(self) {
        self.end(|_| ());
        std::mem::forget(self);
    }

    fn end(&self, enter: impl FnOnce(&mut Books)) {
        let mut books = self.meter.books();
        if let Some(index) = books.holds.iter().position(|&usd| usd == self.usd) {
            books.holds.swap_remove(index);
        }
        enter(&mut books);
        self.meter.hold_ended.notify_waiters();
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let spent = self.spent.unwrap_or_default();
        self.end(|books| {
            books.spent += spent;
            books.has_unknown |= spent.cost_usd.is_none();
            books.charged += spent.cost_usd.unwrap_or(self.usd);
            books.dearest = books.dearest.max(spent.cost_usd.unwrap_or(0.0));
        });
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    fn costing(usd: f64) -> Spent {
        Spent { cost_usd: Some(usd), ..Spent::default() }
    }

    #[tokio::test]
    async fn unknown_cost_uses_up_its_hold_and_a_refused_request_does_not() {
        let meter = Meter::new(Some(3.0));
        meter.hold(3.0, 3.0).await.unwrap().release();
        meter.hold(1.0, 3.0).await.unwrap().settle(costing(0.5));
        assert_eq!(meter.total(), (costing(0.5), true));
        drop(meter.hold(2.0, 2.0).await.unwrap());
        assert_eq!(meter.total(), (costing(0.5), false));
        assert_eq!(meter.hold(0.1, 9.0).await.unwrap().allowance(), Some(0.5));
    }

    #[tokio::test]
    async fn unbounded_call_does_not_start_with_less_than_an_earlier_one_took() {
        let meter = Meter::new(Some(3.0));
        meter.hold_the_rest(0.0).await.unwrap().settle(costing(2.0));
        assert!(meter.hold_the_rest(0.0).await.is_none());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn parallel_requests_stay_under_the_cap_and_only_what_cannot_fit_is_refused(
            cap in 0..40u8,
            requests in prop::collection::vec((1..9u8, 0..9u8, 0..4usize), 0..12),
        ) {
            let meter = &Meter::new(Some(cap.into()));
            let lanes = requests.iter().map(|&(most, cost, delay)| async move {
                let Some(hold) = meter.hold(most.into(), most.into()).await else { return Some(most) };
                for _ in 0..delay {
                    tokio::task::yield_now().await;
                }
                hold.settle(costing(cost.min(most).into()));
                None
            });
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            let refused = runtime.block_on(join_all(lanes));
            let left = f64::from(cap) - meter.total().0.cost_usd.unwrap_or(0.0);
            prop_assert!(left >= 0.0);
            prop_assert!(refused.into_iter().flatten().all(|most| f64::from(most) > left));
        }
    }
}
