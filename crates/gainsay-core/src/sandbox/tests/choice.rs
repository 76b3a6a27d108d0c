use super::*;

/// A world whose `bwrap` is this script.
fn with_bwrap(kind: SandboxKind, script: &str) -> World {
    let mut world = World::new(kind);
    write(&world.root, &[("programs/bwrap", &format!("#!/bin/sh\n{script}"))]);
    world.put_on_path(&world.root.join("programs"));
    world
}

const REFUSES: &str = r#"[ "$1" = --help ] && exit; echo 'bwrap: no user namespaces' >&2; exit 1"#;

#[tokio::test]
async fn bubblewrap_that_cannot_start_gives_way_to_the_builtin_sandbox() {
    if World::with(SandboxKind::Builtin).await.is_some() {
        assert_eq!(with_bwrap(SandboxKind::Auto, REFUSES).open().await.name(), "builtin");
    }
}

#[tokio::test]
async fn missing_sandbox_is_reported_with_the_cause_and_the_way_out() {
    let error = with_bwrap(SandboxKind::Bwrap, REFUSES).try_open().await.err().unwrap().to_string();
    assert!(error.contains("no user namespaces") && error.contains("--sandbox none"), "{error}");
}

#[tokio::test]
async fn back_end_that_confines_nothing_fails_its_self_test() {
    let script =
        r#"[ "$1" = --help ] && exit; until [ "$1" = /bin/sh ]; do shift; done; exec "$@""#;
    let error = with_bwrap(SandboxKind::Bwrap, script).try_open().await.err().unwrap().to_string();
    assert!(error.contains("could read a file outside"), "{error}");
}

#[tokio::test]
async fn back_end_with_one_gap_fails_its_self_test() {
    if World::with(SandboxKind::Bwrap).await.is_none() {
        return;
    }
    // Each stands in for a back end that lets one attempt of the self-test through.
    let gaps = [
        (r#"chmod 777 "$outside/hidden""#, "could change a file outside"),
        (r#"touch -t 200001010000 "$outside/lent""#, "could change a file outside"),
        (r#"cat "/proc/$bystander/environ""#, "could read the variables"),
        (r#"kill "$bystander""#, "could end a process"),
    ];
    for (gap, fault) in gaps {
        let script = format!(
            r#"[ "$1" = --help ] && exit; for last; do :; done
               eval "$(echo "$last" | head -n 1)"; {gap}; exec /usr/bin/bwrap "$@""#
        );
        let world = with_bwrap(SandboxKind::Bwrap, &script);
        let error = world.try_open().await.err().unwrap().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[tokio::test]
async fn bubblewrap_without_newer_options_still_lends_node_modules() {
    if World::with(SandboxKind::Bwrap).await.is_none() {
        return;
    }
    // The first is too old to list them. The second lists them on a system where they fail.
    for help in ["exit", "exec /usr/bin/bwrap --help"] {
        let script = format!(
            r#"case "$*" in --help) {help};; *--tmp-overlay*|*--disable-userns*) echo no >&2; exit 1;; esac
               exec /usr/bin/bwrap "$@""#
        );
        let world = with_bwrap(SandboxKind::Bwrap, &script);
        write(&world.checkout, &[("node_modules/a/index.js", "lent")]);
        let prepared = world.prepared(&[("package.json", "{}")]).await;
        assert_eq!(output(&prepared, "cat node_modules/a/index.js").await, "lent");
    }
}

#[tokio::test]
async fn builtin_namespaces_mount_node_modules_and_copy_nothing() {
    let Some(mut world) = World::with(SandboxKind::Builtin).await else { return };
    world.checkout.push("a,b:c\\");
    write(&world.checkout, &[("node_modules/a/index.js", "lent")]);
    let prepared = world.prepared(&[("package.json", "{}")]).await;
    let command =
        "cat node_modules/a/index.js; stat -f -c ' %T' node_modules; rm -r node_modules/a";
    assert_eq!(output(&prepared, command).await, "lent overlayfs");
    assert!(world.checkout.join("node_modules/a/index.js").exists());
}

#[tokio::test]
async fn none_runs_unconfined_in_a_clean_copy() {
    let mut world = World::new(SandboxKind::None);
    world.set("API_KEY", "secret");
    write(&world.home, &[("note", "outside")]);
    let prepared = world.prepared(&[("file", "inside ")]).await;
    let command = format!("cat file {}; echo $API_KEY", quoted(world.home.join("note")));
    assert_eq!(output(&prepared, &command).await, "inside outside");
}

#[tokio::test]
async fn scratch_folders_go_with_their_sandbox_or_with_the_next_one() {
    let world = World::new(SandboxKind::None);
    let temporary = world.root.join("tmp");
    let alive = world.prepared(&[("file", "kept")]).await;
    write(&temporary, &[("gainsay-scratch-killed/lock", ""), ("unrelated/lock", "")]);

    let prepared = world.prepared(&[]).await;
    output(&prepared, "mkdir -p a/b && chmod 0 a/b a").await;
    drop(prepared);
    assert_eq!(output(&alive, "cat file").await, "kept");
    drop(alive);
    assert_eq!(files::list(&temporary), [temporary.join("unrelated")]);
}

#[tokio::test]
async fn temporary_folder_that_is_missing_is_named() {
    let mut world = World::new(SandboxKind::None);
    world.set("TMPDIR", world.root.join("missing"));
    let error = world.try_open().await.err().unwrap().to_string();
    assert!(error.contains("missing") && error.contains("TMPDIR"), "{error}");
}
