//! Resolves what the user asked for to two commits, once.

use serde::{Deserialize, Serialize};

use super::git::Repository;
use super::history::Commit;
use super::patch::{Direction, Patch};
use crate::domain::change::{Change, Side};
use crate::domain::change_type::{classify, is_design_heavy};
use crate::domain::pull_request::{PullRequest, State};
use crate::domain::report::{ChangeType, Subject};
use crate::domain::text::count;
use crate::error::{Error, Result};
use crate::parallel;

/// What to review.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// All that is not yet on the default branch: commits, edits and untracked files.
    Unmerged,
    /// The commits since the merge base with this revision.
    Since(String),
    /// The edits and untracked files.
    Uncommitted,
    /// What is in the index.
    Staged,
    /// Every file as it is now, as if all of it were new.
    Everything,
    /// No file at all, for a run that is not about code.
    #[doc(hidden)]
    Nothing,
    /// One commit, compared with its parent.
    Commit(String),
    /// The commits of the second revision since its merge base with the first.
    Range(String, String),
    /// A patch, and the revision that it applies to if that is not `HEAD`.
    Patch(Vec<u8>, Option<String>),
    /// A pull request whose commits have been fetched.
    #[doc(hidden)]
    PullRequest(Box<PullRequest>),
}

impl Target {
    /// The size past which a patch is not read.
    pub const MAX_PATCH_MEGABYTES: u64 = 128;
}

/// A target that no longer moves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pinned {
    /// A commit, or the empty tree.
    pub base: String,
    pub head: String,
    pub base_tree: String,
    pub head_tree: String,
    /// The commit whose settings and rules count. It is the base, if there is one.
    pub trusted: Option<String>,
    /// The file or folder that the review is narrowed to.
    pub scope: Option<String>,
    /// What was chosen, in words.
    pub description: String,
    pub left_out: Option<String>,
    /// The authors' commit messages.
    pub messages: Vec<String>,
    #[serde(default)]
    pub pull_request: Option<PullRequest>,
}

impl Pinned {
    pub fn commit(&self, side: Side) -> &str {
        match side {
            Side::Base => &self.base,
            Side::Head => &self.head,
        }
    }

    pub fn tree(&self, side: Side) -> &str {
        match side {
            Side::Base => &self.base_tree,
            Side::Head => &self.head_tree,
        }
    }

    /// What the authors say that the change is for, the most telling last.
    pub fn statements(&self) -> Vec<String> {
        let on_forge = self.pull_request.iter().flat_map(PullRequest::statements);
        self.messages.iter().cloned().chain(on_forge).collect()
    }

    /// What a report says was reviewed.
    pub fn subject(&self, change: &Change, change_type: ChangeType) -> Subject {
        Subject {
            base: self.base.clone(),
            head: self.head.clone(),
            change_type,
            design_heavy: is_design_heavy(change),
            description: self.description.clone(),
            changed_lines: change.lines_to_read(),
        }
    }

    /// Without a pull request, the commits' subjects stand for its title.
    pub fn change_type(&self, change: &Change) -> ChangeType {
        match &self.pull_request {
            Some(pull) => classify(&pull.labels, [&*pull.title], change),
            None => classify(&[], self.messages.iter().filter_map(|it| it.lines().next()), change),
        }
    }
}

impl Repository {
    pub fn pin(&self, target: &Target, scope: Option<String>) -> Result<Pinned> {
        self.ensure_exists()?;
        let mut pinned = match target {
            Target::Unmerged | Target::Everything if self.is_plain_folder => {
                self.pin_folder(scope.as_deref())?
            }
            Target::Uncommitted | Target::Staged if self.is_plain_folder => {
                let error =
                    Error::input(format!("{} is not in a git repository", self.root.display()));
                return Err(error.with_hint("with no flag, the whole folder is reviewed"));
            }
            Target::Unmerged => self.pin_unmerged()?,
            Target::Everything => self.pin_everything()?,
            Target::Nothing => {
                let head = self.on_top(None, self.git(["mktree"]).input("").text()?)?;
                let trusted = self.find_commit("HEAD")?.map(|commit| commit.id);
                Pinned { trusted, ..self.pair(None, head, "no code", None) }
            }
            Target::Uncommitted => {
                let last = self.find_commit("HEAD")?;
                let head = self.freeze_work(last.as_ref())?;
                self.pair(last, head, "the uncommitted work", Some("commits and ignored files"))
            }
            Target::Staged => {
                let last = self.find_commit("HEAD")?;
                let head = self.on_top(last.as_ref(), self.staged_tree()?)?;
                self.pair(last, head, "the staged changes", Some("commits and unstaged work"))
            }
            Target::Since(name) => self.pin_range(name, "HEAD")?,
            Target::Range(from, to) => self.pin_range(from, to)?,
            Target::Commit(name) => {
                let head = self.named_commit(name)?;
                let description = format!("commit {}", &head.id[..7]);
                let parent = self.first_parent(&head.id)?;
                let messages = self.messages(parent.as_ref().map(|it| &*it.id), &head.id)?;
                Pinned {
                    messages,
                    ..self.pair(parent, head, &description, Some("uncommitted work"))
                }
            }
            Target::Patch(bytes, onto) => self.pin_patch(&Patch::parse(bytes)?, onto.as_deref())?,
            Target::PullRequest(pull) => self.pin_pull_request(pull)?,
        };
        if let Some(scope) = &scope {
            pinned.description += &format!(" in {scope}");
        }
        Ok(Pinned { scope, ..pinned })
    }

