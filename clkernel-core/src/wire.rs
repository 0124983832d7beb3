//! The byte encoding inside records: little-endian integers and `u32` lengths.
//!
//! Reading never trusts a length: memory is taken only for bytes that are present.
//!
//! A value is read in place, so that no field needs code of its own to clean up after an error,
//! and nothing here is inlined. Each of the two saves about 30 KB in every executable.

use crate::digest::Digest;
use std::sync::Arc;

/// The bytes do not spell a value of the expected type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

/// A position in encoded bytes.
pub struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    /// Starts at the first byte.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// The next `len` bytes.
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        let rest = self.bytes.get(self.at..).ok_or(Malformed)?;
        let taken = rest.get(..len).ok_or(Malformed)?;
        self.at += len;
        Ok(taken)
    }

    /// A length, then that many bytes.
    #[inline(never)]
    pub fn blob(&mut self) -> Result<&'a [u8], Malformed> {
        let len: u32 = self.read()?;
        self.bytes(len as usize)
    }

    /// A length, then that many bytes of UTF-8.
    pub fn text(&mut self) -> Result<&'a str, Malformed> {
        str::from_utf8(self.blob()?).map_err(|_| Malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.bytes(N)?.try_into().map_err(|_| Malformed)
    }

    /// Skips to the next multiple of `to`.
    pub fn align(&mut self, to: usize) -> Result<(), Malformed> {
        self.bytes(self.at.next_multiple_of(to) - self.at).map(drop)
    }

    /// The next value.
    pub fn read<T: Wire>(&mut self) -> Result<T, Malformed> {
        let mut value = T::blank();
        value.fill(self)?;
        Ok(value)
    }

    /// How many bytes have been read.
    pub fn position(&self) -> usize {
        self.at
    }

    /// Whether every byte has been read.
    pub fn is_at_end(&self) -> bool {
        self.at == self.bytes.len()
    }

    /// Fails if bytes are left over.
    pub fn finish(self) -> Result<(), Malformed> {
        self.is_at_end().then_some(()).ok_or(Malformed)
    }
}

/// A value with a byte encoding.
pub trait Wire: Sized {
    /// A value for [`Wire::fill`] to read into.
    fn blank() -> Self;

    /// Appends the encoding.
    fn put(&self, out: &mut Vec<u8>);

    /// Reads what [`Wire::put`] wrote into a blank value.
    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed>;

    /// The encoding alone.
    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }

    /// Reads a value that fills `bytes`.
    #[inline]
    fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let (mut reader, mut value) = (Reader::new(bytes), Self::blank());
        value.fill(&mut reader)?;
        reader.finish()?;
        Ok(value)
    }
}

/// Appends a length, then the bytes.
#[inline(never)]
pub fn put_blob(bytes: &[u8], out: &mut Vec<u8>) {
    (bytes.len() as u32).put(out);
    out.extend_from_slice(bytes);
}

/// Implements [`Wire`] for types whose blank is their default.
macro_rules! encodings {
    ($({$($generics:tt)*} $kind:ty: |$value:ident, $out:ident| $put:expr, |$reader:ident| $fill:expr;)*) => {$(
        impl<$($generics)*> Wire for $kind {
            #[inline]
            fn blank() -> Self {
                Self::default()
            }
            #[inline(never)]
            fn put(&self, $out: &mut Vec<u8>) {
                let $value = self;
                $put;
            }
            #[inline(never)]
            fn fill(&mut self, $reader: &mut Reader<'_>) -> Result<(), Malformed> {
                let $value = self;
                $fill;
                Ok(())
            }
        }
    )*};
}

/// Bytes that are encoded in one piece, not one by one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blob(pub Vec<u8>);

