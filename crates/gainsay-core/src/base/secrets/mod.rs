//! Finds the literals that are secrets, and masks them without moving any line.
//!
//! A secret shows by its shape, by the name that it is bound to, or by the file that holds it.
//! In source code only the inside of a string or a comment can be one, so no mask hides code.
//!
//! The tests need grammars, so they are in `snapshot/masking/`.

mod bindings;
mod calls;
mod files;
mod idioms;
mod known;
mod literals;
mod names;
mod placeholder;
mod settings;
mod shapes;
mod values;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

pub use self::files::{holds_binary_key, is_credential_file, may_configure};
pub use self::known::KnownSecrets;
pub use self::placeholder::{MASK, MASK_START, PlaceholderKey, trace, untagged};
pub use self::values::is_stand_in;

use self::files::Format;
use super::text::words;

/// The code that decides what is masked. A copy that other rules masked is out of date.
pub const RULES: [&str; 12] = [
    include_str!("bindings.rs"),
    include_str!("calls.rs"),
    include_str!("files.rs"),
    include_str!("idioms.rs"),
    include_str!("known.rs"),
    include_str!("literals.rs"),
    include_str!("mod.rs"),
    include_str!("names.rs"),
    include_str!("placeholder.rs"),
    include_str!("settings.rs"),
    include_str!("shapes.rs"),
    include_str!("values.rs"),
];

/// A secret's place in a text. It lies within one line.
#[derive(Debug, PartialEq)]
pub struct Secret {
    pub bytes: Range<usize>,
    pub kind: SecretKind,
}

/// Why something is taken for a secret. The surest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SecretKind {
    /// A line of a private key.
    PrivateKey,
    /// It has the shape that some service gives its tokens.
    Token,
    /// A password in a file that exists to hold them.
    Credential,
    /// It is bound to a name such as `password`, or stands in an address. It may be harmless.
    Password,
    /// It does not look secret itself, but is in a credential file or repeats a secret.
    Suspect,
}

impl SecretKind {
    fn at(self, bytes: Range<usize>) -> Secret {
        Secret { bytes, kind: self }
    }
}

/// The secrets in a text that is no file, in order, none overlapping another.
pub fn find(text: &str) -> Vec<Secret> {
    find_in_file("", text, &KnownSecrets::default(), || None)
}

/// The secrets in a file, in order, none overlapping another.
///
/// `parse` gives the places of its strings and comments, in order, if there is a grammar for it.
/// Most files hold nothing that could be a secret, and for them it is not called.
pub fn find_in_file(
    path: &str,
    text: &str,
    known: &KnownSecrets,
    parse: impl FnOnce() -> Option<Vec<Range<usize>>>,
) -> Vec<Secret> {
    let format = Format::of(path, text);
    let literals = LazyCell::new(|| parse().unwrap_or_else(|| literals::in_any_language(text)));
    let is_literal = |bytes: &Range<usize>| {
        let next = || literals.partition_point(|literal| literal.end < bytes.end);
        format != Format::Code
            || literals.get(next()).is_some_and(|literal| literal.start <= bytes.start)
    };

    let mut passwords = bindings::find(text, format);
    passwords.extend(idioms::find(text));
    passwords.extend(calls::find(text));
    passwords.retain(is_literal);
    passwords.extend(shapes::in_addresses(text));
    if format == Format::Settings {
        passwords.extend(settings::in_kubernetes_secrets(text));
    }
    let is_credentials = format == Format::Credentials;
    let kind = if is_credentials { SecretKind::Credential } else { SecretKind::Password };
    let mut secrets: Vec<_> = passwords.into_iter().map(|bytes| kind.at(bytes)).collect();
    secrets.extend(shapes::tokens(text).map(|bytes| SecretKind::Token.at(bytes)));
    let is_key = |bytes: &Range<usize>| {
        bytes.len() >= 16 || text[bytes.clone()].ends_with('=') || is_literal(bytes)
    };
    secrets.extend(
        shapes::key_lines(text).filter(is_key).map(|bytes| SecretKind::PrivateKey.at(bytes)),
    );
    if is_credentials {
        secrets.extend(settings::in_credential_file(path, text));
    }
    let mut secrets = merged(secrets);
    if is_credentials {
        downgrade_defaults(text, &mut secrets);
    }

    let mut own = KnownSecrets::default();
    secrets.iter().for_each(|secret| own.learn_found(text, secret));
    let repeats = own.find(text).chain(known.find(text));
    // No name looks random, so such a value is also masked where no string was recognised.
    let repeats =
        repeats.filter(|bytes| values::is_random(&text[bytes.clone()]) || is_literal(bytes));
    secrets.extend(repeats.map(|bytes| SecretKind::Suspect.at(bytes)));
    merged(secrets)
}

/// A text that is no file, with [`MASK`] for everything that looks like a secret.
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, &find(text), |_| MASK.to_owned())
}

/// A text with each of its secrets replaced by the placeholder for its value.
pub fn replace<'a>(
    text: &'a str,
    secrets: &[Secret],
    placeholder: impl Fn(&str) -> String,
) -> Cow<'a, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    let mut from = 0;
    for Secret { bytes, .. } in secrets {
        masked.extend([&text[from..bytes.start], &placeholder(&text[bytes.clone()])]);
        from = bytes.end;
    }
    (masked + &text[from..]).into()
}

/// A password that is also the name of the user or the database is a default, and guards nothing.
fn downgrade_defaults(text: &str, secrets: &mut [Secret]) {
    let shown = replace(text, secrets, |_| MASK.to_owned());
    let shown: HashSet<_> = words(&shown).collect();
    for secret in secrets.iter_mut().filter(|secret| shown.contains(&text[secret.bytes.clone()])) {
        secret.kind = secret.kind.max(SecretKind::Password);
    }
}

fn merged(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.bytes.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.bytes.start < kept.bytes.end;
        if overlaps {
            kept.bytes.end = kept.bytes.end.max(next.bytes.end);
            kept.kind = kept.kind.min(next.kind);
        }
        overlaps
    });
    secrets
}

/// Where a part of a text lies in it.
fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Whether a list of words, with spaces between them, has this one.
fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// A file with [`MASK`] for each of its secrets.
pub fn mask_file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    replace(text, &find_in_file(path, text, &KnownSecrets::default(), || None), |_| MASK.to_owned())
}
