//! Definitions and their uses, by tree-sitter. A file in another language has neither.

mod abridge;
mod languages;
mod mentions;

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
pub use languages::Language;
pub use mentions::{Mention, Role, mentions};
use tree_sitter::{Node, Tree};

use self::languages::MAX_PARSED_BYTES;
use crate::domain::text::{Span, Text, clip};

/// Finding a node's parent takes as long as the node is deep, or as a syntax error around it is long.
const MAX_DEPTH: usize = 500;
const MAX_ERROR_NODES: usize = 2000;
/// A definition's name is copied into those of all within it.
const MAX_NAME_BYTES: usize = 500;

type Parsed = (&'static Language, Tree);

/// The definitions in a file, outer ones before those within them.
#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    pub definitions: Vec<Definition>,
}

#[derive(Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    /// With the names of the definitions around it, such as `Option.convert`.
    pub full_name: String,
    pub span: Span,
    /// The lines before its body.
    pub header: Span,
    pub is_function: bool,
    parent: Option<usize>,
}

/// Names to look for, in many files.
pub struct Names<'a> {
    set: HashSet<&'a str>,
    search: AhoCorasick,
}

/// A file that is parsed as far as its definitions and the uses of some names need.
pub struct Skim {
    language: &'static Language,
    tree: Tree,
    code: String,
}

impl<'a> Names<'a> {
    pub fn new(names: &[&'a str]) -> Self {
        let mut search = AhoCorasick::builder();
        // A name can be as long as its file, and other kinds take hundreds of bytes for each of its own.
        search.kind(Some(AhoCorasickKind::ContiguousNFA));
        let search = search.build(names).expect("the names come from files of a bounded size");
        Self { set: names.iter().copied().collect(), search }
    }

    /// Whether one of them stands in a text as a whole word.
    pub fn are_in(&self, text: &[u8]) -> bool {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        self.search.find_overlapping_iter(text).any(|found| {
            !text[..found.start()].last().is_some_and(in_word)
                && !text.get(found.end()).is_some_and(in_word)
        })
    }
}

impl Skim {
    pub fn of(path: &str, text: &Text, names: Option<&Names>) -> Option<Self> {
        let language = Language::of(path).filter(|_| text.as_str().len() <= MAX_PARSED_BYTES)?;
        let parse = |code: String| Some(Self { language, tree: language.parse(&code)?, code });
        let skim = parse(abridge::abridge(language, text, names.map(|names| &names.search)))?;
        match skim.tree.root_node().has_error() && skim.code != text.as_str() {
            true => parse(text.as_str().to_owned()),
            false => Some(skim),
        }
    }

    /// The lines on which code names one of `names`: not comments, strings or the definitions themselves.
    pub fn uses<'a>(&self, names: &Names<'a>) -> Vec<(&'a str, u32)> {
        let mut defining = HashSet::new();
        let mut uses = Vec::new();
        for node in walk(&self.tree) {
            defining.extend(defined_name(self.language, node).map(|name| name.id()));
            if node.kind().ends_with("identifier") && !defining.contains(&node.id()) {
                let name = names.set.get(&self.code[node.byte_range()]);
                uses.extend(name.map(|&name| (name, span(node).first)));
            }
        }
        uses.dedup();
        uses
    }
}

impl Outline {
    pub fn of(path: &str, text: &Text) -> Self {
        Skim::of(path, text, None).as_ref().map(Self::from_skim).unwrap_or_default()
    }

    pub fn from_skim(Skim { language, tree, code }: &Skim) -> Self {
        let mut definitions: Vec<Definition> = Vec::new();
        // The definitions that the walk is inside, each with the byte at which it ends.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for node in walk(tree) {
            let Some(name) = defined_name(language, node) else { continue };
            while open.pop_if(|(_, end)| *end <= node.start_byte()).is_some() {}
            let parent = open.last().map(|&(index, _)| index);
            let name = code[name.byte_range()].to_owned();
            let full_name = match parent {
                Some(parent) => {
                    format!("{}.{name}", clip(&definitions[parent].full_name, MAX_NAME_BYTES))
                }
                None => name.clone(),
            };
            let is_function = language.functions.contains(&node.kind());
            let whole =
                node.parent().filter(|it| it.kind() == "decorated_definition").unwrap_or(node);
            let body = node.child_by_field_name("body").and_then(|body| body.prev_sibling());
            let header = Span { last: span(body.unwrap_or(node)).last, ..span(whole) };
            open.push((definitions.len(), node.end_byte()));
            definitions.push(Definition {
                name,
                full_name,
                span: span(whole),
                header,
                is_function,
                parent,
            });
        }
        Self { definitions }
    }

    /// The definitions that hold these lines, from the innermost outwards.
    pub fn around(&self, lines: Span) -> impl Iterator<Item = &Definition> {
        let started = self.definitions.partition_point(|it| it.span.first <= lines.first);
        let chain =
            std::iter::successors(started.checked_sub(1), |&it| self.definitions[it].parent);
        chain.map(|index| &self.definitions[index]).filter(move |it| it.span.contains(lines))
    }

    pub fn function_around(&self, lines: Span) -> Option<&Definition> {
        self.around(lines).find(|definition| definition.is_function)
    }
}

