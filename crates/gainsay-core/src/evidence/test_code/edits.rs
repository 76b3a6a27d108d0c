//! What a change does to each test's code.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Declaration, TestFile, is_test_file};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::domain::change::{Change, Side};
use crate::domain::suite::TestId;
use crate::snapshot::Snapshot;

/// The tests in the files that a change touches, on both sides.
pub struct TestEdits {
    base: IndexedTests,
    head: IndexedTests,
}

#[derive(Default)]
struct IndexedTests {
    all: TestFile,
    /// Indices into the list of declarations.
    by_name: HashMap<String, Vec<usize>>,
    by_body: HashMap<String, Vec<usize>>,
}

/// What became of a test of the base.
#[derive(Debug)]
pub enum Fate<'a> {
    /// No changed file declares it, by a name that can be read from the code.
    Unknown,
    /// It has the same assertions, perhaps under another name, in another file, or with a new mark.
    Kept(&'a Declaration),
    Edited(&'a Declaration),
    Deleted,
}

impl TestEdits {
    pub fn of(snapshot: &Snapshot, change: &Change) -> Result<Self> {
        Ok(Self {
            base: IndexedTests::read(snapshot, change, Side::Base)?,
            head: IndexedTests::read(snapshot, change, Side::Head)?,
        })
    }

    pub fn fate(&self, test: &TestId) -> Fate<'_> {
        let Some(old) = self.base.declaration_of(test) else { return Fate::Unknown };
        let namesakes = self.head.look_up(&self.head.by_name, &old.name);
        let in_place =
            namesakes.filter(|new| new.is_of(test) && new.likeness(test) >= old.likeness(test));
        // Another test that was there before is not this one, however like it.
        let twins = self.head.look_up(&self.head.by_body, &old.body).filter(|new| {
            new.name == old.name
                || !self.base.look_up(&self.base.by_name, &new.name).any(|old| old.body == new.body)
        });
        match (
            in_place.max_by_key(|new| new.body == old.body),
            twins.max_by_key(|new| new.name == old.name),
        ) {
            (Some(new), _) if new.body == old.body => Fate::Kept(new),
            (_, Some(twin)) => Fate::Kept(twin),
            (Some(new), None) => Fate::Edited(new),
            (None, None) => Fate::Deleted,
        }
    }

    /// Whether the change wrote this test of the head, and did not just move or rename it.
    pub fn is_new(&self, test: &TestId) -> bool {
        self.head.declaration_of(test).is_some_and(|new| self.is_added(new))
    }

    pub fn added(&self) -> impl Iterator<Item = &Declaration> {
        self.head.all.declarations.iter().filter(|new| new.is_test && self.is_added(new))
    }

    /// Whether the head has every test of the base, and they have the same support.
    pub fn keep_every_test(&self) -> bool {
        let (old, new) = (&self.base.all, &self.head.all);
        let code = |file: &TestFile| -> HashSet<String> {
            let tests = file.declarations.iter().filter(|it| it.is_test);
            tests.map(|test| test.code.clone()).collect()
        };
        code(old).is_subset(&code(new))
            && set(&old.support) == set(&new.support)
            && !new.declarations.iter().any(|it| it.is_exclusive)
    }

    pub fn keep_every_import(&self) -> bool {
        set(&self.base.all.imports).is_subset(&set(&self.head.all.imports))
    }

    /// Whether the change edits or deletes the body of a test, or its support.
    pub fn rewrite_a_test(&self) -> bool {
        let is_gone = |old: &Declaration| !self.head.by_body.contains_key(&old.body);
        self.base.all.declarations.iter().any(is_gone)
            || set(&self.base.all.support) != set(&self.head.all.support)
            || !self.keep_every_import()
    }

    fn is_added(&self, new: &Declaration) -> bool {
        let mut namesakes = self.base.look_up(&self.base.by_name, &new.name);
        !namesakes.any(|old| old.path == new.path) && !self.base.by_body.contains_key(&new.body)
    }
}

impl IndexedTests {
    fn read(snapshot: &Snapshot, change: &Change, side: Side) -> Result<Self> {
        let mut tests = Self::default();
        for path in change.files.iter().filter_map(|file| file.path_on(side)) {
            let is_shared = !is_test_file(snapshot, side, path);
            if is_shared && !TestFile::may_be_shared(path) {
                continue;
            }
            let bytes = snapshot.bytes(side, path)?.unwrap_or_default();
            let text = str::from_utf8(&bytes)
                .map_or_else(|_| bytes.escape_ascii().to_string(), Into::into);
            let file = TestFile::read(path, &Text::new(text), is_shared);
            tests.all.declarations.extend(file.declarations);
            tests.all.support.extend(file.support);
            tests.all.imports.extend(file.imports);
        }
        let numbered = tests.all.declarations.iter().enumerate();
        tests.by_name = numbered.clone().map(|(at, test)| (test.name.clone(), at)).into_group_map();
        tests.by_body = numbered.map(|(at, test)| (test.body.clone(), at)).into_group_map();
        Ok(tests)
    }

    fn look_up<'a>(
        &'a self,
        index: &'a HashMap<String, Vec<usize>>,
        key: &str,
    ) -> impl Iterator<Item = &'a Declaration> + use<'a> {
        index.get(key).into_iter().flatten().map(|&at| &self.all.declarations[at])
    }

    fn declaration_of(&self, test: &TestId) -> Option<&Declaration> {
        let namesakes = test.declared_names().into_iter().dedup();
        let namesakes = namesakes.flat_map(|name| self.look_up(&self.by_name, name));
        let likeliest = namesakes
            .filter(|found| found.is_of(test))
            .max_set_by_key(|found| found.likeness(test));
        likeliest.get(test.occurrence).or(likeliest.first()).copied()
    }
}

fn set(digests: &[String]) -> HashSet<&String> {
    digests.iter().collect()
}
