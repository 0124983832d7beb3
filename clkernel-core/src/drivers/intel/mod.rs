//! Intel's CPU runtime, and its GPU driver.

pub mod gpu;

use super::PLAIN;
use super::driver::{Configuration, Driver, Variables};
use crate::cl::Device;
use crate::drivers::Unfit;
use crate::lists::{List, before};
use crate::model::{Family, Format, Identity};

const CL_DEVICE_ID_INTEL: u32 = 0x4251;
/// The settings of `cl.cfg` that are on as it is shipped. All others are absent, off or empty.
const SHIPPED: [(&str, &str); 2] =
    [("CL_CONFIG_USE_VECTORIZER", "true"), ("CL_CONFIG_CPU_TARGET_ARCH", "auto")];

pub static DRIVER: Driver = Driver {
    name: "Intel",
    variables: Variables {
        prefixes: "CL_CONFIG_ OPENCL_PROGRAM_ VOLCANO_ IGC_ NEO_ Inject OverrideDefaultFP64",
        harmless: "CL_CONFIG_CPU_FORCE_GLOBAL_MEM_SIZE CL_CONFIG_CPU_FORCE_MAX_MEM_ALLOC_SIZE \
            CL_CONFIG_CPU_TBB_ CL_CONFIG_DUMP_ CL_CONFIG_ENABLE_PARALLEL_COPY CL_CONFIG_LOG_FILE \
            CL_CONFIG_TBB_ CL_CONFIG_USER_LOGGER NEO_CACHE_",
        watched: "CL_CONFIG_CPU_TARGET_ARCH CL_CONFIG_USE_VECTORIZER \
            CL_CONFIG_CPU_VECTORIZER_MODE CL_CONFIG_USE_FAST_RELAXED_MATH \
            CL_CONFIG_CPU_EXPENSIVE_MEM_OPT CL_CONFIG_CPU_RT_LOOP_UNROLL_FACTOR \
            CL_CONFIG_CPU_STREAMING_ALWAYS OPENCL_PROGRAM_COMPILE_OPTIONS \
            OPENCL_PROGRAM_LINK_OPTIONS IGC_EnableDPEmulation OverrideDefaultFP64Settings \
            NEOReadDebugKeys ProductFamilyOverride",
        cache: "NEO_CACHE_DIR",
        last: "CL_CONFIG_CPU_TARGET_ARCH CL_CONFIG_USE_VECTORIZER CL_CONFIG_CPU_VECTORIZER_MODE \
            CL_CONFIG_USE_FAST_RELAXED_MATH CL_CONFIG_CPU_EXPENSIVE_MEM_OPT",
        ..PLAIN.variables
    },
    takes_earlier_spirv: true,
    configuration,
    architecture,
    device_of,

    ..PLAIN
};

/// The CPU runtime reads `cl.cfg` beside its library, where each variable can be set too.
fn configuration(device: Device) -> Option<Configuration> {
    let file = device.platform().ok()?.library()?.canonicalize().ok()?.with_file_name("cl.cfg");
    let text = std::fs::read(&file).unwrap_or_default();
    Some(Configuration { settings: changed_settings(&String::from_utf8_lossy(&text)), file })
}

/// Tiger Lake and Alder Lake-P have the same name.
fn architecture(device: Device) -> Option<String> {
    Some(format!("{:#06x}", device.number(CL_DEVICE_ID_INTEL).ok()?))
}

fn device_of(family: &Family) -> Option<Identity> {
    (family.format == Format::Native).then(|| Identity {
        platform: "Intel(R) OpenCL Graphics".to_owned(),
        vendor: "Intel(R) Corporation".to_owned(),
        ..Identity::default()
    })
}

pub(super) fn takes(family: &Family, device: &Identity) -> Result<(), Unfit> {
    if family.format != Format::Native
        || !device.is_gpu()
        || !gpu::has_id(family, &device.architecture)
    {
        return Err(Unfit::other_gpu(device));
    }
    Unfit::check_release(family, device.driver_version.clone(), gpu::compare_releases)
}

/// The settings that may change compiled code, and are not as shipped.
fn changed_settings(text: &str) -> Vec<String> {
    let variables = DRIVER.variables;
    let setting = |line: &str| {
        let (name, value) = before(line, b'#').split_once('=')?;
        let (name, value) = (name.trim_ascii(), value.trim_ascii());
        let shipped =
            SHIPPED.iter().find(|(known, _)| *known == name).map_or("false", |(_, value)| value);
        let is_harmless =
            variables.harmless.split_ascii_whitespace().any(|start| name.starts_with(start));
        let is_changed = !value.is_empty() && !value.eq_ignore_ascii_case(shipped);
        (is_changed && !is_harmless).then(|| format!("cl.cfg:{name}={value}"))
    };
    text.lines().filter_map(setting).list()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_changed_settings_count_however_the_file_is_saved() {
        let mut rng = fastrand::Rng::with_seed(1);
        let harmless = [
            "CL_CONFIG_USE_VECTORIZER = True",
            "#CL_CONFIG_CPU_VECTORIZER_MODE = 4",
            "CL_CONFIG_TBB_VERSION = 2",
            "CL_CONFIG_USE_VTUNE=FALSE # =",
            "CL_CONFIG_TBB_DLL_PATH =",
            "",
            "# a = b",
        ];
        for _ in 0..200 {
            let mut lines: Vec<&str> =
                (0..rng.usize(..8)).map(|_| rng.choice(harmless).unwrap()).collect();
            lines.insert(rng.usize(..=lines.len()), " CL_CONFIG_USE_VECTORIZER\t= False ");
            let text = lines.join(rng.choice(["\n", "\r\n"]).unwrap());
            assert_eq!(super::changed_settings(&text), ["cl.cfg:CL_CONFIG_USE_VECTORIZER=False"]);
        }
    }
}
