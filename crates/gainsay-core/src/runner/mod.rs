//! Finds a project's test command, and reads test-by-test results from what it prints.
//!
//! Results come from the output alone, so they are there however the runner was started: directly,
//! or by Make, npm or a script. A new runner is one file and one entry in [`READERS`].

mod cargo;
mod detect;
mod go;
mod jest;
mod node;
mod obstacle;
mod pytest;
mod red;
mod results;
mod tape;
#[cfg(test)]
mod tests;
mod unittest;

use std::sync::LazyLock;

pub use detect::detect;
pub use obstacle::Obstacle;
pub use red::{is_red, never_began};
use regex::Regex;
pub use results::{Failure, Results, Status, TestId, headline, is_assertion};

use crate::domain::text::pattern;

/// Each looks for its own runner's lines, since one command may start several runners.
const READERS: [fn(&str, &mut Results); 7] =
    [pytest::read, unittest::read, cargo::read, go::read, node::read, tape::read, jest::read];

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)"));

static CHANGE_OF_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^cd ('[^']*'|"[^"]*"|[^\s;&|]+) *&& *"#));

/// A command that runs tests, with `sh -c` at the repository's root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    pub command: String,
    /// The folder whose files it tests. The root is empty; any other ends with a slash.
    pub folder: String,
}

impl Suite {
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), folder: String::new() }
    }

    pub fn in_folder(folder: &str, command: &str) -> Self {
        let command = match folder.trim_end_matches('/') {
            "" => command.to_owned(),
            name => format!("cd {} && {command}", shell_words::quote(&format!("./{name}"))),
        };
        Self { command, folder: folder.to_owned() }
    }

    /// The command, after the variables that make runners name every test.
    pub fn script(&self) -> String {
        format!("export {} {}\n{}", pytest::OPTIONS, go::OPTIONS, self.command)
    }

    /// The suite narrowed to one of its failures, if the runner can do that.
    pub fn narrowed_to(&self, failure: &Failure) -> Option<Self> {
        let enter = CHANGE_OF_FOLDER.find(&self.command).map_or("", |it| it.as_str());
        Some(Self { command: format!("{enter}{}", failure.alone.as_ref()?), ..self.clone() })
    }

    /// The suite narrowed to some files, if it is known to take them. Otherwise the whole of it.
    pub fn narrowed_to_files<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Self {
        let as_argument = |path: &'a str| {
            let file = path.strip_prefix(&self.folder).filter(|it| pytest::collects(it))?;
            Some(format!(" {}", shell_words::quote(file)))
        };
        let files: Option<String> = paths.into_iter().map(as_argument).collect();
        let files = files.filter(|_| self.command.ends_with(pytest::COMMAND));
        Self { command: self.command.clone() + &files.unwrap_or_default(), ..self.clone() }
    }
}

/// What an output says of each test. It is empty if no known runner printed it.
pub fn read(output: &str) -> Results {
    let output = plain(output);
    let mut results = Results::default();
    READERS.iter().for_each(|read| read(&output, &mut results));
    results
}

/// An output without its colours and carriage returns.
pub fn plain(output: &str) -> String {
    COLOUR.replace_all(output, "").replace("\r\n", "\n")
}

/// Cuts a text at each heading, and gives every heading with what follows it.
fn sections<'a>(text: &'a str, heading: &Regex) -> Vec<(regex::Captures<'a>, &'a str)> {
    let headings: Vec<_> = heading.captures_iter(text).collect();
    let ends: Vec<_> = headings.iter().skip(1).map(|next| next.get_match().start()).collect();
    let with_bodies = headings.into_iter().zip(ends.into_iter().chain([text.len()]));
    with_bodies
        .map(|(heading, end)| {
            let body = &text[heading.get_match().end()..end];
            (heading, body)
        })
        .collect()
}

/// The start of a name that is copied into each test below it. Real ones are shorter.
fn shared(name: &str) -> &str {
    &name[..name.floor_char_boundary(500)]
}

/// The text of a group that may not have taken part in a match.
fn part<'a>(captures: &regex::Captures<'a>, name: &str) -> &'a str {
    captures.name(name).map_or("", |it| it.as_str())
}
