//! Works out the change: git lists the files, and the lines are compared here, where no setting
//! or attribute affects the result.

use std::collections::HashSet;
use std::iter::zip;

use globset::GlobSet;

use super::files::{MAX_FILE_BYTES, SUBMODULE_MODE, Snapshot, as_text, submodule_text};
use super::generated::declares_itself_generated;
use super::notebook;
use super::notebook::Notebook;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::base::text::decode;
use crate::domain::change::{Action, Change, FileChange, Hunk, Side, Treatment};
use crate::ecosystem;
use crate::git::freeze::ScratchIndex;
use crate::git::path_name;

pub const MAX_CHANGED_LINES: usize = 200_000;
pub const MAX_CHANGED_BYTES: usize = 64 << 20;

const ONLY_OUTPUTS: &str = "a notebook in which only outputs or metadata changed";

/// A line of `git diff-tree --raw`. A mode of 0 means that the file is not on that side.
struct DiffRecord {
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
                        let lengths = match self.scripts(&record)? {
                            Some([base, head]) => {
                                if base == head && record.action == Action::Modified {
                                    treatment = Treatment::Skip(ONLY_OUTPUTS.to_owned());
                                }
                                changed_lengths(&Hunk::between(&base, &head), [&base, &head])
                            }
                            None => changed_lengths(&hunks, [&base, &head]),
                        };
                        bytes += lengths.iter().sum::<usize>();
                        // Few of a lock file's lines are shown.
                        lines +=
                            if ecosystem::is_lock_file(&record.path) { 0 } else { lengths.len() };
                    }
                    Err(instead) => treatment = instead,
                }
            }
            if lines > MAX_CHANGED_LINES || bytes > MAX_CHANGED_BYTES {
                return Err(too_large());
            }
            let DiffRecord { path, action, modes: [old, new], .. } = record;
            let modes = (old != new && old != 0 && new != 0).then_some((old, new));
            files.push(FileChange { path, action, modes, treatment, hunks });
        }
        self.account_for_withheld(&mut files, excluded);
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Change { files })
    }

    fn records(&self) -> Result<Vec<DiffRecord>> {
        let command = "diff-tree -r -z --raw --no-abbrev --find-renames -l1000 --no-ext-diff \
            --no-textconv --ignore-submodules=none -O/dev/null";
        let sides = [self.pinned.base.as_str(), &self.pinned.head, "--"];
        let args = command.split(' ').chain(sides).chain(self.pinned.scope.as_deref());
        let output = self.repository.git(args).bytes()?;
        let mut fields = output.split(|&byte| byte == 0).map(path_name);
        Ok(std::iter::from_fn(|| DiffRecord::parse(&mut fields)).collect())
    }

    /// What the names and the base's attributes decide, before any content is read.
    fn treatment(
        &self,
        record: &DiffRecord,
        excluded: &dyn Fn(&str) -> bool,
        generated: &HashSet<String>,
    ) -> Treatment {
        let skip = |reason: &str| Treatment::Skip(reason.to_owned());
        if record.names().all(excluded) {
            skip("excluded by the settings")
        } else if record.names().all(|path| generated.contains(path)) && !record.is_dependency() {
            skip("generated, says the base's .gitattributes")
        } else {
            Treatment::Read
        }
    }

    /// The file on both sides, or what to do with it instead of comparing them.
    fn texts(&self, record: &DiffRecord) -> Result<Result<[String; 2], Treatment>> {
        let mut texts = [None, None];
        for (index, (side, name)) in zip([Side::Base, Side::Head], record.names()).enumerate() {
            if record.modes[index] == SUBMODULE_MODE {
                texts[index] = Some(submodule_text(&record.ids[index]));
            }
            if matches!(record.modes[index], 0 | SUBMODULE_MODE) {
                continue;
            }
            let blob = self.blob(&record.ids[index])?;
            let text = as_text(name, &blob.bytes);
            if blob.size <= MAX_FILE_BYTES {
                self.remember(side, name, text.as_deref());
            }
            texts[index] = text;
            if texts[index].is_some() && blob.size > MAX_FILE_BYTES {
                let reason = format!("larger than {} MiB", MAX_FILE_BYTES >> 20);
                return Ok(Err(Treatment::Unreadable(reason)));
            }
        }
        let is_in_place = matches!(record.action, Action::Modified | Action::Deleted);
        let may_be_generated = is_in_place && !record.is_dependency();
        Ok(match texts {
            [None, None] => Err(Treatment::Skip("binary".into())),
            [Some(_), None] if record.modes[1] != 0 => {
                Err(Treatment::Unreadable("it was text, and now has zero bytes in it".into()))
            }
            [Some(base), _] if may_be_generated && declares_itself_generated(&base) => {
                Err(Treatment::Skip("generated, says its header on the base".into()))
            }
            texts => Ok(texts.map(Option::unwrap_or_default)),
        })
    }

    /// A notebook's code on both sides, with its secrets. It is all that a reader gets of it.
    fn scripts(&self, record: &DiffRecord) -> Result<Option<[String; 2]>> {
        if !notebook::is_named(&record.path) {
            return Ok(None);
        }
        let mut scripts = [String::new(), String::new()];
        for (index, (side, name)) in zip([Side::Base, Side::Head], record.names()).enumerate() {
            let text = self.unmasked(side, name)?.unwrap_or_default();
            let script = Notebook::parse(name, &text).map(|notebook| notebook.script());
            scripts[index] = script.map_or(text, |script| script.text.as_str().to_owned());
        }
        Ok(Some(scripts))
    }

    /// The changed paths that the trusted commit's attributes call generated.
    fn marked_generated(&self, records: &[DiffRecord]) -> Result<HashSet<String>> {
        let Some(commit) = &self.pinned.trusted else { return Ok(HashSet::new()) };
        let mut marks_any = false;
        for path in self.trusted_paths().filter(|path| paths::file_name(path) == ".gitattributes") {
            let attributes = self.trusted_bytes(path)?.unwrap_or_default();
            marks_any |= decode(&attributes).contains("linguist-generated");
        }
        if !marks_any {
            return Ok(HashSet::new());
        }
        let names: String =
            records.iter().flat_map(DiffRecord::names).flat_map(|name| [name, "\0"]).collect();
        let index = ScratchIndex::of_commit(&self.repository, commit)?;
        let query = index.git(["check-attr", "--cached", "-z", "--stdin", "linguist-generated"]);
        let answer = query.env("GIT_ATTR_SOURCE", commit).input(names).text()?;
        let fields: Vec<_> = answer.split('\0').collect();
        let marked = fields.chunks_exact(3).filter(|row| matches!(row[2], "set" | "true"));
        Ok(marked.map(|row| row[0].to_owned()).collect())
    }
}

