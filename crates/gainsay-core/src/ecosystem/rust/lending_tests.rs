use crate::sandbox::tests::*;

const CRATE: Files = &[
    (
        "Cargo.toml",
        "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nhelper = '1'\n[workspace]",
    ),
    ("src/main.rs", r#"fn main() { helper::help(); println!("SIDE") }"#),
];

/// Fills the user's Cargo home as a download from a registry would.
fn download_crate(world: &World) {
    let registry = world.root.join("registry");
    let manifest = "[package]\nname = 'helper'\nversion = '1.0.0'";
    write(
        &registry.join("helper-1.0.0"),
        &[("Cargo.toml", manifest), ("src/lib.rs", "pub fn help() {}")],
    );
    write(
        &registry,
        &[(
            "config.json",
            &format!(r#"{{"dl": "file://{}/{{crate}}.crate"}}"#, registry.display()),
        )],
    );
    world.shell(&format!(
        r#"cd {}; tar czf helper.crate helper-1.0.0; mkdir -p he/lp
           printf '{{"name":"helper","vers":"1.0.0","deps":[],"features":{{}},"cksum":"%s"}}' \
               $(sha256sum helper.crate | cut -c-64) >he/lp/helper
           git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm index"#,
        quoted(&registry)
    ));
    let settings = format!(
        "source.crates-io.replace-with = 'mirror'\nsource.mirror.registry = 'file://{}'",
        registry.display()
    );
    write(&world.home, &[(".cargo/config.toml", &settings), (".cargo/credentials.toml", "")]);
}

on_each_backend! {
    #[ignore = "slow"]
    async fn cargo_builds_each_side_and_its_dependencies_only_once(mut world) {
        if !world.needs("git") || !world.needs("cargo") {
            return;
        }
        download_crate(&world);
        write(&world.checkout, CRATE);
        assert_eq!(world.shell("cargo run -q"), "checkout");

        let sandbox = world.open().await;
        let side = async |name| (name, Commit::new(CRATE, name).built_by("cargo build", true).prepare_in(&sandbox).await);
        let sides = [side("base").await, side("head").await];
        for (name, prepared) in &sides {
            prepared.run(&job("true", &[("../refused", "")])).await.unwrap_err();
            let edit = job("cargo run -q", &[("src/main.rs", r#"fn main() { print!("edit") }"#)]);
            let (edited, again) = tokio::join!(prepared.run(&edit), output(prepared, "cargo build && target/debug/app"));
            assert_eq!(edited.unwrap().output, "edit");
            assert!(!again.contains("Compiling helper") && again.ends_with(name), "{again}");
        }
        let [_, (_, head)] = &sides;
        assert!(head.borrowed().contains(&"`Cargo.lock`, from the checkout".to_owned()));
        assert_eq!(output(head, "rm Cargo.lock; cargo run -q").await, "head");
        assert_fails(head, &format!("cat {}", quoted(world.home.join(".cargo/credentials.toml")))).await;
    }
}
