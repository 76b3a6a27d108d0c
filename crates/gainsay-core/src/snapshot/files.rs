//! The files of the two pinned commits. Every quote is checked here, never in a folder on disk.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::sync::{Arc, Mutex, OnceLock};

use super::masking::{self, Traces};
use super::notebook::{Notebook, Script};
use crate::base::encoding::{decode, decode_strictly};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::base::secrets::{KnownSecrets, untagged};
use crate::base::text::{Span, Text};
use crate::domain::change::{FileChange, Side};
use crate::domain::citation::QuoteIndex;
use crate::ecosystem::{self, Language};
use crate::git::blobs::{Blob, Blobs};
use crate::git::path_name;
use crate::git::pin::Pinned;
use crate::git::repository::Repository;
use crate::syntax::{Names, Outline};

/// A text file larger than this is not read.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

pub const LINK_MODE: u32 = 0o120000;
pub const SUBMODULE_MODE: u32 = 0o160000;

/// The files of a base and a head commit.
pub struct Snapshot {
    pub repository: Repository,
    pub pinned: Pinned,
    base: Listing,
    head: Listing,
    /// The files of the trusted commit, unless that is the base.
    trusted: Option<Listing>,
    /// No rayon call is made under these locks: a thread that waits for one runs other jobs.
    blobs: Mutex<Blobs>,
    sources: Mutex<Sources>,
    /// The values of the credential files, which are masked wherever they stand.
    pub(super) secrets: KnownSecrets,
    pub(super) traces: Mutex<HashMap<(Side, String), Traces>>,
    /// In a masked copy, the files that differ from those of the commits.
    pub(super) masked_paths: Option<BTreeSet<String>>,
}

type Sources = HashMap<(Side, String), Option<Arc<Source>>>;
pub(super) type Listing = BTreeMap<String, TreeEntry>;

#[derive(Hash)]
pub(super) struct TreeEntry {
    pub mode: u32,
    pub id: String,
    /// The path as git has it, if that is not UTF-8.
    pub raw_path: Option<Vec<u8>>,
}

impl TreeEntry {
    /// The path of the entry that has this name.
    pub fn path<'a>(&'a self, name: &'a str) -> &'a [u8] {
        self.raw_path.as_deref().unwrap_or(name.as_bytes())
    }
}

/// A text file as models see it: with its secrets masked, a link as its text, a submodule as
/// its commit, and a notebook as its code.
pub struct Source {
    pub path: String,
    pub text: Text,
    /// A notebook's code, without the blank lines that stand for the rest of it in `text`.
    pub script: Option<Script>,
    quotes: OnceLock<QuoteIndex>,
    outline: OnceLock<Outline>,
}

impl Snapshot {
    pub fn open(repository: Repository, pinned: Pinned) -> Result<Self> {
        let trusted = pinned.trusted.as_ref().filter(|&trusted| *trusted != pinned.base);
        let blobs = Mutex::new(Blobs::open(&repository)?);
        let (base, head) =
            rayon::join(|| list(&repository, &pinned.base), || list(&repository, &pinned.head));
        let snapshot = Self {
            trusted: trusted.map(|commit| list(&repository, commit)).transpose()?,
            base: base?,
            head: head?,
            blobs,
            sources: Mutex::default(),
            secrets: KnownSecrets::default(),
            traces: Mutex::default(),
            masked_paths: None,
            repository,
            pinned,
        };
        Ok(Self { secrets: snapshot.secrets_of_credential_files()?, ..snapshot })
    }

    /// Every tracked path, in order.
    pub fn paths(&self, side: Side) -> impl Iterator<Item = &str> {
        self.listing(side).keys().map(String::as_str)
    }

    pub fn has(&self, side: Side, path: &str) -> bool {
        self.listing(side).contains_key(path)
    }

    /// Whether the sides differ in a folder, whose name ends with a slash.
    pub fn differs_within(&self, folder: &str) -> bool {
        let [base, head] = [&self.base, &self.head].map(|listing| {
            let inside =
                listing.range(folder.to_owned()..).take_while(|it| it.0.starts_with(folder));
            inside.map(|(path, entry)| (path, entry.mode, &entry.id))
        });
        base.ne(head)
    }

    pub fn is_executable(&self, side: Side, path: &str) -> bool {
        self.regular(side, path).is_some_and(|entry| entry.mode & 0o111 != 0)
    }

    /// A file for models and citations, or nothing if it is missing, binary or too large.
    pub fn source(&self, side: Side, path: &str) -> Result<Option<Arc<Source>>> {
        let key = (side, path.to_owned());
        if let Some(known) = self.sources.lock().expect("no holder panics").get(&key) {
            return Ok(known.clone());
        }
        let text = match self.listing(side).get(path) {
            Some(entry) if entry.mode == SUBMODULE_MODE => Some(submodule_text(&entry.id)),
            _ => self.unmasked(side, path)?,
        };
        Ok(self.remember(side, path, text.as_deref()))
    }

