//! `regression-test`: a test that passes on the head, and fails on the base because of the bug.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::runs::{Files, RunError, Runs, gist};
use super::{Claim, ClaimError, ClaimKind, Observed, VerifyContext, require, require_text};
use crate::commands::verify::pattern::Pattern;
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::engine::Flow;
use crate::evidence::Run;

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

impl ClaimKind for RegressionTest {
    fn validate(&self) -> Result<(), ClaimError> {
        require(!self.files.is_empty(), ClaimError::Empty("files"))?;
        require_text("command", &self.command)
    }

    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let (snapshot, mut files) = (&context.engine.snapshot, Files::new());
        for pattern in &self.files {
            let mut paths =
                snapshot.paths(Side::Head).filter(|path| pattern.matches(path)).peekable();
            if paths.peek().is_none() {
                let why = format!("there is no {pattern} at this commit");
                return Ok(Observed::met_if(false, &self.command, why).in_file(pattern.as_str()));
            }
            for path in paths {
                files.extend(
                    snapshot.bytes(Side::Head, path)?.map(|bytes| (path.to_owned(), bytes)),
                );
            }
        }
        let mut runs = Runs::new(context, &self.command);
        let result = self.observe(&mut runs, files.clone()).await;
        let mut observed = runs.observed(result)?.in_file(self.files[0].as_str());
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
    ) -> Result<(Showing, String), RunError> {
        let not_met = |why: String| Ok((Showing::NotMet, why));
        let head = runs.run("head", Side::Head, &self.command, Files::new()).await?;
        let (seen, head) = (gist(&head), Run::from(head));
        if !head.passes() {
            let how = if head.results.ran == Some(0) { "does not run" } else { "fails" };
            return not_met(format!("the test {how} at this commit ({seen})"));
        }
        let base = runs.run("base, with the tests", Side::Base, &self.command, files).await?;
        let (seen, base) = (gist(&base), Run::from(base));
        if base.passes() {
            not_met(format!(
                "the test passes on the base too, so it does not guard the fix ({seen})"
            ))
        } else if !base.is_red() {
            not_met(format!("on the base the test does not load or end, which is not red ({seen})"))
        } else if head.results.skipped > 0 && !head.mends(&base.execution.output) {
            not_met(format!("the test that fails on the base is skipped at this commit ({seen})"))
        } else if !base.execution.output.contains(&self.expect) {
            not_met(format!("on the base the test fails without `{}` ({seen})", self.expect))
        } else {
            Ok((Showing::Met, format!("green at this commit, and red on the base ({seen})")))
        }
    }
}
