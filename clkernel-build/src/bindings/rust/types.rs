//! The Rust structs, unions and enums for C's.

use super::Externs;
use super::coverage::{self, Coverage};
use super::docs::{self, code};
use super::names::Names;
use super::placement::{self, Repr, Wrapping};
use crate::bindings::model::{Body, Data, Declared, Enumerator, Field, Scalar, Shared, with_parts};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use std::collections::{HashMap, HashSet};

/// From this size on, a struct gets a constructor that keeps it off the stack.
const LARGE: u64 = 16 << 10;

/// The types of one module.
pub struct Types<'a> {
    /// Each comes after those that it holds.
    pub all: Vec<&'a Shared>,
    idents: HashMap<&'a Shared, Ident>,
    /// Further C names of those types.
    aliases: Vec<(Ident, &'a Shared)>,
    with_repr_align: HashSet<&'a Shared>,
    pub(super) externs: &'a Externs,
    pub(super) coverage: HashMap<&'a Shared, Coverage>,
    /// Those that are or hold a union whose members cover different bytes.
    pub(super) incomparable: HashSet<&'a Shared>,
}

impl<'a> Types<'a> {
    pub fn new(all: Vec<&'a Shared>, externs: &'a Externs, names: &mut Names) -> Self {
        let named: Vec<&Shared> = all.iter().copied().filter(|it| !it.names.is_empty()).collect();
        let wanted: Vec<String> = named.iter().map(|it| it.names[0].clone()).collect();
        let mut idents: HashMap<_, _> =
            named.iter().copied().zip(names.take_all(&wanted)).collect();
        let others = named.iter().flat_map(|it| it.names[1..].iter().map(move |name| (name, *it)));
        let mut aliases = Vec::new();
        for (name, declared) in others {
            if names.is_free(name) {
                aliases.push((names.take(name), declared));
            }
        }
        // A type with no name is called after the field that has it.
        for outer in all.iter().rev() {
            for (field, name) in outer.fields().iter().zip(field_names(outer)) {
                if let Some(inner) =
                    field.data.declared().filter(|inner| !idents.contains_key(inner))
                {
                    let ident =
                        names.take(&format_ident!("{}_{}", idents[outer], name).to_string());
                    idents.insert(inner, ident);
                }
            }
        }
        let (with_repr_align, mut coverage, mut incomparable) =
            <(_, HashMap<_, _>, HashSet<_>)>::default();
        for &declared in &all {
            let own = coverage::of(declared, &coverage);
            let mut held = declared.fields().iter().filter_map(|field| field.data.declared());
            if matches!(declared.body, Body::Union(_)) && !own.is_whole
                || held.any(|it| incomparable.contains(it))
            {
                incomparable.insert(declared);
            }
            coverage.insert(declared, own);
        }
        let mut types =
            Self { all, externs, idents, aliases, with_repr_align, coverage, incomparable };
        for declared in types.all.clone().into_iter().filter(|it| !it.fields().is_empty()) {
            let is_aligned = match types.place(declared).repr {
                Repr::Aligned(_) => true,
                Repr::Packed(_) => false,
                Repr::C => declared.fields().iter().any(|field| types.has_repr_align(&field.data)),
            };
            types.with_repr_align.extend(is_aligned.then_some(declared));
        }
        types
    }

    pub fn ident(&self, declared: &Shared) -> &Ident {
        &self.idents[declared]
    }

    pub(super) fn place(&self, declared: &Declared) -> placement::Placement {
        placement::place(declared, |data| self.has_repr_align(data))
    }

    /// Whether all of its bytes are initialised. A type of the user's may have gaps of its own.
    pub fn is_dense(&self, data: &Data) -> bool {
        let has_extern =
            with_parts([data].into_iter()).iter().any(|it| self.extern_path(it).is_some());
        !has_extern && coverage::of_data(data, &self.coverage).runs == [(0, data.size())]
    }

    fn has_repr_align(&self, data: &Data) -> bool {
        let is_vector = matches!(data.innermost().0, Data::Vector(..));
        is_vector || data.declared().is_some_and(|inner| self.with_repr_align.contains(inner))
    }

