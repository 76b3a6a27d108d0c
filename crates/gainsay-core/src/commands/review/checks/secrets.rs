//! Keys, tokens and passwords that the change adds. No value leaves this file.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Checked, finding, unmasked};
use crate::base::error::Result;
use crate::base::secrets::{KnownSecrets, Secret, SecretKind, is_stand_in};
use crate::base::text::{Span, Text};
use crate::base::{digest, paths, secrets};
use crate::domain::change::{Change, FileChange, Side};
use crate::domain::citation::Place;
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::ecosystem;
use crate::snapshot::{Snapshot, secrets_in};

const ADVICE: &str = "Revoke it, since it stays in git's history, and read its successor from the \
    environment or a secret store.";

/// What the finding says of a secret.
#[derive(Clone, Copy)]
struct Rating {
    title: &'static str,
    severity: Severity,
    /// Why it needs no examination.
    certainty: Option<&'static str>,
}

/// Each secret is a finding of its own, so that dismissing one leaves the others.
pub fn check(snapshot: &Snapshot, change: &Change) -> Result<Checked> {
    let mut findings = Vec::new();
    let mut on_base = None;
    for file in change.files.iter().filter(|file| file.path_on(Side::Head).is_some()) {
        let text = Text::new(unmasked(snapshot, file, Side::Head)?);
        if text.as_str().is_empty() {
            findings.extend(binary_key(snapshot, file)?);
        }
        let value = |secret: &Secret| &text.as_str()[secret.bytes.clone()];
        let found = find(&file.path, text.as_str()).into_iter();
        let mut rated = found
            .filter_map(|secret| Some((rate(secret.kind, value(&secret), &file.path)?, secret)))
            .collect_vec();
        if rated.is_empty() {
            continue;
        }
        let known = match &mut on_base {
            Some(known) => known,
            unknown => unknown.insert(secrets_on_base(snapshot, change)?),
        };
        let mut seen = HashSet::new();
        rated.retain(|(_, secret)| !known.contains(value(secret)) && seen.insert(value(secret)));
        for (rating, span) in by_place(&text, &rated) {
            let place = snapshot.place(Side::Head, &file.path, span.first)?;
            findings.push(rating.finding(Place { end_line: span.last, ..place }));
        }
    }
    Ok(Checked::finding_none_of("secrets", "key, token or credential file was added", findings))
}

fn find(path: &str, text: &str) -> Vec<Secret> {
    secrets_in(path, text, &KnownSecrets::default())
}

/// The secrets that the changed files already had. One that only moves is not reported.
fn secrets_on_base(snapshot: &Snapshot, change: &Change) -> Result<HashSet<String>> {
    let mut values = HashSet::new();
    for file in &change.files {
        let Some(path) = file.path_on(Side::Base) else { continue };
        let text = unmasked(snapshot, file, Side::Base)?;
        values.extend(find(path, &text).into_iter().map(|secret| text[secret.bytes].to_owned()));
    }
    Ok(values)
}

fn rate(kind: SecretKind, value: &str, path: &str) -> Option<Rating> {
    let is_illustration = is_illustration(path);
    let shape = Some("it has the shape that its issuer gives it");
    let (title, severity, certainty) = match kind {
        SecretKind::Suspect => return None,
        SecretKind::PrivateKey => ("A private key is added", severity_in(path), shape),
        SecretKind::Token if !is_stand_in(value) => {
            ("An access token is added", severity_in(path), shape)
        }
        SecretKind::Token if is_illustration || value.to_lowercase().contains("xxxxxx") => {
            return None;
        }
        SecretKind::Token => {
            ("An access token, or a stand-in for one, is added", Severity::P3, shape)
        }
        _ if is_stand_in(value) => return None,
        SecretKind::Credential => {
            let certainty =
                Some("the file exists to hold secrets, and the name says that it is one");
            ("A secret is added in a credential file", severity_in(path), certainty)
        }
        // Tests and documents are full of made-up passwords, and lock files of hashes.
        SecretKind::Password if is_illustration || ecosystem::is_lock_file(path) => return None,
        SecretKind::Password => ("What looks like a password is added", Severity::P2, None),
    };
    Some(Rating { title, severity, certainty })
}

/// Joins the secrets of one line, and the lines of one private key.
fn by_place(text: &Text, rated: &[(Rating, Secret)]) -> Vec<(Rating, Span)> {
    let line = |secret: &Secret| text.line_at(secret.bytes.start);
    let groups = rated.chunk_by(|(_, a), (_, b)| {
        let in_one_key = [a.kind, b.kind] == [SecretKind::PrivateKey; 2]
            && !text.as_str()[a.bytes.end..b.bytes.start].contains("-----");
        in_one_key || line(a) == line(b)
    });
    let places = groups.filter_map(|group| {
        let (rating, _) = group.iter().min_by_key(|(rating, _)| rating.severity)?;
        Some((*rating, Span { first: line(&group.first()?.1), last: line(&group.last()?.1) }))
    });
    places.collect()
}

fn binary_key(snapshot: &Snapshot, file: &FileChange) -> Result<Option<Finding>> {
    if !secrets::is_credential_file(&file.path) {
        return Ok(None);
    }
    let bytes = snapshot.bytes(Side::Head, &file.path)?.unwrap_or_default();
    let before = file.path_on(Side::Base).map(|path| snapshot.bytes(Side::Base, path));
    let only_moves = before.transpose()?.flatten().is_some_and(|before| before == bytes);
    if only_moves || !secrets::holds_binary_key(&file.path, &bytes) {
        return Ok(None);
    }
    let rating = Rating {
        title: "A private key is added",
        severity: severity_in(&file.path),
        certainty: Some("the file has the form of one"),
    };
    let mut finding = rating.finding(snapshot.place(Side::Head, &file.path, 1)?);
    finding.take_fingerprint(&digest([bytes]));
    Ok(Some(finding))
}

fn is_illustration(path: &str) -> bool {
    ecosystem::is_test(path) || paths::is_document(path) || paths::is_template(path)
}

fn severity_in(path: &str) -> Severity {
    if is_illustration(path) { Severity::P2 } else { Severity::P1 }
}

impl Rating {
    fn finding(self, place: Place) -> Finding {
        let detail = "All who can read the repository can read it. It is masked here.";
        let mut finding = finding(self.title, detail.into(), self.severity, Kind::Security, place);
        finding.fix = Some(ADVICE.to_owned());
        if let Some(why) = self.certainty {
            finding.rule(Standing::Upheld, why);
        }
        finding
    }
}
