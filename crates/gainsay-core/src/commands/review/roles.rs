//! The roles that read a change: those that are built in, and those that users write.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::base::encoding::{decode, why_not_utf8};
use crate::base::error::{Error, Result};
use crate::base::secrets;
use crate::base::text::{printable, squeeze};
use crate::snapshot::Snapshot;

pub const ARBITER: &str = "arbiter";
pub const CRITIC: &str = "critic";
pub const PROBER: &str = "prober";
pub const PROVER: &str = "prover";
pub const TICKET_READER: &str = "ticket-reader";

/// Where a repository keeps roles of its own, as `NAME.md`.
const FOLDER: &str = ".gainsay/roles/";
const RESERVED: [&str; 6] = [ARBITER, CRITIC, PROBER, PROVER, TICKET_READER, "checks"];
const MAX_BRIEF_BYTES: usize = 16_000;

/// A reader, and what it looks for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Role {
    pub name: String,
    /// How prompts name it, such as "the auditor".
    pub title: String,
    /// What it is told to look for.
    pub brief: String,
    pub origin: Origin,
    /// Whether it is given the checklist for the type of change.
    pub(crate) has_checklist: bool,
    /// Whether it sees the author's description. Roles that only hunt defects do better without.
    pub(crate) judges_purpose: bool,
    /// Why its file cannot be read as text.
    #[serde(skip)]
    misencoding: Option<String>,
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
    /// A repository's role outranks the user's of that name, and both outrank a built-in role.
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
                let bytes = snapshot.trusted_bytes(&format!("{FOLDER}{file}"))?;
                catalogue.add(file, &decode(&bytes.unwrap_or_default()), Origin::Repository);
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
        if let Some(why) = &role.misencoding {
            let why = format!("cannot use the {}'s role file {name}.md: {why}", role.origin);
            return Err(Error::input(why).with_hint("save it as plain text in UTF-8"));
        }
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
        let misencoding = why_not_utf8(text);
        match self.0.iter_mut().find(|role| role.name == name) {
            Some(role) => {
                role.brief = own.brief;
                role.origin = origin;
                role.misencoding = misencoding;
            }
            None => self.0.push(Role { origin, misencoding, ..own }),
        }
    }
}

impl Role {
    /// The first sentence of its brief, after any headings.
    pub fn focus(&self) -> String {
        let lines =
            self.brief.lines().skip_while(|line| line.starts_with('#') || line.trim().is_empty());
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
            misencoding: None,
        }
    }
}
