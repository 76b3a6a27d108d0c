//! Rewrites a file so that running the cited lines leaves a mark: an empty file in the tree's root.

use std::ops::Range;

use tree_sitter::Node;

use crate::domain::text::{Span, Text};
use crate::repo::syntax::{self, Language};

/// The file with a mark at these lines, or nothing if no statement of a known language is there.
pub fn mark(path: &str, text: &Text, lines: Span, name: &str) -> Option<String> {
    let (language, tree) = syntax::parse(path, text)?;
    let slots: Vec<_> = syntax::walk(&tree).flat_map(|node| slots_in(language, node)).collect();
    let statement = marking_statement(language).replace("NAME", name);

    let mut insertions = Vec::new();
    for slot in choose(language, &slots, lines) {
        let Range { start, end } = slot.bytes.clone();
        let line_start = text.as_str()[..start].rfind('\n').map_or(0, |at| at + 1);
        let indentation = &text.as_str()[line_start..start];
        match (slot.is_expression, language.name) {
            (true, "rust") => {
                insertions.extend([(start, format!("{{ {statement}; ")), (end, " }".into())])
            }
            (true, _) => insertions.extend([(start, format!("({statement}, ")), (end, ")".into())]),
            (false, "python") if indentation.trim().is_empty() => {
                insertions.push((start, format!("{statement}\n{indentation}")));
            }
            (false, _) => insertions.push((start, format!("{statement}; "))),
        }
    }
    if insertions.is_empty() {
        return None;
    }
    if let Some(package) = syntax::walk(&tree).find(|node| node.kind() == "package_clause") {
        insertions.push((package.end_byte(), "; import gainsayos \"os\"".into()));
    }
    insertions.sort_by_key(|&(at, _)| std::cmp::Reverse(at));
    let mut marked = text.as_str().to_owned();
    insertions.iter().for_each(|(at, insertion)| marked.insert_str(*at, insertion));
    Some(marked)
}

/// Each needs no import, and avoids names that the project may have shadowed.
fn marking_statement(language: &Language) -> &'static str {
    match language.name {
        "python" => {
            r#"__import__("pathlib").Path(__import__("os").getenv("GAINSAY_TREE", "."), "NAME").touch()"#
        }
        // Within `eval`, it is the same in modules and scripts, and no type checker objects.
        "javascript" => {
            r#"eval('(process.getBuiltinModule || require)("fs").writeFileSync((process.env.GAINSAY_TREE || ".") + "/NAME", "")')"#
        }
        "rust" => {
            r#"{ extern crate std; std::mem::drop(std::fs::write(std::env::var("GAINSAY_TREE").unwrap_or_default() + "/NAME", "")) }"#
        }
        "go" => r#"gainsayos.WriteFile(gainsayos.Getenv("GAINSAY_TREE")+"/NAME", nil, 0644)"#,
        _ => {
            r#"try { new java.io.File(System.getenv("GAINSAY_TREE"), "NAME").createNewFile(); } catch (Exception gainsay) {}"#
        }
    }
}

/// A statement that a mark can precede, or an expression that one can be wrapped around.
struct Slot<'a> {
    node: Node<'a>,
    bytes: Range<usize>,
    lines: Span,
    is_expression: bool,
}

fn slots_in<'a>(language: &Language, parent: Node<'a>) -> Vec<Slot<'a>> {
    let slot = |node: Node<'a>, is_expression| Slot {
        node,
        bytes: node.byte_range(),
        lines: syntax::span(node),
        is_expression,
    };
    let lazy_field = match parent.kind() {
        "arrow_function" | "closure_expression" => Some("body"),
        "match_arm" => Some("value"),
        _ => None,
    };
    if let Some(body) = lazy_field.and_then(|field| parent.child_by_field_name(field)) {
        return Vec::from_iter((!language.blocks.contains(&body.kind())).then(|| slot(body, true)));
    }
    if !language.blocks.contains(&parent.kind()) {
        return Vec::new();
    }
    let label = parent.child_by_field_name("value");
    let statements = parent.named_children(&mut parent.walk()).collect::<Vec<_>>();
    statements
        .into_iter()
        .filter(|&node| Some(node) != label && can_be_preceded(node))
        .map(|it| slot(it, false))
        .collect()
}

