//! Lines whose meaning depends on which definition of a macro is in force.
//!
//! That may be up to the device. So such a line is worked out for each combination of definitions,
//! and the text picks among them by a test of [`tracker`] macros, which follow every `#define`.

use super::limits::MAX_COMBINATIONS;
use super::macros::Macros;
use crate::lex::{Lookup, Macro};
use std::collections::HashMap;
use std::sync::Arc;

/// The definition taken for each macro that a line uses; `None` for none of the text's own.
pub type Choices = Vec<(String, Option<Arc<Macro>>)>;

/// What `work` gives under each combination. `None` if there are too many.
///
/// `is_setting` tells the macros that have no arm for a body which run time may give them.
pub fn combinations<T>(
    macros: &Macros,
    is_setting: &dyn Fn(&str) -> bool,
    mut work: impl FnMut(&mut Lookup) -> T,
) -> Option<Vec<(Choices, T)>> {
    // For each macro in the order met: which of how many possibilities is taken.
    let mut odometer: Vec<(usize, usize)> = Vec::new();
    let mut results = Vec::new();
    loop {
        let (mut choices, mut positions) = (Choices::new(), HashMap::new());
        let mut exceeds_limit = false;
        let result = work(&mut |name| {
            let position = *positions.entry(name.to_owned()).or_insert(choices.len());
            if position == choices.len() {
                let state = macros.get(name);
                exceeds_limit |= state.exceeds_limit;
                if position == odometer.len() {
                    let may_be_other =
                        state.may_be_undefined || state.may_be_foreign && !is_setting(name);
                    odometer.push((0, state.definitions.len() + usize::from(may_be_other)));
                }
                let definition = state.definitions.get(odometer[position].0);
                choices.push((name.to_owned(), definition.cloned()));
            }
            choices[position].1.clone()
        });
        results.push((choices, result));
        while odometer.pop_if(|(index, count)| *index + 1 >= *count).is_some() {}
        match odometer.last_mut() {
            _ if exceeds_limit => return None,
            None => return Some(results),
            Some(_) if results.len() == MAX_COMBINATIONS => return None,
            Some((index, _)) => *index += 1,
        }
    }
}

/// The macros that tests depend on, each with its definitions, numbered from 1.
#[derive(Default)]
pub struct Tracked {
    /// How many definitions of each macro have a number.
    counts: HashMap<String, usize>,
    /// Each definition's, by its spelling.
    numbers: HashMap<String, usize>,
}

impl Tracked {
    pub fn has(&self, name: &str) -> bool {
        self.counts.contains_key(name)
    }

    /// The value of a macro's tracker after this definition; -1 for one that no test names.
    pub fn number(&self, definition: &Macro) -> i64 {
        self.numbers.get(&definition.to_string()).map_or(-1, |&number| number as i64)
    }

    /// A condition that holds where exactly these choices are in force.
    /// `may_be_foreign` tells the names that the device is free to define.
    pub fn test(&mut self, choices: &Choices, may_be_foreign: &dyn Fn(&str) -> bool) -> String {
        let mut tests = vec!["1".to_owned()];
        for (name, definition) in choices {
            tests.push(match definition {
                Some(definition) => {
                    let count = self.counts.entry(name.clone()).or_insert(0);
                    let number = *self.numbers.entry(definition.to_string()).or_insert(*count + 1);
                    *count = number.max(*count);
                    format!("{} == {number}", tracker(name))
                }
                None if may_be_foreign(name) => {
                    self.counts.entry(name.clone()).or_insert(0);
                    format!("!defined {}", tracker(name))
                }
                None => format!("!defined {name}"),
            });
        }
        tests[usize::from(tests.len() > 1)..].join(" && ")
    }
}

/// The macro that tells the device's compiler which definition of `name` is in force.
/// It is undefined where the text has given none.
pub fn tracker(name: &str) -> String {
    format!("__clkernel_is_{name}")
}
