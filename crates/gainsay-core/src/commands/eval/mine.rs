//! Builds a corpus from a repository's own history.
//!
//! A fix points back to the commit that its message names or, failing that, to the one that wrote
//! most of the lines that it rewrote. That is a guess, so every label is marked as unconfirmed.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use globset::GlobSet;
use itertools::Itertools;
use regex::Regex;

use super::case::{Case, CaseKind, KnownDefect};
use super::corpus::Corpus;
use crate::base::environment::Environment;
use crate::base::error::{ErrorKind, Result};
use crate::base::paths;
use crate::base::text::{clip, pattern};
use crate::domain::change::{Change, FileChange, Side, Treatment};
use crate::ecosystem;
use crate::git::{BlamedLine, LoggedCommit, Repository, Target};
use crate::snapshot::Snapshot;

/// A larger commit does more than fix one defect, so its lines point everywhere.
const MAX_FIX_LINES: usize = 100;
/// A control is followed by at least this many commits, in which a defect had time to show.
const SETTLING_COMMITS: usize = 20;

static FIX_WORDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b((bug|hot)?fix(e[sd])?|regression|revert|bug)\b"));
static COSMETIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)\b(typos?|spelling|doc(s|strings?|umentation)?|comments?|readme|changelog|ci|
        lint(s|ing|er)?|clippy|mypy|style|formatting|warnings?|tests?|typing|annotations?)\b",
    )
});
/// Captures a commit's id, or a pull request's number.
static NAMED_CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?imx) (?: ^fixes: | reverts\ commit ) \s* ([0-9a-f]{7,64})\b
        | \b(?: introduced | caused | broken? | regress(?:ed|ion) ) \s+ (?: in | by | from | since )
          \s+ (?: commit\s+ | PR\s* )? ( [0-9a-f]{7,64} | \#\d+ )\b",
    )
});

/// How much of a history to look at.
#[derive(Debug)]
pub struct Mining {
    /// Where the history ends.
    pub revision: String,
    /// How many of its latest commits to look at.
    pub commits: usize,
    /// The most regressions, and the most controls.
    pub regressions: usize,
    pub controls: usize,
    /// Larger commits are passed over.
    pub max_lines: usize,
}

/// The commits that are mined, latest first.
struct History<'a> {
    repository: Repository,
    log: Vec<LoggedCommit>,
    mining: &'a Mining,
}

/// What a fix says about the commits before it.
struct FixCommit<'a> {
    commit: &'a LoggedCommit,
    /// The source files that it changed.
    files: Vec<String>,
    rewrote: Vec<BlamedLine>,
    named: Option<&'a LoggedCommit>,
}

impl Corpus {
    /// Mines the repository around a folder, which is only read.
    pub fn mine(folder: &Path, mining: &Mining, environment: &Environment) -> Result<Self> {
        let repository = Repository::around(folder, folder, environment)?;
        let log = repository.log(&mining.revision, mining.commits)?;
        History { repository, log, mining }.cases().map(Self)
    }
}

