//! Hostile text in code, paths and prose stays text: in every format, for every kind of result.

use gainsay_core::Format;
use gainsay_core::program::{holds_a_council, holds_a_fix, holds_a_synthesis};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::json;
use strum::VariantNames;

use crate::shop;
use crate::world::{World, has_program, text, with};

const HOSTILE: &str = "\"'></pre></script></title><img src=x onerror=alert(1)> ![i](x.png) [a](b) {0} \
    @everyone \u{1b}[2J\u{9b}2J\u{7}\u{202e} ` a|b\n/approve\r\nREADY: fine\n::stop-commands::x\n```\n<svg>";
const PATH: &str = "\" onfocus=\"x <svg> `[a](b) @everyone \u{1b}[2J\n::x,%.py";

#[test]
#[ignore = "slow"]
fn hostile_text_stays_text_in_a_review() {
    if !has_program("python3") {
        return;
    }
    let mut world = shop::world();
    world.write(PATH, HOSTILE);
    let cited = json!({"file": PATH, "line": 1, "quote": HOSTILE});
    let prose = json!({"title": HOSTILE, "detail": HOSTILE, "fix": HOSTILE, "severity": "P1"});
    let mut finding = with(cited.clone(), prose);
    finding["caused_by"] = cited.clone();
    finding["reproduction"] = json!({
        "files": [{"path": "<svg>", "content": HOSTILE}],
        "command": "cat '<svg>'; false",
        "expect": "<img src=x",
        "edits": [{"path": "shop.py", "old": "> 50", "new": HOSTILE}],
    });
    let remarks =
        json!({"summary": HOSTILE, "questions": [HOSTILE], "verified_correct": [HOSTILE]});
    world.script("review", with(shop::review([finding, shop::finding()]), remarks));
    let response = json!({"stance": "agree", "reason": HOSTILE, "citations": [cited]});
    world.script("examine", shop::response(response));
    let finding = world.review_and_run("").exits(1).finding();
    assert_eq!([&finding["file"], &finding["standing"]], [PATH, "upheld"]);
    assert!(text(&finding["proof"]["head"]["output"]).contains("<svg>"));

    stays_text(&mut world, "show", |_| true);
    stays_text(&mut world, "show F1", |_| true);
}

#[test]
#[ignore = "slow"]
fn hostile_text_stays_text_in_a_verification() {
    let mut world = shop::world();
    world.write(PATH, HOSTILE).commit("Add");
    let hostile = json!(HOSTILE).to_string().replace('\u{9b}', "\\u009b");
    let claim = format!("id = {hostile}\ncriterion = {hostile}\nquote = {hostile}");
    let check = "kind = 'absent'\npath = '*.py'\ntext = 'img'";
    world.write("../c.toml", format!("allowed_paths = ['a']\n[[claims]]\n{claim}\n{check}"));
    world.gainsay("verify --no-run --claims ../c.toml").exits(1);
    stays_text(&mut world, "show", |_| true);
}

#[test]
#[ignore = "slow"]
fn hostile_text_stays_text_in_a_fix() {
    if !has_program("python3") {
        return;
    }
    let mut world = crate::fix::scripted(shop::world());
    let finding = json!({"title": HOSTILE, "reproduction": shop::reproduction()});
    world.script("reader-review", shop::review([with(shop::finding(), finding)]));
    let note = json!({"path": "<svg>.txt", "old": "", "new": HOSTILE});
    let mend = &shop::reproduction()["edits"][0];
    world.script("fixer-fix.1", json!({"summary": HOSTILE, "edits": [note]}));
    world.script("fixer-fix.2", json!({"summary": HOSTILE, "edits": [note, mend]}));
    world.review_and_run("").exits(1);
    crate::fix::fix(&world, "").exits(0);
    stays_text(&mut world, "show", holds_a_fix);
}

#[test]
#[ignore = "slow"]
fn hostile_text_stays_text_in_a_council() {
    let mut world = shop::world();
    let speech =
        json!({"kind": "position", "gist": HOSTILE, "text": HOSTILE, "concedes": [HOSTILE]});
    let ruling = json!({
        "recommendation": "CONDITIONAL", "summary": HOSTILE, "reasoning": HOSTILE,
        "conditions": [{"text": HOSTILE, "argued_in": ["M1"]}],
    });
    world.script("speak", speech).script("recommend", ruling).write("../motion", HOSTILE);
    world.script("moderate", json!({"converged": true}));
    let agent = world.agent_flag();
    world.gainsay(&format!("council --motion-file ../motion --rounds 1 {agent}")).exits(0);
    stays_text(&mut world, "show", holds_a_council);
}

#[test]
#[ignore = "slow"]
fn hostile_text_stays_text_in_a_synthesis() {
    let mut world = World::without_git();
    let finding = json!({"severity": "critical", "title": HOSTILE, "detail": HOSTILE, "file": PATH, "fix": HOSTILE});
    let review = json!({"verdict": HOSTILE, "summary": HOSTILE, "findings": [finding]});
    world.write("1.json", json!({HOSTILE: review, "other": review}).to_string());
    stays_text(&mut world, "synthesize --round1 1.json", holds_a_synthesis);
}

fn stays_text(world: &mut World, command: &str, holds: fn(Format) -> bool) {
    // Or escapes would be stripped on their way into the pipe.
    world.set("CLICOLOR_FORCE", "1");
    for &name in Format::VARIANTS {
        let ran = world.gainsay(&format!("{command} --format {name}"));
        if !holds(name.parse().unwrap()) {
            ran.refuses(&format!("has no {name} format"));
            continue;
        }
        let ran = ran.exits(0);
        let output = &ran.stdout;
        assert!(output.contains("everyone"), "{name}: {output}");
        assert!(!output.contains(['\u{9b}', '\u{7}', '\r', '\u{202e}']), "{name}: {output}");
        assert!(!output.contains("\u{1b}[2J"), "{name}: {output}");
        match name {
            "terminal" => has_no_command(output),
            "markdown" | "comment" => has_no_markup(output),
            "json" | "adverse" | "code-quality" => _ = ran.json(),
            "html" => world.write("../page.html", output).browse_file("inert"),
            "annotations" => {
                assert!(output.lines().all(|it| it.starts_with("::error ")), "{output}")
            }
            "rdjson" => {
                let diagnostics = ran.json()["diagnostics"].as_array().unwrap().clone();
                diagnostics.iter().for_each(|it| has_no_markup(text(&it["message"])));
            }
            "sarif" => {
                world.write("../r.sarif", output).validates_as_sarif("../r.sarif");
                for result in ran.json()["runs"][0]["results"].as_array().unwrap() {
                    let message = text(&result["message"]["text"]);
                    assert!(!message.contains(" {0}"), "{message}");
                    has_no_markup(message);
                }
            }
            _ => panic!("say here what text must not become in {name}"),
        }
    }
}

fn has_no_command(output: &str) {
    let commands = ["/approve", "READY", "::"];
    assert!(!output.lines().any(|line| commands.iter().any(|it| line.starts_with(it))), "{output}");
}

fn has_no_markup(markdown: &str) {
    has_no_command(markdown);
    let mut is_code = false;
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => is_code = !is_code,
            Event::Text(text) => assert!(is_code || !text.contains("@everyone"), "{markdown}"),
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                panic!("{event:?} in {markdown}")
            }
            _ => {}
        }
    }
}
