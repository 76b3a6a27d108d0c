//! The log that `GAINSAY_LOG` turns on.

use serde_json::json;

use crate::models::mock::{Mock, Response};
use crate::shop;
use crate::world::with;

/// Each of these is given to gainsay or sent to the model. `shipping` is in the code under review.
const PRIVATE: [&str; 6] =
    ["key-in-a-header", "key-in-a-query", "?key", "path-of-the-gateway", "shipping", "repro.py"];

#[test]
#[ignore = "slow"]
fn log_tells_what_ran_and_holds_no_key_prompt_or_query() {
    let reproduction = json!({
        "files": [{"path": "repro.py", "content": "echo shipping; exit 1"}],
        "command": "sh repro.py",
        "expect": "shipping",
    });
    let mock = Mock::new(move |_| {
        let finding = with(shop::finding(), json!({"reproduction": reproduction}));
        let message = json!({"role": "assistant", "content": shop::review([finding]).to_string()});
        Response::json(200, json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
    });
    let mut world = shop::world();
    world.set("LAB_API_KEY", "key-in-a-header");
    let review = format!(
        "review --format json --depth quick --model lab/coder \
         --base-url {}/path-of-the-gateway?key=key-in-a-query",
        mock.url
    );

    world.set("GAINSAY_LOG", "trace");
    let (first, second) = (world.gainsay(&review), world.gainsay(&review));
    assert_eq!(first.json()["run"], second.json()["run"]);
    let (first, second) = (log_of(&first.stderr), log_of(&second.stderr));
    for event in [
        "process started program=\"git\"",
        "ending=exit 0",
        "model call started",
        "outcome=\"answered\"",
        "HTTP request method=POST",
        "sandbox run ended",
    ] {
        assert!(first.contains(event), "{event} is not in {first}");
    }
    assert!(second.contains("journal hit key=\"reader-review-"), "{second}");
    for word in PRIVATE {
        assert!(!first.contains(word) && !second.contains(word), "{word} is in {first}{second}");
    }

    world.set("GAINSAY_LOG", "");
    assert_eq!(log_of(&world.gainsay(&review).stderr), "");
}

/// The lines of the log among those of the progress display, whichever crate wrote them.
fn log_of(stderr: &str) -> String {
    let levels = [" TRACE ", " DEBUG ", " INFO ", " WARN ", " ERROR "];
    let lines = stderr.split_inclusive('\n');
    lines.filter(|line| levels.iter().any(|level| line.contains(level))).collect()
}
