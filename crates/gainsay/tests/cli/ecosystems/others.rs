//! The projects in Rust and Go.

use super::Row;

pub const RUST: Row = Row {
    ecosystem: "Rust",
    programs: &["cargo", "rustc", "cc"],
    code: (
        "src/lib.rs",
        "pub fn twice(n: i32) -> i32 {\n    n * 2\n}\n\npub fn same(n: i32) -> i32 {\n    n\n}\n",
    ),
    other_files: &[(
        "Cargo.toml",
        "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
    )],
    test: (
        "tests/NAME.rs",
        "#[test]\nfn NAME() {\n    assert_eq!(calc::CALL, WANTED, \"wrong number\");\n}\n",
    ),
    run_test: "cargo test --test NAME",
    ..Row::USUAL
};

pub const GO: Row = Row {
    ecosystem: "Go",
    programs: &["go"],
    code: (
        "calc.go",
        "package calc\n\nfunc twice(n int) int {\n\treturn n * 2\n}\n\n\
         func same(n int) int {\n\treturn n\n}\n",
    ),
    other_files: &[("go.mod", "module example.com/calc\n\ngo 1.18\n")],
    test: (
        "NAME_test.go",
        "package calc\n\nimport \"testing\"\n\nfunc Test_NAME(t *testing.T) {\n\
         \tif CALL != WANTED {\n\t\tt.Fatal(\"wrong number\")\n\t}\n}\n",
    ),
    run_test: "go test -v -run Test_NAME .",
    ..Row::USUAL
};
