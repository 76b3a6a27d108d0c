//! Tells data, logs and dumps from the files that make up a program.
//!
//! It is asked only of untracked files. Where a format serves both ends, a file is data unless its
//! path says that it belongs to the project: data that was sent cannot be called back.

use itertools::Itertools;

use crate::base::paths;
use crate::base::text::decode;

const DATA_EXTENSIONS: &str = "arff asc backup bak csv dat data db dmp dump eml err geojson gpx \
    har heapsnapshot ics jsonl jsonlines kml ldif log logs lst mbox ndjson ofx old orig out pdf \
    pgdump psv qif rej rtf save sqlite stackdump tab tmp trace tsv vcf";

/// These hold a project's settings as often as somebody's records.
const AMBIGUOUS_EXTENSIONS: &str = "json text txt xml";

/// These are the project's, except among data.
const SETTINGS_EXTENSIONS: &str = "htm html yaml yml";

/// A word of a path that marks a file as data.
const DATA_WORDS: &str = "backup backups data dataset datasets downloads dump dumps exports logs";

/// A word of a path that marks a file as the project's.
const PROJECT_WORDS: &str = "angular app appsettings biome build changelog cmakelists composer \
    conf config configs configuration constraints deno devcontainer eslintrc i18n jsconfig l10n \
    lang lerna license locale locales lock manifest migrate migration migrations nx openapi \
    package phpunit policies policy pom project readme renovate requirements res resources robots \
    runtime schema schemas settings shrinkwrap src swagger template templates translations \
    tsconfig turbo vercel workflows";

/// How the programs that dump a database start.
const DUMP_MARKS: [&str; 6] = [
    "database dump",
    "database cluster dump",
    "mysql dump",
    "mariadb dump",
    "sql dump",
    "pragma foreign_keys=off;\nbegin transaction;",
];

/// Whether a file is data, by its path and its first bytes.
pub fn is_data(path: &str, start: &[u8]) -> bool {
    let (text, name) = (decode(start), paths::file_name(path));
    let lower = path.to_lowercase();
    // A log that was rotated ends in a number or a date.
    let is_count = |part: &&str| !part.contains(char::is_alphabetic);
    let mut parts =
        paths::file_name(&lower).trim_start_matches('.').split('.').skip(1).collect_vec();
    while parts.pop_if(|part| is_count(part)).is_some() {}
    let extension = parts.last().copied().unwrap_or_default();
    let has_word = |list| lower.split(|c: char| !c.is_alphanumeric()).any(|word| is_in(list, word));
    let is_among_data = || paths::folder(&lower).split('/').any(|folder| is_in(DATA_WORDS, folder));

    if extension == "sql" {
        return !lower.contains("migrat") && is_dump(&text.to_lowercase().replace('\r', ""));
    }
    if paths::is_source(&lower) || text.starts_with("#!") {
        return false;
    }
    if text.contains('\0') || is_in(DATA_EXTENSIONS, extension) {
        return true;
    }
    if is_in(SETTINGS_EXTENSIONS, extension) {
        return is_among_data();
    }
    if is_in(AMBIGUOUS_EXTENSIONS, extension) {
        let is_a_tools = lower.starts_with('.') || name.starts_with('.');
        let is_projects = is_a_tools || has_word(PROJECT_WORDS) || paths::is_document(path);
        return !is_projects || has_word(DATA_WORDS) || is_list_of_records(&text);
    }
    // Build files with no extension are called `Makefile`, `BUILD`, `justfile` or `.npmrc`.
    let is_build_file = name.starts_with(|first: char| first.is_uppercase() || first == '.')
        || name.ends_with("file")
        || has_word(PROJECT_WORDS);
    extension.is_empty() && (!is_build_file || name.ends_with("_history") || is_among_data())
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').contains(&word)
}

fn is_list_of_records(text: &str) -> bool {
    let list = text.trim_start().strip_prefix('[');
    list.is_some_and(|items| items.trim_start().starts_with(['{', '[']))
}

/// A dump says so, or does little but put rows in.
fn is_dump(sql: &str) -> bool {
    let lines = sql.lines().map(str::trim).filter(|line| !line.is_empty()).collect_vec();
    let is_row = |line: &&&str| line.starts_with("insert into ") || line.starts_with('(');
    DUMP_MARKS.iter().any(|mark| sql.contains(mark))
        || sql.contains(" from stdin;")
        || sql.contains("values") && 2 * lines.iter().filter(is_row).count() > lines.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_data_from_the_projects_files() {
        let data = "salaries.csv Payroll.CSV a/b.tsv events.jsonl users.json src/data/users.json \
            orders.xml server.log app.log.1 app.log.2026-01-05 nohup.out notes.txt passwords \
            shop.py.bak exports/people.yaml session.har inbox.mbox .psql_history logs/Latest";
        for path in data.split_whitespace() {
            assert!(is_data(path, b"a, b\n"), "{path}");
        }
        let code = "a.py data/load.py dump.rs logs.go csv.js Dockerfile justfile Dockerfile.dev \
            .npmrc main.nix solver.f90 package.json tsconfig.app.json .eslintrc.json pom.xml \
            .github/labels.json locales/fr.json app/src/main/res/layout/home.xml CMakeLists.txt \
            requirements-dev.txt compose.yaml index.html README.md docs/use.txt study.ipynb a.toml";
        for path in code.split_whitespace() {
            assert!(!is_data(path, b"a, b\n"), "{path}");
        }
    }

    #[test]
    fn contents_settle_what_a_name_leaves_open() {
        for (path, start, expected) in [
            ("prod.sql", "--\n-- PostgreSQL database dump\n--\nSET a = 0;", true),
            ("a.sql", "PRAGMA foreign_keys=OFF;\r\nBEGIN TRANSACTION;\r\nCREATE TABLE a(b);", true),
            ("a.sql", "INSERT INTO staff VALUES\n(1, 'Ada'),\n(2, 'Bo');", true),
            ("a.sql", "SELECT name\nFROM staff;", false),
            ("migrations/2.sql", "INSERT INTO roles VALUES (1);", false),
            ("src/staff.json", "[\n  {\"name\": \"Ada\"}]", true),
            ("scan.png", "\u{89}PNG\0", true),
            ("deploy", "#!/bin/sh\n", false),
            ("run.log", "#!/bin/sh\n", false),
            ("a.py", "x = 1\0", false),
        ] {
            assert_eq!(is_data(path, start.as_bytes()), expected, "{path}: {start}");
        }
    }
}
