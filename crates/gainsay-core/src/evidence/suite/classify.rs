//! Pairs the tests of three runs, and applies the rules to each.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::rules::{Assessment, CodeChange, TestFacts, assess};
use super::{Comparer, ConfirmedFailure, FirstRuns};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::words;
use crate::domain::change::{Action, Side};
use crate::domain::suite::{FailureCause, TestId};
use crate::ecosystem::{self, Failure};
use crate::evidence::test_code::Fate;
use crate::evidence::{Outcome, Run};

/// How many missing tests are looked for in files that the change leaves alone.
const MAX_SEARCHES: usize = 20;

#[derive(Default)]
pub struct Classified {
    /// What cannot load comes first, since it explains more than a test that fails.
    pub suspects: Vec<Suspect>,
    pub dropped: Vec<TestId>,
    pub pre_existing: Vec<(TestId, Failure)>,
    /// Tests that pass on the base, and were not reached on the head.
    pub unreached: Vec<TestId>,
}

/// A test that counts against the change after one run of each side.
pub struct Suspect {
    pub cause: FailureCause,
    pub test: TestId,
    /// What does not pass: the test, or the group that it is in.
    pub seen_failing: TestId,
    /// The name that `seen_failing` has on the base.
    pub on_base: TestId,
    pub failure: Failure,
}

struct Classifier<'a> {
    comparer: &'a Comparer<'a>,
    runs: &'a FirstRuns,
    /// The head's name for each test that has moved or been renamed.
    renamed: BTreeMap<&'a TestId, &'a TestId>,
    searches: usize,
    classified: Classified,
}

impl Classified {
    pub fn of(comparer: &Comparer, runs: &FirstRuns, cannot_fail: bool) -> Result<Self> {
        let renamed = renamed(comparer, &runs.base.run, &runs.head.run);
        let mut classifier =
            Classifier { comparer, runs, renamed, searches: 0, classified: Self::default() };
        classifier.classify_failures();
        classifier.classify_old_tests()?;
        classifier.classify_old_groups(cannot_fail)?;
        classifier.classified.suspects.sort_by_key(|suspect| !suspect.test.is_whole_group());
        Ok(classifier.classified)
    }
}

impl Suspect {
    /// Whether it has the cause of a confirmed failure: the same test, or the same error.
    pub fn is_like(&self, confirmed: &ConfirmedFailure) -> bool {
        let letters =
            |failure: &Failure| failure.summary().replace(|c: char| !c.is_alphabetic(), "");
        self.seen_failing == confirmed.seen_failing
            || self.test.is_sibling_of(&confirmed.test)
            // Each rewritten test needs a decision of its own.
            || self.cause != FailureCause::Rewritten && letters(&self.failure) == letters(&confirmed.failure)
    }
}

impl<'a> Classifier<'a> {
    /// Classifies the tests that fail on the head.
    fn classify_failures(&mut self) {
        let (base, head) = (&self.runs.base.run, &self.runs.head.run);
        let former: BTreeMap<_, _> = self.renamed.iter().map(|(&old, &new)| (new, old)).collect();
        let mut vanished = base
            .results
            .failures()
            .filter(|(test, _)| head.failure(test).is_none() && !self.renamed.contains_key(test))
            .collect_vec();
        for (test, failure) in head.results.failures() {
            let on_base = former.get(test).copied().unwrap_or(test);
            let is_unnamed = base.results.status(on_base).is_none();
            let has_namesake = base.results.has_namesake(test) || head.results.has_namesake(test);
            let is_it = |(old, old_failure): &(&TestId, &Failure)| {
                old_failure.summary() == failure.summary()
                    && if has_namesake {
                        old.name == test.name && old_failure.alone == failure.alone
                    } else {
                        is_unnamed
                            && head.results.status(old).is_none()
                            && old.is_whole_group() == test.is_whole_group()
                            && *test != TestId::COMMAND
                    }
            };
            let before = if let Some(at) = vanished.iter().position(is_it) {
                vanished.swap_remove(at);
                Outcome::Failed
            } else if is_unnamed && (self.comparer.edits.is_new(test) || self.is_in_new_file(test))
            {
                Outcome::Absent
            } else if *test == TestId::COMMAND && !base.passes() && head.got_through() {
                // What follows the tests, such as a linter, did not get its turn on the base.
                Outcome::Failed
            } else {
                base.outcome(on_base)
            };
            let facts = TestFacts {
                base: before,
                head: Outcome::Failed,
                as_it_was: Outcome::Failed,
                code: CodeChange::Same,
            };
            let (test, failure) = (test.clone(), failure.clone());
            match assess(facts) {
                Assessment::Suspect(cause) => {
                    let (seen_failing, on_base) = (test.clone(), on_base.clone());
                    self.classified.suspects.push(Suspect {
                        cause,
                        test,
                        seen_failing,
                        on_base,
                        failure,
                    });
                }
                _ => self.classified.pre_existing.push((test, failure)),
            }
        }
    }

