//! Links the binary at a fixed address on Linux. Relocating the tables of Markdown entities and Unicode
//! cases would otherwise be paid for at every start, by every hook.

#[expect(
    clippy::disallowed_methods,
    reason = "Cargo describes the target through variables"
)]
fn main() {
    let target = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
