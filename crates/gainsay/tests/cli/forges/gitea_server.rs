//! A real Gitea on the loopback interface, for the length of one test.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::installed;
use crate::world::{World, eventually, text};

const PASSWORD: &str = "for-this-test-0nly";

pub struct Gitea {
    /// With its sub-path.
    pub url: String,
    host: String,
    sub_path: &'static str,
    program: PathBuf,
    home: World,
    server: Option<Child>,
}

impl Gitea {
    pub fn start(sub_path: &'static str) -> Option<Self> {
        let (program, home) = (installed("programs/bin/gitea")?, World::without_git());
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (host, user) = (format!("127.0.0.1:{port}"), home.sh("id -un"));
        let url = format!("http://{host}{sub_path}");
        let settings = format!(
            "RUN_USER = {user}\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\n\
             LOCAL_ROOT_URL = {url}/\nUSE_SUB_URL_PATH = {}\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 30000\n\
             [security]\nINSTALL_LOCK = true\n[api]\nMAX_RESPONSE_ITEMS = 3\n\
             [cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n",
            !sub_path.is_empty(),
        );
        home.write("app.ini", settings);
        let mut gitea = Self { url, host, sub_path, program, home, server: None };
        gitea.run("migrate");
        let mut web = gitea.command("web");
        gitea.server = Some(web.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually(|| TcpStream::connect(&gitea.host).is_ok());
        Some(gitea)
    }

    /// Makes an account, and returns a token that may do all that it may.
    pub fn user(&self, name: &str) -> String {
        self.run(&format!(
            "admin user create --username {name} --password {PASSWORD} --email {name}@example.com \
             --must-change-password=false"
        ));
        self.token(name, "all")
    }

    pub fn token(&self, name: &str, scopes: &str) -> String {
        let made = self.run(&format!(
            "admin user generate-access-token --raw --username {name} --token-name {scopes} \
             --scopes {scopes}"
        ));
        made.lines().last().unwrap().to_owned()
    }

    /// An address of a repository with which git can push.
    pub fn remote(&self, name: &str, repository: &str) -> String {
        format!("http://{name}:{PASSWORD}@{}{}/{repository}.git", self.host, self.sub_path)
    }

    /// `request` is a method and a path.
    pub fn api(&self, token: &str, request: &str, body: Value) -> Value {
        let (method, path) = request.split_once(' ').unwrap();
        let body = if method == "GET" { String::new() } else { body.to_string() };
        let Self { host, sub_path, .. } = self;
        let mut stream = TcpStream::connect(host).unwrap();
        let head = format!(
            "{method} {sub_path}/api/v1/{path} HTTP/1.0\r\nhost: {host}\r\n\
             authorization: token {token}\r\ncontent-type: application/json\r\ncontent-length: {}",
            body.len()
        );
        write!(stream, "{head}\r\n\r\n{body}").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert!(response[9..].starts_with('2'), "{request}: {response}");
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap_or_default()
    }

    pub fn list(&self, token: &str, path: &str) -> Vec<Value> {
        self.api(token, &format!("GET {path}"), json!({})).as_array().cloned().unwrap_or_default()
    }

    /// The comments of the conversation of the pull request in `own/shop`.
    pub fn conversation(&self, token: &str, number: u32) -> Vec<String> {
        let comments = self.list(token, &format!("repos/own/shop/issues/{number}/comments"));
        comments.iter().map(|comment| text(&comment["body"]).to_owned()).collect()
    }

    pub fn on_lines(&self, token: &str, number: u32) -> Vec<Value> {
        let reviews = format!("repos/own/shop/pulls/{number}/reviews");
        let pages = (1..).map(|page| self.list(token, &format!("{reviews}?page={page}")));
        let all = pages.take_while(|page| !page.is_empty()).flatten();
        all.flat_map(|it| self.list(token, &format!("{reviews}/{}/comments", it["id"]))).collect()
    }

    fn command(&self, args: &str) -> Command {
        let mut command = self.home.command(self.program.to_str().unwrap());
        command.arg("--work-path").arg(&self.home.current);
        command.arg("--config").arg(self.home.current.join("app.ini"));
        command.args(args.split_whitespace());
        command
    }

    fn run(&self, args: &str) -> String {
        let output = self.command(args).output().unwrap();
        let [said, complaint] = [output.stdout, output.stderr].map(String::from_utf8);
        assert!(output.status.success(), "gitea {args}: {said:?} {complaint:?}");
        said.unwrap()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            let _ = server.kill();
            let _ = server.wait();
        }
    }
}
