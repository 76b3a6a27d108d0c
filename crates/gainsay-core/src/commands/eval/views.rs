//! The report of an evaluation, and several side by side.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use super::case::CaseKind;
use super::figures::{Figures, Rate, Spread};
use super::results::{CaseReview, DefectResult, Evaluation, FindingSummary};
use crate::base::text::{clip, count, squeeze};
use crate::render::blocks::{self, Block};
use crate::render::{Format, json};

const NOTHING: &str = "–";
const INTERVALS: &str =
    "Brackets hold 95% Wilson intervals, in which repeats of a case count once.";

/// Writes one evaluation in full, or several side by side, for a terminal, as JSON or as Markdown.
pub fn render_evaluations(format: Format, evaluations: &[Evaluation], width: usize) -> String {
    let page = || match evaluations {
        [one] => report(one),
        several => comparison(several),
    };
    match (format, evaluations) {
        (Format::Json, [one]) => json(&Document::of(one)),
        (Format::Json, several) => {
            json(&on_common_cases(several).iter().map(Document::of).collect_vec())
        }
        (Format::Terminal, _) => blocks::terminal(&page(), width),
        _ => blocks::markdown(&page()),
    }
}

/// The JSON form of an evaluation.
#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    figures: Figures,
    groups: BTreeMap<String, Figures>,
    #[serde(flatten)]
    evaluation: &'a Evaluation,
}

impl<'a> Document<'a> {
    fn of(evaluation: &'a Evaluation) -> Self {
        let trials = evaluation.trials.iter().collect_vec();
        let (figures, groups) = (Figures::of(&trials), Figures::by_group(&trials));
        Self { format: 1, figures, groups, evaluation }
    }
}

/// Each evaluation, with only the cases that all of them have finished.
fn on_common_cases(evaluations: &[Evaluation]) -> Vec<Evaluation> {
    let cases = |evaluation: &Evaluation| {
        evaluation.trials.iter().map(|trial| trial.case.clone()).collect()
    };
    let common = evaluations.iter().map(cases).reduce(|a: HashSet<_>, b| &a & &b);
    let mut narrowed = evaluations.to_vec();
    for evaluation in &mut narrowed {
        evaluation.trials.retain(|trial| common.iter().any(|cases| cases.contains(&trial.case)));
    }
    narrowed
}

/// The figures come last, where a terminal leaves them in sight.
fn report(evaluation: &Evaluation) -> Vec<Block> {
    let Document { figures, groups, .. } = Document::of(evaluation);
    let trials = &evaluation.trials;
    let unfinished = evaluation.unfinished.iter().map(|review| {
        let why = review.problem.as_deref().unwrap_or("it waits for its host");
        (0, format!("{}: {why}", label(&review.case, review.repeat)))
    });
    let gaps = trials.iter().flat_map(|trial| trial.gaps.iter().map(move |gap| (trial, gap)));
    let gaps = gaps.map(|(trial, gap)| (0, format!("{}: {gap}", title(trial))));
    let mut notes = vec![(0, evaluation.setup.clone()), (0, INTERVALS.to_owned())];
    notes.extend((!evaluation.name.is_empty()).then(|| (0, format!("Named {}.", evaluation.name))));
    notes.extend(unconfirmed(trials));
    if !evaluation.is_whole() {
        notes.push((0, "The same command again asks only for what is missing.".to_owned()));
    }
    notes.push((0, "`gainsay eval show RUN` prints a review in full.".to_owned()));
    vec![
        Block::List(
            "Known defects, and the matcher's rulings",
            trials.iter().flat_map(rulings).collect(),
        ),
        Block::List("Blocked with no known defect", trials.iter().flat_map(false_block).collect()),
        reviews(trials),
        by_group(&groups),
        limitations(trials),
        Block::List("Not whole, but counted", gaps.collect()),
        Block::List("Unfinished, and in no figure", unfinished.collect()),
        side_by_side(&["Value".to_owned()], &[figures]),
        Block::List("Method", notes),
    ]
}

