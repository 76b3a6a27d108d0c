use super::*;

on_each_backend! {
    async fn streams_interleave_and_paths_are_stable(world) {
        let prepared = world.prepared(&[]).await;
        let command = "echo 1; echo 2 >&2; echo $GAINSAY_TREE $(pwd -P)/a.py $TMPDIR/b; kill -SEGV $$";
        let execution = run(&prepared, command).await;
        assert_eq!(execution.output, "1\n2\n. a.py $TMPDIR/b\n");
        assert_eq!(execution.ending, Ending::Exited(128 + libc::SIGSEGV));
    }

    async fn files_are_written_over_the_copy_and_keep_their_mode(world) {
        let prepared = world.prepared(&[("run", "#!/bin/sh\necho old")]).await;
        let job = job("./run", &[("./run", "cat new/file"), ("new/file", "new")]);
        assert_eq!(prepared.run(&job).await.unwrap().output, "new");
        assert_eq!(output(&prepared, "./run").await, "old");
    }

    async fn files_are_removed_and_made_executable(world) {
        write(&world.home, &[("note", "kept")]);
        let link = format!("-> {}", world.home.display());
        let files = [("a/b/only", ""), ("c/one", ""), ("c/two", ""), ("run", "find . | sort"), ("link", &link)];
        let job = Job {
            remove: ["a/b/only", "c/one", "missing", "link/note", "link"].map(String::from).into(),
            executable: vec!["run".to_owned()],
            ..job("./run", &[("link", "now a file")])
        };
        let listed = world.prepared(&files).await.run(&job).await.unwrap().output;
        assert_eq!(listed, ".\n./c\n./c/two\n./link\n./run\n");
        assert!(world.home.join("note").exists());
    }

    async fn paths_that_are_not_plain_ones_in_the_tree_are_refused(world) {
        write(&world.checkout, &[("node_modules/a/index.js", "")]);
        let link = format!("-> {}", world.home.display());
        let prepared = world.prepared(&[("package.json", "{}"), ("link", &link), ("src/a", "")]).await;
        let absolute = world.home.join("x").display().to_string();
        let paths = "../x src/../../x .git/config src/.GIT/x link link/x node_modules/a/x src src/a/b .";
        for path in paths.split(' ').chain([&*absolute, ""]) {
            let error = prepared.run(&job("true", &[(path, "")])).await.unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::InvalidInput, "{path}: {error}");
        }
        assert!(!world.home.join("x").exists());
    }

    async fn only_plain_files_are_collected(world) {
        write(&world.home, &[("note", "private")]);
        let prepared = world.prepared(&[]).await;
        let home = quoted(&world.home);
        let command = format!(
            "cd /; touch $GAINSAY_TREE/marker; cd $GAINSAY_TREE; echo $PWD/a >report; mkfifo pipe
             ln -s {home}/note link; ln -s {home} folder"
        );
        let collect = "marker report pipe link folder/note missing note".split(' ').map(String::from);
        let mut job = Job { collect: collect.collect(), ..job(&command, &[]) };
        let expected = [("marker".into(), String::new()), ("report".into(), "a\n".into())];
        assert_eq!(prepared.run(&job).await.unwrap().collected, expected.into());

        job.command = format!("cd ..; mv tree old; ln -s {home} tree");
        assert_eq!(prepared.run(&job).await.unwrap().collected, BTreeMap::new());
    }

    async fn concurrent_runs_see_only_their_own_files(world) {
        write(&world.checkout, &[("node_modules/a/index.js", "")]);
        let prepared = Arc::new(world.prepared(&[("package.json", "{}")]).await);
        let runs = (0..8).map(|number| {
            let prepared = Arc::clone(&prepared);
            let command = "cat n >>node_modules/a/index.js; sleep 0.1; cat node_modules/a/index.js";
            let job = job(command, &[("n", &number.to_string())]);
            tokio::spawn(async move { prepared.run(&job).await.unwrap().output })
        });
        assert_eq!(futures::future::try_join_all(runs).await.unwrap().concat(), "01234567");
    }

    async fn what_the_setup_command_makes_follows_each_run(mut world) {
        let setup = "cp code built; echo \"cat $PWD/built\" >script; ln -s $PWD/script ~/link";
        world.options.setup_command = Some(setup.to_owned());
        world.assert_each_side_runs_its_own(&[("code", "SIDE")], "sh ~/link").await;
    }

    async fn setup_command_is_confined_and_its_failure_is_shown(mut world) {
        write(&world.home, &[("note", "")]);
        world.options.setup_command = Some(format!("cat {}", quoted(world.home.join("note"))));
        let error = prepare(&world.open().await, &[]).await.err().unwrap().to_string();
        assert!(error.contains("exit 1") && error.contains("note") && error.contains("--allow-network"), "{error}");
    }
}

#[test]
fn futures_can_move_between_threads() {
    fn is_send(_: impl Send) {}
    let (options, environment) = (SandboxOptions::default(), Environment::default());
    is_send(async {
        let sandbox = Sandbox::open(
            &options,
            Path::new("."),
            &environment,
            Vec::new(),
            std::sync::Arc::new(crate::sandbox::NoDeclarations),
        )
        .await
        .unwrap();
        let prepared = Commit::new(&[], "head").prepare_in(&sandbox).await;
        prepared.run(&job("", &[])).await
    });
}
