//! Chooses the suites that a change can affect, the nearest first.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::Side;
use crate::ecosystem;
use crate::ecosystem::Language;
use crate::ecosystem::Suite;
use crate::settings::{SuiteSettings, globs};
use crate::snapshot::Snapshot;

/// A shell script can test code in any language.
const SHELL_EXTENSION: &str = "sh";
const MAX_STEPS: usize = 6;

/// One suite, as each side starts it.
#[derive(Clone, Debug, PartialEq)]
pub struct SuitePair {
    pub base: Suite,
    pub head: Suite,
}

impl SuitePair {
    fn of(suite: Suite) -> Self {
        Self { base: suite.clone(), head: suite }
    }

    pub fn shown(&self) -> &Suite {
        if self.head.is_removed() { &self.base } else { &self.head }
    }
}

/// The suites to run. A command from the flag is the only one. Otherwise the settings name those
/// for some paths, and the rest are detected.
pub fn choose(
    snapshot: &Snapshot,
    changed: &[&str],
    settings: &SuiteSettings,
) -> Result<Vec<SuitePair>> {
    if let Some(command) = &settings.command {
        return Ok(vec![SuitePair::of(Suite::new(command))]);
    }
    let (mut rules, mut rest) = (Vec::new(), changed.to_vec());
    for rule in &settings.rules {
        let paths = globs(&rule.paths)?;
        let applies = |path: &&str| paths.is_empty() || paths.is_match(path);
        if paths.is_empty() || changed.iter().any(applies) {
            rules.push(rule);
        }
        rest.retain(|path| !applies(path));
    }
    let mut pairs = rules
        .into_iter()
        .unique_by(|rule| &rule.command)
        .map(|rule| SuitePair::of(Suite { junit: rule.junit.clone(), ..Suite::new(&rule.command) }))
        .collect_vec();
    if !pairs.is_empty() {
        rest.retain(|path| paths::is_source(path));
    }
    if !rest.is_empty() {
        let detected = affected(snapshot, detected(snapshot), &rest)?;
        pairs.extend(detected.into_iter().filter(|pair| !pairs.contains(pair)).collect_vec());
    }
    Ok(pairs)
}

/// Whether a project has tests in a language of the changed code, even if no command for them is known.
pub fn has_test_files<'a>(snapshot: &'a Snapshot, changed: &[&str]) -> Option<&'a str> {
    let extensions: BTreeSet<_> = changed.iter().map(|path| paths::extension(path)).collect();
    let is_sample =
        |path: &str| path.split('/').any(|part| matches!(part, "fixtures" | "testdata"));
    let mut tests = snapshot.paths(Side::Head).filter(|path| {
        ecosystem::is_test(path)
            && paths::is_source(path)
            && !ecosystem::is_foreign(path)
            && !is_sample(path)
    });
    tests.find(|path| {
        extensions.contains(paths::extension(path)) || paths::extension(path) == SHELL_EXTENSION
    })
}

/// The suites of both sides. The base's still judge a change that removes or replaces them.
fn detected(snapshot: &Snapshot) -> Vec<SuitePair> {
    let [base, mut head] = [Side::Base, Side::Head].map(|side| {
        let read = |path: &str| snapshot.unmasked(side, path).ok().flatten();
        ecosystem::detect(&snapshot.paths(side).collect_vec(), &read)
    });
    let likenesses: [fn(&Suite, &Suite) -> bool; 4] = [
        |a, b| a == b,
        |a, b| a.folder == b.folder && a.program() == b.program(),
        |a, b| a.folder == b.folder,
        |a, b| a.program() == b.program(),
    ];
    let mut pairs = base.into_iter().map(|suite| (suite, None)).collect_vec();
    for are_alike in likenesses {
        for (base, partner) in pairs.iter_mut().filter(|(_, partner)| partner.is_none()) {
            *partner =
                head.iter().position(|suite| are_alike(base, suite)).map(|at| head.remove(at));
        }
    }
    let pairs = pairs.into_iter().map(|(base, head)| SuitePair {
        head: head.unwrap_or_else(|| Suite::removed(&base.folder)),
        base,
    });
    pairs.chain(head.into_iter().map(SuitePair::of)).collect()
}

/// The suites that hold a changed file, then those that hold a file which names one, and so on.
fn affected(
    snapshot: &Snapshot,
    mut pairs: Vec<SuitePair>,
    changed: &[&str],
) -> Result<Vec<SuitePair>> {
    let mut reached: BTreeSet<String> = changed.iter().map(|&path| path.to_owned()).collect();
    let (mut newest, mut chosen, mut searched) = (reached.clone(), Vec::new(), BTreeSet::new());
    for _ in 0..MAX_STEPS {
        let holds = |pair: &mut SuitePair| {
            newest.iter().any(|path| {
                path.starts_with(&pair.base.folder) || path.starts_with(&pair.head.folder)
            })
        };
        let found = pairs.extract_if(.., holds);
        chosen.extend(found.sorted_by_key(|pair| std::cmp::Reverse(pair.head.folder.len())));
        if pairs.is_empty() {
            break;
        }
        let mut users = BTreeSet::new();
        for (language, names) in names_for(snapshot, &newest) {
            let names = names
                .into_iter()
                .filter(|name| searched.insert((language, name.clone())))
                .collect_vec();
            let files = snapshot
                .files_with_words(Side::Head, &names.iter().map(String::as_str).collect_vec())?;
            let can_use = |path: &String| match Language::of(path) {
                Some(other) => language.is_none_or(|language| language == other.name),
                None => {
                    ecosystem::is_manifest(path) || language.is_none() && !paths::is_inert(path)
                }
            };
            users.extend(files.into_iter().filter(can_use));
        }
        newest = users.into_iter().filter(|path| reached.insert(path.clone())).collect();
    }
    Ok(chosen)
}

/// The words by which other code may refer to these files, by the language that such code is in.
pub fn names_for(
    snapshot: &Snapshot,
    files: &BTreeSet<String>,
) -> BTreeMap<Option<&'static str>, BTreeSet<String>> {
    let mut names: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let mut packages = BTreeMap::new();
    for path in files.iter().filter(|path| !ecosystem::is_test(path) && !paths::is_inert(path)) {
        let file_name = paths::file_name(path);
        let stem = file_name.split('.').next().unwrap_or_default();
        if !ecosystem::is_manifest(path) && !ecosystem::is_common_name(stem) {
            names.entry(None).or_default().insert(file_name.to_owned());
        }
        let language = Language::of(path).map(|language| language.name);
        if language.is_none() && !ecosystem::is_manifest(path) {
            continue;
        }
        let own = names.entry(language).or_default();
        let parts = paths::folder(path).split('/').chain(language.map(|_| stem));
        own.extend(
            parts
                .filter(|name| !name.is_empty() && !ecosystem::is_common_name(name))
                .map(str::to_owned),
        );
        for folder in path.match_indices('/').map(|(at, _)| &path[..=at]) {
            let read = |name: &str| {
                snapshot.unmasked(Side::Head, &format!("{folder}{name}")).ok().flatten()
            };
            own.extend(
                packages.entry(folder).or_insert_with(|| ecosystem::package_names(&read)).clone(),
            );
        }
    }
    names
}
