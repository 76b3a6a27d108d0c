//! A lock file that points to a new download host.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Checked, finding, unmasked};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::domain::change::{Action, Change, Side};
use crate::domain::finding::{Kind, Severity, Standing};
use crate::ecosystem;
use crate::ecosystem::code::download_hosts;
use crate::snapshot::Snapshot;

pub fn check(snapshot: &Snapshot, change: &Change) -> Result<Checked> {
    let locks =
        change.files.iter().filter(|file| ecosystem::is_lock_file(&file.path)).collect_vec();
    if locks.is_empty() {
        return Ok(Checked::default());
    }
    let mut known = HashSet::new();
    for file in &locks {
        let hosts = download_hosts(&file.path, &unmasked(snapshot, file, Side::Base)?);
        known.extend(hosts.into_iter().map(|(host, _)| host));
    }
    let mut findings = Vec::new();
    // In a project's first lock file, every host is new.
    for file in locks.into_iter().filter(|file| file.action != Action::Added || !known.is_empty()) {
        let text = Text::new(unmasked(snapshot, file, Side::Head)?);
        let hosts = download_hosts(&file.path, text.as_str());
        let new = hosts.into_iter().filter(|(host, _)| !known.contains(host));
        for (host, at) in new.unique_by(|(host, _)| host.clone()) {
            let title = format!("The lock file downloads from a new host, `{host}`");
            let detail = "Whoever runs that host chooses code that every install will run. \
                If it is a private mirror, others cannot install at all.";
            let place = snapshot.place(Side::Head, &file.path, text.line_at(at))?;
            let mut finding = finding(&title, detail.into(), Severity::P2, Kind::Security, place);
            finding.rule(Standing::Upheld, "the base's lock file does not name that host");
            findings.push(finding);
        }
    }
    Ok(Checked::finding_none_of("lock-hosts", "new download host", findings))
}
