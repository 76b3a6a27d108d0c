//! Puts the report together, with the account of what was read.

use std::collections::HashMap;

use itertools::Itertools;

use super::Proceeding;
use super::minutes::Minutes;
use super::roster::Case;
use crate::checks::Checked;
use crate::domain::change::{Action, FileChange, Treatment};
use crate::domain::finding::Finding;
use crate::domain::report::{Coverage, FileCoverage, Reading, Report, Voice, VoiceStatus};

impl Proceeding<'_> {
    pub(super) fn report(&self, findings: Vec<Finding>, checked: Checked) -> Report {
        let Case { settings, change_type, .. } = self.case;
        let minutes = std::mem::take(&mut *self.minutes());
        let subject = self.engine.snapshot.pinned.subject(self.change, change_type);
        let nothing_to_read = self.packets.is_empty() && !self.change.files.is_empty();
        let no_call = nothing_to_read
            .then(|| "no changed file needs a reader, so no model was asked".to_owned());
        Report {
            protocol: settings.protocol.unwrap_or_default().to_string(),
            coverage: self.coverage(&minutes),
            voices: self.voices(&minutes),
            degraded: minutes.degraded.into_iter().collect(),
            convergence: minutes.convergence,
            findings,
            checks: checked.checks,
            questions: minutes.questions.into_iter().unique().collect(),
            verified_correct: minutes
                .verified_correct
                .into_iter()
                .map(|it| it.1)
                .unique()
                .collect(),
            limitations: minutes
                .limitations
                .into_iter()
                .chain(checked.limitations)
                .chain(self.engine.caveats())
                .chain(no_call)
                .unique()
                .collect(),
            gaps: minutes.gaps.into_iter().chain(checked.gaps).collect(),
            usage: self.engine.usage(),
            ..Report::blank(&self.engine.run, settings.gate(), subject)
        }
    }

    /// A file counts as read only if a reader answered for every packet that has a part of it.
    fn coverage(&self, minutes: &Minutes) -> Coverage {
        let unread = minutes.unread.iter().filter(|(packet, _)| !minutes.read.contains_key(packet));
        let unread: HashMap<_, _> = unread
            .flat_map(|(&packet, why)| self.packets[packet].paths().map(move |path| (path, why)))
            .collect();
        let account = |file: &FileChange| {
            let (status, reason) = match (&file.treatment, unread.get(file.path.as_str())) {
                (Treatment::Skip(why), _) => (Reading::Skipped, Some(why.clone())),
                (Treatment::Unreadable(why), _) | (_, Some(&why)) => {
                    (Reading::Unread, Some(why.clone()))
                }
                (Treatment::Read, None) => (Reading::Read, what_happened(file)),
            };
            FileCoverage { path: file.path.clone(), status, reason }
        };
        Coverage::of(self.change.files.iter().map(account).collect())
    }

    fn voices(&self, minutes: &Minutes) -> Vec<Voice> {
        let voice = |role: &str| {
            let (part, model) = (minutes.voices.get(role)?, self.engine.lineup.model_for(role)?);
            Some(Voice {
                role: role.to_owned(),
                model: model.profile().name.clone(),
                has_read: part.has_read,
                verdict: part.vote,
                status: if part.failed { VoiceStatus::Failed } else { VoiceStatus::Answered },
                summary: part.summary.clone(),
            })
        };
        self.roster.roles().filter_map(voice).collect()
    }
}

fn what_happened(file: &FileChange) -> Option<String> {
    match (&file.action, file.modes) {
        (Action::Deleted, _) => Some("deleted".to_owned()),
        (Action::Renamed { from }, _) => Some(format!("renamed from {from}")),
        (_, modes) => modes.map(|(old, new)| format!("mode {old:o} became {new:o}")),
    }
}
