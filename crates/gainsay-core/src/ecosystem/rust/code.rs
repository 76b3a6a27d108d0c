//! Rust as source code.

use std::iter::successors;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::base::text::{name_pattern, pattern};
use crate::ecosystem::code::{
    Code, Interfaces, Language, LazyExpressions, LockFile, Marker, Modules, Programs, TestNodes,
    TestSyntax,
};
use crate::syntax::{
    Grammar, MentionSyntax, field_among, is_comment, is_identifier, named_children,
};

pub const CODE: Code = Code {
    languages: &[Language {
        name: "rust",
        extensions: &["rs"],
        grammar: GRAMMAR,
        modules: MODULES,
        marker: MARKER,
        tests: TESTS,
    }],
    test_paths: &[],
    import_root_file: None,
    constructors: &["new", "default", "from"],
    special_prefixes: &[],
    package_files: &["Cargo.toml"],
    lock_files: &[LockFile {
        names: &["Cargo.lock"],
        download_key: None,
        registry_names: &["github.com/rust-lang/crates.io-index\""],
        install_script: None,
    }],
    type_checking: None,
    programs: Programs {
        interpreters: &[],
        code_flags: &[],
        module_flags: &[],
        wrappers: &[],
        recipes: &[],
        module_files: |_| Vec::new(),
    },
    interfaces: Interfaces {
        routes: &[r"\#\[(?:get|post|put|patch|delete) <route>", r"\.route <route>"],
        route_files: &[],
        variable_reads: &[r"\benv::var(?:_os)?\( <variable>"],
        optional_reads: &["unwrap_or", r"\.ok\("],
        tool_variables: &["^(CARGO|RUST)_"],
        flags: &[r#"\blong(?:\(|\s*=\s*)"(\w[\w-]+)""#],
        jobs: &[],
    },
};

const GRAMMAR: Grammar = Grammar {
    parser: || tree_sitter_rust::LANGUAGE.into(),
    line_comment: "//",
    is_name: is_identifier,
    functions: &["function_item"],
    other_definitions: &[
        "struct_item",
        "enum_item",
        "trait_item",
        "impl_item",
        "type_item",
        "const_item",
        "static_item",
        "macro_definition",
    ],
    // An `impl` goes by the name of its type, without the type's arguments.
    name_of: |node| {
        let name = field_among(node, &["name", "type"])?;
        Some(name.child_by_field_name("type").unwrap_or(name))
    },
    decorated: &[],
    blocks: &["block"],
    texts: &["block_comment", "escape_sequence", "line_comment", "string_content"],
    mentions: MentionSyntax {
        is_import,
        alias: Some("alias"),
        bound: &["name", "left", "pattern", "alias"],
        bind_nothing: &["binary_expression", "struct_expression"],
        bind_all: &["parameters", "tuple_pattern"],
        owners: &["value", "path"],
        members: &["field", "name"],
    },
};

const MODULES: Modules = Modules {
    folder_module: Some("mod"),
    folder_is_one_scope: false,
    // The outline has the constants and the statics.
    globals: None,
    may_forward: |module, _| EXPORT_OF_ALL.is_match(module),
    may_inherit: |line| TRAIT_IMPL.is_match(line),
    only_extends: |line| line.starts_with("impl"),
    receivers: &["self", "Self"],
    has_dynamic_calls: false,
};

const MARKER: Marker = Marker {
    statement: concat!(
        r#"{ extern crate std; static MARK: std::sync::Once = std::sync::Once::new(); MARK.call_once(|| "#,
        r#"std::mem::drop(std::fs::write(std::env::var("GAINSAY_TREE").unwrap_or_default() + "/NAME", ""))) }"#,
    ),
    separator: |_| "; ".into(),
    is_fixed: |_, child| {
        child.kind() == "label" || child.prev_named_sibling().is_some_and(is_attribute)
    },
    wrapped_definition: None,
    lazy_expressions: Some(LazyExpressions {
        places: &[("closure_expression", "body"), ("match_arm", "value")],
        wrapping: ["{ ", "; ", " }"],
    }),
    preamble: None,
};

const TESTS: TestSyntax = TestSyntax {
    find: |grammar, node, code| {
        let mut function = TestNodes::of_function(grammar, node)?;
        function.range.start = start_with_attributes(node);
        function.is_test = function.is_marked_as_test(code);
        Some(function)
    },
    is_import,
    groups: &["mod_item"],
    bodies: &["block"],
    is_idle: |_, tokens| tokens == "assert ! ( true )",
    handlers: &[],
    inline_tests: Some(inline_tests),
    later_name_wins: false,
};

/// Parts of the attributes of items that exist only for tests, without their spaces.
const TEST_ATTRIBUTES: [&str; 5] = ["cfg(test)", "cfg(all(test", "#[test]", "::test]", "::test("];

static EXPORT_OF_ALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^pub use .*::\*"));

static TRAIT_IMPL: LazyLock<Regex> = LazyLock::new(|| name_pattern(r"^\s*impl\b.* for "));

fn is_import(node: Node, _code: &str) -> bool {
    node.kind() == "use_declaration"
}

fn is_attribute(node: Node) -> bool {
    node.kind() == "attribute_item"
}

fn start_with_attributes(item: Node) -> usize {
    successors(item.prev_named_sibling(), Node::prev_named_sibling)
        .take_while(|&node| is_attribute(node) || is_comment(node))
        .filter(|&node| is_attribute(node))
        .last()
        .unwrap_or(item)
        .start_byte()
}

fn inline_tests(root: Node, code: &str) -> Vec<Range<usize>> {
    let mut tests = Vec::new();
    for item in named_children(root) {
        if !matches!(item.kind(), "mod_item" | "function_item") {
            continue;
        }
        let start = start_with_attributes(item);
        if code[start..item.start_byte()].lines().any(is_test_attribute) {
            tests.push(start..item.end_byte());
        }
    }
    tests
}

fn is_test_attribute(line: &str) -> bool {
    let line = line.trim().replace(' ', "");
    line.starts_with('#') && TEST_ATTRIBUTES.iter().any(|part| line.contains(part))
}
