//! The source text that makes a device's compiler prove the bindings right.
//!
//! It follows the program, and adds no code to it. A second prototype proves a kernel's
//! parameters. An array type whose length is -1 unless a claim holds proves everything else.
//!
//! Stored entries are keyed by this text, so it must stay the same for a program that it served.

use super::model::{
    Access, Body, Data, Declared, Interface, Kernel, Parameter, Qualified, Shared, Space, Takes,
    reached,
};
use clkernel_core::lex::spellings;
use clkernel_core::lists::{grouped, sorted};
use std::collections::{HashMap, HashSet};

/// The words that need an extension, which the source may have turned off again.
const EXTENSIONS: [(&str, &str); 3] =
    [("half", "cl_khr_fp16"), ("double", "cl_khr_fp64"), ("image3d_t", "cl_khr_3d_image_writes")];

/// An unnamed type whose proof is longer than this is proven only once.
const MAX_REPEATED_LINES: usize = 32;

/// `macros` are those of the program's that must go.
pub fn text(interface: &Interface, macros: &HashSet<String>) -> String {
    let typed = interface.kernels.iter().filter(|kernel| kernel.parameters.is_ok());
    let groups = grouped(typed.map(|kernel| (kernel.condition.as_deref(), kernel)).collect());
    let mut writer = Writer::default();
    for (condition, kernels) in groups {
        let known = writer.proven.clone();
        writer.lines.extend(condition.map(|condition| format!("#if {condition}")));
        for declared in reached(kernels.iter().flat_map(|kernel| kernel.known_parameters())) {
            declared.spelling.iter().for_each(|spelling| writer.declared(declared, spelling));
        }
        // Only a word that some claim has is kept from the user's macros.
        let parameters = kernels.iter().flat_map(|kernel| kernel.known_parameters());
        let respelled = parameters.filter_map(|it| Some((bare_spelling(it)?, spell(it.data()?))));
        for (bare, usual) in sorted(respelled.collect()) {
            let condition = format!("__builtin_types_compatible_p({bare}, {usual})");
            writer.claim(format!("{bare} as {usual}"), condition);
        }
        writer.lines.extend(kernels.iter().map(|kernel| prototype(kernel)));
        if condition.is_some() {
            // If the kernel exists after all, this conflicts with it, so it never runs unproven.
            let absent = |kernel: &&Kernel| {
                format!("typedef char {}; /* absent, as in the Rust bindings */", kernel.name)
            };
            writer.lines.push("#else".into());
            writer.lines.extend(kernels.iter().map(absent));
            writer.lines.push("#endif".into());
            writer.proven = known;
        }
    }
    let code = writer.lines.iter().filter(|line| !line.starts_with('#'));
    let code = code.filter_map(|line| line.split("/*").next());
    let words = sorted(code.flat_map(spellings).map(|(word, _)| word).collect());

    let mut text = String::from("#pragma clang diagnostic ignored \"-Weverything\"\n");
    for (_, extension) in
        EXTENSIONS.iter().filter(|(stem, _)| words.iter().any(|word| word.starts_with(stem)))
    {
        text +=
            &format!("#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif\n");
    }
    // The driver's own macros stay: PoCL renames fields such as `length` with them.
    text.extend(
        words.iter().filter(|word| macros.contains(**word)).map(|word| format!("#undef {word}\n")),
    );
    text + &writer.lines.join("\n") + "\n"
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    names: HashSet<String>,
    proven: HashSet<Shared>,
    /// The typedef that stands for each large unnamed type, which several fields may have.
    aliases: HashMap<*const Declared, String>,
}

impl Writer {
    /// A name for a typedef. Compilers print it, so it says what is wrong.
    fn name(&mut self, phrase: &str) -> String {
        let words =
            phrase.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = words.fold("bindings".to_owned(), |name, word| name + "_" + word);
        if self.names.contains(&name) {
            name += &format!("_{}", self.names.len());
        }
        self.names.insert(name.clone());
        name
    }

