//! Estimates, caps, prices and the cache.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::mock::{Mock, Request, Response};
use super::script;
use super::vendors::{self, Say};
use crate::world::World;

/// A request to the mock costs 6 + 1 + 5 thousandths of a dollar at this price.
const PRICE: &str = "prices.'anthropic/m' = { input = 10, cached = 2.5, output = 50 }\n";

fn priced() -> World {
    let world = script::world();
    world.own_settings(PRICE);
    world
}

fn thousandths(usd: &Value) -> Option<f64> {
    usd.as_f64().map(|usd| (usd * 1000.0).round())
}

#[test]
fn dry_run_tells_what_the_review_then_takes_and_leaves_no_trace() {
    let (world, mock) = (priced(), script::plain_mock());
    let estimate = world
        .review_at(&mock, "anthropic/m", "--dry-run --reviewers auditor,adversary")
        .exits(0)
        .json();
    assert!(mock.asked().is_empty());
    assert_eq!(world.gainsay("runs --format json").json(), json!([]));
    assert_eq!(crate::store::kept_runs(&world), 0);

    let ran = world.review_at(&mock, "anthropic/m", "--reviewers auditor,adversary").exits(1);
    assert_eq!((&estimate["calls"], &ran.usage()["calls"]), (&json!(3), &json!(3)));
    let sent: usize = mock.asked().iter().map(|it| it.body["messages"].to_string().len()).sum();
    let [input, output] =
        ["input_tokens", "output_tokens"].map(|it| estimate[it].as_f64().unwrap());
    assert!((3.0..4.5).contains(&(sent as f64 / input)), "{sent} bytes for {input} tokens");
    assert_eq!(thousandths(&estimate["cost_usd"]), Some((input * 0.01 + output * 0.05).round()));

    let unpriced = world.gainsay("review --dry-run --model codex").exits(0).stdout;
    assert!(unpriced.contains("is unknown") && !unpriced.contains('$'), "{unpriced}");
}

/// It bills the most that a vendor could: a token for each byte, and the whole output limit.
fn greedy(bill: &Mutex<f64>, request: &Request) -> Response {
    let say = || match request.has(script::RATE) {
        true => Say::Text(script::answer(request).to_string()),
        false => Say::Call("read_file", json!({"path": "notes/rates.txt"})),
    };
    let mut body: Value = vendors::reply(&vendors::unstreamed(request), say).body.parse().unwrap();
    let (input, output) =
        (request.texts().concat().len(), request.body["max_tokens"].as_u64().unwrap());
    body["usage"] =
        json!({"input_tokens": 0, "cache_creation_input_tokens": input, "output_tokens": output});
    *bill.lock().unwrap() += (input as f64 * 12.5 + output as f64 * 50.0) / 1e6;
    Response::json(200, body)
}

#[test]
#[ignore = "slow"]
fn cap_on_cost_holds_for_parallel_calls_and_look_ups_and_the_run_can_be_resumed() {
    for cap in [0.0, 0.5, 2.0, 4.5] {
        let (world, bill) = (priced(), Arc::new(Mutex::new(0.0)));
        let billed = Arc::clone(&bill);
        let mock = Mock::new(move |request| greedy(&billed, request));
        let ran = world.review_at(
            &mock,
            "anthropic/m",
            &format!("--reviewers auditor,adversary --max-cost {cap}"),
        );
        let bill = *bill.lock().unwrap();
        assert!(bill <= cap && bill > cap - 0.7, "{bill} of {cap}");
        assert!(ran.json()["gaps"].to_string().contains("--max-cost"));
        assert_eq!(thousandths(&ran.usage()["cost_usd"]).unwrap_or(0.0), (bill * 1000.0).round());
        assert_eq!(ran.usage()["calls"] == 0, cap == 0.0);

        let resumed = world.gainsay("resume --format json --max-cost 100").exits(1);
        assert_eq!(
            (resumed.standings(), &resumed.json()["gaps"]),
            (vec!["F1 P1 upheld".into()], &json!([]))
        );
    }
}

#[test]
fn cap_on_calls_holds_for_parallel_calls() {
    let (world, mock) = (script::world(), script::plain_mock());
    let ran = world.review_at(&mock, "anthropic/m", "--reviewers auditor,adversary --max-calls 1");
    assert_eq!((mock.asked().len(), &ran.usage()["calls"]), (1, &json!(1)));
    assert_eq!(world.gainsay("resume --format json --max-calls 2").exits(1).usage()["reused"], 1);
    assert_eq!(mock.asked().len(), 3);
}

