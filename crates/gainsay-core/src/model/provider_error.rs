//! Sorts the errors of providers and agent programs by their cause, and says what to do about each.

use std::sync::LazyLock;

use regex::Regex;

use super::ModelError;
use crate::base::text::{pattern, squeeze};

/// A failure in the words of the program or the server.
#[derive(Debug, Default)]
pub struct ProviderError {
    /// The HTTP status, where it is known.
    pub status: Option<u16>,
    pub message: String,
    /// The server's own name for the kind of failure, such as `insufficient_quota`.
    pub code: Option<String>,
    /// The field of the request that the server objects to.
    pub param: Option<String>,
}

/// Why a provider refused a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCause {
    Login,
    Credit,
    NoSuchModel,
    PromptTooLong,
    /// A content filter turned the prompt away.
    Filtered,
    /// A rate limit or an overloaded server. Only this cause is worth a retry.
    Busy,
    Other,
}

/// What the vendors' error codes mean. They outrank the status and the words.
const CODES: [(ErrorCause, &[&str]); 6] = [
    (ErrorCause::Login, &["authentication_error", "permission_error", "invalid_api_key"]),
    (ErrorCause::Credit, &["billing_error", "insufficient_quota"]),
    (ErrorCause::NoSuchModel, &["not_found_error", "model_not_found", "DeploymentNotFound"]),
    (ErrorCause::PromptTooLong, &["context_length_exceeded", "request_too_large"]),
    (
        ErrorCause::Filtered,
        &["content_filter", "content_policy_violation", "invalid_prompt", "bio_policy"],
    ),
    (ErrorCause::Busy, &["overloaded_error", "timeout_error"]),
];

/// These codes also stand for lasting failures, so they count only if there is no status.
const BUSY_CODES: [&str; 4] =
    ["api_error", "server_error", "rate_limit_error", "rate_limit_exceeded"];

pub fn any_case(alternatives: &str) -> Regex {
    pattern(&format!("(?i){alternatives}"))
}

static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    any_case(
        "not logged in|api key not valid|api key expired|(log|sign) in again|run /login|\
         IneligibleTier|UNSUPPORTED_CLIENT|client is no longer supported",
    )
});
static CREDIT: LazyLock<Regex> = LazyLock::new(|| {
    any_case(
        "insufficient.(quota|credit|balance)|credit balance|current quota|quota exceeded|\
         usage limit|spend(ing)? (limit|cap)|hit your .*limit|daily quota|per.?day",
    )
});
static TOO_LONG: LazyLock<Regex> = LazyLock::new(|| {
    any_case("context.(length|window|size)|prompt is too long|input token count|request too large")
});
static NO_MODEL: LazyLock<Regex> = LazyLock::new(|| {
    any_case("model.{0,80}(not.found|does not exist|is not supported)|not a valid model")
});
/// OpenRouter's 404 for a model that exists, and that no provider serves in the way that was asked.
static NO_ENDPOINT: LazyLock<Regex> =
    LazyLock::new(|| any_case("no endpoints found (that|matching)"));

impl ProviderError {
    pub fn new(status: Option<u64>, message: &str) -> Self {
        let status = status.and_then(|status| status.try_into().ok());
        Self { status, message: squeeze(message), ..Self::default() }
    }

    pub fn cause(&self) -> ErrorCause {
        let code = self.code.as_deref().unwrap_or_default();
        if let Some((cause, _)) = CODES.iter().find(|(_, codes)| codes.contains(&code)) {
            return *cause;
        }
        let says = |pattern: &Regex| pattern.is_match(&self.message);
        match self.status.unwrap_or(0) {
            status if status == 402 || says(&CREDIT) => ErrorCause::Credit,
            status if matches!(status, 401 | 403) || says(&LOGIN) => ErrorCause::Login,
            status if status == 413 || says(&TOO_LONG) => ErrorCause::PromptTooLong,
            _ if says(&NO_ENDPOINT) => ErrorCause::Other,
            status if status == 404 || says(&NO_MODEL) => ErrorCause::NoSuchModel,
            408 | 429 | 500.. => ErrorCause::Busy,
            0 if BUSY_CODES.contains(&code) => ErrorCause::Busy,
            _ => ErrorCause::Other,
        }
    }

    /// The error for the user, with advice. `name` is the model's, and `login` says how to log in.
    ///
    /// The message is whole, since a key that was cut in two could no longer be masked.
    pub fn explain(&self, cause: ErrorCause, name: &str, login: &str) -> ModelError {
        let status = self.status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
        let said = format!("{name} failed{status}: {}", self.message.trim_end_matches('.'));
        match cause {
            ErrorCause::Login => ModelError::Unusable(format!("{said}; {login}")),
            ErrorCause::Credit => ModelError::Unusable(format!(
                "{said}; add credit or wait for the quota, then run `gainsay resume`"
            )),
            ErrorCause::NoSuchModel => ModelError::Unusable(format!(
                "{said}; check the model's name and the server's address"
            )),
            ErrorCause::PromptTooLong => {
                ModelError::Failed(format!("{said}; {}", context_hint(name)))
            }
            ErrorCause::Busy => {
                ModelError::Failed(format!("{said}; run `gainsay resume` later, or lower --jobs"))
            }
            ErrorCause::Filtered => ModelError::Failed(format!(
                "{said}; its content filter refused, so try another --model"
            )),
            ErrorCause::Other => ModelError::Failed(said),
        }
    }
}

/// The advice for a prompt that does not fit.
pub fn context_hint(name: &str) -> String {
    format!("for smaller packets, set \"{name}\" under [context] to the tokens that it can take")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_are_told_apart_by_status_and_words() {
        for (status, message, cause) in [
            (429, "Rate limit reached, try again in 2s", ErrorCause::Busy),
            (529, "Overloaded", ErrorCause::Busy),
            (429, "Out of funds (insufficient_quota)", ErrorCause::Credit),
            (400, "Your credit balance is too low", ErrorCause::Credit),
            (0, "You've hit your session limit", ErrorCause::Credit),
            (400, "API key not valid", ErrorCause::Login),
            (400, "prompt is too long: 210000 tokens", ErrorCause::PromptTooLong),
            (500, "the input length exceeds the context length", ErrorCause::PromptTooLong),
            (400, "The model `x` does not exist", ErrorCause::NoSuchModel),
            (404, "No endpoints found for maker/model.", ErrorCause::NoSuchModel),
            (404, "No endpoints found matching your data policy", ErrorCause::Other),
            (0, "Error authenticating: IneligibleTierError: This client is", ErrorCause::Login),
            (400, "messages: field required", ErrorCause::Other),
        ] {
            assert_eq!(ProviderError::new(Some(status), message).cause(), cause, "{message}");
        }
    }
}
