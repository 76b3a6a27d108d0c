//! The checks that read the change and run nothing.

use serde_json::Value;

use crate::world::{Ran, World, rows, text};

/// A repository with two commits. An empty text deletes a file.
pub fn changed(base: &[(&str, &str)], head: &[(&str, &str)], message: &str) -> World {
    let world = World::new();
    for (files, message) in [(base, "Start"), (head, message)] {
        for (path, content) in files {
            if content.is_empty() {
                world.git(&format!("rm --quiet {path}"));
            } else {
                world.write(path, content);
            }
        }
        world.commit(message);
    }
    world
}

pub fn review(world: &World, args: &str) -> Ran {
    world.gainsay(&format!("review HEAD --model none --format json {args}"))
}

/// Each finding, as `P1 proven a.py:3`.
pub fn raised(ran: &Ran) -> Vec<String> {
    let row = |it: &Value| {
        let [severity, standing, file] = ["severity", "standing", "file"].map(|key| text(&it[key]));
        format!("{severity} {standing} {file}:{}", it["line"])
    };
    rows(&ran.json()["findings"], row)
}

/// A check, as `status: output`.
#[track_caller]
pub fn check(ran: &Ran, name: &str) -> String {
    let report = ran.json();
    let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    let check = check.unwrap_or_else(|| panic!("no check is named {name}:\n{}", ran.stdout));
    format!("{}: {}", text(&check["status"]), text(&check["output"]))
}

fn raised_by(base: &[(&str, &str)], head: &[(&str, &str)]) -> Vec<String> {
    raised(&review(&changed(base, head, "Change"), "--no-run"))
}

fn token(seed: &str) -> String {
    format!("ghp_{}", seed.repeat(9))
}

#[test]
fn added_secrets_are_findings_and_appear_nowhere() {
    let (code, test) =
        (format!("x = 1\nkey = '{}'\n", token("q7Zw")), format!("k = '{}'\n", token("r8Yv")));
    let head = [
        ("a.py", &*code),
        ("tests/test_a.py", &test),
        (".env", "# Local\nPHRASE=correct horse battery\n"),
        ("b.py", "db_password = 'tr0ub4dor3x'\n"),
    ];
    let ran = review(&changed(&[], &head, "Change"), "--no-run").exits(1);
    assert_eq!(
        raised(&ran),
        [
            "P1 upheld .env:2",
            "P1 upheld a.py:2",
            "P2 upheld tests/test_a.py:1",
            "P2 unexamined b.py:1"
        ]
    );
    for secret in ["q7Zw", "r8Yv", "horse", "tr0ub4dor3x"] {
        assert!(!ran.stdout.contains(secret) && !ran.stderr.contains(secret), "{secret}");
    }
}

#[test]
fn secret_that_only_moves_and_placeholders_are_no_findings() {
    let line = format!("key = '{}'\n", token("q7Zw"));
    let placeholders = format!("a = '{}'\nurl = 'postgres://app:password@db/x'\n", token("XXXX"));
    let head =
        [("a.py", "x = 1\n"), ("b.py", &line), ("c.py", &placeholders), (".env.example", "KEY=\n")];
    assert_eq!(raised_by(&[("a.py", &format!("x = 1\n{line}"))], &head), [""; 0]);
}

#[test]
fn conflict_markers_count_in_code_and_lock_files_but_not_in_examples() {
    let conflict = ["<<<<<<< HEAD", "a = 1", "=======", "a = 2", ">>>>>>> topic\n"].join("\r\n");
    let guide = format!("Heading\n=======\n```\n{conflict}```\n");
    let head = [
        ("a.py", &*conflict),
        ("uv.lock", &conflict),
        ("guide.md", &guide),
        ("tests/x.txt", &conflict),
    ];
    assert_eq!(raised_by(&[], &head), ["P1 upheld a.py:1", "P1 upheld uv.lock:1"]);
}

#[test]
fn lock_file_with_a_new_host_is_one_finding() {
    let lock = |hosts: &[&str]| -> String {
        hosts.iter().map(|host| format!("a@1:\n  resolved \"https://{host}/a.tgz\"\n")).collect()
    };
    let head = lock(&["mirror.example", "usual.example", "other.example", "other.example"]);
    let base = lock(&["mirror.example", "usual.example"]);
    assert_eq!(raised_by(&[("a.txt", "a")], &[("yarn.lock", &head)]), [""; 0]);
    assert_eq!(
        raised_by(&[("yarn.lock", &base)], &[("yarn.lock", &head)]),
        ["P2 upheld yarn.lock:6"]
    );
}

#[test]
fn remaining_uses_of_a_renamed_function_blame_the_removal() {
    let base = [
        ("shop/tax.py", "def rate():\n    return 1\n"),
        ("shop/cart.py", "from shop.tax import rate\n\nprint(rate())\n"),
        ("report.py", "from shop import tax\n\nprint(tax.rate())\n"),
        ("other.py", "from loans import rate\n\nprint(rate(), bank.rate)  # tax\n"),
    ];
    let world = changed(&base, &[("shop/tax.py", "def percent():\n    return 1\n")], "Rename");
    let ran = review(&world, "--no-run").exits(3);
    assert_eq!(raised(&ran), ["P2 unexamined report.py:3"]);
    assert!(
        text(&ran.finding()["detail"]).ends_with("report.py:3\n- shop/cart.py:1\n- shop/cart.py:3")
    );
    assert_eq!(ran.finding()["caused_by"]["quote"], "def rate():");
}

