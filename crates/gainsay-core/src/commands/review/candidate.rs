//! The findings of a review that is still under way.

use std::collections::BTreeMap;

use super::conflict::Positions;
use super::pack::Packet;
use crate::domain::finding::Finding;

/// A finding as one role reported it, before it has an id.
pub struct Submission {
    pub finding: Finding,
    pub packet: usize,
}

/// A merged finding, with what the later steps need to know about it.
pub struct Candidate {
    pub finding: Finding,
    /// The packet that a role is shown when it is asked about this finding.
    pub packet: usize,
    /// The number of a finding that an examiner called the same.
    pub duplicate_of: Option<u32>,
    /// What each reader said of it, which merging would lose.
    pub positions: Positions,
    /// Whether an examiner who was asked about it has answered.
    pub was_examined: bool,
}

impl Submission {
    /// Gives a finding that no reader made to the packet that holds its cause.
    pub fn by_cause(finding: Finding, packets: &[Packet]) -> Self {
        let file = &finding.caused_by.as_ref().unwrap_or(&finding.place).file;
        let packet = packets.iter().position(|packet| packet.paths().any(|path| path == file));
        Self { packet: packet.unwrap_or(0), finding }
    }
}

impl Candidate {
    pub fn new(finding: Finding, packet: usize) -> Self {
        let positions = Positions::of(&finding);
        Self { finding, packet, duplicate_of: None, positions, was_examined: false }
    }

    pub fn number(&self) -> u32 {
        self.finding.number()
    }

    /// The role that answers for the finding.
    pub fn reporter(&self) -> &str {
        &self.finding.reporters[0]
    }
}

/// Groups candidates by packet and reporter, so that one call covers each group.
pub fn by_reporter<'c>(
    candidates: impl Iterator<Item = &'c mut Candidate>,
) -> BTreeMap<(usize, String), Vec<&'c mut Candidate>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for candidate in candidates {
        let key = (candidate.packet, candidate.reporter().to_owned());
        groups.entry(key).or_default().push(candidate);
    }
    groups
}
