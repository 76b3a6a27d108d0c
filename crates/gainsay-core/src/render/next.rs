//! What a person can do next, which ends every report on a terminal.

use itertools::Itertools;

use super::terminal::BOLD;
use crate::base::text::one_line;

/// Advice, and commands with their effects.
#[derive(Default)]
pub struct NextSteps {
    advice: Vec<String>,
    commands: Vec<(String, &'static str)>,
}

impl NextSteps {
    /// Adds a sentence, for what no command does.
    pub fn advise(&mut self, sentence: impl AsRef<str>) {
        self.advice.push(one_line(sentence.as_ref()));
    }

    /// Adds a command. It should name its run, since a report may be read after later runs.
    pub fn offer(&mut self, arguments: impl AsRef<str>, effect: &'static str) {
        self.commands.push((format!("gainsay {}", one_line(arguments.as_ref())), effect));
    }

    pub fn terminal(&self) -> String {
        let width = self.commands.iter().map(|(command, _)| command.chars().count()).max();
        let width = width.unwrap_or(0);
        let advice = self.advice.iter().map(|sentence| format!("  {sentence}\n"));
        let commands = self
            .commands
            .iter()
            .map(|(command, effect)| format!("  {command:<width$}  {effect}\n"));
        format!("\n{BOLD}Next{BOLD:#}\n{}", advice.chain(commands).join(""))
    }

    /// A sentence for each step, with its command in backticks.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        let commands =
            self.commands.iter().map(|(command, effect)| format!("`{command}` {effect}."));
        self.advice.iter().cloned().chain(commands)
    }
}
