//! Turns the arbiter's answer into the recommendation, without what was not argued or is out of scope.

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::Sitting;
use super::answers::{Id, Point, Problem, Ruling, Scope};
use super::seats::ARBITER;
use crate::domain::council::{
    Action, Advice, Fix, Member, MessageKind, Recommendation, Verification,
};
use crate::domain::finding::Severity;
use crate::domain::text::count;
use crate::engine::Flow;
use crate::error::Result;

const NOT_ARGUED: &str = "nobody argued it";

/// Where the audit puts each thing that the arbiter lists.
#[derive(Default)]
struct Audit {
    fixes: Vec<Fix>,
    discoveries: Vec<String>,
    dropped: Vec<String>,
}

impl Sitting<'_> {
    pub(super) async fn recommend(self) -> Flow<Recommendation> {
        let Self { engine, agenda, .. } = self;
        let missing = agenda.roles().filter(|role| self.is_gone(role)).collect_vec();
        let context = json!({"missing": missing, "has_registry": !agenda.registry.is_empty()});
        let ruling: Option<Ruling> =
            self.ask(ARBITER, "writes the recommendation", context).await?;
        self.roll_call()?;
        let ruling = ruling.expect("the roll call fails without the arbiter");

        let Audit { mut fixes, discoveries, mut dropped } = self.audit(ruling.findings)?;
        let mut argued = |points: Vec<Point>| {
            let (kept, rest): (Vec<_>, Vec<_>) =
                points.into_iter().partition(|point| self.was_argued(&point.argued_in));
            dropped.extend(rest.iter().map(|point| format!("{} ({NOT_ARGUED})", point.text)));
            kept.into_iter()
        };
        let conditions = argued(ruling.conditions).map(|point| point.text).collect_vec();
        let amendments = argued(ruling.amendments).map(|point| point.text).collect();
        let actions = argued(ruling.actions).map(|it| Action { text: it.text, owner: it.owner });
        let actions = actions.collect();

        let mut limitations = self.brief.limitations.clone();
        let purged = fixes.extract_if(.., |fix| fix.status == Verification::Phantom).collect_vec();
        dropped.extend(purged.iter().map(|fix| {
            format!(
                "{} (PHANTOM: {})",
                fix.title,
                fix.citations.iter().map(|it| &it.reason).join("; ")
            )
        }));
        if !purged.is_empty() {
            let findings = count(purged.len(), "finding");
            limitations
                .push(format!("The advice may rest on {findings} about code that does not exist."));
        }
        if ruling.recommendation == Advice::Conditional && conditions.is_empty() && fixes.is_empty()
        {
            limitations.push(
                "The advice is conditional, but no condition that was argued is left.".into(),
            );
        }
        fixes.sort_by_key(|fix| fix.severity);
        fixes.iter_mut().zip(1..).for_each(|(fix, number)| fix.id = format!("F{number}"));
        self.verify(&mut fixes).await?;
        limitations.extend(engine.caveats());

        let member = |role: &str| {
            let model = engine.lineup.model_for(role)?.profile().name.clone();
            Some(Member { role: role.to_owned(), model })
        };
        let absences = self.absences();
        Ok(Recommendation {
            format: 1,
            run: engine.run.clone(),
            outcome: ruling.recommendation,
            motion: agenda.proposal.motion.clone(),
            motion_type: agenda.motion_type,
            summary: ruling.summary,
            reasoning: ruling.reasoning,
            lineage: self.lineage(&fixes),
            conditions,
            actions,
            fixes,
            amendments,
            discoveries,
            advocates: ruling.advocates,
            critics: ruling.critics,
            conflicts: ruling.conflicts,
            unsupported: ruling.unsupported,
            dropped,
            limitations,
            members: agenda.roles().filter_map(member).collect(),
            absences,
            rounds: self.round,
            converged: self.converged,
            transcript: self.transcript,
            file: String::new(),
            created: Timestamp::now(),
            decision: None,
            usage: engine.usage(),
        })
    }

    fn audit(&self, problems: Vec<Problem>) -> Result<Audit> {
        let mut audit = Audit::default();
        let taken_up = problems.iter().flat_map(|it| it.argued_in.clone()).collect_vec();
        for problem in problems {
            let Problem { title, detail, scope, .. } = &problem;
            match (scope, problem.critical) {
                _ if !self.was_argued(&problem.argued_in) => {
                    audit.dropped.push(format!("{title} ({NOT_ARGUED})"));
                }
                (Scope::Motion, _) => audit.fixes.push(self.fix(problem)?),
                (_, None) => audit.dropped.push(format!("{title} ({scope})")),
                (_, Some(danger)) => {
                    let fix = self.fix(problem.clone())?;
                    let place = fix.place().map(|it| format!(", `{}:{}`", it.file, it.line));
                    let place = place.unwrap_or_default();
                    audit.discoveries.push(format!("{title} ({danger}, {scope}{place}). {detail}"));
                }
            }
        }
        // An alarm is passed on even if the arbiter overlooks it.
        let alarms = self.transcript.iter().filter(|message| {
            message.kind == MessageKind::CriticalDiscovery && !taken_up.contains(&Id(message.id))
        });
        audit.discoveries.extend(alarms.map(|alarm| {
            format!("{} (raised in M{}; the arbiter did not take it up)", alarm.gist, alarm.id)
        }));
        Ok(audit)
    }

    fn fix(&self, problem: Problem) -> Result<Fix> {
        let cited = problem.citations.iter().filter(|_| self.agenda.is_code());
        let citations = cited.map(|citation| self.look_up(citation)).try_collect()?;
        let rows = 1..=self.agenda.registry.len() as u32;
        let mut fix = Fix {
            id: String::new(),
            title: problem.title,
            detail: problem.detail,
            fix: problem.fix,
            category: problem.category,
            severity: problem.severity.unwrap_or(Severity::P2),
            status: Verification::Skipped,
            citations,
            resolves: problem
                .resolves
                .iter()
                .map(|id| id.0)
                .filter(|it| rows.contains(it))
                .collect(),
        };
        fix.take_status();
        Ok(fix)
    }

    fn was_argued(&self, messages: &[Id]) -> bool {
        messages.iter().any(|&id| self.argument(id).is_some())
    }

    fn lineage(&self, fixes: &[Fix]) -> Vec<String> {
        let earlier =
            self.agenda.earlier.iter().map(|it| format!("This council follows `{}`.", it.file));
        let resolved = fixes.iter().flat_map(|fix| {
            fix.resolves.iter().map(|&number| {
                let row = &self.agenda.registry[number as usize - 1];
                let cells = row.iter().map(|(column, cell)| format!("{column}: {cell}")).join("; ");
                format!("{} would end an open regression. {cells}", fix.id)
            })
        });
        earlier.chain(resolved).collect()
    }
}
