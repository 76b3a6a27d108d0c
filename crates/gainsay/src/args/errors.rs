//! Says in plain words what is wrong with the value of a flag, and where the value came from.

use std::any::TypeId;
use std::num::{IntErrorKind, NonZeroU8, NonZeroU32, NonZeroU64, NonZeroUsize, ParseIntError};
use std::str::FromStr;

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, Command};

/// Gives every flag that takes a whole number a parser whose errors name no Rust type.
pub fn with_plain_numbers(command: Command) -> Command {
    let parsers: [fn(Arg) -> Arg; 7] = [
        plain::<NonZeroU8>,
        plain::<NonZeroU32>,
        plain::<NonZeroU64>,
        plain::<NonZeroUsize>,
        plain::<u16>,
        plain::<u32>,
        plain::<usize>,
    ];
    command
        .mut_args(|arg| parsers.iter().fold(arg, |arg, plain| plain(arg)))
        .mut_subcommands(with_plain_numbers)
}

/// Replaces the parser of a flag, if its value is a `T`.
fn plain<T: FromStr<Err = ParseIntError> + Clone + Send + Sync + 'static>(arg: Arg) -> Arg {
    if arg.get_value_parser().type_id() != TypeId::of::<T>() {
        return arg;
    }
    let parse = |text: &str| {
        text.trim().parse::<T>().map_err(|error| match error.kind() {
            IntErrorKind::PosOverflow => "that is too large",
            _ if "0".parse::<T>().is_ok() => "give a whole number, 0 or more",
            _ => "give a whole number, 1 or more",
        })
    };
    arg.value_parser(parse).allow_negative_numbers(true)
}

/// Clap blames the flag for a variable's bad value, although nobody typed that flag.
pub fn naming_the_variable(mut error: clap::Error) -> clap::Error {
    let (Some(ContextValue::String(flag)), Some(ContextValue::String(value))) =
        (error.get(ContextKind::InvalidArg), error.get(ContextKind::InvalidValue))
    else {
        return error;
    };
    let name = flag.trim_start_matches('-').split(' ').next().unwrap_or_default();
    let variable = format!("GAINSAY_{}", name.replace('-', "_").to_uppercase());
    if std::env::var(&variable).is_ok_and(|set| set == *value && !set.is_empty()) {
        error.insert(ContextKind::InvalidArg, ContextValue::String(variable));
    }
    error
}
