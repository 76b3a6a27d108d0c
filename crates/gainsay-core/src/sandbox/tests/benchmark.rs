use std::time::Instant;

use super::*;

const RUNS: usize = 41;

/// Prints what a run of `true` costs, from the call to its result.
#[tokio::test]
#[ignore = "a benchmark"]
async fn benchmark_overhead_of_a_run() {
    let text = "# A line of a source file.\n".repeat(150);
    let names: Vec<_> = (0..300).map(|n| format!("src/part{}/file{n}.py", n / 15)).collect();
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), text.as_str())).collect();
    files.push(("package.json", "{}"));

    let (bwrap, builtin) = (World::with(SandboxKind::Bwrap), World::with(SandboxKind::Builtin));
    for world in [bwrap.await, builtin.await, World::without_namespaces()].into_iter().flatten() {
        world.shell("python3 -m venv --without-pip .venv");
        let site = PathBuf::from(world.shell("cd .venv/lib/*/site-packages; pwd"));
        for package in 0..50 {
            write(
                &site,
                &[
                    (&format!("p{package}/__init__.py"), ""),
                    (&format!("p{package}-1.dist-info/RECORD"), ""),
                ],
            );
        }
        measure(&world, &files, "a virtual environment of 50 packages").await;
        for file in 0..10_000 {
            write(&world.checkout, &[(&format!("node_modules/p{}/f{file}.js", file / 20), &text)]);
        }
        measure(&world, &files, "and 10,000 files in node_modules").await;
    }
}

async fn measure(world: &World, files: Files<'_>, case: &str) {
    let started = Instant::now();
    let prepared = world.prepared(files).await;
    let preparation = started.elapsed();
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let started = Instant::now();
        output(&prepared, "true").await;
        times.push(started.elapsed());
    }
    times.sort();
    let (kind, median) = (world.options.kind, times[RUNS / 2]);
    let mode = if world.landlock.is_some() { " without namespaces" } else { "" };
    eprintln!(
        "{kind}{mode}, 300 files, {case}: {median:.0?} a run, {preparation:.0?} to open and prepare"
    );
}