impl History<'_> {
    fn cases(&self) -> Result<Vec<Case>> {
        let by_id: HashMap<_, _> = self.log.iter().map(|commit| (&*commit.id, commit)).collect();
        let fixing = self.log.iter().filter(|commit| is_fix(&commit.message));
        let fixes: Vec<_> = fixing.map(|commit| self.fix(commit)).flatten_ok().try_collect()?;

        let mut cases: Vec<Case> = Vec::new();
        for fix in &fixes {
            let Some(culprit) = fix.named.or_else(|| by_id.get(fix.most_rewritten()?).copied())
            else {
                continue;
            };
            let Some(change) = self.reviewable(culprit)? else { continue };
            let Some(defect) = fix.defect_in(culprit, &change) else { continue };
            if let Some(case) = cases.iter_mut().find(|case| case.head == culprit.id) {
                case.defects.push(defect);
            } else if cases.len() < self.mining.regressions {
                cases.push(Case {
                    kind: CaseKind::Regression,
                    defects: vec![defect],
                    fix: Some(fix.commit.id.clone()),
                    tags: vec![if fix.named.is_some() { "named" } else { "blamed" }.to_owned()],
                    ..self.case(culprit)
                });
            }
        }

        let suspects: HashSet<_> = fixes.iter().flat_map(FixCommit::suspects).collect();
        let settled = self.log.iter().skip(SETTLING_COMMITS);
        let mut controls = Vec::new();
        for commit in settled.filter(|commit| !suspects.contains(&*commit.id)) {
            if controls.len() == self.mining.controls {
                break;
            }
            if self.reviewable(commit)?.is_some() {
                controls.push(self.case(commit));
            }
        }
        cases.extend(controls);
        Ok(cases)
    }

    fn fix<'a>(&'a self, commit: &'a LoggedCommit) -> Result<Option<FixCommit<'a>>> {
        let Some(change) = self.change(commit)? else { return Ok(None) };
        let named = named_in(&commit.message).find_map(|name| self.commit_named(name, commit));
        if named.is_none()
            && code_files(&change).map(FileChange::changed_lines).sum::<usize>() > MAX_FIX_LINES
        {
            return Ok(None);
        }
        let (mut files, mut rewrote) = (Vec::new(), Vec::new());
        for file in code_files(&change) {
            let Some(path) = file.path_on(Side::Base) else { continue };
            let lines = file.hunks.iter().map(|hunk| hunk.on(Side::Base));
            let lines = lines.filter(|lines| !lines.is_empty()).collect_vec();
            rewrote.extend(self.repository.trace(&commit.parents[0], path, &lines)?);
            files.push(path.to_owned());
        }
        Ok(Some(FixCommit { commit, files, rewrote, named }))
    }

    /// A pull request is found by the number that a squashed commit has in its subject.
    fn commit_named(&self, name: &str, by: &LoggedCommit) -> Option<&LoggedCommit> {
        let (id, suffix) = (name.to_lowercase(), format!("({name})"));
        let mut earlier = self.log.iter().skip_while(|commit| commit.id != by.id).skip(1);
        earlier.find(|commit| commit.id.starts_with(&id) || commit.subject().ends_with(&suffix))
    }

    /// A commit's change, if it has code in it and is not too large.
    fn reviewable(&self, commit: &LoggedCommit) -> Result<Option<Change>> {
        let fits = |change: &Change| change.lines_to_read() <= self.mining.max_lines;
        Ok(self
            .change(commit)?
            .filter(|change| fits(change) && code_files(change).next().is_some()))
    }

    /// A commit's change. It is absent for a first commit, a merge, or one too large to review.
    fn change(&self, commit: &LoggedCommit) -> Result<Option<Change>> {
        if commit.parents.len() != 1 {
            return Ok(None);
        }
        let pinned = self.repository.pin(&Target::Commit(commit.id.clone()), None)?;
        match Snapshot::open(self.repository.clone(), pinned)?.change(&GlobSet::empty()) {
            Err(error) if error.kind() == ErrorKind::Input => Ok(None),
            change => change.map(Some),
        }
    }

    fn case(&self, commit: &LoggedCommit) -> Case {
        let name = self.repository.root.file_name().unwrap_or_default().to_string_lossy();
        Case {
            id: format!("{name}-{:.10}", commit.id),
            repo: name.into_owned(),
            base: commit.parents[0].clone(),
            head: commit.id.clone(),
            confirmed: Some(false),
            ..Case::default()
        }
    }
}

impl FixCommit<'_> {
    fn most_rewritten(&self) -> Option<&str> {
        let counts = self.rewrote.iter().map(|line| line.commit.as_str()).counts();
        counts.into_iter().max_by_key(|&(commit, lines)| (lines, commit)).map(|(commit, _)| commit)
    }

    fn suspects(&self) -> impl Iterator<Item = &str> {
        self.rewrote.iter().map(|line| &*line.commit).chain(self.named.map(|commit| &*commit.id))
    }

    /// The culprit's lines that the fix rewrote or, if it only added some, a file that both changed.
    fn defect_in(&self, culprit: &LoggedCommit, change: &Change) -> Option<KnownDefect> {
        let own = self.rewrote.iter().filter(|line| line.commit == culprit.id);
        let by_file = own.map(|written| (&written.path, written.line)).into_group_map();
        let (file, lines) =
            match by_file.into_iter().max_by_key(|(path, lines)| (lines.len(), *path)) {
                Some(rewritten) => rewritten,
                None => (
                    self.files.iter().find(|path| change.file(Side::Head, path).is_some())?,
                    vec![],
                ),
            };
        Some(KnownDefect {
            file: file.clone(),
            line_start: lines.iter().min().copied(),
            line_end: lines.iter().max().copied(),
            summary: format!(
                "What a later commit mended. It says: {}",
                clip(&self.commit.message, 1000)
            ),
            ..KnownDefect::default()
        })
    }
}

fn code_files(change: &Change) -> impl Iterator<Item = &FileChange> {
    change.files.iter().filter(|FileChange { path, treatment, .. }| {
        *treatment == Treatment::Read && paths::is_source(path) && !ecosystem::is_test(path)
    })
}

fn is_fix(message: &str) -> bool {
    let subject = message.lines().next().unwrap_or_default();
    (FIX_WORDS.is_match(subject) || NAMED_CAUSE.is_match(message)) && !COSMETIC.is_match(subject)
}

fn named_in(message: &str) -> impl Iterator<Item = &str> {
    NAMED_CAUSE.captures_iter(message).map(|captures| captures.extract::<1>().1[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn message_tells_a_fix_and_what_it_points_to() {
        for (message, names) in [
            ("Fix the rounding\n\nFixes #12", vec![]),
            ("fix(parser): keep quotes\n\nFixes: 1234abcd (\"Tidy\")", vec!["1234abcd"]),
            ("Revert \"Tidy\"\n\nThis reverts commit 1234abcd.", vec!["1234abcd"]),
            (
                "Keep the order\n\nA regression\nfrom #31, caused by commit abcdef1.",
                vec!["#31", "abcdef1"],
            ),
        ] {
            assert!(is_fix(message), "{message}");
            assert_eq!(named_in(message).collect_vec(), names);
        }
        for message in ["Add a prefix", "Fix a typo", "Fix the docs\n\nBroken by 1234abcd"] {
            assert!(!is_fix(message), "{message}");
        }
    }
}
