//! A model's refusal is no answer, and a server's refusal teaches what it accepts.

use serde_json::{Value, json};

use super::apis::{MODELS, curious};
use super::mock::{Mock, Request, Response};
use super::script;
use super::vendors::{self, Say, invalid};

/// It would make a review `ready`, were it taken for an answer.
pub const NOTHING_FOUND: &str = r#"{"findings": []}"#;

#[test]
#[ignore = "slow"]
fn text_before_a_refusal_is_no_answer_in_any_dialect_and_is_paid_for() {
    let world = script::world();
    for model in MODELS {
        let mock =
            Mock::new(|request| vendors::reply(request, || Say::Refused(NOTHING_FOUND.into())));
        let ran = world.review_at(&mock, model, "--depth quick").lacks(&["gave no answer"]);
        assert_eq!(ran.coverage(), ["shop.py: unread"]);
        assert_eq!(ran.usage()["output_tokens"], 100, "{model}");
        let gives_a_reason = !["google", "gemini", "ollama"].iter().any(|it| model.starts_with(it));
        assert_eq!(ran.stdout.contains("refusal (Not this.)"), gives_a_reason, "{model}");
    }
}

#[test]
#[ignore = "slow"]
fn only_a_reply_that_is_said_to_be_whole_is_an_answer() {
    let failure = json!({"code": 400, "message": "The provider gave up"});
    let world = script::world();
    for (model, place, value, words) in [
        (
            "anthropic/m",
            "",
            json!({"stop_reason": "schema_enforcement_failed"}),
            "schema_enforcement_failed",
        ),
        ("anthropic/m", "", json!({"stop_reason": "pause_turn"}), "pause_turn"),
        ("azure/m", "", json!({"status": "cancelled"}), "cancelled"),
        (
            "azure/m",
            "",
            json!({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}),
            "content_filter",
        ),
        (
            "azure/m",
            "",
            json!({"status": "failed", "error": {"code": "invalid_prompt", "message": "No"}}),
            "content filter",
        ),
        ("lab/m", "/choices/0", json!({"finish_reason": "abort"}), "abort"),
        ("openrouter/a/m", "/choices/0", json!({"native_finish_reason": "refusal"}), "refusal"),
        ("openrouter/a/m", "/choices/0", json!({"error": failure}), "The provider gave up"),
        (
            "google/m",
            "",
            json!({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}),
            "PROHIBITED_CONTENT",
        ),
        ("ollama/m", "", json!({"done": false}), "unfinished"),
    ] {
        let mock = Mock::new(move |request| {
            let reply =
                vendors::reply(&vendors::unstreamed(request), || Say::Text(NOTHING_FOUND.into()));
            let mut body: Value = reply.body.parse().unwrap();
            if let Some(part) = body.pointer_mut(place) {
                *part = crate::world::with(part.take(), value.clone());
            }
            Response::json(reply.status, body)
        });
        world.review_at(&mock, model, "--depth quick").lacks(&[words]);
        assert_eq!(mock.asked().len(), 1, "{words}");
    }
}

#[test]
#[ignore = "slow"]
fn stream_that_fails_or_breaks_off_is_asked_for_again_at_an_unknown_cost() {
    let error =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    for ending in
        [String::new(), "event: message_stop\ndata: {\"ty".into(), Response::events([error]).body]
    {
        let mock = Mock::new(move |request| {
            if request.number > 0 {
                return script::plainly(request);
            }
            let mut reply = vendors::reply(request, || Say::Text(NOTHING_FOUND.into()));
            reply.body.truncate(reply.body.find("event: message_delta").unwrap());
            reply.body += &ending;
            reply
        });
        let world = script::world();
        world.own_settings("prices.'anthropic/m' = { input = 1, output = 1 }");
        let usage = world.review_at(&mock, "anthropic/m", "--depth quick").exits(1).usage();
        assert!(usage["cost_usd"].is_null() && usage["partial_cost_usd"].is_f64(), "{usage}");
    }
}

/// Checks that a server which refuses some requests gives the usual report, and is refused once.
#[track_caller]
fn assert_learns(model: &str, is_refused: fn(&Request) -> bool, refusal: fn() -> Response) {
    let mock =
        Mock::new(move |request| if is_refused(request) { refusal() } else { curious(request) });
    let world = script::world();
    script::assert_same_report(&world, &world.review_at(&mock, model, ""));
    assert_eq!(mock.asked().iter().filter(|request| is_refused(request)).count(), 1, "{model}");
}

#[test]
#[ignore = "slow"]
fn name_and_ceiling_of_the_output_limit_are_learned_whatever_the_model_is_called() {
    assert_learns(
        "lab/o3",
        |request| request.body.get("max_tokens").is_some(),
        || {
            let message = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
            invalid(Some("max_tokens"), Some("unsupported_parameter"), message)
        },
    );
    assert_learns(
        "openai/gpt-4o",
        |request| request.body["max_tokens"].as_u64() > Some(16_384),
        || {
            let message = "max_tokens is too large: 32000. This model supports at most 16384 completion tokens, whereas you provided 32000.";
            invalid(Some("max_tokens"), Some("invalid_value"), message)
        },
    );
}

#[test]
#[ignore = "slow"]
fn extras_that_a_model_does_not_take_are_left_out_and_nothing_else_is() {
    assert_learns(
        "azure/reviews",
        |request| request.body.get("include").is_some(),
        || invalid(Some("include"), None, "Encrypted content is not supported with this model."),
    );
    assert_learns(
        "azure/reviews",
        |request| request.body.to_string().contains("prompt_cache_breakpoint"),
        || {
            let message = "prompt_cache_breakpoint is not supported on this model";
            invalid(Some("prompt_cache_breakpoint"), Some("invalid_parameter"), message)
        },
    );
    assert_learns(
        "anthropic/m",
        |request| request.body["stream"] == true,
        || vendors::error(400, "Streaming is not supported here"),
    );
}

#[test]
fn openrouters_404_for_tools_is_not_taken_for_a_wrong_name() {
    let mock = Mock::new(|request| match request.body.get("tools") {
        Some(_) => vendors::error(
            404,
            "No endpoints found that support tool use. Try disabling \"read_file\".",
        ),
        None => script::plainly(request),
    });
    let ran = script::world().review_at(&mock, "openrouter/a/m", "").exits(1);
    assert!(ran.json()["limitations"].to_string().contains("takes no tools"));
}

#[test]
fn refusal_of_the_last_turn_loses_none_of_the_look_ups() {
    let mock = Mock::new(|request| {
        if request.body.get("tool_choice").is_some() {
            vendors::error(404, "No endpoints found that support the provided 'tool_choice' value.")
        } else if request.has("Give your answer now") {
            script::plainly(request)
        } else {
            vendors::reply(request, || Say::Call("list_files", json!({})))
        }
    });
    let ran = script::world().review_at(&mock, "openrouter/a/m", "--depth quick").exits(1);
    assert!(!ran.stdout.contains("takes no tools"));
    assert_eq!(mock.asked().len(), 14);
}

#[test]
#[ignore = "slow"]
fn refusal_of_something_else_is_told_and_not_tried_in_other_ways() {
    for (param, code, message) in [
        (None, None, "Your region is not served. For more information, see our page"),
        (Some("messages"), None, "A tool message does not fit its schema"),
        (None, Some("content_filter"), "Hacking tools are against our policy"),
    ] {
        let mock = Mock::new(move |_| invalid(param, code, message));
        script::world().review_at(&mock, "azure/m", "--depth quick").lacks(&[message]);
        assert_eq!(mock.asked().len(), 1, "{message}");
    }
}
