//! Files of settings: the values of a YAML key, Kubernetes secrets, and credential files.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::names::{self, Secrecy};
use super::values::{is_harmless, is_random, is_secret};
use super::{Secret, SecretKind, is_among, literals, range_in};
use crate::base::paths;
use crate::base::text::pattern;

const MAX_LINES_BELOW: usize = 200;

static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?-u)\A[\s#]*(?:export\s+)?"?([A-Za-z_][\w.-]*)"?[ \t]*(?:=|: )[ \t]*"#)
});

/// A YAML anchor or tag.
static PROPERTY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\A(?:&[\w-]+|!!\w+)[ \t]+"));

/// A YAML alias, anchor or tag with no value after it, or a tag that computes one.
static INDIRECTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\A(?:[*&][A-Za-z_-]+\z|![A-Za-z]+ )"));

/// An amount, a short word, a host, an email address, or a list of them.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) \A (?: (?: -?\d{1,7}(?:\.\d+)?[A-Za-z%]{0,3} | [A-Za-z*]{1,5} | [a-z]+:\d{2,5}
        | (?:[\w.+-]+@)?(?:[a-z\d*-]+\.)+[a-z]{2,}(?::\d+)? ) (?:,\ ?|\z) )+ \z",
    )
});

/// The value that starts a text, or else the items or lines below it that are indented so far.
pub fn values(text: &str, indent: usize) -> Vec<&str> {
    let text = &text[PROPERTY.find(text).map_or(0, |property| property.end())..];
    let value = literals::setting(text);
    let is_block = matches!(value.trim_end_matches(['-', '+']), "|" | ">");
    if !is_block && !value.is_empty() && !text.starts_with('#') {
        return if INDIRECTION.is_match(value) { Vec::new() } else { vec![value] };
    }
    let below = text.lines().skip(1).take(MAX_LINES_BELOW).map_while(|line| {
        let item = line.trim_start().strip_prefix("- ").filter(|_| indentation(line) >= indent);
        let value = item.or((indentation(line) > indent).then(|| line.trim_start()))?;
        let is_key = value.contains(": ") || value.trim_end().ends_with(':');
        (!is_key).then(|| literals::setting(value))
    });
    below.chain(value_field(text, indent)).collect()
}

/// The `value` or the `default` in the record below a key, as a template's parameter has it.
fn value_field(text: &str, indent: usize) -> Option<&str> {
    let lines = text.lines().skip(1).take(MAX_LINES_BELOW);
    let mut record = lines.take_while(|line| indentation(line) > indent).peekable();
    let depth = indentation(record.peek()?);
    let mut fields = record.filter(|line| indentation(line) == depth).filter_map(split_setting);
    let (_, value) = fields.find(|(name, _)| is_among("default value", name))?;
    (!INDIRECTION.is_match(value)).then_some(value)
}

/// The values of each manifest of the kind `Secret`, whatever their names.
pub fn in_kubernetes_secrets(text: &str) -> Vec<Range<usize>> {
    let is_secret = |manifest: &&str| {
        let mut kinds = manifest.lines().filter_map(|line| line.strip_prefix("kind: "));
        kinds.any(|kind| literals::setting(kind) == "Secret")
    };
    let mut secrets = Vec::new();
    for manifest in text.split("\n---").filter(is_secret) {
        let mut in_data = false;
        for line in manifest.lines().filter(|line| !line.trim().is_empty()) {
            if indentation(line) == 0 && !line.starts_with(['#', '{']) {
                in_data = matches!(literals::setting(line), "data:" | "stringData:");
            } else if in_data && let Some((_, value)) = split_setting(line) {
                let is_value = value.len() >= 4 && !is_harmless(value);
                secrets.extend(is_value.then(|| range_in(text, value)));
            }
        }
    }
    secrets
}

/// Each value that is not plainly harmless. Names stay, so that a reader can judge a change.
pub fn in_credential_file(path: &str, text: &str) -> Vec<Secret> {
    let file = paths::file_name(path);
    let mut secrets = Vec::new();
    let mut add = |value: &str, kind: SecretKind| {
        secrets.extend((!value.is_empty()).then(|| kind.at(range_in(text, value))));
    };
    // Other rules find a private key, and a public one needs no mask.
    if text.trim_start().starts_with("-----BEGIN ") {
        return Vec::new();
    }
    for line in text.lines().map(str::trim) {
        if file.ends_with("netrc") {
            let pairs = line.split_whitespace().tuple_windows();
            pairs
                .filter(|(name, _)| *name == "password")
                .for_each(|(_, password)| add(password, SecretKind::Credential));
        } else if file.ends_with("pgpass") || file.ends_with("htpasswd") {
            let fields = if file.ends_with("pgpass") { 5 } else { 2 };
            let password =
                line.splitn(fields, ':').nth(fields - 1).filter(|_| !line.starts_with('#'));
            add(password.unwrap_or_default(), SecretKind::Credential);
        } else if let Some((name, value)) = split_setting(line) {
            if value.contains("://") {
                let parts = value.split(['/', '?', '&', '=', '@', ':']);
                parts
                    .filter(|part| is_random(part))
                    .for_each(|part| add(part, SecretKind::Suspect));
            } else if let Some(kind) = kind_of_setting(name, value) {
                add(value, kind);
            }
        } else if !line.contains(char::is_whitespace) && !line.starts_with(['#', '[', '{']) {
            // A file such as `master.key` or `db_password.txt` is its one value.
            let is_all = line.len() == text.trim().len() && !file.contains("pub");
            let value = line.trim_matches(['"', '\'', ',']);
            if value.len() >= 6 && !is_harmless(value) {
                add(value, if is_all { SecretKind::Password } else { SecretKind::Suspect });
            }
        }
    }
    secrets
}

fn kind_of_setting(name: &str, value: &str) -> Option<SecretKind> {
    let secrecy = Secrecy::of(name);
    if is_harmless(value) || names::is_description(name) && !is_random(value) {
        None
    } else if secrecy.is_some_and(|secrecy| is_secret(value, name, secrecy)) {
        Some(SecretKind::Credential)
    } else if is_random(value) && !names::is_description(name) {
        Some(SecretKind::Password)
    } else {
        let is_number = value.starts_with(|c: char| c.is_ascii_digit());
        let may_show = secrecy.is_none() || is_number && secrecy != Some(Secrecy::Certain);
        (!may_show || !PLAIN.is_match(value)).then_some(SecretKind::Suspect)
    }
}

fn split_setting(line: &str) -> Option<(&str, &str)> {
    let (start, [name]) = SETTING.captures(line)?.extract();
    let value = literals::setting(&line[start.len()..]);
    // A line of base64 ends in what looks like an assignment.
    let is_padding = value.trim_matches('=').is_empty() && (is_random(name) || !value.is_empty());
    let is_remark = line.starts_with('#') && !start.contains('=');
    (!is_padding && !is_remark).then_some((name, value))
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
