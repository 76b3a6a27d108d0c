//! Lets the commands that `gainsay init` has tried count before they are on the base.
//!
//! Otherwise they would not count on the branch that the user is on, until that is rebased.

use std::fs;
use std::path::PathBuf;

use crate::base::encoding::decode_strictly;
use crate::base::error::{IoContext, Result};
use crate::base::{digest, files};
use crate::git::Repository;
use crate::settings::{REPOSITORY_FILE, Settings};

/// Notes that the user has tried the working folder's settings file, as it is now.
pub fn remember(repository: &Repository) -> Result<()> {
    let (contents, note) = (files::read(&repository.root.join(REPOSITORY_FILE)), note(repository));
    fs::write(&note, digest(contents)).doing("write", &note)
}

/// The commands of the working folder's settings file, if nobody has changed it since it was tried.
pub(super) fn commands(repository: &Repository) -> Option<Settings> {
    let tried = files::read_text(&note(repository))?;
    let contents =
        files::read(&repository.root.join(REPOSITORY_FILE)).filter(|it| digest([it]) == tried)?;
    let text = decode_strictly(&contents, REPOSITORY_FILE).ok()?;
    let (settings, _) = Settings::parse_untrusted(&text, REPOSITORY_FILE).ok()?;
    Some(Settings::default().with_commands(settings.commands()))
}

fn note(repository: &Repository) -> PathBuf {
    repository.common_dir.join("gainsay-tried")
}
