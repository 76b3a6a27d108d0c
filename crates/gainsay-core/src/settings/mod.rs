//! Settings, from flags, variables, the base commit's `gainsay.toml` and the user's own file.

mod commands;
mod globs;
mod models;
mod price;
mod protocol;
mod repository;
mod sandbox;

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::commands::Commands;
pub use self::globs::{exact_globs, globs, tidied};
pub use self::models::{ModelSettings, Tier, back_end_of};
pub use self::price::{Dollars, Price};
pub use self::protocol::Protocol;
pub use self::repository::REPOSITORY_FILE;
pub use self::sandbox::{BuildSettings, SandboxKind, SandboxOptions, Service};
use crate::base::encoding::decode_strictly;
use crate::base::environment::is_token_variable;
use crate::base::error::{Error, Result};
use crate::base::text::decode;
use crate::domain::judge::{FailOn, Gate};
use crate::domain::report::ChangeType;

/// One layer of settings. Each has its flag's name, and is absent if this layer does not set it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "Each setting has its flag's name.")]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Settings {
    pub model: Option<String>,
    pub agent: Option<String>,
    pub base_url: Option<String>,
    pub protocol: Option<Protocol>,
    pub depth: Option<Depth>,
    #[serde(alias = "personas")]
    pub reviewers: Option<Vec<String>>,
    pub devils_advocate: Option<bool>,
    pub pr_type: Option<ChangeType>,
    pub max_rounds: Option<NonZeroU8>,
    pub single_round: Option<bool>,
    pub language: Option<String>,
    pub fail_on: Option<FailOn>,
    pub proven_only: Option<bool>,
    pub timeout: Option<NonZeroU64>,
    pub jobs: Option<NonZeroUsize>,
    pub max_calls: Option<u32>,
    pub max_cost: Option<Dollars>,
    /// How many runs the journal keeps.
    pub keep_runs: Option<NonZeroU32>,
    pub test_command: Option<String>,
    pub setup_command: Option<String>,
    pub build_command: Option<String>,
    pub test_timeout: Option<NonZeroU64>,
    pub require_tests: Option<bool>,
    pub sandbox: Option<SandboxKind>,
    pub allow_network: Option<bool>,
    pub install: Option<bool>,
    pub pass_env: Vec<String>,
    /// Folders that runs may read.
    pub lend: Vec<PathBuf>,
    pub no_run: Option<bool>,
    /// With `no_run`, reproductions are still asked for.
    #[schemars(skip)]
    pub(crate) prove_later: Option<bool>,
    pub exclude: Vec<String>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) tests: Vec<TestRule>,
    pub(crate) services: Vec<Service>,
    /// The model of each role that has one of its own.
    pub(crate) roles: BTreeMap<String, String>,
    /// The text of each of the user's role files, by the file's name.
    #[schemars(skip)]
    pub(crate) own_roles: BTreeMap<String, String>,
    /// The model that each tier means, by back end.
    pub(crate) tiers: BTreeMap<String, BTreeMap<Tier, String>>,
    /// By model.
    pub(crate) prices: BTreeMap<String, Price>,
    /// The tokens that each model can read.
    pub(crate) context: BTreeMap<String, u64>,
    /// The tokens that each model may write.
    pub(crate) output_limit: BTreeMap<String, u64>,
}

/// How much a review spends.
#[derive(Clone, Copy, Debug, Default, PartialEq, JsonSchema)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Depth {
    Quick,
    #[default]
    Normal,
    Deep,
}

/// Something that reviewers are told about some files or, with no paths, about all.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default)]
    pub paths: Vec<String>,
    pub text: String,
}

/// What the user has said about the suites.
#[derive(Clone, Default)]
pub struct SuiteSettings {
    pub command: Option<String>,
    pub rules: Vec<TestRule>,
}

/// The test command for changes to some paths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestRule {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    pub command: String,
    /// A pattern for the JUnit XML files that the command writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub junit: Option<String>,
}

/// What a run may spend. None of it is part of the run's identity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub call_seconds: u64,
    pub jobs: usize,
    pub max_calls: Option<u32>,
    /// In dollars.
    pub max_cost: Option<f64>,
}

/// The error, with what it expects of a number in words, and not as a Rust type.
fn in_plain_words(error: &toml::de::Error) -> String {
    let expected = error.message().rsplit("expected ").next().unwrap_or_default();
    let words = match expected {
        "a nonzero u8" => "a whole number from 1 to 255",
        "a nonzero u32" | "a nonzero u64" | "a nonzero usize" => "a whole number, 1 or more",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f64" => "a number",
        _ => return error.to_string(),
    };
    error.to_string().replace(&format!("expected {expected}"), &format!("expected {words}"))
}

