//! Which embedded entries fit a device, best first, and why the others do not. No driver is used.

use crate::digest::Digest;
use crate::drivers::nvidia;
use crate::model::entry::{Format, Label, NEEDS_FMA, Target};
use crate::model::identity::Identity;
use crate::model::settings::describe;
use crate::program::Program;

/// The entries that may be offered to a device, as indices into the labels.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// The entry for exactly this input, device and driver.
    pub exact: Option<usize>,
    /// Why there is none.
    pub why_not_exact: Vec<String>,
    /// Portable entries for this input that the device can take, best first.
    pub portable: Vec<usize>,
    /// Why other portable entries do not fit.
    pub why_not_portable: Vec<String>,
}

/// When code captured on one NVIDIA card may serve another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Never.
    Off,
    /// Only with the same extensions, because the source asks about them.
    SameFeatures,
    /// On the same architecture, with the same or a later driver.
    On,
}

impl Sharing {
    /// What build.rs asked for.
    pub fn of(program: &Program<'_>) -> Self {
        match (program.config.share_nvidia, program.manifest.asks_the_device) {
            (false, _) => Self::Off,
            (true, true) => Self::SameFeatures,
            (true, false) => Self::On,
        }
    }
}

/// Ranks `labels` for compiling `input` on `device`.
pub fn choose(input: Digest, device: &Identity, labels: &[Label], sharing: Sharing) -> Choice {
    let key = Target::Device { identity: device.clone() }.key(input);
    let mut choice = Choice::default();
    let (mut misses, mut portable, mut other_portable) = (Vec::new(), Vec::new(), None);
    for (index, label) in labels.iter().enumerate() {
        let same_input = label.input == input;
        match &label.target {
            Target::Device { .. } if label.key() == key && device.is_complete() => {
                choice.exact.get_or_insert(index);
            }
            Target::Device { identity } => {
                let (distance, why) =
                    difference(identity, device).unwrap_or_else(|| (0, other_settings(label)));
                misses.push((distance, format!("embedded binary is for {why}")));
                if same_input
                    && sharing != Sharing::Off
                    && nvidia::drives(identity)
                    && nvidia::drives(device)
                {
                    match nvidia::may_share(identity, device, sharing == Sharing::SameFeatures) {
                        Ok(()) => portable.push((None, index)),
                        Err(why) => {
                            choice.why_not_portable.push(format!("code from {identity} {why}"))
                        }
                    }
                }
            }
            Target::Portable { format, level } => match takes(device, *format, level) {
                Ok(()) if same_input => portable.push((Some(*format), index)),
                Ok(()) => {
                    other_portable =
                        Some(format!("{} is for {}", label.target, other_settings(label)))
                }
                Err(why) => {
                    choice.why_not_portable.push(format!("{} does not fit: {why}", label.target))
                }
            },
        }
    }
    // A driver's own code comes before clang's, and machine code before what needs compiling.
    portable.sort_unstable();
    choice.portable = portable.into_iter().map(|(_, index)| index).collect();
    if choice.portable.is_empty() {
        choice.why_not_portable.extend(other_portable);
    }
    if choice.exact.is_none() {
        let nearest = misses.iter().map(|(distance, _)| *distance).min();
        let reasons = misses.into_iter().filter(|(distance, _)| Some(*distance) == nearest);
        choice.why_not_exact = reasons.map(|(_, why)| why).collect();
        if nearest.is_none() {
            choice.why_not_exact.push("no binary is embedded".into());
        }
    }
    for reasons in [&mut choice.why_not_exact, &mut choice.why_not_portable] {
        reasons.sort_unstable();
        reasons.dedup();
    }
    choice
}

fn other_settings(label: &Label) -> String {
    match &label.variant[..] {
        [] => "other defines or options".to_owned(),
        variant => format!("other defines or options: {}", describe(variant)),
    }
}

/// How far `made_for` is from `here`, and the first thing that tells them apart.
fn difference(made_for: &Identity, here: &Identity) -> Option<(u8, String)> {
    let differs = |distance, what: &str, field: fn(&Identity) -> &String| {
        let (theirs, ours) = (field(made_for), field(here));
        (theirs != ours).then(|| (distance, format!("{what} {theirs}, this is {ours}")))
    };
    let lacking = |a: &str, b: &str| {
        a.split(' ')
            .filter(|name| !b.split(' ').any(|other| other == *name))
            .collect::<Vec<_>>()
            .join(" ")
    };
    if made_for.platform != here.platform {
        return Some((4, format!("another platform: {made_for}")));
    }
    differs(3, "driver", |identity| &identity.driver_version)
        .map(|(distance, why)| (distance - u8::from(made_for.device == here.device) * 2, why))
        .or_else(|| differs(2, "device", |identity| &identity.device))
        .or_else(|| differs(1, "platform version", |identity| &identity.platform_version))
        .or_else(|| differs(1, "device version", |identity| &identity.device_version))
        .or_else(|| {
            let why = if !here.is_complete() {
                "a known instruction set, and this host's is not".to_owned()
            } else if made_for.host != here.host {
                let (theirs, ours) =
                    (lacking(&made_for.host, &here.host), lacking(&here.host, &made_for.host));
                format!("another instruction set (only there: [{theirs}], only here: [{ours}])")
            } else if made_for.environment != here.environment {
                format!(
                    "driver settings [{}], these are [{}]",
                    made_for.environment.join(" "),
                    here.environment.join(" ")
                )
            } else {
                (made_for != here)
                    .then(|| "a device with other extensions or features".to_owned())?
            };
            Some((1, why))
        })
}

/// Whether the device takes portable code of this form.
fn takes(device: &Identity, format: Format, level: &str) -> Result<(), String> {
    if device.address_bits != 64 {
        return Err("it is for 64-bit devices".into());
    }
    if !device.environment.is_empty() {
        return Err(format!("{} changes what the driver compiles", device.environment.join(" ")));
    }
    let fits = match format {
        Format::SpirV if device.il_versions.is_empty() => {
            return Err("this device takes no IL".into());
        }
        Format::SpirV if level.ends_with(NEEDS_FMA) && !device.fuses() => {
            return Err(
                "it fuses multiplies and adds, and this device's source builds may not".into()
            );
        }
        Format::SpirV => {
            let level = level.trim_end_matches(NEEDS_FMA);
            let taken = device
                .il_versions
                .split_whitespace()
                .any(|il| il.strip_prefix("SPIR-V_") == Some(level));
            return taken
                .then_some(())
                .ok_or_else(|| format!("this device takes {}", device.il_versions));
        }
        Format::Ptx => nvidia::capability(level)
            .zip(nvidia::capability(&device.architecture))
            .is_some_and(|(needs, has)| needs <= has),
        Format::Cubin | Format::AmdElf => device.architecture == level,
        Format::Native => false,
    };
    fits.then_some(()).ok_or_else(|| match device.architecture.as_str() {
        "" => "this is another kind of device".to_owned(),
        architecture => format!("this device is {architecture}"),
    })
}