pub fn parse(path: &str, text: &Text) -> Option<Parsed> {
    let language = Language::of(path)?;
    Some((language, language.parse(text.as_str())?))
}

pub fn span(node: Node) -> Span {
    let (start, end) = (node.start_position(), node.end_position());
    let ends_with_its_line = end.column == 0 && end.row > start.row;
    Span { first: start.row as u32 + 1, last: end.row as u32 + u32::from(!ends_with_its_line) }
}

/// Every node within the limits, in the order of the text.
pub fn walk(tree: &Tree) -> impl Iterator<Item = Node<'_>> {
    let (mut cursor, mut depth) = (tree.walk(), 0);
    let rest = std::iter::from_fn(move || {
        let is_debris =
            cursor.node().is_error() && cursor.node().child_count() as usize > MAX_ERROR_NODES;
        if depth < MAX_DEPTH && !is_debris && cursor.goto_first_child() {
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

/// The node that holds a definition's name.
fn defined_name<'a>(language: &Language, node: Node<'a>) -> Option<Node<'a>> {
    // Most nodes are leaves, and are told more cheaply by that than by their kind.
    let kind = (node.child_count() > 0).then(|| node.kind())?;
    if !language.functions.contains(&kind) && !language.others.contains(&kind) {
        return None;
    }
    let field =
        |node: Node<'a>, names: &[&str]| names.iter().find_map(|it| node.child_by_field_name(it));
    // A function that is a value goes by the name that it is given: `parse = () => …`.
    let given = node.parent().filter(|parent| field(*parent, &["value", "right"]) == Some(node));
    let name = given.and_then(|parent| field(parent, &["name", "left", "key", "property"]));
    let name = name.or_else(|| field(node, &["name", "type"]))?;
    Some(field(name, &["property", "type"]).unwrap_or(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_code_has_its_definitions_within_its_lines() {
        let sample =
            "class A {\n  é() { return (x) => [`${x}`]; }\n}\nfunction f() {\n  g(1);\n}\n";
        crate::fuzz::text(&[sample], |code| {
            let text = Text::new(code);
            for Definition { span, .. } in Outline::of("a.js", &text).definitions {
                assert!(
                    1 <= span.first && span.first <= span.last && span.last <= text.line_count()
                );
            }
        });
    }

    #[test]
    fn code_that_the_lexer_reads_again_and_again_is_given_up() {
        assert!(parse("a.rs", &Text::new("r#\"".repeat(50_000))).is_none());
        assert!(
            parse("a.py", &Text::new("é = '𝄞'\n".repeat(5000)))
                .is_some_and(|(_, tree)| !tree.root_node().has_error())
        );
    }

    #[test]
    fn nesting_without_end_is_followed_only_so_far() {
        let code = "function f() {".repeat(20_000) + &"}".repeat(20_000);
        assert_eq!(Outline::of("a.js", &Text::new(code)).definitions.len(), MAX_DEPTH / 2);
        let never_closed = Text::new("class A {\n f() { return (x) => [x]\n".repeat(3000));
        assert!(Outline::of("a.js", &never_closed).definitions.is_empty());
    }

    #[test]
    fn line_is_placed_in_its_definition_in_every_language() {
        for (path, code, expected) in [
            ("a.py", "class A:\n  @cached\n  def f(self):\n    pass\n", "A.f"),
            ("a.rs", "impl<T> A<T> {\n fn f() {\n }\n}", "A.f"),
            ("a.js", "exports.f = function () {\n [].map(x =>\n x);\n};", "f"),
            ("a.ts", "class A {\n f(x: number): void {\n }\n}", "A.f"),
            ("a.tsx", "const F = () => (\n <p/>\n);", "F"),
            ("a.go", "package a\nfunc (a *A) f() {\n}", "f"),
            ("A.java", "class A {\n void f() {\n }\n}", "A.f"),
        ] {
            let outline = Outline::of(path, &Text::new(code));
            let found = outline.function_around(Span::line(2));
            assert_eq!(found.map(|it| it.full_name.as_str()), Some(expected), "{path}");
        }
    }

    #[test]
    fn line_after_a_method_belongs_to_the_class() {
        let outline =
            Outline::of("a.py", &Text::new("class A:\n  def f(): pass\n  x = 1\ny = 2\n"));
        let around =
            |line| outline.around(Span::line(line)).map(|it| &*it.name).collect::<Vec<_>>();
        assert_eq!([around(2), around(3), around(4)], [vec!["f", "A"], vec!["A"], vec![]]);
    }

    #[test]
    fn comments_strings_and_the_definition_are_no_uses() {
        let code = Text::new("def f(): pass\n# f\n'f'\nf()\nmap(a.f, [])\n");
        let names = Names::new(&["f"]);
        let skim = Skim::of("a.py", &code, Some(&names)).unwrap();
        assert_eq!(skim.uses(&names), [("f", 4), ("f", 5)]);
    }
}
