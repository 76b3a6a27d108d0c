//! The scripted model. It reads the whole prompt, and answers in the format of the tool that asks.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};
use std::{env, fs, thread};

use serde_json::{Value, json};

use crate::repository::Repository;

pub const ARGUMENT: &str = "--model";
const PERSONAS: [&str; 3] = ["Auditor", "Adversary", "Pragmatist"];

#[derive(Clone, Copy)]
pub struct Model {
    /// In each review. Every examiner agrees with them.
    pub findings: usize,
    pub delay: Duration,
}

pub struct Call {
    pub step: String,
    pub started: SystemTime,
}

impl Model {
    pub const INSTANT: Self = Self { findings: 2, delay: Duration::ZERO };

    /// The value of `--agent`. The list of calls starts anew.
    pub fn command(self, repository: &Repository) -> String {
        repository.write("calls", "");
        let program = env::current_exe().expect("this program has a path");
        let script = json!([self.findings, self.delay, repository.path("calls")]).to_string();
        shell_words::join([&program.to_string_lossy(), ARGUMENT, &script])
    }
}

/// The calls of the latest review, in order.
pub fn calls(repository: &Repository) -> Vec<Call> {
    let call = |line| serde_json::from_str(line).map(|(step, started)| Call { step, started });
    let list = fs::read_to_string(repository.path("calls")).unwrap();
    list.lines().map(|line| call(line).unwrap()).collect()
}

pub fn answer(args: &[String]) {
    let (findings, delay, calls): (usize, Duration, String) =
        serde_json::from_str(&args[0]).unwrap();
    let step = env::var("GAINSAY_STEP").unwrap_or_default();
    let entry = format!("{}\n", json!([step, SystemTime::now()]));
    let calls = fs::File::options().append(true).open(calls);
    calls.and_then(|mut calls| calls.write_all(entry.as_bytes())).unwrap();

    let prompt = io::read_to_string(io::stdin()).unwrap();
    thread::sleep(delay);
    let answer = match step.as_str() {
        "" => to_adverse(&prompt, findings),
        "review" => review(&env::var("GAINSAY_ROLE").unwrap(), added_lines(&prompt).take(findings)),
        _ => agreement(),
    };
    io::stdout().write_all(answer.to_string().as_bytes()).unwrap();
}

/// The file, number and text of each line that gainsay's prompt shows as added.
fn added_lines(prompt: &str) -> impl Iterator<Item = (&str, usize, &str)> {
    let mut file = "";
    prompt.lines().filter_map(move |row| {
        file = row.strip_prefix("## ").and_then(|rest| rest.split(' ').next()).unwrap_or(file);
        let (number, code) = row.strip_prefix('+')?.split_once(" | ")?;
        Some((file, number.trim().parse().ok()?, code))
    })
}

fn review<'a>(role: &str, lines: impl Iterator<Item = (&'a str, usize, &'a str)>) -> Value {
    let finding = |(file, line, quote)| {
        json!({
            "title": title(role, line), "detail": "The total is wrong for an empty order.",
            "severity": "warning", "kind": "correctness", "file": file, "line": line, "quote": quote,
        })
    };
    let findings: Value = lines.map(finding).collect();
    json!({"persona": role, "verdict": "approve", "summary": "Sound.", "findings": findings})
}

fn title(role: &str, line: usize) -> String {
    format!("The {role} doubts line {line}")
}

fn agreement() -> Value {
    let request = fs::read(env::var("GAINSAY_REQUEST").unwrap()).unwrap();
    let request: Value = serde_json::from_slice(&request).unwrap();
    let agree = |it: &Value| json!({"finding": it["id"], "stance": "agree", "reason": "It is."});
    let responses: Value = request["findings"].as_array().unwrap().iter().map(agree).collect();
    json!({"responses": responses})
}

fn to_adverse(prompt: &str, findings: usize) -> Value {
    let is_asked = |name: &&str| prompt.starts_with(&format!("You are the **{name}**"));
    let persona = PERSONAS.into_iter().find(is_asked).expect("a persona is named").to_lowercase();
    if !prompt.contains("Round 2: Cross-Review") {
        return review(&persona, (1..=findings).map(|line| ("module.py", line, "total")));
    }
    let others = PERSONAS.map(str::to_lowercase).into_iter().filter(|other| *other != persona);
    let agree = |from: String| {
        (1..=findings)
            .map(move |line| json!({"from": from, "title": title(&from, line), "reason": "It is."}))
    };
    let validate: Value = others.flat_map(agree).collect();
    json!({"persona": persona, "validate": validate, "challenge": [], "added": []})
}
