//! Kernel signatures, kept because drivers forget them after a binary load.

use std::fmt;

/// A kernel's name, arguments and required work-group size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The kernel's name.
    pub name: String,
    /// Its arguments, in order.
    pub arguments: Vec<Argument>,
    /// Its `reqd_work_group_size`, if it has one.
    pub required_work_group_size: Option<[usize; 3]>,
}

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source; empty if the compiler did not say.
    pub name: String,
    /// Its type as OpenCL spells it, such as `float4*`; empty if the compiler did not say.
    pub type_name: String,
    /// Its address space.
    pub address_space: AddressSpace,
}

/// Where an argument lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressSpace {
    /// The compiler did not say.
    Unknown,
    /// `global`: buffers and images.
    Global,
    /// `local`
    Local,
    /// `constant`
    Constant,
    /// `private`: values.
    Private,
}

/// Makes a signature. A function, so that the re-exported type gains no public constructor.
pub fn signature(
    name: String,
    arguments: Vec<Argument>,
    required: Option<[usize; 3]>,
) -> Signature {
    Signature { name, arguments, required_work_group_size: required }
}

/// Makes an argument.
pub fn argument(name: String, type_name: String, address_space: AddressSpace) -> Argument {
    Argument { name, type_name, address_space }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(", self.name)?;
        for (i, argument) in self.arguments.iter().enumerate() {
            let space = match argument.address_space {
                AddressSpace::Global => "global ",
                AddressSpace::Local => "local ",
                AddressSpace::Constant => "constant ",
                AddressSpace::Private | AddressSpace::Unknown => "",
            };
            let comma = if i == 0 { "" } else { ", " };
            write!(f, "{comma}{space}{} {}", argument.type_name, argument.name)?;
        }
        f.write_str(")")
    }
}
