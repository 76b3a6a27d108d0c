//! What a server accepts, as learned from its refusals.

use std::collections::BTreeSet;

use super::Route;
use crate::model::provider_error::{ProviderError, any_case};

/// A number in a refusal that is below this is no output limit.
const SMALLEST_CEILING: u64 = 1000;

/// What requests to one model may hold.
#[derive(Clone)]
pub struct Capabilities {
    pub route: Route,
    pub refused: BTreeSet<Feature>,
    pub output_limit: u64,
}

/// A part of a request that a review can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Stream,
    CacheMarker,
    CacheKey,
    EncryptedReasoning,
    /// The dialect's first choice between `max_tokens` and `max_completion_tokens`.
    LimitName,
    /// A schema on a turn in which the model may call tools.
    SchemaBesideTools,
    Schema,
    /// Tools on a turn in which the model may no longer call them.
    WithdrawnTools,
    Tools,
}

const LIMIT: &str = r"max_?((completion|output)_?)?tokens";
const SCHEMA: &str = r#"(response|output|text)[._ ]?(format|config)|(response_?)?(json_?)?schemas?|grammar|structured.outputs?|json mode|mime.?type|(^|\w+\.|['"`])format"#;
const TOOLS: &str =
    r"tools?|tool_?(choice|config|calls?|use)|function[_ ]?(call(s|ing)?|declarations)";

/// Each feature with the words that name it. The least useful features come first.
const NAMES: [(Feature, &str); 9] = [
    (Feature::Stream, "stream(ing)?"),
    (Feature::CacheMarker, "cache_control|prompt_cache_breakpoint"),
    (Feature::CacheKey, "prompt_cache_key"),
    (Feature::EncryptedReasoning, r#"encrypted.content|(^|['"`])include"#),
    (Feature::LimitName, LIMIT),
    (Feature::SchemaBesideTools, SCHEMA),
    (Feature::Schema, SCHEMA),
    (Feature::WithdrawnTools, TOOLS),
    (Feature::Tools, TOOLS),
];

impl Capabilities {
    pub fn new(route: Route, output_limit: u64) -> Self {
        Self { route, refused: BTreeSet::new(), output_limit }
    }

    pub fn has(&self, feature: Feature) -> bool {
        !self.refused.contains(&feature)
    }

    /// The ways to leave out something that a refusal names, the cheapest first.
    pub fn narrowed(&self, error: &ProviderError, model: &str) -> Vec<Self> {
        // The name of a model may hold any word.
        let words = error.message.split(' ');
        let words: Vec<_> = words.filter(|word| bare(word) != model).collect();
        // If the server names a field, the rest of its message is ignored.
        let subject = error.param.clone().unwrap_or_else(|| words.join(" "));
        let names = |name: &str| any_case(&format!(r"(^|\W)({name})\b")).is_match(&subject);

        let numbers = words.iter().filter_map(|word| bare(word).parse().ok());
        let ceiling =
            numbers.filter(|number| (SMALLEST_CEILING..self.output_limit).contains(number)).max();
        let lowered = ceiling.filter(|_| names(LIMIT));
        let lowered = lowered.map(|output_limit| Self { output_limit, ..self.clone() });
        let named = NAMES.iter().filter(|(feature, name)| self.has(*feature) && names(name));
        lowered.into_iter().chain(named.map(|(feature, _)| self.without(*feature))).collect()
    }

    fn without(&self, feature: Feature) -> Self {
        let mut narrowed = self.clone();
        narrowed.refused.insert(feature);
        narrowed
    }
}

/// A word without the quotes and the punctuation around it.
fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::Feature::*;
    use super::*;
    use crate::model::api::dialect::chat::Chat;

    fn narrowed(status: u64, param: Option<&str>, message: &str) -> Vec<Capabilities> {
        let url = "http://box".parse().unwrap();
        let route =
            Route { url, dialect: &Chat::Plain, mixes_tools_and_schema: true, may_truncate: true };
        let error = ProviderError {
            param: param.map(Into::into),
            ..ProviderError::new(Some(status), message)
        };
        Capabilities::new(route, 32_000).narrowed(&error, "coder-tool-use")
    }

    #[test]
    fn refusal_names_a_feature_by_its_field_or_else_by_a_whole_word() {
        let (schema, tools) = (&[SchemaBesideTools, Schema][..], &[WithdrawnTools, Tools][..]);
        for (status, param, message, expected) in [
            (400, Some("include"), "Not with this model.", &[EncryptedReasoning][..]),
            (
                400,
                None,
                "Encrypted content is not supported with this model.",
                &[EncryptedReasoning],
            ),
            (400, None, "Unknown parameter: 'include'.", &[EncryptedReasoning]),
            (400, Some("input[0].content[0].prompt_cache_breakpoint"), "Unknown", &[CacheMarker]),
            (400, None, "Unrecognized request argument: max_completion_tokens", &[LimitName]),
            (400, Some("text.format"), "Not beside tools", schema),
            (400, None, "output_config: Extra inputs are not permitted", schema),
            (400, None, "Unknown name \"responseJsonSchema\" at 'generation_config'", schema),
            (400, None, "cannot unmarshal object into field ChatRequest.format", schema),
            (404, None, "No endpoints found that support tool use.", tools),
            (500, None, "tools param requires --jinja flag", tools),
            (400, None, "For this model, tool_choice is not supported", tools),
            (400, None, "For more information, see the toolkit's page", &[]),
            (400, None, "Bad date format: it must include a year", &[]),
            (400, None, "`coder-tool-use` has been retired", &[]),
            (400, Some("messages"), "A tool message is out of place", &[]),
        ] {
            let refused = narrowed(status, param, message).into_iter().flat_map(|it| it.refused);
            assert_eq!(Vec::from_iter(refused), expected, "{message}");
        }
    }

    #[test]
    fn output_limit_falls_to_the_ceiling_that_a_refusal_names() {
        for (message, expected) in [
            ("max_tokens is too large: 32000. This model supports at most 16384.", 16_384),
            ("max_tokens: 32000 > 4096, which is the maximum for m-20240307", 4096),
            ("The valid range of max_tokens is [1, 8192]", 8192),
            ("'max_tokens' is not supported with o1-2024-12-17", 32_000),
        ] {
            assert_eq!(narrowed(400, None, message)[0].output_limit, expected, "{message}");
        }
    }
}
