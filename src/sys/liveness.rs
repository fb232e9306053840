//! Tells whether a process still runs. A pid alone is not enough, as pids are reused.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pid: u32,
    /// In the system's own unit. `None` if it could not be read.
    started: Option<u64>,
    /// On Linux, the boot and the pid namespace in which `pid` means something.
    realm: Option<Realm>,
    /// A home can be shared between machines.
    machine: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Realm {
    boot: String,
    namespace: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Liveness {
    Running,
    Gone,
    /// It cannot be seen from here: it is on another machine, in another container or outside our sandbox.
    Unknown,
}

enum Probe {
    Running(u64),
    Gone,
    Unknown,
}

impl Process {
    pub fn identify(pid: u32) -> Self {
        let started = match probe(pid) {
            Probe::Running(started) => Some(started),
            Probe::Gone | Probe::Unknown => None,
        };
        Self {
            pid,
            started,
            realm: realm(),
            machine: machine(),
        }
    }

    pub fn has_pid(&self, pid: u32) -> bool {
        self.pid == pid
    }

    /// Whether the two are one process. The machine is left out, as stored processes may lack it.
    pub fn is_same(&self, other: &Process) -> bool {
        self.pid == other.pid && self.started == other.started && self.realm == other.realm
    }

    pub fn liveness(&self) -> Liveness {
        let is_elsewhere = || self.machine.is_some() && self.machine != machine();
        match (&self.realm, realm()) {
            (Some(then), Some(now)) if *then == now => {}
            (Some(then), Some(now)) if then.boot != now.boot && !is_elsewhere() => {
                return Liveness::Gone;
            }
            (None, None) if !is_elsewhere() => {}
            _ => return Liveness::Unknown,
        }
        match probe(self.pid) {
            Probe::Running(started) if self.started == Some(started) => Liveness::Running,
            Probe::Running(_) | Probe::Gone => Liveness::Gone,
            Probe::Unknown => Liveness::Unknown,
        }
    }
}

fn realm() -> Option<Realm> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
    Some(Realm {
        boot: boot.trim().to_owned(),
        namespace: namespace.to_string_lossy().into_owned(),
    })
}

#[cfg(not(any(target_os = "macos", windows)))]
fn machine() -> Option<String> {
    // Machines made from one image can share their id, and unrelated ones their name.
    let id = std::fs::read_to_string("/etc/machine-id").unwrap_or_default();
    let name = std::fs::read_to_string("/proc/sys/kernel/hostname").ok()?;
    Some(crate::text::hash(id + &name))
}

#[cfg(target_os = "macos")]
fn machine() -> Option<String> {
    let mut id = [0u8; 16];
    let patience = libc::timespec {
        tv_sec: 1,
        tv_nsec: 0,
    };
    // SAFETY: the call writes 16 bytes into `id`, and only reads `patience`.
    let status = unsafe { libc::gethostuuid(id.as_mut_ptr(), &patience) };
    (status == 0).then(|| crate::text::hash(id))
}

#[cfg(windows)]
fn machine() -> Option<String> {
    super::env::var("COMPUTERNAME").map(crate::text::hash)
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
    /// # Safety
    /// `T` is the C struct that `flavor` fills, for which all zeroes is a valid value.
    unsafe fn info<T>(pid: u32, flavor: i32) -> std::io::Result<T> {
        let size = size_of::<T>() as i32;
        // SAFETY: the call writes at most `size` bytes into `info`.
        unsafe {
            let mut info: T = std::mem::zeroed();
            if libc::proc_pidinfo(pid.cast_signed(), flavor, 0, (&raw mut info).cast(), size)
                == size
            {
                return Ok(info);
            }
        }
        Err(std::io::Error::last_os_error())
    }

    // The full answer is refused for another user's process, and the short one is not. Such a process has only
    // inherited the pid.
    // SAFETY: the struct is that of the flavor, and `getuid` cannot fail.
    let is_anothers = || unsafe {
        info::<libc::proc_bsdshortinfo>(pid, libc::PROC_PIDT_SHORTBSDINFO)
            .is_ok_and(|short| short.pbsi_uid != libc::getuid())
    };
    // SAFETY: the struct is that of the flavor.
    match unsafe { info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO) } {
        Ok(full) if full.pbi_status == libc::SZOMB => Probe::Gone,
        Ok(full) => Probe::Running(full.pbi_start_tvsec * 1_000_000 + full.pbi_start_tvusec),
        Err(error) if error.raw_os_error() == Some(libc::ESRCH) || is_anothers() => Probe::Gone,
        Err(_) => Probe::Unknown,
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
        let mut us = Process::identify(std::process::id());
        assert_eq!(us.liveness(), Liveness::Running);
        us.started = us.started.map(|started| started + 1);
        assert_eq!(us.liveness(), Liveness::Gone);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_reboot_ends_a_process_and_another_container_or_machine_hides_it() {
        let changed = |change: fn(&mut Realm, &mut Option<String>)| {
            let mut us = Process::identify(std::process::id());
            change(us.realm.as_mut().unwrap(), &mut us.machine);
            us.liveness()
        };
        assert_eq!(changed(|realm, _| realm.boot.push('x')), Liveness::Gone);
        assert_eq!(
            changed(|realm, _| realm.namespace.push('x')),
            Liveness::Unknown
        );
        let elsewhere = changed(|realm, machine| {
            realm.boot.push('x');
            *machine = Some("another".into());
        });
        assert_eq!(elsewhere, Liveness::Unknown);
    }
}
