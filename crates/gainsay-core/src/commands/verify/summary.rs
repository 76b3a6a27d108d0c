//! Puts the report together: a review's own checks, and a finding for each criterion that fails.

use itertools::Itertools;

use super::ask::{CLAIM_WRITER, JUDGE};
use super::claims::Claims;
use super::observed::{CheckedCriterion, Observed, masked_line};
use super::views::wording;
use super::{VerifyContext, VerifyRequest, drafting};
use crate::base::error::Result;
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::criterion::{Basis, Criterion, Showing, VERIFY};
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::domain::report::{Report, Voice, VoiceStatus};
use crate::engine::Engine;
use crate::model::vendor;
use crate::render::words;

/// Adds the criteria to a review's report. `is_unread` is whether drafting the claims failed.
pub fn complete(
    context: &VerifyContext,
    report: &mut Report,
    claims: &Claims,
    is_unread: bool,
    mut criteria: Vec<CheckedCriterion>,
) -> Result<()> {
    let &VerifyContext { engine, request, .. } = context;
    if request.needs_drafting() {
        if !is_unread && claims.checks_nothing() {
            let nothing = Observed::new(Showing::Unchecked, "", "the ticket gave nothing to check");
            let text = "The ticket has a criterion";
            criteria.push(CheckedCriterion::new(engine, "ticket", text, "unchecked", nothing));
        }
        report.voices.extend(voice(engine, CLAIM_WRITER, is_unread, &claims.intent));
    }
    let all = criteria.iter().map(|checked| &checked.criterion);
    let judged = all.filter(|criterion| criterion.check == "judgement").collect_vec();
    if !judged.is_empty() {
        let has_failed = judged.iter().any(|criterion| criterion.result == Showing::Blocked);
        report.voices.extend(voice(engine, JUDGE, has_failed, ""));
    }
    check_independence(request, report);

    for CheckedCriterion { mut criterion, place, edited_checkers } in criteria {
        if criterion.result.requests_changes() {
            let finding = numbered(engine, unmet(&criterion, place), &criterion)?;
            criterion.finding = Some(finding.id.clone());
            report.findings.push(finding);
        }
        for path in edited_checkers {
            let finding = edited_checker(context, &criterion, &path)?;
            report.findings.push(numbered(engine, finding, &criterion)?);
        }
        report.criteria.push(criterion);
    }
    let notes = report.limitations.drain(..).chain(drafting::limitations(request, claims));
    report.limitations = notes.chain(engine.caveats()).unique().collect();
    (report.protocol, report.usage) = (VERIFY.to_owned(), engine.usage());
    Ok(())
}

/// The report's entry for a role that was asked. It is absent if the role has no model.
fn voice(engine: &Engine, role: &str, has_failed: bool, summary: &str) -> Option<Voice> {
    Some(Voice {
        role: role.to_owned(),
        model: engine.chosen_models.model_for(role)?.profile().name.clone(),
        has_read: false,
        verdict: None,
        status: if has_failed { VoiceStatus::Failed } else { VoiceStatus::Answered },
        summary: masked_line(engine, summary),
    })
}

/// Notes each model that comes from the builder's vendor, since such models share blind spots.
fn check_independence(request: &VerifyRequest, report: &mut Report) {
    let Some(builder) = &request.built_by else { return };
    for model in report.voices.iter().map(|voice| &voice.model).unique() {
        let (own, theirs) = (vendor(model), vendor(builder));
        if model == builder || own.is_some() && own == theirs {
            let note = format!("{model} comes from the same vendor as the builder, {builder}");
            if request.allow_same_vendor {
                report.limitations.push(note);
            } else {
                report.gaps.push(note + "; name another --model, or pass --allow-same-vendor");
            }
        } else if own.is_none() || theirs.is_none() {
            let note = format!("it is not known whether {model} and {builder} share a vendor");
            report.limitations.push(note);
        }
    }
}

/// The finding for a file that a criterion's check runs, and that the builder edited.
fn edited_checker(context: &VerifyContext, criterion: &Criterion, path: &str) -> Result<Finding> {
    let hunk = context.change.file(Side::Head, path).and_then(|file| file.hunks.first());
    let line = hunk.map_or(1, |hunk| hunk.place(Side::Head).first);
    let place = context.engine.snapshot.place(Side::Head, path, line)?;
    let title = format!("{}: the builder edited {path}, which its check runs", criterion.id);
    let mut finding = Finding::new(&title, Severity::P2, Kind::Tests, place);
    finding.detail = format!("The result of `{}` is only as good as that edit.", criterion.command);
    finding.rule(Standing::Upheld, "the change touches the file");
    Ok(finding)
}

fn numbered(engine: &Engine, mut finding: Finding, criterion: &Criterion) -> Result<Finding> {
    finding.take_fingerprint(&format!("{} {}", criterion.text, criterion.command));
    finding.id = engine.finding_id(&[format!("{} {}", criterion.id, finding.fingerprint)])?;
    finding.reporters = vec![VERIFY.to_owned()];
    Ok(finding)
}

/// The finding for a criterion that is not met.
fn unmet(criterion: &Criterion, place: Option<Place>) -> Finding {
    let Criterion { id, result, command, output, basis, commit, .. } = criterion;
    let title = format!("{id} is {}: {}", words::showing(*result), wording::subject(criterion));
    let place = place.unwrap_or_else(|| Place::whole(""));
    let mut finding = Finding::new(&title, Severity::P1, Kind::Correctness, place);
    finding.detail =
        if command.is_empty() { output.clone() } else { format!("`{command}`: {output}") };
    match basis {
        Basis::Reproduced => {
            finding.rule(Standing::Proven, format!("it was checked at {commit:.12}"))
        }
        Basis::Judged => finding.rule(Standing::Unexamined, "it is a model's reading"),
        _ => finding.rule(Standing::Upheld, "a criterion with no check is not met"),
    }
    finding
}
