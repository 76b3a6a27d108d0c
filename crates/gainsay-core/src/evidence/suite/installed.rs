//! Compares the packages that runs borrow with those that each side asks for.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::Side;
use crate::ecosystem::{self, PackageManager, Suite};
use crate::engine::Flow;
use crate::evidence::Sides;
use crate::sandbox::Job;

const NAMES_FILE: &str = ".gainsay-packages";

/// A package that a side asks for, and that its runs do not have in that version.
pub struct Mismatch {
    pub name: String,
    pub wanted: String,
    pub installed: Option<String>,
    /// The manifest or lock file that asks for it.
    pub file: String,
    /// Whether the other side asks for something else.
    pub has_moved: bool,
    /// Whether the other side does not ask for it at all.
    pub is_new: bool,
}

/// The versions that one file allows for each package.
type Wanted = BTreeMap<String, BTreeSet<String>>;

/// The manifests and lock files of the head that bear on some suites.
pub fn manifests<'a>(sides: &Sides<'a>, suites: &[&Suite]) -> Vec<&'a str> {
    let bears_on = |path: &str, suite: &Suite| {
        let is_above = suite.folder.starts_with(paths::folder(path));
        let is_changed = sides.change.file(Side::Head, path).is_some();
        is_above || is_changed && path.starts_with(&suite.folder)
    };
    let all =
        sides.snapshot.paths(Side::Head).filter(|path| PackageManager::of_file(path).is_some());
    all.filter(|path| {
        !ecosystem::is_test(paths::folder(path)) && suites.iter().any(|suite| bears_on(path, suite))
    })
    .collect()
}

/// What a side's runs lack of what a file asks for. It is nothing if the file cannot be read.
pub async fn mismatches(sides: &Sides<'_>, side: Side, path: &str) -> Flow<Option<Vec<Mismatch>>> {
    let Some(manager) = PackageManager::of_file(path) else { return Ok(None) };
    let other = if side == Side::Head { Side::Base } else { Side::Head };
    let Some(own) = wanted(sides, manager, side, path)? else { return Ok(None) };
    let others = wanted(sides, manager, other, path)?.unwrap_or_default();
    if own.is_empty() {
        return Ok(Some(Vec::new()));
    }

    let folder = paths::folder(path);
    let listing = Suite::in_folder(folder, &format!("{} < {NAMES_FILE}", manager.listing_command));
    let files = [(format!("{folder}{NAMES_FILE}"), own.keys().join("\n").into_bytes())].into();
    let job = Job { files, ..Job::new(listing.command, sides.time) };
    let listed = sides.execute(side, job, 0, "listing the installed packages").await?;
    let output = listed.map(|run| run.output).unwrap_or_default();
    // The first on the search path is the one that is loaded.
    let installed: HashMap<_, _> =
        manager.installed(&output).unique_by(|(name, _)| name.clone()).collect();

    let lacking = own.iter().filter_map(|(name, wanted)| {
        let installed = installed.get(name);
        let is_met = installed
            .is_some_and(|version| wanted.iter().any(|range| manager.accepts(range, version)));
        (!is_met).then(|| Mismatch {
            name: name.clone(),
            wanted: wanted.iter().join(" or "),
            installed: installed.cloned(),
            file: path.to_owned(),
            has_moved: others.get(name) != Some(wanted),
            is_new: !others.contains_key(name),
        })
    });
    Ok(Some(lacking.collect()))
}

fn wanted(
    sides: &Sides,
    manager: &PackageManager,
    side: Side,
    path: &str,
) -> Result<Option<Wanted>> {
    let file = sides.change.file(Side::Head, path);
    let path = file.and_then(|file| file.path_on(side)).unwrap_or(path);
    let text = sides.snapshot.unmasked(side, path)?.unwrap_or_default();
    Ok(manager.declared(path, &text).map(|declared| {
        let mut wanted = Wanted::new();
        for dependency in declared {
            wanted.entry(dependency.name).or_default().insert(dependency.wanted);
        }
        wanted
    }))
}
