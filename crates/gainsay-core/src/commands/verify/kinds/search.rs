//! `contains` and `absent`.

use itertools::Itertools;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Claim, ClaimError, ClaimKind, Observed, VerifyContext, comparable, require, require_text,
};
use crate::base::encoding::{SPELLED, decode, has_stray_bytes};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::{Text, count};
use crate::commands::verify::pattern::Pattern;
use crate::commands::verify::records::LFS_POINTER;
use crate::commands::verify::some_of;
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::criterion::Showing;
use crate::engine::Flow;

const MAX_HITS_SHOWN: usize = 10;
const TEXT_EXTENSIONS: &str = "csv html ini ipynb json jsonl log ndjson toml tsv txt xml yaml yml";

/// A text is in a file, or in one of the files of a folder or a glob.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contains {
    path: Pattern,
    text: String,
    /// Whether `text` is a regular expression, in Rust's syntax.
    #[serde(default)]
    regex: bool,
}

/// A text is in none of the files.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Absent {
    path: Pattern,
    text: String,
    #[serde(default)]
    regex: bool,
    /// Needed for a regular expression: a bad line that it must find.
    #[serde(default)]
    control: String,
}

#[derive(Default)]
struct Search {
    files: usize,
    hits: usize,
    first_hits: Vec<Place>,
    /// The files that may hold the text unseen, each with the cause.
    doubts: Vec<String>,
}

impl ClaimKind for Contains {
    fn validate(&self) -> Result<(), ClaimError> {
        compile(&self.text, self.regex).map(drop)
    }

    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let search = Search::of(context, &self.path, &self.text, self.regex)?;
        Ok(search.observed(search.hits > 0, &self.path, &self.text))
    }
}

impl ClaimKind for Absent {
    fn validate(&self) -> Result<(), ClaimError> {
        let has_control = !self.regex || !self.control.is_empty();
        require(has_control, ClaimError::NoControl)?;
        compile(&self.text, self.regex).map(drop)
    }

    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let search = Search::of(context, &self.path, &self.text, self.regex)?;
        let observed = search.observed(search.hits == 0, &self.path, &self.text);
        let finds_control = compile(&self.text, self.regex)
            .is_ok_and(|regex| regex.is_match(&comparable(&self.control)));
        let doubt = match &search {
            Search { hits: 1.., .. } => return Ok(observed),
            Search { doubts, .. } if !doubts.is_empty() => observed.output.clone(),
            Search { files: 0, .. } => format!("there is no file {} to search as text", self.path),
            _ if !self.control.is_empty() && !finds_control => {
                "it does not find its control".into()
            }
            _ => return Ok(observed),
        };
        Ok(observed.but(Showing::Void, doubt))
    }
}

impl Search {
    fn of(context: &VerifyContext, files: &Pattern, text: &str, is_regex: bool) -> Result<Self> {
        let (snapshot, mut search) = (&context.engine.snapshot, Self::default());
        let regex = compile(text, is_regex).expect("it was validated");
        let goes_beyond_ascii = !text.is_ascii()
            || is_regex
                && [r"\x", r"\u", r"\U", r"\p", r"\P"].iter().any(|escape| text.contains(escape));
        for path in snapshot.paths(Side::Head).filter(|path| files.matches(path)) {
            let bytes = snapshot.bytes(Side::Head, path)?;
            let Some(bytes) =
                bytes.or(snapshot.unmasked(Side::Head, path)?.map(String::into_bytes))
            else {
                search.doubts.push(format!("{path} (a submodule, or too large)"));
                continue;
            };
            let content = decode(&bytes);
            let cause = if bytes.starts_with(LFS_POINTER) {
                Some("its data is in Git LFS")
            } else {
                content.contains('\0').then_some("it has zero bytes, as UTF-16 has")
            };
            match cause {
                // A picture in a folder of sources is no reason for doubt, nor is it a file of text.
                Some(_) if !is_named_as_text(path) => {}
                Some(cause) => search.doubts.push(format!("{path} ({cause})")),
                None if goes_beyond_ascii && has_stray_bytes(&bytes) => {
                    search.doubts.push(format!("{path} (it is not UTF-8)"));
                }
                None => search.files += 1,
            }
            let content = Text::new(searchable(&content));
            for line in
                regex.find_iter(content.as_str()).map(|hit| content.line_at(hit.start())).dedup()
            {
                search.hits += 1;
                if search.hits <= MAX_HITS_SHOWN {
                    search.first_hits.push(snapshot.place(Side::Head, path, line)?);
                }
            }
        }
        Ok(search)
    }

    fn observed(&self, holds: bool, files: &Pattern, text: &str) -> Observed {
        let places = self.first_hits.iter().map(|hit| format!("{}:{}", hit.file, hit.line));
        let output = match self.hits {
            0 if !self.doubts.is_empty() => {
                format!(
                    "`{text}` was not found, but these cannot be searched for it: {}",
                    some_of(&self.doubts)
                )
            }
            0 => format!("`{text}` is not in {files} ({} searched)", count(self.files, "file")),
            hits => format!("`{text}` is on {}: {}", count(hits, "line"), some_of(places.clone())),
        };
        let mut lines =
            places.zip(&self.first_hits).map(|(place, hit)| format!("{place}: {}", hit.quote));
        let observed = Observed::met_if(holds, format!("search {files} for {text}"), output);
        let place =
            Some(self.first_hits.first().cloned().unwrap_or_else(|| Place::whole(files.as_str())));
        Observed { place, ..observed.with_evidence(lines.join("\n")) }
    }
}

/// Each stray byte becomes a letter of no language, which `.` and `\w` match.
fn searchable(content: &str) -> String {
    let letters =
        |run: &regex::Captures| "ꙮ".repeat(run[0].matches(char::is_alphanumeric).count() / 2);
    comparable(&SPELLED.replace_all(content, letters).replace('\0', ""))
}

fn is_named_as_text(path: &str) -> bool {
    let extension = paths::extension(path).to_lowercase();
    paths::is_source(path)
        || paths::is_document(path)
        || TEXT_EXTENSIONS.split(' ').contains(&&*extension)
}

/// A pattern for a character, as it is or as JSON and many languages escape it.
fn spellings(c: char) -> String {
    let plain = regex::escape(&c.to_string());
    let units = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).join("");
    if c.is_ascii() { plain } else { format!("(?:{plain}|(?i-u:{units}))") }
}

fn compile(text: &str, is_regex: bool) -> Result<Regex, ClaimError> {
    require_text("text", text)?;
    let text = comparable(text);
    let source = if is_regex { text } else { text.chars().map(spellings).collect() };
    let regex = RegexBuilder::new(&source).multi_line(true).crlf(true).build()?;
    require(!regex.is_match(""), ClaimError::MatchesAnything).map(|()| regex)
}
