//! The tests that a file declares, found by its syntax.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use tree_sitter::Tree;

use super::reader;
use crate::base::text::Text;
use crate::base::{digest, paths};
use crate::domain::suite::TestId;
use crate::ecosystem::{self, Language};

/// A file of tests, taken apart.
#[derive(Default)]
pub struct TestFile {
    pub declarations: Vec<Declaration>,
    /// A digest of each top-level item that is neither a test nor an import.
    pub support: Vec<String>,
    pub imports: Vec<String>,
    pub import_lines: HashSet<u32>,
}

/// A test, or a function beside the tests that one may have become.
#[derive(Debug)]
pub struct Declaration {
    pub name: String,
    pub path: String,
    pub line: u32,
    /// Whether its name or its mark makes a runner take it.
    pub is_test: bool,
    /// A digest of all but its name, its layout, its comments and the tests within it.
    pub code: String,
    /// A digest of its body alone, without what marks it as skipped or gives it cases.
    pub body: String,
    /// A digest of all but its name and its body.
    pub marks: String,
    /// Whether it checks nothing, returns at once, or catches its own failure.
    pub cannot_fail: bool,
    /// Whether it keeps the other tests from running.
    pub is_exclusive: bool,
    /// The names of the classes, modules and groups around it.
    pub(super) scopes: Vec<String>,
}

impl TestFile {
    /// A file in a language with no grammar is one item of support.
    ///
    /// With `is_shared`, the file is the product's, and only the tests that stand in it are read.
    pub fn read(path: &str, text: &Text, is_shared: bool) -> Self {
        let Some((language, tree)) = ecosystem::parse(path, text) else {
            return Self { support: vec![digest([text.as_str()])], ..Self::default() };
        };
        let tests = inline_tests(language, &tree, text);
        reader::read(path, text, language, &tree, |node| {
            !is_shared || tests.iter().any(|range| range.contains(&node.start_byte()))
        })
    }

    /// Whether a language keeps tests in the files of the code that they test.
    pub fn may_be_shared(path: &str) -> bool {
        Language::of(path).is_some_and(|language| language.tests.inline_tests.is_some())
    }

    /// Whether a test takes the place of an earlier one of the same name, with no error.
    pub fn later_name_wins(path: &str) -> bool {
        Language::of(path).is_some_and(|language| language.tests.later_name_wins)
    }

    /// A shared file's own code.
    pub fn without_tests(path: &str, text: &Text) -> String {
        let code = split(path, text).map_or_else(|| text.as_str().to_owned(), |(code, _)| code);
        code.trim_end().to_owned()
    }

    /// A shared file's code with the tests of another version of it, if those differ.
    pub fn graft(path: &str, code: &Text, with_tests: &Text) -> Option<String> {
        let (code, old_tests) = split(path, code)?;
        let (_, new_tests) = split(path, with_tests)?;
        (old_tests != new_tests).then(|| format!("{code}\n{new_tests}\n"))
    }
}

/// A shared file's own code, and its tests.
fn split(path: &str, text: &Text) -> Option<(String, String)> {
    let (language, tree) = ecosystem::parse(path, text)?;
    let ranges = inline_tests(language, &tree, text);
    let tests = ranges.iter().map(|range| &text.as_str()[range.clone()]).join("\n");
    let mut code = text.as_str().to_owned();
    for range in ranges.into_iter().rev() {
        code.replace_range(range, "");
    }
    Some((code, tests))
}

fn inline_tests(language: &Language, tree: &Tree, text: &Text) -> Vec<Range<usize>> {
    let find = language.tests.inline_tests;
    find.map(|find| find(tree.root_node(), text.as_str())).unwrap_or_default()
}

impl Declaration {
    pub fn full_name(&self) -> String {
        self.scopes.iter().rev().chain([&self.name]).join(" › ")
    }

    /// Whether a runner may mean this by a test's name.
    pub fn is_of(&self, test: &TestId) -> bool {
        let names_a_file =
            Language::of(&test.group).is_some() && !TestFile::may_be_shared(&test.group);
        test.declared_names().contains(&&*self.name)
            && (!names_a_file || self.path.ends_with(test.group.trim_start_matches("./")))
    }

