//! The grammar of C's declarations: specifiers, declarators, structs and enums.

use super::layout::{self, Attributes, Member};
use super::types::{Definition, Kind, Measures, Members, Qualifiers, Tag, Tags, Type};
use super::{MAX_ALIGN, MAX_NESTING, TOO_DEEP};
use crate::bindings::model::{Doc, Enumerator, Number, Scalar, Space, Untyped};
use crate::preprocess::{Expanded, Lexed, Pack, Packing, Setup};
use clkernel_core::lex::{Cursor, Dialect, Evaluator, Integer};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// Reads declarations, and remembers what they declare.
pub struct Reader<'a> {
    pub cursor: Cursor<'a>,
    pub tags: Tags,
    packing: &'a Packing,
    taken_back: &'a HashMap<String, usize>,
    /// The names of `taken_back` that a field had while a driver could still rename it.
    pub renamed_fields: HashSet<Rc<str>>,
    lexed: &'a Lexed,
    pub setup: &'a Setup,
    /// What has been declared since this was last emptied.
    pub news: Vec<News>,
    /// The variables, typedefs and enumerators.
    pub identifiers: HashSet<Rc<str>>,
    tag_names: HashMap<Rc<str>, usize>,
    /// The attributes that each tag has been given so far.
    announced: HashMap<usize, Attributes>,
    typedefs: HashMap<Rc<str>, Type>,
    pub constants: HashMap<Rc<str>, Result<Number, Untyped>>,
    /// The comment of the declaration that is being read.
    doc: Doc,
}

/// Something that a declaration has declared.
pub enum News {
    Name(Rc<str>),
    /// A variable in the `constant` address space.
    Constant(Rc<str>),
    /// The body of a struct, union or enum, by its index.
    Tag(usize),
}

/// What stands before a declaration's names.
struct Specifiers {
    base: Type,
    attributes: Attributes,
    is_typedef: bool,
}

/// One name of a declaration.
pub struct Declarator {
    pub name: Option<Rc<str>>,
    pub kind: Type,
    attributes: Attributes,
}

/// One step from a declaration's base type to a name's.
enum Derivation {
    Pointer(Qualifiers),
    Array(Result<u64, Untyped>),
    Function,
}

const INTEGER_WORDS: [&str; 6] = ["signed", "unsigned", "char", "short", "int", "long"];
const IGNORED_WORDS: [&str; 7] =
    ["static", "extern", "inline", "__inline", "__inline__", "register", "__extension__"];

impl<'a> Reader<'a> {
    pub fn new(expanded: &'a Expanded, lexed: &'a Lexed, setup: &'a Setup) -> Self {
        let (tags, tag_names, typedefs, constants, doc) = Default::default();
        let (cursor, packing) = (Cursor::new(&expanded.tokens, MAX_NESTING), &expanded.packing);
        let (taken_back, renamed_fields) = (&expanded.taken_back, HashSet::new());
        Self {
            cursor,
            tags,
            packing,
            taken_back,
            renamed_fields,
            lexed,
            setup,
            news: Vec::new(),
            identifiers: HashSet::new(),
            announced: HashMap::new(),
            tag_names,
            typedefs,
            constants,
            doc,
        }
    }

    /// The comment above the token at `index`, if that begins its line.
    pub fn doc_above(&self, index: usize) -> Doc {
        let place = |index: usize| self.cursor.tokens.get(index).map(|token| token.place);
        let own = place(index).filter(|own| Some(*own) != index.checked_sub(1).and_then(place));
        Doc(own.and_then(|own| self.lexed.comment_above(own)))
    }

    /// The comment above what began at `start`, or else beside it, if the token before the
    /// cursor ends the line that it began.
    pub fn doc_around(&self, start: usize) -> Doc {
        let place = |index: usize| self.cursor.tokens.get(index).map(|token| token.place);
        let is_alone = |own: &usize| {
            place(self.cursor.at) != Some(*own)
                && start.checked_sub(1).and_then(place) != Some(*own)
        };
        let beside = || self.lexed.comment_beside(place(start).filter(is_alone)?);
        Doc(self.doc_above(start).0.or_else(beside))
    }

