//! Tells an edit that only adds tests from one that may weaken those that exist.
//!
//! It reads text, and so can be fooled. The suite's run notices tests that have stopped running.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::draft::Revision;
use crate::checks::{Declaration, inline_tests};
use crate::domain::change::Hunk;
use crate::domain::paths;
use crate::domain::text::{Text, has_word, pattern};
use crate::repo::Source;

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\s*(import\b|from \S+ import\b|use \S|(const|let|var) .*\brequire\(|"[\w./-]+"$)"#)
});

/// What may stand before a new test without becoming a part of the one above it.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*($|@|#|//|[})\];]+$|class \w+)"));

static SILENCER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(xfail|expectedFailure|skipTest|SkipTest|importorskip|collect_ignore|pytestmark|__test__)\b
        | \.(skip|Skip)(if|If|Unless|Now|f)?\b | \.(only|todo)\( | \b(xit|xdescribe)\( | @skip
        | \b(skip|todo):\s*true | \#\[ignore | @(Disabled|Ignore)\b | go:build\ ignore",
    )
});

static WAY_OUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\s*(return\b|exit\b|\w+\.(_?exit|Exit)\(|"""$|'''$|/\*$)"#));

static RUNNER_SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(conftest\.py|pytest\.ini|tox\.ini|(site|user)customize\.py|gainsay\.toml)$
        | ^(jest|vitest|karma|playwright)\.config\. | ^\.(mocharc|nycrc|taprc)",
    )
});

/// Files that hold the test command, among much else.
const MANIFESTS: [&str; 5] =
    ["package.json", "pyproject.toml", "setup.cfg", "Cargo.toml", "Makefile"];

/// Whether a revision changes nothing but tests.
pub fn is_to_tests(Revision { path, before, after }: &Revision) -> bool {
    let code = |text: &str| text.replace(inline_tests(text), "").trim_end().to_owned();
    paths::is_test(path) || paths::extension(path) == "rs" && code(before) == code(after)
}

/// How the author of a regression test weakens the others, if they do.
pub fn by_tester(revision: &Revision) -> Option<String> {
    weakening(revision, tests_in(revision), |added, first_test| {
        first_test.is_none() && added.iter().any(|line| WAY_OUT.is_match(line))
    })
}

/// How an attempt weakens the tests, if it does.
///
/// `own` are the files of the test that it has to pass, and `commands` those that run tests.
pub fn by_fixer(revision: &Revision, own: &[String], commands: &[&str]) -> Option<String> {
    let Revision { path, before, after } = revision;
    let name = paths::file_name(path);
    let is_script = commands.iter().any(|command| starts(command, path));
    let is_whole = is_script || own.contains(path) && inline_tests(before).is_empty();
    let [old, new] = if is_whole { [&**before, &**after] } else { tests_in(revision) };
    if own.contains(path) && old != new {
        return Some(format!("it edits the regression test in `{path}`"));
    }
    let test_lines = |text: &str| {
        let lines = text.lines().skip_while(|line| name == "Makefile" && !line.starts_with("test"));
        lines.filter(|line| name == "Makefile" || line.contains("test")).join("\n")
    };
    let edits_command = MANIFESTS.contains(&name) && test_lines(before) != test_lines(after);
    if edits_command || RUNNER_SETTINGS.is_match(name) {
        return Some(format!("it changes how tests run, in `{path}`"));
    }
    weakening(revision, [old, new], |added, first_test| {
        let before_it = &added[..first_test.unwrap_or(added.len())];
        !before_it.iter().all(|line| PREAMBLE.is_match(line) || IMPORT.is_match(line))
    })
}

/// Whether a command runs a file that says, by its name, that it checks the code.
fn starts(command: &str, path: &str) -> bool {
    has_word(command, path)
        && ["test", "check"].iter().any(|word| paths::file_name(path).contains(word))
}

fn tests_in(Revision { path, before, after }: &Revision) -> [&str; 2] {
    match (paths::is_test(path), paths::extension(path)) {
        (true, _) => [before, after],
        (false, "rs") => [inline_tests(before), inline_tests(after)],
        _ => ["", ""],
    }
}

/// `intrudes` gets each run of added lines, and the first of them that declares a test.
fn weakening(
    Revision { path, .. }: &Revision,
    [before, after]: [&str; 2],
    intrudes: impl Fn(&[&str], Option<usize>) -> bool,
) -> Option<String> {
    if before.is_empty() || before == after {
        return None;
    }
    let declared = |text| Declaration::all_in(&Source::new(path, text)).collect_vec();
    let (old_tests, new_tests) = (declared(before), declared(after));
    let ends_alike = |text: &str| Text::new(format!("{}\n", text.trim_end()));
    let (old, new) = (ends_alike(before), ends_alike(after));
    let how = Hunk::between(old.as_str(), new.as_str()).into_iter().find_map(|hunk| {
        let mut removed = hunk.removed.map(|number| old.line(number));
        let added = hunk.added.clone().map(|number| new.line(number)).collect_vec();
        let tests = new_tests.iter().filter(|test| hunk.added.contains(&test.line)).collect_vec();
        let first_test = tests.first().map(|test| (test.line - hunk.added.start) as usize);
        // A method may share its name with one of another class.
        let has_class = added.iter().any(|line| line.starts_with("class "));
        let hides = |test: &&Declaration| {
            paths::extension(path) == "py"
                && !has_class
                && old_tests.iter().any(|it| it.name == test.name)
        };
        if removed.any(|line| !line.trim().is_empty() && !IMPORT.is_match(line)) {
            Some("changes or removes lines of")
        } else if added.iter().any(|line| SILENCER.is_match(line)) {
            Some("skips tests in")
        } else if tests.iter().any(hides) {
            Some("reuses the name of a test in")
        } else {
            intrudes(&added, first_test).then_some("adds code to an existing test in")
        }
    });
    how.map(|how| format!("it weakens a test: it {how} `{path}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTHON: &str = "import a\n\n\ndef test_a():\n    assert a.f() == 1\n";
    const RUST: &str = "fn f() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        assert!(f());\n    }\n}\n";

    fn revision(path: &str, before: &str, old: &str, new: &str) -> Revision {
        assert!(before.contains(old));
        Revision { path: path.into(), before: before.into(), after: before.replacen(old, new, 1) }
    }

    fn refused(path: &str, before: &str, old: &str, new: &str) -> [bool; 2] {
        let revision = revision(path, before, old, new);
        [by_tester(&revision), by_fixer(&revision, &[], &["sh check.sh"])].map(|it| it.is_some())
    }

    #[test]
    fn tests_and_imports_may_be_added() {
        let more = "== 1\n\n\n@mark.parametrize('x', [1])\ndef test_b(x):\n    assert x\n";
        assert_eq!(refused("test_a.py", PYTHON, "== 1\n", more), [false; 2]);
        assert_eq!(refused("test_a.py", PYTHON, "import a", "import a, b"), [false; 2]);
        let more = "    }\n\n    #[test]\n    fn b() {\n        assert!(g());\n    }\n";
        assert_eq!(refused("a.rs", RUST, "    }\n", more), [false; 2]);
    }

    #[test]
    fn existing_tests_may_not_be_changed_skipped_hidden_or_cut_short() {
        for (old, new) in [
            ("== 1", "in (1, 2)"),
            ("    assert a.f() == 1\n", ""),
            ("def test_a", "@pytest.mark.skip\ndef test_a"),
            ("    assert", "    return\n    assert"),
            ("== 1\n", "== 1\n\n\ndef test_a():\n    pass\n"),
        ] {
            assert_eq!(refused("tests/a.py", PYTHON, old, new), [true; 2], "{new}");
        }
        assert_eq!(refused("a.rs", RUST, "assert!(f());", "f();"), [true; 2]);
    }

    #[test]
    fn only_the_tester_may_add_to_a_test() {
        assert_eq!(
            refused("test_a.py", PYTHON, "    assert", "    a.f = g\n    assert"),
            [false, true]
        );
    }

    #[test]
    fn attempt_may_not_change_how_tests_run() {
        for (path, before, old, new) in [
            ("conftest.py", "", "", "collect = 0\n"),
            ("package.json", "\"test\": \"tape\"\n", "tape", "true"),
            ("Makefile", "test:\n\t./run\n", "./run", "true"),
            ("check.sh", "./run\n", "./run", "true"),
        ] {
            assert!(refused(path, before, old, new)[1], "{path}");
        }
        assert!(!refused("package.json", "\"main\": \"a\"\n", "\"a\"", "\"b\"")[1]);
    }

    #[test]
    fn code_beside_an_inline_regression_test_may_be_fixed() {
        let own = ["a.rs".to_owned()];
        let (code, test) =
            (revision("a.rs", RUST, "{}", "{ 1 }"), revision("a.rs", RUST, "(f())", "(true)"));
        assert_eq!([&code, &test].map(|it| by_fixer(it, &own, &[]).is_some()), [false, true]);
        assert_eq!([&code, &test].map(is_to_tests), [false, true]);
    }
}
