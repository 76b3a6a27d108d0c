//! `--install`, with real installers and a registry on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use serde_json::json;

use crate::world::{Ran, World, has, has_program};

/// Of the package `dep`, the first two releases answer 42 and the third does not.
pub const RELEASES: [(&str, u32); 3] = [("1.0.0", 42), ("1.1.0", 42), ("1.2.0", 7)];
const NODE_TEST: &str = "require('node:test')('answer', () => \
    require('assert').equal(require('dep'), 42));\n";
const PYTHON_TEST: &str = "import unittest, dep\nclass T(unittest.TestCase):\n    \
    def test_answer(self):\n        self.assertEqual(dep.ANSWER, 42)\n";

/// Serves the files in the folder `registry` beside the repository.
pub struct Registry {
    pub address: String,
    pub folder: PathBuf,
    requests: Arc<Mutex<usize>>,
}

impl Registry {
    pub fn start(world: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let registry =
            Self { address, folder: world.outside("registry"), requests: Arc::default() };
        fs::create_dir(&registry.folder).unwrap();
        let (folder, requests) = (registry.folder.clone(), Arc::clone(&registry.requests));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
                    continue;
                };
                *requests.lock().unwrap() += 1;
                let page = if path.ends_with('/') { "index.html" } else { "" };
                let body = fs::read(folder.join(format!("{}{page}", &path[1..])));
                let status = if body.is_ok() { "200 OK" } else { "404 Not Found" };
                let body = body.unwrap_or_default();
                let head = format!(
                    "HTTP/1.1 {status}\r\nContent-Type: text/html\r\nConnection: close\r\n\
                     Content-Length: {}\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        registry
    }

    /// Packs files with `packer`, which is given the archive's path.
    pub fn publish(&self, world: &World, archive: &str, packer: &str, files: &[(&str, &str)]) {
        let (work, archive) = (world.outside("packing"), self.folder.join(archive));
        for (path, text) in files {
            world.write(work.join(path), text);
        }
        fs::create_dir_all(archive.parent().unwrap()).unwrap();
        let (work, archive) = (work.display(), archive.display());
        world.sh(&format!("cd {work}; {packer} {archive} $(find * -type f); rm -r {work}"));
    }

    fn requests(&self) -> usize {
        *self.requests.lock().unwrap()
    }
}

const TAR: &str = "tar czf";
pub const ZIP: &str = "python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], \"w\") as archive: [archive.write(f) for f in sys.argv[2:]]'";

fn check(world: &World, args: &str) -> Ran {
    world.gainsay(&format!("check HEAD --install --format json {args}"))
}

/// Moves `dep` to each later release in turn, with nothing installed in the checkout.
#[track_caller]
pub fn only_the_breaking_release_blocks(world: &World, args: &str, ask_for: impl Fn(&str)) {
    ask_for("1.0.0");
    world.commit("Start");
    ask_for("1.1.0");
    world.commit("Update");
    assert_eq!(check(world, args).exits(0).json()["tests"]["passed"], 1);
    ask_for("1.2.0");
    world.commit("Update again");
    assert_eq!(check(world, args).exits(1).standings(), ["F1 P1 proven"]);
    assert_eq!(world.git("status --short --ignored"), "");
}

/// A Node project with no commit yet. Installing `dep` runs `script`.
fn node_project(script: &str) -> Option<(World, Registry)> {
    let path = env::var_os("PATH").unwrap_or_default();
    let tools = env::split_paths(&path).find(|folder| folder.join("npm").exists());
    has("npm", tools.is_some());
    let mut world = World::new();
    world.set("PATH", format!("{}:/usr/bin:/bin", tools?.display()));
    let registry = Registry::start(&world);
    let mut versions = json!({});
    for (version, answer) in RELEASES {
        let tarball = format!("dep-{version}.tgz");
        let manifest = json!({
            "name": "dep",
            "version": version,
            "scripts": {"postinstall": script},
            "dist": {"tarball": format!("{}/{tarball}", registry.address)},
        });
        let code = format!("module.exports = {answer};");
        let files = [("package/package.json", &*manifest.to_string()), ("package/index.js", &code)];
        registry.publish(&world, &tarball, TAR, &files);
        versions[version] = manifest;
    }
    world.write(
        registry.folder.join("dep"),
        json!({"name": "dep", "versions": versions}).to_string(),
    );
    let address = &registry.address;
    let settings = format!("registry={address}\n//elsewhere.example/:_authToken=hunter2\n");
    world.write(world.outside("home/.npmrc"), settings);
    world.write("test/a.js", NODE_TEST).write("package.json", manifest("^1.0.0", ""));
    Some((world, registry))
}

fn manifest(wanted: &str, postinstall: &str) -> String {
    let mut manifest = json!({"scripts": {"test": "node --test"}, "dependencies": {"dep": wanted}});
    if !postinstall.is_empty() {
        manifest["scripts"]["postinstall"] = postinstall.into();
    }
    manifest.to_string()
}