    /// The Rust type. `scope` leads to the module of these types.
    pub fn rust(&self, data: &Data, scope: &TokenStream) -> TokenStream {
        match data {
            Data::Scalar(scalar) => scalar_type(*scalar),
            Data::Vector(scalar, lanes) => {
                let name = scalar.vector_name(*lanes);
                let name = format_ident!("{}{}", name[..1].to_uppercase(), name[1..]);
                quote!(clkernel::#name)
            }
            Data::Array(element, len) => {
                let (element, len) = (self.rust(element, scope), number(*len));
                quote!([#element; #len])
            }
            Data::Declared(declared) => {
                let name = self.ident(declared);
                quote!(#scope #name)
            }
        }
    }

    pub fn aliases(&self) -> TokenStream {
        let alias = |(alias, declared): &(Ident, &Shared)| {
            let name = self.ident(declared);
            let doc = docs::attributes(&format!("Another name for {}.", code(&declared.names[0])));
            quote!(#doc pub type #alias = #name;)
        };
        self.aliases.iter().map(alias).collect()
    }

    /// Equal for types whose definitions are, in any module.
    pub fn definition_key(&self, declared: &Shared) -> (Shared, Vec<Ident>) {
        let parts = with_parts(declared.fields().iter().map(|field| &field.data));
        (
            declared.clone(),
            parts.into_iter().chain([declared]).map(|it| self.ident(it).clone()).collect(),
        )
    }

    pub fn definition(&self, declared: &Shared) -> TokenStream {
        let name = self.ident(declared);
        let doc = docs::comment_or(&declared.doc, || match &declared.spelling {
            Some(spelling) => format!("The kernels' {}.", code(spelling)),
            None => "A type that has no name in the kernels.".to_owned(),
        });
        let mut items = match (self.extern_path(declared), &declared.body) {
            (Some(path), _) => {
                return doc.into_iter().chain(self.extern_definition(declared, path)).collect();
            }
            (None, Body::Enum(scalar, enumerators)) => enumeration(name, doc, *scalar, enumerators),
            (None, _) => self.record(name, doc, declared),
        };
        items.extend(self.marker_traits(declared));
        items
    }

    fn record(&self, name: &Ident, doc: TokenStream, declared: &Shared) -> TokenStream {
        let (placement, idents) = (self.place(declared), field_names(declared));
        let repr = match placement.repr {
            Repr::C => quote!(C),
            Repr::Packed(1) => quote!(C, packed),
            Repr::Packed(limit) => call("packed", limit),
            Repr::Aligned(align) => call("align", align),
        };
        let fields = declared.fields().iter().zip(&idents).zip(placement.fields);
        let fields = fields.map(|((field, ident), wrapping)| self.field(field, ident, wrapping));
        let is_union = matches!(declared.body, Body::Union(_));
        let is_long = |field: &Field| field.data.innermost().1.iter().any(|len| *len > 32);
        let derives_default = !is_union && !declared.fields().iter().any(is_long);
        let compares = !self.incomparable.contains(declared);
        let more = [
            (!is_union, quote!(Debug)),
            (derives_default, quote!(Default)),
            (!is_union && compares, quote!(PartialEq)),
        ];
        let more = more.into_iter().filter_map(|(has, name)| has.then_some(name));
        let (keyword, derives) = (
            if is_union { quote!(union) } else { quote!(struct) },
            quote!(Clone, Copy #(, #more)*),
        );
        let default = (!derives_default).then(|| {
            quote! {
                impl clkernel::Default for #name {
                    fn default() -> Self {
                        unsafe { clkernel::zeroed() }
                    }
                }
            }
        });
        let boxed = (declared.size >= LARGE).then(|| {
            quote! {
                impl #name {
                    /// The default value, made on the heap, since it may not fit on the stack.
                    pub fn boxed() -> clkernel::Box<Self> {
                        unsafe { clkernel::boxed_zeroed() }
                    }
                }
            }
        });
        let by_bytes = is_union.then(|| union_traits(name, &self.coverage[declared]));
        let (size, align) = (number(declared.size), number(placement::align_of(declared)));
        let offsets = declared.fields().iter().map(|field| number(field.offset));
        quote! {
            #doc
            #[derive(#derives)]
            #[repr(#repr)]
            pub #keyword #name { #(#fields),* }
            #default
            #boxed
            #by_bytes
            const _: () = {
                let size = clkernel::size_of::<#name>();
                let align = clkernel::align_of::<#name>();
                assert!(size == #size);
                assert!(align == #align);
                #(assert!(clkernel::offset_of!(#name, #idents) == #offsets);)*
            };
        }
    }

    fn field(&self, field: &Field, ident: &Ident, wrapping: Wrapping) -> TokenStream {
        let doc = docs::comment_or(&field.doc, || format!("At byte {}.", field.offset));
        let mut kind = self.rust(&field.data, &quote!());
        if wrapping.is_unaligned {
            kind = quote!(clkernel::Unaligned<#kind>);
        }
        if let Some((align, after)) = wrapping.padded {
            let (align, after) =
                (format_ident!("Align{align}"), (after > 0).then(|| number(after)).into_iter());
            kind = quote!(clkernel::Padded<#kind, clkernel::#align #(, #after)*>);
        }
        quote!(#doc pub #ident: #kind)
    }
}

/// Anonymous members are `anonymous`, `anonymous2` and so on.
pub(super) fn field_names(declared: &Declared) -> Vec<Ident> {
    let mut anonymous =
        (1..).map(|n| if n == 1 { "anonymous".to_owned() } else { format!("anonymous{n}") });
    let wanted = declared
        .fields()
        .iter()
        .filter_map(|field| field.name.clone().or_else(|| anonymous.next()));
    Names::of_fields().take_all(&wanted.collect::<Vec<_>>())
}

pub(super) fn number(value: u64) -> Literal {
    Literal::u64_unsuffixed(value)
}

fn call(modifier: &str, operand: u64) -> TokenStream {
    let (modifier, operand) = (format_ident!("{modifier}"), number(operand));
    quote!(C, #modifier(#operand))
}

fn scalar_type(scalar: Scalar) -> TokenStream {
    let name = format_ident!("{}", scalar.rust);
    if scalar.c == "half" { quote!(clkernel::#name) } else { quote!(#name) }
}

/// Nothing tells which member of a union is set, so only the bytes that all of them cover are read.
fn union_traits(name: &Ident, coverage: &Coverage) -> TokenStream {
    let runs = coverage.runs.iter().map(|&(start, end)| [start, end].map(number));
    let runs = runs.map(|[start, end]| quote!((#start, #end)));
    let (runs, shown) = (quote!(&[#(#runs),*]), name.to_string());
    let finish = if coverage.is_whole { quote!(finish) } else { quote!(finish_non_exhaustive) };
    let equality = coverage.is_whole.then(|| {
        quote! {
            impl clkernel::PartialEq for #name {
                fn eq(&self, other: &Self) -> bool {
                    unsafe { clkernel::bytes_of(self, #runs) == clkernel::bytes_of(other, #runs) }
                }
            }
        }
    });
    quote! {
        #equality
        impl clkernel::fmt::Debug for #name {
            fn fmt(&self, f: &mut clkernel::fmt::Formatter<'_>) -> clkernel::fmt::Result {
                let bytes = unsafe { clkernel::bytes_of(self, #runs) };
                f.debug_tuple(#shown).field(&bytes).#finish()
            }
        }
    }
}

/// A C enum may hold values that it does not list, so it is a struct with constants. A tuple
/// struct would forbid parameters of its name.
fn enumeration(
    name: &Ident,
    doc: TokenStream,
    scalar: Scalar,
    enumerators: &[Enumerator],
) -> TokenStream {
    let integer = scalar_type(scalar);
    let wanted: Vec<String> = enumerators.iter().map(|it| it.name.clone()).collect();
    let constants =
        enumerators.iter().zip(Names::of_fields().take_all(&wanted)).map(|(it, ident)| {
            let doc = docs::comment_or(&it.doc, || format!("The value {}.", it.value));
            let value = Literal::i128_unsuffixed(it.value);
            quote!(#doc pub const #ident: Self = Self { value: #value };)
        });
    quote! {
        #doc
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct #name {
            /// The number that the kernel sees.
            pub value: #integer,
        }
        impl #name { #(#constants)* }
        impl clkernel::From<#integer> for #name {
            fn from(value: #integer) -> Self {
                Self { value }
            }
        }
    }
}
