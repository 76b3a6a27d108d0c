//! Go as source code.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::name_pattern;
use crate::ecosystem::code::{
    Code, Interfaces, Language, LockFile, Marker, Modules, Preamble, Programs, TestNodes,
    TestSyntax,
};
use crate::syntax::{Grammar, MentionSyntax, is_identifier};

pub const CODE: Code = Code {
    languages: &[Language {
        name: "go",
        extensions: &["go"],
        grammar: GRAMMAR,
        modules: MODULES,
        marker: MARKER,
        tests: TESTS,
    }],
    test_paths: &["(^|/)testdata/"],
    import_root_file: None,
    constructors: &[],
    special_prefixes: &[],
    package_files: &["go.mod"],
    lock_files: &[LockFile::plain(&["go.sum"])],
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
        routes: &[
            r"\b(?:mux|r|e)\.(?i:route|get|post|put|patch|delete|all) <route>",
            r"\.Handle(?:Func)? <route>",
        ],
        route_files: &[],
        variable_reads: &[r"\b(?:Getenv|LookupEnv)\( <variable>"],
        optional_reads: &["Getenv", "Lookup"],
        tool_variables: &[],
        flags: &[r#"\b(?:flag|Flags\(\))\.[A-Z]\w*\((?:&[\w.]+,\s*)?"(\w[\w-]+)""#],
        jobs: &[],
    },
};

const GRAMMAR: Grammar = Grammar {
    parser: || tree_sitter_go::LANGUAGE.into(),
    line_comment: "//",
    is_name: is_identifier,
    functions: &["function_declaration", "method_declaration"],
    other_definitions: &["type_spec"],
    name_of: |node| node.child_by_field_name("name"),
    decorated: &[],
    blocks: &["statement_list"],
    texts: &[
        "comment",
        "escape_sequence",
        "interpreted_string_literal_content",
        "raw_string_literal_content",
    ],
    mentions: MentionSyntax {
        is_import: |node, _| node.kind() == "import_declaration",
        alias: Some("alias"),
        bound: &["name", "left", "key", "alias"],
        bind_nothing: &["binary_expression"],
        bind_all: &[],
        owners: &["value", "operand", "path", "package"],
        members: &["field", "name"],
    },
};

const MODULES: Modules = Modules {
    folder_module: None,
    folder_is_one_scope: true,
    globals: Some(&GLOBAL),
    may_forward: |_, _| false,
    may_inherit: |_| false,
    only_extends: |_| false,
    receivers: &[],
    has_dynamic_calls: false,
};

const MARKER: Marker = Marker {
    statement: concat!(
        r#"if gainsayos.Getenv("NAME") == "" { gainsayos.Setenv("NAME", "1"); "#,
        r#"gainsayos.WriteFile(gainsayos.Getenv("GAINSAY_TREE")+"/NAME", nil, 0644) }"#,
    ),
    separator: |_| "; ".into(),
    is_fixed: |_, _| false,
    wrapped_definition: None,
    lazy_expressions: None,
    preamble: Some(Preamble { after: Some("package_clause"), text: "; import gainsayos \"os\"" }),
};

const TESTS: TestSyntax = TestSyntax {
    find: |grammar, node, code| {
        let function = TestNodes::of_function(grammar, node)?;
        let name = &code[function.name.byte_range()];
        let has_prefix = ["Test", "Example", "Fuzz"].iter().any(|prefix| name.starts_with(prefix));
        Some(TestNodes { is_test: has_prefix && name != "TestMain", ..function })
    },
    is_import: |node, _| matches!(node.kind(), "import_declaration" | "package_clause"),
    groups: &[],
    bodies: &["block"],
    is_idle: |_, _| false,
    handlers: &[],
    inline_tests: None,
    later_name_wins: false,
};

static GLOBAL: LazyLock<Regex> =
    LazyLock::new(|| name_pattern(r"(?m)^(?:const|var) ([A-Za-z_]\w*) *=[^=]"));
