//! A regression test, and how it is added to a draft.

use itertools::Itertools;
use regex::{NoExpand, Regex};

use super::draft::{Draft, DraftError, FileEdit};
use super::report::TestRecord;
use super::weakening::{self, WeakeningError};
use crate::base::error::Result;
use crate::base::paths;
use crate::domain::proof::{Edit, NewFile, Reproduction};

#[derive(Clone)]
pub struct RegressionTest {
    pub command: String,
    pub expect: String,
    /// An edit with no old text makes a file.
    pub edits: Vec<Edit>,
    /// Its output before the fix.
    pub red: String,
    /// The finding's proof, which has to pass too but is not committed.
    pub proof: Option<Reproduction>,
    /// How it falls short of a test in the project's own style.
    pub shortcoming: Option<String>,
}

/// Why a test cannot be added to a draft.
#[derive(Debug, thiserror::Error)]
pub enum AddTestError {
    #[error(transparent)]
    Refused(DraftError),
    #[error(transparent)]
    Weakens(WeakeningError),
}

/// A draft with a test in it, and the test with the file names that it has there.
pub type DraftWithTest<'a> = (Draft<'a>, Option<RegressionTest>);

/// Adds a test, if there is one, to a copy of the draft.
pub fn add<'a>(
    test: Option<&RegressionTest>,
    draft: &Draft<'a>,
) -> Result<Result<DraftWithTest<'a>, AddTestError>> {
    let Some(mut test) = test.cloned() else { return Ok(Ok((draft.clone(), None))) };
    test.rename_taken_files(draft);
    let edits = test.edits.iter().cloned().map(FileEdit::Replace).collect_vec();
    let with_test = match draft.edited(&edits)? {
        Ok(with_test) => with_test,
        Err(why) => return Ok(Err(AddTestError::Refused(why))),
    };
    Ok(match with_test.changes_since(draft)?.iter().find_map(weakening::by_tester) {
        Some(why) => Err(AddTestError::Weakens(why)),
        None => Ok((with_test, Some(test))),
    })
}

impl RegressionTest {
    /// A reproduction as a test. Its own edits, which would fix the defect, are left out.
    pub fn of(Reproduction { files, command, expect, .. }: Reproduction) -> Self {
        let creation = |NewFile { path, content }| Edit { path, old: String::new(), new: content };
        Self {
            command,
            expect,
            edits: files.into_iter().map(creation).collect(),
            red: String::new(),
            proof: None,
            shortcoming: None,
        }
    }

    pub fn files(&self) -> Vec<String> {
        self.edits.iter().filter_map(|edit| paths::confined(&edit.path)).unique().collect()
    }

    pub fn record(&self) -> TestRecord {
        TestRecord { command: self.command.clone(), files: self.files(), red: self.red.clone() }
    }

    /// Renames its new files where another finding's test has taken the name.
    fn rename_taken_files(&mut self, draft: &Draft) {
        for edit in self.edits.iter_mut().filter(|edit| edit.old.is_empty()) {
            let path = paths::confined(&edit.path).filter(|path| draft.files.contains_key(path));
            let Some(path) = path else { continue };
            let name = paths::file_name(&path);
            let (stem, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
            // Runners find a test by the start of its name, or by the end.
            let (head, tail) =
                stem.strip_suffix("_test").map_or((stem, ""), |head| (head, "_test"));
            let stems = (2..).map(|number| format!("{head}_{number}{tail}"));
            let mut free =
                stems.map(|stem| (format!("{}{stem}{rest}", paths::folder(&path)), stem));
            let (free, new_stem) =
                free.find(|(path, _)| !draft.has(path)).expect("numbers do not run out");
            // The command names the file in full, or as a module.
            let extension = if self.command.contains(name) { rest } else { "" };
            let (old, new) = (format!("{stem}{extension}"), format!("{new_stem}{extension}"));
            if let Ok(word) = Regex::new(&format!(r"\b{}\b", regex::escape(&old))) {
                self.command = word.replace_all(&self.command, NoExpand(&new)).into();
            }
            edit.path = free;
        }
    }

    pub fn as_reproduction(&self) -> Reproduction {
        let file = |edit: &Edit| NewFile { path: edit.path.clone(), content: edit.new.clone() };
        let (command, expect) = (self.command.clone(), self.expect.clone());
        Reproduction {
            files: self.edits.iter().map(file).collect(),
            command,
            expect,
            ..Default::default()
        }
    }
}
