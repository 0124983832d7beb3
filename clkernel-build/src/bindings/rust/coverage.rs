//! Which bytes of a union are initialised, whichever member was set.

use crate::bindings::model::{Body, Data, Declared, Shared};
use std::collections::HashMap;

/// More runs of bytes than this are not worth listing.
const MAX_RUNS: usize = 64;

/// The bytes of a type that every value has initialised.
#[derive(Clone, Default, PartialEq)]
pub struct Coverage {
    /// Each run's start and end, in order.
    pub runs: Vec<(u64, u64)>,
    /// Whether they are all of the bytes that hold a value.
    pub is_whole: bool,
}

/// `known` has the types that this one holds.
pub fn of(declared: &Declared, known: &HashMap<&Shared, Coverage>) -> Coverage {
    let fields = declared.fields().iter().map(|field| (field.offset, of_data(&field.data, known)));
    match declared.body {
        Body::Enum(scalar, _) => dense(scalar.size),
        Body::Struct(_) => joined(fields),
        Body::Union(_) => fields.map(|(_, it)| it).reduce(common).unwrap_or_default(),
    }
}

pub fn of_data(data: &Data, known: &HashMap<&Shared, Coverage>) -> Coverage {
    match data {
        Data::Scalar(scalar) => dense(scalar.size),
        Data::Vector(scalar, lanes) => dense(scalar.size * lanes),
        Data::Declared(declared) => known[declared].clone(),
        Data::Array(element, len) => match of_data(element, known) {
            one if one == dense(element.size()) => dense(data.size()),
            _ if *len > MAX_RUNS as u64 => Coverage::default(),
            one => joined((0..*len).map(|index| (index * element.size(), one.clone()))),
        },
    }
}

fn dense(len: u64) -> Coverage {
    Coverage { runs: Vec::from_iter((len > 0).then_some((0, len))), is_whole: true }
}

/// Parts that follow each other, each behind its offset.
fn joined(parts: impl Iterator<Item = (u64, Coverage)>) -> Coverage {
    let mut all = dense(0);
    for (offset, part) in parts {
        all.is_whole &= part.is_whole;
        for (start, end) in part.runs {
            match all.runs.last_mut() {
                Some((_, last)) if *last == offset + start => *last = offset + end,
                _ => all.runs.push((offset + start, offset + end)),
            }
        }
    }
    if all.runs.len() > MAX_RUNS { Coverage::default() } else { all }
}

fn common(a: Coverage, b: Coverage) -> Coverage {
    let pairs = a.runs.iter().flat_map(|a| b.runs.iter().map(|b| (a.0.max(b.0), a.1.min(b.1))));
    let runs = pairs.filter(|(start, end)| start < end).take(MAX_RUNS).collect();
    Coverage { runs, is_whole: a.is_whole && a == b }
}
