//! `devices`: this machine's devices, or why it has none.

use crate::failure::Failure;
use crate::machine::Machine;
use crate::output::{say, table};
use clkernel_build::workers::LocalDevice;

pub fn run() -> Result<(), Failure> {
    let machine = Machine::find()?.require()?;
    machine.absences.iter().for_each(|absence| eprintln!("note: {absence}"));
    for LocalDevice { identity, .. } in machine.devices {
        say(identity.to_string())?;
        let identity = std::sync::Arc::unwrap_or_clone(identity);
        let kinds = [("CPU", identity.is_cpu()), ("GPU", identity.is_gpu())];
        let kinds: Vec<&str> =
            kinds.into_iter().filter_map(|(kind, is)| is.then_some(kind)).collect();
        let rows = [
            ("platform", format!("{}, by {}", identity.platform, identity.vendor)),
            ("platform version", identity.platform_version),
            ("device version", identity.device_version),
            ("driver version", identity.driver_version),
            ("type", format!("{} {}-bit", kinds.join(" "), identity.address_bits)),
            ("architecture", identity.architecture),
            ("takes", identity.il_versions),
            ("instruction set", identity.host),
            ("features", identity.features.to_string()[..16].to_owned()),
            ("driver settings", identity.environment.join(" ")),
        ];
        let rows = rows
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| [format!("  {name}"), value]);
        table(&rows.collect::<Vec<_>>())?;
    }
    Ok(())
}
