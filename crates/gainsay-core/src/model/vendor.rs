//! Who made a model, so that work can be judged by another vendor than the one that wrote it.

use super::detect;
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::settings::{ModelSettings, Tier};

/// Each vendor, with the words that name its models and programs.
const VENDORS: [(&str, &[&str]); 7] = [
    ("anthropic", &["anthropic", "claude", "haiku", "sonnet", "opus"]),
    ("google", &["google", "gemini", "gemma"]),
    ("meta", &["llama"]),
    ("mistral", &["mistral", "codestral", "devstral"]),
    ("alibaba", &["qwen"]),
    ("deepseek", &["deepseek"]),
    ("openai", &["openai", "azure", "codex", "chatgpt", "gpt", "o1", "o3", "o4"]),
];

/// The vendor that a name points to. A model's own name outranks that of whoever serves it.
pub fn vendor(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    name.rsplit(['/', ':']).flat_map(|part| part.split(['-', '_', ' '])).find_map(|word| {
        let is_of = |words: &[&str]| words.iter().any(|known| word.starts_with(known));
        VENDORS.iter().find(|(_, words)| is_of(words)).map(|(vendor, _)| *vendor)
    })
}

/// The settings with a model of another vendor than `builder`'s, if they leave the choice open.
pub fn prefer_other_vendor(
    builder: &str,
    mut settings: ModelSettings,
    environment: &Environment,
) -> Result<ModelSettings> {
    let tier = settings.model.as_deref().map_or(Some(Tier::Mid), Tier::alone);
    if let (Some(tier), None, None) = (tier, &settings.agent, &settings.base_url) {
        let available =
            super::wait_for(async { Ok(detect::available(&settings, environment).await) })?;
        let other = available.iter().find(|choice| vendor(&choice.name()) != vendor(builder));
        settings.model = other.map(|choice| format!("{}:{tier}", choice.label)).or(settings.model);
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_tells_the_vendor_whoever_serves_the_model() {
        let names =
            ["Claude Code", "openai/claude-x", "codex:mid", "ollama/qwen3:8b", "ollama/x", "host"];
        let expected =
            [Some("anthropic"), Some("anthropic"), Some("openai"), Some("alibaba"), None, None];
        assert_eq!(names.map(vendor), expected);
    }
}
