//! Finds the commands that test a Ruby project.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::bundler::GEMFILE;
use crate::base::paths;
use crate::base::text::pattern;
use crate::ecosystem::Suite;
use crate::ecosystem::detect::{SAMPLED_FILES, SourceFolder};

/// Starts a command that loads the files which follow it. The last argument is the runner's.
const LOAD_FILES: &str = "ruby -Ilib -Itest -e 'require \"./\" + ARGV.shift while ARGV[1]'";

static TEST_TASK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?m)^[ \t]*(?:Rake|Minitest)::TestTask\.(?:new|create)[( ]*(?:[:"'](\w[\w:]*)|(\w+):)?"#,
    )
});

static TASK_NAMED_TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^task[( ]+(:test\b|["']test["']|test:)|\bHoe\.spec\b"#));

pub fn suites(root: SourceFolder) -> Vec<Suite> {
    let mut folders = root.all_with(&[GEMFILE, "Rakefile", ".rspec"]).collect_vec();
    if folders.is_empty() {
        folders.push(root);
    }
    let suites_of = |folder: SourceFolder| {
        let bundled = if folder.text(GEMFILE).is_some() { "bundle exec " } else { "" };
        let has_extension = folder.text("Rakefile").is_some_and(|it| it.contains("ExtensionTask"));
        let commands = [rspec(folder), other_tests(folder)].into_iter().flatten();
        let suites = commands.map(|command| match format!("{bundled}{command}") {
            command if has_extension => {
                folder.built_suite(&format!("{bundled}rake compile"), &command)
            }
            command => Suite::in_folder(folder.path(), &command),
        });
        suites.collect_vec()
    };
    folders.into_iter().flat_map(suites_of).collect()
}

fn rspec(folder: SourceFolder) -> Option<String> {
    let specs = files_in(folder, "spec/");
    let mut texts = specs.iter().take(SAMPLED_FILES).filter_map(|file| folder.text(file));
    let has_specs = specs.iter().any(|file| file.ends_with("_spec.rb"));
    let is_for_rspec = folder.text(".rspec").is_some() || !texts.any(|it| it.contains("minitest"));
    (has_specs && is_for_rspec).then(|| "rspec".to_owned())
}

/// The tests of Minitest or test-unit.
fn other_tests(folder: SourceFolder) -> Option<String> {
    let top = if rspec(folder).is_none() && files_in(folder, "test/").is_empty() {
        "spec"
    } else {
        "test"
    };
    let tests = files_in(folder, &format!("{top}/"));
    let patterns = tests.iter().filter_map(|file| pattern_of(file)).unique().collect_vec();
    if patterns.is_empty() {
        return None;
    }
    if folder.text("bin/rails").is_some() && folder.text("config/application.rb").is_some() {
        return Some("ruby bin/rails test -v".to_owned());
    }
    if let Some(task) = folder.text("Rakefile").and_then(|rakefile| test_task(&rakefile)) {
        return Some(format!("rake {task}"));
    }
    let load = LOAD_FILES.replace("-Itest", &format!("-I{top}"));
    Some(format!("{load} {} -v", patterns.join(" ")))
}

/// The one task that runs the tests. The task named `test` may run them twice, or do much else.
fn test_task(rakefile: &str) -> Option<String> {
    let names = TEST_TASK
        .captures_iter(rakefile)
        .map(|task| task.iter().skip(1).flatten().next().map_or("test", |name| name.as_str()));
    match names.collect_vec()[..] {
        [only] => Some(only.to_owned()),
        ref all if all.contains(&"test") || TASK_NAMED_TEST.is_match(rakefile) => {
            Some("test".to_owned())
        }
        _ => None,
    }
}

fn files_in<'a>(folder: SourceFolder<'a>, top: &str) -> Vec<&'a str> {
    folder.files().filter(|file| file.starts_with(top) && file.ends_with(".rb")).collect()
}

/// A pattern of the shell for the tests that are named like this one, at its depth.
fn pattern_of(file: &str) -> Option<String> {
    let name = paths::file_name(file);
    let like = ["*_test.rb", "*_spec.rb", "test_*.rb", "spec_*.rb"].into_iter().find(|like| {
        like.split_once('*')
            .is_some_and(|(start, end)| name.starts_with(start) && name.ends_with(end))
    })?;
    let (top, rest) = file.split_once('/')?;
    let is_support = name.ends_with("helper.rb") || rest.starts_with("fixtures/");
    (!is_support).then(|| format!("{top}/{}{like}", "*/".repeat(rest.matches('/').count())))
}
