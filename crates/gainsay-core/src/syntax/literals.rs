//! Where a file's strings and comments lie.

use std::ops::Range;

use super::Grammar;

/// The places in order, or nothing if the grammar cannot read the whole file.
pub fn literals(grammar: &Grammar, code: &str) -> Option<Vec<Range<usize>>> {
    let tree = grammar.parse(code).filter(|tree| !tree.root_node().has_error())?;
    let mut literals: Vec<Range<usize>> = Vec::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        if grammar.texts.contains(&node.kind()) {
            match literals.last_mut() {
                Some(last) if last.end == node.start_byte() => last.end = node.end_byte(),
                _ => literals.push(node.byte_range()),
            }
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(literals);
            }
        }
    }
}
