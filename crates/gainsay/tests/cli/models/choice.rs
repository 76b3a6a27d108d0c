//! Which model is chosen for which role, and by whom.

use super::mock::Mock;
use super::{KEY, script, vendors};
use crate::shop;
use crate::world::{World, text};

const LOGGED_IN: &str = r#"echo '{"loggedIn": true}'"#;
const LOGGED_OUT: &str = r#"echo '{"loggedIn": false}'; exit 1"#;

/// The models of the reader and the critic. A dry run asks neither.
fn cast(world: &World, args: &str) -> Vec<String> {
    let plan = world.gainsay(&format!("review --dry-run --format json {args}")).exits(0).json();
    plan["roles"].as_array().unwrap().iter().map(|role| text(&role["model"]).to_owned()).collect()
}

#[test]
#[ignore = "slow"]
fn programs_come_before_keys_and_one_vendor_gets_every_role() {
    let mut world = shop::world().detecting();
    assert_eq!(cast(&world, ""), [""; 0]);
    world.stand_in("claude", LOGGED_OUT);
    assert_eq!(cast(&world, ""), ["claude:sonnet"; 2]);
    world.set("ANTHROPIC_API_KEY", KEY);
    assert_eq!(cast(&world, ""), ["anthropic/claude-sonnet-5-6"; 2]);
    world.stand_in("claude", LOGGED_IN);
    assert_eq!(cast(&world, ""), ["claude:sonnet"; 2]);
    world.set("GOOGLE_API_KEY", KEY);
    assert_eq!(cast(&world, ""), ["claude:sonnet"; 2]);
    world.stand_in("codex", "true");
    world.write(world.outside("home/.codex/config.toml"), "model = 'mine'");
    assert_eq!(cast(&world, "--model opus"), ["claude:opus"; 2]);
    for args in ["", "--depth deep", "--protocol panel", "--protocol committee", "--protocol duel"]
    {
        let models = cast(&world, args);
        assert!(models.len() > 1 && models.iter().all(|it| it == "claude:sonnet"), "{models:?}");
    }
    world.own_settings("roles.critic = 'codex'");
    assert_eq!(cast(&world, ""), ["claude:sonnet", "codex:mine"]);
}

#[test]
#[ignore = "slow"]
fn second_vendor_gets_nothing_from_any_command_even_when_the_first_fails() {
    let mut world = shop::world().detecting();
    let first = Mock::new(|request| match request.number {
        0 | 1 => script::plainly(request),
        _ => vendors::error(402, "Top up"),
    });
    let second = script::plain_mock();
    for (vendor, mock) in [("ANTHROPIC", &first), ("OPENAI", &second)] {
        world.set(&format!("{vendor}_API_KEY"), KEY);
        world.set(&format!("{vendor}_BASE_URL"), &mock.url);
    }
    for command in [
        "review --no-run",
        "fix --yes --sandbox none --test-command true",
        "review --no-run --depth deep",
        "resume",
        "council --motion 'Keep shop.py as it is'",
        "verify --ticket shop.py --no-run --duel --built-by gpt-5",
    ] {
        let before = first.asked().len();
        let stderr = world.gainsay(command).stderr;
        assert!(first.asked().len() > before && second.asked().is_empty(), "{command}: {stderr}");
    }
}

#[test]
#[ignore = "slow"]
fn tier_never_brings_in_another_vendor_unless_the_user_has_set_it() {
    let (mut world, mock) = (shop::world().detecting(), script::plain_mock());
    world.set("OPENROUTER_BASE_URL", &mock.url);
    world.set("OPENAI_BASE_URL", &mock.url);
    let critic = |model: &str| cast(&world, &format!("--model {model}")).remove(1);
    world.own_settings("roles.critic = 'top'");
    for model in ["openrouter/qwen/qwen3-coder", "openrouter/maker/model", "openai/glm-5"] {
        assert_eq!(critic(model), model);
    }
    assert_eq!(critic("openrouter"), "openrouter/anthropic/claude-opus-5.5");
    world.own_settings("roles.critic = 'top'\ntiers.openrouter.mid = 'google/gemini-9'");
    assert_eq!(critic("openrouter"), "openrouter/google/gemini-9");
    world.own_settings("roles.critic = 'top'\ntiers.openrouter.top = 'google/gemini-9'");
    assert_eq!(critic("openrouter"), "openrouter/google/gemini-9");
}

#[test]
fn personal_login_of_gemini_does_not_outrank_a_key() {
    let mut world = shop::world().detecting();
    world.stand_in("gemini", "true");
    let settings = r#"{"security": {"auth": {"selectedType": "oauth-personal"}}}"#;
    world.write(world.outside("home/.gemini/settings.json"), settings);
    world.set("GOOGLE_API_KEY", KEY);
    assert_eq!(cast(&world, ""), ["google/gemini-3.8-flash"; 2]);
    assert!(world.gainsay("doctor --no-run").stdout.contains("refuses its login for personal"));
}

#[test]
fn nothing_is_detected_once_a_model_is_named() {
    let world = shop::world().detecting();
    for program in ["claude", "codex"] {
        world.stand_in(program, &format!("echo > {}", world.outside("started").display()));
    }
    assert_eq!(cast(&world, "--model claude:top"), ["claude:opus"; 2]);
    assert_eq!(cast(&world, "--agent 'llm -m x'"), ["llm"; 2]);
    assert!(!world.outside("started").exists());
}

