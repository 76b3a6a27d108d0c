//! The claims file, and the claims that only read files.

use std::fmt::Write;

use super::delivered;

#[test]
fn mistake_in_a_claims_file_is_refused_with_its_line() {
    let world = delivered(&[], &[]);
    let claim = "\u{feff}# Ours\r\n[[claims]]\r\nkind = 'csv-rows'\r\npath = 'a.csv'\r\n";
    for (rest, words) in [
        ("equal = 1", "line 5: unknown field `equal`"),
        ("equals = '1'", "line 5: invalid type"),
        ("equals = 1\ncommand = 'x'", "line 6: unknown field `command`"),
        ("equals = 1\nallowed_paths = []", "line 6: unknown field `allowed_paths`"),
        ("equals = ", "line 5"),
        ("", "line 2: give `equals`"),
        ("equals = 1\n[[claims]]\nkind = 'rows'", "line 7: unknown kind, expected one of csv-rows"),
        ("equals = 1\n[[claims]]\nid = 'C1'\nkind = 'person'", "line 6: an earlier claim"),
    ] {
        world.verify(&format!("{claim}{rest}"), "").refuses(words);
    }
    world.verify("\nallowed = ['a']", "").refuses("line 2: unknown field `allowed`");
    world.verify("deliverables = ['../a']", "").refuses("line 1: `../a` is not a path");
    world.verify("sha = 'HEAD'", "").refuses("not a commit's id");
    world.verify("deliverables = []", "").refuses("checks nothing");
}

#[test]
fn counts_and_sets_come_from_parsers() {
    let files = [
        ("u.csv", "\u{feff}Users\r\n\r\nid;state\r\n1;Active\r\n2;\"on\r\nleave\"\r\n3;Active\r\n"),
        ("u.json", "\u{feff}{\"users\": [{\"id\": 1}, {\"id\": 2}], \"next\": null}\r\n"),
        ("u.jsonl", "{\"id\": 1}\r\n\r\n"),
        ("u.toml", "\u{feff}[[user]]\r\nid = 1\r\n"),
        ("cut.json", "[1,\n2,"),
        ("big.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 9\n"),
        ("pages/a.md", "a\n\nb\n"),
    ];
    let rows = "kind = 'csv-rows', path = 'u.csv'";
    let state = format!("{rows}, column = 'state'");
    let cases = [
        (&*format!("{rows}, equals = 3"), "met", "3 data rows"),
        (&format!("{rows}, at_least = 4"), "not-met", "3 data rows; expected at least 4"),
        (&format!("{state}, value = 'Active', equals = 2"), "met", "\"Active\" (2)"),
        (&format!("{state}, value = 'gone', equals = 0"), "met", "\"gone\" is not among"),
        (&format!("{state}, value = 'active', equals = 0"), "void", "\"active\" is not among"),
        (
            &format!("{rows}, column = 'x', equals = 0"),
            "unchecked",
            "no column `x`; line 3 has id, state",
        ),
        ("kind = 'csv-rows', path = 'big.csv', equals = 2", "unchecked", "Git LFS"),
        ("kind = 'json-count', path = 'u.json', pointer = '/users', equals = 2", "met", "2 items"),
        (
            "kind = 'json-count', path = 'u.json', pointer = '/next', equals = 0",
            "unchecked",
            "no list",
        ),
        ("kind = 'json-count', path = 'u.jsonl', field = 'id', value = '1', equals = 1", "met", ""),
        ("kind = 'json-count', path = 'u.toml', pointer = '/user', at_most = 1", "met", "1 item"),
        ("kind = 'json-count', path = 'cut.json', equals = 2", "unchecked", "line 2"),
        (
            "kind = 'set', path = 'u.csv', column = 'id', members = ['1', '2', '4']",
            "not-met",
            "missing: \"4\"; 1 extra: \"3\"",
        ),
        ("kind = 'set', path = 'u.json', members = ['next', 'users']", "met", ""),
        ("kind = 'set', path = 'pages/a.md', members = ['b', 'a']", "met", ""),
        ("kind = 'set', path = 'pages/*.md', members = ['pages/a.md']", "met", ""),
    ];
    let world = delivered(&[], &files);
    world.write("u.csv", "id\nnot committed\n").finds("", &cases).exits(1);
}

