//! Reads a council's manifest. People edit it, so only what a fix cannot do without is required.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Defect;
use crate::base::encoding::decode_strictly;
use crate::base::error::{Error, IoContext, Result};
use crate::base::text::{clip, squeeze};
use crate::base::{lenient, paths};
use crate::domain::citation::Citation;
use crate::domain::finding::Severity;
use crate::domain::judge::Gate;

#[derive(Deserialize)]
pub struct Manifest {
    pub recommendation_file: PathBuf,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub motion: String,
    pub branch: Option<String>,
    fixes: Vec<ManifestFix>,
    pub test_command: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "struct Entry")]
struct ManifestFix {
    #[serde(default)]
    id: Value,
    title: Option<String>,
    detail: Option<String>,
    description: String,
    file: Option<String>,
    #[serde(default, deserialize_with = "lenient::number")]
    line: u32,
    severity: Option<String>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    citations: Vec<ManifestCitation>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ManifestCitation {
    Quoted(Citation),
    /// A place written as `file:line`.
    Named(String),
}

/// The council whose recommendation a fix carries out.
#[derive(Clone, Serialize, Deserialize)]
pub struct Council {
    /// Where its manifest and the registry are.
    pub folder: PathBuf,
    pub recommendation: PathBuf,
    pub motion: String,
}

impl Manifest {
    pub fn parse(bytes: &[u8], name: &Path) -> Result<Self> {
        let text = decode_strictly(bytes, name.display())?;
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text)).map_err(
            |error| {
                Error::input(format!("cannot use {}: {error}", name.display())).with_hint(
                    "a manifest has `recommendation_file`, and `fixes` with a `description` each",
                )
            },
        )
    }

    /// A fix may append to the recommendation, so that has to be Markdown within the manifest's folder.
    pub fn council(&self, folder: &Path) -> Result<Council> {
        let folder = folder.canonicalize().doing("open", folder)?;
        let named = folder.join(&self.recommendation_file);
        let recommendation = named.canonicalize().doing("open the recommendation", &named)?;
        if !recommendation.starts_with(&folder) || recommendation.extension() != Some("md".as_ref())
        {
            let message = format!(
                "the recommendation {} is not Markdown beside the manifest",
                named.display()
            );
            return Err(Error::input(message));
        }
        Ok(Council { folder, recommendation, motion: self.motion.clone() })
    }

    pub fn defects(&self, gate: Gate) -> Result<Vec<Defect>> {
        let defects = self
            .fixes
            .iter()
            .zip(1..)
            .map(|(entry, number)| entry.defect(number, gate))
            .collect_vec();
        match defects.iter().duplicates_by(|defect| defect.id.to_lowercase()).next() {
            Some(defect) => {
                Err(Error::input(format!("the manifest has two fixes with the id {}", defect.id)))
            }
            None => Ok(defects),
        }
    }
}

impl ManifestFix {
    fn defect(&self, number: usize, gate: Gate) -> Defect {
        let mut citations = self.citations.iter().map(ManifestCitation::citation).collect_vec();
        if let Some(file) = self.file.clone().filter(|file| !file.trim().is_empty()) {
            let own =
                citations.iter().position(|cited| cited.file == file && cited.line == self.line);
            let named = Citation { file, line: self.line, ..Citation::default() };
            let own = own.map_or(named, |at| citations.remove(at));
            citations.insert(0, own);
        }
        for citation in &mut citations {
            citation.file = paths::confined(citation.file.trim()).unwrap_or(citation.file.clone());
        }
        let severity = self
            .severity
            .as_ref()
            .and_then(|name| name.trim().parse().ok())
            .unwrap_or(Severity::P2);
        let title = self.title.as_ref().filter(|title| !title.trim().is_empty());
        Defect {
            id: match &self.id {
                Value::String(id) => squeeze(id),
                Value::Null => format!("F{number}"),
                id => id.to_string(),
            },
            title: clip(&squeeze(title.unwrap_or(&self.description)), 200).into_owned(),
            detail: self.detail.clone().unwrap_or_default(),
            suggestion: self.description.clone(),
            severity,
            citations,
            reproduction: None,
            is_proven: false,
            is_failing_test: false,
            blocks: gate.fail_on.0.is_some_and(|least| severity.is_at_least(least)),
        }
    }
}

impl ManifestCitation {
    fn citation(&self) -> Citation {
        let text = match self {
            Self::Quoted(citation) => return citation.clone(),
            Self::Named(text) => text,
        };
        let (file, line) = text.rsplit_once(':').unwrap_or((text, ""));
        Citation {
            file: file.to_owned(),
            line: line.trim().parse().unwrap_or(0),
            ..Citation::default()
        }
    }
}
