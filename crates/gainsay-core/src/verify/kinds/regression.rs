//! `regression-test`: green on the head, and red on the base because of the bug.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::command::{Files, Runs, gist, ran};
use super::{Claim, Inquiry, Kind, Observed, filled, require};
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::engine::Flow;
use crate::runner;
use crate::verify::pattern::Pattern;

/// Must pass on the commit, and fail when `files` are laid over the code from before the work.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegressionTest {
    /// The delivered tests and their data, without the fix.
    files: Vec<Pattern>,
    command: String,
    /// Text of the failure before the fix.
    #[serde(default)]
    expect: String,
}

impl Kind for RegressionTest {
    fn validate(&self) -> Result<(), String> {
        require(!self.files.is_empty(), "`files` is empty")?;
        filled("command", &self.command)
    }

    async fn run(&self, inquiry: &Inquiry<'_>, _: &Claim) -> Flow<Observed> {
        let (snapshot, mut files) = (&inquiry.engine.snapshot, Files::new());
        for pattern in &self.files {
            let mut paths = snapshot.paths(Side::Head).filter(|it| pattern.matches(it)).peekable();
            if paths.peek().is_none() {
                let why = format!("there is no {pattern} at this commit");
                return Ok(Observed::met_if(false, &self.command, why).in_file(pattern.as_str()));
            }
            for path in paths {
                files.extend(snapshot.bytes(Side::Head, path)?.map(|it| (path.to_owned(), it)));
            }
        }
        let mut runs = Runs::new(inquiry, &self.command);
        let result = self.observe(&mut runs, files.clone()).await?;
        let mut observed = runs.observed(result).in_file(self.files[0].as_str());
        observed.edited_checkers = runs.edited_checkers();
        observed.edited_checkers.retain(|path| !files.contains_key(path));
        Ok(observed)
    }
}

impl RegressionTest {
    async fn observe(
        &self,
        runs: &mut Runs<'_>,
        files: Files,
    ) -> Flow<Result<(Showing, String), String>> {
        let not_met = |why: String| Ok(Ok((Showing::NotMet, why)));
        let head = ran!(runs.run("head", Side::Head, &self.command, Files::new()));
        if !head.ending.is_success() {
            return not_met(format!("the test fails at this commit ({})", gist(&head)));
        }
        let base = ran!(runs.run("base, with the tests", Side::Base, &self.command, files));
        let seen = gist(&base);
        if base.ending.is_success() {
            not_met(format!(
                "the test passes on the base too, so it does not guard the fix ({seen})"
            ))
        } else if !runner::is_red(&base) {
            not_met(format!("on the base the test does not load or end, which is not red ({seen})"))
        } else if !base.output.contains(&self.expect) {
            not_met(format!("on the base the test fails without `{}` ({seen})", self.expect))
        } else {
            Ok(Ok((Showing::Met, format!("green at this commit, and red on the base ({seen})"))))
        }
    }
}
