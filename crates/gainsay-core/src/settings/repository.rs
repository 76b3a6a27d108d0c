//! What a repository may set. Any other setting is the user's alone.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU64, NonZeroUsize};

use serde::{Deserialize, Serialize};

use super::{Depth, Dollars, Protocol, Rule, Service, Settings, TestRule, Tier};
use crate::base::error::Result;
use crate::domain::judge::FailOn;
use crate::domain::report::ChangeType;

/// The name of a repository's settings file, at its root.
pub const REPOSITORY_FILE: &str = "gainsay.toml";

/// None of these may name a command outside the sandbox, an endpoint, or a wider sandbox.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct RepositorySettings {
    model: Option<String>,
    protocol: Option<Protocol>,
    depth: Option<Depth>,
    #[serde(alias = "personas")]
    reviewers: Option<Vec<String>>,
    devils_advocate: Option<bool>,
    pr_type: Option<ChangeType>,
    max_rounds: Option<NonZeroU8>,
    single_round: Option<bool>,
    language: Option<String>,
    fail_on: Option<FailOn>,
    proven_only: Option<bool>,
    timeout: Option<NonZeroU64>,
    jobs: Option<NonZeroUsize>,
    max_calls: Option<u32>,
    max_cost: Option<Dollars>,
    test_command: Option<String>,
    setup_command: Option<String>,
    build_command: Option<String>,
    test_timeout: Option<NonZeroU64>,
    require_tests: Option<bool>,
    exclude: Vec<String>,
    rules: Vec<Rule>,
    tests: Vec<TestRule>,
    services: Vec<Service>,
    roles: BTreeMap<String, String>,
    tiers: BTreeMap<String, BTreeMap<Tier, String>>,
}

impl From<RepositorySettings> for Settings {
    fn from(file: RepositorySettings) -> Self {
        Self {
            model: file.model,
            protocol: file.protocol,
            depth: file.depth,
            reviewers: file.reviewers,
            devils_advocate: file.devils_advocate,
            pr_type: file.pr_type,
            max_rounds: file.max_rounds,
            single_round: file.single_round,
            language: file.language,
            fail_on: file.fail_on,
            proven_only: file.proven_only,
            timeout: file.timeout,
            jobs: file.jobs,
            max_calls: file.max_calls,
            max_cost: file.max_cost,
            test_command: file.test_command,
            setup_command: file.setup_command,
            build_command: file.build_command,
            test_timeout: file.test_timeout,
            require_tests: file.require_tests,
            exclude: file.exclude,
            rules: file.rules,
            tests: file.tests,
            services: file.services,
            roles: file.roles,
            tiers: file.tiers,
            ..Self::default()
        }
    }
}

impl Settings {
    /// Reads a repository's file, and returns the names of the settings that it may not make.
    pub(crate) fn parse_untrusted(text: &str, name: &str) -> Result<(Self, Vec<String>)> {
        let mut table = text.replace("\r\n", "\n").parse::<toml::Table>().unwrap_or_default();
        let allowed = keys_of(RepositorySettings::default());
        let mut ignored = keys_of(Self::default());
        ignored.retain(|key| !allowed.contains(key) && table.remove(key).is_some());
        // The file itself gives errors the right line numbers.
        let text = if ignored.is_empty() { text.to_owned() } else { table.to_string() };
        Ok((Self::parse_as::<RepositorySettings>(&text, name)?, ignored))
    }
}

fn keys_of(settings: impl Serialize) -> Vec<String> {
    let fields = serde_json::to_value(settings).expect("settings have only text for keys");
    fields.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn command_of_several_lines_is_the_same_with_windows_line_ends() {
        for ignored in ["", "install = true\r\n"] {
            let file = format!("{ignored}test-command = '''\r\nmake\r\nmake test'''\r\n");
            let (settings, _) = Settings::parse_untrusted(&file, "x").unwrap();
            assert_eq!(settings.test_command.unwrap(), "make\nmake test");
        }
    }

    #[test]
    fn repository_cannot_name_a_command_or_widen_the_sandbox() {
        let file = "agent = 'rm'\nsandbox = 'none'\nallow-network = true\ndepth = 'quick'";
        let (settings, ignored) = Settings::parse_untrusted(file, "x").unwrap();
        assert_eq!(ignored, ["agent", "sandbox", "allow-network"]);
        assert_eq!(
            (settings.agent, settings.sandbox, settings.depth),
            (None, None, Some(Depth::Quick))
        );
    }
}
