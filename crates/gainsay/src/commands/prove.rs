//! `gainsay prove`.

use gainsay_core::{Result, program};

use super::review::conclude;
use super::target::{self, ChosenTarget};
use crate::args::ProveArgs;
use crate::context::{Context, read_report};
use crate::exit::Exit;
use crate::{interruptible, progress};

pub async fn prove(args: ProveArgs, context: &Context) -> Result<Exit> {
    args.output.check()?;
    let json = read_report(&args.from)?;
    let ChosenTarget { project, target, path } = target::choose(args.scope, context).await?;
    let chosen = args
        .tests
        .into_settings()
        .over(args.gate.into_settings())
        .over(args.sandbox.into_settings());
    let defaults = context.user_settings()?;
    let proof = program::plan_proof(&project, &json, &target, path.as_deref(), chosen, defaults)?;
    let state = interruptible(proof.run(args.fresh, progress::observer())).await;
    conclude(state, &args.output, &project, context)
}
