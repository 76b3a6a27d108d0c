//! Works out the change: git lists the files, and the lines are compared here, where no setting
//! or attribute has a say.

use std::collections::HashSet;
use std::iter::zip;

use globset::GlobSet;

use super::freeze::ScratchIndex;
use super::snapshot::{MAX_FILE_BYTES, SUBMODULE_MODE, Snapshot, as_text, path_name};
use crate::domain::change::{Action, Change, FileChange, Hunk, Side, Treatment};
use crate::domain::paths;
use crate::domain::text::decode;
use crate::error::{Error, Result};

pub const MAX_CHANGED_LINES: usize = 200_000;
pub const MAX_CHANGED_BYTES: usize = 64 << 20;

/// A line of `git diff-tree --raw`. A mode of 0 means that the file is not on that side.
struct Record {
    path: String,
    action: Action,
    modes: [u32; 2],
    ids: [String; 2],
}

impl Snapshot {
    /// The change, unless it is past the limits.
    pub fn change(&self, excluded: &GlobSet) -> Result<Change> {
        self.change_without(&|path| excluded.is_match(path))
    }

    /// The change, with lines compared only in these files.
    pub fn change_of(&self, paths: &HashSet<&str>) -> Result<Change> {
        self.change_without(&|path| !paths.contains(path))
    }

    fn change_without(&self, excluded: &dyn Fn(&str) -> bool) -> Result<Change> {
        let records = self.records()?;
        let generated = self.marked_generated(&records)?;
        let (mut lines, mut bytes) = (0, 0);
        let mut files = Vec::new();
        for record in records {
            let (mut treatment, mut hunks) =
                (self.treatment(&record, excluded, &generated), vec![]);
            if treatment == Treatment::Read {
                match self.texts(&record)? {
                    Ok([base, head]) => {
                        hunks = Hunk::between(&base, &head);
                        for length in changed_lengths(&hunks, Side::Base, &base)
                            .chain(changed_lengths(&hunks, Side::Head, &head))
                        {
                            (lines, bytes) = (lines + 1, bytes + length);
                        }
                    }
                    Err(instead) => treatment = instead,
                }
            }
            if lines > MAX_CHANGED_LINES || bytes > MAX_CHANGED_BYTES {
                return Err(too_large());
            }
            let Record { path, action, modes: [old, new], .. } = record;
            let modes = (old != new && old != 0 && new != 0).then_some((old, new));
            files.push(FileChange { path, action, modes, treatment, hunks });
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Change { files })
    }

    fn records(&self) -> Result<Vec<Record>> {
        let command = "diff-tree -r -z --raw --no-abbrev --find-renames -l1000 --no-ext-diff \
            --no-textconv --ignore-submodules=none -O/dev/null";
        let sides = [self.pinned.base.as_str(), &self.pinned.head, "--"];
        let args = command.split(' ').chain(sides).chain(self.pinned.scope.as_deref());
        let output = self.repository.git(args).bytes()?;
        let mut fields = output.split(|&byte| byte == 0).map(path_name);
        Ok(std::iter::from_fn(|| Record::parse(&mut fields)).collect())
    }

    /// What the names and the base's attributes decide, before any content is read.
    fn treatment(
        &self,
        record: &Record,
        excluded: &dyn Fn(&str) -> bool,
        generated: &HashSet<String>,
    ) -> Treatment {
        let skip = |reason: &str| Treatment::Skip(reason.to_owned());
        if record.modes.iter().all(|&mode| mode == SUBMODULE_MODE || mode == 0) {
            let [from, to] = record.ids.each_ref().map(|id| &id[..7]);
            skip(&format!("a submodule, moved from {from} to {to}"))
        } else if record.names().all(excluded) {
            skip("excluded by the settings")
        } else if record.names().all(paths::is_lock_file) {
            skip("a lock file")
        } else if record.names().any(paths::is_credential_file) && !paths::is_source(&record.path) {
            skip("a credential file, which no model is shown")
        } else if record.names().all(|path| generated.contains(path)) {
            skip("generated, says the base's .gitattributes")
        } else {
            Treatment::Read
        }
    }

