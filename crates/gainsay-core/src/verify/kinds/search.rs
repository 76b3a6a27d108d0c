//! `contains` and `absent`.

use itertools::Itertools;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, Inquiry, Kind, Observed, filled, require};
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::criterion::Showing;
use crate::domain::text::{Text, count, decode};
use crate::engine::Flow;
use crate::error::Result;
use crate::verify::pattern::Pattern;
use crate::verify::some_of;

const MAX_HITS_SHOWN: usize = 10;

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
    unread: Vec<String>,
}

impl Kind for Contains {
    fn validate(&self) -> Result<(), String> {
        compile(&self.text, self.regex).map(drop)
    }

    async fn run(&self, inquiry: &Inquiry<'_>, _: &Claim) -> Flow<Observed> {
        let search = Search::of(inquiry, &self.path, &self.text, self.regex)?;
        Ok(search.observed(search.hits > 0, &self.path, &self.text))
    }
}

impl Kind for Absent {
    fn validate(&self) -> Result<(), String> {
        let has_control = !self.regex || !self.control.is_empty();
        require(has_control, "a regular expression needs a `control`: a bad line that it finds")?;
        compile(&self.text, self.regex).map(drop)
    }

    async fn run(&self, inquiry: &Inquiry<'_>, _: &Claim) -> Flow<Observed> {
        let search = Search::of(inquiry, &self.path, &self.text, self.regex)?;
        let observed = search.observed(search.hits == 0, &self.path, &self.text);
        let finds_control =
            compile(&self.text, self.regex).is_ok_and(|it| it.is_match(&self.control));
        let doubt = match &search {
            Search { hits: 1.., .. } => return Ok(observed),
            Search { unread, .. } if !unread.is_empty() => {
                format!("these are links or too large to search: {}", some_of(unread))
            }
            Search { files: 0, .. } => format!("there is no file {} to search", self.path),
            _ if !self.control.is_empty() && !finds_control => {
                "it does not find its control".into()
            }
            _ => return Ok(observed),
        };
        Ok(observed.but(Showing::Void, doubt))
    }
}

impl Search {
    fn of(inquiry: &Inquiry, files: &Pattern, text: &str, is_regex: bool) -> Result<Self> {
        let (snapshot, mut search) = (&inquiry.engine.snapshot, Self::default());
        let regex = compile(text, is_regex).expect("it was validated");
        for path in snapshot.paths(Side::Head).filter(|path| files.matches(path)) {
            let bytes = snapshot.bytes(Side::Head, path)?;
            let content = match bytes.map(|bytes| decode(&bytes).into_owned()) {
                Some(content) => Some(content),
                None => snapshot.unmasked(Side::Head, path)?,
            };
            let Some(content) = content.map(|it| Text::new(it.replace("\r\n", "\n"))) else {
                search.unread.push(path.to_owned());
                continue;
            };
            search.files += 1;
            for line in
                regex.find_iter(content.as_str()).map(|it| content.line_at(it.start())).dedup()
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
            0 => format!("`{text}` is not in {files} ({} searched)", count(self.files, "file")),
            hits => format!("`{text}` is on {}: {}", count(hits, "line"), some_of(places.clone())),
        };
        let lines =
            places.zip(&self.first_hits).map(|(place, hit)| format!("{place}: {}", hit.quote));
        let observed = Observed::met_if(holds, format!("search {files} for {text}"), output);
        let place = self.first_hits.first().cloned().or(Some(Place::whole(files.as_str())));
        Observed { place, ..observed.with_evidence({ lines }.join("\n")) }
    }
}

fn compile(text: &str, is_regex: bool) -> Result<Regex, String> {
    filled("text", text)?;
    let source = if is_regex { text.to_owned() } else { regex::escape(text) };
    let regex = RegexBuilder::new(&source).multi_line(true).build().map_err(|it| it.to_string())?;
    require(!regex.is_match(""), "`text` matches even an empty file").map(|()| regex)
}
