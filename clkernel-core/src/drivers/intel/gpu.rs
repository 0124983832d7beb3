//! Which of Intel's GPUs take code that `ocloc` made.
//!
//! The driver is no help: Alder Lake and DG1 accept Tiger Lake's code, though `ocloc` makes other
//! code for them. So a GPU is told by its PCI device id.

use crate::model::Family;
use std::cmp::Ordering;
use std::ops::RangeInclusive;

/// For entries that list no ids: the names of each GPU, the stored one first, and its ids. No GPU
/// is ever added: today's `ocloc` lists the ids itself.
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
    (&["adl-p", "adlp"], &[0x4626..=0x462a, 0x46a0..=0x46c3, 0xa720..=0xa721, 0xa7a0..=0xa7ad]),
    (&["adl-n", "adln"], &[0x46d0..=0x46d4]),
    (&["dg1"], &[0x4905..=0x4909]),
    (&["acm-g10", "dg2-g10", "dg2"], &[0x5690..=0x5692, 0x56a0..=0x56a2, 0x56be..=0x56c0, 0x56c2..=0x56c2]),
    (&["acm-g11", "dg2-g11"], &[0x5693..=0x5695, 0x56a5..=0x56a6, 0x56b0..=0x56b1, 0x56ba..=0x56bd, 0x56c1..=0x56c1]),
];

/// 0x9a49 for `0x9a49`.
pub fn device_id(text: &str) -> Option<u16> {
    let digits =
        text.strip_prefix("0x").filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()));
    u16::from_str_radix(digits?, 16).ok()
}

/// The name under which a GPU's code is stored with no ids; `None` if that cannot be done.
pub fn name_without_ids(gpu: &str) -> Option<String> {
    let named = GPUS.iter().find(|(names, _)| names.contains(&gpu));
    named
        .map(|(names, _)| names[0].to_owned())
        .or_else(|| Some(format!("{:#06x}", device_id(gpu)?)))
}

pub(super) fn has_id(gpu: &Family, id: &str) -> bool {
    if !gpu.ids.is_empty() {
        return gpu.ids.iter().any(|own| own == id);
    }
    let mut ids = GPUS.iter().filter(|(names, _)| names[0] == gpu.name).flat_map(|(_, ids)| *ids);
    gpu.name == id || device_id(id).is_some_and(|id| ids.any(|ids| ids.contains(&id)))
}

/// Linux has `22.43.24595` and `26.18.38308.1`. Windows has `32.0.101.6874`, to which its `ocloc`
/// adds ` (26.18)`. Code for the one is never for the other.
pub(super) fn compare_releases(ours: &str, theirs: &str) -> Option<Ordering> {
    let parts = |release: &str| {
        let numbers = release.split(' ').next()?.split('.').map(|part| part.parse().ok());
        numbers.collect::<Option<Vec<u32>>>()
    };
    let is_windows = |parts: &[u32]| matches!(parts, [_, _, ..1000, _]);
    let (ours, theirs) = (parts(ours)?, parts(theirs)?);
    match (is_windows(&ours), is_windows(&theirs)) {
        (false, false) => Some(ours.cmp(&theirs)),
        // The first two parts are the version of Windows' driver model.
        (true, true) => Some(ours[2..].cmp(&theirs[2..]).then(ours.cmp(&theirs))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Format;

    #[test]
    fn code_is_for_the_ids_that_it_lists_or_else_those_of_its_name() {
        let has = |name: &str, ids: &str, id| {
            let ids = ids.split_whitespace().map(Into::into).collect();
            has_id(&Family { ids, ..Family::new(Format::Native, name) }, id)
        };
        assert!(
            has("tgllp", "", "0x9a49") && has("adl-p", "", "0xa7ac") && has("0x7d55", "", "0x7d55")
        );
        assert!(
            !has("tgllp", "", "0x46a6") && !has("tgllp", "", "") && !has("0x7d55", "", "0x7d45")
        );
        assert!(has("mtl-h", "0x7d55 0x7dd5", "0x7dd5") && !has("tgllp", "0x9a49", "0x9a40"));
        assert_eq!(
            ["gen9", "skl,tgllp", "0x", "0x+1", "0x12345", ""].map(name_without_ids),
            [const { None }; 6]
        );
    }

    #[test]
    fn releases_are_compared_within_one_system() {
        for (ours, theirs, expected) in [
            ("22.100.1", "22.43.5", Some(1)),
            ("22.9.9", "22.43.5", Some(-1)),
            ("26.27.39122", "26.27.039122", Some(0)),
            ("26.18.38308.1", "22.43.24595", Some(1)),
            ("26.27.39122", "26.18.38308.1", Some(1)),
            ("32.0.101.6874", "32.0.101.6874 (26.18)", Some(0)),
            ("32.0.101.6874", "31.0.101.4502", Some(1)),
            ("32.0.101.6874", "26.18.38308.1", None),
            ("26.18.38308.1", "26.20.100.7262", None),
            ("", "", None),
        ] {
            assert_eq!(
                compare_releases(ours, theirs).map(|it| it as i8),
                expected,
                "{ours} {theirs}"
            );
        }
    }
}
