//! Writes commands into the repository's settings file, and leaves all else in it as it is.

use toml_edit::{DocumentMut, Item};

use super::trial::Trial;
use crate::base::error::{Error, Result};
use crate::base::text::one_line;
use crate::settings::{Commands, REPOSITORY_FILE};

const OPENING: &str =
    "# How gainsay builds and tests this project. It reads this file from the base of a change.\n";

/// The file with the commands of a trial. `before` are those that `text` has now.
pub fn updated(text: &str, before: &Commands, trial: &Trial) -> Result<String> {
    let unusable = |error: &dyn ToString| {
        Error::input(format!("cannot use {REPOSITORY_FILE}: {}", error.to_string()))
    };
    let as_tables = |commands: &Commands| -> Result<DocumentMut> {
        let text = toml::to_string(commands).map_err(|error| unusable(&error))?;
        text.parse().map_err(|error| unusable(&error))
    };
    let (old, new) = (as_tables(before)?, as_tables(&trial.commands)?);
    let mut file: DocumentMut = text.parse().map_err(|error| unusable(&error))?;
    for (key, _) in old.iter().filter(|(key, _)| !new.contains_key(key)) {
        file.remove(key);
    }
    let says = |item: &Item| {
        item.clone().into_value().ok().map(|value| value.decorated("", "").to_string())
    };
    for (key, item) in new.iter().filter(|(key, item)| old.get(key).and_then(says) != says(item)) {
        file[key] = item.clone();
    }
    if !text.trim().is_empty() {
        return Ok(file.to_string());
    }

    let mut opening = OPENING.to_owned();
    if trial.suites.is_empty() {
        opening +=
            "# No tests were found. Name their command here:\n# test-command = \"make test\"\n";
    } else if trial.commands.test_command.is_none() && trial.commands.tests.is_empty() {
        opening += "# These suites are detected, and each runs when a change can reach it:\n";
        opening
            .extend(trial.suites.iter().map(|suite| format!("#   {}\n", one_line(&suite.command))));
    }
    Ok(format!("{}\n", format!("{opening}\n{file}").trim_end()))
}
