//! Follows a name such as `password` to the literals that are bound to it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::files::Format;
use super::literals::{self, quoted};
use super::names::{self, Secrecy};
use super::{is_among, range_in, settings, values};
use crate::base::text::pattern;

/// How far a value may lie from its name.
const REACH_BYTES: usize = 240;
const MAX_NAME_BYTES: usize = 120;
const MAX_ELEMENT_BYTES: usize = 4096;
const MAX_PARTS: usize = 100;

/// Calls whose argument is the value itself, and not where to look it up.
const WRAPPERS: &str = "byte bytes from new of some str string secret";
/// Calls that take a name and then its value.
const SETTERS: &str = "add append config define env environ fetch get getenv header insert put \
    of putenv set setdefault setenv string with";

/// What can stand between a name and its value. The first that fits is taken.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u) \A (?:
          (?<field>
              \\*["']? (?: [\s,]* | ,[\w\s=,.'"-]*,\s* | \s*\{[\w\s=.,'"()-]*\s
                | :\s*\{ (?:\s*"?\w+"?:\ ?[\w\ ."'-]+,)* \s* | \s+\w+: )
              \\*["']? (?:[vV]alue|default(?:Value)?) \\*["']? \s*[:=][\ \t]* )
        | (?<element>
              (?: </(?:name|key)>\s*<(?:value|string) | ["']?(?:\ [\w:-]+="[\w\ .:/-]*")* )
              > \s* (?:<!\[CDATA\[)? )
        | (?<default> ["']\) (?: \ \{\ * | \s*\.(?:unwrap_or\w*|orElse|getOrElse)\((?:\|_?\|\ )? ) )
        | (?<typed> ["'\]]{1,3}\)\s*\.(?:fill|send_?[kK]eys|type)\( )
        | (?<item> \r?\n\ *-\ + )
        | (?<assignment>
              (?:\\*["']|\*\*)? [\])]? [\ \t]*
              (?: [!=]==? | :[=-] | => | <- | (?:\|\||\?\??)=? | :\*\*\  | [=:] | \ (?:or|to)\ )
              [\ \t]* )
        | (?<argument> \\*["'] ,\s* )
        | (?<constant> ,\ * )
        | (?<call> [({] \s* )
        | (?<space> [\ \t]+ )
        )"#,
    )
});

/// A type and then `=`, or the start of a function that only returns something.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) \A (?:
          (?: [?!]?\ ?:\ *[\w&\[][\w&'.<>\[\],;\ |?*]* | \ As\ \w+ | \ +(?:string|\[\]byte)
            | \[\w*\] | \ *\{\ *get;[\w\ ;]*\} ) \ *=\ *
        | \(\) [\w\ :>&'-]* (?:\{|:|=>?) \s* (?:return\ )? )",
    )
});

/// What may stand around a literal: brackets, and a call such as `String::from(`.
static WRAPPING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) \A [\s(\[&]* (?: ConvertTo-SecureString\ (?:-String\ )?
        | (?:new\ )? (?<callee> \]?[A-Za-z][\w.:]*) (?:\(\)\.\w+)? \( \s* (?<default> default=)? )?",
    )
});

/// An expression, up to where its default starts.
static FALLBACK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u) \A [\w.:$>\[\]()'"?!-]+? (?: \ (?:\|\||\?\?|\?:|or)\s+
        | \.(?:unwrap_or\w*|orElse)\((?:\|_?\|\ )?
        | (?i:env|environ\.get)\(['"]\w+['"],\ ?(?:default=)? )"#,
    )
});

/// A record whose value stands before its name.
static VALUE_FIRST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"value"?[:=] *(.*?)[ \t\r\n,]+"?(?:name|key)"?[:=] *["']?\z"#));

/// One occurrence of a name, with the text around it.
struct Mention<'a> {
    name: &'a str,
    secrecy: Secrecy,
    format: Format,
    /// What is within reach before the name.
    before: &'a str,
    /// All that follows the name.
    after: &'a str,
}

/// A literal, and how sure it is that the name is meant for it.
type Bound<'a> = (&'a str, Secrecy);

pub fn find(text: &str, format: Format) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut resume = 0;
    for name in names::candidates(text).filter(|name| name.len() <= MAX_NAME_BYTES) {
        let Range { start, end } = range_in(text, name);
        let Some(secrecy) = Secrecy::of(name).filter(|_| start >= resume) else { continue };
        let secrecy =
            if format == Format::Translations { secrecy.min(Secrecy::Possible) } else { secrecy };
        let before = &text[text.ceil_char_boundary(start.saturating_sub(REACH_BYTES))..start];
        let mention = Mention { name, secrecy, format, before, after: &text[end..] };
        for (literal, secrecy) in mention.literals() {
            let value = without_scheme(literal);
            if values::is_secret(value, name, secrecy) {
                secrets.push(range_in(text, value));
            }
            // To start again from each name within a long value would take quadratic time.
            if literal.len() > REACH_BYTES {
                resume = range_in(text, literal).end;
            }
        }
    }
    secrets
}

impl<'a> Mention<'a> {
    fn literals(&self) -> Vec<Bound<'a>> {
        let mut bound = Vec::new();
        if self.line_before().contains("name") || self.line_before().contains("key") {
            let record = VALUE_FIRST.captures(self.before).and_then(|groups| groups.get(1));
            let value = record.map(|value| literals::setting(value.as_str()));
            bound.extend(value.filter(|_| !self.opens_record()).map(|value| (value, self.secrecy)));
        }
        let declaration =
            DECLARATION.find(within_reach(self.after)).filter(|_| !self.has_settings());
        if let Some(declared) =
            declaration.and_then(|found| self.expression(&self.after[found.end()..]))
        {
            return declared;
        }
        let Some(link) = LINK.captures(within_reach(self.after)) else { return bound };
        let (operator, rest) = self.after.split_at(link.get_match().end());
        let is = |kind| link.name(kind).is_some();
        let doubted = self.secrecy.min(Secrecy::Likely);
        bound.extend(if is("field") {
            self.strings(rest, self.secrecy).or_else(|| self.setting(rest)).unwrap_or_default()
        } else if is("element") {
            self.element(operator, rest)
        } else if is("default") {
            let is_variable = self.is_variable() || !operator.contains('{');
            self.strings(rest, self.secrecy).filter(|_| is_variable).unwrap_or_default()
        } else if is("typed") {
            self.strings(rest, doubted).unwrap_or_default()
        } else if is("item") {
            let follows_flag = self.name.starts_with("--") && self.has_settings();
            let value = follows_flag.then(|| literals::setting(rest));
            value
                .filter(|value| !value.starts_with('-'))
                .map(|value| (value, doubted))
                .into_iter()
                .collect()
        } else if is("assignment") {
            self.assigned(operator, rest)
        } else if is("argument") {
            self.argument(rest).into_iter().collect()
        } else if is("constant") {
            self.after_constant(rest).into_iter().collect()
        } else if is("call") {
            let method = self.name.rsplit('.').next().unwrap_or_default();
            let first = names::words(method).next().unwrap_or_default();
            let sets =
                is_among("api client password secret set with", first) || operator.starts_with('{');
            let bind = |(value, after): (&'a str, &str)| {
                if after.starts_with([',', ':']) {
                    (sets && after.starts_with(',')).then_some((value, Secrecy::Possible))
                } else {
                    Some((value, if sets { self.secrecy } else { doubted }))
                }
            };
            quoted(rest).and_then(bind).into_iter().collect()
        } else {
            self.after_space(rest).into_iter().collect()
        });
        bound
    }

    /// The string after the name in a call or a list, as in `option("password", "…")`.
    fn argument(&self, rest: &'a str) -> Option<Bound<'a>> {
        let (value, after) = quoted(rest)?;
        let follows_flag = self.name.starts_with("--") && !value.starts_with('-');
        let ends_pair = after.starts_with(')') && !values::may_be_code(value, self.name);
        let secrecy = if self.is_first_argument_of_setter() {
            self.secrecy
        } else if follows_flag || ends_pair && self.secrecy == Secrecy::Certain {
            self.secrecy.min(Secrecy::Likely)
        } else {
            Secrecy::Possible
        };
        Some((value, secrecy))
    }

    /// As in `put(Context.SECURITY_CREDENTIALS, "…")`, and after a symbol of Ruby or Erlang.
    fn after_constant(&self, rest: &'a str) -> Option<Bound<'a>> {
        let (value, after) = quoted(rest.trim_start_matches("<<"))?;
        let last = self.name.rsplit('.').next().unwrap_or_default();
        let is_constant = !last.contains(char::is_lowercase) && after.starts_with(')');
        let is_symbol = self.before.ends_with(" :") || self.before.ends_with('{');
        (is_constant || is_symbol).then_some((value, self.secrecy.min(Secrecy::Likely)))
    }

    fn assigned(&self, operator: &str, rest: &'a str) -> Vec<Bound<'a>> {
        // In `a ? "password" : "text"`, the colon binds nothing.
        let in_condition = operator.contains(" :") && self.line_before().contains("? ");
        // In `"password: "`, the next quotation mark ends the string.
        let mark = self.before.chars().next_back().filter(|c| matches!(c, '"' | '\''));
        let is_label = mark.is_some_and(|mark| !operator.contains(mark) && rest.starts_with(mark));
        // A comment or a message says `"password" or "token"`, and quotes code in backticks.
        let is_prose = operator.contains(char::is_alphabetic)
            && (self.format != Format::Code || rest.starts_with('`') || operator[1..] == *" or ");
        // In `user, password = "a", "b"`, the first string is another name's.
        let is_second = operator == " = "
            && self.before.ends_with(", ")
            && !self.line_before().contains(['(', '{', '=']);
        // In `cache:auth:v2`, the colons part the levels of one name.
        let is_level = operator == ":" && self.before.ends_with(':');
        if in_condition || is_label || is_prose || is_second || is_level {
            return Vec::new();
        }
        if self.is_setting()
            && !rest.starts_with(['[', '{'])
            && !self.starts_command(operator, rest)
        {
            let is_quoted_whole = mark.is_some_and(|mark| !operator.contains(mark));
            if !is_quoted_whole && let Some(setting) = self.setting(rest) {
                return setting;
            }
        }
        self.expression(rest).unwrap_or_else(|| self.word(operator, rest).into_iter().collect())
    }

    /// The strings that an expression consists of, or falls back on.
    fn expression(&self, rest: &'a str) -> Option<Vec<Bound<'a>>> {
        let fallback = || {
            let start = FALLBACK.find(within_reach(rest))?.end();
            self.strings(&rest[start..], self.secrecy)
        };
        fallback().or_else(|| self.strings(rest, self.secrecy))
    }

    /// The string that starts a text, with those that are joined to it or listed with it.
    fn strings(&self, text: &'a str, secrecy: Secrecy) -> Option<Vec<Bound<'a>>> {
        let wrapping = WRAPPING.captures(within_reach(text))?;
        let (opening, rest) = text.split_at(wrapping.get_match().end());
        let (first, mut rest) = quoted(rest).filter(|_| !self.is_command(rest))?;
        let callee =
            wrapping.name("callee").and_then(|callee| names::words(callee.as_str()).last());
        let looks_up = callee.is_some_and(|callee| !is_among(WRAPPERS, callee))
            && wrapping.name("default").is_none();
        let is_list = opening.contains('[') && callee.is_none();
        let secrecy = if looks_up {
            Secrecy::Possible
        } else if is_list || opening.contains('\n') && !opening.contains('(') {
            secrecy.min(Secrecy::Likely)
        } else {
            secrecy
        };
        if rest.starts_with(':') && opening.contains('\n') {
            return None;
        }

        let mut strings = vec![(first, secrecy)];
        let joins = |c: char| c.is_whitespace() || c == '+' || is_list && c == ',';
        while (is_list || self.format == Format::Code)
            && strings.len() < MAX_PARTS
            && let Some((next, after)) = quoted(rest.trim_start_matches(joins))
        {
            strings.push((next, secrecy.min(Secrecy::Likely)));
            rest = after;
        }
        Some(strings)
    }

    /// The value of a setting: the rest of its line, or the lines below it.
    fn setting(&self, rest: &'a str) -> Option<Vec<Bound<'a>>> {
        let indent = self.line_before().len();
        let values = self.has_settings().then(|| settings::values(rest, indent))?;
        Some(values.into_iter().map(|value| (value, self.secrecy)).collect())
    }

    /// A value without quotes, within a line.
    fn word(&self, operator: &str, rest: &'a str) -> Option<Bound<'a>> {
        let in_query = self.before.ends_with(['?', '&']);
        let in_braces = self.before.ends_with('{') || self.has_settings() && operator.contains(':');
        let ends = if in_query {
            "&#)<>"
        } else if in_braces {
            ",}"
        } else {
            ";"
        };
        let value = literals::word(without_scheme(rest), ends);
        let is_tight = matches!(operator, "=" | ":=" | ":-");
        let is_variable = self.is_variable();
        let in_list = self.before.ends_with(';')
            || rest[range_in(rest, value).end..].starts_with(';')
            || self.line_before().contains("host=")
                && self.before.ends_with(' ')
                && !self.before.ends_with(", ");
        let is_value = match self.format {
            Format::Shell | Format::Settings | Format::Credentials if is_tight => true,
            Format::Settings if self.line_before().contains('{') && operator == ": " => true,
            _ if self.before.ends_with("${") => operator == ":" || is_tight,
            _ => is_tight && (in_query || in_list || is_variable || self.name.starts_with('-')),
        };
        let value = if is_value { value } else { value.trim_end_matches([',', ')', '.', '}']) };
        let is_assigned =
            matches!(operator.trim_matches([' ', '\t', '*']), "=" | ":" | ":=" | ":-");
        let is_assigned = is_assigned && !value.starts_with([']', ')']);
        let is_bound = is_value || is_assigned && !values::may_be_code(value, self.name);
        (is_bound && !value.starts_with('<')).then_some((value, self.secrecy))
    }

    /// As in `#define PASSWORD "…"`, `--password …` and `ENV PASSWORD …`.
    fn after_space(&self, rest: &'a str) -> Option<Bound<'a>> {
        let lead = self.line_before().trim_start();
        let command = lead.split(' ').next().unwrap_or_default();
        // OpenSSL's `-pass` takes the place where a password is.
        let has_one_dash =
            self.name.starts_with('-') && self.before.ends_with(' ') && self.name != "-pass";
        let is_flag =
            (self.name.starts_with("--") || has_one_dash) && !rest.starts_with(['-', '<', '[']);
        let runs = matches!(self.format, Format::Shell | Format::Settings);
        let is_directive = lead.is_empty() && self.has_settings()
            || runs && ["config set ", "configure set "].iter().any(|end| lead.ends_with(end))
            || self.format == Format::Shell && is_among("env set setenv setx", command);
        if let Some((value, _)) = quoted(rest).filter(|_| !rest.starts_with('`')) {
            let is_keyword = self.is_variable() || self.before.ends_with(':');
            let is_bound =
                is_flag || is_directive || is_keyword || names::words(self.name).count() > 1;
            let secrecy = if is_bound { self.secrecy } else { self.secrecy.min(Secrecy::Likely) };
            return Some((value, secrecy));
        }
        if self.format == Format::Text && self.secrecy == Secrecy::Certain && rest.starts_with('`')
        {
            let (value, _) = quoted(rest)?;
            return (!values::may_be_code(value, self.name)).then_some((value, Secrecy::Likely));
        }
        let value = literals::word(without_scheme(rest), ";");
        let is_bound = is_flag && (runs || !values::may_be_code(value, self.name))
            || is_directive && value == literals::setting(rest).trim_end_matches(';');
        is_bound.then_some((value, self.secrecy))
    }

    /// The text of an XML element that has the name as its tag, or as its `name`.
    fn element(&self, operator: &str, rest: &'a str) -> Vec<Bound<'a>> {
        let is_tag = self.before.trim_end_matches(|c: char| c.is_alphanumeric() || c == ':');
        let is_named = ["name=\"", "key=\"", "<name>", "<key>"]
            .iter()
            .any(|opening| self.before.ends_with(opening));
        let end = if operator.ends_with("CDATA[") { "]]>" } else { "</" };
        let text = rest[..rest.floor_char_boundary(MAX_ELEMENT_BYTES)]
            .split_once(end)
            .map(|(text, _)| text.trim());
        let text = text.filter(|text| !text.contains('\n') && (end != "</" || !text.contains('<')));
        // An Android app keeps its labels in such elements.
        let is_label = self.before.ends_with("<string name=\"");
        let secrecy = if is_label { self.secrecy.min(Secrecy::Likely) } else { self.secrecy };
        text.filter(|_| is_tag.ends_with('<') || is_named)
            .map(|text| (text, secrecy))
            .into_iter()
            .collect()
    }

    fn line_before(&self) -> &'a str {
        self.before.rsplit('\n').next().unwrap_or_default()
    }

    fn has_settings(&self) -> bool {
        matches!(self.format, Format::Settings | Format::Credentials)
    }

    /// Whether the name starts a line of a file of settings.
    fn is_setting(&self) -> bool {
        let lead = self.line_before().trim_matches([' ', '\t', '-', '"', '\'', '\u{feff}']);
        self.has_settings() && matches!(lead, "" | "export")
    }

    /// Whether the name is written as those of the environment are.
    fn is_variable(&self) -> bool {
        !self.name.contains(char::is_lowercase)
    }

    /// Whether a line of a script within settings goes on after its value: `- TOKEN=… make all`.
    fn starts_command(&self, operator: &str, rest: &str) -> bool {
        let is_nested = operator == "=" && self.is_variable() && !self.line_before().is_empty();
        let line = literals::setting(rest);
        let Some((first, _)) = line.split_once(' ').filter(|_| is_nested) else { return false };
        let is_phrase = !values::mixes_letters_and_digits(first)
            && values::is_secret(line, self.name, self.secrecy);
        quoted(rest).is_none() && !is_phrase
    }

    /// In a list of records, a dash starts the next one.
    fn opens_record(&self) -> bool {
        self.line_before().trim_start().starts_with("- ")
    }

    /// Whether a text starts with backticks that run a command, and are no string.
    fn is_command(&self, text: &str) -> bool {
        let has_words = || quoted(text).is_some_and(|(inside, _)| inside.contains(' '));
        text.starts_with('`') && (self.format == Format::Shell || has_words())
    }

    fn is_first_argument_of_setter(&self) -> bool {
        let call = self.before.trim_end_matches(['"', '\'', '\\']).trim_end().strip_suffix('(');
        let callee =
            call.and_then(|call| call.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        callee.is_some_and(|callee| names::words(callee).any(|word| is_among(SETTERS, word)))
    }
}

fn within_reach(text: &str) -> &str {
    &text[..text.floor_char_boundary(REACH_BYTES)]
}

/// What follows the scheme in an `Authorization` header, or Spring's mark of a plain password.
fn without_scheme(value: &str) -> &str {
    let value = value.strip_prefix("{noop}").unwrap_or(value);
    let parts = within_reach(value).split_once(' ');
    let scheme = parts.filter(|(scheme, _)| is_among("apikey basic bearer bot token", scheme));
    scheme.map_or(value, |(scheme, _)| &value[scheme.len() + 1..])
}
