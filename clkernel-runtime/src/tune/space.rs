//! The settings of a search, and which to try next.

use clkernel_core::model::{Defines, Tunables};

/// Each combination of the lists' values is a setting. They are numbered; 0 is the defaults.
pub struct Space(pub Tunables);

impl Space {
    #[inline]
    pub fn count(&self) -> usize {
        self.0.iter().map(|(_, values)| values.len()).product()
    }

    /// For each define, its list, and how far apart the settings are that differ by one step in it.
    #[inline]
    fn axes(&self) -> impl Iterator<Item = (&String, &[String], usize)> {
        self.0.iter().scan(1, |stride, (name, values)| {
            Some((name, &values[..], std::mem::replace(stride, *stride * values.len())))
        })
    }

    #[inline]
    pub fn values(&self, setting: usize) -> Defines {
        self.axes()
            .map(|(name, values, stride)| {
                (name.clone(), values[setting / stride % values.len()].clone())
            })
            .collect()
    }

    #[inline]
    pub fn setting_of(&self, given: &Defines) -> Option<usize> {
        let steps = self.axes().zip(given);
        steps
            .map(|((_, values, stride), (_, value))| {
                Some(stride * values.iter().position(|it| it == value)?)
            })
            .sum()
    }

    /// The settings that differ from this one in at most one define.
    #[inline]
    pub fn neighbours(&self, setting: usize) -> impl Iterator<Item = usize> {
        self.axes().flat_map(move |(_, values, stride)| {
            let first = setting - setting / stride % values.len() * stride;
            (0..values.len()).map(move |step| first + step * stride)
        })
    }

    /// Every setting, in an order whose start is spread over all of them.
    #[inline]
    pub fn scattered(&self) -> impl Iterator<Item = usize> {
        const PRIME: u64 = 2_654_435_761;
        let count = self.count() as u64;
        (0..count).map(move |at| (at * PRIME % count) as usize)
    }
}
