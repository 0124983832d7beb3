//! Random programs with no undefined behaviour, for the launch that `probe digest` makes.

use fastrand::Rng;
use std::fmt::{self, Write};

/// `rl` reads a number, often one at the edge of its type. `hl` hashes one.
pub const HEADER: &str = r#"#include "grid.h"
static ulong rl(global const uint *in, uint k) {
    uint a = IN(k % 16), b = IN((k + 5) % 16) * 2654435761u >> 7;
    return b % 8 == 0 ? a % 5 - 2ul : b % 8 == 1 ? (1ul << (7 + a % 8 * 8)) - (a >> 31) : upsample(b * a, a);
}
#define INPUTS ulong longs[12]; _Pragma("nounroll") for (uint k = 0; k < 12; k++) longs[k] = rl(in, k);
static uint hl(ulong x) { return x ^ (uint)(x >> 32) * 3; }
"#;

const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];

// In these patterns, `@` is the function, `#` an expression of the type `T`, `$` a scalar one, and
// `?` an unsigned one. `S` and `U` are the integer types of `T`'s size.
#[rustfmt::skip]
const INTEGER_CALLS: [(&str, &str); 14] = [
    ("clz popcount", "@(#)"),
    ("abs", "as_T(@(#))"),
    ("abs_diff", "as_T(@(#, #))"),
    ("add_sat sub_sat hadd rhadd max min mul_hi rotate", "@(#, #)"),
    ("max min", "@(#, $)"),
    ("mad_hi mad_sat bitselect", "@(#, #, #)"),
    ("select", "@(#, #, ?)"),
    ("clamp", "@(#, (T)3, (T)100)"),
    ("any all", "(T)(@(as_S(#)))"),
    ("& | ^", "(T)(# @ #)"),
    ("< == >=", "as_T((S)(# @ #))"),
    (">>", "(T)(# @ #)"),
    ("/ %", "(T)(# @ (T)(# & (T)63 | (T)2))"),
    ("+ - * <<", "convert_T(convert_L(#) @ convert_L(#))"),
];

#[derive(Clone, Copy, PartialEq)]
struct Type {
    scalar: &'static str,
    width: usize,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scalar)?;
        if self.width > 1 { write!(f, "{}", self.width) } else { Ok(()) }
    }
}

impl Type {
    fn of(self, scalar: &'static str) -> Self {
        Self { scalar, ..self }
    }

    fn scalar(self) -> Self {
        Self { width: 1, ..self }
    }

    /// The integer type of the same size.
    fn integer(self, is_unsigned: bool) -> Self {
        let size = INTEGERS.iter().position(|it| *it == self.scalar).unwrap();
        self.of(INTEGERS[size & !1 | usize::from(is_unsigned)])
    }

    fn lanes(self, name: &str) -> Vec<String> {
        let lane =
            |index| if self.width > 1 { format!("{name}.s{index}") } else { name.to_owned() };
        (0..self.width).map(lane).collect()
    }
}

