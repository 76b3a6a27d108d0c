//! Who takes part in a review, and how far it goes.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use super::pack::Packet;
use super::protocols;
use super::roles::{ARBITER, CRITIC, Catalogue, PROBER, PROVER, Role, TICKET_READER};
use super::triage::ScopeLimits;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::domain::change::Change;
use crate::domain::finding::Kind;
use crate::domain::report::ChangeType;
use crate::ecosystem;
use crate::settings::Settings;
use crate::snapshot::{Snapshot, change_type};

/// The kinds of finding that name a cost or a gap, and not yet a failure.
pub const ADVISORY_KINDS: &[Kind] = &[Kind::Design, Kind::Tests];

/// The signs of authentication, money, migrations, concurrency and untrusted input.
static SENSITIVE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        (?i: (\b|_) (auth|authn|authz|oauth2?|jwt|csrf|login|acl|hmac) (\b|_)
          | authenticat | authori[sz] | passw(or)?d | permissions? (\b|_) | is_?admin
          | payment | refund | invoice | billing | (\b|_) payouts? (\b|_)
          | migrations?/ | \b (alter|drop) \ (table|column) \b
          | mutex | rwlock | semaphore | \b threading \b | \b atomic(u|i|bool|\.) )
        | \b go\ func\b | \b thread::spawn | \b synchronized \b | \b unsafe\ \{
        | \b (eval|exec|system|popen) \( | shell=True | child_process | innerHTML | pickle\.loads?
        | \b yaml\.load\( | \b SELECT\ (?u:.+)\ FROM\b | \b req(uest)?\.(body|query|params|args|form|cookies)\b";
    Regex::new(pattern).expect("it is valid")
});

/// What a protocol looks at to choose its roster.
pub struct RosterInput<'a> {
    pub snapshot: &'a Snapshot,
    pub change: &'a Change,
    pub settings: &'a Settings,
    pub change_type: ChangeType,
    pub design_heavy: bool,
}

/// The roles of a review, and their rules. Its JSON form is part of a run's identity.
#[derive(Serialize)]
pub struct Roster {
    /// The roles that read every packet. Of several reporters, the first here replies.
    pub readers: Vec<String>,
    /// A further reader, for the packets that touch something sensitive.
    pub on_call: Option<&'static str>,
    /// The definition of each role in `readers` and `on_call`. [`Roster::choose`] fills it in.
    #[serde(rename = "cast")]
    pub reader_roles: Vec<Role>,
    /// Whether a role holds the change against its ticket.
    #[serde(skip)]
    pub has_ticket: bool,
    /// How many readers must answer, if they vote. Otherwise all must.
    pub quorum: Option<usize>,
    /// What may be raised, where that is narrower than any defect that the change causes.
    #[serde(rename = "remit")]
    pub scope: Option<ScopeLimits>,
    pub examiners: Examiners,
    /// What examiners are told of this protocol.
    #[serde(rename = "charge")]
    pub examiner_brief: Option<&'static str>,
    pub reply_rounds: u32,
    /// Whether what is still contested after the last reply is examined once more.
    pub examiner_closes: bool,
    pub concerns: Concerns,
    pub probe_rounds: u32,
    /// For how many findings the prover is asked.
    pub prover_cap: usize,
    /// The kinds of finding that the prover is not asked about, because no script can show them.
    pub unprovable: &'static [Kind],
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Examiners {
    Nobody,
    /// A critic examines every finding. If it `is_examined`, the first reader examines what it adds.
    Critic {
        is_examined: bool,
    },
    /// Each reader examines the findings of all the others.
    Peers,
    /// An arbiter sees only the findings over which readers are in conflict.
    Arbiter,
}

/// What becomes of an objection that cites nothing.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Concerns {
    /// It is shown, and the reporter is not asked.
    Noted,
    Answered,
    /// The reporter must cite code, whether to keep the finding or to withdraw it.
    AnsweredWithCode,
}

impl<'a> RosterInput<'a> {
    pub fn new(snapshot: &'a Snapshot, change: &'a Change, settings: &'a Settings) -> Self {
        let change_type = settings.pr_type.unwrap_or_else(|| snapshot.change_type(change));
        let design_heavy = change_type::is_design_heavy(change);
        Self { snapshot, change, settings, change_type, design_heavy }
    }

    /// The number of rounds that the user has set, or else the protocol's usual one.
    pub fn rounds_or(&self, usual: u32) -> u32 {
        self.settings.max_rounds.map_or(usual, |rounds| rounds.get().into())
    }
}

