//! Tokens, and what they cost.

use std::ops::{Add, AddAssign};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};

/// What an estimate takes one answer to need, with its reasoning.
pub const USUAL_ANSWER_TOKENS: u64 = 4000;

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

/// What a request or a call used, as far as the back end says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spent {
    /// With those that were read from the cache, or written to it.
    pub input_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    /// With those of reasoning.
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

/// About how many tokens a prompt of this size has. Code takes more than prose.
pub fn expected_tokens(bytes: usize) -> u64 {
    bytes as u64 * 2 / 7
}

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

    fn of_cached(&self, tokens: u64) -> f64 {
        self.cached.unwrap_or(self.input).for_tokens(tokens)
    }

    fn of_cache_write(&self, tokens: u64) -> f64 {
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

impl Spent {
    /// With its cost, where the back end gave none and the price is known.
    pub fn priced(self, price: Option<&Price>) -> Self {
        let by_price = || {
            let (price, input, output) = (price?, self.input_tokens?, self.output_tokens?);
            let cached = self.cached_tokens.unwrap_or(0);
            let written = self.cache_write_tokens.unwrap_or(0);
            let plain = input.saturating_sub(cached).saturating_sub(written);
            let cache = price.of_cached(cached) + price.of_cache_write(written);
            Some(price.of_input(plain) + cache + price.of_output(output))
        };
        Self { cost_usd: self.cost_usd.or_else(by_price), ..self }
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = sum([self.input_tokens, more.input_tokens]);
        self.cached_tokens = sum([self.cached_tokens, more.cached_tokens]);
        self.cache_write_tokens = sum([self.cache_write_tokens, more.cache_write_tokens]);
        self.output_tokens = sum([self.output_tokens, more.output_tokens]);
        self.cost_usd = [self.cost_usd, more.cost_usd].into_iter().flatten().reduce(Add::add);
    }
}

/// The sum of the counts that are given, if any is.
pub(super) fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_token_has_its_price_and_a_stated_cost_wins() {
        let price: Price = toml::from_str("input = 4\noutput = 20\ncached = 1").unwrap();
        let spent = Spent {
            input_tokens: Some(6_000_000),
            cached_tokens: Some(3_000_000),
            cache_write_tokens: Some(2_000_000),
            output_tokens: Some(500_000),
            cost_usd: None,
        };
        assert_eq!(spent.priced(Some(&price)).cost_usd, Some(4.0 + 3.0 + 10.0 + 10.0));
        assert_eq!(spent.priced(None).cost_usd, None);
        assert_eq!(Spent::default().priced(Some(&price)).cost_usd, None);
        assert_eq!(Spent { cost_usd: Some(1.0), ..spent }.priced(Some(&price)).cost_usd, Some(1.0));
    }

    #[test]
    fn price_that_would_defeat_a_cap_is_refused() {
        for input in ["-1", "nan", "inf"] {
            let error = toml::from_str::<Price>(&format!("input = {input}\noutput = 1"));
            assert!(error.unwrap_err().to_string().contains("0 or more"), "{input}");
        }
    }
}
