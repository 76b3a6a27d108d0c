//! The packages of a commit, and what has to be built before their tests can load them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use crate::base::paths;
use crate::ecosystem;
use crate::ecosystem::detect::{SAMPLED_FILES, SourceFolder};
use crate::ecosystem::lending::in_folder;

/// npm brings node-gyp along. The headers are those of the Node that runs, which needs no download.
const BUILD_ADDON: &str = "npm exec --offline -c 'node-gyp configure build --jobs max \
    --nodedir=\"$(dirname \"$(node -p process.execPath)\")/..\"'";

const LOADS: &str = r"(from|import|require) *\(? *";

/// The manifests outside the tests, by folder. A folder is written as that of a suite.
pub struct Packages<'a> {
    root: SourceFolder<'a>,
    /// In order.
    files: Vec<&'a str>,
    pub manifests: BTreeMap<&'a str, Value>,
}

impl<'a> Packages<'a> {
    pub fn of(root: SourceFolder<'a>) -> Self {
        let found = root.files().filter(|file| paths::file_name(file) == "package.json");
        let manifests = found.filter(|file| !ecosystem::is_test(file)).filter_map(|file| {
            let manifest = serde_json::from_str(root.text(file)?.trim_start_matches('\u{feff}'));
            Some((paths::folder(file), manifest.ok()?))
        });
        Self { root, files: root.files().collect(), manifests: manifests.collect() }
    }

    pub fn script(&self, folder: &str, name: &str) -> Option<&str> {
        self.manifests.get(folder)?["scripts"][name].as_str()
    }

    pub fn is_workspace(&self, folder: &str) -> bool {
        self.manifests.get(folder).is_some_and(|manifest| manifest.get("workspaces").is_some())
            || ["pnpm-workspace.yaml", "lerna.json"].iter().any(|name| self.has(folder, name))
    }

    /// The workspace that a package belongs to, or else the package itself.
    pub fn workspace_of(&self, folder: &'a str) -> &'a str {
        let mut above = self.manifests.keys().copied().filter(|outer| folder.starts_with(outer));
        above.rfind(|outer| self.is_workspace(outer)).unwrap_or(folder)
    }

    /// The command that builds what the tests within a workspace load, each package after those it uses.
    pub fn build(&self, workspace: &'a str) -> Option<String> {
        let is_member = |folder: &&'a str| self.workspace_of(folder) == workspace;
        let members = self.manifests.keys().copied().filter(is_member).collect_vec();
        let by_name: BTreeMap<_, _> = members
            .iter()
            .filter_map(|&it| Some((self.manifests[it]["name"].as_str()?, it)))
            .collect();
        let uses = |folder: &str| {
            let kinds = ["dependencies", "devDependencies", "peerDependencies"].iter();
            let names = kinds.filter_map(|kind| self.manifests[folder][kind].as_object()).flatten();
            names.filter_map(|(name, _)| by_name.get(name.as_str()).copied()).collect_vec()
        };
        let used: BTreeSet<_> = members.iter().flat_map(|folder| uses(folder)).collect();

        let steps = in_order(&members, uses).into_iter().flat_map(|folder| {
            let addon = self.has(folder, "binding.gyp").then_some((folder, BUILD_ADDON));
            let is_needed = self.built_entries(folder).next().is_some()
                && (used.contains(folder) || self.tests_load_its_build(folder));
            let builder = is_needed.then(|| self.builder_of(folder, workspace)).flatten();
            addon.into_iter().chain(builder.map(|builder| (builder, "npm run build")))
        });
        let mut steps =
            steps.unique().map(|(folder, command)| match folder.trim_end_matches('/') {
                "" => command.to_owned(),
                folder => in_folder(Path::new(folder), command),
            });
        Some(steps.join(" && ")).filter(|command| !command.is_empty())
    }

    /// The package whose `build` script makes this one's files.
    fn builder_of(&self, folder: &'a str, workspace: &'a str) -> Option<&'a str> {
        let builds_all = |script: &str| script.contains("tsc -b") || script.contains("tsc --build");
        match self.script(folder, "build") {
            Some(script) => (!script.contains("node-gyp")).then_some(folder),
            None => self.script(workspace, "build").is_some_and(builds_all).then_some(workspace),
        }
    }

    /// The files by which a package is loaded, and that are not committed.
    fn built_entries(&self, folder: &str) -> impl Iterator<Item = String> {
        let manifest = &self.manifests[folder];
        let (mut values, mut entries) = (vec![&manifest["main"], &manifest["exports"]], Vec::new());
        while let Some(value) = values.pop() {
            values.extend(value.as_object().into_iter().flat_map(|fields| fields.values()));
            let entry = value.as_str().filter(|entry| !entry.contains(".d."));
            entries.extend(entry.and_then(|entry| paths::confined(entry.split('*').next()?)));
        }
        // An entry may lack its extension, or name a folder.
        entries
            .into_iter()
            .filter(move |entry| self.files_from(format!("{folder}{entry}")).next().is_none())
    }

    fn tests_load_its_build(&self, folder: &str) -> bool {
        let name = self.manifests[folder]["name"].as_str().map(regex::escape);
        let tops =
            self.built_entries(folder).filter_map(|it| it.split('/').next().map(regex::escape));
        let tops = tops.unique().take(SAMPLED_FILES).map(|top| format!(r"(\.\.?/)+{top}"));
        let ways = tops.chain(name.filter(|name| name.len() < 250)).join("|");
        let Ok(loads) = regex::Regex::new(&format!(r#"{LOADS}['"](({ways})[/'"]|(\.\./?)+['"])"#))
        else {
            return false;
        };
        let tests = self.files_from(folder.to_owned());
        let tests = tests.filter(|file| ecosystem::is_test(file) && paths::is_source(file));
        tests
            .take(SAMPLED_FILES)
            .filter_map(|file| self.root.text(file))
            .any(|text| loads.is_match(&text))
    }

    fn has(&self, folder: &str, name: &str) -> bool {
        self.files.binary_search(&format!("{folder}{name}").as_str()).is_ok()
    }

    fn files_from(&self, start: String) -> impl Iterator<Item = &'a str> {
        let first = self.files.partition_point(|file| *file < start.as_str());
        self.files[first..].iter().copied().take_while(move |file| file.starts_with(&start))
    }
}

/// Each folder after those that it uses. In a cycle, the first comes last.
fn in_order<'a>(folders: &[&'a str], uses: impl Fn(&str) -> Vec<&'a str>) -> Vec<&'a str> {
    let (mut ordered, mut seen) = (Vec::new(), BTreeSet::new());
    let mut stack = folders.iter().rev().map(|&folder| (folder, false)).collect_vec();
    while let Some((folder, is_ready)) = stack.pop() {
        if is_ready {
            ordered.push(folder);
        } else if seen.insert(folder) {
            stack.push((folder, true));
            stack.extend(uses(folder).into_iter().map(|used| (used, false)));
        }
    }
    ordered
}
