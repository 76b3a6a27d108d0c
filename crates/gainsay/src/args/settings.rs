//! The flags that are also settings. Each has a `GAINSAY_*` variable, and a key in the files.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::Args;
use clap::builder::BoolishValueParser;
use gainsay_core::program::back_end_names;
use gainsay_core::report::FailOn;
use gainsay_core::{Depth, Dollars, Environment, Protocol, SandboxKind, Settings};

use super::one_of;
use super::protocol::ProtocolArgs;

const MODEL_HELP: &str = "Such as claude, codex, gemini, ollama/NAME, host or none \
    [default: the first that is found] [env: GAINSAY_MODEL]";

fn model_help() -> String {
    let (programs, apis) = back_end_names();
    format!(
        "{MODEL_HELP}\n\nAn agent program ({}), also as NAME:MODEL. An API as PROVIDER/MODEL ({}). \
        A tier (small, mid, top), also as the MODEL. With `host`, the coding agent that runs \
        gainsay answers; with `none`, only the tests and the other checks run.",
        programs.join(", "),
        apis.join(", ")
    )
}

#[derive(Args)]
#[command(next_help_heading = "Review")]
pub struct SettingArgs {
    #[arg(long, value_name = "SPEC", conflicts_with = "agent")]
    #[arg(help = MODEL_HELP, long_help = model_help())]
    model: Option<String>,
    /// Any program as the model: it reads a prompt and prints its answer [env: GAINSAY_AGENT]
    #[arg(long, value_name = "CMD")]
    agent: Option<String>,
    /// The address of the model's server; for an OpenAI-compatible one, use --model ANY-NAME/MODEL
    #[arg(long, env = "GAINSAY_BASE_URL", hide_env_values = true, value_name = "URL")]
    base_url: Option<String>,
    /// Who reviews: one reader and a critic (standard), three who vote (panel), specialists
    /// (committee), or two who argue (duel) [default: standard]
    #[arg(long, env = "GAINSAY_PROTOCOL", value_parser = one_of::<Protocol>())]
    protocol: Option<Protocol>,
    /// How many readers and rounds to spend; `quick` has no critic and no test suite [default: normal]
    #[arg(long, env = "GAINSAY_DEPTH", value_parser = one_of::<Depth>())]
    depth: Option<Depth>,
    #[command(flatten)]
    tests: TestArgs,
    /// Run no code: no proofs, no tests
    #[arg(long, env = "GAINSAY_NO_RUN", value_parser = BoolishValueParser::new())]
    no_run: bool,
    #[command(flatten)]
    roster: ProtocolArgs,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

#[derive(Args)]
pub struct TestArgs {
    /// Leave out the files that match this pattern, as in .gitignore; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// The command that runs the test suite [default: detected]
    #[arg(long, env = "GAINSAY_TEST_COMMAND", value_name = "CMD")]
    test_command: Option<String>,
    /// The time limit for the suite, for the setup and for the build [default: 600]
    #[arg(long, env = "GAINSAY_TEST_TIMEOUT", value_name = "SECONDS")]
    test_timeout: Option<NonZeroU64>,
    /// Call it incomplete also if the project has no tests, or they are not run
    #[arg(long, env = "GAINSAY_REQUIRE_TESTS", value_parser = BoolishValueParser::new())]
    require_tests: bool,
    /// Let a suite that gave no answer pass; the verdict still names it
    #[arg(long, env = "GAINSAY_NO_REQUIRE_TESTS", value_parser = BoolishValueParser::new())]
    no_require_tests: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Gate and limits")]
pub struct GateArgs {
    /// The least severity that blocks: P0, P1, P2, P3 or none [default: P1]
    #[arg(long, env = "GAINSAY_FAIL_ON", value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// Let only proven findings block
    #[arg(long, env = "GAINSAY_PROVEN_ONLY", value_parser = BoolishValueParser::new())]
    proven_only: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Gate and limits")]
pub struct LimitArgs {
    #[command(flatten)]
    gate: GateArgs,
    /// The time limit for one call to a model [default: 900]
    #[arg(long, env = "GAINSAY_TIMEOUT", value_name = "SECONDS")]
    timeout: Option<NonZeroU64>,
    /// How many calls are made at once [default: 4]
    #[arg(long, env = "GAINSAY_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop before making more calls than this; the run can be resumed
    #[arg(long, env = "GAINSAY_MAX_CALLS", value_name = "N")]
    max_calls: Option<u32>,
    /// Stop before spending more dollars than this; the run can be resumed
    #[arg(long, env = "GAINSAY_MAX_COST", value_name = "USD")]
    max_cost: Option<Dollars>,
}

#[derive(Args)]
#[command(next_help_heading = "Sandbox")]
pub struct SandboxArgs {
    /// How code is confined; `none` does not confine it [default: auto]
    #[arg(long, env = "GAINSAY_SANDBOX", value_parser = one_of::<SandboxKind>())]
    sandbox: Option<SandboxKind>,
    /// A command that prepares the base and the head, once each; it runs in the sandbox
    #[arg(long, env = "GAINSAY_SETUP_COMMAND", value_name = "CMD")]
    setup_command: Option<String>,
    /// A command that builds each side, and again after each edit [default: detected]
    #[arg(long, env = "GAINSAY_BUILD_COMMAND", value_name = "CMD")]
    build_command: Option<String>,
    /// Install each side's own dependencies; only that step gets the network
    #[arg(long, env = "GAINSAY_INSTALL", value_parser = BoolishValueParser::new())]
    install: bool,
    /// Let the code under review use the network
    #[arg(long, env = "GAINSAY_ALLOW_NETWORK", value_parser = BoolishValueParser::new())]
    allow_network: bool,
    /// Let the code under review see this variable
    #[arg(long, env = "GAINSAY_PASS_ENV", value_name = "NAME", value_delimiter = ',')]
    pass_env: Vec<String>,
    /// Let the code under review read this folder
    #[arg(long, env = "GAINSAY_LEND", value_name = "PATH")]
    lend: Vec<PathBuf>,
}

impl SettingArgs {
    pub fn into_settings(self, environment: &Environment) -> Settings {
        let mut settings = self
            .limits
            .into_settings()
            .over(self.tests.into_settings())
            .over(self.sandbox.into_settings())
            .over(self.roster.into_settings());
        settings.model = self.model;
        settings.agent = self.agent;
        settings.base_url = self.base_url.filter(|url| !url.is_empty());
        settings.protocol = self.protocol;
        settings.depth = self.depth;
        settings.no_run = self.no_run.then_some(true);

        // Either flag outranks both variables, which clap cannot express.
        let mut variables = Settings::default();
        variables.model = environment.get("GAINSAY_MODEL").map(str::to_owned);
        variables.agent = environment.get("GAINSAY_AGENT").map(str::to_owned);
        let mut of_adverse = Settings::default();
        if self.protocol == Some(Protocol::Panel) {
            of_adverse.agent = environment.get("ADVERSE_AGENT").map(str::to_owned);
        }
        settings.over(variables).over(of_adverse)
    }
}

impl TestArgs {
    pub fn into_settings(self) -> Settings {
        let mut settings = Settings::default();
        settings.exclude = self.exclude;
        settings.test_command = self.test_command;
        settings.test_timeout = self.test_timeout;
        settings.require_tests =
            self.no_require_tests.then_some(false).or(self.require_tests.then_some(true));
        settings
    }
}

impl GateArgs {
    pub fn into_settings(self) -> Settings {
        let mut settings = Settings::default();
        settings.fail_on = self.fail_on;
        settings.proven_only = self.proven_only.then_some(true);
        settings
    }
}

impl LimitArgs {
    pub fn into_settings(self) -> Settings {
        let mut settings = self.gate.into_settings();
        settings.timeout = self.timeout;
        settings.jobs = self.jobs;
        settings.max_calls = self.max_calls;
        settings.max_cost = self.max_cost;
        settings
    }
}

impl SandboxArgs {
    pub fn into_settings(self) -> Settings {
        let mut settings = Settings::default();
        settings.sandbox = self.sandbox;
        settings.setup_command = self.setup_command;
        settings.build_command = self.build_command;
        settings.allow_network = self.allow_network.then_some(true);
        settings.install = self.install.then_some(true);
        settings.pass_env = self.pass_env;
        settings.lend = self.lend;
        settings
    }
}
