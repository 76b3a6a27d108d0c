//! Python as source code.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::base::error::Result;
use crate::base::text::{has_word, name_pattern, pattern};
use crate::ecosystem::code::{
    Code, FolderFiles, Interfaces, Language, LockFile, Marker, Modules, PlantedError, Programs,
    TestNodes, TestSyntax, TypeChecking, TypeCommand,
};
use crate::syntax::{Grammar, MentionSyntax, is_identifier};

/// A file name under which the code of a notebook's cells is read.
pub const NOTEBOOK_CELL: &str = "cell.py";

pub const CODE: Code = Code {
    languages: &[Language {
        name: "python",
        extensions: &["py", "pyi"],
        grammar: GRAMMAR,
        modules: MODULES,
        marker: MARKER,
        tests: TESTS,
    }],
    test_paths: &[r"(^|/)conftest\.[a-z]+$"],
    // A package may ship a folder named `test` for its users, as `django/test/client.py` shows.
    import_root_file: Some("__init__.py"),
    constructors: &[],
    special_prefixes: &["__"],
    package_files: &["pyproject.toml", "setup.cfg", "setup.py"],
    lock_files: &[LockFile::plain(&["Pipfile.lock", "pdm.lock", "poetry.lock", "uv.lock"])],
    type_checking: Some(TypeChecking {
        extensions: &["py", "pyi"],
        find: find_type_checker,
        is_about_missing_package: |message| MISSING_PACKAGE.is_match(message),
        gave_up: |output| output.contains("errors prevented further checking"),
        planted_error: PlantedError {
            language: "Python",
            extensions: &["py"],
            code: "\ngainsay_control: int = \"\"\n",
        },
    }),
    programs: Programs {
        interpreters: &["python"],
        code_flags: &["-c"],
        module_flags: &["-m"],
        wrappers: &["pipenv", "poetry", "uv"],
        recipes: &[
            ("tox", &["tox.ini"]),
            ("nox", &["noxfile.py"]),
            ("pytest", &["conftest.py", "tests/conftest.py", "pytest.ini"]),
        ],
        module_files: |name| {
            let path = name.replace('.', "/");
            vec![format!("{path}.py"), format!("{path}/__main__.py")]
        },
    },
    interfaces: Interfaces {
        routes: &[
            r"@\w+\.(?:route|get|post|put|patch|delete|websocket) <route>",
            r#"\bpath\(\s*["']([\w./-]{3,}/)"#,
        ],
        route_files: &[],
        variable_reads: &[r"\benviron(?:\.get\(|\[) <variable>", r"\bgetenv\( <variable>"],
        optional_reads: &[r"\.get\(", "getenv"],
        tool_variables: &["^(DJANGO|PIP|PYTEST|TOX|UV)_", "^VIRTUAL_ENV$"],
        flags: &[
            r#"\b(?:add_argument|add_option|[oO]ption)\(\s*(?:["']-\w["'],\s*)?["'](?:-\w,?\ )?--(\w[\w-]+)"#,
        ],
        jobs: &[
            r#"\b(?:shared_task|task|add_job|scheduled_job)\([^()]*?\b(?:name|id)\s*=\s*["']([\w.:-]{4,})["']"#,
            r"@(?:\w+\.)?(?:shared_|periodic_)?task\b.*\s+(?:async\ )?def\ (\w{4,})",
        ],
    },
};

const GRAMMAR: Grammar = Grammar {
    parser: || tree_sitter_python::LANGUAGE.into(),
    line_comment: "#",
    is_name: is_identifier,
    functions: &["function_definition"],
    other_definitions: &["class_definition"],
    name_of: |node| node.child_by_field_name("name"),
    decorated: &["decorated_definition"],
    blocks: &["module", "block"],
    texts: &["comment", "escape_interpolation", "escape_sequence", "string_content"],
    mentions: MentionSyntax {
        is_import,
        alias: Some("alias"),
        bound: &["name", "left", "key", "alias"],
        bind_nothing: &["binary_operator", "boolean_operator"],
        bind_all: &[
            "parameters",
            "typed_parameter",
            "pattern_list",
            "tuple_pattern",
            "as_pattern_target",
        ],
        owners: &["object", "value"],
        members: &["attribute", "name"],
    },
};

