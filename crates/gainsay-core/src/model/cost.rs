//! Tokens, and what they cost.

use std::ops::{Add, AddAssign};

use crate::settings::Price;

/// The tokens that an estimate assumes for one answer, reasoning included.
pub const USUAL_ANSWER_TOKENS: u64 = 4000;

/// What a request or a call used, as far as the back end says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spent {
    /// This includes the tokens that were read from the cache or written to it.
    pub input_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    /// This includes the tokens of reasoning.
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

/// About how many tokens a prompt of this size has. Code takes more than prose.
pub fn expected_tokens(bytes: usize) -> u64 {
    bytes as u64 * 2 / 7
}

impl Spent {
    /// Fills in the cost, if the back end gave none and the price is known.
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
