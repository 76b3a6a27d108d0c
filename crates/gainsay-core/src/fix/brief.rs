//! What the tester, the fixer and the simplifier are told. The templates are beside this file.

use itertools::Itertools;
use serde_json::{Value, json};

use super::draft::{Draft, Revision};
use super::{Defect, PROMPTS, Workshop};
use crate::checks;
use crate::domain::change::Side;
use crate::domain::citation::Citation;
use crate::domain::paths;
use crate::domain::text::{Span, clip};
use crate::engine::Question;
use crate::error::Result;
use crate::model::{Profile, Topic};
use crate::review::rules;

/// How much of a file is shown on each side of a cited line. Models can read the rest.
const CONTEXT_LINES: u32 = 80;
const LISTED_TEST_FILES: usize = 12;

impl Workshop<'_> {
    /// `draft` is the code that the answer applies to.
    pub(super) fn question(
        &self,
        role: &str,
        round: u32,
        template: &str,
        defect: &Defect,
        draft: &Draft,
        mut context: Value,
    ) -> Result<Question> {
        let model = self.engine.lineup.model_for(role);
        let room = model.map_or(Profile::FULL_PACKET, |model| model.profile().packet_bytes);
        let so_far = draft.diff_since(&Draft::of_head(&self.engine.snapshot))?;
        context["so_far"] = json!(clip(&so_far, room / 4));
        context["role"] = json!(role);
        context["in_place"] = json!(self.order.builder.is_some() && template != "test");
        context["environment"] = json!(self.conditions.as_ref().ok().map(|it| &it.description));
        let Citation { file, line, .. } = defect.citations.first().cloned().unwrap_or_default();
        let doing = match template {
            "test" => "writes a test for",
            "simplify" => "looks over the fix of",
            _ => "works on",
        };
        Ok(Question {
            role: role.to_owned(),
            round,
            shared: self.render("brief", self.brief(defect, room)?),
            task: self.render(template, context),
            findings: vec![Topic {
                id: defect.id.clone(),
                title: defect.title.clone(),
                file,
                line,
            }],
            activity: format!("{doing} {}", defect.id),
        })
    }

    /// The test files that most likely cover a defect's code.
    pub(super) fn test_files(&self, defect: &Defect) -> Result<Vec<String>> {
        let snapshot = &self.engine.snapshot;
        let source = snapshot.source(Side::Head, defect.file())?;
        let line = Span::line(defect.citations.first().map_or(1, |citation| citation.line));
        let around = source.iter().flat_map(|source| source.outline().around(line));
        let names = around.map(|definition| &*definition.name).collect_vec();
        let users = snapshot.files_with_words(Side::Head, &names)?;
        let stem = paths::file_name(defect.file()).split('.').next().unwrap_or_default();
        let tests = snapshot
            .paths(Side::Head)
            .filter(|path| paths::is_test(path) && paths::is_source(path));
        let distance = |path: &&str| (!path.contains(stem), !users.iter().any(|user| user == path));
        Ok(tests.sorted_by_key(distance).take(LISTED_TEST_FILES).map(str::to_owned).collect())
    }

    fn brief(&self, defect: &Defect, room: usize) -> Result<Value> {
        let snapshot = &self.engine.snapshot;
        let files = defect.citations.iter().map(|citation| &*citation.file).unique().collect_vec();
        let share = room / 4 / files.len().max(1);
        let mut places = Vec::new();
        for Citation { file, line, side, .. } in defect.citations.iter().unique_by(|it| &it.file) {
            let [base, head] = [Side::Base, Side::Head].map(|side| snapshot.source(side, file));
            let (base, head) = (base?, head?);
            let shown = Span::line(*line).widened(CONTEXT_LINES);
            let excerpt =
                head.as_ref().filter(|_| *side == Side::Head).map(|it| it.text.slice(shown));
            let [before, after] =
                [base, head].map(|it| it.map(|it| it.text.as_str().replace("\r\n", "\n")));
            let change = before.filter(|before| Some(before) != after.as_ref()).map(|before| {
                Revision { path: file.clone(), before, after: after.unwrap_or_default() }.diff()
            });
            let [excerpt, change] =
                [excerpt, change].map(|it| it.map(|it| clip(&it, share).into_owned()));
            places.push(json!({"file": file, "first_line": shown.first, "excerpt": excerpt, "change": change}));
        }
        let suites = checks::chosen_suites(snapshot, &files, &self.settings.checks(true))?;
        let statements = snapshot.pinned.statements().into_iter().tail(3);
        Ok(json!({
            "defect": defect,
            "places": places,
            "purpose": statements.map(|it| clip(&it, room / 50).into_owned()).collect_vec(),
            "rules": rules::collect(snapshot, &self.settings.rules, &files, room / 8)?.0,
            "suites": suites.iter().map(|suite| &suite.command).collect_vec(),
        }))
    }

    fn render(&self, name: &str, context: Value) -> String {
        self.engine.secrets.mask(&PROMPTS.render(name, context))
    }
}
