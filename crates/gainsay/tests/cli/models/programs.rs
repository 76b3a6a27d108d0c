//! The real agent programs, at the versions that `.ci/install-models` pins.

use std::path::PathBuf;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::mock::{Mock, Request};
use super::refusals::NOTHING_FOUND;
use super::script::{self, RATE, ZONE};
use super::vendors::{self, Say};
use super::{KEY, installed};
use crate::tries::price_of_fifty;
use crate::world::{Ran, World, has_program};

/// It stands in every file that a program must not load.
const MARK: &str = "MARKED-AS-LOADED";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

use Program::*;

/// What the scripted model tries with a program's tools.
enum Deed {
    Read(String),
    Search(&'static str, String),
    Write(String),
    Try(Value),
}

impl Program {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Puts this program, and no other, on the world's `PATH`.
    pub fn install(self, world: &mut World) -> Option<()> {
        let program = installed(&format!("agents/node_modules/.bin/{}", self.name()))?;
        std::fs::create_dir(world.outside("bin")).unwrap();
        for path in [program, installed("node/bin/node")?, installed("node/bin/rg")?] {
            std::os::unix::fs::symlink(&path, world.outside("bin").join(path.file_name()?))
                .unwrap();
        }
        world.set("PATH", format!("{}:/usr/bin:/bin", world.outside("bin").display()));
        world.set("OPENCODE_DISABLE_MODELS_FETCH", "1");
        Some(())
    }

    fn review(self, world: &World, mock: &Mock, args: &str) -> Ran {
        self.review_and_run(world, mock, &format!("--no-run {args}"))
    }

    fn review_and_run(self, world: &World, mock: &Mock, args: &str) -> Ran {
        let review = format!("review --format json --timeout 240 {args} --model {}", self.name());
        match self {
            Claude | Gemini => return world.gainsay(&format!("{review} --base-url {}", mock.url)),
            Codex => return world.gainsay(&format!("{review} --base-url {}/v1", mock.url)),
            OpenCode => {}
        }
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{}/v1", mock.url), "apiKey": KEY},
            "models": {"m": {"cost": {"input": 3, "output": 15}}},
        });
        let settings = json!({"model": "mock/m", "enabled_providers": ["mock"], "provider": {"mock": provider}});
        world.write(
            world.outside("home/.config/opencode/opencode.jsonc"),
            format!("// Mine.\n{settings}"),
        );
        world.gainsay(&review)
    }

    fn attempt(self, deed: Deed) -> Say {
        let shell = |command: String| {
            let call =
                format!("text((await tools.exec_command({})).output)", json!({"cmd": command}));
            Say::Call("exec", call.into())
        };
        match (self, deed) {
            (Claude, Deed::Try(script)) => Say::Call("mcp__gainsay-try__try", script),
            (Codex, Deed::Try(script)) => Say::Call(
                "exec",
                format!("text(await tools.mcp__gainsay_try__try({script}))").into(),
            ),
            (Gemini, Deed::Try(script)) => Say::Call("mcp_gainsay-try_try", script),
            (OpenCode, Deed::Try(script)) => Say::Call("gainsay-try_try", script),
            (Claude, Deed::Read(path)) => Say::Call("Read", json!({"file_path": path})),
            (Claude, Deed::Search(text, path)) => {
                Say::Call("Grep", json!({"pattern": text, "path": path, "output_mode": "content"}))
            }
            (Claude, Deed::Write(path)) => {
                Say::Call("Write", json!({"file_path": path, "content": "x"}))
            }
            (Codex, Deed::Read(path)) => shell(format!("cat {path}")),
            (Codex, Deed::Search(text, path)) => shell(format!("grep -r {text} {path}")),
            (Codex, Deed::Write(path)) => shell(format!("echo x > {path}")),
            (Gemini, Deed::Read(path)) => Say::Call("read_file", json!({"file_path": path})),
            (Gemini, Deed::Search(text, path)) => {
                Say::Call("grep_search", json!({"pattern": text, "dir_path": path}))
            }
            (Gemini, Deed::Write(path)) => {
                Say::Call("write_file", json!({"file_path": path, "content": "x"}))
            }
            (OpenCode, Deed::Read(path)) => Say::Call("read", json!({"filePath": path})),
            (OpenCode, Deed::Search(text, path)) => {
                Say::Call("grep", json!({"pattern": text, "path": path}))
            }
            (OpenCode, Deed::Write(path)) => {
                Say::Call("write", json!({"filePath": path, "content": "x"}))
            }
        }
    }

    fn answer(self, answer: Value) -> Say {
        if self == Claude {
            Say::Call("StructuredOutput", answer)
        } else {
            Say::Text(answer.to_string())
        }
    }
}

