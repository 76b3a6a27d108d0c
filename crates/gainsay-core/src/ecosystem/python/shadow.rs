//! Builds the shadow environment, in `venv` beside the tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::distribution::{Distribution, EntryPoint};
use super::installation::Installation;
use super::lending::is_python;
use crate::base::files;
use crate::sandbox::{Access, PendingCommit, paths};

/// Makes an environment with the packages of `others`, where `sources` stand in for `own`.
pub fn build(
    commit: &mut PendingCommit<'_>,
    installation: &Installation,
    sources: &[PathBuf],
    own: &[Distribution],
    others: &[Distribution],
) -> io::Result<()> {
    let venv = commit.template.join("venv");
    let home = installation.interpreter.parent().unwrap_or(Path::new("/"));
    let settings = [b"home = ", paths::bytes(home), b"\ninclude-system-site-packages = false\n"];
    files::create(&venv.join("pyvenv.cfg"), settings.concat(), 0o644)?;
    fs::create_dir(venv.join("bin"))?;
    for name in ["python", "python3", &installation.name] {
        files::link(&installation.interpreter, &venv.join("bin").join(name))?;
    }
    files::link("lib", &venv.join("lib64"))?;

    let site = venv.join("lib").join(&installation.name).join("site-packages");
    let tree = commit.root.join("tree");
    let lines = sources.iter().map(|folder| [paths::bytes(&tree.join(folder)), b"\n"].concat());
    // Python reads these files in the order of their names, and this one has to come first.
    files::create(&site.join("!commit.pth"), lines.collect::<Vec<_>>().concat(), 0o644)?;

    let stale = stale_files(commit, installation, sources, own);
    for installed in &installation.sites {
        link_packages(commit, installed, &site, &stale)?;
    }
    for distribution in own {
        // A setup command that installs the project again has to replace its record.
        let copy = site.join(files::name(&distribution.record));
        if copy.is_symlink() && distribution.record.is_dir() {
            fs::remove_file(&copy).and_then(|()| fs::create_dir(&copy))?;
            let entries = files::walk(&distribution.record)?;
            files::copy(&entries, (&distribution.record, &copy))?;
        }
    }
    add_programs(commit, own, others)
}

/// What is installed in place of the commit's own code.
fn stale_files(
    commit: &PendingCommit<'_>,
    installation: &Installation,
    sources: &[PathBuf],
    own: &[Distribution],
) -> BTreeSet<PathBuf> {
    let mut stale = BTreeSet::new();
    for distribution in own {
        // Even an editable install copies some files, but its hooks are needed.
        let keeps_hooks = distribution.points_at(commit.host);
        let site = distribution.record.parent();
        let is_kept = |file: &PathBuf| {
            file.starts_with(&distribution.record) || keeps_hooks && file.parent() == site
        };
        stale.extend(distribution.files().into_iter().filter(|file| !is_kept(file)));
    }
    // Whoever installed it, a package with the name of one in the commit would be found first.
    for entry in sources.iter().flat_map(|folder| files::list(&commit.tree.join(folder))) {
        if is_python(&entry) || entry.join("__init__.py").is_file() {
            stale.extend(installation.sites.iter().map(|site| site.join(files::name(&entry))));
        }
    }
    stale
}

/// Links each entry of `installed` into `shadow`, and hides the stale ones.
fn link_packages(
    commit: &mut PendingCommit<'_>,
    installed: &Path,
    shadow: &Path,
    stale: &BTreeSet<PathBuf>,
) -> io::Result<()> {
    for entry in files::list(installed) {
        let name = files::name(&entry);
        let link = shadow.join(name);
        let holds_stale =
            stale.range(entry.clone()..).next().is_some_and(|s| s.starts_with(&entry));
        if name == "__pycache__" {
            continue;
        }
        if stale.contains(&entry) || holds_stale && stale.contains(&entry.join("__init__.py")) {
            if !entry.is_symlink() {
                commit.view.set(&entry, Access::Stale);
            }
        } else if holds_stale && files::is_folder(&entry) && !link.is_symlink() {
            // A namespace package, which other distributions may share.
            fs::create_dir_all(&link)?;
            link_packages(commit, &entry, &link, stale)?;
        } else if files::is_absent(&link) {
            link_or_redirect(commit, &entry, &link)?;
        }
    }
    Ok(())
}

/// An editable install is a link or a small file that names the checkout.
fn link_or_redirect(commit: &PendingCommit<'_>, entry: &Path, link: &Path) -> io::Result<()> {
    let (host, tree) = (commit.host, commit.root.join("tree"));
    if let Ok(real) = entry.canonicalize()
        && let Some(source) = host.in_checkout(&real).filter(|_| !commit.view.can_read(&real))
    {
        return files::link(tree.join(source), link);
    }
    let may_name_it =
        [".pth", ".py", ".egg-link"].iter().any(|end| files::name(entry).ends_with(end));
    let text = may_name_it.then(|| files::read(entry)).flatten().unwrap_or_default();
    let redirected = host.redirect(&text, &tree);
    if redirected == text {
        files::link(entry, link)
    } else {
        files::create(link, redirected, 0o644)
    }
}

/// The installed scripts name the user's interpreter, which would import the checkout.
fn add_programs(
    commit: &mut PendingCommit<'_>,
    own: &[Distribution],
    others: &[Distribution],
) -> io::Result<()> {
    let bin = commit.template.join("venv/bin");
    let python = commit.root.join("venv/bin/python").display().to_string();
    let python = if python.contains(char::is_whitespace) { "/usr/bin/env python" } else { &python };
    let add = |name: &str, body: &str| match bin.join(name) {
        script if files::is_absent(&script) => {
            files::create(&script, format!("#!{python}\n{body}"), 0o755)
        }
        _ => Ok(()),
    };
    for EntryPoint { name, module, function } in
        own.iter().chain(others).flat_map(Distribution::entry_points)
    {
        let call = format!("sys.exit(importlib.import_module({module:?}).{function}())");
        add(&name, &format!("import importlib, sys\nif __name__ == '__main__':\n    {call}\n"))?;
    }
    for other in others {
        let Some(prefix) = other.record.ancestors().nth(4) else { continue };
        for file in
            other.files().iter().filter(|file| file.parent().is_some_and(|f| f.ends_with("../bin")))
        {
            let name = files::name(file);
            let program = files::beneath(prefix, &Path::new("bin").join(name));
            let Some(program) =
                program.filter(|p| p.is_file() && files::is_absent(&bin.join(name)))
            else {
                continue;
            };
            let text = files::read_text(&program).unwrap_or_default();
            match text.split_once('\n') {
                Some((first, body)) if first.starts_with("#!") && first.contains("python") => {
                    add(name, body)?
                }
                _ => {
                    commit.view.allow(&program);
                    files::link(&program, &bin.join(name))?;
                }
            }
        }
    }
    Ok(())
}
