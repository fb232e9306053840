//! The only door to the environment, and the folders that it names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use directories::ProjectDirs;

/// An empty variable counts as unset.
pub fn var(name: &str) -> Option<String> {
    path(name).map(|value| value.to_string_lossy().into_owned())
}

#[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// On Windows this goes by `USERPROFILE`, as the hosts do.
pub fn home() -> Option<PathBuf> {
    std::env::home_dir()
}

pub fn state_dir() -> Result<PathBuf> {
    let default = || {
        ProjectDirs::from("", "", "handoff")
            .map(|dirs| dirs.state_dir().unwrap_or(dirs.data_local_dir()).to_owned())
    };
    let dir = path("HANDOFF_STATE_DIR")
        .or_else(default)
        .context("found no home folder; set HANDOFF_STATE_DIR")?;
    Ok(std::path::absolute(dir)?)
}

/// Where a copy of the binary goes. No rule of Codex's matches a program with a space in its path, as macOS's
/// "Application Support" would give it, so such a folder is passed over.
pub fn data_dir() -> Result<PathBuf> {
    if cfg!(windows)
        && let Some(folder) = path("LOCALAPPDATA")
    {
        return Ok(folder.join("handoff").join("data"));
    }
    let dirs = ProjectDirs::from("", "", "handoff").context("found no home folder; set HOME")?;
    let usual = dirs.data_local_dir();
    Ok(match home() {
        Some(home) if usual.to_string_lossy().contains(' ') => home.join(".local/share/handoff"),
        _ => usual.to_owned(),
    })
}

pub fn config_file() -> Option<PathBuf> {
    let default = || ProjectDirs::from("", "", "handoff").map(|dirs| dirs.config_dir().to_owned());
    Some(
        path("HANDOFF_CONFIG_DIR")
            .or_else(default)?
            .join("config.toml"),
    )
}

/// Searches PATH, except for its relative entries: those would find a program in the project.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) {
        &[".exe", ".cmd", ""]
    } else {
        &[""]
    };
    if Path::new(name).is_absolute() {
        return Some(name.into());
    }
    for folder in std::env::split_paths(&path("PATH")?) {
        for ending in endings {
            let candidate = folder.join(format!("{name}{ending}"));
            if folder.is_absolute() && is_program(&candidate) {
                return Some(candidate);
            }
        }
    }
    None
}

pub fn is_program(path: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_err() {
        return false;
    }
    path.is_file()
}

/// Stands in for the lookup of a user, by which libraries find the home folder when `HOME` is not set. A static
/// glibc would load the system's name service modules, which may not match it.
#[cfg(all(target_os = "linux", target_feature = "crt-static"))]
#[unsafe(no_mangle)]
unsafe extern "C" fn getpwuid_r(
    _: libc::uid_t,
    _: *mut libc::passwd,
    _: *mut libc::c_char,
    _: libc::size_t,
    found: *mut *mut libc::passwd,
) -> libc::c_int {
    // SAFETY: the C function's contract has the caller pass a place for the result.
    unsafe { found.write(std::ptr::null_mut()) };
    libc::ENOENT
}
