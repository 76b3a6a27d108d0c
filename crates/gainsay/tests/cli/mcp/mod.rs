//! `gainsay mcp`.

mod client;

use std::io::{BufRead, BufReader, Write};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use self::client::Client;
use crate::agent::{child, hang, is_gone};
use crate::shop;
use crate::world::{eventually, text, with};

fn answer(waiting: &Value, answer: Value) -> Value {
    json!({"run": waiting["run"], "request": waiting["requests"][0]["id"], "answer": answer})
}

#[test]
#[ignore = "slow"]
fn client_is_the_model_and_takes_a_change_to_a_proof_and_its_fix() {
    let world = shop::world();
    let Some(mut client) = Client::start(&world, "auto", &[]) else { return };
    let reply = client.send(json!({"tool": "review", "arguments": {"target": "", "base": null}}));
    let waiting = &reply["structuredContent"];
    assert_eq!(waiting["outcome"], "waiting");
    assert!(text(&waiting["notices"][0]).starts_with("reviewing 1 commit not on main"));
    assert_eq!(reply["progress"][0], json!([1.0, waiting["notices"][0]]));
    assert_eq!(text(&reply["content"][0]["text"]), waiting.to_string());

    let request = &waiting["requests"][0];
    let shown = client.call("show", json!({"request": request["id"]}));
    assert_eq!(shown["prompt"], world.read(text(&request["prompt_file"])));
    client.is_refused("answer", answer(waiting, json!("It looks fine.")), "answer again");

    let finding = with(shop::finding(), json!({"reproduction": shop::reproduction()}));
    let waiting =
        client.call("answer", answer(waiting, shop::review([finding]).to_string().into()));
    let report = client.call("answer", answer(&waiting, shop::agreement()));
    assert_eq!(report["outcome"], "not-ready");
    assert_eq!(report["findings"], world.gainsay("show --format json").json()["findings"]);
    assert_eq!(client.call("show", json!({"finding": "F1"}))["standing"], "proven");

    let waiting = client.call("reply", json!({"finding": "F1", "text": "The cart checks this"}));
    let report = client.call("answer", answer(&waiting, crate::reply::through_the_caller()));
    assert_eq!(report["findings"][0]["replies"][0]["outcome"], "held");

    assert_eq!(client.call("recheck", json!({}))["findings"][0]["state"], "open");
    world.write("shop.py", shop::BASE);
    assert_eq!(client.call("recheck", json!({}))["findings"][0]["state"], "fixed");
}

#[test]
#[ignore = "slow"]
fn client_with_a_handshake_verifies_and_holds_a_council() {
    let world = shop::world();
    world
        .script("speak", json!({"kind": "position", "gist": "My point", "text": "My case."}))
        .script("question", json!({"probes": []}))
        .script(
            "recommend",
            json!({"recommendation": "FOR", "summary": "Go.", "reasoning": "Yes."}),
        );
    let Some(mut client) = Client::start(&world, "legacy", &["--agent", &world.agent()]) else {
        return;
    };
    let mut verdict = |claims| client.call("verify", json!({"claims": claims}))["outcome"].take();
    assert_eq!(verdict("deliverables = ['shop.py']"), "ready");
    assert_eq!(verdict("deliverables = ['plan.md']"), "not-ready");
    client.is_refused("verify", json!({}), "give `ticket`");
    client.is_refused("verify", json!({"ticket": "x".repeat((1 << 20) + 1)}), "1 MiB");

    let advice = client.call("council", json!({"motion": "Merge this change", "rounds": 1}));
    assert_eq!((&advice["summary"], &advice["decision"]), (&json!("Go."), &Value::Null));
}

#[test]
#[ignore = "slow"]
fn arguments_name_no_program_widen_no_sandbox_and_stay_in_the_project() {
    let world = shop::world();
    let Some(mut client) = Client::start(&world, "auto", &[]) else { return };
    let signature = |tool: &Value| {
        let names = tool["inputSchema"]["properties"].as_object().unwrap().keys().cloned();
        format!("{}: {}", text(&tool["name"]), Vec::from_iter(names).join(" "))
    };
    assert_eq!(
        Vec::from_iter(client.tools.as_array().unwrap().iter().map(signature)),
        [
            "review: target base uncommitted staged focus ticket protocol depth fail_on since fresh",
            "verify: ticket report claims target base sha duel fresh",
            "council: motion base roles skeptic rounds fresh",
            "answer: run request answer",
            "resume: run",
            "show: run finding request",
            "reply: finding text run",
            "recheck: run",
        ]
    );
    for name in ["agent", "model", "sandbox", "allow_network", "setup_command"] {
        client.is_refused("review", json!({name: "none"}), "unknown field");
    }
    world.sh("ln -s ../home link; git init --quiet nested");
    for target in ["-", "..", "link", "nested", "/dev/stdin"] {
        client.is_refused("review", json!({"target": target}), "not a part of the project");
    }
    client.is_refused("review", json!({"target": "--sandbox=none"}), "is not a path");
    client.is_refused("review", json!({"staged": "yes"}), "staged: invalid type");
    client.is_refused("review", json!({"base": "main", "staged": true}), "only one of");
    assert!(client.send(json!({"tool": "post", "arguments": {}}))["error"].is_string());
    assert_eq!(world.gainsay("runs").stdout, "");
}

#[test]
#[ignore = "slow"]
fn cancellation_leaves_no_child_and_loses_no_answer() {
    let world = shop::reported(json!({}));
    hang(&world);
    let Some(mut client) = Client::start(&world, "auto", &["--no-run", "--agent", &world.agent()])
    else {
        return;
    };
    client.send(json!({"tool": "review", "arguments": {}, "cancel_at": world.outside("child")}));
    eventually(|| is_gone(child(&world).unwrap()));
    assert!(world.gainsay("runs").stdout.contains("unfinished"));
    assert_eq!(client.call("resume", json!({}))["outcome"], "not-ready");
    assert_eq!(world.calls(), ["critic-examine.1", "critic-examine.2", "reader-review.1"]);
}

#[test]
#[ignore = "slow"]
fn server_prints_only_protocol_and_leaves_no_child_however_it_ends() {
    for (signal, code) in [(None, 0), (Some(Signal::TERM), 130)] {
        let world = shop::reported(json!({}));
        hang(&world);
        let mut command = world.gainsay_command("mcp --no-run --agent");
        let mut server = command.arg(world.agent()).spawn().unwrap();
        let mut input = server.stdin.take();
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        });
        let review = json!({"name": "review", "_meta": {"progressToken": "t"}});
        for message in [
            json!({"id": 1, "method": "initialize", "params": hello}),
            json!({"method": "notifications/initialized"}),
            json!({"id": 2, "method": "tools/call", "params": review}),
        ] {
            let message = with(message, json!({"jsonrpc": "2.0"}));
            writeln!(input.as_mut().unwrap(), "{message}").unwrap();
        }
        eventually(|| child(&world).is_some());
        match signal {
            Some(signal) => kill_process(Pid::from_child(&server), signal).unwrap(),
            None => drop(input.take()),
        }
        assert_eq!(server.wait().unwrap().code(), Some(code));
        eventually(|| is_gone(child(&world).unwrap()));

        let lines = BufReader::new(server.stdout.unwrap()).lines();
        let messages: Vec<Value> = lines.map(|it| it.unwrap().parse().unwrap()).collect();
        assert!(messages.iter().all(|message| message["jsonrpc"] == "2.0"));
        assert_eq!(messages[1]["method"], "notifications/progress");
    }
}
