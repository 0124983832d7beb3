//! One set of defines to compile a program for.

use clkernel_core::model::{DefineValue, DefinesFor, DeviceInfo, Setting, defines};

/// One variant of a program, for [`Build::variant_with`](crate::Build::variant_with). Its calls
/// are those that pick the variant at the load.
///
/// ```no_run
/// use clkernel_build::{Build, DeviceInfo};
///
/// fn half_width(device: &DeviceInfo) -> [(&'static str, u32); 1] {
///     [("WIDTH", device.half_vector_width)]
/// }
/// // Loaded by program!("sum.cl").defines_for(half_width).define("T", "half")
/// Build::new()
///     .variant([("T", "float"), ("WIDTH", "4")])
///     .variant_with(|half| half.defines_for(half_width).define("T", "half").requires("cl_khr_fp16"))
///     .compile();
/// ```
#[derive(Clone, Debug, Default)]
pub struct VariantSettings {
    pub(crate) settings: Vec<Setting>,
    pub(crate) defines_for: Vec<DefinesFor>,
}

impl VariantSettings {
    /// Defines a macro, in place of the program's or the device's define of that name.
    pub fn define(&mut self, name: impl AsRef<str>, value: impl Into<DefineValue>) -> &mut Self {
        self.settings.push(Setting::define(name.as_ref(), value.into()));
        self
    }

    /// Adds the defines that `choose` gives for each device, as
    /// [`Build::defines_for`](crate::Build::defines_for) does for all variants. It is not called
    /// for a device that lacks a required extension.
    pub fn defines_for<I, N, V>(
        &mut self,
        choose: impl Fn(&DeviceInfo) -> I + Send + Sync + 'static,
    ) -> &mut Self
    where
        I: IntoIterator<Item = (N, V)>,
        N: AsRef<str>,
        V: Into<DefineValue>,
    {
        self.defines_for.push(DefinesFor::new(choose));
        self
    }

    /// Compiles this variant only for devices that have an extension such as `cl_khr_fp16`.
    pub fn requires(&mut self, extension: impl AsRef<str>) -> &mut Self {
        self.settings.push(Setting::Requires(extension.as_ref().to_owned()));
        self
    }

    /// Whether a device gives some of its defines.
    pub(crate) fn is_per_device(&self) -> bool {
        !self.defines_for.is_empty()
    }

    /// The defines that each of its functions gives for a device.
    pub(crate) fn chosen_for(&self, device: &DeviceInfo) -> Vec<Vec<(String, String)>> {
        self.defines_for.iter().map(|choose| defines(&(choose.0)(device))).collect()
    }

    /// Its settings on one device, in the order that a load has them.
    pub(crate) fn for_device(&self, device: &DeviceInfo) -> Vec<Setting> {
        let chosen = self.defines_for.iter().flat_map(|choose| (choose.0)(device));
        chosen.chain(self.settings.iter().cloned()).collect()
    }
}

/// What [`Build::variant`](crate::Build::variant) takes: a list of names and values, or a tuple of
/// them whose values may differ in type.
pub trait VariantDefines<N, V> {
    #[doc(hidden)]
    fn add_to(self, variant: &mut VariantSettings) -> &mut VariantSettings;
}

impl<I: IntoIterator<Item = (N, V)>, N: AsRef<str>, V: Into<DefineValue>> VariantDefines<N, V>
    for I
{
    fn add_to(self, variant: &mut VariantSettings) -> &mut VariantSettings {
        self.into_iter().fold(variant, |variant, (name, value)| variant.define(name, value))
    }
}

macro_rules! tuples {
    ($($index:tt $name:ident $value:ident)+) => {
        impl<$($name: AsRef<str>, $value: Into<DefineValue>),+> VariantDefines<VariantSettings, ()> for ($(($name, $value),)+) {
            fn add_to(self, variant: &mut VariantSettings) -> &mut VariantSettings {
                variant$(.define(self.$index.0, self.$index.1))+
            }
        }
    };
}

tuples!(0 N0 V0);
tuples!(0 N0 V0 1 N1 V1);
tuples!(0 N0 V0 1 N1 V1 2 N2 V2);
tuples!(0 N0 V0 1 N1 V1 2 N2 V2 3 N3 V3);
tuples!(0 N0 V0 1 N1 V1 2 N2 V2 3 N3 V3 4 N4 V4);
tuples!(0 N0 V0 1 N1 V1 2 N2 V2 3 N3 V3 4 N4 V4 5 N5 V5);
tuples!(0 N0 V0 1 N1 V1 2 N2 V2 3 N3 V3 4 N4 V4 5 N5 V5 6 N6 V6);
tuples!(0 N0 V0 1 N1 V1 2 N2 V2 3 N3 V3 4 N4 V4 5 N5 V5 6 N6 V6 7 N7 V7);