impl DiffRecord {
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

    /// A tool writes a lock file or a submodule's commit, but no other file says what they do.
    fn is_dependency(&self) -> bool {
        let is_lock = |path| ecosystem::is_lock_file(path) || paths::extension(path) == "lock";
        self.modes.contains(&SUBMODULE_MODE) || self.names().any(is_lock)
    }

    /// The path on the base, then on the head. A file cannot escape review by moving.
    fn names(&self) -> impl Iterator<Item = &str> {
        let old = if let Action::Renamed { from } = &self.action { from } else { &self.path };
        [old.as_str(), &self.path].into_iter()
    }
}

/// The length of each line that the hunks change, in the base and in the head.
fn changed_lengths(hunks: &[Hunk], texts: [&str; 2]) -> Vec<usize> {
    let on_side = |(side, text): (Side, &str)| {
        let lengths: Vec<_> = text.split('\n').map(str::len).collect();
        hunks.iter().flat_map(move |hunk| hunk.on(side)).map(move |line| lengths[line as usize - 1])
    };
    zip([Side::Base, Side::Head], texts).flat_map(on_side).collect()
}

fn too_large() -> Error {
    let megabytes = MAX_CHANGED_BYTES >> 20;
    Error::input(format!(
        "the change is past the limit of 200,000 changed lines or {megabytes} MiB"
    ))
    .with_hint("narrow it with a path or a shorter range, or with `exclude` in the settings")
}
