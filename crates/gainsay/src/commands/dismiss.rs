//! `gainsay dismiss` and `undismiss`.

use gainsay_core::program::{Dismissal, Dismissed};
use gainsay_core::{Result, program};

use crate::args::{DismissArgs, UndismissArgs};
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{indented, note, print};

pub fn dismiss(args: &DismissArgs, context: &Context) -> Result<Exit> {
    let dismissed = program::dismiss(
        &context.project()?,
        args.run.as_deref(),
        &args.finding,
        &args.reason,
        args.share,
    )?;
    tell("dismissed", &dismissed)?;
    let run = args.run.as_ref().map_or(String::new(), |run| format!(" {run}"));
    note(&format!(
        "Later reviews will not raise it, unless they rate it worse.\n\
         `gainsay show{run}` gives the verdict without it, and `gainsay undismiss {}` takes this back.",
        dismissed.dismissal.fingerprint
    ));
    Ok(Exit::Success)
}

pub fn undismiss(args: &UndismissArgs, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    if let Some(finding) = &args.finding {
        tell("no longer dismissed", &program::undismiss(&project, args.run.as_deref(), finding)?)?;
        note("`gainsay show` gives the verdict as it is now.");
        return Ok(Exit::Success);
    }
    let dismissals = program::dismissals(&project)?;
    let ending = match dismissals.first() {
        Some(first) => format!("`gainsay undismiss {}` takes one back.", first.fingerprint),
        None => "nothing is dismissed".to_owned(),
    };
    for Dismissal { fingerprint, severity, file, title, reason, .. } in dismissals {
        print(&(indented(&format!("{fingerprint}  {severity} {file}: {title}\n{reason}")) + "\n"))?;
    }
    note(&ending);
    Ok(Exit::Success)
}

fn tell(what: &str, dismissed: &Dismissed) -> Result<()> {
    print(&format!("{what}: {}\n", indented(&dismissed.dismissal.title)))?;
    if let Some(file) = &dismissed.file {
        print(&format!(
            "wrote {}; commit it, and it counts for everyone once it is merged\n",
            file.display()
        ))?;
    }
    if let Some(rule) = &dismissed.suggested_rule {
        print(&format!("\n{}", program::rule_offer(rule)))?;
    }
    Ok(())
}
