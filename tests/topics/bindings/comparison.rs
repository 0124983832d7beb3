//! Comparing a crate's bindings with what a driver says of the same programs.
//!
//! First the driver gives each kernel's argument info. From the type names in it, a second program
//! is written, whose kernel computes every size, offset and field type.

use crate::bindings::app;
use crate::bindings::generated::{Generated, Kind, Record};
use clkernel_tests::{Driver, Fixture, files_in};
use std::collections::{BTreeMap, HashSet};
use std::fs;

/// How much was compared.
#[derive(Debug, Default, PartialEq)]
pub struct Counts {
    pub programs: usize,
    pub kernels: usize,
    /// The kernels with no raw argument.
    pub typed_kernels: usize,
    pub arguments: usize,
    /// The sizes, alignments, offsets and types that a kernel computed.
    pub facts: usize,
}

/// Builds the fixture with no device, and asserts that each driver agrees with its bindings.
pub fn compare(fixture: &Fixture, drivers: &[Driver]) -> Counts {
    app::assert_quiet(&fixture.write("src/main.rs", "fn main() {}").cargo("check", &[]).ok());
    let folder = fixture.out_dirs()[0].join("clkernel-bindings");
    let all = fs::read_to_string(folder.join("all.rs")).unwrap();
    let modules = all.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(" {"));
    let list: String = modules.map(|module| format!("all::{module}::program(),")).collect();
    let programs: BTreeMap<String, Generated> = files_in(&folder.join("programs"))
        .iter()
        .map(|file| {
            (
                file.file_stem().unwrap().display().to_string(),
                Generated::parse(&fs::read_to_string(file).unwrap()),
            )
        })
        .collect();
    let main = include_str!("comparison/main.rs");
    fixture.write("src/main.rs", main.replace("/* programs */", &list)).build(&[]);
    let (executable, macros) = (fixture.executable(), defined_names(fixture));

    let mut counts = Counts::default();
    for &driver in drivers {
        let info = executable.on(driver, "arguments").ok().stdout;
        let mut expected = String::new();
        counts = Counts { programs: programs.len(), ..Counts::default() };
        for (name, generated) in &programs {
            let lines = info.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix('|'));
            let mut probe =
                Probe { generated, lines: Vec::new(), facts: Vec::new(), seen: HashSet::new() };
            probe.kernels(lines.map(|line| line.split('|').collect()).collect(), &mut counts);
            fixture.write(format!("probes/{name}.probe"), probe.source(name, &macros));
            expected.extend(
                probe.facts.iter().map(|(fact, value)| format!("{name}: {fact} = {value}\n")),
            );
            counts.facts += probe.facts.len();
        }
        let build = fs::read_to_string(fixture.root.join("build.rs")).unwrap();
        let probes: String =
            programs.keys().map(|name| format!(".file(\"probes/{name}.probe\")")).collect();
        fixture.write(
            "build.rs",
            build.replace(".bindings()", &format!(".include(\"kernels\"){probes}")),
        );
        fixture.write("src/main.rs", main.replace("clkernel_runtime::bindings!();", "")).build(&[]);
        let computed = fixture.executable().on(driver, "layouts").ok().stdout;
        fixture.write("build.rs", build);
        assert_eq!(computed.lines().count(), counts.facts);
        let differing = expected
            .lines()
            .zip(computed.lines())
            .filter(|(claim, value)| !claim.ends_with(&format!(" = {value}")));
        assert_eq!(differing.take(20).collect::<Vec<_>>(), [], "on {driver:?}");
    }
    counts
}

/// The names that the kernels' files define as macros.
fn defined_names(fixture: &Fixture) -> HashSet<String> {
    let mut names = HashSet::new();
    for file in files_in(&fixture.root.join("kernels")) {
        let text = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        names.extend(text.lines().filter_map(|line| {
            Some(line.trim_start().strip_prefix("#define ")?.split(' ').next()?.to_owned())
        }));
    }
    names
}

/// The program that computes what the bindings claim.
struct Probe<'a> {
    generated: &'a Generated,
    lines: Vec<String>,
    /// Each expression, and the value that it must have.
    facts: Vec<(String, u64)>,
    seen: HashSet<(String, Kind)>,
}

