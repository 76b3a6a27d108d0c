//! Maven: a project's suite, and the user's local repository, read-only and without its sign-ins.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use quick_xml::escape::escape;

use super::lending::{distribution_name, installation, test_classes};
use super::xml::Values;
use crate::base::{files, paths};
use crate::ecosystem::Suite;
use crate::ecosystem::build_tools::{add_program, add_to_home, link_in_home};
use crate::ecosystem::detect::SourceFolder;
use crate::ecosystem::lending::quoted;
use crate::ecosystem::tooling::{ReadFile, Runner, Selection};
use crate::sandbox::{Access, Host, PendingCommit};

pub const MANIFEST: &str = "pom.xml";
pub const RUNNER: Runner = Runner::of_junit(narrow);

/// Java takes its home from the password file. And Maven would refuse a download unless the
/// repository that it came from is still in the settings.
const OPTIONS: &str = "MAVEN_OPTS=\"-Duser.home=$HOME -XX:TieredStopAtLevel=1 \
    -Daether.enhancedLocalRepository.trackingFilename=none \
    -Daether.lrm.enhanced.trackingFilename=none $MAVEN_OPTS\"\n";

pub fn suite(folder: SourceFolder) -> Option<Suite> {
    let has_modules = Values::of(&folder.text(MANIFEST)?).first("modules/module").is_some();
    // Otherwise a failure in one module keeps those that need it from being tested.
    let flag = if has_modules { " -Dmaven.test.failure.ignore" } else { "" };
    let suite =
        folder.built_suite("${GAINSAY_MVN:-mvn} -B -q test-compile", &format!("mvn -B test{flag}"));
    Some(suite.with_junit("**/surefire-reports/TEST-*.xml"))
}

pub fn package_name(read: ReadFile) -> Option<String> {
    Values::of(&read(MANIFEST)?).first("project/artifactId").map(str::to_owned)
}

/// The folder of the user's downloads.
pub fn repository(host: &Host) -> Option<PathBuf> {
    let home = host.home.as_ref()?;
    let named = user_settings(host).first("settings/localRepository").map(|path| {
        let home = home.to_string_lossy();
        PathBuf::from(path.replace("${user.home}", &home).replace("${env.HOME}", &home))
    });
    named.unwrap_or(home.join(".m2/repository")).canonicalize().ok()
}

/// Gives the commit Maven and its settings. Unless it `borrows`, Maven downloads what it needs.
pub fn lend(commit: &mut PendingCommit<'_>, borrows: bool) -> io::Result<()> {
    add_program(commit, "gainsay-mvn", include_str!("maven.sh"))?;
    add_to_home(commit, ".mavenrc", OPTIONS)?;
    add_to_home(commit, ".m2/settings.xml", &settings(commit.host, borrows))?;
    let wrappers = commit.host.home.as_ref().map(|home| home.join(".m2/wrapper/dists"));
    if let Some(wrappers) = &wrappers {
        link_in_home(commit, ".m2/wrapper/dists", wrappers)?;
    }
    let wanted = distribution_name(commit, "maven-wrapper.properties");
    let downloaded = wanted.zip(wrappers).and_then(|(name, all)| downloaded(&all, &name));
    if let Some(maven) = downloaded.or_else(|| installation(commit.host, "mvn", "MAVEN_HOME")) {
        for part in ["bin", "boot", "lib", "conf/logging"] {
            commit.view.allow(maven.join(part));
        }
        // The installation's own settings may hold passwords.
        let program = quoted(&maven.join("bin/mvn"));
        let script = format!("#!/bin/sh\nexec {program} -gs \"$HOME/.m2/settings.xml\" \"$@\"\n");
        add_program(commit, "mvn", &script)?;
    }
    if let Some(repository) = repository(commit.host).filter(|_| borrows) {
        link_in_home(commit, ".m2/repository", &repository)?;
        hide_own_modules(commit, &repository);
        commit.notes.borrowed.push("Maven's local repository".to_owned());
    }
    Ok(())
}

/// The release that the project's wrapper has downloaded. Wrappers differ in how they file it.
fn downloaded(wrappers: &Path, name: &str) -> Option<PathBuf> {
    let places = [name, name.trim_end_matches("-bin")].map(|name| wrappers.join(name));
    let by_hash = places.iter().flat_map(|place| files::list(place));
    by_hash
        .flat_map(|folder| files::list(&folder).into_iter().chain([folder]))
        .find(|folder| folder.join("bin/mvn").is_file())
}

fn user_settings(host: &Host) -> Values {
    let file =
        host.home.as_ref().and_then(|home| home.join(".m2/settings.xml").canonicalize().ok());
    Values::of(&file.and_then(|file| files::read_text(&file)).unwrap_or_default())
}

/// Of the user's settings, only the names of repositories are kept: snapshots are filed under them.
fn settings(host: &Host, borrows: bool) -> String {
    if !borrows {
        return "<settings/>\n".to_owned();
    }
    let user = user_settings(host);
    let names = ["/mirror/id", "/repository/id", "/pluginRepository/id"].map(|it| user.all(it));
    let names = names.into_iter().flatten().unique().collect_vec();
    let list = |tag: &str| {
        let entries = names.iter().map(|&name| {
            format!("<{tag}><id>{}</id><url>https://offline.invalid</url></{tag}>", escape(name))
        });
        entries.collect::<String>()
    };
    format!(
        "<settings><offline>true</offline><profiles><profile><id>borrowed</id>\
         <repositories>{}</repositories><pluginRepositories>{}</pluginRepositories></profile>\
         </profiles><activeProfiles><activeProfile>borrowed</activeProfile></activeProfiles>\
         </settings>\n",
        list("repository"),
        list("pluginRepository")
    )
}

/// What `mvn install` has put into the repository is the checkout's code.
fn hide_own_modules(commit: &mut PendingCommit<'_>, repository: &Path) {
    for manifest in commit.files_named(&[MANIFEST]).collect_vec() {
        let pom = Values::of(&commit.read(manifest).unwrap_or_default());
        let group = pom.first("project/groupId").or(pom.first("project/parent/groupId"));
        let version = pom.first("project/version").or(pom.first("project/parent/version"));
        let Some((group, name)) = group.zip(pom.first("project/artifactId")) else { continue };
        let Some(module) = paths::confined(&format!("{}/{name}", group.replace('.', "/"))) else {
            continue;
        };
        for release in files::list(&repository.join(module)) {
            // A version that is computed may be any of those that were built here.
            let origins = files::read_text(&release.join("_remote.repositories"));
            let was_built = origins.is_some_and(|text| text.contains(">=\n"));
            if was_built || version == Some(files::name(&release)) {
                commit.view.set(release, Access::Stale);
            }
        }
    }
}

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let classes = test_classes(selection).filter(|_| command.starts_with("mvn -B test"))?;
    let only = shell_words::quote(&format!("-Dtest={}", classes.join(","))).into_owned();
    let flags = "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false";
    (!command.contains([';', '&', '|'])).then(|| format!("{command} {only} {flags}"))
}
