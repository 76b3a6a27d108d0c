//! The samples are what each runner printed for a small project with every kind of result.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::domain::samples::seeded;

fn samples() -> Vec<(&'static str, &'static str)> {
    tooling::runners().flat_map(|runner| runner.samples).copied().collect()
}

fn describe(results: &Results) -> String {
    let passes = results.passes().map(|test| format!("passes: {test}"));
    let failures = results.failures().map(|(test, failure)| {
        let alone = failure.alone.as_deref().unwrap_or("none");
        format!(
            "fails: {test}\n  error: {}\n  sign: {}\n  alone: {alone}",
            failure.summary(),
            failure.sign
        )
    });
    let totals = format!("ran: {:?}, stopped early: {}", results.ran, results.stopped_early);
    [totals].into_iter().chain(passes).chain(failures).join("\n")
}

#[test]
fn each_runner_is_read_test_by_test() {
    let all = samples()
        .into_iter()
        .map(|(name, output)| format!("# {name}\n{}", describe(&read(output))));
    insta::assert_snapshot!(all.format("\n\n").to_string());
}

#[test]
fn sign_of_each_failure_is_in_the_output() {
    for (name, output) in samples() {
        for (test, failure) in read(output).failures() {
            assert!(!failure.sign.is_empty() && output.contains(&failure.sign), "{name}: {test}");
        }
    }
}

#[test]
fn colours_line_ends_and_a_wrapper_change_nothing() {
    for (name, output) in samples() {
        let lines = output.lines().map(|line| format!("\x1b[1;31m{line}\x1b[0m\r\n")).join("");
        let wrapped = format!("> demo@1.0.0 test\n\n{lines}make: *** [Makefile:2: test] Error 1\n");
        assert_eq!(describe(&read(&wrapped)), describe(&read(output)), "{name}");
    }
}

#[test]
fn output_of_an_unknown_program_has_no_results() {
    let results = read("ok\nFAILED to open x.py - retrying\nERROR boom\n3 passed\n");
    assert_eq!(describe(&results), "ran: None, stopped early: false");
}

#[test]
fn fuzzed_output_keeps_each_name_within_its_quotes() {
    let outputs = samples().into_iter().map(|(_, output)| output).collect_vec();
    crate::base::fuzz::text(&outputs, |output| {
        let mut results = read(output);
        results.blame_the_command(headline(output), output);
        for (_, failure) in results.failures() {
            Obstacle::in_message(&failure.message);
            if let Some(alone) = &failure.alone {
                assert_eq!(&shell_words::join(shell_words::split(alone).unwrap()), alone);
            }
        }
    });
}

#[test]
fn long_heading_is_not_copied_into_every_test() {
    let long = "x".repeat(5000);
    for output in [
        format!("   Doc-tests {long}\n\nrunning 1 test\ntest a ... FAILED\n"),
        format!("--- FAIL: a (0s)\nFAIL\t{long}\n"),
        format!("# a\na.go:1: {long}\nFAIL\tb [build failed]\n"),
        format!("FAIL {long}.js\n  ● a\nTest Suites: 1\nTests: 1 failed\n"),
        format!("\n# Subtest: {long}\n    not ok 1 - a\n"),
        format!("TAP version 13\n# {long}\nnot ok 1 a\n"),
    ] {
        let results = read(&output);
        let sizes = results.failures().map(|it| format!("{it:?}").len()).collect_vec();
        assert!(matches!(sizes[..], [..5000]), "{output:.30}: {sizes:?}");
    }
}

#[test]
fn lacking_surroundings_are_told_from_faults() {
    let missing = |name: &str| Some(Obstacle::Missing(name.to_owned()));
    for (message, obstacle) in [
        ("ConnectionRefusedError: [Errno 111] Connection refused", Some(Obstacle::Service)),
        ("dial tcp 127.0.0.1:5432: socket: operation not permitted", Some(Obstacle::Service)),
        ("OSError: [Errno 30] Read-only file system: '/usr/x'", Some(Obstacle::Access)),
        ("/usr/bin/python: No module named pytest", missing("pytest")),
        ("sh: 1: jest: not found", missing("jest")),
        ("Cannot find module '@a/b' from 'a.test.js'", missing("@a/b")),
        ("Cannot find module './gone'", None),
        ("KeyError: user: not found", None),
        ("AssertionError: assert 'Connection refused' in ''", None),
    ] {
        assert_eq!(Obstacle::in_message(message), obstacle, "{message}");
    }
}

fn detected(files: &[(&str, &str)]) -> String {
    let paths = files.iter().map(|(path, _)| *path).collect_vec();
    let read = |path: &str| Some(files.iter().find(|(name, _)| *name == path)?.1.to_owned());
    detect(&paths, &read).into_iter().map(|suite| suite.command).join("; ")
}

#[test]
fn python_runner_follows_the_settings_and_then_the_tests() {
    let case = ("tests/test_a.py", "class A(unittest.TestCase):\n  def test_a(self): pass");
    assert_eq!(detected(&[case]), "python -m unittest discover -v -s tests");
    assert_eq!(detected(&[case, ("tests/__init__.py", "")]), "python -m unittest discover -v");
    assert_eq!(detected(&[case, ("manage.py", "")]), "python manage.py test -v 2");
    assert_eq!(detected(&[case, ("tox.ini", "[pytest]")]), "python -m pytest");
    assert_eq!(detected(&[("test_a.py", "def test_a(): pass")]), "python -m pytest");
    assert_eq!(detected(&[("pyproject.toml", "[tool.pytest]"), ("a.py", "")]), "");
}

