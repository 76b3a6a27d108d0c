//! What the copy lacks that the checkout has, or that the change declares.
//!
//! Only such a thing, named, makes a failure "no answer" and not the change's fault.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use super::classify::Suspect;
use super::installed::{self, Mismatch};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::{has_word, words};
use crate::domain::change::Side;
use crate::domain::suite::FailureCause;
use crate::ecosystem;
use crate::ecosystem::{Obstacle, Suite};
use crate::engine::Flow;
use crate::evidence::{Run, Sides};
use crate::snapshot::Missing;

const INSTALL: &str = "`--install` gives each side its own";

/// Every run has these variables, with values of its own.
const USUAL_VARIABLES: [&str; 8] =
    ["HOME", "PATH", "PWD", "TMPDIR", "LANG", "TERM", "SHELL", "USER"];

/// How a run in the sandbox differs from one in the user's checkout.
pub struct SandboxDifferences {
    on_head: Vec<Mismatch>,
    on_base: Vec<Mismatch>,
    /// Changed manifests and lock files that could not be read.
    unread: Vec<String>,
    changes_downloads: bool,
    /// What git ignores in the checkout, and runs do not borrow. A folder ends with a slash.
    ignored: Vec<String>,
    missing: Vec<Missing>,
    /// A submodule that the base has, or does not need, and the head lacks.
    lost_submodule: Option<Missing>,
    /// The names of the user's variables that runs do not get.
    variables: Vec<String>,
    /// The ports on which this machine has a server, if runs cannot reach them.
    ports: BTreeSet<String>,
    /// The lines that the change adds to its code and tests.
    added_code: String,
}

impl SandboxDifferences {
    pub async fn of(sides: &Sides<'_>, suites: &[&Suite]) -> Flow<Self> {
        let (mut on_head, mut on_base, mut unread) = (Vec::new(), Vec::new(), Vec::new());
        for path in installed::manifests(sides, suites) {
            let is_changed = sides.change.file(Side::Head, path).is_some();
            // What a lock file has had all along shows nothing that its manifest does not.
            if !is_changed && ecosystem::is_lock_file(path) {
                continue;
            }
            match installed::mismatches(sides, Side::Head, path).await? {
                Some(lacking) => on_head.extend(lacking),
                None => unread.extend(is_changed.then(|| path.to_owned())),
            }
            if is_changed {
                on_base.extend(
                    installed::mismatches(sides, Side::Base, path).await?.into_iter().flatten(),
                );
            }
        }
        // An installer knows better than we do which versions a file allows.
        for lacking in [&mut on_head, &mut on_base] {
            let obeyed = &sides.sandbox_facts.installed_from;
            lacking
                .retain(|package| package.installed.is_none() || !obeyed.contains(&package.file));
        }
        let is_borrowed = |path: &String| {
            let quoted = format!("`{}`", path.trim_end_matches('/'));
            sides.sandbox_facts.borrowed.iter().any(|borrowed| borrowed.contains(&quoted))
        };
        let mut ignored = sides.snapshot.repository.ignored_paths()?;
        let made: BTreeSet<_> = sides.engine.made_paths().await?.into_iter().collect();
        ignored.retain(|path| {
            let mut above = Path::new(path).ancestors().filter_map(Path::to_str);
            !is_borrowed(path) && !above.any(|folder| made.contains(folder.trim_end_matches('/')))
        });
        let (missing, old) =
            (sides.engine.missing(Side::Head).await, sides.engine.missing(Side::Base).await);
        let lost =
            missing.iter().find(|it| matches!(it, Missing::Submodule(_)) && !old.contains(it));
        let mut variables = sides.engine.withheld_variables();
        variables.retain(|name| {
            name.len() > 3 && !USUAL_VARIABLES.contains(&&**name) && !ecosystem::sets_variable(name)
        });
        Ok(Self {
            on_head,
            on_base,
            unread,
            changes_downloads: sides
                .change
                .files
                .iter()
                .any(|file| ecosystem::names_downloads(&file.path)),
            ignored,
            missing: missing.to_vec(),
            lost_submodule: lost.cloned(),
            variables,
            ports: if sides.engine.runs_share_a_network() {
                BTreeSet::new()
            } else {
                listening_ports()
            },
            added_code: added_code(sides)?,
        })
    }

    /// Why no run of the head says anything about a change of its dependencies.
    pub fn doubt_about_head(&self) -> Option<String> {
        let unread = self.unread.first().map(|path| {
            format!("the change edits `{path}`, and both sides borrow one install; {INSTALL}")
        });
        self.on_head.iter().find(|package| package.is_stale()).map(Mismatch::explain).or(unread)
    }

    /// Why a failure on the base may be the doing of the head's dependencies.
    pub fn doubt_about_base(&self) -> Option<String> {
        let stale = self.on_base.iter().find(|package| package.is_stale())?;
        Some(format!("a test fails on both sides, but on the base {}", stale.explain()))
    }

