//! The list of results that `doctor` builds up.

use serde::Serialize;

use crate::host::Host;
use crate::host::setup::Fault;

#[derive(Serialize)]
pub struct Check {
    /// `None` for a check that holds for any host.
    pub host: Option<Host>,
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Default)]
pub struct Checks(pub Vec<Check>);

impl Checks {
    pub fn pass(&mut self, name: &'static str, detail: impl Into<String>) {
        self.0.push(Check {
            host: None,
            name,
            ok: true,
            detail: detail.into(),
            fix: None,
        });
    }

    pub fn fail(&mut self, name: &'static str, fault: Fault) {
        self.0.push(Check {
            host: None,
            name,
            ok: false,
            detail: fault.detail,
            fix: Some(fault.fix),
        });
    }

    /// One failed check for each fault, or else one that passed.
    pub fn add(&mut self, name: &'static str, faults: Vec<Fault>, if_none: impl Into<String>) {
        if faults.is_empty() {
            self.pass(name, if_none);
        }
        for fault in faults {
            self.fail(name, fault);
        }
    }
}