#[test]
fn moved_definition_counts_only_where_the_old_place_is_named() {
    let (function, user) =
        ("export function rate() {}\n", "import { rate } from './tax.js';\nrate();\n");
    let base = [("tax.js", &*format!("{function}export const a = 1;\n")), ("cart.js", user)];
    let moved = |left| raised_by(&base, &[("rates.js", function), ("tax.js", left)]);
    assert_eq!(moved("export const a = 1;\n"), ["P2 unexamined cart.js:1"]);
    assert_eq!(moved("export { rate } from './rates.js';\nexport const a = 1;\n"), [""; 0]);
}

#[test]
fn removed_method_and_go_function_are_followed() {
    let class =
        |name| format!("class A:\n    def {name}(self): pass\n    def run(self): self.load()\n");
    let (before, after) = (class("load"), class("fetch"));
    let base = [
        ("a.py", &*before),
        ("b.py", "json.load(f)\n"),
        ("p/a.go", "package p\nfunc Old() {}\n"),
        ("p/b.go", "package p\nvar x = Old\n"),
    ];
    let head = [("a.py", &*after), ("p/a.go", "package p\nfunc New() {}\n")];
    assert_eq!(raised_by(&base, &head), ["P2 unexamined a.py:3", "P2 unexamined p/b.go:2"]);
}

#[test]
fn method_whose_body_joins_the_one_above_is_gone() {
    let class = |middle| format!("class A:\n  def run(self):\n    self.load()\n{middle}    pass\n");
    let (before, after) = (class("  def load(self):\n"), class(""));
    assert_eq!(raised_by(&[("a.py", &before)], &[("a.py", &after)]), ["P2 unexamined a.py:3"]);
}

#[test]
fn name_that_something_else_may_supply_is_no_finding() {
    let user = ("b.py", "from a import old\nLayout.from_size(1)\n");
    let base = [("a.py", "def old(): pass\nclass Layout:\n  def from_size(n): pass\n"), user];
    let lookup = |name| format!("\ndef __getattr__(name):\n    return {{'{name}': 1}}[name]\n");
    assert_eq!(raised_by(&base, &[("a.py", &lookup("old"))]), [""; 0]);
    assert_eq!(raised_by(&base, &[("a.py", &lookup("other"))]), ["P2 unexamined b.py:1"]);
}

#[test]
fn routes_variables_flags_and_jobs_are_followed_into_other_files() {
    let app = |name: &str| {
        format!(
            "@app.get('/api/{name}s/<id>')\ndef view(): pass\nos.environ['{}_URL']\n\
             parser.add_argument('--{name}-limit')\n@app.task(name='send_{name}s')\ndef job(): pass\n",
            name.to_uppercase()
        )
    };
    let base = [
        ("app.py", &*app("order")),
        ("web.js", "fetch('/api/orders-old');\nfetch(`/api/orders/${id}`);\n"),
        ("compose.yml", "environment:\n  ORDER_URL: x\n"),
        ("run.sh", "python app.py --order-limit 3\n"),
        ("beat.py", "SCHEDULE = {'task': 'send_orders'}\n"),
        ("CHANGELOG.md", "Added ORDER_URL and --order-limit\n"),
    ];
    let places = ["web.js:2", "compose.yml:2", "run.sh:1", "beat.py:1"];
    assert_eq!(
        raised_by(&base, &[("app.py", &app("sale"))]),
        places.map(|it| format!("P2 unexamined {it}"))
    );
}

#[test]
fn variable_that_is_no_longer_set_counts_only_without_a_default() {
    let code = "os.environ.get('SHOP_MODE', 'a')\nos.environ['SHOP_URL']\n";
    let base = [("a.py", code), ("Dockerfile", "FROM x\nENV SHOP_MODE=b\nENV SHOP_URL=c\n")];
    assert_eq!(raised_by(&base, &[("Dockerfile", "FROM x\n")]), ["P2 unexamined a.py:2"]);
}

#[test]
#[ignore = "slow"]
fn merge_is_faulted_only_for_edits_of_its_own() {
    let file = |first, guard, last| format!("a = {first}\nb = 0\n{guard}c = 0\nd = {last}\n");
    let world = World::new();
    world.write("a.py", file(0, "check()\n", 0)).commit("Start");
    world.git("switch --quiet --create topic");
    world.write("a.py", file(1, "check()\n", 0)).commit("One");
    world.git("switch --quiet main");
    world.write("a.py", file(0, "check()\n", 2)).commit("Two");
    world.git("merge --quiet --no-edit topic");
    assert!(check(&review(&world, "--no-run"), "merges").starts_with("passed"));

    world.write("a.py", file(1, "", 2)).git("commit --quiet --all --amend --no-edit");
    let ran = review(&world, "--no-run");
    assert_eq!(raised(&ran), ["P2 unexamined a.py:3"]);
    assert_eq!(ran.finding()["quote"], "check()");

    world.sh("git tag before HEAD~
        for n in $(seq 60); do
            side=$(git commit-tree -m $n -p topic topic^{tree})
            git update-ref HEAD $(git commit-tree -m Merge -p HEAD -p $side HEAD^{tree})
        done");
    let ran = world.gainsay("review --base before --model none --no-run --format json");
    assert_eq!(raised(&ran), ["P2 unexamined a.py:3"], "later merges hide it");
}