    /// Reads a declaration that is no function's definition.
    pub fn declaration(&mut self) -> Result<(), Untyped> {
        self.doc = self.doc_above(self.cursor.at);
        let specifiers = self.specifiers()?;
        loop {
            let Declarator { name, mut kind, attributes } = self.declarator(&specifiers)?;
            let Some(name) = name else { return Ok(()) };
            self.identifiers.insert(name.clone());
            if specifiers.is_typedef {
                let earlier = self.typedefs.get(&name).and_then(|it| it.aligned);
                kind.aligned = attributes.aligned.or(earlier).or(kind.aligned);
                if let Kind::Tagged(index) = kind.kind
                    && !self.typedefs.contains_key(&name)
                {
                    self.tags.all[index].typedefs.push((name.clone(), kind.clone()));
                }
                self.news.push(News::Name(name.clone()));
                self.typedefs.insert(name, kind);
            } else if self.cursor.eat("=") {
                // clang takes a constant variable as an array's length.
                let value = self.constant_until(&[",", ";"]);
                if let Ok(Measures { scalar: scalar @ Some(_), .. }) = self.tags.measures(&kind) {
                    let is_constant = kind.qualifiers.space == Some(Space::Constant);
                    self.news
                        .push(if is_constant { News::Constant } else { News::Name }(name.clone()));
                    self.constants.insert(name, value.and_then(|it| it.cast(scalar)));
                }
            }
            if !self.cursor.eat(",") {
                return Ok(());
            }
        }
    }

    /// Reads a parameter, or a type's name.
    pub fn parameter(&mut self) -> Result<Declarator, Untyped> {
        let specifiers = self.specifiers()?;
        self.declarator(&specifiers)
    }

    fn specifiers(&mut self) -> Result<Specifiers, Untyped> {
        let (mut qualifiers, mut attributes) = (Qualifiers::default(), Attributes::default());
        let (mut named, mut words, mut is_typedef, mut is_pipe) = (None, Vec::new(), false, false);
        loop {
            self.attributes(&mut attributes)?;
            let (word, has_type) = (self.cursor.peek(), named.is_some() || !words.is_empty());
            match word {
                "struct" | "union" | "enum" if !has_type => {
                    named = Some(self.tagged()?);
                    continue;
                }
                "typedef" => is_typedef = true,
                "pipe" if !has_type => is_pipe = true,
                _ if qualifiers.apply(word) || IGNORED_WORDS.contains(&word) => {}
                _ if INTEGER_WORDS.contains(&word) && named.is_none() => words.push(word),
                _ if has_type => break,
                _ => {
                    let name = self.cursor.name().ok_or_else(|| self.cursor.unexpected())?;
                    let known = self.named_type(&name);
                    named = Some(known.unwrap_or(Type::untyped(Untyped::UnknownName(name))));
                    continue;
                }
            }
            self.cursor.advance();
        }
        let mut base = match is_pipe {
            true => Type::untyped(Untyped::Unsupported("a pipe")),
            false => named.unwrap_or_else(|| integer(&words)),
        };
        base.qualifiers = base.qualifiers.and(qualifiers);
        Ok(Specifiers { base, attributes, is_typedef })
    }

    /// Reads a type's name, if one comes next.
    pub fn type_name(&mut self) -> Result<Option<Type>, Untyped> {
        let word = self.cursor.peek();
        let starts_type = ["struct", "union", "enum", "const", "volatile"].contains(&word)
            || INTEGER_WORDS.contains(&word)
            || self.named_type(word).is_some();
        starts_type.then(|| Ok(self.nested(Self::parameter)?.kind)).transpose()
    }

    fn named_type(&self, name: &str) -> Option<Type> {
        self.typedefs.get(name).cloned().or_else(|| Type::built_in(name))
    }

    fn attributes(&mut self, found: &mut Attributes) -> Result<(), Untyped> {
        while self.cursor.eat("__attribute__") {
            self.cursor.expect("(")?;
            self.cursor.expect("(")?;
            loop {
                let name = self.cursor.name();
                if let Err(why) = self.attribute(name.as_deref().unwrap_or_default(), found) {
                    found.untyped = Some(why);
                }
                self.cursor.skip_to(&[",", ")"]);
                if !self.cursor.eat(",") {
                    break;
                }
            }
            self.cursor.expect(")")?;
            self.cursor.expect(")")?;
        }
        Ok(())
    }

