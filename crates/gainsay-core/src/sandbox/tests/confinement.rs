use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use super::*;

const PRIVATE: Files = &[("code.py", "SIDE"), (".env", "KEY=1"), (".git/config", "[core]")];

async fn assert_unreadable(prepared: &Workspace, folder: &Path, files: Files<'_>) {
    for (name, _) in files {
        assert_fails(prepared, &format!("cat {}", quoted(folder.join(name)))).await;
    }
}

on_each_backend! {
    async fn checkout_and_home_can_be_neither_read_nor_written(world) {
        write(&world.checkout, PRIVATE);
        write(&world.home, PRIVATE);
        let link = format!("-> {}", world.home.join(".env").display());
        let prepared = world.prepared(&[("link", &link)]).await;
        for folder in [&world.checkout, &world.home] {
            assert_unreadable(&prepared, folder, PRIVATE).await;
            assert_fails(&prepared, &format!("ls {}", quoted(folder))).await;
            run(&prepared, &format!("echo >{}", quoted(folder.join("new")))).await;
            assert!(!folder.join("new").exists());
        }
        assert_fails(&prepared, "cat link").await;
    }

    async fn checkout_and_home_inside_a_readable_folder_stay_hidden(mut world) {
        let prefix = world.root.join("conda");
        write(&prefix, &[("conda-meta/history", ""), ("bin/tool", "#!/bin/sh\necho works")]);
        write(&prefix, &[("lib/data", "data")]);
        let (checkout, home) = (prefix.join("lib/src/project"), prefix.join("share/me"));
        write(&checkout, PRIVATE);
        write(&home, PRIVATE);
        files::link("src/project", &prefix.join("lib/shortcut")).unwrap();
        world.put_on_path(&prefix.join("bin"));

        // An installation that holds the checkout is never lent, so its folders are added here.
        world.checkout.clone_from(&checkout);
        world.set("HOME", &home);
        let mut sandbox = world.open().await;
        Arc::get_mut(&mut sandbox.0).unwrap().host.view.allow(&prefix);
        let prepared = prepare(&sandbox, &[]).await.unwrap();

        let command = format!("tool && cat {}", quoted(prefix.join("lib/data")));
        assert_eq!(output(&prepared, &command).await, "works\ndata");
        for folder in [checkout, home, prefix.join("lib/shortcut")] {
            assert_unreadable(&prepared, &folder, PRIVATE).await;
        }
    }

    async fn path_entries_open_neither_the_checkout_nor_the_home_folder(mut world) {
        let files = &[("bin/tool", "#!/bin/sh\n"), ("lib/code", "SIDE"), ("include/node/node.h", "")];
        let ran = world.root.join("ran");
        let program = format!("#!/bin/sh\necho >{}", quoted(&ran));
        for folder in [world.checkout.clone(), world.home.clone(), world.home.join(".local")] {
            write(&folder, files);
            world.put_on_path(&folder.join("bin"));
        }
        for name in ["python3", "rustc", "go", "bwrap"] {
            write(&world.checkout.join("bin"), &[(name, &program)]);
        }
        let prepared = world.prepared(&[]).await;
        for folder in [&world.checkout, &world.home, &world.home.join(".local")] {
            assert_unreadable(&prepared, folder, files).await;
        }
        assert!(!ran.exists(), "a program of the checkout ran unconfined");
    }

    #[ignore = "slow"]
    async fn outside_server_is_reached_only_with_the_network_allowed(mut world) {
        if !world.needs("python3") {
            return;
        }
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port();
        let tcp = format!("python -c 'import socket; socket.create_connection((\"localhost\", {port}))'");
        let path = world.root.join("socket");
        let _server = UnixListener::bind(&path).unwrap();
        let unix = format!("python -c 'import socket; socket.socket(socket.AF_UNIX).connect({path:?})'");

        let prepared = world.prepared(&[]).await;
        assert_fails(&prepared, &tcp).await;
        assert_fails(&prepared, &unix).await;
        world.options.allow_network = true;
        let prepared = world.prepared(&[]).await;
        output(&prepared, &tcp).await;
        assert_fails(&prepared, &unix).await;
    }

    async fn description_is_right_about_loopback_servers_and_tmp(mut world) {
        if !world.needs("python3") {
            return;
        }
        let prepared = world.prepared(&[]).await;
        let serve = "python -c 'import socket as s
server = s.create_server((\"127.0.0.1\", 0)); s.create_connection(server.getsockname())'";
        let works = async |command| run(&prepared, command).await.ending.is_success();
        assert_eq!(works(serve).await, prepared.describe().contains("loopback servers work"));
        assert_eq!(works("mktemp -p /tmp").await, prepared.describe().contains("/tmp is private"));
        assert!(works("mktemp && echo >/dev/stderr && python -c 'import asyncio as a; a.run(a.sleep(0))'").await);
    }

    async fn namespaces_give_a_run_its_own_loopback_memory_terminals_and_sockets(mut world) {
        if world.landlock.is_some() || !world.needs("python3") {
            return;
        }
        let input_files = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = format!(
            "import multiprocessing, os, pty, socket
for address, family in [(('127.0.0.1', {}), socket.AF_INET), ('/tmp/socket', socket.AF_UNIX)]:
    server = socket.create_server(address, family=family)
    socket.socket(family).connect(address)
print(os.listdir('/dev/shm'), multiprocessing.get_context('fork').Pool(2).map(abs, [-1, -2]))
open('/dev/shm/left', 'w')
pty.spawn(['sh', '-c', 'tty >/dev/tty'])",
            input_files.local_addr().unwrap().port()
        );
        let prepared = world.prepared(&[("try.py", &script)]).await;
        for _ in 0..2 {
            assert_eq!(output(&prepared, "python try.py").await, "[] [1, 2]\n/dev/pts/0");
        }
    }

    async fn only_named_variables_are_passed(mut world) {
        world.set("API_KEY", "secret");
        world.set("DATABASE", "here");
        world.set("SOURCES", world.checkout.join("src"));
        world.options.pass_env = ["DATABASE", "SOURCES", "HOME"].map(String::from).into();
        let prepared = world.prepared(&[("src/code", "SIDE")]).await;
        let command = r#"echo "$API_KEY,$DATABASE,$HOME,$(cat "$SOURCES/code")""#;
        assert_eq!(output(&prepared, command).await, ",here,$HOME,head");
    }

    async fn run_leaves_nothing_for_the_next(world) {
        let prepared = world.prepared(&[("file", "first")]).await;
        output(&prepared, "echo changed >file; touch new ~/new $TMPDIR/new ../new ../cache/new").await;
        let command = "cat file; find .. $TMPDIR/ -name new";
        assert_eq!(output(&prepared, command).await, "first");
    }

    async fn sides_look_the_same(world) {
        write(&world.checkout, &[("node_modules/a/index.js", "")]);
        let [(_, base), (_, head)] = world.sides(&[("package.json", "{}"), ("go.mod", "")]).await;
        let command = "env | sort; pwd -P; ls -A . ..; echo $0";
        assert_eq!(output(&base, command).await, output(&head, command).await);
        assert_eq!(base.describe(), head.describe());
        let mounts = "grep -c workspace- /proc/self/mountinfo || true";
        assert_eq!(output(&head, mounts).await, "0");
    }
}
