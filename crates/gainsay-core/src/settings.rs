//! Settings, from flags, variables, the base commit's `gainsay.toml` and the user's own file.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32, NonZeroU64, NonZeroUsize};
use std::time::Duration;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checks::{CheckSettings, TestRule};
use crate::domain::judge::{FailOn, Gate};
use crate::domain::report::ChangeType;
use crate::domain::text::decode;
use crate::engine::Limits;
use crate::error::{Error, Result};
use crate::forge::is_token_variable;
use crate::model::{self, Dollars, ModelSettings, Price, Tier};
use crate::review::Protocol;
use crate::sandbox::{SandboxKind, SandboxOptions};

/// The name of a repository's settings file, at its root.
pub const REPOSITORY_FILE: &str = "gainsay.toml";

/// A repository can never name a command outside the sandbox, an endpoint, or a wider sandbox.
const USER_ONLY: [&str; 12] = [
    "agent",
    "base-url",
    "prices",
    "context",
    "output-limit",
    "sandbox",
    "allow-network",
    "pass-env",
    "setup-command",
    "no-run",
    "keep-runs",
    "own-roles",
];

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
    pub test_timeout: Option<NonZeroU64>,
    pub require_tests: Option<bool>,
    pub sandbox: Option<SandboxKind>,
    pub allow_network: Option<bool>,
    pub pass_env: Vec<String>,
    pub no_run: Option<bool>,
    pub exclude: Vec<String>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) tests: Vec<TestRule>,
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

impl Settings {
    /// Reads a settings file. `name` is for error messages.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let unusable =
            |why: &dyn std::fmt::Display| Error::input(format!("cannot use {name}: {why}"));
        let settings: Self = toml::from_str(&decode(bytes)).map_err(|error| unusable(&error))?;
        let rules = settings.rules.iter().map(|rule| &rule.paths);
        for patterns in
            rules.chain(settings.tests.iter().map(|it| &it.paths)).chain([&settings.exclude])
        {
            globs(patterns).map_err(|error| unusable(&error))?;
        }
        Ok(settings)
    }

    /// Takes a Markdown file that describes a role of the user's own. `name` is such as `i18n.md`.
    pub fn add_role(&mut self, name: &str, bytes: &[u8]) {
        self.own_roles.insert(name.to_owned(), decode(bytes).into_owned());
    }

    /// Reads a repository's file, and returns the names of the settings that it may not make.
    pub(crate) fn parse_untrusted(text: &str) -> Result<(Self, Vec<&'static str>)> {
        let name = format!("{REPOSITORY_FILE} of the base commit");
        let Ok(mut table) = text.parse::<toml::Table>() else {
            return Ok((Self::parse(text.as_bytes(), &name)?, Vec::new()));
        };
        let ignored: Vec<_> =
            USER_ONLY.into_iter().filter(|key| table.remove(*key).is_some()).collect();
        // The file itself gives errors the right line numbers.
        let allowed = if ignored.is_empty() { text.to_owned() } else { table.to_string() };
        Ok((Self::parse(allowed.as_bytes(), &name)?, ignored))
    }

    /// These settings, with `lower` deciding what they leave open. Lists are joined.
    #[must_use]
    pub fn over(self, lower: Self) -> Self {
        // `model` and `agent` are two answers to one question.
        let names_a_model = self.model.is_some() || self.agent.is_some();
        // An address stays with the back end that it was written beside.
        let back_ends = [&self.model, &lower.model].map(|it| it.as_deref().map(model::label));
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
            test_timeout: self.test_timeout.or(lower.test_timeout),
            require_tests: self.require_tests.or(lower.require_tests),
            sandbox: self.sandbox.or(lower.sandbox),
            allow_network: self.allow_network.or(lower.allow_network),
            pass_env: [self.pass_env, lower.pass_env].concat(),
            no_run: self.no_run.or(lower.no_run),
            exclude: [self.exclude, lower.exclude].concat(),
            rules: [self.rules, lower.rules].concat(),
            tests: [self.tests, lower.tests].concat(),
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
        let usual = self.protocol.unwrap_or_default().rules().fail_on;
        let fail_on = self.fail_on.unwrap_or(FailOn(Some(usual)));
        Gate { fail_on, proven_only: self.proven_only.unwrap_or(false) }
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
            setup_command: self.setup_command.clone(),
        })
    }

    pub(crate) fn test_time(&self) -> Duration {
        Duration::from_secs(self.test_timeout.map_or(600, NonZeroU64::get))
    }

    pub(crate) fn checks(&self, has_model: bool) -> CheckSettings {
        let require_tests = self.require_tests.unwrap_or(false);
        CheckSettings {
            test_command: self.test_command.clone(),
            tests: self.tests.clone(),
            test_time: self.test_time(),
            require_tests,
            run_suite: self.depth != Some(Depth::Quick) || require_tests || !has_model,
        }
    }
}

/// Patterns as in `.gitignore`: one with no slash matches at any depth, and a folder its contents.
pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    // Braces within braces are expanded by recursion.
    const MAX_BYTES: usize = 1000;
    for pattern in patterns {
        if pattern.len() > MAX_BYTES {
            return Err(Error::input(format!(
                "`{pattern:.40}…` is past the limit of {MAX_BYTES} bytes for a pattern"
            )));
        }
        let trimmed = pattern.trim_end_matches('/');
        let anywhere = if trimmed.contains('/') { "" } else { "**/" };
        let trimmed = trimmed.trim_start_matches("./").trim_start_matches('/');
        for within in ["", "/**"] {
            let glob = GlobBuilder::new(&format!("{anywhere}{trimmed}{within}"))
                .literal_separator(true)
                .build();
            set.add(glob.map_err(|error| Error::input(format!("`{pattern}`: {}", error.kind())))?);
        }
    }
    set.build().map_err(Error::input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_gitignore() {
        let set = globs(&["*.snap", "vendor/", "./docs/*.md", "gen/**"].map(String::from)).unwrap();
        for path in ["a/b.snap", "a/vendor/b/c.go", "docs/a.md", "gen/a/b"] {
            assert!(set.is_match(path), "{path}");
        }
        for path in ["docs/a/b.md", "a/docs/a.md", "vendored.go"] {
            assert!(!set.is_match(path), "{path}");
        }
    }

    #[test]
    fn repository_cannot_name_a_command_or_widen_the_sandbox() {
        let file = "agent = 'rm'\nsandbox = 'none'\nallow-network = true\ndepth = 'quick'";
        let (settings, ignored) = Settings::parse_untrusted(file).unwrap();
        assert_eq!(ignored, ["agent", "sandbox", "allow-network"]);
        assert_eq!(
            (settings.agent, settings.sandbox, settings.depth),
            (None, None, Some(Depth::Quick))
        );
    }

    #[test]
    fn mistake_is_named_with_its_line() {
        let error = Settings::parse("\u{feff}depth = 'quick'\r\nfail_on = 'P0'".as_bytes(), "x")
            .unwrap_err();
        assert!(error.to_string().contains("line 2") && error.to_string().contains("`fail-on`"));
    }
}
