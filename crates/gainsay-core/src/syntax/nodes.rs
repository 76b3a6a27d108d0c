//! Ways to move through a syntax tree.

use tree_sitter::{Node, Tree};

use crate::base::text::Span;

/// Finding a node's parent takes as long as the node is deep, or as a syntax error around it is long.
const MAX_DEPTH: usize = 500;
const MAX_ERROR_NODES: usize = 2000;

pub fn span(node: Node) -> Span {
    let (start, end) = (node.start_position(), node.end_position());
    let ends_with_its_line = end.column == 0 && end.row > start.row;
    Span { first: start.row as u32 + 1, last: end.row as u32 + u32::from(!ends_with_its_line) }
}

/// Every node within the limits, in the order of the text.
pub fn walk(tree: &Tree) -> impl Iterator<Item = Node<'_>> {
    let (mut cursor, mut depth) = (tree.walk(), 0);
    let rest = std::iter::from_fn(move || {
        let is_long_error =
            cursor.node().is_error() && cursor.node().child_count() as usize > MAX_ERROR_NODES;
        if depth < MAX_DEPTH && !is_long_error && cursor.goto_first_child() {
            depth += 1;
        } else {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return None;
                }
                depth -= 1;
            }
        }
        Some(cursor.node())
    });
    std::iter::once(tree.root_node()).chain(rest)
}

pub fn named_children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// The child in the first of `fields` that a node has.
pub fn field_among<'t>(node: Node<'t>, fields: &[&str]) -> Option<Node<'t>> {
    fields.iter().find_map(|field| node.child_by_field_name(field))
}

/// A definition's body. Not every grammar has a field for it.
pub fn body(definition: Node) -> Option<Node> {
    let last = || named_children(definition).pop().filter(|last| last.kind().ends_with("_body"));
    definition.child_by_field_name("body").or_else(last)
}

pub fn is_identifier(node: Node) -> bool {
    node.child_count() == 0 && node.kind().contains("identifier")
}

pub fn is_comment(node: Node) -> bool {
    node.kind().ends_with("comment")
}
