//! What people said of earlier findings: context for later reviews and, if it recurs, a rule.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::base::disk::read_file_at_most;
use crate::base::encoding::decode;
use crate::base::error::Result;
use crate::base::text::{clip, squeeze, words};
use crate::domain::change::{Change, Side};
use crate::domain::dismissal::Dismissal;
use crate::domain::steering::Lesson;
use crate::engine::Engine;
use crate::engine::plan::Plan;
use crate::engine::project::Project;
use crate::settings::{REPOSITORY_FILE, Settings};

const MAX_LESSONS: usize = 8;
const MAX_TITLE_BYTES: usize = 200;
const MAX_REASON_BYTES: usize = 400;
/// A shorter reason, such as "false positive", tells a reviewer nothing.
const MIN_RULE_BYTES: usize = 16;
/// The run keeps its lessons under this key.
const KEY: &str = "lessons";

/// The lessons about the changed files, those about a changed definition first.
///
/// A run keeps those that it began with, so that a dismissal does not make it ask everything again.
pub fn recall(
    engine: &Engine,
    project: &Project,
    plan: &Plan,
    change: &Change,
) -> Result<Vec<Lesson>> {
    if let Some(lessons) = engine.recall(KEY)? {
        return Ok(lessons);
    }
    let in_threads = plan.pinned.pull_request.iter().flat_map(|pull| pull.lessons.iter().cloned());
    let mut ranked = in_threads.map(|lesson| (0, lesson)).collect_vec();
    for mut lesson in all_lessons(project, &plan.shared_dismissals)? {
        let sides = [Side::Head, Side::Base];
        let Some(file) = sides.iter().find_map(|&side| change.file(side, &lesson.file)) else {
            continue;
        };
        let mut is_changed = false;
        for side in sides {
            let source = engine.snapshot.side_of(file, side)?;
            is_changed |= source.outline().definitions.iter().any(|definition| {
                lesson.definition.as_ref() == Some(&definition.full_name)
                    && file.changes(side, definition.span)
            });
        }
        lesson.file.clone_from(&file.path);
        ranked.push((if is_changed { 1 } else { 2 }, lesson));
    }
    ranked.sort_by_key(|(rank, _)| *rank);

    let short = |text: &str, limit| clip(&engine.secrets.mask(text), limit).into_owned();
    let lessons = ranked.into_iter().map(|(_, lesson)| Lesson {
        title: short(&lesson.title, MAX_TITLE_BYTES),
        reason: short(&lesson.reason, MAX_REASON_BYTES),
        ..lesson
    });
    let lessons = lessons.unique_by(|it| it.fingerprint.clone()).take(MAX_LESSONS).collect_vec();
    engine.remember(KEY, &lessons)?;
    Ok(lessons)
}

/// A `[[rules]]` entry for a reason that has set several findings aside, unless there is one.
pub fn suggest_rule(
    project: &Project,
    shared: &[Dismissal],
    reason: &str,
) -> Result<Option<String>> {
    let lessons = all_lessons(project, shared)?;
    let alike = lessons.iter().filter(|lesson| say_the_same(&lesson.reason, reason)).collect_vec();
    let text = squeeze(reason);
    if alike.len() < 2 || text.len() < MIN_RULE_BYTES || has_rule(project, reason) {
        return Ok(None);
    }
    let files = alike.iter().map(|lesson| &lesson.file).filter(|file| !file.is_empty());
    let paths = files.sorted().dedup().map(|file| format!("/{}", globset::escape(file)));
    let (paths, text) = (toml::Value::from(paths.collect_vec()), toml::Value::from(text));
    Ok(Some(format!("[[rules]]\npaths = {paths}\ntext = {text}")))
}

fn all_lessons(project: &Project, shared: &[Dismissal]) -> Result<Vec<Lesson>> {
    let dismissals = project.journal.dismissals()?.into_iter().chain(shared.iter().cloned());
    let dismissals =
        dismissals.map(|Dismissal { fingerprint, file, definition, title, reason, .. }| Lesson {
            fingerprint,
            file,
            definition,
            title,
            reason,
            was_conceded: false,
        });
    let lessons = project.journal.concessions()?.into_iter().chain(dismissals);
    Ok(lessons.unique_by(|lesson| lesson.fingerprint.clone()).collect())
}

/// Whether the checkout's settings have such a rule, even if it is not committed yet.
fn has_rule(project: &Project, reason: &str) -> bool {
    let file = read_file_at_most(&project.root().join(REPOSITORY_FILE), 1, REPOSITORY_FILE);
    let settings =
        file.and_then(|bytes| Settings::parse_untrusted(&decode(&bytes), REPOSITORY_FILE));
    settings.is_ok_and(|(it, _)| it.rules.iter().any(|rule| say_the_same(&rule.text, reason)))
}

/// Whether more than half of the words in two texts are in both.
fn say_the_same(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| words(text).map(str::to_lowercase).collect::<BTreeSet<_>>());
    a.intersection(&b).count() * 2 > a.union(&b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_are_alike_if_most_of_their_words_are() {
        let reason = "The gateway validates all input";
        assert!(say_the_same(reason, "the gateway already validates all input."));
        assert!(!say_the_same(reason, "All the input is from our own tests"));
        assert!(!say_the_same("", "…"));
    }
}
