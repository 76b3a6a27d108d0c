//! A Jupyter notebook as the code in its cells.
//!
//! Each line of code keeps the number of the JSON line that holds it, so that a place in a report
//! is a place in the real file.

use std::collections::HashMap;

use itertools::Itertools;
use serde::de::IgnoredAny;

use crate::base::paths;
use crate::base::text::{Text, squeeze};

/// Stands between lines of code that share a line of the file. Quotes take it for a space.
const LINE_SEPARATOR: char = '\u{2028}';

/// A parsed notebook. Every `&str` in it is a JSON value within `json`.
pub struct Notebook<'a> {
    json: &'a str,
    cells: Vec<Cell<'a>>,
}

pub struct Cell<'a> {
    json: &'a str,
    /// A string, or a list of strings.
    source: &'a str,
    pub code: String,
}

/// The lines of all cells, each cell under a `# %%` heading.
pub struct Script {
    pub text: Text,
    /// For each of its lines, the line of the file.
    pub file_lines: Vec<u32>,
}

impl<'a> Notebook<'a> {
    /// Parses a notebook. It returns `None` for other files, and for a broken one, which is read as text.
    pub fn parse(path: &str, json: &'a str) -> Option<Self> {
        if !is_named(path) {
            return None;
        }
        serde_json::from_str::<IgnoredAny>(json).ok()?;
        // Version 3 of the format has its cells in worksheets.
        let sheets = field(json, "cells").map(|_| vec![json]);
        let sheets = sheets.or_else(|| field(json, "worksheets").map(items))?;
        let cells = sheets.into_iter().filter_map(|sheet| field(sheet, "cells")).flat_map(items);
        Some(Self { json, cells: cells.map(Cell::parse).collect::<Option<_>>()? })
    }

    pub fn cells(&self) -> &[Cell<'a>] {
        &self.cells
    }

    pub fn script(&self) -> Script {
        let file = Text::new(self.json);
        let line_of = |value| file.line_at(self.offset_of(value));
        let mut lines = Vec::new();
        let kernel =
            field(self.json, "metadata").and_then(|metadata| field(metadata, "kernelspec"));
        if let Some(name) = kernel.and_then(|kernel| field(kernel, "name")) {
            lines.push((line_of(name), format!("# %% kernel {}", squeeze(name))));
        }
        for cell in &self.cells {
            lines.push((line_of(cell.json), cell.heading()));
            let mut continues_line = false;
            for piece in pieces(cell.source) {
                for part in string(piece).unwrap_or_default().split_inclusive('\n') {
                    let code = part.trim_end_matches('\n');
                    match lines.last_mut().filter(|_| continues_line) {
                        Some((_, line)) => *line += code,
                        None => lines.push((line_of(piece), code.to_owned())),
                    }
                    continues_line = !part.ends_with('\n');
                }
            }
        }
        lines.sort_by_key(|(number, _)| *number);
        let text: String = lines.iter().flat_map(|(_, line)| [line, "\n"]).collect();
        Script {
            text: Text::new(text),
            file_lines: lines.iter().map(|(number, _)| *number).collect(),
        }
    }

    /// The file with other code in its cells. All else keeps its bytes.
    pub fn with_code(&self, code: impl IntoIterator<Item = String>) -> String {
        self.replacing(self.new_sources(code))
    }

    /// As [`Self::with_code`], and with blank lines for outputs, attachments and the metadata that runs nothing.
    pub fn bare_with_code(&self, code: impl IntoIterator<Item = String>) -> String {
        let metadata = |holder| field(holder, "metadata").into_iter().flat_map(fields);
        let of_cells = self.cells.iter().flat_map(|cell| {
            let results = ["outputs", "attachments"].map(|name| field(cell.json, name));
            let remarks = metadata(cell.json).filter(|(name, _)| name != "tags");
            results.into_iter().flatten().chain(remarks.map(|(_, value)| value))
        });
        let own = metadata(self.json).filter(|(name, _)| name != "kernelspec");
        let left_out = of_cells.chain(own.map(|(_, value)| value));
        let emptied = left_out.filter(|value| value.starts_with(['[', '{', '"'])).map(|value| {
            let breaks = "\n".repeat(value.matches('\n').count());
            (value, format!("{}{breaks}{}", &value[..1], &value[value.len() - 1..]))
        });
        self.replacing(emptied.chain(self.new_sources(code)))
    }