    fn attribute(&mut self, name: &str, found: &mut Attributes) -> Result<(), Untyped> {
        match name.trim_matches('_') {
            "packed" => found.is_packed = true,
            "aligned" => {
                // With no operand, clang gives 16 on every target that has an OpenCL driver.
                let align = if self.cursor.peek() == "(" { self.operand()? } else { 16 };
                if !align.is_power_of_two() || align > MAX_ALIGN {
                    return Err(Untyped::Unsupported("an alignment above 64 KiB"));
                }
                found.aligned = found.aligned.max(Some(align));
            }
            "ext_vector_type" => found.lanes = Some(self.operand()?),
            "vector_size" | "mode" | "address_space" | "ms_struct" => {
                return Err(Untyped::Unsupported("a type that this attribute changes"));
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads a count in parentheses or brackets.
    fn operand(&mut self) -> Result<u64, Untyped> {
        self.cursor.advance();
        let value = self.constant_until(&[")", "]"]);
        self.cursor.advance();
        u64::try_from(value?.integer()?.value).map_err(|_| Untyped::Unsupported("a negative size"))
    }

    /// Reads an expression. Whether or not it has a value, the cursor ends at one of `stops`.
    pub fn constant_until(&mut self, stops: &[&str]) -> Result<Number, Untyped> {
        let start = self.cursor.at;
        let value = self.nested(Self::expression).and_then(|value| {
            if stops.contains(&self.cursor.peek()) {
                Ok(value)
            } else {
                Err(self.cursor.unexpected().into())
            }
        });
        if value.is_err() {
            self.cursor.at = start;
            self.cursor.skip_to(stops);
        }
        value
    }

    fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator, Untyped> {
        let mut attributes = specifiers.attributes.clone();
        let (name, derivations) = self.derivations(&mut attributes)?;
        let base = match (&attributes.untyped, attributes.lanes, &specifiers.base.kind) {
            (Some(why), ..) => Type::untyped(why.clone()),
            (None, Some(lanes), kind) => {
                let vector =
                    if let Kind::Scalar(of) = kind { Type::vector(*of, lanes) } else { None };
                vector.unwrap_or(Type::untyped(Untyped::Unsupported("a vector that OpenCL lacks")))
            }
            (None, None, _) => specifiers.base.clone(),
        };
        let kind = derivations.into_iter().fold(base, |kind, derivation| match derivation {
            Derivation::Pointer(qualifiers) => kind.pointer(qualifiers),
            Derivation::Array(len) => kind.array(len),
            Derivation::Function => Type::untyped(Untyped::Unsupported("a function")),
        });
        Ok(Declarator { name, kind, attributes })
    }

    /// A declarator's name, and the steps that lead to its type, in the order that they apply.
    fn derivations(
        &mut self,
        attributes: &mut Attributes,
    ) -> Result<(Option<Rc<str>>, Vec<Derivation>), Untyped> {
        let mut steps = Vec::new();
        self.attributes(attributes)?;
        while self.cursor.eat("*") {
            let mut qualifiers = Qualifiers::default();
            self.attributes(attributes)?;
            while qualifiers.apply(self.cursor.peek()) {
                self.cursor.advance();
                self.attributes(attributes)?;
            }
            steps.push(Derivation::Pointer(qualifiers));
        }
        let (name, inner) = if self.cursor.eat("(") {
            let inner = self.nested(|reader| reader.derivations(attributes))?;
            self.cursor.expect(")").map(|()| inner)?
        } else {
            (self.cursor.name(), Vec::new())
        };
        let mut suffixes = Vec::new();
        loop {
            self.attributes(attributes)?;
            suffixes.push(match self.cursor.peek() {
                "[" if self.cursor.ahead(1) == "]" => {
                    self.cursor.skip();
                    Derivation::Array(Err(Untyped::Unsupported("an array with no length")))
                }
                "[" => Derivation::Array(self.operand()),
                "(" => {
                    self.cursor.skip();
                    Derivation::Function
                }
                _ => break,
            });
        }
        steps.extend(suffixes.into_iter().rev().chain(inner));
        Ok((name, steps))
    }

    /// Reads a mention or a definition of a struct, union or enum.
    fn tagged(&mut self) -> Result<Type, Untyped> {
        let keyword = ["struct", "union"].into_iter().find(|word| *word == self.cursor.peek());
        let (keyword, mut attributes) = (keyword.unwrap_or("enum"), Attributes::default());
        self.cursor.advance();
        self.attributes(&mut attributes)?;
        let tag = self.cursor.name();
        let known = tag.as_ref().and_then(|tag| self.tag_names.get(tag)).copied();
        let is_fixed = keyword == "enum" && self.cursor.eat(":");
        let fixed = is_fixed.then(|| self.nested(Self::specifiers)).transpose()?;
        let has_body = self.cursor.peek() == "{";
        // A second definition is a new type, so that no type can come to hold itself.
        let known = known.filter(|index| !has_body || self.tags.all[*index].definition.is_none());
        let index = known.unwrap_or_else(|| {
            self.tag_names.extend(tag.clone().map(|tag| (tag, self.tags.all.len())));
            self.tags.all.push(Tag { keyword, tag, typedefs: Vec::new(), definition: None });
            self.tags.all.len() - 1
        });
        // A definition inherits the attributes of the declarations before it.
        let attributes = self.announced.entry(index).or_default().with(attributes);
        if has_body {
            let (start, doc) = (self.cursor.at, std::mem::take(&mut self.doc));
            self.tags.all[index].definition =
                Some(Err(Untyped::Unsupported("a type that holds itself")));
            let definition = self.nested(|reader| match keyword {
                _ if reader.setup.dialect == Dialect::Cpp => {
                    Err(Untyped::Unsupported("a C++ type"))
                }
                "enum" => reader.enum_body(fixed.map(|it| it.base), attributes, doc),
                _ => reader.record_body(keyword == "union", attributes, doc),
            });
            if definition.is_err() {
                self.cursor.at = start;
                self.cursor.skip();
            }
            self.tags.all[index].definition = Some(definition);
            self.news.extend(
                self.tags.all[index]
                    .tag
                    .clone()
                    .map(News::Name)
                    .into_iter()
                    .chain([News::Tag(index)]),
            );
        }
        Ok(Type::new(Kind::Tagged(index)))
    }

    fn record_body(
        &mut self,
        is_union: bool,
        mut attributes: Attributes,
        doc: Doc,
    ) -> Result<Definition, Untyped> {
        let pack = match self.packing.at(self.cursor.at) {
            Pack::Natural => None,
            Pack::Limit(limit) => Some(limit),
            Pack::Unknown => return Err(Untyped::Unsupported("a struct under such packing")),
        };
        self.cursor.advance();
        let mut fields = Vec::new();
        while !self.cursor.eat("}") {
            let start = self.cursor.at;
            let declarators = self.field_declaration()?;
            let doc = self.doc_around(start);
            fields.extend(declarators.into_iter().zip(doc.for_each_name()));
        }
        self.attributes(&mut attributes)?;
        attributes.untyped.clone().map_or(Ok(()), Err)?;

        let member = |(field, _): &(Declarator, Doc)| {
            let Measures { size, align, .. } = self.tags.measures(&field.kind)?;
            Ok(Member { size, align, attributes: field.attributes.clone() })
        };
        let members = fields.iter().map(member).collect::<Result<Vec<_>, Untyped>>()?;
        let layout::Layout { offsets, size, align } =
            layout::record(&members, is_union, &attributes, pack)?;
        let depth = fields.iter().map(|(field, _)| self.tags.depth(&field.kind) + 1).max();
        let depth = depth.filter(|_| size > 0).ok_or(Untyped::Unsupported("an empty struct"))?;
        if depth > MAX_NESTING {
            return Err(TOO_DEEP);
        }
        let fields = fields.into_iter().zip(offsets);
        let fields = fields.map(|((field, doc), offset)| (field.name, doc, offset, field.kind));
        Ok(Definition { doc, size, align, depth, members: Members::Fields(fields.collect()) })
    }

    /// The fields that one declaration in a struct declares.
    fn field_declaration(&mut self) -> Result<Vec<Declarator>, Untyped> {
        let mut fields = Vec::new();
        if matches!(self.cursor.peek(), ";" | "_Static_assert") {
            self.cursor.skip_to(&[";"]);
            return Ok(self.cursor.expect(";").map(|()| fields)?);
        }
        let specifiers = self.specifiers()?;
        loop {
            let field = self.declarator(&specifiers)?;
            let is_anonymous_member = matches!(field.kind.kind, Kind::Tagged(index) if {
                let Tag { keyword, tag, typedefs, .. } = &self.tags.all[index];
                *keyword != "enum" && tag.is_none() && typedefs.is_empty()
            });
            // A run-time define may stand for further fields.
            if let Kind::Untyped(why) = &field.kind.kind {
                return Err(why.clone());
            }
            if let Some(name) = &field.name {
                self.note_field(name)?;
            }
            if field.name.is_some() || is_anonymous_member {
                fields.push(field);
            }
            match self.cursor.peek() {
                "," => self.cursor.advance(),
                ":" => return Err(Untyped::Unsupported("a bit-field")),
                "}" => return Ok(fields),
                _ => return Ok(self.cursor.expect(";").map(|()| fields)?),
            }
        }
    }

    /// The assertions can give a name only one meaning.
    fn note_field(&mut self, name: &Rc<str>) -> Result<(), Untyped> {
        match self.taken_back.get(&**name) {
            Some(from) if self.cursor.at <= *from => drop(self.renamed_fields.insert(name.clone())),
            Some(_) if self.renamed_fields.contains(name) => return Err(Untyped::DependsOnDevice),
            _ => {}
        }
        Ok(())
    }

    /// `fixed` is the type after the colon.
    fn enum_body(
        &mut self,
        fixed: Option<Type>,
        mut attributes: Attributes,
        doc: Doc,
    ) -> Result<Definition, Untyped> {
        const TOO_LARGE: Untyped = Untyped::Unsupported("an enum wider than 64 bits");
        let fixed = fixed.map(|fixed| {
            let scalar = self
                .tags
                .measures(&fixed)?
                .scalar
                .and_then(|it| Scalar::integer(it.size, it.is_signed()?));
            scalar.ok_or(Untyped::Unsupported("an enum of such a type"))
        });
        let cast =
            |value, to: Scalar| Integer::cast(value, 8 * to.size as u32, to.rust.starts_with('i'));
        self.cursor.advance();
        let (mut all, mut next, mut unknown) = (Vec::new(), Ok(Integer::int(0)), None);
        while !self.cursor.eat("}") {
            let start = self.cursor.at;
            let name = self.cursor.name().ok_or_else(|| self.cursor.unexpected())?;
            self.attributes(&mut Attributes::default())?;
            if self.cursor.eat("=") {
                next = self.constant_until(&[",", "}"]).and_then(Number::integer);
            }
            if self.cursor.peek() != "}" {
                self.cursor.expect(",")?;
            }
            let value = next.and_then(|value| match &fixed {
                Some(fixed) => Ok(cast(value.value, fixed.clone()?)),
                None => Ok(
                    // Inside its enum, an enumerator is an `int` if that holds it.
                    Some(Integer::int(value.value))
                        .filter(|it| it.value == value.value)
                        .unwrap_or(value),
                ),
            });
            match &value {
                Ok(Integer { value, .. }) => all.push(Enumerator {
                    name: name.to_string(),
                    doc: self.doc_around(start),
                    value: *value,
                }),
                Err(why) => unknown = unknown.or(Some(why.clone())),
            }
            next = value.clone().and_then(|last| {
                let allows = |bits, is_signed| bits >= last.bits && is_signed == last.is_signed;
                Integer::first_fit(last.value + 1, allows).ok_or(TOO_LARGE)
            });
            self.identifiers.insert(name.clone());
            self.news.push(News::Name(name.clone()));
            self.constants.insert(name, value.map(Number::from));
        }
        self.attributes(&mut attributes)?;
        unknown.or(attributes.untyped).map_or(Ok(()), Err)?;
        let values = || all.iter().map(|enumerator| enumerator.value);
        let (lowest, highest) = (values().min().unwrap_or(0), values().max().unwrap_or(0));
        let least = layout::enumeration(lowest, highest, attributes.is_packed).ok_or(TOO_LARGE);
        let scalar = fixed.unwrap_or(least)?;
        // From here on, an enumerator that is no `int` has the enum's type.
        for large in all.iter().filter(|it| i32::try_from(it.value).is_err()) {
            self.constants.insert(large.name.as_str().into(), Ok(cast(large.value, scalar).into()));
        }
        let (size, align) = (scalar.size, attributes.aligned.unwrap_or(scalar.size));
        Ok(Definition { doc, size, align, depth: 0, members: Members::Enumerators(scalar, all) })
    }
}

/// The type that words such as `unsigned long int` name.
fn integer(words: &[&str]) -> Type {
    let count = |word: &str| words.iter().filter(|given| **given == word).count();
    let sizes = [("char", 1), ("short", 2), ("long", 8)];
    let size = sizes.into_iter().find(|(word, _)| count(word) > 0).map_or(4, |(_, size)| size);
    match Scalar::integer(size, count("unsigned") == 0).filter(|_| count("long") < 2) {
        // It holds what `char` does, but is another type.
        Some(scalar) if size == 1 && count("signed") > 0 => {
            Type::new(Kind::Scalar(Scalar { c: "signed char", ..scalar }))
        }
        Some(scalar) => Type::new(Kind::Scalar(scalar)),
        None => Type::untyped(Untyped::DeviceSized("long long".into())),
    }
}
