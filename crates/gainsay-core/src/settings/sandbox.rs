//! The settings that say how code is confined.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// How code is confined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum SandboxKind {
    /// The first of `Bwrap` and `Builtin` that passes its self-test.
    #[default]
    Auto,
    Bwrap,
    /// Namespaces, or else Landlock and seccomp, on Linux. Seatbelt on macOS.
    Builtin,
    /// No confinement. It is never chosen unless named.
    None,
}

/// A server that the tests need.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Service {
    /// Starts it, inside the sandbox of each run.
    pub command: String,
    /// Succeeds once it is ready. The run waits for that.
    pub ready: Option<String>,
}

/// How each side is built.
#[derive(Clone, Debug, Default, Serialize)]
pub struct BuildSettings {
    pub command: Option<String>,
    /// Whether the builds of detected suites run. A test command of the user's may have its own.
    pub is_detected: bool,
}

/// What runs may do, and what prepares them. Only the setup and the services may come from a repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SandboxOptions {
    pub kind: SandboxKind,
    pub allow_network: bool,
    /// The names of variables that a run inherits.
    pub pass_env: Vec<String>,
    /// The real paths of more folders that a run may read.
    pub lend: Vec<PathBuf>,
    /// Prepares each side once, inside the sandbox.
    pub setup_command: Option<String>,
    pub services: Vec<Service>,
    /// Whether each side gets its own dependencies, and does not borrow the user's.
    pub install: bool,
    /// Where workspaces and installs are kept. With none, they last as long as the sandbox.
    #[serde(skip)]
    pub cache: Option<PathBuf>,
}
