//! A random program: its text, its kernel's parameters, and the defines that it is loaded with.
//!
//! The kernel copies parts of its arguments to `out`. A second kernel, `sizes`, tells how large a
//! raw value must be.

use super::macros::{Define, Macros, RENAMES};
use super::types::{Shape, Type, Types};

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value,
    Buffer,
    Local,
}

pub struct Parameter {
    pub name: String,
    pub passing: Passing,
    /// A buffer's is an array's.
    pub shape: Shape,
    spelling: String,
}

pub struct Source {
    pub name: String,
    pub text: String,
    pub kernel: &'static str,
    /// Those after `out`.
    pub parameters: Vec<Parameter>,
    /// What build.rs defines.
    pub built_with: Option<Define>,
    /// The run-time defines of each load.
    pub loads: [Vec<Define>; 2],
    /// The defines that redefine a word of the parameter list after the kernel. The assertions
    /// repeat a raw parameter as it is written, so they may then refuse the load.
    pub obscuring: Vec<String>,
}

const HEAD: &str = "typedef long Wide;\n#ifndef BIAS\n#define BIAS 0\n#endif\n";
const OWN_MIN: &str = "#ifndef min\n#define min(a, b) ((a) < (b) ? (a) : (b))\n#endif\n";

impl Source {
    pub fn new(seed: u64) -> Self {
        let mut types =
            Types { macros: Macros::new(seed), declared: Vec::new(), text: HEAD.into() };
        types.macros.offer("BIAS", "7");
        if types.macros.one_in(4) {
            types.text += OWN_MIN;
        }
        (0..types.macros.random.u32(1..4)).for_each(|_| types.declare());
        let (mut parameters, mut list) = (Vec::new(), String::from("global Wide *out"));
        for _ in 0..types.macros.random.u32(2..4) {
            list += &add_parameter(&mut types, &mut parameters);
        }
        let Types { mut macros, mut text, .. } = types;
        if macros.one_in(10) {
            text += &macros.rename().0;
        }
        let kernel = if macros.one_in(12) { macros.word("rotate match") } else { "k" };
        let kernels = kernels(&mut macros, kernel, &list, &parameters);
        text += &kernels;
        let mut obscuring = Vec::new();
        if macros.one_in(3) {
            // It follows all code, so it changes nothing, whatever it is called.
            let (word, mut steering) = (any_word(&mut macros, &text), Vec::new());
            let condition = macros.condition(&mut steering);
            text += &format!("{condition}#undef {word}\n#define {word} 1\n#endif\n");
            // The assertions repeat the kernel's own condition too, and cannot foresee a define.
            if kernels.lines().any(|line| line.starts_with("#if ") && line.contains(&word)) {
                macros.reach(&steering);
            }
            steering.retain(|_| list.contains(&word));
            obscuring.extend(steering.iter().map(|&index| macros.defines[index].name.clone()));
        }

        macros.random.shuffle(&mut macros.defines);
        let has_spare = macros.defines.len() > 1 && macros.one_in(5);
        let built_with = has_spare.then(|| macros.defines.remove(0));
        let loads = [Vec::new(), run_time_defines(&mut macros)];
        let loads = loads.map(|own| [own, macros.required.clone()].concat());
        Self { name: format!("p{seed}"), text, kernel, parameters, built_with, loads, obscuring }
    }
}

/// Adds a parameter or two, and gives their text.
fn add_parameter(types: &mut Types, parameters: &mut Vec<Parameter>) -> String {
    let Type { spelling, mut shape, mut steering } = match types.macros.one_in(3) {
        true => types.any(),
        false => types.macros.random.choice(&types.declared).unwrap().clone(),
    };
    let macros = &mut types.macros;
    let (name, alias) = (macros.name("a"), macros.name("Alias"));
    let (passing, space) = match macros.random.u32(..12) {
        0..4 => (Passing::Value, ""),
        4 => (Passing::Local, macros.word("local __local")),
        5 | 6 => (Passing::Buffer, macros.word("constant __constant")),
        _ => (Passing::Buffer, macros.word("global __global")),
    };
    let qualifier = if macros.one_in(3) { macros.word("const const volatile") } else { "" };
    let mut text = match macros.random.u32(..8) {
        _ if passing == Passing::Value => format!(", {qualifier} {spelling} {name}"),
        0 => {
            types.text += &format!("typedef {space} {qualifier} {spelling} {alias};\n");
            format!(", {alias} *{name}")
        }
        1 => {
            types.text += &format!("typedef {space} {qualifier} {spelling} *{alias};\n");
            format!(", const {alias} {name}")
        }
        2 => format!(", {spelling} {qualifier} {space} *restrict {name}"),
        3 => {
            shape = Shape::Array(shape.into());
            format!(", {space} {qualifier} {spelling} (*{name})[2]")
        }
        _ => format!(", {space} {qualifier} {spelling} *{name}"),
    };
    if passing == Passing::Buffer {
        shape = Shape::Array(shape.into());
    }
    let mut names = vec![name.clone()];
    if macros.one_in(14) {
        names.push(macros.name("a"));
        let twin = text.replace(&format!(" {name}"), &format!(" {}", names[1]));
        let twin = twin.replace(&format!("*{name}"), &format!("*{}", names[1]));
        text = macros.either([&[&*twin, &text].concat(), &[&*text, &twin].concat()], &mut steering);
    }
    macros.reach(&steering);
    let parameter =
        |name| Parameter { name, passing, shape: shape.clone(), spelling: spelling.clone() };
    parameters.extend(names.into_iter().map(parameter));
    text
}

fn kernels(macros: &mut Macros, name: &str, list: &str, parameters: &[Parameter]) -> String {
    let store = |values: Vec<String>| -> String {
        values.iter().enumerate().map(|(at, value)| format!("  out[{at}] = {value};\n")).collect()
    };
    let read = parameters.iter().filter(|it| it.passing != Passing::Local);
    let reads = read.flat_map(|it| it.shape.reads(&it.name));
    let body = store(reads.chain(["BIAS".to_owned()]).collect());
    let head = match macros.random.u32(..8) {
        0 => format!("kernel void ({name})"),
        1 => format!("#define ENTRY(name) __kernel void name\nENTRY({name})"),
        2 => format!("kernel __attribute__((reqd_work_group_size(1, 1, 1))) void {name}"),
        _ => format!("kernel void {name}"),
    };
    let mut text = format!("{head}({list}) {{\n{body}}}\n");
    if macros.one_in(8) {
        let mut steering = Vec::new();
        text = macros.either([&text, ""], &mut steering);
        macros.reach(&steering);
    }
    let sizes = store(parameters.iter().map(|it| format!("sizeof({})", it.spelling)).collect());
    format!("{text}kernel void sizes(global Wide *out) {{\n{sizes}}}\n")
}

fn any_word(macros: &mut Macros, text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words = words.filter(|word| word.starts_with(char::is_alphabetic) && *word != "defined");
    macros.random.choice(words.collect::<Vec<_>>()).unwrap().to_owned()
}

fn run_time_defines(macros: &mut Macros) -> Vec<Define> {
    let mut defines = macros.defines.clone();
    match macros.random.u32(..10) {
        0 => {
            let (name, value) = macros.random.choice(RENAMES).unwrap();
            defines = vec![Define { name: name.into(), value: value.into(), may_change: true }];
        }
        1..5 => defines.retain(|define| !define.may_change),
        // One change cannot hide behind the refusal of another.
        _ => defines = vec![defines.into_iter().max_by_key(|it| it.may_change).unwrap()],
    }
    defines
}
