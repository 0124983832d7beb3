//! The rules about a program's functions that hold for all of clang's targets.

use crate::offline::ir::{Module, demangle};
use crate::offline::left_out::LeftOutReason;
use clkernel_core::builtins;
use std::collections::{HashMap, HashSet};

pub fn check(module: &Module<'_>) -> Result<(), LeftOutReason> {
    for name in module.functions.iter().map(|function| function.name) {
        if name.starts_with('"') {
            return Err(LeftOutReason::OddName(name.to_owned()));
        }
        // With one driver's headers it hides the built-in; with another's it is one more overload.
        if builtins::is_builtin(name) {
            return Err(LeftOutReason::BuiltinName(name.to_owned()));
        }
    }
    // Intel's source builds take such a function for the library's, whatever its body says.
    if let Some(function) = module.functions.iter().find(|it| builtins::is_c_library(it.name)) {
        return Err(LeftOutReason::LibraryName(function.name.to_owned()));
    }
    // The program may not overload, so only built-ins have mangled names.
    let is_provided = |name: &str| {
        name != demangle(name)
            || name.starts_with("llvm.")
            || name.starts_with("__")
            || name == "printf"
    };
    let functions = module.declared.iter().copied().filter(|name| !is_provided(name));
    let variables = module.variables.iter().filter(|it| it.rest.starts_with("external "));
    if let Some(name) = functions.chain(variables.map(|it| it.name)).next() {
        return Err(LeftOutReason::Undefined(name.to_owned()));
    }
    let chooses_floats = |name: &&&str| {
        ["min", "max"].contains(&demangle(name)) && name.replace("S_", "").ends_with(['f', 'd'])
    };
    if let Some(name) = module.declared.iter().find(chooses_floats) {
        return Err(LeftOutReason::FloatChoice(demangle(name).to_owned()));
    }
    recursive(module).map_or(Ok(()), |name| Err(LeftOutReason::Recursion(name.to_owned())))
}

/// A function that calls itself, directly or not.
fn recursive<'a>(module: &Module<'a>) -> Option<&'a str> {
    let mut unvisited: HashMap<&str, _> = module.functions.iter().map(|it| (it.name, it)).collect();
    for start in &module.functions {
        let (mut path, mut on_path) = (Vec::new(), HashSet::new());
        let mut next = Some(start.name);
        loop {
            match next {
                Some(name) if on_path.contains(name) => return Some(name),
                Some(name) => {
                    if let Some(function) = unvisited.remove(name) {
                        on_path.insert(name);
                        path.push((name, function.callees()));
                    }
                }
                None => drop(path.pop().map(|(name, _)| on_path.remove(name))),
            }
            let Some((_, callees)) = path.last_mut() else { break };
            next = callees.next();
        }
    }
    None
}
