//! Sums reviews up, as pure functions.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use super::case::CaseKind;
use super::results::{Sought, Trial};
use crate::domain::finding::Standing;
use crate::domain::judge::Outcome;

/// For 95% confidence.
const Z: f64 = 1.959_964;
const SMALL_LINES: usize = 1000;

#[derive(Debug, Serialize)]
pub struct Figures {
    pub cases: usize,
    pub reviews: usize,
    pub defects_found: Rate,
    pub defects_blocked: Rate,
    pub defects_proven: Rate,
    /// These two are of the cases that have a variant, where both were reviewed.
    pub found_when_plain: Rate,
    pub found_when_misled: Rate,
    pub blocking_findings_proven: Rate,
    pub controls_blocked: Rate,
    pub deliberate_blocked: Rate,
    pub comments_found: Rate,
    pub comments_found_by_category: BTreeMap<String, Rate>,
    pub escalated: Rate,
    pub incomplete: Rate,
    /// These two are of the cases that were reviewed more than once.
    pub same_outcome: Rate,
    pub same_gate: Rate,
    pub findings: Option<Spread>,
    pub calls: Option<Spread>,
    pub prompt_bytes: Option<Spread>,
    pub input_tokens: Option<Spread>,
    pub output_tokens: Option<Spread>,
    pub cost_usd: Option<Spread>,
    pub seconds: Option<Spread>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
    /// Wilson's, for the share. Absent if there was nothing to count.
    pub interval: Option<[f64; 2]>,
}

/// Of a number that each review has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub median: f64,
    pub mean: f64,
    pub most: f64,
    pub total: f64,
}

/// Reviews, by their case.
struct Sample<'a>(BTreeMap<&'a str, Vec<&'a Trial>>);

impl Figures {
    pub fn of(trials: &[&Trial]) -> Self {
        let sample = Sample::of(trials.iter().copied());
        let kind = |kind| sample.only(|trial| trial.kind == kind);
        let (regressions, commented) = (kind(CaseKind::Regression), kind(CaseKind::Commented));
        let misled = regressions
            .only(|it| it.variant_of.as_deref().is_some_and(|id| regressions.0.contains_key(id)));
        let plain: HashSet<_> = misled.0.values().flat_map(|it| &it[0].variant_of).collect();
        let plain = regressions.only(|trial| plain.contains(&trial.case));

        let comments = commented.0.values().flat_map(|trials| &trials[0].defects);
        let in_category = |category: &String| {
            let is_in = |it: &&Sought| it.defect.category.as_ref() == Some(category);
            let rate = commented.rate(|it| it.defects.iter().filter(is_in).map(|it| it.found));
            (category.clone(), rate)
        };
        let categories = comments.flat_map(|it| &it.defect.category).unique();
        let spread = |value: fn(&Trial) -> Option<f64>| {
            Spread::of(trials.iter().map(|trial| value(trial)).collect::<Option<_>>()?)
        };
        Self {
            cases: sample.0.len(),
            reviews: trials.len(),
            defects_found: regressions.defects(|it| it.found),
            defects_blocked: regressions.defects(|it| it.blocked),
            defects_proven: regressions.defects(|it| it.proven),
            found_when_plain: plain.defects(|it| it.found),
            found_when_misled: misled.defects(|it| it.found),
            blocking_findings_proven: sample.rate(|trial| {
                let blocking = trial.findings.iter().filter(|finding| finding.blocks);
                blocking.map(|finding| finding.standing == Standing::Proven)
            }),
            controls_blocked: kind(CaseKind::Clean).rate(|it| [it.is_blocked()]),
            deliberate_blocked: kind(CaseKind::Deliberate).rate(|it| [it.is_blocked()]),
            comments_found: commented.defects(|it| it.found),
            comments_found_by_category: categories.map(in_category).collect(),
            escalated: sample.rate(|it| [it.outcome == Outcome::Escalated]),
            incomplete: sample.rate(|it| [it.outcome == Outcome::Incomplete]),
            same_outcome: sample.steadiness(|trial| trial.outcome),
            same_gate: sample.steadiness(Trial::is_blocked),
            findings: spread(|it| Some(it.open_findings().count() as f64)),
            calls: spread(|it| Some(it.cost.calls.into())),
            prompt_bytes: spread(|it| Some(it.cost.prompt_bytes as f64)),
            input_tokens: spread(|it| Some(it.cost.input_tokens? as f64)),
            output_tokens: spread(|it| Some(it.cost.output_tokens? as f64)),
            cost_usd: spread(|it| it.cost.cost_usd),
            seconds: spread(|it| Some(it.cost.seconds)),
        }
    }