#[test]
fn roles_and_tiers_come_from_the_settings() {
    let world = shop::world().detecting();
    world.own_settings("[roles]\ncritic = 'top'\n[tiers.claude]\ntop = 'best'");
    assert_eq!(cast(&world, "--model claude"), ["claude:sonnet", "claude:best"]);
    assert_eq!(cast(&world, "--agent llm"), ["llm"; 2]);
    world.own_settings("roles.critic = 'gemini'");
    assert_eq!(cast(&world, "--model codex:x"), ["codex:x", "gemini:flash"]);
    assert_eq!(cast(&world, "--model none"), [""; 0]);
}

#[test]
#[ignore = "slow"]
fn name_that_is_no_model_is_refused_with_those_that_are() {
    let world = shop::world().detecting();
    for (args, words) in [
        ("--model gpt", "ollama/MODEL"),
        ("--model lab/coder", "needs --base-url"),
        ("--model claude:--help", "is not a model"),
        ("--model anthropic/", "is not a model"),
        ("--model opencode", "opencode has no default model"),
        ("--model azure/reviews", "AZURE_OPENAI_ENDPOINT"),
        ("--model lab/coder --base-url nowhere", "does not hold a server's address"),
        ("--base-url http://localhost:1", "needs the name of a model"),
    ] {
        world.gainsay(&format!("review --dry-run {args}")).refuses(words);
    }
    world.own_settings("roles.critic = 'gpt'");
    world.gainsay("review --dry-run --model claude").refuses("`critic` under [roles]");
}

#[test]
fn choice_is_announced_first_and_a_resumed_run_keeps_it() {
    let (mut world, mock) = (shop::world().detecting(), script::plain_mock());
    world.set("ANTHROPIC_API_KEY", KEY);
    world.set("ANTHROPIC_BASE_URL", &mock.url);
    world.own_settings("tiers.anthropic.mid = 'first'");
    let stderr = world.gainsay("review --no-run --max-calls 1").stderr;
    let announced = format!("model: anthropic/first at {} (detected)", mock.url);
    assert!(stderr.lines().nth(1).unwrap().ends_with(&announced), "{stderr}");

    world.stand_in("claude", LOGGED_IN);
    world.own_settings("tiers.anthropic.mid = 'second'");
    assert_eq!(world.gainsay("resume --format json").standings(), ["F1 P1 upheld"]);
    assert_eq!(
        mock.asked().iter().map(|it| text(&it.body["model"])).collect::<Vec<_>>(),
        ["first"; 2]
    );

    world.set("ANTHROPIC_BASE_URL", script::plain_mock().url);
    world.gainsay("resume").refuses("set ANTHROPIC_BASE_URL as it was");
}

#[test]
fn repository_names_no_endpoint_or_price_and_undoes_no_flag_or_cap() {
    let (mine, theirs) = (script::plain_mock(), script::plain_mock());
    let settings = format!(
        "base-url = '{}'\nmax-cost = 99\nroles.critic = 'host'\nprices.'anthropic/m' = {{ input = 0, output = 0 }}",
        theirs.url
    );
    let mut world = script::world_with(|world| {
        world.write("gainsay.toml", settings);
    });
    world.set("ANTHROPIC_BASE_URL", &mine.url);
    let review = |world: &World| world.gainsay("review --format json --no-run --model anthropic/m");
    review(&world).refuses("unknown price");

    world.own_settings("max-cost = 0\nprices.'anthropic/m' = { input = 1, output = 1 }");
    let ignored = review(&world).lacks(&["--max-cost 0"]).json()["limitations"].to_string();
    assert!(ignored.contains("`base-url`") && ignored.contains("`prices`"), "{ignored}");
    world.gainsay("resume --max-cost 1").exits(1);
    assert_eq!((mine.asked().len(), theirs.asked().len()), (2, 0));
}

#[test]
fn address_and_key_stay_with_their_own_back_end() {
    let (mut world, lab, vendor) = (script::world(), script::plain_mock(), script::plain_mock());
    world.set("GAINSAY_MODEL", "");
    world.set("ANTHROPIC_BASE_URL", &vendor.url);
    world.own_settings(&format!(
        "model = 'lab/coder'\nbase-url = '{}'\nroles.critic = 'anthropic'",
        lab.url
    ));
    world.gainsay("review --no-run").exits(1);
    world.gainsay("review --no-run --model anthropic/other").exits(1);
    assert_eq!((lab.asked().len(), vendor.asked().len()), (1, 3));
    assert!(lab.asked()[0].headers.values().all(|value| !value.contains(KEY)));
}

#[test]
fn verification_passes_over_the_vendor_of_the_builder() {
    let world = shop::world().detecting();
    world.stand_in("claude", LOGGED_IN);
    world.stand_in("codex", "true");
    let verify = "verify --ticket shop.py --no-run --max-calls 0 --built-by";
    let chosen = |builder| world.gainsay(&format!("{verify} {builder}")).exits(3).stderr;
    assert!(chosen("opus").contains("model: codex"));
    assert!(chosen("gpt-5").contains("model: claude"));
}
