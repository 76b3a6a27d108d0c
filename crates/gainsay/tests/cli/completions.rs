//! `gainsay completions`.

use crate::world::{World, finish, has_program};

#[test]
fn bash_completes_commands_flags_and_values() {
    if !has_program("bash") {
        return;
    }
    let world = World::without_git();
    let script = world.gainsay("completions bash").exits(0).stdout;
    let complete = |line: &str| {
        let ask = format!(
            r#"COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _gainsay gainsay "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo -n "${{COMPREPLY[@]}}""#
        );
        finish(&mut world.command("bash"), format!("{script}\n{ask}").as_bytes()).stdout
    };
    assert_eq!(complete("gainsay rev"), "review");
    assert_eq!(complete("gainsay review --unc"), "--uncommitted");
    assert_eq!(complete("gainsay review --depth q"), "quick");
    assert_eq!(complete("gainsay skill install --for co"), "codex");
}
