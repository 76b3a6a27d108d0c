//! Gets one reply from a server: within the cap, with retries, and in a form that the server accepts.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

use super::{Conversation, sends_schema};
use crate::model::ModelError;
use crate::model::api::ApiModel;
use crate::model::api::capabilities::{Capabilities, Feature};
use crate::model::api::dialect::{ApiReply, RequestParts, StopReason, ToolState};
use crate::model::api::error_response::ErrorResponse;
use crate::model::api::server::SendError;
use crate::model::meter::Reservation;
use crate::model::provider_error::{ErrorCause, ProviderError, context_hint};

/// How often one request is sent at most.
const MAX_ATTEMPTS: u32 = 4;
const MAX_WAIT: Duration = Duration::from_secs(120);
/// Under a cap the output limit is lowered to what is affordable, but no further than this.
const SMALLEST_OUTPUT_TOKENS: u64 = 2000;
/// What a provider adds to a prompt, such as its own words on tools.
const HIDDEN_TOKENS: u64 = 1000;

impl<'a> Conversation<'a> {
    /// Sends the conversation, and again without whatever the server refuses.
    pub(super) async fn next_reply(&mut self) -> Result<ApiReply, ModelError> {
        let api = self.api;
        let mut has_narrowed = false;
        loop {
            let (error, cause) = match self.send_with_retries().await? {
                Ok(reply) => {
                    // Only now is it known that the refusal was understood.
                    if has_narrowed {
                        api.capabilities
                            .lock()
                            .expect("no holder panics")
                            .clone_from(&self.capabilities);
                    }
                    return Ok(reply);
                }
                Err(ErrorResponse { error, cause, .. }) => (error, cause),
            };
            if let Some(variable) = api.server.account_variable(&error) {
                let advice = format!("set {variable}");
                return Err(error.explain(ErrorCause::Login, &api.profile.name, &advice));
            }
            let explain = || error.explain(cause, &api.profile.name, &api.server.login());
            let narrowed = self.narrowed(&error, cause).ok_or_else(explain)?;
            has_narrowed = true;
            // The prompt speaks of the tools, and the messages are in the route's dialect.
            if narrowed.route.url != self.capabilities.route.url
                || narrowed.has(Feature::Tools) != self.capabilities.has(Feature::Tools)
            {
                let Self { call, time_left, has_begun, .. } = *self;
                *self = Self { time_left, has_begun, ..Self::new(api, narrowed, call) };
            } else {
                self.capabilities = narrowed;
            }
        }
    }

    /// The first way around a refusal that would change the request.
    fn narrowed(&self, error: &ProviderError, cause: ErrorCause) -> Option<Capabilities> {
        let (ApiModel { provider, server, model, .. }, had) = (self.api, &self.capabilities);
        let is_about_the_request = match cause {
            ErrorCause::Other | ErrorCause::NoSuchModel => true,
            // Local servers answer a request that they cannot handle with these.
            ErrorCause::Busy => matches!(error.status, Some(500 | 501)),
            _ => false,
        };
        if !is_about_the_request {
            return None;
        }
        if let Some(route) =
            provider.other_route(server, error).filter(|route| route.url != had.route.url)
        {
            return Some(Capabilities::new(route, had.output_limit));
        }
        let refused = self.body(had, had.output_limit);
        let differs = |other: &Capabilities| self.body(other, other.output_limit) != refused;
        had.narrowed(error, model).into_iter().find(differs)
    }

    fn body(&self, capabilities: &Capabilities, output_limit: u64) -> Value {
        let shows_tools = capabilities.has(Feature::Tools)
            && (self.tools == ToolState::Offered || capabilities.has(Feature::WithdrawnTools));
        capabilities.route.dialect.body(&RequestParts {
            model: &self.api.model,
            messages: &self.messages,
            tools: if shows_tools { self.tools } else { ToolState::None },
            described: &self.described,
            schema: sends_schema(capabilities, self.tools).then_some(&self.schema),
            capabilities,
            context: self.api.context_size.context,
            output_limit,
            cache_key: &self.cache_key,
        })
    }

    /// Reserves the most that the next request can cost, and returns the output limit that this allows.
    async fn reserve_cost(
        &self,
        request_bytes: usize,
    ) -> Result<(Reservation<'a>, u64), ModelError> {
        let (profile, limit) = (&self.api.profile, self.capabilities.output_limit);
        // No token is shorter than a byte.
        let (known, known_bytes) = self.counted.unwrap_or((0, 0));
        let tokens =
            known.saturating_add(request_bytes.saturating_sub(known_bytes) as u64 + HIDDEN_TOKENS);
        let input = profile.price.map_or(0.0, |price| price.of_input_at_most(tokens));
        let output = |tokens| profile.price.map_or(0.0, |price| price.of_output(tokens));
        let least = input + output(limit.min(SMALLEST_OUTPUT_TOKENS));
        let most = input + output(limit);
        let reservation = self.call.meter.reserve(least, most).await;
        let reservation = reservation.ok_or(ModelError::Capped { began: self.has_begun })?;
        let short = reservation.allowance().filter(|&usd| usd < most);
        Ok((reservation, short.map_or(limit, |usd| ((usd - input) / output(1)) as u64)))
    }

