//! `gainsay personas`.

use gainsay_core::program::Origin;
use gainsay_core::{Format, Result};
use serde_json::json;

use crate::args::FormatArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{BOLD, DIM, indented, print, print_json};

pub fn list(args: &FormatArgs, context: &Context) -> Result<Exit> {
    let roles = context.project()?.roles(&context.user_settings()?)?;
    if args.format == Some(Format::Json) {
        let roles = roles.iter().map(|it| {
            json!({"name": it.name, "title": it.title, "focus": it.focus(), "origin": it.origin, "brief": it.brief})
        });
        return print_json(&Vec::from_iter(roles)).map(|()| Exit::Success);
    }
    for role in roles {
        let origin = match role.origin {
            Origin::BuiltIn => String::new(),
            origin => format!(", from the {origin}'s file"),
        };
        let (name, title, focus) = (&role.name, &role.title, indented(&role.focus()));
        print(&format!("{BOLD}{name}{BOLD:#} {DIM}({title}{origin}){DIM:#}\n  {focus}\n"))?;
    }
    Ok(Exit::Success)
}