#[test]
fn search_that_finds_nothing_counts_only_if_it_could_have() {
    let world = delivered(&[], &[("src/a.py", "# 120 rows\r\nprint(1)\r\n")]);
    let absent = "kind = 'absent', path = 'src', regex = true";
    let cases = [
        ("kind = 'contains', path = 'src', text = 'print(1)'", "met", "src/a.py:2"),
        ("kind = 'contains', path = 'src', text = 'TODO'", "not-met", "1 file searched"),
        ("kind = 'contains', path = 'src', text = '120 rows', about = 'count'", "void", "a count"),
        (
            "kind = 'contains', path = 'src', text = 'print', about = 'live-data'",
            "void",
            "live data",
        ),
        ("kind = 'absent', path = '*.py', text = 'TODO'", "met", ""),
        ("kind = 'absent', path = 'scr', text = 'print'", "void", "no file scr"),
        (&format!(r"{absent}, text = '\)$', control = 'f()'"), "not-met", "src/a.py:2"),
        (&format!("{absent}, text = 'pirnt', control = 'print(2)'"), "void", "its control"),
    ];
    world.finds("", &cases).exits(1);
}

#[test]
fn accents_give_the_true_result_or_the_cause() {
    let world = delivered(&[], &[]);
    let table = "name,town\nJosé,Malmö\n";
    let unmarked: Vec<_> = table.encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.write("old.csv", b"name,town\nJos\xe9,Malm\xf6\n").write("wide.csv", unmarked);
    world.write("Malmo\u{308}.csv", table.replace('é', "e\u{301}").replace('ö', "o\u{308}"));
    world
        .write("a.json", r#"["Jos\u00E9"]"#)
        .write("site/a.md", "Hi")
        .write("site/a.png", b"\x89\0");
    world.commit("Data");
    let absent = |path, text| format!("kind = 'absent', path = '{path}', text = '{text}'");
    let rows = |path| {
        format!("kind = 'csv-rows', path = '{path}', column = 'town', value = 'Malmö', equals = 0")
    };
    let set = |path| format!("kind = 'set', path = '{path}', column = 'town', members = ['Malmö']");
    let cases = [
        (&*absent("old.csv", "José"), "void", "old.csv (it is not UTF-8)"),
        (&absent("old.csv", "E9"), "met", ""),
        (&absent("wide.csv", "José"), "void", "as UTF-16 has"),
        (&absent("wide.csv", "town"), "not-met", "wide.csv:1"),
        (&absent("Malmö.csv", "José"), "not-met", ".csv:2"),
        (&absent("a.json", "Jose\u{301}"), "not-met", "a.json:1"),
        (&absent("site", "José"), "met", "1 file searched"),
        (&absent("site/a.png", "José"), "void", "as text"),
        (&rows("old.csv"), "unchecked", "is not UTF-8"),
        (&rows("wide.csv"), "unchecked", "not text in UTF-8"),
        (&rows("Malmö.csv"), "not-met", "has 1 data row"),
        ("kind = 'csv-rows', path = 'old.csv', equals = 1", "met", ""),
        (&set("old.csv"), "unchecked", "is not UTF-8"),
        (&set("Malmö.csv"), "met", ""),
    ];
    world.finds("", &cases).exits(1);
}

#[test]
fn forbidden_path_is_not_missed_for_its_spelling() {
    let world = delivered(&[], &[("src/billing/tax.py", "")]);
    let verify = |path| world.verify(&format!("forbidden_paths = [{path}]"), "--format json");
    for (path, result) in
        [(r"'src\billing'", "not-met"), ("'billing'", "void"), ("'src/Billing'", "void")]
    {
        assert_eq!(verify(path).exits(1).criteria()[0]["result"], result, "{path}");
    }
    verify(r#""src\billing""#).refuses("write / between folders");
    verify("'vendor'").exits(0);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow"]
fn million_rows_are_counted_in_less_memory_than_they_fill() {
    let mut table = "id,note\n".to_owned();
    (0..1_000_000).for_each(|id| writeln!(table, "{id},{id:032}").unwrap());
    let world = delivered(&[], &[("big.csv", &table)]);
    let claims =
        "[[claims]]\nkind = 'csv-rows'\npath = 'big.csv'\ncolumn = 'id'\nvalue = '7'\nequals = 1";
    world.write(world.outside("claims.toml"), claims);
    let mut child = world.gainsay_command("verify --claims ../claims.toml").spawn().unwrap();
    let mut peak_kilobytes = 0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id()));
        let held = |status: String| {
            status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse().ok()
        };
        peak_kilobytes = peak_kilobytes.max(status.ok().and_then(held).unwrap_or(0));
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        output.starts_with("VERDICT: APPROVE") && output.contains("its 1000000 data rows"),
        "{output}"
    );
    // Of any file, the search for secrets holds up to 16 MiB.
    assert!((1..table.len() / 1024 * 3 / 4).contains(&peak_kilobytes), "{peak_kilobytes} KiB");
}
