//! Walks a history, and traces lines back to the commits that wrote them.

use std::ops::Range;

use itertools::Itertools;

use super::repository::Repository;
use crate::base::error::Result;
use crate::base::text::decode;

pub struct LoggedCommit {
    pub id: String,
    pub parents: Vec<String>,
    pub message: String,
}

/// A line as it stood in the commit that wrote it.
pub struct BlamedLine {
    pub commit: String,
    pub path: String,
    pub line: u32,
}

impl LoggedCommit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

impl Repository {
    /// Up to `limit` commits that lead to a revision, each before its parents.
    pub fn log(&self, revision: &str, limit: usize) -> Result<Vec<LoggedCommit>> {
        let tip = self.named_commit(revision)?.id;
        let command = format!(
            "rev-list --date-order -{limit} --encoding=UTF-8 --format=%x00%H%x00%P%x00%B%x00"
        );
        let log = self.git(command.split(' ').chain([&*tip, "--"])).bytes()?;
        let log = decode(&log);
        let logged = log.split('\0').tuples().map(|(_, id, parents, message)| LoggedCommit {
            id: id.to_owned(),
            parents: parents.split_whitespace().map(str::to_owned).collect(),
            message: message.trim().to_owned(),
        });
        Ok(logged.collect())
    }

    /// Where some lines of a file come from. Changes of white space are passed over.
    pub fn trace(&self, commit: &str, path: &str, lines: &[Range<u32>]) -> Result<Vec<BlamedLine>> {
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        let ranges =
            lines.iter().map(|range| format!("-L{},{}", range.start, range.end - 1)).collect_vec();
        let command = "-c core.quotePath=false blame --line-porcelain -w --no-textconv \
            --ignore-revs-file=";
        let args = command.split(' ').chain(ranges.iter().map(String::as_str));
        let answer = self.git(args.chain([commit, "--", path])).text()?;
        // A record ends with the line itself, after a tab.
        let rows = answer.split('\n').collect_vec();
        let written = rows.split(|row| row.starts_with('\t')).filter_map(|record| {
            let (commit, line) = record.first()?.split(' ').next_tuple()?;
            let path = record.iter().find_map(|row| row.strip_prefix("filename "))?;
            Some(BlamedLine { commit: commit.into(), path: path.into(), line: line.parse().ok()? })
        });
        Ok(written.collect())
    }
}
