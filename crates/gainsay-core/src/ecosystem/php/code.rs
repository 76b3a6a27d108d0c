//! PHP as source code.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::base::text::{has_word, pattern};
use crate::ecosystem::code::{
    Code, Interfaces, Language, LazyExpressions, LockFile, Marker, Modules, Programs, TestNodes,
    TestSyntax,
};
use crate::syntax::{Grammar, MentionSyntax, is_comment};

pub const CODE: Code = Code {
    languages: &[Language {
        name: "php",
        extensions: &["php"],
        grammar: GRAMMAR,
        modules: MODULES,
        marker: MARKER,
        tests: TESTS,
    }],
    test_paths: &[r"Test\.php$", r"(^|/)Tests/.*\.php$"],
    import_root_file: None,
    constructors: &["__construct"],
    special_prefixes: &["__"],
    package_files: &["composer.json"],
    lock_files: &[LockFile {
        names: &["composer.lock"],
        // The file also holds the addresses of home pages and sponsors.
        download_key: Some(r#""type":\s*"(?:git|hg|svn|zip|tar)",\s*"url":\s*""#),
        registry_names: &[],
        install_script: None,
    }],
    type_checking: None,
    programs: Programs {
        interpreters: &["php"],
        code_flags: &["-r"],
        module_flags: &[],
        wrappers: &[],
        recipes: &[("composer", &["composer.json"])],
        module_files: |_| Vec::new(),
    },
    interfaces: Interfaces {
        routes: &[r"\bRoute::(?:get|post|put|patch|delete|any) <route>", r"\#\[Route <route>"],
        route_files: &[],
        variable_reads: &[r"\$_ENV\[ <variable>"],
        optional_reads: &[],
        tool_variables: &["^(COMPOSER|PHP)_"],
        flags: &[],
        jobs: &[],
    },
};

const GRAMMAR: Grammar = Grammar {
    parser: || tree_sitter_php::LANGUAGE_PHP.into(),
    line_comment: "//",
    // A variable is never a function or a class, whatever its name.
    is_name: |node| {
        node.kind() == "name" && node.parent().is_none_or(|it| it.kind() != "variable_name")
    },
    functions: &["function_definition", "method_declaration"],
    other_definitions: &[
        "class_declaration",
        "enum_declaration",
        "interface_declaration",
        "trait_declaration",
    ],
    name_of: |node| node.child_by_field_name("name"),
    decorated: &[],
    blocks: &[
        "case_statement",
        "colon_block",
        "compound_statement",
        "default_statement",
        "program",
    ],
    texts: &["comment", "escape_sequence", "nowdoc_string", "string_content", "text"],
    mentions: MentionSyntax {
        is_import: |node, _| node.kind() == "namespace_use_declaration",
        alias: Some("alias"),
        bound: &["name", "left"],
        bind_nothing: &["binary_expression"],
        bind_all: &["const_element"],
        owners: &["object", "scope"],
        members: &["name"],
    },
};

const MODULES: Modules = Modules {
    folder_module: None,
    folder_is_one_scope: true,
    globals: None,
    may_forward: |module, _| BORROWED_CODE.is_match(module),
    may_inherit: |line| has_word(line, "extends"),
    only_extends: |_| false,
    receivers: &["$this", "self", "static"],
    has_dynamic_calls: true,
};

const MARKER: Marker = Marker {
    statement: r"\defined('NAME') || \define('NAME', \touch(\getenv('GAINSAY_TREE') . '/NAME'))",
    separator: |_| "; ".into(),
    is_fixed: |block, child| {
        const OPENINGS: [&str; 5] =
            ["declare_statement", "namespace_definition", "php_tag", "text", "text_interpolation"];
        block.child_by_field_name("value") == Some(child) || OPENINGS.contains(&child.kind())
    },
    wrapped_definition: None,
    lazy_expressions: Some(LazyExpressions {
        places: &[
            ("arrow_function", "body"),
            ("match_conditional_expression", "return_expression"),
            ("match_default_expression", "return_expression"),
        ],
        wrapping: ["[", ", ", "][1]"],
    }),
    preamble: None,
};

const TESTS: TestSyntax = TestSyntax {
    find: |grammar, node, code| {
        test_method(grammar, node, code).or_else(|| titled_test(node, code))
    },
    is_import: |node, _| match node.kind() {
        "namespace_definition" => node.child_by_field_name("body").is_none(),
        kind => kind == "namespace_use_declaration",
    },
    groups: &[],
    bodies: &["compound_statement"],
    is_idle: |_, tokens| tokens == "$ this -> assertTrue ( true )",
    handlers: &["catch_clause"],
    inline_tests: None,
    later_name_wins: false,
};

/// A trait, another file, or a method that answers every call.
static BORROWED_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]+use |\b(require|include)(_once)?\b|__call"));

fn test_method<'t>(grammar: &Grammar, node: Node<'t>, code: &str) -> Option<TestNodes<'t>> {
    let method = TestNodes::of_function(grammar, node)?;
    let comment = node.prev_named_sibling().filter(|&before| is_comment(before));
    let is_test = code[method.name.byte_range()].starts_with("test")
        || method.is_marked_as_test(code)
        || comment.is_some_and(|comment| code[comment.byte_range()].contains("@test"));
    Some(TestNodes { is_test, ..method })
}

/// Pest's `it('title', function () { … })`.
fn titled_test<'t>(node: Node<'t>, code: &str) -> Option<TestNodes<'t>> {
    let called = &code[node.child_by_field_name("function")?.byte_range()];
    let arguments = node.child_by_field_name("arguments");
    let arguments = arguments.filter(|_| matches!(called, "describe" | "it" | "test"))?;
    Some(TestNodes {
        node,
        name: arguments.named_child(0)?.named_child(0)?,
        body: arguments.named_child(1)?.named_child(0)?.child_by_field_name("body")?,
        range: node.byte_range(),
        is_test: true,
        is_exclusive: false,
    })
}
