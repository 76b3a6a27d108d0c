//! How code names something: by binding it, by importing it, or by using it.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{parse, span};
use crate::domain::text::Text;

const IMPORTS: [&str; 5] = [
    "import_statement",
    "import_from_statement",
    "import_declaration",
    "use_declaration",
    "export_statement",
];

/// The fields in which a node has the name that it binds.
const BINDING_FIELDS: [&str; 5] = ["name", "left", "pattern", "key", "alias"];

/// The kinds of node whose children all bind names.
const BINDERS: [&str; 8] = [
    "parameters",
    "formal_parameters",
    "typed_parameter",
    "pattern_list",
    "tuple_pattern",
    "array_pattern",
    "object_pattern",
    "as_pattern_target",
];

/// The fields in which a node has what stands before a dot, or before `::`.
const OWNER_FIELDS: [&str; 5] = ["object", "value", "operand", "path", "package"];
const MEMBER_FIELDS: [&str; 4] = ["attribute", "property", "field", "name"];

pub struct Mention<'a> {
    pub name: &'a str,
    pub line: u32,
    pub role: Role<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Role<'a> {
    /// It is defined or assigned here.
    Bound,
    /// With the whole statement.
    Imported(&'a str),
    /// With what it is a member of, as that is written.
    Member(&'a str),
    Bare,
}

/// Each place where code has one of `names`. Comments and strings are left out.
pub fn mentions<'a>(path: &str, text: &'a Text, names: &HashSet<&str>) -> Vec<Mention<'a>> {
    let Some((_, tree)) = parse(path, text) else { return Vec::new() };
    let code = text.as_str();
    let identifiers = super::walk(&tree)
        .filter(|node| node.child_count() == 0 && node.kind().contains("identifier"));
    let named = identifiers.filter(|node| names.contains(&code[node.byte_range()]));
    named
        .map(|node| Mention {
            name: &code[node.byte_range()],
            line: span(node).first,
            role: role(node, code),
        })
        .collect()
}

fn role<'a>(node: Node, code: &'a str) -> Role<'a> {
    // An import is shallow, and finding a parent costs a walk from the root.
    let mut around = std::iter::successors(node.parent(), Node::parent).take(5);
    let is_import = |it: &Node| match it.kind() {
        "export_statement" => it.child_by_field_name("source").is_some(),
        "variable_declarator" => {
            let value = it.child_by_field_name("value");
            value.is_some_and(|value| code[value.byte_range()].starts_with("require("))
        }
        kind => IMPORTS.contains(&kind),
    };
    let Some(parent) = node.parent() else { return Role::Bare };
    let is_in = |holder: Node, child: Node, fields: &[&str]| {
        fields.iter().any(|field| holder.child_by_field_name(field) == Some(child))
    };
    if is_in(parent, node, &["alias"]) {
        return Role::Bound;
    }
    if let Some(statement) = around.find(is_import) {
        return Role::Imported(&code[statement.byte_range()]);
    }

    let owner = OWNER_FIELDS.iter().find_map(|field| parent.child_by_field_name(field));
    let owner = owner.filter(|owner| {
        owner.end_byte() <= node.start_byte() && is_in(parent, node, &MEMBER_FIELDS)
    });
    let whole = if owner.is_some() { parent } else { node };
    let binds = whole.parent().is_some_and(|holder| {
        let is_operation = holder.kind().contains("binary") || holder.kind().contains("operator");
        let is_call =
            matches!(holder.kind(), "method_invocation" | "keyword_argument" | "struct_expression")
                || holder.kind().starts_with("jsx_");
        BINDERS.contains(&holder.kind())
            || !is_operation && !is_call && is_in(holder, whole, &BINDING_FIELDS)
            || holder.kind() == "keyword_argument" && is_in(holder, whole, &["name"])
    });
    match owner {
        _ if binds => Role::Bound,
        Some(owner) => Role::Member(&code[owner.byte_range()]),
        None => Role::Bare,
    }
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    #[test]
    fn each_way_of_naming_is_told_apart_in_every_language() {
        for (path, code, expected) in [
            (
                "a.py",
                "from m import f\nm.f(f + 1)\nself.f = 'f'\ndef g(f): pass",
                vec![Imported("from m import f"), Member("m"), Bare, Bound, Bound],
            ),
            (
                "a.js",
                "const {f} = require('m');\nm.f(<f/>);\nexports.f = 1;",
                vec![Imported("{f} = require('m')"), Member("m"), Bare, Bound],
            ),
            (
                "a.ts",
                "export {f} from 'm';\nexport const f = () => f();",
                vec![Imported("export {f} from 'm';"), Bound, Bare],
            ),
            (
                "a.rs",
                "use m::{f};\nfn f() { m::f(); x.f(); f() }",
                vec![Imported("use m::{f};"), Bound, Member("m"), Member("x"), Bare],
            ),
            ("a.go", "package a\nfunc f() { m.f(); f() }", vec![Bound, Member("m"), Bare]),
            ("A.java", "class A { void f() { m.f(); f(); } }", vec![Bound, Member("m"), Bare]),
        ] {
            let text = Text::new(code);
            let roles: Vec<_> = mentions(path, &text, &HashSet::from(["f"]))
                .into_iter()
                .map(|it| it.role)
                .collect();
            assert_eq!(roles, expected, "{path}");
        }
    }
}
