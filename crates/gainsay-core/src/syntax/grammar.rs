//! A description of one tree-sitter grammar, and parsing within limits.

use tree_sitter::{Node, Parser, Tree};

/// Parsing a larger file costs more than its outline is worth.
const MAX_PARSED_BYTES: usize = 2 << 20;
/// The parser gets the text in pieces, so that its passes over them can be counted.
const PIECE_BYTES: usize = 4096;
const MAX_PASSES: usize = 64;

/// Kinds of node, as a grammar names them.
pub type Kinds = &'static [&'static str];
/// Fields of nodes, as a grammar names them.
pub type Fields = &'static [&'static str];

/// A parser, and the meaning of its nodes.
///
/// Comments and strings are not listed: by tree-sitter's convention, their kinds have the word
/// `comment` or `string` in them.
pub struct Grammar {
    pub parser: fn() -> tree_sitter::Language,
    /// The text that starts a comment which ends with its line.
    pub line_comment: &'static str,
    /// Tells whether a node is a name. Most grammars serve with [`super::is_identifier`].
    pub is_name: fn(Node) -> bool,
    /// Nodes that define something that runs.
    pub functions: Kinds,
    /// Nodes that define anything else with a name.
    pub other_definitions: Kinds,
    /// Finds the node that holds a definition's name.
    pub name_of: fn(Node) -> Option<Node>,
    /// Nodes that hold a definition together with its decorators.
    pub decorated: Kinds,
    /// Nodes whose children are statements.
    pub blocks: Kinds,
    /// Nodes that hold text and no code. What is interpolated in a string is not among them.
    pub texts: Kinds,
    pub mentions: MentionSyntax,
}

/// The syntax that tells whether code binds, imports or uses a name.
pub struct MentionSyntax {
    /// Tells whether a node imports names. It is also given the file's text.
    pub is_import: fn(Node, &str) -> bool,
    /// The field that holds the new name of something that is imported.
    pub alias: Option<&'static str>,
    /// Fields that hold the name that a node binds.
    pub bound: Fields,
    /// Nodes that have one of those fields and bind nothing, such as the left side of a sum.
    pub bind_nothing: Kinds,
    /// Nodes whose children all bind names.
    pub bind_all: Kinds,
    /// Fields that hold the `a` of `a.b`. If there are none, it is what stands before a dot.
    pub owners: Fields,
    /// Fields that hold the `b` of `a.b`.
    pub members: Fields,
}

impl Grammar {
    /// The tree of a text, unless the text is too large or too costly to parse.
    pub fn parse(&self, text: &str) -> Option<Tree> {
        if text.len() > MAX_PARSED_BYTES {
            return None;
        }
        let mut parser = Parser::new();
        parser.set_language(&(self.parser)()).ok()?;
        // A lexer may search the rest of the file again for each string that is never closed.
        let mut budget = MAX_PASSES * (text.len() / PIECE_BYTES + 1);
        let mut piece = |start: usize, _| {
            budget = budget.saturating_sub(1);
            let rest = text.as_bytes().get(start..).filter(|_| budget > 0).unwrap_or_default();
            &rest[..rest.len().min(PIECE_BYTES)]
        };
        parser.parse_with_options(&mut piece, None, None).filter(|_| budget > 0)
    }

    pub fn is_function(&self, node: Node) -> bool {
        self.functions.contains(&node.kind())
    }

    pub fn is_block(&self, node: Node) -> bool {
        self.blocks.contains(&node.kind())
    }

    /// The node that holds a node's name, if that node is a definition.
    pub fn defined_name<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        let defines = self.is_function(node) || self.other_definitions.contains(&node.kind());
        if defines { (self.name_of)(node) } else { None }
    }

    /// A definition together with its decorators.
    pub fn with_decorators<'t>(&self, definition: Node<'t>) -> Node<'t> {
        definition
            .parent()
            .filter(|parent| self.decorated.contains(&parent.kind()))
            .unwrap_or(definition)
    }
}