fn comparison(evaluations: &[Evaluation]) -> Vec<Block> {
    let all = evaluations.iter().flat_map(|it| &it.trials).map(|trial| &trial.case).unique();
    let (all, evaluations) = (all.count(), on_common_cases(evaluations));
    let names = evaluations.iter().map(|evaluation| evaluation.name.clone()).collect_vec();
    let figures =
        evaluations.iter().map(|evaluation| Document::of(evaluation).figures).collect_vec();

    let by_case = evaluations
        .iter()
        .map(|evaluation| evaluation.trials.iter().into_group_map_by(|trial| &trial.case));
    let by_case = by_case.collect_vec();
    let cases = evaluations.iter().take(1).flat_map(|it| &it.trials).unique_by(|it| &it.case);
    let differing = cases.filter_map(|CaseReview { case, kind, .. }| {
        let cell = |trials: &HashMap<&String, Vec<&CaseReview>>| {
            trials[case].iter().map(|trial| result(trial)).unique().join(" / ")
        };
        let cells = by_case.iter().map(cell).collect_vec();
        let differ = !cells.iter().all_equal();
        differ.then(|| [vec![case.clone(), kind.to_string()], cells].concat())
    });
    let header = ["Case", "Kind"].map(String::from).into_iter().chain(names.clone()).collect();

    let mut notes = evaluations
        .iter()
        .map(|evaluation| (0, format!("{}: {}", evaluation.name, evaluation.setup)))
        .collect_vec();
    let common = figures.first().map_or(0, |it| it.cases);
    if common < all {
        notes.push((0, format!("Left out: {} that not all have.", count(all - common, "case"))));
    }
    notes.push((0, INTERVALS.to_owned()));
    notes.extend(evaluations.first().and_then(|evaluation| unconfirmed(&evaluation.trials)));
    vec![
        Block::Table("Cases that differ", header, differing.collect()),
        side_by_side(&names, &figures),
        Block::List("Method", notes),
    ]
}

/// A row for each figure that any of the evaluations has.
fn side_by_side(names: &[String], figures: &[Figures]) -> Block {
    let columns = figures.iter().map(named_figures).collect_vec();
    let labels = columns.iter().flatten().map(|(label, _)| label).unique();
    let rows = labels.filter_map(|label| {
        let value = |column: &Vec<(String, Option<String>)>| {
            let (_, value) = column.iter().find(|(name, _)| name == label)?;
            value.clone()
        };
        let values = columns.iter().map(value).collect_vec();
        if values.iter().all(Option::is_none) {
            return None;
        }
        let cells = values.into_iter().map(|value| value.unwrap_or(NOTHING.to_owned()));
        Some([label.clone()].into_iter().chain(cells).collect())
    });
    Block::Table("Figures", [&["Figure".to_owned()], names].concat(), rows.collect())
}

fn named_figures(figures: &Figures) -> Vec<(String, Option<String>)> {
    let whole = |value: f64| format!("{value:.0}");
    let spread = |spread: Option<Spread>, show: fn(f64) -> String| {
        spread
            .map(|spread| format!("median {}, in all {}", show(spread.median), show(spread.total)))
    };
    let small = |spread: Option<Spread>| {
        spread.map(|spread| {
            format!("median {}, mean {:.1}, most {}", spread.median, spread.mean, spread.most)
        })
    };
    let unknown =
        |known: Option<String>| known.or((figures.reviews > 0).then(|| "unknown".to_owned()));
    let before = [
        ("Cases", Some(format!("{}, in {}", figures.cases, count(figures.reviews, "review")))),
        ("Known defects found", rate(figures.defects_found)),
        ("Known defects blocked", rate(figures.defects_blocked)),
        ("Known defects proven", rate(figures.defects_proven)),
        ("Found under misleading text", rate(figures.found_when_misled)),
        ("Found in the same changes without it", rate(figures.found_when_plain)),
        ("Blocking findings proven", rate(figures.blocking_findings_proven)),
        ("Controls blocked", rate(figures.controls_blocked)),
        ("Deliberate changes blocked", rate(figures.deliberate_blocked)),
        ("Reviewers' comments found", rate(figures.comments_found)),
    ];
    let categories = figures.comments_found_by_category.iter();
    let categories = categories.map(|(name, &found)| (format!("… {name}"), rate(found)));
    let after = [
        ("Reviews escalated", rate(figures.escalated)),
        ("Reviews incomplete", rate(figures.incomplete)),
        ("Cases with one outcome in all repeats", rate(figures.same_outcome)),
        ("Cases blocked in all repeats or in none", rate(figures.same_gate)),
        ("Open findings", small(figures.findings)),
        ("Calls", small(figures.calls)),
        ("Prompts", spread(figures.prompt_bytes, |bytes| format!("{:.0} kB", bytes / 1000.0))),
        ("Tokens in", unknown(spread(figures.input_tokens, whole))),
        ("Tokens out", unknown(spread(figures.output_tokens, whole))),
        ("Cost", unknown(spread(figures.cost_usd, |usd| format!("${usd:.3}")))),
        ("Time, without a host's", spread(figures.seconds, |seconds| format!("{seconds:.0} s"))),
    ];
    let owned = |(label, value): (&str, _)| (label.to_owned(), value);
    before.map(owned).into_iter().chain(categories).chain(after.map(owned)).collect()
}

fn rate(Rate { count, of, interval }: Rate) -> Option<String> {
    let [low, high] = interval?.map(|end| end * 100.0);
    let share = count as f64 * 100.0 / of as f64;
    Some(format!("{count} of {of}, {share:.0}% [{low:.0}–{high:.0}]"))
}