/// Docstrings, directives and the like mean what they do only where they are.
fn can_be_preceded(node: Node) -> bool {
    let is_bare_string = node.kind() == "expression_statement"
        && node.child(0).is_some_and(|it| it.kind() == "string");
    let follows_attribute =
        node.prev_named_sibling().is_some_and(|it| it.kind() == "attribute_item");
    let fixed = [
        "future_import_statement",
        "hash_bang_line",
        "explicit_constructor_invocation",
        "case_clause",
        "label",
    ];
    !(node.is_extra() || is_bare_string || follows_attribute || fixed.contains(&node.kind()))
}

/// The statements on the cited lines, or else the innermost one around them.
///
/// A definition runs when its file is loaded, which shows nothing: its body has to run.
fn choose<'s, 'a>(language: &Language, slots: &'s [Slot<'a>], lines: Span) -> Vec<&'s Slot<'a>> {
    let body_of = |slot: &Slot<'a>| {
        let node =
            ["definition", "declaration"].iter().find_map(|it| slot.node.child_by_field_name(it));
        let node = node.unwrap_or(slot.node);
        language.functions.contains(&node.kind()).then(|| node.child_by_field_name("body"))?
    };
    let first_in = |body: Node| {
        slots
            .iter()
            .filter(|it| body.byte_range().contains(&it.bytes.start))
            .min_by_key(|it| it.bytes.start)
    };
    let effective = |slot: &'s Slot<'a>| body_of(slot).map_or(Some(slot), first_in);

    let starting = slots.iter().filter(|slot| lines.contains(Span::line(slot.lines.first)));
    let mut chosen: Vec<_> = starting.filter_map(effective).collect();
    if chosen.is_empty() {
        // In Rust, Go and Java no statement is around a function's first line, only the function.
        let following = slots
            .iter()
            .filter(|slot| slot.lines.first > lines.last)
            .min_by_key(|it| it.bytes.start);
        let function_of = |slot: &Slot<'a>| {
            let mut ancestors = std::iter::successors(slot.node.parent(), Node::parent);
            ancestors.find(|node| language.functions.contains(&node.kind()))
        };
        let in_header = following.filter(|slot| {
            let header = function_of(slot)
                .and_then(|it| Some((syntax::span(it), it.child_by_field_name("body")?)));
            header.is_some_and(|(function, body)| {
                function.overlaps(lines) && first_in(body).is_some_and(|it| it.node == slot.node)
            })
        });
        let around =
            slots.iter().filter(|slot| slot.lines.overlaps(lines)).min_by_key(|it| it.bytes.len());
        chosen.extend(in_header.or(around.and_then(effective)));
    }
    chosen.sort_by_key(|slot| slot.bytes.start);
    chosen.dedup_by_key(|slot| slot.bytes.start);
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The marked code, with `M` for the marking statement.
    fn marked(path: &str, code: &str, line: u32) -> Option<String> {
        let marked = mark(path, &Text::new(code), Span::line(line), "NAME")?;
        let (language, tree) = syntax::parse(path, &Text::new(&*marked)).unwrap();
        assert!(!tree.root_node().has_error(), "{marked}");
        Some(marked.replace(marking_statement(language), "M"))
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
        ] {
            assert_eq!(marked(path, code, 2).unwrap(), expected);
        }
    }

    #[test]
    fn expression_that_may_not_run_is_marked_itself() {
        assert_eq!(marked("a.js", "f(1,\nx => x + 1);", 2).unwrap(), "f(1,\nx => (M, x + 1));");
        let code = "fn f() { match a {\n1 => g(),\n_ => {} } }";
        assert_eq!(marked("a.rs", code, 2).unwrap(), code.replace("g()", "{ M; g() }"));
    }

    #[test]
    fn declaration_or_other_language_has_no_mark() {
        assert_eq!(marked("a.rs", "const N: u8 = 1;\nfn f() { g() }", 1), None);
        assert_eq!(marked("a.c", "int f() { return 1; }", 1), None);
    }
}
