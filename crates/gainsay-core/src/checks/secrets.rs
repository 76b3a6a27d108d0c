//! Keys, tokens and credential files that the change adds. No value leaves this file.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Checked, finding, unmasked};
use crate::domain::change::{Change, FileChange, Side};
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::domain::paths;
use crate::domain::secrets::{self, Secret, SecretKind};
use crate::domain::text::{Text, pattern};
use crate::error::Result;
use crate::repo::Snapshot;

/// A shorter run within a key's markers is its last line, or a word of the code around them.
const KEY_LINE_BYTES: usize = 40;
const MAX_LINES_NAMED: usize = 10;

const ADVICE: &str = "Revoke it, since it stays in git's history, and read its successor from the \
    environment or a secret store.";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) example | sample | dummy | placeholder | redacted | change_?me | your[_-] | fake[_-]
        | xxxxxx | 000000 | \*\*\* | \.\.\.
        | ^(pass(word|wd)?|pwd|secret|token|user|test|admin|root|guest|postgres|mysql)\d{0,3}$",
    )
});

pub fn check(snapshot: &Snapshot, change: &Change) -> Result<Checked> {
    let mut findings = Vec::new();
    let mut on_base = None;
    for file in change.files.iter().filter(|file| file.path_on(Side::Head).is_some()) {
        if let Some(finding) = added_credential_file(snapshot, file)? {
            findings.push(finding);
            continue;
        }
        let text = Text::new(unmasked(snapshot, file, Side::Head)?);
        let value = |secret: &Secret| &text.as_str()[secret.bytes.clone()];
        let mut found = secrets::find(text.as_str());
        found.retain(|secret| may_be_real(secret.kind, value(secret), &file.path));
        if !found.is_empty() {
            let known = match &mut on_base {
                Some(known) => known,
                unknown => unknown.insert(secrets_on_base(snapshot, change)?),
            };
            found.retain(|secret| !known.contains(value(secret)));
            findings.extend(added_secrets(snapshot, &file.path, &text, &found)?);
        }
    }
    Ok(Checked::finding_none_of("secrets", "key, token or credential file was added", findings))
}

/// A secret that only moves is no news.
fn secrets_on_base(snapshot: &Snapshot, change: &Change) -> Result<HashSet<String>> {
    let mut values = HashSet::new();
    for file in &change.files {
        let text = unmasked(snapshot, file, Side::Base)?;
        values.extend(secrets::find(&text).into_iter().map(|secret| text[secret.bytes].to_owned()));
    }
    Ok(values)
}

fn may_be_real(kind: SecretKind, value: &str, path: &str) -> bool {
    match kind {
        SecretKind::PrivateKey => value.len() >= KEY_LINE_BYTES,
        SecretKind::Token if value.to_lowercase().contains("xxxxxx") => false,
        SecretKind::Token => !PLACEHOLDER.is_match(value) || !is_illustration(path),
        // Tests and documents are full of made-up passwords, and lock files of hashes.
        SecretKind::Password => {
            !PLACEHOLDER.is_match(value) && !is_illustration(path) && !paths::is_lock_file(path)
        }
    }
}

fn is_illustration(path: &str) -> bool {
    paths::is_test(path) || paths::is_document(path) || paths::is_template(path)
}

fn severity_in(path: &str) -> Severity {
    if is_illustration(path) { Severity::P2 } else { Severity::P1 }
}

fn added_credential_file(snapshot: &Snapshot, file: &FileChange) -> Result<Option<Finding>> {
    let was_one = file.path_on(Side::Base).is_some_and(paths::is_credential_file);
    if was_one || !paths::is_credential_file(&file.path) {
        return Ok(None);
    }
    let bytes = snapshot.bytes(Side::Head, &file.path)?.unwrap_or_default();
    let is_setting = |line: &[u8]| !matches!(line.trim_ascii().first(), None | Some(b'#'));
    let Some(line) = bytes.split(|&byte| byte == b'\n').position(is_setting) else {
        return Ok(None);
    };

    let place = snapshot.place(Side::Head, &file.path, line as u32 + 1)?;
    let title = format!("The credential file `{}` is added", paths::file_name(&file.path));
    let detail =
        "A file of this name holds secrets, and all who can read the repository can read it.";
    let mut finding =
        finding(&title, detail.into(), severity_in(&file.path), Kind::Security, place);
    finding.fix = Some("Take the file out of git, ignore it, and revoke what it holds.".into());
    finding.rule(Standing::Upheld, "the file is in the change");
    Ok(Some(finding))
}

/// One finding for a file, at the surest of its secrets.
fn added_secrets(
    snapshot: &Snapshot,
    path: &str,
    text: &Text,
    found: &[Secret],
) -> Result<Option<Finding>> {
    let is_made_up = |secret: &Secret| {
        secret.kind == SecretKind::Token
            && PLACEHOLDER.is_match(&text.as_str()[secret.bytes.clone()])
    };
    let Some(surest) =
        found.iter().min_by_key(|it| (is_made_up(it), it.kind == SecretKind::Password))
    else {
        return Ok(None);
    };
    let line = |secret: &Secret| text.line_at(secret.bytes.start);
    let starts = found.iter().dedup_by(|a, b| a.kind == b.kind && a.kind == SecretKind::PrivateKey);
    let lines = starts.map(line).dedup().take(MAX_LINES_NAMED).join(", ");
    let (title, severity) = match surest.kind {
        _ if is_made_up(surest) => {
            ("An access token, or a stand-in for one, is added", Severity::P3)
        }
        SecretKind::Token => ("An access token is added", severity_in(path)),
        SecretKind::PrivateKey => ("A private key is added", severity_in(path)),
        SecretKind::Password => ("What looks like a password is added", Severity::P2),
    };
    let detail =
        format!("All who can read the repository can read it. It is masked here. Lines: {lines}.");
    let place = snapshot.place(Side::Head, path, line(surest))?;
    let mut finding = finding(title, detail, severity, Kind::Security, place);
    finding.fix = Some(ADVICE.to_owned());
    if surest.kind != SecretKind::Password {
        finding.rule(Standing::Upheld, "it has the shape that its issuer gives it");
    }
    Ok(Some(finding))
}
