//! Sorting, joining and searching, with one copy of the machine code.
//!
//! The standard library's are generic. A sort or a `BTreeMap` for each type of item would add a
//! fifth to the time of a build, and a tenth to the executable.

use std::cmp::Ordering;
use std::fmt::{Display, Write};

/// A stable sort.
pub fn sort_by<T>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering) {
    let swaps = swaps(items.len(), &|a, b| order(&items[a], &items[b]));
    for (at, &other) in swaps.iter().enumerate() {
        items.swap(at, other);
    }
}

/// For each place in turn, where its item is once the places before it have theirs.
fn swaps(len: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut places = merge_sorted(0, len, order);
    // Where each item is, and which item each place holds.
    let (mut place_of, mut item_at) = (Vec::from_iter(0..len), Vec::from_iter(0..len));
    for (at, place) in places.iter_mut().enumerate() {
        *place = place_of[*place];
        item_at[*place] = item_at[at];
        place_of[item_at[at]] = *place;
    }
    places
}

fn merge_sorted(start: usize, end: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if end - start < 2 {
        return Vec::from_iter(start..end);
    }
    let middle = start.midpoint(end);
    let mut right = merge_sorted(middle, end, order).into_iter().peekable();
    let mut merged = Vec::with_capacity(end - start);
    for left in merge_sorted(start, middle, order) {
        while let Some(less) = right.next_if(|&it| order(it, left).is_lt()) {
            merged.push(less);
        }
        merged.push(left);
    }
    merged.extend(right);
    merged
}

/// The items in order, each once.
pub fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    sort_by(&mut items, T::cmp);
    items.dedup();
    items
}

/// The pairs in the order of their keys.
pub fn by_key<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, V)> {
    let mut pairs = pairs.into_iter().list();
    sort_by(&mut pairs, |a, b| a.0.cmp(&b.0));
    pairs
}

/// Each key in order, with its values.
pub fn grouped<K: Ord, V>(pairs: Vec<(K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in by_key(pairs) {
        match groups.last_mut() {
            Some((last, values)) if *last == key => values.push(value),
            _ => groups.push((key, vec![value])),
        }
    }
    groups
}

/// The items as one text.
pub fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let mut text = None;
    items.into_iter().for_each(|item| add(&mut text, separator, &item));
    text.unwrap_or_default()
}

#[inline(never)]
fn add(text: &mut Option<String>, separator: &str, item: &dyn Display) {
    let before = if text.is_some() { separator } else { "" };
    let _ = write!(text.get_or_insert_default(), "{before}{item}");
}

/// `text.contains(part)`, for short texts.
#[inline(never)]
pub fn has(text: &str, part: &str) -> bool {
    (0..=text.len()).any(|at| text.as_bytes()[at..].starts_with(part.as_bytes()))
}

/// The text before the first `end`, which is ASCII; all of it if there is none.
#[inline(never)]
pub fn before(text: &str, end: u8) -> &str {
    text.bytes().position(|byte| byte == end).and_then(|at| text.get(..at)).unwrap_or(text)
}

/// `collect::<Vec<_>>()` in half of the code, for what every executable links.
pub trait List: Iterator + Sized {
    fn list(self) -> Vec<Self::Item> {
        let mut list = Vec::new();
        for item in self {
            list.push(item);
        }
        list
    }
}

impl<I: Iterator> List for I {}

#[test]
fn it_sorts_as_the_standard_library_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    for len in 0..200 {
        let mut ours: Vec<(u8, usize)> = (0..len).map(|at| (rng.u8(..9), at)).collect();
        let mut theirs = ours.clone();
        sort_by(&mut ours, |a, b| a.0.cmp(&b.0));
        theirs.sort_by_key(|item| item.0);
        assert_eq!(ours, theirs);
    }
}
