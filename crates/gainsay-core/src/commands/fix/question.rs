//! What the tester, the fixer and the simplifier are told. The templates are in `prompts/`.

use itertools::Itertools;
use serde_json::{Value, json};

use super::draft::{ChangedFile, Draft};
use super::{Defect, FixContext, PROMPTS};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::{Span, clip};
use crate::commands::review::rules;
use crate::domain::change::Side;
use crate::domain::citation::Citation;
use crate::ecosystem;
use crate::engine::Question;
use crate::evidence::suite;
use crate::model::{FindingRef, Profile};
use crate::snapshot::Snapshot;

/// How much of a file is shown on each side of a cited line. Models can read the rest.
const CONTEXT_LINES: u32 = 80;
const LISTED_TEST_FILES: usize = 12;

/// Fills in a template. `draft` is the code that the answer applies to.
pub(super) fn write(
    context: &FixContext,
    role: &str,
    round: u32,
    template: &str,
    defect: &Defect,
    draft: &Draft,
    mut values: Value,
) -> Result<Question> {
    let engine = context.engine;
    let model = engine.chosen_models.model_for(role);
    let room = model.map_or(Profile::FULL_PACKET, |model| model.profile().packet_bytes);
    let so_far = draft.diff_since(&Draft::of_head(&engine.snapshot))?;
    values["so_far"] = json!(clip(&so_far, room / 4));
    values["role"] = json!(role);
    values["in_place"] = json!(context.request.builder.is_some() && template != "test");
    values["environment"] =
        json!(context.sandbox_facts.as_ref().ok().map(|facts| &facts.description));
    let Citation { file, line, .. } = defect.citations.first().cloned().unwrap_or_default();
    let doing = match template {
        "test" => "writes a test for",
        "simplify" => "looks over the fix of",
        _ => "works on",
    };
    let render = |name, values: Value| engine.secrets.mask(&PROMPTS.render(name, values));
    Ok(Question {
        role: role.to_owned(),
        round,
        shared: render("brief", shared_values(context, defect, room)?),
        task: render(template, values),
        findings: vec![FindingRef {
            id: defect.id.clone(),
            title: defect.title.clone(),
            file,
            line,
        }],
        activity: format!("{doing} {}", defect.id),
    })
}

/// The test files that most likely cover a defect's code.
pub fn test_files(snapshot: &Snapshot, defect: &Defect) -> Result<Vec<String>> {
    let source = snapshot.source(Side::Head, defect.file())?;
    let line = Span::line(defect.citations.first().map_or(1, |citation| citation.line));
    let around = source.iter().flat_map(|source| source.outline().around(line));
    let names = around.map(|definition| &*definition.name).collect_vec();
    let users = snapshot.files_with_words(Side::Head, &names)?;
    let stem = paths::file_name(defect.file()).split('.').next().unwrap_or_default();
    let tests = snapshot
        .paths(Side::Head)
        .filter(|path| ecosystem::is_test(path) && paths::is_source(path));
    let distance = |path: &&str| (!path.contains(stem), !users.iter().any(|user| user == path));
    Ok(tests.sorted_by_key(distance).take(LISTED_TEST_FILES).map(str::to_owned).collect())
}

/// The values of the part that all questions about one defect share. `room` is in bytes.
fn shared_values(context: &FixContext, defect: &Defect, room: usize) -> Result<Value> {
    let (snapshot, settings) = (&context.engine.snapshot, context.settings);
    let files = defect.citations.iter().map(|citation| &*citation.file).unique().collect_vec();
    let share = room / 4 / files.len().max(1);
    let cited = defect.citations.iter().unique_by(|citation| &citation.file);
    let places: Vec<_> = cited.map(|citation| place(snapshot, citation, share)).try_collect()?;
    let suites = suite::choose(snapshot, &files, &settings.suites())?;
    let statements = snapshot.pinned.statements().into_iter().tail(3);
    Ok(json!({
        "defect": defect,
        "places": places,
        "purpose": statements.map(|text| clip(&text, room / 50).into_owned()).collect_vec(),
        "rules": rules::collect(snapshot, &settings.rules, &files, room / 8)?.0,
        "suites": suites.iter().map(|pair| &pair.shown().command).collect_vec(),
    }))
}

/// The code around a citation and the change to its file, each cut to `room` bytes.
fn place(snapshot: &Snapshot, citation: &Citation, room: usize) -> Result<Value> {
    let Citation { file, line, side, .. } = citation;
    let (base, head) = (snapshot.source(Side::Base, file)?, snapshot.source(Side::Head, file)?);
    let shown = Span::line(*line).widened(CONTEXT_LINES);
    let cited = head.as_ref().filter(|_| *side == Side::Head);
    let excerpt = cited.map(|source| clip(&source.text.slice(shown), room).into_owned());
    let [before, after] =
        [base, head].map(|source| Some(source?.text.as_str().replace("\r\n", "\n")));
    let change = before.filter(|before| Some(before) != after.as_ref()).map(|before| {
        let changed = ChangedFile { path: file.clone(), before, after: after.unwrap_or_default() };
        clip(&changed.diff(), room).into_owned()
    });
    Ok(json!({"file": file, "first_line": shown.first, "excerpt": excerpt, "change": change}))
}
