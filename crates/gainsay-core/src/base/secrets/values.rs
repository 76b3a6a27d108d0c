//! Whether a literal can be a secret, by what it holds.

use std::sync::LazyLock;

use regex::Regex;

use super::names::{self, Secrecy};
use super::{MASK_START, is_among};
use crate::base::text;
use crate::base::text::pattern;

/// Words that choose a behaviour or name a type.
const KEYWORDS: &str = "allow always any auto basic bearer bool boolean bytes debug default deny \
    development disable disabled empty enable enabled error false file hidden ignore include info \
    inherit int integer jwt ldap local localhost never nil no none null number oauth oauth2 object \
    off oidc omit on optional production read require required same-origin saml staging str \
    string text true undefined unset varchar verbose warn warning write yes";
/// A phrase with one of these is a message.
const COMPLAINTS: &str =
    "cannot enter incorrect invalid missing must not please required should your";
/// A phrase that starts with a capital and has one of these is a sentence.
const GRAMMAR: &str = "a an and are be by for from has in is no of or the this to was with you";

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u) \$\{ | \{\{ | \#\{ | <% | \{% | \{[\w.\[\]'"!:()]*\} | \\\(
        | ^\$(\w+|[@*])$ | ^\$\( | ^\$[A-Za-z_]+[:/.\[] | \$\(\w+[\ )] | (^|[\w/:=-])\$[A-Z][A-Z_]{2,}\b
        | (^|[\ :=_/-])%(\(|[sdvq]\b) | ^%\w+%$ | ^%[A-Z_]{4,} | ^@[\w.-]+@$ | ^__\w+__$
        | ^[<\[{(][\w\ .,:|/-]*[>\]})]$ | ^<\| | ^[+.,][\w\ $.()\[\]]+[+.,]$
        | ^[A-Za-z_][\w.]*\(\)?$ | \w\(['"] | ^[A-Z]+(_[A-Z]+)+$ | ^ENC[(\[] | ^arn:"#,
    )
});

static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) ^(~|\.{1,2})?(/[\w.@*:{}-]+)+/?$ | ^[\w:+.-]+:// | ^[xX](-[A-Za-z]+)+$ | \\u[[:xdigit:]]{4}\\
        | ^[\^~<>=v\ ]*\d+(\.[\dx*]+)+([:/+-][\w.]+)?($|\()
        | ^(?i:aes|hmac-?sha|hs|pbkdf2with\w*sha|rs|sha-?)-?\d{1,3}(?i:[-/_]?(cbc|ctr|gcm)|with\w+)?$ | ^(AES|DES|RSA)/\w+/\w+$
        | ^[\w./-]+\.(crt|html|jks|js|json|key|md|p12|pem|php|png|py|svg|ts|txt|xml|ya?ml)$",
    )
});

/// The name of a constant or an algorithm, such as `AWS4-HMAC-SHA256`.
static CONSTANT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)^[A-Z]{2,}\d{0,3}([_-][A-Z]{2,}\d{0,3})+$"));

static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) example | sample | dummy | placeholder | redacted | change[_-]?(me|it|this)
        | your[_\ -] | fake[_-] | xxxxxx | 000000 | \*\*\* | \.\.\.
        | ^(my|dev|test)?[_-]?
          (pass(word|wd)?|pwd|secret|token|user|test|admin|root|guest|postgres|mysql)\d{0,3}$",
    )
});

/// Whether a literal that is bound to a name is a secret.
pub fn is_secret(value: &str, name: &str, secrecy: Secrecy) -> bool {
    if value.len() < 4 || !value.contains(char::is_alphanumeric) || is_harmless(value) {
        return false;
    }
    match secrecy {
        Secrecy::Possible => is_random(value),
        Secrecy::Likely if CONSTANT.is_match(value) => false,
        Secrecy::Likely => {
            let is_mixed = value.len() >= 8 && mixes_letters_and_digits(value);
            let is_no_word = names::words(value).any(|word| word.len() >= 16);
            is_random(value) || (is_mixed || is_no_word) && !value.contains(char::is_whitespace)
        }
        Secrecy::Certain if value.contains(char::is_whitespace) => is_phrase(value),
        Secrecy::Certain => !repeats_name(value, name),
    }
}

/// Whether a value is a keyword, a path, a version or an address, or stands for another value.
pub fn is_harmless(value: &str) -> bool {
    if value.contains(MASK_START) || is_among(KEYWORDS, value.trim_end_matches(',')) {
        return true;
    }
    // Among enough random signs, some look like a variable or a path.
    let is_noise = value.len() >= 32 && !value.contains(['{', '.', ':', '\\']) && is_random(value);
    !is_noise && (REFERENCE.is_match(value) || HARMLESS.is_match(value))
}

/// Whether a value was made up to show where a secret goes.
pub fn is_stand_in(value: &str) -> bool {
    STAND_IN.is_match(value)
}

/// Whether a value is long, and changes between letters, capitals and digits as no name does.
pub fn is_random(value: &str) -> bool {
    let has_long_run = value.split(['.', '_', '-', '/', ':', ',']).any(|run| run.len() >= 12);
    if value.len() < 16 || !has_long_run || !value.bytes().all(|byte| byte.is_ascii_graphic()) {
        return false;
    }
    let (words, letters) = names::words(value)
        .fold((0, 0), |(words, letters), word| (words + 1, letters + word.len()));
    let is_hex = value.len() >= 32 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    // The words of a name have four letters or more on average, and random ones about two.
    words >= 5 && (is_hex || letters * 3 < words * 10)
}

pub fn mixes_letters_and_digits(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// Whether a value without quotes could as well be code.
pub fn may_be_code(value: &str, name: &str) -> bool {
    let shares_a_word = || {
        names::words(value).any(|word| {
            word.len() > 2 && names::words(name).any(|part| part.eq_ignore_ascii_case(word))
        })
    };
    let has_one_case = !value.contains(char::is_uppercase) || !value.contains(char::is_lowercase);
    let is_name = value.contains('.') || value.contains('_') && has_one_case;
    value.contains(['(', '[', '<'])
        || !is_random(value) && (!mixes_letters_and_digits(value) || is_name || shares_a_word())
}

/// Whether some words are a passphrase, and no message, label or command.
fn is_phrase(value: &str) -> bool {
    let words = || text::words(value);
    let is_sentence = value.starts_with(char::is_uppercase)
        && !mixes_letters_and_digits(value)
        && words().any(|word| is_among(GRAMMAR, word) || Secrecy::of(word).is_some());
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || " !#&*@^_-".contains(c));
    let is_cut = value.trim() != value || value.contains(" -");
    is_plain && !is_cut && !is_sentence && !words().any(|word| is_among(COMPLAINTS, word))
}

/// Whether a constant only spells out its name, as in `RESET_PASSWORD = "auth/reset-password"`.
fn repeats_name(value: &str, name: &str) -> bool {
    let letters = |text| names::words(text).collect::<String>().to_ascii_lowercase();
    let (spelled, named) = (letters(value), letters(name));
    let is_qualified = value.contains(['.', '/', ':']) && !mixes_letters_and_digits(value);
    // The key of a map, as in `USER_ACCESS_KEY = "_app_user_access"`.
    let subject = named.strip_suffix("key").filter(|_| names::words(name).count() > 2);
    let is_map_key = subject.is_some_and(|subject| spelled.ends_with(subject));
    value.is_ascii() && (named.contains(&spelled) || is_map_key)
        || is_qualified && Secrecy::of(value).is_some()
}
