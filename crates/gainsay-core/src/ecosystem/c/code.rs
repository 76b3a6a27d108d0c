//! C and C++ as source code.

use std::iter::successors;

use tree_sitter::Node;

use crate::ecosystem::code::{
    Code, Interfaces, Language, LazyExpressions, List, LockFile, Marker, Modules, Preamble,
    Programs, TestNodes, TestSyntax,
};
use crate::syntax::{Grammar, MentionSyntax, field_among, is_identifier, named_children};

pub const CODE: Code = Code {
    languages: &[
        dialect(&["c"], || tree_sitter_c::LANGUAGE.into()),
        // A header may be in either language, and the grammar of C++ reads nearly all of C.
        dialect(&["cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"], || {
            tree_sitter_cpp::LANGUAGE.into()
        }),
    ],
    test_paths: &[r"(Tests?|_unittest)\.(c|cc|cpp|cxx)$"],
    import_root_file: None,
    constructors: &[],
    special_prefixes: &["operator"],
    package_files: &[],
    lock_files: &[LockFile::plain(&["conan.lock"])],
    type_checking: None,
    programs: Programs {
        interpreters: &[],
        code_flags: &[],
        module_flags: &[],
        wrappers: &[],
        recipes: &[("ctest", &["CMakeLists.txt"]), ("meson", &["meson.build"])],
        module_files: |_| Vec::new(),
    },
    interfaces: Interfaces {
        routes: &[],
        route_files: &[],
        variable_reads: &[r"\bgetenv\( <variable>"],
        optional_reads: &["getenv"],
        tool_variables: &["^(CMAKE|CTEST|MESON)_"],
        flags: &[],
        jobs: &[],
    },
};

/// The two grammars name their nodes alike.
const fn dialect(extensions: List, parser: fn() -> tree_sitter::Language) -> Language {
    let grammar = Grammar {
        parser,
        line_comment: "//",
        is_name: is_identifier,
        functions: &["function_definition"],
        other_definitions: &[
            "class_specifier",
            "enum_specifier",
            "preproc_function_def",
            "struct_specifier",
            "type_definition",
            "union_specifier",
        ],
        name_of,
        decorated: &["template_declaration"],
        blocks: &[
            "case_statement",
            "compound_statement",
            "labeled_statement",
            "preproc_elif",
            "preproc_else",
            "preproc_if",
            "preproc_ifdef",
        ],
        // What a macro stands for is not taken apart, and may be a string.
        texts: &[
            "comment",
            "escape_sequence",
            "preproc_arg",
            "raw_string_content",
            "string_content",
        ],
        mentions: MentionSyntax {
            is_import: |node, _| node.kind() == "using_declaration",
            alias: None,
            bound: &["declarator", "name", "left"],
            bind_nothing: &["binary_expression", "template_function", "template_type"],
            bind_all: &["preproc_params", "reference_declarator"],
            owners: &["argument", "scope"],
            members: &["field", "name"],
        },
    };
    Language { name: "c", extensions, grammar, modules: MODULES, marker: MARKER, tests: TESTS }
}

const MODULES: Modules = Modules {
    folder_module: None,
    folder_is_one_scope: false,
    globals: None,
    // Any header may declare the name, and only the build can tell.
    may_forward: |module, _| module.contains("#include"),
    may_inherit: |line| line.contains(':'),
    only_extends: |line| line.contains("::"),
    receivers: &["this"],
    has_dynamic_calls: false,
};

const MARKER: Marker = Marker {
    statement: r#"gainsay_mark("/NAME")"#,
    separator: |_| "; ".into(),
    is_fixed,
    wrapped_definition: None,
    lazy_expressions: Some(LazyExpressions {
        places: &[
            ("else_clause", ""),
            ("for_range_loop", "body"),
            ("for_statement", "body"),
            ("if_statement", "consequence"),
            ("while_statement", "body"),
        ],
        wrapping: ["{ ", "; ", " }"],
    }),
    preamble: Some(Preamble { after: None, text: include_str!("marker.h") }),
};

const TESTS: TestSyntax = TestSyntax {
    find: |grammar, node, code| {
        titled_test(node, code).or_else(|| test_function(grammar, node, code))
    },
    is_import: |node, _| matches!(node.kind(), "preproc_include" | "using_declaration"),
    groups: &[],
    bodies: &["compound_statement"],
    is_idle: |_, _| false,
    handlers: &["catch_clause"],
    inline_tests: None,
    later_name_wins: false,
};

/// A name lies within the pointers, parameters and scopes that are declared with it.
fn name_of(definition: Node) -> Option<Node> {
    if definition.kind().ends_with("_specifier") {
        definition.child_by_field_name("body")?;
    }
    let mut inwards = successors(Some(definition), |&node| match node.kind() {
        "parenthesized_declarator" | "reference_declarator" => node.named_child(0),
        _ => field_among(node, &["declarator", "name"]),
    });
    inwards.find(|&node| is_identifier(node) || node.kind().ends_with("_name"))
}

/// A mark goes after a label, and within a block, which may be the body of a macro's loop.
fn is_fixed(block: Node, child: Node) -> bool {
    let kind = child.kind();
    let is_statement =
        kind.ends_with("_statement") || matches!(kind, "declaration" | "for_range_loop");
    let mut outwards = successors(Some(block), Node::parent);
    !is_statement
        || matches!(kind, "case_statement" | "compound_statement" | "labeled_statement")
        || !outwards.any(|node| node.kind() == "compound_statement")
}

/// `void test_name(void)`, or a macro such as `TEST(Suite, Name)`.
fn test_function<'t>(grammar: &Grammar, node: Node<'t>, code: &str) -> Option<TestNodes<'t>> {
    let function = TestNodes::of_function(grammar, node)?;
    let name = &code[function.name.byte_range()];
    if node.child_by_field_name("type").is_none() && name.contains("TEST") {
        let parameters = function.name.parent()?.child_by_field_name("parameters")?;
        let name = named_children(parameters).pop()?;
        return Some(TestNodes { name, is_test: true, ..function });
    }
    Some(TestNodes { is_test: name.starts_with("test"), ..function })
}

/// `TEST_CASE("title") { … }`, which the grammar takes for a call and a block.
fn titled_test<'t>(node: Node<'t>, code: &str) -> Option<TestNodes<'t>> {
    let call = node.named_child(0).filter(|_| node.kind() == "expression_statement")?;
    let called = &code[call.child_by_field_name("function")?.byte_range()];
    let name = call.child_by_field_name("arguments")?.named_child(0)?;
    if !["TEST", "SCENARIO"].iter().any(|word| called.contains(word)) {
        return None;
    }
    let body = node.next_named_sibling().filter(|next| next.kind() == "compound_statement")?;
    let range = node.start_byte()..body.end_byte();
    Some(TestNodes { node, name, body, range, is_test: true, is_exclusive: false })
}
