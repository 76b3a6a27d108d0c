//! A command that runs tests.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Failure;
use super::tooling::{Selection, runners, toolings};
use crate::base::paths;
use crate::base::text::pattern;
use crate::domain::suite::TestId;

/// A command whose output is read as that of a runner which found no test.
const REMOVED: &str = "echo 'no tests ran in 0s'";

static CHANGE_OF_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^cd ('[^']*'|"[^"]*"|[^\s;&|]+) *&& *"#));

/// A command that runs tests, with `sh -c` at the repository's root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    pub command: String,
    /// The folder whose files it tests. The root is empty; any other ends with a slash.
    pub folder: String,
    /// The command, at the root too, that builds what the tests need. It runs once for each side,
    /// and again after each edit, so it should remake only what is out of date.
    pub build: Option<String>,
    /// The folder around its own whose other packages that build takes in, if there is one.
    pub workspace: Option<String>,
    /// For a tool that builds as it runs: the command that fills its cache, once for each side.
    pub warm_up: Option<String>,
    /// A glob, from the root, for the JUnit XML files that the command writes.
    pub junit: Option<String>,
}

impl Suite {
    pub fn new(command: impl Into<String>) -> Self {
        Self {
            command: command.into(),
            folder: String::new(),
            build: None,
            workspace: None,
            warm_up: None,
            junit: None,
        }
    }

    pub fn in_folder(folder: &str, command: &str) -> Self {
        let name = folder.trim_end_matches('/');
        let command = if name.is_empty() {
            command.to_owned()
        } else {
            format!("cd {} && {command}", shell_words::quote(&format!("./{name}")))
        };
        Self { folder: folder.to_owned(), ..Self::new(command) }
    }

    /// The same suite, with a command that compiles its tests and runs none.
    pub fn warmed_up_by(self, command: &str) -> Self {
        Self { warm_up: Some(self.with_command(command).command), ..self }
    }

    /// The suite with a glob, from its own folder, for the JUnit files that it writes.
    pub fn with_junit(self, glob: &str) -> Self {
        Self { junit: Some(format!("{}{glob}", globset::escape(&self.folder))), ..self }
    }

    /// What stands for a suite that the change takes away: it runs no test.
    pub fn removed(folder: &str) -> Self {
        Self { folder: folder.to_owned(), ..Self::new(REMOVED) }
    }

    pub fn is_removed(&self) -> bool {
        self.command == REMOVED
    }

    /// The first word of its command, past any change of folder.
    pub fn program(&self) -> &str {
        self.split().1.split(' ').next().unwrap_or_default()
    }

    /// Whether a file is in a compiled language that the suite's own tool does not build.
    pub fn may_not_build(&self, path: &str) -> bool {
        let extension = paths::extension(path);
        toolings().map(|tooling| &tooling.build).any(|build| {
            build.compiled_extensions.contains(&extension) && build.program != Some(self.program())
        })
    }

    /// The command, after the variables that make runners name every test.
    pub fn script(&self) -> String {
        let options = runners().filter_map(|runner| runner.options).join(" ");
        format!("export {options}\n{}", self.command)
    }

    /// The suite narrowed to one of its failures, if the runner can do that.
    pub fn narrowed_to(&self, test: &TestId, failure: &Failure) -> Option<Self> {
        // Its own command keeps the project's flags and variables.
        let own = self.narrowed(Selection::Test(test)).filter(|_| *test != TestId::COMMAND);
        own.or_else(|| Some(self.with_command(failure.alone.as_ref()?)))
    }

    /// The suite narrowed to some files, if it is known to take them all.
    pub fn narrowed_to_files<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let folder = self.working_folder()?;
        let files: Vec<_> =
            paths.into_iter().map(|path| path.strip_prefix(&folder)).collect::<Option<_>>()?;
        self.narrowed(Selection::Files(&files)).filter(|_| !files.is_empty())
    }

    fn narrowed(&self, selection: Selection) -> Option<Self> {
        let (_, command) = self.split();
        let narrow = runners().find_map(|runner| runner.narrow?(command, selection))?;
        Some(self.with_command(&narrow))
    }

    /// Another command, after the same change of folder.
    fn with_command(&self, command: &str) -> Self {
        Self { command: format!("{}{command}", self.split().0), ..self.clone() }
    }

    /// The change of folder that its command opens with, if any, and the rest.
    fn split(&self) -> (&str, &str) {
        self.command.split_at(CHANGE_OF_FOLDER.find(&self.command).map_or(0, |enter| enter.end()))
    }

    /// The folder that its command runs in, written as `folder` is.
    fn working_folder(&self) -> Option<String> {
        let Some(enter) = CHANGE_OF_FOLDER.captures(&self.command) else {
            return Some(String::new());
        };
        let name = shell_words::split(&enter[1]).ok()?.concat();
        Some(format!("{}/", paths::confined(name.trim_end_matches('/'))?))
    }
}