    /// Classifies the tests that pass on the base, and do not fail on the head.
    fn classify_old_tests(&mut self) -> Result<()> {
        let FirstRuns { base, head, .. } = self.runs;
        let (base, head, old) = (&base.run, &head.run, &self.runs.old().run);
        let (head_failures, old_failures) =
            (self.new_group_failures(head), self.new_group_failures(old));
        let unnamed = old.results.failures().map(|(test, _)| test).filter(|test| {
            !test.is_whole_group()
                && base.results.status(test).is_none()
                && base.outcome(test) == Outcome::Passed
        });
        for test in base.results.passes().chain(unnamed) {
            let now = self.renamed.get(test).copied().unwrap_or(test);
            let outcome = |run: &Run, test, group_failures: &[_]| match run.outcome(test) {
                Outcome::Absent if !group_failures.is_empty() => Outcome::Unreached,
                outcome => outcome,
            };
            let (on_head, as_it_was) =
                (outcome(head, now, &head_failures), outcome(old, test, &old_failures));
            // The failure has been classified, or a namesake has only changed its place in the order.
            if on_head == Outcome::Failed
                || on_head != Outcome::Passed && as_many_pass(test, base, head)
            {
                continue;
            }
            let fate = self.comparer.edits.fate(test);
            let on_head = self.seen_through_hidden_passes(on_head, &fate);
            let code = self.code_of(test, &fate, on_head)?;
            match assess(TestFacts { base: Outcome::Passed, head: on_head, as_it_was, code }) {
                Assessment::Suspect(cause) => {
                    self.suspect_old_test(cause, test, as_it_was, &old_failures)
                }
                // A test that others have taken the place of is no loss.
                Assessment::Dropped
                    if code == CodeChange::Deleted && head.passed() >= base.passed() => {}
                Assessment::Dropped => self.classified.dropped.push(test.clone()),
                Assessment::Unanswered if head.was_cut_short() || !head_failures.is_empty() => {
                    self.classified.unreached.push(test.clone());
                }
                Assessment::Fine | Assessment::PreExisting | Assessment::Unanswered => {}
            }
        }
        let has_fewer = head.results.ran.unwrap_or(0) < base.results.ran.unwrap_or(0);
        if base.hides_its_passes()
            && has_fewer
            && head.results.failures().next().is_none()
            && old.passes()
        {
            self.classified.dropped.push(TestId::COMMAND);
        }
        Ok(())
    }

    fn suspect_old_test(
        &mut self,
        cause: FailureCause,
        test: &TestId,
        as_it_was: Outcome,
        group_failures: &[&TestId],
    ) {
        let old = &self.runs.old().run;
        let (mut cause, mut seen_failing) = (cause, test);
        if as_it_was == Outcome::Unreached {
            let own = group_failures.iter().find(|group| group.group == test.group);
            // Otherwise another test's failure stopped the run, and that one is a suspect.
            let Some(group) = own.or(group_failures.first()) else { return };
            seen_failing = group;
            // The old tests may not load because they call something by its old name.
            if self.comparer.edits.rewrite_a_test() {
                cause = FailureCause::Rewritten;
            }
        }
        self.suspect(cause, test, seen_failing, old);
    }

