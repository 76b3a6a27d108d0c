//! One call to an API: requests and look-ups by turns, until the model answers.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

use super::cut::Sent;
use super::dialect::{Lookup, Reply, Stop, Tools, Turn};
use super::server::Setback;
use super::{Abilities, Api, tools};
use crate::domain::digest;
use crate::model::fault::{Cause, Fault, set_context};
use crate::model::meter::Hold;
use crate::model::settings::Room;
use crate::model::strict::strict;
use crate::model::{Call, ModelError};

const MAX_LOOKUP_TURNS: usize = 12;
/// Of one request, the first included.
const MAX_ATTEMPTS: u32 = 4;
const MAX_WAIT: Duration = Duration::from_secs(120);
/// With less room than this, a look-up would show nothing of use.
const SMALLEST_LOOKUP_BYTES: usize = 4000;
/// Under a cap the output limit is lowered to what is affordable, but no further than this.
const SMALLEST_OUTPUT_TOKENS: u64 = 2000;
/// What a provider adds to a prompt, such as its own words on tools.
const HIDDEN_TOKENS: u64 = 1000;

const NO_TOOLS: &str = "You cannot read more than this prompt holds.";
const ANSWER_NOW: &str = "Look nothing else up. Give your answer now, as one JSON object.";

/// A server's no, which the caller may yet get around.
type Refusal = (Fault, Cause);

