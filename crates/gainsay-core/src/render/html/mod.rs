//! The report as one page that needs no other file. The templates escape all that they are given.

use std::sync::LazyLock;

use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};

use super::{adverse, wording};
use crate::domain::finding::Finding;
use crate::domain::report::Report;
use crate::domain::synthesis::Synthesis;
use crate::domain::text::printable;

const TEMPLATES: [(&str, &str); 3] = [
    ("page", include_str!("page.html")),
    ("report", include_str!("report.html")),
    ("synthesis", include_str!("synthesis.html")),
];

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source).expect("the templates are valid");
    }
    environment
});

pub fn report(report: &Report) -> String {
    let sections = wording::sections(report).into_iter().map(|(heading, findings)| {
        json!({"heading": heading, "findings": findings.into_iter().map(described).collect_vec()})
    });
    let Report { run, target, .. } = report;
    let (commits, coverage) = (wording::commits(report), wording::coverage(report));
    let reviewed = format!(
        "Reviewed {} ({commits}): {coverage}. Run {run}: {}.",
        target.description,
        wording::usage(report)
    );
    let context = json!({
        "title": format!("{}: {}", report.outcome.label(), wording::verdict(report)),
        "facts": ([wording::of_protocol(report), vec![reviewed]].concat()),
        "sections": sections.collect_vec(),
        "report": report,
    });
    render("report", context)
}

pub fn finding(finding: &Finding) -> String {
    let sections = json!([{"heading": "Finding", "findings": [described(finding)]}]);
    render("report", json!({"title": finding.title, "sections": sections, "report": {}}))
}

pub fn synthesis(synthesis: &Synthesis) -> String {
    let context = json!({
        "title": synthesis.consensus_label,
        "facts": [adverse::counts(synthesis)],
        "sections": adverse::groups(synthesis),
        "reviewers": adverse::reviewers(synthesis).collect_vec(),
    });
    render("synthesis", context)
}

fn described(finding: &Finding) -> Value {
    let exchanges = finding.exchanges.iter().map(|it| (wording::speaker(it), it));
    let runs = finding.proof.iter().flat_map(wording::runs);
    json!({
        "finding": finding,
        "place": wording::place(&finding.place),
        "exchanges": exchanges.collect_vec(),
        "runs": runs.collect_vec(),
    })
}

/// Escaping leaves the characters that reorder text, so those are spelled out afterwards.
fn render(name: &str, context: Value) -> String {
    let template = ENVIRONMENT.get_template(name).expect("it was added above");
    let page = template.render(Serde(context)).expect("the templates fit their contexts");
    printable(&page).into_owned() + "\n"
}
