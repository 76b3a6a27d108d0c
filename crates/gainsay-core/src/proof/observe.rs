//! Decides what one run of a reproduction showed.

use crate::domain::proof::{Behaviour, Observation, Reproduction};
use crate::domain::secrets;
use crate::domain::text::{abridge, squeeze};
use crate::process::Ending;
use crate::sandbox::Execution;

const KEPT_OUTPUT_BYTES: usize = 3000;

/// What `sh` exits with when it cannot find or start a program.
const CANNOT_START: [i32; 2] = [126, 127];

pub fn observe(reproduction: &Reproduction, execution: &Execution) -> Observation {
    let behaviour = match (execution.ending, prints_failure(reproduction, &execution.output)) {
        (Ending::Exited(0), false) => Behaviour::Passes,
        (Ending::Exited(0), true) => Behaviour::Inconclusive,
        (Ending::Exited(code), _) if CANNOT_START.contains(&code) => Behaviour::FailsOtherwise,
        (Ending::Exited(_) | Ending::Signalled(_), true) => Behaviour::FailsAsClaimed,
        (Ending::Exited(_) | Ending::Signalled(_), false) => Behaviour::FailsOtherwise,
        _ => Behaviour::Inconclusive,
    };
    let output = abridge(execution.output.trim_end(), KEPT_OUTPUT_BYTES).into_owned();
    Observation { behaviour, ending: execution.ending.to_string(), output }
}

/// Tracebacks and compilers quote the script, and with it the expected text. That does not count.
fn prints_failure(reproduction: &Reproduction, output: &str) -> bool {
    let expect = squeeze(&secrets::mask(&reproduction.expect));
    let script = reproduction.files.iter().map(|file| &file.content).chain([&reproduction.command]);
    let is_code_around =
        |line: &String| line.contains(&expect) && line.trim_matches(['#', '/', ' ']) != expect;
    let quotable: Vec<_> =
        script.flat_map(|text| text.lines()).map(squeeze).filter(is_code_around).collect();
    let own_words =
        output.lines().map(squeeze).filter(|line| !quotable.iter().any(|code| line.contains(code)));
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
            edits: vec![],
        };
        observe(
            &reproduction,
            &Execution { ending, output: output.into(), collected: Default::default() },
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
