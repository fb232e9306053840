//! The path by which the hooks run this program.

use anyhow::{Context, Result};

/// The running binary, as it is registered.
pub fn path() -> Result<String> {
    let path = std::env::current_exe().context("cannot tell where this binary is")?;
    let path = dunce::simplified(&path)
        .to_str()
        .context("this binary's path is not Unicode; move it")?;
    if cfg!(windows) {
        return Ok(path.replace('\\', "/"));
    }
    Ok(path.to_owned())
}
