//! A real llama.cpp server. Its model is too small to review anything: this tests the wire.

use std::fs::{self, File};
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::Child;

use serde_json::json;

use super::installed;
use super::mock::{Mock, Request, Response};
use crate::world::{World, eventually, with};

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(world: &World) -> Option<Self> {
        let (program, model) =
            (installed("llama/bin/llama-server")?, installed("smol/model.gguf")?);
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (log, mut command) = (world.outside("llama.log"), world.command(program.to_str()?));
        let args = format!(
            "--host 127.0.0.1 --port {port} --ctx-size 8192 --parallel 1 --threads 1 --temp 0"
        );
        command.args(args.split(' ')).arg("--model").arg(model);
        let file = File::create(&log).unwrap();
        let process = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        let server = Self { process, address: format!("127.0.0.1:{port}") };
        eventually(|| fs::read_to_string(&log).is_ok_and(|log| log.contains("is listening")));
        Some(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Passes a request on with a bias for the tokens that end a text, a string, a list and an object.
/// Left to itself, the model would ramble for minutes.
fn hurried(address: &str, request: &Request) -> Response {
    let bias = json!({"logit_bias": [[2, 100], [18, 90], [77, 50], [109, 50]]});
    let body = request.body.is_object().then(|| with(request.body.clone(), bias).to_string());
    // A model this small votes at random, and a vote against with no finding is no reading.
    let body =
        body.unwrap_or_default().replace(r#"["approve","conditional","reject"]"#, r#"["approve"]"#);
    let Request { method, path, .. } = request;
    let mut stream = TcpStream::connect(address).unwrap();
    let head =
        format!("{method} {path} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    let answer = std::io::read_to_string(stream).unwrap();
    let body = answer.split_once("\r\n\r\n").unwrap().1;
    Response::json(answer.split(' ').nth(1).unwrap().parse().unwrap(), body.parse().unwrap())
}

#[test]
#[ignore = "slow"]
fn real_server_holds_the_answer_to_the_schema_and_its_limits_are_kept() {
    // The change is to prose, since this model could not account for a hunk of code.
    let world = World::new();
    world.write("shop.md", "Shipping is free.\n").commit("Start");
    world.git("switch --quiet --create topic");
    world.write("shop.md", "Shipping is free from 50.\n").commit("Name the threshold");
    let Some(server) = Server::start(&world) else { return };
    let address = server.address.clone();
    let relay = Mock::new(move |request| hurried(&address, request));
    let ran = world.review_at(&relay, "local/smol", "--depth quick").exits(0);
    assert_eq!((ran.coverage(), &ran.usage()["calls"]), (vec!["shop.md: read".into()], &json!(1)));
    assert!(ran.usage()["cached_tokens"].as_u64() > Some(1000), "{}", ran.usage());

    let review = format!(
        "review --format json --no-run --depth quick --model local/smol --base-url {}",
        server.address
    );
    world.own_settings("output-limit.'local/smol' = 3");
    world.gainsay(&review).lacks(&["output limit of 3 tokens"]);

    world.write("long.txt", "some words in a line\n".repeat(2000)).commit("Add much");
    assert!(world.gainsay(&format!("{review} --dry-run")).json()["packets"].as_u64() > Some(10));
    world.own_settings("context.'local/smol' = 100_000");
    let ran = world.gainsay(&review).lacks(&["exceeds the available context size", "[context]"]);
    assert_eq!(ran.coverage(), ["long.txt: unread", "shop.md: unread"]);
}
