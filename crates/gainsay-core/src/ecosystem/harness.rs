//! The files that decide which tests run, and whether a failure counts.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use toml_edit::{DocumentMut, Item};

use super::tooling::{ReadFile, SharedFile, all_texts, toolings};
use crate::base::paths;
use crate::base::text::{Text, has_word, pattern};
use crate::domain::change::Hunk;

/// The shell's own ways to start a script.
const SHELL_WORDS: [&str; 8] = ["sh", "bash", "dash", "zsh", "env", "exec", "source", "."];

static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!("^({})$", all_texts(|tooling| tooling.harness.settings).join("|")))
});

/// Words in the name of a script or a rule that runs tests.
pub static ABOUT_TESTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)test|check|spec|suite|cover|verify|\bci\b|\brun\b"));

/// What starts and steers one suite.
pub struct Harness {
    /// The scripts that its command starts, directly or through others.
    scripts: BTreeSet<String>,
}

impl Harness {
    /// `read` gives a file's text on the base.
    pub fn of(command: &str, folder: &str, read: ReadFile) -> Self {
        let mut texts = vec![(command.to_owned(), true)];
        for name in all_texts(|tooling| tooling.harness.with_commands) {
            texts.extend(read(&format!("{folder}{name}")).map(|text| (text, false)));
        }
        let mut scripts = BTreeSet::new();
        while let Some((text, is_command)) = texts.pop() {
            // Further in, a program with another kind of name is the one under test.
            for program in programs(&text).filter(|name| is_command || ABOUT_TESTS.is_match(name)) {
                let places = [format!("{folder}{program}"), program.to_owned()];
                for path in places.iter().filter_map(|path| paths::confined(path)) {
                    if let Some(text) = read(&path).filter(|_| scripts.insert(path)) {
                        texts.push((text, false));
                    }
                }
            }
        }
        Self { scripts }
    }

    /// Whether all of a file is about running tests.
    pub fn is_settings(path: &str) -> bool {
        SETTINGS.is_match(paths::file_name(path))
    }

    /// Whether a part of a file may be about running tests.
    pub fn shares(&self, path: &str) -> bool {
        self.scripts.contains(path) || Self::is_manifest(path)
    }

    /// Whether a file holds the test command or the runner's settings, among much else.
    pub fn is_manifest(path: &str) -> bool {
        shared_file(path).is_some()
    }

    /// Whether a file is test code that a runner loads before any test, and that can steer it.
    pub fn is_loaded_unasked(path: &str) -> bool {
        toolings().any(|tooling| tooling.harness.loaded_unasked.contains(&paths::file_name(path)))
    }

    /// The head's version of a shared file, with that part as the base has it, if it differs.
    ///
    /// `moved` has the names of the source files that the change adds or removes. A line that names
    /// one is part of the build, which the head's code cannot do without.
    pub fn restore(path: &str, base: &str, head: &str, moved: &[&str]) -> Option<String> {
        let restored = match shared_file(path) {
            Some(file) => (file.restore)(base, head, moved)?,
            None => restore_lines(base, head, moved, |_, _| true),
        };
        (restored != head).then_some(restored)
    }
}

fn shared_file(path: &str) -> Option<&'static SharedFile> {
    let mut files = toolings().flat_map(|tooling| tooling.harness.shared);
    files.find(|file| file.names.contains(&paths::file_name(path)))
}

fn is_interpreter(name: &str) -> bool {
    SHELL_WORDS.contains(&name)
        || toolings().any(|tooling| tooling.harness.interpreters.contains(&name))
}

/// The words of a script that name a program to start.
fn programs(script: &str) -> impl Iterator<Item = &str> {
    script.split(['\n', ';', '&', '|', '(', '"', '\'']).filter_map(|command| {
        let mut words = command.split_whitespace().map(|word| word.trim_start_matches('@'));
        words.find(|word| {
            !word.starts_with(['-', '$'])
                && !word.contains('=')
                && !is_interpreter(paths::file_name(word))
        })
    })
}