    /// Makes a file's source from its unmasked text, so that git is not asked for it again.
    pub(super) fn remember(
        &self,
        side: Side,
        path: &str,
        text: Option<&str>,
    ) -> Option<Arc<Source>> {
        let source = text.map(|text| Arc::new(self.source_of(path, text)));
        let mut sources = self.sources.lock().expect("no holder panics");
        sources.entry((side, path.to_owned())).or_insert(source).clone()
    }

    /// The source that a file would have with this unmasked text.
    pub fn source_of(&self, path: &str, unmasked: &str) -> Source {
        Source::of_masked(path, self.masked(path, unmasked))
    }

    /// One side of a changed file. It is empty if the file has no text there.
    pub fn side_of(&self, file: &FileChange, side: Side) -> Result<Arc<Source>> {
        let source = file.path_on(side).map(|path| self.source(side, path)).transpose()?.flatten();
        Ok(source.unwrap_or_else(|| Source::new(&file.path, "").into()))
    }

    /// A text file with its secrets. It must not reach a prompt or a report.
    pub fn unmasked(&self, side: Side, path: &str) -> Result<Option<String>> {
        let entry = self.listing(side).get(path);
        let Some(entry) = entry.filter(|entry| entry.mode != SUBMODULE_MODE) else {
            return Ok(None);
        };
        let blob = self.blob(&entry.id)?;
        let bytes = (blob.size <= MAX_FILE_BYTES).then(|| self.own_version(path, blob.bytes));
        Ok(bytes.and_then(|bytes| as_text(path, &bytes)))
    }

    /// The exact contents of a regular file that is within the size limit.
    pub fn bytes(&self, side: Side, path: &str) -> Result<Option<Vec<u8>>> {
        let blob = self.regular(side, path).map(|entry| self.blob(&entry.id));
        let blob = blob.transpose()?.filter(|blob| blob.size <= MAX_FILE_BYTES);
        Ok(blob.map(|blob| self.own_version(path, blob.bytes)))
    }

    /// Reads a regular file of any size, with its secrets.
    pub fn stream<T>(
        &self,
        side: Side,
        path: &str,
        read: impl FnOnce(&mut dyn Read) -> T,
    ) -> Result<Option<T>> {
        let entry = self.regular(side, path);
        entry.map(|entry| Blobs::open(&self.repository)?.stream(&entry.id, read)).transpose()
    }

    pub fn larger_than(&self, side: Side, bytes: u64) -> Result<Vec<String>> {
        let list = ["ls-tree", "-r", "-l", "-z", "--full-tree", self.pinned.commit(side)];
        let listing = self.repository.git(list).text()?;
        let large = listing.split('\0').filter_map(|record| {
            let (fields, path) = record.split_once('\t')?;
            (fields.rsplit(' ').next()?.parse::<u64>().ok()? > bytes).then(|| path.to_owned())
        });
        Ok(large.collect())
    }

    /// A file that was written for gainsay. One that cannot be read in full is an error.
    pub fn trusted_file(&self, path: &str) -> Result<Option<String>> {
        let decode = |bytes: Vec<u8>| decode_strictly(&bytes, format!("{path} of the base commit"));
        self.trusted_bytes(path)?.map(decode).transpose()
    }

