//! Ruby as source code.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::base::text::pattern;
use crate::ecosystem::code::{
    Code, Interfaces, Language, LazyExpressions, LockFile, Marker, Modules, Programs, TestNodes,
    TestSyntax,
};
use crate::syntax::{Grammar, MentionSyntax, is_identifier};

pub const CODE: Code = Code {
    languages: &[Language {
        name: "ruby",
        extensions: &["rb"],
        grammar: GRAMMAR,
        modules: MODULES,
        marker: MARKER,
        tests: TESTS,
    }],
    test_paths: &[],
    import_root_file: None,
    constructors: &["initialize"],
    special_prefixes: &["method_missing", "respond_to_missing"],
    package_files: &["*.gemspec", "Gemfile"],
    lock_files: &[LockFile::plain(&["Gemfile.lock"])],
    type_checking: None,
    programs: Programs {
        interpreters: &["ruby"],
        code_flags: &["-e"],
        module_flags: &[],
        wrappers: &["bundle"],
        recipes: &[("rake", &["Rakefile"])],
        module_files: |_| Vec::new(),
    },
    interfaces: Interfaces {
        routes: &[],
        route_files: &[],
        variable_reads: &[r"\bENV(?:\.fetch\(|\[) <variable>"],
        optional_reads: &[],
        tool_variables: &["^(BUNDLE|GEM|RUBY)_"],
        flags: &[],
        jobs: &[],
    },
};

const GRAMMAR: Grammar = Grammar {
    parser: || tree_sitter_ruby::LANGUAGE.into(),
    line_comment: "#",
    is_name: |node| is_identifier(node) || node.kind() == "constant",
    functions: &["method", "singleton_method"],
    other_definitions: &["class", "module"],
    name_of: |node| {
        let name = node.child_by_field_name("name")?;
        let is_scoped = name.kind() == "scope_resolution";
        if is_scoped { name.child_by_field_name("name") } else { Some(name) }
    },
    decorated: &[],
    blocks: &["begin", "block_body", "body_statement", "do", "else", "ensure", "program", "then"],
    texts: &["comment", "escape_sequence", "heredoc_content", "string_content", "uninterpreted"],
    mentions: MentionSyntax {
        is_import: |_, _| false,
        alias: None,
        bound: &["name", "left"],
        bind_nothing: &["binary"],
        bind_all: &["block_parameters", "left_assignment_list", "method_parameters"],
        owners: &["receiver", "scope"],
        members: &["method", "name"],
    },
};

const MODULES: Modules = Modules {
    folder_module: None,
    folder_is_one_scope: false,
    globals: None,
    // Every object has conversions such as `to_s`, and a symbol may define a method.
    may_forward: |module, name| {
        name.starts_with("to_") || module.contains(&format!(":{name}")) || MIXIN.is_match(module)
    },
    may_inherit: |line| line.contains('<'),
    only_extends: |_| false,
    receivers: &["self"],
    has_dynamic_calls: true,
};

const MARKER: Marker = Marker {
    statement: r#"$gainsay_marked ||= ::IO.write(::ENV.fetch("GAINSAY_TREE", ".") + "/NAME", "")"#,
    separator: |_| "; ".into(),
    is_fixed: |_, child| {
        // `private def …` runs when its file is loaded.
        let argument = child.child_by_field_name("arguments").and_then(|all| all.named_child(0));
        matches!(child.kind(), "else" | "ensure" | "heredoc_body" | "rescue" | "uninterpreted")
            || argument.is_some_and(|argument| GRAMMAR.is_function(argument))
    },
    wrapped_definition: None,
    lazy_expressions: Some(LazyExpressions {
        places: &[("method", "body"), ("singleton_method", "body")],
        wrapping: ["(", "; ", ")"],
    }),
    preamble: None,
};

const TESTS: TestSyntax = TestSyntax {
    find: |grammar, node, code| match TestNodes::of_function(grammar, node) {
        Some(method) => {
            let is_test = code[method.name.byte_range()].starts_with("test");
            Some(TestNodes { is_test, ..method })
        }
        None => titled_test(node, code),
    },
    is_import: |node, code| matches!(called(node, code), "require" | "require_relative"),
    groups: &[],
    bodies: &["block_body", "body_statement"],
    is_idle: |_, tokens| tokens == "assert true",
    handlers: &[],
    inline_tests: None,
    later_name_wins: true,
};

static MIXIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(autoload|define_method|extend|include|method_missing|prepend|require\w*)\b")
});

/// `it "title" do … end`, or a group of such tests. An `x` skips it, and an `f` all others.
fn titled_test<'t>(node: Node<'t>, code: &str) -> Option<TestNodes<'t>> {
    const WORDS: &str = "context describe example feature it scenario should specify test";
    let called = called(node, code);
    let is_known = |word: &str| WORDS.split(' ').any(|known| known == word);
    if !is_known(called) && !called.strip_prefix(['f', 'x']).is_some_and(is_known) {
        return None;
    }
    let block = node.child_by_field_name("block")?;
    Some(TestNodes {
        node,
        name: node.child_by_field_name("arguments")?.named_child(0)?,
        body: block.child_by_field_name("body").unwrap_or(block),
        range: node.byte_range(),
        is_test: true,
        is_exclusive: called.strip_prefix('f').is_some_and(is_known),
    })
}

/// The name of the method, if a node calls one.
fn called<'a>(node: Node, code: &'a str) -> &'a str {
    node.child_by_field_name("method").map_or("", |method| &code[method.byte_range()])
}
