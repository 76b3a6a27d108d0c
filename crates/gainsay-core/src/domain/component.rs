//! The parts that a repository is made of, and which of them a change touches.

use std::collections::BTreeSet;

use super::change::{Change, Side};
use super::paths;

const MANIFESTS: &str = "Cargo.toml DESCRIPTION Gemfile Package.swift build.gradle build.gradle.kts \
    build.sbt composer.json deno.json go.mod mix.exs package.json pom.xml pubspec.yaml \
    pyproject.toml setup.cfg setup.py";
const MANIFEST_EXTENSIONS: [&str; 4] = ["cabal", "csproj", "fsproj", "gemspec"];

/// A file's component is the nearest folder above it with a package manifest, or else its top folder.
#[derive(Debug)]
pub struct Components {
    packages: BTreeSet<String>,
    touched: BTreeSet<String>,
}

impl Components {
    pub fn new<'a>(tracked: impl Iterator<Item = &'a str>, change: &Change) -> Self {
        let packages = tracked.filter(|path| is_manifest(path)).filter_map(|it| folders(it).next());
        let packages = packages.map(str::to_owned).collect();
        let untouched = Self { packages, touched: BTreeSet::new() };
        let changed = change
            .files
            .iter()
            .flat_map(|it| [Side::Base, Side::Head].map(|side| it.path_on(side)));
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

fn is_manifest(path: &str) -> bool {
    let name = paths::file_name(path);
    MANIFESTS.split(' ').any(|known| known == name)
        || MANIFEST_EXTENSIONS.contains(&paths::extension(path))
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
