//! `secret.txt` has many ways to write a secret, and `ordinary.txt` code that only looks like it.
//! Each sample starts with `=== PATH`, and `«kind»` stands for a value that is made up here.

use itertools::Itertools;
use proptest::prelude::*;

use super::secrets_in;
use crate::base::fuzz::seeded;
use crate::base::secrets::*;
use crate::base::text::pattern;

const KEY: PlaceholderKey = PlaceholderKey([7; 32]);

fn masked_with(known: &KnownSecrets, path: &str, text: &str) -> String {
    let secrets = secrets_in(path, text, known);
    replace(text, &secrets, |value| known.placeholder(value)).into_owned()
}

fn masked(path: &str, text: &str) -> String {
    masked_with(&KnownSecrets::default(), path, text)
}

fn learned(path: &str, text: &str) -> KnownSecrets {
    let mut known = KnownSecrets::default();
    for secret in find_in_file(path, text, &KnownSecrets::default(), || None) {
        known.learn_found(text, &secret);
    }
    known
}

fn samples(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file[4..].split("\n=== ").map(|sample| sample.split_once('\n').unwrap())
}

fn made_up(kind: &str, random: &mut fastrand::Rng) -> String {
    let letters = "abcdefghijklmnopqrstuvwxyz0123456789";
    let mixed = format!("{letters}{}", letters[..26].to_uppercase());
    let mut of = |signs: &str, length| -> String {
        (0..length).map(|_| signs.as_bytes()[random.usize(..signs.len())] as char).collect()
    };
    let hex = "0123456789abcdef";
    match kind {
        "mixed" => of(&mixed, 32),
        "hex" => of(hex, 40),
        "base64" => of(&format!("{mixed}+/"), 43) + "=",
        "symbols" => of(letters, 1) + &of(&format!("{letters}!@#$%^&*(-_=+)"), 49),
        "uuid" => [8, 4, 4, 4, 12].map(|length| of(hex, length)).join("-"),
        "digits" => of("123456789", 8),
        "word" => random.choice(["swordfish", "letmein", "opensesame"]).unwrap().into(),
        "phrase" => random.choice(["keyboard cat", "blue moon rising tide"]).unwrap().into(),
        "password" => {
            random.choice(["hunter2", "Tr0ub4dor!3", "Winter-2019", "s3cr3t_Pw"]).unwrap().into()
        }
        "strong" => random.choice(["Tr0ub4dor!3", "Winter-2019", "Maple@1347"]).unwrap().into(),
        _ => panic!("`{kind}` is no kind of value"),
    }
}

#[test]
fn each_way_to_write_a_secret_is_masked_and_nothing_around_it() {
    let blank = pattern(r"«(\w+)»");
    let (mut tried, mut leaked, mut wrong) = (0, 0, Vec::new());
    for (seed, line_end) in (0..10).zip(["\n", "\r\n"].into_iter().cycle()) {
        let mut random = fastrand::Rng::with_seed(seed);
        for (path, sample) in samples(include_str!("secret.txt")) {
            let sample = format!("{sample}\n").replace('\n', line_end);
            let mut values = Vec::new();
            let text = blank.replace_all(&sample, |blank: &regex::Captures| {
                values.push(made_up(&blank[1], &mut random));
                values.last().unwrap().clone()
            });
            let shown = masked(path, &text);
            let expected = blank.replace_all(&sample, MASK);
            // These prefixes are part of the value.
            let expected = expected.replace("django-insecure-", "").replace("$apr1$", "");
            tried += 1;
            leaked += usize::from(values.iter().any(|value| shown.contains(value)));
            wrong.extend((shown != expected).then(|| format!("{path}: {}", shown.trim())));
        }
    }
    let wrong = wrong.iter().unique().join("\n");
    assert!(wrong.is_empty(), "{leaked} of {tried} leak, and these are wrong:\n{wrong}");
}

