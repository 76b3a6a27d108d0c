//! C and C++: the options and the downloads of the user's build folder, and none of its output.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::cmake_options::{self, BuildFolder};
use super::tooling::build_folder;
use super::{cmake, meson};
use crate::base::files;
use crate::ecosystem::Suite;
use crate::ecosystem::build_tools::{
    PROGRAMS, add_options, add_program, all_build_records, link_in_home,
};
use crate::ecosystem::lending::{cores, install_roots, listed, shown};
use crate::sandbox::{
    Commits, Downloads, Fingerprint, Host, Lender, PendingCommit, Recipe, RegistrySettings,
    Toolchain, ToolchainFinder,
};

pub const LENDER: Lender = Lender {
    system_paths: &[],
    etc_prefixes: &[],
    installation_marks: &[],
    program_folders: &[PROGRAMS],
    programs: &["cc", "c++", "cmake", "meson", "pkg-config"],
    network_variables: &[],
    toolchain: Some(ToolchainFinder { find, is_found_last: false, installs_first: false }),
};

struct C;

impl Toolchain for C {
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        for folder in projects(commit, cmake::MANIFEST) {
            lend_to_cmake(commit, &folder)?;
        }
        for folder in projects(commit, meson::MANIFEST) {
            add_program(commit, "gainsay-meson", include_str!("meson.sh"))?;
            let arguments = meson::arguments(commit, &folder);
            if !arguments.is_empty() {
                commit.notes.borrowed.push("the options of the checkout's Meson build".to_owned());
            }
            add_options(commit, &folder, "meson", &arguments)?;
            meson::lend_subprojects(commit, &folder)?;
        }
        advise(commit);
        Ok(())
    }

    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        let caches = all_build_records(host, commits, cmake::MANIFEST, cmake_options::CACHE);
        let command_lines = all_build_records(host, commits, meson::MANIFEST, meson::COMMAND_LINE);
        caches.iter().chain(&command_lines).for_each(|record| fingerprint.add_contents(record));
        let subprojects = commits.folders_with(meson::MANIFEST).map(|it| it.join("subprojects"));
        for download in subprojects.flat_map(|folder| files::list(&host.checkout.join(folder))) {
            fingerprint.add_presence(&download);
        }
    }

    fn index(&self, _host: &Host) -> RegistrySettings {
        RegistrySettings::default()
    }

    fn recipes(&self, _commit: &PendingCommit<'_>, _index: &RegistrySettings) -> Vec<Recipe> {
        Vec::new()
    }
}

fn find(host: &mut Host, _downloads: Downloads) -> io::Result<Box<dyn Toolchain>> {
    host.set("GAINSAY_CMAKE", "gainsay-cmake");
    host.set("GAINSAY_MESON", "gainsay-meson");
    host.set("CMAKE_BUILD_PARALLEL_LEVEL", cores());
    Ok(Box::new(C))
}

/// The outermost folders that have this file, written as a suite's folder is.
fn projects(commit: &PendingCommit<'_>, manifest: &str) -> Vec<String> {
    let folders = install_roots(commit, manifest, &[]).into_iter();
    folders.map(|folder| folder.join("").to_string_lossy().into_owned()).collect()
}

fn lend_to_cmake(commit: &mut PendingCommit<'_>, folder: &str) -> io::Result<()> {
    add_program(commit, "gainsay-cmake", include_str!("cmake.sh"))?;
    let build = BuildFolder::find(commit, folder);
    let mut arguments = cmake_options::arguments(commit, folder, build.as_ref());
    if let Some(build) = &build {
        let place = commit.host.in_checkout(build.path()).map(shown).unwrap_or_default();
        commit.notes.borrowed.push(format!("the options of the CMake build in `{place}`"));
        for (name, sources) in build.downloads() {
            let link = format!(".gainsay/downloads/{folder}{name}");
            link_in_home(commit, &link, &sources)?;
            let lent = commit.root.join("home").join(link);
            arguments.push(format!("-DFETCHCONTENT_SOURCE_DIR_{name}={}", lent.display()));
            commit.notes.borrowed.push(format!("`{}`, as CMake fetched it", files::name(&sources)));
        }
    }
    add_options(commit, folder, "cmake", &arguments)?;

    let paths = commit.files.iter().filter_map(|file| file.strip_prefix(folder).ok()?.to_str());
    let name = build_folder(paths);
    let mut advice = format!(
        "CMake: it builds in `{folder}{name}`. If that is not there, first run `{}`.",
        Suite::in_folder(folder, &cmake::configure_and_build(name)).command
    );
    let products = build.iter().flat_map(BuildFolder::products).collect_vec();
    if products.is_empty() {
        advice += " Find its libraries with `find`.";
    } else {
        advice += &format!(" In it are, among others: {}.", listed(products));
    }
    commit.notes.advice.push(advice);
    Ok(())
}

fn advise(commit: &mut PendingCommit<'_>) {
    let has_extension = |file: &Path, extensions: &[&str]| {
        file.extension().is_some_and(|own| extensions.iter().any(|it| own == *it))
    };
    if !commit.files.iter().any(|file| has_extension(file, &["c", "cc", "cpp", "cxx"])) {
        return;
    }
    let headers =
        commit.files.iter().filter(|file| has_extension(file, &["h", "hh", "hpp", "hxx"]));
    let folders = headers.filter_map(|header| {
        let public = header.ancestors().find(|folder| folder.ends_with("include"));
        public.or(header.parent()).map(PathBuf::from)
    });
    let folders =
        folders.unique().sorted_by_key(|it| (!it.ends_with("include"), it.iter().count()));
    let folders = folders.take(12).map(|folder| shown(&folder).replace("the root", "."));
    commit.notes.versions.push("cc --version");
    commit.notes.advice.push(format!(
        "C and C++: run a built program, or compile a file in a new folder against a built \
         library, as in `cc repro/a.c -I FOLDER LIBRARY -o repro/a && repro/a`. A shared library \
         also needs `LD_LIBRARY_PATH`, and generated headers lie in the build folder, which is usually `build`. Folders with \
         headers: {}.",
        listed(folders)
    ));
}
