//! The byte encoding inside records: little-endian integers and `u32` lengths.
//!
//! Reading never trusts a length: memory is taken only for bytes that are present.
//!
//! Nothing here is inlined: a copy for each field would add 30 KB to every executable.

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

    /// Skips to the next multiple of `to`.
    pub fn align(&mut self, to: usize) -> Result<(), Malformed> {
        self.bytes(self.at.next_multiple_of(to) - self.at).map(drop)
    }

    /// The next value.
    pub fn read<T: Wire>(&mut self) -> Result<T, Malformed> {
        T::take(self)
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
    /// Appends the encoding.
    fn put(&self, out: &mut Vec<u8>);

    /// Reads what [`Wire::put`] wrote.
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed>;

    /// The encoding alone.
    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }

    /// Reads a value that fills `bytes`.
    fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader::new(bytes);
        let value = reader.read()?;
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

/// Bytes that are encoded in one piece, not one by one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blob(pub Vec<u8>);

impl Wire for Blob {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        put_blob(&self.0, out);
    }
    #[inline(never)]
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        Ok(Self(reader.blob()?.to_vec()))
    }
}

impl<T: Wire + Copy + Default, const N: usize> Wire for [T; N] {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(out));
    }

    #[inline(never)]
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = reader.read()?;
        }
        Ok(items)
    }
}

impl Wire for usize {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u64).put(out);
    }

    #[inline(never)]
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        reader.read::<u64>()?.try_into().map_err(|_| Malformed)
    }
}

macro_rules! integers {
    ($($int:ty),*) => {$(
        impl Wire for $int {
            #[inline(never)]
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }
            #[inline(never)]
            fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
                Ok(Self::from_le_bytes(reader.bytes(size_of::<Self>())?.try_into().map_err(|_| Malformed)?))
            }
        }
    )*};
}
integers!(u8, u16, u32, u64);

impl Wire for bool {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }
    #[inline(never)]
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        match reader.read::<u8>()? {
            0 => Ok(false),
            1 => Ok(true),
            _ => Err(Malformed),
        }
    }
}

impl Wire for String {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        put_blob(self.as_bytes(), out);
    }
    #[inline(never)]
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let text = std::str::from_utf8(reader.blob()?).map_err(|_| Malformed)?;
        Ok(text.to_owned())
    }
}

impl<T: Wire> Wire for Option<T> {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }
    #[inline(never)]
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        reader.read::<bool>()?.then(|| reader.read()).transpose()
    }
}

impl<T: Wire> Wire for std::sync::Arc<T> {
    fn put(&self, out: &mut Vec<u8>) {
        T::put(self, out);
    }

    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        reader.read().map(Self::new)
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }
    #[inline(never)]
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        Ok((reader.read()?, reader.read()?))
    }
}

impl<T: Wire> Wire for Vec<T> {
    #[inline(never)]
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        self.iter().for_each(|item| item.put(out));
    }
    #[inline(never)]
    fn take(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let mut items = Vec::new();
        for _ in 0..reader.read::<u32>()? {
            items.push(reader.read()?);
        }
        Ok(items)
    }
}

/// Encodes each struct as the listed fields, in the listed order.
#[macro_export]
macro_rules! wire_struct {
    ($($name:ident { $($field:ident),* $(,)? })*) => {$(
        impl $crate::wire::Wire for $name {
            #[inline(never)]
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::wire::Wire::put(&self.$field, out);)*
            }

            #[inline(never)]
            fn take(reader: &mut $crate::wire::Reader<'_>) -> Result<Self, $crate::wire::Malformed> {
                Ok(Self { $($field: reader.read()?),* })
            }
        }
    )*};
}

/// Encodes each enum as a one-byte tag, then the variant's fields.
#[macro_export]
macro_rules! wire_enum {
    ($($name:ident {
        $($tag:literal => $variant:ident $({ $($field:ident),* })? $(($($item:ident),*))?),* $(,)?
    })*) => {$(
        impl $crate::wire::Wire for $name {
            #[inline(never)]
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $({ $($field),* })? $(($($item),*))? => {
                        out.push($tag);
                        $($($crate::wire::Wire::put($field, out);)*)?
                        $($($crate::wire::Wire::put($item, out);)*)?
                    })*
                }
            }

            #[inline(never)]
            fn take(reader: &mut $crate::wire::Reader<'_>) -> Result<Self, $crate::wire::Malformed> {
                match reader.read::<u8>()? {
                    $($tag => {
                        $($(let $field = reader.read()?;)*)?
                        $($(let $item = reader.read()?;)*)?
                        Ok(Self::$variant $({ $($field),* })? $(($($item),*))?)
                    })*
                    _ => Err($crate::wire::Malformed),
                }
            }
        }
    )*};
}
