use std::fs;
use std::path::{Path, PathBuf};

use crate::base::files;
use crate::sandbox::tests::*;

const PROJECT: Files = &[
    ("pyproject.toml", "[project]\nname = 'My.Project'"),
    ("src/mine/__init__.py", "side = 'SIDE'\ndef main(): print(side)"),
];
const IMPORT: &str = "cd / && python -c 'import dependency, mine; print(mine.side)'";
const RECORD: &str = "my_project-1.0.dist-info";

/// Makes the checkout and an environment with one dependency, and returns its `site-packages`.
fn with_venv(world: &mut World, venv: &str, options: &str) -> Option<PathBuf> {
    world.needs("python3").then_some(())?;
    write(&world.checkout, PROJECT);
    world.shell(&format!("python3 -m venv --without-pip {options} {venv}"));
    let ask = format!("{venv}/bin/python -c 'import site; print(site.getsitepackages()[0])'");
    let site = PathBuf::from(world.shell(&ask));
    write(&site, &[("dependency.py", ""), ("dependency-2.5.dist-info/RECORD", "dependency.py,,")]);
    Some(site)
}

/// Writes files and a record of them, as an installer does for a folder of the checkout.
fn install(world: &World, site: &Path, editable: Option<bool>, files: Files<'_>) {
    write(site, files);
    let rows: Vec<_> = files.iter().map(|(name, _)| format!("{name},,\n")).collect();
    let scripts = "[console_scripts]\nmine = mine:main\n";
    write(&site.join(RECORD), &[("RECORD", &rows.concat()), ("entry_points.txt", scripts)]);
    if let Some(editable) = editable {
        let url = format!("file://{}", world.checkout.display()).replace(' ', "%20");
        let origin = serde_json::json!({ "url": url, "dir_info": { "editable": editable } });
        write(&site.join(RECORD), &[("direct_url.json", &origin.to_string())]);
    }
}

fn path_file(world: &World) -> String {
    world.checkout.join("src").display().to_string()
}