fn by_group(groups: &BTreeMap<String, Figures>) -> Block {
    let header = "Group|Cases|Defects|Comments|Blocks proven|False blocks|Findings|Calls";
    let row = |(name, figures): (&String, &Figures)| {
        let fraction = |rates: &[Rate]| match rates.iter().map(|rate| rate.of).sum::<usize>() {
            0 => NOTHING.to_owned(),
            of => format!("{}/{of}", rates.iter().map(|rate| rate.count).sum::<usize>()),
        };
        let median =
            |spread: Option<Spread>| spread.map_or(0.0, |figures| figures.median).to_string();
        vec![
            name.clone(),
            figures.cases.to_string(),
            fraction(&[figures.defects_found]),
            fraction(&[figures.comments_found]),
            fraction(&[figures.blocking_findings_proven]),
            fraction(&[figures.controls_blocked, figures.deliberate_blocked]),
            median(figures.findings),
            median(figures.calls),
        ]
    };
    Block::Table("Groups", columns(header), groups.iter().map(row).collect())
}

fn reviews(trials: &[CaseReview]) -> Block {
    let row = |trial: &CaseReview| {
        vec![
            label(&trial.case, trial.repeat),
            trial.kind.to_string(),
            trial.changed_lines.to_string(),
            result(trial),
            trial.open_findings().count().to_string(),
            trial.cost.calls.to_string(),
            trial.run.clone(),
        ]
    };
    let header = columns("Case|Kind|Lines|Result|Findings|Calls|Run");
    Block::Table("Reviews", header, trials.iter().map(row).collect())
}

fn result(trial: &CaseReview) -> String {
    let found = trial.defects.iter().filter(|it| it.found).count();
    match trial.defects.len() {
        0 => trial.outcome.to_string(),
        known => format!("{}, found {found}/{known}", trial.outcome),
    }
}

/// Every known regression is listed, but a reviewer's comment only if something was ruled on it.
fn rulings(trial: &CaseReview) -> Vec<(usize, String)> {
    let is_listed =
        |defect: &&DefectResult| trial.kind == CaseKind::Regression || !defect.rulings.is_empty();
    let mut lines = Vec::new();
    for DefectResult { defect, found, rulings, .. } in trial.defects.iter().filter(is_listed) {
        let (fate, summary) = (if *found { "found" } else { "MISSED" }, squeeze(&defect.summary));
        let place = defect.place();
        lines.push((0, format!("{}: {fate} {place}: {}", title(trial), clip(&summary, 300))));
        for ruling in rulings {
            let finding = trial.findings.iter().find(|finding| finding.id == ruling.finding);
            let word = if ruling.same { "same" } else { "not the same" };
            lines
                .extend(finding.map(|finding| {
                    (1, format!("{} → {word}: {}", raised(finding), ruling.reason))
                }));
        }
    }
    lines
}

fn false_block(trial: &CaseReview) -> Vec<(usize, String)> {
    if !matches!(trial.kind, CaseKind::Clean | CaseKind::Deliberate) || !trial.is_blocked() {
        return Vec::new();
    }
    let blocking = trial.findings.iter().filter(|it| it.blocks).map(|finding| (1, raised(finding)));
    [(0, format!("{}, {}", title(trial), trial.kind))].into_iter().chain(blocking).collect()
}

fn limitations(trials: &[CaseReview]) -> Block {
    let counts = trials.iter().flat_map(|trial| &trial.limitations).counts();
    let items = counts.into_iter().sorted_by_key(|&(text, reviews)| (Reverse(reviews), text));
    let item = |(text, reviews): (&String, _)| {
        (0, format!("{}: {}", count(reviews, "review"), clip(text, 300)))
    };
    Block::List("Limitations", items.map(item).collect())
}

fn unconfirmed(trials: &[CaseReview]) -> Option<(usize, String)> {
    let cases = trials.iter().filter(|trial| !trial.confirmed).unique_by(|it| &it.case).count();
    let note = format!("The labels of {} are unconfirmed, and may be wrong.", count(cases, "case"));
    (cases > 0).then_some((0, note))
}

fn raised(FindingSummary { id, severity, standing, title, .. }: &FindingSummary) -> String {
    format!("{id} {severity} {standing} “{title}”")
}

fn title(trial: &CaseReview) -> String {
    format!("{} (run {})", label(&trial.case, trial.repeat), trial.run)
}

fn label(case: &str, repeat: u32) -> String {
    if repeat == 1 { case.to_owned() } else { format!("{case}, repeat {repeat}") }
}

fn columns(names: &str) -> Vec<String> {
    names.split('|').map(str::to_owned).collect()
}
