//! Who takes part in a review, and how far it goes.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use super::pack::Packet;
use super::roles::{ARBITER, CRITIC, Catalogue, PROBER, PROVER, Role};
use crate::domain::change::Change;
use crate::domain::finding::Kind;
use crate::domain::report::ChangeType;
use crate::domain::triage::Remit;
use crate::domain::{change_type, paths};
use crate::error::{Error, Result};
use crate::repo::Snapshot;
use crate::settings::Settings;

/// What specialists raise that is a cost or a gap, and not yet a failure.
pub const COSTS: &[Kind] = &[Kind::Design, Kind::Tests];

/// Authentication, money, migrations, concurrency and untrusted input.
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

/// What a protocol chooses its roster by.
pub struct Case<'a> {
    pub snapshot: &'a Snapshot,
    pub change: &'a Change,
    pub settings: &'a Settings,
    pub change_type: ChangeType,
    pub design_heavy: bool,
}

/// Its JSON form is part of a run's identity.
#[derive(Serialize)]
pub struct Roster {
    /// They read every packet. Of several reporters, the first here replies.
    pub readers: Vec<String>,
    /// It also reads the packets that touch something sensitive.
    pub on_call: Option<&'static str>,
    /// The roles that those two name. Protocols leave it empty.
    pub cast: Vec<Role>,
    /// If the readers are a body that votes, how many must answer. Otherwise all are needed.
    pub quorum: Option<usize>,
    /// What may be raised, where that is narrower than any defect that the change causes.
    pub remit: Option<Remit>,
    pub examiners: Examiners,
    /// What examiners are told of this protocol.
    pub charge: Option<&'static str>,
    pub reply_rounds: u32,
    /// Whether what is still contested after the last reply is examined once more.
    pub examiner_closes: bool,
    pub concerns: Concerns,
    pub probe_rounds: u32,
    /// For how many findings the prover is asked.
    pub prover_cap: usize,
    /// The kinds that it is not asked about, as the readers use them for what no script can show.
    pub unprovable: &'static [Kind],
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Examiners {
    Nobody,
    /// It examines every finding. If it `is_examined`, the first reader examines what it adds.
    Critic {
        is_examined: bool,
    },
    /// Each reader examines the findings of all the others.
    Peers,
    /// It hears only the findings over which readers are in conflict.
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

impl<'a> Case<'a> {
    pub fn new(snapshot: &'a Snapshot, change: &'a Change, settings: &'a Settings) -> Self {
        let change_type = settings.pr_type.unwrap_or_else(|| snapshot.pinned.change_type(change));
        let design_heavy = change_type::is_design_heavy(change);
        Self { snapshot, change, settings, change_type, design_heavy }
    }

    /// The protocol's roster, as the user has amended it.
    pub fn roster(&self) -> Result<Roster> {
        let settings = self.settings;
        let protocol = settings.protocol.unwrap_or_default();
        let mut roster = (protocol.rules().roster)(self);
        roster.seat(settings.reviewers.as_deref().unwrap_or_default());
        if settings.devils_advocate == Some(true) {
            roster.seat(&["+devils-advocate".to_owned()]);
        }
        if settings.single_round == Some(true) {
            roster.reply_rounds = 0;
            // With no round, an arbiter is not asked, and conflicts are still reported.
            if roster.examiners != Examiners::Arbiter {
                roster.examiners = Examiners::Nobody;
            }
        }

        let catalogue = Catalogue::gather(&settings.own_roles, Some(self.snapshot))?;
        let names = roster.readers.iter().map(String::as_str).chain(roster.on_call);
        roster.cast = names.map(|name| catalogue.role(name)).try_collect()?;
        match roster.quorum.filter(|&quorum| roster.readers.len() < quorum) {
            Some(quorum) => {
                Err(Error::input(format!("the {protocol} needs {quorum} roles or more"))
                    .with_hint("name more of those that `gainsay personas` lists"))
            }
            None => Ok(roster),
        }
    }

    pub fn rounds_or(&self, usual: u32) -> u32 {
        self.settings.max_rounds.map_or(usual, |rounds| rounds.get().into())
    }
}

impl Roster {
    /// These readers, proofs, and nothing more.
    pub fn of(readers: &[&str]) -> Self {
        Self {
            readers: readers.iter().map(|&name| name.to_owned()).collect(),
            on_call: None,
            cast: Vec::new(),
            quorum: None,
            remit: None,
            examiners: Examiners::Nobody,
            charge: None,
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
        self.cast.iter().find(|role| role.name == name)
    }

    /// Who looks over a packet that these roles have read, even if they found nothing.
    pub fn seekers<'a>(&self, readers: &[&'a str]) -> Vec<&'a str> {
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
        readers.chain(prober).chain([PROVER]).chain(examiner)
    }

    /// Plain names replace the protocol's readers, and those with a `+` join them.
    fn seat(&mut self, names: &[String]) {
        let names = names.iter().map(|name| name.trim().to_lowercase());
        let names = names.filter(|name| !name.is_empty()).collect_vec();
        if names.iter().any(|name| !name.starts_with('+')) {
            (self.readers, self.on_call) = (Vec::new(), None);
        }
        let names = names.iter().map(|name| name.trim_start_matches('+').to_owned());
        self.readers = self.readers.drain(..).chain(names).unique().collect();
    }
}

fn is_sensitive(packet: &Packet) -> bool {
    let code = packet
        .sections
        .iter()
        .filter(|it| !paths::is_test(&it.path) && !paths::is_document(&it.path));
    let rows = code.flat_map(|section| section.text.lines());
    rows.filter(|row| row.starts_with(['+', '-', '#'])).any(|row| SENSITIVE.is_match(row))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::pack::Section;

    fn readers(path: &str, row: &str) -> Vec<String> {
        let section = Section { path: path.into(), text: format!("## {path} (new)\n{row}") };
        let roster = Roster { on_call: Some("adversary"), ..Roster::of(&["reader"]) };
        roster.readers_of(&Packet { sections: vec![section] }).into_iter().map_into().collect()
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
