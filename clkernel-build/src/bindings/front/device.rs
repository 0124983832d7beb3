//! The macros that are up to the device, and the kinds of device that a program is read for.

use clkernel_core::device_macros::{Decider, decider};
use std::collections::BTreeMap;

/// A device macro's value; `None` where it is not defined.
pub type Value = Option<u32>;

/// What a reading asked about the device, and was told.
pub type Answers = BTreeMap<String, Value>;

/// The values that devices may give a macro, from the poorest device to the richest.
/// Empty for a name that no device defines.
pub fn values(name: &str) -> &'static [Value] {
    if matches!(decider(name), None | Some(Decider::Standard(_) | Decider::Ambiguous)) {
        return &[];
    }
    match name {
        "__OPENCL_VERSION__" | "__OPENCL_C_VERSION__" => {
            &[Some(110), Some(120), Some(200), Some(300)]
        }
        // The assertions need clang's built-ins anyway.
        "__clang__" => &[Some(1)],
        "CL_VERSION_2_0" => &[None, Some(200)],
        "CL_VERSION_3_0" => &[None, Some(300)],
        _ if ["VERSION", "MAJOR", "_major", "SIZE"].iter().any(|part| name.contains(part)) => {
            &[None, Some(1), Some(u16::MAX as u32)]
        }
        _ => &[None, Some(1)],
    }
}

/// Whether a source that defines this name means a macro of its own, such as `__TYPES_H__`.
pub fn may_be_a_guard(name: &str) -> bool {
    name.starts_with("__") && decider(name) == Some(Decider::Compiler)
}

/// A kind of device: the poorest or the richest, but for some macros.
#[derive(Clone, Debug)]
pub struct Device {
    pub is_rich: bool,
    pub exceptions: Answers,
}

impl Device {
    /// The value that it gives a device macro.
    pub fn answer(&self, name: &str) -> Value {
        let usual = if self.is_rich { values(name).last() } else { values(name).first() };
        self.exceptions.get(name).or(usual).copied().flatten()
    }

    /// Whether it would be read exactly as the device that gave these answers was.
    pub fn agrees_with(&self, answers: &Answers) -> bool {
        answers.iter().all(|(name, value)| self.answer(name) == *value)
    }

    /// The devices that differ from this one in one more of these answers.
    pub fn neighbours<'a>(&'a self, answers: &'a Answers) -> impl Iterator<Item = Self> + 'a {
        let open = answers.iter().filter(|(name, _)| !self.exceptions.contains_key(*name));
        open.flat_map(move |(name, given)| {
            values(name).iter().filter(move |value| *value != given).map(move |value| {
                let mut neighbour = self.clone();
                neighbour.exceptions.insert(name.clone(), *value);
                neighbour
            })
        })
    }
}

/// An `#if` condition that holds for all of `these` and none of `others`, if a simple one does.
pub fn condition(these: &[&Answers], others: &[&Answers]) -> Option<String> {
    conjunction(these, others).or_else(|| Some(format!("!({})", conjunction(others, these)?)))
}

/// What all of `these` have in common, if each of `others` lacks some of it.
fn conjunction(these: &[&Answers], others: &[&Answers]) -> Option<String> {
    let (mut terms, mut left) = (Vec::new(), others.to_vec());
    for name in these.first()?.keys() {
        let given: Option<Vec<Value>> = these.iter().map(|it| it.get(name).copied()).collect();
        let Some(given) = given else { continue };
        let (low, high) = (*given.iter().min()?, *given.iter().max()?);
        let before = left.len();
        left.retain(|other| other.get(name).is_none_or(|value| (low..=high).contains(value)));
        if left.len() == before {
            continue;
        }
        let all = values(name);
        if Some(&low) != all.first() {
            terms.push(match low {
                Some(low) if low > 1 => format!("{name} >= {low}"),
                _ => format!("defined({name})"),
            });
        }
        if let Some(next) = all.iter().flatten().find(|value| Some(**value) > high) {
            terms.push(match high {
                Some(_) => format!("{name} < {next}"),
                None => format!("!defined({name})"),
            });
        }
    }
    left.is_empty().then(|| terms.join(" && "))
}