fn lock(world: &World, registry: &Registry, version: &str) {
    let resolved = format!("{}/dep-{version}.tgz", registry.address);
    let packages = json!({
        "": {"dependencies": {"dep": "^1.0.0"}},
        "node_modules/dep": {"version": version, "resolved": resolved, "hasInstallScript": true},
    });
    world.write(
        "package-lock.json",
        json!({"lockfileVersion": 3, "packages": packages}).to_string(),
    );
}

#[test]
#[ignore = "slow"]
fn npm_gives_each_side_its_locked_release_once() {
    let Some((world, registry)) = node_project("true") else { return };
    only_the_breaking_release_blocks(&world, "", |version| lock(&world, &registry, version));

    // The checkout's own install would pass.
    world.write("node_modules/dep/index.js", "module.exports = 42;");
    let requests = registry.requests();
    check(&world, "--fresh").exits(1);
    assert_eq!(registry.requests(), requests);
}

#[test]
#[ignore = "slow"]
fn manifest_with_no_lock_file_is_installed_from_the_users_registry() {
    let Some((world, _registry)) = node_project("true") else { return };
    only_the_breaking_release_blocks(&world, "--sandbox builtin", |version| {
        world.write("package.json", manifest(version, ""));
    });
}

#[test]
#[ignore = "slow"]
fn installer_gets_no_secret_and_no_source_and_tests_get_no_network() {
    let script = "(env; cat ~/.npmrc; ls ../..) > seen";
    let Some((mut world, registry)) = node_project(script) else { return };
    lock(&world, &registry, "1.0.0");
    world.commit("Start");
    let test = format!(
        "const assert = require('assert'), test = require('node:test');
         const seen = require('fs').readFileSync('node_modules/dep/seen', 'utf8');
         test('installer', () => assert.match(seen, /NO_PROXY=intranet/));
         test('secrets', () => assert.doesNotMatch(seen, /hunter2|notes.txt/));
         test('variables', () => assert.ok(process.env.PASSED && !process.env.NO_PROXY));
         test('network', () => assert.rejects(fetch('{}/dep')));",
        registry.address
    );
    world.write("test/b.js", test).write("notes.txt", "").commit("Look around");
    for (name, value) in [("NO_PROXY", "intranet"), ("NPM_TOKEN", "hunter2"), ("PASSED", "hunter2")]
    {
        world.set(name, value);
    }
    assert_eq!(check(&world, "--pass-env PASSED").exits(0).json()["tests"]["passed"], 5);
}

#[test]
#[ignore = "slow"]
fn what_a_head_does_to_its_install_reaches_no_other_side() {
    let Some((world, registry)) = node_project("true") else { return };
    lock(&world, &registry, "1.0.0");
    world.commit("Start");
    let patch = "echo 'module.exports = 0' > node_modules/dep/index.js";
    world.write("package.json", manifest("^1.0.0", patch)).commit("Patch it");
    assert_eq!(check(&world, "").exits(1).standings(), ["F1 P1 proven"]);

    world.git("reset --quiet --hard HEAD~");
    world.write("a.js", "exports.a = 1;\n").commit("Add");
    check(&world, "").exits(0);
    assert_eq!(world.sh("ls -d ../home/.cache/gainsay/workspaces/install-*").lines().count(), 1);
}

#[test]
#[ignore = "slow"]
fn failed_install_is_incomplete_and_is_tried_again() {
    let Some((world, registry)) = node_project("true") else { return };
    lock(&world, &registry, "1.0.0");
    world.commit("Start");
    lock(&world, &registry, "1.1.0");
    world.commit("Update");
    world.sh("mv ../registry/dep-1.1.0.tgz ..");
    let gaps = check(&world, "").exits(3).json()["gaps"].to_string();
    assert!(gaps.contains("install from `package-lock.json`") && gaps.contains("404"), "{gaps}");
    world.sh("mv ../dep-1.1.0.tgz ../registry");
    check(&world, "").exits(0);
}

#[test]
#[ignore = "slow"]
fn repository_cannot_ask_for_an_install() {
    let Some((world, registry)) = node_project("true") else { return };
    world.write("gainsay.toml", "install = true\n").commit("Start");
    world.write("a.js", "exports.a = 1;\n").commit("Add");
    world.gainsay("check HEAD").exits(3);
    assert_eq!(registry.requests(), 0);
}

