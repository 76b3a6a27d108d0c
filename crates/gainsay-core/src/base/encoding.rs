//! Turns bytes into text and back. No encoding is guessed, and no byte is lost.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use icu_normalizer::ComposingNormalizerBorrowed;
use regex::Regex;

use super::error::{Error, Result};
use super::text::pattern;

/// Bytes that are not UTF-8, as [`spell`] writes them. `\xE9` would pass for an escape in code.
pub static SPELLED: LazyLock<Regex> = LazyLock::new(|| pattern("⟦(?:[89A-F][0-9A-F])+⟧"));

/// Bytes as text: UTF-8, or what a byte-order mark names. Any other bytes are spelled out.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    text.unwrap_or_else(|| spell(if encoding == UTF_8 { &bytes[mark..] } else { bytes }))
}

/// UTF-8 as it is, and each run of other bytes in hexadecimal: `caf⟦E9⟧`.
pub fn spell(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let (mut text, mut is_in_run) = (String::with_capacity(bytes.len()), false);
    for chunk in bytes.utf8_chunks() {
        if is_in_run && !chunk.valid().is_empty() {
            text.push('⟧');
            is_in_run = false;
        }
        text += chunk.valid();
        for byte in chunk.invalid() {
            text.extend((!is_in_run).then_some('⟦'));
            text += &format!("{byte:02X}");
            is_in_run = true;
        }
    }
    text.extend(is_in_run.then_some('⟧'));
    text.into()
}

/// Whether [`decode`] has to spell any of these bytes out.
pub fn has_stray_bytes(bytes: &[u8]) -> bool {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]).is_none()
}

/// The inverse of [`decode`]: a new version of a file's text, saved as the file was.
pub fn encode_like(file: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(file).unwrap_or((UTF_8, 0));
    let units = text.encode_utf16();
    let (mark, content) = match (&file[..mark], has_stray_bytes(file)) {
        (mark, true) if encoding == UTF_8 => (mark, unspell(text)),
        (_, true) => (&[][..], unspell(text)),
        (mark, _) if encoding == UTF_16LE => (mark, units.flat_map(u16::to_le_bytes).collect()),
        (mark, _) if encoding == UTF_16BE => (mark, units.flat_map(u16::to_be_bytes).collect()),
        (mark, _) => (mark, text.into()),
    };
    [mark, &content].concat()
}

fn unspell(text: &str) -> Vec<u8> {
    let (mut bytes, mut done) = (Vec::with_capacity(text.len()), 0);
    for run in SPELLED.find_iter(text) {
        bytes.extend(text[done..run.start()].bytes());
        let digits = run.as_str().trim_matches(['⟦', '⟧']);
        let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).expect("the pattern says so");
        bytes.extend((0..digits.len()).step_by(2).map(byte));
        done = run.end();
    }
    bytes.extend(text[done..].bytes());
    bytes
}

/// Decodes a file that a person wrote for gainsay. Bytes that are not text are an error here.
pub fn decode_strictly(bytes: &[u8], name: impl std::fmt::Display) -> Result<String> {
    let text = decode(bytes);
    match why_not_utf8(&text).filter(|_| text.contains('\0') || has_stray_bytes(bytes)) {
        Some(why) => Err(Error::input(format!("cannot use {name}: {why}"))
            .with_hint("save it as plain text in UTF-8")),
        None => Ok(text.into_owned()),
    }
}

/// What shows, in a decoded text, that its file was saved some other way.
pub fn why_not_utf8(text: &str) -> Option<String> {
    if text.contains('\0') {
        return Some("it is not text in UTF-8: it has zero bytes, as UTF-16 has".to_owned());
    }
    let stray = SPELLED.find(text)?;
    let line = text[..stray.start()].matches('\n').count() + 1;
    Some(format!("line {line} has bytes that are not UTF-8, {:.20}", stray.as_str()))
}

/// A text with each accent joined to its letter, so that texts that look alike compare alike.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::fuzz::seeded;

    #[test]
    fn bytes_that_are_not_utf8_stay_distinct() {
        assert_eq!(decode(b"caf\xe9 caf\xe8 \xd6\xd0\xce\xc4"), "caf⟦E9⟧ caf⟦E8⟧ ⟦D6D0CEC4⟧");
        assert_eq!([decode(b"\xef\xbb\xbf\xc3\xa9"), decode(b"\xff\xfe\xe9\0")], ["é"; 2]);
    }

    #[test]
    fn written_file_in_another_encoding_is_refused_with_the_cause() {
        let refusal = |bytes| decode_strictly(bytes, "x").unwrap_err().to_string();
        assert!(refusal(b"a\0=\x001\0").contains("UTF-16"));
        assert!(refusal(b"\xff\xfe\0\0a\0\0\0").contains("not text in UTF-8"));
        assert!(refusal(b"a\r\ncaf\xe9").ends_with("line 2 has bytes that are not UTF-8, ⟦E9⟧"));
        assert_eq!(decode_strictly("⟦E9⟧".as_bytes(), "x").unwrap(), "⟦E9⟧");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn decoding_loses_nothing(
            mark in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
            content in prop::collection::vec(any::<u8>(), 0..24),
        ) {
            let file = [mark, &content].concat();
            prop_assert_eq!(encode_like(&file, &decode(&file)), file);
        }
    }
}
