//! The APIs when all goes well: the wire, the look-ups, the cache and the size of packets.

use std::io::Write;
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::mock::{Mock, Request, Response};
use super::script::{self, RATE, ZONE};
use super::vendors::{self, Say};

pub const MODELS: [&str; 8] = [
    "anthropic/mid",
    "google/mid",
    "gemini/gemini-2.5-pro",
    "azure/reviews",
    "openrouter/maker/model",
    "ollama/coder:7b",
    "openai/gpt-4o",
    "lab/coder",
];

/// A model that answers only once it has read on one side and searched on the other.
pub fn curious(request: &Request) -> Response {
    vendors::reply(request, || match request {
        _ if script::is_critic(request) || request.has(ZONE) => {
            Say::Text(script::answer(request).to_string())
        }
        _ if request.has(RATE) => Say::Call("search", json!({"text": "ZONE-"})),
        _ => Say::Call("read_file", json!({"path": "notes/rates.txt", "side": "base"})),
    })
}

#[test]
#[ignore = "slow"]
fn every_api_gives_the_same_report_after_its_look_ups() {
    for model in MODELS {
        let (world, mock) = (script::world(), Mock::new(curious));
        let ran = world.review_at(&mock, model, "");
        script::assert_same_report(&world, &ran);
        let cached = if model.starts_with("ollama") { json!(null) } else { json!(1600) };
        let usage = json!({"calls": 2, "reused": 0, "input_tokens": 4000, "cached_tokens": cached, "output_tokens": 400, "cost_usd": null});
        assert_eq!(ran.usage(), usage, "{model}");
    }
}

#[test]
fn azure_with_an_api_version_gets_its_deployments_path() {
    let (mut world, mock) = (script::world(), Mock::new(curious));
    world.set("OPENAI_API_VERSION", "2025-04-01-preview");
    script::assert_same_report(&world, &world.review_at(&mock, "azure/reviews", ""));
    let path = "/openai/deployments/reviews/chat/completions?api-version=2025-04-01-preview";
    assert_eq!(mock.asked()[0].path, path);
}

#[test]
fn gateway_that_points_to_the_responses_api_is_followed_there_with_a_cache_marker() {
    let mock = Mock::new(|request| match request.path.ends_with("/chat/completions") {
        true => vendors::error(400, "This model takes function tools only at /v1/responses"),
        false => curious(request),
    });
    let world = script::world();
    script::assert_same_report(&world, &world.review_at(&mock, "openai/gpt-6-luna", ""));
    let asked = mock.asked();
    assert_eq!(asked.iter().filter(|it| it.path == "/v1/chat/completions").count(), 1);
    assert_eq!(
        asked[1].body["input"][0]["content"][0]["prompt_cache_breakpoint"]["mode"],
        "explicit"
    );
}

#[test]
#[ignore = "slow"]
fn model_that_answers_well_only_when_held_to_the_schema_is_held_to_it_within_the_call() {
    for model in MODELS {
        let mock = Mock::new(|request| match vendors::schema(request) {
            Some(_) => script::plainly(request),
            None => vendors::reply(request, || Say::Text("I see one problem.".into())),
        });
        let world = script::world();
        script::assert_same_report(&world, &world.review_at(&mock, model, ""));
    }
}

#[test]
fn server_without_tools_or_schemas_is_asked_without_them_and_the_report_says_so() {
    let mock = Mock::new(|request| match (request.body.get("tools"), vendors::schema(request)) {
        (Some(_), _) => vendors::error(400, "coder does not support tools"),
        (_, Some(_)) => vendors::error(400, "This response_format is unavailable"),
        _ => script::plainly(request),
    });
    let world = script::world();
    let first = world.review_at(&mock, "lab/coder", "").exits(1);
    assert!(first.json()["limitations"].to_string().contains("lab/coder takes no tools"));
    assert_eq!(mock.asked().len(), 4);
    assert_eq!(
        world.gainsay("resume --format json").json()["limitations"],
        first.json()["limitations"]
    );
}

#[test]
#[ignore = "slow"]
fn model_that_never_stops_looking_things_up_has_its_tools_withdrawn() {
    for model in MODELS {
        let mock = Mock::new(|request| match request.has("Give your answer now") {
            true => script::plainly(request),
            false => vendors::reply(request, || Say::Call("list_files", json!({}))),
        });
        script::world().review_at(&mock, model, "--depth quick").exits(1);
        let asked = mock.asked();
        // The older Gemini first refuses a schema beside tools.
        assert_eq!(asked.len(), 13 + usize::from(model.contains("2.5")), "{model}");
        let last = asked.last().unwrap();
        assert!(vendors::schema(last).is_some(), "{model}");
        assert_eq!(last.body.get("tools").is_some(), !model.starts_with("ollama"), "{model}");
    }
}

