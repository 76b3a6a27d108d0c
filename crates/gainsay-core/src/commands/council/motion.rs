//! What the words of a motion tell: what it names, how hard it is, and its name on disk.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::text;
use crate::base::text::pattern;

const SLUG_CHARACTERS: usize = 40;

/// Each dimension of complexity, with how many different signs make it high, and those signs.
const DIMENSIONS: [(&str, usize, &str); 4] = [
    (
        "ambiguity",
        2,
        r"or|whether|versus|vs|either|instead|maybe|might|unclear|unsure|unknown|uncertain\w*|best|better|trade-?offs?|options?|alternatives?|strateg\w+|depends",
    ),
    (
        "stakes",
        1,
        r"secur\w+|auth[nz]?|authenticat\w+|authori[sz]\w+|passwords?|payments?|billing|revenue|production|outages?|data loss|irreversibl\w|complian\w+|legal|contracts?|privacy|safety|patients?|layoffs?|acqui\w+",
    ),
    (
        "scope",
        2,
        r"all|every\w*|entire|whole|company|organi[sz]ation|teams|services|platform|architecture|migrat\w+|rewrit\w+|redesign|replace|monorepo|monolith|quarters?|years?",
    ),
    (
        "domain density",
        3,
        r"(?-i:[A-Z]{2,}\d*s?|\w*[a-z][A-Z]\w*)|\w+_\w+|concurren\w+|consensus|crypto\w+|distributed|idempoten\w+|latency|protocols?|replica\w*|schemas?|shard\w*|transactions?",
    ),
];

static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    any_word(
        r"(merg|land|ship|revert)\w* (this|these|the|my|our) (changes?|branch|commits?|diff|patch|pr|pull request)|(this|my|the current) (diff|patch|commit|pr|pull request|merge request)|the diff|(is|are|does|do|approve|accept) (this|these|my) (changes?|branch)|(uncommitted|staged) (work|changes)",
    )
});

static PULL_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    any_word(
        r"(?:(?:pr|mr|pull request|merge request) *[#!]?|(?:merge|land) #)([0-9]+)|(https?://\S+/(?:pulls?|merge_requests)/[0-9]+)",
    )
});

static THIS_CODE: LazyLock<Regex> = LazyLock::new(|| {
    any_word(
        r"(this|our) (repo|repository|code ?base|code|crate|package|module|library)|(librar(y|ies)|crate|framework|dependency|implementation)\b.*\b(this project|here)",
    )
});

static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    any_word("a|about|an|do|go|good|i|idea|is|it|not|ok|or|shall|should|so|that|the|this|we|what")
});

