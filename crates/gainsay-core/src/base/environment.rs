//! The variables that a caller hands to the library, which reads none by itself.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::secrets::KnownSecrets;

/// The variables that hold a forge's token. No agent program and no test gets them.
const TOKEN_VARIABLES: [&str; 8] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITLAB_TOKEN",
    "GITLAB_ACCESS_TOKEN",
    "GITEA_TOKEN",
    "FORGEJO_TOKEN",
];

pub(crate) fn is_token_variable(name: &str) -> bool {
    TOKEN_VARIABLES.contains(&name)
}

/// A set of environment variables, usually collected from [`std::env::vars_os`].
///
/// It holds keys, so it has no `Debug` form.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// The value of a variable. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// The variables for an agent program: no forge's token, and none that leads back here.
    pub(crate) fn for_agents(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let leads_back = [
            "GIT_DIR",
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_COMMON_DIR",
            "OLDPWD",
            "GAINSAY_TRY",
        ];
        let kept = self.iter().filter(|(name, _)| !is_token_variable(&name.to_string_lossy()));
        kept.filter(move |(name, _)| !leads_back.iter().any(|other| other == name))
    }

    /// The same variables, for work in another repository than the one that they may name.
    #[must_use]
    #[doc(hidden)]
    pub fn without_repository(&self) -> Self {
        self.for_agents().collect()
    }

    pub(crate) fn home(&self) -> Option<PathBuf> {
        self.get("HOME").map(PathBuf::from)
    }

    pub(crate) fn temporary_folder(&self) -> PathBuf {
        self.get("TMPDIR").unwrap_or("/tmp").into()
    }

    /// The keys and tokens among the variables, to be kept out of everything that is stored or shown.
    pub(crate) fn secrets(&self) -> KnownSecrets {
        let mut secrets = KnownSecrets::default();
        for (name, value) in self.iter() {
            secrets.learn_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    /// Resolves a program's name as typed in `folder`. The program starts in the code under review,
    /// where a relative path would name a file of the change.
    pub(crate) fn program_named(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        if name.contains('/') { Some(folder.join(name)) } else { self.find_program(name) }
    }

    /// Finds a program on `PATH`. Relative entries never lead into the code under review.
    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.get("PATH")?).filter(|path| path.is_absolute());
        which::which_in(name, std::env::join_paths(folders).ok(), "/").ok()
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}
