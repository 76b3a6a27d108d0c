//! Reads any number of blobs through one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};

use super::repository::Repository;
use crate::base::error::{Error, ErrorKind, Result};

pub struct Blobs {
    git: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

pub struct Blob {
    /// Only the start, if the blob is larger than the limit that it was read with.
    pub bytes: Vec<u8>,
    pub size: u64,
}

impl Blobs {
    pub fn open(repository: &Repository) -> Result<Self> {
        let mut git = repository.git(["cat-file", "--batch"]).0.converse().map_err(unreadable)?;
        let (requests, answers) = git.stdin.take().zip(git.stdout.take()).expect("both are piped");
        Ok(Self { git, requests, answers: BufReader::with_capacity(1 << 16, answers) })
    }

    pub fn read(&mut self, id: &str, limit: u64) -> Result<Blob> {
        self.requests.write_all(format!("{id}\n").as_bytes()).map_err(unreadable)?;
        next_blob(&mut self.answers, limit).map_err(unreadable)
    }

    /// Lets `read` take as much of a blob as it wants, without holding any of it.
    pub fn stream<T>(mut self, id: &str, read: impl FnOnce(&mut dyn Read) -> T) -> Result<T> {
        self.requests.write_all(format!("{id}\n").as_bytes()).map_err(unreadable)?;
        let size = next_size(&mut self.answers).map_err(unreadable)?;
        Ok(read(&mut self.answers.by_ref().take(size)))
    }

    /// Hands over each blob in turn, while git is already reading the next ones.
    pub fn read_all<'a>(
        mut self,
        ids: impl Iterator<Item = &'a str>,
        limit: u64,
        mut take: impl FnMut(usize, Blob) -> Result<()>,
    ) -> Result<()> {
        let requests: Vec<_> = ids.map(|id| format!("{id}\n")).collect();
        std::thread::scope(|scope| {
            scope.spawn(|| self.requests.write_all(requests.concat().as_bytes()));
            let result = (0..requests.len()).try_for_each(|index| {
                take(index, next_blob(&mut self.answers, limit).map_err(unreadable)?)
            });
            // After a failure, the thread above waits for git, and git for us.
            let _ = self.git.kill();
            result
        })
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

fn next_size(answers: &mut impl BufRead) -> io::Result<u64> {
    let mut header = String::new();
    answers.read_line(&mut header)?;
    let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
    size.ok_or_else(|| io::Error::other(format!("git answered `{}`", header.trim_end())))
}

fn next_blob(answers: &mut impl BufRead, limit: u64) -> io::Result<Blob> {
    let size = next_size(answers)?;
    let mut bytes = vec![0; size.min(limit) as usize];
    answers.read_exact(&mut bytes)?;
    let rest_and_line_feed = size - bytes.len() as u64 + 1;
    io::copy(&mut answers.take(rest_and_line_feed), &mut io::sink())?;
    Ok(Blob { bytes, size })
}

fn unreadable(error: io::Error) -> Error {
    Error::new(ErrorKind::Git, format!("cannot read a file from the repository: {error}"))
        .with_hint("`git fsck` shows whether objects are missing")
}
