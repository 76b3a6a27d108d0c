//! Puts the report together: a review's own checks, and a finding for each criterion that fails.

use itertools::Itertools;

use super::claims::Claims;
use super::{CLERK, Inquiry, JUDGE, Observed, Row};
use crate::checks::{self, Checked};
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::criterion::{Basis, Criterion, Showing, VERIFY};
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::domain::report::{Report, Voice, VoiceStatus};
use crate::engine::Flow;
use crate::error::Result;
use crate::model::vendor;
use crate::review::review;

impl Inquiry<'_> {
    /// A report of the duel, if one was asked for, or else of the checks that need no model.
    pub(super) async fn review(&self) -> Flow<Report> {
        let &Self { engine, change, settings, .. } = self;
        if self.brief.duel {
            return review(engine, change, settings, None).await;
        }
        let pinned = &engine.snapshot.pinned;
        let change_type = pinned.change_type(change);
        let Checked { checks, mut findings, limitations, gaps } = match change.files.is_empty() {
            true => Checked::default(),
            false => checks::run(engine, change, change_type, &settings.checks(false)).await?,
        };
        for finding in &mut findings {
            finding.id =
                engine.finding_id(&[format!("{} {}", finding.fingerprint, finding.title)])?;
        }
        let blank =
            Report::blank(&engine.run, settings.gate(), pinned.subject(change, change_type));
        Ok(Report { findings, checks, limitations, gaps, usage: engine.usage(), ..blank })
    }

    pub(super) fn sum_up(
        &self,
        report: &mut Report,
        claims: &Claims,
        is_unread: bool,
        mut rows: Vec<Row>,
    ) -> Result<()> {
        let is_drafted = self.brief.has_prose();
        if is_drafted && !is_unread && claims.checks_nothing() {
            let nothing = Observed::new(Showing::Unchecked, "", "the ticket gave nothing to check");
            rows.push(self.row("ticket", "The ticket has a criterion", "unchecked", nothing));
        }
        let judged = rows.iter().filter(|row| row.criterion.check == "judgement").collect_vec();
        let is_unjudged = judged.iter().any(|row| row.criterion.result == Showing::Blocked);
        let voices = [(CLERK, is_drafted, is_unread), (JUDGE, !judged.is_empty(), is_unjudged)];
        for (role, _, has_failed) in voices.into_iter().filter(|(_, was_asked, _)| *was_asked) {
            let Some(model) = self.engine.lineup.model_for(role) else { continue };
            report.voices.push(Voice {
                role: role.to_owned(),
                model: model.profile().name.clone(),
                has_read: false,
                verdict: None,
                status: if has_failed { VoiceStatus::Failed } else { VoiceStatus::Answered },
                summary: if role == CLERK { self.shown(&claims.intent) } else { String::new() },
            });
        }
        self.check_independence(report);

        for Row { criterion, place, edited_checkers } in rows {
            if criterion.result.requests_changes() {
                report.findings.push(self.numbered(shortfall(&criterion, place), &criterion)?);
            }
            for path in edited_checkers {
                report
                    .findings
                    .push(self.numbered(self.edited_checker(&criterion, &path)?, &criterion)?);
            }
            report.criteria.push(criterion);
        }
        let notes = report.limitations.drain(..).chain(self.doubts_about(claims));
        report.limitations = notes.chain(self.engine.caveats()).unique().collect();
        (report.protocol, report.usage) = (VERIFY.to_owned(), self.engine.usage());
        Ok(())
    }

    /// Models of one vendor share their blind spots.
    fn check_independence(&self, report: &mut Report) {
        let Some(builder) = &self.brief.built_by else { return };
        for model in report.voices.iter().map(|voice| &voice.model).unique() {
            let (own, theirs) = (vendor(model), vendor(builder));
            if model == builder || own.is_some() && own == theirs {
                let note = format!("{model} comes from the same vendor as the builder, {builder}");
                match self.brief.allow_same_vendor {
                    true => report.limitations.push(note),
                    false => report
                        .gaps
                        .push(note + "; name another --model, or pass --allow-same-vendor"),
                }
            } else if own.is_none() || theirs.is_none() {
                report
                    .limitations
                    .push(format!("it is not known whether {model} and {builder} share a vendor"));
            }
        }
    }

    fn edited_checker(&self, criterion: &Criterion, path: &str) -> Result<Finding> {
        let hunk = self.change.file(Side::Head, path).and_then(|file| file.hunks.first());
        let line = hunk.map_or(1, |hunk| hunk.place(Side::Head).first);
        let place = self.engine.snapshot.place(Side::Head, path, line)?;
        let title = format!("{}: the builder edited {path}, which its check runs", criterion.id);
        let mut finding = Finding::new(&title, Severity::P2, Kind::Tests, place);
        finding.detail =
            format!("The result of `{}` is only as good as that edit.", criterion.command);
        finding.rule(Standing::Upheld, "the change touches the file");
        Ok(finding)
    }

    fn numbered(&self, mut finding: Finding, criterion: &Criterion) -> Result<Finding> {
        finding.take_fingerprint(&format!("{} {}", criterion.text, criterion.command));
        finding.id =
            self.engine.finding_id(&[format!("{} {}", criterion.id, finding.fingerprint)])?;
        finding.reporters = vec![VERIFY.to_owned()];
        Ok(finding)
    }
}

fn shortfall(criterion: &Criterion, place: Option<Place>) -> Finding {
    let Criterion { id, text, result, command, output, basis, commit, .. } = criterion;
    let title = format!("{id} is {}: {text}", result.to_string().replace('-', " "));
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
