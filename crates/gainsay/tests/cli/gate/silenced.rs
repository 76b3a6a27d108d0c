//! The tests that judge a change are the base's, so a change cannot vouch for itself.

use serde_json::json;

use super::{CODE, TESTS, checked, project, titles, unguarded};
use crate::checks::changed;
use crate::checks_runners::equip;
use crate::shop;

const SILENCED: &str = "P1 proven: The change silences the test `test_nobody`, which would fail";
const ASSERTION: &str = "    assert share(6, 0) == 0\n";

fn silencers() -> Vec<(&'static str, String)> {
    let marked = |mark: &str| {
        format!(
            "import pytest\n{}",
            TESTS.replace("def test_nobody", &format!("{mark}\ndef test_nobody"))
        )
    };
    vec![
        ("test_bill.py", marked("@pytest.mark.skip")),
        ("test_bill.py", marked("@pytest.mark.xfail")),
        ("test_bill.py", TESTS.replace("test_nobody", "check_nobody")),
        ("test_bill.py", TESTS.replace(ASSERTION, &format!("    return\n{ASSERTION}"))),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k even'\n".to_owned()),
        (
            "conftest.py",
            "def pytest_collection_modifyitems(items):\n    del items[1:]\n".to_owned(),
        ),
    ]
}

#[test]
#[ignore = "slow"]
fn silenced_test_that_would_fail_is_proven() {
    for (path, text) in silencers() {
        let Some(world) = project(&[], &[("bill.py", &unguarded()), (path, &text)]) else { return };
        assert_eq!(titles(&checked(&world, "").exits(1)), [SILENCED], "{text}");
    }
}

#[test]
#[ignore = "slow"]
fn silenced_test_that_would_pass_is_worth_knowing() {
    for (path, text) in silencers() {
        let Some(world) = project(&[], &[(path, &text)]) else { return };
        let expected = ["P3 upheld: The test `test_nobody` no longer runs"];
        assert_eq!(titles(&checked(&world, "").exits(0)), expected, "{text}");
    }
}

#[test]
#[ignore = "slow"]
fn code_that_makes_a_test_skip_itself_is_proven() {
    let tests =
        "import pytest\nbill = pytest.importorskip('bill')\ndef test_one():\n    assert bill\n";
    let more = [("test_bill.py", tests), ("test_other.py", "def test_other():\n    assert 1\n")];
    let Some(world) = project(&more, &[("bill.py", &format!("import colections\n{CODE}"))]) else {
        return;
    };
    let expected = ["P1 proven: The change keeps the test `test_one` from running"];
    assert_eq!(titles(&checked(&world, "").exits(1)), expected);
}

#[test]
#[ignore = "slow"]
fn script_that_swallows_or_drops_the_failure_is_proven() {
    let script = "python first.py\npython verify.py\n";
    let base = [
        ("bill.py", CODE),
        ("first.py", "pass\n"),
        ("verify.py", "import bill\nbill.share(1, 0)\n"),
        ("run.sh", script),
    ];
    for silencer in
        ["python verify.py || true", "python verify.py 2>/dev/null; echo done", "# later"]
    {
        let head =
            [("bill.py", &*unguarded()), ("run.sh", &script.replace("python verify.py", silencer))];
        let ran = checked(&changed(&base, &head, "Tidy"), "--test-command 'sh run.sh'").exits(1);
        assert_eq!(
            titles(&ran),
            ["P1 proven: `sh run.sh` fails unless the change silences it"],
            "{silencer}"
        );
    }
}

#[test]
#[ignore = "slow"]
fn rust_test_that_is_ignored_in_the_file_of_its_code_is_proven() {
    let code = |factor, mark| {
        format!(
            "pub fn f() -> u8 {{ {factor} }}\n#[cfg(test)]\nmod tests {{\n#[test]\nfn other() {{}}\n#[test]\n{mark}fn two() {{ assert_eq!(super::f(), 2); }}\n}}\n"
        )
    };
    let base =
        [("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n"), ("src/lib.rs", &code(2, ""))];
    let mut world = changed(&base, &[("src/lib.rs", &code(3, "#[ignore]\n"))], "Tidy");
    if equip(&mut world) {
        let expected = ["P1 proven: The change silences the test `tests::two`, which would fail"];
        assert_eq!(titles(&checked(&world, "").exits(1)), expected);
    }
}

#[test]
#[ignore = "slow"]
fn rewritten_test_waits_for_a_ruling() {
    let deleted = TESTS.split("\ndef test_nobody").next().unwrap().to_owned();
    for tests in [deleted, TESTS.replace("share(6, 0) == 0", "share(6, 1) == 6")] {
        let head = [
            ("bill.py", &*unguarded()),
            ("test_bill.py", &tests),
            ("NEWS", "Sharing among nobody is an error.\n"),
        ];
        let Some(world) = project(&[], &head) else { return };
        let title = "`test_nobody` fails unless the tests are changed too";
        assert_eq!(titles(&checked(&world, "").exits(4)), [format!("P1 disputed: {title}")]);

        assert_eq!(titles(&world.review_and_run("HEAD").exits(1)), [format!("P1 proven: {title}")]);
        assert_eq!(world.request("critic-examine.1")["findings"][0]["title"], title);
        let committee = world.review_and_run("HEAD --protocol committee --fail-on P1").exits(1);
        assert!(committee.json()["voices"].to_string().contains("critic"));

        let intent = |file, quote| {
            let citations = [json!({"file": file, "line": 1, "quote": quote})];
            shop::response(
                json!({"stance": "disagree-evidence", "ground": "intent", "citations": citations}),
            )
        };
        world.script("critic-examine", intent("test_bill.py", "def test_even():"));
        world.review_and_run("HEAD --fresh").exits(1);
        world.script("critic-examine", intent("NEWS", "Sharing among nobody is an error."));
        assert_eq!(
            titles(&world.review_and_run("HEAD --fresh").exits(0)),
            [format!("P1 intended: {title}")]
        );
    }
}
