//! What a name says about the value that is bound to it.

use std::iter;
use std::sync::LazyLock;

use regex::Regex;

use super::is_among;
use crate::base::text::pattern;

const PASSWORDS: &str = "accesskey apikey apitoken authtoken bindpw keypass masterauth mnemonic \
    passcode passphrase phrase psk psw pswd requirepass rootpw secretkey storepass userpwd";
const TOKENS: &str = "apikeys auth authorization credential credentials passwords pepper salt \
    secrets sessionid";
/// Before `key`, `token` or `pass`, these say that it opens something.
const OPENERS: &str = "access account admin api app auth bearer become bot client db deploy \
    encryption ftp github gitlab hmac jwt license mail master mysql npm oauth private rabbitmq \
    redis refresh root secret service shared signing slack smtp ssh subscription user webhook wifi";
/// At the end of a name, these say which one it is, or how it is written.
const QUALIFIERS: &str = "b base bytes data default dev hex live local new old plain prod \
    production raw staging str string test v val value";
/// At the end of a name, these say that the value only describes something.
const DESCRIPTIONS: &str = "addr address algorithm arn at audience backend bucket checksum class \
    cmd command date description dir domain driver email enabled encoding endpoint env environment \
    error expiry field file filename fingerprint folder format from header help hint host hostname \
    hosts id ids issuer label lang language length level locale message method mode model name \
    names options opts origin origins param path pattern policy port prefix project prompt \
    property provider queue re ref regex regexp region role roles scheme scope scopes server sha \
    size slug strategy suffix tag text time timeout timezone title ttl type tz uri url user \
    username version zone";
/// Anywhere in a name, these say that it is about a secret, and holds none.
const REMARKS: &str = "att attr attribute cert certs change confirm empty enter err error existing \
    forgot has hide incorrect invalid is label max min missing msg no param pull require reset \
    show tls update use wrong";

static STEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)pass|pw|secret|token|key|auth|credential|salt|pepper|sig|sessionid|phrase|mnemonic|ps[kw]|login",
    )
});

/// How strongly a name suggests that its value is a secret. The surest sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// As for `key`: the value must look random.
    Possible,
    /// As for `token`: it must be more than words.
    Likely,
    /// As for `password`: even a plain word counts.
    Certain,
}

impl Secrecy {
    pub fn of(name: &str) -> Option<Self> {
        let mut words: Vec<_> = words(name).filter(|word| !is_number(word)).collect();
        while words.len() > 1 && words.pop_if(|word| is_among(QUALIFIERS, word)).is_some() {}
        let (last, others) = words.split_last()?;
        let last = last.to_ascii_lowercase();
        if is_description(name) {
            return None;
        }
        let opens = others.last().is_some_and(|word| is_among(OPENERS, word));
        let secrecy = match last.as_str() {
            "key" | "token" | "pass" | "pw" | "pwd" if opens => Self::Certain,
            "pass" | "pwd" if others.is_empty() => Self::Certain,
            "phrase" if !others.is_empty() && !is_among("pass seed", others[others.len() - 1]) => {
                return None;
            }
            word if is_password(word) => Self::Certain,
            "keys" | "tokens" if opens => Self::Likely,
            "pass" | "pw" | "pwd" => Self::Likely,
            word if word.ends_with("token") || is_among(TOKENS, word) => Self::Likely,
            "key" | "keys" | "login" | "tokens" | "sig" => Self::Possible,
            _ if others.iter().any(|word| is_among("password passwd", word)) => Self::Likely,
            _ if others.iter().any(|word| is_among("apikey key secret token", word)) => {
                Self::Possible
            }
            _ => return None,
        };
        let is_remark = others.iter().any(|word| is_among(REMARKS, word));
        Some(if is_remark { secrecy.min(Self::Likely) } else { secrecy })
    }
}

fn is_password(word: &str) -> bool {
    ["password", "passwd", "secret"].iter().any(|end| word.ends_with(end))
        || is_among(PASSWORDS, word)
}

/// Whether a name says that its value is no secret, as `TOKEN_URL` and `PUBLIC_KEY` do.
pub fn is_description(name: &str) -> bool {
    let last = words(name).filter(|word| !is_number(word)).last().unwrap_or_default();
    let is_public = words(name).any(|word| is_among("pub public publishable", word));
    is_among(DESCRIPTIONS, last) || is_public && !is_password(&last.to_ascii_lowercase())
}

/// The names in a text that may have to do with a secret, such as `--db.user-password`.
pub fn candidates(text: &str) -> impl Iterator<Item = &str> {
    let is_outside = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '.');
    let mut from = 0;
    iter::from_fn(move || {
        let stem = STEM.find_at(text, from)?;
        let start = text[..stem.start()].trim_end_matches(|c| !is_outside(c)).len();
        from = text[stem.end()..].find(is_outside).map_or(text.len(), |at| stem.end() + at);
        Some(&text[start..from])
    })
}

/// The words and numbers of a name in any style: `myAPIKey2` has `my`, `API`, `Key` and `2`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let run = |from: usize, class: fn(&u8) -> bool| {
            from + bytes[from..].iter().take_while(|byte| class(byte)).count()
        };
        let length = match run(0, u8::is_ascii_uppercase) {
            0 if bytes.first()?.is_ascii_digit() => run(0, u8::is_ascii_digit),
            capitals @ (0 | 1) => run(capitals, u8::is_ascii_lowercase),
            capitals if bytes.get(capitals).is_some_and(u8::is_ascii_lowercase) => capitals - 1,
            capitals => capitals,
        };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}