    /// How well the names around it match a test's, for choosing among namesakes.
    pub fn likeness(&self, test: &TestId) -> usize {
        let stem = paths::file_name(&self.path).split('.').next().unwrap_or_default();
        let folder = paths::folder(&self.path).trim_end_matches('/');
        let names = self.scopes.iter().map(String::as_str).chain([stem, folder]);
        names.filter(|name| test.name.contains(name) || test.group.contains(name)).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str, code: &str) -> TestFile {
        TestFile::read(path, &Text::new(code), path == "lib.rs")
    }

    fn only(path: &str, code: &str) -> Declaration {
        read(path, code).declarations.pop().unwrap()
    }

    #[test]
    fn tests_are_found_in_every_language() {
        for (path, code, expected) in [
            (
                "a.py",
                "class T:\n  @mark\n  async def test_a(self): f()\ndef helper(): f()",
                "3 test_a",
            ),
            ("a.go", "package a\nfunc TestB(t *testing.T) {}\nfunc helper() {}", "2 TestB"),
            ("a.rs", "#[tokio::test]\n#[ignore]\nasync fn c() {}\nfn helper() {}", "3 c"),
            ("lib.rs", "fn f() {}\n#[cfg(test)]\nmod t {\n#[test] fn d() {} }", "4 d"),
            ("a.kt", "class A {\n@Test fun `g h`() {\n}\nfun helper() {\n}\n}\n", "2 g h"),
            ("a.c", "static void test_i(void) {}\nint main(void) {}", "1 test_i"),
            ("a.cc", "TEST_F(A, J) {}\nTEST_CASE(\"k l\", \"[m]\") {}", "1 J, 2 k l"),
            ("a.rb", "def test_n = f\ndescribe A do\nit('o p') { f }\nend", "1 test_n, 2 A, 3 o p"),
            (
                "a.php",
                "<?php class A { function testQ() {}\n/** @test */ function r() {}\nfunction s() {} }",
                "1 testQ, 2 r",
            ),
            (
                "a.ts",
                "describe('e', () => { it.skip('f\\'s', () => /x/.test('y')) })",
                "1 e, 1 f's",
            ),
        ] {
            let tests = read(path, code).declarations.into_iter().filter(|it| it.is_test);
            assert_eq!(tests.map(|it| format!("{} {}", it.line, it.name)).join(", "), expected);
        }
    }

    #[test]
    fn name_layout_and_comments_are_no_part_of_a_test() {
        let old = only("a.py", "def test_a():\n    assert f('x') == 1\n");
        let new = only("b.py", "class T:\n def test_b():\n  # Why.\n  assert f(\n\"x\",\n) == 1\n");
        assert_eq!(old.code, new.code);
        assert_ne!(old.code, only("a.py", "def test_a():\n    assert f('y') == 1\n").code);

        let (plain, skipped) =
            (only("a.js", "it('a', () => f())"), only("a.js", "xit('a', () => f())"));
        assert!(plain.code != skipped.code && plain.body == skipped.body);
    }

    #[test]
    fn support_leaves_out_tests_and_imports() {
        let old = read("a.js", "const a = require('./a');\nconst N = 1;\nit('a', () => f());");
        let new = read("a.js", "const a = require('./b');\nconst N = 1;");
        assert!(old.support == new.support && old.imports != new.imports);
        assert_ne!(old.support, read("a.js", "const N = 2;").support);
    }

    #[test]
    fn test_that_checks_nothing_cannot_fail() {
        let python = |body: &str| only("a.py", &format!("def test_a():\n{body}")).cannot_fail;
        assert!(
            python(" '''Why.'''\n pass")
                && python(" return\n assert f()")
                && python(" assert True")
        );
        assert!(python(" try:\n  assert f()\n except Exception:\n  pass"));
        assert!(!python(" try:\n  f()\n except E:\n  pass\n assert g()") && !python(" f()"));
        assert!(only("a.js", "it('a', () => { try { f() } catch {} })").cannot_fail);
        assert!(only("a.go", "package a\nfunc TestA(t *T) {\n\treturn\n\tf()\n}").cannot_fail);
    }

    #[test]
    fn graft_swaps_only_the_tests() {
        let version = |n: u8| {
            Text::new(format!("#[cfg(test)]\nmod t {{ const N: u8 = {n}; }}\nfn f{n}() {{}}\n"))
        };
        let grafted = TestFile::graft("a.rs", &version(1), &version(2)).unwrap();
        assert_eq!(grafted, "\nfn f1() {}\n\n#[cfg(test)]\nmod t { const N: u8 = 2; }\n");
        assert_eq!(TestFile::graft("a.rs", &version(1), &version(1)), None);
    }
}
