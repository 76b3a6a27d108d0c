//! Java as source code.

use crate::base::text::has_word;
use crate::ecosystem::code::{
    Code, Interfaces, Language, LockFile, Marker, Modules, Programs, TestNodes, TestSyntax,
};
use crate::syntax::{Grammar, MentionSyntax, is_identifier};

pub const CODE: Code = Code {
    languages: &[
        Language {
            name: "java",
            extensions: &["java"],
            grammar: GRAMMAR,
            modules: MODULES,
            marker: MARKER,
            tests: TESTS,
        },
        super::kotlin::KOTLIN,
    ],
    test_paths: &[r"Tests?\.(java|kt)$"],
    import_root_file: None,
    constructors: &[],
    special_prefixes: &[],
    package_files: &["build.gradle", "build.gradle.kts", "pom.xml"],
    lock_files: &[LockFile::plain(&["gradle.lockfile"])],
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
        routes: &[r"@\w*Mapping <route>"],
        route_files: &[],
        variable_reads: &[r"\bgetenv\( <variable>"],
        optional_reads: &["getenv"],
        tool_variables: &["^JAVA_"],
        flags: &[],
        jobs: &[],
    },
};

const GRAMMAR: Grammar = Grammar {
    parser: || tree_sitter_java::LANGUAGE.into(),
    line_comment: "//",
    is_name: is_identifier,
    functions: &["method_declaration", "constructor_declaration"],
    other_definitions: &[
        "class_declaration",
        "interface_declaration",
        "enum_declaration",
        "record_declaration",
    ],
    name_of: |node| node.child_by_field_name("name"),
    decorated: &[],
    blocks: &["block", "constructor_body"],
    texts: &[
        "block_comment",
        "escape_sequence",
        "line_comment",
        "multiline_string_fragment",
        "string_fragment",
    ],
    mentions: MentionSyntax {
        is_import: |node, _| node.kind() == "import_declaration",
        alias: None,
        bound: &["name", "left", "pattern", "key"],
        bind_nothing: &["binary_expression", "method_invocation"],
        bind_all: &["formal_parameters"],
        owners: &["object", "value", "operand", "package"],
        members: &["field", "name"],
    },
};

const MODULES: Modules = Modules {
    folder_module: None,
    folder_is_one_scope: true,
    globals: None,
    may_forward: |_, _| false,
    may_inherit: |line| has_word(line, "extends"),
    only_extends: |_| false,
    receivers: &["this"],
    has_dynamic_calls: false,
};

const MARKER: Marker = Marker {
    statement: concat!(
        r#"try { if (System.setProperty("NAME", "") == null) "#,
        r#"new java.io.File(System.getenv("GAINSAY_TREE"), "NAME").createNewFile(); } catch (Exception gainsay) {}"#,
    ),
    separator: |_| "; ".into(),
    is_fixed: |_, child| child.kind() == "explicit_constructor_invocation",
    wrapped_definition: None,
    lazy_expressions: None,
    preamble: None,
};

const TESTS: TestSyntax = TestSyntax {
    find: |grammar, node, code| {
        let function = TestNodes::of_function(grammar, node)?;
        Some(TestNodes { is_test: function.is_marked_as_test(code), ..function })
    },
    is_import: |node, _| matches!(node.kind(), "import_declaration" | "package_declaration"),
    groups: &[],
    bodies: &["block"],
    is_idle: |_, _| false,
    handlers: &["catch_clause"],
    inline_tests: None,
    later_name_wins: false,
};
