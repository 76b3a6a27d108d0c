use super::*;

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

on_both! {
    async fn cargo_builds_each_side_and_its_dependencies_only_once(mut world) {
        if !world.needs("git") || !world.needs("cargo") {
            return;
        }
        download_crate(&world);
        write(&world.checkout, CRATE);
        assert_eq!(world.shell("cargo run -q"), "checkout");

        let sides = world.sides(CRATE).await;
        for (name, bench) in &sides {
            let first = output(bench, "cargo run").await;
            assert!(first.contains("Compiling helper") && first.ends_with(name), "{first}");
        }
        for (name, bench) in &sides {
            bench.run(&job("true", &[("../refused", "")])).await.unwrap_err();
            let edit = job("cargo run -q", &[("src/main.rs", r#"fn main() { print!("edit") }"#)]);
            let (edited, again) = tokio::join!(bench.run(&edit), output(bench, "cargo build && target/debug/app"));
            assert_eq!(edited.unwrap().output, "edit");
            assert!(!again.contains("Compiling helper") && again.ends_with(name), "{again}");
        }
        let [_, (_, head)] = &sides;
        assert!(head.borrowed().contains(&"`Cargo.lock`, from the checkout".to_owned()));
        assert_eq!(output(head, "rm Cargo.lock; cargo run -q").await, "head");
        assert_fails(head, &format!("cat {}", quoted(world.home.join(".cargo/credentials.toml")))).await;
    }

    async fn go_builds_each_side_from_the_users_modules_and_caches_no_result(mut world) {
        if !world.needs("go") || !world.needs("python3") {
            return;
        }
        let module = "example.com/helper@v1.0.0";
        let manifest = "module example.com/helper\n";
        let proxy = world.root.join("proxy");
        write(&proxy, &[("example.com/helper/@v/v1.0.0.mod", manifest)]);
        write(&proxy.join(module), &[("go.mod", manifest), ("helper.go", "package helper")]);
        let mut files = vec![
            ("go.mod", "module app\ngo 1.19\nrequire example.com/helper v1.0.0"),
            ("main.go", "package main\nimport _ \"example.com/helper\"\nfunc main() { println(\"SIDE\") }"),
        ];
        write(&world.checkout, &files);
        let sums = world.shell(&format!(
            "(cd {0}; python3 -c 'import sys, zipfile as z
with z.ZipFile(sys.argv[1], \"w\") as f: [f.write(name) for name in sys.argv[2:]]' example.com/helper/@v/v1.0.0.zip {module}/*)
             GOPROXY=file://{0} GOSUMDB=off GOFLAGS=-modcacherw go mod tidy; cat go.sum",
            proxy.display()
        )) + "\n";
        assert_eq!(world.shell("go run . 2>&1"), "checkout");
        files.push(("go.sum", &sums));
        world.assert_each_side_runs_its_own(&files, "go run .").await;

        let bench = world.bench(&files).await;
        assert_eq!(output(&bench, "go env GOFLAGS | grep -c count=1").await, "1");
        assert_fails(&bench, "touch $(go env GOMODCACHE)/new").await;
    }

    async fn make_builds_each_side_and_notices_an_edit_after_the_setup(mut world) {
        if !world.needs("make") || !world.needs("cc") {
            return;
        }
        let files = &[
            ("Makefile", "show: app\n\t@./app\napp: app.c\n\t@cc -o app app.c\n"),
            ("app.c", "int puts(const char *); int main(void) { puts(\"SIDE\"); }"),
        ];
        write(&world.checkout, files);
        assert_eq!(world.shell("make"), "checkout");
        world.assert_each_side_runs_its_own(files, "make").await;

        world.options.setup_command = Some("make".to_owned());
        let bench = world.bench(files).await;
        assert!(bench.describe().contains("Targets: show, app."), "{}", bench.describe());
        assert_eq!(output(&bench, "make -q app && ./app").await, "head");
        let edit = job("make", &[("app.c", &files[1].1.replace("SIDE", "edit"))]);
        assert_eq!(bench.run(&edit).await.unwrap().output, "edit\n");
    }
}
