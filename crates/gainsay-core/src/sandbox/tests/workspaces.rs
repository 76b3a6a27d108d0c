//! Builds that are kept, handed on and repeated.

use super::*;
use crate::settings::Service;

/// Each product holds its source, the build's path, and a number that differs from build to build.
const BUILD: &str = r#"mkdir -p out; for name in a b; do
    [ out/$name -nt $name ] || { cat $name; echo " $PWD/$name $(od -An -N4 -tu4 /dev/urandom)"; } >out/$name
done"#;

fn commit(a: &str, role: Role) -> Commit {
    let mut commit = Commit::new(&[("a", a), ("b", "same")], "").built_by(BUILD, false);
    commit.origin.role = role;
    commit
}

fn branch(name: &str) -> Role {
    Role::Head(Some(name.to_owned()))
}

/// A new process would open a sandbox of its own.
async fn later(world: &mut World, commit: Commit) -> Workspace {
    world.options.cache = Some(world.home.join(".cache/gainsay"));
    commit.prepare_in(&world.open().await).await
}

async fn products(workspace: &Workspace) -> [String; 2] {
    [output(workspace, "cat out/a").await, output(workspace, "cat out/b").await]
}

on_each_backend! {
    async fn build_is_kept_and_the_next_one_starts_from_it(mut world) {
        let [a, b] = products(&later(&mut world, commit("old", Role::Base)).await).await;
        assert!(a.starts_with("old a ") && b.starts_with("same b "), "{a}, {b}");
        assert_eq!(products(&later(&mut world, commit("old", Role::Base)).await).await, [a.clone(), b.clone()]);

        for text in ["first", "again"] {
            let [changed, same] = products(&later(&mut world, commit(text, branch("topic"))).await).await;
            assert!(changed.starts_with(text), "{changed}");
            assert_eq!(same, b);
        }
        assert_eq!(products(&later(&mut world, commit("old", Role::Base)).await).await, [a, b]);
    }

    async fn what_a_head_built_reaches_neither_a_base_nor_another_branch(mut world) {
        let [_, first] = products(&later(&mut world, commit("x", branch("stranger"))).await).await;
        for role in [branch("mine"), Role::Head(None), Role::Base] {
            let [_, other] = products(&later(&mut world, commit("x", role)).await).await;
            assert_ne!(other, first);
        }
    }

    async fn edit_is_built_and_reaches_no_other_run(mut world) {
        let workspace = later(&mut world, commit("old", Role::Base)).await;
        let before = products(&workspace).await;
        let edited = job("cat out/a out/b; rm out/b; chmod 0 out; echo >new", &[("a", "edit")]);
        let edited = workspace.run(&edited).await.unwrap().output;
        assert!(edited.starts_with("edit a ") && edited.trim().ends_with(&before[1]), "{edited}");
        assert_eq!(products(&workspace).await, before);
        assert_eq!(output(&workspace, "ls").await, "a\nb\nout");
    }

    async fn build_that_fails_only_on_what_it_inherits_is_made_from_nothing(mut world) {
        let build = "mkdir out && cp a out";
        for (text, side) in [("old", "base"), ("new", "head")] {
            let workspace = later(&mut world, Commit::new(&[("a", text)], side).built_by(build, false)).await;
            assert_eq!(output(&workspace, "cat out/a").await, text);
        }
    }

    async fn failed_build_fails_its_suite_and_no_script(mut world) {
        let build = "echo no; exit 2";
        let workspace = later(&mut world, Commit::new(&[], "head").built_by(build, false)).await;
        let suite = Job { purpose: Purpose::Suite { build: Some(build.to_owned()) }, ..job("true", &[]) };
        let failed = workspace.run(&suite).await.unwrap();
        assert_eq!((failed.ending, &*failed.output), (Ending::Exited(2), "no\n"));
        assert_eq!(output(&workspace, "echo runs").await, "runs");
    }

    async fn no_build_sees_the_new_files_of_a_script(mut world) {
        let built = Commit::new(&[("a.c", "old")], "head").built_by("cat *.c >all", false);
        let script = Job { purpose: Purpose::Script, ..job("cat all mine.c", &[("a.c", "edit"), ("mine.c", "!")]) };
        assert_eq!(later(&mut world, built).await.run(&script).await.unwrap().output, "edit!");
    }

    async fn service_is_ready_before_the_command_or_its_failure_is_shown(mut world) {
        let service = |command: &str| Service { command: command.into(), ready: Some("test -e up".into()) };
        world.options.services = vec![service("sleep 0.2; echo served >up; sleep 600")];
        assert_eq!(output(&world.prepared(&[]).await, "cat up; wait").await, "served");

        world.options.services = vec![service("echo it broke; exit 1")];
        let error = world.prepared(&[]).await.run(&job("true", &[])).await.unwrap_err().to_string();
        assert!(error.contains("did not get ready") && error.ends_with("it broke"), "{error}");
    }
}
