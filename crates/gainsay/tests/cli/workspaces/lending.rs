//! What runs may read beside the commit: the user's programs, sibling packages and `--lend`.

use super::check_with;
use crate::checks::changed;
use crate::world::{World, has_program};

const TOKEN: &str = "ghp_Zx81kQp0Lm3Vb7Nc2Rt5Yw9Hs4Df6Gj1Ae0U";

fn world(base: &[(&str, &str)]) -> World {
    changed(&[base, &[("a.py", "a = 1\n")]].concat(), &[("a.py", "a = 2\n")], "Tidy")
}

#[track_caller]
fn assert_passes(world: &World, script: &str, args: &str) {
    for sandbox in ["auto", "builtin"] {
        let script = shell_words::quote(script);
        let check = format!("check HEAD --sandbox {sandbox} --test-command {script} {args}");
        assert!(world.gainsay(&check).exits(0).stdout.contains("the test command passed"));
    }
}

#[test]
#[ignore = "slow"]
fn programs_on_the_path_run_but_a_script_needs_a_mention_and_no_secret() {
    let mut world = world(&[("Makefile", "all:\n\tgenerate\n\tdeploy\n")]);
    world.sh(&format!(
        "mkdir -p ~/.local/bin; cd ~/.local/bin; cp /usr/bin/expr reckon; echo hidden >notes
        echo 'echo made' >generate; echo 'TOKEN={TOKEN}' >deploy; echo 'echo hidden' >backup
        chmod +x generate deploy backup"
    ));
    let folder = world.outside("home/.local/bin").display().to_string();
    world.set("PATH", format!("{folder}:/usr/bin:/bin"));
    // The words are split so that the command does not mention the scripts.
    let script = format!(
        "reckon 1 + 1 && $(echo gene)rate && ! cat {folder}/dep* && ! cat {folder}/bac* && ! cat {folder}/notes"
    );
    assert_passes(&world, &script, "");
}

#[test]
#[ignore = "slow"]
fn shim_leads_to_the_version_that_the_project_pins() {
    let mut world = world(&[(".tool-versions", "greet 2\n")]);
    world.sh("mkdir -p ~/.asdf/shims; cd ~/.asdf; echo 'exit 1' >shims/greet
        for version in 1.0 2.0 3.0; do
            mkdir -p installs/greet/$version/bin; echo \"echo $version\" >installs/greet/$version/bin/greet
        done; chmod -R +x .");
    world.set("PATH", format!("{}:/usr/bin:/bin", world.outside("home/.asdf/shims").display()));
    assert_passes(&world, "test $(greet) = 2.0", "");
}

#[test]
#[ignore = "slow"]
fn package_beside_the_checkout_is_lent_without_its_secrets_if_the_base_names_it() {
    if !has_program("node") {
        return;
    }
    let manifest = |name| format!(r#"{{"dependencies": {{"lib": "file:../{name}"}}}}"#);
    let world = world(&[("package.json", &manifest("lib")), (".gitignore", "node_modules\n")]);
    world.sh(&format!(
        "for name in lib other; do mkdir ../$name; echo {{}} >../$name/package.json; done
        echo 'exports.one = 1' >../lib/index.js; echo TOKEN={TOKEN} >../lib/.env; git init -q ../lib
        mkdir node_modules; ln -s ../../lib node_modules"
    ));
    let script = "node -e 'process.exit(require(\"lib\").one - 1)' && ! grep . ../lib/.env ../lib/.git/config";
    assert_passes(&world, script, "");

    world.write("../lib/index.js", "exports.one = 2");
    check_with(&world, script).exits(3);

    world.write("package.json", manifest("other")).commit("Ask for another folder");
    let other = world.outside("other/package.json");
    assert_passes(&world, &format!("! cat {}", other.display()), "");
}

#[test]
#[ignore = "slow"]
fn folder_is_lent_read_only_at_each_of_its_names() {
    let world = world(&[(".gitignore", "models\n"), ("gainsay.toml", "lend = ['../private']\n")]);
    world.write("../home/.m2/a", "1").write("models/a", "1").write("../data/a", "1");
    world.write("../private/a", "1");
    let data = world.outside("data").display().to_string();
    let script = format!(
        "cat ~/.m2/a models/a ../data/a {data}/a && ! touch {data}/b && ! cat {data}/../private/a"
    );
    assert_passes(&world, &script, "--lend '~/.m2' --lend models --lend ../data");

    world.gainsay("check HEAD --lend absent").refuses("cannot lend absent");
    for all in [".", "~", "/"] {
        world.gainsay(&format!("check HEAD --lend {all}")).refuses("the folder within it");
    }
}
