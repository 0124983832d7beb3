//! Making Rust put each field where C does, with no field that C lacks.

use crate::bindings::model::{Body, Data, Declared};

#[derive(Clone, Copy, PartialEq)]
pub enum Repr {
    C,
    Packed(u64),
    Aligned(u64),
}

/// What a field's type is wrapped in.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Wrapping {
    pub is_unaligned: bool,
    /// The alignment that `Padded` gives it, and the bytes that it adds after it.
    pub padded: Option<(u64, u64)>,
}

pub struct Placement {
    pub repr: Repr,
    pub fields: Vec<Wrapping>,
}

/// The alignment of the Rust type. It divides the size, which a typedef's need not in C.
pub fn align_of(declared: &Declared) -> u64 {
    match &declared.body {
        Body::Enum(scalar, _) => scalar.size,
        _ => declared.align.min(1 << declared.size.trailing_zeros()),
    }
}

fn align_of_data(data: &Data) -> u64 {
    match data {
        Data::Scalar(_) | Data::Vector(..) => data.size(),
        Data::Array(element, _) => align_of_data(element),
        Data::Declared(declared) => align_of(declared),
    }
}

/// `has_repr_align` tells the types that Rust refuses in a packed struct.
pub fn place(declared: &Declared, has_repr_align: impl Fn(&Data) -> bool) -> Placement {
    let align = align_of(declared);
    let is_misaligned = |data, offset: u64| {
        align_of_data(data) > align || !offset.is_multiple_of(align_of_data(data))
    };
    let misaligned: Vec<bool> =
        declared.fields().iter().map(|field| is_misaligned(&field.data, field.offset)).collect();
    let packed = misaligned.contains(&true).then(|| packed(declared, has_repr_align));
    packed.flatten().unwrap_or_else(|| wrapped(declared, &misaligned))
}

/// The placement with `repr(packed)`, if that gives C's layout.
fn packed(declared: &Declared, has_repr_align: impl Fn(&Data) -> bool) -> Option<Placement> {
    let (limit, is_union) = (align_of(declared), matches!(declared.body, Body::Union(_)));
    let (mut fields, mut end, mut largest) = (Vec::new(), 0u64, 1);
    for field in declared.fields() {
        let is_unaligned = has_repr_align(&field.data);
        let align = if is_unaligned { 1 } else { align_of_data(&field.data).min(limit) };
        if !is_union && end.next_multiple_of(align) != field.offset {
            return None;
        }
        (end, largest) = (end.max(field.offset + field.data.size()), largest.max(align));
        fields.push(Wrapping { is_unaligned, padded: None });
    }
    let fits = largest == limit && end.next_multiple_of(limit) == declared.size;
    fits.then_some(Placement { repr: Repr::Packed(limit), fields })
}

/// The placement that wraps each field which is not where Rust would put it.
fn wrapped(declared: &Declared, misaligned: &[bool]) -> Placement {
    let (all, limit) = (declared.fields(), align_of(declared));
    let is_union = matches!(declared.body, Body::Union(_));
    let mut fields: Vec<Wrapping> = Vec::new();
    let (mut end, mut largest) = (0u64, 1);
    let pad_last_up_to = |fields: &mut [Wrapping], offset: u64| {
        if let Some((last, field)) = fields.iter_mut().zip(all).next_back() {
            let align = last.padded.map_or(1, |(align, _)| align);
            last.padded = Some((align, offset - field.offset - field.data.size()));
        }
    };
    for (index, (field, &is_unaligned)) in all.iter().zip(misaligned).enumerate() {
        let mut align = if is_unaligned { 1 } else { align_of_data(&field.data) };
        let (mut padded, mut size) = (None, field.data.size());
        if !is_union && end.next_multiple_of(align) != field.offset {
            // Aligning the field itself also rounds its size up, which the next one must allow.
            let raised = (field.offset - end + 1).next_power_of_two().max(align);
            let room = all.get(index + 1).map_or(declared.size, |next| next.offset) - field.offset;
            if raised <= limit
                && field.offset % raised == 0
                && size.next_multiple_of(raised) <= room
            {
                (padded, align, size) = (Some((raised, 0)), raised, size.next_multiple_of(raised));
            } else {
                pad_last_up_to(&mut fields, field.offset);
            }
        }
        (end, largest) = (end.max(field.offset + size), largest.max(align));
        fields.push(Wrapping { is_unaligned, padded });
    }
    if end.next_multiple_of(limit) != declared.size {
        pad_last_up_to(&mut fields, declared.size);
    }
    Placement { repr: if largest == limit { Repr::C } else { Repr::Aligned(limit) }, fields }
}
