//! A regression test: the files that it needs, and what its runs show.

use itertools::Itertools;
use regex::{NoExpand, Regex};

use super::Workshop;
use super::draft::{Alteration, Draft};
use super::weakening;
use crate::domain::change::Side;
use crate::domain::fix::TestRecord;
use crate::domain::paths;
use crate::domain::proof::{Behaviour, Edit, NewFile, Observation, Reproduction};
use crate::domain::text::clip;
use crate::engine::Flow;
use crate::error::Result;
use crate::proof::{self, RUN_TIME};
use crate::runner::{self, Results, Status, Suite};
use crate::sandbox::Job;

#[derive(Clone)]
pub struct Test {
    pub command: String,
    pub expect: String,
    /// One with no old text makes a file.
    pub edits: Vec<Edit>,
    /// Its output before the fix.
    pub red: String,
    /// The finding's proof, which has to pass too but is not committed.
    pub proof: Option<Reproduction>,
    /// How it falls short of a test in the project's own style.
    pub shortcoming: Option<String>,
}

/// One run of a test or of a reproduction.
pub struct Run {
    pub observation: Observation,
    pub results: Results,
    pub succeeded: bool,
    pub is_red: bool,
}

impl Test {
    /// A script as a test. Its own edits, which would fix the defect, are left out.
    pub fn of(Reproduction { files, command, expect, .. }: Reproduction) -> Self {
        let edits =
            files.into_iter().map(|it| Edit { path: it.path, old: String::new(), new: it.content });
        Self {
            command,
            expect,
            edits: edits.collect(),
            red: String::new(),
            proof: None,
            shortcoming: None,
        }
    }

    /// A draft with a test in it, and the test as it stands there. Or else why it does not fit.
    pub fn lay<'a>(
        test: Option<&Self>,
        draft: &Draft<'a>,
    ) -> Result<Result<(Draft<'a>, Option<Self>), String>> {
        let Some(mut test) = test.cloned() else { return Ok(Ok((draft.clone(), None))) };
        test.make_room(draft);
        let alterations = Vec::from_iter(test.edits.iter().cloned().map(Alteration::Edit));
        Ok(match draft.altered(&alterations)? {
            Ok(laid) => match laid.revisions_since(draft)?.iter().find_map(weakening::by_tester) {
                Some(why) => Err(why),
                None => Ok((laid, Some(test))),
            },
            Err(why) => Err(why),
        })
    }

    pub fn files(&self) -> Vec<String> {
        self.edits.iter().filter_map(|edit| paths::confined(&edit.path)).unique().collect()
    }

    pub fn record(&self) -> TestRecord {
        TestRecord { command: self.command.clone(), files: self.files(), red: self.red.clone() }
    }

    /// Renames its new files where another finding's test has taken the name.
    fn make_room(&mut self, draft: &Draft) {
        for edit in self.edits.iter_mut().filter(|edit| edit.old.is_empty()) {
            let path = paths::confined(&edit.path).filter(|path| draft.files.contains_key(path));
            let Some(path) = path else { continue };
            let name = paths::file_name(&path);
            let (stem, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
            // Runners find a test by the start of its name, or by the end.
            let (head, tail) =
                stem.strip_suffix("_test").map_or((stem, ""), |head| (head, "_test"));
            let stems = (2..).map(|number| format!("{head}_{number}{tail}"));
            let mut free =
                stems.map(|stem| (format!("{}{stem}{rest}", paths::folder(&path)), stem));
            let (free, new_stem) =
                free.find(|(path, _)| !draft.has(path)).expect("numbers do not run out");
            let named = if self.command.contains(name) { rest } else { "" };
            if let Ok(word) =
                Regex::new(&format!(r"\b{}\b", regex::escape(&format!("{stem}{named}"))))
            {
                self.command =
                    word.replace_all(&self.command, NoExpand(&format!("{new_stem}{named}"))).into();
            }
            edit.path = free;
        }
    }

    fn as_script(&self) -> Reproduction {
        let file = |edit: &Edit| NewFile { path: edit.path.clone(), content: edit.new.clone() };
        let (command, expect) = (self.command.clone(), self.expect.clone());
        Reproduction {
            files: self.edits.iter().map(file).collect(),
            command,
            expect,
            edits: Vec::new(),
        }
    }
}

impl Workshop<'_> {
    /// Runs a test that has been laid on the draft.
    pub(super) async fn run_test(
        &self,
        test: &Test,
        draft: &Draft<'_>,
        repeat: u32,
    ) -> Flow<Result<Run, String>> {
        self.run(&test.as_script(), draft.files.clone(), repeat).await
    }

    pub(super) async fn run_proof(
        &self,
        proof: &Reproduction,
        draft: &Draft<'_>,
    ) -> Flow<Result<Run, String>> {
        let mut files = draft.files.clone();
        match proof::new_files(&self.engine.snapshot, &proof.files) {
            Ok(own) => files.extend(own),
            Err(why) => return Ok(Err(why)),
        }
        self.run(proof, files, 0).await
    }

    /// What keeps a test or its finding's proof from being green, with the output.
    pub(super) async fn failure_of(&self, test: &Test, draft: &Draft<'_>) -> Flow<Option<String>> {
        let failure = |command: &str, run: Result<Run, String>| match run {
            Ok(run) => (!run.is_green(&test.red)).then(|| {
                let Observation { ending, output, .. } = run.observation;
                format!("`{command}` does not pass ({ending})\n{output}")
            }),
            Err(why) => Some(format!("`{command}` could not be run: {why}")),
        };
        let of_test = failure(&test.command, self.run_test(test, draft, 0).await?);
        Ok(match (of_test, &test.proof) {
            (None, Some(proof)) => failure(&proof.command, self.run_proof(proof, draft).await?),
            (of_test, _) => of_test,
        })
    }

    async fn run(
        &self,
        script: &Reproduction,
        files: proof::Files,
        repeat: u32,
    ) -> Flow<Result<Run, String>> {
        let command = Suite::new(&script.command).script();
        let time = RUN_TIME.max(self.settings.test_time());
        let job = Job { command, files, collect: Vec::new(), time };
        let activity = format!("running `{}`", clip(&script.command, 80));
        Ok(self.engine.run(Side::Head, &job, repeat, &activity).await?.map(|execution| Run {
            observation: proof::observe(script, &execution),
            results: runner::read(&execution.output),
            succeeded: execution.ending.is_success(),
            is_red: runner::is_red(&execution),
        }))
    }
}

impl Run {
    /// A runner may print the expected text for a test that passes, and exits with 0 if none ran.
    fn is_green(&self, red: &str) -> bool {
        let is_skipped = |(test, _)| matches!(self.results.status(test), Some(Status::Skipped));
        match self.results.ran {
            Some(ran) => self.succeeded && ran > 0 && !runner::read(red).failures().any(is_skipped),
            None => self.observation.behaviour == Behaviour::Passes,
        }
    }
}
