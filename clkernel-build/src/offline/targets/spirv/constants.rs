//! Finds an `a * b + c` whose two factors may both be known while it is compiled.
//!
//! An optimiser that learns both factors in time rounds their product, and then the sum. One that
//! learns them later rounds once. Which it is depends on the order of its passes, and that is not
//! the same for source and for SPIR-V.
//!
//! A value is safe if it comes from a buffer, an argument or the work-item's place, on every path.

use crate::offline::doubt::Doubt;
use crate::offline::ir::{Function, Instruction, MAY_FUSE, Module, demangle};
use std::collections::{HashMap, HashSet};

/// A function's name, and a value's name in it.
type Value<'a> = (&'a str, &'a str);
const RETURNED: &str = "returned";
/// Built-ins that give one of their arguments, or one of a few values.
#[rustfmt::skip]
const CHOOSERS: [&str; 11] = [
    "bitselect", "clamp", "fmax", "fmin", "max", "maxmag", "min", "minmag", "select", "shuffle",
    "shuffle2",
];
const FEW_VALUES: [&str; 5] = ["all", "any", "is", "sign", "step"];
const NEVER_KNOWN: [&str; 5] =
    ["atom", "get_global_id", "get_group_id", "get_image_", "read_image"];

pub fn check(module: &Module<'_>) -> Result<(), Doubt> {
    let is_fused =
        |it: &&Instruction<'_>| it.callee().is_some_and(|name| name.starts_with(MAY_FUSE));
    if !module.instructions().any(|it| is_fused(&it)) {
        return Ok(());
    }
    let known = Graph::of(module).known_values();
    for function in &module.functions {
        let is_known = |value: &&str| !is_named(value) || known.contains(&(function.name, value));
        if function.body.iter().filter(is_fused).any(|it| it.values().iter().take(2).all(is_known))
        {
            return Err(Doubt::ConstantProduct(function.name.to_owned()));
        }
    }
    Ok(())
}

fn is_named(value: &str) -> bool {
    value.starts_with('%')
}

/// Which values being known makes which others known. A private variable is one value, which is
/// known if anything that is stored in it is.
#[derive(Default)]
struct Graph<'a> {
    parameters: HashMap<&'a str, &'a [&'a str]>,
    has_constant_data: bool,
    users: HashMap<Value<'a>, Vec<Value<'a>>>,
    /// For a value that needs more than one known input, how many more.
    waits_for: HashMap<Value<'a>, usize>,
    newly_known: Vec<Value<'a>>,
}

impl<'a> Graph<'a> {
    fn of(module: &'a Module<'a>) -> Self {
        let mut graph = Self {
            parameters: module.functions.iter().map(|it| (it.name, &it.parameters[..])).collect(),
            has_constant_data: module.variables.iter().any(|it| it.rest.contains("addrspace(2)")),
            ..Self::default()
        };
        module.functions.iter().for_each(|function| graph.add_function(function));
        graph
    }