/// Makes programs, and counts what it puts into them.
pub struct Generator {
    rng: Rng,
    /// Whether it may write what is known to be in doubt.
    is_bold: bool,
    used_types: Vec<Type>,
    helpers: Vec<String>,
    pub expressions: usize,
    pub calls: usize,
    pub overloads: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let rng = Rng::with_seed(seed);
        let (used_types, helpers) = (Vec::new(), Vec::new());
        Self { rng, is_bold: false, used_types, helpers, expressions: 0, calls: 0, overloads: 0 }
    }

    /// A program that hashes the values of `count` expressions. A bold one is often left out.
    pub fn program(&mut self, count: usize, is_bold: bool) -> String {
        (self.is_bold, self.used_types, self.helpers) = (is_bold, Vec::new(), Vec::new());
        let mut body = String::new();
        for index in 0..count {
            let kind = self.kind();
            let _ = write!(body, "    {{ uint h = 1; {}", self.statement(kind));
            for lane in kind.lanes("r") {
                let _ = write!(body, " h = h * 31 + hl({lane});");
            }
            let _ = writeln!(body, " OUT({}) ^= h; }}", index % 16);
        }
        self.expressions += count;
        let mut variables = String::new();
        for kind in self.used_types.clone() {
            let _ = write!(variables, "    {kind} spare_{kind}");
            for name in ["a", "b", "c"] {
                let lanes = (0..kind.width)
                    .map(|_| format!("({})longs[{}]", kind.scalar, self.rng.u8(..12)));
                let _ = write!(
                    variables,
                    ", {name}_{kind} = ({kind})({})",
                    lanes.collect::<Vec<_>>().join(", ")
                );
            }
            variables += ";\n";
        }
        let helpers = self.helpers.concat();
        format!(
            "#include \"search.h\"\n{helpers}\
             kernel void k(global uint *out, global const uint *in) {{\n    INPUTS\n{variables}{body}}}\n"
        )
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn kind(&mut self) -> Type {
        Type { scalar: self.pick(&INTEGERS), width: self.pick(&[1, 1, 1, 1, 2, 3, 4]) }
    }

    fn variable(&mut self, kind: Type) -> String {
        if !self.used_types.contains(&kind) {
            self.used_types.push(kind);
        }
        format!("{}_{kind}", self.pick(&["a", "b", "c"]))
    }

    fn constant(&mut self, kind: Type) -> String {
        format!("({kind})(({})({}))", kind.scalar, self.pick(&[0, 1, -1, 7, 8, 31, 100, -128]))
    }

    /// Statements that leave a value in `r`.
    fn statement(&mut self, kind: Type) -> String {
        let step = "r = rotate(r, (T)((uchar)j % 5 > 2 ? $ : $)) ^ #";
        let pattern = match self.rng.u8(..12) {
            0 => format!(
                "T r = #; for (int j = 0; j < {}; j++) {step};",
                self.pick(&["2", "5", "40", "IN(3) % 6"])
            ),
            1 => format!("T r = #;\n#pragma unroll\n    for (int j = 0; j < 3; j++) {step};")
                .replace("\n#", "\n^^"),
            2 => "T r = #; switch (IN(1) % 5) { case 0: r = #; break; case 3: case 1: r = #; }"
                .into(),
            3 => "T t[3] = {#, #, #}; T r = t[IN(2) % 3];".into(),
            4 => "struct { char c; T x, y; } s = {1, #, #}, t = s; T r = IN(4) & 8 ? t.x : t.y;"
                .into(),
            _ => "T r = #;".into(),
        };
        self.fill(&pattern, "", kind, 2 + u8::from(self.is_bold)).replace("^^", "#")
    }

    /// Replaces the placeholders. `~` is a variable, and `L` is `ulong` of the type's width.
    fn fill(&mut self, pattern: &str, function: &str, kind: Type, depth: u8) -> String {
        let mut text = String::new();
        for (at, c) in pattern.char_indices() {
            let is_in_a_word = pattern[..at].ends_with(char::is_uppercase)
                || pattern[at + 1..].starts_with(char::is_uppercase);
            text += &match c {
                '@' => function.to_owned(),
                '#' => self.expression(kind, depth),
                '$' => self.expression(kind.scalar(), depth),
                '?' if !pattern[at..].contains(':') => self.expression(kind.integer(true), depth),
                '~' => self.variable(kind),
                'T' | 'S' | 'U' | 'L' if !is_in_a_word => {
                    let kinds = [kind, kind.integer(false), kind.integer(true), kind.of("ulong")];
                    let kind = kinds["TSUL".find(c).unwrap()];
                    self.variable(kind);
                    kind.to_string()
                }
                c => c.to_string(),
            };
        }
        text
    }

    fn call(&mut self, table: &[(&'static str, &'static str)], kind: Type, depth: u8) -> String {
        let all: Vec<_> = table
            .iter()
            .flat_map(|&(names, pattern)| names.split(' ').map(move |name| (name, pattern)))
            .collect();
        let (name, pattern) = self.pick(&all);
        self.calls += usize::from(name.starts_with(char::is_alphabetic));
        // An `int` does not spread to a vector of a narrower type.
        let pattern =
            pattern.replace("(T)(@(as_S(#)))", &format!("(T)(({})@(as_S(#)))", kind.scalar));
        self.fill(&pattern, name, kind, depth)
    }

    fn expression(&mut self, kind: Type, depth: u8) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return if self.rng.u8(..4) == 0 { self.constant(kind) } else { self.variable(kind) };
        };
        match self.rng.u8(..20) {
            0 => self.expression(kind, 0),
            1 => self.conversion(kind, depth),
            2 => self.helper(kind, depth),
            3 => self.special(kind, depth),
            _ => self.call(&INTEGER_CALLS, kind, depth),
        }
    }

    fn conversion(&mut self, kind: Type, depth: u8) -> String {
        let from = kind.of(self.kind().scalar);
        let saturates = self.rng.bool();
        let rounding = self.pick(&["", "", "_rte", "_rtp", "_rtn", "_rtz"]);
        self.calls += 1;
        let name = format!("convert_{kind}{}{rounding}", if saturates { "_sat" } else { "" });
        self.fill("@(#)", &name, from, depth)
    }

    /// A call of a new function of the program's own.
    fn helper(&mut self, kind: Type, depth: u8) -> String {
        let index = self.helpers.len();
        let body = "x & y ^ z";
        let (mut name, mut prefix) = (
            format!("f{index}"),
            self.pick(&["", "static ", "static inline ", "__attribute__((always_inline)) "]),
        );
        let library = ["sqrtf", "fmaf", "fabsf", "memcmp", "powf", "expf", "strlen", "labs"];
        if self.is_bold && index < library.len() && self.rng.u8(..4) == 0 {
            name = library[index].to_owned();
        } else if self.is_bold && self.rng.bool() {
            name = self
                .pick(&["max", "convert_int_scaled", "atomic_mine", "vload_own", "sqrt", "own"])
                .to_owned();
            prefix = "__attribute__((overloadable)) ";
        }
        let is_overload = prefix.contains("overloadable");
        self.overloads += usize::from(is_overload);
        // The last parameter keeps two overloads of one name and type apart.
        let (tag, argument) = if is_overload {
            (format!(", struct tag{index} *tag"), ", 0")
        } else {
            (String::new(), "")
        };
        let argument = argument.replace('0', &format!("(struct tag{index} *)0"));
        self.helpers.push(format!("struct tag{index};\n{prefix}{kind} {name}({kind} x, {kind} y, {kind} z{tag}) {{ return {body}; }}\n"));
        let first = if self.is_bold { "#" } else { "~" };
        self.fill(&format!("@({first}, #, #{argument})"), &name, kind, depth)
    }

    /// What only some types have, or else a work-item function.
    fn special(&mut self, kind: Type, depth: u8) -> String {
        self.calls += 1;
        let pattern = match (kind.scalar, kind.width, self.rng.u8(..4)) {
            (_, 2 | 4, 0) => self.pick(&["shuffle(#, ?)", "shuffle2(#, #, ?)"]),
            (_, 4, 1) => self.pick(&["(#).wzxx", "(T)((#).hi, $, $)"]),
            ("int" | "uint", _, 1 | 2) => {
                self.pick(&["mul24(# >> 20, # >> 20)", "mad24(# >> 20, # >> 20, # >> 4)"])
            }
            _ => {
                let name = self.pick(&[
                    "global_id",
                    "global_size",
                    "global_offset",
                    "local_id",
                    "local_size",
                    "group_id",
                    "num_groups",
                ]);
                let dimensions = ["0", "1", "2", "3", "IN(0) % 6", "IN(0)"];
                let dimension = self.pick(&dimensions[..if self.is_bold { 6 } else { 3 }]);
                return format!(
                    "({kind})(({})(get_{name}({dimension}) + get_work_dim()))",
                    kind.scalar
                );
            }
        };
        self.fill(pattern, "", kind, depth)
    }
}
