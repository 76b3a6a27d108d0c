//! The templates as users copy them, run by `act` and `gitlab-ci-local`.
//!
//! Only the forge, the model, the release and GitHub's own actions are stand-ins.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use super::gitea_server::Gitea;
use super::github::GitHub;
use super::{TOKEN, gitea, gitlab};
use crate::models::mock::{Mock, Response};
use crate::models::{KEY, vendor_answering};
use crate::release::{self, SOURCES};
use crate::shop;
use crate::world::{Ran, World, finish, has_program, tool};

/// Declares a test that runs on a network of its own, where no real service can be reached.
macro_rules! offline {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        #[ignore = "slow"]
        fn $name() {
            if env::var_os("GAINSAY_TEST_OFFLINE").is_some() $body else {
                start_offline(concat!("forges::templates::", stringify!($name)));
            }
        }
    )*};
}

fn start_offline(test: &str) {
    let programs = ["bwrap", "curl", "jq", "python3", "rsync", "shasum"];
    if tool("runners", "bin").is_none() || !programs.into_iter().all(has_program) {
        return;
    }
    let mut bwrap = Command::new("/usr/bin/bwrap");
    bwrap.args(["--dev-bind", "/", "/", "--unshare-net"]).arg(env::current_exe().unwrap());
    bwrap.args(["--ignored", "--exact", test]).env("GAINSAY_TEST_OFFLINE", "1");
    assert!(Ran::from(bwrap.output().unwrap()).exits(0).stdout.contains("1 passed"));
}

/// The regression, with a model that reports it and a release of gainsay.
fn shop_in_ci() -> (World, Mock) {
    let mut world = shop::world();
    let mut finding = shop::finding();
    finding["reproduction"] = shop::reproduction();
    let model = vendor_answering(shop::review([finding]));
    world.set("ANTHROPIC_BASE_URL", &model.url);
    world.set("GAINSAY_MODEL", "");
    world.set("GAINSAY_RELEASE", release::publish(&world, "releases"));
    let runners = tool("runners", "bin").unwrap();
    world.set("PATH", format!("{}:/usr/bin:/bin", runners.display()));
    (world, model)
}

fn template(path: &str) -> String {
    fs::read_to_string(format!("{SOURCES}/{path}")).unwrap()
}

/// Lets a job with no checkout clone from a stand-in, which speaks no git.
fn serve_git(world: &World, server: &str) {
    let bare = world.outside("server");
    world.git(&format!("config --global url.file://{}/.insteadOf {server}/", bare.display()));
}

fn pull_request(address: &str) -> Value {
    let head = json!({"repo": {"full_name": "own/shop"}});
    json!({"pull_request": {"number": 12, "html_url": address, "head": head}})
}

fn run_of_a_fork(head: &str) -> Value {
    json!({"workflow_run": {
        "event": "pull_request", "conclusion": "success", "head_sha": head, "head_branch": "topic",
        "head_repository": {"full_name": "them/shop", "owner": {"login": "them"}},
    }})
}

/// Runs a workflow of `own/shop` on this machine, with gainsay's own `action.yml`.
fn act(world: &World, workflow: &str, (name, event): (&str, Value), api: &str, token: &str) -> Ran {
    let action = |folder: &str, script: &str| {
        let inputs = ["name", "path", "key", "restore-keys", "overwrite"]
            .map(|it| (it.to_owned(), json!({})));
        let variables = json!({"NAME": "${{ inputs.name }}", "FILES": "${{ inputs.path }}"});
        let steps = json!([{"shell": "bash", "env": variables, "run": script}]);
        let runs = json!({"using": "composite", "steps": steps});
        let action =
            json!({"name": folder, "inputs": serde_json::Map::from_iter(inputs), "runs": runs});
        world.write(format!("../actions/{folder}/action.yml"), action.to_string());
    };
    let kept = format!("{}/$NAME", world.outside("artifacts").display());
    action("upload-artifact", &format!("mkdir -p {kept}; cp $FILES {kept}"));
    action("download-artifact", &format!("cp -R {kept} $FILES"));
    action("cache/restore", "true");
    action("cache/save", "true");
    let ours = shell_words::quote(SOURCES);
    world.sh(&format!(
        "mkdir -p ../action; cp -R {ours}/action.yml {ours}/ci {ours}/Cargo.toml ../action"
    ));
    world.write("../workflow.yml", workflow).write("../event.json", event.to_string());

    let mut act = world.command("act");
    act.args([name, "-W", "../workflow.yml", "-e", "../event.json", "--no-cache-server"]);
    act.args(["-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"]);
    act.env("DOCKER_HOST", format!("unix://{}", world.outside("no-docker").display()));
    act.env("ACT_DISABLE_VERSION_CHECK", "1");
    for (action, folder) in [
        ("OWNER/gainsay@REF", "action"),
        ("actions/cache@v4", "actions/cache"),
        ("actions/upload-artifact@v4", "actions/upload-artifact"),
        ("actions/download-artifact@v5", "actions/download-artifact"),
    ] {
        act.arg(format!("--local-repository={action}={}", world.outside(folder).display()));
    }
    act.args([
        format!("--secret=GITHUB_TOKEN={token}"),
        format!("--secret=ANTHROPIC_API_KEY={KEY}"),
    ]);
    act.arg(format!("--env=GITHUB_SERVER_URL={}", api.split_once("/api/").unwrap().0));
    act.arg(format!("--env=GITHUB_API_URL={api}"));
    finish(act.arg("--env=GITHUB_REPOSITORY=own/shop"), b"")
}

