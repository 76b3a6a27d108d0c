//! One call to an API: requests and look-ups by turns, until the model answers.

mod send;

use std::time::Duration;

use serde_json::Value;

use super::capabilities::{Capabilities, Feature};
use super::dialect::{Lookup, StopReason, ToolState};
use super::truncation::PromptSize;
use super::{ApiModel, tools};
use crate::base::digest;
use crate::model::context_size::ContextSize;
use crate::model::strict::strict;
use crate::model::tries::MOST_TRIES;
use crate::model::{Call, ModelError};

const MAX_LOOKUP_TURNS: u32 = 12;
/// With less room than this, a look-up would show nothing of use.
const SMALLEST_LOOKUP_BYTES: usize = 4000;

const NO_TOOLS: &str = "You cannot read more than this prompt holds.";
const ANSWER_NOW: &str = "Look nothing else up. Give your answer now, as one JSON object.";
const CALL_AGAIN: &str = "That call could not be made. Call one of your tools again, or answer.";

pub struct Conversation<'a> {
    api: &'a ApiModel,
    capabilities: Capabilities,
    call: Call<'a>,
    messages: Vec<Value>,
    tools: ToolState,
    described: Vec<Value>,
    schema: Value,
    cache_key: String,
    prompt_size: PromptSize,
    /// The tokens of the conversation so far by the server's count, and the bytes of that request.
    counted: Option<(u64, usize)>,
    /// Time spent waiting for a reservation is not counted.
    time_left: Duration,
    has_begun: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(api: &'a ApiModel, capabilities: Capabilities, call: Call<'a>) -> Self {
        let request = call.request;
        let (access, described) = (tools::access(&call), tools::described(&call));
        let size = request.prompt(&access).len() + Value::from(&*described).to_string().len();
        let takes_tools = capabilities.has(Feature::Tools);
        let has_tools = takes_tools && free_bytes(api.context_size, size) >= SMALLEST_LOOKUP_BYTES;
        if !has_tools {
            let why = if takes_tools { "has no room for look-ups" } else { "takes no tools" };
            (call.warn)(format!("{} {why}, so it read nothing but its prompts", api.profile.name));
        }
        let prefix = request.prefix(if has_tools { &access } else { NO_TOOLS });
        let mut prompt_size = PromptSize::default();
        prompt_size.add(&prefix);
        prompt_size.add(&request.task);
        Self {
            messages: capabilities.route.dialect.opening(&prefix, &request.task),
            tools: if has_tools { ToolState::Offered } else { ToolState::None },
            schema: strict(&request.schema),
            cache_key: digest([&prefix])[..32].to_owned(),
            counted: None,
            time_left: call.time,
            has_begun: false,
            api,
            described,
            capabilities,
            call,
            prompt_size,
        }
    }

    pub async fn run(mut self) -> Result<String, ModelError> {
        let mut turn = 0;
        loop {
            turn += 1;
            let reply = self.next_reply().await?;
            (self.call.prefix_cached)();
            let calls_tools =
                !reply.lookups.is_empty() || matches!(reply.stop, StopReason::BadCall);
            let may_call = self.tools == ToolState::Offered;
            // If the schema could not be sent beside the tools, a last request can send it.
            let can_add_schema = may_call
                && self.capabilities.has(Feature::Schema)
                && !sends_schema(&self.capabilities, self.tools);
            let may_end = !(calls_tools && may_call);
            let can_do_better = can_add_schema || calls_tools && self.tools != ToolState::None;
            if may_end && (!can_do_better || (self.call.is_answer)(&reply.text)) {
                return Ok(reply.text);
            }

            self.messages.extend(reply.echo);
            let is_last = turn >= MAX_LOOKUP_TURNS + self.call.tries.map_or(0, |_| MOST_TRIES);
            match self.tools {
                ToolState::Offered if !reply.lookups.is_empty() => {
                    self.look_up(&reply.lookups, is_last).await?
                }
                ToolState::Offered if calls_tools && !is_last => self.tell(&[], CALL_AGAIN),
                ToolState::Offered => {
                    self.tools = ToolState::Withdrawn;
                    self.tell(&[], ANSWER_NOW);
                }
                ToolState::Withdrawn => {
                    self.tools = ToolState::Forbidden;
                    self.tell(&reply.lookups, ANSWER_NOW);
                }
                ToolState::Forbidden | ToolState::None => {
                    let name = &self.api.profile.name;
                    let why = "it called a tool where it had to answer";
                    return Err(ModelError::Failed(format!("{name} gave no answer: {why}")));
                }
            }
        }
    }

    /// Says something to the model: as the result of each of its calls, if it made any.
    fn tell(&mut self, lookups: &[Lookup], text: &str) {
        let dialect = self.capabilities.route.dialect;
        if lookups.is_empty() {
            self.messages.push(dialect.user(text));
        } else {
            let results = lookups.iter().map(|lookup| (lookup, text.to_owned()));
            self.messages.extend(dialect.results(results.collect()));
        }
    }

    /// Adds what the model asked for, and withdraws its tools when its turns or its room run out.
    async fn look_up(&mut self, lookups: &[Lookup], is_last: bool) -> Result<(), ModelError> {
        let free = free_bytes(self.api.context_size, self.size());
        let mut results = tools::look_up(self.call, lookups, free).await?;
        results.iter().for_each(|result| self.prompt_size.add(result));
        let shown: usize = results.iter().map(String::len).sum();
        if is_last || free < shown + SMALLEST_LOOKUP_BYTES {
            self.tools = ToolState::Withdrawn;
            // Some servers take no message from the user right after a tool's.
            if let Some(last) = results.last_mut() {
                last.extend(["\n", ANSWER_NOW]);
            }
        }
        let results = lookups.iter().zip(results).collect();
        self.messages.extend(self.capabilities.route.dialect.results(results));
        Ok(())
    }

    /// About how many bytes of the context are taken.
    fn size(&self) -> usize {
        let counted = self
            .counted
            .map_or(0, |(tokens, _)| tokens.saturating_mul(ContextSize::BYTES_PER_TOKEN));
        self.prompt_size.bytes.max(counted.try_into().unwrap_or(usize::MAX))
    }
}

/// Whether the next request sends the schema.
fn sends_schema(capabilities: &Capabilities, tools: ToolState) -> bool {
    let mixes =
        capabilities.route.mixes_tools_and_schema && capabilities.has(Feature::SchemaBesideTools);
    capabilities.has(Feature::Schema) && (tools != ToolState::Offered || mixes)
}

/// What a prompt of `used` bytes leaves of the room for input.
fn free_bytes(context_size: ContextSize, used: usize) -> usize {
    let bytes =
        (context_size.context - context_size.output).saturating_mul(ContextSize::BYTES_PER_TOKEN);
    usize::try_from(bytes).unwrap_or(usize::MAX).saturating_sub(used)
}
