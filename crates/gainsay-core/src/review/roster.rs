//! Who takes part in a review, and how far it goes.

use std::sync::LazyLock;

use regex::Regex;

use super::pack::Packet;
use crate::domain::paths;
use crate::settings::Depth;

pub const READER: &str = "reader";
pub const AUDITOR: &str = "auditor";
pub const ADVERSARY: &str = "adversary";
pub const CRITIC: &str = "critic";
pub const PROVER: &str = "prover";
pub const PROBER: &str = "prober";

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

pub struct Roster {
    /// They read every packet. Of several reporters, the first here replies.
    readers: Vec<&'static str>,
    /// It also reads the packets that touch something sensitive.
    on_call: Option<&'static str>,
    pub examiner: Option<&'static str>,
    /// Who examines what the examiner adds.
    pub second_examiner: Option<&'static str>,
    pub reply_rounds: u32,
    /// Whether a reporter is asked about an objection that cites nothing.
    pub replies_to_concerns: bool,
    pub probe_rounds: u32,
    /// For how many findings the prover is asked.
    pub prover_cap: usize,
}

impl Roster {
    pub fn standard(depth: Depth) -> Self {
        let quick = Self {
            readers: vec![READER],
            on_call: None,
            examiner: None,
            second_examiner: None,
            reply_rounds: 0,
            replies_to_concerns: false,
            probe_rounds: 0,
            prover_cap: 8,
        };
        match depth {
            Depth::Quick => quick,
            Depth::Normal => {
                Self { on_call: Some(ADVERSARY), examiner: Some(CRITIC), reply_rounds: 1, ..quick }
            }
            Depth::Deep => Self {
                readers: vec![AUDITOR, ADVERSARY],
                on_call: None,
                examiner: Some(CRITIC),
                second_examiner: Some(AUDITOR),
                reply_rounds: 5,
                replies_to_concerns: true,
                probe_rounds: 2,
                prover_cap: 24,
            },
        }
    }

    pub fn readers_of(&self, packet: &Packet) -> Vec<&'static str> {
        let on_call = self.on_call.filter(|_| is_sensitive(packet));
        self.readers.iter().copied().chain(on_call).collect()
    }

    pub fn first_reader(&self) -> &'static str {
        self.readers[0]
    }

    /// Every role that may be shown a packet, in the order in which reports list them.
    pub fn roles(&self) -> impl Iterator<Item = &'static str> {
        let prober = (self.probe_rounds > 0).then_some(PROBER);
        self.readers
            .iter()
            .copied()
            .chain(self.on_call)
            .chain(prober)
            .chain([PROVER])
            .chain(self.examiner)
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

    fn readers(path: &str, row: &str) -> Vec<&'static str> {
        let section = Section { path: path.into(), text: format!("## {path} (new)\n{row}") };
        Roster::standard(Depth::Normal).readers_of(&Packet { sections: vec![section] })
    }

    #[test]
    fn adversary_joins_only_for_sensitive_changed_code() {
        for (path, row) in
            [("a.py", "- 1 | require_auth(user)"), ("db/migrations/2.sql", "+ 1 | x")]
        {
            assert_eq!(readers(path, row), [READER, ADVERSARY]);
        }
        for (path, row) in
            [("a.py", "+ 1 | author = 1"), ("a.py", "  1 | login()"), ("a.md", "+ 1 | login")]
        {
            assert_eq!(readers(path, row), [READER]);
        }
    }
}
