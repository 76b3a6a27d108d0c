//! The back ends that `--model` can name. Each is a module with its [`Backend`], and a line in
//! the list below.

mod anthropic;
mod azure;
mod claude;
mod codex;
mod gemini;
mod google;
mod ollama;
mod openai;
mod opencode;
mod openrouter;

use std::collections::BTreeMap;

use itertools::{Either, Itertools};

use super::api::Provider;
use super::program::Program;
use super::vendor;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::settings::{ModelSettings, Tier, back_end_of};

/// All back ends, in the order of detection: programs first, since most run on a plan that is paid for already.
pub static ALL: &[&Backend] = &[
    &claude::BACKEND,
    &codex::BACKEND,
    &gemini::BACKEND,
    &opencode::BACKEND,
    &anthropic::BACKEND,
    &openai::BACKEND,
    &google::BACKEND,
    &azure::BACKEND,
    &openrouter::BACKEND,
    &ollama::BACKEND,
];

pub struct Backend {
    pub name: &'static str,
    /// Who makes its models, unless it serves those of many.
    pub vendor: Option<&'static str>,
    /// Its small, mid and top model, unless only the user can know them.
    pub tiers: Option<[&'static str; 3]>,
    pub kind: BackendKind,
}

#[derive(Clone, Copy)]
pub enum BackendKind {
    Program(&'static dyn Program),
    Api(&'static dyn Provider),
}

/// A back end and one of its models.
#[derive(Clone)]
pub struct ModelChoice {
    pub backend: &'static Backend,
    /// The back end's name, or whatever the user calls a server that speaks OpenAI's protocol.
    pub label: String,
    pub model: String,
}

impl Backend {
    /// The model of a tier: from the settings, from the program's own settings, or the default.
    pub fn model_of_tier(
        &'static self,
        tier: Tier,
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<ModelChoice> {
        let set = |tier| settings.tiers.get(self.name)?.get(&tier).cloned();
        let usual = self.tiers.map(|models| models[tier as usize].to_owned());
        let own = || match self.kind {
            BackendKind::Program(program) => program.own_model(environment),
            BackendKind::Api(_) => None,
        };
        let model = match tier {
            Tier::Mid => set(tier).or_else(own).or(usual),
            _ => set(tier).or(usual).or_else(|| set(Tier::Mid)).or_else(own),
        };
        let model = model.ok_or_else(|| {
            Error::input(format!("{} has no default model", self.name)).with_hint(format!(
                "name one, as in --model {}, or set `mid` under [tiers.{}]",
                self.choice("MODEL").name(),
                self.name
            ))
        })?;
        Ok(self.choice(&model))
    }

    fn choice(&'static self, model: &str) -> ModelChoice {
        ModelChoice { backend: self, label: self.name.to_owned(), model: model.to_owned() }
    }
}

impl ModelChoice {
    /// Reads `NAME`, `NAME:MODEL` or `PROVIDER/MODEL`. A model may be given as its tier.
    ///
    /// `any_label` is a provider's name that stands for the server of `--base-url`.
    pub fn parse(
        spec: &str,
        any_label: Option<&str>,
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<Self> {
        let (label, rest) = (back_end_of(spec), split(spec).1);
        let is_api = rest.starts_with('/');
        let model = rest.get(1..).unwrap_or("mid");
        let backend = ALL.iter().find(|backend| backend.name == label);
        let choice = match (backend, model.parse()) {
            (Some(backend), Ok(tier)) => backend.model_of_tier(tier, settings, environment)?,
            (Some(backend), Err(_)) => backend.choice(model),
            (None, _) if is_api && any_label == Some(label) => {
                Self { label: label.to_owned(), ..openai::COMPATIBLE.choice(model) }
            }
            (None, _) => return Err(not_a_model(spec)),
        };
        // A program would take a leading dash for a flag.
        let is_plain = !choice.model.is_empty() && !choice.model.starts_with('-');
        if !is_plain || choice.name().contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(not_a_model(spec));
        }
        Ok(choice)
    }

    /// The full name, as `--model`, reports and the settings spell it.
    pub fn name(&self) -> String {
        match self.backend.kind {
            BackendKind::Program(_) => format!("{}:{}", self.label, self.model),
            BackendKind::Api(_) => format!("{}/{}", self.label, self.model),
        }
    }

    /// Who made the model, as far as its name or its back end tells.
    pub fn vendor(&self) -> Option<&'static str> {
        vendor(&self.model).or(self.backend.vendor)
    }
}

/// The names of the agent programs, and those of the APIs.
pub fn back_end_names() -> (Vec<&'static str>, Vec<&'static str>) {
    ALL.iter().partition_map(|backend| match backend.kind {
        BackendKind::Program(_) => Either::Left(backend.name),
        BackendKind::Api(_) => Either::Right(backend.name),
    })
}

/// A model's entry in a table of the settings, however its name is spelled there.
pub fn setting<T: Copy>(table: &BTreeMap<String, T>, name: &str) -> Option<T> {
    let parts = |name| (back_end_of(name), split(name).1.get(1..));
    table.iter().find(|(key, _)| parts(key.as_str()) == parts(name)).map(|(_, value)| *value)
}

/// The name of a back end, and the rest with its separator.
fn split(spec: &str) -> (&str, &str) {
    spec.split_at(spec.find([':', '/']).unwrap_or(spec.len()))
}

fn not_a_model(spec: &str) -> Error {
    let names: Vec<_> = ALL.iter().map(|backend| backend.choice("MODEL").name()).collect();
    Error::input(format!("`{}` is not a model", spec.escape_debug())).with_hint(format!(
        "use host, none, or one of {}; any other NAME/MODEL needs --base-url",
        names.join(", ")
    ))
}
