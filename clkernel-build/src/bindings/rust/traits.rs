//! The traits of `ocl` and `bytemuck`, for the types that they are sound for.

use super::types::Types;
use crate::bindings::model::{Data, Shared, with_parts};
use proc_macro2::TokenStream;
use quote::quote;

impl Types<'_> {
    /// The runtime's macros drop these unless its features are on.
    pub fn marker_traits(&self, declared: &Shared) -> TokenStream {
        let name = self.ident(declared);
        let parts = with_parts(declared.fields().iter().map(|field| &field.data));
        let mut fields = parts.iter().chain([&declared]).flat_map(|it| it.fields());
        let has_bool = fields
            .any(|it| matches!(it.data.innermost().0, Data::Scalar(scalar) if scalar.c == "bool"));
        let is_dense = self.coverage[declared].runs == [(0, declared.size)];
        let externs = Vec::from_iter(
            parts.iter().filter(|it| self.extern_path(it).is_some()).map(|it| self.ident(it)),
        );
        // With `for`, a bound that does not hold leaves the trait out, and is no error.
        let implement = |marker: TokenStream| {
            let bounds = (!externs.is_empty())
                .then(|| quote!(where #(for<'a> #externs: clkernel::#marker),*));
            quote!(unsafe impl clkernel::#marker for #name #bounds {})
        };
        let ocl =
            (!has_bool && !self.incomparable.contains(declared)).then(|| implement(quote!(OclPrm)));
        let bytes = match (has_bool, is_dense) {
            (false, true) => Some(quote!(Pod)),
            (false, false) => Some(quote!(AnyBitPattern)),
            (true, true) => Some(quote!(NoUninit)),
            (true, false) => None,
        };
        let (ocl, zeroable, bytes) =
            (ocl.into_iter(), implement(quote!(Zeroable)), bytes.map(implement));
        quote! {
            #(clkernel::if_ocl! { #ocl })*
            clkernel::if_bytemuck! { #zeroable #bytes }
        }
    }
}