    fn new_sources(
        &self,
        code: impl IntoIterator<Item = String>,
    ) -> impl Iterator<Item = (&'a str, String)> {
        let changed = self.cells.iter().zip(code).filter(|(cell, code)| cell.code != *code);
        changed.map(|(cell, code)| (cell.source, cell.source_for(&code)))
    }

    fn replacing(&self, values: impl Iterator<Item = (&'a str, String)>) -> String {
        let (mut json, mut done) = (String::new(), 0);
        for (old, new) in values.sorted_by_key(|(old, _)| self.offset_of(old)) {
            json.extend([&self.json[done..self.offset_of(old)], &new]);
            done = self.offset_of(old) + old.len();
        }
        json + &self.json[done..]
    }

    fn offset_of(&self, value: &str) -> usize {
        value.as_ptr().addr() - self.json.as_ptr().addr()
    }
}

impl<'a> Cell<'a> {
    fn parse(json: &'a str) -> Option<Self> {
        let source = field(json, "source").or_else(|| field(json, "input"))?;
        Some(Self {
            json,
            source,
            code: pieces(source).into_iter().map(string).collect::<Option<_>>()?,
        })
    }

    pub fn is_code(&self) -> bool {
        self.kind() == "code"
    }

    fn kind(&self) -> String {
        field(self.json, "cell_type").and_then(string).unwrap_or_default()
    }

    /// Tags are shown, since they decide whether a cell runs.
    fn heading(&self) -> String {
        let tags = field(self.json, "metadata").and_then(|metadata| field(metadata, "tags"));
        let tags = tags.into_iter().flat_map(items).filter_map(string);
        let tags: String = tags.map(|tag| format!(", tagged {tag}")).collect();
        squeeze(&format!("# %% {} cell{tags}", self.kind()))
    }

    /// Code as JSON, laid out like the source that it replaces.
    fn source_for(&self, code: &str) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let Some(within) = self.source.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
        else {
            return quoted(code);
        };
        let indent = &within[..within.len() - within.trim_start().len()];
        let end = &within[within.trim_end().len()..];
        let known: HashMap<_, _> =
            items(self.source).into_iter().filter_map(|item| Some((string(item)?, item))).collect();
        let spelled = |line| known.get(line).map_or_else(|| quoted(line), |&item| item.to_owned());
        let lines = code.split_inclusive('\n').map(spelled).join(&format!(",{indent}"));
        format!("[{indent}{lines}{end}]")
    }
}

impl Script {
    /// The script with each line at its number in the file, and the lines between them blank.
    pub fn in_place(&self) -> String {
        let (mut text, mut current) = (String::new(), 1);
        for ((index, line), &number) in self.text.lines().zip(&self.file_lines) {
            text.extend((number == current && index > 1).then_some(LINE_SEPARATOR));
            text.extend((current..number).map(|_| '\n'));
            text += line;
            current = number;
        }
        text + "\n"
    }
}

pub fn is_named(path: &str) -> bool {
    paths::extension(path).eq_ignore_ascii_case("ipynb")
}

/// The code in a quote that was copied from the JSON of a notebook, with or without its quotation marks.
pub fn unescaped(quote: &str) -> Option<String> {
    let quote = quote.trim().trim_end_matches(',');
    let pieces = serde_json::from_str::<Vec<String>>(&format!("[{quote}]"));
    pieces.map(|pieces| pieces.concat()).ok().or_else(|| string(&format!("\"{quote}\"")))
}

fn pieces(source: &str) -> Vec<&str> {
    if source.starts_with('[') { items(source) } else { vec![source] }
}

fn string(json: &str) -> Option<String> {
    serde_json::from_str(json).ok()
}

