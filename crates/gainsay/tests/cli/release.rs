//! A release on the disk, and the script that installs from one.

use crate::world::{World, finish, has_program};

/// The root of gainsay's own repository.
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Makes a release of this version below `repository`, and returns its address.
///
/// Its program is the built one. It notes in `../started` each command, and whether it had a key.
pub fn publish(world: &World, repository: &str) -> String {
    let version = env!("CARGO_PKG_VERSION");
    let folder = world.outside(&format!("{repository}/releases/download/v{version}"));
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    let name = format!("gainsay-v{version}-{}-{system}", std::env::consts::ARCH);
    let program = format!(
        "#!/bin/sh\necho \"$1${{ANTHROPIC_API_KEY:+ with the key}}\" >>'{}'\nexec '{}' \"$@\"\n",
        world.outside("started").display(),
        env!("CARGO_BIN_EXE_gainsay"),
    );
    world.write(folder.join(&name).join("gainsay"), program);
    world.sh(&format!(
        "cd '{}'; chmod +x {name}/gainsay; tar -czf {name}.tar.gz {name}; rm -r {name}
        shasum -a 256 {name}.tar.gz >SHA256SUMS",
        folder.display()
    ));
    format!("file://{}", folder.display())
}

pub fn can_be_installed() -> bool {
    has_program("curl") && has_program("shasum")
}

#[test]
fn archive_is_installed_only_with_the_right_sum() {
    if !can_be_installed() {
        return;
    }
    let world = World::without_git();
    let release = publish(&world, "gainsay");
    let folder = release.strip_prefix("file://").unwrap();
    let script = format!("{SOURCES}/ci/install.sh");
    let install = |to: &str| finish(world.command("sh").args([&script, &release]).arg(to), b"");

    install("my programs").exits(0);
    assert!(world.sh("'my programs/gainsay' --version").starts_with("gainsay "));
    world.sh(&format!("for file in '{folder}'/*.gz; do echo >>\"$file\"; done"));
    install("other").refuses("does not have the sum");
    world.write(format!("{folder}/SHA256SUMS"), "<html>Sign in</html>");
    install("other").refuses("has no archive for");
    world.sh(&format!("rm '{folder}/SHA256SUMS'"));
    install("other").refuses("cannot download SHA256SUMS");
    assert_eq!(world.sh("ls other 'my programs'"), "my programs:\ngainsay\n\nother:");
}
