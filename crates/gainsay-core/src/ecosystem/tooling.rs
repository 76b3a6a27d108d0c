//! What an ecosystem tells of how its projects are installed, built and tested.
//!
//! No field has a default. An ecosystem that has no such thing says so, with `None` or `&[]`.

use super::dependencies::PackageManager;
use super::detect::SourceFolder;
use super::{ALL, Results, Suite, others};
use crate::domain::suite::TestId;
use crate::sandbox::Lender;

/// Names or patterns.
pub type Texts = &'static [&'static str];

/// Gives the text of a file by its path.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Tooling {
    /// How a sandbox lends its tools and packages to runs.
    pub lender: Lender,
    /// The variables that its lender gives every run, so that no test fails for want of the user's.
    pub own_variables: Texts,
    /// How to tell whether borrowed packages are those that a commit asks for. An ecosystem whose
    /// build takes the versions that it names, or fails, has none.
    pub package_manager: Option<&'static PackageManager>,
    pub layout: Layout,
    pub build: Build,
    pub detection: Option<Detection>,
    pub runners: &'static [Runner],
    pub harness: HarnessFiles,
    pub errors: ErrorPatterns,
}

/// The files and folders that its projects have.
pub struct Layout {
    /// The names of files that describe a project, besides those that its package manager reads.
    pub manifests: Texts,
    /// The names of files that list packages which a build takes from the user's downloads.
    pub download_lists: Texts,
    /// The names of folders that hold installed packages.
    pub dependency_folders: Texts,
    /// Patterns for what its tools make, for a folder that has no ignore rules of its own.
    pub usually_ignored: Texts,
    /// Names of files and folders that so many projects use that they identify none.
    pub common_names: Texts,
    /// The name by which others depend on the package in a folder, given that folder's files.
    pub package_name: Option<fn(ReadFile) -> Option<String>>,
}

/// Which of its sources have to be compiled before a test can see them.
pub struct Build {
    pub compiled_extensions: Texts,
    /// The test program that compiles them itself.
    pub program: Option<&'static str>,
    /// Whether a failure names such a file from its package's folder, and not from the project's.
    pub names_files_from_package: bool,
}

/// How its suites are found.
pub struct Detection {
    /// The suites in a repository, given its root.
    pub suites: fn(SourceFolder) -> Vec<Suite>,
    /// Whether they count only if no other suite covers the root.
    pub is_fallback: bool,
}

/// A program that runs tests.
pub struct Runner {
    /// Records what its own lines of an output say. Other runners may have printed the rest.
    pub read: fn(&str, &mut Results),
    /// Whether it is read after the runners for which this is false.
    pub is_read_last: bool,
    /// A shell assignment that makes it name every test, however it is started.
    pub options: Option<&'static str>,
    /// What it exits with when it finds no test, if that is not 0.
    pub no_tests_exit_code: Option<i32>,
    /// What stands between the name of a test and that of a test within it.
    pub subtest_separator: Option<&'static str>,
    /// Rewrites a command so that it runs only some tests, if the command starts this runner and
    /// can take all of the selection. The command has no change of folder before it.
    pub narrow: Option<fn(command: &str, Selection) -> Option<String>>,
    /// What it printed for a small project with every kind of result, each under a name.
    #[cfg(test)]
    pub samples: &'static [(&'static str, &'static str)],
}

/// Some of a suite's tests.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    /// Those in these files, which are named from the folder that the command runs in.
    Files(&'a [&'a str]),
    /// This one, and few others or none.
    Test(&'a TestId),
}

impl Runner {
    /// A runner whose results are read from the JUnit files that its suite names.
    pub const fn of_junit(narrow: fn(&str, Selection) -> Option<String>) -> Self {
        Self {
            read: |_, _| {},
            is_read_last: false,
            options: None,
            no_tests_exit_code: None,
            subtest_separator: None,
            narrow: Some(narrow),
            #[cfg(test)]
            samples: &[],
        }
    }
}

/// The files that decide which tests run, and whether a failure counts.
pub struct HarnessFiles {
    /// The names of files whose commands may start scripts.
    pub with_commands: Texts,
    /// Programs that are followed by the script that they run.
    pub interpreters: Texts,
    /// Patterns for the whole names of files that hold nothing but a runner's settings.
    pub settings: Texts,
    /// The names of test code that a runner loads before any test, and that can steer it.
    pub loaded_unasked: Texts,
    pub shared: &'static [SharedFile],
}

/// A file that holds the test command or a runner's settings, among much else.
pub struct SharedFile {
    pub names: Texts,
    /// The head's text with that part as the base has it. See [`super::Harness::restore`].
    pub restore: fn(base: &str, head: &str, moved: &[&str]) -> Option<String>,
}

/// Regular expressions for what its programs print when something goes wrong.
pub struct ErrorPatterns {
    /// A line that reports an error.
    pub error_line: Texts,
    /// A line that it adds when a program that it started has failed.
    pub wrapper_line: Texts,
    /// The start of a failed assertion's message, in any case.
    pub assertion: Texts,
    /// A place in the code. The first group is the file, and the second is the line.
    pub place: Texts,
    /// A program or a module could not be loaded.
    pub cannot_load: Texts,
    /// A module or a program is missing. The one group is its name.
    pub missing: Texts,
    /// A package would have to be downloaded.
    pub download: Texts,
    /// A server cannot be reached. Case is ignored.
    pub service: Texts,
    /// A file or a device is withheld. Case is ignored.
    pub access: Texts,
    /// A call of git has failed.
    pub git_call: Texts,
}

/// The tooling of each ecosystem, and then what is known of languages that have no folder.
pub fn toolings() -> impl Iterator<Item = &'static Tooling> {
    ALL.iter().map(|ecosystem| &ecosystem.tooling).chain([&others::tooling::TOOLING])
}

/// One list of every ecosystem, joined.
pub fn all_texts(list: fn(&Tooling) -> Texts) -> impl Iterator<Item = &'static str> {
    toolings().flat_map(list).copied()
}

/// Every runner, in the order in which an output is read.
pub fn runners() -> impl Iterator<Item = &'static Runner> {
    let all = || toolings().flat_map(|tooling| tooling.runners);
    all().filter(|runner| !runner.is_read_last).chain(all().filter(|runner| runner.is_read_last))
}

/// Whether every run has this variable, with a value of its own.
pub fn sets_variable(name: &str) -> bool {
    toolings().any(|tooling| tooling.own_variables.contains(&name))
}

/// The ignore rules for a folder that is no repository.
pub fn usually_ignored() -> Vec<&'static str> {
    all_texts(|tooling| tooling.layout.usually_ignored).collect()
}
