//! The definitions in a file, and which of them hold a line.

use std::iter::successors;

use super::{Grammar, body, span, walk};
use crate::base::text::{Span, clip};

/// A definition's name is copied into those of all within it.
const MAX_NAME_BYTES: usize = 500;

/// The definitions in a file, outer ones before those within them.
#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    pub definitions: Vec<Definition>,
}

#[derive(Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    /// Its name after those of the definitions around it, such as `Option.convert`.
    pub full_name: String,
    pub span: Span,
    /// The lines before its body.
    pub header: Span,
    pub is_function: bool,
    parent: Option<usize>,
}

impl Outline {
    pub fn of(grammar: &Grammar, code: &str) -> Self {
        let Some(tree) = grammar.parse(code) else { return Self::default() };
        let mut definitions: Vec<Definition> = Vec::new();
        // These are the definitions that the walk is inside, each with the byte at which it ends.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for node in walk(&tree) {
            let Some(name) = grammar.defined_name(node) else { continue };
            while open.pop_if(|(_, end)| *end <= node.start_byte()).is_some() {}
            let parent = open.last().map(|&(index, _)| index);
            let name = code[name.byte_range()].to_owned();
            let full_name = match parent {
                Some(parent) => {
                    format!("{}.{name}", clip(&definitions[parent].full_name, MAX_NAME_BYTES))
                }
                None => name.clone(),
            };
            let whole = span(grammar.with_decorators(node));
            let before_body = body(node).and_then(|body| body.prev_sibling());
            open.push((definitions.len(), node.end_byte()));
            definitions.push(Definition {
                name,
                full_name,
                span: whole,
                header: Span { last: span(before_body.unwrap_or(node)).last, ..whole },
                is_function: grammar.is_function(node),
                parent,
            });
        }
        Self { definitions }
    }

    /// The definitions that hold these lines, from the innermost outwards.
    pub fn around(&self, lines: Span) -> impl Iterator<Item = &Definition> {
        let started = self.definitions.partition_point(|it| it.span.first <= lines.first);
        successors(started.checked_sub(1), |&index| self.definitions[index].parent)
            .map(|index| &self.definitions[index])
            .filter(move |definition| definition.span.contains(lines))
    }

    pub fn function_around(&self, lines: Span) -> Option<&Definition> {
        self.around(lines).find(|definition| definition.is_function)
    }
}
