//! Kotlin as source code.

use crate::ecosystem::code::{Language, LazyExpressions, Marker, Modules, TestNodes, TestSyntax};
use crate::syntax::{Grammar, MentionSyntax, is_identifier};

pub const KOTLIN: Language = Language {
    name: "java",
    extensions: &["kt"],
    grammar: GRAMMAR,
    modules: MODULES,
    marker: MARKER,
    tests: TESTS,
};

const GRAMMAR: Grammar = Grammar {
    parser: || tree_sitter_kotlin_ng::LANGUAGE.into(),
    line_comment: "//",
    is_name: is_identifier,
    functions: &["function_declaration"],
    other_definitions: &["class_declaration", "object_declaration"],
    name_of: |node| node.child_by_field_name("name"),
    decorated: &[],
    blocks: &["block", "lambda_literal"],
    texts: &["block_comment", "escape_sequence", "line_comment", "string_content"],
    mentions: MentionSyntax {
        is_import: |node, _| node.kind() == "import",
        alias: None,
        bound: &["name", "left"],
        bind_nothing: &["binary_expression"],
        bind_all: &["class_parameter", "parameter", "type_alias", "variable_declaration"],
        owners: &[],
        members: &[],
    },
};

const MODULES: Modules = Modules {
    folder_module: None,
    folder_is_one_scope: true,
    globals: None,
    may_forward: |_, _| false,
    // A long constructor puts the supertypes on a later line.
    may_inherit: |line| line.contains([':', '(']),
    only_extends: |_| false,
    receivers: &["this"],
    has_dynamic_calls: false,
};

const MARKER: Marker = Marker {
    statement: concat!(
        r#"if (java.lang.System.setProperty("NAME", "") == null) "#,
        r#"java.io.File(java.lang.System.getenv("GAINSAY_TREE"), "NAME").createNewFile()"#,
    ),
    separator: |_| "; ".into(),
    is_fixed: |_, child| child.kind() == "lambda_parameters",
    wrapped_definition: None,
    lazy_expressions: Some(LazyExpressions {
        places: &[("function_body", ""), ("when_entry", "")],
        wrapping: ["run { ", "; ", " }"],
    }),
    preamble: None,
};

const TESTS: TestSyntax = TestSyntax {
    find: |grammar, node, code| {
        let function = TestNodes::of_function(grammar, node)?;
        Some(TestNodes { is_test: function.is_marked_as_test(code), ..function })
    },
    is_import: |node, _| matches!(node.kind(), "import" | "package_header") && node.is_named(),
    groups: &[],
    bodies: &["function_body", "block"],
    is_idle: |_, _| false,
    handlers: &["catch_block"],
    inline_tests: None,
    later_name_wins: false,
};
