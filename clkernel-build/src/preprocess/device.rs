//! The macros that are up to the device, and the kinds of device that a program is read for.

use clkernel_core::builtins::is_builtin;
use clkernel_core::device_macros::{Decider, decider, is_listed};
use clkernel_core::lex::spellings;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

/// A device macro's value; `None` where it is not defined.
pub type Value = Option<u32>;

/// What a reading asked about the device, and was told. A question is a macro's name, or a whole
/// condition in parentheses.
pub type Answers = BTreeMap<String, Value>;

/// `-cl-fast-relaxed-math` defines it, though not on every driver.
pub const FAST_MATH: &str = "__FAST_RELAXED_MATH__";

/// What the tables say of a name.
#[derive(Clone, Copy)]
pub struct Facts {
    values: &'static [Value],
    pub is_builtin: bool,
    /// What the standard defines it as.
    pub standard: Option<&'static str>,
}

/// The tables are long, and large code asks about the same names millions of times.
pub fn facts(name: &str) -> Facts {
    thread_local!(static KNOWN: RefCell<HashMap<String, Facts>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        known.get(name).copied().unwrap_or_else(|| {
            let standard =
                if let Some(Decider::Standard(it)) = decider(name) { Some(it) } else { None };
            let facts = Facts { values: find_values(name), is_builtin: is_builtin(name), standard };
            *known.entry(name.to_owned()).or_insert(facts)
        })
    })
}

/// The values that devices may give a macro, from the poorest device to the richest.
/// Empty for a name that no device defines.
pub fn values(name: &str) -> &'static [Value] {
    facts(name).values
}

fn find_values(name: &str) -> &'static [Value] {
    const OF_DRIVERS: &str = "ATOMIC_FLAG_INIT ATOMIC_VAR_INIT MAX_WORK_DIM NULL i386 linux unix \
        _CL_ALWAYSINLINE _CL_CONV* _CL_NOINLINE _CL_OPTNONE _CL_OVERLOADABLE _CL_READ* _CL_STATIC_ASSERT";
    match (name, decider(name)) {
        ("__OPENCL_VERSION__", _) => {
            &[Some(110), Some(120), Some(200), Some(210), Some(220), Some(300), Some(310)]
        }
        ("__OPENCL_C_VERSION__", _) => &[Some(110), Some(120), Some(200), Some(300), Some(310)],
        // The assertions need clang's built-ins anyway.
        ("__clang__", _) => &[Some(1)],
        (FAST_MATH, _) => &[None, Some(1)],
        ("CL_VERSION_2_0", _) => &[None, Some(200)],
        ("CL_VERSION_3_0", _) => &[None, Some(300)],
        // PoCL renames the built-in functions with macros.
        _ if name.starts_with('(') || is_builtin(name) || is_listed(OF_DRIVERS, name) => {
            &[None, Some(1)]
        }
        (_, None | Some(Decider::Standard(_) | Decider::Ambiguous)) => &[],
        _ => &[None, Some(1)],
    }
}

/// Whether [`values`] are the macro's real ones. If not, they only say whether it is defined.
pub fn has_known_values(name: &str) -> bool {
    let known = "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __clang__ CL_VERSION_2_0 CL_VERSION_3_0";
    match decider(name) {
        Some(Decider::Extension(extension)) => extension == name,
        Some(Decider::Feature) => !name.starts_with("CL_DEVICE_"),
        _ => name == FAST_MATH || is_listed(known, name),
    }
}

/// Whether a source that defines this name means a macro of its own, such as `__TYPES_H__`.
pub fn may_be_a_guard(name: &str) -> bool {
    name.starts_with("__") && decider(name) == Some(Decider::Compiler)
}

/// A kind of device: the poorest or the richest, but for some macros.
#[derive(Clone, Debug, Default)]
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

    /// How it looks to a condition that follows a source, which got these answers and has changed
    /// these macros, each to defined or not.
    pub fn after(&self, answers: &Answers, changed: &HashMap<String, bool>) -> Self {
        let mut after = self.clone();
        for (name, is_defined) in changed {
            let value = values(name).last().map(|richest| richest.filter(|_| *is_defined));
            after.exceptions.extend(value.map(|value| (name.clone(), value)));
        }
        for (question, given) in answers.iter().filter(|(it, _)| it.starts_with('(')) {
            if spellings(question).any(|(word, _)| changed.contains_key(word)) {
                after.exceptions.insert(question.clone(), given.xor(Some(1)));
            }
        }
        after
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
        let holds = if name.starts_with('(') { name.clone() } else { format!("defined({name})") };
        if Some(&low) != all.first() {
            terms.push(match low {
                Some(low) if low > 1 => format!("{name} >= {low}"),
                _ => holds.clone(),
            });
        }
        if let Some(next) = all.iter().flatten().find(|value| Some(**value) > high) {
            terms.push(match high {
                Some(_) => format!("{name} < {next}"),
                None => format!("!{holds}"),
            });
        }
    }
    left.is_empty().then(|| terms.join(" && "))
}
