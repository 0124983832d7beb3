//! Which of a program's constants and types are the same for every device and every load.
//!
//! The paster follows every branch that a device or a run-time define may take, so it knows which
//! macros can have only one definition. Where that holds only while some defines stay as they are,
//! those defines are pinned: a load that changes one is refused.

use super::declarations::{Item, Items};
use super::mentions::Mentions;
use super::model::{Constant, Data, Number, Shared};
use crate::preprocess::device::FAST_MATH;
use clkernel_core::builtins::is_builtin;
use clkernel_core::device_macros::decider;
use clkernel_core::model::{Flags, bare_name};
use clkernel_core::paste::{self, File, Files, Input, Mode, Strategy};
use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};

/// Past this effort, pins stay that might have gone. That only refuses more loads.
const MAX_EFFORT: usize = 100_000;

/// What the bindings have besides the kernels and the types that those take.
#[derive(Clone, Default)]
pub struct Settled {
    pub constants: Vec<Constant>,
    pub types: Vec<Data>,
    pub left_out: BTreeMap<String, Unsettled>,
    /// Each pinned define, and how it must be spelled: `N=4`, or empty if it must be absent.
    pub pins: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unsettled {
    #[error(
        "a run-time define or the device may change it, and this crate's Rust does not name it"
    )]
    Unnamed,
    #[error("the device, tuning or a define that is chosen for each device may change it")]
    Device,
    #[error("it rests on a macro that has more than one definition")]
    Redefined,
}

/// A program under one set of defines.
pub struct Subject<'a> {
    pub roots: &'a [String],
    pub flags: &'a Flags,
    /// The defines that differ between devices.
    pub varying: &'a HashSet<String>,
    pub items: &'a Items,
    /// The types that kernels take. The layout assertions see to those.
    pub taken: &'a [&'a Shared],
    /// How many items `loosen` has judged in this build.
    pub effort: &'a Cell<usize>,
}

impl Subject<'_> {
    pub fn settle(&self, mentions: &Mentions, files: &mut dyn Files) -> Settled {
        let (items, mut settled) = (self.items, Settled::default());
        if items.all.is_empty() {
            return settled;
        }
        let is_named = |item: &Item| {
            (matches!(item, Item::Type(_)) || mentions.has_constants())
                && item.names().iter().any(|it| mentions.has(it))
        };
        let is_taken = |item: &Item| matches!(item, Item::Type(Data::Declared(it)) if self.taken.contains(&it));
        let all = Vec::from_iter(items.all.iter().filter(|(item, _)| !is_taken(item)));
        let (doubts, guards) = self.doubts(&[], files);
        let redefined = items.doubts(|(name, _)| items.changed.contains(name));
        // What is left out anyway pins nothing.
        let may_stay =
            |item: &Item, at: usize| !redefined[at] && !matches!(item, Item::OfTheDevice(_));
        let wanted = all.iter().filter(|(it, at)| doubts[*at] && is_named(it) && may_stay(it, *at));
        let mut wanted = Vec::from_iter(wanted.map(|it| it.1));
        let mut pins = Vec::new();
        if !wanted.is_empty() {
            let is_users = |name: &&str| {
                decider(name).is_none()
                    && !is_builtin(name)
                    && *name != FAST_MATH
                    && !guards.iter().any(|it| it == name)
            };
            pins.extend(
                self.flags
                    .defined()
                    .chain(items.absent.iter().map(String::as_str).filter(is_users)),
            );
            pins.retain(|name| !self.varying.contains(*name));
            let doubts = self.doubts(&pins, files).0;
            wanted.retain(|&origin| !doubts[origin]);
            self.loosen(&mut pins, &wanted, files);
        }

        for (item, origin) in all {
            let why = match item {
                Item::OfTheDevice(_) => Unsettled::Device,
                _ if redefined[*origin] => Unsettled::Redefined,
                _ if doubts[*origin] && !is_named(item) => Unsettled::Unnamed,
                _ if doubts[*origin] && !wanted.contains(origin) => Unsettled::Device,
                Item::Constant(Constant { value: Number::Float(value, _), .. })
                    if !value.is_finite() =>
                {
                    continue;
                }
                Item::Constant(constant) => {
                    settled.constants.push(constant.clone());
                    continue;
                }
                Item::Type(data) => {
                    settled.types.push(data.clone());
                    continue;
                }
            };
            settled.left_out.insert(item.names()[0].clone(), why);
        }
        // A define in the place of an include guard would take a whole header away.
        let uses_constants =
            mentions.has_constants() && settled.constants.iter().any(|it| mentions.has(&it.name));
        pins.extend(guards.iter().filter(|_| uses_constants).map(String::as_str));
        let spelled = |name: &str| self.define(name).map(|(name, value)| format!("{name}={value}"));
        settled.pins = pins
            .into_iter()
            .map(|name| (name.to_owned(), spelled(name).unwrap_or_default()))
            .collect();
        settled
    }

    fn define(&self, name: &str) -> Option<&(String, String)> {
        self.flags.defines.iter().find(|(own, _)| bare_name(own) == name)
    }

    /// Drops the pins that the `wanted` origins can do without: many at once, and then ever fewer.
    fn loosen(&self, pins: &mut Vec<&str>, wanted: &[usize], files: &mut dyn Files) {
        let mut count = pins.len();
        while count > 0 {
            let mut at = 0;
            while at < pins.len() && self.effort.get() < MAX_EFFORT {
                self.effort.set(self.effort.get() + self.items.all.len());
                let rest = [&pins[..at], pins.get(at + count..).unwrap_or_default()].concat();
                let doubts = self.doubts(&rest, files).0;
                if wanted.iter().any(|&origin| doubts[origin]) { at += count } else { *pins = rest }
            }
            count = if count == 1 { 0 } else { count.div_ceil(2) };
        }
    }

    /// For each origin, whether it is in doubt while these defines stay as they are. The program's
    /// include guards come with that.
    fn doubts(&self, pins: &[&str], files: &mut dyn Files) -> (Vec<bool>, Vec<String>) {
        let (given, absent): (Vec<&str>, Vec<&str>) =
            pins.iter().partition(|it| self.define(it).is_some());
        let defines = given.iter().filter_map(|it| self.define(it).cloned()).collect();
        let undefine = |text: String, name: &&str| format!("{text}#undef {name}\n");
        let preamble =
            absent.iter().fold(Flags { defines, ..Flags::default() }.preamble(), undefine);
        let input = Input {
            preamble: &File::parse(preamble.into()).into(),
            roots: self.roots,
            dialect: self.flags.dialect(),
        };
        let walk = paste::walk_once(files, input, Mode::Exact, Strategy::FewRepeats, None);
        let walk = walk.ok().filter(|it| !it.notes.was_thinned && !it.was_cut).unwrap_or_default();
        let absent: HashSet<&str> =
            walk.notes.guards.iter().map(String::as_str).chain(absent).collect();
        let doubts = self.items.doubts(|(name, is_defined)| match is_defined {
            true => walk.macros.get(name).certain().is_none() || self.items.changed.contains(name),
            false => !absent.contains(&**name),
        });
        (doubts, walk.notes.guards)
    }
}
