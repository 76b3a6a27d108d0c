//! Checks a host's answer against the type that its step expects.

use crate::council::answers as council;
use crate::fix::answers as fix;
use crate::model::Step;
use crate::model::answer::parse;
use crate::review::answers as review;
use crate::verify;

/// What is wrong with an answer to this step, if anything.
pub fn check(step: Step, text: &str) -> Result<(), String> {
    match step {
        Step::Review => parse::<review::Review>(text).map(drop),
        Step::Probe => parse::<review::Probes>(text).map(drop),
        Step::Prove => parse::<review::Attempt>(text).map(drop),
        Step::Examine => parse::<review::Examination>(text).map(drop),
        Step::Reply => parse::<review::Replies>(text).map(drop),
        Step::Speak => parse::<council::Speech>(text).map(drop),
        Step::Question => parse::<council::Questioning>(text).map(drop),
        Step::Moderate => parse::<council::Moderation>(text).map(drop),
        Step::Recommend => parse::<council::Ruling>(text).map(drop),
        Step::Confirm => parse::<council::Confirmations>(text).map(drop),
        Step::Claims => parse::<verify::Draft>(text).map(drop),
        Step::Fix | Step::Simplify => parse::<fix::Fix>(text).map(drop),
        Step::Judge => parse::<verify::Ruling>(text).map(drop),
    }
}
