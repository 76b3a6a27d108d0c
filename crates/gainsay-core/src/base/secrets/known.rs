//! Values that are known to be secret, and are masked wherever they stand.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::values::{is_stand_in, mixes_letters_and_digits};
use super::{MASK, MASK_START, PlaceholderKey, Secret, SecretKind, find, replace};

/// The values are limited, since a search takes some thirty times their size in memory.
const MAX_KNOWN_BYTES: usize = 4 << 20;
const MIN_BYTES: usize = 6;

#[derive(Clone, Default)]
pub struct KnownSecrets {
    /// Each value, and whether it is so plain that it counts only as a whole word.
    values: BTreeMap<String, bool>,
    bytes: usize,
    search: OnceLock<AhoCorasick>,
    /// The key for tagged placeholders. Without one, every placeholder is [`MASK`].
    key: Option<PlaceholderKey>,
}

impl KnownSecrets {
    pub fn tagged_by(key: PlaceholderKey) -> Self {
        Self { key: Some(key), ..Self::default() }
    }

    /// Learns a value, unless it is so plain that masking it would blank out ordinary words.
    pub fn learn(&mut self, value: &str) {
        if value.len() >= 12 || is_mixed(value) {
            self.learn_key(value);
        }
    }

    /// Learns a value that stands where only a key can, however plain it looks.
    pub fn learn_key(&mut self, value: &str) {
        self.insert(value, false);
    }

    /// Learns a variable's value if its name says that it is a secret.
    pub fn learn_variable(&mut self, name: &str, value: &str) {
        let last_word = name.rsplit('_').next().unwrap_or(name).to_ascii_uppercase();
        if ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| last_word.ends_with(word)) {
            self.learn(value.trim());
        }
    }

    /// Learns a secret of a text. The less sure it is, the less it may look like a word.
    pub fn learn_found(&mut self, text: &str, secret: &Secret) {
        let value = &text[secret.bytes.clone()];
        let is_distinctive = match secret.kind {
            SecretKind::PrivateKey | SecretKind::Token => value.len() >= 16,
            SecretKind::Credential => true,
            SecretKind::Password => mixes_letters_and_digits(value) || value.len() >= 16,
            SecretKind::Suspect => {
                is_mixed(value) || value.len() >= 10 && !value.contains(['_', '.'])
            }
        };
        if is_distinctive && !is_stand_in(value) {
            self.insert(value, value.len() < 16);
        }
    }

    pub fn learn_all(&mut self, others: &Self) {
        others.values.iter().for_each(|(value, &is_plain)| self.insert(value, is_plain));
    }

    /// Where the known values stand in a text, in order.
    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let search = (!self.values.is_empty()).then(|| {
            self.search.get_or_init(|| {
                let mut search = AhoCorasick::builder();
                // One value may contain another.
                search.match_kind(MatchKind::LeftmostLongest);
                search.kind(Some(AhoCorasickKind::NoncontiguousNFA));
                search.build(self.values.keys()).expect("their size is bounded")
            })
        });
        let found = search.into_iter().flat_map(move |search| search.find_iter(text));
        found.map(|found| found.range()).filter(move |bytes| {
            let in_word = |c: char| c.is_alphanumeric() || c == '_';
            let is_part =
                text[..bytes.start].ends_with(in_word) || text[bytes.end..].starts_with(in_word);
            !(is_part && self.values[&text[bytes.clone()]])
        })
    }

    pub fn placeholder(&self, value: &str) -> String {
        self.key.map_or_else(|| MASK.to_owned(), |key| key.placeholder(value))
    }

    /// Masks the known values, and nothing else.
    pub fn hide(&self, text: &str) -> String {
        let known: Vec<_> = self.find(text).map(|bytes| SecretKind::Suspect.at(bytes)).collect();
        replace(text, &known, |value| self.placeholder(value)).into_owned()
    }

    /// Masks the known values and whatever else looks like a secret.
    pub fn mask(&self, text: &str) -> String {
        let text = self.hide(text);
        replace(&text, &find(&text), |value| self.placeholder(value)).into_owned()
    }

    fn insert(&mut self, value: &str, is_plain: bool) {
        let fits = value.len() >= MIN_BYTES && self.bytes + value.len() <= MAX_KNOWN_BYTES;
        if fits && !value.starts_with(MASK_START) && !self.values.contains_key(value) {
            self.values.insert(value.to_owned(), is_plain);
            self.bytes += value.len();
            self.search.take();
        }
    }
}

impl Hash for KnownSecrets {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.values, self.key).hash(hasher);
    }
}

fn is_mixed(value: &str) -> bool {
    value.len() >= 8 && mixes_letters_and_digits(value)
}
