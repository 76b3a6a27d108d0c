//! Reviews that run code, as multiples of the project's own build and tests.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::repository::{Repository, Shape};
use crate::stopwatch::{Cost, median};
use crate::table::{Table, judged};

const ROUNDS: usize = 3;
const PARTS: usize = 40;
const FUNCTIONS_PER_PART: usize = 40;
const FINDINGS: usize = 3;
const FILES: usize = 50_000;

const SOUND: &str = "return total >= 50;";
const BROKEN: &str = "return total > 50;";

const MAKEFILE: &str = "\
CFLAGS = -O2 -MMD
PARTS = $(patsubst %.c,%.o,$(wildcard part*.c))
all: libshop.a
libshop.a: $(PARTS)
\t$(AR) rcs $@ $^
test_shop: test_shop.o libshop.a
test: test_shop
\t./test_shop
-include $(PARTS:.o=.d)
";

/// One test fails at the head, and the others take nearly all the time.
const SUITE: &str = "\
import unittest
from shop import ships_free

class Shipping(unittest.TestCase):
    def test_limit(self):
        self.assertTrue(ships_free(50))

for number in range(100):
    setattr(Shipping, f'test_{number}', lambda self: self.assertTrue(sum(range(1_000_000))))
";

pub fn compare() -> Result<Table, String> {
    let mut table = Table::new(&["Review", "Plain run", "gainsay", "As a multiple"]);
    let mut row = |name: &str, rounds: Vec<[Cost; 2]>, target| {
        let [plain, review] = [0, 1].map(|at| median(rounds.iter().map(|it| it[at].seconds)));
        let [plain_time, review_time] = [plain, review].map(|seconds| format!("{seconds:.1} s"));
        table.row([name.to_owned(), plain_time, review_time, judged(review / plain, Some(target))]);
    };
    let (first, next) = (0..ROUNDS).map(|_| two_pushes()).unzip();
    row("C: the first, with three findings", first, 2.5);
    row("C: the next push", next, 1.0);
    row("50,000 files: a later one, with a failing test", later_checks(), 5.0);
    Ok(table)
}

/// A plain build and test from nothing, beside the first review and beside that of the next push.
fn two_pushes() -> ([Cost; 2], [Cost; 2]) {
    let repository = Repository::empty();
    repository.write("code/Makefile", MAKEFILE);
    repository
        .write("code/test_shop.c", "int ships_0(int);\nint main(void) { return ships_0(1); }\n");
    let commit = |broken: usize| {
        for number in 0..PARTS {
            let rule = if number < broken { BROKEN } else { SOUND };
            repository.write(&format!("code/part{number}.c"), &part(number, rule));
        }
        repository.commit();
        repository.write("review.json", &review(broken).to_string());
        repository.write("examine.json", &agreement(broken).to_string());
    };
    commit(0);
    repository.git("branch main");
    let plain = Cost::of(repository.timed("sh", "-c").arg("make -j$(nproc) && make test"), 0);
    repository.git("clean --force");

    let folder = repository.path("");
    let script = ["sh", "-c", r#"cat "$0/$GAINSAY_STEP.json""#, &folder.to_string_lossy()];
    let review = |findings| {
        commit(findings);
        let mut command =
            repository.running("review --base main --json-out ../report.json --agent");
        let cost = Cost::of(command.arg(shell_words::join(script)), 1);
        assert_eq!(proven(&repository), findings);
        cost
    };
    ([plain, review(FINDINGS)], [plain, review(FINDINGS - 1)])
}

fn part(number: usize, rule: &str) -> String {
    let mut code = format!("int ships_{number}(int total) {{\n  {rule}\n}}\n");
    for function in 0..FUNCTIONS_PER_PART {
        let _ = writeln!(
            code,
            "long settle_{number}_{function}(const long *prices, int count) {{
  long total = {function};
  for (int at = 0; at < count; at++)
    for (int other = 0; other < at; other++)
      total += prices[at] % ({function} + 3) > prices[other] ? prices[at] / 7 : -prices[other];
  return total;
}}"
        );
    }
    code
}

fn review(findings: usize) -> Value {
    let finding = |number| {
        let program = format!(
            "#include <stdio.h>\nint ships_{number}(int);\n\
             int main(void) {{ return !ships_{number}(50) && puts(\"50 pays\"); }}\n"
        );
        let file = format!("part{number}.c");
        json!({
            "title": format!("An order of 50 pays in part {number}"), "detail": "It shipped free.",
            "severity": "P1", "kind": "regression", "file": file, "line": 2, "quote": BROKEN,
            "reproduction": {
                "files": [{"path": "limit.c", "content": program}],
                "command": "cc limit.c libshop.a -o limit && ./limit", "expect": "50 pays",
                "edits": [{"path": file, "old": BROKEN, "new": SOUND}],
            },
        })
    };
    json!({"findings": (0..findings).map(finding).collect::<Value>()})
}

fn agreement(findings: usize) -> Value {
    let agree = |at| json!({"finding": format!("F{at}"), "stance": "agree", "reason": "It does."});
    json!({"responses": (1..=findings).map(agree).collect::<Value>()})
}

fn proven(repository: &Repository) -> usize {
    let report = std::fs::read(repository.path("report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    report["findings"].as_array().unwrap().iter().filter(|it| it["standing"] == "proven").count()
}

/// The suite alone, beside the check of each push but the first.
fn later_checks() -> Vec<[Cost; 2]> {
    let repository = Repository::new(Shape { other_files: FILES, ..Shape::of(20) });
    let commit = |limit: usize| {
        let code = format!("def ships_free(total):\n    return total >= {limit}\n");
        repository.write("code/shop.py", &code);
        repository.commit();
    };
    repository.write("code/test_shop.py", SUITE);
    commit(50);
    repository.git("branch --force main");
    let push = |number| {
        commit(51 + number);
        let suite = Cost::of(&mut repository.timed("python3", "-B -m unittest"), 1);
        [suite, Cost::of(&mut repository.running("check --base main"), 1)]
    };
    (0..=ROUNDS).map(push).collect::<Vec<_>>().split_off(1)
}
