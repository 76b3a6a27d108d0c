//! Tells which code a motion is about, before any of it is copied.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::answers::About;
use super::clerk::{Interpretation, RepositoryNames};
use super::recommendation::MotionType;
use super::{Proposal, motion};
use crate::base::disk::read_file_at_most;
use crate::base::error::Result;
use crate::base::text::clip;
use crate::base::{paths, text};
use crate::domain::change::Side;
use crate::ecosystem;
use crate::engine::project::Project;
use crate::engine::pull_requests;
use crate::git::Target;

const LISTED_FILES: usize = 300;
const LISTED_BRANCHES: usize = 30;
/// How many words of a motion are looked for in the code, and in how many files.
const SOUGHT_WORDS: usize = 20;
const SEARCHED_FILES: usize = 100;

pub struct Subject {
    pub target: Target,
    /// The tracked files that the motion is about.
    pub files: Vec<String>,
    /// Notes on files and revisions that were named, and do not exist.
    pub limitations: Vec<String>,
}

impl Subject {
    pub fn of(target: Target) -> Self {
        Self { target, files: Vec::new(), limitations: Vec::new() }
    }

    pub fn motion_type(&self) -> MotionType {
        if self.target == Target::Nothing { MotionType::General } else { MotionType::Code }
    }

    pub fn is_change(&self) -> bool {
        !matches!(self.target, Target::Nothing | Target::Everything)
    }
}

/// The subject, if a flag or a reference in the motion states it, so that no clerk is needed.
pub(super) async fn stated_subject(
    project: &mut Project,
    proposal: &Proposal,
) -> Result<Option<Subject>> {
    let Proposal { motion, motion_type, base, .. } = proposal;
    let is_general = *motion_type == Some(MotionType::General);
    // With no repository, a number alone names no pull request.
    let pull = motion::pull_request(motion)
        .filter(|name| !project.is_plain_folder() || name.contains("://"));
    if let Some(name) = pull.filter(|_| !is_general && base.is_none()) {
        return Ok(Some(Subject::of(pull_requests::fetch_pull_request(project, name).await?)));
    }
    if shows_nothing(project, proposal) {
        // All that a clerk could add is a question for the author.
        return Ok(proposal.ask_author.is_none().then(|| Subject::of(Target::Nothing)));
    }
    let named =
        motion::names(motion).find_map(|name| named_change(project, name, base).transpose());
    let target = match (named.transpose()?, base) {
        (Some(target), _) => target,
        // A pasted diff may be an excerpt, so it is shown beside the code and not applied.
        _ if motion.lines().any(|line| line.starts_with("diff --git ")) => Target::Everything,
        (None, Some(base)) => Target::Since(base.clone()),
        _ if project.is_plain_folder() => Target::Everything,
        _ => return Ok(None),
    };
    let files = motion::named_files(motion::names(motion), &project.repository.tracked_paths()?);
    Ok(Some(Subject { files, ..Subject::of(target) }))
}

/// The names that the clerk may choose from, those nearest to the motion first.
pub(super) fn survey(project: &Project, proposal: &Proposal) -> Result<RepositoryNames> {
    if shows_nothing(project, proposal) {
        return Ok(RepositoryNames::default());
    }
    let repository = &project.repository;
    let motion = &proposal.motion;
    let lower = motion.to_lowercase();
    let words: HashSet<_> = text::words(&lower).collect();
    let distance = |path: &String| {
        let shared = text::words(&path.to_lowercase()).filter(|word| words.contains(word)).count();
        (Reverse(shared), !paths::is_source(path), path.matches('/').count())
    };
    let mut files = repository.tracked_paths()?;
    files.sort_by_cached_key(distance);
    let unlisted = files.len().saturating_sub(LISTED_FILES);
    files.truncate(LISTED_FILES);
    let branches =
        repository.branches()?.into_iter().sorted_by_key(|branch| !motion.contains(branch));
    Ok(RepositoryNames {
        branch: repository.branch()?,
        default_branch: repository.default_branch()?.map(|(name, _)| name),
        branches: branches.take(LISTED_BRANCHES).collect(),
        definitions: definitions_in(project, motion)?,
        files,
        unlisted,
    })
}