    fn known_values(mut self) -> HashSet<Value<'a>> {
        let mut known = HashSet::new();
        while let Some(value) = self.newly_known.pop() {
            if !known.insert(value) {
                continue;
            }
            for user in self.users.remove(&value).unwrap_or_default() {
                match self.waits_for.get_mut(&user) {
                    Some(count @ 2..) => *count -= 1,
                    _ => self.newly_known.push(user),
                }
            }
        }
        known
    }

    /// `to` is known if one of `inputs` is.
    fn if_any(&mut self, to: Value<'a>, function: &'a str, inputs: &[&'a str]) {
        for &input in inputs.iter().filter(|input| !["undef", "poison"].contains(input)) {
            match is_named(input) {
                true => self.users.entry((function, input)).or_default().push(to),
                false => self.newly_known.push(to),
            }
        }
    }

    /// `to` is known if all of `inputs` are.
    fn if_all(&mut self, to: Value<'a>, inputs: &[&'a str]) {
        let named: Vec<&str> = inputs.iter().copied().filter(|input| is_named(input)).collect();
        self.waits_for.insert(to, named.len());
        self.if_any(to, to.0, &named);
        self.newly_known.extend(named.is_empty().then_some(to));
    }

    fn add_function(&mut self, function: &'a Function<'a>) {
        let name = function.name;
        // For each pointer into a private variable, that variable. A kernel's pointer arguments
        // count as variables, which covers structs that are passed by value.
        let arguments = function.parameters.iter().filter(|_| function.is_kernel);
        let mut variables: HashMap<&str, &str> = arguments.map(|&it| (it, it)).collect();
        for instruction in &function.body {
            let (values, to) = (instruction.values(), (name, instruction.result.unwrap_or("")));
            let variable =
                |index: usize| values.get(index).and_then(|it| variables.get(it)).copied();
            let mut leaked: &[&str] = &[];
            match (instruction.opcode, instruction.callee()) {
                ("alloca", _) => drop(variables.insert(to.1, to.1)),
                ("getelementptr", _) => drop(variable(1).map(|it| variables.insert(to.1, it))),
                ("bitcast" | "addrspacecast", _) if variable(0).is_some() => {
                    variable(0).map(|it| variables.insert(to.1, it));
                    self.if_all(to, &values);
                }
                ("load", _) => self.read(to, instruction, 1, variable(1)),
                ("store", _) => {
                    variable(1).inspect(|&it| self.if_any((name, it), name, &values[..1]));
                    leaked = values.get(..1).unwrap_or_default();
                }
                (_, Some(callee)) if callee.starts_with("llvm.lifetime.") => {}
                (_, Some(callee)) if callee.starts_with("llvm.memcpy.") => {
                    variable(0).inspect(|&it| self.read((name, it), instruction, 1, variable(1)));
                }
                (_, Some(callee)) if demangle(callee).starts_with("vload") => {
                    self.read(to, instruction, 1, variable(1));
                }
                (opcode, callee) => {
                    self.add_operation(to, opcode, callee, &values);
                    leaked = &values;
                }
            }
            // What else is stored in a variable cannot be told once its address gets out.
            let leaked = leaked.iter().filter_map(|it| variables.get(it));
            let is_argument = |it: &&&str| function.parameters.contains(it);
            self.newly_known.extend(leaked.filter(|it| !is_argument(it)).map(|&it| (name, it)));
        }
    }

    /// `to` gets what an instruction reads through its operand of this index.
    fn read(
        &mut self,
        to: Value<'a>,
        from: &Instruction<'a>,
        index: usize,
        variable: Option<&'a str>,
    ) {
        match (from.address_space(index), variable) {
            (Some(1 | 3), _) => {}
            (Some(2), _) if !self.has_constant_data => {}
            (_, Some(variable)) => self.if_any(to, to.0, &[variable]),
            (_, None) => self.newly_known.push(to),
        }
    }

    fn add_operation(
        &mut self,
        to: Value<'a>,
        opcode: &str,
        callee: Option<&'a str>,
        values: &[&'a str],
    ) {
        let function = to.0;
        if let Some((callee, parameters)) =
            callee.and_then(|it| Some((it, *self.parameters.get(it)?)))
        {
            for (&parameter, &value) in parameters.iter().zip(values) {
                self.if_any((callee, parameter), function, &[value]);
            }
            return self.users.entry((callee, RETURNED)).or_default().push(to);
        }
        let builtin = callee.map(demangle);
        let starts_with = |starts: &[&str]| {
            starts.iter().any(|it| builtin.is_some_and(|name| name.starts_with(it)))
        };
        match opcode {
            "ret" => self.if_any((function, RETURNED), function, values),
            "icmp" | "fcmp" => self.newly_known.push(to),
            "phi" => self.if_any(to, function, values),
            "select" => self.if_any(to, function, values.get(1..).unwrap_or_default()),
            "extractelement" => self.if_any(to, function, values.get(..1).unwrap_or_default()),
            "insertelement" | "shufflevector" => {
                self.if_any(to, function, values.get(..2).unwrap_or_default())
            }
            _ if starts_with(&NEVER_KNOWN) => {}
            _ if starts_with(&FEW_VALUES) || starts_with(&["get_"]) => self.newly_known.push(to),
            _ if builtin.is_some_and(|name| CHOOSERS.contains(&name)) => {
                self.if_any(to, function, values)
            }
            _ => self.if_all(to, values),
        }
    }
}