#[test]
#[ignore = "slow"]
fn model_that_calls_a_withdrawn_tool_is_told_once_more_and_no_further() {
    for (model, relents) in
        MODELS.map(|model| (model, true)).into_iter().chain([("google/m", false)])
    {
        let mock = Mock::new(move |request| {
            let reminders = request.texts().concat().matches("Give your answer now").count();
            if relents && reminders == 2 {
                return script::plainly(request);
            }
            vendors::reply(request, || Say::Call("list_files", json!({})))
        });
        let ran = script::world().review_at(&mock, model, "--depth quick");
        if relents {
            ran.exits(1)
        } else {
            ran.lacks(&["where it had to answer"])
        };
        if model.starts_with("anthropic") {
            // A `tool_choice` would have cost the cache, had the model answered when first told to.
            let choices =
                mock.asked().split_off(12).into_iter().map(|it| it.body["tool_choice"].clone());
            assert_eq!(Vec::from_iter(choices), [Value::Null, json!({"type": "none"})]);
        }
    }
}

#[test]
#[ignore = "slow"]
fn token_account_and_further_headers_come_from_the_vendors_own_variables() {
    let mock = Mock::new(|request| match request.headers.get("anthropic-workspace-id") {
        Some(_) => script::plainly(request),
        None => {
            let message =
                format!("anthropic-workspace-id is required. We got {:?}", request.headers);
            Response::json(
                400,
                json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}}),
            )
        }
    });
    let mut world = crate::shop::world().detecting();
    world.set("ANTHROPIC_AUTH_TOKEN", super::KEY);
    world.set("ANTHROPIC_BASE_URL", &mock.url);
    world.set("ANTHROPIC_CUSTOM_HEADERS", "X-Gate-Key:open-the-gate\r\nX-Team: the shop\n");
    let review = "review --format json --no-run --depth quick --fresh";
    let refused = world.gainsay(review).lacks(&["set ANTHROPIC_WORKSPACE_ID", "the shop"]);
    assert!(!refused.stdout.contains("open-the-gate") && !refused.stdout.contains(super::KEY));
    let headers = &mock.asked()[0].headers;
    assert_eq!((headers.get("x-api-key"), &*headers["x-gate-key"]), (None, "open-the-gate"));

    world.set("ANTHROPIC_CUSTOM_HEADERS", "anthropic-workspace-id: wrkspc_1");
    world.gainsay(review).exits(1);
    world.set("ANTHROPIC_CUSTOM_HEADERS", "");
    world.set("ANTHROPIC_WORKSPACE_ID", "wrkspc_2");
    world.gainsay(review).exits(1);

    world.set("ANTHROPIC_CUSTOM_HEADERS", "no header: at all");
    world.gainsay(&format!("{review} --model anthropic")).refuses("ANTHROPIC_CUSTOM_HEADERS holds");
    let lab = script::plain_mock();
    world.set("OPENAI_PROJECT_ID", "proj_1");
    for model in ["openai/m", "lab/m"] {
        world.review_at(&lab, model, "--depth quick").exits(1);
    }
    let projects = lab.asked().into_iter().map(|mut it| it.headers.remove("openai-project"));
    assert_eq!(Vec::from_iter(projects), [Some("proj_1".into()), None]);
}