pub struct Conversation<'a> {
    api: &'a Api,
    abilities: &'a Abilities,
    call: Call<'a>,
    messages: Vec<Value>,
    tools: Tools,
    schema: Value,
    cache_key: String,
    sent: Sent,
    /// The tokens of the conversation so far by the server's count, and the bytes of that request.
    counted: Option<(u64, usize)>,
    /// Waiting for the cap's leave does not use it up.
    time_left: Duration,
    has_begun: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(api: &'a Api, abilities: &'a Abilities, call: Call<'a>) -> Self {
        let request = call.request;
        let size = request.prompt(tools::ACCESS).len() + tools::described().to_string().len();
        let has_tools = abilities.tools && free_bytes(api.room, size) >= SMALLEST_LOOKUP_BYTES;
        if !has_tools {
            let why = if abilities.tools { "has no room for look-ups" } else { "takes no tools" };
            (call.warn)(format!("{} {why}, so it read nothing but its prompts", api.profile.name));
        }
        let prefix = request.prefix(if has_tools { tools::ACCESS } else { NO_TOOLS });
        let mut sent = Sent::default();
        sent.add(&prefix);
        sent.add(&request.task);
        Self {
            messages: abilities.route.dialect.opening(&prefix, &request.task),
            tools: if has_tools { Tools::Offered } else { Tools::None },
            schema: strict(&request.schema),
            cache_key: digest([&prefix])[..32].to_owned(),
            counted: None,
            time_left: call.time,
            has_begun: false,
            api,
            abilities,
            call,
            sent,
        }
    }

    pub async fn run(mut self) -> Result<Result<String, Refusal>, ModelError> {
        let dialect = self.abilities.route.dialect;
        let mut turn = 0;
        loop {
            turn += 1;
            let reply = match self.exchange().await? {
                Ok(reply) => reply,
                Err(refusal) => return Ok(Err(refusal)),
            };
            (self.call.warmed)();
            let is_final = reply.lookups.is_empty() && (self.call.is_answer)(&reply.text);
            // A model that was free of the schema while it had tools is now held to it.
            let can_do_better =
                !reply.lookups.is_empty() || self.abilities.schema && !self.is_held();
            if self.tools != Tools::Offered || is_final || !can_do_better {
                return Ok(Ok(reply.text));
            }

            self.messages.extend(reply.echo);
            if reply.lookups.is_empty() {
                self.tools = Tools::Withdrawn;
                self.messages.push(dialect.user(ANSWER_NOW));
            } else {
                self.look_up(&reply.lookups, turn == MAX_LOOKUP_TURNS).await?;
            }
        }
    }

    /// Adds what the model asked for, and withdraws its tools when its turns or its room run out.
    async fn look_up(&mut self, lookups: &[Lookup], is_last: bool) -> Result<(), ModelError> {
        let room = free_bytes(self.api.room, self.size());
        let mut results = tools::look_up(&self.call.workspace.snapshot, lookups, room).await?;
        results.iter().for_each(|result| self.sent.add(result));
        let shown: usize = results.iter().map(String::len).sum();
        if is_last || room < shown + SMALLEST_LOOKUP_BYTES {
            self.tools = Tools::Withdrawn;
            // Some servers take no message from the user right after a tool's.
            results.iter_mut().rev().take(1).for_each(|last| last.extend(["\n", ANSWER_NOW]));
        }
        let results = lookups.iter().zip(results).collect();
        self.messages.extend(self.abilities.route.dialect.results(results));
        Ok(())
    }

    /// Whether the next answer is held to the schema.
    fn is_held(&self) -> bool {
        let Abilities { schema, route, .. } = self.abilities;
        *schema && (self.tools != Tools::Offered || route.mixes_tools_and_schema)
    }

    /// About how many bytes of the context are taken.
    fn size(&self) -> usize {
        let counted =
            self.counted.map_or(0, |(tokens, _)| tokens.saturating_mul(Room::BYTES_PER_TOKEN));
        self.sent.bytes.max(counted.try_into().unwrap_or(usize::MAX))
    }

    fn body(&self, output_limit: u64) -> Value {
        self.abilities.route.dialect.body(&Turn {
            model: &self.api.model,
            messages: &self.messages,
            tools: self.tools,
            schema: self.is_held().then_some(&self.schema),
            context: self.api.room.context,
            output_limit,
            cache_key: &self.cache_key,
        })
    }

    /// Holds the most that the next request can cost, and returns the output limit that this allows.
    async fn reserve(&self, request_bytes: usize) -> Result<(Hold<'a>, u64), ModelError> {
        let Api { profile, room, .. } = self.api;
        // No token is shorter than a byte.
        let (known, known_bytes) = self.counted.unwrap_or((0, 0));
        let tokens =
            known.saturating_add(request_bytes.saturating_sub(known_bytes) as u64 + HIDDEN_TOKENS);
        let input = profile.price.map_or(0.0, |price| price.of_input_at_most(tokens));
        let output = |tokens| profile.price.map_or(0.0, |price| price.of_output(tokens));
        let least = input + output(room.output.min(SMALLEST_OUTPUT_TOKENS));
        let most = input + output(room.output);
        let hold = self.call.meter.hold(least, most).await;
        let hold = hold.ok_or(ModelError::Capped { began: self.has_begun })?;
        let short = hold.allowance().filter(|&usd| usd < most);
        Ok((hold, short.map_or(room.output, |usd| ((usd - input) / output(1)) as u64)))
    }

    /// Sends the conversation, and again after a setback that waiting can mend.
    async fn exchange(&mut self) -> Result<Result<Reply, Refusal>, ModelError> {
        let (Api { server, profile, room, .. }, route) = (self.api, &self.abilities.route);
        let (name, origin) = (&profile.name, server.origin());
        let request_bytes = self.body(room.output).to_string().len();
        let mut attempt = 0;
        loop {
            attempt += 1;
            let (hold, output_limit) = self.reserve(request_bytes).await?;
            let (body, started) = (self.body(output_limit), Instant::now());
            self.has_begun = true;
            let sending = server.send(route.url.clone(), route.dialect.headers(), Some(&body));
            let sent = timeout(self.time_left, sending).await.map_err(|_| {
                let seconds = self.call.time.as_secs();
                ModelError::Failed(format!("{name} timed out after {seconds} s; raise --timeout"))
            })?;
            self.time_left = self.time_left.saturating_sub(started.elapsed());

            let (mut fault, cause, asked) = match sent {
                Ok(body) => return self.accept(&body, hold, output_limit, request_bytes).map(Ok),
                Err(Setback::Refused { fault, cause, wait }) => {
                    hold.release();
                    (fault, cause, wait)
                }
                Err(Setback::Unreachable(why)) => {
                    hold.release();
                    if attempt > 1 {
                        return Err(unreachable(&origin, &why));
                    }
                    (Fault::new(None, &format!("cannot reach {origin}: {why}")), Cause::Busy, None)
                }
                Err(Setback::Broken(why)) => {
                    drop(hold);
                    (Fault::new(None, &format!("lost {origin}: {why}")), Cause::Busy, None)
                }
            };
            let wait = asked.unwrap_or(Duration::from_millis(500 << attempt));
            let is_too_long = wait > MAX_WAIT.min(self.time_left);
            if is_too_long && asked.is_some() {
                fault.message += &format!(" (it asks for a wait of {} s)", wait.as_secs());
            }
            if is_too_long || cause != Cause::Busy || attempt == MAX_ATTEMPTS {
                return Ok(Err((fault, cause)));
            }
            self.time_left -= wait;
            sleep(wait).await;
        }
    }

    /// Pays for a reply, and returns it if it is whole and the whole prompt was read.
    fn accept(
        &mut self,
        body: &Value,
        hold: Hold,
        output_limit: u64,
        request_bytes: usize,
    ) -> Result<Reply, ModelError> {
        let (Api { profile, room, server, .. }, route) = (self.api, &self.abilities.route);
        let name = &profile.name;
        let reply = route.dialect.reply(body).ok_or_else(|| {
            let origin = server.origin();
            ModelError::Failed(format!(
                "{origin} is not the API of {name}; check --base-url. It sent: {body}"
            ))
        })?;
        hold.settle(reply.spent.priced(profile.price.as_ref()));

        let input = reply.spent.input_tokens;
        if let Some(counted) = input.filter(|&it| route.may_cut && self.sent.was_cut_to(it)) {
            return Err(ModelError::Failed(format!(
                "the server of {name} cut the prompt to {counted} tokens; {}",
                set_context(name)
            )));
        }
        self.counted = input.map(|tokens| {
            (tokens.saturating_add(reply.spent.output_tokens.unwrap_or(0)), request_bytes)
        });
        match &reply.stop {
            Stop::Done => Ok(reply),
            Stop::OutputLimit if output_limit < room.output => {
                Err(ModelError::Capped { began: true })
            }
            Stop::OutputLimit => {
                let text = reply.text.trim_start();
                let thinking =
                    text.is_empty() || text.starts_with("<think") && !text.contains("</think");
                let on = if thinking { "on reasoning" } else { "before its answer was whole" };
                Err(ModelError::Failed(format!(
                    "{name} used up its output limit of {output_limit} tokens {on}; \
                     raise \"{name}\" under [output-limit]"
                )))
            }
            Stop::Other(why) => Err(ModelError::Failed(format!("{name} stopped early: {why}"))),
        }
    }
}

/// What a prompt of `used` bytes leaves of the room for input.
fn free_bytes(room: Room, used: usize) -> usize {
    let bytes = (room.context - room.output).saturating_mul(Room::BYTES_PER_TOKEN);
    usize::try_from(bytes).unwrap_or(usize::MAX).saturating_sub(used)
}

fn unreachable(origin: &str, why: &str) -> ModelError {
    let way_out = match why.contains("certificate") {
        true => "name the file of its certificate authority in SSL_CERT_FILE",
        false => "check that it is running, its address, and HTTPS_PROXY",
    };
    ModelError::Unusable(format!("cannot reach {origin}: {why}; {way_out}"))
}
