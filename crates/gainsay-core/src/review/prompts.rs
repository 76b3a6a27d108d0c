//! The prompts, which are templates beside this file.

use std::sync::LazyLock;

use itertools::Itertools;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};

use crate::domain::digest;
use crate::domain::text::{one_line, printable};

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("prompts/", $name, ".md")))),*] };
}

const TEMPLATES: &[(&str, &str)] = &templates![
    "shared",
    "review",
    "purpose",
    "checklist",
    "remit",
    "finding",
    "examine",
    "reply",
    "duplicates",
    "arbitrate",
    "reconsider",
    "recite",
    "prove",
    "probe",
    "probe-result"
];

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| environment(TEMPLATES));

pub fn environment(templates: &[(&'static str, &'static str)]) -> Environment<'static> {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).keep_trailing_newline(true);
    environment.set_syntax(syntax.build().expect("the delimiters are the default ones"));
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    // Untrusted text goes through one of these two, so that it can never start a line of its own.
    environment.add_filter("line", |text: &str| one_line(text));
    environment.add_filter("quoted", |text: &str| {
        printable(text.trim_end()).split('\n').map(|line| format!("> {line}")).join("\n")
    });
    for (name, source) in templates {
        environment.add_template(name, source).expect("the templates are valid");
    }
    environment
}

pub fn compile() {
    LazyLock::force(&ENVIRONMENT);
}

pub fn render(name: &str, context: serde_json::Value) -> String {
    let template = ENVIRONMENT.get_template(name).expect("every step has a template");
    template.render(Serde(context)).expect("the templates fit their contexts")
}

/// Renders another command's template, with the same filters.
pub fn render_source(source: &str, context: serde_json::Value) -> String {
    ENVIRONMENT.render_str(source, Serde(context)).expect("the templates fit their contexts")
}

/// Part of a run's identity: other prompts are other questions.
pub fn version() -> String {
    digest(TEMPLATES.iter().map(|(_, source)| source))
}
