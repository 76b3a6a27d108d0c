//! Reads back the JUnit XML files that a run has written.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use globset::GlobSet;
use serde::{Deserialize, Serialize};

use super::paths;
use crate::base::files;
use crate::base::junit::{self, TestCase};
use crate::base::text::decode;
use crate::settings::globs;

/// The most that is read of all of one run's files.
const MAX_MIB: u64 = 32;

/// What a run's JUnit files say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestReports {
    pub cases: Vec<TestCase>,
    /// Why some of the files could not be read.
    pub problem: Option<String>,
}

/// The files that match a pattern, as they were before a run. Only what the run writes counts.
pub struct ReportWatch {
    tree: PathBuf,
    /// The folder within the tree that holds every match.
    start: PathBuf,
    pattern: GlobSet,
    before: BTreeMap<PathBuf, Version>,
}

/// No program can write a file and keep its change time.
#[derive(PartialEq)]
struct Version {
    changed: (i64, i64),
    modified: (i64, i64),
    bytes: u64,
}

impl ReportWatch {
    /// Call it when the tree is as the command will find it. With no pattern, nothing is watched.
    pub fn start(tree: &Path, pattern: Option<&str>) -> io::Result<Option<Self>> {
        let Some(pattern) = pattern else { return Ok(None) };
        let mut watch = Self {
            tree: tree.to_owned(),
            start: fixed_folder(pattern),
            pattern: globs(&[pattern.to_owned()])
                .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error.to_string()))?,
            before: BTreeMap::new(),
        };
        watch.before = watch.matches();
        Ok(Some(watch))
    }

    /// Reads the files that are new or rewritten. `stabilise` rewrites each of their texts.
    pub fn finish(self, stabilise: impl Fn(&[u8]) -> String) -> TestReports {
        let mut written = self.matches();
        written.retain(|path, version| self.before.get(path) != Some(version));
        let mut reports = TestReports::default();
        if written.values().map(|version| version.bytes).sum::<u64>() > MAX_MIB << 20 {
            reports.problem = Some(format!("its JUnit files are past the limit of {MAX_MIB} MiB"));
            return reports;
        }
        for path in written.keys() {
            let bytes = files::read(&self.tree.join(path)).ok_or("it cannot be read".to_owned());
            match bytes.and_then(|bytes| junit::parse(&decode(&bytes))) {
                Ok(cases) => reports.cases.extend(cases),
                // A folder of reports may hold logs too.
                Err(_) if path.extension().is_none_or(|extension| extension != "xml") => {}
                Err(why) => {
                    reports.problem = Some(format!("{} is no JUnit XML: {why}", path.display()))
                }
            }
        }
        reports.texts_mut().for_each(|text| *text = stabilise(text.as_bytes()));
        reports
    }

    /// The plain files that match now. No link is followed.
    fn matches(&self) -> BTreeMap<PathBuf, Version> {
        let mut found = BTreeMap::new();
        let mut folders =
            Vec::from_iter(files::beneath(&self.tree, &self.start).map(|_| self.start.clone()));
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.tree.join(&folder)).into_iter().flatten().flatten() {
                let path = folder.join(entry.file_name());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                } else if self.pattern.is_match(&path)
                    && let Some(file) = entry.metadata().ok().filter(fs::Metadata::is_file)
                {
                    let changed = (file.ctime(), file.ctime_nsec());
                    let modified = (file.mtime(), file.mtime_nsec());
                    found.insert(path, Version { changed, modified, bytes: file.len() });
                }
            }
        }
        found
    }
}

impl TestReports {
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.cases.iter_mut().flat_map(TestCase::texts_mut).chain(&mut self.problem)
    }
}

/// The folders that a pattern names before its first wildcard.
fn fixed_folder(pattern: &str) -> PathBuf {
    let fixed = pattern.trim().trim_matches('/').split(['*', '?', '[', '{', '\\']).next();
    let folder = fixed.and_then(|fixed| fixed.rsplit_once('/')).map_or("", |(folder, _)| folder);
    paths::inside_tree(folder).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(tree: &Path, path: &str, test: &str) {
        let xml = format!("<testsuite><testcase name='{test}'/></testsuite>");
        files::remove(&tree.join(path)).unwrap();
        files::create(&tree.join(path), xml, 0o644).unwrap();
    }

    fn after(tree: &Path, pattern: &str, run: impl FnOnce()) -> TestReports {
        let watch = ReportWatch::start(tree, Some(pattern)).unwrap().unwrap();
        run();
        watch.finish(|text| String::from_utf8_lossy(text).into_owned())
    }

    #[test]
    fn only_files_that_the_run_writes_count() {
        for pattern in ["out/a/*.xml", "./out/**/*.xml", "out/", "/out/a", r"out\a\*.xml"] {
            let folder = tempfile::tempdir().unwrap();
            let tree = folder.path();
            write(tree, "out/a/stale.xml", "stale");
            write(tree, "out/a/again.xml", "old");
            let reports = after(tree, pattern, || {
                write(tree, "out/a/again.xml", "again");
                write(tree, "out/a/new.xml", "new");
                write(tree, "elsewhere.xml", "elsewhere");
                fs::write(tree.join("out/a/log.txt"), "1 < 2").unwrap();
                files::link(tree.join("elsewhere.xml"), &tree.join("out/a/link.xml")).unwrap();
            });
            let names: Vec<_> = reports.cases.iter().map(|case| &case.name).collect();
            assert_eq!(names, ["again", "new"], "{pattern}");
            assert_eq!(reports.problem, None);
        }
    }

    #[test]
    fn broken_or_huge_file_is_named_as_a_problem() {
        let folder = tempfile::tempdir().unwrap();
        let (tree, file) = (folder.path(), folder.path().join("a.xml"));
        let broken = after(tree, "*.xml", || fs::write(&file, "<testsuite>").unwrap());
        assert!(broken.problem.unwrap().starts_with("a.xml is no JUnit XML"));
        let huge =
            after(tree, "*.xml", || fs::File::create(&file).unwrap().set_len(33 << 20).unwrap());
        assert!(huge.problem.unwrap().ends_with("32 MiB"));
    }
}