/// Runs a workflow for pull request 12, and returns it with the statuses that it has set.
fn on_github(world: &mut World, workflow: &str, event: &str) -> (Ran, GitHub, Vec<Value>) {
    let github = GitHub::unknown(world);
    serve_git(world, &github.url);
    let address = format!("{}/own/shop/pull/12", github.url);
    let head = world.git("rev-parse topic");
    let pull = |address: &str, commit: &str| json!({"html_url": address, "head": {"sha": commit}});
    let pulls = json!([pull("", "other"), pull(&address, &head)]);
    let status = format!("/statuses/{head}");
    github.mishap(move |request| match &request.path {
        path if path.to_lowercase().ends_with("/pulls?state=open&head=them%3atopic") => {
            Some(Response::json(200, pulls.clone()))
        }
        path => path.ends_with(&status).then(|| Response::json(201, json!({}))),
    });
    let payload = match event {
        "workflow_run" => run_of_a_fork(&head),
        _ => pull_request(&address),
    };

    let ran = act(world, workflow, (event, payload), &format!("{}/api/v3", github.url), TOKEN);
    let statuses = (github.state().exchanges.iter())
        .filter(|(it, _)| it.path.contains("/statuses/"))
        .map(|(it, _)| json!([it.body["state"], it.body["description"]]))
        .collect();
    (ran, github, statuses)
}

