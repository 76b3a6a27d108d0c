//! `gainsay verify`: turns a ticket and a builder's word into checks, and runs them at one commit.

pub mod claims;
mod clerk;
mod consumers;
mod csv;
mod delivery;
mod kinds;
mod pattern;
mod records;
mod summary;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::clerk::{CLERK, Draft};
pub use self::kinds::{JUDGE, Ruling};

use self::claims::{Claim, Claims};
use crate::domain::change::Change;
use crate::domain::citation::Place;
use crate::domain::criterion::{Basis, Criterion, Showing, Source};
use crate::domain::report::Report;
use crate::domain::text::{abridge, clip};
use crate::engine::{Engine, Flow, together};
use crate::environment::Environment;
use crate::error::Error;
use crate::prompts::{Prompts, prompts};
use crate::settings::Settings;

pub static PROMPTS: Prompts = prompts!["shared", "checks", "ticket", "consumers", "judge"];

const LINE_BYTES: usize = 400;
const EVIDENCE_BYTES: usize = 3000;
const MAX_LISTED: usize = 12;

/// What is to be verified, and on which terms.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Brief {
    pub ticket: Option<String>,
    /// What the builder says.
    pub report: Option<String>,
    /// With these, no model is asked to write any.
    pub claims: Option<Claims>,
    /// The commit that the builder named.
    pub sha: Option<String>,
    /// The ids of the criteria that a person has checked.
    pub attested: Vec<String>,
    /// Each is `HOST` or `HOST:PORT`.
    pub allowed_hosts: Vec<String>,
    pub built_by: Option<String>,
    pub allow_same_vendor: bool,
    pub duel: bool,
    pub orchestrated: bool,
    /// Write the claims to this file, and check nothing.
    pub emit_claims: Option<std::path::PathBuf>,
}

/// What every check of one verification works with.
pub struct Inquiry<'a> {
    pub engine: &'a Engine,
    pub change: &'a Change,
    pub settings: &'a Settings,
    pub brief: &'a Brief,
    pub environment: &'a Environment,
}

/// What one check found.
struct Observed {
    result: Showing,
    command: String,
    output: String,
    evidence: String,
    /// Where to look, if it is not met.
    place: Option<Place>,
    /// Files of the checker that the builder edited.
    edited_checkers: Vec<String>,
}

/// A criterion, with what only its findings show.
struct Row {
    criterion: Criterion,
    place: Option<Place>,
    edited_checkers: Vec<String>,
}

impl Brief {
    pub(crate) fn needs_a_model(&self) -> bool {
        let judges = |claims: &Claims| claims.claims.iter().any(|it| it.check.is_judgement());
        self.duel || self.has_prose() || self.claims.as_ref().is_some_and(judges)
    }

    /// Whether a model has to write the claims.
    fn has_prose(&self) -> bool {
        self.claims.is_none() && (self.ticket.is_some() || self.report.is_some())
    }
}

impl Inquiry<'_> {
    /// Checks every claim. The report is not judged yet.
    pub async fn verify(&self, draft: Result<Draft, String>) -> Flow<Report> {
        let (claims, gap) = match draft {
            Ok(Draft(claims)) => (claims, None),
            Err(why) => (Claims::default(), Some(why)),
        };
        self.check_attestations(&claims, gap.is_some())?;
        // These go first, so that a claim about the same suite finds its runs in the journal.
        let reviewed = self.review().await;
        let rows = together(claims.claims.iter().map(|claim| self.check(claim))).await;
        let (mut report, rows) = (reviewed?, rows?);

        let probes = self.probe_consumers(&mut report).await?;
        let rows = self.check_delivery(&claims)?.into_iter().chain(rows).chain(probes).collect();
        report.gaps.extend(gap.clone());
        self.sum_up(&mut report, &claims, gap.is_some(), rows)?;
        Ok(report)
    }

    async fn check(&self, claim: &Claim) -> Flow<Row> {
        let observed = claim.check.run(self, claim).await?;
        let observed = match claim.unfit_evidence(self) {
            Some(why) if observed.result == Showing::Met => observed.but(Showing::Void, why),
            _ => observed,
        };
        let mut row = self.row(&claim.id, &claim.criterion, claim.check.kind(), observed);
        row.criterion.asserted = self.shown(&claim.quote);
        row.criterion.source = claim.source;
        if row.criterion.basis == Basis::Reproduced {
            row.criterion.basis = claim.check.basis();
        }
        Ok(row)
    }

    fn row(&self, id: &str, text: &str, check: &str, observed: Observed) -> Row {
        let Observed { result, command, output, evidence, place, edited_checkers } = observed;
        let has_run = result == Showing::Met || result <= Showing::Void;
        let text = [text, &command, check].into_iter().find(|text| !text.trim().is_empty());
        let criterion = Criterion {
            id: id.to_owned(),
            text: self.shown(text.unwrap_or_default()),
            asserted: String::new(),
            source: Source::Claims,
            check: check.to_owned(),
            command: self.engine.secrets.mask(&command),
            commit: self.engine.snapshot.pinned.head.clone(),
            result,
            basis: if has_run { Basis::Reproduced } else { Basis::Asserted },
            output: self.shown(&output),
            evidence: abridge(self.engine.secrets.mask(&evidence).trim(), EVIDENCE_BYTES).into(),
        };
        Row { criterion, place, edited_checkers }
    }

    fn shown(&self, text: &str) -> String {
        clip(self.engine.secrets.mask(text).trim(), LINE_BYTES).into_owned()
    }

    /// A person's word counts only where nothing else can.
    fn check_attestations(&self, claims: &Claims, is_unread: bool) -> Result<(), Error> {
        let open = claims.claims.iter().filter(|claim| claim.check.basis() == Basis::Attested);
        let open = open.map(|claim| &claim.id).collect_vec();
        match self.brief.attested.iter().find(|id| !is_unread && !open.contains(id)) {
            Some(id) => Err(Error::input(format!("no criterion `{id}` waits for a person"))
                .with_hint(format!("those that do: {}", some_of(open)))),
            None => Ok(()),
        }
    }
}

impl Observed {
    fn new(result: Showing, command: impl Into<String>, output: impl Into<String>) -> Self {
        let (command, output) = (command.into(), output.into());
        let (evidence, edited_checkers) = Default::default();
        Self { result, command, output, evidence, place: None, edited_checkers }
    }

    fn met_if(holds: bool, command: impl Into<String>, output: impl Into<String>) -> Self {
        Self::new(if holds { Showing::Met } else { Showing::NotMet }, command, output)
    }

    /// Another result, from the same evidence.
    fn but(self, result: Showing, output: impl Into<String>) -> Self {
        Self { result, output: output.into(), ..self }
    }

    fn with_evidence(self, evidence: impl Into<String>) -> Self {
        Self { evidence: evidence.into(), ..self }
    }

    fn in_file(self, path: &str) -> Self {
        Self { place: Some(Place::whole(path)), ..self }
    }
}

/// The first few items, and a count of the rest.
fn some_of(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut items = items.into_iter();
    match (items.by_ref().take(MAX_LISTED).join(", "), items.count()) {
        (shown, _) if shown.is_empty() => "none".to_owned(),
        (shown, 0) => shown,
        (shown, rest) => format!("{shown} and {rest} more"),
    }
}
