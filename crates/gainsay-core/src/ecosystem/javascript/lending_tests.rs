use std::path::Path;

use crate::base::files;
use crate::sandbox::tests::*;

const WORKSPACE: Files = &[
    ("package.json", r#"{"workspaces": ["packages/*"], "scripts": {"show": "node index.js"}}"#),
    ("index.js", "console.log(require('plugin'))"),
    ("packages/lib/package.json", r#"{"name": "@me/lib"}"#),
    ("packages/lib/index.js", "require('nested'); module.exports = 'SIDE'"),
];
/// A dependency that itself loads a package of the workspace.
const INSTALLED: Files = &[
    ("node_modules/plugin/index.js", "module.exports = require('@me/lib')"),
    ("node_modules/@me/other/index.js", ""),
    ("node_modules/.cache/compiled.js", "SIDE"),
    ("packages/lib/node_modules/nested/index.js", ""),
];

fn install(world: &mut World, link: impl AsRef<Path>) -> bool {
    write(&world.checkout, &[WORKSPACE, INSTALLED].concat());
    files::link(link, &world.checkout.join("node_modules/@me/lib")).unwrap();
    world.needs("node") && world.needs("npm")
}

on_each_backend! {
    #[ignore = "slow"]
    async fn workspace_link_leads_to_the_commit(mut world) {
        if install(&mut world, "../../packages/lib") {
            assert_eq!(world.shell("node index.js"), "checkout");
            world.assert_each_side_runs_its_own(WORKSPACE, "npm run -s show").await;
        }
    }

    async fn absolute_link_leads_to_the_commit(mut world) {
        let target = world.checkout.join("packages/lib");
        if install(&mut world, target) {
            world.assert_each_side_runs_its_own(WORKSPACE, "node index.js").await;
        }
    }

    async fn installed_copy_of_a_local_package_never_runs(mut world) {
        write(&world.checkout, &[("node_modules/@me/lib/index.js", "module.exports = 'SIDE'")]);
        if install(&mut world, "unused") {
            let manifest = ("package.json", r#"{"dependencies": {"@me/lib": "file:./packages/lib"}}"#);
            world.assert_each_side_runs_its_own(&[WORKSPACE, &[manifest]].concat(), "node index.js").await;
        }
    }

    async fn modules_are_writable_but_no_change_lasts(mut world) {
        if !install(&mut world, "../../packages/lib") {
            return;
        }
        let prepared = world.prepared(WORKSPACE).await;
        assert_fails(&prepared, "cat node_modules/.cache/compiled.js").await;
        let look = "cd node_modules; find . ! -name .cache | sort; cat plugin/index.js";
        let before = output(&prepared, look).await;
        for change in [
            "mkdir node_modules/.vite-temp",
            "f=node_modules/plugin/index.js; cp -p $f old; tr a-z A-Z <old >$f; touch -r old $f",
            "rm -r node_modules/@me",
            "echo >node_modules/plugin/new.js",
        ] {
            output(&prepared, change).await;
            assert_eq!(output(&prepared, look).await, before, "{change}");
        }
        assert_eq!(world.shell("node index.js"), "checkout");
    }

    async fn setup_command_installs_into_its_side_alone(mut world) {
        if install(&mut world, "../../packages/lib") {
            world.options.setup_command = Some("cp packages/lib/index.js node_modules/plugin".into());
            let command = "grep -o 'base\\|head' node_modules/plugin/index.js";
            world.assert_each_side_runs_its_own(WORKSPACE, command).await;
            assert_eq!(world.shell("node index.js"), "checkout");
        }
    }

    async fn node_under_the_home_folder_works_without_its_settings(mut world) {
        let prefix = world.home.join(".nvm/versions/node/v99");
        write(&prefix, &[
            ("bin/node", "#!/bin/sh\necho v99"),
            ("include/node/node.h", ""),
            ("lib/node_modules/npm/cli", "#!/bin/sh\nnode"),
            ("etc/npmrc", "token"),
        ]);
        files::link("../lib/node_modules/npm/cli", &prefix.join("bin/npm")).unwrap();
        world.put_on_path(&prefix.join("bin"));
        let prepared = world.prepared(WORKSPACE).await;
        assert_eq!(output(&prepared, "npm").await, "v99");
        assert!(prepared.describe().contains("node: v99"), "{}", prepared.describe());
        assert_fails(&prepared, &format!("cat {}", quoted(prefix.join("etc/npmrc")))).await;
    }
}
