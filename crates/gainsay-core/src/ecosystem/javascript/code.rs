//! JavaScript and TypeScript as source code.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::base::error::Result;
use crate::base::text::{has_word, name_pattern, pattern};
use crate::ecosystem::code::{
    Code, FolderFiles, Interfaces, Language, LazyExpressions, List, LockFile, Marker, Modules,
    PlantedError, Programs, TestNodes, TestSyntax, TypeChecking, TypeCommand,
};
use crate::syntax::{Grammar, MentionSyntax, field_among, is_identifier, named_children};

pub const CODE: Code = Code {
    languages: &[
        dialect(&["js", "jsx", "mjs", "cjs"], || tree_sitter_javascript::LANGUAGE.into()),
        dialect(&["ts", "mts", "cts"], || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()),
        dialect(&["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into()),
    ],
    test_paths: &["(^|/)__(tests|mocks|fixtures|snapshots)__/"],
    import_root_file: None,
    constructors: &["constructor"],
    special_prefixes: &[],
    package_files: &["deno.json", "package.json"],
    lock_files: &[
        LockFile {
            names: &["npm-shrinkwrap.json", "package-lock.json"],
            // The file also holds the addresses of home pages and sponsors.
            download_key: Some(r#""(?:resolved|version)":\s*""#),
            registry_names: &[],
            install_script: Some("\"hasInstallScript\""),
        },
        LockFile::plain(&["bun.lock", "deno.lock", "pnpm-lock.yaml", "yarn.lock"]),
    ],
    type_checking: Some(TypeChecking {
        extensions: &["ts", "tsx", "mts", "cts", "js", "jsx"],
        find: find_type_checker,
        is_about_missing_package: |message| MISSING_PACKAGE.is_match(message),
        gave_up: |_| false,
        planted_error: PlantedError {
            language: "TypeScript",
            extensions: &["ts", "tsx", "mts"],
            code: "\nexport const gainsayControl: number = \"\";\n",
        },
    }),
    programs: Programs {
        interpreters: &["bun", "deno", "node", "ts-node", "tsx"],
        code_flags: &["-e", "-p", "--eval"],
        module_flags: &[],
        wrappers: &["npx"],
        recipes: &[
            ("npm", &["package.json"]),
            ("pnpm", &["package.json"]),
            ("yarn", &["package.json"]),
        ],
        module_files: |name| vec![format!("{name}.js")],
    },
    interfaces: Interfaces {
        routes: &[
            r"\b(?:app|\w*[rR]outer|server|fastify)\.(?i:route|get|post|put|patch|delete|all) <route>",
        ],
        // Next.js takes its routes from these paths.
        route_files: &[r"(?:^|/)(?:app(/[\w/-]+)/route|pages(/api/[\w/-]+?)(?:/index)?)\.[jt]s$"],
        variable_reads: &[
            r"\bprocess\.env\[ <variable>",
            r"\b(?:process|import\.meta)\.env\.([A-Z]\w*_\w+)",
        ],
        optional_reads: &[r"\|\|", r"\?"],
        tool_variables: &["^(NODE|NPM)_"],
        flags: &[r#"\boption\(\s*["'](?:-\w,?\ )?--(\w[\w-]+)"#],
        jobs: &[
            r#"\b(?:agenda\.define|cron\.schedule|new\ Worker)\(\s*["']([A-Za-z][\w:-]{3,})["']"#,
        ],
    },
};

/// The grammars of JavaScript, TypeScript and TSX name their nodes alike.
const fn dialect(extensions: List, parser: fn() -> tree_sitter::Language) -> Language {
    let grammar = Grammar {
        parser,
        line_comment: "//",
        is_name: is_identifier,
        functions: &[
            "function_declaration",
            "generator_function_declaration",
            "method_definition",
            "function_expression",
            "generator_function",
            "arrow_function",
        ],
        other_definitions: &[
            "class_declaration",
            "abstract_class_declaration",
            "interface_declaration",
            "type_alias_declaration",
            "enum_declaration",
        ],
        name_of,
        decorated: &[],
        blocks: &["program", "statement_block", "switch_case", "switch_default"],
        texts: &[
            "comment",
            "escape_sequence",
            "html_character_reference",
            "jsx_text",
            "string_fragment",
        ],
        mentions: MENTIONS,
    };
    Language {
        name: "javascript",
        extensions,
        grammar,
        modules: MODULES,
        marker: MARKER,
        tests: TESTS,
    }
}

const MENTIONS: MentionSyntax = MentionSyntax {
    is_import: |node, code| match node.kind() {
        "import_statement" => true,
        "export_statement" => node.child_by_field_name("source").is_some(),
        "variable_declarator" => is_set_by_require(node, code),
        _ => false,
    },
    alias: Some("alias"),
    bound: &["name", "left", "pattern", "key", "alias"],
    bind_nothing: &[
        "binary_expression",
        "jsx_closing_element",
        "jsx_opening_element",
        "jsx_self_closing_element",
    ],
    bind_all: &["formal_parameters", "array_pattern", "object_pattern"],
    owners: &["object", "value"],
    members: &["attribute", "property", "name"],
};

const MODULES: Modules = Modules {
    folder_module: Some("index"),
    folder_is_one_scope: false,
    globals: Some(&GLOBAL),
    may_forward: |module, _| EXPORT_OF_ALL.is_match(module),
    may_inherit: |line| has_word(line, "extends"),
    only_extends: |_| false,
    receivers: &["this", "self"],
    has_dynamic_calls: true,
};

const MARKER: Marker = Marker {
    // Within `eval`, it is the same in modules and scripts, and no type checker objects.
    statement: concat!(
        r#""NAME" in globalThis || eval('Reflect.set(globalThis, "NAME", "#,
        r#"(process.getBuiltinModule || require)("fs").writeFileSync((process.env.GAINSAY_TREE || ".") + "/NAME", ""))')"#,
    ),
    separator: |_| "; ".into(),
    is_fixed: |block, child| {
        let is_case_label = block.child_by_field_name("value") == Some(child);
        is_case_label || is_directive(child) || child.kind() == "hash_bang_line"
    },
    wrapped_definition: Some("declaration"),
    lazy_expressions: Some(LazyExpressions {
        places: &[("arrow_function", "body")],
        wrapping: ["(", ", ", ")"],
    }),
    preamble: None,
};

const TESTS: TestSyntax = TestSyntax {
    find: find_test,
    is_import: |node, code| node.kind() == "import_statement" || is_top_level_require(node, code),
    groups: &[],
    bodies: &["statement_block"],
    is_idle: |statement, _| is_directive(statement),
    handlers: &["catch_clause"],
    inline_tests: None,
    later_name_wins: false,
};

static GLOBAL: LazyLock<Regex> = LazyLock::new(|| {
    name_pattern(
        r"(?m)^(?:export (?:const|let|var) |const |var )?([A-Za-z_]\w*) *(?::[^=\n]+)?=[^=]",
    )
});

static EXPORT_OF_ALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^export \* from|\.\.\.require\("));

static MISSING_PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^TS(2307: Cannot find module '[^.]|7016)"));

/// A function that is a value goes by the name that it is given: `parse = () => …`.
fn name_of(node: Node) -> Option<Node> {
    let assignment =
        node.parent().filter(|&parent| field_among(parent, &["value", "right"]) == Some(node));
    let given =
        assignment.and_then(|parent| field_among(parent, &["name", "left", "key", "property"]));
    let name = given.or_else(|| node.child_by_field_name("name"))?;
    Some(name.child_by_field_name("property").unwrap_or(name))
}

/// Any call with a title and a function is a test, whatever its runner names it.
fn find_test<'t>(grammar: &Grammar, node: Node<'t>, code: &str) -> Option<TestNodes<'t>> {
    if node.kind() != "call_expression" {
        return None;
    }
    let arguments = named_children(node.child_by_field_name("arguments")?);
    let name = *arguments.first().filter(|first| first.kind().ends_with("string"))?;
    let function = arguments.iter().find(|&&argument| grammar.is_function(argument))?;
    let callee =
        node.child_by_field_name("function").map_or("", |callee| &code[callee.byte_range()]);
    Some(TestNodes {
        node,
        name,
        body: function.child_by_field_name("body")?,
        range: node.byte_range(),
        is_test: true,
        is_exclusive: callee.ends_with(".only") || matches!(callee, "fit" | "fdescribe"),
    })
}

fn is_top_level_require(node: Node, code: &str) -> bool {
    node.kind().ends_with("_declaration")
        && node.named_child(0).is_some_and(|declarator| is_set_by_require(declarator, code))
        && node.parent().is_some_and(|parent| parent.parent().is_none())
}

fn is_set_by_require(declarator: Node, code: &str) -> bool {
    let value = declarator.child_by_field_name("value");
    value.is_some_and(|value| code[value.byte_range()].starts_with("require("))
}

/// Whether a statement is only a string, such as `"use strict"`.
fn is_directive(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && statement.child(0).is_some_and(|first| first.kind() == "string")
}

fn find_type_checker(folder: &FolderFiles) -> Result<Option<TypeCommand>> {
    let settings = "tsconfig.json";
    let Some(text) = (folder.read)(settings)? else { return Ok(None) };
    // Settings that only refer to others check nothing unless they are built.
    let mode = if text.contains("\"references\"") { "--build" } else { "--noEmit" };
    let command = format!("npx --offline --no-install tsc {mode} --pretty false");
    Ok(Some(TypeCommand { settings, command }))
}
