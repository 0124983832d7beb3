//! Where clang puts a struct's fields, and which integer it gives an enum.

use super::MAX_SIZE;
use crate::bindings::model::{Scalar, Untyped};

pub const TOO_LARGE: Untyped = Untyped::Unsupported("a type of 2 GiB or more");

/// The attributes that bear on a layout.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub is_packed: bool,
    pub aligned: Option<u64>,
    /// From `ext_vector_type`.
    pub lanes: Option<u64>,
    /// Set by an attribute that changes a layout in some other way.
    pub untyped: Option<Untyped>,
}

impl Attributes {
    /// Adds those of another declaration, and gives all.
    pub fn with(&mut self, more: Self) -> Self {
        self.is_packed |= more.is_packed;
        self.aligned = self.aligned.max(more.aligned);
        self.untyped = more.untyped.or(self.untyped.take());
        self.clone()
    }
}

pub struct Member {
    pub size: u64,
    /// The alignment of its type.
    pub align: u64,
    pub attributes: Attributes,
}

pub struct Layout {
    pub offsets: Vec<u64>,
    pub size: u64,
    pub align: u64,
}

/// `pack` is the limit that `#pragma pack` sets.
pub fn record(
    members: &[Member],
    is_union: bool,
    attributes: &Attributes,
    pack: Option<u64>,
) -> Result<Layout, Untyped> {
    let (mut offsets, mut end, mut align) = (Vec::new(), 0u64, attributes.aligned.unwrap_or(1));
    for member in members {
        let natural =
            if attributes.is_packed || member.attributes.is_packed { 1 } else { member.align };
        // The pragma overrides even a field's own `aligned`.
        let own = natural.max(member.attributes.aligned.unwrap_or(1)).min(pack.unwrap_or(u64::MAX));
        let offset = if is_union { 0 } else { end.next_multiple_of(own) };
        offsets.push(offset);
        (end, align) = (end.max(offset + member.size), align.max(own));
    }
    let size = end.next_multiple_of(align);
    if size > MAX_SIZE { Err(TOO_LARGE) } else { Ok(Layout { offsets, size, align }) }
}

/// The integer type of an enum whose values lie in this range.
pub fn enumeration(lowest: i128, highest: i128, is_packed: bool) -> Option<Scalar> {
    let is_signed = lowest < 0;
    let holds = |size: &u64| {
        let limit = 1i128 << (8 * size - u64::from(is_signed));
        -limit <= lowest && highest < limit
    };
    let size = [1, 2, 4, 8].into_iter().filter(|size| is_packed || *size >= 4).find(holds)?;
    Scalar::integer(size, is_signed)
}
