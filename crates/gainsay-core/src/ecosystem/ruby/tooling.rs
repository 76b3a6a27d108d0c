//! How Ruby projects are installed and tested.

use super::{bundler, lending, minitest, rspec, suites, test_unit};
use crate::ecosystem::harness::{ABOUT_TESTS, restore_lines};
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, SharedFile, Tooling,
};

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &[],
    package_manager: None,
    layout: Layout {
        manifests: &[],
        download_lists: &[bundler::GEMFILE, bundler::LOCK],
        dependency_folders: &[],
        usually_ignored: &[".bundle", "/vendor/bundle"],
        common_names: &["spec"],
        package_name: None,
    },
    build: Build { compiled_extensions: &[], program: None, names_files_from_package: false },
    detection: Some(Detection { suites: suites::suites, is_fallback: false }),
    runners: &[minitest::RUNNER, rspec::RUNNER, test_unit::RUNNER],
    harness: HarnessFiles {
        with_commands: &[],
        interpreters: &["ruby"],
        settings: &[r"\.rspec"],
        loaded_unasked: &["rails_helper.rb", "spec_helper.rb", "test_helper.rb"],
        shared: &[SharedFile { names: &["Rakefile"], restore: restore_rakefile }],
    },
    errors: ErrorPatterns {
        error_line: &[r"\([\w:]*(Error|Exception|NotFound)\)$", "^Could not find "],
        wrapper_line: &[
            "^rake aborted!",
            "^Command failed with status",
            "^Tasks: TOP",
            r"^\(See full trace",
        ],
        assertion: &[],
        place: &[],
        cannot_load: &["cannot load such file", r"\bLoadError\b"],
        missing: &[
            r"cannot load such file -- ([\w-][\w/-]*)",
            r"bundler: command not found: (\S+)",
        ],
        download: &["in locally installed gems", "in any of the sources", "Run `bundle install`"],
        service: &[r"\bSocket(::Resolution)?Error\b"],
        access: &[],
        git_call: &[],
    },
};

/// The lines that are undone are those of a task about tests.
fn restore_rakefile(base: &str, head: &str, moved: &[&str]) -> Option<String> {
    Some(restore_lines(base, head, moved, |changed, above| {
        let task = above.iter().rfind(|line| line.starts_with(|c: char| !c.is_whitespace()));
        let is_within = changed.starts_with([' ', '\t']);
        ABOUT_TESTS.is_match(if is_within { task.unwrap_or(&"") } else { changed })
    }))
}
