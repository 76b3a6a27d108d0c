//! No key reaches a log, a report, the journal or an error.

use super::mock::Mock;
use super::vendors::{self, Say};
use super::{KEY, script};
use crate::world::{Ran, World};

const TYPED: &str = "opensesame";

#[track_caller]
fn assert_nowhere(world: &World, ran: &Ran, key: &str) {
    // Half of it would be too much.
    let half = &key[..key.len() / 2];
    assert!(
        !ran.stdout.contains(half) && !ran.stderr.contains(half),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    assert!(world.outside("repo/.git/gainsay/journal.sqlite").exists());
    assert_eq!(world.sh(&format!("grep -rl -e {half} .git ../home ../tmp || true")), "");
}

#[test]
fn key_that_a_server_echoes_is_masked_in_errors_and_in_answers() {
    let world = script::world();
    let mock = Mock::new(|request| {
        let echo = format!("{:?} ", request.headers);
        match request.number {
            0 => vendors::error(401, &echo.repeat(9)),
            1 => vendors::reply(request, || Say::Text(echo)),
            _ => vendors::reply(request, || {
                Say::Text(script::answer(request).to_string().replace("Read.", KEY))
            }),
        }
    });
    for code in [3, 1] {
        let ran = world.review_at(&mock, "anthropic", "").exits(code);
        assert!(ran.stdout.contains("[masked]"));
        assert_nowhere(&world, &ran, KEY);
    }
}

#[test]
#[ignore = "slow"]
fn key_in_an_address_is_sent_and_never_kept() {
    for address in [format!("http://me:{TYPED}@HOST/v1"), format!("http://HOST/v1?key={TYPED}")] {
        let mock = Mock::new(|request| match request.number {
            0 => vendors::error(403, &format!("Not with {TYPED}")),
            _ => script::plainly(request),
        });
        let (world, url) = (
            script::world(),
            address.replace("http://HOST", &mock.url).replace("HOST", &mock.url[7..]),
        );
        let review = format!("review --format json --no-run --model lab/coder --base-url {url}");
        let first = world.gainsay(&review).lacks(&["Not with [masked]"]);
        assert_nowhere(&world, &first, TYPED);
        let sent = &mock.asked()[0];
        assert!(
            sent.path.ends_with(TYPED)
                || sent.headers["authorization"] == "Basic bWU6b3BlbnNlc2FtZQ=="
        );

        world.gainsay("resume").refuses("give the first command again");
        assert_eq!(world.gainsay(&review).exits(1).json()["run"], first.json()["run"]);
        assert_nowhere(&world, &world.gainsay(&review.replace("http:", "htp:")).exits(2), TYPED);
    }
}

#[test]
#[ignore = "slow"]
fn key_in_an_agents_command_line_is_never_kept() {
    for command in [
        format!("sh -c \"echo $0 $1 >&2; exit 1\" --api-key {TYPED}"),
        format!("env LLM_TOKEN={TYPED} sh -c \"env >&2; exit 1\""),
        format!("LLM_TOKEN={TYPED} llm"),
    ] {
        let world = script::world();
        let ran = world.gainsay(&format!("review --format json --no-run --agent '{command}'"));
        assert_nowhere(&world, &ran.exits(3), TYPED);
    }
}

#[test]
fn help_and_doctor_show_no_key_from_a_variable() {
    let (mut world, mock) = (crate::shop::world().detecting(), script::plain_mock());
    world.set("GAINSAY_BASE_URL", format!("{}/v1?key={TYPED}", mock.url));
    world.set("GAINSAY_MODEL", "lab/coder");
    world.set("GH_TOKEN", TYPED);
    for command in ["review --help", "doctor --no-run", "review --dry-run"] {
        let ran = world.gainsay(command).exits(0);
        assert!(!(ran.stdout + &ran.stderr).contains(TYPED));
    }
}
