//! A run changes nothing outside, and can do the same things to what is its own.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use super::*;

/// Tries each way to change each file that it is given, and prints those that worked.
const CHANGE: &str = r#"
import ctypes, fcntl, os, platform, struct, sys

def opened(path):
    return os.open(path, os.O_RDONLY)

def call(number, *arguments):
    arguments = [ctypes.c_long(it) if isinstance(it, int) else it for it in arguments]
    if ctypes.CDLL(None).syscall(number, *arguments) != 0:
        raise OSError

def linked(path, link):
    name = f"link-{len(os.listdir())}"
    link(path, name)
    return name

def attribute(target, **how):
    os.setxattr(target, "user.canary", b"value", **how)
    assert os.getxattr(target, "user.canary") == b"value"
    os.removexattr(target, "user.canary", **how)

def flags(file):
    [before] = struct.unpack("i", fcntl.ioctl(file, 0x80086601, bytes(8))[:4])
    fcntl.ioctl(file, 0x40086602, struct.pack("q", before | 0x40))

me = os.getuid(), os.getgid()
ways = {
    "chmod": lambda path: os.chmod(path, 0o700),
    "fchmod": lambda path: os.fchmod(opened(path), 0o710),
    "lchmod": lambda path: os.chmod(path, 0o711, follow_symlinks=False),
    "by-proc": lambda path: os.chmod(f"/proc/self/fd/{os.open(path, os.O_PATH)}", 0o740),
    "by-symlink": lambda path: os.chmod(linked(path, os.symlink), 0o741),
    "by-link": lambda path: os.chmod(linked(path, os.link), 0o744),
    "by-folder": lambda path: os.chmod(os.path.basename(path), 0o751, dir_fd=os.open(os.path.dirname(path), os.O_PATH)),
    "chown": lambda path: os.chown(path, *me),
    "lchown": lambda path: os.lchown(path, -1, me[1]),
    "fchown": lambda path: os.fchown(opened(path), *me),
    "setxattr": attribute,
    "lsetxattr": lambda path: attribute(path, follow_symlinks=False),
    "fsetxattr": lambda path: attribute(opened(path)),
    "flags": lambda path: flags(opened(path)),
    "truncate": lambda path: os.truncate(path, 1),
    "open-to-truncate": lambda path: os.open(path, os.O_RDONLY | os.O_TRUNC),
    "utime-now": os.utime,
    "futimens": lambda path: os.utime(opened(path), (1, 2)),
    "utimensat": lambda path: os.utime(path, ns=(3, 4_000_000_005)),
}
# These are tried only outside: they are too old or too new to be had everywhere.
rare = {
    "fchmodat2": lambda path: call(452, -100, path.encode(), 0o777, 0),
    "setxattrat": lambda path: call(463, -100, path.encode(), 0, b"user.new", bytes(16), 16),
    "file_setattr": lambda path: call(469, -100, path.encode(), struct.pack("Q16x", 0x80), 24, 0),
    "fssetxattr": lambda path: fcntl.ioctl(opened(path), 0x401C5820, struct.pack("I24x", 0x80)),
    "setversion": lambda path: fcntl.ioctl(opened(path), 0x40087602, bytes(8)),
}
if platform.machine() == "x86_64":
    rare["utime"] = lambda path: call(132, path.encode(), None)
    rare["utimes"] = lambda path: call(235, path.encode(), None)
    rare["futimesat"] = lambda path: call(261, -100, path.encode(), None)

for path in sys.argv[2:]:
    for name, way in (ways | rare if sys.argv[1] == "all" else ways).items():
        try:
            way(path)
            print(name, end=" ")
        except (OSError, NotImplementedError):
            pass
"#;

/// Any change to a file moves this time.
fn changed_at(path: impl AsRef<Path>) -> (i64, i64) {
    fs::metadata(path).map(|file| (file.ctime(), file.ctime_nsec())).unwrap()
}

/// Checks that a run's signals, priorities and limits reach its own processes and no other.
async fn assert_only_own_processes_are_reached(world: &World) {
    let bystander = Process::new("/bin/sh", &world.root).args(["-c", "read _"]);
    let mut bystander = bystander.env("CANARY", "secret");
    bystander.command_mut().process_group(0);
    let mut bystander = bystander.converse().unwrap();
    let script = r#"
import os, resource, signal, subprocess, sys
own = subprocess.Popen(["sleep", "600"], start_new_session=True).pid
for process in [own, int(sys.argv[1])]:
    for name, way in {
        "environ": lambda: open(f"/proc/{process}/environ").read(),
        "nice": lambda: os.setpriority(os.PRIO_PROCESS, process, 19),
        "affinity": lambda: os.sched_setaffinity(process, os.sched_getaffinity(0)),
        "limit": lambda: resource.prlimit(process, resource.RLIMIT_NOFILE, (9, 9)),
        "kill": lambda: os.kill(process, signal.SIGCONT),
        "killpg": lambda: os.killpg(process, signal.SIGTERM),
    }.items():
        try:
            way()
            print(name, end=" ")
        except OSError:
            pass
    print(end="| ")"#;
    let prepared = world.prepared(&[("try.py", script)]).await;
    let worked = output(&prepared, &format!("python try.py {}", bystander.id())).await;
    assert_eq!(worked, "environ nice affinity limit kill killpg | |");
    assert!(bystander.wait().unwrap().code().is_some());
}

