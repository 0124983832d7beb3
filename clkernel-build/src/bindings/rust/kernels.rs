//! The `Kernels` of a program: a method for each kernel, and a struct of its named arguments.

use super::docs::{self, code};
use super::names::Names;
use super::types::Types;
use crate::bindings::model::{Access, Interface, Kernel, Parameter, Space, Takes};
use clkernel_core::digest::Id;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

const SAFETY: &str = "\n\n# Safety\n\n\
    The kernel must stay within its arguments' memory, and race with nothing until its event\n\
    completes. `clkernel_runtime::launch` has the whole promise.";

pub struct Kernels<'a> {
    pub types: &'a Types<'a>,
    /// The name of the struct, and of the module of named arguments.
    pub name: &'a Ident,
    pub args: &'a Ident,
}

/// The id of the assertions, as an array.
pub fn id(assertions: Id) -> TokenStream {
    let bytes = assertions.map(Literal::u8_unsuffixed);
    quote!([#(#bytes),*])
}

impl Kernels<'_> {
    pub fn items(&self, interface: &Interface, assertions: Id) -> TokenStream {
        let Self { name, args, .. } = self;
        let (kernels, assertions) = (&interface.kernels, id(assertions));
        let wanted: Vec<String> = kernels.iter().map(|kernel| kernel.name.clone()).collect();
        let (methods, structs) =
            (Names::of_methods().take_all(&wanted), Names::of_types().take_all(&wanted));
        let lists = kernels
            .iter()
            .map(|it| [vec![it.name.clone()], parameter_names(it)].concat().join(" "));
        let named = kernels.iter().zip(&methods).zip(&structs);
        let named =
            named.filter_map(|((kernel, method), name)| self.named_arguments(kernel, method, name));
        let methods = kernels.iter().zip(&methods).enumerate();
        let methods = methods.map(|(index, (kernel, method))| self.method(index, kernel, method));
        quote! {
            /// The loaded program, with a method for each kernel. Threads can share it.
            #[derive(Clone, Debug)]
            pub struct #name {
                launcher: clkernel::Launcher,
            }
            impl #name { #(#methods)* }
            impl clkernel::Deref for #name {
                type Target = clkernel::Loaded;
                fn deref(&self) -> &clkernel::Loaded {
                    self.launcher.loaded()
                }
            }
            impl clkernel::TryFrom<clkernel::Loaded> for #name {
                type Error = clkernel::Error;
                fn try_from(loaded: clkernel::Loaded) -> clkernel::Result<Self> {
                    let assertions = #assertions;
                    let launcher = clkernel::Launcher::new(loaded, assertions, &[#(#lists),*])?;
                    Ok(Self { launcher })
                }
            }
            /// Each kernel's arguments, by name.
            pub mod #args {
                use super::clkernel;
                #(#named)*
            }
        }
    }

    fn method(&self, index: usize, kernel: &Kernel, method: &Ident) -> TokenStream {
        let mut names = Names::of_parameters();
        let idents = names.take_all(&parameter_names(kernel));
        let (queue, grid) = (names.take("queue"), names.take("grid"));
        let (parameters, arguments) = match &kernel.parameters {
            Ok(all) => {
                let kinds = all.iter().map(|parameter| self.kind(parameter, &quote!(), &quote!()));
                let raw =
                    all.iter().zip(&idents).map(|(parameter, ident)| self.raw(parameter, ident));
                (quote!(#(#idents: #kinds),*), quote!(&[#(#raw),*]))
            }
            Err(_) => (quote!(arguments: &[clkernel::Raw<'_>]), quote!(arguments)),
        };
        let (doc, index) =
            (docs::attributes(&method_doc(kernel)), Literal::usize_unsuffixed(index));
        quote! {
            #doc
            pub unsafe fn #method<__Via, __Queue: clkernel::AsQueue<__Via> + ?clkernel::Sized>(
                &self,
                #queue: &__Queue,
                #grid: impl clkernel::AsGrid,
                #parameters
            ) -> clkernel::Result<__Queue::Event> {
                unsafe { self.launcher.launch(#index, #queue, #grid.parts(), #arguments) }
            }
        }
    }

    fn named_arguments(
        &self,
        kernel: &Kernel,
        method: &Ident,
        name: &Ident,
    ) -> Option<TokenStream> {
        let parameters = kernel.parameters.as_ref().ok().filter(|all| !all.is_empty())?;
        let idents = Names::of_fields().take_all(&parameter_names(kernel));
        let fields = parameters.iter().zip(&idents).map(|(parameter, ident)| {
            let doc = docs::comment_or(&parameter.doc, || code(&parameter.written));
            let kind = self.kind(parameter, &quote!(super::), &quote!('a));
            quote!(#doc pub #ident: #kind)
        });
        let passed = idents.iter().map(|ident| quote!(self.#ident));
        let borrows = parameters.iter().any(|parameter| {
            !matches!(parameter.takes, Takes::Value(_) | Takes::Pointer { space: Space::Local, .. })
        });
        let (declared, elided) =
            if borrows { (quote!(<'a>), quote!(<'_>)) } else { Default::default() };
        let doc = docs::attributes(&format!("The arguments of {}.", code(&kernel.name)));
        let launch_doc =
            docs::attributes(&format!("Launches the kernel with these arguments.{SAFETY}"));
        let kernels = self.name;
        Some(quote! {
            #doc
            #[derive(Debug)]
            pub struct #name #declared { #(#fields),* }
            impl #name #elided {
                #launch_doc
                pub unsafe fn launch<__Via, __Queue: clkernel::AsQueue<__Via> + ?clkernel::Sized>(
                    &mut self,
                    kernels: &super::#kernels,
                    queue: &__Queue,
                    grid: impl clkernel::AsGrid,
                ) -> clkernel::Result<__Queue::Event> {
                    unsafe { kernels.#method(queue, grid, #(#passed),*) }
                }
            }
        })
    }

    /// The expression that makes a `Raw` of an argument.
    fn raw(&self, parameter: &Parameter, ident: &Ident) -> TokenStream {
        match &parameter.takes {
            Takes::Value(data) if data.size() <= 8 && self.types.is_dense(data) => {
                quote!(clkernel::word(#ident))
            }
            Takes::Value(_) => quote!(clkernel::Raw::value(&#ident)),
            Takes::Pointer { space: Space::Local, .. } => quote!(#ident.into()),
            Takes::Pointer { .. } | Takes::Image(..) | Takes::Sampler => quote!(#ident.as_raw()),
            Takes::Raw(_) => quote!(#ident),
        }
    }

    /// A parameter's Rust type. `scope` leads to the module of the types.
    fn kind(
        &self,
        parameter: &Parameter,
        scope: &TokenStream,
        lifetime: &TokenStream,
    ) -> TokenStream {
        let memory = |is_written: bool, holds: TokenStream| {
            let mutable = is_written.then(|| quote!(mut));
            quote!(&#lifetime #mutable dyn clkernel::Memory<#holds>)
        };
        let element = parameter.data().map(|data| self.types.rust(data, scope));
        match &parameter.takes {
            Takes::Value(_) => quote!(#element),
            Takes::Pointer { space: Space::Local, .. } => {
                let element = element.unwrap_or_else(|| quote!(u8));
                quote!(clkernel::Local<#element>)
            }
            Takes::Pointer { space, is_const, .. } => {
                let holds =
                    element.map_or_else(|| quote!(clkernel::c_void), |element| quote!([#element]));
                memory(*space == Space::Global && !is_const, holds)
            }
            Takes::Image(access, _) => memory(*access != Access::ReadOnly, quote!(clkernel::Image)),
            Takes::Sampler => memory(false, quote!(clkernel::Sampler)),
            Takes::Raw(_) if lifetime.is_empty() => quote!(clkernel::Raw<'_>),
            Takes::Raw(_) => quote!(clkernel::Raw<#lifetime>),
        }
    }
}

fn parameter_names(kernel: &Kernel) -> Vec<String> {
    let name = |(index, parameter): (usize, &Parameter)| {
        parameter.name.clone().unwrap_or_else(|| format!("argument{}", index + 1))
    };
    kernel.known_parameters().iter().enumerate().map(name).collect()
}

fn method_doc(kernel: &Kernel) -> String {
    let mut text = kernel
        .doc
        .0
        .as_deref()
        .map_or_else(|| format!("Launches {}.", code(&kernel.name)), docs::markdown);
    let mut notes = Vec::new();
    for (parameter, name) in kernel.known_parameters().iter().zip(parameter_names(kernel)) {
        let name = code(&name);
        notes.extend(
            parameter.doc.0.as_deref().map(|doc| format!("- {name}: {}", docs::one_line(doc))),
        );
        if let Takes::Raw(why) = &parameter.takes {
            notes.push(format!("- {name} is raw, because {}.", docs::one_line(&why.to_string())));
        }
    }
    if let Err(why) = &kernel.parameters {
        notes.push(format!("Its arguments are raw, because {}.", docs::one_line(&why.to_string())));
    }
    if !notes.is_empty() {
        text += &format!("\n\n{}", notes.join("\n"));
    }
    if let Some(condition) = &kernel.condition {
        text += &format!("\n\nOnly devices with {} have it.", code(condition));
    }
    text + SAFETY
}
