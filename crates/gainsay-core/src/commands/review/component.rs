//! The parts that a repository is made of, and which of them a change touches.

use std::collections::BTreeSet;

use crate::domain::change::{Change, Side};
use crate::ecosystem::code::is_package_file;

/// A file's component is the nearest folder above it with a package manifest, or else its top folder.
#[derive(Debug)]
pub struct Components {
    packages: BTreeSet<String>,
    touched: BTreeSet<String>,
}

impl Components {
    pub fn new<'a>(tracked: impl Iterator<Item = &'a str>, change: &Change) -> Self {
        let packages =
            tracked.filter(|path| is_package_file(path)).filter_map(|path| folders(path).next());
        let packages = packages.map(str::to_owned).collect();
        let untouched = Self { packages, touched: BTreeSet::new() };
        let changed = change
            .files
            .iter()
            .flat_map(|file| [file.path_on(Side::Base), file.path_on(Side::Head)]);
        let touched = changed.flatten().map(|path| untouched.of(path).to_owned()).collect();
        Self { touched, ..untouched }
    }

    pub fn is_touched(&self, path: &str) -> bool {
        self.touched.contains(self.of(path))
    }

    fn of<'a>(&self, path: &'a str) -> &'a str {
        let package = folders(path).find(|&folder| self.packages.contains(folder));
        package.unwrap_or_else(|| path.split_once('/').map_or("", |(top, _)| top))
    }
}

/// The folders above a file, from the nearest to the root, which is empty.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at]).chain([""])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn component_is_the_nearest_package_or_else_the_top_folder() {
        let of =
            |tracked: &str, path| Components::new(tracked.split(' '), &Change::default()).of(path);
        assert_eq!(of("go.mod apps/a/package.json", "apps/a/src/x.js"), "apps/a");
        assert_eq!(of("go.mod apps/a/package.json", "apps/b/x.go"), "");
        assert_eq!(of("apps/a/A.csproj", "apps/ab/x.cs"), "apps");
        assert_eq!(of("apps/a/A.csproj", "x.cs"), "");
    }
}
