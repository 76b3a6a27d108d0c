//! How a language writes its tests.

use std::ops::Range;

use tree_sitter::Node;

use crate::syntax::{self, Grammar, Kinds};

/// Finds the top-level items that exist only for tests, from a file's root and its text.
type FindInlineTests = fn(Node, &str) -> Vec<Range<usize>>;

pub struct TestSyntax {
    /// Takes a node apart if it is a test, or a function that a test may have become.
    pub find: for<'t> fn(&Grammar, Node<'t>, code: &str) -> Option<TestNodes<'t>>,
    /// Tells whether a node imports something, or names the file's package.
    pub is_import: fn(Node, code: &str) -> bool,
    /// Nodes that may hold tests under a name, apart from the grammar's definitions.
    pub groups: Kinds,
    /// Nodes that are a body made of statements.
    pub bodies: Kinds,
    /// Tells whether a statement does nothing. It is also given its tokens, joined by spaces.
    pub is_idle: fn(Node, tokens: &str) -> bool,
    /// Nodes that catch a failure.
    pub handlers: Kinds,
    /// Present if the language keeps tests in the files of the code that they test.
    pub inline_tests: Option<FindInlineTests>,
    /// Whether a test takes the place of an earlier one of the same name, with no error.
    pub later_name_wins: bool,
}

/// The parts of a test, or of a function beside the tests.
pub struct TestNodes<'t> {
    pub node: Node<'t>,
    pub name: Node<'t>,
    pub body: Node<'t>,
    /// Its bytes, with its decorators and attributes.
    pub range: Range<usize>,
    /// Whether a runner takes it for a test.
    pub is_test: bool,
    /// Whether it keeps the other tests from running.
    pub is_exclusive: bool,
}

impl<'t> TestNodes<'t> {
    /// The parts of a named function, which is not yet known to be a test.
    pub fn of_function(grammar: &Grammar, node: Node<'t>) -> Option<Self> {
        if !grammar.is_function(node) {
            return None;
        }
        Some(Self {
            node,
            name: node.child_by_field_name("name").or_else(|| grammar.defined_name(node))?,
            body: syntax::body(node)?,
            range: grammar.with_decorators(node).start_byte()..node.end_byte(),
            is_test: false,
            is_exclusive: false,
        })
    }

    /// Whether the word "test" stands before its name, as in an attribute.
    pub fn is_marked_as_test(&self, code: &str) -> bool {
        code[self.range.start..self.name.start_byte()].to_lowercase().contains("test")
    }
}
