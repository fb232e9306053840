//! `--host`, for the commands that set a host up.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::host::Host;

pub fn parser() -> impl TypedValueParser<Value = Host> {
    let keys = PossibleValuesParser::new(Host::ALL.map(Host::key));
    keys.try_map(|key| Host::from_key(&key).ok_or("no such host"))
}
