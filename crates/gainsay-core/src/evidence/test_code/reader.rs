//! Takes a parsed file of tests apart, token by token.

use std::collections::HashSet;
use std::iter::successors;
use std::ops::Range;

use itertools::Itertools;
use tree_sitter::{Node, Tree};

use super::{Declaration, TestFile};
use crate::base::digest;
use crate::base::text::Text;
use crate::ecosystem::Language;
use crate::ecosystem::code::TestNodes;
use crate::syntax::{self, is_comment, named_children};

struct Reader<'a> {
    language: &'static Language,
    code: &'a str,
    /// Every token but comments and separators, in order.
    tokens: Vec<Node<'a>>,
}

/// Reads the nodes of a tree that `is_read` accepts.
pub fn read(
    path: &str,
    text: &Text,
    language: &'static Language,
    tree: &Tree,
    is_read: impl Fn(&Node) -> bool,
) -> TestFile {
    let code = text.as_str();
    let nodes = syntax::walk(tree).filter(is_read).collect_vec();
    let reader = Reader { language, code, tokens: tokens(&nodes) };

    let functions = nodes.iter().filter_map(|&node| reader.find(node)).collect_vec();
    let tests = functions.iter().filter(|it| it.is_test).map(|it| it.range.clone()).collect_vec();
    let imports = nodes.iter().filter(|&&node| (language.tests.is_import)(node, code));
    let imports = imports.map(Node::byte_range).collect_vec();
    let tests_and_imports =
        tests.iter().chain(&imports).cloned().sorted_by_key(|range| range.start).collect_vec();

    TestFile {
        declarations: functions
            .iter()
            .map(|function| reader.declare(path, function, &tests))
            .collect(),
        support: reader.support(tree.root_node(), &nodes, &tests_and_imports),
        import_lines: imports
            .iter()
            .flat_map(|range| text.line_at(range.start)..=text.line_at(range.end - 1))
            .collect(),
        imports: imports.into_iter().map(|range| reader.digest(range, &[], None)).collect(),
    }
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node) -> &'a str {
        &self.code[node.byte_range()]
    }

    fn find(&self, node: Node<'a>) -> Option<TestNodes<'a>> {
        (self.language.tests.find)(&self.language.grammar, node, self.code)
    }

    /// A digest of what each top-level item has outside the `holes`.
    fn support(&self, root: Node, nodes: &[Node], holes: &[Range<usize>]) -> Vec<String> {
        let Language { grammar, tests, .. } = self.language;
        // A class or a module that holds tests may be renamed with no harm.
        let group_names: HashSet<_> = nodes
            .iter()
            .filter(|node| {
                grammar.other_definitions.contains(&node.kind())
                    || tests.groups.contains(&node.kind())
            })
            .filter_map(|node| Some(node.child_by_field_name("name")?.id()))
            .collect();
        let mut support = Vec::new();
        for item in root.children(&mut root.walk()) {
            let tokens = self.tokens_in(item.byte_range(), holes);
            let tokens = tokens.filter(|token| !group_names.contains(&token.id()));
            let texts = tokens.map(|token| self.text(token)).collect_vec();
            if !texts.is_empty() {
                support.push(digest(texts));
            }
        }
        support
    }

    fn declare(&self, path: &str, found: &TestNodes<'a>, tests: &[Range<usize>]) -> Declaration {
        let later = &tests[tests.partition_point(|test| test.start <= found.range.start)..];
        let nested = &later[..later.partition_point(|test| test.start < found.range.end)];
        let scopes = successors(found.node.parent(), Node::parent).filter_map(|node| {
            self.find(node).map(|outer| outer.name).or_else(|| node.child_by_field_name("name"))
        });
        Declaration {
            name: self.title(found.name),
            path: path.to_owned(),
            line: syntax::span(found.name).first,
            is_test: found.is_test,
            code: self.digest(found.range.clone(), nested, Some(found.name)),
            body: self.digest(found.body.byte_range(), nested, None),
            marks: self.digest(found.range.clone(), &[found.body.byte_range()], Some(found.name)),
            cannot_fail: nested.is_empty() && self.cannot_fail(found.body),
            is_exclusive: found.is_exclusive,
            scopes: scopes.map(|name| self.title(name)).collect(),
        }
    }

    /// A name, without its quotes and escapes if it is a string.
    fn title(&self, name: Node) -> String {
        let text = self.text(name);
        if !name.kind().contains("string") {
            return text.trim_matches('`').to_owned();
        }
        let inner = text.get(1..text.len().saturating_sub(1)).unwrap_or_default();
        inner.split("\\\\").map(|part| part.replace('\\', "")).join("\\")
    }

    /// The tokens of a range that lie in none of the `holes`, which are in order.
    fn tokens_in<'r>(
        &'r self,
        range: Range<usize>,
        holes: &'r [Range<usize>],
    ) -> impl Iterator<Item = Node<'a>> + 'r {
        let first = self.tokens.partition_point(|token| token.start_byte() < range.start);
        let mut holes =
            holes[holes.partition_point(|hole| hole.start < range.start)..].iter().peekable();
        let mut hidden_until = 0;
        let within =
            self.tokens[first..].iter().take_while(move |token| token.start_byte() < range.end);
        within.copied().filter(move |token| {
            while let Some(hole) = holes.next_if(|hole| hole.start <= token.start_byte()) {
                hidden_until = hidden_until.max(hole.end);
            }
            token.start_byte() >= hidden_until
        })
    }

    fn digest(&self, range: Range<usize>, holes: &[Range<usize>], name: Option<Node>) -> String {
        let is_name =
            |token: &Node| name.is_some_and(|name| name.byte_range().contains(&token.start_byte()));
        let tokens = self.tokens_in(range, holes).filter(|token| !is_name(token));
        // A formatter may change the kind of quotes.
        digest(tokens.map(|token| self.text(token).replace('\'', "\"")))
    }

    fn cannot_fail(&self, body: Node<'a>) -> bool {
        let Language { grammar, tests, .. } = self.language;
        if !tests.bodies.contains(&body.kind()) {
            return false;
        }
        // Some grammars put a list between a body and its statements.
        let list =
            body.named_child(0).filter(|&first| !grammar.is_block(body) && grammar.is_block(first));
        let tokens_of = |node: Node| {
            self.tokens_in(node.byte_range(), &[]).map(|token| self.text(token)).join(" ")
        };
        let mut statements = named_children(list.unwrap_or(body));
        statements.retain(|&node| !is_comment(node) && !(tests.is_idle)(node, &tokens_of(node)));
        match statements[..] {
            [] => true,
            [first, ..] if tokens_of(first) == "return" => true,
            [only] => self.swallows_failures(only),
            _ => false,
        }
    }

    fn swallows_failures(&self, statement: Node<'a>) -> bool {
        named_children(statement)
            .into_iter()
            .filter(|clause| self.language.tests.handlers.contains(&clause.kind()))
            .filter_map(|handler| named_children(handler).pop())
            .any(|body| self.cannot_fail(body))
    }
}

fn tokens<'t>(nodes: &[Node<'t>]) -> Vec<Node<'t>> {
    let (mut tokens, mut next) = (Vec::new(), 0);
    for &node in nodes {
        // A string's text lies between its children, if it has any.
        let is_whole =
            node.child_count() == 0 || is_comment(node) || node.kind().contains("string");
        if is_whole && node.start_byte() >= next && node.parent().is_some() {
            next = node.end_byte();
            let is_layout = is_comment(node) || matches!(node.kind(), ";" | "," | "\n");
            if !is_layout {
                tokens.push(node);
            }
        }
    }
    tokens
}