/// Of two fields with one name, Jupyter takes the last.
fn field<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    fields(object).filter(|(key, _)| key == name).last().map(|(_, value)| value)
}

fn fields(object: &str) -> impl Iterator<Item = (String, &str)> {
    let pairs = values_after('{', object).into_iter().tuples();
    pairs.filter_map(|(key, value)| Some((string(key)?, value)))
}

fn items(list: &str) -> Vec<&str> {
    values_after('[', list)
}

/// The keys and values directly within valid JSON, each as it is written there.
fn values_after(bracket: char, json: &str) -> Vec<&str> {
    let mut rest = json.trim_start().strip_prefix(bracket).unwrap_or_default();
    let next = || {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == ':');
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let value;
        (value, rest) = rest.split_at(values.byte_offset());
        Some(value)
    };
    std::iter::from_fn(next).collect()
}

#[cfg(test)]
pub mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// A notebook as Jupyter saves it, with a plot of this many lines under each cell.
    pub fn sample(cells: &[&str], plot_lines: usize) -> String {
        let cell = |code: &&str| {
            let outputs = json!([{"data": {"image/png": vec!["iVBOR"; plot_lines]}}]);
            let source = code.split_inclusive('\n').collect_vec();
            json!({"cell_type": "code", "execution_count": plot_lines, "metadata": {}, "outputs": outputs, "source": source})
        };
        let cells = cells.iter().map(cell).collect_vec();
        format!("{:#}\n", json!({"cells": cells, "metadata": {"kernelspec": {"name": "python3"}}}))
    }

    fn parsed(json: &str) -> Notebook<'_> {
        Notebook::parse("a.ipynb", json).unwrap()
    }

    #[test]
    fn each_line_of_code_keeps_its_number_in_the_file() {
        let json = sample(&["a = \"é\"\n\nb()", "c()\n"], 3);
        let (file, shown) = (Text::new(&*json), Text::new(parsed(&json).script().in_place()));
        for (code, written) in [("a = \"é\"", r#""a = \"é\"\n","#), ("c()", r#""c()\n""#)] {
            let (number, _) = shown.lines().find(|(_, line)| *line == code).unwrap();
            assert_eq!(file.line(number).trim(), written);
            assert_eq!(unescaped(written).unwrap().trim_end(), code);
        }
        assert!(!shown.as_str().contains("iVBOR"));
    }

    #[test]
    fn other_layouts_give_the_same_code() {
        for json in [
            r#"{"cells":[{"source":"a\nb","cell_type":"code"}]}"#,
            r#"{"cells":[{"cell_type":"code","source":["decoy"],"source":["a","\nb"]}]}"#,
            r#"{"worksheets":[{"cells":[{"cell_type":"code","input":["a\n","b"]}]}]}"#,
        ] {
            let script = parsed(json).script();
            assert_eq!(script.text.as_str(), "# %% code cell\na\nb\n");
            assert_eq!(script.file_lines, [1; 3]);
        }
        assert!(Notebook::parse("a.ipynb", r#"{"cells":[{"source":[1]}]}"#).is_none());
    }

    #[test]
    fn new_code_is_saved_as_jupyter_would() {
        let json = sample(&["a\nb", "c"], 2);
        let code = ["a\nx = \"1\"\nb", "c"];
        assert_eq!(parsed(&json).with_code(code.map(String::from)), sample(&code, 2));
    }

    #[test]
    fn fuzzed_bare_notebook_is_a_notebook_with_the_same_script() {
        crate::base::fuzz::text(&[&sample(&["a\nb", ""], 2)], |json| {
            let Some(notebook) = Notebook::parse("a.ipynb", json) else { return };
            let bare = notebook.bare_with_code([]);
            assert_eq!(parsed(&bare).script().in_place(), notebook.script().in_place());
        });
        let bare = parsed(&sample(&["a"], 2)).bare_with_code([]);
        assert_eq!(serde_json::from_str::<Value>(&bare).unwrap()["cells"][0]["outputs"], json!([]));
    }
}
