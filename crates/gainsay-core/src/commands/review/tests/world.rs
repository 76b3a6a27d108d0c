//! A real repository and journal, reviewed in this process by a scripted model.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use crate::base::environment::Environment;
use crate::base::process::Process;
use crate::commands::review::start;
use crate::model::ChosenModels;
use crate::model::fake::FakeModel;
use crate::report::{Outcome, Report};
use crate::{Folders, Format, Project, RunState, Settings, Target};

pub struct World {
    folder: TempDir,
    pub model: FakeModel,
}

pub struct Reviewed(Report);

impl World {
    /// A repository on `main`, with no commit.
    pub fn new() -> Self {
        let world = Self { folder: TempDir::new().unwrap(), model: FakeModel::new() };
        fs::create_dir(world.root()).unwrap();
        world.git(&["init", "--quiet", "--template=", "--initial-branch=main"]);
        world
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    pub fn git(&self, args: &[&str]) {
        let author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let git = Process::new("git", &self.root()).envs(environment().iter());
        let output = git.args(author).args(args).complete().unwrap();
        assert!(output.ending.is_success(), "git {args:?}");
    }

    pub fn script(&self, name: &str, answer: impl ToString) -> &Self {
        self.model.script(name, answer);
        self
    }

    pub fn prompt(&self, call: &str) -> String {
        self.model.request(call).prompt("")
    }

    /// Reviews all that is not on `main`, and runs no code. `settings` are in TOML.
    pub fn review(&self, settings: &str) -> Reviewed {
        let settings = format!("model = 'none'\nno-run = true\n{settings}");
        let settings = Settings::parse(settings.as_bytes(), "the test's settings").unwrap();
        let folders =
            Folders::new(self.folder.path().join("state"), self.folder.path().join("cache"));
        let project = Project::open(&self.root(), &folders, &environment()).unwrap();
        let mut review =
            project.review(&Target::Unmerged, None, settings, Settings::default()).unwrap();
        start::replace_models(&mut review, ChosenModels::only(self.model.clone()));

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        match runtime.block_on(Box::pin(review.run(true, Arc::new(drop)))).unwrap() {
            RunState::Finished(report) => Reviewed(*report),
            other => panic!("the review did not finish: {other:?}"),
        }
    }

    fn root(&self) -> PathBuf {
        self.folder.path().join("repository")
    }
}

impl Reviewed {
    #[track_caller]
    pub fn is(self, outcome: Outcome) -> Self {
        assert_eq!(self.0.outcome, outcome, "{:#}", self.json());
        self
    }

    pub fn json(&self) -> Value {
        serde_json::to_value(&self.0).unwrap()
    }

    pub fn shown(&self, format: Format) -> String {
        format.report(&self.0, 100)
    }

    /// Each finding, as `F1 P1 upheld`.
    pub fn standings(&self) -> Vec<String> {
        let findings = self.0.findings.iter();
        findings
            .map(|finding| format!("{} {} {}", finding.id, finding.severity, finding.standing))
            .collect()
    }

    /// The finding that the report leads with.
    pub fn finding(&self) -> Value {
        self.json()["findings"][0].clone()
    }
}

/// A JSON object with some fields replaced.
pub fn with(mut value: Value, fields: Value) -> Value {
    value.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    value
}

fn environment() -> Environment {
    [("PATH", "/usr/bin:/bin"), ("GIT_CONFIG_NOSYSTEM", "1")].into_iter().collect()
}
