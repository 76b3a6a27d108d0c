//! A result as one page that needs no other file. The templates escape all that they are given.
//!
//! A page is a [`Masthead`], and a template that extends `layout` with the macros of `parts`.

mod filters;
pub mod listing;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde_json::{Value, json};

use super::phrases;
use crate::base::text::printable;
use crate::domain::report::Usage;

/// A template's name and source.
pub type Template = (&'static str, &'static str);

const SHARED_TEMPLATES: [Template; 2] =
    [("layout", include_str!("layout.html")), ("parts", include_str!("parts.html"))];
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// No more cards than this start unfolded, so that the list stays in view.
pub const UNFOLDED: usize = 3;

/// The top of a page: the verdict and the main figures.
#[derive(Serialize)]
pub struct Masthead<'a> {
    pub command: String,
    pub run: &'a str,
    pub tone: Tone,
    pub verdict: String,
    pub reason: String,
    pub notes: Vec<String>,
    pub facts: Vec<Fact>,
}

/// A name, a value, and a detail beneath it.
pub type Fact = (&'static str, String, String);

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Warn,
    Bad,
    #[default]
    Plain,
}

/// The summary line of a finding, a fix or a criterion. It unfolds into the fields.
#[derive(Default, Serialize)]
pub struct Card<'a> {
    pub id: &'a str,
    pub severity: String,
    pub title: &'a str,
    pub standing: String,
    pub tone: Tone,
    pub file: &'a str,
    pub place: String,
    pub tags: Vec<String>,
    /// Whether it starts unfolded.
    pub is_open: bool,
    /// Whether it no longer counts, and is shown dimmed.
    pub has_fallen: bool,
}

/// What a run spent. The dollars come first, if they are known.
pub fn cost(usage: Usage) -> Fact {
    let mut parts = phrases::expenses(usage);
    let total = usage.in_all();
    let is_known = total.known_usd.is_some() && !total.has_unknown_cost;
    let lead = parts.remove(if is_known { parts.len() - 1 } else { 0 });
    ("Cost", lead, parts.join(", "))
}

/// Fills in `page`. `imports` are the command's other templates, which `page` imports or extends.
pub fn render(
    page: Template,
    imports: &[Template],
    masthead: Masthead,
    mut context: Value,
) -> String {
    context["masthead"] = json!(masthead);
    let environment = environment(&[&[page], imports].concat());
    let template = environment.get_template(page.0).expect("it was added above");
    let text = template.render(Serde(context)).expect("the templates fit their contexts");
    // Escaping leaves the characters that reorder text, so those are spelled out here.
    printable(&text).into_owned() + "\n"
}

fn environment(templates: &[Template]) -> Environment<'static> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).lstrip_blocks(true);
    environment.set_syntax(syntax.build().expect("the delimiters are the default ones"));
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    filters::add_to(&mut environment);
    for (name, text) in [("policy", &*policy()), ("style", STYLE), ("script", SCRIPT)] {
        environment.add_global(name, minijinja::Value::from_safe_string(text.to_owned()));
    }
    for &(name, source) in SHARED_TEMPLATES.iter().chain(templates) {
        environment.add_template(name, source).expect("the templates are valid");
    }
    environment
}

/// The content security policy, which allows only our own style and script, in case escaping fails.
fn policy() -> String {
    let [style, script] =
        [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
}
