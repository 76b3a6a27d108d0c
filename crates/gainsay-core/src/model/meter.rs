//! Adds up what calls spend, and keeps the sum under `--max-cost`.
//!
//! The most that a request can cost is reserved before it is sent, and replaced by its real cost
//! afterwards. So requests that run in parallel cannot pass the cap together.

use std::sync::{Mutex, MutexGuard};

use tokio::sync::Notify;

use super::Spent;

pub struct Meter {
    cap: Option<f64>,
    totals: Mutex<Totals>,
    reservation_ended: Notify,
}

#[derive(Default)]
struct Totals {
    spent: Spent,
    /// Whether something was spent whose cost is not known.
    has_unknown: bool,
    /// What counts against the cap: costs, and the whole reservation where a cost is not known.
    charged: f64,
    reservations: Vec<f64>,
    /// The cost of the most expensive request so far.
    highest_cost: f64,
}

/// Money that is set aside for one request. If it is dropped, the request's cost is unknown.
pub struct Reservation<'a> {
    meter: &'a Meter,
    usd: f64,
    spent: Option<Spent>,
}

impl Meter {
    pub fn new(cap: Option<f64>) -> Self {
        Self { cap, totals: Mutex::default(), reservation_ended: Notify::new() }
    }

    /// Reserves `most`. If less is left, it waits for the other reservations to end, and then
    /// reserves what is left, provided that this is `least` or more.
    pub async fn reserve(&self, least: f64, most: f64) -> Option<Reservation<'_>> {
        self.reserve_if(most, |left, _| left >= least).await
    }

    /// Reserves all that is left for a call with no bound on its cost, unless it is likely to cost more.
    pub async fn reserve_the_rest(&self, expected: f64) -> Option<Reservation<'_>> {
        let is_enough = |left: f64, highest_cost| left > 0.0 && left >= expected.max(highest_cost);
        self.reserve_if(f64::INFINITY, is_enough).await
    }

    /// All that was spent, and whether its cost is the whole cost.
    pub fn total(&self) -> (Spent, bool) {
        let totals = self.totals();
        (totals.spent, !totals.has_unknown)
    }

    async fn reserve_if(
        &self,
        most: f64,
        is_enough: impl Fn(f64, f64) -> bool,
    ) -> Option<Reservation<'_>> {
        let Some(cap) = self.cap else {
            return Some(Reservation { meter: self, usd: 0.0, spent: None });
        };
        loop {
            let reservation_ended = self.reservation_ended.notified();
            {
                let mut totals = self.totals();
                let left = cap - totals.charged - totals.reservations.iter().sum::<f64>();
                if left >= most || totals.reservations.is_empty() {
                    let usd = is_enough(left, totals.highest_cost).then(|| left.min(most))?;
                    totals.reservations.push(usd);
                    return Some(Reservation { meter: self, usd, spent: None });
                }
            }
            reservation_ended.await;
        }
    }

    fn totals(&self) -> MutexGuard<'_, Totals> {
        self.totals.lock().expect("no holder panics")
    }
}

impl Reservation<'_> {
    /// What the request may cost, if there is a cap.
    pub fn allowance(&self) -> Option<f64> {
        self.meter.cap.map(|_| self.usd)
    }

    /// Replaces the reservation with what the request used.
    pub fn settle(mut self, spent: Spent) {
        self.spent = Some(spent);
    }

    /// Ends the reservation of a request that was refused, and so cost nothing.
    pub fn release(self) {
        self.end(|_| ());
        std::mem::forget(self);
    }

    fn end(&self, enter: impl FnOnce(&mut Totals)) {
        let mut totals = self.meter.totals();
        if let Some(index) = totals.reservations.iter().position(|&usd| usd == self.usd) {
            totals.reservations.swap_remove(index);
        }
        enter(&mut totals);
        self.meter.reservation_ended.notify_waiters();
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let spent = self.spent.unwrap_or_default();
        self.end(|totals| {
            totals.spent += spent;
            totals.has_unknown |= spent.cost_usd.is_none();
            totals.charged += spent.cost_usd.unwrap_or(self.usd);
            totals.highest_cost = totals.highest_cost.max(spent.cost_usd.unwrap_or(0.0));
        });
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;
    use proptest::prelude::*;

    use super::*;
    use crate::base::fuzz::seeded;

    fn costing(usd: f64) -> Spent {
        Spent { cost_usd: Some(usd), ..Spent::default() }
    }

    #[tokio::test]
    async fn unknown_cost_uses_up_its_reservation_and_a_refused_request_does_not() {
        let meter = Meter::new(Some(3.0));
        meter.reserve(3.0, 3.0).await.unwrap().release();
        meter.reserve(1.0, 3.0).await.unwrap().settle(costing(0.5));
        assert_eq!(meter.total(), (costing(0.5), true));
        drop(meter.reserve(2.0, 2.0).await.unwrap());
        assert_eq!(meter.total(), (costing(0.5), false));
        assert_eq!(meter.reserve(0.1, 9.0).await.unwrap().allowance(), Some(0.5));
    }

    #[tokio::test]
    async fn unbounded_call_does_not_start_with_less_than_an_earlier_one_took() {
        let meter = Meter::new(Some(3.0));
        meter.reserve_the_rest(0.0).await.unwrap().settle(costing(2.0));
        assert!(meter.reserve_the_rest(0.0).await.is_none());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn parallel_requests_stay_under_the_cap_and_only_what_cannot_fit_is_refused(
            cap in 0..40u8,
            requests in prop::collection::vec((1..9u8, 0..9u8, 0..4usize), 0..12),
        ) {
            let meter = &Meter::new(Some(cap.into()));
            let tasks = requests.iter().map(|&(most, cost, delay)| async move {
                let Some(reservation) = meter.reserve(most.into(), most.into()).await else { return Some(most) };
                for _ in 0..delay {
                    tokio::task::yield_now().await;
                }
                reservation.settle(costing(cost.min(most).into()));
                None
            });
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            let refused = runtime.block_on(join_all(tasks));
            let left = f64::from(cap) - meter.total().0.cost_usd.unwrap_or(0.0);
            prop_assert!(left >= 0.0);
            prop_assert!(refused.into_iter().flatten().all(|most| f64::from(most) > left));
        }
    }
}
