//! The messages of a debate, in order.

use super::answers::Id;
use super::recommendation::Message;
use crate::base::error::Result;
use crate::base::text::{clip, squeeze};
use crate::engine::Engine;

const LINE_BYTES: usize = 130;

#[derive(Default)]
pub struct Transcript {
    pub messages: Vec<Message>,
    /// The round that is under way, or the last one. It is 0 before the first.
    pub round: u32,
}

impl Transcript {
    /// Numbers these messages, and shows the user those that no earlier attempt has shown.
    pub fn add(&mut self, engine: &Engine, messages: Vec<Message>) -> Result<()> {
        for message in messages {
            let id = self.messages.len() as u32 + 1;
            let message = Message { id, round: self.round, ..message };
            if engine.remember(&announced_key(id), &true)? {
                let line = format!("{}: {}", message.heading(), squeeze(&message.gist));
                engine.notify(clip(&line, LINE_BYTES).into_owned());
            }
            self.messages.push(message);
        }
        Ok(())
    }

    /// The debater's message with this id.
    pub fn argument(&self, Id(id): Id) -> Option<&Message> {
        self.messages.get((id as usize).checked_sub(1)?).filter(|it| it.is_argument())
    }

    /// Whether any of these ids is that of a debater's message.
    pub fn has_argument(&self, ids: &[Id]) -> bool {
        ids.iter().any(|&id| self.argument(id).is_some())
    }
}

/// The journal's key that says that the user has been shown a message.
pub fn announced_key(message: u32) -> String {
    format!("told-{message}")
}
