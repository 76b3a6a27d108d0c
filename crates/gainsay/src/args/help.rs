//! What the help says beyond the flags: examples and exit codes.

use clap::{Arg, Command};

const START: &str = "\
Examples:
  gainsay demo             a small review that needs no model or key
  gainsay doctor           which models and which sandbox there are
  gainsay init             get this project's tests running in the sandbox
  gainsay review           review all that is not yet on the default branch
  gainsay review --help    every flag of one command";

/// What follows the flags of each command.
const ENDINGS: &[(&str, &str)] = &[
    (
        "review",
        "\
Examples:
  gainsay review                  the branch's commits, and the uncommitted work
  gainsay review --staged         what you are about to commit
  gainsay review 12 --dry-run     what a review of pull request 12 would cost

Exit codes:
  0 ready    1 a finding blocks    2 unusable input    3 incomplete
  4 a disputed finding needs a person    5 waiting for `gainsay answer`",
    ),
    (
        "check",
        "\
Examples:
  gainsay check                   the branch's commits, and the uncommitted work
  gainsay check --base origin/main --format sarif

Exit codes:
  0 every check ran and passed    1 a finding blocks    2 unusable input
  3 a check gave no answer    4 a test was rewritten, and a person must decide",
    ),
    (
        "init",
        "\
Examples:
  gainsay init                            detect, try, and ask a model if that fails
  gainsay init --test-command ./run-tests try this command

Exit codes:
  0 the tests run    2 unusable input    3 they do not    5 waiting for `gainsay answer`",
    ),
    (
        "prove",
        "\
Examples:
  gainsay review 12 --prove-later --json-out review.json        with the key; no code runs
  gainsay prove 12 --from review.json --json-out proofs.json    with no key
  gainsay post --from review.json --proofs proofs.json --to 12

Exit codes:
  0 ready    1 a finding blocks    2 unusable input    3 incomplete    4 a person must decide",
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
  0 approved    1 changes requested    2 unusable input    3 something is out of reach
  4 it needs a person    5 waiting for `gainsay answer`",
    ),
    (
        "fix",
        "\
Examples:
  gainsay fix                        the latest review's findings, in one commit
  gainsay fix F1 --patch-out f.patch one finding, as a patch
  gainsay fix --until-clean          fix, review afresh, and repeat

Exit codes:
  0 all is fixed    2 unusable input    3 stopped by a limit, or no model was found
  4 something is not fixed or not applied    5 waiting for `gainsay answer`",
    ),
    (
        "eval",
        "\
Examples:
  gainsay eval mine > ../cases.jsonl
  gainsay eval ../cases.jsonl --clones .. --json-out normal.json

Exit codes:
  0 every review is complete    2 unusable input    3 one is not    5 waiting for `gainsay eval answer`",
    ),
    (
        "reply",
        "\
Examples:
  gainsay reply F2 \"checkout() rejects an empty cart before this\"
  gainsay reply F1 \"which callers does this affect?\"

It exits as the review now would.",
    ),
    (
        "show",
        "\
Examples:
  gainsay show F1                 the latest run's first finding, with its proof
  gainsay show --format markdown  the latest report again, in another form",
    ),
    (
        "try",
        "\
It reads {files, command} as JSON on standard input, and prints each side's exit and output.

Examples:
  echo '{\"command\": \"./price 50\"}' | gainsay try cd39c73a36 reader-review-83fabe2973e9

Exit codes:
  0 it ran, whatever came of it    2 it was refused, or no try is left",
    ),
    (
        "recheck",
        "\
Exit codes:
  0 all are fixed    1 one still fails    2 unusable input    3 it cannot tell",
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
    for &(name, ending) in ENDINGS {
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
