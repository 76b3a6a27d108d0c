//! Reads the error in a server's response, whatever its shape and its HTTP status.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

use crate::base::http;
use crate::model::provider_error::{ErrorCause, ProviderError};

pub struct ErrorResponse {
    pub error: ProviderError,
    pub cause: ErrorCause,
    /// How long the server asks gainsay to wait.
    pub wait: Option<Duration>,
    /// Whether the server had accepted the request, which may then be billed.
    pub had_begun: bool,
}

impl ErrorResponse {
    /// The error in a response, if it holds one.
    pub fn read(status: StatusCode, headers: &HeaderMap, body: &Value) -> Option<Self> {
        let had_begun = status.is_success();
        let places = [&body["error"], &body[0]["error"], &body["choices"][0]["error"]];
        let is_an_error_itself = !had_begun || body["object"] == "error";
        let error = places.into_iter().find(|error| !error.is_null());
        let error = error.or(is_an_error_itself.then_some(body))?;

        // A server that has begun its answer can tell the status only in the body.
        let number = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
        let status = if had_begun { number } else { Some(status.as_u16().into()) };
        let text =
            |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let message = [&error["message"], error, &body["message"]].into_iter().find_map(text);
        let mut message = message.unwrap_or_else(|| body.to_string());
        for detail in [&error["code"], &error["metadata"]["raw"]].into_iter().filter_map(text) {
            message += &format!(" ({detail})");
        }
        if matches!(status, Some(300..400)) {
            message =
                "it points to another address, to which no key is sent; check --base-url".into();
        }
        let code =
            text(&error["code"]).filter(|_| number.is_none()).or_else(|| text(&error["type"]));
        let parsed = ProviderError {
            code,
            param: text(&error["param"]),
            ..ProviderError::new(status, &message)
        };

        let wait = retry_after(headers, error);
        // Google words a limit per minute just as one per day, and only its details differ.
        let details = error["details"].to_string();
        let cause =
            if wait.is_some() && details.contains("PerMinute") && !details.contains("PerDay") {
                ErrorCause::Busy
            } else if error["metadata"].get("flagged_input").is_some() {
                // OpenRouter's moderation answers with the status of a bad key.
                ErrorCause::Filtered
            } else {
                parsed.cause()
            };
        Some(Self { error: parsed, cause, wait, had_begun })
    }
}

fn retry_after(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    let header = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok());
    let detail =
        || error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str());
    http::retry_after(header.or_else(detail)?.trim().trim_end_matches('s'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cause(status: u16, body: &Value) -> Option<ErrorCause> {
        ErrorResponse::read(status.try_into().unwrap(), &HeaderMap::new(), body).map(|it| it.cause)
    }

    #[test]
    fn wait_is_read_from_seconds_a_date_or_the_details() {
        let wait = |text: &str| {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]);
            retry_after(&headers, &Value::Null).map(|wait| wait.as_secs_f64())
        };
        let texts = ["2", "0.5", "Sun, 06 Nov 1994 08:49:37 GMT", "-1", "nan", "soon"];
        assert_eq!(texts.map(wait), [Some(2.0), Some(0.5), Some(0.0), None, None, None]);
        let error = json!({"details": [{}, {"retryDelay": "7s"}]});
        assert_eq!(retry_after(&HeaderMap::new(), &error), Some(Duration::from_secs(7)));
    }

    #[test]
    fn quota_per_minute_is_waited_for_and_one_per_day_is_not() {
        let cause = |quota: &str| {
            let details = json!([{"violations": [{"quotaId": quota}]}, {"retryDelay": "7s"}]);
            cause(
                429,
                &json!({"error": {"message": "Past your current quota", "details": details}}),
            )
        };
        assert_eq!(
            ["TokensPerMinute", "RequestsPerDay"].map(cause),
            [Some(ErrorCause::Busy), Some(ErrorCause::Credit)]
        );
    }

    #[test]
    fn error_is_found_wherever_a_server_puts_it_and_read_by_its_code_first() {
        let flagged = json!({"reasons": ["violence"], "flagged_input": "kill(pid)"});
        for (status, body, expected) in [
            (200, json!({"error": null, "output": []}), None),
            (
                200,
                json!({"choices": [{"error": {"code": 502, "message": "Lost"}}]}),
                Some(ErrorCause::Busy),
            ),
            (
                200,
                json!({"status": "failed", "error": {"code": "server_error"}}),
                Some(ErrorCause::Busy),
            ),
            (200, json!({"error": {"code": "429", "message": "Wait"}}), Some(ErrorCause::Busy)),
            (
                200,
                json!({"type": "error", "error": {"type": "overloaded_error"}}),
                Some(ErrorCause::Busy),
            ),
            (
                200,
                json!({"type": "error", "error": {"type": "billing_error"}}),
                Some(ErrorCause::Credit),
            ),
            (
                200,
                json!({"object": "error", "message": "Who?", "code": 401}),
                Some(ErrorCause::Login),
            ),
            (
                400,
                json!([{"error": {"code": 400, "message": "API key not valid"}}]),
                Some(ErrorCause::Login),
            ),
            (
                400,
                json!({"error": {"code": "content_filter", "param": "prompt"}}),
                Some(ErrorCause::Filtered),
            ),
            (403, json!({"error": {"code": 403, "metadata": flagged}}), Some(ErrorCause::Filtered)),
            (
                429,
                json!({"error": {"code": "rate_limit_exceeded", "message": "No more per day"}}),
                Some(ErrorCause::Credit),
            ),
        ] {
            assert_eq!(cause(status, &body), expected, "{body}");
        }
    }
}
