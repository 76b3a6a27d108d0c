//! Go: the user's module cache, read-only, and a build cache for each side.

use std::io;
use std::path::Path;

use super::{Project, listed, shown};
use crate::sandbox::host::{Host, answer};

pub fn find(host: &mut Host, borrows_downloads: bool) -> io::Result<()> {
    let found = host.programs("go").into_iter().find_map(|program| {
        let go = host.trusted(&program)?.env("GOTOOLCHAIN", "local");
        <[String; 2]>::try_from(answer(go.args(["env", "GOROOT", "GOMODCACHE"]))?).ok()
    });
    let Some([root, modules]) = found else { return Ok(()) };
    let Ok(root) = Path::new(&root).canonicalize() else { return Ok(()) };
    for part in ["bin", "pkg", "src", "lib", "api", "misc", "go.env", "VERSION"] {
        host.allow_part(&root, part);
    }
    for name in ["go", "gofmt"] {
        host.offer(name, &root.join("bin").join(name))?;
    }
    host.set("GOROOT", root);
    host.set_inside("GOCACHE", "cache/go");
    // A cached result would stand in for a run that has to happen.
    host.set("GOFLAGS", "-count=1 -buildvcs=false");
    if !borrows_downloads {
        host.set_inside("GOMODCACHE", "cache/go-modules");
        return Ok(());
    }
    host.set("GOPROXY", "off");
    if let Ok(modules) = Path::new(&modules).canonicalize() {
        host.view.allow(&modules);
        host.set("GOMODCACHE", modules);
    }
    Ok(())
}

pub fn furnish(project: &mut Project<'_>, borrows_downloads: bool) {
    if !project.compiles("go.mod") {
        return;
    }
    if borrows_downloads && project.host.tools.join("bin/go").exists() {
        project.notes.borrowed.push("Go's module cache".to_owned());
        project.compare_locks(&["go.sum"]);
    }
    let modules = project.folders_with("go.mod").into_iter().filter_map(|folder| {
        let manifest = project.read(folder.join("go.mod"))?;
        let name = manifest.lines().find_map(|line| line.strip_prefix("module "))?;
        Some(format!("{} in {}", name.trim(), shown(&folder)))
    });
    let advice = format!(
        "Go: add a `_test.go` file to the package and run `go test -run Name ./folder`. \
         Use only modules that go.mod already requires. Modules: {}.",
        listed(modules)
    );
    project.notes.versions.push("go version");
    project.notes.advice.push(advice);
}
