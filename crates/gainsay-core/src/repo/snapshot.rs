//! The files of the two pinned commits. Every quote is checked here, never in a folder on disk.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::sync::{Arc, Mutex, OnceLock};

use super::blobs::{Blob, Blobs};
use super::git::Repository;
use super::pin::Pinned;
use super::syntax::{Names, Outline, Skim};
use crate::domain::change::{FileChange, Side};
use crate::domain::citation::QuoteIndex;
use crate::domain::text::{Span, Text, decode};
use crate::domain::{paths, secrets};
use crate::error::Result;
use crate::parallel;

/// A text file larger than this is not read.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

pub const LINK_MODE: u32 = 0o120000;
pub const SUBMODULE_MODE: u32 = 0o160000;

pub struct Snapshot {
    pub repository: Repository,
    pub pinned: Pinned,
    base: Listing,
    head: Listing,
    /// Absent if the trusted commit is the base.
    trusted: Option<Listing>,
    blobs: Mutex<Blobs>,
    sources: Mutex<Sources>,
}

type Sources = HashMap<(Side, String), Option<Arc<Source>>>;
type Listing = BTreeMap<String, Entry>;

#[derive(Hash)]
pub(super) struct Entry {
    pub mode: u32,
    pub id: String,
    /// The path as git has it, if that is not UTF-8.
    pub odd_path: Option<Vec<u8>>,
}

/// A text file as models see it: with its secrets masked, and a link as its text.
pub struct Source {
    pub path: String,
    pub text: Text,
    quotes: OnceLock<QuoteIndex>,
    outline: OnceLock<Outline>,
}

impl Snapshot {
    pub fn open(repository: Repository, pinned: Pinned) -> Result<Self> {
        let trusted = pinned.trusted.as_ref().filter(|&trusted| *trusted != pinned.base);
        let blobs = Mutex::new(Blobs::open(&repository)?);
        let (base, head) =
            parallel::join(|| list(&repository, &pinned.base), || list(&repository, &pinned.head));
        Ok(Self {
            trusted: trusted.map(|commit| list(&repository, commit)).transpose()?,
            base: base?,
            head: head?,
            blobs,
            sources: Mutex::default(),
            repository,
            pinned,
        })
    }

    /// Every tracked path, in order.
    pub fn paths(&self, side: Side) -> impl Iterator<Item = &str> {
        self.listing(side).keys().map(String::as_str)
    }

    pub fn has(&self, side: Side, path: &str) -> bool {
        self.listing(side).contains_key(path)
    }

    /// A file for models and citations, or nothing if it is missing, binary or too large.
    pub fn source(&self, side: Side, path: &str) -> Result<Option<Arc<Source>>> {
        let key = (side, path.to_owned());
        if let Some(known) = self.sources.lock().expect("no holder panics").get(&key) {
            return Ok(known.clone());
        }
        Ok(self.remember(side, path, self.unmasked(side, path)?.as_deref()))
    }

    /// Makes a file's source from its unmasked text, so that git is not asked for it again.
    pub(super) fn remember(
        &self,
        side: Side,
        path: &str,
        text: Option<&str>,
    ) -> Option<Arc<Source>> {
        let source = text.map(|text| Arc::new(Source::new(path, text)));
        let mut sources = self.sources.lock().expect("no holder panics");
        sources.entry((side, path.to_owned())).or_insert(source).clone()
    }

    /// One side of a changed file. It is empty if the file has no text there.
    pub fn side_of(&self, file: &FileChange, side: Side) -> Result<Arc<Source>> {
        let source = file.path_on(side).map(|path| self.source(side, path)).transpose()?.flatten();
        Ok(source.unwrap_or_else(|| Source::new(&file.path, "").into()))
    }

    /// A text file with its secrets. It must not reach a prompt or a report.
    pub fn unmasked(&self, side: Side, path: &str) -> Result<Option<String>> {
        self.text_in(self.listing(side), path)
    }

