//! What a Mac does differently, as far as any Unix can imitate it.

use std::fs;

use crate::chat::Chat;
use crate::world::{BINARY, DRAFT, Out, Text, World, feed};

#[test]
fn a_copy_of_the_binary_avoids_a_data_folder_with_a_space() {
    let world = World::without_git();
    let home = world.home.with_file_name("plain");
    let from_npx = home.join(".npm/_npx/1/node_modules/.bin/handoff");
    world.copy_program(BINARY.as_ref(), &from_npx);
    let world = world
        .with("HOME", &home)
        .with("XDG_DATA_HOME", home.join("Library/Application Support"));
    let install = ["install", "--host", "codex"];
    Out::of(feed(world.command(&from_npx).args(install), "")).ok();
    let copy = home.join(".local/share/handoff/bin/handoff");
    let hooks = world.read(home.join(".codex/hooks.json"));
    hooks.has(&[&format!("\"{} hook codex\"", copy.display())]);
    assert!(copy.is_file());
}

#[test]
fn doctor_fails_a_path_that_no_rule_matches_even_under_npx() {
    let world = World::without_git();
    let from_npx = world.home.join(".npm/_npx/1/node_modules/.bin/handoff");
    world.copy_program(BINARY.as_ref(), &from_npx);
    let run = |command: &str, path: &str| {
        let world = world.with("PATH", world.home.join(path));
        let arguments = [command, "--host", "codex"];
        Out::of(feed(world.command(&from_npx).args(arguments), ""))
    };
    let npx = ".npm/_npx/1/node_modules/.bin";
    run("install", npx).exits(0).has(&["needs quotes"]);
    let fault = ["FAIL  permission rules", "needs quotes"];
    run("doctor", npx).text.has(&fault);
    let mended = run("doctor", ".local/share/handoff/bin").text;
    mended.has(&["ok  permission rules"]);
}

#[test]
fn sessions_are_found_in_a_folder_whose_accent_is_spelled_either_way() {
    let (composed, apart) = ("caf\u{e9}", "cafe\u{301}");
    for (on_disk, for_host) in [(apart, composed), (apart, apart), (composed, composed)] {
        let world = World::without_git().at(on_disk);
        fs::create_dir(&world.project).unwrap();
        // On APFS both spellings already name one folder.
        let as_host_sees = world.at(for_host);
        if !as_host_sees.project.exists() {
            std::os::unix::fs::symlink(&world.project, &as_host_sees.project).unwrap();
        }
        let chat = Chat::new(&as_host_sees, "s");
        chat.say("Keep the old URLs.").answer("ok");
        let recovered = world.run(&["recover"]).ok().text;
        recovered.has(&["Keep the old URLs."]);
    }
}

/// Apple's `git` is a stub until the developer tools are installed: it opens a dialog, and fails.
fn stub_git(world: &World) {
    world.program("git", "echo \"$*\" >> \"$HOME/dialogs\"; exit 1");
}

#[test]
fn git_is_never_started_outside_a_repository() {
    let world = World::without_git();
    stub_git(&world);
    world.run(&["install"]).ok();
    let chat = Chat::new(&world, "s");
    chat.turn("Go on.");
    chat.save(DRAFT);
    for command in ["status", "draft", "list", "resume", "check", "doctor"] {
        world.run(&[command]).exits(0);
    }
    let dialogs = fs::read_to_string(world.home.join("dialogs"));
    assert_eq!(dialogs.unwrap_or_default(), "");
}

#[test]
fn a_git_that_fails_costs_only_the_comparison() {
    let world = World::new();
    world.save(&[], DRAFT);
    stub_git(&world);
    let mut screen = crate::screen::Screen::default();
    screen.run(&world, "check");
    screen.run(&world, "resume").exits(0);
    screen.pipe(&world, &["save"], DRAFT).exits(0);
    let diagnosis = world.run(&["doctor"]).exits(1);
    diagnosis.has(&["FAIL  git", "install git"]);
    screen.pin(&world, "macos-failing-git");
}

/// Saves in a process where every sync ends in this error.
#[cfg(target_os = "linux")]
fn save_with_failing_sync(world: &World, error: i32) -> Out {
    use std::os::unix::process::CommandExt;

    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};

    let step = |code: u32, skip_if_unequal: u8, k: u32| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_unequal,
        k,
    };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 1, libc::SYS_fsync as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | error.cast_unsigned()),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let mut command = world.command(BINARY);
    // SAFETY: between fork and exec, this makes two system calls on memory that it owns.
    unsafe {
        command.pre_exec(move || {
            let program = libc::sock_fprog {
                len: filter.len() as u16,
                filter: filter.as_mut_ptr(),
            };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            match libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        });
    }
    Out::of(feed(command.arg("save"), DRAFT))
}

#[test]
#[cfg(target_os = "linux")]
fn a_volume_without_sync_takes_a_save_and_a_failing_disk_does_not() {
    let world = World::new();
    let refused = save_with_failing_sync(&world, libc::EIO).exits(2);
    refused.has(&["cannot write", "Input/output error"]);
    assert!(!world.has("HANDOFF.md"));
    for error in [libc::ENOTSUP, libc::EINVAL] {
        let world = World::new();
        save_with_failing_sync(&world, error).ok();
        world.read("HANDOFF.md").has(&["Fix test_burst"]);
    }
}