impl Probe<'_> {
    /// Each line of `info` is a kernel's name, then each argument's name, space, access and type.
    fn kernels(&mut self, mut info: Vec<Vec<&str>>, counts: &mut Counts) {
        let mut kernels: Vec<_> = self.generated.kernels.iter().collect();
        kernels.sort_by_key(|(name, _)| name);
        info.sort();
        assert_eq!(
            kernels.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            info.iter().map(|line| line[0]).collect::<Vec<_>>()
        );
        for ((kernel, parameters), line) in kernels.into_iter().zip(info) {
            counts.kernels += 1;
            if parameters.iter().any(|(_, kind)| *kind == Kind::Named("Raw".into())) {
                continue;
            }
            counts.typed_kernels += 1;
            assert_eq!(parameters.len() * 4, line.len() - 1, "{kernel}");
            for ((name, kind), given) in parameters.iter().zip(line[1..].chunks(4)) {
                counts.arguments += 1;
                // `self` cannot be a Rust name, and PoCL renames what is called like a built-in.
                assert_eq!(
                    name.trim_end_matches('_'),
                    given[0].trim_start_matches("_cl_").trim_end_matches('_')
                );
                self.argument(&format!("{kernel}({name})"), kind, given[1], given[2], given[3]);
            }
        }
    }

    fn argument(&mut self, title: &str, kind: &Kind, space: &str, access: &str, spelling: &str) {
        let (expected, element) = match kind {
            Kind::Buffer { is_mutable: true, element } => (["global", "writes"], &**element),
            Kind::Buffer { element, .. } => {
                ([if space == "constant" { space } else { "global" }, "reads"], &**element)
            }
            Kind::Local(element) => (["local", access], &**element),
            value => (["private", access], value),
        };
        assert_eq!(expected, [space, access], "{title}");
        let pointee = spelling.strip_suffix('*');
        match element {
            Kind::Named(name) if name == "Image" => assert!(spelling.contains("image"), "{title}"),
            Kind::Named(name) if name == "Sampler" => assert_eq!(spelling, "sampler_t", "{title}"),
            Kind::Named(name) if name == "c_void" => assert_eq!(pointee, Some("void"), "{title}"),
            _ => {
                assert_eq!(pointee.is_some(), space != "private", "{title}");
                let spelling = pointee.unwrap_or(spelling);
                if self.seen.insert((spelling.to_owned(), element.clone())) {
                    self.data(spelling, element, true);
                }
            }
        }
    }

    /// `of` is a type or an expression, which must have this kind.
    fn data(&mut self, of: &str, kind: &Kind, is_whole: bool) {
        let alias = format!("probed_{}", self.lines.len());
        self.lines.push(format!("typedef __typeof__({of}) {alias};"));
        let name = match kind {
            Kind::Array(element, len) => {
                self.facts.push((format!("sizeof({alias}) / sizeof((*({alias} *)0)[0])"), *len));
                return self.data(&format!("(*({alias} *)0)[0]"), element, false);
            }
            Kind::Named(name) => name,
            other => panic!("{other:?} in memory"),
        };
        match self.generated.records.get(name) {
            Some(record) if record.offsets.is_empty() => {
                self.data(&alias, &record.fields[0].1, false)
            }
            Some(record) => {
                self.facts.push((format!("sizeof({alias})"), record.size));
                // A typedef can align a C type beyond its size. No Rust type can be.
                let align = format!(
                    "min((ulong)__alignof__({alias}), (ulong)(sizeof({alias}) & -sizeof({alias})))"
                );
                self.facts.extend(is_whole.then_some((align, record.align)));
                self.fields(&alias, record, 0);
            }
            None => {
                let is = |spelling| format!("__builtin_types_compatible_p({alias}, {spelling})");
                self.facts
                    .push((c_names(name).into_iter().map(is).collect::<Vec<_>>().join(" + "), 1));
            }
        }
    }

    fn fields(&mut self, alias: &str, record: &Record, base: u64) {
        for ((name, kind), offset) in record.fields.iter().zip(&record.offsets) {
            match kind {
                Kind::Named(inner) if name.starts_with("anonymous") => {
                    self.fields(alias, &self.generated.records[inner], base + offset);
                }
                _ => {
                    self.facts
                        .push((format!("__builtin_offsetof({alias}, {name})"), base + offset));
                    self.data(&format!("(({alias} *)0)->{name}"), kind, false);
                }
            }
        }
    }

    fn source(&self, program: &str, macros: &HashSet<String>) -> String {
        let fields = self.generated.records.values().flat_map(|record| &record.fields);
        let undefines: String = fields
            .filter(|(name, _)| macros.contains(name))
            .map(|(name, _)| format!("#undef {name}\n"))
            .collect();
        let facts: String =
            self.facts.iter().map(|(fact, _)| format!("*out++ = {fact};\n")).collect();
        let types = self.lines.join("\n");
        format!(
            "#include \"{program}\"\n{undefines}{types}\nkernel void probe(global ulong *out) {{\n*out++ = {};\n{facts}}}\n",
            self.facts.len()
        )
    }
}

/// The C types that a Rust scalar or vector stands for.
fn c_names(rust: &str) -> Vec<String> {
    let scalars = [
        ("u8", "uchar"),
        ("i16", "short"),
        ("u16", "ushort"),
        ("i32", "int"),
        ("u32", "uint"),
        ("i64", "long"),
        ("u64", "ulong"),
        ("f32", "float"),
        ("f64", "double"),
    ];
    match scalars.iter().find(|(name, _)| *name == rust) {
        Some((_, c)) => vec![c.to_string()],
        None if rust == "i8" => vec!["char".into(), "signed char".into()],
        None => vec![rust.to_lowercase()],
    }
}
