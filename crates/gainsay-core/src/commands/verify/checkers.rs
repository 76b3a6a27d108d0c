//! Which files of a command judge the work, as against the code that it only exercises.

use itertools::Itertools;

use crate::base::paths;
use crate::base::text::words;
use crate::ecosystem;
use crate::ecosystem::code::{List, Programs, listed};

const SHELLS: &str = "bash dash sh zsh";
/// The shell's own commands that run a file.
const SHELL_INCLUDES: &str = ". source";
/// Flags of a shell whose argument is code.
const SHELL_CODE_FLAGS: &str = "-c -ec -lc";
/// Words after which the rest of the line is run.
const WRAPPERS: &str = "! do else env exec if run then time timeout";
const CHECKER_WORDS: &str = "audit check checker checks ci lint linter smoke validate verify";
const MAX_NESTING: usize = 3;

/// The paths that would be a checker's, if the repository has them.
///
/// `expects_output` is whether the claim itself says what the command has to print.
pub fn of(command: &str, expects_output: bool) -> Vec<String> {
    let found = within(command, expects_output, MAX_NESTING);
    found.iter().filter_map(|path| paths::confined(path)).unique().collect()
}

fn within(command: &str, expects_output: bool, nesting: usize) -> Vec<String> {
    let (mut folder, mut found) = (String::new(), Vec::new());
    for (words, is_piped) in simple_commands(command) {
        let words =
            words.iter().map(String::as_str).skip_while(|word| is_prefix(word)).collect_vec();
        let Some((&program, arguments)) = words.split_first() else { continue };
        if program_name(program) == "cd" {
            folder += &format!("{}/", arguments.first().unwrap_or(&"."));
        }
        let checkers = of_program(program, arguments, expects_output || is_piped, nesting);
        let paths = checkers.into_iter().chain(named_tests(arguments));
        found.extend(paths.map(|path| format!("{folder}{path}")));
    }
    found
}

/// `is_compared` is whether the program's output is compared with something else.
fn of_program(program: &str, arguments: &[&str], is_compared: bool, nesting: usize) -> Vec<String> {
    let name = program_name(program);
    let (mut started, mut checkers) = (Vec::new(), Programs::recipes_of(name));
    if !is_interpreter(name) {
        if program.contains('/') {
            started.push(program.to_owned());
        }
    } else if let Some(code) = value_of(arguments, is_code_flag) {
        if is_among(SHELLS, name) && nesting > 0 {
            checkers.extend(within(code, is_compared, nesting - 1));
        } else if !code.contains("assert") {
            // Code that asserts nothing itself leaves the judging to what it imports.
            let names = code.split(|c: char| c.is_whitespace() || "'\";(),".contains(c));
            checkers.extend(
                names.flat_map(Programs::files_named).filter(|path| is_named_a_checker(path)),
            );
        }
    } else if let Some(module) = value_of(arguments, is_module_flag) {
        started.extend(Programs::files_named(module));
        checkers.extend(Programs::recipes_of(module));
    } else if let Some(&file) =
        arguments.iter().find(|&&word| !word.starts_with('-') && word != "run")
    {
        started.push(file.to_owned());
    }
    // A program whose output is compared with something else is itself under test.
    started.retain(|path| !is_compared || is_named_a_checker(path));
    [started, checkers].concat()
}

/// The files of tests that some arguments may name.
fn named_tests(arguments: &[&str]) -> Vec<String> {
    arguments
        .iter()
        .flat_map(|argument| Programs::files_named(argument.split("::").next().unwrap_or(argument)))
        .filter(|path| ecosystem::is_test(path) && paths::is_source(path))
        .collect()
}

/// A program's name without its folder and its version.
fn program_name(program: &str) -> &str {
    let name = paths::file_name(program).trim_end_matches(|c: char| c.is_ascii_digit());
    name.strip_suffix("3.").unwrap_or(name)
}

