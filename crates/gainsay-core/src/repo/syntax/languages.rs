//! What gainsay needs to know of each grammar. A new language is one more entry.

use tree_sitter::{Parser, Tree};

use crate::domain::paths;

/// Parsing a larger file costs more than its outline is worth.
pub const MAX_PARSED_BYTES: usize = 2 << 20;
/// The parser gets the text in pieces, so that its passes over them can be counted.
const PIECE_BYTES: usize = 4096;
const MAX_PASSES: usize = 64;

pub struct Language {
    pub name: &'static str,
    extensions: &'static [&'static str],
    grammar: fn() -> tree_sitter::Language,
    /// The kinds of node that define something that runs.
    pub functions: &'static [&'static str],
    /// The kinds of node that define anything else with a name.
    pub others: &'static [&'static str],
    /// The kinds of node whose children are statements.
    pub blocks: &'static [&'static str],
    /// What starts a comment that ends with its line.
    pub comment: &'static str,
    /// Whether a statement can start on the line after one whose code ends in this character.
    pub ends_statement: fn(char) -> bool,
    /// A line with one of these may hold a definition.
    pub defining_words: &'static [&'static str],
    /// Whether a line's code may hold one without them.
    pub may_define: fn(&str) -> bool,
}

const JAVASCRIPT: Language = Language {
    name: "javascript",
    extensions: &["js", "jsx", "mjs", "cjs"],
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    functions: &[
        "function_declaration",
        "generator_function_declaration",
        "method_definition",
        "function_expression",
        "generator_function",
        "arrow_function",
    ],
    others: &[
        "class_declaration",
        "abstract_class_declaration",
        "interface_declaration",
        "type_alias_declaration",
        "enum_declaration",
    ],
    blocks: &["program", "statement_block", "switch_case", "switch_default"],
    comment: "//",
    ends_statement: is_terminator,
    defining_words: &["function", "class", "interface", "type", "enum"],
    may_define: |code| code.contains("=>") || may_open_method(code),
};

const LANGUAGES: [Language; 7] = [
    Language {
        name: "rust",
        extensions: &["rs"],
        grammar: || tree_sitter_rust::LANGUAGE.into(),
        functions: &["function_item"],
        others: &[
            "struct_item",
            "enum_item",
            "trait_item",
            "impl_item",
            "type_item",
            "const_item",
            "static_item",
            "macro_definition",
        ],
        blocks: &["block"],
        comment: "//",
        ends_statement: is_terminator,
        defining_words: &[
            "fn",
            "struct",
            "enum",
            "trait",
            "impl",
            "type",
            "const",
            "static",
            "macro_rules",
        ],
        may_define: |_| false,
    },
    Language {
        name: "python",
        extensions: &["py", "pyi"],
        grammar: || tree_sitter_python::LANGUAGE.into(),
        functions: &["function_definition"],
        others: &["class_definition"],
        blocks: &["module", "block"],
        comment: "#",
        ends_statement: |last| last == ':' || ends_operand(last),
        defining_words: &["def", "class"],
        may_define: |code| code.starts_with('@'),
    },
    JAVASCRIPT,
    Language {
        extensions: &["ts", "mts", "cts"],
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        ..JAVASCRIPT
    },
    Language {
        extensions: &["tsx"],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        ..JAVASCRIPT
    },
    Language {
        name: "go",
        extensions: &["go"],
        grammar: || tree_sitter_go::LANGUAGE.into(),
        functions: &["function_declaration", "method_declaration"],
        others: &["type_spec"],
        blocks: &["statement_list"],
        comment: "//",
        ends_statement: |last| is_terminator(last) || ends_operand(last),
        defining_words: &["func", "type", "struct", "interface"],
        // Within `type (…)`, a name and a type are all that it takes.
        may_define: |code| {
            !code.is_empty() && !is_control(code) && !code.contains('(') && !code.contains(":=")
        },
    },
    Language {
        name: "java",
        extensions: &["java"],
        grammar: || tree_sitter_java::LANGUAGE.into(),
        functions: &["method_declaration", "constructor_declaration"],
        others: &[
            "class_declaration",
            "interface_declaration",
            "enum_declaration",
            "record_declaration",
        ],
        blocks: &["block", "constructor_body"],
        comment: "//",
        ends_statement: is_terminator,
        defining_words: &["class", "interface", "enum", "record"],
        may_define: |code| may_open_method(code) || may_declare_method(code),
    },
];

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.extensions.contains(&paths::extension(path)))
    }

    pub fn parse(&self, text: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&(self.grammar)()).ok()?;
        if text.len() > MAX_PARSED_BYTES {
            return None;
        }
        // A lexer may search the rest of the file again for each string that is never closed.
        let mut budget = MAX_PASSES * (text.len() / PIECE_BYTES + 1);
        let mut piece = |start: usize, _| {
            budget = budget.saturating_sub(1);
            let rest = text.as_bytes().get(start..).filter(|_| budget > 0).unwrap_or_default();
            &rest[..rest.len().min(PIECE_BYTES)]
        };
        parser.parse_with_options(&mut piece, None, None).filter(|_| budget > 0)
    }
}

pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn is_terminator(last: char) -> bool {
    matches!(last, ';' | '{' | '}')
}

fn ends_operand(last: char) -> bool {
    last.is_alphanumeric() || matches!(last, '_' | ')' | ']' | '}' | '"' | '\'')
}

fn is_control(code: &str) -> bool {
    const CONTROL: [&str; 8] = ["if", "else", "for", "while", "switch", "try", "return", "throw"];
    code.starts_with('}') || words(code).next().is_some_and(|word| CONTROL.contains(&word))
}

/// A method has no word of its own, so any brace may be one's, but for that of an `if` or the like.
fn may_open_method(code: &str) -> bool {
    code.matches('{').count() > usize::from(is_control(code))
}

/// One without a body has a type before its name, where a call has an owner or an assignment.
fn may_declare_method(code: &str) -> bool {
    let before = code.split_once('(').map(|(before, _)| before);
    before.is_some_and(|it| {
        !is_control(it) && !it.contains('=') && (it.contains(' ') || !it.contains('.'))
    })
}
