//! What gainsay needs to know of each grammar. A new language is one more entry.

use tree_sitter::{Parser, Tree};

use crate::domain::paths;

/// Parsing a larger file costs more than its outline is worth.
const MAX_PARSED_BYTES: usize = 2 << 20;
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
    },
    Language {
        name: "python",
        extensions: &["py", "pyi"],
        grammar: || tree_sitter_python::LANGUAGE.into(),
        functions: &["function_definition"],
        others: &["class_definition"],
        blocks: &["module", "block"],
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
