//! What a run may read outside its own folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Rules on real paths. The deepest rule above a path decides, and with none it cannot be read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct View {
    rules: BTreeMap<PathBuf, Access>,
    /// Other names of readable paths, such as `/bin` for `/usr/bin`.
    aliases: BTreeMap<PathBuf, PathBuf>,
}

/// Of two rules for one path, the later variant holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Access {
    Readable,
    /// An installed copy of the project. It must not run, but its file names are no secret.
    Stale,
    Private,
}

impl View {
    /// Sets the rule for a path, if it exists.
    pub fn set(&mut self, path: impl AsRef<Path>, access: Access) {
        let path = path.as_ref();
        let Ok(real) = path.canonicalize() else { return };
        if access == Access::Readable && real != path {
            self.aliases.insert(path.to_owned(), real.clone());
        }
        let rule = self.rules.entry(real).or_insert(access);
        *rule = access.max(*rule);
    }

    pub fn allow(&mut self, path: impl AsRef<Path>) {
        self.set(path, Access::Readable);
    }

    /// Gives a readable folder another name, unless that would cover or cut across something.
    pub(super) fn add_alias(&mut self, alias: PathBuf, real: &Path) {
        if !alias.exists() && !self.rules.keys().any(|path| path.starts_with(&alias)) {
            self.aliases.insert(alias, real.to_owned());
        }
    }

    /// The rules that it has, and `other` has not.
    pub(super) fn without(&self, other: &Self) -> Self {
        let mut own = self.clone();
        own.rules.retain(|path, access| other.rules.get(path) != Some(access));
        own.aliases.retain(|alias, _| !other.aliases.contains_key(alias));
        own
    }

    pub(super) fn with(mut self, more: &Self) -> Self {
        self.rules.extend(more.rules.clone());
        self.aliases.extend(more.aliases.clone());
        self
    }

    pub fn can_read(&self, real: &Path) -> bool {
        real.ancestors().find_map(|path| self.rules.get(path)) == Some(&Access::Readable)
    }

    /// The rules that differ from what holds around them, each before those beneath it.
    pub fn boundaries(&self) -> impl Iterator<Item = (&Path, Access)> {
        let rules = self.rules.iter().map(|(path, &access)| (path.as_path(), access));
        rules.filter(|&(path, access)| {
            path.parent().is_some_and(|parent| self.can_read(parent))
                != (access == Access::Readable)
        })
    }

    /// Each link that lies in no readable folder, with where it leads.
    pub fn aliases(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let aliases = self.aliases.iter().map(|(alias, real)| (alias.as_path(), real.as_path()));
        aliases.filter(|&(alias, _)| {
            let nested = alias.ancestors().skip(1).any(|above| self.aliases.contains_key(above));
            !nested && !self.can_read(alias)
        })
    }
}
