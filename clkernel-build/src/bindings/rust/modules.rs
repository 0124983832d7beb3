//! The module of a program and those of its variants, printed.
//!
//! Printing is the slow part, so each piece is printed once. `bindings!("name")` and `bindings!()`
//! then get the same pieces, and differ in which module defines a type that several have.

use super::Externs;
use super::docs::{self, code};
use super::kernels::{self, Kernels};
use super::names::{Names, snake_case};
use super::print::{indented, print};
use super::types::Types;
use crate::bindings::model::{Data, Interface, Parameter, Shared, with_parts};
use crate::bindings::settled::Settled;
use clkernel_core::digest::Id;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::hash_map::{Entry, HashMap};

/// A program under one set of defines.
#[derive(Clone, Default)]
pub struct Variant {
    /// Those on top of the program's own.
    pub defines: Vec<(String, String)>,
    pub interface: Interface,
    pub assertions: Id,
    pub settled: Settled,
}

impl Variant {
    /// The types of its module: first those that kernels take, whose names come first too.
    pub fn types(&self) -> Vec<&Shared> {
        let parameters = self.interface.kernels.iter().flat_map(|kernel| kernel.known_parameters());
        let is_ours = |it: &&Data| {
            it.declared().is_some_and(|it| ["Kernels", "args", "consts"].contains(&&*it.names[0]))
        };
        with_parts(
            parameters
                .filter_map(Parameter::data)
                .chain(self.settled.types.iter().filter(|it| !is_ours(it))),
        )
    }

    /// Whether one `Kernels` can serve both.
    pub fn has_types_of(&self, other: &Self) -> bool {
        self.assertions == other.assertions && self.interface == other.interface
    }
}

/// A program's bindings.
#[derive(Default)]
pub struct Module {
    /// Each type, its name here, and its definition.
    types: Vec<(Shared, Ident, String)>,
    items: String,
    /// Each variant's name, documentation and module.
    variants: Vec<(Ident, String, Module)>,
}

/// The text of each type so far. Programs that share a header have the same ones.
pub type Printed = HashMap<(Shared, Vec<Ident>), String>;

/// Where each type is defined: the path to it from the outermost module.
type Definitions = HashMap<Shared, Vec<Ident>>;

