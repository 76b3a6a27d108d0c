//! What stands in for a secret. It tells two secrets apart, and gives neither away.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::values::is_random;
use crate::base::digest;
use crate::base::text::pattern;

/// The placeholder where no secret needs telling from another.
pub const MASK: &str = "[masked]";
/// What every placeholder starts with.
pub const MASK_START: &str = "[masked";

static TAGGED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[masked:[0-9a-f]{8}\]"));

/// The key of the hash that tags placeholders. Without it, a guess at a value cannot be tested.
#[derive(Clone, Copy, Hash)]
pub struct PlaceholderKey(pub [u8; 32]);

impl PlaceholderKey {
    pub fn placeholder(&self, value: &str) -> String {
        let hash = blake3::keyed_hash(&self.0, value.as_bytes());
        format!("{MASK_START}:{}]", &hash.to_hex()[..8])
    }
}

/// A text with [`MASK`] for each placeholder, as it reads under any key.
pub fn untagged(text: &str) -> Cow<'_, str> {
    TAGGED.replace_all(text, MASK)
}

/// What a fingerprint takes from a secret, which is the same on every machine.
///
/// Fingerprints are published. So a value that could be guessed gives only one byte, which
/// fits countless other guesses too.
pub fn trace(value: &str) -> String {
    let mut hash = digest([value]);
    if value.len() < 20 || !is_random(value) {
        hash.truncate(2);
    }
    hash
}
