//! A reviewer and a critic take turns, and what they cannot settle goes to a person.

use super::{Rules, standard};
use crate::commands::review::roster::{Concerns, Examiners, Roster, RosterInput};
use crate::domain::judge::Outcome;
use crate::domain::report::Report;

pub const RULES: Rules = Rules { roster, conclude, ..standard::RULES };

const EXAMINER_BRIEF: &str = "\
This review is a duel over bugs alone: a wrong result, a crash, a hang or a loss that some real \
caller can bring about. Take each flag as a chain from an entry point to the damage, and test its \
weakest link: a guard that stops the value, a caller that never passes it, a later step that \
repairs it. Agreeing is no courtesy, and objecting is no duty. Where a flag has been defended, \
answer the code that was cited for it, and give way if it is right: repeating yourself only sends \
the matter to a person.";

fn roster(input: &RosterInput) -> Roster {
    Roster {
        examiners: Examiners::Critic { is_examined: true },
        examiner_brief: Some(EXAMINER_BRIEF),
        // A round is a turn of each, and the reviewer's first turn is its reading.
        reply_rounds: input.rounds_or(5) - 1,
        examiner_closes: true,
        concerns: Concerns::AnsweredWithCode,
        ..Roster::of(&["reviewer"])
    }
}

fn conclude(report: &mut Report) {
    let gate = report.gate;
    let top =
        report.findings.iter().filter(|finding| gate.blocks(finding) || gate.escalates(finding));
    let top = top.min_by_key(|finding| (!gate.blocks(finding), finding.severity));
    report.label = match (report.outcome, top) {
        (Outcome::Ready | Outcome::ReadyWithFixes, _) => "APPROVE".to_owned(),
        (_, Some(top)) => format!("NEEDS_CHANGES: {}", top.title),
        (_, None) => "NEEDS_CHANGES: the review is incomplete".to_owned(),
    };
}
