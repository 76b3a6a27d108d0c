//! The council's prompts, which are templates beside this file.

use std::sync::LazyLock;

use minijinja::Environment;
use minijinja::value::Serde;

use crate::domain::digest;
use crate::review::prompts::environment;

const TEMPLATES: &[(&str, &str)] = &[
    ("brief", include_str!("prompts/brief.md")),
    ("transcript", include_str!("prompts/transcript.md")),
    ("speak", include_str!("prompts/speak.md")),
    ("question", include_str!("prompts/question.md")),
    ("moderate", include_str!("prompts/moderate.md")),
    ("recommend", include_str!("prompts/recommend.md")),
    ("verifier", include_str!("prompts/verifier.md")),
    ("confirm", include_str!("prompts/confirm.md")),
];

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| environment(TEMPLATES));

pub fn render(name: &str, context: serde_json::Value) -> String {
    let template = ENVIRONMENT.get_template(name).expect("every step has a template");
    template.render(Serde(context)).expect("the templates fit their contexts")
}

/// Part of a run's identity: other prompts are other questions.
pub fn version() -> String {
    digest(TEMPLATES.iter().map(|(_, source)| source))
}