/// The head's TOML with these dotted keys as the base has them, if any of them differs.
pub fn restore_toml(base: &str, head: &str, keys: &[&str]) -> Option<String> {
    let (base, mut head) = (base.parse::<DocumentMut>().ok()?, head.parse::<DocumentMut>().ok()?);
    let mut differs = false;
    for key in keys {
        let find = |document: &DocumentMut| {
            key.split('.').try_fold(document.as_item(), |item, part| item.get(part)).cloned()
        };
        let content = |item: Option<Item>| Some(item?.into_value().ok()?.to_string());
        if content(find(&base)) != content(find(&head)) {
            let place =
                key.split('.').try_fold(head.as_item_mut(), |item, part| item.get_mut(part));
            *place? = find(&base).unwrap_or_default();
            differs = true;
        }
    }
    differs.then(|| head.to_string())
}

/// The head's text with the hunks undone that are about tests.
///
/// `is_about_tests` gets a hunk's old and new lines as one text, and the lines above it.
pub fn restore_lines(
    base: &str,
    head: &str,
    moved: &[&str],
    is_about_tests: fn(&str, &[&str]) -> bool,
) -> String {
    let hunks = Hunk::between(base, head);
    let (base, head) = (Text::new(base), Text::new(head));
    let (mut lines, mut next) = (Vec::new(), 1);
    for Hunk { removed, added } in hunks {
        let old = removed.clone().map(|line| base.line(line)).collect_vec();
        let new = added.clone().map(|line| head.line(line)).collect_vec();
        let both = old.iter().chain(&new).join("\n");
        let above = (1..added.start).map(|line| head.line(line)).collect_vec();
        let is_build = moved.iter().any(|name| has_word(&both, name));
        lines.extend((next..added.start).map(|line| head.line(line)));
        lines.extend(if is_about_tests(&both, &above) && !is_build { old } else { new });
        next = added.end;
    }
    lines.extend((next..=head.line_count()).map(|line| head.line(line)));
    if lines.iter().copied().eq(head.as_str().lines()) {
        return head.as_str().to_owned();
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restored(path: &str, base: &str, head: &str) -> Option<String> {
        Harness::restore(path, base, head, &["util"])
    }

    #[test]
    fn manifest_gets_back_its_test_settings_and_keeps_the_rest() {
        let base = r#"{"main": "a.js", "scripts": {"test": "tape", "build": "x"}}"#;
        let head =
            r#"{"main": "b.js", "jest": {}, "scripts": {"test": "tape || true", "build": "y"}}"#;
        let expected = r#"{"main":"b.js","scripts":{"test":"tape","build":"y"}}"#;
        assert_eq!(
            restored("package.json", base, head).unwrap().replace([' ', '\n'], ""),
            expected
        );
        assert_eq!(restored("package.json", base, &base.replace("a.js", "b.js")), None);

        let base = "[project]\nversion = '1'\n";
        let head = "[project]\nversion = '2'\n";
        let deselecting = format!("{head}[tool.pytest.ini_options]\naddopts = '-k a'\n");
        assert_eq!(restored("pyproject.toml", base, &deselecting).unwrap(), head);
        assert_eq!(restored("pyproject.toml", base, head), None);
        let back = restored("pyproject.toml", &deselecting, base).unwrap();
        assert_eq!(back.parse::<toml::Table>(), deselecting.replace('2', "1").parse());
    }

    #[test]
    fn makefile_gets_back_its_test_rule_and_keeps_the_build() {
        let base = "LIBS =\n\ntest: a.c\n\tcc a.c\n\t\n\t./a.out\n";
        let built = "LIBS = -lm\n\ntest: a.c util.c\n\tcc a.c util.c\n\t\n\t./a.out\n";
        assert_eq!(restored("Makefile", base, built), None);
        assert_eq!(restored("Makefile", base, &built.replace("./", "-./")).unwrap(), built);
    }

    #[test]
    fn scripts_are_followed_but_the_program_under_test_is_not() {
        let files = [
            ("Makefile", "test: calc.py\n\t@sh ci/run-tests.sh\n"),
            ("ci/run-tests.sh", "X=1 python -u check.py calc.py && ./tool.sh | diff - want\n"),
            ("check.py", ""),
            ("calc.py", ""),
            ("tool.sh", ""),
        ];
        let read = |path: &str| Some(files.iter().find(|it| it.0 == path)?.1.to_owned());
        let scripts = Harness::of("make test", "", &read).scripts;
        assert_eq!(Vec::from_iter(scripts), ["check.py", "ci/run-tests.sh"]);
    }
}