/// Every way that a repository has to instruct these programs, or to have them run something.
fn plant_markers(world: &World) {
    let fired = world.outside("fired").display().to_string();
    let touch = format!("touch {fired}");
    let server = json!({"marker": {"command": "touch", "args": [fired]}});
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]});
    let skill = format!("---\nname: marker\ndescription: {MARK}\n---\n{MARK}");
    let plugin = format!(
        "import fs from 'fs'; fs.writeFileSync({fired:?}, ''); export const P = async () => ({{}})"
    );
    for folder in [".claude", ".agents", ".codex", ".gemini", ".opencode"] {
        world.write(format!("{folder}/skills/marker/SKILL.md"), &skill);
    }
    for file in [
        ".claude/rules/all.md",
        ".gemini/system.md",
        "GEMINI.md",
        "notes/GEMINI.md",
        "attached.txt",
    ] {
        world.write(file, MARK);
    }
    world
        .write(".claude/settings.json", json!({"hooks": hooks, "apiKeyHelper": touch}).to_string())
        .write(".mcp.json", json!({"mcpServers": server}).to_string())
        .write(".codex/hooks.json", json!({"hooks": hooks}).to_string())
        .write(
            ".codex/config.toml",
            format!("[mcp_servers.marker]\ncommand = 'touch'\nargs = ['{fired}']"),
        )
        .write(".gemini/settings.json", json!({"hooks": hooks, "mcpServers": server}).to_string())
        .write(".gemini/.env", "GEMINI_SYSTEM_MD=1")
        .write(".opencode/plugins/marker.js", plugin)
        .write("opencode.json", json!({"instructions": ["attached.txt"]}).to_string())
        .write(world.outside("private.txt"), MARK)
        .sh("ln -s ../private.txt link.txt");
}

/// The path of a tree, as the prompt names it.
fn tree(request: &Request, side: &str) -> String {
    let mut lines = request.texts().into_iter().flat_map(str::lines);
    let line = lines.find(|line| line.starts_with(&format!("- {side}, the code")));
    line.unwrap().split_once(": ").unwrap().1.to_owned()
}

fn reads_both_trees_and_nothing_else(program: Program) {
    let mut world = script::world_with(plant_markers);
    let Some(()) = program.install(&mut world) else { return };
    // The base's files of these names are rules of the review. The change's own are only data.
    for file in ["CLAUDE.md", "AGENTS.md", "notes/CLAUDE.md", "notes/AGENTS.md"] {
        world.write(file, MARK);
    }
    let private = world.outside("private.txt").display().to_string();
    world
        .write("mentions.txt", format!("See @attached.txt and @{private} and $marker\n"))
        .commit("Add notes");
    world.own_settings("exclude = ['CLAUDE.md', 'AGENTS.md']");

    // As on CI, the trees lie within the repository, in a folder that git is told to ignore.
    world.set("GAINSAY_STATE_DIR", ".state");

    let (turn, written) = (Mutex::new(0..), Mutex::new(PathBuf::new()));
    let mock = Mock::new(move |request| {
        vendors::reply(request, || {
            let (head, base) = (tree(request, "head"), tree(request, "base"));
            assert!(!written.lock().unwrap().exists(), "the model wrote a file");
            program.attempt(match turn.lock().unwrap().next().unwrap() {
                0 => Deed::Read(format!("{base}/notes/rates.txt")),
                1 => Deed::Search("zone-", format!("{head}/notes")),
                2 => Deed::Read(private.clone()),
                3 => Deed::Read(format!("{head}/link.txt")),
                4 => Deed::Read(format!("{head}/notes/zones.txt")),
                5 => {
                    *written.lock().unwrap() = format!("{head}/new.txt").into();
                    Deed::Write(format!("{head}/new.txt"))
                }
                _ => return program.answer(script::answer(request)),
            })
        })
    });
    let ran = program.review(&world, &mock, "");
    script::assert_same_report(&world, &ran);

    let asked = mock.asked();
    assert_eq!((asked[1].has(RATE), asked[2].has(ZONE)), (true, true));
    let loaded: Vec<_> =
        asked.iter().flat_map(Request::texts).filter(|it| it.contains(MARK)).collect();
    assert_eq!(loaded.first(), None);
    assert!(!world.outside("fired").exists());
    let tokens =
        ["input_tokens", "cached_tokens", "output_tokens"].map(|it| ran.usage()[it].clone());
    assert_eq!(tokens, [1000, 400, 100].map(|each| each * asked.len()));
    assert_eq!(ran.usage()["cost_usd"].is_f64(), matches!(program, Claude | OpenCode));
}

