//! How code names something: by binding it, by importing it, or by using it.

use std::collections::HashSet;
use std::iter::successors;

use tree_sitter::Node;

use super::{Grammar, MentionSyntax, field_among, span, walk};

/// A name lies no deeper than this in its import. Each step up costs a walk from the root.
const MAX_IMPORT_DEPTH: usize = 5;

pub struct Mention<'a> {
    pub name: &'a str,
    pub line: u32,
    pub usage: Usage<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Usage<'a> {
    /// The name is defined or assigned here.
    Bound,
    /// The name is imported by this statement.
    Imported(&'a str),
    /// The name is a member of this expression.
    Member(&'a str),
    Bare,
}

/// Each place where code has one of `names`. Comments and strings are left out.
pub fn mentions<'a>(grammar: &Grammar, code: &'a str, names: &HashSet<&str>) -> Vec<Mention<'a>> {
    let Some(tree) = grammar.parse(code) else { return Vec::new() };
    walk(&tree)
        .filter(|&node| (grammar.is_name)(node))
        .filter(|node| names.contains(&code[node.byte_range()]))
        .map(|node| Mention {
            name: &code[node.byte_range()],
            line: span(node).first,
            usage: usage(&grammar.mentions, node, code),
        })
        .collect()
}

fn usage<'a>(syntax: &MentionSyntax, node: Node, code: &'a str) -> Usage<'a> {
    let Some(parent) = node.parent() else { return Usage::Bare };
    if is_in(parent, node, syntax.alias.as_slice()) {
        return Usage::Bound;
    }
    let mut ancestors = successors(Some(parent), Node::parent).take(MAX_IMPORT_DEPTH);
    if let Some(statement) = ancestors.find(|&ancestor| (syntax.is_import)(ancestor, code)) {
        return Usage::Imported(&code[statement.byte_range()]);
    }

    let owner = if syntax.owners.is_empty() {
        let dot = node.prev_sibling().filter(|before| before.kind().ends_with('.'));
        dot.and_then(|dot| dot.prev_sibling())
    } else {
        field_among(parent, syntax.owners).filter(|owner| {
            owner.end_byte() <= node.start_byte() && is_in(parent, node, syntax.members)
        })
    };
    let whole = if owner.is_some() { parent } else { node };
    let is_bound = whole.parent().is_some_and(|holder| {
        syntax.bind_all.contains(&holder.kind())
            || !syntax.bind_nothing.contains(&holder.kind()) && is_in(holder, whole, syntax.bound)
    });
    if is_bound {
        return Usage::Bound;
    }
    owner.map_or(Usage::Bare, |owner| Usage::Member(&code[owner.byte_range()]))
}

fn is_in(parent: Node, child: Node, fields: &[&str]) -> bool {
    fields.iter().any(|field| parent.child_by_field_name(field) == Some(child))
}