#[test]
fn npm_hooks_run_only_if_they_build() {
    let npm = |scripts| detected(&[("package.json", &format!(r#"{{"scripts": {{{scripts}}}}}"#))]);
    assert_eq!(npm(r#""test": "tape", "pretest": "eslint .""#), "npm test --ignore-scripts");
    assert_eq!(
        npm(r#""test": "tape", "pretest": "tsc""#),
        "npm run pretest && npm test --ignore-scripts"
    );
    assert_eq!(npm(r#""test": "jest --ci""#), "npm test -- --verbose");
    assert_eq!(npm(r#""test": "echo Error: no test specified && exit 1""#), "");
}

#[test]
fn outermost_projects_are_found_and_make_comes_last() {
    let make = ("Makefile", "check test: all\n");
    let nested = ["a b/Cargo.toml", "a b/c/Cargo.toml", "examples/go.mod", "tests/x/go.mod"];
    assert_eq!(
        detected(&nested.map(|path| (path, ""))),
        format!("cd './a b' && {}", rust::cargo_test::COMMAND)
    );
    assert_eq!(detected(&[make, ("go.mod", "")]), "go test ./...");
    assert_eq!(detected(&[make]), "make test");
    assert_eq!(detected(&[("Makefile", "test := 1\n")]), "");
}

#[test]
fn cmake_project_is_tested_by_ctest_and_not_by_its_makefile() {
    let make = ("Makefile", "test: demo\n\t./demo\n");
    let cmake = |script| ("CMakeLists.txt", script);
    let with_tests = [cmake("include(CTest)"), ("tests/CMakeLists.txt", "ADD_TEST(a a)"), make];
    assert_eq!(detected(&with_tests), "ctest --test-dir build");
    assert_eq!(detected(&[cmake("# enable_testing()\n# add_test(a a)"), make]), "make test");
    let excluded = "enable_testing()\nadd_executable(a EXCLUDE_FROM_ALL a.c)\nadd_test(a a)\n\
        add_custom_target(check COMMAND ctest DEPENDS a)";
    assert_eq!(
        detected(&[cmake(excluded), ("build/notes.md", "")]),
        "cmake --build build-for-tests --target check"
    );
}

#[test]
fn makefile_has_a_build_only_if_its_first_rule_is_one() {
    let build = |makefile: &str| {
        let read = |path: &str| (path == "Makefile").then(|| makefile.to_owned());
        detect(&["Makefile", "a.c"], &read).pop().unwrap().build.is_some()
    };
    assert!(build("CC := cc\n.PHONY: all\n%.o: %.c\n$(LIB): a.o\ncheck: all\n"));
    assert!(!build("test: a.out\n") && !build("all: lib test\ntest:\n"));
}

#[test]
fn ruby_runner_follows_the_tests_and_the_rakefile() {
    let (gemfile, test) = (("Gemfile", ""), ("test/a/b_test.rb", ""));
    let rake = |rakefile| detected(&[gemfile, test, ("Rakefile", rakefile)]);
    assert_eq!(rake("Rake::TestTask.new do |t|"), "bundle exec rake test");
    assert_eq!(
        rake("Rake::TestTask.new('test:unit')\ntask test: :all"),
        "bundle exec rake test:unit"
    );
    assert_eq!(
        rake("Minitest::TestTask.create(:a)\nRake::TestTask.new :test"),
        "bundle exec rake test"
    );
    assert!(rake("task :docs").ends_with("' test/*/*_test.rb -v"));
    assert_eq!(detected(&[("spec/a_spec.rb", "RSpec.describe")]), "rspec");
    assert!(detected(&[("spec/a_spec.rb", "require 'minitest'")]).contains("-Ispec"));
    assert_eq!(detected(&[gemfile, ("test/helper.rb", "")]), "");
}

#[test]
fn jvm_and_php_projects_are_found_in_folders() {
    let modules = ("a/pom.xml", "<project><modules><module>b</module></modules></project>");
    assert_eq!(
        detected(&[modules, ("a/b/pom.xml", ""), ("a/b/src/test/java/T.java", "")]),
        "cd ./a && mvn -B test -Dmaven.test.failure.ignore"
    );
    assert_eq!(
        detected(&[("build.gradle.kts", ""), ("src/test/A.kt", "")]),
        "gradle test --continue"
    );
    assert_eq!(detected(&[("pom.xml", ""), ("src/main/java/A.java", "")]), "");
    assert_eq!(
        detected(&[("a/composer.json", r#"{"phpunit/phpunit": "*"}"#), ("a/phpunit.xml.dist", "")]),
        "cd ./a && vendor/bin/phpunit --log-junit .phpunit.junit.xml"
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn cut_or_spliced_output_never_panics_and_no_name_escapes_its_quotes(
        (_, first) in select(samples()),
        (_, second) in select(samples()),
        (end, start) in (0..4000usize, 0..4000usize),
    ) {
        let (first, second) = (&first[..first.floor_char_boundary(end)], &second[second.floor_char_boundary(start)..]);
        let results = read(&format!("{first}{second}").replace("bad", "é';$(x)"));
        for alone in results.failures().filter_map(|(_, failure)| failure.alone.as_ref()) {
            let words = shell_words::split(alone).unwrap();
            prop_assert_eq!(&shell_words::join(words), alone);
        }
    }
}
