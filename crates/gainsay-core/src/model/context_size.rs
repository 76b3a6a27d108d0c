//! How much of a change fits into a model's context.

use super::Profile;
use crate::base::error::{Error, Result};

/// How a model's context is shared out, in tokens.
#[derive(Clone, Copy, Debug)]
pub(super) struct ContextSize {
    pub context: u64,
    pub output: u64,
}

impl ContextSize {
    /// Dense code has about this many bytes in a token.
    pub const BYTES_PER_TOKEN: u64 = 3;
    const SMALLEST_CONTEXT: u64 = 8000;
    const USUAL_OUTPUT: u64 = 32_000;
    /// The rules, the schema and the task.
    const FIXED_BYTES: u64 = 16_000;
    const SMALLEST_PACKET: usize = 2000;

    pub fn new(name: &str, context: u64, output: Option<u64>) -> Result<Self> {
        let usual = Self::USUAL_OUTPUT.min(context / 4);
        let output = output.unwrap_or(usual);
        if context < Self::SMALLEST_CONTEXT {
            let message = format!(
                "{name} has a context of {context} tokens, and a review needs {} or more",
                Self::SMALLEST_CONTEXT
            );
            return Err(Error::input(message).with_hint(format!(
                "give its server a larger one, or correct \"{name}\" under [context]"
            )));
        }
        if !(1..=context / 2).contains(&output) {
            let message = format!("the output limit of {name} must be from 1 to {}", context / 2);
            return Err(Error::input(message).with_hint("that is half of its [context]"));
        }
        Ok(Self { context, output })
    }

    /// The packet gets three fifths of what is free. The rest is for findings and look-ups.
    pub fn packet_bytes(self) -> usize {
        let prompt = (self.context - self.output).saturating_mul(Self::BYTES_PER_TOKEN);
        let share = prompt.saturating_sub(Self::FIXED_BYTES) / 5 * 3;
        (share as usize).clamp(Self::SMALLEST_PACKET, Profile::FULL_PACKET)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packet_grows_with_the_context_up_to_a_full_one() {
        let packet =
            |context| ContextSize::new("m", context, None).map(ContextSize::packet_bytes).ok();
        assert_eq!(
            [4096, 8192, 32_768, 200_000, u64::MAX].map(packet),
            [None, Some(2000), Some(34_635), Some(250_000), Some(250_000)]
        );
    }
}
