//! The module of a program and those of its variants, printed.
//!
//! Printing is the slow part, so each piece is printed once. `bindings!("name")` and `bindings!()`
//! then get the same pieces, and differ in which module defines a type that several have.

use super::docs::{self, code};
use super::kernels::{self, Kernels};
use super::names::{Names, snake_case};
use super::types::Types;
use crate::bindings::model::{Interface, Shared, reached};
use clkernel_core::digest::Id;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::HashMap;

/// A program under one set of defines.
#[derive(Clone)]
pub struct Variant {
    /// Those on top of the program's own.
    pub defines: Vec<(String, String)>,
    pub interface: Interface,
    pub assertions: Id,
}

impl Variant {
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

/// Where each type is defined: the path to it from the outermost module.
type Definitions = HashMap<Shared, Vec<Ident>>;

impl Module {
    /// `base` is the program with no further defines.
    pub fn new(base: &Variant, variants: &[Variant]) -> syn::Result<Self> {
        let mut names = Names::of_types();
        let (mut module, kernels) = Self::whole(base, &mut names)?;
        let mut earlier = vec![(base, quote!(super), kernels)];
        for variant in variants {
            let words: Vec<String> =
                variant.defines.iter().map(|(name, value)| format!("{name}={value}")).collect();
            // Without this, `N=1` and `N=-1` would be told apart only by a `_`.
            let name = names.take(&snake_case(&words.join(" ").replace("=-", " minus ")));
            let mut inner = match earlier.iter().find(|(other, ..)| variant.has_types_of(other)) {
                Some((_, path, kernels)) => {
                    let loads = loads(variant, kernels);
                    Self { items: print(quote!(pub use #path::*; #loads))?, ..Self::default() }
                }
                None => {
                    let (inner, kernels) = Self::whole(variant, &mut Names::of_types())?;
                    earlier.push((variant, quote!(super::#name), kernels));
                    inner
                }
            };
            inner.items += &print(quote!(
                use super::{clkernel, embedded};
            ))?;
            module.variants.push((
                name,
                format!("The program with {}.", code(&words.join(" "))),
                inner,
            ));
        }
        Ok(module)
    }

    /// A module with types and kernels of its own, and the name of its `Kernels`.
    fn whole(variant: &Variant, names: &mut Names) -> syn::Result<(Self, Ident)> {
        let parameters =
            variant.interface.kernels.iter().flat_map(|kernel| kernel.known_parameters());
        let types = Types::new(reached(parameters), names);
        let (name, args) = (names.take("Kernels"), names.take("args"));
        let kernels = Kernels { types: &types, name: &name, args: &args }
            .items(&variant.interface, variant.assertions);
        let (aliases, loads) = (types.aliases(), loads(variant, &name));
        let define = |it: &&Shared| {
            Ok(((*it).clone(), types.ident(it).clone(), print(types.definition(it))?))
        };
        let module = Self {
            types: types.all.iter().map(define).collect::<syn::Result<_>>()?,
            items: print(quote!(#aliases #loads #kernels))?,
            variants: Vec::new(),
        };
        Ok((module, name))
    }

    /// The text for `bindings!("name")`.
    pub fn text(&self) -> syn::Result<String> {
        self.text_at(&[], &mut Definitions::new())
    }

    fn text_at(&self, path: &[Ident], definitions: &mut Definitions) -> syn::Result<String> {
        let mut text = String::new();
        for (declared, name, definition) in &self.types {
            if let Some(elsewhere) = definitions.get(declared) {
                let up = path.iter().map(|_| quote!(super));
                let renamed = (elsewhere.last() != Some(name)).then(|| quote!(as #name));
                text += &print(quote!(pub use #(#up::)* #(#elsewhere)::* #renamed;))?;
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
                &inner.text_at(&[path, std::slice::from_ref(name)].concat(), definitions)?,
            );
        }
        Ok(text)
    }
}

/// The text for `bindings!()`. Each program comes with its name as `program!` takes it.
pub fn text_of_all(programs: &[(&str, TokenStream, &Module)]) -> syn::Result<String> {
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
        })?;
        let body = module.text_at(std::slice::from_ref(&ident), &mut definitions)?;
        text += &nest(&ident, &format!("The program {}.", code(name)), &(head + &body));
    }
    Ok(text)
}

/// The text for a program that has no bindings.
pub fn refusal(why: &str) -> syn::Result<String> {
    print(quote!(compile_error!(#why);))
}

fn loads(variant: &Variant, kernels: &Ident) -> TokenStream {
    let assertions = kernels::id(variant.assertions);
    let defines = variant.defines.iter().map(|(name, value)| quote!(.define(#name, #value)));
    let doc = docs::attributes(&format!(
        "The program with its layout assertions, for `load_all` and `load_raw`.\n\
         `{kernels}::try_from` takes what those give."
    ));
    quote! {
        /// Makes the program ready on every device of the context.
        pub fn load(context: &clkernel::Context) -> clkernel::Result<#kernels> {
            load_with(context, |program| program)
        }
        /// The same as `load`, with run-time defines, options or a cache. Settings that change a
        /// signature or a layout make it fail.
        pub fn load_with(
            context: &clkernel::Context,
            configure: impl clkernel::FnOnce(clkernel::Program) -> clkernel::Program,
        ) -> clkernel::Result<#kernels> {
            clkernel::TryFrom::try_from(configure(program()).load(context)?)
        }
        #doc
        pub fn program() -> clkernel::Program {
            let assertions = #assertions;
            clkernel::asserted(embedded(), assertions) #(#defines)*
        }
    }
}

/// Items as text, with a blank line after each.
fn print(items: TokenStream) -> syn::Result<String> {
    let printed = prettyplease::unparse(&syn::parse2(items)?);
    Ok(printed
        .replace("\n}\n", "\n}\n\n")
        .replace("\n    }\n    ///", "\n    }\n\n    ///")
        .replace("\n};\n", "\n};\n\n"))
}

/// Printed items as a module.
fn nest(name: &Ident, doc: &str, items: &str) -> String {
    let indented = items.trim_end().replace("\n", "\n    ").replace("\n    \n", "\n\n");
    format!("/// {doc}\npub mod {name} {{\n    {indented}\n}}\n\n")
}