/// The runs of text that could be a path: in any script, within one without spaces, or in quotes.
static NAMES: LazyLock<[Regex; 3]> =
    LazyLock::new(|| [r"[\w./+@-]+", r"[A-Za-z0-9_./~^-]+", r#"[^`"\n]+"#].map(pattern));

/// The dimensions in which a motion is high. Their number is its complexity.
pub fn high_dimensions(motion: &str) -> Vec<&'static str> {
    let is_high = |(_, least, signs): &(_, usize, &str)| {
        let signs = any_word(signs);
        signs.find_iter(motion).map(|sign| sign.as_str().to_lowercase()).unique().count() >= *least
    };
    DIMENSIONS.into_iter().filter(is_high).map(|(name, ..)| name).collect()
}

pub fn names_a_change(motion: &str) -> bool {
    CHANGE.is_match(motion)
}

/// The number or the address of the first pull request that a motion names.
pub fn pull_request(motion: &str) -> Option<&str> {
    PULL_REQUEST.captures(motion)?.iter().skip(1).flatten().next().map(|name| name.as_str())
}

pub fn names_this_code(motion: &str) -> bool {
    THIS_CODE.is_match(motion)
}

/// Whether it says too little to argue about, as "Redis?" and "Should we do it?" do.
pub fn is_unclear(motion: &str) -> bool {
    let rest = FILLER.replace_all(motion, "");
    let words = text::words(&rest);
    // Some scripts put no spaces between words.
    words.clone().count() < 2 && words.map(str::len).sum::<usize>() < 18
}

/// The words that could name anything in a repository, in their order.
pub fn words(motion: &str) -> impl Iterator<Item = &str> {
    let runs = NAMES.iter().flat_map(|runs| runs.find_iter(motion));
    runs.map(|run| run.as_str().trim_end_matches('.').trim_start_matches("./"))
}

/// Whether a motion writes a name as code: in backticks, as a call, or as an identifier.
pub fn writes_as_code(motion: &str, name: &str) -> bool {
    let is_camel_case =
        name.chars().tuple_windows().any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    let is_marked =
        [format!("`{name}`"), format!("{name}(")].iter().any(|form| motion.contains(form));
    is_camel_case || is_marked || name.contains('_')
}

/// The words that could name a file or a range of commits, in their order.
pub fn names(motion: &str) -> impl Iterator<Item = &str> {
    // A plain word is no file, even if a script has it for its name.
    words(motion)
        .filter(|name| name.contains(['.', '/']) || name.len() > 4 && name.ends_with("file"))
}

/// The paths that are named in full, or by their last parts.
pub fn named_files<'a>(
    names: impl IntoIterator<Item = &'a str>,
    tracked: &[String],
) -> Vec<String> {
    let names: HashSet<_> = names.into_iter().collect();
    let is_named = |path: &&String| {
        let mut starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
        starts.any(|start| names.contains(&path[start..]))
    };
    tracked.iter().filter(is_named).cloned().collect()
}

/// Letters and digits of any script, with hyphens between them.
pub fn slug(motion: &str) -> String {
    let motion = motion.to_lowercase();
    let slug: String = text::words(&motion).join("-").chars().take(SLUG_CHARACTERS).collect();
    if slug.is_empty() { "motion" } else { slug.trim_end_matches('-') }.to_owned()
}

/// Any of these as whole words, in any case.
fn any_word(words: &str) -> Regex {
    pattern(&format!(r"(?i-u)\b(?u:{words})\b").replace(r"\w", "[[:word:]]"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    #[test]
    fn files_are_found_in_any_sentence_and_plain_words_are_not_files() {
        let tracked = ["src/db.py", "src/old_db.py", "test", "Makefile", "my notes.md"];
        let named = |motion| named_files(names(motion), &tracked.map(str::to_owned));
        assert_eq!(named("We should test ./src/db.py."), ["src/db.py"]);
        assert_eq!(named("重写db.py吗"), ["src/db.py"]);
        assert_eq!(named("Fold `my notes.md` into the Makefile"), ["Makefile", "my notes.md"]);
    }

    #[test]
    fn talk_of_change_is_not_always_a_diff() {
        assert!(["Merge this change", "Is this PR safe?"].into_iter().all(names_a_change));
        let general = ["Make this change to our leave policy", "Close the branch in Leeds"];
        assert!(!general.into_iter().any(names_a_change));
    }

    #[test]
    fn pull_request_is_known_by_its_number_or_address() {
        let address = "https://example.com/a/b/-/merge_requests/7";
        assert_eq!(pull_request(&format!("Is {address}/diffs safe?")), Some(address));
        assert_eq!(["Merge #12.", "Close PR 12"].map(pull_request), [Some("12"); 2]);
        assert_eq!(["Our #1 goal", "Merge 2 teams"].map(pull_request), [None; 2]);
    }

    #[test]
    fn motion_without_a_subject_is_unclear() {
        assert!(["Redis?", "Should we do it?"].into_iter().all(is_unclear));
        assert!(!["Adopt Redis", "我们应该改用四天工作制吗"].into_iter().any(is_unclear));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn slug_is_a_short_plain_name(motion in r"(\PC|/|\.\.|\\|\n|\x00|İ){0,60}") {
            let slug = slug(&motion);
            prop_assert!((1..=SLUG_CHARACTERS).contains(&slug.chars().count()));
            prop_assert!(slug.split('-').all(|word| !word.is_empty() && word.chars().all(char::is_alphanumeric)));
        }
    }
}
