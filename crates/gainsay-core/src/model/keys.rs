//! Finds the keys that people write into an address, a command line, a header or a program's settings.

use reqwest::Url;
use serde_json::Value;

use crate::base::secrets;
use crate::base::secrets::KnownSecrets;

const SHORTEST_SETTING_KEY: usize = 10;

pub fn learn_address(known: &mut KnownSecrets, address: &str) {
    learn_shapes(known, address);
    let Ok(url) = Url::parse(address) else { return };
    // With no password, it is the user's name that carries the key.
    known.learn_key(url.password().unwrap_or(url.username()));
    let pairs = url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    for (_, value) in pairs.filter(|(name, _)| names_a_key(name)) {
        known.learn_key(value);
    }
    for (_, decoded) in url.query_pairs().filter(|(name, _)| names_a_key(name)) {
        known.learn_key(&decoded);
    }
}

/// Whether an address has no login, no query, and nothing with the shape of a key.
pub fn is_plain_address(address: &str) -> bool {
    let mut known = KnownSecrets::default();
    learn_shapes(&mut known, address);
    !address.contains(['@', '?']) && known.hide(address) == address
}

pub fn learn_command(known: &mut KnownSecrets, command: &str) {
    learn_shapes(known, command);
    // A script within quotes has words of its own.
    let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '\\', ';']));
    let mut before = "";
    for word in words {
        let announces = before.starts_with('-') || before.ends_with(':');
        let assigned = word.split_once('=').filter(|(name, _)| names_a_key(name));
        let value = match assigned {
            _ if word.contains("://") => {
                learn_address(known, word);
                None
            }
            Some((_, value)) => Some(value.trim_start_matches(['"', '\''])),
            None if before.eq_ignore_ascii_case("bearer") => Some(word),
            None => (announces && names_a_key(before) && !before.contains('=')).then_some(word),
        };
        if let Some(value) = value.filter(|value| !value.starts_with(['$', '-'])) {
            known.learn_key(value);
        }
        before = word;
    }
}

/// The headers in lines of `Name: value`. The vendors' own tools pass over any other line.
pub fn header_lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .map(|(name, value)| (name.trim(), value.trim()))
}

/// Learns the keys in a variable that holds lines of headers. Any other is passed over.
pub fn learn_headers(known: &mut KnownSecrets, variable: &str, text: &str) {
    if variable.ends_with("_CUSTOM_HEADERS") {
        header_lines(text).for_each(|(name, value)| learn_named(known, name, value));
    }
}

pub fn learn_settings(known: &mut KnownSecrets, settings: &Value) {
    // A field named `env_…` holds the name of a variable, and not its value.
    let fields = settings.as_object().into_iter().flatten();
    for (name, value) in fields.filter(|(name, _)| !name.starts_with("env_")) {
        match value.as_str() {
            Some(address) if address.contains("://") => learn_address(known, address),
            Some(text) => {
                learn_named(known, name, text);
                learn_headers(known, name, text);
            }
            None => learn_settings(known, value),
        }
    }
}

fn learn_named(known: &mut KnownSecrets, name: &str, value: &str) {
    let lower = name.to_ascii_lowercase();
    let is_secret = names_a_key(name)
        || ["auth", "authorization", "cookie"].iter().any(|word| lower.ends_with(word));
    // A scheme such as `Bearer` may come first.
    let key = value.split_whitespace().next_back().unwrap_or_default();
    // A server that needs no key is given a word such as `ollama`, which code holds too.
    if is_secret && key.len() >= SHORTEST_SETTING_KEY {
        known.learn_key(key);
    }
}

fn learn_shapes(known: &mut KnownSecrets, text: &str) {
    for secret in secrets::find(text) {
        known.learn_key(&text[secret.bytes]);
    }
}

fn names_a_key(name: &str) -> bool {
    let name = name.trim_end_matches(':').to_ascii_lowercase();
    ["key", "token", "secret", "password", "sig", "code"].iter().any(|word| {
        name.strip_suffix(word)
            .is_some_and(|rest| rest.is_empty() || !["sig", "code"].contains(word))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_in_settings_are_found_and_the_names_of_variables_are_not() {
        let settings = json!({
            "ours": {
                "name": "Our-own-gateway",
                "env_key": "OUR_OWN_API_KEY",
                "experimental_bearer_token": "first-plain-word",
                "http_headers": {"Authorization": "Bearer second-plain-word"},
            },
            "env": {"ANTHROPIC_API_KEY": "ollama", "ANTHROPIC_CUSTOM_HEADERS": "x-api-key:third-plain-word"},
        });
        let mut known = KnownSecrets::default();
        learn_settings(&mut known, &settings);
        let shown = "Our-own-gateway OUR_OWN_API_KEY ollama";
        assert_eq!(known.hide(shown), shown);
        assert!(!known.hide(&settings.to_string()).contains("plain-word"));
    }

    #[test]
    fn keys_in_a_command_are_found_and_its_other_words_are_not() {
        for (command, hidden) in [
            ("llm --api-key opensesame -m big", "llm --api-key [masked] -m big"),
            (
                "llm --token='opensesame' --max-tokens 400000",
                "llm --token='[masked]' --max-tokens 400000",
            ),
            ("env MY_KEY=opensesame llm", "env MY_KEY=[masked] llm"),
            ("sh -c 'ask -H \"x-api-key: opensesame\"'", "sh -c 'ask -H \"x-api-key: [masked]\"'"),
            (
                "ask -H 'Authorization: Bearer opensesame'",
                "ask -H 'Authorization: Bearer [masked]'",
            ),
            (
                "ask https://me:opensesame@llm.test/?key=a%2Bbcdef&v=123456",
                "ask https://me:[masked]@llm.test/?key=[masked]&v=123456",
            ),
            (
                "sh -c 'llm --key $MY_OWN_KEY --code review'",
                "sh -c 'llm --key $MY_OWN_KEY --code review'",
            ),
        ] {
            let mut known = KnownSecrets::default();
            learn_command(&mut known, command);
            assert_eq!(known.hide(command), hidden);
        }
    }
}
