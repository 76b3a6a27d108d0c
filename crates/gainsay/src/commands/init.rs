//! `gainsay init`.

use gainsay_core::{Result, program};

use super::review::conclude;
use crate::args::{InitArgs, OutputArgs};
use crate::context::Context;
use crate::exit::Exit;
use crate::{interruptible, progress};

pub async fn init(args: InitArgs, context: &Context) -> Result<Exit> {
    let (project, chosen) = (context.project()?, args.settings.into_settings(&context.environment));
    let run = program::init(&project, chosen, context.user_settings()?, progress::observer());
    conclude(interruptible(run).await, &OutputArgs::from(args.output), &project, context)
}