impl Roster {
    /// The protocol's roster, as the user has amended it.
    pub fn choose(input: &RosterInput) -> Result<Self> {
        let settings = input.settings;
        let protocol = settings.protocol.unwrap_or_default();
        let mut roster = (protocols::rules(protocol).roster)(input);
        roster.amend_readers(settings.reviewers.as_deref().unwrap_or_default());
        if settings.devils_advocate == Some(true) {
            roster.amend_readers(&["+devils-advocate".to_owned()]);
        }
        if settings.single_round == Some(true) {
            roster.reply_rounds = 0;
            // With no round, an arbiter is not asked, and conflicts are still reported.
            if roster.examiners != Examiners::Arbiter {
                roster.examiners = Examiners::Nobody;
            }
        }

        let catalogue = Catalogue::gather(&settings.own_roles, Some(input.snapshot))?;
        let names = roster.readers.iter().map(String::as_str).chain(roster.on_call);
        roster.reader_roles = names.map(|name| catalogue.role(name)).try_collect()?;
        match roster.quorum.filter(|&quorum| roster.readers.len() < quorum) {
            Some(quorum) => {
                Err(Error::input(format!("the {protocol} needs {quorum} roles or more"))
                    .with_hint("name more of those that `gainsay personas` lists"))
            }
            None => Ok(roster),
        }
    }

    /// A roster with these readers and the prover, and no examiner.
    pub fn of(readers: &[&str]) -> Self {
        Self {
            readers: readers.iter().map(|&name| name.to_owned()).collect(),
            on_call: None,
            reader_roles: Vec::new(),
            has_ticket: false,
            quorum: None,
            scope: None,
            examiners: Examiners::Nobody,
            examiner_brief: None,
            reply_rounds: 0,
            examiner_closes: false,
            concerns: Concerns::Noted,
            probe_rounds: 0,
            prover_cap: 8,
            unprovable: &[],
        }
    }

    pub fn readers_of(&self, packet: &Packet) -> Vec<&str> {
        let on_call = self.on_call.filter(|_| is_sensitive(packet));
        self.readers.iter().map(String::as_str).chain(on_call).unique().collect()
    }

    pub fn first_reader(&self) -> &str {
        &self.readers[0]
    }

    pub fn reader(&self, name: &str) -> Option<&Role> {
        self.reader_roles.iter().find(|role| role.name == name)
    }

    /// The roles that examine a packet after these readers, even if the readers found nothing.
    pub fn examiners_of<'a>(&self, readers: &[&'a str]) -> Vec<&'a str> {
        match self.examiners {
            Examiners::Critic { .. } => vec![CRITIC],
            Examiners::Peers if readers.len() > 1 => readers.to_vec(),
            _ => Vec::new(),
        }
    }

    /// Every role that may be shown a packet, in the order in which reports list them.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        let prober = (self.probe_rounds > 0).then_some(PROBER);
        let examiner = match self.examiners {
            Examiners::Critic { .. } => Some(CRITIC),
            Examiners::Arbiter => Some(ARBITER),
            Examiners::Nobody | Examiners::Peers => None,
        };
        let readers = self.readers.iter().map(String::as_str).chain(self.on_call).unique();
        let ticket_reader = self.has_ticket.then_some(TICKET_READER);
        readers.chain(ticket_reader).chain(prober).chain([PROVER]).chain(examiner)
    }

    /// Plain names replace the protocol's readers, and those with a `+` join them.
    fn amend_readers(&mut self, names: &[String]) {
        let names = names.iter().map(|name| name.trim().to_lowercase());
        let names = names.filter(|name| !name.is_empty()).collect_vec();
        if names.iter().any(|name| !name.starts_with('+')) {
            (self.readers, self.on_call) = (Vec::new(), None);
        }
        let names = names.iter().map(|name| name.trim_start_matches('+').to_owned());
        self.readers = self.readers.drain(..).chain(names).unique().collect();
    }
}

/// The part of a run's identity that says who is asked, and how.
///
/// It fails if the settings name a role that does not exist.
pub fn roster_identity(
    snapshot: &Snapshot,
    change: &Change,
    settings: &Settings,
) -> Result<String> {
    let roster = Roster::choose(&RosterInput::new(snapshot, change, settings))?;
    Ok(serde_json::json!([roster, settings.pr_type, settings.language]).to_string())
}

fn is_sensitive(packet: &Packet) -> bool {
    let code = packet
        .sections
        .iter()
        .filter(|section| !ecosystem::is_test(&section.path) && !paths::is_document(&section.path));
    let rows = code.flat_map(|section| section.text.lines());
    rows.filter(|row| row.starts_with(['+', '-', '#'])).any(|row| SENSITIVE.is_match(row))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::review::pack::Section;

    fn readers(path: &str, row: &str) -> Vec<String> {
        let section = Section { path: path.into(), text: format!("## {path} (new)\n{row}") };
        let roster = Roster { on_call: Some("adversary"), ..Roster::of(&["reader"]) };
        let packet = Packet { sections: vec![section], ..Packet::default() };
        roster.readers_of(&packet).into_iter().map_into().collect()
    }

    #[test]
    fn adversary_joins_only_for_sensitive_changed_code() {
        for (path, row) in
            [("a.py", "- 1 | require_auth(user)"), ("db/migrations/2.sql", "+ 1 | x")]
        {
            assert_eq!(readers(path, row), ["reader", "adversary"]);
        }
        for (path, row) in
            [("a.py", "+ 1 | author = 1"), ("a.py", "  1 | login()"), ("a.md", "+ 1 | login")]
        {
            assert_eq!(readers(path, row), ["reader"]);
        }
    }
}
