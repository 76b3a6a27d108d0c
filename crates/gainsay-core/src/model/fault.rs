//! What a vendor's refusal means, and the way out of it.

use std::sync::LazyLock;

use regex::Regex;

use super::ModelError;
use crate::domain::text::squeeze;

/// A failure in the words of the program or the server.
#[derive(Debug, Default)]
pub struct Fault {
    /// The HTTP status, where it is known.
    pub status: Option<u16>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Login,
    Credit,
    NoSuchModel,
    PromptTooLong,
    /// A rate limit, or trouble at the server. It is the only one that waiting can mend.
    Busy,
    Other,
}

fn pattern(alternatives: &str) -> Regex {
    Regex::new(&format!("(?i){alternatives}")).expect("the patterns in this file are valid")
}

static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern("not logged in|api key not valid|api key expired|(log|sign) in again|run /login")
});
static CREDIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "insufficient.(quota|credit|balance)|credit balance|current quota|quota exceeded|\
         usage limit|spend(ing)? (limit|cap)|hit your .*limit|daily quota|per.?day",
    )
});
static TOO_LONG: LazyLock<Regex> = LazyLock::new(|| {
    pattern("context.(length|window|size)|prompt is too long|input token count|request too large")
});
static NO_MODEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern("model.{0,80}(not.found|does not exist|is not supported)|not a valid model")
});

impl Fault {
    pub fn new(status: Option<u64>, message: &str) -> Self {
        Self { status: status.and_then(|it| it.try_into().ok()), message: squeeze(message) }
    }

    pub fn cause(&self) -> Cause {
        let says = |pattern: &Regex| pattern.is_match(&self.message);
        match self.status.unwrap_or(0) {
            status if status == 402 || says(&CREDIT) => Cause::Credit,
            status if matches!(status, 401 | 403) || says(&LOGIN) => Cause::Login,
            status if status == 413 || says(&TOO_LONG) => Cause::PromptTooLong,
            status if status == 404 || says(&NO_MODEL) => Cause::NoSuchModel,
            408 | 429 | 500.. => Cause::Busy,
            _ => Cause::Other,
        }
    }

    /// `name` is the model's, and `login` says how to log in to it.
    ///
    /// The message is whole, since a key that was cut in two could no longer be masked.
    pub fn explain(&self, cause: Cause, name: &str, login: &str) -> ModelError {
        let status = self.status.map(|it| format!(" (HTTP {it})")).unwrap_or_default();
        let said = format!("{name} failed{status}: {}", self.message.trim_end_matches('.'));
        match cause {
            Cause::Login => ModelError::Unusable(format!("{said}; {login}")),
            Cause::Credit => ModelError::Unusable(format!(
                "{said}; add credit or wait for the quota, then run `gainsay resume`"
            )),
            Cause::NoSuchModel => ModelError::Unusable(format!(
                "{said}; check the model's name and the server's address"
            )),
            Cause::PromptTooLong => ModelError::Failed(format!("{said}; {}", set_context(name))),
            Cause::Busy => {
                ModelError::Failed(format!("{said}; run `gainsay resume` later, or lower --jobs"))
            }
            Cause::Other => ModelError::Failed(said),
        }
    }
}

/// The way out when a prompt does not fit.
pub fn set_context(name: &str) -> String {
    format!("for smaller packets, set \"{name}\" under [context] to the tokens that it can take")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_are_told_apart_by_status_and_words() {
        for (status, message, cause) in [
            (429, "Rate limit reached, try again in 2s", Cause::Busy),
            (529, "Overloaded", Cause::Busy),
            (429, "Out of funds (insufficient_quota)", Cause::Credit),
            (400, "Your credit balance is too low", Cause::Credit),
            (0, "You've hit your session limit", Cause::Credit),
            (400, "API key not valid", Cause::Login),
            (400, "prompt is too long: 210000 tokens", Cause::PromptTooLong),
            (500, "the input length exceeds the context length", Cause::PromptTooLong),
            (400, "The model `x` does not exist", Cause::NoSuchModel),
            (400, "messages: field required", Cause::Other),
        ] {
            assert_eq!(Fault::new(Some(status), message).cause(), cause, "{message}");
        }
    }
}
