//! What an installer recorded about one installed Python package.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::base::files;
use crate::sandbox::Host;

pub struct Distribution {
    pub name: String,
    pub version: String,
    /// Its `.dist-info` or `.egg-info` folder.
    pub record: PathBuf,
    /// The local folder or archive that it was installed from.
    origin: Option<PathBuf>,
    is_editable: bool,
}

/// A program that calls a function.
pub struct EntryPoint {
    pub name: String,
    pub module: String,
    pub function: String,
}

impl Distribution {
    pub fn all_in(site: &Path) -> Vec<Self> {
        files::list(site).into_iter().filter_map(Self::read).collect()
    }

    fn read(record: PathBuf) -> Option<Self> {
        let folder = files::name(&record);
        let stem = folder.strip_suffix(".dist-info").or(folder.strip_suffix(".egg-info"))?;
        if record.is_symlink() {
            return None;
        }
        let mut parts = stem.split('-');
        let (name, version) = (normalise(parts.next()?), parts.next().unwrap_or("").to_owned());
        let source = files::read(&record.join("direct_url.json")).unwrap_or_default();
        let source: Value = serde_json::from_slice(&source).unwrap_or_default();
        let origin = source["url"].as_str().and_then(|url| url.strip_prefix("file://"));
        let origin =
            origin.map(|path| OsString::from_vec(percent_decode_str(path).collect()).into());
        let is_editable = source["dir_info"]["editable"] == true;
        Some(Self { name, version, record, origin, is_editable })
    }

    /// The folder of the checkout that it was built from, relative to the checkout.
    pub fn folder_in(&self, host: &Host) -> Option<PathBuf> {
        let origin = self.origin.as_ref()?;
        // A wheel that is kept in the repository is a dependency like any other.
        let folder = host.in_checkout(origin).filter(|_| !origin.is_file())?;
        Some(folder.to_owned())
    }

    /// Takes what was built in a copy of the commit for what was built in the checkout.
    pub fn move_origin(&mut self, copy: &Path, checkout: &Path) {
        let folder = self.origin.as_ref().and_then(|origin| origin.strip_prefix(copy).ok());
        let is_archive = |path: &&Path| {
            [".whl", ".tar.gz", ".zip"].iter().any(|end| files::name(path).ends_with(end))
        };
        self.origin = folder.filter(|path| !is_archive(path)).map(|folder| checkout.join(folder));
    }

    pub fn editable_folder(&self) -> Option<&Path> {
        self.origin.as_deref().filter(|_| self.is_editable)
    }

    /// Whether it only points at the checkout, and holds no copy of any code.
    pub fn points_at(&self, host: &Host) -> bool {
        self.is_editable && self.folder_in(host).is_some()
    }

    pub fn is_compiled(&self) -> bool {
        let wheel = files::read_text(&self.record.join("WHEEL")).unwrap_or_default();
        wheel.lines().any(|line| line == "Root-Is-Purelib: false")
    }

    /// The files that it installed, as absolute paths that may hold `..`.
    pub fn files(&self) -> Vec<PathBuf> {
        let record = files::read_text(&self.record.join("RECORD")).unwrap_or_default();
        let paths = record.lines().filter_map(|row| row.rsplitn(3, ',').nth(2));
        paths.map(|path| self.record.with_file_name(path.trim_matches('"'))).collect()
    }

    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let text = files::read_text(&self.record.join("entry_points.txt")).unwrap_or_default();
        let section = text.lines().map(str::trim).skip_while(|&line| line != "[console_scripts]");
        let entries = section.skip(1).take_while(|line| !line.starts_with('['));
        let parse = |entry: &str| {
            let (name, target) = entry.split_once('=')?;
            let (module, function) = target.split('[').next()?.split_once(':')?;
            let [name, module, function] = [name, module, function].map(|s| s.trim().to_owned());
            (!name.contains('/')).then_some(EntryPoint { name, module, function })
        };
        entries.filter_map(parse).collect()
    }
}

/// The form in which two spellings of a package's name are equal.
pub fn normalise(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}
