//! The declarations of a random program.

use super::macros::{Define, Macros};

const SCALARS: &str = "char uchar short ushort int uint long ulong float float double";
const INTEGERS: &str = "char uchar short ushort int uint long ulong";
/// Built-in functions, which PoCL renames with macros, and words of Rust's.
const AWKWARD_NAMES: &str = "min max length step type in";

/// The parts of a value that the kernel reads.
#[derive(Clone)]
pub enum Shape {
    Number,
    /// Its second lane.
    Vector,
    /// Whether it is this enumerator.
    Enum(String),
    /// Its second element.
    Array(Box<Shape>),
    /// An anonymous member has no name. Of a union, there is one field.
    Record {
        is_union: bool,
        fields: Vec<(Option<String>, Shape)>,
    },
}

impl Shape {
    /// An expression for each of those parts of `place`.
    pub fn reads(&self, place: &str) -> Vec<String> {
        match self {
            Self::Number => vec![place.to_owned()],
            Self::Vector => vec![format!("{place}.y")],
            Self::Enum(enumerator) => vec![format!("{place} == {enumerator}")],
            Self::Array(element) => element.reads(&format!("{place}[1]")),
            Self::Record { fields, .. } => {
                let reads = |(name, shape): &(Option<String>, Shape)| match name {
                    Some(name) => shape.reads(&format!("{place}.{name}")),
                    None => shape.reads(place),
                };
                fields.iter().flat_map(reads).collect()
            }
        }
    }
}

#[derive(Clone)]
pub struct Type {
    pub spelling: String,
    pub shape: Shape,
    /// The defines that may change it.
    pub steering: Vec<usize>,
}

pub struct Types {
    pub macros: Macros,
    pub declared: Vec<Type>,
    pub text: String,
}

impl Types {
    /// A built-in type, or one that is declared.
    pub fn any(&mut self) -> Type {
        let macros = &mut self.macros;
        let (spelling, shape) = match macros.random.u32(..12) {
            0..4 if !self.declared.is_empty() => {
                return macros.random.choice(&self.declared).unwrap().clone();
            }
            4 => (macros.word("float4 int2").to_owned(), Shape::Vector),
            5 => ([macros.word(SCALARS), macros.word("2 3 4 8")].concat(), Shape::Vector),
            6 => {
                (macros.word("unsigned signed_char unsigned_long").replace('_', " "), Shape::Number)
            }
            _ => (macros.word(SCALARS).to_owned(), Shape::Number),
        };
        Type { spelling, shape, steering: Vec::new() }
    }

    /// Declares one more type, and at times a qualified name for it.
    pub fn declare(&mut self) {
        let rename = self.macros.one_in(7).then(|| self.macros.rename());
        self.text.extend(rename.iter().map(|(start, _)| &**start));
        let mut new = match self.macros.random.u32(..10) {
            0..2 => self.number(),
            2..4 => self.enumeration(),
            _ => self.record(),
        };
        if self.macros.one_in(3) {
            let (name, qualifier) = (self.macros.name("View"), self.macros.word("const volatile"));
            self.text += &format!("typedef {qualifier} {} {name};\n", new.spelling);
            self.declared.push(new.clone());
            new.spelling = name;
        }
        self.declared.push(new);
        self.text.extend(rename.filter(|_| self.macros.one_in(2)).map(|(_, end)| end));
    }

    fn number(&mut self) -> Type {
        let (macros, mut steering) = (&mut self.macros, Vec::new());
        let (name, both) = (macros.name("Real"), [macros.word(SCALARS), macros.word(SCALARS)]);
        let [first, second] = both.map(|scalar| format!("typedef {scalar} {name};"));
        self.text += &match macros.random.u32(..10) {
            0..4 => macros.either([&first, &second], &mut steering),
            4..6 => {
                let (option, lines) = macros.with_default(both, &mut steering);
                format!("{lines}typedef {option} {name};\n")
            }
            6 => {
                let given = macros.name("GIVEN");
                let value = both[0].to_owned();
                macros.required.push(Define { name: given.clone(), value, may_change: false });
                format!("typedef {given} {name};\n")
            }
            7 => format!(
                "{first}{}#define {name} {}\n#endif\n",
                macros.condition(&mut steering),
                both[1]
            ),
            8 => format!("typedef {} {name} __attribute__((aligned(1)));\n", both[0]),
            _ => format!("#define {name} {}\n", both[0]),
        };
        Type { spelling: name, shape: Shape::Number, steering }
    }

