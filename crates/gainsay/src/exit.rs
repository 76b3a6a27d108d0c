//! Exit codes, which scripts and CI rely on.

use std::process::ExitCode;

use gainsay_core::program::FixOutcome;
use gainsay_core::report::Outcome;

#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    NotReady = 1,
    /// Wrong usage or unusable input.
    Unusable = 2,
    Incomplete = 3,
    Escalated = 4,
    Waiting = 5,
    Interrupted = 130,
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Ready | Outcome::ReadyWithFixes => Self::Success,
            Outcome::NotReady => Self::NotReady,
            Outcome::Incomplete => Self::Incomplete,
            Outcome::Escalated => Self::Escalated,
        }
    }
}

impl From<FixOutcome> for Exit {
    fn from(outcome: FixOutcome) -> Self {
        if outcome == FixOutcome::Escalated { Self::Escalated } else { Self::Success }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
