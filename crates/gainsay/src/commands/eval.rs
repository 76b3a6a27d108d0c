//! `gainsay eval`.

use std::path::{Path, PathBuf};
use std::slice;

use gainsay_core::program::{
    self, CaseKind, Corpus, EvalRequest, Evaluation, Evaluator, Experiment, Mining, Selection,
    render_evaluations, render_without_next_steps,
};
use gainsay_core::{Error, Format, Result, Settings};
use serde_json::json;

use super::runs::read_answer;
use super::tries;
use crate::args::{EvalArgs, EvalCommand, EvalOutputArgs, EvalRunArgs, MineArgs};
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{BOLD, note, print, print_json, width};
use crate::present::{check_file, write_file};
use crate::{interruptible, progress};

pub async fn eval(args: EvalArgs, context: &Context) -> Result<Exit> {
    match args.command {
        None => return run(args.run, context).await,
        Some(EvalCommand::Answer { run, request }) => {
            let answer = read_answer()?;
            program::answer_evaluation(&evaluator(context)?, &run, &request, &answer)?;
            note("taken");
        }
        Some(EvalCommand::Try { run, request }) => {
            let evaluator = evaluator(context)?;
            return tries::carry_out(async |input| {
                program::try_in_evaluation(&evaluator, &run, &request, input).await
            })
            .await;
        }
        Some(EvalCommand::Show { run, finding, output }) => {
            let (report, format) =
                (evaluator(context)?.report(&run)?, output.format.unwrap_or_default());
            print(&match finding {
                Some(name) => {
                    let hint = format!("`gainsay eval show {run}` lists its findings");
                    let finding = report.finding(&name).map_err(|error| error.with_hint(hint))?;
                    format.finding(&report, finding, width())
                }
                None => render_without_next_steps(format, &report, width()),
            })?;
        }
        Some(EvalCommand::Compare { files, output }) => compare(&files, &output, context)?,
        Some(EvalCommand::Mine(args)) => mine(args, context)?,
    }
    Ok(Exit::Success)
}

async fn run(args: EvalRunArgs, context: &Context) -> Result<Exit> {
    let format = args.output.check()?;
    let selection = Selection { ids: args.case, kinds: args.kind, tags: args.tag };
    let corpus = Corpus::read(&args.corpus)?.choose(&selection)?;
    let mut matcher = Settings::default();
    (matcher.model, matcher.agent) = (args.judge_model, args.judge_agent);
    let experiment = Experiment {
        name: args.name.unwrap_or_default(),
        clones: args.clones,
        repeat: args.repeat,
        parallel: args.parallel,
        chosen: args.settings.into_settings(&context.environment),
        defaults: context.user_settings()?,
        matcher,
    };
    let evaluator = evaluator(context)?;
    let Some(evaluation) =
        interruptible(evaluator.run(&corpus, experiment, progress::observer())).await
    else {
        note("interrupted; every answer so far is kept, and the same command goes on");
        return Ok(Exit::Interrupted);
    };
    let evaluation = evaluation?;
    let exit = if evaluation.is_waiting() {
        list_requests(&evaluation, format).map(|()| Exit::Waiting)?
    } else {
        print(&render_evaluations(format, slice::from_ref(&evaluation), width()))?;
        if evaluation.is_whole() { Exit::Success } else { Exit::Incomplete }
    };
    args.output.write_files(&[evaluation], context).map(|()| exit)
}

/// Whoever answers may see standard output, so no case is named there.
fn list_requests(evaluation: &Evaluation, format: Format) -> Result<()> {
    let Evaluation { requests, unfinished, .. } = evaluation;
    for review in unfinished {
        review
            .problem
            .iter()
            .for_each(|problem| note(&format!("{}: failed: {problem}", review.case)));
    }
    let (finished, all) = (evaluation.finished(), evaluation.finished() + unfinished.len());
    if format == Format::Json {
        return print_json(
            &json!({"outcome": "waiting", "reviews": all, "finished": finished, "requests": requests}),
        );
    }
    let mut text = format!(
        "{BOLD}WAITING{BOLD:#}: {finished} of {all} reviews are finished. \
         Give each request to a fresh context.\n"
    );
    for EvalRequest { run, request, .. } in requests {
        let (path, id) = (request.path.display(), &request.id);
        text += &format!("\n  {path}\n    gainsay eval answer {run} {id} < answer.json\n");
    }
    print(&(text + "\nThen give the same command again.\n"))
}

fn compare(files: &[PathBuf], output: &EvalOutputArgs, context: &Context) -> Result<()> {
    let format = output.check()?;
    let mut evaluations =
        files.iter().map(|file| Evaluation::read(file)).collect::<Result<Vec<_>>>()?;
    for (evaluation, file) in
        evaluations.iter_mut().zip(files).filter(|(evaluation, _)| evaluation.name.is_empty())
    {
        evaluation.name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    print(&render_evaluations(format, &evaluations, width()))?;
    output.write_files(&evaluations, context)
}

fn mine(args: MineArgs, context: &Context) -> Result<()> {
    let MineArgs { revision, commits, regressions, controls, max_lines } = args;
    let mining = Mining { revision, commits: commits.into(), regressions, controls, max_lines };
    let corpus = Corpus::mine(&context.folder, &mining, &context.environment)?;
    print(&corpus.to_json_lines())?;
    note(&format!(
        "regressions: {}, controls: {}; the labels are unconfirmed guesses, so read them first\n\
         for `gainsay eval`, --clones is the folder that holds this repository",
        corpus.count(CaseKind::Regression),
        corpus.count(CaseKind::Clean),
    ));
    Ok(())
}

fn evaluator(context: &Context) -> Result<Evaluator> {
    Evaluator::open(&context.folder, &context.folders, &context.environment)
}

impl EvalOutputArgs {
    /// Finds mistakes before anything has been spent, and returns the form of standard output.
    fn check(&self) -> Result<Format> {
        self.files().try_for_each(|(path, _)| check_file(path))?;
        match self.standard.format.unwrap_or_default() {
            format @ (Format::Terminal | Format::Markdown | Format::Json) => Ok(format),
            format => Err(Error::input(format!("an evaluation has no {format} format"))
                .with_hint("use terminal, markdown or json")),
        }
    }

    fn write_files(&self, evaluations: &[Evaluation], context: &Context) -> Result<()> {
        self.files().try_for_each(|(path, format)| {
            write_file(path, &render_evaluations(format, evaluations, width()), context)
        })
    }

    fn files(&self) -> impl Iterator<Item = (&Path, Format)> {
        let files = [(&self.out, Format::Markdown), (&self.json_out, Format::Json)];
        files.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }
}
