//! The roles that read a change: those that are built in, and those that users write.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::domain::secrets;
use crate::domain::text::{printable, squeeze};
use crate::error::{Error, Result};
use crate::repo::Snapshot;

pub const ARBITER: &str = "arbiter";
pub const CRITIC: &str = "critic";
pub const PROBER: &str = "prober";
pub const PROVER: &str = "prover";

/// Where a repository keeps roles of its own, as `NAME.md`.
const FOLDER: &str = ".gainsay/roles/";
const RESERVED: [&str; 5] = [ARBITER, CRITIC, PROBER, PROVER, "checks"];
const MAX_BRIEF_BYTES: usize = 16_000;

/// A reader, and the lane that it keeps to.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Role {
    pub name: String,
    /// As in "the auditor".
    pub title: String,
    /// What it is told to look for.
    pub brief: String,
    pub origin: Origin,
    /// It is given the checklist for the type of change.
    pub(crate) has_checklist: bool,
    /// It sees the author's description. Those who only hunt for defects do better without.
    pub(crate) judges_purpose: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    BuiltIn,
    User,
    Repository,
}

/// Every role that can be named.
pub struct Catalogue(Vec<Role>);

macro_rules! built_in {
    ($name:literal, $title:literal $(, $quality:ident)*) => {
        Role {
            $($quality: true,)*
            ..Role::new($name, $title, include_str!(concat!("prompts/roles/", $name, ".md")))
        }
    };
}

impl Catalogue {
    /// A repository's role replaces the user's of that name, and either one a built-in role's brief.
    ///
    /// `users` has the text of each of the user's files, by its name.
    pub fn gather(users: &BTreeMap<String, String>, snapshot: Option<&Snapshot>) -> Result<Self> {
        let mut catalogue = Self(vec![
            built_in!("auditor", "the auditor"),
            built_in!("adversary", "the adversary"),
            built_in!("pragmatist", "the pragmatist"),
            built_in!("design", "the design reviewer", has_checklist, judges_purpose),
            built_in!("correctness", "the correctness reviewer", has_checklist),
            built_in!("security", "the security reviewer", has_checklist),
            built_in!("test-coverage", "the reviewer of tests", has_checklist),
            built_in!("root-cause", "the root-cause analyst", has_checklist, judges_purpose),
            built_in!("regression", "the regression hunter", has_checklist),
            built_in!("behavior", "the keeper of behaviour", has_checklist, judges_purpose),
            built_in!("perf", "the performance reviewer", has_checklist),
            built_in!("devils-advocate", "the devil's advocate", has_checklist),
            built_in!("reviewer", "the reviewer"),
            built_in!("reader", "the reader"),
        ]);
        for (file, text) in users {
            catalogue.add(file, text, Origin::User);
        }
        if let Some(snapshot) = snapshot {
            for file in snapshot.trusted_paths().filter_map(|path| path.strip_prefix(FOLDER)) {
                let text = snapshot.trusted_file(&format!("{FOLDER}{file}"))?;
                catalogue.add(file, &text.unwrap_or_default(), Origin::Repository);
            }
        }
        Ok(catalogue)
    }

    /// A faulty file is refused only here, so that it holds up no review that does not use it.
    pub fn role(&self, name: &str) -> Result<Role> {
        let Some(role) = self.0.iter().find(|role| role.name == name) else {
            let names = self.0.iter().map(|role| &role.name).join(", ");
            return Err(Error::input(format!("`{name}` is not a role; the roles are {names}"))
                .with_hint(format!(
                    "a role of your own is NAME.md, named with letters, digits and hyphens, in \
                     {FOLDER} of the base commit or in roles/ beside your own settings"
                )));
        };
        let fault = match role.brief.len() {
            0 => "is empty".to_owned(),
            1..=MAX_BRIEF_BYTES => return Ok(role.clone()),
            _ => format!("is longer than the limit of {MAX_BRIEF_BYTES} bytes"),
        };
        Err(Error::input(format!("the {}'s role file {name}.md {fault}", role.origin))
            .with_hint("it should say in a few paragraphs what the role looks for"))
    }

    pub fn into_roles(self) -> Vec<Role> {
        self.0
    }

    fn add(&mut self, file: &str, text: &str, origin: Origin) {
        // A role's name becomes part of file names and of a variable.
        let is_usable = |name: &&str| {
            name.starts_with(char::is_alphanumeric)
                && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
                && !RESERVED.contains(name)
        };
        let file = file.to_lowercase();
        let Some(name) = file.strip_suffix(".md").filter(is_usable) else { return };
        let own = Role::new(name, &format!("the {name} reviewer"), &secrets::mask(text));
        match self.0.iter_mut().find(|role| role.name == name) {
            Some(role) => (role.brief, role.origin) = (own.brief, origin),
            None => self.0.push(Role { origin, ..own }),
        }
    }
}

impl Role {
    /// The first sentence of its brief, after any headings.
    pub fn focus(&self) -> String {
        let lines = self.brief.lines().skip_while(|it| it.starts_with('#') || it.trim().is_empty());
        let paragraph = squeeze(&lines.take_while(|line| !line.trim().is_empty()).join(" "));
        paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
    }

    fn new(name: &str, title: &str, brief: &str) -> Self {
        Self {
            name: name.to_owned(),
            title: title.to_owned(),
            brief: printable(brief.trim()).into_owned(),
            origin: Origin::BuiltIn,
            has_checklist: false,
            judges_purpose: false,
        }
    }
}
