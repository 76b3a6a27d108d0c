//! Tells what kind of change this is, from its title and its files.

use super::Snapshot;
use crate::base::paths;
use crate::domain::change::{Change, FileChange};
use crate::domain::report::{ChangeType, Subject};
use crate::ecosystem;

const INTERFACE_EXTENSIONS: [&str; 7] =
    ["proto", "md", "thrift", "graphql", "gql", "avsc", "smithy"];

/// The types, from the one that is reviewed most strictly.
///
/// A title that names none may hide a feature. It outranks only the types that are lightly reviewed,
/// or each "Address comments" would take from a bug fix the checks that only bug fixes get.
const STRICTEST_FIRST: [Option<ChangeType>; 8] = [
    Some(ChangeType::Feature),
    Some(ChangeType::Bugfix),
    Some(ChangeType::Performance),
    Some(ChangeType::Refactor),
    None,
    Some(ChangeType::Chore),
    Some(ChangeType::Test),
    Some(ChangeType::Docs),
];

impl Snapshot {
    /// What a report says was reviewed.
    pub fn subject(&self, change: &Change, change_type: ChangeType) -> Subject {
        Subject {
            base: self.pinned.base.clone(),
            head: self.pinned.head.clone(),
            change_type,
            design_heavy: is_design_heavy(change),
            description: self.pinned.description.clone(),
            changed_lines: change.lines_to_read(),
        }
    }

    /// The type of the change. Without a pull request, the commits' subjects stand for its title.
    pub fn change_type(&self, change: &Change) -> ChangeType {
        match &self.pinned.pull_request {
            Some(pull) => classify(&pull.labels, [&*pull.title], change),
            None => classify(
                &[],
                self.pinned.messages.iter().filter_map(|message| message.lines().next()),
                change,
            ),
        }
    }
}

/// The strictest type that a label names, or else that a title names. With none, it is a feature.
pub fn classify<'a>(
    labels: &[String],
    titles: impl IntoIterator<Item = &'a str>,
    change: &Change,
) -> ChangeType {
    let rank =
        |named: &Option<ChangeType>| STRICTEST_FIRST.iter().position(|listed| listed == named);
    let by_title = |title: String| by_prefix(&title).or_else(|| by_words(&title));
    let of_labels = labels.iter().map(|label| by_label(label)).min_by_key(rank);
    let of_titles = titles.into_iter().map(str::to_lowercase).map(by_title).min_by_key(rank);
    let named = of_labels.flatten().or(of_titles.flatten());
    let edits_a_test = |file: &FileChange| {
        ecosystem::is_test(&file.path) && file.hunks.iter().any(|hunk| !hunk.removed.is_empty())
    };
    match named {
        Some(ChangeType::Refactor) if change.files.iter().any(edits_a_test) => ChangeType::Feature,
        named => named.unwrap_or(ChangeType::Feature),
    }
}

/// Whether over 70% of the changed lines define interfaces, which leaves under 30% for code.
pub fn is_design_heavy(change: &Change) -> bool {
    let defines_interface = |file: &&FileChange| defines_interface(&file.path);
    let all: usize = change.files.iter().map(FileChange::changed_lines).sum();
    let design: usize =
        change.files.iter().filter(defines_interface).map(FileChange::changed_lines).sum();
    design * 10 > all * 7
}

/// Whether the change is design-heavy, and not just code that comes with much prose.
pub fn is_to_a_contract(change: &Change) -> bool {
    let is_schema =
        |file: &FileChange| defines_interface(&file.path) && !paths::is_document(&file.path);
    is_design_heavy(change) && (!changes_code(change) || change.files.iter().any(is_schema))
}

/// Whether more than documents and definitions of interfaces has changed.
pub fn changes_code(change: &Change) -> bool {
    change
        .files
        .iter()
        .any(|file| !defines_interface(&file.path) && !paths::is_document(&file.path))
}

pub fn defines_interface(path: &str) -> bool {
    INTERFACE_EXTENSIONS.contains(&paths::extension(path))
        || ["openapi.", "swagger."].iter().any(|prefix| paths::file_name(path).starts_with(prefix))
}

