//! Make. Nothing is borrowed: the checkout's objects would be the checkout's code.

use super::{Project, listed};

pub fn furnish(project: &mut Project<'_>) {
    let names = ["GNUmakefile", "makefile", "Makefile"];
    let Some(makefile) = names.iter().find_map(|name| project.read(name)) else { return };
    let targets = makefile.lines().filter_map(|line| {
        let (target, rest) = line.split_once(':')?;
        let is_word = target.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        (is_word && !target.is_empty() && !rest.starts_with(['=', ':'])).then(|| target.to_owned())
    });
    let built =
        if project.has_setup { "Only the setup command has run" } else { "Nothing is built" };
    project.notes.versions.push("make --version");
    project.notes.advice.push(format!(
        "Make: {built}, so make what you run in the same command. Targets: {}.",
        listed(targets)
    ));
}
