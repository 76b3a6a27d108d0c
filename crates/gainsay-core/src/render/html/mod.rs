//! A result as one page that needs no other file. The templates escape all that they are given.
//!
//! A page is a [`Masthead`], and a template that extends `layout` with the macros of `parts`.

mod council;
mod filters;
mod finding;
mod fix;
mod listing;
mod report;
mod synthesis;

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Forms, wording};
use crate::domain::report::Usage;
use crate::domain::text::printable;

pub(super) const FORMS: Forms = Forms {
    finding: Some(|it, finding, _| report::of_finding(it, finding)),
    recommendation: Some(|it, _| council::page(it)),
    fix: Some(|it, _| fix::page(it)),
    synthesis: Some(synthesis::page),
    ..Forms::of(|it, _| report::page(it))
};

const TEMPLATES: &[(&str, &str)] = &[
    ("layout", include_str!("layout.html")),
    ("parts", include_str!("parts.html")),
    ("finding", include_str!("finding.html")),
    ("report", include_str!("report.html")),
    ("council", include_str!("council.html")),
    ("fix", include_str!("fix.html")),
    ("synthesis", include_str!("synthesis.html")),
];
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// No more cards than this start unfolded, so that the list stays in view.
const UNFOLDED: usize = 3;

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).lstrip_blocks(true);
    environment.set_syntax(syntax.build().expect("the delimiters are the default ones"));
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    filters::add_to(&mut environment);
    for (name, text) in [("policy", &*policy()), ("style", STYLE), ("script", SCRIPT)] {
        environment.add_global(name, minijinja::Value::from_safe_string(text.to_owned()));
    }
    for (name, source) in TEMPLATES {
        environment.add_template(name, source).expect("the templates are valid");
    }
    environment
});

/// What a page says at a glance.
#[derive(Serialize)]
struct Masthead<'a> {
    command: String,
    run: &'a str,
    tone: Tone,
    verdict: String,
    reason: String,
    notes: Vec<String>,
    facts: Vec<Fact>,
}

/// A name, a value, and a detail beneath it.
type Fact = (&'static str, String, String);

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
enum Tone {
    Good,
    Warn,
    Bad,
    #[default]
    Plain,
}

/// The line that stands for a finding or the like, and unfolds into its fields.
#[derive(Default, Serialize)]
struct Card<'a> {
    id: &'a str,
    severity: String,
    title: &'a str,
    standing: String,
    tone: Tone,
    file: &'a str,
    place: String,
    tags: Vec<String>,
    is_open: bool,
    has_fallen: bool,
}

/// It leads with the dollars, where those are known.
fn cost(usage: Usage) -> Fact {
    let mut parts = wording::expenses(usage);
    let lead = parts.remove(if usage.cost_usd.is_some() { parts.len() - 1 } else { 0 });
    ("Cost", lead, parts.join(", "))
}

/// Escaping leaves the characters that reorder text, so those are spelled out afterwards.
fn render(name: &str, masthead: Masthead, mut context: Value) -> String {
    context["masthead"] = json!(masthead);
    let template = ENVIRONMENT.get_template(name).expect("it was added above");
    let page = template.render(Serde(context)).expect("the templates fit their contexts");
    printable(&page).into_owned() + "\n"
}

/// Nothing loads, and nothing runs or styles but our own two texts, even if escaping should fail.
fn policy() -> String {
    let [style, script] =
        [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
}
