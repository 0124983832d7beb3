//! What a program's kernels take, as the front end found it.

use std::collections::HashSet;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

/// A type of OpenCL C that holds one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// Its name with no typedef: `unsigned int`.
    pub c: &'static str,
    /// The Rust type that holds the same values: `u32`.
    pub rust: &'static str,
    pub size: u64,
}

impl Scalar {
    pub const INT: Self = Self { c: "int", rust: "i32", size: 4 };

    /// The type of a one-word name, such as `uint` or `atomic_int`.
    pub fn named(word: &str) -> Option<Self> {
        let (c, rust, size) = match word {
            "bool" | "_Bool" => ("bool", "bool", 1),
            "char" => ("char", "i8", 1),
            "uchar" => ("unsigned char", "u8", 1),
            "short" => ("short", "i16", 2),
            "ushort" => ("unsigned short", "u16", 2),
            "int" => return Some(Self::INT),
            "uint" => ("unsigned int", "u32", 4),
            "long" => ("long", "i64", 8),
            "ulong" => ("unsigned long", "u64", 8),
            "half" => ("half", "Half", 2),
            "float" => ("float", "f32", 4),
            "double" => ("double", "f64", 8),
            "atomic_int" => ("atomic_int", "i32", 4),
            "atomic_flag" => ("atomic_flag", "i32", 4),
            "atomic_uint" => ("atomic_uint", "u32", 4),
            "atomic_long" => ("atomic_long", "i64", 8),
            "atomic_ulong" => ("atomic_ulong", "u64", 8),
            "atomic_float" => ("atomic_float", "f32", 4),
            "atomic_double" => ("atomic_double", "f64", 8),
            _ => return None,
        };
        Some(Self { c, rust, size })
    }

    /// The integer of this size.
    pub fn integer(size: u64, is_signed: bool) -> Option<Self> {
        let name = ["char", "short", "int", "long"].get(size.checked_ilog2()? as usize)?;
        Self::named(&format!("{}{name}", if is_signed { "" } else { "u" }))
    }

    /// For an integer type, whether it is signed.
    pub fn is_signed(self) -> Option<bool> {
        self.rust.starts_with(['i', 'u']).then(|| self.rust.starts_with('i'))
    }

    pub fn is_atomic(self) -> bool {
        self.c.starts_with("atomic_")
    }

    /// The name of the vector of this many: `uint4`.
    pub fn vector_name(self, lanes: u64) -> String {
        format!("{}{lanes}", self.c.replace("unsigned ", "u"))
    }
}

/// The value of a constant expression, and its type.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i128, Scalar),
    Float(f64, Scalar),
}

/// A macro, an unnamed enum's member or a `constant` whose value is a number.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub doc: Doc,
    pub value: Number,
}

/// A type whose layout is the same on every device.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Data {
    Scalar(Scalar),
    Vector(Scalar, u64),
    Array(Rc<Data>, u64),
    Declared(Shared),
}

impl Data {
    pub fn size(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size,
            Self::Vector(scalar, lanes) => scalar.size * lanes.next_power_of_two(),
            Self::Array(element, len) => element.size() * len,
            Self::Declared(declared) => declared.size,
        }
    }

    /// What is left without any array around it, and the arrays' lengths from the outside in.
    pub fn innermost(&self) -> (&Self, Vec<u64>) {
        let (mut inner, mut lengths) = (self, Vec::new());
        while let Self::Array(element, len) = inner {
            lengths.push(*len);
            inner = element;
        }
        (inner, lengths)
    }

    /// The struct, union or enum that it is, or is an array of.
    pub fn declared(&self) -> Option<&Shared> {
        match self {
            Self::Array(element, _) => element.declared(),
            Self::Declared(declared) => Some(declared),
            _ => None,
        }
    }
}

/// Text from comments. It takes no part in comparing types.
#[derive(Clone, Debug, Default, Eq)]
pub struct Doc(pub Option<Rc<str>>);

impl Doc {
    /// The comments of the names that one declaration has. Only the first few repeat it.
    pub fn for_each_name(&self) -> impl Iterator<Item = Self> {
        std::iter::repeat_n(self.clone(), 16).chain(std::iter::repeat(Self::default()))
    }
}