    /// The file on both sides, or what to do with it instead of comparing them.
    fn texts(&self, record: &Record) -> Result<Result<[Vec<u8>; 2], Treatment>> {
        let mut texts = [None, None];
        for (index, (side, name)) in zip([Side::Base, Side::Head], record.names()).enumerate() {
            if matches!(record.modes[index], 0 | SUBMODULE_MODE) {
                continue;
            }
            let blob = self.blob(&record.ids[index])?;
            // As text, two bytes that are not UTF-8 would be one and the same.
            let has_mark = encoding_rs::Encoding::for_bom(&blob.bytes).is_some();
            let text = as_text(name, &blob.bytes);
            if blob.size <= MAX_FILE_BYTES {
                self.remember(side, name, text.as_deref());
            }
            texts[index] = text.map(|text| if has_mark { text.into_bytes() } else { blob.bytes });
            if texts[index].is_some() && blob.size > MAX_FILE_BYTES {
                let reason = format!("larger than {} MiB", MAX_FILE_BYTES >> 20);
                return Ok(Err(Treatment::Unreadable(reason)));
            }
        }
        let in_place = record.action == Action::Modified || record.action == Action::Deleted;
        Ok(match texts {
            [None, None] => Err(Treatment::Skip("binary".into())),
            [Some(_), None] if record.modes[1] != 0 && record.modes[1] != SUBMODULE_MODE => {
                Err(Treatment::Unreadable("it was text, and now has zero bytes in it".into()))
            }
            [Some(base), _] if in_place && declares_itself_generated(&decode(&base)) => {
                Err(Treatment::Skip("generated, says its header on the base".into()))
            }
            texts => Ok(texts.map(Option::unwrap_or_default)),
        })
    }

    /// The changed paths that the trusted commit's attributes call generated.
    fn marked_generated(&self, records: &[Record]) -> Result<HashSet<String>> {
        let Some(commit) = &self.pinned.trusted else { return Ok(HashSet::new()) };
        let mut marks_any = false;
        for path in self.trusted_paths().filter(|path| paths::file_name(path) == ".gitattributes") {
            marks_any |=
                self.trusted_file(path)?.is_some_and(|it| it.contains("linguist-generated"));
        }
        if !marks_any {
            return Ok(HashSet::new());
        }
        let names: String =
            records.iter().flat_map(Record::names).flat_map(|it| [it, "\0"]).collect();
        let index = ScratchIndex::of_commit(&self.repository, commit)?;
        let query = index.git(["check-attr", "--cached", "-z", "--stdin", "linguist-generated"]);
        let answer = query.env("GIT_ATTR_SOURCE", commit).input(names).text()?;
        let fields: Vec<_> = answer.split('\0').collect();
        let marked = fields.chunks_exact(3).filter(|row| matches!(row[2], "set" | "true"));
        Ok(marked.map(|row| row[0].to_owned()).collect())
    }
}

impl Record {
    fn parse(fields: &mut impl Iterator<Item = String>) -> Option<Self> {
        let header = fields.next()?;
        let [old_mode, new_mode, old_id, new_id, status] =
            header.strip_prefix(':')?.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let action = match &status[..1] {
            "A" => Action::Added,
            "D" => Action::Deleted,
            "R" => Action::Renamed { from: fields.next()? },
            _ => Action::Modified,
        };
        let modes = [old_mode, new_mode].map(|mode| u32::from_str_radix(mode, 8).unwrap_or(0));
        Some(Self { path: fields.next()?, action, modes, ids: [old_id, new_id].map(str::to_owned) })
    }

    /// The path on the base, then on the head. A file cannot escape review by moving.
    fn names(&self) -> impl Iterator<Item = &str> {
        let old = if let Action::Renamed { from } = &self.action { from } else { &self.path };
        [old.as_str(), &self.path].into_iter()
    }
}

/// The length of each line that the hunks change on one side.
fn changed_lengths(hunks: &[Hunk], side: Side, text: &[u8]) -> impl Iterator<Item = usize> {
    let lengths: Vec<_> = text.split(|&byte| byte == b'\n').map(<[u8]>::len).collect();
    hunks.iter().flat_map(move |hunk| hunk.on(side)).map(move |line| lengths[line as usize - 1])
}

fn declares_itself_generated(text: &str) -> bool {
    let is_comment = |line: &&str| line.trim_start().starts_with(['/', '#', '*', '-', '<', ';']);
    text.lines().take(5).filter(is_comment).map(str::to_lowercase).any(|line| {
        line.contains("@generated") || line.contains("generated") && line.contains("do not edit")
    })
}

fn too_large() -> Error {
    let megabytes = MAX_CHANGED_BYTES >> 20;
    Error::input(format!(
        "the change is past the limit of 200,000 changed lines or {megabytes} MiB"
    ))
    .with_hint("narrow it with a path or a shorter range, or with `exclude` in the settings")
}