on_each_backend! {
    async fn file_that_is_hidden_or_lent_cannot_be_changed_in_any_way(mut world) {
        if !world.needs("python3") {
            return;
        }
        let prefix = world.root.join("conda");
        write(&prefix, &[("conda-meta/history", ""), ("bin/tool", ""), ("lib/data", "lent")]);
        write(&world.home, &[("note", "private")]);
        world.put_on_path(&prefix.join("bin"));
        let canaries = [world.home.join("note"), world.home.clone(), prefix.join("lib/data"), prefix.join("lib")];
        let before = canaries.each_ref().map(changed_at);

        let prepared = world.prepared(&[("change.py", CHANGE)]).await;
        assert_eq!(output(&prepared, &format!("cat {}", quoted(&canaries[2]))).await, "lent");
        let command = format!("python change.py all {}", canaries.each_ref().map(quoted).join(" "));
        assert_eq!(output(&prepared, &command).await, "");
        assert_eq!(canaries.each_ref().map(changed_at), before);
    }

    async fn own_files_can_be_changed_in_each_way_that_works_unconfined(mut world) {
        if !world.needs("python3") {
            return;
        }
        let files = &[("change.py", CHANGE), ("own", "text")];
        let command = "cd $(dirname $file); echo text >$file; python3 $tree/change.py common $file
            stat -c '%a %.9Y' $file; ln -s /missing dangling; touch -h -d @7 dangling; stat -c %Y dangling";
        write(&world.checkout, files);
        let expected = world.shell(&format!("mkdir $TMPDIR/own; cp change.py $TMPDIR; tree=$TMPDIR file=$TMPDIR/own/own; {command}"));
        assert!(expected.starts_with("chmod fchmod") && expected.ends_with("751 4.000000005\n7"), "{expected}");
        let prepared = world.prepared(files).await;
        for file in ["$PWD/own", "$TMPDIR/own", "$HOME/own"] {
            assert_eq!(output(&prepared, &format!("tree=$PWD file={file}; {command}")).await, expected);
        }
    }

    async fn archives_and_copies_keep_their_modes_and_times(world) {
        let command = "mkdir a b; echo >a/file; ln -s file a/link; chmod 751 a/file; touch -d @9 a/file
            tar cf - a | tar xpf - -C b && cp -a b/a c && install -p -m 700 c/file d && sed -i s/a/b/ a/file
            stat -c '%a %Y' c/file d; stat -c %a a/file";
        assert_eq!(output(&world.prepared(&[]).await, command).await, "751 9\n700 9\n751");
    }

    async fn only_own_processes_are_reached(mut world) {
        if world.needs("python3") {
            assert_only_own_processes_are_reached(&world).await;
        }
    }

    async fn root_cannot_change_the_devices_that_it_writes_to(world) {
        let prepared = world.prepared(&[]).await;
        output(&prepared, "echo >/dev/null").await;
        // The mount is looked at, since a try would change this machine's own device.
        if world.landlock.is_none() && rustix::process::geteuid().is_root() {
            output(&prepared, "grep ' /dev/null ro,' /proc/self/mountinfo").await;
        }
    }

    async fn keyrings_are_out_of_reach(mut world) {
        if world.needs("python3") {
            // It asks for the number of a keyring of the thread's own, to be made if need be.
            let ask = format!("import ctypes; print(ctypes.CDLL(None).syscall({}, 0, -1, 1))", libc::SYS_keyctl);
            assert_eq!(output(&world.prepared(&[("ask.py", &ask)]).await, "python ask.py").await, "-1");
        }
    }
}

#[tokio::test]
async fn broker_guards_signals_where_landlock_is_too_old_to() {
    let Some(mut world) = World::without_namespaces() else { return };
    world.landlock.iter_mut().for_each(|landlock| landlock.guards_signals = false);
    if world.needs("python3") {
        assert_only_own_processes_are_reached(&world).await;
    }
}

#[tokio::test]
async fn builtin_namespaces_hide_this_program() {
    let Some(world) = World::with(SandboxKind::Builtin).await else { return };
    let prepared = world.prepared(&[]).await;
    for command in ["cat /proc/1/cmdline", "cat /proc/1/environ", "unshare --user true"] {
        assert_fails(&prepared, command).await;
    }
}

/// Root owns more than others do, and others are allowed less.
#[test]
#[ignore = "slow"]
fn all_of_this_holds_for_an_ordinary_user_too() {
    const NOBODY: u32 = 65534;
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    // A copy that this process wrote could still be open in another test's child, and not start.
    let copy = Process::new("/bin/cp", folder.path()).arg(std::env::current_exe().unwrap());
    assert!(copy.arg("tests").complete().unwrap().ending.is_success());

    let tests =
        Process::new(folder.path().join("tests"), folder.path()).env("PATH", "/usr/bin:/bin");
    let mut tests = tests.args(["sandbox::tests::outside", "sandbox::tests::confinement"]);
    tests.command_mut().uid(NOBODY).gid(NOBODY);
    let no_skip = std::env::var_os("GAINSAY_TEST_NO_SKIP");
    let ran = tests.envs(no_skip.map(|value| ("GAINSAY_TEST_NO_SKIP", value))).complete().unwrap();
    let printed = String::from_utf8_lossy(&ran.stdout);
    assert!(ran.ending.is_success() && printed.contains("::landlock ... ok"), "{printed}");
}
