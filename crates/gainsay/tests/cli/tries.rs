//! A model runs code while it works, through `gainsay try` and `GAINSAY_TRY`.

use serde_json::{Value, json};

use crate::shop;
use crate::world::{Ran, World, has_program, text, with};

const SECRET: &str = "wJalrXUtnFEMI9K7MDENG2bPxRfiCY";

/// A try that prints what an order of 50 pays.
pub fn price_of_fifty() -> Value {
    let script = "from shop import shipping\nprint('it pays', shipping(50))\n";
    json!({"files": [{"path": "try.py", "content": script}], "command": "python3 try.py"})
}

/// A review that waits for its reader.
struct Waiting {
    world: World,
    run: String,
    request: Value,
}

impl Waiting {
    fn new(world: World, args: &str) -> Self {
        let review = world.gainsay(&format!("review --model host --format json {args}"));
        let waiting = review.exits(5).json();
        let (run, request) = (text(&waiting["run"]).to_owned(), waiting["requests"][0].clone());
        Self { world, run, request }
    }

    fn send(&self, command: &str, input: impl ToString) -> Ran {
        let args = format!("{command} {} {}", self.run, text(&self.request["id"]));
        self.world.gainsay_with_input(&args, input.to_string())
    }

    fn prompt(&self) -> String {
        self.world.read(text(&self.request["prompt_file"]))
    }
}

#[test]
#[ignore = "slow"]
fn command_in_the_prompt_runs_on_both_sides_from_any_folder() {
    if !has_program("python3") {
        return;
    }
    let waiting = Waiting::new(shop::world(), "--depth quick");
    let prompt = waiting.prompt();
    let command = prompt.lines().find_map(|line| line.strip_suffix(" <<'END'")).unwrap();
    let printed = waiting.world.sh(&format!("cd /; {command} <<'END'\n{}\nEND", price_of_fifty()));
    let result: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(result["base"], json!({"exit": 0, "output": "it pays 0\n"}));
    assert_eq!(result["head"], json!({"exit": 0, "output": "it pays 5\n"}));
}

#[test]
#[ignore = "slow"]
fn ruling_of_a_try_is_no_proof() {
    if !has_program("python3") {
        return;
    }
    let waiting = Waiting::new(shop::world(), "--depth quick");
    let result = waiting.send("try", with(shop::reproduction(), shop::citation())).exits(0).json();
    assert_eq!(result["ruling"]["conclusion"], "proven");
    assert_eq!([&result["head"]["exit"], &result["edited"]["exit"]], [1, 0]);

    waiting.send("answer", shop::review([with(shop::finding(), json!({"severity": "P3"}))]));
    assert_eq!(waiting.world.gainsay("resume --format json").standings(), ["F1 P3 unexamined"]);
    waiting.send("try", price_of_fifty()).refuses("no pending request");
}

#[test]
#[ignore = "slow"]
fn try_finds_no_secret_in_the_files_the_history_or_the_variables() {
    let mut world = World::new();
    world.write("shop.py", shop::BASE).write("keys.py", format!("API_KEY = \"{SECRET}\"\n"));
    world.commit(&format!("Start with password={SECRET}"));
    world.git("switch --quiet --create topic");
    world.write("shop.py", shop::head()).commit("Tidy the threshold");
    world.write(".env", format!("TOKEN={SECRET}\n"));
    world.set("SHOP_TOKEN", SECRET);

    let waiting = Waiting::new(world, "--depth quick --pass-env SHOP_TOKEN");
    // Spaces keep the masking of output from hiding it.
    let command = "(cat keys.py .env; git log -p; echo $SHOP_TOKEN) 2>&1 | sed 's/./& /g'";
    let printed = waiting.send("try", json!({"command": command})).exits(0).stdout.replace(' ', "");
    assert!(printed.contains("API_KEY") && !printed.contains(SECRET), "{printed}");
}

#[test]
#[ignore = "slow"]
fn bad_try_is_refused_for_free_and_good_ones_run_out() {
    let waiting = Waiting::new(shop::world(), "--depth quick");
    let writing = |path| json!({"files": [{"path": path, "content": ""}], "command": "true"});
    waiting.send("try", "echo 1").refuses("one JSON object");
    waiting.send("try", json!({"files": []})).refuses("no command");
    waiting.send("try", writing("../x")).refuses("not a path within");
    waiting.send("try", writing("shop.py")).refuses("tracked file");
    for left in (0..12).rev() {
        assert_eq!(waiting.send("try", writing("new")).exits(0).json()["tries_left"], left);
    }
    waiting.send("try", writing("new")).refuses("answer now");
}

#[test]
#[ignore = "slow"]
fn no_try_is_offered_where_no_code_runs_or_nothing_confines_it() {
    for args in ["--no-run", "--sandbox none", "--prove-later"] {
        let waiting = Waiting::new(shop::world(), args);
        assert!(waiting.prompt().contains("Do not run code."), "{args}");
        waiting.send("try", json!({"command": "true"})).refuses("may run no code");
    }
}

#[test]
fn any_program_tries_through_its_variable() {
    if !has_program("python3") {
        return;
    }
    let world = shop::world();
    let result = world.outside("result.json");
    let script = format!(
        "\"$GAINSAY_TRY\" > {} <<'END'\n{}\nEND\necho '{}'",
        result.display(),
        price_of_fifty(),
        shop::review([])
    );
    world.script("reader-review.sh", script).review_and_run("--depth quick").exits(0);
    let result: Value = serde_json::from_str(&world.read(result)).unwrap();
    assert_eq!(
        [&result["base"]["output"], &result["head"]["output"]],
        ["it pays 0\n", "it pays 5\n"]
    );
}
