//! Rewrites a file so that running the cited lines leaves a mark: an empty file in the tree's root.

use std::cmp::Reverse;
use std::iter::successors;

use tree_sitter::Node;

use super::{Language, parse};
use crate::base::text::{Span, Text};
use crate::syntax::{self, Grammar, span};

/// How a language writes the mark, and where it may stand.
pub struct Marker {
    /// A statement that creates the file `NAME` in the folder `$GAINSAY_TREE`.
    ///
    /// It avoids names that the project may have shadowed. It writes only the first time that it
    /// runs, because a write on each turn of a loop would drown the cost that a script measures.
    pub statement: &'static str,
    /// Gives the text between the mark and a statement, from what precedes that on its line.
    pub separator: fn(&str) -> String,
    /// Tells whether a child of a block would lose its meaning if a mark came before it.
    pub is_fixed: fn(block: Node, child: Node) -> bool,
    /// The field in which a statement holds the definition that it decorates or exports.
    pub wrapped_definition: Option<&'static str>,
    pub lazy_expressions: Option<LazyExpressions>,
    pub preamble: Option<Preamble>,
}

/// An import or a definition that the marking statement needs.
pub struct Preamble {
    /// The kind of node that it follows. With none, it starts the file.
    pub after: Option<&'static str>,
    pub text: &'static str,
}

/// Expressions that may not run when their statement does, such as a closure's body.
pub struct LazyExpressions {
    /// Kinds of node, each with the field that holds such an expression, or `""` for its last child.
    pub places: &'static [(&'static str, &'static str)],
    /// The text before the mark, between it and the expression, and after the expression.
    pub wrapping: [&'static str; 3],
}

/// A statement that a mark can precede, or an expression that one can be wrapped around.
#[derive(Clone, Copy)]
struct Slot<'t> {
    node: Node<'t>,
    /// Present for an expression.
    wrapping: Option<[&'static str; 3]>,
}

/// The file with a mark at these lines, or nothing if no statement of a known language is there.
pub fn mark(path: &str, text: &Text, lines: Span, name: &str) -> Option<String> {
    let (language, tree) = parse(path, text)?;
    let (marker, code) = (&language.marker, text.as_str());
    let slots: Vec<_> = syntax::walk(&tree).flat_map(|node| slots_in(language, node)).collect();
    let statement = marker.statement.replace("NAME", name);

    let mut insertions = Vec::new();
    for Slot { node, wrapping } in choose(language, &slots, lines) {
        let start = node.start_byte();
        if let Some([open, between, close]) = wrapping {
            insertions.push((start, format!("{open}{statement}{between}")));
            insertions.push((node.end_byte(), close.to_owned()));
        } else {
            let line_start = code[..start].rfind('\n').map_or(0, |at| at + 1);
            let separator = (marker.separator)(&code[line_start..start]);
            insertions.push((start, format!("{statement}{separator}")));
        }
    }
    if insertions.is_empty() {
        return None;
    }
    if let Some(Preamble { after, text }) = marker.preamble {
        let place = match after {
            Some(kind) => {
                syntax::walk(&tree).find(|node| node.kind() == kind).map(|it| it.end_byte())
            }
            None => Some(code.len() - code.trim_start_matches('\u{feff}').len()),
        };
        insertions.extend(place.map(|at| (at, text.to_owned())));
    }
    insertions.sort_by_key(|&(at, _)| Reverse(at));
    let mut marked = code.to_owned();
    for (at, insertion) in insertions {
        marked.insert_str(at, &insertion);
    }
    Some(marked)
}

fn slots_in<'t>(language: &Language, parent: Node<'t>) -> Vec<Slot<'t>> {
    let Language { grammar, marker, .. } = language;
    if let Some(lazy) = &marker.lazy_expressions
        && let Some((_, field)) = lazy.places.iter().find(|(kind, _)| *kind == parent.kind())
        && let Some(node) = match *field {
            "" => syntax::named_children(parent).pop(),
            field => parent.child_by_field_name(field),
        }
        && !grammar.is_block(node)
    {
        return vec![Slot { node, wrapping: Some(lazy.wrapping) }];
    }
    if !grammar.is_block(parent) {
        return Vec::new();
    }
    syntax::named_children(parent)
        .into_iter()
        .filter(|&node| !node.is_extra() && !(marker.is_fixed)(parent, node))
        .map(|node| Slot { node, wrapping: None })
        .collect()
}

/// The statements on the cited lines, or else the innermost one around them.
fn choose<'t>(language: &Language, slots: &[Slot<'t>], lines: Span) -> Vec<Slot<'t>> {
    // A definition runs when its file is loaded, which shows nothing: its body has to run.
    let effective = |slot: &Slot<'t>| match function_body(language, slot.node) {
        Some(body) => first_in(slots, body),
        None => Some(*slot),
    };
    let starting = slots.iter().filter(|slot| lines.contains(Span::line(span(slot.node).first)));
    let mut chosen: Vec<_> = starting.filter_map(effective).collect();
    if chosen.is_empty() {
        let around = slots.iter().filter(|slot| span(slot.node).overlaps(lines));
        let innermost = around.min_by_key(|slot| slot.node.byte_range().len());
        chosen.extend(
            after_header(&language.grammar, slots, lines).or(innermost.and_then(effective)),
        );
    }
    chosen.sort_by_key(|slot| slot.node.start_byte());
    chosen.dedup_by_key(|slot| slot.node.start_byte());
    chosen
}

