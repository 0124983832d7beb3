//! The conditions and macros of a random program, and the defines that steer them.

use fastrand::Rng;

const OF_DEVICES: &str = "defined(DBL_MAX);defined(FLT_MAX);defined(HALF_MAX);defined(M_PI);\
    defined(M_PI_F);defined(INFINITY);defined(NULL);defined(_LP64);defined(CLK_LOCAL_MEM_FENCE);\
    defined(CLK_sRGB);defined(FP_FAST_FMA);defined(as_float);defined(dot);defined(cl_khr_fp64);\
    defined(cl_khr_fp16);defined(cl_intel_subgroups);defined(__opencl_c_fp64);defined(__SPIR__);\
    defined(__x86_64__);defined(__GNUC__);defined(CL_VERSION_1_2);defined(CL_VERSION_3_0);\
    defined(POCL_DEVICE_ADDRESS_BITS);defined(__FAST_RELAXED_MATH__);__ENDIAN_LITTLE__;\
    __IMAGE_SUPPORT__;__SIZEOF_POINTER__ == 8;__SIZEOF_LONG__ * 8 == 64;__clang_major__ >= 16;\
    __clang_major__ == 14;__clang_major__ % 2;__OPENCL_VERSION__ >= 200;__OPENCL_VERSION__ == 300;\
    __OPENCL_C_VERSION__ > 120;__OPENCL_C_VERSION__ >= CL_VERSION_1_2;__STDC_VERSION__ >= 199901L;\
    INT_MAX > 40000;CHAR_BIT == 8;FLT_MANT_DIG == 24;DBL_DIG > 10;CLK_GLOBAL_MEM_FENCE == 2;\
    __has_attribute(packed);__has_builtin(__builtin_elementwise_sin)";

/// Each keeps a program valid.
pub const RENAMES: [(&str, &str); 10] = [
    ("float", "double"),
    ("float", "int"),
    ("double", "float"),
    ("int", "short"),
    ("int", "uint"),
    ("uint", "ulong"),
    ("uchar", "char"),
    ("short", "long"),
    ("float4", "double4"),
    ("int2", "float2"),
];

/// A define that a load may be given.
#[derive(Clone)]
pub struct Define {
    pub name: String,
    pub value: String,
    /// False if it is sure to change no signature and no layout.
    pub may_change: bool,
}

pub struct Macros {
    pub random: Rng,
    pub defines: Vec<Define>,
    /// The defines that the program does not compile without.
    pub required: Vec<Define>,
    names: usize,
    device_conditions: usize,
}

impl Macros {
    pub fn new(seed: u64) -> Self {
        let (defines, required, names, device_conditions) = Default::default();
        Self { random: Rng::with_seed(seed), defines, required, names, device_conditions }
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.random.u32(..n) == 0
    }

    /// One of the words of a list.
    pub fn word(&mut self, list: &'static str) -> &'static str {
        self.random.choice(list.split_whitespace().collect::<Vec<_>>()).unwrap()
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Offers a define, and gives its index.
    pub fn offer(&mut self, name: &str, value: &str) -> usize {
        self.defines.push(Define { name: name.into(), value: value.into(), may_change: false });
        self.defines.len() - 1
    }

    /// Notes that these defines reach a kernel's signature.
    pub fn reach(&mut self, defines: &[usize]) {
        defines.iter().for_each(|&index| self.defines[index].may_change = true);
    }

    /// An `#if` line. A define that it asks about is added to `steering`.
    pub fn condition(&mut self, steering: &mut Vec<usize>) -> String {
        let text = match self.random.u32(..8) {
            0 => format!("{} && {}", self.term(steering), self.term(steering)),
            1 => format!("{} || {}", self.term(steering), self.term(steering)),
            _ => self.term(steering),
        };
        format!("\n#if {text}\n")
    }

    fn term(&mut self, steering: &mut Vec<usize>) -> String {
        // Two keep a program within the manual's limit on combinations of device macros.
        let term = if self.device_conditions < 2 && self.one_in(2) {
            self.device_conditions += 1;
            self.random.choice(OF_DEVICES.split(';').collect::<Vec<_>>()).unwrap().to_owned()
        } else {
            let name = self.name("USE");
            steering.push(self.offer(&name, "1"));
            if self.one_in(3) { name } else { format!("defined({name})") }
        };
        if self.one_in(4) { format!("!({term})") } else { term }
    }

    /// One text or the other.
    pub fn either(&mut self, texts: [&str; 2], steering: &mut Vec<usize>) -> String {
        format!("{}{}\n#else\n{}\n#endif\n", self.condition(steering), texts[0], texts[1])
    }

    /// A macro with a default that a define can repeat or replace: its name, and its lines.
    pub fn with_default(
        &mut self,
        [default, other]: [&str; 2],
        steering: &mut Vec<usize>,
    ) -> (String, String) {
        let name = self.name("OPTION");
        if self.one_in(4) {
            self.offer(&name, default);
        } else {
            steering.push(self.offer(&name, other));
        }
        let lines = format!("\n#ifndef {name}\n#define {name} {default}\n#endif\n");
        (name, lines)
    }

    /// Lines that rename a built-in type, and those that end the renaming.
    pub fn rename(&mut self) -> (String, String) {
        let ((from, to), mut steering) = (self.random.choice(RENAMES).unwrap(), Vec::new());
        let mut start = format!("\n#undef {from}\n#define {from} {to}\n");
        if !self.one_in(4) {
            start = format!("{}{start}#endif\n", self.condition(&mut steering));
        }
        self.reach(&steering);
        match self.one_in(3) {
            true => (
                format!("\n#pragma push_macro(\"{from}\"){start}"),
                format!("\n#pragma pop_macro(\"{from}\")\n"),
            ),
            false => (start, format!("\n#undef {from}\n")),
        }
    }
}
