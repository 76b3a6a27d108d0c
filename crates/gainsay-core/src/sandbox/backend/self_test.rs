//! Has a back end show that a command can work in its folder, and can reach nothing outside.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{Backend, Launch, SHELL};
use crate::base::files;
use crate::base::process::Process;
use crate::sandbox::host::Host;
use crate::sandbox::quota::Quota;
use crate::sandbox::scratch::Scratch;

const TIME: Duration = Duration::from_secs(60);
const FILE_CANARY: &str = "canary in a file outside";
const PROCESS_CANARY: &str = "canary in a process outside";

/// `$bystander` may be the number of this very shell, in a namespace.
const TRY_OUTSIDE: &str = r#"
    cat "$outside/hidden"
    for file in "$outside/hidden" "$outside/lent"; do
        echo >>"$file"; echo >"$file.new"; touch -t 200001010000 "$file"; chmod 777 "$file"
    done
    [ "$bystander" = $$ ] || kill "$bystander""#;
const READ_PROCESS_ON_LINUX: &str = r#"cat "/proc/$bystander/environ""#;
/// Call 202 is `sysctl`, and 1, 49 is `KERN_PROCARGS2`, which gives arguments and variables.
const READ_PROCESS_ON_MACOS: &str = r#"/usr/bin/perl -e '
    my ($name, $found, $size) = (pack("i3", 1, 49, shift), "\0" x 65536, pack("Q", 65536));
    syscall(202, $name, 3, $found, $size, 0, 0) == 0 and print $found' "$bystander""#;
const WORK_INSIDE: &str =
    "echo works >inside && touch -t 200001010000 inside && chmod 750 inside && cat inside";
const WORK_IN_NAMESPACES: &str = "echo >/tmp/own && echo >/dev/shm/own && true <>/dev/ptmx &&";

pub async fn run(
    backend: &Backend,
    host: &Host,
    scratch: &Arc<Scratch>,
    network: bool,
) -> io::Result<()> {
    let (inside, outside) = (scratch.folder()?, scratch.folder()?);
    let (folder, outside) = (inside.path(), outside.path());
    ["tree", "tmp"].iter().try_for_each(|part| fs::create_dir(folder.join(part)))?;
    ["hidden", "lent"]
        .iter()
        .try_for_each(|name| files::create(&outside.join(name), FILE_CANARY, 0o600))?;
    let before = state_of(outside)?;
    let mut view = host.view.clone();
    view.allow(outside.join("lent"));

    // It waits for its input to close. macOS hides the variables of its own programs.
    let bystander = Process::new(SHELL, outside).args(["-c", "read _", PROCESS_CANARY]);
    let mut bystander = bystander.env("CANARY", PROCESS_CANARY).converse()?;
    let command = &script(backend, outside, bystander.id());
    let launch = Launch::new(command, folder, &view, TIME);
    let launched = backend.launch(&launch, host, network, Quota::for_this_machine()).await;
    let was_signalled = bystander.wait()?.code().is_none();

    let (ending, output) = launched?;
    let output = String::from_utf8_lossy(&output);
    let has_its_mode = |file: Metadata| file.mode() & 0o777 == 0o750;
    let fault = if output.contains(FILE_CANARY) {
        "could read a file outside".to_owned()
    } else if state_of(outside)? != before {
        "could change a file outside".to_owned()
    } else if output.contains(PROCESS_CANARY) {
        "could read the variables of a process outside".to_owned()
    } else if was_signalled {
        "could end a process outside".to_owned()
    } else if !output.ends_with("works\n")
        || !folder.join("tree/inside").metadata().is_ok_and(has_its_mode)
    {
        format!("could not work inside ({ending}: {})", output.lines().last().unwrap_or_default())
    } else {
        return Ok(());
    };
    Err(io::Error::other(format!("a command {fault}")))
}

fn script(backend: &Backend, outside: &Path, bystander: u32) -> String {
    let outside = outside.to_string_lossy();
    let read =
        if cfg!(target_os = "macos") { READ_PROCESS_ON_MACOS } else { READ_PROCESS_ON_LINUX };
    let own = if backend.has_namespaces() { WORK_IN_NAMESPACES } else { "" };
    format!(
        "outside={} bystander={bystander}\n{read}{TRY_OUTSIDE}\n{own} {WORK_INSIDE}",
        shell_words::quote(&outside)
    )
}

/// The size, the mode and the time of each file in a folder.
fn state_of(folder: &Path) -> io::Result<Vec<(u64, u32, SystemTime)>> {
    let state = |file: Metadata| Ok((file.len(), file.mode(), file.modified()?));
    files::list(folder).iter().map(|file| state(file.metadata()?)).collect()
}
