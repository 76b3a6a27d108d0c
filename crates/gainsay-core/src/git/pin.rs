//! Resolves what the user asked for to two commits, once.

use serde::{Deserialize, Serialize};

use super::freeze::FrozenWork;
use super::history::Commit;
use super::patch::{Direction, Patch};
use super::repository::Repository;
use super::withheld::Withheld;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::domain::change::Side;
use crate::domain::pull_request::{PullRequest, State};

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

/// A target, resolved to a base and a head commit that no longer move.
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
    /// What the working folder has and the head does not show, in the order of the paths.
    #[serde(default)]
    pub withheld: Vec<Withheld>,
    /// Why this may not be the change that the user means.
    #[serde(default)]
    pub warning: Option<String>,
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

    fn with_frozen_work(mut self, frozen: FrozenWork) -> Self {
        if frozen.omits_outputs {
            let others = self.left_out.map_or(String::new(), |others| others + ", and ");
            self.left_out = Some(others + "files that gainsay wrote");
        }
        Self { withheld: frozen.withheld, ..self }
    }

    /// What the authors say that the change is for, the most telling last.
    pub fn statements(&self) -> Vec<String> {
        let on_forge = self.pull_request.iter().flat_map(PullRequest::statements);
        self.messages.iter().cloned().chain(on_forge).collect()
    }
}

