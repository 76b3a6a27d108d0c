//! Tells what kind of change this is, from its title and its files.

use super::change::{Change, FileChange};
use super::paths;
use super::report::ChangeType;

const INTERFACE_EXTENSIONS: [&str; 7] =
    ["proto", "md", "thrift", "graphql", "gql", "avsc", "smithy"];

/// The first label that names a type decides, or else the first title. With none, it is a feature.
pub fn classify<'a>(
    labels: &[String],
    titles: impl IntoIterator<Item = &'a str>,
    change: &Change,
) -> ChangeType {
    let titles: Vec<_> = titles.into_iter().map(str::to_lowercase).collect();
    let named = (labels.iter().find_map(|label| by_label(label)))
        .or_else(|| titles.iter().find_map(|title| by_prefix(title)))
        .or_else(|| titles.iter().find_map(|title| by_words(title)));
    let edits_a_test = |file: &FileChange| {
        paths::is_test(&file.path) && file.hunks.iter().any(|hunk| !hunk.removed.is_empty())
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

pub fn defines_interface(path: &str) -> bool {
    INTERFACE_EXTENSIONS.contains(&paths::extension(path))
        || ["openapi.", "swagger."].iter().any(|it| paths::file_name(path).starts_with(it))
}

/// Such as `bug`, `Kind/Bug` or `type::feature`.
fn by_label(label: &str) -> Option<ChangeType> {
    match label.rsplit(['/', ':']).next()?.trim().to_lowercase().as_str() {
        "bug" | "bugfix" => Some(ChangeType::Bugfix),
        "feature" | "enhancement" => Some(ChangeType::Feature),
        _ => None,
    }
}

/// A Conventional Commits prefix, such as `fix(parser)!:`.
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
    let has =
        |words: &[&str]| title.split(|c: char| !c.is_alphabetic()).any(|it| words.contains(&it));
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
        assert_eq!(classify(&[], ["Fix it", "perf(db)!: cache"], &change), ChangeType::Performance);
        assert_eq!(classify(&[], ["修复分页"], &change), ChangeType::Bugfix);
        assert_eq!(classify(&[], ["Rename the prefix"], &change), ChangeType::Feature);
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
