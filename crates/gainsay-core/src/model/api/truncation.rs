//! Tells from a server's own count whether it dropped part of a prompt.

use crate::base::text;

/// No server has a smaller context. A lower count of tokens is not a real count.
const SMALLEST_CONTEXT: u64 = 2000;

/// How much text a server has been sent.
#[derive(Clone, Copy, Default)]
pub struct PromptSize {
    pub bytes: usize,
    /// Whatever the tokenizer, nearly every word takes a token or more.
    words: u64,
}

impl PromptSize {
    pub fn add(&mut self, text: &str) {
        let words = text::words(text);
        self.bytes += text.len();
        self.words += words.count() as u64;
    }

    pub fn was_truncated_to(self, counted: u64) -> bool {
        // A cut prompt fills a context, or half of one, and those come in powers of two.
        let fills_a_context =
            (counted.saturating_sub(2)..=counted.saturating_add(2)).any(u64::is_power_of_two);
        let too_few = counted < self.words * 9 / 10;
        counted >= SMALLEST_CONTEXT
            && (too_few || fills_a_context && counted < self.bytes as u64 / 4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn count_that_is_too_low_for_the_text_shows_a_cut() {
        let mut size = PromptSize::default();
        size.add(&"                return total_price(items)\n".repeat(1000));
        let cut = |counted| size.was_truncated_to(counted);
        assert_eq!([2500, 4096, 8191].map(cut), [true; 3]);
        assert_eq!([0, 7000, 16_384, u64::MAX].map(cut), [false; 4]);
    }
}
