//! Folders outside the commit that runs may read: those of `--lend`, and packages beside the checkout.

use std::io;
use std::path::{Path, PathBuf};

use super::host::Host;
use super::pending::PendingCommit;
use super::view::Access;
use crate::base::{files, secrets};

/// Tools write there as they run, and the project loads nothing from there.
pub const UNUSED: &[&str] = &[".git", "target", "__pycache__", ".cache"];

impl Host {
    /// Lends a package that the project depends on, with the repository that it is a part of.
    ///
    /// Nobody asked for its history or its credentials, so those stay hidden.
    pub fn lend_sibling(&mut self, package: &Path) {
        let Ok(package) = package.canonicalize() else { return };
        let holds_more = |folder: &Path| {
            self.home.iter().chain([&self.checkout]).any(|own| own.starts_with(folder))
        };
        if holds_more(&package)
            || package.starts_with(&self.checkout)
            || self.view.can_read(&package)
        {
            return;
        }
        let mut above = package.ancestors().take_while(|folder| !holds_more(folder));
        let folder = above.find(|folder| folder.join(".git").exists()).unwrap_or(&package);
        let is_unused = |path: &Path| UNUSED.contains(&files::name(path));
        let entries = files::walk_except(folder, is_unused).unwrap_or_default();
        let secret = entries.into_iter().filter(|(path, found)| {
            found.is_file() && secrets::is_credential_file(&path.to_string_lossy())
        });
        for path in secret.map(|(path, _)| path).chain([".git".into()]) {
            self.view.set(folder.join(path), Access::Private);
        }
        self.lend(folder.to_owned());
    }

    pub(super) fn lend(&mut self, real: PathBuf) {
        self.view.allow(&real);
        self.lent.insert(real);
    }
}

/// Has the way from the checkout or the home folder to each lent folder lead there from a run's too.
pub(super) fn link(commit: &mut PendingCommit<'_>) -> io::Result<()> {
    let host = commit.host;
    for folder in &host.lent {
        let (up, rest) = (host.checkout.ancestors().enumerate())
            .find_map(|(up, above)| Some((up, folder.strip_prefix(above).ok()?)))
            .expect("all real paths start at the root");
        let in_home = host.home.as_ref().and_then(|home| folder.strip_prefix(home).ok());
        let place = match up {
            0 => Some(Path::new("tree").join(rest)),
            1 => Some(rest.to_owned()),
            _ => None,
        };
        for place in place.into_iter().chain(in_home.map(|rest| Path::new("home").join(rest))) {
            // A link that the commit has on the way could lead anywhere.
            let above = place.parent().and_then(|above| files::beneath(commit.template, above));
            if above.is_some_and(|above| std::fs::create_dir_all(above).is_ok()) {
                files::link(folder, &commit.template.join(place))?;
            }
        }
        // In a namespace, the tree lies two steps below the root.
        if up > 1 {
            commit.view.add_alias(Path::new("/").join(rest), folder);
        }
        let way = Path::new(&"../".repeat(up)).join(rest);
        commit.notes.borrowed.push(format!("the folder `{}`", way.display()));
    }
    Ok(())
}
