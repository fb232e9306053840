//! Tells whether a process still runs. A pid alone is not enough, as pids are reused.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pid: u32,
    /// In the system's own unit. `None` if it could not be read.
    started: Option<u64>,
    /// On Linux, the boot and the pid namespace in which `pid` means something.
    realm: Option<(String, String)>,
}

enum Probe {
    Running(u64),
    Gone,
    Unknown,
}

impl Process {
    pub fn identify(pid: u32) -> Self {
        let started = if let Probe::Running(started) = probe(pid) {
            Some(started)
        } else {
            None
        };
        Self {
            pid,
            started,
            realm: realm(),
        }
    }

    pub fn has_pid(&self, pid: u32) -> bool {
        self.pid == pid
    }

    /// False when in doubt: from a sandbox or another container, the process cannot be seen.
    pub fn is_gone(&self) -> bool {
        match (&self.realm, realm()) {
            (Some(then), Some(now)) if then.0 != now.0 => true,
            (then, now) if *then != now => false,
            _ => match probe(self.pid) {
                Probe::Running(started) => self.started != Some(started),
                Probe::Gone => true,
                Probe::Unknown => false,
            },
        }
    }
}

fn realm() -> Option<(String, String)> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some((
        boot.trim().to_owned(),
        std::fs::read_link("/proc/self/ns/pid")
            .ok()?
            .to_string_lossy()
            .into_owned(),
    ))
}

#[cfg(not(any(target_os = "macos", windows)))]
fn probe(pid: u32) -> Probe {
    let Ok(stat) = std::fs::read_to_string(format!("/proc/{pid}/stat")) else {
        return if std::path::Path::new("/proc/self/stat").exists() {
            Probe::Gone
        } else {
            Probe::Unknown
        };
    };
    // The name comes in brackets and may hold anything. After it come the state and, 19 fields on, the start.
    let mut fields = stat
        .rsplit_once(')')
        .map_or("", |(_, rest)| rest)
        .split_whitespace();
    match (
        fields.next(),
        fields.nth(18).and_then(|ticks| ticks.parse().ok()),
    ) {
        (Some("Z" | "X"), _) => Probe::Gone,
        (_, started) => started.map_or(Probe::Unknown, Probe::Running),
    }
}

#[cfg(target_os = "macos")]
fn probe(pid: u32) -> Probe {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: all zeroes is a valid `proc_bsdinfo`, and the call writes at most `size` bytes into it.
    let (info, written) = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let written = libc::proc_pidinfo(
            pid.cast_signed(),
            libc::PROC_PIDTBSDINFO,
            0,
            (&raw mut info).cast(),
            size,
        );
        (info, written)
    };
    match std::io::Error::last_os_error().raw_os_error() {
        _ if written == size && info.pbi_status == libc::SZOMB => Probe::Gone,
        _ if written == size => {
            Probe::Running(info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec)
        }
        Some(libc::ESRCH) => Probe::Gone,
        _ => Probe::Unknown,
    }
}

#[cfg(windows)]
fn probe(pid: u32) -> Probe {
    use windows_sys::Win32::Foundation::{
        CloseHandle, ERROR_INVALID_PARAMETER, FILETIME, GetLastError, STILL_ACTIVE,
    };
    use windows_sys::Win32::System::Threading::{
        GetExitCodeProcess, GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
    };

    let [mut created, mut exited, mut kernel, mut user] = [FILETIME {
        dwLowDateTime: 0,
        dwHighDateTime: 0,
    }; 4];
    let mut code = 0;
    // SAFETY: the handle is checked before use and closed once, and every pointer is to a live local.
    let is_known = unsafe {
        let handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
        if handle.is_null() {
            return if GetLastError() == ERROR_INVALID_PARAMETER {
                Probe::Gone
            } else {
                Probe::Unknown
            };
        }
        let is_known = GetProcessTimes(handle, &mut created, &mut exited, &mut kernel, &mut user)
            != 0
            && GetExitCodeProcess(handle, &mut code) != 0;
        CloseHandle(handle);
        is_known
    };
    match (is_known, code == STILL_ACTIVE.cast_unsigned()) {
        (false, _) => Probe::Unknown,
        (true, false) => Probe::Gone,
        (true, true) => Probe::Running(
            u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_pid_is_another_process() {
        let us = Process::identify(std::process::id());
        assert!(!us.is_gone());
        assert!(
            Process {
                started: us.started.map(|started| started + 1),
                ..us
            }
            .is_gone()
        );
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn another_namespace_cannot_be_judged_and_another_boot_is_over() {
        let (boot, namespace) = realm().unwrap();
        let absent = |realm| Process {
            pid: u32::MAX,
            started: Some(1),
            realm: Some(realm),
        };
        assert!(!absent((boot, "pid:[1]".into())).is_gone());
        assert!(
            Process {
                realm: Some(("earlier".into(), namespace)),
                ..Process::identify(std::process::id())
            }
            .is_gone()
        );
    }
}