/// The subject as the clerk read it, without the files and revisions that do not exist.
pub(super) fn subject_as_read(
    project: &Project,
    proposal: &Proposal,
    reading: &Interpretation,
) -> Result<Subject> {
    let Interpretation { motion, about, .. } = reading;
    let mut subject = Subject::of(Target::Nothing);
    if shows_nothing(project, proposal) {
        return Ok(subject);
    }
    let tracked = project.repository.tracked_paths()?;
    subject.files = motion::named_files(motion::names(motion), &tracked);
    for name in reading.files.iter().filter(|_| *about != About::General) {
        let path = paths::confined(name.trim()).unwrap_or_default();
        let found = if tracked.contains(&path) {
            vec![path]
        } else {
            motion::named_files([&*path], &tracked)
        };
        subject.limitations.extend(found.is_empty().then(|| missing("file", name)));
        subject.files.extend(found);
    }
    subject.files = subject.files.into_iter().unique().collect();

    let is_code = proposal.motion_type == Some(MotionType::Code) || !subject.files.is_empty();
    subject.target = match about {
        About::Change => change_as_read(project, reading, &mut subject.limitations)?,
        About::General if !is_code => Target::Nothing,
        About::Code | About::General => Target::Everything,
    };
    if reading.is_guess && subject.target == Target::Nothing && !tracked.is_empty() {
        subject.limitations.push(
            "The clerk did not say what the motion is about, and no code was shown; \
             `--type code` shows it."
                .to_owned(),
        );
    }
    Ok(subject)
}

/// If a revision is not there, the members get the code as it stands, and not some other change.
fn change_as_read(
    project: &Project,
    reading: &Interpretation,
    limitations: &mut Vec<String>,
) -> Result<Target> {
    let Interpretation { motion, base, head, .. } = reading;
    let branches = project.repository.branches()?;
    for name in base.iter().chain(head) {
        // A stash, say, is shown only if the motion itself asks for it.
        let start = name.split(['~', '^']).next().unwrap_or_default();
        let is_offered = start == "HEAD"
            || motion.contains(start)
            || branches.iter().any(|branch| branch == start);
        if !is_offered || !project.repository.has_commit(name)? {
            limitations.push(missing("revision", name));
            return Ok(Target::Everything);
        }
    }
    let default = project.repository.default_branch()?.map(|(name, _)| name);
    let is_current = head.is_none() || *head == project.repository.branch()?;
    Ok(match base.clone().or(default.clone()) {
        _ if is_current && (base.is_none() || head.is_none() && *base == default) => {
            Target::Unmerged
        }
        Some(base) => Target::Range(base, head.clone().unwrap_or("HEAD".to_owned())),
        None => Target::Commit(head.clone().unwrap_or("HEAD".to_owned())),
    })
}

/// Whether no code is shown. A plain folder may be a home folder, so only a flag has it shown.
fn shows_nothing(project: &Project, Proposal { motion_type, base, .. }: &Proposal) -> bool {
    match motion_type {
        Some(motion_type) => *motion_type == MotionType::General,
        None => project.is_plain_folder() && base.is_none(),
    }
}

/// The words of a motion that the last commit defines, each with its file.
fn definitions_in(project: &Project, motion: &str) -> Result<Vec<(String, String)>> {
    let Some(snapshot) = project.last_commit()? else { return Ok(Vec::new()) };
    let words = motion
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let mut words = words
        .filter(|word| word.len() > 3 || motion::writes_as_code(motion, word))
        .unique()
        .collect_vec();
    words.sort_by_cached_key(|word| !motion::writes_as_code(motion, word));
    words.truncate(SOUGHT_WORDS);
    // Words of prose are in many files, so those that are written as code get their own search.
    let (as_code, plain): (Vec<_>, Vec<_>) =
        words.iter().partition(|word| motion::writes_as_code(motion, word));
    let mut definitions = Vec::new();
    for words in [as_code, plain].into_iter().filter(|words| !words.is_empty()) {
        let files = snapshot.files_with_words(Side::Head, &words)?.into_iter();
        let files = files
            .filter(|path| paths::is_source(path))
            .sorted_by_key(|path| ecosystem::is_test(path));
        for path in files.take(SEARCHED_FILES) {
            let Some(source) = snapshot.source(Side::Head, &path)? else { continue };
            let names = source.outline().definitions.iter().map(|definition| &*definition.name);
            let named = names.filter(|name| words.contains(name)).unique();
            definitions.extend(named.map(|name| (name.to_owned(), path.clone())));
        }
    }
    definitions.truncate(SOUGHT_WORDS);
    Ok(definitions)
}

/// The patch file or the range of commits that a word of the motion stands for.
fn named_change(project: &Project, name: &str, base: &Option<String>) -> Result<Option<Target>> {
    let path = project.folder.join(name);
    if matches!(paths::extension(name), "patch" | "diff") && path.is_file() {
        let patch = read_file_at_most(&path, Target::MAX_PATCH_MEGABYTES, name)?;
        return Ok(Some(Target::Patch(patch, base.clone())));
    }
    Ok(match name.split_once("...").or_else(|| name.split_once("..")) {
        Some((from, to))
            if project.repository.has_commit(from)? && project.repository.has_commit(to)? =>
        {
            Some(Target::Range(from.to_owned(), to.to_owned()))
        }
        _ => None,
    })
}

fn missing(noun: &str, name: &str) -> String {
    format!(
        "The clerk named the {noun} `{}`, which this repository does not have.",
        clip(name, 100)
    )
}
