//! Meson: how a project is built and tested, and with which options.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::tooling::build_folder;
use crate::base::text::pattern;
use crate::base::{files, paths};
use crate::ecosystem::Suite;
use crate::ecosystem::build_tools::{build_records, is_credential, link_in_tree};
use crate::ecosystem::detect::SourceFolder;
use crate::ecosystem::tooling::{Runner, Selection};
use crate::sandbox::PendingCommit;

pub const MANIFEST: &str = "meson.build";
/// Where a build folder lists the options that the user gave.
pub const COMMAND_LINE: &str = "meson-private/cmd_line.txt";

pub const RUNNER: Runner = Runner::of_junit(narrow);

pub static ADDS_A_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*test\s*\("));

pub fn configure_and_build(build: &str) -> String {
    format!("${{GAINSAY_MESON:-meson}} setup {build} && meson compile -C {build}")
}

pub fn suite(folder: SourceFolder) -> Option<Suite> {
    let scripts = folder.files().filter(|file| paths::file_name(file) == MANIFEST);
    scripts.filter_map(|file| folder.text(file)).find(|text| ADDS_A_TEST.is_match(text))?;
    let build = build_folder(folder.files());
    let command = format!("meson test -C {build} --print-errorlogs");
    let suite = folder.built_suite(&configure_and_build(build), &command);
    Some(suite.with_junit(&format!("{build}/meson-logs/*.junit.xml")))
}

/// The options that the user gave the checkout's newest build folder.
pub fn arguments(commit: &PendingCommit<'_>, folder: &str) -> Vec<String> {
    let records = build_records(commit, folder, COMMAND_LINE);
    let record = records.first().and_then(|file| files::read_text(file)).unwrap_or_default();
    let options = record.lines().skip_while(|line| *line != "[options]").skip(1);
    let options = options.map_while(|line| line.split_once(" = "));
    let options = options.filter(|(name, _)| !is_credential(name));
    options.map(|(name, value)| format!("-D{name}={value}")).collect()
}

/// Lends the subprojects that Meson has downloaded into the checkout.
pub fn lend_subprojects(commit: &mut PendingCommit<'_>, folder: &str) -> io::Result<()> {
    let place = Path::new(folder).join("subprojects");
    let Some(downloads) = files::beneath(&commit.host.checkout, &place) else { return Ok(()) };
    let is_wrapped = |file: &&std::path::PathBuf| {
        file.starts_with(&place) && file.extension().is_some_and(|it| it == "wrap")
    };
    for wrap in commit.files.iter().filter(is_wrapped) {
        let text = commit.read(wrap).unwrap_or_default();
        let settings = text.lines().filter_map(|line| line.split_once('='));
        let named = settings.into_iter().find(|(key, _)| key.trim() == "directory");
        let name = named.map_or(files::name(wrap).trim_end_matches(".wrap"), |(_, it)| it.trim());
        let found = files::list(&downloads).into_iter().find(|it| files::name(it) == name);
        let Some(sources) = found.filter(|it| files::is_folder(it)) else { continue };
        if files::is_absent(&commit.tree.join(&place).join(name)) {
            commit.view.allow(&sources);
            link_in_tree(commit, &place.join(name), &sources)?;
            commit
                .notes
                .borrowed
                .push(format!("`{}`, from the checkout", place.join(name).display()));
        }
    }
    Ok(())
}

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let Selection::Test(test) = selection else { return None };
    let name = test.name.split_once(" / ").map_or(&*test.name, |(_, name)| name);
    let is_plain = command.starts_with("meson test") && command.ends_with("--print-errorlogs");
    is_plain.then(|| format!("{command} {}", shell_words::quote(name)))
}