    /// The exact contents of a regular file that is within the size limit.
    pub fn bytes(&self, side: Side, path: &str) -> Result<Option<Vec<u8>>> {
        let blob = self.regular(side, path).map(|it| self.blob(&it.id));
        Ok(blob.transpose()?.filter(|it| it.size <= MAX_FILE_BYTES).map(|it| it.bytes))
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

    /// A text file of the commit that settings and rules come from, which the change cannot edit.
    pub fn trusted_file(&self, path: &str) -> Result<Option<String>> {
        self.text_in(self.trusted.as_ref().unwrap_or(&self.base), path)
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
        let search = "grep -z -l -I -F --no-color --no-textconv --no-recurse-submodules -f -";
        let search = self.repository.git(search.split(' ').chain([manner, commit, "--"]));
        let found = search.input(texts.join("\n")).answer()?.unwrap_or_default();
        let paths = found.split('\0').filter_map(|hit| Some(hit.split_once(':')?.1.to_owned()));
        Ok(paths.collect())
    }

    fn regular(&self, side: Side, path: &str) -> Option<&Entry> {
        self.listing(side).get(path).filter(|it| !matches!(it.mode, LINK_MODE | SUBMODULE_MODE))
    }

    fn text_in(&self, listing: &Listing, path: &str) -> Result<Option<String>> {
        let Some(entry) = listing.get(path).filter(|entry| entry.mode != SUBMODULE_MODE) else {
            return Ok(None);
        };
        let blob = self.blob(&entry.id)?;
        Ok((blob.size <= MAX_FILE_BYTES).then(|| as_text(path, &blob.bytes)).flatten())
    }

    pub(super) fn listing(&self, side: Side) -> &Listing {
        match side {
            Side::Base => &self.base,
            Side::Head => &self.head,
        }
    }

    pub(super) fn blob(&self, id: &str) -> Result<Blob> {
        self.blobs.lock().expect("no holder panics").read(id, MAX_FILE_BYTES)
    }
}

impl Source {
    pub fn new(path: &str, unmasked: &str) -> Self {
        let text = Text::new(secrets::mask_file(path, unmasked));
        Self { path: path.to_owned(), text, quotes: OnceLock::new(), outline: OnceLock::new() }
    }

    pub fn find_quote(&self, quote: &str, near: u32) -> Option<Span> {
        self.quotes.get_or_init(|| QuoteIndex::new(&self.text)).find(quote, near)
    }

    /// The lines on which its code names one of `names`. One parse serves the outline too.
    pub fn uses<'a>(&self, names: &Names<'a>) -> Vec<(&'a str, u32)> {
        let Some(skim) = Skim::of(&self.path, &self.text, Some(names)) else { return Vec::new() };
        self.outline.get_or_init(|| Outline::from_skim(&skim));
        skim.uses(names)
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(&self.path, &self.text))
    }
}

/// A file's text, unless it is binary. A stray zero byte does not excuse code from review.
pub(super) fn as_text(path: &str, bytes: &[u8]) -> Option<String> {
    let text = decode(bytes);
    let is_code = paths::is_source(path) || text.starts_with("#!");
    (is_code || !text.contains('\0')).then(|| text.into_owned())
}

fn list(repository: &Repository, commit: &str) -> Result<Listing> {
    let listing = repository.git(["ls-tree", "-r", "-z", "--full-tree", commit]).bytes()?;
    let entries = listing.split(|&byte| byte == 0).filter_map(|record| {
        let tab = record.iter().position(|&byte| byte == b'\t')?;
        let mut fields = str::from_utf8(&record[..tab]).ok()?.split(' ');
        let (mode, id) = (u32::from_str_radix(fields.next()?, 8).ok()?, fields.nth(1)?.to_owned());
        let path = &record[tab + 1..];
        let odd_path = str::from_utf8(path).is_err().then(|| path.to_vec());
        Some((path_name(path), Entry { mode, id, odd_path }))
    });
    Ok(entries.collect())
}

/// A path's name in prompts and reports. Two paths that are not UTF-8 stay different.
pub(super) fn path_name(path: &[u8]) -> String {
    str::from_utf8(path).map_or_else(|_| path.escape_ascii().to_string(), str::to_owned)
}
