//! How a motion is read before the debate.

use super::*;

fn debated(world: &World, motion: &str) -> Ran {
    council(world, &format!("--motion '{motion}' --rounds 1")).exits(0)
}

#[test]
#[ignore = "slow"]
fn clerk_is_given_names_and_no_content_and_its_files_are_checked() {
    let world = code();
    world.write("src/auth.py", "def check_login(): pass\n").commit("Add a login");
    world.write("diary.txt", "private\n");
    let files = ["auth.py", "diary.txt", "../home/x", "src/session.py"];
    world.script("CLERK-question", json!({"about": "Code", "files": files}));
    let report = debated(&world, "Fix the auth handler, or check_login").json();

    let asked = world.prompt("CLERK-question.1");
    assert!(asked.contains("- check_login, in src/auth.py\n") && asked.contains("- topic\n"));
    assert!(!asked.contains("def ") && !asked.contains("diary"), "{asked}");
    let brief = world.prompt("ADVOCATE-1-speak.1");
    assert!(brief.contains("## src/auth.py (as it is now)") && !brief.contains("private"));
    assert_eq!(report["type"], "CODE");
    assert_eq!(report["limitations"].to_string().matches("does not have").count(), 3);
}

#[test]
#[ignore = "slow"]
fn named_branch_is_debated_from_anywhere_and_an_invented_one_is_not() {
    let world = code();
    world.git("switch --quiet main");
    world.script("CLERK-question.1", json!({"about": "change", "head": "topic"}));
    assert!(
        debated(&world, "Den Zweig übernehmen").stderr.contains("on 1 commit since main (1 file)")
    );

    world.script("CLERK-question.2", json!({"about": "change", "head": "--all"}));
    let report = debated(&world, "Take --all").json();
    assert!(world.prompt("ARBITER-recommend.2").contains("about the code as it stands"));
    assert!(report["limitations"].to_string().contains("the revision `--all`"));
}

#[test]
fn general_motion_sees_nothing_and_says_what_it_left_unclear() {
    let world = code();
    let framing = json!({"about": "general", "files": ["shop.py"], "question": "Which thing?"});
    world.script("CLERK-question", framing).script("recommend", ruling(json!({})));
    let report = debated(&world, "whether we should rewrite the thing").json();
    assert_eq!(report["type"], "GENERAL");
    assert!(!world.prompt("CRITIC-1-speak.1").contains("shop.py"));
    assert!(text(&report["limitations"][0]).ends_with("leaves this open: Which thing?"));
}

#[test]
#[ignore = "slow"]
fn clerk_who_fails_or_talks_nonsense_still_leaves_a_debate_on_the_change() {
    for (name, answer) in
        [("CLERK-question.sh", "exit 1"), ("CLERK-question", r#"{"about": "cheese"}"#)]
    {
        let world = code();
        world.script(name, answer);
        assert!(debated(&world, "Merge topic into main").stderr.contains("(1 file)"));
        assert_eq!(world.gainsay("resume --format json").exits(0).json()["usage"]["calls"], 0);
    }
}

#[test]
#[ignore = "slow"]
fn clerk_is_asked_again_if_nobody_could_speak() {
    let world = code();
    world.script("CLERK-question.1.sh", "exit 1");
    council(&world, "--motion 'Is the work fit to go?' --rounds 1 --max-calls 1").exits(3);
    let resumed = world.gainsay("resume --format json --max-calls 20").exits(0);
    assert_eq!(resumed.json()["type"], "CODE");
}

#[test]
#[ignore = "slow"]
fn one_run_and_one_cap_cover_the_clerk_and_the_debate_until_the_code_changes() {
    let world = code();
    let stop = || council(&world, &format!("{CODE} --rounds 1 --max-calls 2")).exits(3);
    let runs = || world.gainsay("runs --format json").json().as_array().unwrap().len();
    assert!(stop().stderr.contains("--max-calls 2 was reached"));
    assert_eq!(world.calls().len(), 2);
    stop();
    assert!(runs() == 1 && !world.calls().contains(&"CLERK-question.2".to_owned()));

    world.write("shop.py", shop::head().replace("50", "60"));
    stop();
    assert_eq!(runs(), 2);
}

#[test]
fn host_reads_the_motion_and_the_branch_cannot_hide_its_files() {
    let world = code();
    world.write("gainsay.toml", "exclude = ['shop.py']\n").commit("Hide it");
    let first =
        world.gainsay(&format!("council {CODE} --model host --format json")).exits(5).json();
    answer_first(&world, &first, &json!({"about": "cheese"})).refuses("`cheese`");
    answer_first(&world, &first, &json!({"about": "change"})).exits(0);

    let second =
        world.gainsay(&format!("resume {} --format json", text(&first["run"]))).exits(5).json();
    assert_eq!(second["run"], first["run"]);
    let request: Value = world.read(text(&second["requests"][0]["path"])).parse().unwrap();
    assert!(text(&request["prompt"]).contains("+    2 |     if total > 50:"));
    assert_eq!(world.read(format!("{}/shop.py", text(&request["trees"]["head"]))), shop::head());
}