impl Module {
    /// `base` is the program with no further defines.
    pub fn new(
        base: &Variant,
        variants: &[Variant],
        externs: &Externs,
        printed: &mut Printed,
    ) -> Self {
        let mut names = Names::of_types();
        let (mut module, own) = Self::of_variant(base, None, &mut names, externs, printed);
        let mut earlier = vec![(base, quote!(super), own)];
        for variant in variants {
            let words: Vec<String> =
                variant.defines.iter().map(|(name, value)| format!("{name}={value}")).collect();
            // Without this, `N=1` and `N=-1` would be told apart only by a `_`.
            let name = names.take(&snake_case(&words.join(" ").replace("=-", " minus ")));
            let alike = earlier.iter().find(|(other, ..)| variant.has_types_of(other));
            let alike = alike
                .map(|(_, path, [kernels, args])| [quote!(#path::#kernels), quote!(#path::#args)]);
            let is_first = alike.is_none();
            let (mut inner, own) =
                Self::of_variant(variant, alike, &mut Names::of_types(), externs, printed);
            earlier.extend(is_first.then(|| (variant, quote!(super::#name), own)));
            inner.items += "use super::{clkernel, embedded};\n";
            module.variants.push((
                name,
                format!("The program with {}.", code(&words.join(" "))),
                inner,
            ));
        }
        module
    }

    /// One variant's module, and the names of its `Kernels` and `args`. `alike` has the paths of
    /// another's that serve it too.
    fn of_variant(
        variant: &Variant,
        alike: Option<[TokenStream; 2]>,
        names: &mut Names,
        externs: &Externs,
        printed: &mut Printed,
    ) -> (Self, [Ident; 2]) {
        let has_constants =
            !variant.types().iter().any(|it| it.names.iter().any(|name| name == "consts"));
        let types = Types::new(variant.types(), externs, names);
        let (name, args, _) = (names.take("Kernels"), names.take("args"), names.take("consts"));
        let kernels = match alike {
            Some([its_kernels, its_args]) => {
                quote!(pub use {#its_kernels as #name, #its_args as #args};)
            }
            None => Kernels { types: &types, name: &name, args: &args }
                .items(&variant.interface, variant.assertions),
        };
        let (aliases, loads) = (types.aliases(), loads(variant, &name));
        let mut module = Self { items: print(quote!(#aliases #loads #kernels)), ..Self::default() };
        module.items.extend(has_constants.then(|| super::constants::module(&variant.settled)));
        for &declared in &types.all {
            let text = match printed.entry(types.definition_key(declared)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(print(types.definition(declared))),
            };
            module.types.push((declared.clone(), types.ident(declared).clone(), text.clone()));
        }
        (module, [name, args])
    }

    /// The text for `bindings!("name")`.
    pub fn text(&self) -> String {
        self.text_at(&[], &mut Definitions::new())
    }

    fn text_at(&self, path: &[Ident], definitions: &mut Definitions) -> String {
        let mut text = String::new();
        for (declared, name, definition) in &self.types {
            if let Some(elsewhere) = definitions.get(declared) {
                let up = path.iter().map(|_| quote!(super));
                let renamed = (elsewhere.last() != Some(name)).then(|| quote!(as #name));
                text += &print(quote!(pub use #(#up::)* #(#elsewhere)::* #renamed;));
            } else {
                definitions.insert(declared.clone(), [path, std::slice::from_ref(name)].concat());
                text += definition;
            }
        }
        text += &self.items;
        for (name, doc, inner) in &self.variants {
            text += &nest(
                name,
                doc,
                &inner.text_at(&[path, std::slice::from_ref(name)].concat(), definitions),
            );
        }
        text
    }
}

/// The text for `bindings!()`. Each program comes with its name as `program!` takes it.
pub fn text_of_all(programs: &[(&str, TokenStream, &Module)]) -> String {
    let stem = |name: &str| snake_case(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    let idents = Names::of_types()
        .take_all(&programs.iter().map(|(name, ..)| stem(name)).collect::<Vec<_>>());
    let (mut text, mut definitions) = (String::new(), Definitions::new());
    for ((name, literal, module), ident) in programs.iter().zip(idents) {
        let head = print(quote! {
            use super::clkernel;
            fn embedded() -> clkernel::Program {
                clkernel::program!(#literal)
            }
        });
        let body = module.text_at(std::slice::from_ref(&ident), &mut definitions);
        text += &nest(&ident, &format!("The program {}.", code(name)), &(head + &body));
    }
    text
}

/// The text for a program that has no bindings.
pub fn refusal(why: &str) -> String {
    print(quote!(compile_error!(#why);))
}

fn loads(variant: &Variant, kernels: &Ident) -> TokenStream {
    let assertions = kernels::id(variant.assertions);
    let defines = variant.defines.iter().map(|(name, value)| quote!(.define(#name, #value)));
    let mut program = quote!(clkernel::asserted(embedded(), assertions));
    if !variant.settled.pins.is_empty() {
        let pins = variant.settled.pins.iter().map(|(name, spelled)| quote!((#name, #spelled)));
        program = quote!(clkernel::pinned(#program, &[#(#pins),*]));
    }
    let doc = docs::attributes(&format!(
        "The program with its layout assertions, for `load_all` and `load_raw`.\n\
         `{kernels}::try_from` takes what those give."
    ));
    quote! {
        /// Makes the program ready on every device of the context.
        pub fn load<__Via>(context: &(impl clkernel::AsContext<__Via> + ?clkernel::Sized)) -> clkernel::Result<#kernels> {
            load_with(context, |program| program)
        }
        /// The same as `load`, with run-time defines, options or a cache. Settings that change a
        /// signature, a layout or a constant make it fail.
        pub fn load_with<__Via>(
            context: &(impl clkernel::AsContext<__Via> + ?clkernel::Sized),
            configure: impl clkernel::FnOnce(clkernel::Program) -> clkernel::Program,
        ) -> clkernel::Result<#kernels> {
            clkernel::TryFrom::try_from(configure(program()).load(context)?)
        }
        #doc
        pub fn program() -> clkernel::Program {
            let assertions = #assertions;
            #program #(#defines)*
        }
    }
}

/// Printed items as a module.
fn nest(name: &Ident, doc: &str, items: &str) -> String {
    format!("/// {doc}\npub mod {name} {{\n{}\n}}\n\n", indented(items.trim_end()))
}
