//! C's types while a program is being read, and what they come to once it has been.

use super::layout::TOO_LARGE;
use super::{MAX_NESTING, MAX_SIZE, TOO_DEEP};
use crate::bindings::model::{
    Access, Body, Data, Declared, Doc, Enumerator, Field, Qualified, Scalar, Shared, Space, Takes,
    Untyped,
};
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone, Copy, Default)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub space: Option<Space>,
    pub access: Option<Access>,
}

impl Qualifiers {
    /// Applies a word, if it is a qualifier.
    pub fn apply(&mut self, word: &str) -> bool {
        match word.strip_prefix("__").map_or(word, |rest| rest.trim_end_matches("__")) {
            "const" => self.is_const = true,
            "volatile" => self.is_volatile = true,
            "global" => self.space = Some(Space::Global),
            "constant" => self.space = Some(Space::Constant),
            "local" => self.space = Some(Space::Local),
            "read_only" => self.access = Some(Access::ReadOnly),
            "write_only" => self.access = Some(Access::WriteOnly),
            "read_write" => self.access = Some(Access::ReadWrite),
            "restrict" | "private" => {}
            _ => return false,
        }
        true
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            space: self.space.or(other.space),
            access: self.access.or(other.access),
        }
    }
}

#[derive(Clone)]
pub enum Kind {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u64),
    /// The qualifiers of the elements are kept on the array.
    Array(Rc<Type>, Result<u64, Untyped>),
    Pointer(Rc<Type>),
    /// An index into [`Tags`].
    Tagged(usize),
    Image(Rc<str>),
    Sampler,
    Untyped(Untyped),
}

#[derive(Clone)]
pub struct Type {
    pub kind: Kind,
    pub qualifiers: Qualifiers,
    /// The alignment that a typedef gave it.
    pub aligned: Option<u64>,
    /// How many arrays and pointers it is made of.
    depth: usize,
}

impl Type {
    pub fn new(kind: Kind) -> Self {
        Self { kind, qualifiers: Qualifiers::default(), aligned: None, depth: 0 }
    }

    pub fn untyped(why: Untyped) -> Self {
        Self::new(Kind::Untyped(why))
    }

    /// The type that OpenCL gives this name.
    pub fn built_in(name: &str) -> Option<Self> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        Some(Self::new(match name {
            "void" => Kind::Void,
            "sampler_t" => Kind::Sampler,
            "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t" | "atomic_size_t"
            | "atomic_ptrdiff_t" | "atomic_intptr_t" | "atomic_uintptr_t" => {
                Kind::Untyped(Untyped::DeviceSized(name.into()))
            }
            "queue_t" => Kind::Untyped(Untyped::Unsupported("a queue")),
            _ if name.ends_with("_t")
                && ["image1d", "image2d", "image3d"].contains(&name.get(..7)?) =>
            {
                Kind::Image(name.into())
            }
            _ if stem == name => Kind::Scalar(Scalar::named(name)?),
            _ => return Self::vector(Scalar::named(stem)?, name[stem.len()..].parse().ok()?),
        }))
    }

    pub fn vector(of: Scalar, lanes: u64) -> Option<Self> {
        let is_number = !of.is_atomic() && !["bool", "signed char"].contains(&of.c);
        (is_number && [2, 3, 4, 8, 16].contains(&lanes)).then(|| Self::new(Kind::Vector(of, lanes)))
    }

    pub fn pointer(self, qualifiers: Qualifiers) -> Self {
        self.inside(qualifiers, Kind::Pointer)
    }

    pub fn array(self, len: Result<u64, Untyped>) -> Self {
        let qualifiers = self.qualifiers;
        self.inside(qualifiers, |element| Kind::Array(element, len))
    }

    fn inside(self, qualifiers: Qualifiers, wrap: impl FnOnce(Rc<Self>) -> Kind) -> Self {
        match self.depth + 1 {
            depth if depth > MAX_NESTING => Self::untyped(TOO_DEEP),
            depth => Self { kind: wrap(Rc::new(self)), qualifiers, aligned: None, depth },
        }
    }
}

/// What an expression needs to know of a type.
pub struct Measures {
    pub size: u64,
    pub align: u64,
    pub lanes: u64,
    /// The number that it holds, if it is a scalar or an enum.
    pub scalar: Option<Scalar>,
}

/// A struct, union or enum.
pub struct Tag {
    pub keyword: &'static str,
    pub tag: Option<Rc<str>>,
    /// Its typedef names, each with the qualifiers and the alignment that the typedef gives.
    pub typedefs: Vec<(Rc<str>, Type)>,
    /// `None` until its body has been read.
    pub definition: Option<Result<Definition, Untyped>>,
}

pub struct Definition {
    pub doc: Doc,
    pub size: u64,
    pub align: u64,
    /// How deep structs and arrays nest in it.
    pub depth: usize,
    pub members: Members,
}

pub enum Members {
    /// Each field's name, comment, offset and type.
    Fields(Vec<(Option<Rc<str>>, Doc, u64, Type)>),
    Enumerators(Scalar, Vec<Enumerator>),
}

/// All of a program's structs, unions and enums.
#[derive(Default)]
pub struct Tags {
    pub all: Vec<Tag>,
    finished: HashMap<usize, Shared>,
}

impl Tags {
    fn definition(&self, index: usize) -> Result<&Definition, Untyped> {
        let Tag { keyword, tag, definition, .. } = &self.all[index];
        let name = || format!("{keyword} {}", tag.as_deref().unwrap_or_default());
        let definition = definition.as_ref().ok_or_else(|| Untyped::Incomplete(name().into()))?;
        definition.as_ref().map_err(Untyped::clone)
    }

