//! Gradle: a project's suite, and the user's downloads, read-only. No other file of theirs is lent.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::lending::{distribution_name, installation, test_classes};
use crate::base::files;
use crate::ecosystem::Suite;
use crate::ecosystem::build_tools::{add_program, add_to_home, link_in_home};
use crate::ecosystem::detect::SourceFolder;
use crate::ecosystem::lending::quoted;
use crate::ecosystem::tooling::{Runner, Selection};
use crate::sandbox::{Host, PendingCommit};

pub const MANIFESTS: &[&str] =
    &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
pub const DOWNLOADS: &str = "caches/modules-2";
pub const RUNNER: Runner = Runner::of_junit(narrow);

const COMMAND: &str = "gradle test --continue";
const PROPERTIES: &str = "org.gradle.daemon=false\norg.gradle.caching=false\n\
    org.gradle.vfs.watch=false\norg.gradle.welcome=never\n\
    kotlin.compiler.execution.strategy=in-process\n";

pub fn suite(folder: SourceFolder) -> Suite {
    // Android and Kotlin Multiplatform have no one task that compiles the tests.
    let is_special =
        |file: &str| file.ends_with("AndroidManifest.xml") || file.contains("commonMain/");
    let suite = if folder.files().any(is_special) {
        Suite::in_folder(folder.path(), COMMAND)
    } else {
        folder.built_suite("gradle --quiet testClasses", COMMAND)
    };
    suite.with_junit("**/test-results/**/TEST-*.xml")
}

/// The user's own folder of Gradle.
pub fn user_home(host: &Host) -> Option<PathBuf> {
    let named = host.environment.get("GRADLE_USER_HOME").map(PathBuf::from);
    named.or(host.home.as_ref().map(|home| home.join(".gradle")))?.canonicalize().ok()
}

/// Gives the commit Gradle and its settings. Unless it `borrows`, Gradle downloads what it needs.
pub fn lend(commit: &mut PendingCommit<'_>, borrows: bool) -> io::Result<()> {
    add_to_home(commit, ".gradle/init.d/offline.gradle", include_str!("offline.gradle"))?;
    let mut properties = PROPERTIES.to_owned();
    let mut gradle = None;
    if let Some(home) = user_home(commit.host) {
        gradle = lend_wrapper_download(commit, &home)?;
        let jdks =
            files::list(&home.join("jdks")).into_iter().filter(|it| it.is_dir()).collect_vec();
        jdks.iter().for_each(|jdk| commit.view.allow(jdk));
        let jdks = jdks.iter().map(|jdk| jdk.display()).join(",");
        properties += &format!("org.gradle.java.installations.paths={jdks}\n");
        if borrows && home.join(DOWNLOADS).is_dir() {
            commit.view.allow(home.join(DOWNLOADS));
            commit.notes.borrowed.push("Gradle's downloads".to_owned());
        }
    }
    if let Some(gradle) = gradle.or_else(|| installation(commit.host, "gradle", "GRADLE_HOME")) {
        ["bin", "lib"].iter().for_each(|part| commit.view.allow(gradle.join(part)));
        let script = format!("#!/bin/sh\nexec {} \"$@\"\n", quoted(&gradle.join("bin/gradle")));
        add_program(commit, "gradle", &script)?;
    }
    add_to_home(commit, ".gradle/gradle.properties", &properties)
}

/// Lends the release that the project's wrapper has downloaded, and returns where it is.
fn lend_wrapper_download(
    commit: &mut PendingCommit<'_>,
    home: &Path,
) -> io::Result<Option<PathBuf>> {
    let Some(name) = distribution_name(commit, "gradle-wrapper.properties") else {
        return Ok(None);
    };
    let mut found = None;
    for by_hash in files::list(&home.join("wrapper/dists").join(&name)) {
        let mut releases = files::list(&by_hash).into_iter();
        let Some(release) = releases.find(|it| it.join("bin/gradle").is_file()) else { continue };
        // The wrapper takes a lock beside the release, so that folder has to be the run's own.
        let place = format!(".gradle/wrapper/dists/{name}/{}", files::name(&by_hash));
        link_in_home(commit, &format!("{place}/{}", files::name(&release)), &release)?;
        add_to_home(commit, format!("{place}/{name}.zip.ok"), "")?;
        found = Some(release);
    }
    Ok(found)
}

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let classes = test_classes(selection).filter(|_| command == COMMAND)?;
    let flags = classes.iter().flat_map(|&class| ["--tests", class]);
    Some(format!("{command} {}", shell_words::join(flags)))
}
