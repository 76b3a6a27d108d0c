//! `gainsay init`, and the services that it finds.

use serde_json::json;

use crate::checks::{changed, raised};
use crate::shop;
use crate::world::{World, has_program};

fn test_file(body: &str) -> String {
    format!(
        "import subprocess, unittest\nfrom shop import shipping\n\n\
        def ask(command):\n    done = subprocess.run(command, shell=True, capture_output=True, text=True)\n    \
        if done.returncode: raise OSError(done.stderr)\n    return done.stdout.strip()\n\n\
        class Shop(unittest.TestCase):\n    def test_free(self):\n        {body}\n"
    )
}

/// Its last commit breaks `shipping(50)`, and the one before is checked out.
fn project(files: &[(&str, &str)]) -> World {
    let world = changed(
        &[&[("shop.py", shop::BASE)], files].concat(),
        &[("shop.py", &shop::head())],
        "Tidy",
    );
    world.sh("git branch topic; git reset -q --hard HEAD~");
    world
}

#[test]
#[ignore = "slow"]
fn detected_suite_is_tried_and_written_beside_what_the_file_has() {
    let world = project(&[("test_shop.py", &test_file("self.assertEqual(shipping(50), 0)"))]);
    world.write(
        "gainsay.toml",
        "\u{feff}# Ours.\r\nfail-on = 'P2'\r\n\r\n[[rules]]\r\ntext = 'Cents.'\r\n",
    );
    assert!(world.gainsay("init").exits(0).stdout.contains("1 test passed"));
    let file = world.read("gainsay.toml");
    assert!(
        file.starts_with("# Ours.\nfail-on = 'P2'\ntest-command = \"python -m unittest"),
        "{file}"
    );
    assert!(file.ends_with("[[rules]]\ntext = 'Cents.'\n"), "{file}");
    assert_eq!(world.gainsay("init --format json").exits(0).json()["written"], json!(null));
}

#[test]
#[ignore = "slow"]
fn suite_that_cannot_run_is_explained() {
    let world = project(&[("test_shop.py", &format!("import stripe\n{}", test_file("pass")))]);
    insta::assert_snapshot!(
        world.gainsay("init").exits(3).stdout.split("\n  Its output").next().unwrap()
    );
    let doctor = world.gainsay("doctor").exits(0).stdout;
    assert!(
        doctor.contains("broken  command    python -m unittest") && doctor.contains("stripe"),
        "{doctor}"
    );
}

#[test]
#[ignore = "slow"]
fn proposal_of_a_model_is_kept_only_if_it_tests_something() {
    let script = "python3 -c 'import shop; assert shop.shipping(50) == 0'";
    let world = project(&[("ci/go", script), (".gitlab-ci.yml", "test: {script: sh ci/go}")]);
    let mut waiting = world.gainsay("init --model host --format json").exits(5).json();
    for (command, code) in [("true", 5), ("sh ci/go", 0)] {
        let (run, request) = (waiting["run"].as_str().unwrap(), &waiting["requests"][0]);
        let asked = world.read(request["path"].as_str().unwrap());
        assert!(
            asked.contains("script: sh ci/go") && asked.contains("tests nothing") == (code == 0)
        );
        let answer = json!({"settings": {"test-command": command, "sandbox": "none"}}).to_string();
        world
            .gainsay_with_input(
                &format!("answer {run} {}", request["id"].as_str().unwrap()),
                answer,
            )
            .exits(0);
        waiting = world.gainsay("resume --format json").exits(code).json();
    }
    assert!(world.read("gainsay.toml").ends_with("\n\ntest-command = \"sh ci/go\"\n"));

    // The file counts before it is on the base, but only as it was tried.
    world.gainsay("check topic").exits(1);
    world.write("gainsay.toml", "test-command = 'false'");
    assert!(!world.gainsay("check topic --format json").stdout.contains("\"false\""));
}

#[test]
#[ignore = "slow"]
fn postgres_and_redis_are_found_and_each_run_has_its_own() {
    if !has_program("pg_ctlcluster") || !has_program("redis-server") {
        return;
    }
    let body = r#"self.assertEqual(ask("redis-cli incr runs"), "1")
        ask("psql -U shop -d orders -c 'create table once ()'")
        self.assertEqual(ask("psql -h localhost -U shop -d orders -Atc 'select 0'"), str(shipping(50)))"#;
    let world = project(&[("test_shop.py", &test_file(body))]);
    world.gainsay("init").exits(0);
    let file = world.read("gainsay.toml");
    assert!(file.contains("redis-server") && file.contains("createdb orders"), "{file}");

    world.commit("Set gainsay up");
    world.sh("git cherry-pick topic; rm .git/gainsay-tried");
    for sandbox in ["auto", "builtin"] {
        let ran = world.gainsay(&format!("check HEAD --format json --sandbox {sandbox}")).exits(1);
        assert!(
            raised(&ran)[0].starts_with("P1 proven") && ran.stdout.contains("test_free"),
            "{}",
            ran.stdout
        );
    }
}