    pub fn measures(&self, of: &Type) -> Result<Measures, Untyped> {
        let plain = |size, align| Measures { size, align, lanes: 1, scalar: None };
        let natural = match &of.kind {
            Kind::Scalar(it) => Measures { scalar: Some(*it), ..plain(it.size, it.size) },
            Kind::Vector(scalar, lanes) => {
                let lanes = lanes.next_power_of_two();
                Measures { lanes, ..plain(scalar.size * lanes, scalar.size * lanes) }
            }
            Kind::Array(element, len) => {
                let Measures { size, align, .. } = self.measures(element)?;
                if size % align != 0 {
                    return Err(Untyped::Unsupported("an array of a type aligned beyond its size"));
                }
                let len = Some(len.clone()?).filter(|len| *len <= MAX_SIZE);
                plain(
                    len.map(|len| len * size).filter(|all| *all <= MAX_SIZE).ok_or(TOO_LARGE)?,
                    align,
                )
            }
            Kind::Tagged(index) => match self.definition(*index)? {
                Definition { members: Members::Enumerators(it, _), size, align, .. } => {
                    Measures { scalar: Some(*it), ..plain(*size, *align) }
                }
                Definition { size, align, .. } => plain(*size, *align),
            },
            Kind::Pointer(_) => return Err(Untyped::Unsupported("a pointer in memory")),
            Kind::Void | Kind::Image(_) | Kind::Sampler => {
                return Err(Untyped::Unsupported("a type with no size"));
            }
            Kind::Untyped(why) => return Err(why.clone()),
        };
        Ok(Measures { align: of.aligned.unwrap_or(natural.align), ..natural })
    }

    /// How deep structs and arrays nest in a type.
    pub fn depth(&self, of: &Type) -> usize {
        match &of.kind {
            Kind::Array(element, _) => 1 + self.depth(element),
            Kind::Tagged(index) => self.definition(*index).map_or(0, |it| it.depth),
            _ => 0,
        }
    }

    /// What a kernel's parameter of this type takes. Call it once the whole program is read.
    pub fn takes(&mut self, parameter: &Type) -> Result<Takes, Untyped> {
        let (to, qualifiers) = match &parameter.kind {
            Kind::Pointer(to) => (to, to.qualifiers),
            Kind::Array(element, _) => (element, parameter.qualifiers),
            Kind::Sampler => return Ok(Takes::Sampler),
            Kind::Image(name) => {
                let access = parameter.qualifiers.access.unwrap_or(Access::ReadOnly);
                return Ok(Takes::Image(access, name.clone()));
            }
            _ => return self.data(parameter).map(Takes::Value),
        };
        let Qualifiers { is_const, is_volatile, space, .. } = qualifiers;
        let to = if matches!(to.kind, Kind::Void) { None } else { Some(self.data(to)?) };
        let space = space.ok_or(Untyped::Unsupported("a pointer with no address space"))?;
        Ok(Takes::Pointer { space, is_const, is_volatile, to })
    }

    fn data(&mut self, of: &Type) -> Result<Data, Untyped> {
        self.measures(of)?;
        match &of.kind {
            Kind::Scalar(scalar) => Ok(Data::Scalar(*scalar)),
            Kind::Vector(scalar, lanes) => Ok(Data::Vector(*scalar, *lanes)),
            Kind::Array(element, len) => Ok(Data::Array(self.data(element)?.into(), len.clone()?)),
            Kind::Tagged(index) => self.finish(*index).map(Data::Declared),
            _ => Err(Untyped::Unsupported("a type with no size")),
        }
    }

    pub fn finish(&mut self, index: usize) -> Result<Shared, Untyped> {
        if let Some(finished) = self.finished.get(&index) {
            return Ok(finished.clone());
        }
        let Definition { doc, size, align, members, .. } = self.definition(index)?;
        let (doc, size, align) = (doc.clone(), *size, *align);
        let body = match members {
            Members::Enumerators(scalar, all) => Body::Enum(*scalar, all.clone()),
            Members::Fields(members) => {
                let mut fields = Vec::new();
                for (name, doc, offset, kind) in members.clone() {
                    let name = name.map(|name| name.to_string());
                    fields.push(Field { name, doc, offset, data: self.data(&kind)? });
                }
                if self.all[index].keyword == "union" {
                    Body::Union(fields)
                } else {
                    Body::Struct(fields)
                }
            }
        };
        let Tag { keyword, tag, typedefs, .. } = &self.all[index];
        let tagged = tag.as_ref().map(|tag| format!("{keyword} {tag}"));
        let (spelling, align, qualifiers) = match typedefs.first() {
            Some((name, it)) => {
                (Some(name.to_string()), it.aligned.unwrap_or(align), it.qualifiers)
            }
            None => (tagged.clone(), align, Qualifiers::default()),
        };
        let Qualifiers { is_const, is_volatile, space, .. } = qualifiers;
        let qualified = tagged.map(|bare| Qualified { is_const, is_volatile, space, bare });
        let names = typedefs.iter().map(|(name, _)| name).chain(tag).map(|name| name.to_string());
        let shared = Shared::new(Declared {
            spelling,
            qualified,
            names: names.collect(),
            doc,
            size,
            align,
            body,
        });
        self.finished.insert(index, shared.clone());
        Ok(shared)
    }
}