    /// Sends the conversation, and again if the server is busy or the connection fails.
    async fn send_with_retries(&mut self) -> Result<Result<ApiReply, ErrorResponse>, ModelError> {
        let ApiModel { server, profile, .. } = self.api;
        let (name, origin) = (&profile.name, server.origin());
        let request_bytes =
            self.body(&self.capabilities, self.capabilities.output_limit).to_string().len();
        let mut attempt = 0;
        loop {
            attempt += 1;
            let (reservation, output_limit) = self.reserve_cost(request_bytes).await?;
            let (body, started) = (self.body(&self.capabilities, output_limit), Instant::now());
            self.has_begun = true;
            let sending = server.ask(&self.capabilities.route, &body);
            let result = timeout(self.time_left, sending).await.map_err(|_| {
                let seconds = self.call.time.as_secs();
                ModelError::Failed(format!("{name} timed out after {seconds} s; raise --timeout"))
            })?;
            self.time_left = self.time_left.saturating_sub(started.elapsed());

            let mut response = match result {
                Ok(body) => {
                    return self.accept(&body, reservation, output_limit, request_bytes).map(Ok);
                }
                Err(SendError::Refused(response)) => response,
                Err(SendError::Unreachable(why)) if attempt > 1 => {
                    reservation.release();
                    return Err(unreachable_error(&origin, &why));
                }
                Err(SendError::Unreachable(why)) => {
                    connection_error(&format!("cannot reach {origin}: {why}"), false)
                }
                Err(SendError::Interrupted(why)) => {
                    connection_error(&format!("lost {origin}: {why}"), true)
                }
            };
            if response.had_begun {
                drop(reservation);
            } else {
                reservation.release();
            }
            let wait = response.wait.unwrap_or(Duration::from_millis(500 << attempt));
            let is_too_long = wait > MAX_WAIT.min(self.time_left);
            if is_too_long && response.wait.is_some() {
                response.error.message += &format!(" (it asks for a wait of {} s)", wait.as_secs());
            }
            if is_too_long || response.cause != ErrorCause::Busy || attempt == MAX_ATTEMPTS {
                return Ok(Err(response));
            }
            self.time_left -= wait;
            sleep(wait).await;
        }
    }

    /// Records the cost of a reply, and returns it if it is whole and the whole prompt was read.
    fn accept(
        &mut self,
        body: &Value,
        reservation: Reservation,
        output_limit: u64,
        request_bytes: usize,
    ) -> Result<ApiReply, ModelError> {
        let (ApiModel { profile, server, .. }, route) = (self.api, &self.capabilities.route);
        let name = &profile.name;
        let reply = route.dialect.reply(body).ok_or_else(|| {
            let origin = server.origin();
            ModelError::Failed(format!(
                "{origin} is not the API of {name}; check --base-url. It sent: {body}"
            ))
        })?;
        reservation.settle(reply.spent.priced(profile.price.as_ref()));

        let input = reply.spent.input_tokens;
        if let Some(counted) =
            input.filter(|&tokens| route.may_truncate && self.prompt_size.was_truncated_to(tokens))
        {
            return Err(ModelError::Failed(format!(
                "the server of {name} cut the prompt to {counted} tokens; {}",
                context_hint(name)
            )));
        }
        self.counted = input.map(|tokens| {
            (tokens.saturating_add(reply.spent.output_tokens.unwrap_or(0)), request_bytes)
        });
        match &reply.stop {
            StopReason::Done | StopReason::BadCall => Ok(reply),
            StopReason::OutputLimit if output_limit < self.capabilities.output_limit => {
                Err(ModelError::Capped { began: true })
            }
            StopReason::OutputLimit => {
                let text = reply.text.trim_start();
                let thinking =
                    text.is_empty() || text.starts_with("<think") && !text.contains("</think");
                let on = if thinking { "on reasoning" } else { "before its answer was whole" };
                Err(ModelError::Failed(format!(
                    "{name} used up its output limit of {output_limit} tokens {on}; \
                     raise \"{name}\" under [output-limit]"
                )))
            }
            StopReason::Other(why) => {
                Err(ModelError::Failed(format!("{name} stopped early and gave no answer: {why}")))
            }
        }
    }
}

/// A failure of the connection, which is retried like a busy server.
fn connection_error(message: &str, had_begun: bool) -> ErrorResponse {
    ErrorResponse {
        error: ProviderError::new(None, message),
        cause: ErrorCause::Busy,
        wait: None,
        had_begun,
    }
}

fn unreachable_error(origin: &str, why: &str) -> ModelError {
    let advice = if why.contains("certificate") {
        "name the file of its certificate authority in SSL_CERT_FILE"
    } else {
        "check that it is running, its address, and HTTPS_PROXY"
    };
    ModelError::Unusable(format!("cannot reach {origin}: {why}; {advice}"))
}
