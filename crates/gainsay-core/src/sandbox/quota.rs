//! Limits on the memory, the processes and the disk space of a whole run.
//!
//! They are measured from outside. The kernel's own limits do not serve: `RLIMIT_AS` breaks
//! runtimes that reserve address space, `RLIMIT_NPROC` ignores root and counts the user's other
//! processes, and control groups are seldom ours to make.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::process::Pid;

use super::blocking;
use crate::base::process;
use crate::base::process::{Ending, Process};

const GIB: u64 = 1 << 30;
/// The largest file that a run may write.
pub const FILE_BYTES: u64 = 4 * GIB;
pub const OUTPUT_BYTES: usize = 8 << 20;
pub const THREADS: u64 = 8192;
const PROCESSES: u64 = 512;
const INTERVAL: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub memory_bytes: u64,
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Usage {
    processes: u64,
    threads: u64,
    memory_bytes: u64,
}

impl Quota {
    /// Half of the machine's memory, since parallel builds grow with the machine.
    pub fn for_this_machine() -> Self {
        let facts = fs::read_to_string("/proc/meminfo").unwrap_or_default();
        let total = number_after(&facts, "MemTotal:").map_or(16 * GIB, |kib| kib << 10);
        Self { memory_bytes: total / 2 }
    }

    /// Returns when the descendants of `leader` pass a limit.
    ///
    /// The first generations may be `reapers`, whose memory is this program's and does not count.
    pub async fn exceeded_by(self, leader: Pid, reapers: usize) -> Ending {
        let mut pause = INTERVAL;
        loop {
            tokio::time::sleep(pause).await;
            let started = Instant::now();
            let usage = blocking(move || Usage::of(leader, reapers)).await;
            if usage.is_crowded() {
                return Ending::TooManyProcesses;
            }
            if usage.memory_bytes > self.memory_bytes {
                return Ending::TooMuchMemory;
            }
            // Measuring a large family must not take a core from it.
            pause = (started.elapsed() * 10).clamp(INTERVAL, INTERVAL * 10);
        }
    }
}

/// Returns when the disk that holds `folder` is nearly full, while other programs can still write.
pub async fn disk_fills(folder: &Path) -> io::Error {
    let reserve = free_bytes(folder).map_or(0, |free| (free / 10).min(GIB));
    while free_bytes(folder).is_none_or(|free| free >= reserve) {
        tokio::time::sleep(INTERVAL).await;
    }
    full_disk()
}

/// Fails if a run has met a full disk. A program that complained of it may have tidied up since.
pub fn check_disk(folder: &Path, output: &[u8]) -> io::Result<()> {
    let complained = memchr::memmem::find(output, b"No space left on device").is_some();
    let least = if complained { GIB } else { 1 };
    if free_bytes(folder).is_some_and(|free| free < least) { Err(full_disk()) } else { Ok(()) }
}

fn full_disk() -> io::Error {
    io::Error::other("the disk is full; free some space, or set TMPDIR")
}

fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

impl Usage {
    fn of(leader: Pid, reapers: usize) -> Self {
        if cfg!(target_os = "linux") {
            Self::of_family(leader, reapers)
        } else {
            Self::of_group(leader)
        }
    }

    fn of_family(leader: Pid, reapers: usize) -> Self {
        let mut usage = Self::default();
        let mut unseen = process::children(leader);
        for _ in 0..reapers {
            unseen = unseen.into_iter().flat_map(process::children).collect();
        }
        while let Some(member) = unseen.pop().filter(|_| !usage.is_crowded()) {
            let status = fs::read(format!("/proc/{}/status", member.as_raw_nonzero()));
            let status = String::from_utf8_lossy(status.as_deref().unwrap_or_default());
            let number = |label| number_after(&status, label).unwrap_or(0);
            usage.processes += 1;
            usage.threads += number("Threads:");
            usage.memory_bytes +=
                (number("RssAnon:") + number("RssShmem:") + number("VmSwap:")) << 10;
            unseen.extend(process::children(member));
        }
        usage
    }

    /// Without `/proc`, `ps` tells of the process group.
    fn of_group(leader: Pid) -> Self {
        let ps = Process::new("/bin/ps", Path::new("/")).args(["-A", "-o", "pgid=", "-o", "rss="]);
        let table = ps.complete().map(|output| output.stdout).unwrap_or_default();
        Self::from_table(&String::from_utf8_lossy(&table), leader)
    }

    fn from_table(table: &str, leader: Pid) -> Self {
        let group = format!("{} ", leader.as_raw_nonzero());
        let sizes = table.lines().filter_map(|row| number_after(row.trim_start(), &group));
        let (processes, kib) = sizes.fold((0, 0), |(count, sum), size| (count + 1, sum + size));
        Self { processes, threads: processes, memory_bytes: kib << 10 }
    }

    fn is_crowded(&self) -> bool {
        self.processes > PROCESSES || self.threads > THREADS
    }
}

fn number_after(text: &str, label: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn table_from_ps_counts_only_the_group() {
        let usage =
            Usage::from_table("  42  100\n 421 7\n  42    28\n", Pid::from_raw(42).unwrap());
        assert_eq!(usage, Usage { processes: 2, threads: 2, memory_bytes: 128 << 10 });
    }
}
