//! Declaring a stored type. Its fields' order and types are the format, so none may change.

/// Declares a struct that is encoded as its fields, in order.
macro_rules! frozen_struct {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ty),* $(,)? }) => {
        $(#[$doc])*
        pub(super) struct $name { $(pub $field: $kind),* }
        $crate::wire_struct!($name { $($field),* });
    };
}

/// Declares an enum that is encoded as a one-byte tag, then the case's fields.
macro_rules! frozen_enum {
    ($(#[$doc:meta])* $name:ident { $($tag:literal => $case:ident $({ $($field:ident: $kind:ty),* })?),* $(,)? }) => {
        $(#[$doc])*
        pub(super) enum $name { $($case $({ $($field: $kind),* })?),* }
        $crate::wire_enum!($name { $($tag => $case $({ $($field),* })?),* });
    };
}

pub(super) use {frozen_enum, frozen_struct};

/// Converts each item.
pub(super) fn each<A, B: From<A>>(items: impl IntoIterator<Item = A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}
