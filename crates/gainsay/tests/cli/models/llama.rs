//! A real llama.cpp server. Its model is too small to review anything: this tests the wire.

use std::fs::{self, File};
use std::process::Child;

use super::installed;
use crate::shop;
use crate::world::{World, eventually};

struct Server {
    process: Child,
    url: String,
}

impl Server {
    fn start(world: &World) -> Option<Self> {
        let (program, model) =
            (installed("llama/bin/llama-server")?, installed("smol/model.gguf")?);
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (log, mut command) = (world.outside("llama.log"), world.command(program.to_str()?));
        let args = format!(
            "--host 127.0.0.1 --port {port} --ctx-size 8192 --parallel 1 --threads 1 --temp 0"
        );
        command.args(args.split(' ')).arg("--model").arg(model);
        let file = File::create(&log).unwrap();
        let process = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        let server = Self { process, url: format!("http://127.0.0.1:{port}") };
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

#[test]
fn real_server_tells_its_context_holds_the_answer_to_the_schema_and_refuses_a_long_prompt() {
    let world = shop::world();
    let Some(server) = Server::start(&world) else { return };
    let review = format!(
        "review --format json --no-run --depth quick --model local/smol --base-url {}",
        server.url
    );
    world.own_settings("output-limit.'local/smol' = 400");
    let ran = world.gainsay(&review);
    println!("{}{}", ran.stdout, ran.stderr);
    assert!(ran.usage()["input_tokens"].as_u64() > Some(1000));

    world.write("long.txt", "some words in a line\n".repeat(2000)).commit("Add much");
    assert!(world.gainsay(&format!("{review} --dry-run")).json()["packets"].as_u64() > Some(10));
    world.own_settings("context.'local/smol' = 100_000");
    let ran = world.gainsay(&review).lacks(&["exceeds the available context size", "[context]"]);
    assert_eq!(ran.coverage(), ["long.txt: unread", "shop.py: unread"]);
}
