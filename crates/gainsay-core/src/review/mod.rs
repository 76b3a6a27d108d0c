//! `gainsay review`: the pipeline from a pinned change to a report.
//!
//! Given the journal, it is deterministic: no prompt holds a time, a path of this machine, or the
//! order in which answers arrived.

pub mod answers;
mod arbitrate;
mod docket;
mod estimate;
mod examine;
mod minutes;
pub mod pack;
mod probe;
mod protocols;
mod prove;
mod read;
pub mod roles;
mod roster;
pub mod rules;
mod since;
mod summary;
mod task;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use itertools::Itertools;

pub use self::estimate::estimate;
pub use self::protocols::Protocol;
pub use self::since::{Carried, Earlier};

use self::docket::{Entry, Submission};
use self::minutes::Minutes;
use self::pack::Packet;
use self::roster::{Case, Examiners, Roster};
use self::task::Task;
use crate::checks::{self, Checked};
use crate::domain::change::{Change, Treatment};
use crate::domain::finding::{Finding, Standing};
use crate::domain::report::Report;
use crate::domain::secrets;
use crate::domain::text::clip;
use crate::engine::{Conditions, Engine, Flow, both};
use crate::error::Error;
use crate::model::Profile;
use crate::prompts::{Prompts, prompts};
use crate::repo::Snapshot;
use crate::settings::Settings;

pub static PROMPTS: Prompts = prompts![
    "shared",
    "review",
    "purpose",
    "checklist",
    "remit",
    "finding",
    "examine",
    "reply",
    "duplicates",
    "arbitrate",
    "reconsider",
    "recite",
    "prove",
    "probe",
    "probe-result"
];

/// What every step of one review works with.
struct Proceeding<'a> {
    engine: &'a Engine,
    change: &'a Change,
    case: Case<'a>,
    roster: Roster,
    packets: Vec<Packet>,
    rules: Vec<rules::Rule>,
    /// What the authors say of the change. Those who hunt for defects do not see it.
    messages: Vec<String>,
    /// What code finds when it runs, or why none does.
    conditions: Result<Conditions, String>,
    minutes: Mutex<Minutes>,
}

/// Reviews a change. The report is not judged yet.
pub async fn review(
    engine: &Engine,
    change: &Change,
    settings: &Settings,
    earlier: Option<&Earlier>,
) -> Flow<Report> {
    let to_read = Earlier::narrow(earlier, change);
    let mut proceeding = Proceeding::open(engine, &to_read, settings).await?;
    let (reopened, fixed) = proceeding.reopen(earlier).await?;
    let change_type = proceeding.case.change_type;

    let by_models = async {
        let (read, probed) = both(proceeding.read(), proceeding.probe()).await?;
        let submissions = reopened.into_iter().chain(read).chain(probed);
        let mut docket = proceeding.merge(&mut [], submissions.collect())?;
        proceeding.admit(&mut docket).await?;
        Ok(docket)
    };
    let has_model = engine.lineup.model_for(proceeding.roster.first_reader()).is_some();
    let check_settings = settings.checks(has_model);
    let by_code = async {
        match change.files.is_empty() {
            true => Ok(Checked::default()),
            false => checks::run(engine, change, change_type, &check_settings).await,
        }
    };
    let (mut docket, mut checked) = both(by_models, by_code).await?;

    // What a check has established needs no second opinion. What it only suspects gets one.
    let findings = std::mem::take(&mut checked.findings).into_iter();
    let entries = proceeding.merge(&mut [], findings.map(|it| proceeding.assign(it)).collect())?;
    let (suspected, established): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| entry.finding.standing == Standing::Unexamined);
    docket.extend(suspected);
    match proceeding.roster.examiners {
        Examiners::Nobody => {}
        Examiners::Critic { .. } | Examiners::Peers => proceeding.examine(&mut docket).await?,
        Examiners::Arbiter => proceeding.arbitrate(&mut docket).await?,
    }
    proceeding.examine_reopened(&mut docket).await?;

    let findings = docket.into_iter().chain(established).map(|entry| entry.finding).collect();
    let mut report = proceeding.report(findings, checked);
    earlier.map(|earlier| earlier.settle(engine, fixed, &mut report)).transpose()?;
    Ok(report)
}

/// What the settings make of who is asked and how, as part of a run's identity.
///
/// It fails if they name a role that cannot be had.
pub fn terms(snapshot: &Snapshot, change: &Change, settings: &Settings) -> Result<String, Error> {
    let roster = Case::new(snapshot, change, settings).roster()?;
    Ok(serde_json::json!([roster, settings.pr_type, settings.language]).to_string())
}

impl<'a> Proceeding<'a> {
    async fn open(engine: &'a Engine, change: &'a Change, settings: &'a Settings) -> Flow<Self> {
        let case = Case::new(&engine.snapshot, change, settings);
        let roster = case.roster()?;
        let models = roster.roles().filter_map(|role| engine.lineup.model_for(role));
        let room =
            models.map(|model| model.profile().packet_bytes).min().unwrap_or(Profile::FULL_PACKET);

        let to_read = change.files.iter().filter(|file| file.treatment == Treatment::Read);
        let paths = to_read.map(|file| file.path.as_str()).collect_vec();
        let (rules, cut_rules) =
            rules::collect(&engine.snapshot, &settings.rules, &paths, room / 5)?;
        let rule_bytes: usize = rules.iter().map(|rule| rule.text.len()).sum();
        let packets = pack::pack(&engine.snapshot, change, room - rule_bytes)?;

        let mut minutes =
            Minutes { limitations: cut_rules.into_iter().collect(), ..Minutes::default() };
        let mut conditions = Err("there is nothing to read".to_owned());
        if !packets.is_empty() {
            conditions = engine.conditions().await?;
            minutes.limitations.extend(match &conditions {
                Ok(conditions) => conditions.limitations.clone(),
                Err(why) => vec![format!("no code was run: {why}")],
            });
        }

        let mut message_room = room / 10;
        let statements = engine.snapshot.pinned.statements();
        let messages =
            statements.iter().rev().map(|it| clip(it, room / 20)).take_while(|message| {
                message_room = message_room.saturating_sub(message.len());
                message_room > 0
            });
        let mut messages =
            messages.map(|message| secrets::mask(&message).into_owned()).collect_vec();
        messages.reverse();
        Ok(Self {
            engine,
            change,
            case,
            roster,
            packets,
            rules,
            messages,
            conditions,
            minutes: minutes.into(),
        })
    }

    /// Takes new entries as far as they get before they are examined.
    async fn admit(&self, entries: &mut [Entry]) -> Flow<()> {
        self.send_back(entries).await?;
        self.establish(entries.iter_mut().collect()).await
    }

    /// Gives a finding that no reader made to the packet that holds its cause.
    fn assign(&self, finding: Finding) -> Submission {
        let file = &finding.caused_by.as_ref().unwrap_or(&finding.place).file;
        let packet = self.packets.iter().position(|packet| packet.paths().contains(file.as_str()));
        Submission { packet: packet.unwrap_or(0), finding }
    }

    fn minutes(&self) -> MutexGuard<'_, Minutes> {
        self.minutes.lock().expect("no holder panics")
    }
}

/// Groups entries by their packet and by the role that speaks for them: one call for each group.
fn by_reporter<'e>(
    entries: impl Iterator<Item = &'e mut Entry>,
) -> impl Iterator<Item = ((usize, String), Vec<&'e mut Entry>)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in entries {
        groups.entry((entry.packet, entry.finding.reporters[0].clone())).or_default().push(entry);
    }
    groups.into_iter()
}