    fn enumeration(&mut self) -> Type {
        let (macros, mut steering) = (&mut self.macros, Vec::new());
        let [first, second, last] = ["A", "B", "C"].map(|stem| macros.name(stem));
        let head = match macros.random.u32(..5) {
            0 => "enum __attribute__((packed))",
            _ => "enum",
        };
        let (mut values, mut base) =
            ("0 3 -2 200 70000 1L<<31 0x80000000 1L<<40 'a'", String::new());
        if macros.one_in(5) {
            (values, base) = ("0 3 20", format!(" : {}", macros.word(INTEGERS)));
        }
        let mut value = macros.word(values).to_owned();
        if macros.one_in(5) {
            let (option, lines) = macros.with_default([&value, "5"], &mut steering);
            (value, self.text) = (option, format!("{}{lines}", self.text));
        }
        let next = macros.word("*2 +1 |4 +sizeof(short)");
        let body = format!("{base} {{ {first} = {value}, {second} = {first}{next}, {last} }}");
        let shape = Shape::Enum(macros.random.choice([first, second, last]).unwrap());
        Type { spelling: self.define(head, &body), shape, steering }
    }

    fn record(&mut self) -> Type {
        let mut steering = Vec::new();
        let (keyword, body, shape) = self.body(true, &mut steering);
        let [limit, other] = [(); 2].map(|()| self.macros.word("1 2 4 8"));
        let (start, end) = match self.macros.random.u32(..16) {
            0 => (format!("#pragma pack({limit})\n"), "#pragma pack()\n"),
            1 => (format!("_Pragma(\"pack(push, {limit})\")\n"), "_Pragma(\"pack(pop)\")\n"),
            2 => (
                format!("#pragma pack(push, outer, {other})\n#pragma pack(push, {limit})\n"),
                "#pragma pack(pop, outer)\n",
            ),
            3 => {
                let condition = self.macros.condition(&mut steering);
                let start = format!("#pragma pack(push){condition}#pragma pack({limit})\n#endif\n");
                (start, "#pragma pack(pop)\n")
            }
            _ => Default::default(),
        };
        self.text += &start;
        let spelling = self.define(keyword, &body);
        self.text += end;
        Type { spelling, shape, steering }
    }

    /// Writes a definition with a tag, a typedef or both, and gives a way to spell its type.
    fn define(&mut self, head: &str, body: &str) -> String {
        let (tag, name) = (self.macros.name("Tag"), self.macros.name("Type"));
        let tagged = format!("{} {tag}", head.split(' ').next().unwrap());
        let (text, spelling) = match self.macros.random.u32(..6) {
            0 | 1 => (format!("{head} {tag} {body};\n"), tagged),
            2 => (format!("typedef const {head} {tag} {body} {name};\n"), tagged),
            3 => (format!("typedef {head} {tag} {body} {name};\n"), name),
            _ => (format!("typedef {head} {body} {name};\n"), name),
        };
        self.text += &text;
        spelling
    }

    fn body(&mut self, is_outer: bool, steering: &mut Vec<usize>) -> (&'static str, String, Shape) {
        let (is_union, mut text, mut fields) = (self.macros.one_in(6), String::new(), Vec::new());
        for index in 0..self.macros.random.u32(1..4) {
            let is_awkward = is_outer && index == 0 && self.macros.one_in(4);
            let name = match is_awkward {
                true => self.macros.word(AWKWARD_NAMES).to_owned(),
                false => self.macros.name("f"),
            };
            if self.macros.one_in(16) {
                let extra = format!("{} {};", self.macros.word(SCALARS), self.macros.name("f"));
                text += &self.macros.either([&extra, ""], steering);
            }
            if is_outer && self.macros.one_in(10) {
                let (keyword, body, shape) = self.body(false, steering);
                let name = (index != 1).then_some(name);
                text += &format!(" {keyword} {body} {};", name.as_deref().unwrap_or_default());
                fields.push((name, shape));
                continue;
            }
            let Type { spelling, mut shape, steering: own } = self.any();
            steering.extend(own);
            let length = match self.macros.random.u32(..14) {
                0 => self.macros.word("[2] [3] [sizeof(short)+1]").to_owned(),
                1 => {
                    let (option, lines) = self.macros.with_default(["2", "3"], steering);
                    self.text += &lines;
                    format!("[{option}]")
                }
                _ => String::new(),
            };
            if !length.is_empty() {
                shape = Shape::Array(shape.into());
            }
            text += &format!(" {spelling} {name}{length}{};", self.attribute(24));
            fields.push((Some(name), shape));
        }
        if is_union {
            fields = vec![self.macros.random.choice(fields).unwrap()];
        }
        let keyword = if is_union { "union" } else { "struct" };
        (keyword, format!("{{{text} }}{}", self.attribute(10)), Shape::Record { is_union, fields })
    }

    fn attribute(&mut self, rarity: u32) -> String {
        match self.macros.random.u32(..rarity) {
            0 => " __attribute__((packed))".to_owned(),
            1 => format!(" __attribute__((aligned({})))", self.macros.word("2 8 16 32")),
            _ => String::new(),
        }
    }
}
