//! Amounts of money, and what a model costs.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Price {
    pub input: Dollars,
    pub output: Dollars,
    /// For input that is read from the cache. Without it, no discount is assumed.
    pub cached: Option<Dollars>,
    /// For input that is written to the cache. Without it, a quarter more than other input.
    pub cache_write: Option<Dollars>,
}

/// An amount that is neither negative nor infinite.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, schemars::JsonSchema)]
pub struct Dollars(#[schemars(range(min = 0))] f64);

impl Price {
    pub fn of_input(&self, tokens: u64) -> f64 {
        self.input.for_tokens(tokens)
    }

    pub fn of_output(&self, tokens: u64) -> f64 {
        self.output.for_tokens(tokens)
    }

    /// The most that input can cost, whatever the cache does with it.
    pub fn of_input_at_most(&self, tokens: u64) -> f64 {
        self.of_input(tokens).max(self.of_cache_write(tokens)).max(self.of_cached(tokens))
    }

    pub fn of_cached(&self, tokens: u64) -> f64 {
        self.cached.unwrap_or(self.input).for_tokens(tokens)
    }

    pub fn of_cache_write(&self, tokens: u64) -> f64 {
        self.cache_write.unwrap_or(Dollars(self.input.0 * 1.25)).for_tokens(tokens)
    }
}

impl Dollars {
    pub(crate) fn less(self, spent: f64) -> Self {
        Self((self.0 - spent).max(0.0))
    }

    /// The amount.
    pub fn get(self) -> f64 {
        self.0
    }

    /// Nothing, if the amount is negative or not finite.
    pub fn new(amount: f64) -> Option<Self> {
        (amount.is_finite() && amount >= 0.0).then_some(Self(amount))
    }

    fn for_tokens(self, tokens: u64) -> f64 {
        self.0 * tokens as f64 / 1e6
    }
}

const NOT_DOLLARS: &str = "it must be a number of dollars, 0 or more";

impl FromStr for Dollars {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().trim_start_matches('$').parse().ok().and_then(Self::new).ok_or(NOT_DOLLARS)
    }
}

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(f64::deserialize(deserializer)?).ok_or_else(|| de::Error::custom(NOT_DOLLARS))
    }
}
