//! `gainsay schema`.

use clap::CommandFactory;
use gainsay_core::Result;
use gainsay_core::program::Schema;

use crate::args::Cli;
use crate::exit::Exit;
use crate::output::print_json;

pub fn schema(schema: Schema) -> Result<Exit> {
    let mut json = schema.to_json();
    if schema == Schema::Settings {
        // A setting has its flag's name, and is described where the flag is.
        let cli = Cli::command();
        let review = cli.find_subcommand("review").expect("it is a command");
        for (name, help) in
            review.get_arguments().filter_map(|arg| arg.get_long().zip(arg.get_help()))
        {
            if let Some(setting) = json["properties"].get_mut(name) {
                setting["description"] = help.to_string().into();
            }
        }
    }
    print_json(&json).map(|()| Exit::Success)
}
