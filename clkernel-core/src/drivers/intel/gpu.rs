//! Which of Intel's GPUs take code that `ocloc` made.
//!
//! The driver is no help: Alder Lake and DG1 accept Tiger Lake's code, though `ocloc` makes other
//! code for them. So a GPU is told by its PCI device id.

use crate::model::identity::Identity;
use std::ops::RangeInclusive;

const LATER: &str = " or later";

/// `ocloc`'s names for each GPU, the usual one first, and its PCI device ids.
#[rustfmt::skip]
const GPUS: [(&[&str], &[RangeInclusive<u16>]); 19] = [
    (&["bdw"], &[0x1602..=0x162e]),
    (&["skl"], &[0x1902..=0x193d]),
    (&["kbl"], &[0x5902..=0x591b, 0x591d..=0x593d]),
    (&["aml"], &[0x591c..=0x591c]),
    (&["cfl"], &[0x3e90..=0x3e9b, 0x3ea5..=0x3ea9]),
    (&["whl"], &[0x3ea0..=0x3ea4]),
    (&["cml"], &[0x9b21..=0x9b41, 0x9ba2..=0x9baa, 0x9bac..=0x9bac, 0x9bc2..=0x9bf6]),
    (&["apl", "bxt"], &[0x1a84..=0x1a85, 0x5a84..=0x5a85]),
    (&["glk"], &[0x3184..=0x3185]),
    (&["icllp"], &[0x8a50..=0x8a5c, 0xff05..=0xff05]),
    (&["ehl", "jsl"], &[0x4500..=0x4571, 0x4e51..=0x4e71]),
    (&["tgllp"], &[0x9a40..=0x9a78, 0xff20..=0xff20]),
    (&["rkl"], &[0x4c80..=0x4c9a]),
    (&["adl-s", "adls"], &[0x4680..=0x4693, 0xa780..=0xa78b]),
    (&["adl-p", "adlp"], &[0x4626..=0x462a, 0x46a0..=0x46c3, 0xa720..=0xa721, 0xa7a0..=0xa7a9]),
    (&["adl-n", "adln"], &[0x46d0..=0x46d2]),
    (&["dg1"], &[0x4905..=0x4908]),
    (&["acm-g10", "dg2-g10", "dg2"], &[0x5690..=0x5692, 0x56a0..=0x56a2, 0x56c0..=0x56c0]),
    (&["acm-g11", "dg2-g11"], &[0x5693..=0x5695, 0x56a5..=0x56a6, 0x56b0..=0x56b1, 0x56c1..=0x56c1]),
];

fn device_id(text: &str) -> Option<u16> {
    let digits =
        text.strip_prefix("0x").filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()));
    u16::from_str_radix(digits?, 16).ok()
}

/// The usual spelling of a GPU's name or PCI device id; `None` for a name that is not known.
pub fn canonical(gpu: &str) -> Option<String> {
    let gpu = gpu.to_lowercase();
    let named = GPUS.iter().find(|(names, _)| names.contains(&gpu.as_str()));
    named
        .map(|(names, _)| names[0].to_owned())
        .or_else(|| Some(format!("{:#06x}", device_id(&gpu)?)))
}

/// What an entry says that its code is for: `tgllp, driver 22.43.24595 or later`.
/// Entries hold this text, so it never changes.
pub fn architecture(gpu: &str, release: &str, takes_later: bool) -> String {
    format!("{gpu}, driver {release}{}", if takes_later { LATER } else { "" })
}

/// Whether a device takes the code of this [`architecture`].
pub(super) fn takes(device: &Identity, architecture: &str) -> bool {
    let (Some((gpu, release)), Some(id)) =
        (architecture.split_once(", driver "), device_id(&device.architecture))
    else {
        return false;
    };
    let mut ids = GPUS.iter().filter(|(names, _)| names[0] == gpu).flat_map(|(_, ids)| *ids);
    let is_the_gpu = device_id(gpu) == Some(id) || ids.any(|ids| ids.contains(&id));
    let earliest = release.strip_suffix(LATER);
    let is_the_driver = device.driver_version == earliest.unwrap_or(release)
        || earliest.is_some_and(|earliest| is_later(&device.driver_version, earliest));
    device.is_gpu() && is_the_gpu && is_the_driver
}

/// Windows numbers its drivers in another way, with four parts, so those cannot be compared.
fn is_later(release: &str, than: &str) -> bool {
    let parts =
        |text: &str| text.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
    parts(release)
        .zip(parts(than))
        .is_some_and(|(ours, theirs)| ours.len() == theirs.len() && ours > theirs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_for_one_gpu_and_its_driver() {
        let is_taken = |gpu: &str, takes_later, id: &str, driver: &str| {
            let device = Identity {
                device_type: cl3::device::CL_DEVICE_TYPE_GPU,
                architecture: id.into(),
                driver_version: driver.into(),
                ..Identity::default()
            };
            takes(&device, &architecture(&canonical(gpu).unwrap(), "22.43.5", takes_later))
        };
        assert!(
            is_taken("TGLLP", false, "0x9a49", "22.43.5")
                && is_taken("adlp", false, "0x46a6", "22.43.5")
        );
        assert!(
            is_taken("0x7D55", false, "0x7d55", "22.43.5")
                && !is_taken("0x7d55", false, "0x7d45", "22.43.5")
        );
        assert!(
            !is_taken("tgllp", true, "0x46a6", "22.43.5")
                && !is_taken("tgllp", true, "", "22.43.5")
        );
        assert!(
            is_taken("tgllp", true, "0x9a49", "22.100.1")
                && !is_taken("tgllp", false, "0x9a49", "22.100.1")
        );
        assert!(
            !is_taken("tgllp", true, "0x9a49", "22.9.9")
                && !is_taken("tgllp", true, "0x9a49", "31.0.101.4502")
        );
        assert_eq!(
            ["gen9", "skl,tgllp", "0x", "0x+1", "0x12345", ""].map(canonical),
            [const { None }; 6]
        );
    }
}