impl Settings {
    /// Reads a settings file. `name` is for error messages.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        Self::parse_as::<Self>(&decode_strictly(bytes, name)?, name)
    }

    /// Reads a file that may hold the settings of `T`, and checks its patterns.
    fn parse_as<T: DeserializeOwned + Into<Self>>(text: &str, name: &str) -> Result<Self> {
        let unusable =
            |why: &dyn std::fmt::Display| Error::input(format!("cannot use {name}: {why}"));
        // A command of several lines would keep the carriage returns, which a shell takes for text.
        let text = text.replace("\r\n", "\n");
        let settings: Self =
            toml::from_str::<T>(&text).map_err(|error| unusable(&in_plain_words(&error)))?.into();
        let rules = settings.rules.iter().map(|rule| &rule.paths);
        let junit = settings.tests.iter().filter_map(|it| it.junit.clone()).collect();
        for patterns in rules
            .chain(settings.tests.iter().map(|it| &it.paths))
            .chain([&settings.exclude, &junit])
        {
            globs(patterns).map_err(|error| unusable(&error))?;
        }
        Ok(settings)
    }

    /// Takes a Markdown file that describes a role of the user's own. `name` is such as `i18n.md`.
    pub fn add_role(&mut self, name: &str, bytes: &[u8]) {
        self.own_roles.insert(name.to_owned(), decode(bytes).into_owned());
    }

    /// These settings, with `lower` deciding what they leave open. Lists are joined.
    #[must_use]
    pub fn over(self, lower: Self) -> Self {
        // `model` and `agent` are two answers to one question.
        let names_a_model = self.model.is_some() || self.agent.is_some();
        // An address stays with the back end that it was written beside.
        let back_ends = [&self.model, &lower.model].map(|it| it.as_deref().map(back_end_of));
        let changes_back_end =
            names_a_model && back_ends[1].is_some() && back_ends[0] != back_ends[1];
        let base_url = self.base_url.or(lower.base_url.filter(|_| !changes_back_end));
        let mut tiers = lower.tiers;
        for (back_end, models) in self.tiers {
            tiers.entry(back_end).or_default().extend(models);
        }
        let (model, agent) =
            if names_a_model { (self.model, self.agent) } else { (lower.model, lower.agent) };
        Self {
            model,
            agent,
            base_url,
            protocol: self.protocol.or(lower.protocol),
            depth: self.depth.or(lower.depth),
            reviewers: self.reviewers.or(lower.reviewers),
            devils_advocate: self.devils_advocate.or(lower.devils_advocate),
            pr_type: self.pr_type.or(lower.pr_type),
            max_rounds: self.max_rounds.or(lower.max_rounds),
            single_round: self.single_round.or(lower.single_round),
            language: self.language.or(lower.language),
            fail_on: self.fail_on.or(lower.fail_on),
            proven_only: self.proven_only.or(lower.proven_only),
            timeout: self.timeout.or(lower.timeout),
            jobs: self.jobs.or(lower.jobs),
            max_calls: self.max_calls.or(lower.max_calls),
            max_cost: self.max_cost.or(lower.max_cost),
            keep_runs: self.keep_runs.or(lower.keep_runs),
            test_command: self.test_command.or(lower.test_command),
            setup_command: self.setup_command.or(lower.setup_command),
            build_command: self.build_command.or(lower.build_command),
            test_timeout: self.test_timeout.or(lower.test_timeout),
            require_tests: self.require_tests.or(lower.require_tests),
            sandbox: self.sandbox.or(lower.sandbox),
            allow_network: self.allow_network.or(lower.allow_network),
            install: self.install.or(lower.install),
            pass_env: [self.pass_env, lower.pass_env].concat(),
            lend: [self.lend, lower.lend].concat(),
            no_run: self.no_run.or(lower.no_run),
            prove_later: self.prove_later.or(lower.prove_later),
            exclude: [self.exclude, lower.exclude].concat(),
            rules: [self.rules, lower.rules].concat(),
            tests: [self.tests, lower.tests].concat(),
            services: [self.services, lower.services].concat(),
            roles: lower.roles.into_iter().chain(self.roles).collect(),
            own_roles: lower.own_roles.into_iter().chain(self.own_roles).collect(),
            tiers,
            prices: lower.prices.into_iter().chain(self.prices).collect(),
            context: lower.context.into_iter().chain(self.context).collect(),
            output_limit: lower.output_limit.into_iter().chain(self.output_limit).collect(),
        }
    }

    /// A repository's settings, without what would undo the user's `chosen` model or their own cap.
    pub(crate) fn yielding_to(mut self, chosen: &Self, defaults: &Self) -> Self {
        if chosen.model.is_some() || chosen.agent.is_some() {
            self.roles.retain(|_, spec| Tier::alone(spec).is_some());
        }
        self.max_cost.take_if(|cap| defaults.max_cost.is_some_and(|own| own < *cap));
        self
    }

    pub(crate) fn gate(&self) -> Gate {
        let protocol = self.protocol.unwrap_or_default();
        Gate {
            fail_on: self.fail_on.unwrap_or(FailOn(Some(protocol.fail_on()))),
            proven_only: self.proven_only.unwrap_or(false),
            escalates_any_severity: protocol.escalates_any_severity(),
        }
    }

    pub(crate) fn limits(&self) -> Limits {
        Limits {
            call_seconds: self.timeout.map_or(900, NonZeroU64::get),
            jobs: self.jobs.map_or(4, NonZeroUsize::get),
            max_calls: self.max_calls,
            max_cost: self.max_cost.map(Dollars::get),
        }
    }

    pub(crate) fn models(&self) -> ModelSettings {
        let Self { model, agent, base_url, roles, tiers, prices, context, output_limit, .. } =
            self.clone();
        let servers = BTreeMap::new();
        ModelSettings {
            model,
            agent,
            base_url,
            roles,
            tiers,
            servers,
            prices,
            context,
            output_limit,
        }
    }

    /// A run stores its choice of models apart, once that is made.
    pub(crate) fn without_models(self) -> Self {
        Self { model: None, agent: None, base_url: None, ..self }
    }

    /// The settings that are no part of a run's identity, and so may change when it is resumed.
    pub(crate) fn only_limits(self) -> Self {
        let Self { fail_on, proven_only, timeout, jobs, max_calls, max_cost, .. } = self;
        Self { fail_on, proven_only, timeout, jobs, max_calls, max_cost, ..Self::default() }
    }

    /// How code is confined, or nothing if no code is to run.
    pub(crate) fn sandbox_options(&self) -> Option<SandboxOptions> {
        (self.no_run != Some(true)).then(|| SandboxOptions {
            kind: self.sandbox.unwrap_or_default(),
            allow_network: self.allow_network.unwrap_or(false),
            pass_env: self.pass_env.iter().filter(|it| !is_token_variable(it)).cloned().collect(),
            lend: self.lend.clone(),
            setup_command: self.setup_command.clone(),
            install: self.install.unwrap_or(false),
            services: self.services.clone(),
            cache: None,
        })
    }

    /// All the commands that are to run in the sandbox, a line each.
    pub(crate) fn sandboxed_commands(&self) -> String {
        let services = self.services.iter().flat_map(|it| [Some(&it.command), it.ready.as_ref()]);
        let named = [&self.test_command, &self.setup_command, &self.build_command];
        let named = named.into_iter().map(Option::as_ref).chain(services).flatten();
        named
            .chain(self.tests.iter().map(|rule| &rule.command))
            .map(|it| format!("{it}\n"))
            .collect()
    }

    pub(crate) fn builds(&self) -> BuildSettings {
        let names_the_suite =
            self.test_command.is_some() || self.tests.iter().any(|rule| rule.paths.is_empty());
        let command = self.build_command.clone().filter(|command| !command.trim().is_empty());
        BuildSettings { command, is_detected: self.build_command.is_none() && !names_the_suite }
    }

    pub(crate) fn proves_later(&self) -> bool {
        self.no_run == Some(true) && self.prove_later == Some(true)
    }

    pub(crate) fn test_time(&self) -> Duration {
        Duration::from_secs(self.test_timeout.map_or(600, NonZeroU64::get))
    }

    pub(crate) fn suites(&self) -> SuiteSettings {
        SuiteSettings { command: self.test_command.clone(), rules: self.tests.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistake_is_named_with_its_line() {
        let error = Settings::parse("\u{feff}depth = 'quick'\r\nfail_on = 'P0'".as_bytes(), "x")
            .unwrap_err();
        assert!(error.to_string().contains("line 2") && error.to_string().contains("`fail-on`"));
    }
}