    /// Adds the groups of old tests that cannot run on the head's code, unless a suspect has them.
    fn classify_old_groups(&mut self, cannot_fail: bool) -> Result<()> {
        let Some(old) = &self.runs.as_it_was else { return Ok(()) };
        let seen_failing: BTreeSet<_> =
            self.classified.suspects.iter().map(|suspect| suspect.seen_failing.clone()).collect();
        for group in self.new_group_failures(&old.run) {
            // Without the change's own tests, a bar for coverage may be missed.
            let follows_the_tests = *group == TestId::COMMAND && old.run.got_through();
            let is_known =
                seen_failing.contains(group) || self.runs.head.run.failure(group).is_some();
            if follows_the_tests || is_known || self.only_moves_tests(group) {
                continue;
            }
            let is_silenced = !self.comparer.edits.rewrite_a_test()
                && (self.runs.harness.is_empty() || cannot_fail || self.harness_hides(&old.run)?);
            let cause = if is_silenced { FailureCause::Silenced } else { FailureCause::Rewritten };
            self.suspect(cause, group, group, &old.run);
        }
        Ok(())
    }

    fn suspect(&mut self, cause: FailureCause, test: &TestId, seen_failing: &TestId, run: &Run) {
        let failure = run.failure(seen_failing).cloned().unwrap_or_default();
        let (test, on_base, seen_failing) =
            (test.clone(), seen_failing.clone(), seen_failing.clone());
        self.classified.suspects.push(Suspect { cause, test, seen_failing, on_base, failure });
    }

    /// Whether the head runs the very tests of the base, so that only their old places are at fault.
    fn only_moves_tests(&self, group: &TestId) -> bool {
        let Comparer { sides, edits, .. } = self.comparer;
        let left = sides
            .change
            .files
            .iter()
            .filter(|file| !matches!(file.action, Action::Added | Action::Modified));
        let (tests, code): (Vec<_>, Vec<_>) = left
            .filter_map(|file| file.path_on(Side::Base))
            .partition(|path| ecosystem::is_test(path));
        let is_seen_running = *group != TestId::COMMAND || !self.runs.head.run.is_unread();
        let has_moved_code = code.iter().any(|path| paths::is_source(path));
        self.runs.harness.is_empty()
            && edits.keep_every_test()
            && !self.runs.old().run.hit_a_limit()
            && (is_seen_running || has_moved_code || tests.is_empty() && edits.keep_every_import())
    }

