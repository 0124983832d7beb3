//! Rust types of the user's that stand for C's, and the assertions of their layouts.

use super::placement::{self, Wrapping};
use super::types::{Types, field_names, number};
use crate::bindings::model::{Data, Declared, Shared};
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use std::collections::BTreeMap;

/// The Rust type for each C name.
pub type Externs = BTreeMap<String, TokenStream>;

/// Fields of fields are checked this many levels down.
const MAX_DEPTH: usize = 3;

/// A path such as `shapes::Point<[f32; 2]>`. Nothing in it can end the item that it stands in.
pub fn path(text: &str) -> Option<TokenStream> {
    let tokens: TokenStream = text.parse().ok()?;
    let (mut depth, mut follows_name) = (0_usize, false);
    for token in tokens.clone() {
        let is_name = matches!(token, TokenTree::Ident(_));
        match token.to_string().as_str() {
            "<" => depth += 1,
            ">" => depth = depth.checked_sub(1)?,
            ";" => return None,
            ":" => {}
            _ if depth > 0 || is_name && !follows_name => {}
            _ => return None,
        }
        follows_name = is_name;
    }
    (depth == 0 && !tokens.is_empty()).then_some(tokens)
}

/// Whether build.rs means this type by `name`: `Point` or `struct point`.
pub fn is_named(declared: &Declared, name: &str) -> bool {
    declared.names.iter().any(|own| Some(&**own) == name.split_whitespace().last())
}

impl Types<'_> {
    pub fn extern_path(&self, declared: &Declared) -> Option<&TokenStream> {
        self.externs.iter().find(|(name, _)| is_named(declared, name)).map(|(_, path)| path)
    }

    /// A name for the user's type, which compiles only if that has C's layout.
    pub fn extern_definition(&self, declared: &Shared, path: &TokenStream) -> TokenStream {
        let (name, size, align) =
            (self.ident(declared), declared.size, placement::align_of(declared));
        let message =
            format!("`.extern_type`: the kernels' {name} has {size} bytes, aligned to {align}");
        let (size, align) = (number(size), number(align));
        let fields = self.extern_fields(&quote!(#name), declared, &quote!(), 0, 0);
        quote! {
            pub type #name = #path;
            const _: () = {
                assert!(clkernel::size_of::<#name>() == #size && clkernel::align_of::<#name>() == #align, #message);
                #fields
            };
        }
    }

    /// `way` leads from the type `name` to `declared`, which lies at `base`.
    fn extern_fields(
        &self,
        name: &TokenStream,
        declared: &Shared,
        way: &TokenStream,
        base: u64,
        depth: usize,
    ) -> TokenStream {
        let mut checks = TokenStream::new();
        let fields =
            declared.fields().iter().zip(field_names(declared)).zip(self.place(declared).fields);
        for ((field, ident), wrapping) in fields {
            let (way, offset) = (quote!(#way #ident), base + field.offset);
            let message = format!(
                "`.extern_type`: the kernels' {name} has {} bytes of `{ident}` at byte {offset}",
                field.data.size()
            );
            let (at, size, place) = (
                number(offset),
                number(field.data.size()),
                quote!(|it: &#name| unsafe { &raw const it.#way }),
            );
            checks.extend(quote!(assert!(clkernel::offset_of!(#name, #way) == #at, #message);));
            checks.extend(match (&field.data, field.data.innermost().0) {
                _ if wrapping != Wrapping::default() => continue,
                (Data::Declared(inner), _) if !inner.fields().is_empty() && depth < MAX_DEPTH => {
                    self.extern_fields(name, inner, &quote!(#way.), offset, depth + 1)
                }
                (data, Data::Scalar(scalar)) if scalar.c != "half" => {
                    let kind = self.rust(data, &quote!());
                    quote!(let _: fn(&#name) -> *const #kind = #place;)
                }
                _ => quote!(assert!(clkernel::size_of_field(#place) == #size, #message);),
            });
        }
        checks
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_may_have_any_generic_arguments_and_nothing_after_them() {
        for text in
            ["P", "::geo::r#type", "Foo<[f32; 4]>", "a::B<(u8, u8), { 1 + 2 }, &'static C<-1>>"]
        {
            assert!(super::path(text).is_some(), "{text}");
        }
        for text in ["", "a b", "a; b", "a<b; fn c() {}>", "a<b", "a>", "a {}", "a<[b>", "/// a"] {
            assert!(super::path(text).is_none(), "{text}");
        }
    }
}