/// The body of the function that a statement defines, if it defines one.
fn function_body<'t>(language: &Language, statement: Node<'t>) -> Option<Node<'t>> {
    let wrapped = syntax::field_among(statement, language.marker.wrapped_definition.as_slice());
    let node = wrapped.unwrap_or(statement);
    language.grammar.is_function(node).then(|| syntax::body(node))?
}

/// The first slot of the function in whose header the lines lie. A function need not be a statement.
fn after_header<'t>(grammar: &Grammar, slots: &[Slot<'t>], lines: Span) -> Option<Slot<'t>> {
    let later = slots.iter().filter(|slot| span(slot.node).first > lines.last);
    let next = later.min_by_key(|slot| slot.node.start_byte())?;
    let function =
        successors(next.node.parent(), Node::parent).find(|&node| grammar.is_function(node))?;
    let first = first_in(slots, syntax::body(function)?)?;
    (span(function).overlaps(lines) && first.node == next.node).then_some(first)
}

fn first_in<'t>(slots: &[Slot<'t>], body: Node) -> Option<Slot<'t>> {
    let within = slots.iter().filter(|slot| body.byte_range().contains(&slot.node.start_byte()));
    within.min_by_key(|slot| slot.node.start_byte()).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The marked code, with `M` for the marking statement.
    fn marked(path: &str, code: &str, line: u32) -> Option<String> {
        let marked = mark(path, &Text::new(code), Span::line(line), "NAME")?;
        let (language, tree) = parse(path, &Text::new(&*marked)).unwrap();
        // The preamble is for compilers, and the conformance test gives it to them.
        assert!(!tree.root_node().has_error() || language.name == "c", "{marked}");
        let at_start = language.marker.preamble.as_ref().filter(|it| it.after.is_none());
        let marked = marked.strip_prefix(at_start.map_or("", |it| it.text)).unwrap();
        Some(marked.replace(language.marker.statement, "M"))
    }

    #[test]
    fn mark_precedes_the_statement_that_holds_the_line() {
        let code = "def f(a):\n  if a: return 1\n  return g(\n    a)\n";
        assert_eq!(marked("a.py", code, 2).unwrap(), code.replace("if a: ", "M\n  if a: M; "));
        assert_eq!(marked("a.py", code, 4).unwrap(), code.replace("return g", "M\n  return g"));
        let code = "package a\nfunc f() {\n\tg()\n}\n";
        let expected = "package a; import gainsayos \"os\"\nfunc f() {\n\tM; g()\n}\n";
        assert_eq!(marked("a.go", code, 3).unwrap(), expected);
    }

    #[test]
    fn cited_signature_is_marked_in_the_body() {
        for (path, code, expected) in [
            ("a.py", "@x\ndef f():\n  'doc'\n  g()\n", "@x\ndef f():\n  'doc'\n  M\n  g()\n"),
            (
                "a.js",
                "\nexport function f() {\n'use strict';\ng();\n}",
                "\nexport function f() {\n'use strict';\nM; g();\n}",
            ),
            ("a.rs", "\nfn f() -> u8 {\n1\n}", "\nfn f() -> u8 {\nM; 1\n}"),
            ("A.java", "class A {\nvoid f() {\ng();\n}}", "class A {\nvoid f() {\nM; g();\n}}"),
            ("a.kt", "\nfun f() {\ng()\n}\n", "\nfun f() {\nM; g()\n}\n"),
            ("a.c", "\nint *f(void)\n{\nint a;\n}", "\nint *f(void)\n{\nM; int a;\n}"),
            ("a.cpp", "class A {\nvoid f() {\ng();\n}};", "class A {\nvoid f() {\nM; g();\n}};"),
            ("a.rb", "\nprivate def f\ng\nend", "\nprivate def f\nM; g\nend"),
            ("a.php", "<?php\nfunction f() {\ng();\n}", "<?php\nfunction f() {\nM; g();\n}"),
        ] {
            assert_eq!(marked(path, code, 2).unwrap(), expected);
        }
    }

    #[test]
    fn expression_that_may_not_run_is_marked_itself() {
        assert_eq!(marked("a.js", "f(1,\nx => x + 1);", 2).unwrap(), "f(1,\nx => (M, x + 1));");
        let code = "fn f() { match a {\n1 => g(),\n_ => {} } }";
        assert_eq!(marked("a.rs", code, 2).unwrap(), code.replace("g()", "{ M; g() }"));
        for (path, code, expected) in [
            ("a.c", "void f() { if (a)\ng(); }", "void f() { if (a)\n{ M; g(); } }"),
            ("a.kt", "\nfun f() = g()\n", "\nfun f() = run { M; g() }\n"),
            ("a.rb", "\ndef f = g()", "\ndef f = (M; g())"),
            ("a.php", "<?php f(\nfn() => g());", "<?php f(\nfn() => [M, g()][1]);"),
        ] {
            assert_eq!(marked(path, code, 2).unwrap(), expected);
        }
    }

    #[test]
    fn mark_follows_a_label_and_stays_within_a_conditional_section() {
        for code in [
            "void f() { switch (a) {\n\ncase 1: g(); } }",
            "void f() {\n\nend: g(); }",
            "void f() {\n#ifdef A\ng();\n#endif\n}",
        ] {
            assert_eq!(marked("a.c", code, 3).unwrap(), code.replace("g()", "M; g()"));
        }
        assert_eq!(marked("a.c", "#ifdef A\nint a = 1;\n#endif\n", 2), None);
    }

    #[test]
    fn declaration_or_other_language_has_no_mark() {
        assert_eq!(marked("a.rs", "const N: u8 = 1;\nfn f() { g() }", 1), None);
        assert_eq!(marked("a.lua", "function f() return 1 end", 1), None);
    }
}
