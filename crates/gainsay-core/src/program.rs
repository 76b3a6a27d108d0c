//! For the `gainsay` program alone, as are all other items that the documentation hides.
//!
//! None of it is a promise: any release may change or remove it.

pub use crate::base::disk::{read_at_most, read_file_at_most};
pub use crate::base::encoding::{decode, decode_strictly};
pub use crate::base::text::{count, printable};
pub use crate::commands::council::Proposal;
pub use crate::commands::council::gate::{chains_fix, decide};
pub use crate::commands::council::recommendation::{Decision, MotionType, Recommendation};
pub use crate::commands::council::start::{plan_amended_council, plan_council};
pub use crate::commands::council::views::{
    holds_a_council, render_recommendation, render_transcript,
};
pub use crate::commands::dismiss::{Dismissed, dismiss, dismissals, undismiss};
pub use crate::commands::doctor::{Diagnosis, Health, doctor};
pub use crate::commands::eval::case::CaseKind;
pub use crate::commands::eval::corpus::{Corpus, Selection};
pub use crate::commands::eval::evaluator::{Evaluator, Experiment};
pub use crate::commands::eval::mine::Mining;
pub use crate::commands::eval::results::{EvalRequest, Evaluation};
pub use crate::commands::eval::views::render_evaluations;
pub use crate::commands::fix::report::FixOutcome;
pub use crate::commands::fix::start::plan_fix;
pub use crate::commands::fix::views::{holds_a_fix, render_fix};
pub use crate::commands::fix::{FixOptions, FixSource, Only};
pub use crate::commands::init::start::init;
pub use crate::commands::init::views::render_setup;
pub use crate::commands::personas::roles;
pub use crate::commands::post::start::{post_file, post_run};
pub use crate::commands::post::{Posted, Posting};
pub use crate::commands::prove::start::plan_proof;
pub use crate::commands::recheck::recheck;
pub use crate::commands::review::discussion::views::{render_answers, rule_offer};
pub use crate::commands::review::formats::{render_without_next_steps, reproduction_script};
pub use crate::commands::review::roles::Origin;
pub use crate::commands::review::start::{checks_only, has_work, preferred_targets, prove_later};
pub use crate::commands::runs::{answer_evaluation, try_in_evaluation, try_script};
pub use crate::commands::schema::Schema;
pub use crate::commands::synthesize::views::{holds_a_synthesis, render_synthesis};
pub use crate::commands::synthesize::{Round, Synthesis};
pub use crate::commands::verify::VerifyRequest;
pub use crate::commands::verify::claims::Claims;
pub use crate::commands::verify::start::{delivered_work, run_verification};
pub use crate::commands::verify::views::verification_summary;
pub use crate::domain::dismissal::Dismissal;
pub use crate::ecosystem::ecosystem_names;
pub use crate::engine::project::{has_commit, has_default_branch, is_found_from, outputs};
pub use crate::engine::pull_requests::{
    fetch_pull_request, issue, may_name_pull_request, pull_request,
};
pub use crate::evidence::{Recheck, RecheckState};
pub use crate::git::sample_repository;
pub use crate::model::back_end_names;
pub use crate::model::tries::{MOST_TRY_MEGABYTES, relay, try_tool};
pub use crate::render::next::NextSteps;
