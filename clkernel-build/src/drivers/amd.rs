//! AMD's offline devices: which of them a name means, and how they are made to compile as
//! real ones do.

use clkernel_core::cl::{self, Device};
use clkernel_core::device_macros::{Decider, decider, is_listed};
use clkernel_core::driver_names::driver_name;
use clkernel_core::drivers::amd;
use clkernel_core::lists::sorted;

use clkernel_core::model::{Family, Format, Identity};
use std::collections::BTreeSet;

const CL_CONTEXT_OFFLINE_DEVICES_AMD: isize = 0x403f;

const FAMILIES: [(&str, &str); 8] = [
    ("all", "gfx*"),
    ("gcn", "gfx7* gfx8* gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"),
    ("cdna", "gfx908 gfx90a gfx94* gfx95*"),
    ("rdna", "gfx10* gfx11* gfx120*"),
    ("rdna1", "gfx101*"),
    ("rdna2", "gfx103*"),
    ("rdna3", "gfx11*"),
    ("rdna4", "gfx120*"),
];

/// What an offline device cannot compile as a real one would.
#[derive(Debug, thiserror::Error)]
pub enum NeedsTheGpu {
    #[error("AMD's driver takes `{0}` only with the GPU present")]
    Option(&'static str),
    #[error("`{0}` depends on the card's memory")]
    Macro(&'static str),
}

/// The offline devices of each of AMD's platforms, and the machine's own GPUs in place of theirs.
pub fn devices() -> Vec<Device> {
    let is_amds = |platform: &cl::Platform| {
        platform.name().is_ok_and(|it| driver_name(&it) == amd::DRIVER.name)
    };
    let platforms = cl::platforms().unwrap_or_default().into_iter().filter(is_amds);
    platforms
        .flat_map(|platform| {
            platform.devices_with(CL_CONTEXT_OFFLINE_DEVICES_AMD).unwrap_or_default()
        })
        .collect()
}

/// Whether this may name GPUs: `rdna3`, `gfx11`, `gfx1100`, `gfx90a:xnack-`.
pub fn is_name(name: &str) -> bool {
    let mut parts = name.split(':');
    let number = parts.next().and_then(|processor| processor.strip_prefix("gfx"));
    FAMILIES.iter().any(|(family, _)| *family == name)
        || number.is_some_and(|it| u16::from_str_radix(it, 16).is_ok() && !it.starts_with('+'))
            && parts.all(|setting| is_listed("xnack+ xnack- sramecc+ sramecc-", setting))
}

/// Whether `name` means the device, which is one of `all`. A real GPU states each setting that its
/// processor has, so a device that leaves one open is meant only by its exact name.
pub fn means<'a>(name: &str, device: &str, all: impl IntoIterator<Item = &'a str>) -> bool {
    let processor_of = |name: &'_ str| name.split(':').next().unwrap_or_default().to_owned();
    let (wanted, processor) = (processor_of(name), processor_of(device));
    let generation = processor.get(..processor.len().saturating_sub(2));
    let is_in_family =
        FAMILIES.iter().any(|(family, list)| *family == name && is_listed(list, &processor));
    let has_settings =
        name.split(':').skip(1).all(|setting| device.split(':').any(|it| it == setting));
    let states_more = |other: &str| other.len() > device.len() && processor_of(other) == processor;
    name == device
        || (is_in_family || wanted == processor || Some(&*wanted) == generation)
            && has_settings
            && !processor.contains("generic")
            && !all.into_iter().any(states_more)
}

/// What the code of an offline device is for.
pub fn family(device: &Identity) -> Family {
    Family {
        release: Some(amd::release(device)),
        ..Family::new(Format::CodeObject, &device.device)
    }
}

/// The two macros in which the real GPU differs from its offline device. A load sees to it that the
/// device at hand does have these.
pub struct RealMacros {
    version: u32,
    has_images: bool,
}

impl RealMacros {
    /// Those of this offline device.
    pub fn of(device: &Identity) -> Self {
        let is = |list| is_listed(list, &device.architecture);
        Self {
            version: if is("gfx7* gfx8*") { 120 } else { 200 },
            has_images: !is("gfx94* gfx95*"),
        }
    }

    /// The text that puts them in place. As options, they would draw a warning.
    pub fn prologue(&self, options: &[String]) -> String {
        let last = options.iter().rfind(|it| is_listed("-fimage-support -fno-image-support", it));
        let has_images = self.has_images && last.is_none_or(|it| it == "-fimage-support");
        format!(
            "#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ {}\n#undef __IMAGE_SUPPORT__\n{}",
            self.version,
            if has_images { "#define __IMAGE_SUPPORT__ 1\n" } else { "" }
        )
    }

    /// The answers to a program's `questions`, on a device of these extensions.
    pub fn answers(
        &self,
        questions: &BTreeSet<String>,
        options: &[String],
        extensions: &[String],
    ) -> Result<Vec<(String, bool)>, NeedsTheGpu> {
        const ROUNDING: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
        const LIMIT: &str = "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE";
        if options.iter().any(|option| option == ROUNDING) {
            return Err(NeedsTheGpu::Option(ROUNDING));
        } else if questions.contains(LIMIT) {
            return Err(NeedsTheGpu::Macro(LIMIT));
        }
        let answer = |question: &String| match (question.as_str(), decider(question)?) {
            ("__OPENCL_VERSION__", _) => Some((format!("{question}={}", self.version), true)),
            ("__IMAGE_SUPPORT__", _) => Some((question.clone(), self.has_images)),
            (_, Decider::Extension(name)) => {
                Some((name.to_owned(), extensions.iter().any(|it| it == name)))
            }
            _ => None,
        };
        Ok(sorted(questions.iter().filter_map(answer).collect()))
    }
}

#[test]
fn a_name_means_the_devices_that_real_gpus_can_be() {
    let all = "gfx900 gfx900:xnack+ gfx900:xnack- gfx90a gfx90a:xnack- gfx90a:sramecc+:xnack- \
        gfx90a:sramecc+:xnack+ gfx1030 gfx1100 gfx1101 gfx11-generic";
    let meant = |name| {
        assert!(is_name(name), "{name}");
        Vec::from_iter(all.split(' ').filter(|it| means(name, it, all.split(' ')))).join(" ")
    };
    assert_eq!(meant("gfx900"), "gfx900 gfx900:xnack+ gfx900:xnack-");
    assert_eq!(meant("gfx90a:xnack-:sramecc+"), "gfx90a:sramecc+:xnack-");
    assert_eq!(meant("cdna"), "gfx90a:sramecc+:xnack- gfx90a:sramecc+:xnack+");
    assert_eq!([meant("gfx11"), meant("rdna3")], ["gfx1100 gfx1101"; 2]);
    assert_eq!([meant("gfx1"), meant("gfx110"), meant("gfx1030:xnack+")], [""; 3]);
    assert_eq!(meant("all").split(' ').count(), 7);
    assert!(!["", "gfx", "navi31", "gfx90a:xnack", "gfx90a,gfx908"].into_iter().any(is_name));
}