#[test]
fn report_of_a_resumed_run_has_what_all_its_invocations_spent() {
    let (world, mock) = (priced(), script::plain_mock());
    let first = world.review_at(&mock, "anthropic/m", "--max-calls 1").usage();
    let second = world.gainsay("resume --format json --max-calls 9").exits(1).usage();
    let [first, second] = [first, second].map(|usage| usage["cost_usd"].as_f64().unwrap());
    assert!(first > 0.0 && second > 0.0);
    let replayed = world.gainsay("resume").exits(1).stdout;
    crate::wording::says(&replayed, &format!("${:.4} in all", first + second));
}

#[test]
fn cap_that_cannot_be_kept_is_refused_before_any_call() {
    let (world, mock) = (script::world(), script::plain_mock());
    world.review_at(&mock, "lab/coder", "--max-cost 1").refuses("lab/coder has an unknown price");
    world.review("--max-cost 1").refuses("does not say what it spends");
    world.review_at(&mock, "lab/coder", "--max-cost nan").refuses("a number of dollars");
    assert!(mock.asked().is_empty() && world.calls().is_empty());
}

#[test]
fn cost_of_which_a_part_is_unknown_is_not_shown_as_the_whole() {
    let (mut world, mock) = (priced(), script::plain_mock());
    let whole = world.review_at(&mock, "anthropic/m", "").usage();
    assert_eq!(thousandths(&whole["cost_usd"]), Some(24.0));

    world.set("OPENAI_BASE_URL", &mock.url);
    world.own_settings(&format!("{PRICE}roles.critic = 'openai/other'"));
    let part = world.review_at(&mock, "anthropic/m", "").usage();
    assert_eq!([&part["cost_usd"], &part["partial_cost_usd"]].map(thousandths), [None, Some(12.0)]);
    assert!(world.gainsay("show").stdout.contains("cost unknown, but over $0.0120"));
}

#[test]
fn openrouter_tells_the_price_beforehand_and_the_cost_afterwards() {
    let mock = Mock::new(|request| {
        let model = json!({"id": "a/b", "context_length": 64_000, "pricing": {"prompt": "0", "completion": "0.00001"}});
        let mut body: Value = script::plainly(request).body.parse().unwrap();
        body["usage"]["cost"] = 0.125.into();
        Response::json(
            200,
            if request.method == "GET" { json!({"data": [{"id": "a/a"}, model]}) } else { body },
        )
    });
    let world = script::world();
    assert_eq!(
        thousandths(&world.review_at(&mock, "openrouter/a/b", "--dry-run").json()["cost_usd"]),
        Some(80.0)
    );
    assert_eq!(
        world.review_at(&mock, "openrouter/a/b", "--max-cost 1").exits(1).usage()["cost_usd"],
        0.25
    );
}

#[test]
fn second_reader_starts_once_the_first_has_filled_the_cache_and_not_when_it_is_done() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let events = Arc::clone(&log);
    let mock = Mock::new(move |request| {
        if request.number == 0 {
            // This is the other reader's chance to come too early.
            std::thread::sleep(Duration::from_millis(300));
            events.lock().unwrap().push("cached");
            return vendors::reply(request, || Say::Call("list_files", json!({})));
        }
        match request.has("tool_result") {
            true => crate::world::eventually(|| events.lock().unwrap().contains(&"second")),
            false => events.lock().unwrap().push("second"),
        }
        script::plainly(request)
    });
    script::world().review_at(&mock, "anthropic/m", "--reviewers auditor,adversary").exits(1);
    assert_eq!(log.lock().unwrap()[..2], ["cached", "second"]);
}

/// Run with `--nocapture` for the figures.
#[test]
#[ignore = "slow"]
fn benchmark_most_of_a_packets_prompts_is_a_prefix_that_its_readers_share() {
    for lines in [0, 100, 1000, 4000] {
        let (world, mock) = (script::world(), script::plain_mock());
        let code: String = (0..lines).map(|it| format!("limit_{it} = shipping({it})\n")).collect();
        world.write("limits.py", code).commit("Add limits");
        world.review_at(&mock, "anthropic/m", "--reviewers auditor,adversary").exits(1);

        let readers = mock.asked().into_iter().filter(|request| !script::is_critic(request));
        let prompts: Vec<_> =
            readers.map(|request| request.body["messages"][0]["content"].clone()).collect();
        assert!(
            prompts.len() == 2 && prompts[0][0] == prompts[1][0] && prompts[0][1] != prompts[1][1]
        );
        assert_eq!(prompts[0][0]["cache_control"]["type"], "ephemeral");
        let bytes = |part: usize| {
            prompts.iter().map(|it| it[part]["text"].as_str().unwrap().len()).sum::<usize>()
        };
        let share = 100.0 * bytes(0) as f64 / (bytes(0) + bytes(1)) as f64;
        println!("{:>5} changed lines: {share:.1}% of {} bytes", lines + 2, bytes(0) + bytes(1));
        assert!(share >= 80.0);
    }
}
