//! `gainsay dismiss` and `undismiss`.

use gainsay_core::Result;
use gainsay_core::program::{Dismissal, Dismissed};

use crate::args::{DismissArgs, UndismissArgs};
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{indented, note, print};

pub fn dismiss(args: &DismissArgs, context: &Context) -> Result<Exit> {
    let dismissed =
        context.project()?.dismiss(args.run.as_deref(), &args.finding, &args.reason, args.share)?;
    tell("dismissed", &dismissed)
}

pub fn undismiss(args: &UndismissArgs, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    if let Some(finding) = &args.finding {
        return tell("no longer dismissed", &project.undismiss(args.run.as_deref(), finding)?);
    }
    let dismissals = project.dismissals()?;
    if dismissals.is_empty() {
        note("nothing is dismissed");
    }
    for Dismissal { fingerprint, severity, file, title, reason } in dismissals {
        print(&(indented(&format!("{fingerprint}  {severity} {file}: {title}\n{reason}")) + "\n"))?;
    }
    Ok(Exit::Success)
}

fn tell(what: &str, dismissed: &Dismissed) -> Result<Exit> {
    print(&format!("{what}: {}\n", indented(&dismissed.dismissal.title)))?;
    if let Some(file) = &dismissed.file {
        print(&format!(
            "wrote {}; it counts for everyone once it is on the base\n",
            file.display()
        ))?;
    }
    Ok(Exit::Success)
}