impl Repository {
    pub fn pin(&self, target: &Target, scope: Option<String>) -> Result<Pinned> {
        self.ensure_exists()?;
        let named = scope.as_deref();
        let mut pinned = match target {
            Target::Unmerged | Target::Everything if self.is_plain_folder => {
                self.pin_folder(named)?
            }
            Target::Uncommitted | Target::Staged if self.is_plain_folder => {
                let error =
                    Error::input(format!("{} is not in a git repository", self.root.display()));
                return Err(error.with_hint("with no flag, the whole folder is reviewed"));
            }
            Target::Unmerged => self.pin_work(named, |last, head| self.pin_unmerged(last, head))?,
            Target::Everything => self.pin_work(named, |last, head| {
                let trusted = last.map(|commit| commit.id);
                Ok(Pinned { trusted, ..self.pair(None, head, "every file", Some("ignored files")) })
            })?,
            Target::Nothing => {
                let head = self.commit_on(None, self.git(["mktree"]).input("").text()?)?;
                let trusted = self.find_commit("HEAD")?.map(|commit| commit.id);
                Pinned { trusted, ..self.pair(None, head, "no code", None) }
            }
            Target::Uncommitted => self.pin_work(named, |last, head| {
                Ok(self.pair(last, head, "the uncommitted work", Some("commits and ignored files")))
            })?,
            Target::Staged => {
                let last = self.find_commit("HEAD")?;
                let frozen = self.freeze_index(last.as_ref().map(|commit| &*commit.id))?;
                let head = self.commit_on(last.as_ref(), frozen.tree.clone())?;
                let left_out = Some("commits and unstaged work");
                self.pair(last, head, "the staged changes", left_out).with_frozen_work(frozen)
            }
            Target::Since(name) => self.pin_named_range(name, "HEAD")?,
            Target::Range(from, to) => self.pin_named_range(from, to)?,
            Target::Commit(name) => {
                let head = self.named_commit(name)?;
                let description = format!("commit {}", &head.id[..7]);
                let parent = self.first_parent(&head.id)?;
                let messages =
                    self.messages(parent.as_ref().map(|commit| &*commit.id), &head.id)?;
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
            pinned.withheld.retain(|file| file.has_placeholder() || file.overlaps(scope));
        }
        Ok(Pinned { scope, ..pinned })
    }

    /// The same target, with another commit as its head.
    pub fn moved_to(&self, pinned: &Pinned, head: &str) -> Result<Pinned> {
        let head_tree = self.git(["rev-parse", "--verify", &format!("{head}^{{tree}}")]).text()?;
        Ok(Pinned { head: head.to_owned(), head_tree, ..pinned.clone() })
    }

    /// Whether there is a default branch to compare with.
    pub fn has_default_branch(&self) -> Result<bool> {
        Ok(self.is_plain_folder || self.default_branch()?.is_some())
    }

    pub fn has_commit(&self, name: &str) -> Result<bool> {
        Ok(self.find_commit(name)?.is_some())
    }

    /// Freezes the working folder. `pair` gets the last commit and the frozen one, which are the
    /// same if there are no edits.
    fn pin_work(
        &self,
        named: Option<&str>,
        pair: impl FnOnce(Option<Commit>, Commit) -> Result<Pinned>,
    ) -> Result<Pinned> {
        let last = self.find_commit("HEAD")?;
        let frozen = self.freeze_folder(last.as_ref().map(|commit| &*commit.id), named)?;
        let head = self.commit_on(last.as_ref(), frozen.tree.clone())?;
        Ok(pair(last, head)?.with_frozen_work(frozen))
    }

    fn pin_unmerged(&self, last: Option<Commit>, head: Commit) -> Result<Pinned> {
        let (Some(last), Some((branch, tip))) = (&last, self.default_branch()?) else {
            let left_out =
                last.as_ref().map(|_| "commits, as no default branch was found (use --base)");
            return Ok(self.pair(last, head, "the uncommitted work", left_out));
        };
        let (base, messages) = self.merge_base(&branch, &tip, &last.id)?;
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

    /// A plain folder may be a home folder, so only what was asked for is copied.
    fn pin_folder(&self, named: Option<&str>) -> Result<Pinned> {
        self.pin_work(named, |_, head| {
            // It has no earlier state to take its settings from.
            let trusted = Some(head.id.clone());
            let left_out = Some("dependencies and build output");
            Ok(Pinned { trusted, ..self.pair(None, head, "every file", left_out) })
        })
    }

    fn pin_named_range(&self, from: &str, to: &str) -> Result<Pinned> {
        let pinned = self.pin_range(from, to)?;
        let warning = self.merged_upstream(from, &pinned.base, &pinned.head)?;
        let warning = warning.map(|(remote, number)| {
            let commits = count(number, "commit");
            format!(
                "{from} is behind {remote}, so the change includes {commits} from there; \
                to leave that out, compare with {remote}"
            )
        });
        Ok(Pinned { warning, ..pinned })
    }

    fn pin_range(&self, from: &str, to: &str) -> Result<Pinned> {
        let (other, head) = rayon::join(|| self.named_commit(from), || self.named_commit(to));
        let (other, head) = (other?, head?);
        let (base, messages) = self.merge_base(from, &other.id, &head.id)?;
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
            (None, None) => self.commit_on(None, self.freeze_folder(None, None)?.tree)?,
        };
        let left_out = Some("uncommitted work");
        let tree = if patch.is_empty() {
            Ok(start.tree.clone())
        } else {
            patch.apply(self, &start.id, Direction::Forward)
        };
        let apply_error = match tree {
            Ok(tree) => {
                let head = self.commit_on(Some(&start), tree)?;
                return Ok(self.pair(Some(start), head, "the patch", left_out));
            }
            Err(apply_error) => apply_error,
        };
        let Ok(before) = patch.apply(self, &start.id, Direction::Reverse) else {
            let error = Error::input(format!(
                "the patch does not apply to {}: {apply_error}",
                &start.id[..7]
            ));
            return Err(error.with_hint("name the commit that it was made from, with --base"));
        };
        let base = self.commit_on(None, before)?;
        let head = self.commit_on(Some(&base), start.tree)?;
        Ok(self.pair(Some(base), head, "the patch, which is already applied", left_out))
    }

    fn commit_on(&self, parent: Option<&Commit>, tree: String) -> Result<Commit> {
        match parent {
            Some(parent) if parent.tree == tree => Ok(parent.clone()),
            _ => Ok(Commit { id: self.commit(&tree, parent.map(|commit| &*commit.id))?, tree }),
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
            withheld: Vec::new(),
            warning: None,
        }
    }
}

fn commits(messages: &[String]) -> String {
    match messages.len() {
        super::history::MAX_MESSAGES => "the commits".to_owned(),
        number => count(number, "commit"),
    }
}