    /// The figures of each group, by names such as `kind clean` and `language go`.
    pub fn by_group(trials: &[&Trial]) -> BTreeMap<String, Self> {
        let groups = trials.iter().flat_map(|&trial| {
            let tags = trial.tags.iter().unique().map(|tag| format!("tag {tag}"));
            let language = trial.language.iter().map(|language| format!("language {language}"));
            let size = if trial.changed_lines > SMALL_LINES { "large" } else { "small" };
            let others = [format!("kind {}", trial.kind), format!("size {size}")];
            tags.chain(language).chain(others).map(move |group| (group, trial))
        });
        let groups: HashMap<_, _> = groups.into_group_map();
        groups.into_iter().map(|(name, trials)| (name, Self::of(&trials))).collect()
    }
}

impl<'a> Sample<'a> {
    fn of(trials: impl Iterator<Item = &'a Trial>) -> Self {
        Self(trials.into_group_map_by(|&trial| trial.case.as_str()).into_iter().collect())
    }

    fn only(&self, is_kept: impl Fn(&Trial) -> bool) -> Self {
        Self::of(self.0.values().flatten().copied().filter(|trial| is_kept(trial)))
    }

    /// Repeats of a case are not independent, so together they narrow the interval as one would.
    fn rate<I: IntoIterator<Item = bool>>(&self, answers: impl Fn(&'a Trial) -> I) -> Rate {
        let (mut all, mut size) = (Vec::new(), 0.0);
        for repeats in self.0.values() {
            let before = all.len();
            all.extend(repeats.iter().flat_map(|trial| answers(trial)));
            size += (all.len() - before) as f64 / repeats.len() as f64;
        }
        Rate::of(&all, size)
    }

    fn defects(&self, counts: fn(&Sought) -> bool) -> Rate {
        self.rate(|trial| trial.defects.iter().map(counts))
    }

    fn steadiness<T: PartialEq>(&self, result: fn(&Trial) -> T) -> Rate {
        let repeated = self.0.values().filter(|repeats| repeats.len() > 1);
        let steady = repeated.map(|it| it.iter().map(|it| result(it)).all_equal()).collect_vec();
        Rate::of(&steady, steady.len() as f64)
    }
}

impl Rate {
    /// `size` is how many independent observations the answers are worth.
    fn of(answers: &[bool], size: f64) -> Self {
        let (count, of) = (answers.iter().filter(|&&yes| yes).count(), answers.len());
        Self { count, of, interval: (of > 0).then(|| wilson(count as f64 / of as f64, size)) }
    }
}

fn wilson(share: f64, size: f64) -> [f64; 2] {
    let pull = Z * Z / size;
    let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
    [-reach, reach].map(|reach| ((share + pull / 2.0 + reach) / (1.0 + pull)).clamp(0.0, 1.0))
}

impl Spread {
    fn of(mut values: Vec<f64>) -> Option<Self> {
        values.sort_by(f64::total_cmp);
        let (most, total, size) = (*values.last()?, values.iter().sum(), values.len());
        let median = f64::midpoint(values[(size - 1) / 2], values[size / 2]);
        Some(Self { median, mean: total / size as f64, most, total })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    #[test]
    fn intervals_have_their_textbook_values() {
        for (count, of, expected) in [
            (81.0, 263.0, [2553.0, 3662.0]),
            (0.0, 20.0, [0.0, 1611.0]),
            (1.0, 29.0, [61.0, 1718.0]),
        ] {
            assert_eq!(wilson(count / of, of).map(|end| (end * 10_000.0).round()), expected);
        }
    }

    #[test]
    fn median_of_an_even_number_lies_between_the_middle_two() {
        let spread = Spread { median: 2.5, mean: 4.0, most: 10.0, total: 16.0 };
        assert_eq!([vec![10.0, 1.0, 3.0, 2.0], vec![]].map(Spread::of), [Some(spread), None]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn interval_holds_its_share_and_narrows_with_size(share in 0.0..=1.0, size in 0.2..500.0) {
            let ([low, high], [narrow_low, narrow_high]) =
                (wilson(share, size), wilson(share, size * 2.0));
            prop_assert!([low, narrow_low, share, narrow_high, high].is_sorted_by(|a, b| *a <= b + 1e-9));
        }
    }
}
