//! Before the debate, a clerk works out what the motion is about, and what it leaves unclear.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::answers::{About, Framing};
use super::failures::no_recommendation;
use super::{PROMPTS, Proposal, motion};
use crate::base::text::{clip, squeeze};
use crate::engine::{Engine, Flow, NoAnswer, Question};

pub const CLERK: &str = "CLERK";

/// The journal's key for what the motion's author said when asked.
const CLARIFICATION: &str = "clarification";
const QUESTION_BYTES: usize = 300;

/// What the clerk is told of the repository: names, and no content.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RepositoryNames {
    pub branch: Option<String>,
    pub default_branch: Option<String>,
    pub branches: Vec<String>,
    /// The words of the motion that the code defines, each with its file.
    pub definitions: Vec<(String, String)>,
    pub files: Vec<String>,
    /// How many more files there are.
    pub unlisted: usize,
}

/// How a motion was understood. The names in it have yet to be checked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Interpretation {
    /// With what its author added when asked.
    pub motion: String,
    pub about: About,
    pub base: Option<String>,
    pub head: Option<String>,
    pub files: Vec<String>,
    /// What is still unclear.
    pub question: Option<String>,
    /// Whether it rests on the motion's words alone, and on no model.
    pub is_guess: bool,
}

/// Asks the clerk, and puts the clerk's question to its author if they are there to answer.
pub async fn read(
    engine: &Engine,
    proposal: &Proposal,
    survey: &RepositoryNames,
) -> Flow<Interpretation> {
    let interpretation = ask(engine, proposal.motion.clone(), survey).await?;
    let mut added: Option<String> = engine.recall(CLARIFICATION)?;
    if let (None, Some(question), Some(ask_author)) =
        (&added, interpretation.question.clone(), proposal.ask_author)
    {
        // The runtime would wait for a blocking task of its own, even after an interrupt.
        let (sender, answer) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || sender.send(ask_author(&question)));
        added = answer.await.ok().flatten().map(|text| engine.secrets.mask(text.trim()));
    }
    let Some(added) = added.filter(|text| !text.is_empty()) else { return Ok(interpretation) };
    engine.remember(CLARIFICATION, &added)?;
    ask(engine, format!("{}\n{added}", proposal.motion), survey).await
}

async fn ask(engine: &Engine, motion: String, survey: &RepositoryNames) -> Flow<Interpretation> {
    let shared = PROMPTS.render("clerk", json!({"motion": motion, "survey": survey}));
    let question = Question {
        role: CLERK.to_owned(),
        round: 1,
        shared: engine.secrets.mask(&shared),
        task: PROMPTS.render("frame", json!({})),
        findings: Vec::new(),
        activity: "reads the motion".to_owned(),
    };
    match engine.ask(question).await? {
        Ok(Framing { about: Some(about), base, head, files, question }) => {
            let said = |text: Option<String>| {
                text.map(|text| squeeze(&text)).filter(|text| !text.is_empty())
            };
            let question = said(question).map(|text| clip(&text, QUESTION_BYTES).into_owned());
            Ok(Interpretation {
                motion,
                about,
                base: said(base),
                head: said(head),
                files,
                question,
                is_guess: false,
            })
        }
        Ok(_) | Err(NoAnswer::Failed(_)) => Ok(Interpretation::guess(motion, survey)),
        Err(no_answer) => Err(no_recommendation(&no_answer.to_string()).into()),
    }
}

impl Interpretation {
    /// Interprets a motion with no model: by the branches and definitions that it names, and by
    /// a few English phrases.
    pub fn guess(motion: String, survey: &RepositoryNames) -> Self {
        let is_branch = |word: &&str| survey.branches.iter().any(|branch| branch == word);
        let named = motion::words(&motion).filter(is_branch).unique().collect_vec();
        // One plain word, such as "topic", may be a branch's name by chance.
        let is_meant = named.len() > 1 || named.iter().any(|name| name.contains(['/', '-', '_']));
        let is_default = |name: &&str| {
            survey
                .default_branch
                .as_ref()
                .is_some_and(|default| default == name || default.ends_with(&format!("/{name}")))
        };
        let mut revisions =
            named.into_iter().filter(|_| is_meant).sorted_by_key(is_default).map(str::to_owned);
        let (head, base) = (revisions.next(), revisions.next());

        let in_code = survey
            .definitions
            .iter()
            .filter(|(name, _)| motion.contains(name) && motion::writes_as_code(&motion, name));
        let files = in_code.map(|(_, file)| file.clone()).collect_vec();
        let about = if head.is_some() || motion::names_a_change(&motion) {
            About::Change
        } else if !files.is_empty() || motion::names_this_code(&motion) {
            About::Code
        } else {
            About::General
        };
        let question = motion::is_unclear(&motion)
            .then(|| "What exactly is to be decided, and what are the options?".to_owned());
        Self { motion, about, base, head, files, question, is_guess: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guess_goes_by_what_the_repository_has_and_not_by_chance_words() {
        let survey = RepositoryNames {
            default_branch: Some("origin/main".into()),
            branches: ["main", "topic", "fix/pager"].map(String::from).into(),
            definitions: ["page_count", "label"].map(|name| (name.into(), "a.py".into())).into(),
            ..RepositoryNames::default()
        };
        for (motion, expected) in [
            ("Merge topic into main.", "change topic main"),
            ("Should main take `topic`?", "change topic main"),
            ("把fix/pager合并", "change fix/pager"),
            ("Should we rewrite page_count?", "code a.py"),
            ("Inline label()", "code a.py"),
            ("Put a label on each topic", "general"),
        ] {
            let Interpretation { about, head, base, files, .. } =
                Interpretation::guess(motion.into(), &survey);
            let mut parts = [about.to_string()].into_iter().chain(head).chain(base).chain(files);
            assert_eq!(parts.join(" "), expected, "{motion}");
        }
    }
}
