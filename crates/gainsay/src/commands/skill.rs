//! `gainsay skill install`.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gainsay_core::program::{decode, outputs};
use gainsay_core::{Error, Result};

use crate::args::{Agent, InstallArgs};
use crate::context::{Context, cannot};
use crate::exit::Exit;
use crate::output::{confirm, indented, note, print};

const SKILL: &str = include_str!("../../skill/gainsay/SKILL.md");

/// The start of the last line, whose checksum tells an older version's skill from an edited one.
const CHECKSUM_PREFIX: &str = "<!-- Written by `gainsay skill install`, checksum ";

/// What is at the skill's path already.
#[derive(Debug, PartialEq)]
enum Installed {
    Nothing,
    Current,
    Outdated,
    Edited,
}

pub fn install(args: &InstallArgs, context: &Context) -> Result<Exit> {
    let folders: BTreeSet<_> = match &args.into {
        Some(folder) => [context.folder.join(folder)].into(),
        None if args.user => args.agents.iter().map(|&agent| user_folder(agent, context)).collect(),
        None => {
            let project = context.project()?;
            args.agents.iter().map(|&agent| folder_in(project.root(), agent)).collect()
        }
    };
    let mut kept = Vec::new();
    for path in folders.iter().map(|folder| folder.join("gainsay/SKILL.md")) {
        let name = indented(&path.to_string_lossy());
        let may_replace = || args.yes || confirm(&format!("{name} has been edited. Replace it?"));
        match inspect(&path)? {
            Installed::Current => print(&format!("{name} is up to date\n"))?,
            Installed::Edited if !may_replace() => kept.push(name),
            Installed::Nothing | Installed::Outdated | Installed::Edited => {
                write(&path)?;
                outputs(&context.folders).record(&path);
                print(&format!("wrote {name}\n"))?;
            }
        }
    }
    if !kept.is_empty() {
        return Err(Error::input(format!("edited, and so left alone: {}", kept.join(", ")))
            .with_hint("--yes replaces an edited skill"));
    }
    if !args.user && args.into.is_none() {
        note("commit the skill to share it");
    }
    note("start your agent anew, and say \"review my changes with gainsay\"");
    Ok(Exit::Success)
}

fn folder_in(top: &Path, agent: Agent) -> PathBuf {
    top.join(match agent {
        Agent::Claude => ".claude/skills",
        Agent::Codex | Agent::Gemini => ".agents/skills",
    })
}

fn user_folder(agent: Agent, context: &Context) -> PathBuf {
    let moved = |variable| context.environment.get(variable).map(Path::new);
    match agent {
        Agent::Claude if let Some(folder) = moved("CLAUDE_CONFIG_DIR") => folder.join("skills"),
        Agent::Gemini if let Some(home) = moved("GEMINI_CLI_HOME") => folder_in(home, agent),
        _ => folder_in(&context.home, agent),
    }
}

fn inspect(path: &Path) -> Result<Installed> {
    match fs::read(path) {
        Ok(bytes) => Ok(recognise(&bytes)),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(cannot("read", path, &error)),
        // Writing through a link to nothing would make a file somewhere else.
        Err(_) if path.is_symlink() => Ok(Installed::Edited),
        Err(_) => Ok(Installed::Nothing),
    }
}

fn recognise(bytes: &[u8]) -> Installed {
    // Git and editors change line ends on their own, so that is no edit.
    let text = decode(bytes).replace("\r\n", "\n");
    let body = text.rsplit_once(CHECKSUM_PREFIX).map_or("", |(body, _)| body).trim_end();
    match (with_checksum(body).trim_end() == text.trim_end(), body == SKILL.trim_end()) {
        (true, true) => Installed::Current,
        (true, false) => Installed::Outdated,
        (false, _) => Installed::Edited,
    }
}

fn with_checksum(body: &str) -> String {
    let body = body.trim_end();
    format!(
        "{body}\n\n{CHECKSUM_PREFIX}{:.16} -->\n",
        blake3::hash(body.as_bytes()).to_hex().as_str()
    )
}

/// Replaces the file in one step, and a link with a file.
fn write(path: &Path) -> Result<()> {
    let attempt = || {
        let folder = path.parent().expect("it ends in a file's name");
        fs::create_dir_all(folder)?;
        let scratch = tempfile::tempdir_in(folder)?;
        let draft = scratch.path().join("draft");
        fs::write(&draft, with_checksum(SKILL))?;
        fs::rename(draft, path)
    };
    attempt().map_err(|error| cannot("write", path, &error))
}

#[cfg(test)]
mod tests {
    use clap::Command;

    use super::*;
    use crate::args::Cli;

    #[test]
    fn only_a_persons_change_counts_as_an_edit() {
        let current = with_checksum(SKILL);
        for (text, found) in [
            (current.clone(), Installed::Current),
            (format!("\u{feff}{}\r\n", current.replace('\n', "\r\n")), Installed::Current),
            (with_checksum("An older skill.\n"), Installed::Outdated),
            (current.replacen("review", "revue", 1), Installed::Edited),
            (current + "Be brief.\n", Installed::Edited),
            ("A skill of my own.\n".to_owned(), Installed::Edited),
        ] {
            assert_eq!(recognise(text.as_bytes()), found);
        }
    }

    /// A flag that stands alone belongs to the first command of its section.
    #[test]
    fn every_command_and_flag_that_the_skill_names_exists() {
        let mut root = Cli::definition();
        root.build();
        let mut checked = 0;
        for section in SKILL.split("\n## ") {
            let mut subject: Option<&Command> = None;
            for span in section.split('`').skip(1).step_by(2).flat_map(str::lines) {
                let words: Vec<_> = span.split_whitespace().collect();
                let command = match words[..] {
                    ["gainsay", name, ..] => root.find_subcommand(name),
                    [flag, ..] if flag.starts_with("--") => subject,
                    _ => continue,
                };
                let command = command.unwrap_or_else(|| panic!("`{span}` has no command"));
                subject.get_or_insert(command);
                for (at, flag) in words.iter().enumerate() {
                    let Some(flag) = flag.strip_prefix("--") else { continue };
                    let arg = command.get_arguments().find(|arg| arg.get_long() == Some(flag));
                    let arg = arg.unwrap_or_else(|| panic!("{command} has no --{flag}"));
                    let values = arg.get_possible_values();
                    if arg.get_action().takes_values() && !values.is_empty() {
                        assert!(
                            values.iter().any(|value| value.matches(words[at + 1], false)),
                            "{span}"
                        );
                    }
                    checked += 1;
                }
            }
        }
        assert!(checked > 20, "only {checked} flags were found");
    }
}
