//! `http`, against servers on the loopback interface.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::delivered;
use crate::models::mock::{Mock, Response};
use crate::world::has_program;

fn reply(status: u16, header: (&'static str, &str)) -> Response {
    Response { status, headers: vec![(header.0, header.1.to_owned())], body: "Welcome".to_owned() }
}

#[test]
#[ignore = "slow"]
fn only_allowed_hosts_are_asked_and_no_redirect_is_followed() {
    let visits = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&visits);
    let other = Mock::new(move |_| {
        reply(200, ("x-visit", &counter.fetch_add(1, Ordering::SeqCst).to_string()))
    });
    let away = format!("{}/new", other.url);
    let target = away.clone();
    let site = Mock::new(move |request| match &*request.path {
        "/page" | "/app/page" => reply(200, ("x-build", "7")),
        "/old" => reply(301, ("location", &target)),
        path if path.starts_with("/app/") => reply(200, ("x-build", "7")),
        path if path.starts_with("/locked/") => reply(302, ("location", "/login")),
        _ => reply(404, ("x-build", "7")),
    });
    let url = &site.url;
    let links = format!("[a]({url}/page), and {url}/gone.\n");
    let world = delivered(&[], &[("links.md", &links), ("none.md", "")]);
    let get = |path: &str, rest: &str| format!("kind = 'http', url = '{url}{path}'{rest}");
    let elsewhere = format!("kind = 'http', url = '{away}'");
    let listener = if has_program("lsof") {
        format!("(process {})", std::process::id())
    } else {
        String::new()
    };
    let cases = [
        (&*get("/page", ", header = 'X-Build: 7', expect = 'Welcome'"), "met", &*listener),
        (&get("/page", ", header = 'X-Build: 8'"), "not-met", "without the header"),
        (&get("/old", ""), "not-met", &format!("301 to {away}, not 2xx")),
        (&get("/old", &format!(", location = '{away}'")), "met", "301"),
        (&get("/gone", ", status = 404"), "met", "404"),
        (&get("/app/page", ""), "void", "cannot exist, and answers 200"),
        (&get("/locked/page", ", location = '/login'"), "void", "cannot exist, and answers 302"),
        ("kind = 'http', file = 'links.md'", "not-met", "/gone answers 404, not 2xx; 1 of 2"),
        ("kind = 'http', file = 'none.md'", "void", "0 addresses"),
        (&elsewhere, "blocked", "--allow-host"),
    ];
    world.finds(&format!("--allow-host {}", &url["http://".len()..]), &cases).exits(1);
    world.finds("", &[(&elsewhere, "blocked", "--allow-host")]).exits(3);
    assert_eq!(visits.load(Ordering::SeqCst), 0);
}
