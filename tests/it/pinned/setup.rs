//! Help, and the commands that set the tool up.

use crate::screen::Screen;
use crate::world::World;

#[test]
fn help() {
    let (world, mut screen) = (World::without_git(), Screen::default());
    let overview = screen.run(&world, "--help").text;
    screen.run(&world, "--version");
    let (commands, _) = overview.split_once("Options:").unwrap();
    for line in commands.lines().filter(|line| line.starts_with("  ")) {
        let command = line.split_whitespace().next().unwrap();
        screen.run(&world, &format!("help {command}"));
    }
    screen.pin(&world, "setup-help");
}

#[test]
#[cfg(unix)]
fn install_and_uninstall() {
    let (world, mut screen) = (World::new(), Screen::default());
    world.write("../claude/settings.json", "{\n  \"model\": \"opus\"\n}\n");
    screen.both(&world, "install --dry-run");
    screen.run(&world, "install");
    screen.both(&world, "install");
    screen.both(&world, "uninstall --dry-run");
    screen.run(&world, "uninstall");
    screen.both(&world, "uninstall");
    screen.pin(&world, "setup-install");
}

#[test]
#[cfg(unix)]
fn doctor() {
    let (world, mut screen) = (World::new(), Screen::default());
    screen.both(&world, "doctor");
    world.program("claude", "echo '2.1.358 (Claude Code)'");
    world.run(&["install"]).ok();
    let chat = crate::chat::Chat::new(&world, "one");
    chat.start("startup");
    super::work(&chat);
    screen.both(&chat.world, "doctor");
    screen.pin(&world, "setup-doctor");
}