/// The argument that follows the first flag of some kind.
fn value_of<'a>(arguments: &[&'a str], is_flag: fn(&str) -> bool) -> Option<&'a str> {
    arguments.windows(2).find(|pair| is_flag(pair[0])).map(|pair| pair[1])
}

/// Whether a word comes before the program: a wrapper, a variable or a time limit.
fn is_prefix(word: &str) -> bool {
    is_among(WRAPPERS, word)
        || is_listed(|programs| programs.wrappers, word)
        || word.contains('=')
        || word.parse::<u32>().is_ok()
}

fn is_interpreter(name: &str) -> bool {
    is_among(SHELLS, name)
        || is_among(SHELL_INCLUDES, name)
        || is_listed(|programs| programs.interpreters, name)
}

fn is_code_flag(word: &str) -> bool {
    is_among(SHELL_CODE_FLAGS, word) || is_listed(|programs| programs.code_flags, word)
}

fn is_module_flag(word: &str) -> bool {
    is_listed(|programs| programs.module_flags, word)
}

fn is_listed(list: fn(&Programs) -> List, word: &str) -> bool {
    listed(|code| list(&code.programs)).any(|member| member == word)
}

/// The words of each command in a line, and whether what it prints goes on to another.
fn simple_commands(line: &str) -> Vec<(Vec<String>, bool)> {
    let (mut commands, mut start, mut quote) = (Vec::new(), 0, None);
    let line = format!("{line}\n");
    for (at, c) in line.char_indices() {
        match (quote, c) {
            _ if line[..at].ends_with('\\') => {}
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '\'' | '"') => quote = Some(c),
            (None, '&') if line[..at].ends_with('>') => {}
            (None, ';' | '&' | '|' | '(' | ')' | '\n') => {
                let is_piped = c == '|' && !line[at + 1..].starts_with('|');
                commands.push((shell_words::split(&line[start..at]).unwrap_or_default(), is_piped));
                start = at + 1;
            }
            _ => {}
        }
    }
    commands
}

fn is_named_a_checker(path: &str) -> bool {
    ecosystem::is_test(path)
        || words(path).any(|word| is_among(CHECKER_WORDS, &word.to_lowercase()))
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|member| member == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDITED: &str = "orders.py orders.js tool check_links.py run.sh web/run.sh Makefile \
        tests/test_orders.py web/package.json";

    fn flagged(command: &str, expects_output: bool) -> String {
        of(command, expects_output).iter().filter(|path| is_among(EDITED, path)).join(" ")
    }

    #[test]
    fn code_under_test_is_no_checker() {
        for command in [
            "python -c 'from orders import *; assert total([]) == 0'",
            "python3 -c \"import orders; print(orders.total([]))\"",
            "node -e \"require('./orders.js').total([])\"",
            "sh -c 'python3.12 -c \"import orders\"'",
            "python - <<EOF\nimport orders\nEOF",
            "grep -q total orders.py && mypy orders.py",
            "python mine.py orders.py",
            "./tool --total 2>&1 | grep 0",
            "echo make",
        ] {
            assert_eq!(flagged(command, false), "", "{command}");
        }
        assert_eq!(flagged("python orders.py --total", true), "");
    }

    #[test]
    fn what_decides_the_result_is_a_checker() {
        for (command, checker) in [
            ("./tool docs || exit 1", "tool"),
            ("A=1 timeout 5 bash -x run.sh", "run.sh"),
            ("cd web && sh -c './run.sh; npm test'", "web/run.sh web/package.json"),
            ("uv run python3 -m check_links", "check_links.py"),
            ("python -c 'import check_links; check_links.main()'", "check_links.py"),
            ("pytest -q tests/test_orders.py::test_total", "tests/test_orders.py"),
            ("python -m unittest tests.test_orders", "tests/test_orders.py"),
            ("make test", "Makefile"),
        ] {
            assert_eq!(flagged(command, false), checker, "{command}");
        }
        assert_eq!(flagged("python check_links.py", true), "check_links.py");
    }
}
