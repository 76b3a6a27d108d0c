//! The real agent programs find the installed skill, and tell their model of it.

use serde_json::json;

use super::mock::Mock;
use super::programs::Program::{self, Claude, Codex, Gemini};
use super::script;
use super::vendors::{self, Say};
use crate::world::finish;

fn finds_the_skill(program: Program, args: &str) {
    let mut world = script::world();
    let Some(()) = program.install(&mut world) else { return };
    world.gainsay(&format!("skill install --for {} {args}", program.name())).exits(0);

    let mock = Mock::new(|request| vendors::reply(request, || Say::Text("Done.".into())));
    let mut command = world.command(&program.name());
    match program {
        Claude => command
            .env("ANTHROPIC_BASE_URL", &mock.url)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .arg("-p"),
        Codex => command
            .args(["exec", "--disable", "plugins", "--disable", "apps"])
            .args(["-c", "analytics.enabled=false", "-c"])
            .arg(format!("openai_base_url='{}/v1'", mock.url)),
        _ => {
            let settings = json!({
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": false},
            });
            world.write(world.outside("home/.gemini/settings.json"), settings.to_string());
            command
                .env("GOOGLE_GEMINI_BASE_URL", &mock.url)
                .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
                .args(["--model", "flash"])
        }
    };
    finish(&mut command, b"review my changes").exits(0);
    // Codex lists skills without their descriptions.
    let listed = if program == Codex { "gainsay/SKILL.md" } else { "Reviews code with gainsay" };
    assert!(mock.asked().iter().any(|request| request.has(listed)), "{program:?}");
}

#[test]
#[ignore = "slow"]
fn each_program_finds_the_skill_in_the_project() {
    [Claude, Codex, Gemini].into_iter().for_each(|program| finds_the_skill(program, ""));
}

#[test]
#[ignore = "slow"]
fn each_program_finds_the_skill_in_the_home() {
    [Claude, Codex, Gemini].into_iter().for_each(|program| finds_the_skill(program, "--user"));
}