    /// Whether there is a default branch to compare with.
    pub fn has_default_branch(&self) -> Result<bool> {
        Ok(self.is_plain_folder || self.default_branch()?.is_some())
    }

    pub fn has_commit(&self, name: &str) -> Result<bool> {
        Ok(self.find_commit(name)?.is_some())
    }

    fn pin_unmerged(&self) -> Result<Pinned> {
        let last = self.find_commit("HEAD")?;
        let head = self.freeze_work(last.as_ref())?;
        let (Some(last), Some((branch, tip))) = (&last, self.default_branch()?) else {
            let left_out =
                last.as_ref().map(|_| "commits, as no default branch was found (use --base)");
            return Ok(self.pair(last, head, "the uncommitted work", left_out));
        };
        let (base, messages) = self.fork(&branch, &tip, &last.id)?;
        let description = match (base.id == last.id, head.id == last.id) {
            (true, true) => format!("what is not on {branch}"),
            (true, false) => "the uncommitted work".to_owned(),
            (false, true) => format!("{} not on {branch}", commits(&messages)),
            (false, false) => {
                format!("{} not on {branch}, and the uncommitted work", commits(&messages))
            }
        };
        Ok(Pinned { messages, ..self.pair(Some(base), head, &description, Some("ignored files")) })
    }

    fn pin_everything(&self) -> Result<Pinned> {
        let last = self.find_commit("HEAD")?;
        let head = self.freeze_work(last.as_ref())?;
        let trusted = last.map(|commit| commit.id);
        Ok(Pinned { trusted, ..self.pair(None, head, "every file", Some("ignored files")) })
    }

    /// A plain folder may be a home folder, so only what was asked for is copied.
    fn pin_folder(&self, scope: Option<&str>) -> Result<Pinned> {
        let head = self.on_top(None, self.working_tree(None, scope)?)?;
        // It has no earlier state to take its settings from.
        let trusted = Some(head.id.clone());
        Ok(Pinned {
            trusted,
            ..self.pair(None, head, "every file", Some("dependencies and build output"))
        })
    }

    fn pin_range(&self, from: &str, to: &str) -> Result<Pinned> {
        let (other, head) = parallel::join(|| self.named_commit(from), || self.named_commit(to));
        let (other, head) = (other?, head?);
        let (base, messages) = self.fork(from, &other.id, &head.id)?;
        let from = if other.id == from { &from[..7] } else { from };
        let description = format!("{} since {from}", commits(&messages));
        Ok(Pinned {
            messages,
            ..self.pair(Some(base), head, &description, Some("uncommitted work"))
        })
    }

    fn pin_pull_request(&self, pull: &PullRequest) -> Result<Pinned> {
        let base = pull.base.as_deref().unwrap_or(&pull.base_branch);
        let state = if pull.state == State::Open { "".into() } else { format!("{} ", pull.state) };
        Ok(Pinned {
            description: format!("{state}pull request {}", pull.number),
            left_out: None,
            pull_request: Some(pull.clone()),
            ..self.pin_range(base, &pull.head)?
        })
    }

    fn pin_patch(&self, patch: &Patch, onto: Option<&str>) -> Result<Pinned> {
        let start = match (onto, self.find_commit("HEAD")?) {
            (Some(name), _) => self.named_commit(name)?,
            (None, Some(last)) => last,
            (None, None) => self.freeze_work(None)?,
        };
        let left_out = Some("uncommitted work");
        let tree = match patch.is_empty() {
            true => Ok(start.tree.clone()),
            false => patch.apply(self, &start.id, Direction::Forward),
        };
        let refusal = match tree {
            Ok(tree) => {
                let head = self.on_top(Some(&start), tree)?;
                return Ok(self.pair(Some(start), head, "the patch", left_out));
            }
            Err(refusal) => refusal,
        };
        let Ok(before) = patch.apply(self, &start.id, Direction::Reverse) else {
            let error =
                Error::input(format!("the patch does not apply to {}: {refusal}", &start.id[..7]));
            return Err(error.with_hint("name the commit that it was made from, with --base"));
        };
        let base = self.on_top(None, before)?;
        let head = self.on_top(Some(&base), start.tree)?;
        Ok(self.pair(Some(base), head, "the patch, which is already applied", left_out))
    }

    /// The working folder as a commit. With no edits, that is the last commit itself.
    fn freeze_work(&self, last: Option<&Commit>) -> Result<Commit> {
        self.on_top(last, self.working_tree(last.map(|commit| &*commit.id), None)?)
    }

    fn on_top(&self, parent: Option<&Commit>, tree: String) -> Result<Commit> {
        match parent {
            Some(parent) if parent.tree == tree => Ok(parent.clone()),
            _ => Ok(Commit { id: self.commit(&tree, parent.map(|it| &*it.id))?, tree }),
        }
    }

    fn pair(
        &self,
        base: Option<Commit>,
        head: Commit,
        description: &str,
        left_out: Option<&str>,
    ) -> Pinned {
        let trusted = base.as_ref().map(|base| base.id.clone());
        let nothing =
            || Commit { id: self.empty_tree.to_owned(), tree: self.empty_tree.to_owned() };
        let base = base.unwrap_or_else(nothing);
        Pinned {
            base: base.id,
            head: head.id,
            base_tree: base.tree,
            head_tree: head.tree,
            trusted,
            scope: None,
            description: description.to_owned(),
            left_out: left_out.map(str::to_owned),
            messages: Vec::new(),
            pull_request: None,
        }
    }
}

fn commits(messages: &[String]) -> String {
    match messages.len() {
        super::history::MAX_MESSAGES => "the commits".to_owned(),
        number => count(number, "commit"),
    }
}
