//! `gainsay personas`.

use gainsay_core::program::Origin;
use gainsay_core::{Format, Result, program};
use serde_json::json;

use crate::args::FormatArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{BOLD, DIM, indented, print, print_json};

pub fn list(args: &FormatArgs, context: &Context) -> Result<Exit> {
    let roles = program::roles(&context.project()?, &context.user_settings()?)?;
    if args.format == Some(Format::Json) {
        let roles = roles.iter().map(|role| {
            json!({"name": role.name, "title": role.title, "focus": role.focus(), "origin": role.origin, "brief": role.brief})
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