    /// A file of the commit that settings and rules come from, which the change cannot edit.
    pub fn trusted_bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let entry = self.trusted.as_ref().unwrap_or(&self.base).get(path);
        let Some(entry) = entry.filter(|entry| entry.mode != SUBMODULE_MODE) else {
            return Ok(None);
        };
        let blob = self.blob(&entry.id)?;
        if blob.size > MAX_FILE_BYTES {
            let megabytes = MAX_FILE_BYTES >> 20;
            let why = format!("{path} of the base commit is past the limit of {megabytes} MiB");
            return Err(Error::input(why));
        }
        Ok(Some(blob.bytes))
    }

    pub fn trusted_paths(&self) -> impl Iterator<Item = &str> {
        self.trusted.as_ref().unwrap_or(&self.base).keys().map(String::as_str)
    }

    /// The files in which one of these words stands as a whole word. It is one search.
    pub fn files_with_words(&self, side: Side, words: &[&str]) -> Result<Vec<String>> {
        self.files_with(side, "--word-regexp", words)
    }

    /// The files that hold a text, in any case. It may stand in a part that is masked.
    pub fn files_with_text(&self, side: Side, text: &str) -> Result<Vec<String>> {
        self.files_with(side, "--ignore-case", &[text])
    }

    /// Those of some regular files whose contents pass a test.
    ///
    /// For many words this is the faster search, as git goes through a file once for each.
    pub fn files_where<'a>(
        &self,
        side: Side,
        paths: impl IntoIterator<Item = &'a str>,
        test: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<&'a str>> {
        let files = paths.into_iter().filter_map(|path| Some((path, self.regular(side, path)?)));
        let (paths, entries): (Vec<_>, Vec<_>) = files.unzip();
        let mut passed = Vec::new();
        let ids = entries.iter().map(|entry| entry.id.as_str());
        Blobs::open(&self.repository)?.read_all(ids, MAX_FILE_BYTES, |index, blob| {
            passed.extend(test(&blob.bytes).then_some(paths[index]));
            Ok(())
        })?;
        Ok(passed)
    }

    fn files_with(&self, side: Side, manner: &str, texts: &[&str]) -> Result<Vec<String>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let commit = self.pinned.commit(side);
        // With `-I`, an attribute could make git pass over any file as binary.
        let search = "grep -z -l --text -F --no-color --no-textconv --no-recurse-submodules -f -";
        let search = self.repository.git(search.split(' ').chain([manner, commit, "--"]));
        let found = search.input(texts.join("\n")).answer()?.unwrap_or_default();
        let paths = found.split('\0').filter_map(|hit| Some(hit.split_once(':')?.1.to_owned()));
        let is_text = |path: &String| {
            paths::is_source(path) || self.unmasked(side, path).is_ok_and(|text| text.is_some())
        };
        Ok(paths.filter(is_text).collect())
    }

    fn regular(&self, side: Side, path: &str) -> Option<&TreeEntry> {
        self.listing(side)
            .get(path)
            .filter(|entry| !matches!(entry.mode, LINK_MODE | SUBMODULE_MODE))
    }

    pub(super) fn listing(&self, side: Side) -> &Listing {
        match side {
            Side::Base => &self.base,
            Side::Head => &self.head,
        }
    }

    pub(super) fn blob(&self, id: &str) -> Result<Blob> {
        if let Some(credentials) = self.credentials_behind(id) {
            return Ok(credentials);
        }
        self.blobs.lock().expect("no holder panics").read(id, MAX_FILE_BYTES)
    }
}

impl Source {
    /// A text that belongs to no commit.
    pub fn new(path: &str, unmasked: &str) -> Self {
        Self::of_masked(path, masking::shown(path, unmasked, &KnownSecrets::default()))
    }

    fn of_masked(path: &str, text: String) -> Self {
        let script = Notebook::parse(path, &text).map(|notebook| notebook.script());
        let text = Text::new(script.as_ref().map_or(text, Script::in_place));
        let (quotes, outline) = Default::default();
        Self { path: path.to_owned(), text, script, quotes, outline }
    }

    pub fn find_quote(&self, quote: &str, near: u32) -> Option<Span> {
        // A model may copy a placeholder's tag wrongly, or see another tag in a reproduction.
        let index = || QuoteIndex::new(&Text::new(untagged(self.text.as_str())));
        self.quotes.get_or_init(index).find(&untagged(quote), near)
    }

    /// The lines on which its code names one of `names`.
    pub fn uses<'a>(&self, names: &Names<'a>) -> Vec<(&'a str, u32)> {
        let Some(language) = Language::of(&self.path) else { return Vec::new() };
        names.uses(&language.grammar, self.text.as_str())
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| ecosystem::outline(&self.path, &self.text))
    }
}

/// A file's text, unless it is binary. A stray zero byte does not excuse code from review.
pub(super) fn as_text(path: &str, bytes: &[u8]) -> Option<String> {
    let is_marked = encoding_rs::Encoding::for_bom(bytes).is_some();
    let is_code = paths::is_source(path) || bytes.starts_with(b"#!");
    let text = (is_code || is_marked || !bytes.contains(&0)).then(|| decode(bytes))?;
    (is_code || text.starts_with("#!") || !text.contains('\0')).then(|| text.into_owned())
}

/// The line that stands for a submodule in git's own diffs, and so on a forge.
pub(super) fn submodule_text(commit: &str) -> String {
    format!("Subproject commit {commit}\n")
}

pub(super) fn list(repository: &Repository, commit: &str) -> Result<Listing> {
    let listing = repository.git(["ls-tree", "-r", "-z", "--full-tree", commit]).bytes()?;
    let entries = listing.split(|&byte| byte == 0).filter_map(|record| {
        let tab = record.iter().position(|&byte| byte == b'\t')?;
        let mut fields = str::from_utf8(&record[..tab]).ok()?.split(' ');
        let (mode, id) = (u32::from_str_radix(fields.next()?, 8).ok()?, fields.nth(1)?.to_owned());
        let path = &record[tab + 1..];
        let raw_path = str::from_utf8(path).is_err().then(|| path.to_vec());
        Some((path_name(path), TreeEntry { mode, id, raw_path }))
    });
    Ok(entries.collect())
}