/// The type that a label names, such as `bug`, `Kind/Bug` or `type::feature`.
fn by_label(label: &str) -> Option<ChangeType> {
    match label.rsplit(['/', ':']).next()?.trim().to_lowercase().as_str() {
        "bug" | "bugfix" => Some(ChangeType::Bugfix),
        "feature" | "enhancement" => Some(ChangeType::Feature),
        _ => None,
    }
}

/// The type that a Conventional Commits prefix names, such as `fix(parser)!:`.
fn by_prefix(title: &str) -> Option<ChangeType> {
    let (prefix, _) = title.split_once(':')?;
    Some(match prefix.split(['(', '!']).next()?.trim() {
        "feat" => ChangeType::Feature,
        "fix" => ChangeType::Bugfix,
        "refactor" | "style" => ChangeType::Refactor,
        "perf" => ChangeType::Performance,
        "chore" | "build" | "ci" => ChangeType::Chore,
        "docs" => ChangeType::Docs,
        "test" => ChangeType::Test,
        _ => return None,
    })
}

fn by_words(title: &str) -> Option<ChangeType> {
    let has = |words: &[&str]| {
        title.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
    };
    if has(&["fix", "fixes", "fixed", "bugfix"]) || title.contains("修复") {
        Some(ChangeType::Bugfix)
    } else if has(&["add", "adds", "added", "feat"]) || title.contains("新增") {
        Some(ChangeType::Feature)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::change::{Action, Hunk, Treatment};

    fn editing(files: &[(&str, u32)]) -> Change {
        let file = |&(path, lines): &(&str, u32)| FileChange {
            path: path.to_owned(),
            action: Action::Modified,
            modes: None,
            treatment: Treatment::Read,
            hunks: vec![Hunk { removed: 1..1 + lines, added: 1..1 }],
        };
        Change { files: files.iter().map(file).collect() }
    }

    #[test]
    fn prefix_outranks_words_and_unknown_is_a_feature() {
        let change = editing(&[("a.py", 1)]);
        assert_eq!(classify(&[], ["perf(db)!: fix the cache"], &change), ChangeType::Performance);
        assert_eq!(classify(&[], ["修复分页"], &change), ChangeType::Bugfix);
        assert_eq!(classify(&[], ["Rename the prefix"], &change), ChangeType::Feature);
    }

    #[test]
    fn strictest_type_counts_in_any_order() {
        let change = editing(&[("a.py", 1)]);
        for ([one, other], strictest) in [
            (["chore: bump", "feat: export"], ChangeType::Feature),
            (["fix: rounding", "Add an export"], ChangeType::Feature),
            (["docs: typo", "fix: rounding"], ChangeType::Bugfix),
            (["test: more", "refactor: split"], ChangeType::Refactor),
            (["docs: typo", "Rework the pager"], ChangeType::Feature),
            (["fix: rounding", "Address comments"], ChangeType::Bugfix),
        ] {
            for titles in [[one, other], [other, one]] {
                assert_eq!(classify(&[], titles, &change), strictest, "{titles:?}");
            }
        }
        let labels = ["bug", "feature"].map(String::from);
        assert_eq!(classify(&labels, ["fix: x"], &change), ChangeType::Feature);
    }

    #[test]
    fn label_outranks_the_title() {
        let labels = ["not a bug", "Kind/Bug"].map(String::from);
        let classified = |labels| classify(labels, ["feat: x"], &editing(&[("a.py", 1)]));
        assert_eq!(classified(&labels), ChangeType::Bugfix);
        assert_eq!(classified(&labels[..1]), ChangeType::Feature);
    }

    #[test]
    fn refactor_that_edits_tests_is_a_feature() {
        assert_eq!(
            classify(&[], ["refactor: x"], &editing(&[("tests/a.py", 1)])),
            ChangeType::Feature
        );
    }

    #[test]
    fn design_heavy_needs_over_seventy_percent() {
        assert!(is_design_heavy(&editing(&[("api.proto", 71), ("a.go", 29)])));
        assert!(!is_design_heavy(&editing(&[("api.proto", 70), ("a.go", 30)])));
    }
}
