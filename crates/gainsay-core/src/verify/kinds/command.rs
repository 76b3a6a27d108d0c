//! `command`, and what the kinds that run code have in common.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, Inquiry, Kind, Observed, filled};
use crate::domain::change::{Action, Side};
use crate::domain::criterion::Showing;
use crate::domain::paths;
use crate::domain::proof::NewFile;
use crate::domain::text::abridge;
use crate::engine::Flow;
use crate::runner;
use crate::sandbox::{Execution, Job};
use crate::verify::pattern::within_repository;

const RUN_BYTES: usize = 900;

/// Must exit with 0 on the commit. It runs with `sh -c` at the root of a fresh copy.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Command {
    command: String,
    /// Text that it must print.
    #[serde(default)]
    expect: String,
    /// New files that the command and its control need, such as a script of yours.
    #[serde(default)]
    files: Vec<NewFile>,
    /// A command that must fail. If only `control_files` are given, it is `command`.
    #[serde(default)]
    control: String,
    /// Known bad input, written over the copy for the control alone.
    #[serde(default)]
    control_files: Vec<NewFile>,
}

pub type Files = BTreeMap<String, Vec<u8>>;

/// The runs of one check, and the record of them.
pub struct Runs<'a> {
    inquiry: &'a Inquiry<'a>,
    command: &'a str,
    evidence: Vec<String>,
}

impl Command {
    pub fn new(command: String) -> Self {
        Self { command, ..Self::default() }
    }

    pub fn has_control(&self) -> bool {
        !self.control.trim().is_empty() || !self.control_files.is_empty()
    }

    async fn observe(&self, runs: &mut Runs<'_>) -> Flow<Result<(Showing, String), String>> {
        let snapshot = &runs.inquiry.engine.snapshot;
        let own = files(&self.files);
        if let Some(path) = own.keys().find(|path| snapshot.has(Side::Head, path)) {
            return Ok(Ok((Showing::Void, format!("`files` would replace the delivered {path}"))));
        }
        let head = ran!(runs.run("head", Side::Head, &self.command, own.clone()));
        if !head.ending.is_success() {
            let base = ran!(runs.run("base", Side::Base, &self.command, own));
            let is_old = base.ending == head.ending && base.output == head.output;
            let blame = match base.ending.is_success() {
                true => "; it passes on the base",
                false if is_old => "; it fails alike on the base, so the change did not break it",
                false => "",
            };
            return Ok(Ok((Showing::NotMet, format!("it fails ({}){blame}", gist(&head)))));
        }
        if !head.output.contains(&self.expect) {
            let why = format!("it does not print `{}` ({})", self.expect, gist(&head));
            return Ok(Ok((Showing::NotMet, why)));
        }
        if !self.has_control() {
            return Ok(Ok((Showing::Met, format!("{}; it has no control", gist(&head)))));
        }

        let command = if self.control.trim().is_empty() { &self.command } else { &self.control };
        let bad = own.into_iter().chain(files(&self.control_files)).collect();
        let control = ran!(runs.run("control", Side::Head, command, bad));
        let seen = gist(&control);
        Ok(Ok(if control.ending.is_success() {
            (
                Showing::Void,
                format!("the check cannot fail: it passes its control, a known bad input ({seen})"),
            )
        } else if runner::never_began(&control) {
            (Showing::Void, format!("its control fails without having checked anything ({seen})"))
        } else {
            (Showing::Met, format!("{}; its control fails ({seen})", gist(&head)))
        }))
    }
}

impl Kind for Command {
    fn validate(&self) -> Result<(), String> {
        filled("command", &self.command)?;
        let mut files = self.files.iter().chain(&self.control_files);
        files.try_for_each(|file| within_repository(&file.path).map(drop))
    }

    async fn run(&self, inquiry: &Inquiry<'_>, _: &Claim) -> Flow<Observed> {
        let mut runs = Runs::new(inquiry, &self.command);
        let result = self.observe(&mut runs).await?;
        let written = self.files.iter().chain(&self.control_files);
        runs.evidence.extend(written.map(|it| format!("{}:\n{}", it.path, it.content.trim_end())));
        Ok(Observed { edited_checkers: runs.edited_checkers(), ..runs.observed(result) })
    }
}

/// A run's result, or an early return with the reason why no code can run.
macro_rules! ran {
    ($run:expr) => {
        match $run.await? {
            Ok(execution) => execution,
            Err(why) => return Ok(Err(why)),
        }
    };
}
pub(super) use ran;

impl<'a> Runs<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, command: &'a str) -> Self {
        Self { inquiry, command, evidence: Vec::new() }
    }

    pub async fn run(
        &mut self,
        name: &str,
        side: Side,
        command: &str,
        files: Files,
    ) -> Flow<Result<Execution, String>> {
        let Inquiry { engine, settings, .. } = self.inquiry;
        let time = settings.test_time();
        let job = Job { command: command.to_owned(), files, collect: Vec::new(), time };
        let run = engine.run(side, &job, 0, &format!("checking a claim on the {side}")).await?;
        self.evidence.extend(run.iter().map(|Execution { ending, output, .. }| {
            let output = abridge(output.trim_end(), RUN_BYTES);
            format!("{name} ({ending}): $ {command}\n{output}").trim_end().to_owned()
        }));
        Ok(run)
    }

    pub fn observed(&self, result: Result<(Showing, String), String>) -> Observed {
        let (result, output) =
            result.unwrap_or_else(|why| (Showing::Blocked, format!("no code was run: {why}")));
        Observed::new(result, self.command, output).with_evidence(self.evidence.join("\n"))
    }

    /// The programs that the command starts and the change has written or edited.
    pub fn edited_checkers(&self) -> Vec<String> {
        let words = self.command.split(|c: char| c.is_whitespace() || "'\";&|()".contains(c));
        let names = words.flat_map(|word| match word {
            "make" => vec!["Makefile".to_owned()],
            "npm" | "pnpm" | "yarn" => vec!["package.json".to_owned()],
            _ if paths::is_source(word) || word.starts_with("./") => vec![word.to_owned()],
            _ => vec![word.replace('.', "/") + ".py"],
        });
        let changed =
            names.filter_map(|name| self.inquiry.change.file(Side::Head, &paths::confined(&name)?));
        changed
            .filter(|file| file.action != Action::Added)
            .map(|file| file.path.clone())
            .unique()
            .collect()
    }
}

/// How a run ended, and its most telling line.
pub fn gist(run: &Execution) -> String {
    let results = runner::read(&run.output);
    let line = match results.failures().next() {
        _ if run.ending.is_success() => run.output.trim_end().lines().last().unwrap_or_default(),
        Some((_, failure)) => failure.summary(),
        None => runner::headline(&run.output),
    };
    match line.trim() {
        "" => run.ending.to_string(),
        line => format!("{}: {line}", run.ending),
    }
}

fn files(files: &[NewFile]) -> Files {
    let entry = |it: &NewFile| Some((paths::confined(&it.path)?, it.content.clone().into_bytes()));
    files.iter().filter_map(entry).collect()
}
