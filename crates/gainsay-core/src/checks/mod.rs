//! The checks that need no model.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::domain::change::Change;
use crate::domain::finding::Finding;
use crate::domain::report::{ChangeType, Check};
use crate::engine::{Engine, Flow};

pub struct CheckSettings {
    pub test_command: Option<String>,
    pub tests: Vec<TestRule>,
    pub test_time: Duration,
    pub require_tests: bool,
    pub run_suite: bool,
}

/// The test command for changes to some paths.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestRule {
    #[serde(default)]
    pub paths: Vec<String>,
    pub command: String,
}

#[derive(Default)]
pub struct Checked {
    pub checks: Vec<Check>,
    pub findings: Vec<Finding>,
    pub limitations: Vec<String>,
    /// Any entry makes the review incomplete.
    pub gaps: Vec<String>,
}

pub async fn run(_: &Engine, _: &Change, _: ChangeType, _: &CheckSettings) -> Flow<Checked> {
    Ok(Checked::default())
}
