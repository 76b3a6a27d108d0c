//! Finds the keys that people write into an address or a command line.

use reqwest::Url;

use crate::domain::secrets::{self, KnownSecrets};

pub fn learn_address(known: &mut KnownSecrets, address: &str) {
    learn_shapes(known, address);
    let Ok(url) = Url::parse(address) else { return };
    // With no password, it is the user's name that carries the key.
    known.learn_key(url.password().unwrap_or(url.username()));
    let pairs = url.query().unwrap_or_default().split('&').filter_map(|it| it.split_once('='));
    for (_, value) in pairs.filter(|(name, _)| names_a_key(name)) {
        known.learn_key(value);
    }
    for (_, decoded) in url.query_pairs().filter(|(name, _)| names_a_key(name)) {
        known.learn_key(&decoded);
    }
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
    use super::*;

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