    fn claim(&mut self, phrase: String, condition: String) {
        let name = self.name(&format!("need {phrase}"));
        self.lines.push(format!("typedef char {name}[{condition} ? 1 : -1];"));
    }

    fn declared(&mut self, declared: &Shared, spelling: &str) {
        if self.proven.insert(declared.clone()) {
            self.aliases.clear();
            let align = declared.align;
            self.claim(
                format!("{spelling} aligned to {align}"),
                format!("__alignof__({spelling}) == {align}"),
            );
            self.contents(declared, spelling, spelling);
        }
    }

    /// `title` is how messages call the type.
    fn contents(&mut self, declared: &Declared, spelling: &str, title: &str) {
        let size = declared.size;
        self.claim(format!("{title} of {size} bytes"), format!("sizeof({spelling}) == {size}"));
        if let Body::Enum(_, enumerators) = &declared.body {
            for enumerator in enumerators {
                let (name, value) = (&enumerator.name, enumerator.value);
                let literal =
                    if value < 0 { format!("{}L - 1", value + 1) } else { format!("{value}UL") };
                self.claim(format!("{name} unchanged"), format!("{name} == {literal}"));
            }
        }
        self.fields(declared, spelling, title, 0);
        if let Some(initialisers) = one_initialiser_too_many(declared) {
            let (mut element, mut first) = (spelling.to_owned(), "[0]");
            // A typedef that aligns a type beyond its size makes it unfit for an array.
            if !size.is_multiple_of(declared.align) {
                (element, first) = (self.name(&format!("holder of {title}")), "[0].held");
                let held = spell_without(declared, |qualified| qualified.space.is_some());
                let held = held.unwrap_or(spelling);
                self.lines.push(format!("typedef struct {{ {held} held; }} {element};"));
            }
            let array = format!("({element}[]){{ {first}.{initialisers} }}");
            let phrase = format!("{title} with {} fields", declared.fields().len());
            self.claim(phrase, format!("sizeof({array}) == 2 * sizeof({element})"));
        }
    }

    /// Proves the fields of `declared`, which lies at `base` in the type `spelling`.
    fn fields(&mut self, declared: &Declared, spelling: &str, title: &str, base: u64) {
        for field in declared.fields() {
            let offset = base + field.offset;
            let Some(name) = &field.name else {
                field
                    .data
                    .declared()
                    .iter()
                    .for_each(|inner| self.fields(inner, spelling, title, offset));
                continue;
            };
            let title = format!("{title} {name}");
            self.claim(
                format!("{title} at {offset}"),
                format!("__builtin_offsetof({spelling}, {name}) == {offset}"),
            );
            let (mut place, mut data) = (format!("(({spelling} *)0)->{name}"), &field.data);
            while let Data::Array(element, len) = data {
                self.claim(
                    format!("{title} of {len} elements"),
                    format!("sizeof({place}) == {}", data.size()),
                );
                (place, data) = (place + "[0]", element);
            }
            let unnamed = data.declared().filter(|inner| inner.spelling.is_none());
            let known = unnamed.and_then(|it| self.aliases.get(&(&raw const **it)));
            match (unnamed, known.cloned()) {
                (Some(unnamed), None) => {
                    let alias = self.name(&format!("type of {title}"));
                    self.lines.push(format!("typedef __typeof__({place}) {alias};"));
                    let before = self.lines.len();
                    self.contents(unnamed, &alias, &title);
                    if self.lines.len() - before > MAX_REPEATED_LINES {
                        self.aliases.insert(&raw const **unnamed, alias);
                    }
                }
                (_, known) => {
                    let kind = known.unwrap_or_else(|| spell(data));
                    let condition =
                        format!("__builtin_types_compatible_p(__typeof__({place}), {kind})");
                    self.claim(format!("{title} as {kind}"), condition);
                }
            }
        }
    }
}

