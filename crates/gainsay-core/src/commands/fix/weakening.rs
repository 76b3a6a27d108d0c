//! Tells an edit that only adds tests from one that may weaken those that exist.
//!
//! It compares the tests' syntax, to refuse an attempt early. The comparison of the suite, which
//! runs the old tests on the fixed code, decides in the end.

use std::collections::HashSet;

use itertools::Itertools;

use super::draft::ChangedFile;
use crate::base::paths;
use crate::base::text::{Text, has_word};
use crate::domain::change::Hunk;
use crate::ecosystem::{self, Harness};
use crate::evidence::test_code::{Declaration, TestFile};
use crate::settings::REPOSITORY_FILE;

/// How an edit makes the tests show less.
#[derive(Debug, thiserror::Error)]
pub enum WeakeningError {
    #[error("it edits the regression test in `{0}`")]
    RegressionTest(String),
    #[error("it changes how tests run, in `{0}`")]
    Harness(String),
    #[error("it weakens a test: it {how} `{path}`")]
    ExistingTest { how: &'static str, path: String },
}

/// Whether the file's code, apart from its tests, is as it was.
pub fn changes_only_tests(ChangedFile { path, before, after }: &ChangedFile) -> bool {
    let code = |text: &str| TestFile::without_tests(path, &Text::new(text));
    ecosystem::is_test(path) || TestFile::may_be_shared(path) && code(before) == code(after)
}

/// How a new regression test weakens the existing ones, if it does. It may add lines to one.
pub fn by_tester(change: &ChangedFile) -> Option<WeakeningError> {
    let [old, new] = tests_in(change)?;
    let how = if removes_lines(change, &old) {
        Some("changes or removes lines of")
    } else {
        silencing(&change.path, &old, &new)
    };
    how.map(|how| WeakeningError::ExistingTest { how, path: change.path.clone() })
}

/// How an attempt weakens the tests, if it does.
///
/// `own` are the files of the test that it has to pass, and `commands` those that run tests.
pub fn by_fixer(change: &ChangedFile, own: &[String], commands: &[&str]) -> Option<WeakeningError> {
    let ChangedFile { path, before, after } = change;
    let edits_own_test = || {
        let [before, after] = [before, after].map(Text::new);
        let holds_only_tests = TestFile::without_tests(path, &before) == before.as_str().trim_end();
        !TestFile::may_be_shared(path)
            || holds_only_tests
            || TestFile::graft(path, &before, &after).is_some()
    };
    if own.contains(path) && before != after && edits_own_test() {
        return Some(WeakeningError::RegressionTest(path.clone()));
    }
    if changes_the_harness(change, commands) {
        return Some(WeakeningError::Harness(path.clone()));
    }
    let [old, new] = tests_in(change)?;
    let bodies: HashSet<_> = tests(&new).map(|test| (&test.name, &test.body)).collect();
    let support: HashSet<_> = new.support.iter().collect();
    let how = silencing(path, &old, &new).or_else(|| {
        let is_kept = tests(&old).all(|test| bodies.contains(&(&test.name, &test.body)))
            && old.support.iter().all(|item| support.contains(item));
        (!is_kept).then_some("changes or removes lines of")
    });
    how.map(|how| WeakeningError::ExistingTest { how, path: change.path.clone() })
}

fn changes_the_harness(
    ChangedFile { path, before, after }: &ChangedFile,
    commands: &[&str],
) -> bool {
    let name = paths::file_name(path);
    let checks_the_code = ["test", "check"].iter().any(|word| name.contains(word));
    let is_started = checks_the_code && commands.iter().any(|command| has_word(command, path));
    is_started && !before.is_empty()
        || path == REPOSITORY_FILE
        || Harness::is_settings(path)
        || Harness::is_loaded_unasked(path)
        || Harness::is_manifest(path) && Harness::restore(path, before, after, &[]).is_some()
}

/// The tests before and after, if the file had any.
fn tests_in(ChangedFile { path, before, after }: &ChangedFile) -> Option<[TestFile; 2]> {
    let is_shared = !ecosystem::is_test(path);
    let has_tests = !before.is_empty() && (!is_shared || TestFile::may_be_shared(path));
    has_tests.then(|| [before, after].map(|text| TestFile::read(path, &Text::new(text), is_shared)))
}

fn tests(file: &TestFile) -> impl Iterator<Item = &Declaration> {
    file.declarations.iter().filter(|declaration| declaration.is_test)
}

/// How the old tests are kept from running or from failing, if they are.
fn silencing(path: &str, old: &TestFile, new: &TestFile) -> Option<&'static str> {
    let new_by_name = tests(new).into_group_map_by(|test| test.full_name());
    let old_counts = tests(old).counts_by(Declaration::full_name);
    let exclusive = |file| tests(file).filter(|test| test.is_exclusive).count();
    if exclusive(new) > exclusive(old) {
        return Some("skips tests in");
    }
    tests(old).find_map(|test| {
        let name = test.full_name();
        let now = new_by_name.get(&name)?;
        if TestFile::later_name_wins(path) && now.len() > old_counts[&name] {
            Some("reuses the name of a test in")
        } else if now.iter().all(|now| now.marks != test.marks) {
            Some("skips tests in")
        } else {
            (!test.cannot_fail && now.iter().all(|now| now.cannot_fail))
                .then_some("cuts short a test in")
        }
    })
}

