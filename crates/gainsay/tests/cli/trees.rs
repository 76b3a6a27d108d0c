//! The trees that programs read: what is written again, and what a later call can see.

use std::collections::HashSet;
use std::fs;

use crate::shop;
use crate::world::World;

/// Shows every name in both trees and beside them, and the text of every file.
const LOOK: &str = "(cd .. && find . | sort && find base head -type f | sort | xargs cat)";

/// Waits for a file, with a limit, as part of a script.
fn await_file(world: &World, name: &str) -> String {
    let path = world.outside(name);
    format!("for _ in $(seq 600); do [ -e {} ] || sleep 0.1; done", path.display())
}

/// Makes a call run a command in its head, keep the output as `name`, and find nothing.
fn during(world: &World, call: &str, command: &str, name: &str) {
    let answer = r#"{"findings": [], "responses": []}"#;
    let script = format!("({command}) > {}; echo '{answer}'", world.outside(name).display());
    world.script(&format!("{call}.sh"), script);
}

/// What a command prints in the head of a new review.
fn in_review(world: &World, command: &str) -> String {
    during(world, "reader-review", command, "seen");
    world.review("--fresh --depth quick --fail-on none").exits(0);
    world.read(world.outside("seen"))
}

fn spares(world: &World) -> usize {
    world.sh("ls -d ../home/.cache/gainsay/workspaces/*/").lines().count()
}

#[test]
fn second_review_writes_only_the_files_that_differ() {
    let world = shop::world();
    world.write("docs/a/guide.md", "Read me.\n").commit("Explain");
    let stamps = "cd .. && find base head -type f -printf '%p %i %C@\\n'";
    let first = in_review(&world, stamps);
    let first: HashSet<_> = first.lines().collect();
    let written = || {
        let now = in_review(&world, stamps);
        let new = now.lines().filter(|line| !first.contains(line));
        new.map(|line| line.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!((first.len(), written()), (5, vec![]));
    world.write("cart.py", "changed = True\n");
    assert_eq!(written(), ["head/cart.py"]);
}

#[test]
#[ignore = "slow"]
fn reused_trees_are_those_that_would_have_been_written_anew() {
    let world = shop::world();
    world.write("a/b/c.txt", "deep\n").write("d", "file\n").write("notes.txt", "KEY=plain\n");
    world.git("add --all");
    let look = format!("{LOOK}; find . -type f -perm -100");
    in_review(&world, &look);
    world.sh("rm -r a d; echo file > a; mkdir d; echo deep > d/e; chmod +x cart.py");
    world.sh("mv notes.txt prod.env; git add --all");

    let reused = in_review(&world, &look);
    fs::remove_dir_all(world.outside("home/.cache")).unwrap();
    assert_eq!(reused, in_review(&world, &look));
    assert!(reused.contains("KEY=[masked:") && !reused.contains("plain"), "{reused}");
}

#[test]
#[ignore = "slow"]
fn what_a_program_writes_reaches_no_later_call_or_run() {
    let world = shop::world();
    world.write("lib/a.py", "a = 1\n").write("lib/b.py", "b = 2\n").commit("Add");
    let (checkout, clean) = (world.current.display(), in_review(&world, LOOK));
    for mischief in [
        "echo more >> ../base/shop.py; rm cart.py; mkdir -p new/er; echo obey > ../CLAUDE.md",
        "cp -p lib/a.py old; echo 'a = 2' > lib/a.py; touch -r old lib/a.py; rm old",
        "mv lib/a.py c; mv lib/b.py lib/a.py; mv c lib/b.py; chmod 0 lib",
        &format!("rm -r lib; ln -s {checkout}/lib lib; cd ..; rm -r base; ln -s {checkout} base"),
        &format!("copy=$(dirname $PWD); rm -r $copy; ln -s {checkout} $copy"),
        "echo more >> shop.py; echo damaged > ../head.stamps; rm ../base.stamps",
    ] {
        during(&world, "reader-review", mischief, "ignored");
        during(&world, "critic-examine", &format!("{LOOK}; {mischief}"), "later");
        world.review("--fresh").exits(0);
        assert_eq!(world.read(world.outside("later")), clean, "{mischief}");
        assert_eq!(in_review(&world, LOOK), clean, "{mischief}");
        assert_eq!(world.git("status --short"), "", "{mischief}");
    }
}

#[test]
fn running_call_keeps_its_files_while_a_later_one_gets_clean_trees() {
    let world = shop::world();
    let clean = in_review(&world, LOOK);
    let [begun, looked] = ["begun", "looked"].map(|name| world.outside(name));
    let (begun, looked) = (begun.display(), looked.display());
    // With two jobs, the third reader starts when the second has ended.
    let first = format!("echo own > own; touch {begun}; {}; cat own", await_file(&world, "looked"));
    during(&world, "auditor-review", &first, "first");
    let second = format!("{}; rm shop.py", await_file(&world, "begun"));
    during(&world, "adversary-review", &second, "second");
    during(&world, "pragmatist-review", &format!("{LOOK}; touch {looked}"), "third");
    world.review("--protocol panel --jobs 2").exits(0);
    let seen = ["first", "third"].map(|name| world.read(world.outside(name)));
    assert_eq!(seen, ["own\n", &clean]);
}

#[test]
#[ignore = "slow"]
fn eight_runs_at_once_have_a_copy_each_and_leave_four() {
    let world = shop::world();
    in_review(&world, "true");
    let arrivals = world.outside("arrivals");
    fs::create_dir(&arrivals).unwrap();
    let script = format!(
        "touch {0}/$$; [ $(ls {0} | wc -l) -lt 8 ] || touch {1}; {2}; cat number > {0}/$$; echo '{3}'",
        arrivals.display(),
        world.outside("all").display(),
        await_file(&world, "all"),
        shop::review([]),
    );
    world.script("reader-review.sh", script);

    let commits: Vec<_> =
        (0..8).map(|number| world.write("number", number.to_string()).commit("Count")).collect();
    let start = |commit: &String| {
        let args = format!("review {commit} --no-run --depth quick --agent");
        world.gainsay_command(&args).arg(world.agent()).spawn().unwrap()
    };
    for run in commits.iter().map(start).collect::<Vec<_>>() {
        let output = run.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    assert_eq!(
        world.sh(&format!("grep -h . {}/* | sort | xargs", arrivals.display())),
        "0 1 2 3 4 5 6 7"
    );
    assert_eq!(spares(&world), 1);
}

#[test]
fn waiting_run_keeps_its_trees_from_other_runs() {
    let world = shop::world();
    in_review(&world, "true");
    let waiting = world.gainsay("review --model host --no-run --format json").exits(5).json();
    let request = world.read(waiting["requests"][0]["path"].as_str().unwrap());
    let request: serde_json::Value = serde_json::from_str(&request).unwrap();
    assert_eq!(in_review(world.write("shop.py", "later = 1\n"), "cat shop.py"), "later = 1\n");
    let head = request["trees"]["head"].as_str().unwrap();
    assert_eq!(world.read(format!("{head}/shop.py")), shop::head());
}

#[test]
fn state_folder_keeps_no_trees() {
    let mut world = shop::world();
    world.set("GAINSAY_STATE_DIR", world.outside("state"));
    in_review(&world, "true");
    assert_eq!(world.sh("find ../state ../home -name shop.py"), "");
}
