//! Input past each limit of `docs/limits.md`, under a cap on memory and processor time.

use std::fs::File;

use serde_json::json;

use crate::shop;
use crate::world::{Ran, World, finish, text};

impl World {
    /// `args` is read by a shell. The caps leave room for a debug build.
    fn capped(&self, args: &str) -> Ran {
        let script = format!(r#"ulimit -d {}; ulimit -t 30; exec "$0" {args}"#, 512 << 10);
        finish(self.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_gainsay")]), b"")
    }

    fn capped_review(&self, args: &str) -> Ran {
        let agent = self.agent();
        let agent = shell_words::quote(&agent);
        self.capped(&format!("review --no-run --depth quick --format json --agent {agent} {args}"))
    }

    /// A file of 64 GiB, which takes no room.
    fn huge(&self, path: &str) -> &Self {
        let file = File::create(self.write(path, "").current.join(path)).unwrap();
        file.set_len(64 << 30).unwrap();
        self
    }
}

#[test]
fn endless_input_is_refused() {
    let world = shop::world();
    for (args, megabytes) in [
        ("review - < /dev/zero", 128),
        ("review /dev/zero", 128),
        ("answer run request < /dev/zero", 16),
        ("verify --claims /dev/zero", 1),
        ("verify --ticket /dev/zero", 1),
        ("verify --ticket shop.py --report /dev/zero", 1),
        ("council --motion-file /dev/zero", 1),
        ("fix --manifest /dev/zero", 4),
        ("post --to 1 --from /dev/zero", 64),
        ("synthesize --round1 /dev/zero", 64),
    ] {
        world.capped(args).refuses(&format!("limit of {megabytes} MiB"));
    }
}

#[test]
#[ignore = "slow"]
fn huge_file_is_refused_by_name() {
    for (file, args) in [
        ("../home/.config/gainsay/gainsay.toml", "review"),
        ("../home/.config/gainsay/roles/mine.md", "review"),
        (".gainsay/dismissed.toml", "undismiss"),
        ("council-fix-registry.md", "council --type general --motion Proceed"),
        ("a.patch", "council --motion 'Apply a.patch'"),
    ] {
        let name = file.rsplit('/').next().unwrap();
        shop::world().huge(file).capped(args).refuses(&format!("{name} is larger than the limit"));
    }
}

#[test]
fn long_text_is_refused() {
    let world = shop::world();
    world.write("../motion", "x".repeat(65 << 10));
    world.capped("council --motion-file ../motion").refuses("limit of 64 KiB");
    world.write("../a.patch", "\n".repeat(2_000_001));
    world.capped_review("../a.patch").refuses("limit of 2,000,000 lines");
    world.write("../home/.config/gainsay/roles/mine.md", "x".repeat(16_001));
    world.capped_review("--reviewers mine").refuses("limit of 16000 bytes");
    let braces = "{a,".repeat(100_000) + &"}".repeat(100_000);
    world.write("../claims", format!("allowed_paths = ['{braces}']"));
    world.capped("verify --claims ../claims").refuses("limit of 1000 bytes");
    world.write("../claims", format!("claims = {}", "[".repeat(500_000)));
    world.capped("verify --claims ../claims").refuses("recurs");
}

#[test]
#[ignore = "slow"]
fn large_change_is_refused_or_unread_before_any_call() {
    let world = World::new();
    let numbers =
        |step| String::from_iter((0..210_000).map(|it| format!("{}\n", it + it % 2 * step)));
    world.write("a.txt", numbers(0)).commit("Count");
    // With a change on every other line, the comparison itself must not be the slow part.
    world.write("a.txt", numbers(1 << 20)).capped_review("").refuses("200,000 changed lines");

    let ran = world.write("a.txt", "x".repeat(17 << 20)).capped_review("").exits(3);
    assert_eq!(text(&ran.json()["coverage"]["files"][0]["reason"]), "larger than 16 MiB");
    for name in ["a.txt", "b.txt", "c.txt", "d.txt", "e.txt"] {
        world.write(name, "x".repeat(13 << 20));
    }
    world.capped_review("").refuses("64 MiB");
    assert!(world.calls().is_empty());
}

#[test]
#[ignore = "slow"]
fn answer_that_is_too_long_too_wide_or_too_deep_is_a_failed_voice() {
    for (answer, words) in [
        ("yes".to_owned(), "printed more than 16 MiB"),
        (format!("echo '{}'", shop::review(vec![json!({}); 1001])), "more than 1000 items"),
        (r#"yes '{"findings":[' | head -n 500000"#.to_owned(), "recursion limit"),
    ] {
        let ran = shop::world().script("review.sh", answer).capped_review("").exits(3);
        assert!(ran.stdout.contains(words), "{}", ran.stdout);
    }
}

#[test]
#[ignore = "slow"]
fn data_past_its_limit_meets_no_claim() {
    let world = shop::world();
    world.write("wide.csv", "x".repeat(5 << 20)).write("big.json", " ".repeat(65 << 20));
    world.write("deep.json", "[".repeat(1 << 20)).commit("Add data");
    let claims = "claims = [
        {kind = 'csv-rows', path = 'wide.csv', equals = 0},
        {kind = 'json-count', path = 'big.json', equals = 0},
        {kind = 'json-count', path = 'deep.json', equals = 0},
    ]";
    world.write("../claims", claims);
    let report = world.capped("verify --no-run --claims ../claims --format json").json();
    for (index, words) in ["over 4 MiB", "64 MiB", "recursion limit"].into_iter().enumerate() {
        let row = &report["criteria"][index];
        assert!(row["result"] != "met" && text(&row["output"]).contains(words), "{row:#}");
    }
}
