//! What `--dry-run` shows: the calls that a review makes whatever it finds.

use serde::Serialize;

/// The calls that a review makes whatever it finds, and what they should cost.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    pub packets: usize,
    pub calls: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Absent unless every model's price is known.
    pub cost_usd: Option<f64>,
    pub roles: Vec<PlannedCalls>,
}

/// The calls of one role.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlannedCalls {
    pub role: String,
    pub model: String,
    pub calls: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: Option<f64>,
}

impl Estimate {
    pub(crate) fn of(packets: usize, calls: Vec<PlannedCalls>) -> Self {
        let mut roles: Vec<PlannedCalls> = Vec::new();
        for more in calls {
            let Some(role) = roles.iter_mut().find(|role| role.role == more.role) else {
                roles.push(more);
                continue;
            };
            role.calls += more.calls;
            role.input_tokens += more.input_tokens;
            role.output_tokens += more.output_tokens;
            role.cost_usd = role.cost_usd.zip(more.cost_usd).map(|(sum, more)| sum + more);
        }
        Self {
            packets,
            calls: roles.iter().map(|it| it.calls).sum(),
            input_tokens: roles.iter().map(|it| it.input_tokens).sum(),
            output_tokens: roles.iter().map(|it| it.output_tokens).sum(),
            cost_usd: roles.iter().try_fold(0.0, |sum, role| Some(sum + role.cost_usd?)),
            roles,
        }
    }
}
