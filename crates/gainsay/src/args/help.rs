//! What the help says beyond the flags: examples and exit codes.

use clap::{Arg, Command};

const START: &str = "\
Examples:
  gainsay demo             a small review that needs no model or key
  gainsay doctor           which models and which sandbox there are
  gainsay review           all that is not yet on the default branch
  gainsay review --help    every flag of one command";

/// What follows the flags of each command.
const ENDINGS: [(&str, &str); 9] = [
    (
        "review",
        "\
Examples:
  gainsay review                  the branch's commits, and the uncommitted work
  gainsay review --staged         what you are about to commit
  gainsay review 12 --dry-run     what a review of pull request 12 would cost
  gainsay review --model none     only the tests and the other checks

Exit codes:
  0 ready    1 a finding blocks    2 unusable input    3 incomplete
  4 a disputed finding needs a person    5 waiting for `gainsay answer`",
    ),
    (
        "council",
        "\
Examples:
  gainsay council --motion \"Merge this change\" --base main
  gainsay council --motion-file decision.md --roles UX,ARCH:COST

Exit codes:
  0 any recommendation    2 unusable input    3 incomplete    5 waiting for `gainsay answer`",
    ),
    (
        "verify",
        "\
Examples:
  gainsay verify --ticket ticket.md --report done.md
  gainsay verify topic --claims claims.toml

Exit codes:
  0 approved    1 changes requested    2 unusable input    3 blocked
  4 it needs a person    5 waiting for `gainsay answer`",
    ),
    (
        "fix",
        "\
Examples:
  gainsay fix                        all that stand in the latest run, in one commit
  gainsay fix F1 --patch-out f.patch one finding, as a patch
  gainsay fix --until-clean          fix, review afresh, and repeat

Exit codes:
  0 all is delivered    2 unusable input    3 stopped by a cap, or for want of a model
  4 escalated, not applied, or a blocking finding is left    5 waiting for `gainsay answer`",
    ),
    (
        "eval",
        "\
Examples:
  gainsay eval mine > ../cases.jsonl
  gainsay eval ../cases.jsonl --clones .. --json-out normal.json

Exit codes:
  0 every review is whole    2 unusable input    3 one is not    5 waiting for `gainsay eval answer`",
    ),
    (
        "show",
        "\
Examples:
  gainsay show F1                 the latest run's first finding, with its proof
  gainsay show --format markdown  the latest report again, in another form",
    ),
    (
        "recheck",
        "\
Exit codes:
  0 all are fixed    1 one still fails    2 unusable input    3 one could not be run",
    ),
    (
        "mcp",
        "\
Examples:
  claude mcp add gainsay -- gainsay mcp       the agent itself is the model
  gainsay -C ~/shop mcp --model codex         another repository, and another model",
    ),
    (
        "completions",
        "\
Examples:
  gainsay completions bash > ~/.local/share/bash-completion/completions/gainsay
  gainsay completions zsh > ~/.zfunc/_gainsay       with ~/.zfunc in your fpath
  gainsay completions fish > ~/.config/fish/completions/gainsay.fish",
    ),
];

/// What these commands print is no report, so it has only two forms.
const WITHOUT_REPORT: [&str; 5] = ["runs", "recheck", "post", "personas", "doctor"];

pub fn complete(mut root: Command) -> Command {
    for (name, ending) in ENDINGS {
        root = root.mut_subcommand(name, |command| command.after_help(ending));
    }
    for name in WITHOUT_REPORT {
        let two_forms = |arg: Arg| {
            arg.help("The form of standard output: terminal or json [default: terminal]")
                .hide_possible_values(true)
        };
        root = root.mut_subcommand(name, |command| command.mut_arg("format", two_forms));
    }
    let host_first = |arg: Arg| {
        arg.help(
            "The model, as for a review [default: host, the client itself] [env: GAINSAY_MODEL]",
        )
        .long_help(None)
    };
    root.mut_subcommand("mcp", |command| command.mut_arg("model", host_first))
        .mut_subcommands(|command| command.mut_args(|arg| arg.hide_env_values(true)))
        .after_help(START)
}
