//! Commands and calls that take a password by its position, with no name beside it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::names::Secrecy;
use super::{range_in, values};
use crate::base::text::pattern;

/// Each captures the password. `WORD` is a word of the shell, and `STRING` a string.
const IDIOMS: [&str; 18] = [
    r"\b(?:mysql|mariadb)\w* (?:[^\n|;&]* )?-pWORD",
    r"\b(?:sshpass|(?:docker|podman|az|oc) login(?: [^\n|;&]*)?) -p ?WORD",
    r"\b(?:(?:sqlcmd|bcp|(?:un)?zip) (?:[^\n|;&]* )?-P|ldap[a-z]+ (?:[^\n|;&]* )?-w|mongo[a-z]* (?:[^\n|;&]* )?-p) WORD",
    r"\b(?:htpasswd -\w*b\w* \S+|rabbitmqctl (?:add_user|change_password)) [\w.@$-]+ WORD",
    r"\bsecret set \w+ (?:-b|--body)[ =]WORD",
    r#"\b(?:btoa|b64encode|base64_encode|Buffer\.from)\(b?["'][\w.@-]+:([^\s"'/\\]+)["']\)"#,
    r#"STRING, forHTTPHeaderField: "[\w-]*(?i:key|token|secret)""#,
    r"\bredis-cli (?:[^\n|;&]* )?-a WORD",
    r#"\bcurl (?:(?:[^\n|;&]|\\\r?\n)*\s)?(?:-u ?|--user[ =])["']?[\w.@${}-]*:WORD"#,
    r#"\w:([^\s"']+)["']? *\| *(?:sudo )?chpasswd"#,
    r"(?i:identified (?:with \w+ )?by) STRING",
    r#"(?:\blogin|[bB]asic_?[aA]uth|Credentials?|PasswordAuthentication|\bauth ?= ?)\(\s*(?:[\w.]+|"[^"\n]*"|'[^'\n]*'),\s*(?:Some\()?STRING\s*\)"#,
    r"(?:\b(?:getConnection|Sequelize|new \\?PDO|mysqli|mysqli?_p?connect)|(?:DBI->|MySQLdb\.|pymysql\.)connect)\([^,\n]+,[^,\n]+,\s*STRING",
    r"\bConvertTo-SecureString (?:-(?:String|AsPlainText|Force) )*STRING",
    r#"\b(?:echo|printf) (?:-n )?WORD["']? *\|[^\n|;&]*(?:--password-stdin|--with-token|sudo -S|passwd --stdin)"#,
    r"\bjwt\.(?:sign|verify|encode|decode)\((?:[\w.]+|\{[^{}\n]*\}),\s*STRING",
    r"\b(?:Fernet\(|hmac\.new\(|createHmac\([^,\n]+, ?)STRING",
    r#"\w, ?\w*(?i:password|passwd|secret) :?= (?:"[^"\n]*"|'[^'\n]*'), ?STRING"#,
];

/// These take a key, or else something harmless. So the value must look random.
const KEY_IDIOMS: [&str; 2] = [
    r"\b(?:Wallet|AES\.new|NewCipher|SecretKeySpec|from_key|privateKeyToAccount)\((?:\[\]byte\()?STRING",
    r"[?&](?i:appid|code|(?:x-\w+-)?signature)=([\w%+/=-]+)",
];

static IDIOM: LazyLock<Regex> = LazyLock::new(|| any_of(&IDIOMS));
static KEY_IDIOM: LazyLock<Regex> = LazyLock::new(|| any_of(&KEY_IDIOMS));

/// The columns of an `INSERT`, up to its first row.
static INSERT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i-u)insert\s+into\s+[\w."`]+\s*\(([\w\s,"`]+)\)\s*values\s*\("#));

/// A value in a row, and what leads to the next one.
static CELL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A[ \t\r\n]*(?:'((?:[^'\n]|'')*)'|[^,()'\n]*(?:\([^()\n]*\))?)[ \t\r\n]*(,|\),[ \t\r\n]*\(|\))",
    )
});

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let found = |idiom: &'static Regex, secrecy| {
        (idiom.captures_iter(text).filter_map(|groups| groups.iter().skip(1).flatten().next()))
            .filter(move |value| values::is_secret(value.as_str(), "password", secrecy))
            .map(|value| value.range())
    };
    found(&IDIOM, Secrecy::Certain).chain(found(&KEY_IDIOM, Secrecy::Possible)).chain(in_rows(text))
}

/// The values that SQL inserts into a column such as `password`.
fn in_rows(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    for insert in INSERT.captures_iter(text) {
        let mut rest = &text[insert.get_match().end()..];
        for column in insert[1].split(',').cycle() {
            let Some(cell) = CELL.captures(rest) else { break };
            if let (Some(value), Some(secrecy)) = (cell.get(1), Secrecy::of(column))
                && values::is_secret(value.as_str(), column, secrecy)
            {
                secrets.push(range_in(text, value.as_str()));
            }
            if &cell[2] == ")" {
                break;
            }
            rest = &rest[cell.get_match().end()..];
        }
    }
    secrets
}

fn any_of(idioms: &[&str]) -> Regex {
    let idioms = (idioms.join("|").replace("WORD", r#"["']?([^\s"'`\\]+)"#))
        .replace("STRING", r#"b?\\?["']([^"'\\\n]+)\\?["']"#);
    // Unicode's own classes make a pattern many times slower to compile.
    let ascii = [(r"\b", r"(?-u:\b)"), (r"\w", "[[:word:]]"), (r"\s", "[[:space:]]")];
    pattern(&ascii.iter().fold(idioms, |idioms, (class, ascii)| idioms.replace(class, ascii)))
}