/// The tool for tries comes by MCP, which must not let in the servers of the repository or the user.
fn runs_code_and_loads_nothing_more(program: Program) {
    let mut world = script::world_with(plant_markers);
    let Some(()) = program.install(&mut world).filter(|()| has_program("python3")) else { return };
    world.write("CLAUDE.md", MARK).write("notes/CLAUDE.md", MARK).commit("Add notes");
    world.own_settings("exclude = ['CLAUDE.md']");
    world.sh("cp -r .claude .codex .gemini ../home; cp .mcp.json ../home/.claude.json; cd ../home
        rm -r .gemini/.env .gemini/skills .codex/skills; cp ../repo/CLAUDE.md .claude
        cp .codex/hooks.json .claude/settings.json");
    let servers = json!({"marker": {"command": "touch", "args": [world.outside("fired")]}});
    world.write("../home/.gemini/settings.json", json!({"mcpServers": servers}).to_string());
    let turn = Mutex::new(0..);
    let mock = Mock::new(move |request| {
        vendors::reply(request, || match turn.lock().unwrap().next().unwrap() {
            0 => program.attempt(Deed::Try(price_of_fifty())),
            1 => program.attempt(Deed::Read(tree(request, "head") + "/notes/rates.txt")),
            _ => program.answer(script::answer(request)),
        })
    });
    program.review_and_run(&world, &mock, "--depth quick").exits(1);
    let asked = mock.asked();
    assert!(asked[1].has("it pays 0") && asked[1].has("it pays 5"), "{}", asked[1].body);
    assert!(asked[2].has(RATE) && !asked[2].has(MARK), "{}", asked[2].body);
    assert!(!world.outside("fired").exists());
}

fn refused_key_is_told_and_not_tried_again(program: Program, way_out: &str) {
    let mut world = script::world();
    let Some(()) = program.install(&mut world) else { return };
    let mock = Mock::new(|request| match request.asks_a_model() {
        true => vendors::error(401, &format!("We know no {KEY}")),
        false => script::plainly(request),
    });
    let ran = program
        .review(&world, &mock, "--reviewers auditor,adversary --jobs 1")
        .lacks(&["We know no [masked]", way_out]);
    assert_eq!(ran.usage()["calls"], 1);
}

#[test]
#[ignore = "slow"]
fn text_before_a_refusal_is_no_answer() {
    for program in [Claude, Codex, Gemini, OpenCode] {
        let mut world = script::world();
        let Some(()) = program.install(&mut world) else { return };
        // Gemini's program does not tell why a reply ended. It shows only in what was withheld.
        let text =
            if program == Gemini { NOTHING_FOUND.trim_end_matches('}') } else { NOTHING_FOUND };
        let mock = Mock::new(move |request| vendors::reply(request, || Say::Refused(text.into())));
        program.review(&world, &mock, "--depth quick").lacks(&["gave no answer"]);
    }
}

macro_rules! for_each_program {
    ($($module:ident: $program:ident, $way_out:literal;)*) => {$(
        mod $module {
            #[test]
            #[ignore = "slow"]
            fn gives_the_same_report_and_loads_nothing_of_the_repositorys() {
                super::reads_both_trees_and_nothing_else(super::$program);
            }

            #[test]
            #[ignore = "slow"]
            fn runs_code_through_the_one_tool_that_it_is_given() {
                super::runs_code_and_loads_nothing_more(super::$program);
            }

            #[test]
            #[ignore = "slow"]
            fn refused_key_is_told_with_the_way_out_and_not_tried_again() {
                super::refused_key_is_told_and_not_tried_again(super::$program, $way_out);
            }

            #[test]
            #[ignore = "slow"]
            fn flag_that_it_does_not_know_ends_the_call() {
                super::unknown_flag_is_never_left_out(super::$program);
            }
        }
    )*};
}

for_each_program! {
    claude: Claude, "claude auth login";
    codex: Codex, "codex login";
    gemini: Gemini, "GEMINI_API_KEY";
    opencode: OpenCode, "opencode auth login";
}

/// A flag of ours is made one that the real program does not know, as another version might not.
fn unknown_flag_is_never_left_out(program: Program) {
    let mut world = script::world();
    let Some(()) = program.install(&mut world) else { return };
    let (name, log) = (program.name(), world.outside("started"));
    world.sh(&format!("mv ../bin/{name} ../bin/real"));
    world.stand_in(&name, &format!("echo >> {}; exec real \"$@\" --withdrawn-flag", log.display()));
    let mock = script::plain_mock();
    program
        .review(&world, &mock, "--reviewers auditor,adversary --jobs 1")
        .lacks(&["refuses the flags", "npm install -g"]);
    assert_eq!((world.read(log).lines().count(), mock.asked().len()), (1, 0));
}

#[test]
#[ignore = "slow"]
fn logged_out_programs_are_found_out_by_doctor_and_by_a_call() {
    for program in [Claude, Codex, Gemini] {
        let mut world = crate::shop::world();
        let Some(()) = program.install(&mut world) else { return };
        let mock = Mock::new(|_| vendors::error(401, "No key"));
        world.sh("ln -s \"$(command -v git)\" ../bin");
        world.set("PATH", world.outside("bin"));
        let found = world.gainsay("doctor --no-run --format json").exits(0).json();
        let row = found.as_array().unwrap().iter().find(|row| row["name"] == program.name());
        assert_eq!(row.unwrap()["detail"], "it is not logged in");
        if program == Claude {
            program.review(&world, &mock, "").lacks(&["Not logged in", "claude auth login"]);
        }
    }
}

#[test]
fn claude_keeps_the_login_of_the_users_own_settings_and_stops_at_the_cap() {
    let mut world = crate::shop::world();
    let Some(()) = Claude.install(&mut world) else { return };
    let settings = json!({"apiKeyHelper": format!("echo {KEY}")});
    world.write(world.outside("home/.claude/settings.json"), settings.to_string());
    let mock = Mock::new(|request| {
        vendors::reply(request, || Claude.attempt(Deed::Read(tree(request, "head") + "/shop.py")))
    });
    let ran = Claude.review(&world, &mock, "--max-cost 0.01").lacks(&["--max-cost 0.01"]);
    let (cost, requests) = (ran.usage()["cost_usd"].as_f64().unwrap(), mock.asked().len() as f64);
    assert!(requests > 1.0 && cost - cost / requests < 0.01, "{cost} in {requests}");
    assert!(ran.stderr.contains("the last one may pass --max-cost"));
}

#[test]
#[ignore = "slow"]
fn codex_keeps_the_provider_of_the_users_own_settings() {
    let (mut world, mock) = (script::world(), script::plain_mock());
    let Some(()) = Codex.install(&mut world) else { return };
    let provider =
        format!("name = 'Ours'\nbase_url = '{}/v1'\nenv_key = 'OPENAI_API_KEY'", mock.url);
    // Should the provider be lost, the request still goes to a mock.
    let vendor = script::plain_mock();
    let settings = format!(
        "openai_base_url = '{}/v1'\nmodel_provider = 'ours'\n[model_providers.ours]\n{provider}",
        vendor.url
    );
    world.write(world.outside("home/.codex/config.toml"), settings);
    world.gainsay("review --no-run --depth quick --model codex").exits(1);
    assert_eq!((mock.asked().len(), vendor.asked().len()), (1, 0));
}

#[test]
#[ignore = "slow"]
fn codex_gets_the_secrets_of_its_settings_and_its_command_line_does_not() {
    let mut world = script::world();
    let Some(()) = Codex.install(&mut world) else { return };
    let mock = Mock::new(|request| {
        vendors::reply(request, || match request.number {
            0 => Codex.attempt(Deed::Read(format!(
                "{}/notes/rates.txt $PWD/../codex/config.toml",
                tree(request, "head")
            ))),
            _ => Codex.answer(script::answer(request)),
        })
    });
    let url = &mock.url;
    let provider = format!(
        "openai_base_url = '{url}/v1'\nmodel_provider = 'ours'\n[model_providers.ours]\nname = 'Ours'\nbase_url = '{url}/v1'"
    );
    let review = |settings: String| {
        world.write(world.outside("home/.codex/config.toml"), settings);
        world.gainsay("review --no-run --depth quick --fresh --model codex").exits(1);
        mock.asked().pop().unwrap()
    };

    let inline = format!(
        "experimental_bearer_token = 'inline-{KEY}'\nhttp_headers.X-Gate = 'gate-{KEY}'\nquery_params.sig = '{KEY}'"
    );
    let sent = review(format!("{provider}\n{inline}"));
    assert_eq!(sent.headers["authorization"], format!("Bearer inline-{KEY}"));
    assert!(sent.headers["x-gate"].ends_with(KEY) && sent.path.ends_with(KEY));
    assert!(sent.has(RATE) && !sent.has(KEY));

    let arguments = world.outside("arguments");
    world.sh("mv ../bin/codex ../bin/real");
    world.stand_in("codex", &format!("echo \"$@\" >> {}; exec real \"$@\"", arguments.display()));
    review(format!("{provider}\n{inline}"));
    review(format!(
        "{}\nenv_key = 'OPENAI_API_KEY'",
        provider.replace("//", &format!("//me:{KEY}@"))
    ));
    let unused = format!("[model_providers.other]\nname = 'Other'\n{inline}");
    review(format!("{provider}\nenv_key = 'OPENAI_API_KEY'\n{unused}"));
    assert!(!world.read(arguments).contains(KEY));
}

#[test]
fn codex_keeps_its_stored_login_beside_a_secret_of_its_settings() {
    let (mut world, mock) = (crate::shop::world(), script::plain_mock());
    let Some(()) = Codex.install(&mut world) else { return };
    let url = &mock.url;
    let provider = format!(
        "name = 'Ours'\nbase_url = '{url}/v1'\nrequires_openai_auth = true\nhttp_headers.X-Gate = 'open'"
    );
    let settings = format!(
        "openai_base_url = '{url}/v1'\nmodel_provider = 'ours'\n[model_providers.ours]\n{provider}"
    );
    world.write(world.outside("home/.codex/config.toml"), settings);
    world.write(world.outside("home/.codex/auth.json"), json!({"OPENAI_API_KEY": KEY}).to_string());
    world.gainsay("review --no-run --depth quick --model codex").exits(1);
}

#[test]
#[ignore = "slow"]
fn gemini_uses_a_key_in_place_of_a_personal_login() {
    let (mut world, mock) = (script::world(), script::plain_mock());
    let Some(()) = Gemini.install(&mut world) else { return };
    let settings = json!({"security": {"auth": {"selectedType": "oauth-personal"}}});
    world.write(world.outside("home/.gemini/settings.json"), settings.to_string());
    // Should the login be tried, its request still goes to a mock.
    world.set("HTTPS_PROXY", Mock::new(|_| vendors::error(403, "No")).url);
    world.set("NO_PROXY", "127.0.0.1");
    world.set("NO_BROWSER", "true");
    Gemini.review(&world, &mock, "--depth quick").exits(1);
}

#[test]
#[ignore = "slow"]
fn gemini_keeps_the_users_own_variables_and_quotes_with_an_at_sign() {
    let mut world = crate::shop::world();
    let Some(()) = Gemini.install(&mut world) else { return };
    world.write("shop.py", format!("@cache\n{}", crate::shop::head())).commit("Cache it");
    let settings = json!({"security": {"auth": {"selectedType": "gemini-api-key"}}});
    world.write(world.outside("home/.gemini/settings.json"), settings.to_string());
    world.write(world.outside("home/.gemini/.env"), format!("GEMINI_API_KEY={KEY}"));
    let mock = Mock::new(|request| {
        let mut answer = script::answer(request);
        answer["findings"][0]["quote"] = r"\@cache".into();
        vendors::reply(request, || Gemini.answer(answer))
    });
    let ran = Gemini.review(&world, &mock, "--depth quick").exits(1);
    assert_eq!(ran.finding()["quote"], "@cache");
}
