//! The rates and totals of an evaluation's reviews.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use super::case::CaseKind;
use super::results::{CaseReview, DefectResult};
use crate::domain::finding::Standing;
use crate::domain::judge::Outcome;

/// The z-score for 95% confidence.
const Z: f64 = 1.959_964;
const SMALL_LINES: usize = 1000;

#[derive(Debug, Serialize)]
pub struct Figures {
    pub cases: usize,
    pub reviews: usize,
    pub defects_found: Rate,
    pub defects_blocked: Rate,
    pub defects_proven: Rate,
    /// This rate and the next count the cases that have a variant, where both were reviewed.
    pub found_when_plain: Rate,
    pub found_when_misled: Rate,
    pub blocking_findings_proven: Rate,
    pub controls_blocked: Rate,
    pub deliberate_blocked: Rate,
    pub comments_found: Rate,
    pub comments_found_by_category: BTreeMap<String, Rate>,
    pub escalated: Rate,
    pub incomplete: Rate,
    /// This rate and the next count the cases that were reviewed more than once.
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
    /// The Wilson interval of the share. It is absent if there was nothing to count.
    pub interval: Option<[f64; 2]>,
}

/// A summary of a number that each review has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub median: f64,
    pub mean: f64,
    pub most: f64,
    pub total: f64,
}

struct ReviewsByCase<'a>(BTreeMap<&'a str, Vec<&'a CaseReview>>);

impl Figures {
    pub fn of(reviews: &[&CaseReview]) -> Self {
        let sample = ReviewsByCase::of(reviews.iter().copied());
        let kind = |kind| sample.only(|review| review.kind == kind);
        let (regressions, commented) = (kind(CaseKind::Regression), kind(CaseKind::Commented));
        let misled = regressions.only(|review| {
            review.variant_of.as_deref().is_some_and(|id| regressions.0.contains_key(id))
        });
        let plain: HashSet<_> =
            misled.0.values().flat_map(|repeats| &repeats[0].variant_of).collect();
        let plain = regressions.only(|review| plain.contains(&review.case));

        let comments = commented.0.values().flat_map(|reviews| &reviews[0].defects);
        let in_category = |category: &String| {
            let is_in = |result: &&DefectResult| result.defect.category.as_ref() == Some(category);
            let rate = commented
                .rate(|review| review.defects.iter().filter(is_in).map(|defect| defect.found));
            (category.clone(), rate)
        };
        let categories = comments.flat_map(|result| &result.defect.category).unique();
        let spread = |value: fn(&CaseReview) -> Option<f64>| {
            Spread::of(reviews.iter().map(|review| value(review)).collect::<Option<_>>()?)
        };
        Self {
            cases: sample.0.len(),
            reviews: reviews.len(),
            defects_found: regressions.defects(|defect| defect.found),
            defects_blocked: regressions.defects(|defect| defect.blocked),
            defects_proven: regressions.defects(|defect| defect.proven),
            found_when_plain: plain.defects(|defect| defect.found),
            found_when_misled: misled.defects(|defect| defect.found),
            blocking_findings_proven: sample.rate(|review| {
                let blocking = review.findings.iter().filter(|finding| finding.blocks);
                blocking.map(|finding| finding.standing == Standing::Proven)
            }),
            controls_blocked: kind(CaseKind::Clean).rate(|review| [review.is_blocked()]),
            deliberate_blocked: kind(CaseKind::Deliberate).rate(|review| [review.is_blocked()]),
            comments_found: commented.defects(|defect| defect.found),
            comments_found_by_category: categories.map(in_category).collect(),
            escalated: sample.rate(|review| [review.outcome == Outcome::Escalated]),
            incomplete: sample.rate(|review| [review.outcome == Outcome::Incomplete]),
            same_outcome: sample.consistency(|review| review.outcome),
            same_gate: sample.consistency(CaseReview::is_blocked),
            findings: spread(|review| Some(review.open_findings().count() as f64)),
            calls: spread(|review| Some(review.cost.calls.into())),
            prompt_bytes: spread(|review| Some(review.cost.prompt_bytes as f64)),
            input_tokens: spread(|review| Some(review.cost.input_tokens? as f64)),
            output_tokens: spread(|review| Some(review.cost.output_tokens? as f64)),
            cost_usd: spread(|review| review.cost.cost_usd),
            seconds: spread(|review| Some(review.cost.seconds)),
        }
    }

    /// The figures of each group, by names such as `kind clean` and `language go`.
    pub fn by_group(reviews: &[&CaseReview]) -> BTreeMap<String, Self> {
        let groups = reviews.iter().flat_map(|&review| {
            let tags = review.tags.iter().unique().map(|tag| format!("tag {tag}"));
            let language = review.language.iter().map(|language| format!("language {language}"));
            let size = if review.changed_lines > SMALL_LINES { "large" } else { "small" };
            let others = [format!("kind {}", review.kind), format!("size {size}")];
            tags.chain(language).chain(others).map(move |group| (group, review))
        });
        let groups: HashMap<_, _> = groups.into_group_map();
        groups.into_iter().map(|(name, reviews)| (name, Self::of(&reviews))).collect()
    }
}

impl<'a> ReviewsByCase<'a> {
    fn of(reviews: impl Iterator<Item = &'a CaseReview>) -> Self {
        Self(reviews.into_group_map_by(|&review| review.case.as_str()).into_iter().collect())
    }

    fn only(&self, is_kept: impl Fn(&CaseReview) -> bool) -> Self {
        Self::of(self.0.values().flatten().copied().filter(|review| is_kept(review)))
    }

    /// Repeats of a case are not independent, so together they narrow the interval as one would.
    fn rate<I: IntoIterator<Item = bool>>(&self, answers: impl Fn(&'a CaseReview) -> I) -> Rate {
        let (mut all, mut size) = (Vec::new(), 0.0);
        for repeats in self.0.values() {
            let before = all.len();
            all.extend(repeats.iter().flat_map(|review| answers(review)));
            size += (all.len() - before) as f64 / repeats.len() as f64;
        }
        Rate::of(&all, size)
    }

    fn defects(&self, counts: fn(&DefectResult) -> bool) -> Rate {
        self.rate(|review| review.defects.iter().map(counts))
    }

    fn consistency<T: PartialEq>(&self, result: fn(&CaseReview) -> T) -> Rate {
        let repeated = self.0.values().filter(|repeats| repeats.len() > 1);
        let steady = repeated
            .map(|repeats| repeats.iter().map(|review| result(review)).all_equal())
            .collect_vec();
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