    /// Whether the new harness prints the failure and succeeds all the same, or only does less.
    fn harness_hides(&self, old: &Run) -> Result<bool> {
        let error = old.failure(&TestId::COMMAND).map_or("", Failure::summary);
        let prints = |run: &Run| run.execution.output.contains(error);
        if !error.is_empty() && prints(&self.runs.head.run) && !prints(&self.runs.base.run) {
            return Ok(true);
        }
        for path in &self.runs.harness {
            let words_on = |side| -> Result<HashSet<String>> {
                let text = self.comparer.sides.snapshot.unmasked(side, path)?.unwrap_or_default();
                let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
                Ok(code.flat_map(words).map(str::to_owned).collect())
            };
            let mut kept = words_on(Side::Base)?;
            kept.extend(["true", "exit", "0"].map(str::to_owned));
            if !words_on(Side::Head)?.is_subset(&kept) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn code_of(&mut self, test: &TestId, fate: &Fate, on_head: Outcome) -> Result<CodeChange> {
        let (base, head) = (&self.runs.base.run, &self.runs.head.run);
        let has_other_cases =
            || head.results.family(test).any(|(other, _)| other.is_sibling_of(test));
        let is_missing = on_head == Outcome::Absent;
        let unless_replaced =
            if head.passed() >= base.passed() { CodeChange::Replaced } else { CodeChange::Deleted };
        Ok(match fate {
            Fate::Deleted => CodeChange::Deleted,
            _ if is_missing && has_other_cases() => unless_replaced,
            Fate::Kept(_) => CodeChange::Same,
            Fate::Edited(now) if now.cannot_fail => CodeChange::Gutted,
            Fate::Edited(_) => CodeChange::Edited,
            Fate::Unknown if is_missing && !self.is_still_written(test)? => unless_replaced,
            Fate::Unknown => CodeChange::Same,
        })
    }

    /// Whether a test's name stands in the head's code. If not, it is made as the tests run.
    fn is_still_written(&mut self, test: &TestId) -> Result<bool> {
        self.searches += 1;
        if self.searches > MAX_SEARCHES {
            return Ok(!self.comparer.edits.rewrite_a_test());
        }
        let [title, function] = test.declared_names();
        let name = if function.contains(' ') || function.is_empty() { title } else { function };
        let files = self.comparer.sides.snapshot.files_with_words(Side::Head, &[name])?;
        Ok(files.iter().any(|path| paths::is_source(path)))
    }

    /// Where passes are only counted, a test is known not to run by its code or by the count.
    fn seen_through_hidden_passes(&self, outcome: Outcome, fate: &Fate) -> Outcome {
        let (base, head) = (&self.runs.base.run, &self.runs.head.run);
        match fate {
            _ if outcome != Outcome::Passed || !head.hides_its_passes() => outcome,
            Fate::Deleted => Outcome::Absent,
            Fate::Edited(_) if head.results.skipped > base.results.skipped => Outcome::Skipped,
            Fate::Kept(_) | Fate::Unknown if head.passed() < base.passed() => Outcome::Skipped,
            _ => outcome,
        }
    }

    /// The groups that fail as a whole in a run, and not on the base.
    fn new_group_failures(&self, run: &'a Run) -> Vec<&'a TestId> {
        let groups =
            run.results.failures().map(|(test, _)| test).filter(|test| test.is_whole_group());
        groups.filter(|group| self.runs.base.run.outcome(group) == Outcome::Passed).collect()
    }

    fn is_in_new_file(&self, test: &TestId) -> bool {
        let file = self.comparer.sides.change.file(Side::Head, &test.group);
        file.is_some_and(|file| file.action == Action::Added)
    }
}

fn as_many_pass(test: &TestId, base: &Run, head: &Run) -> bool {
    let passes = |run: &Run| {
        let namesakes = run.results.family(test).filter(|(other, _)| other.name == test.name);
        namesakes.filter(|(other, _)| run.outcome(other) == Outcome::Passed).count()
    };
    base.results.has_namesake(test) && passes(head) >= passes(base)
}

/// Pairs each test that only the base has with the same test under a name that only the head has.
fn renamed<'a>(
    comparer: &Comparer,
    base: &'a Run,
    head: &'a Run,
) -> BTreeMap<&'a TestId, &'a TestId> {
    let only_in = |run: &'a Run, other: &'a Run| {
        run.results
            .tests()
            .filter(|test| !test.is_whole_group() && other.results.status(test).is_none())
    };
    let by_name = only_in(head, base)
        .flat_map(|test| test.declared_names().into_iter().dedup().map(move |name| (name, test)));
    let (by_name, mut taken) = (by_name.into_group_map(), BTreeSet::new());
    let pair = |old: &'a TestId| {
        let fate = comparer.edits.fate(old);
        let name = match fate {
            Fate::Kept(new) | Fate::Edited(new) => &new.name,
            Fate::Unknown | Fate::Deleted => old.declared_names()[0],
        };
        let is_it = |new: &&&TestId| match fate {
            Fate::Kept(kept) => kept.is_of(new) && old.parameters() == new.parameters(),
            _ => old.name == new.name,
        };
        let new = *by_name.get(name)?.iter().filter(is_it).find(|new| taken.insert(**new))?;
        Some((old, new))
    };
    only_in(base, head).filter_map(pair).collect()
}