#[test]
fn look_ups_see_the_pinned_masked_trees_and_nothing_else() {
    let world = script::world_with(|world| {
        world.write(".env", "PASSPHRASE=open-sesame\n").write("long.txt", "row\n".repeat(9000));
        world.write(world.outside("private.txt"), "private words").sh("ln -s ../private.txt link");
    });
    world.write("notes/rates.txt", "edited since");
    let lookups: [(&str, Value, &str); 11] = [
        ("read_file", json!({"path": "./notes/rates.txt"}), "1\tflat-rate-42\n"),
        (
            "read_file",
            json!({"path": "shop.py", "side": "base", "from_line": "2"}),
            "2\t    if total >= 50:\n",
        ),
        ("read_file", json!({"path": ".env"}), "1\tPASSPHRASE=[masked:"),
        ("read_file", json!({"path": "link"}), "1\t../private.txt\n"),
        ("read_file", json!({"path": "../private.txt"}), "The head side has no text file"),
        ("read_file", json!({"path": "long.txt"}), "row\nThere is more."),
        ("search", json!({"text": "open-ses"}), "Nothing was found"),
        (
            "search",
            json!({"text": "-", "folder": "/notes/"}),
            "notes/rates.txt:1\tflat-rate-42\nnotes/zones.txt:1",
        ),
        ("list_files", json!({"folder": "."}), "long.txt\nnotes/\nshop.py\n"),
        (
            "find_definition",
            json!({"name": "shop.shipping"}),
            "4\t    return 5\ncart.py:1\tfrom shop import shipping\ncart.py:5",
        ),
        ("run", json!({"command": "ls"}), "That is no look-up"),
    ];
    let wanted = lookups.clone();
    let mock = Mock::new(move |request| match wanted.get(request.number) {
        Some((name, input, _)) => vendors::reply(request, || Say::Call(name, input.clone())),
        None => script::plainly(request),
    });
    world.review_at(&mock, "openai/gpt-4o", "--base main --depth quick").exits(1);
    for ((_, input, expected), request) in lookups.iter().zip(&mock.asked()[1..]) {
        let result =
            request.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str();
        assert!(result.unwrap().contains(expected), "{input}: {result:?}");
    }
    assert_eq!(mock.asked().len(), lookups.len() + 1);
}

#[test]
#[ignore = "slow"]
fn packets_fit_the_context_that_the_server_or_the_settings_name() {
    let world = script::world();
    for file in 0..6 {
        world.write(format!("part{file}.txt"), "some words in a line\n".repeat(400));
    }
    world.commit("Add much");
    let mock = Mock::new(|request| match request.path.as_str() {
        "/v1/models" => {
            Response::json(200, json!({"data": [{"id": "coder", "max_model_len": 16_000}]}))
        }
        "/api/show" => Response::json(200, json!({"model_info": {"qwen.context_length": 16_000}})),
        _ => vendors::reply(request, || Say::Text(r#"{"findings": []}"#.into())),
    });
    let calls = |model| {
        world.review_at(&mock, model, "--depth quick --fresh").exits(0).usage()["calls"].as_u64()
    };
    let told = [calls("lab/coder"), calls("ollama/coder")];
    assert!(told[0] > Some(5) && told[0] == told[1], "{told:?}");
    assert!(mock.asked().iter().all(|request| request.texts().concat().len() < 12_000 * 3));
    assert_eq!(
        mock.asked().last().unwrap().body["options"],
        json!({"num_ctx": 16_000, "num_predict": 4000})
    );

    world.own_settings("[context]\n'lab/coder' = 200_000\n'lab/tiny' = 4096");
    assert_eq!(calls("lab/coder"), Some(1));
    world.review_at(&mock, "lab/tiny", "").refuses("has a context of 4096 tokens");
}

#[test]
#[ignore = "slow"]
fn proxy_and_company_authority_work_with_verification_on() {
    let certified = rcgen::generate_simple_self_signed(["models.test".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(certified.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "it is the cryptography that the client has")]
    let ring = rustls::crypto::ring::default_provider();
    let tls = ServerConfig::builder_with_provider(ring.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certified.cert.der().clone()], key);
    let tls = Arc::new(tls.unwrap());
    // The proxy plays the server at the far end of its tunnel too.
    let tunnel = move |mut stream: std::net::TcpStream| -> Box<dyn super::mock::Stream> {
        let request = Request::read(&mut stream).unwrap();
        assert_eq!(
            (request.method.as_str(), request.path.as_str()),
            ("CONNECT", "models.test:443")
        );
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        Box::new(StreamOwned::new(ServerConnection::new(Arc::clone(&tls)).unwrap(), stream))
    };
    let (mut world, proxy) = (script::world(), Mock::behind(tunnel, script::plainly));
    world.set("HTTPS_PROXY", &proxy.url);
    let review = "review --format json --no-run --model anthropic --base-url https://models.test";
    let untrusting = world.gainsay(review);
    assert!(
        untrusting.code >= 2 && untrusting.stderr.contains("SSL_CERT_FILE"),
        "{}",
        untrusting.stderr
    );
    assert!(proxy.asked().is_empty());

    world.write(world.outside("company.pem"), certified.cert.pem());
    world.set("NODE_EXTRA_CA_CERTS", world.outside("company.pem"));
    script::assert_same_report(&world, &world.gainsay(review));

    // A server on this machine is never reached through a proxy.
    world.set("HTTP_PROXY", &proxy.url);
    world.review_at(&script::plain_mock(), "lab/coder", "").exits(1);
}
