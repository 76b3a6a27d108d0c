//! The flags of `gainsay demo`, `doctor` and `init`, which try an installation out.

use clap::Args;

use super::{FormatArgs, SandboxArgs, SettingArgs};

#[derive(Args)]
pub struct DemoArgs {
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    #[command(flatten)]
    pub output: FormatArgs,
}

#[derive(Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub output: FormatArgs,
}

#[derive(Args)]
pub struct InitArgs {
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub output: FormatArgs,
}
