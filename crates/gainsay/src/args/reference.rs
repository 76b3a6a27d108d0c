//! Writes `docs/commands.md` from the help text, and checks that the two agree.

use std::collections::HashMap;
use std::{env, fs};

use clap::{Arg, Command};

use super::Cli;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
const REGENERATE: &str = "GAINSAY_BLESS=1 cargo test --bin gainsay reference";

#[test]
fn command_reference_is_the_help_text() {
    let page = page();
    if env::var_os("GAINSAY_BLESS").is_some() {
        fs::write(PAGE, &page).unwrap();
    }
    let is_current = fs::read_to_string(PAGE).is_ok_and(|written| written == page);
    assert!(is_current, "docs/commands.md is out of date; run `{REGENERATE}`");
}

fn page() -> String {
    let mut root = Cli::definition();
    root.build();
    let commands = leaves(&root);
    let mut page = format!(
        "# Commands\n\n<!-- Written from the help text by `{REGENERATE}`. -->\n\n\
         | Command | Does |\n|---|---|\n"
    );
    for command in &commands {
        page += &format!("| {} | {} |\n", link(command), cell(&command.get_about().unwrap()));
    }
    page += "\nEvery command takes `--help`, and:\n\n";
    page += &table(root.get_arguments().filter(|arg| arg.is_global_set()));
    let mut first_with = HashMap::new();
    page.extend(commands.into_iter().map(|command| section(command, &mut first_with)));
    page
}

/// The commands that do something, and do not only hold others.
fn leaves(command: &Command) -> Vec<&Command> {
    let mut inner: Vec<_> =
        command.get_subcommands().filter(|inner| inner.get_name() != "help").collect();
    inner.sort_by_key(|inner| inner.get_display_order());
    let does_something = inner.is_empty() || command.get_positionals().next().is_some();
    does_something
        .then_some(command)
        .into_iter()
        .chain(inner.into_iter().flat_map(leaves))
        .collect()
}

/// `first_with` has a link for each table so far, so that shared flags are listed once.
fn section(command: &Command, first_with: &mut HashMap<String, String>) -> String {
    let about = command.get_long_about().or(command.get_about()).unwrap();
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
    let ending = command.get_after_help().map_or(String::new(), |text| format!("\n\n{text}"));
    let mut text = format!("\n## {}\n\n{about}\n\n```text\n{usage}{ending}\n```\n", name(command));

    let mut args: Vec<_> = command.get_arguments().collect();
    args.retain(|arg| !arg.is_hide_set() && !arg.is_global_set() && arg.get_id() != "help");
    args.sort_by_key(|arg| (!arg.is_positional()).then(|| arg.get_display_order()));
    while let Some(heading) = args.first().map(|arg| arg.get_help_heading()) {
        let table = table(args.extract_if(.., |arg| arg.get_help_heading() == heading));
        text += &match (heading, first_with.get(&table)) {
            (Some(heading), Some(first)) => format!("\n**{heading}:** as for {first}.\n"),
            (Some(heading), None) => format!("\n**{heading}:**\n\n{table}"),
            (None, _) => format!("\n{table}"),
        };
        first_with.entry(table).or_insert(link(command));
    }
    text
}

fn table<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let rows = args.map(|arg| format!("| `{}` | {} |\n", spelling(arg), meaning(arg)));
    "| Argument | Meaning |\n|---|---|\n".to_owned() + &String::from_iter(rows)
}

fn spelling(arg: &Arg) -> String {
    let short = arg.get_long().and(arg.get_short()).map(|short| format!("-{short}, "));
    format!("{}{arg}", short.unwrap_or_default())
}

fn meaning(arg: &Arg) -> String {
    let help = arg.get_long_help().or(arg.get_help());
    let mut text = cell(help.unwrap_or_else(|| panic!("{arg} has no help")));
    let (mut values, mut defaults) = (Vec::new(), Vec::new());
    if arg.get_action().takes_values() && !arg.is_hide_possible_values_set() {
        values.extend(arg.get_possible_values().iter().map(|value| value.get_name().to_owned()));
        defaults.extend(arg.get_default_values().iter().map(|value| value.display().to_string()));
    }
    let variable = Vec::from_iter(arg.get_env().map(|value| value.display().to_string()));
    let aliases = arg.get_visible_aliases().into_iter().flatten().map(|alias| format!("--{alias}"));
    for (label, items) in
        [("default", defaults), ("env", variable), ("values", values), ("alias", aliases.collect())]
    {
        if !items.is_empty() {
            text += &format!(" [{label}: {}]", items.join(", "));
        }
    }
    text
}

fn cell(text: &impl ToString) -> String {
    let escaped = text.to_string().replace('|', r"\|").replace('<', r"\<");
    escaped.replace("\n\n", "<br>")
}

fn name(command: &Command) -> &str {
    command.get_bin_name().unwrap().trim_start_matches("gainsay ")
}

fn link(command: &Command) -> String {
    format!("[`{}`](#{})", name(command), name(command).replace(' ', "-"))
}
