//! `--host`, for the commands that set a host up.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::host::Host;

#[derive(clap::Args)]
pub struct HostFlag {
    /// The agent
    #[arg(long, default_value = Host::default().setup().program, value_parser = parser())]
    pub host: Host,
}

fn parser() -> impl TypedValueParser<Value = Host> {
    let names = Host::ALL.map(|host| host.setup().program);
    PossibleValuesParser::new(names).try_map(|name| {
        let mut hosts = Host::ALL.into_iter();
        hosts
            .find(|host| host.setup().program == name)
            .ok_or("no such host")
    })
}
