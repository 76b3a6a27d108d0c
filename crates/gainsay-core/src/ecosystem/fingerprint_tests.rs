//! The sandbox's fingerprint, on a machine that has packages of every ecosystem.

use std::path::Path;

use crate::SandboxKind;
use crate::sandbox::Commits;
use crate::sandbox::tests::*;

const COMMIT: Files = &[
    ("app/__init__.py", ""),
    ("web/package.json", "{}"),
    ("Cargo.toml", ""),
    ("Cargo.lock", "[[package]]\nname = 'used'\nversion = '1.0.0'"),
    ("go.mod", ""),
    ("go.sum", "example.com/Used v1.0.0 h1:x"),
];

/// A user with each kind of dependency installed.
fn with_packages() -> Option<World> {
    let mut world = World::new(SandboxKind::None);
    if !["python3", "cargo", "go"].iter().all(|program| world.needs(program)) {
        return None;
    }
    world.put_on_path(Path::new("/usr/bin"));
    world.options.pass_env = vec!["DATABASE".to_owned()];
    world.set("GOMODCACHE", world.home.join("modules"));
    world.shell(
        "python3 -m venv --without-pip .venv; python3 -m venv --without-pip ../other
         mkdir -p web/node_modules/a app ../modules ../.cargo/registry/src/index
         echo 1 >web/node_modules/a/index.js
         cd .venv/lib/*/site-packages; mkdir a; echo 1 >a/__init__.py",
    );
    Some(world)
}

async fn fingerprint(world: &World) -> String {
    let read = |path: &Path| {
        let found = COMMIT.iter().filter(|(name, _)| path == Path::new(name));
        found.map(|&(_, text)| text.to_owned()).collect()
    };
    let paths = COMMIT.iter().map(|(name, _)| name.into()).collect();
    world.open().await.fingerprint(&Commits { paths, read: &read })
}

#[tokio::test]
#[ignore = "slow"]
async fn each_change_to_what_is_lent_gives_a_new_fingerprint() {
    let Some(mut world) = with_packages() else { return };
    let mut seen = vec![fingerprint(&world).await];
    let mut assert_new = async |world: &World, change: &str| {
        let now = fingerprint(world).await;
        assert!(!seen.contains(&now), "{change}");
        seen.push(now);
    };
    for change in [
        "cd web/node_modules/a; cp -p index.js ~/old; echo 2 >index.js; touch -r ~/old index.js",
        "rm -r web/node_modules",
        "cd .venv/lib/*/site-packages; echo 2 >a/__init__.py",
        "cd .venv/lib/*/site-packages; touch b.py",
        "echo 1 >app/_version.py",
        "echo 2 >app/_version.py",
        "echo 2 >uv.lock",
        "mkdir ~/.cargo/registry/src/index/used-1.0.0",
        "mkdir -p ~/modules/example.com/'!used@v1.0.0'",
    ] {
        world.shell(change);
        assert_new(&world, change).await;
    }
    for (name, value) in [
        ("VIRTUAL_ENV", world.home.join("other")),
        ("DATABASE", "here".into()),
        ("DATABASE", "there".into()),
    ] {
        world.set(name, value);
        assert_new(&world, name).await;
    }
    write(&world.root, &[("conda/conda-meta/history", ""), ("conda/bin/tool", "#!/bin/sh\n")]);
    world.put_on_path(&world.root.join("conda/bin"));
    assert_new(&world, "a toolchain").await;
    write(&world.root, &[("conda/bin/tool", "#!/bin/sh\nfalse")]);
    assert_new(&world, "its upgrade").await;
}

#[tokio::test]
async fn everyday_work_leaves_the_fingerprint_as_it_is() {
    let Some(mut world) = with_packages() else { return };
    let before = fingerprint(&world).await;
    world.shell(
        ".venv/bin/python -c 'import a'; echo edited >app/__init__.py
         mkdir web/node_modules/.vite; touch web/node_modules/.vite/results.json
         mkdir -p ~/.cargo/registry/src/index/other-1.0.0 ~/modules/example.com/other@v1.0.0 ~/bin",
    );
    world.set("TERM_SESSION_ID", "another");
    world.put_on_path(&world.home.join("bin"));
    assert_eq!(fingerprint(&world).await, before);
}
