//! Java and Kotlin: the user's JDK, and the downloads of Maven and Gradle.

use std::io;
use std::path::{Path, PathBuf};

use super::{gradle, maven};
use crate::base::{files, paths};
use crate::ecosystem::build_tools::PROGRAMS;
use crate::ecosystem::tooling::Selection;
use crate::sandbox::{
    Commits, Downloads, Fingerprint, Host, Lender, PendingCommit, Recipe, RegistrySettings,
    Toolchain, ToolchainFinder,
};

pub const LENDER: Lender = Lender {
    system_paths: &["/etc/maven/m2.conf", "/etc/maven/logging", "/Library/Java"],
    etc_prefixes: &["java"],
    installation_marks: &["lib/jrt-fs.jar", "lib/kotlin-compiler.jar"],
    program_folders: &[PROGRAMS],
    programs: &["java", "javac", "kotlinc"],
    network_variables: &[],
    toolchain: Some(ToolchainFinder { find, is_found_last: false, installs_first: false }),
};

struct Java {
    /// Neither tool can install from a lock file alone, so `--install` borrows too.
    borrows: bool,
}

impl Toolchain for Java {
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        let has_maven = commit.files_named(&[maven::MANIFEST]).next().is_some();
        let has_gradle = commit.files_named(gradle::MANIFESTS).next().is_some();
        // A build with Gradle may name Maven's repository too.
        if has_maven || has_gradle && names_maven_repository(commit) {
            maven::lend(commit, self.borrows)?;
        }
        if has_gradle {
            gradle::lend(commit, self.borrows)?;
        }
        if has_maven || has_gradle {
            advise(commit, has_maven);
        }
        Ok(())
    }

    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        let has = |name: &&str| commits.folders_with(name).next().is_some();
        if let Some(repository) = maven::repository(host).filter(|_| has(&maven::MANIFEST)) {
            fingerprint.add_folder(&repository, &[]);
        }
        if let Some(home) = gradle::user_home(host).filter(|_| gradle::MANIFESTS.iter().any(has)) {
            fingerprint.add_folder(&home.join(gradle::DOWNLOADS).join("files-2.1"), &[]);
            files::list(&home.join("wrapper/dists"))
                .iter()
                .for_each(|it| fingerprint.add_presence(it));
        }
    }

    fn index(&self, _host: &Host) -> RegistrySettings {
        RegistrySettings::default()
    }

    fn recipes(&self, _commit: &PendingCommit<'_>, _index: &RegistrySettings) -> Vec<Recipe> {
        Vec::new()
    }
}

fn find(host: &mut Host, downloads: Downloads) -> io::Result<Box<dyn Toolchain>> {
    let borrows = downloads != Downloads::BySetup;
    let jdk = installation(host, "javac", "JAVA_HOME").filter(|jdk| jdk.join("release").is_file());
    let named = named_installation(host, "java", "JAVA_HOME");
    for jdk in jdk.iter().chain(&named) {
        for part in ["bin", "conf", "include", "jmods", "jre", "lib", "release"] {
            host.allow_part(jdk, part);
        }
    }
    if let Some(jdk) = named.or(jdk) {
        host.set("JAVA_HOME", jdk);
    }
    host.set("GAINSAY_MVN", "gainsay-mvn");
    host.set_inside("GRADLE_USER_HOME", "home/.gradle");
    if let Some(home) = gradle::user_home(host).filter(|_| borrows) {
        host.set("GRADLE_RO_DEP_CACHE", home.join("caches"));
    }
    Ok(Box::new(Java { borrows }))
}

/// The folder that holds a program of the user's in its `bin`, and libraries in its `lib`.
pub fn installation(host: &Host, program: &str, variable: &str) -> Option<PathBuf> {
    let programs = host.programs(program).into_iter().filter_map(|it| it.canonicalize().ok());
    let mut folders = programs.filter_map(|real| Some(real.parent()?.parent()?.to_owned()));
    let on_path = folders.find(|folder| holds_only(host, folder, program));
    on_path.or_else(|| named_installation(host, program, variable))
}

fn named_installation(host: &Host, program: &str, variable: &str) -> Option<PathBuf> {
    let folder = Path::new(host.environment.get(variable)?).canonicalize().ok()?;
    holds_only(host, &folder, program).then_some(folder)
}

/// A folder such as `~/.local` has a `bin` and a `lib` too, but no archive of Java in the latter.
fn holds_only(host: &Host, folder: &Path, program: &str) -> bool {
    let is_archive = |file: &PathBuf| file.extension().is_some_and(|it| it == "jar");
    host.in_checkout(folder).is_none()
        && folder.join("bin").join(program).is_file()
        && files::list(&folder.join("lib")).iter().any(is_archive)
}

/// The release that a wrapper's settings ask for, such as `gradle-8.5-bin`.
pub fn distribution_name(commit: &PendingCommit<'_>, settings: &str) -> Option<String> {
    let file = commit.files_named(&[settings]).min_by_key(|file| file.iter().count())?;
    let text = commit.read(file)?;
    let address = text.lines().find_map(|line| line.trim().strip_prefix("distributionUrl"))?;
    let name = address.rsplit('/').next()?.strip_suffix(".zip")?;
    name.starts_with(char::is_alphanumeric).then(|| name.to_owned())
}

/// The classes that hold the selected tests.
pub fn test_classes<'a>(selection: Selection<'a>) -> Option<Vec<&'a str>> {
    let class = |file: &&'a str| {
        let name = paths::file_name(file);
        name.strip_suffix(".java").or(name.strip_suffix(".kt"))
    };
    match selection {
        Selection::Files(files) => files.iter().map(class).collect(),
        Selection::Test(test) => (!test.group.is_empty()).then(|| vec![test.group.as_str()]),
    }
}

fn names_maven_repository(commit: &PendingCommit<'_>) -> bool {
    let mut scripts = commit.files_named(gradle::MANIFESTS).filter_map(|file| commit.read(file));
    scripts.any(|script| script.contains("mavenLocal"))
}

fn advise(commit: &mut PendingCommit<'_>, has_maven: bool) {
    let (classes, test) = if has_maven {
        ("target/classes", "mvn -B -q test -Dtest=Name -Dsurefire.failIfNoSpecifiedTests=false")
    } else {
        ("build/classes/java/main", "gradle test --tests Name")
    };
    commit.notes.versions.push("java --version");
    commit.notes.advice.push(format!(
        "Java: a built module's classes are in its `{classes}`. The quickest way to call them is \
         a file with a `main`, run as `java -cp {classes} Repro.java`. If that needs other \
         libraries, Kotlin or package-private code, add a test beside the others and run `{test}`. \
         Use only libraries that the project already has."
    ));
}
