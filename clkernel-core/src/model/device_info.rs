//! The properties of a device that defines are chosen by.

/// The properties of a device that defines are chosen by.
///
/// build.rs and the running program get the same values, so one function can choose the defines
/// for both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// `CL_DEVICE_NAME`
    pub name: String,
    /// `CL_DEVICE_VENDOR`
    pub vendor: String,
    /// `CL_PLATFORM_NAME`
    pub platform: String,
    /// Whether `CL_DEVICE_TYPE` says CPU.
    pub is_cpu: bool,
    /// Whether `CL_DEVICE_TYPE` says GPU.
    pub is_gpu: bool,
    /// `CL_DEVICE_EXTENSIONS`, sorted.
    pub extensions: Vec<String>,
    /// `CL_DEVICE_MAX_COMPUTE_UNITS`
    pub compute_units: u32,
    /// `CL_DEVICE_MAX_WORK_GROUP_SIZE`
    pub max_work_group_size: usize,
    /// `CL_DEVICE_MAX_WORK_ITEM_SIZES`
    pub max_work_item_sizes: [usize; 3],
    /// `CL_DEVICE_LOCAL_MEM_SIZE`, in bytes.
    pub local_memory: u64,
    /// `CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR`
    pub char_vector_width: u32,
    /// `CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT`
    pub short_vector_width: u32,
    /// `CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT`
    pub int_vector_width: u32,
    /// `CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG`
    pub long_vector_width: u32,
    /// `CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF`; 0 if the device has no `half`.
    pub half_vector_width: u32,
    /// `CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT`
    pub float_vector_width: u32,
    /// `CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE`; 0 if the device has no `double`.
    pub double_vector_width: u32,
}

impl DeviceInfo {
    /// Whether it has an extension such as `cl_khr_fp16`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }
}
