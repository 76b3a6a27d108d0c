//! What holds for the delivery as a whole: its commit, its files, and the paths that it touches.

use itertools::Itertools;

use super::claims::Claims;
use super::pattern::Pattern;
use super::{Inquiry, Observed, Row, some_of};
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::domain::paths;
use crate::domain::text::count;
use crate::error::Result;

impl Inquiry<'_> {
    pub(super) fn check_delivery(&self, claims: &Claims) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        let named = self.brief.sha.iter().chain([&claims.sha.0]).filter(|sha| !sha.is_empty());
        for sha in named.unique() {
            let text = format!("The commit that was named, {sha:.12}, is the tip");
            rows.push(self.row("commit", &text, "drift", self.drift(sha)?));
        }
        for (path, number) in claims.deliverables.iter().zip(1..) {
            let (id, text) = (format!("D{number}"), format!("{path} is delivered"));
            rows.push(self.row(&id, &text, "deliverable", self.deliverable(path)?));
        }
        let rules = [
            ("Only these change", &claims.allowed_paths),
            ("These do not change", &claims.forbidden_paths),
            ("These change", &claims.expected_paths),
        ];
        let rules = rules.iter().filter(|(_, patterns)| !patterns.is_empty());
        let text =
            rules.map(|(rule, patterns)| format!("{rule}: {}", some_of(*patterns))).join(". ");
        if !text.is_empty() {
            rows.push(self.row("paths", &text, "paths", self.paths(claims)));
        }
        Ok(rows)
    }

    fn drift(&self, sha: &str) -> Result<Observed> {
        let snapshot = &self.engine.snapshot;
        let tip = &snapshot.pinned.head;
        let command = format!("git rev-list --left-right --count {sha:.12}...{tip:.12}");
        let Some(distance) = snapshot.repository.distance(sha, tip)? else {
            let why = format!(
                "the commit {sha} is not in this repository; it may need a push or a fetch"
            );
            return Ok(Observed::new(Showing::Blocked, command, why));
        };
        let [only_named, only_tip] = distance.map(|commits| count(commits, "commit"));
        let output = match distance {
            [0, 0] => return Ok(Observed::met_if(true, command, format!("the tip is {tip:.12}"))),
            [0, _] => format!("is {only_tip} ahead of the named commit {sha:.12}, which is stale"),
            [_, 0] => format!("is {only_named} behind the named commit {sha:.12}"),
            _ => format!(
                "has diverged from the named commit {sha:.12}: {only_tip} ahead, {only_named} behind"
            ),
        };
        Ok(Observed::met_if(false, command, format!("the tip {tip:.12} {output}")))
    }

    fn deliverable(&self, wanted: &Pattern) -> Result<Observed> {
        let snapshot = &self.engine.snapshot;
        let command = format!("git ls-tree -r {:.12} -- {wanted}", snapshot.pinned.head);
        let found = snapshot.paths(Side::Head).filter(|path| wanted.matches(path)).collect_vec();
        if !found.is_empty() {
            let is_touched = self.change.files.iter().any(|file| wanted.matches(&file.path));
            let note = if is_touched { "" } else { ", as on the base" };
            return Ok(Observed::met_if(true, command, format!("found {}{note}", some_of(found))));
        }
        let name = paths::file_name(wanted.as_str());
        let stem = name.split(['.', '*']).find(|part| !part.is_empty()).unwrap_or(name);
        let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let is_alike = |path: &&str| plain(paths::file_name(path)).contains(&plain(stem));
        let whereabouts = if snapshot.paths(Side::Base).any(|path| wanted.matches(path)) {
            " (the change removed it)"
        } else if snapshot.repository.root.join(wanted.as_str()).exists() {
            " (it is in the working folder, uncommitted)"
        } else {
            ""
        };
        let output = format!(
            "{wanted} is not in the commit{whereabouts}; files with a like name: {}; files that hold `{stem}`: {}",
            some_of(snapshot.paths(Side::Head).filter(is_alike)),
            some_of(snapshot.files_with_text(Side::Head, stem)?),
        );
        Ok(Observed::met_if(false, command, output).in_file(wanted.as_str()))
    }

    /// A file that moves is changed at both of its names.
    fn paths(&self, claims: &Claims) -> Observed {
        let Claims { allowed_paths: allowed, forbidden_paths: forbidden, .. } = claims;
        let pinned = &self.engine.snapshot.pinned;
        let command = format!("git diff --name-only {:.12} {:.12}", pinned.base, pinned.head);
        let sides = self
            .change
            .files
            .iter()
            .flat_map(|it| [Side::Base, Side::Head].map(|side| it.path_on(side)));
        let changed = sides.flatten().dedup().collect_vec();
        if changed.is_empty() {
            let why = "nothing differs from the base; `--base` names where the work began";
            return Observed::new(Showing::Void, command, why);
        }
        let is_in = |patterns: &[Pattern], path: &str| patterns.iter().any(|it| it.matches(path));
        let is_extra =
            |path: &&&str| is_in(forbidden, path) || !allowed.is_empty() && !is_in(allowed, path);
        let extra = changed.iter().filter(is_extra).collect_vec();
        let is_untouched = |pattern: &&Pattern| !changed.iter().any(|path| pattern.matches(path));
        let missed = claims.expected_paths.iter().filter(is_untouched).collect_vec();

        let mut output = vec![format!("changed but not allowed: {}", some_of(&extra))];
        let idle = allowed.iter().filter(is_untouched).collect_vec();
        for (name, patterns) in [("expected", &missed), ("allowed", &idle)] {
            output.extend(
                (!patterns.is_empty())
                    .then(|| format!("{name} but untouched: {}", some_of(patterns))),
            );
        }
        let place = extra.first().map(|path| **path).or(missed.first().map(|it| it.as_str()));
        Observed::met_if(extra.is_empty() && missed.is_empty(), command, output.join("; "))
            .with_evidence(changed.join("\n"))
            .in_file(place.unwrap_or_default())
    }
}
