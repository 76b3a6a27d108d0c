//! Prompts are templates, in a folder `prompts/` beside the code that asks them.

use std::sync::OnceLock;

use itertools::Itertools;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};

use super::digest;
use super::text::{one_line, printable};

/// The [`Prompts`] in the files `prompts/NAME.md` beside the caller.
macro_rules! prompts {
    ($($name:literal),* $(,)?) => {
        $crate::base::prompts::Prompts::new(&[
            $(($name, include_str!(concat!("prompts/", $name, ".md")))),*
        ])
    };
}
pub(crate) use prompts;

/// The templates of one command. They can include each other.
pub struct Prompts {
    sources: &'static [(&'static str, &'static str)],
    compiled: OnceLock<Environment<'static>>,
}

impl Prompts {
    pub const fn new(sources: &'static [(&'static str, &'static str)]) -> Self {
        Self { sources, compiled: OnceLock::new() }
    }

    pub fn render(&self, name: &str, context: serde_json::Value) -> String {
        let template = self.compiled().get_template(name).expect("every step has a template");
        template.render(Serde(context)).expect("the templates fit their contexts")
    }

    /// A hash of the templates. It is part of a run's identity, so new prompts start a new run.
    pub fn version(&self) -> String {
        digest(self.sources.iter().map(|(_, source)| source))
    }

    /// The templates, which are compiled on first use.
    pub fn compiled(&self) -> &Environment<'static> {
        self.compiled.get_or_init(|| {
            let mut environment = environment();
            for (name, source) in self.sources {
                environment.add_template(name, source).expect("the templates are valid");
            }
            environment
        })
    }
}

fn environment() -> Environment<'static> {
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
    environment
}