on_each_backend! {
    #[ignore = "slow"]
    async fn editable_install_runs_the_commit(mut world) {
        let Some(site) = with_venv(&mut world, ".venv", "") else { return };
        install(&world, &site, Some(true), &[("__editable__.mine.pth", &path_file(&world))]);
        assert_eq!(world.shell(&IMPORT.replace("cd / && ", ".venv/bin/")), "checkout");
        for command in [IMPORT, "mine", ".venv/bin/mine"] {
            world.assert_each_side_runs_its_own(PROJECT, command).await;
        }
    }

    async fn editable_import_hook_runs_the_commit(mut world) {
        let Some(site) = with_venv(&mut world, "../env", "--copies") else { return };
        world.set("VIRTUAL_ENV", world.home.join("env"));
        let hook = format!(
            "import sys, importlib.util as u
class Finder:
    def find_spec(name, *_):
        if name == 'mine': return u.spec_from_file_location(name, '{}/odd/place.py')
sys.meta_path.insert(0, Finder)",
            world.checkout.display()
        );
        install(&world, &site, Some(true), &[("hook.py", &hook), ("hook.pth", "import hook")]);
        let files = &[("odd/place.py", "side = 'SIDE'")];
        write(&world.checkout, files);
        assert_eq!(world.shell(&IMPORT.replace("cd / && ", "../env/bin/")), "checkout");
        world.assert_each_side_runs_its_own(files, IMPORT).await;
    }

    #[ignore = "slow"]
    async fn installed_copy_never_runs(mut world) {
        let Some(site) = with_venv(&mut world, "venv", "") else { return };
        write(&site, &[("space/theirs.py", "")]);
        let copy = &[
            ("mine/__init__.py", "side = 'SIDE'"),
            ("removed.py", ""),
            ("space/ours.py", "side = 'SIDE'"),
            ("../../../bin/script", "#!/bin/sh\n"),
        ];
        let files = [PROJECT, &[("src/space/ours.py", "side = 'SIDE'")]].concat();
        // First as from an index, then as from the checkout.
        for editable in [None, Some(false)] {
            install(&world, &site, editable, copy);
            world.assert_each_side_runs_its_own(&files, IMPORT).await;
            let prepared = world.prepared(&files).await;
            let shared = "python -c 'from space import ours, theirs; print(ours.side)'";
            assert_eq!(output(&prepared, shared).await, "head");
            assert_fails(&prepared, "python -c 'import removed'").await;
            assert_fails(&prepared, "test -e $VIRTUAL_ENV/bin/script").await;
            assert_fails(&prepared, &format!("cat {}", quoted(site.join("mine/__init__.py")))).await;
        }
    }

    #[ignore = "slow"]
    async fn without_a_virtual_environment_the_commit_still_runs(mut world) {
        if !world.needs("python3") {
            return;
        }
        write(&world.checkout, PROJECT);
        let site = PathBuf::from(world.shell("python3 -m site --user-site || true"));
        write(&site, &[("dependency.py", ""), ("easy-install.pth", &path_file(&world))]);
        assert_eq!(world.shell(&IMPORT.replace("python", "python3")), "checkout");
        world.assert_each_side_runs_its_own(PROJECT, IMPORT).await;

        write(&site, &[("mine/__init__.py", "side = 'SIDE'")]);
        world.assert_each_side_runs_its_own(PROJECT, IMPORT).await;
    }

    async fn version_file_is_borrowed_only_if_git_ignores_it(mut world) {
        if with_venv(&mut world, ".venv", "").is_none() || !world.needs("git") {
            return;
        }
        let ignored = &[("src/mine/_version.py", ""), ("src/mine/secret.py", "")];
        write(&world.checkout, ignored);
        write(&world.checkout, &[("src/mine/version.py", ""), (".gitignore", "_version.py\nsecret.py")]);
        world.shell("git init -q");
        let prepared = world.prepared(PROJECT).await;
        assert_eq!(output(&prepared, "ls src/mine").await, "__init__.py\n_version.py");
        let borrowed = ["the packages in `.venv`, from the checkout", "`src/mine/_version.py`, from the checkout"];
        assert_eq!(prepared.borrowed(), borrowed);
    }

    async fn description_names_packages_and_a_lock_that_differs(mut world) {
        let Some(site) = with_venv(&mut world, ".venv", "") else { return };
        write(&world.checkout, &[("uv.lock", "old"), ("requirements.txt", "a\r\n")]);
        let files = [PROJECT, &[("uv.lock", "new"), ("requirements.txt", "a\n")]].concat();
        let prepared = world.prepared(&files).await;
        let description = prepared.describe();
        for fact in ["python: Python 3.", "dependency 2.5", "no pytest", "from: src, the root"] {
            assert!(description.contains(fact), "{description}");
        }
        assert!(!description.contains("gainsay-") && !description.contains(world.root.to_str().unwrap()));
        // Landlock has a limitation of its own.
        let (own, backends) = prepared.limitations().split_first().unwrap();
        assert!(own.starts_with("`uv.lock` differs"), "{own}");
        assert_eq!(backends.len(), usize::from(world.landlock.is_some()));
        assert_fails(&prepared, &format!("echo >>{}", quoted(site.join("dependency.py")))).await;
    }

    async fn environment_that_links_out_of_itself_opens_nothing(mut world) {
        let Some(site) = with_venv(&mut world, ".venv", "") else { return };
        write(&world.home, &[("keys/key", "private")]);
        fs::remove_dir_all(&site).unwrap();
        files::link(world.home.join("keys"), &site).unwrap();
        let prepared = world.prepared(PROJECT).await;
        assert_fails(&prepared, &format!("cat {}", quoted(world.home.join("keys/key")))).await;
    }
}