offline! {
    fn gate_of_the_readme_blocks_a_broken_test() {
        let (mut world, _) = shop_in_ci();
        let readme = template("README.md");
        let (_, rest) = readme.split_once("```yaml\n").unwrap();
        let (workflow, _) = rest.split_once("```").unwrap();
        assert!(workflow.lines().count() < 10);

        let test = "import unittest, shop\n\nclass Shop(unittest.TestCase):\n    \
            def test_fifty(self):\n        self.assertEqual(shop.shipping(50), 0)\n";
        world.git("switch --quiet main");
        world.write("test_shop.py", test).commit("Test the threshold");
        world.sh("git switch --quiet topic; git rebase --quiet main");
        let (ran, ..) = on_github(&mut world, workflow, "pull_request");
        assert!(ran.stdout.contains("1 blocking finding (1 proven)"), "{}{}", ran.stdout, ran.stderr);
        ran.exits(1);
    }

    fn branch_is_reviewed_proven_and_posted() {
        let (mut world, model) = shop_in_ci();
        let workflow = template("ci/github/branches.yml");
        let (ran, github, statuses) = on_github(&mut world, &workflow, "pull_request");
        assert_eq!(statuses, [json!(["failure", "not-ready"])], "{}{}", ran.stdout, ran.stderr);
        assert_eq!(world.read("../started"), "review with the key\nshow with the key\npost\n", "{}", ran.stdout);
        assert!(github.summary().contains("1 blocking finding (1 proven)"));
        assert_eq!(model.asked()[0].headers["x-api-key"], KEY);
    }

    fn branch_is_reviewed_on_a_real_gitea() {
        let Some(server) = Gitea::start("") else { return };
        let (mut world, _model) = shop_in_ci();
        let token = gitea::publish(&server, &mut world, true);
        gitea::open(&server, &token, &world, json!({}));
        world.set("GITEA_TOKEN", "");
        world.set("GITEA_ACTIONS", "true");
        let event = ("pull_request", pull_request(&format!("{}/own/shop/pulls/1", server.url)));
        let api = format!("{}/api/v1", server.url);
        let ran = act(&world, &template("ci/github/branches.yml"), event, &api, &token).exits(1);
        let summary = server.conversation(&token, 1).concat();
        assert!(summary.contains("1 blocking finding (1 proven)"), "{}", ran.stdout);
        let status = world.sh(&format!(
            "curl -sSf -H 'Authorization: token {token}' {api}/repos/own/shop/commits/topic/status |
            jq -r '.statuses[] | .context, .status'"
        ));
        assert_eq!(status, "gainsay\nfailure", "{}", ran.stdout);
    }

    fn fork_is_proven_by_a_job_that_has_no_key() {
        let (mut world, _model) = shop_in_ci();
        let workflow = template("ci/github/forks.yml");
        let trigger = template("ci/github/fork-trigger.yml");
        let name = trigger.lines().find_map(|line| line.strip_prefix("name: ")).unwrap();
        assert!(workflow.contains(&format!("workflows: [{name}]")));

        let (ran, github, statuses) = on_github(&mut world, &workflow, "workflow_run");
        assert_eq!(statuses, [json!(["failure", "not-ready"])], "{}{}", ran.stdout, ran.stderr);
        assert_eq!(world.read("../started"), "review with the key\nshow with the key\nprove\nshow\npost\n");
        assert!(github.summary().contains("1 blocking finding (1 proven)"));
    }

    fn fork_passes_only_if_its_second_job_answers_and_leaves_the_review_alone() {
        let swap = "- run: echo >>$ARTIFACTS/review/gainsay-report.json";
        for (step, expected) in [
            ("", vec![json!(["success", "ready"])]),
            ("- run: exit 1", vec![json!(["failure", "incomplete"])]),
            (swap, vec![]),
        ] {
            let (mut world, _) = shop_in_ci();
            let model = vendor_answering(shop::review([]));
            world.set("ANTHROPIC_BASE_URL", &model.url);
            world.set("ARTIFACTS", world.outside("artifacts"));
            let workflow = template("ci/github/forks.yml").replace("# Set up", &format!("{step} # Set up"));
            let (ran, _, statuses) = on_github(&mut world, &workflow, "workflow_run");
            assert_eq!(statuses, expected, "{}", ran.stdout);
            assert_eq!(ran.stdout.contains("not the one that the review wrote"), step == swap);
        }
    }

    fn gitlab_uses_its_own_tokens_and_names_one_that_is_missing() {
        let (mut world, _model) = shop_in_ci();
        let gitlab = gitlab::gitlab(&mut world);
        let server = format!("{}/lab", gitlab.url);
        serve_git(&world, &server);
        world.sh(&format!("sh '{SOURCES}/ci/install.sh' \"$GAINSAY_RELEASE\" ../image"));
        let runners = tool("runners", "bin").unwrap();
        world.set("PATH", format!("{}:{}:/usr/bin:/bin", world.outside("image").display(), runners.display()));
        world.set("GITLAB_HOST", "");
        world.set("GITLAB_TOKEN", "");
        world.write(".gitlab-ci.yml", template("ci/gitlab/gainsay.yml"));
        let pipeline = |token: &str| {
            let variables = [
                "CI_PIPELINE_SOURCE=merge_request_event",
                "CI_MERGE_REQUEST_SOURCE_PROJECT_ID=1",
                "CI_MERGE_REQUEST_PROJECT_ID=1",
                "CI_MERGE_REQUEST_IID=7",
                &format!("CI_MERGE_REQUEST_PROJECT_URL={server}/top/inner/shop"),
                &format!("CI_SERVER_URL={server}"),
                "GITLAB_TOKEN=the-project-has-another",
                "GAINSAY_IMAGE=unused",
                "GAINSAY_ARGS=--model anthropic",
                &format!("ANTHROPIC_API_KEY={KEY}"),
                &format!("GAINSAY_READ_TOKEN={token}"),
                &format!("GAINSAY_POST_TOKEN={token}"),
            ];
            let mut runner = world.command("gitlab-ci-local");
            runner.args(["--force-shell-executor", "--shell-isolation"]);
            let ran = finish(runner.args(variables.map(|it| format!("--variable={it}"))), b"").exits(1);
            ran.stdout + &ran.stderr
        };
        assert!(pipeline("").contains("GAINSAY_READ_TOKEN: is not set, or is protected"));
        let log = pipeline(TOKEN);
        assert!(log.contains("posted the summary"), "{log}");
        assert!(gitlab.summary().contains("1 blocking finding (1 proven)"));
        assert!(world.read("gainsay.md").contains("NOT READY"));
    }
}