impl PartialEq for Doc {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Doc {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// A struct, union or enum.
#[derive(Debug, Hash)]
pub struct Declared {
    /// How C names it, as `Body` or `struct body`. `None` if it has no name.
    pub spelling: Option<String>,
    /// `None` if it has no tag. Every use of it then has the qualifiers of `spelling`.
    pub qualified: Option<Qualified>,
    /// Its typedef names, then its tag.
    pub names: Vec<String>,
    pub doc: Doc,
    pub size: u64,
    /// The alignment of the type that `spelling` names.
    pub align: u64,
    pub body: Body,
}

/// The qualifiers that come with a type's spelling, and how to spell it without them.
#[derive(Debug, Hash)]
pub struct Qualified {
    pub is_const: bool,
    pub is_volatile: bool,
    pub space: Option<Space>,
    pub bare: String,
}

#[derive(Debug, Hash)]
pub enum Body {
    Struct(Vec<Field>),
    Union(Vec<Field>),
    Enum(Scalar, Vec<Enumerator>),
}

impl Declared {
    pub fn fields(&self) -> &[Field] {
        match &self.body {
            Body::Struct(fields) | Body::Union(fields) => fields,
            Body::Enum(..) => &[],
        }
    }
}

#[derive(Debug, Hash)]
pub struct Field {
    /// `None` for an anonymous struct or union.
    pub name: Option<String>,
    pub doc: Doc,
    pub offset: u64,
    pub data: Data,
}

#[derive(Clone, Debug, Hash)]
pub struct Enumerator {
    pub name: String,
    pub doc: Doc,
    pub value: i128,
}

/// A [`Declared`] that compares by a hash of its content. Types refer to each other many times
/// over, so comparing them field by field could take exponential time.
#[derive(Clone, Debug)]
pub struct Shared(Rc<Declared>, u64);

impl Shared {
    pub fn new(declared: Declared) -> Self {
        let mut hasher = DefaultHasher::new();
        // Programs that share a header may add typedef names of their own.
        (&declared.spelling, declared.size, declared.align, &declared.body).hash(&mut hasher);
        Self(Rc::new(declared), hasher.finish())
    }
}

impl Deref for Shared {
    type Target = Declared;

    fn deref(&self) -> &Declared {
        &self.0
    }
}

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1
    }
}

impl Eq for Shared {}

impl Hash for Shared {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.1.hash(hasher);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Constant,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// Why an argument or a kernel has no Rust type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Untyped {
    /// A name that the source does not declare, which a run-time define may give.
    UnknownName(Rc<str>),
    /// A type whose size is up to the device.
    DeviceSized(Rc<str>),
    /// The devices' macros change it.
    DependsOnDevice,
    /// A struct that is declared and never defined.
    Incomplete(Rc<str>),
    /// Something that Rust has no form for.
    Unsupported(&'static str),
    /// The token at which reading stopped.
    Unreadable(Rc<str>),
}

impl fmt::Display for Untyped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownName(name) => write!(f, "`{name}` is not defined at build time"),
            Self::DeviceSized(name) => write!(f, "the size of `{name}` depends on the device"),
            Self::DependsOnDevice => write!(f, "the device's macros change it"),
            Self::Incomplete(name) => write!(f, "`{name}` has no definition"),
            Self::Unsupported(what) => write!(f, "{what} cannot be typed"),
            Self::Unreadable(token) => write!(f, "its declaration cannot be read at `{token}`"),
        }
    }
}

/// What a kernel's parameter takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Takes {
    Value(Data),
    /// `to` is `None` for `void`.
    Pointer {
        space: Space,
        is_const: bool,
        is_volatile: bool,
        to: Option<Data>,
    },
    Image(Access, Rc<str>),
    Sampler,
    Raw(Untyped),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    /// `None` if the source gives it no name.
    pub name: Option<String>,
    pub doc: Doc,
    pub takes: Takes,
    /// Its declaration, with the macros replaced.
    pub written: String,
}

impl Parameter {
    /// The data that it is, or points to.
    pub fn data(&self) -> Option<&Data> {
        match &self.takes {
            Takes::Value(data) | Takes::Pointer { to: Some(data), .. } => Some(data),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub name: String,
    pub doc: Doc,
    /// An error if not even their number is known.
    pub parameters: Result<Vec<Parameter>, Untyped>,
    /// For a kernel that only some devices have: the `#if` condition that tells them.
    pub condition: Option<String>,
}

/// A program's kernels, for one set of defines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interface {
    pub kernels: Vec<Kernel>,
}

/// The declared types that these parameters reach, each once, and after those that it holds.
pub fn reached<'a>(parameters: impl IntoIterator<Item = &'a Parameter>) -> Vec<&'a Shared> {
    with_parts(parameters.into_iter().filter_map(Parameter::data))
}

/// The same for these types.
pub fn with_parts<'a>(roots: impl Iterator<Item = &'a Data>) -> Vec<&'a Shared> {
    fn visit<'a>(data: &'a Data, seen: &mut HashSet<&'a Shared>, found: &mut Vec<&'a Shared>) {
        if let Some(declared) = data.declared().filter(|declared| seen.insert(declared)) {
            declared.fields().iter().for_each(|field| visit(&field.data, seen, found));
            found.push(declared);
        }
    }
    let (mut seen, mut found) = Default::default();

    roots.for_each(|data| visit(data, &mut seen, &mut found));
    found
}

impl Kernel {
    /// Its parameters, or none if they are not known.
    pub fn known_parameters(&self) -> &[Parameter] {
        self.parameters.as_deref().unwrap_or_default()
    }

    /// The reason for each raw argument, or the one for all.
    pub fn reasons(&self) -> impl Iterator<Item = &Untyped> {
        let each = self.known_parameters().iter().filter_map(|parameter| match &parameter.takes {
            Takes::Raw(why) => Some(why),
            _ => None,
        });
        self.parameters.as_ref().err().into_iter().chain(each)
    }
}

impl Interface {
    /// The types that its kernels take, and their parts.
    pub fn types(&self) -> Vec<&Shared> {
        with_parts(
            self.kernels.iter().flat_map(|it| it.known_parameters()).filter_map(Parameter::data),
        )
    }
}
