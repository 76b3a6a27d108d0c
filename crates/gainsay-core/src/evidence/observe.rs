//! Decides what one run of a reproduction showed.

use super::Run;
use crate::base::process::Ending;
use crate::base::secrets;
use crate::base::text::{abridge, squeeze};
use crate::domain::proof::{Behaviour, Observation, Reproduction};
use crate::domain::suite::TestId;
use crate::sandbox::Execution;

const KEPT_OUTPUT_BYTES: usize = 3000;

/// What `sh` exits with when it cannot find or start a program.
const CANNOT_START: [i32; 2] = [126, 127];

pub fn observe(reproduction: &Reproduction, execution: &Execution) -> Observation {
    let run = Run::from(execution.clone());
    let cannot_start =
        matches!(execution.ending, Ending::Exited(code) if CANNOT_START.contains(&code));
    let fails = !run.hit_a_limit() && run.results.failures().next().is_some();
    let is_as_claimed = prints_failure(reproduction, &run);
    let behaviour = if !is_as_claimed && run.passes() {
        Behaviour::Passes
    } else if is_as_claimed && fails && !cannot_start {
        Behaviour::FailsAsClaimed
    } else if fails {
        Behaviour::FailsOtherwise
    } else {
        Behaviour::Inconclusive
    };
    let output = abridge(execution.output.trim_end(), KEPT_OUTPUT_BYTES).into_owned();
    Observation { behaviour, ending: execution.ending.to_string(), output }
}

/// Tracebacks and compilers quote the script, and runners name the tests that pass. Neither counts.
fn prints_failure(reproduction: &Reproduction, run: &Run) -> bool {
    let expect = squeeze(&secrets::mask(&reproduction.expect));
    let script = reproduction.files.iter().map(|file| &file.content).chain([&reproduction.command]);
    let is_code_around =
        |line: &String| line.contains(&expect) && line.trim_matches(['#', '/', ' ']) != expect;
    let quotable: Vec<_> =
        script.flat_map(|text| text.lines()).map(squeeze).filter(is_code_around).collect();
    let names_a_pass = |test: &TestId| test.name.contains(&expect) || expect.contains(&test.name);
    if run.passes() && run.results.passes().any(names_a_pass) {
        return false;
    }
    let lines = run.execution.output.lines().map(squeeze);
    let own_words = lines.filter(|line| !quotable.iter().any(|code| line.contains(code)));
    squeeze(&own_words.collect::<Vec<_>>().join(" ")).contains(&expect)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::proof::NewFile;

    fn behaviour(ending: Ending, output: &str) -> Behaviour {
        let files =
            vec![NewFile { path: "r.py".into(), content: "  assert f(), 'too many'\n".into() }];
        let reproduction = Reproduction {
            files,
            command: "python r.py".into(),
            expect: "too many".into(),
            ..Default::default()
        };
        observe(
            &reproduction,
            &Execution {
                ending,
                output: output.into(),
                collected: Default::default(),
                reports: None,
            },
        )
        .behaviour
    }

    #[test]
    fn failure_needs_both_the_text_and_a_failing_exit() {
        assert_eq!(
            behaviour(Ending::Exited(1), "AssertionError: too many"),
            Behaviour::FailsAsClaimed
        );
        assert_eq!(behaviour(Ending::Exited(0), "too many"), Behaviour::Inconclusive);
        assert_eq!(behaviour(Ending::TimedOut, "too many"), Behaviour::Inconclusive);
        assert_eq!(behaviour(Ending::Exited(127), "too many"), Behaviour::FailsOtherwise);
        assert_eq!(behaviour(Ending::Exited(0), ""), Behaviour::Passes);
    }

    #[test]
    fn traceback_that_quotes_the_script_is_not_the_failure() {
        let traceback = "> assert f(), 'too many'\nNameError: name 'f' is not defined";
        assert_eq!(behaviour(Ending::Exited(1), traceback), Behaviour::FailsOtherwise);
    }
}