fn python_project() -> Option<(World, Registry)> {
    let world = World::new();
    if !has("python3-venv", world.sh("python3 -c 'import ensurepip' && echo yes || :") == "yes") {
        return None;
    }
    let registry = Registry::start(&world);
    let mut page = String::new();
    for (version, answer) in RELEASES {
        let wheel = format!("dep-{version}-py3-none-any.whl");
        let record = |name| format!("dep-{version}.dist-info/{name}");
        let files = [
            ("dep.py", &*format!("ANSWER = {answer}\n")),
            (
                &record("METADATA"),
                &format!("Metadata-Version: 2.1\nName: dep\nVersion: {version}\n"),
            ),
            (&record("WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
            (&record("RECORD"), ""),
        ];
        registry.publish(&world, &format!("dep/{wheel}"), ZIP, &files);
        page += &format!("<a href=\"{wheel}\">{wheel}</a>");
    }
    world.write(registry.folder.join("dep/index.html"), page).write("test_a.py", PYTHON_TEST);
    let settings = format!("[global]\nindex-url = {}\n", registry.address);
    world.write(world.outside("home/.config/pip/pip.conf"), settings);
    Some((world, registry))
}

#[test]
#[ignore = "slow"]
fn pip_installs_lists_of_requirements_and_what_they_include() {
    let Some((world, _registry)) = python_project() else { return };
    world.write("requirements-dev.txt", "-r requirements/pins.txt\n");
    only_the_breaking_release_blocks(&world, "", |version| {
        world.write("requirements/pins.txt", format!("dep=={version}\n"));
    });
}

#[test]
#[ignore = "slow"]
fn pip_installs_the_test_group_of_a_pyproject() {
    let Some((world, _registry)) = python_project() else { return };
    only_the_breaking_release_blocks(&world, "", |version| {
        let groups = format!(
            "tests = [{{include-group = 'shared'}}]\nshared = ['dep=={version}']\ndocs = ['absent']"
        );
        world.write("pyproject.toml", format!("[dependency-groups]\n{groups}\n"));
    });
}

#[test]
#[ignore = "slow"]
fn cargo_fetches_from_the_users_mirror() {
    let mut world = World::new();
    let tools = Path::new(env!("CARGO")).parent().unwrap();
    world.set("PATH", format!("{}:/usr/bin:/bin", tools.display()));
    let registry = Registry::start(&world);
    let mut index = String::new();
    for (version, answer) in RELEASES {
        let manifest = format!("[package]\nname = 'dep'\nversion = '{version}'\n");
        let files = [
            (&*format!("dep-{version}/Cargo.toml"), &*manifest),
            (&format!("dep-{version}/src/lib.rs"), &format!("pub const ANSWER: u32 = {answer};")),
        ];
        let archive = format!("dep/{version}/download");
        registry.publish(&world, &archive, TAR, &files);
        let sum = &world.sh(&format!("sha256sum ../registry/{archive}"))[..64];
        let entry =
            json!({"name": "dep", "vers": version, "deps": [], "features": {}, "cksum": sum});
        index += &format!("{entry}\n");
    }
    let address = &registry.address;
    world.write(registry.folder.join("3/d/dep"), index);
    world.write(registry.folder.join("config.json"), json!({"dl": address}).to_string());
    let mirror = format!("source.mirror.registry = 'sparse+{address}/'");
    let settings = format!("source.crates-io.replace-with = 'mirror'\n{mirror}\n");
    world.write(world.outside("home/.cargo/config.toml"), settings);
    world.write("src/lib.rs", "#[test]\nfn answer() {\n    assert_eq!(dep::ANSWER, 42);\n}\n");
    only_the_breaking_release_blocks(&world, "", |version| {
        let package = "[package]\nname = 'a'\nversion = '1.0.0'\nedition = '2021'\n";
        world.write("Cargo.toml", format!("{package}[dependencies]\ndep = '={version}'\n"));
    });
}

#[test]
#[ignore = "slow"]
fn go_downloads_from_the_users_proxy() {
    if !has_program("go") {
        return;
    }
    let mut world = World::new();
    let registry = Registry::start(&world);
    world.set("GOPROXY", &registry.address);
    world.set("GOSUMDB", "off");
    let module = "module example.com/dep\n";
    for (version, answer) in RELEASES {
        let release = format!("example.com/dep/@v/v{version}");
        let code = format!("package dep\n\nconst Answer = {answer}\n");
        let file = |name| format!("example.com/dep@v{version}/{name}");
        let files = [(&*file("go.mod"), module), (&file("dep.go"), &code)];
        registry.publish(&world, &format!("{release}.zip"), ZIP, &files);
        let facts = json!({"Version": format!("v{version}")}).to_string();
        world.write(registry.folder.join(format!("{release}.mod")), module);
        world.write(registry.folder.join(format!("{release}.info")), facts);
    }
    let test = "package a\n\nimport (\n\t\"example.com/dep\"\n\t\"testing\"\n)\n\n\
        func TestAnswer(t *testing.T) {\n\tif dep.Answer != 42 {\n\t\tt.Fatal(dep.Answer)\n\t}\n}\n";
    world.write("a_test.go", test);
    only_the_breaking_release_blocks(&world, "", |version| {
        let manifest = format!("module a\n\ngo 1.19\n\nrequire example.com/dep v{version}\n");
        world.write("go.mod", manifest);
        world.sh("GOMODCACHE=$TMPDIR/modules go mod tidy -modcacherw; rm -r $TMPDIR/modules");
    });
}