#[test]
fn ordinary_code_is_shown_as_it_is() {
    let mut wrong = Vec::new();
    for (path, text) in samples(include_str!("ordinary.txt")) {
        let shown = masked(path, text);
        wrong.extend(
            shown.lines().filter(|line| line.contains(MASK)).map(|line| format!("{path}: {line}")),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn code_that_output_quotes_is_shown_and_values_in_output_are_not() {
    for code in
        ["token = oauth2_access_token", "login(password=new_password2)", "max_tokens=size-1"]
    {
        assert_eq!(mask(code), code);
    }
    for (text, shown) in [
        ("export API_KEY=abcd1234efgh5678\r\nnext", "export API_KEY=[masked]\r\nnext"),
        ("cannot reach redis://:swordfish@db/0", "cannot reach redis://:[masked]@db/0"),
        ("{'user': 'ada', 'password': 'swordfish'}", "{'user': 'ada', 'password': '[masked]'}"),
    ] {
        assert_eq!(mask(text), shown);
        assert_eq!(mask(shown), shown);
    }
}

#[test]
fn tokens_are_masked_under_any_name() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut part = |kind| made_up(kind, &mut random);
    for token in [
        format!("ghp_{}", "a1".repeat(18)),
        format!("sk-proj-{}", part("mixed")),
        format!("shpat_{}", &part("hex")[..32]),
        format!("dop_v1_{}{}", part("hex"), &part("hex")[..24]),
        format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NSJ9.{}", part("mixed")),
    ] {
        assert_eq!(masked("a.py", &format!("call('{token}')")), "call('[masked]')", "{token}");
    }
}

#[test]
fn placeholder_follows_the_value_and_the_key() {
    let shown = |key, value| {
        masked_with(&KnownSecrets::tagged_by(key), "a.py", &format!("password = '{value}'"))
    };
    assert_eq!(shown(KEY, "hunter2"), shown(KEY, "hunter2"));
    assert_ne!(shown(KEY, "hunter2"), shown(KEY, "hunter3"));
    assert_ne!(shown(KEY, "hunter2"), shown(PlaceholderKey([8; 32]), "hunter2"));
    assert_eq!(untagged(&shown(KEY, "hunter2")), "password = '[masked]'");
}

#[test]
fn trace_of_a_weak_password_fits_many_guesses() {
    let guesses = (0..10_000).map(|number| format!("hunter{number}"));
    assert!(guesses.filter(|guess| trace(guess) == trace("hunter2")).count() > 20);
}

#[test]
fn key_is_masked_however_it_is_quoted_and_its_markers_hide_no_code() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE KEY-----"));
    for (path, text) in [
        ("a.pem", "BEGIN\nLINE\nLINE\nLAST\nEND\n"),
        ("a.json", r#"{"a": "BEGIN\nLINE\nLAST\nEND\n"}"#),
        ("A.java", "String a = \"BEGIN\\n\"\n + \"LINE\\n\"\n + \"LAST\\n\"\n + \"END\";"),
        ("a.py", "# BEGIN\n# LINE\nrun(evil)\nx = 1\n# END\n"),
        ("a.py", "a = 'BEGIN'\ndecodeThePrivateKeyFromItsPkcs8RepresentationOrFail(a)\n"),
    ] {
        let filled = |line: &str, last| {
            let text = text.replace("END", &end).replace("BEGIN", &begin);
            text.replace("LINE", line).replace("LAST", last)
        };
        assert_eq!(masked(path, &filled(&"Ab1/".repeat(16), "Ab1=")), filled(MASK, MASK));
    }
}

#[test]
fn credential_file_keeps_its_names_and_harmless_values() {
    let text = "REQUIRE_AUTH=false\r\n\r\nexport DATABASE = \"opensesame\"\nc2VjcmV0==\nPORT=80\n";
    let shown = "REQUIRE_AUTH=false\r\n\r\nexport DATABASE = \"[masked]\"\n[masked]\nPORT=80\n";
    assert_eq!(masked(".env", text), shown);
    for path in [".env.example", ".env.js", "credentials.py", "id_rsa.pub"] {
        assert!(!is_credential_file(path), "{path}");
    }
}

#[test]
fn value_of_a_credential_file_is_masked_in_strings_and_not_in_names() {
    let known = learned(".env", "MODE=debug\nDB_PASS=swordfish\n");
    let code = "swordfish = connect('debug', 'swordfish', 'swordfishes')";
    let shown = "swordfish = connect('debug', '[masked]', 'swordfishes')";
    assert_eq!(masked_with(&known, "a.py", code), shown);
    assert_eq!(masked_with(&known, "a.rb", code), shown);
}

#[test]
fn variables_that_are_named_as_secrets_are_known() {
    let mut known = KnownSecrets::default();
    known.learn_variable("SERVICE_KEY", "zq81x7b2");
    known.learn_variable("PWD", "/home/some/folder");
    assert_eq!(known.mask("zq81x7b2 /home/some/folder"), "[masked] /home/some/folder");
}

#[test]
fn many_known_values_and_a_run_of_tokens_are_masked_in_one_pass() {
    let lines: String = (0..20_000).map(|number| format!("value-{number:05}\n")).collect();
    assert!(learned(".env", &lines).hide(&lines) == "[masked]\n".repeat(20_000));
    let run = |token| format!("eyJ-{token}-").repeat(20_000);
    assert!(mask(&run(["AKIA", "0123456789ABCDEF"].concat())) == run(MASK.into()));
}

#[test]
#[ignore = "slow"]
fn fuzzed_text_keeps_its_lines_and_loses_a_token_that_is_added() {
    let samples = [
        "token=a1b2c3d4e5f6g\r\npassword: \"é1\" 'x://u:pass@h' Bearer a1b2c3d4e5f6a1b2c3d4e5f6\n",
        "-----BEGIN PRIVATE KEY-----\nAb1/Ab1=\n-----END PRIVATE KEY-----\nexport A = é\n",
        "kind: Secret\ndata:\n  a: é\nkeys:\n- value: b\n  name: PASS\n<secret>é</secret> curl -u a:b",
    ];
    let token = format!("ghp_{}", "Zq7".repeat(12));
    crate::base::fuzz::text(&samples, |text| {
        let text = format!("{text} {token}");
        for path in ["a.rb", ".env", "a.yml", "a.sh"] {
            let shown = masked(path, &text);
            assert!(shown.lines().count() == text.lines().count() && !shown.contains(&token));
        }
    });
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn masking_keeps_every_line(
        text in r#"(token=|password: |"|a1b2c3d4e5f6|é|\n|\r\n|- |\||-----BEGIN PRIVATE KEY-----| ){0,30}"#,
    ) {
        for path in ["a.py", ".env", "a.yml", "a.txt"] {
            prop_assert_eq!(masked(path, &text).lines().count(), text.lines().count());
        }
    }

    #[test]
    fn names_in_code_are_never_masked(
        name in "(password|API_KEY|token|self.secret)",
        value in "[a-z][a-zA-Z0-9_]{3,30}",
        form in prop::sample::select(vec!["N = V", "f(N=V)", "N=V;", "x = 'N=' + V + ';'", "{N: V}"]),
    ) {
        let code = form.split('V').map(|part| part.replace('N', &name)).join(&value);
        for path in ["a.py", "a.ts", "a.rb", "a.cs"] {
            prop_assert_eq!(&masked(path, &code), &code);
        }
    }
}
