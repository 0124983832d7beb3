//! Random structs have the same layout in Rust and on the drivers.

use crate::bindings::comparison::compare;
use clkernel_tests::Driver::{self, *};
use clkernel_tests::Fixture;
use fastrand::Rng;

const SCALARS: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"];
const SPELLINGS: [&str; 5] =
    ["signed char", "unsigned", "long int", "unsigned short int", "const int"];

struct Generator {
    random: Rng,
    /// The types so far that a field or an array may have.
    types: Vec<String>,
    names: usize,
}

impl Generator {
    fn one_in(&mut self, n: u32) -> bool {
        self.random.u32(..n) == 0
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn aligned(&mut self) -> String {
        format!(" __attribute__((aligned({})))", 1 << self.random.u32(..7))
    }

    fn attributes(&mut self, rarity: u32) -> String {
        let packed = if self.one_in(rarity) { " __attribute__((packed))" } else { "" };
        packed.to_owned() + &if self.one_in(rarity) { self.aligned() } else { String::new() }
    }

    fn keyword(&mut self) -> &'static str {
        if self.one_in(4) { "union" } else { "struct" }
    }

    fn body(&mut self, depth: u32) -> String {
        let fields: String = (0..self.random.u32(1..6)).map(|_| self.field(depth)).collect();
        format!("{{{fields} }}{}", self.attributes(5))
    }

    fn field(&mut self, depth: u32) -> String {
        let kind = match self.random.u32(..12) {
            0 if depth < 2 => return format!(" {} {};", self.keyword(), self.body(depth + 1)),
            1 if depth < 2 => format!("{} {}", self.keyword(), self.body(depth + 1)),
            // The first few are small, which keeps sizes from growing without end.
            2 | 3 => self.random.choice(&self.types[..self.types.len().min(24)]).unwrap().clone(),
            4 | 5 => format!(
                "{}{}",
                self.random.choice(SCALARS).unwrap(),
                self.random.choice([2, 3, 4, 8, 16]).unwrap()
            ),
            6 => self.random.choice(SPELLINGS).unwrap().to_owned(),
            _ => self.random.choice(SCALARS).unwrap().to_owned(),
        };
        let lengths = ["", "", "", "", "", "[1]", "[3]", "[2][sizeof(short) + 1]", "[33]"];
        let length = self.random.choice(&lengths[..if depth > 0 { 7 } else { 9 }]).unwrap();
        format!(" {kind} {}{length}{};", self.name("f"), self.attributes(10))
    }

    /// A declaration, and a kernel that takes its type.
    fn declaration(&mut self) -> String {
        let (name, mut is_element) = (self.name("T"), true);
        let mut spelling = name.clone();
        let mut text = match self.random.u32(..10) {
            0 => {
                let last = self
                    .random
                    .choice(["7", "-1", "300", "0x80000000", "-70000", "1L << 40"])
                    .unwrap();
                let packed = if self.one_in(2) { "__attribute__((packed))" } else { "" };
                format!(
                    "typedef enum {packed} {{ {}, {} = {last} }} {name};",
                    self.name("E"),
                    self.name("E")
                )
            }
            1 => {
                is_element = false;
                format!("typedef {} {} {name}{};", self.keyword(), self.body(0), self.aligned())
            }
            2 | 3 => {
                spelling = format!("{} {name}", self.keyword());
                format!("{spelling} {};", self.body(0))
            }
            _ => format!("typedef {} {} {name};", self.keyword(), self.body(0)),
        };
        if !is_element {
            spelling = self.name("T");
            text += &format!(
                "\ntypedef struct {{ char before; {name} inner; char after; }} {spelling};"
            );
        }
        if self.one_in(5) {
            text = format!(
                "#pragma pack(push, {})\n{text}\n#pragma pack(pop)",
                1 << self.random.u32(..5)
            );
        }
        self.types.push(spelling);
        text + "\n"
    }
}

fn agree(name: &str, seeds: std::ops::Range<u64>, drivers: &[Driver]) {
    let fixture = Fixture::new(name, ".bindings()");
    for seed in seeds.clone() {
        let mut generator =
            Generator { random: Rng::with_seed(seed), types: vec!["small".into()], names: 0 };
        let declarations: String = (0..100).map(|_| generator.declaration()).collect();
        let kernel = |(index, types): (usize, &[String])| {
            let parameters =
                types.iter().enumerate().map(|(at, kind)| format!("global {kind} *p{at}"));
            format!("kernel void k{index}({}) {{}}\n", parameters.collect::<Vec<_>>().join(", "))
        };
        let kernels: String = generator.types[1..].chunks(50).enumerate().map(kernel).collect();
        let head = "typedef long small __attribute__((aligned(2)));\n";
        fixture.write(format!("kernels/seed{seed}.cl"), [head, &declarations, &kernels].concat());
    }
    let counts = compare(&fixture, drivers);
    println!("{counts:?}");
    assert_eq!(counts.arguments, 100 * seeds.count());
}

#[test]
fn random_structs_agree_with_pocl_and_intel() {
    agree("typed-layouts", 0..1, &[Pocl3, Intel]);
}

mod real_code {
    use super::*;

    #[test]
    #[ignore = "compiles 2,000 types on four drivers"]
    fn many_random_structs_agree() {
        agree("typed-many-layouts", 1..21, &[Pocl3, Pocl7, Intel, Oclgrind]);
    }
}
