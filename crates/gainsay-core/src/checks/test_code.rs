//! The tests in a change: where they are declared, and how to lay one side's over the other's code.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::domain::change::{Change, FileChange, Side};
use crate::domain::paths;
use crate::domain::text::{Span, Text, pattern};
use crate::error::Result;
use crate::repo::{Snapshot, Source};
use crate::runner::TestId;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?mx) ^[\ \t]*(?:async\ )?def\ (test\w*) | ^func\ ((?:Test|Example|Fuzz)\w*)\(
        | \#\[(?:\w+::)?test\b[^\]]*\] (?:\s*\#\[.*\])* \s*(?:pub\ )?(?:async\ )?fn\ (\w+)
        | \b(?:it|test)(?:\.\w+)?\(\s*['"`](.+?)['"`]\s*,"#,
    )
});

/// Rust keeps tests in the file of the code that they test.
static INLINE_TESTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?ms)^#\[cfg\(test\)\]\s*mod \w+ \{\r?\n.*?^\}"));

pub struct Declaration {
    pub name: String,
    pub path: String,
    pub line: u32,
}

impl Declaration {
    pub fn all_in(source: &Source) -> impl Iterator<Item = Self> {
        let names = DECLARATION.captures_iter(source.text.as_str());
        names.filter_map(|groups| groups.iter().skip(1).flatten().next()).map(|name| Self {
            name: name.as_str().to_owned(),
            path: source.path.clone(),
            line: source.text.line_at(name.start()),
        })
    }

    /// The tests of the head that no changed file has on the base.
    pub fn added_by(snapshot: &Snapshot, change: &Change) -> Result<Vec<Self>> {
        let (mut old, mut new) = (HashSet::new(), Vec::new());
        for file in change.files.iter().filter(|it| paths::is_test(&it.path) || is_rust(it)) {
            old.extend(Self::all_in(&*snapshot.side_of(file, Side::Base)?).map(|it| it.name));
            new.extend(Self::all_in(&*snapshot.side_of(file, Side::Head)?));
        }
        new.retain(|test| !old.contains(&test.name));
        Ok(new)
    }

    pub fn is_of(&self, test: &TestId) -> bool {
        test.declared_names().contains(&&*self.name)
    }
}

/// A Rust file's module of tests. It is empty if there is none.
pub fn inline_tests(code: &str) -> &str {
    INLINE_TESTS.find(code).map_or("", |tests| tests.as_str())
}

/// Whether the change touches more than tests and documents.
pub fn changes_code(change: &Change) -> bool {
    change.files.iter().any(|file| !paths::is_test(&file.path) && !paths::is_document(&file.path))
}

/// The files that put one side's versions of the changed tests into the other side's tree.
///
/// A test that has only grown is left out of the base's versions, as the head's says all it did.
pub fn overlay(
    snapshot: &Snapshot,
    change: &Change,
    from: Side,
) -> Result<BTreeMap<String, Vec<u8>>> {
    let onto = if from == Side::Head { Side::Base } else { Side::Head };
    let mut files = BTreeMap::new();
    for file in &change.files {
        let Some(path) = file.path_on(from) else { continue };
        let target = file.path_on(onto).unwrap_or(path);
        let has_only_grown =
            !file.hunks.is_empty() && file.hunks.iter().all(|it| it.removed.is_empty());
        if from == Side::Base && has_only_grown {
            continue;
        }
        let content = if paths::is_test(path) && !paths::is_document(path) {
            let present = snapshot.bytes(onto, target)?;
            snapshot.bytes(from, path)?.filter(|bytes| Some(bytes) != present.as_ref())
        } else if is_rust(file) {
            let (tests, code) = (snapshot.unmasked(from, path)?, snapshot.unmasked(onto, target)?);
            tests.zip(code).and_then(|(tests, code)| graft(file, from, &Text::new(tests), &code))
        } else {
            None
        };
        files.extend(content.map(|content| (target.to_owned(), content)));
    }
    Ok(files)
}

fn is_rust(file: &FileChange) -> bool {
    paths::extension(&file.path) == "rs"
}

/// One side's code with the other's module of tests, if the change has lines in that module.
fn graft(file: &FileChange, from: Side, with_tests: &Text, code: &str) -> Option<Vec<u8>> {
    let tests = INLINE_TESTS.find(with_tests.as_str())?;
    let span =
        Span { first: with_tests.line_at(tests.start()), last: with_tests.line_at(tests.end()) };
    let without_tests = INLINE_TESTS.replace(code, "");
    file.changes(from, span).then(|| format!("{without_tests}\n{}\n", tests.as_str()).into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_are_found_in_every_language() {
        let code = "  async def test_a(self):\nfunc TestB(t *testing.T) {\n#[tokio::test]\n#[ignore]\n\
            async fn c() {}\nfn helper() {}\nit.only('d, e', () => /x/.test('y'));\n";
        let source = Source::new("a", code);
        let found: Vec<_> =
            Declaration::all_in(&source).map(|it| format!("{} {}", it.line, it.name)).collect();
        assert_eq!(found, ["1 test_a", "2 TestB", "5 c", "7 d, e"]);
    }
}