/// Initialisers for a struct's fields, and one more, which spills into a second array element
/// unless a further field hides in the padding. `None` if there is no padding.
fn one_initialiser_too_many(declared: &Declared) -> Option<String> {
    let Body::Struct(fields) = &declared.body else { return None };
    if fields.iter().map(|field| field.data.size()).sum::<u64>() == declared.size {
        return None;
    }
    let zero = |data: &Data| match data {
        Data::Scalar(_) => "0".to_owned(),
        Data::Vector(..) => format!("({})(0)", spell(data)),
        Data::Declared(inner) if matches!(inner.body, Body::Enum(..)) => "0".to_owned(),
        Data::Array(..) | Data::Declared(_) => "{}".to_owned(),
    };
    // A designator needs a name.
    let from = fields.iter().position(|field| field.name.is_some())?;
    let zeros: Vec<String> = fields[from..].iter().map(|field| zero(&field.data)).collect();
    Some(format!("{} = {}, {{}}", fields[from].name.as_ref()?, zeros.join(", ")))
}

/// The C name of a type, or of an array's elements.
fn spell(data: &Data) -> String {
    match data {
        Data::Scalar(scalar) => scalar.c.to_owned(),
        Data::Vector(scalar, lanes) => scalar.vector_name(*lanes),
        Data::Array(element, _) => spell(element),
        Data::Declared(declared) => declared.spelling.clone().unwrap_or_default(),
    }
}

/// Another spelling of the type, if the usual one brings qualifiers that are `unwanted`.
fn spell_without(declared: &Declared, unwanted: impl Fn(&Qualified) -> bool) -> Option<&str> {
    declared.qualified.as_ref().filter(|it| unwanted(it)).map(|it| &*it.bare)
}

fn prototype(kernel: &Kernel) -> String {
    let parameters: Vec<String> = kernel.known_parameters().iter().map(parameter).collect();
    let list = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
    format!("__kernel void {}({list}); /* as in the Rust bindings */", kernel.name)
}

/// How a prototype spells a parameter's type, if the usual spelling has qualifiers that it lacks.
fn bare_spelling(parameter: &Parameter) -> Option<&str> {
    spell_without(parameter.data()?.declared()?, |it| match parameter.takes {
        Takes::Pointer { space, is_const, is_volatile, .. } => {
            it.is_const && !is_const
                || it.is_volatile && !is_volatile
                || it.space.is_some_and(|it| it != space)
        }
        _ => it.space.is_some(),
    })
}

fn parameter(parameter: &Parameter) -> String {
    let spell = |data: &Data| bare_spelling(parameter).map_or_else(|| spell(data), str::to_owned);
    match &parameter.takes {
        Takes::Value(data) => spell(data),
        Takes::Pointer { space, is_const, is_volatile, to } => {
            let space = match space {
                Space::Global => "__global ",
                Space::Constant => "__constant ",
                Space::Local => "__local ",
            };
            let qualifiers = [(true, space), (*is_const, "const "), (*is_volatile, "volatile ")];
            let qualifiers: String =
                qualifiers.iter().filter(|(holds, _)| *holds).map(|(_, word)| *word).collect();
            let lengths = to.iter().flat_map(|to| to.innermost().1);
            let lengths: String = lengths.map(|len| format!("[{len}]")).collect();
            let star = if lengths.is_empty() { "*" } else { "(*)" };
            format!(
                "{qualifiers}{} {star}{lengths}",
                to.as_ref().map_or_else(|| "void".to_owned(), spell)
            )
        }
        Takes::Image(Access::ReadOnly, kind) => format!("__read_only {kind}"),
        Takes::Image(Access::WriteOnly, kind) => format!("__write_only {kind}"),
        Takes::Image(Access::ReadWrite, kind) => format!("__read_write {kind}"),
        Takes::Sampler => "sampler_t".to_owned(),
        Takes::Raw(_) => parameter.written.clone(),
    }
}
