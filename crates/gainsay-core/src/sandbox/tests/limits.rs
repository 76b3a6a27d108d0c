use super::*;

/// A duration of about ten minutes that marks one test's `sleep` processes.
fn mark(world: &World) -> String {
    let hash = blake3::hash(paths::bytes(&world.root));
    format!("600.{}", u32::from_le_bytes(*hash.as_bytes().first_chunk().unwrap()))
}

fn sleepers(mark: &str) -> usize {
    let command_line = format!("sleep\0{mark}\0");
    let is_sleeper = |process: &&PathBuf| {
        fs::read(process.join("cmdline")).is_ok_and(|line| line == command_line.as_bytes())
    };
    files::list(Path::new("/proc")).iter().filter(is_sleeper).count()
}

async fn until_sleepers(mark: &str, count: usize) {
    for _ in 0..3000 {
        if sleepers(mark) == count {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("{} processes sleep, and not {count}", sleepers(mark));
}

async fn with_memory(world: &World, memory_bytes: u64) -> Workspace {
    let mut sandbox = world.open().await;
    Arc::get_mut(&mut sandbox.0).unwrap().quota = Quota { memory_bytes };
    prepare(&sandbox, &[]).await.unwrap()
}

on_each_backend! {
    async fn daemon_does_not_outlive_a_run_that_exits(world) {
        let (prepared, mark) = (world.prepared(&[]).await, mark(&world));
        let command = format!("(setsid sh -c 'echo >up; exec sleep {mark}' &); until [ -e up ]; do sleep 0.05; done; exit 3");
        assert_eq!(run(&prepared, &command).await.ending, Ending::Exited(3));
        assert_eq!(sleepers(&mark), 0);
    }

    #[ignore = "slow"]
    async fn time_limit_ends_daemons_and_keeps_the_output(world) {
        let (prepared, mark) = (world.prepared(&[]).await, mark(&world));
        let command = format!("echo started; trap '' TERM; (setsid sleep {mark} &); sleep {mark}");
        let job = Job { time: Duration::from_secs(3), ..job(&command, &[]) };
        let execution = prepared.run(&job).await.unwrap();
        assert_eq!((execution.ending, &*execution.output), (Ending::TimedOut, "started\n"));
        assert_eq!(sleepers(&mark), 0);
    }

    #[ignore = "slow"]
    async fn run_that_passes_a_limit_still_gives_its_files(world) {
        let prepared = world.prepared(&[]).await;
        let report = "yes report | head -c 6000000 >report.xml; echo started";
        for (then, seconds, ending) in [("sleep 600", 5, Ending::TimedOut), ("yes", 600, Ending::TooMuchOutput)] {
            let job = Job::new(format!("{report}; {then}"), Duration::from_secs(seconds));
            let execution = prepared.run(&Job { collect: vec!["report.xml".to_owned()], ..job }).await.unwrap();
            assert_eq!((execution.ending, execution.collected["report.xml"].len()), (ending, 6_000_000));
            assert!(execution.output.starts_with("started\n"));
        }
    }

    async fn dropped_run_ends_its_daemons(world) {
        let (prepared, mark) = (world.prepared(&[]).await, mark(&world));
        let command = format!("(setsid sleep {mark} &); sleep {mark}");
        tokio::select! {
            execution = run(&prepared, &command) => panic!("{execution:?}"),
            () = until_sleepers(&mark, 2) => {}
        }
        until_sleepers(&mark, 0).await;
        assert_eq!(output(&prepared, "echo again").await, "again");
    }

    #[ignore = "slow"]
    async fn too_many_processes_end_a_run(world) {
        let (prepared, mark) = (world.prepared(&[]).await, mark(&world));
        let command = format!("for i in $(seq 600); do (setsid sleep {mark} &); done; sleep 60");
        assert_eq!(run(&prepared, &command).await.ending, Ending::TooManyProcesses);
        assert_eq!(sleepers(&mark), 0);
        output(&prepared, "for i in $(seq 100); do sleep 1 & done; wait").await;
    }

    #[ignore = "slow"]
    async fn memory_counts_when_it_is_used_and_not_when_it_is_reserved(mut world) {
        if !world.needs("python3") {
            return;
        }
        let prepared = with_memory(&world, 200 << 20).await;
        let reserve = "python -c 'import mmap, time
m = mmap.mmap(-1, 64 << 30, mmap.MAP_PRIVATE, prot=0); time.sleep(0.3)'";
        output(&prepared, reserve).await;
        let fill = "for i in 1 2 3; do python -c 'import time; m = b\"x\" * (100 << 20); time.sleep(60)' & done; wait";
        assert_eq!(run(&prepared, fill).await.ending, Ending::TooMuchMemory);
    }

    async fn endless_output_and_huge_files_are_stopped(world) {
        let prepared = world.prepared(&[]).await;
        let execution = run(&prepared, "yes >&2").await;
        assert_eq!((execution.ending, execution.output.len()), (Ending::TooMuchOutput, 8 << 20));
        output(&prepared, "truncate -s 1G sparse").await;
        assert_fails(&prepared, "truncate -s 5G sparse").await;
    }
}