    /// What a suspect needs and does not have, with the way to supply it.
    pub(super) fn lack_behind(&self, suspect: &Suspect, base: &Run) -> Option<String> {
        let failure = &suspect.failure;
        let obstacle = Obstacle::in_message(&failure.message);
        let is_new = suspect.cause == FailureCause::New;
        let error = failure.summary();
        let is_named = |it: &&Missing| {
            let name = paths::file_name(it.path());
            has_word(&failure.text, name) || is_new && has_word(&self.added_code, name)
        };
        if let Some(missing) = self.lost_submodule.as_ref().or(self.missing.iter().find(is_named)) {
            return Some(missing.explain());
        }
        if let Some(package) = self.package_behind(&failure.text, obstacle.as_ref()) {
            return Some(package.explain());
        }
        if obstacle == Some(Obstacle::Download) && self.changes_downloads {
            return Some(format!(
                "a package that the change asks for is not downloaded; {INSTALL}"
            ));
        }
        if let Some(path) = self.ignored.iter().find(|path| names_file(error, path)) {
            return Some(format!(
                "it needs `{path}`, which git ignores; commit it, or have `--build-command` make it"
            ));
        }
        if failure.message.contains("not a git repository")
            || is_new && ecosystem::calls_git(&failure.message)
        {
            return Some(
                "it needs more of git than the copy has, which is its own history and tags"
                    .to_owned(),
            );
        }
        let is_read = |name: &&String| {
            has_word(error, name)
                || is_new && has_word(&self.added_code, name) && has_word(&failure.text, name)
        };
        if let Some(name) = self.variables.iter().find(is_read) {
            return Some(format!("it needs the variable {name}; `--pass-env {name}` passes it"));
        }
        let mut numbers = words(&failure.text).chain(words(&self.added_code));
        if let Some(port) = numbers
            .find(|number| obstacle == Some(Obstacle::Service) && self.ports.contains(*number))
        {
            return Some(format!(
                "it needs the server on port {port}; `--allow-network` reaches it, and \
 `[[services]]` starts one for each run"
            ));
        }
        let is_shared = base.results.failures().any(|(_, old)| old.summary() == error);
        (is_new && is_shared && !ecosystem::is_assertion(error)).then(|| {
            let advice = obstacle.unwrap_or(Obstacle::Service).advice();
            format!("it fails as older tests do on the base ({error}); {advice}")
        })
    }

    fn package_behind(&self, failure: &str, obstacle: Option<&Obstacle>) -> Option<&Mismatch> {
        let module = match obstacle {
            Some(Obstacle::Missing(name)) => Some(name.to_lowercase().replace('_', "-")),
            _ => None,
        };
        self.on_head.iter().find(|package| {
            let name = &package.name;
            let is_in =
                |text: &str| has_word(text, name) || has_word(text, &name.replace('-', "_"));
            let is_used = is_in(&self.added_code);
            match (&module, &package.installed) {
                (_, Some(_)) => package.has_moved && (is_used || is_in(failure)),
                (Some(module), None) => {
                    let rest = module.strip_prefix(name.as_str());
                    // A package's module may have another name than the package.
                    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
                        || package.is_new
                            && (name.contains(module)
                                || !is_used && !ecosystem::is_lock_file(&package.file))
                }
                // With no error, the test skips itself for want of it.
                (None, None) => package.is_new && is_used && failure.is_empty(),
            }
        })
    }
}

impl Mismatch {
    /// Whether the change moves a package of which runs have another version.
    fn is_stale(&self) -> bool {
        self.has_moved && self.installed.is_some()
    }

    fn explain(&self) -> String {
        let Self { name, wanted, file, .. } = self;
        let have = self
            .installed
            .as_ref()
            .map_or("it is not installed".to_owned(), |version| format!("{version} is installed"));
        let package = format!("{name} {wanted}");
        format!("`{file}` asks for `{}`, and {have}; {INSTALL}", package.trim_end())
    }
}

/// Whether an error names an ignored file, the module that it would be, or a path in such a folder.
fn names_file(error: &str, path: &str) -> bool {
    let name = paths::file_name(path.trim_end_matches('/'));
    let stem = name.split('.').next().filter(|stem| !stem.is_empty() && paths::is_source(path));
    let is_quoted = |stem: &str| {
        let mut quoted = error.split(['\'', '"']).skip(1).step_by(2);
        quoted.any(|module| module.rsplit(['.', '/']).next() == Some(stem))
    };
    if path.ends_with('/') {
        return has_word(error, name) && error.contains(&format!("{name}/"));
    }
    has_word(error, name) || error.contains(&format!("/{name}'")) || stem.is_some_and(is_quoted)
}

fn added_code(sides: &Sides) -> Result<String> {
    let mut added = Vec::new();
    for file in sides.change.files.iter().filter(|file| paths::is_source(&file.path)) {
        let source = sides.snapshot.side_of(file, Side::Head)?;
        let lines = file.hunks.iter().flat_map(|hunk| hunk.added.clone());
        added.push(lines.map(|line| source.text.line(line)).join("\n"));
    }
    Ok(added.join("\n"))
}

/// The ports on which this machine has a server. They are known only on Linux.
fn listening_ports() -> BTreeSet<String> {
    const LISTENING: &str = "0A";
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(std::fs::read_to_string);
    let rows = tables.iter().flatten().flat_map(|table| table.lines());
    let ports = rows.filter_map(|row| {
        let (_, local, _, state) = row.split_whitespace().next_tuple()?;
        u16::from_str_radix(local.rsplit(':').next()?, 16).ok().filter(|_| state == LISTENING)
    });
    ports.map(|port| port.to_string()).collect()
}
