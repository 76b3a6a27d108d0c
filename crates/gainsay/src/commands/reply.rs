//! `gainsay reply`.

use gainsay_core::Result;

use super::review::conclude;
use crate::args::ReplyArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::{interruptible, progress};

pub async fn reply(args: ReplyArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    let project = context.project()?;
    let mut chosen = args.limits.into_settings().over(args.sandbox.into_settings());
    (chosen.model, chosen.agent, chosen.base_url) = (args.model, args.agent, args.base_url);
    let run = args.run.as_deref();
    let answer = project.reply(run, &args.finding, &args.text, chosen, progress::observer());
    conclude(interruptible(answer).await, &args.output, &project, context)
}
