//! Tests of what every language has to supply.

use std::collections::HashSet;

use super::*;
use crate::base::text::Span;
use crate::syntax::Usage::*;
use crate::syntax::{Names, mentions};

fn grammar(path: &str) -> &'static Grammar {
    &Language::of(path).unwrap().grammar
}

#[test]
fn every_extension_is_known_to_hold_code() {
    let parsed = all().flat_map(|code| code.languages).flat_map(|language| language.extensions);
    let checked = TypeChecking::all().flat_map(|checking| checking.extensions);
    for extension in parsed.chain(checked) {
        assert!(paths::is_source(&format!("a.{extension}")), "{extension}");
    }
}

#[test]
fn names_tell_tests() {
    for path in "tests/a.py a/test_b.py a_test.go a.spec.ts src/tests.rs FooTest.java".split(' ') {
        assert!(is_test(path), "{path}");
    }
    for path in "a/conftest.py __mocks__/a.js a/testdata/b FooTests.cs".split(' ') {
        assert!(is_test(path), "{path}");
    }
    for path in "src/click/testing.py contest.py latest/a.rs".split(' ') {
        assert!(!is_test(path), "{path}");
    }
}

#[test]
fn fuzzed_code_has_its_definitions_within_its_lines() {
    let sample = "class A {\n  é() { return (x) => [`${x}`]; }\n}\nfunction f() {\n  g(1);\n}\n";
    crate::base::fuzz::text(&[sample], |code| {
        let text = Text::new(code);
        for span in outline("a.js", &text).definitions.iter().map(|it| it.span) {
            assert!(1 <= span.first && span.first <= span.last && span.last <= text.line_count());
        }
    });
}

#[test]
fn code_that_the_lexer_reads_again_and_again_is_given_up() {
    assert!(parse("a.rs", &Text::new("r#\"".repeat(50_000))).is_none());
    assert!(
        parse("a.py", &Text::new("é = '𝄞'\n".repeat(5000)))
            .is_some_and(|(_, tree)| !tree.root_node().has_error())
    );
}

#[test]
fn nesting_without_end_is_followed_only_so_far() {
    let code = "function f() {".repeat(20_000) + &"}".repeat(20_000);
    assert_eq!(outline("a.js", &Text::new(code)).definitions.len(), 250);
    let never_closed = Text::new("class A {\n f() { return (x) => [x]\n".repeat(3000));
    assert!(outline("a.js", &never_closed).definitions.is_empty());
}

#[test]
fn line_is_placed_in_its_definition_in_every_language() {
    for (path, code, expected) in [
        ("a.py", "class A:\n  @cached\n  def f(self):\n    pass\n", "A.f"),
        ("a.rs", "impl<T> A<T> {\n fn f() {\n }\n}", "A.f"),
        ("a.js", "exports.f = function () {\n [].map(x =>\n x);\n};", "f"),
        ("a.ts", "class A {\n f(x: number): void {\n }\n}", "A.f"),
        ("a.tsx", "const F = () => (\n <p/>\n);", "F"),
        ("a.go", "package a\nfunc (a *A) f() {\n}", "f"),
        ("A.java", "class A {\n void f() {\n }\n}", "A.f"),
        ("A.kt", "class A {\n fun f() {\n }\n}", "A.f"),
        ("a.c", "static char *\nf(void) {\n}", "f"),
        ("a.cpp", "namespace n { struct A {\n int &f() const {\n }\n}; }", "A.f"),
        ("a.cc", "\nvoid A::f() {\n}", "f"),
        ("a.rb", "class A\n def self.f\n end\nend", "A.f"),
        ("a.php", "<?php class A {\n function f() {\n }\n}", "A.f"),
    ] {
        let outline = outline(path, &Text::new(code));
        let found = outline.function_around(Span::line(2));
        assert_eq!(found.map(|it| it.full_name.as_str()), Some(expected), "{path}");
    }
}

#[test]
fn line_after_a_method_belongs_to_the_class() {
    let outline = outline("a.py", &Text::new("class A:\n  def f(): pass\n  x = 1\ny = 2\n"));
    let around = |line| outline.around(Span::line(line)).map(|it| &*it.name).collect::<Vec<_>>();
    assert_eq!([around(2), around(3), around(4)], [vec!["f", "A"], vec!["A"], vec![]]);
}

#[test]
fn comments_strings_and_the_definition_are_no_uses() {
    let code = Text::new("def f(): pass\n# f\n'f'\nf()\nmap(a.f, [])\n");
    let names = Names::new(&["f"]);
    assert_eq!(names.uses(grammar("a.py"), code.as_str()), [("f", 4), ("f", 5)]);
}

#[test]
fn each_way_of_naming_is_told_apart_in_every_language() {
    for (path, code, expected) in [
        (
            "a.py",
            "from m import f\nm.f(f + 1)\nself.f = 'f'\ndef g(f): pass",
            vec![Imported("from m import f"), Member("m"), Bare, Bound, Bound],
        ),
        (
            "a.js",
            "const {f} = require('m');\nm.f(<f/>);\nexports.f = 1;",
            vec![Imported("{f} = require('m')"), Member("m"), Bare, Bound],
        ),
        (
            "a.ts",
            "export {f} from 'm';\nexport const f = () => f();",
            vec![Imported("export {f} from 'm';"), Bound, Bare],
        ),
        (
            "a.rs",
            "use m::{f};\nfn f() { m::f(); x.f(); f() }",
            vec![Imported("use m::{f};"), Bound, Member("m"), Member("x"), Bare],
        ),
        ("a.go", "package a\nfunc f() { m.f(); f() }", vec![Bound, Member("m"), Bare]),
        ("A.java", "class A { void f() { m.f(); f(); } }", vec![Bound, Member("m"), Bare]),
        ("a.kt", "fun f() {\n m.f()\n f()\n}\n", vec![Bound, Member("m"), Bare]),
        ("a.c", "void f() { m->f(); f(); }", vec![Bound, Member("m"), Bare]),
        ("a.rb", "def f\n m.f\n f(1)\nend", vec![Bound, Member("m"), Bare]),
        (
            "a.php",
            "<?php use function m\\f; function f($f) { M::f(); f(); }",
            vec![Imported("use function m\\f;"), Bound, Member("M"), Bare],
        ),
    ] {
        let usages: Vec<_> = mentions(grammar(path), code, &HashSet::from(["f"]))
            .into_iter()
            .map(|it| it.usage)
            .collect();
        assert_eq!(usages, expected, "{path}");
    }
}
