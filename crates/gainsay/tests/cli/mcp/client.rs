//! The official Python client, through `client.py`, connected to `gainsay mcp`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::world::{World, text, tool};

pub struct Client {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
    pub tools: Value,
}

impl Client {
    /// `mode` is `auto` for the newest protocol, or `legacy` for the one with a handshake.
    pub fn start(world: &World, mode: &str, args: &[&str]) -> Option<Self> {
        let mut process = world
            .command(tool("agents", "bin/python")?.to_str()?)
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp/client.py"))
            .args([mode, env!("CARGO_BIN_EXE_gainsay"), "mcp"])
            .args(args)
            .env_remove("GAINSAY_MODEL")
            .stderr(Stdio::inherit())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut client = Self { process, replies, tools: Value::Null };
        client.tools = client.reply()["tools"].take();
        Some(client)
    }

    pub fn send(&mut self, order: Value) -> Value {
        writeln!(self.process.stdin.as_ref().unwrap(), "{order}").unwrap();
        self.reply()
    }

    /// The result of a call that succeeds.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut reply = self.send(json!({"tool": tool, "arguments": arguments}));
        assert_eq!(reply["isError"], false, "{reply:#}");
        reply["structuredContent"].take()
    }

    #[track_caller]
    pub fn is_refused(&mut self, tool: &str, arguments: Value, words: &str) {
        let reply = self.send(json!({"tool": tool, "arguments": arguments}));
        let message = text(&reply["content"][0]["text"]);
        assert!(reply["isError"] == true && message.contains(words), "{words}: {reply:#}");
    }

    fn reply(&mut self) -> Value {
        serde_json::from_str(&self.replies.next().expect("the client ended").unwrap()).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // This closes its input, which ends it and the server.
        let _ = self.process.wait();
    }
}
