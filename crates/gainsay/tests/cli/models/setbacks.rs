//! The APIs when something goes wrong.

use std::net::{Shutdown, TcpStream};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::apis::MODELS;
use super::mock::{Mock, Request, Response, Stream};
use super::script;
use super::vendors::{self, Say};

fn always(response: impl Fn() -> Response + Send + Sync + 'static) -> Mock {
    Mock::new(move |_| response())
}

#[test]
#[ignore = "slow"]
fn busy_server_is_asked_again_and_no_sooner_than_it_says() {
    let refused_at = Mutex::new(Instant::now());
    let mock = Mock::new(move |request| match request.number {
        0 => vendors::error(529, "Overloaded").with("retry-after", "0"),
        1 => {
            *refused_at.lock().unwrap() = Instant::now();
            vendors::error(429, "Too many requests").with("retry-after", "3")
        }
        _ if refused_at.lock().unwrap().elapsed() < Duration::from_secs(3) => {
            vendors::error(403, "Too soon")
        }
        _ => script::plainly(request),
    });
    let world = script::world();
    script::assert_same_report(&world, &world.review_at(&mock, "anthropic", ""));
}

#[test]
#[ignore = "slow"]
fn retries_are_bounded_and_those_that_cannot_help_are_not_made() {
    let no_credit = json!({"error": {"message": "Nothing is left", "code": "insufficient_quota"}});
    let in_the_body = json!({"error": {"message": "Top up", "code": 402}});
    for (status, body, wait, requests, words) in [
        (503, json!("<html>Bad day</html>"), "0", 8, ["HTTP 503", "Bad day"]),
        (429, json!({"error": "Slow down"}), "3600", 2, ["Slow down", "a wait of 3600 s"]),
        (429, no_credit, "0", 1, ["Nothing is left", "add credit"]),
        (200, in_the_body, "0", 1, ["Top up", "add credit"]),
        (401, json!({"error": {"message": "Who?"}}), "0", 1, ["Who?", "set OPENAI_API_KEY"]),
        (
            404,
            json!({"error": "No such model"}),
            "0",
            1,
            ["No such model", "check the model's name"],
        ),
        (400, json!({"error": "Past the context length"}), "0", 2, ["Past the", "[context]"]),
        (200, json!({"welcome": "home"}), "0", 2, ["is not the API of", "--base-url"]),
    ] {
        let mock = always(move || Response::json(status, body.clone()).with("retry-after", wait));
        script::world()
            .review_at(&mock, "openai/coder", "--reviewers auditor,adversary")
            .lacks(&words);
        assert_eq!(mock.asked().len(), requests, "{words:?}");
    }
}

#[test]
#[ignore = "slow"]
fn request_whose_connection_is_lost_is_sent_again_and_its_cost_is_unknown() {
    let is_first = AtomicBool::new(true);
    let open = move |mut stream: TcpStream| -> Box<dyn Stream> {
        if is_first.swap(false, Ordering::Relaxed) {
            Request::read(&mut stream);
            stream.shutdown(Shutdown::Both).unwrap();
        }
        Box::new(stream)
    };
    let (world, mock) = (script::world(), Mock::behind(open, script::plainly));
    world.own_settings("prices.'anthropic/m' = { input = 1, output = 1 }");
    let usage = world.review_at(&mock, "anthropic/m", "").exits(1).usage();
    assert!(usage["cost_usd"].is_null() && usage["partial_cost_usd"].is_f64(), "{usage}");
}

#[test]
fn redirect_is_not_followed_with_the_key() {
    let elsewhere = script::plain_mock();
    let target = format!("{}/v1/messages", elsewhere.url);
    let mock = always(move || Response::json(307, Value::Null).with("location", &target));
    script::world().review_at(&mock, "anthropic", "").lacks(&["points to another address"]);
    assert!(elsewhere.asked().is_empty());
}

#[test]
#[ignore = "slow"]
fn server_that_never_answers_is_left_at_the_time_limit_at_an_unknown_cost() {
    let mock = always(|| {
        loop {
            std::thread::park();
        }
    });
    let world = script::world();
    world.own_settings("prices.'anthropic/m' = { input = 1, output = 1 }");
    let ran = world.review_at(&mock, "anthropic/m", "--timeout 1").lacks(&["timed out after 1 s"]);
    assert_eq!(ran.usage()["cost_usd"], Value::Null);
}

#[test]
fn prompt_that_a_server_cut_silently_is_not_counted_as_read() {
    let world = script::world();
    world.write("long.txt", "some words in a line\n".repeat(900)).commit("Add much");
    for (model, count) in
        [("ollama/coder", "/prompt_eval_count"), ("lab/coder", "/usage/prompt_tokens")]
    {
        let mock = Mock::new(move |request| {
            let mut body: Value = script::plainly(request).body.parse().unwrap();
            body.pointer_mut(count).into_iter().for_each(|count| *count = 4096.into());
            Response::json(200, body)
        });
        let ran = world
            .review_at(&mock, model, "")
            .lacks(&["cut the prompt to 4096 tokens", "[context]"]);
        assert_eq!(ran.coverage(), ["long.txt: unread", "shop.py: unread"]);
    }
}

#[test]
#[ignore = "slow"]
fn reasoning_that_uses_the_whole_output_limit_is_named_and_paid_for() {
    for model in MODELS.map(|model| model.replace("/mid", "/m")) {
        let (world, mock) =
            (script::world(), Mock::new(|request| vendors::reply(request, || Say::Nothing)));
        world.own_settings(&format!("output-limit.'{model}' = 5000"));
        let words = ["output limit of 5000 tokens on reasoning", "[output-limit]"];
        assert_eq!(world.review_at(&mock, &model, "").lacks(&words).usage()["output_tokens"], 100);
        // The older Gemini first refuses a schema beside tools.
        assert_eq!(mock.asked().len(), 1 + usize::from(model.contains("2.5")));
        assert!(mock.asked()[0].body.to_string().contains(":5000"));
    }
}
