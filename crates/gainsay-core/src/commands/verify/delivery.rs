//! Checks the delivery as a whole: its commit, its files, and the paths that it touches.

use itertools::Itertools;

use super::claims::Claims;
use super::observed::{CheckedCriterion, Observed};
use super::pattern::Pattern;
use super::{VerifyContext, some_of};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::count;
use crate::domain::change::{Change, Side};
use crate::domain::criterion::Showing;
use crate::snapshot::Snapshot;

pub fn check(context: &VerifyContext, claims: &Claims) -> Result<Vec<CheckedCriterion>> {
    let &VerifyContext { engine, change, request, .. } = context;
    let snapshot = &engine.snapshot;
    let mut criteria = Vec::new();
    let named = request.sha.iter().chain([&claims.sha.0]).filter(|sha| !sha.is_empty());
    for sha in named.unique() {
        let text = format!("The commit that was named, {sha:.12}, is the tip");
        criteria.push(CheckedCriterion::new(
            engine,
            "commit",
            &text,
            "drift",
            drift(snapshot, sha)?,
        ));
    }
    for (path, number) in claims.deliverables.iter().zip(1..) {
        let (id, text) = (format!("D{number}"), format!("{path} is delivered"));
        criteria.push(CheckedCriterion::new(
            engine,
            &id,
            &text,
            "deliverable",
            deliverable(snapshot, change, path)?,
        ));
    }
    let rules = [
        ("Only these change", &claims.allowed_paths),
        ("These do not change", &claims.forbidden_paths),
        ("These change", &claims.expected_paths),
    ];
    let rules = rules.iter().filter(|(_, patterns)| !patterns.is_empty());
    let text = rules.map(|(rule, patterns)| format!("{rule}: {}", some_of(*patterns))).join(". ");
    if !text.is_empty() {
        criteria.push(CheckedCriterion::new(
            engine,
            "paths",
            &text,
            "paths",
            changed_paths(snapshot, change, claims),
        ));
    }
    Ok(criteria)
}

/// Checks that the commit that the builder named is the tip.
fn drift(snapshot: &Snapshot, sha: &str) -> Result<Observed> {
    let tip = &snapshot.pinned.head;
    let command = format!("git rev-list --left-right --count {sha:.12}...{tip:.12}");
    let Some(distance) = snapshot.repository.distance(sha, tip)? else {
        let why =
            format!("the commit {sha} is not in this repository; it may need a push or a fetch");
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

/// Checks that a file is in the commit, and says where it may be if it is not.
fn deliverable(snapshot: &Snapshot, change: &Change, wanted: &Pattern) -> Result<Observed> {
    let command = format!("git ls-tree -r {:.12} -- {wanted}", snapshot.pinned.head);
    let found = snapshot.paths(Side::Head).filter(|path| wanted.matches(path)).collect_vec();
    if !found.is_empty() {
        let is_touched = change.files.iter().any(|file| wanted.matches(&file.path));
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

/// Checks which paths may, may not and must change. A file that moves changes at both of its names.
fn changed_paths(snapshot: &Snapshot, change: &Change, claims: &Claims) -> Observed {
    let Claims { allowed_paths: allowed, forbidden_paths: forbidden, .. } = claims;
    let pinned = &snapshot.pinned;
    let command = format!("git diff --name-only {:.12} {:.12}", pinned.base, pinned.head);
    let sides =
        change.files.iter().flat_map(|file| [file.path_on(Side::Base), file.path_on(Side::Head)]);
    let changed = sides.flatten().dedup().collect_vec();
    if changed.is_empty() {
        let why = "nothing differs from the base; `--base` names where the work began";
        return Observed::new(Showing::Void, command, why);
    }
    let is_in =
        |patterns: &[Pattern], path: &str| patterns.iter().any(|pattern| pattern.matches(path));
    let is_extra =
        |path: &&&str| is_in(forbidden, path) || !allowed.is_empty() && !is_in(allowed, path);
    let extra = changed.iter().filter(is_extra).collect_vec();
    let is_untouched = |pattern: &&Pattern| !changed.iter().any(|path| pattern.matches(path));
    let missed = claims.expected_paths.iter().filter(is_untouched).collect_vec();

    let mut output = vec![format!("changed but not allowed: {}", some_of(&extra))];
    let unused = allowed.iter().filter(is_untouched).collect_vec();
    let matches_a_file = |pattern: &Pattern| {
        snapshot
            .paths(Side::Base)
            .chain(snapshot.paths(Side::Head))
            .any(|path| pattern.matches(path))
    };
    let unmatched = forbidden.iter().filter(|pattern| !matches_a_file(pattern)).collect_vec();
    for (name, patterns) in [
        ("expected but untouched", &missed),
        ("allowed but untouched", &unused),
        ("forbidden but matching no file", &unmatched),
    ] {
        if !patterns.is_empty() {
            output.push(format!("{name}: {}", some_of(patterns)));
        }
    }
    // A ban that misses a changed file only by its spelling shows nothing.
    let near_miss = unmatched.iter().find_map(|pattern| {
        let is_alike = pattern.loosely();
        Some((pattern, changed.iter().find(|path| is_alike(path))?))
    });
    if let Some((pattern, path)) = near_miss.filter(|_| extra.is_empty() && missed.is_empty()) {
        let why = format!(
            "{pattern} matches no file, but {path} changed; a path starts at the repository's \
             root, and its case matters"
        );
        return Observed::new(Showing::Void, command, why).in_file(path);
    }
    let place = extra.first().map(|path| **path).or(missed.first().map(|it| it.as_str()));
    Observed::met_if(extra.is_empty() && missed.is_empty(), command, output.join("; "))
        .with_evidence(changed.join("\n"))
        .in_file(place.unwrap_or_default())
}
