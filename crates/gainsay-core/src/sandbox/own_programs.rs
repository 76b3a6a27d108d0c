//! Lends the programs on the user's `PATH` that lie in no system folder, one by one.
//!
//! A script of the user's own may hold a password, so it is lent only if the project mentions it.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::host::Host;
use crate::base::{files, secrets};

pub fn lend(host: &mut Host) -> io::Result<()> {
    let folders = host.search_path.iter().filter(|folder| !folder.ends_with("shims"));
    let folders = folders.filter(|folder| host.in_checkout(folder).is_none()).collect_vec();
    let last_hidden = folders.iter().rposition(|folder| !host.view.can_read(folder));
    let folders = &folders[..last_hidden.map_or(0, |at| at + 1)];
    // Of the programs of one name, the first is the one that the user runs.
    let programs = folders.iter().flat_map(|folder| files::list(folder));
    let programs = programs.unique_by(|program| files::name(program).to_owned());
    let programs =
        programs.filter(|program| !program.parent().is_some_and(|it| host.view.can_read(it)));

    let mut scripts = Vec::new();
    for program in programs.collect_vec() {
        let name = files::name(&program).to_owned();
        let real = program.canonicalize().ok().filter(|real| is_executable(real));
        let Some(real) = real.filter(|real| host.in_checkout(real).is_none()) else { continue };
        if !files::is_absent(&host.tools.join("bin").join(&name)) {
            continue;
        }
        if let Some(package) = package_of(&real) {
            lend_package(host, &package);
            host.put_on_path(&name, &real)?;
        } else if is_compiled(&real) {
            host.put_on_path(&name, &real)?;
        } else {
            scripts.push((name, real));
        }
    }

    let mentioned = host.declared.mentioned(scripts.iter().map(|(name, _)| name.clone()).collect());
    for (name, script) in scripts.iter().filter(|(name, _)| mentioned.contains(name)) {
        if files::read_text(script).is_some_and(|text| secrets::find(&text).is_empty()) {
            host.put_on_path(name, script)?;
        }
    }
    Ok(())
}

fn is_executable(real: &Path) -> bool {
    real.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Whether it starts as ELF and Mach-O files do.
fn is_compiled(program: &Path) -> bool {
    let mut start = [0; 4];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && [*b"\x7fELF", [0xcf, 0xfa, 0xed, 0xfe], [0xca, 0xfe, 0xba, 0xbe]].contains(&start)
}

/// The folder into which an installer has put a program, with all that it loads.
fn package_of(program: &Path) -> Option<PathBuf> {
    let packages = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
    let prefix = program.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
    let environment = prefix.filter(|prefix| prefix.join("pyvenv.cfg").is_file());
    packages.or(environment).map(Path::to_owned)
}

fn lend_package(host: &mut Host, package: &Path) {
    if package.ends_with("node_modules") {
        return host.view.allow(package);
    }
    host.allow_installation(package);
    host.allow_part(package, "pyvenv.cfg");
    let interpreter = package.join("bin/python").canonicalize().ok();
    if let Some(prefix) = interpreter.as_ref().and_then(|real| real.parent()?.parent()) {
        host.allow_installation(prefix);
    }
}