/// Whether a line of the tests is gone, other than an import.
fn removes_lines(ChangedFile { before, after, .. }: &ChangedFile, tests: &TestFile) -> bool {
    let [old, new] = [before, after].map(|text| Text::new(format!("{}\n", text.trim_end())));
    let mut removed =
        Hunk::between(old.as_str(), new.as_str()).into_iter().flat_map(|hunk| hunk.removed);
    removed.any(|line| !old.line(line).trim().is_empty() && !tests.import_lines.contains(&line))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTHON: &str = "import a\n\n\ndef test_a():\n    assert a.f() == 1\n";
    const RUST: &str = "fn f() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        assert!(f());\n    }\n}\n";

    fn change(path: &str, before: &str, old: &str, new: &str) -> ChangedFile {
        assert!(before.contains(old));
        ChangedFile {
            path: path.into(),
            before: before.into(),
            after: before.replacen(old, new, 1),
        }
    }

    fn refused(path: &str, before: &str, old: &str, new: &str) -> [bool; 2] {
        let change = change(path, before, old, new);
        [by_tester(&change), by_fixer(&change, &[], &["sh check.sh"])].map(|it| it.is_some())
    }

    #[test]
    fn tests_and_imports_may_be_added() {
        let more = "== 1\n\n\n@mark.parametrize('x', [1])\ndef test_b(x):\n    assert x\n";
        assert_eq!(refused("test_a.py", PYTHON, "== 1\n", more), [false; 2]);
        assert_eq!(refused("test_a.py", PYTHON, "import a", "import a, b"), [false; 2]);
        let more = "    }\n\n    #[test]\n    fn b() {\n        assert!(g().iter().skip(1).any());\n    }\n";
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
            ("package.json", r#"{"scripts": {"test": "tape"}}"#, "tape", "true"),
            ("Makefile", "test:\n\t./run\n", "./run", "true"),
            ("check.sh", "./run\n", "./run", "true"),
        ] {
            assert!(refused(path, before, old, new)[1], "{path}");
        }
        assert!(!refused("package.json", "{\"main\": \"a\"}\n", "\"a\"", "\"b\"")[1]);
    }

    #[test]
    fn code_beside_an_inline_regression_test_may_be_fixed() {
        let own = ["a.rs".to_owned()];
        let (code, test) =
            (change("a.rs", RUST, "{}", "{ 1 }"), change("a.rs", RUST, "(f())", "(true)"));
        assert_eq!(
            [&code, &test].map(|change| by_fixer(change, &own, &[]).is_some()),
            [false, true]
        );
        assert_eq!([&code, &test].map(changes_only_tests), [false, true]);
    }
}