encodings! {
    {} u8: |it, out| out.push(*it), |reader| [*it] = reader.array()?;
    {} u16: |it, out| out.extend(it.to_le_bytes()), |reader| *it = u16::from_le_bytes(reader.array()?);
    {} u32: |it, out| out.extend(it.to_le_bytes()), |reader| *it = u32::from_le_bytes(reader.array()?);
    {} u64: |it, out| out.extend(it.to_le_bytes()), |reader| *it = u64::from_le_bytes(reader.array()?);
    {} usize: |it, out| (*it as u64).put(out),
        |reader| *it = reader.read::<u64>()?.try_into().map_err(|_| Malformed)?;
    {} bool: |it, out| out.push(u8::from(*it)),
        |reader| *it = *[false, true].get(usize::from(reader.read::<u8>()?)).ok_or(Malformed)?;
    {} Blob: |it, out| put_blob(&it.0, out), |reader| it.0 = reader.blob()?.to_vec();
    {} Digest: |it, out| out.extend(it.0), |reader| it.0 = reader.array()?;
    {} String: |it, out| put_blob(it.as_bytes(), out), |reader| *it = reader.text()?.to_owned();
    {T: Wire} Option<T>:
        |it, out| {
            it.is_some().put(out);
            it.iter().for_each(|value| value.put(out))
        },
        |reader| if reader.read()? {
            it.get_or_insert_with(T::blank).fill(reader)?
        };
    {T: Wire} Vec<T>:
        |it, out| {
            (it.len() as u32).put(out);
            it.iter().for_each(|item| item.put(out))
        },
        |reader| for _ in 0..reader.read::<u32>()? {
            it.push(T::blank());
            it.last_mut().ok_or(Malformed)?.fill(reader)?
        };
}

impl<T: Wire + Copy, const N: usize> Wire for [T; N] {
    fn blank() -> Self {
        [T::blank(); N]
    }
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(out));
    }
    #[inline(never)]
    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        self.iter_mut().try_for_each(|item| item.fill(reader))
    }
}

impl<T: Wire> Wire for Arc<T> {
    fn blank() -> Self {
        Self::new(T::blank())
    }
    fn put(&self, out: &mut Vec<u8>) {
        T::put(self, out);
    }
    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        Self::get_mut(self).ok_or(Malformed)?.fill(reader)
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn blank() -> Self {
        (A::blank(), B::blank())
    }
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }
    fn fill(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        self.0.fill(reader)?;
        self.1.fill(reader)
    }
}

/// Encodes each struct as the listed fields, in the listed order.
#[macro_export]
macro_rules! wire_struct {
    ($($name:ident { $($field:ident),* $(,)? })*) => {$(
        impl $crate::wire::Wire for $name {
            #[inline]
            fn blank() -> Self {
                Self { $($field: $crate::wire::Wire::blank()),* }
            }
            #[inline(never)]
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::wire::Wire::put(&self.$field, out);)*
            }
            #[inline(never)]
            fn fill(&mut self, reader: &mut $crate::wire::Reader<'_>) -> Result<(), $crate::wire::Malformed> {
                $($crate::wire::Wire::fill(&mut self.$field, reader)?;)*
                Ok(())
            }
        }
    )*};
}

/// Encodes each enum as a one-byte tag, then the variant's fields.
#[macro_export]
macro_rules! wire_enum {
    (@first $first:expr $(, $other:expr)*) => { $first };
    ($($name:ident {
        $($tag:literal => $variant:ident $({ $($field:ident),* })? $(($($item:ident),*))?),* $(,)?
    })*) => {$(
        impl $crate::wire::Wire for $name {
            #[inline]
            fn blank() -> Self {
                $crate::wire_enum!(@first $({
                    $($(let $field = $crate::wire::Wire::blank();)*)?
                    $($(let $item = $crate::wire::Wire::blank();)*)?
                    Self::$variant $({ $($field),* })? $(($($item),*))?
                }),*)
            }
            #[inline(never)]
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $({ $($field),* })? $(($($item),*))? => {
                        $crate::wire::Wire::put(&($tag as u8), out);
                        $($($crate::wire::Wire::put($field, out);)*)?
                        $($($crate::wire::Wire::put($item, out);)*)?
                    })*
                }
            }
            #[inline(never)]
            fn fill(&mut self, reader: &mut $crate::wire::Reader<'_>) -> Result<(), $crate::wire::Malformed> {
                *self = match reader.read::<u8>()? {
                    $($tag => {
                        $($(let $field = reader.read()?;)*)?
                        $($(let $item = reader.read()?;)*)?
                        Self::$variant $({ $($field),* })? $(($($item),*))?
                    })*
                    _ => return Err($crate::wire::Malformed),
                };
                Ok(())
            }
        }
    )*};
}
