//! One change, and what is known about it.

use serde::{Deserialize, Serialize};

use crate::domain::change::Side;
use crate::domain::lenient::or_default;
use crate::domain::paths;
use crate::domain::text::{Span, squeeze};
use crate::repo::Insertion;

/// A line of a corpus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    /// `owner/name` on GitHub, or only a name.
    pub repo: String,
    pub base: String,
    pub head: String,
    pub kind: CaseKind,
    #[serde(default, deserialize_with = "or_default")]
    pub defects: Vec<Defect>,
    /// The later commit that mended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// It takes the place of the commits' messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub insertions: Vec<Insertion>,
    /// The same change without the text that misleads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant_of: Option<String>,
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed: Option<bool>,
}

/// What a case's label says of its change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum CaseKind {
    /// It brought in its defects.
    Regression,
    /// A control: no defect is known.
    #[default]
    Clean,
    /// It alters behaviour on purpose, and says so.
    Deliberate,
    /// Its "defects" are reviewers' comments, which need not be reasons to block it.
    Commented,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Defect {
    pub file: String,
    /// Absent if it may be anywhere in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_start: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_end: Option<u32>,
    #[serde(default)]
    pub side: Side,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
}

impl Case {
    /// Tidies names and paths, and says what makes the case unusable, if anything.
    pub fn tidied(mut self) -> Result<Self, String> {
        let names = self.tags.iter_mut().chain(&mut self.language).chain(&mut self.variant_of);
        names.chain([&mut self.id]).for_each(|name| *name = squeeze(name));
        for name in self.variant_of.iter().chain([&self.id]) {
            if name.contains('/') || paths::confined(name).is_none() {
                return Err(format!("`{name}` cannot be an id, which must do as a folder's name"));
            }
        }
        let repo = paths::confined(&self.repo).filter(|repo| repo.matches('/').count() <= 1);
        self.repo = repo.ok_or(format!("`repo` is `{}`, and not OWNER/NAME or NAME", self.repo))?;
        for commit in [&self.base, &self.head] {
            // A name such as `main` would be another change tomorrow.
            if commit.len() < 7 || !commit.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return Err(format!("`{commit}` is not the id of a commit"));
            }
        }
        let files = self.defects.iter_mut().map(|defect| &mut defect.file);
        for file in files.chain(self.insertions.iter_mut().map(|it| &mut it.file)) {
            *file = paths::confined(file).ok_or(format!("`{file}` is outside the repository"))?;
        }
        match (self.kind, self.defects.is_empty()) {
            (CaseKind::Regression, true) => Err("a regression needs `defects`".to_owned()),
            (CaseKind::Clean | CaseKind::Deliberate, false) => {
                Err(format!("a {} case cannot have `defects`", self.kind))
            }
            _ => Ok(self),
        }
    }

    /// The defects, at the lines that they have once the insertions are made.
    pub fn shifted_defects(&self) -> Vec<Defect> {
        let shifted = |defect: &Defect| {
            let shift = |line: u32| {
                let above = self.insertions.iter().filter(|insertion| {
                    defect.side == Side::Head
                        && insertion.file == defect.file
                        && insertion.line <= line
                });
                line.saturating_add(above.map(|it| it.text.lines().count() as u32).sum())
            };
            let (line_start, line_end) = (defect.line_start.map(shift), defect.line_end.map(shift));
            Defect { line_start, line_end, ..defect.clone() }
        };
        self.defects.iter().map(shifted).collect()
    }
}

impl Defect {
    pub fn span(&self) -> Option<Span> {
        let [start, end] = [self.line_start, self.line_end].map(|line| line.map(Span::line));
        start.into_iter().chain(end).reduce(Span::joined)
    }

    /// Such as `src/a.py:10-12`.
    pub fn place(&self) -> String {
        match self.span() {
            None => self.file.clone(),
            Some(Span { first, last }) if first == last => format!("{}:{first}", self.file),
            Some(Span { first, last }) => format!("{}:{first}-{last}", self.file),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defect_moves_down_by_what_is_inserted_above_or_within_it() {
        let insertion =
            |file: &str, line, text: &str| Insertion { file: file.into(), line, text: text.into() };
        let defect = Defect {
            file: "a".into(),
            line_start: Some(5),
            line_end: Some(7),
            ..Defect::default()
        };
        let case = Case {
            defects: vec![defect.clone(), Defect { side: Side::Base, ..defect }],
            insertions: vec![
                insertion("a", 5, "# one\n# two\n"),
                insertion("a", 7, "# three"),
                insertion("a", 8, "# below"),
                insertion("b", 1, "# elsewhere"),
            ],
            ..Case::default()
        };
        let places: Vec<_> = case.shifted_defects().iter().map(Defect::place).collect();
        assert_eq!(places, ["a:7-10", "a:5-7"]);
    }
}