const MODULES: Modules = Modules {
    folder_module: Some("__init__"),
    folder_is_one_scope: false,
    globals: Some(&GLOBAL),
    may_forward: |module, name| {
        IMPORT_OF_ALL.is_match(module)
            || module.contains("\ndef __getattr__") && has_word(module, name)
    },
    may_inherit: |line| SUBCLASS.is_match(line),
    only_extends: |_| false,
    receivers: &["self", "cls"],
    has_dynamic_calls: true,
};

const MARKER: Marker = Marker {
    statement: concat!(
        r#""NAME" in __import__("sys").__dict__ or __import__("sys").__dict__.setdefault("NAME", "#,
        r#"__import__("pathlib").Path(__import__("os").getenv("GAINSAY_TREE", "."), "NAME").touch())"#,
    ),
    // A compound statement has to start its own line.
    separator: |before| if before.trim().is_empty() { format!("\n{before}") } else { "; ".into() },
    is_fixed: |_, child| {
        is_docstring(child) || matches!(child.kind(), "future_import_statement" | "case_clause")
    },
    wrapped_definition: Some("definition"),
    lazy_expressions: None,
    preamble: None,
};

const TESTS: TestSyntax = TestSyntax {
    find: |grammar, node, code| {
        let function = TestNodes::of_function(grammar, node)?;
        Some(TestNodes {
            is_test: code[function.name.byte_range()].starts_with("test"),
            ..function
        })
    },
    is_import,
    groups: &[],
    bodies: &["block"],
    is_idle: |statement, tokens| {
        is_docstring(statement) || matches!(tokens, "pass" | "..." | "assert True")
    },
    handlers: &["except_clause"],
    inline_tests: None,
    later_name_wins: true,
};

/// Files of settings, each with the text in it that shows that the checker is in use.
type SettingsFiles = &'static [(&'static str, &'static str)];

const MYPY: SettingsFiles = &[
    ("mypy.ini", ""),
    (".mypy.ini", ""),
    ("pyproject.toml", "[tool.mypy"),
    ("setup.cfg", "[mypy"),
];
const PYRIGHT: SettingsFiles = &[("pyrightconfig.json", ""), ("pyproject.toml", "[tool.pyright")];

static GLOBAL: LazyLock<Regex> =
    LazyLock::new(|| name_pattern(r"(?m)^([A-Za-z_]\w*) *(?::[^=\n]+)?=[^=]"));

static IMPORT_OF_ALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^from \S+ import \*"));

/// A class with a base other than `object`.
static SUBCLASS: LazyLock<Regex> =
    LazyLock::new(|| name_pattern(r"^\s*class \w+\((?:[^o)]|o[^b]|$)"));

static MISSING_PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[import(-not-found|-untyped)?\]|reportMissingImports"));

/// A section of mypy's settings that says what to check.
static MYPY_TARGETS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^\[(tool\.)?mypy\].*(\n([^\[\n].*)?)*\n(files|packages|modules) *=")
});

fn is_import(node: Node, _code: &str) -> bool {
    matches!(node.kind(), "import_statement" | "import_from_statement")
}

fn is_docstring(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && statement.child(0).is_some_and(|first| first.kind() == "string")
}

fn find_type_checker(folder: &FolderFiles) -> Result<Option<TypeCommand>> {
    let Some((settings, text)) = find_settings(folder, MYPY)? else {
        let pyright = find_settings(folder, PYRIGHT)?;
        return Ok(pyright.map(|(settings, _)| TypeCommand { settings, command: "pyright".into() }));
    };
    let target = if MYPY_TARGETS.is_match(&text) {
        ""
    } else if (folder.has_folder)("src") {
        " src"
    } else {
        " ."
    };
    Ok(Some(TypeCommand { settings, command: format!("python -m mypy --no-pretty{target}") }))
}

/// The name and the text of the first file that configures a checker.
fn find_settings(
    folder: &FolderFiles,
    files: SettingsFiles,
) -> Result<Option<(&'static str, String)>> {
    for &(name, sign) in files {
        if let Some(text) = (folder.read)(name)?.filter(|text| text.contains(sign)) {
            return Ok(Some((name, text)));
        }
    }
    Ok(None)
}
