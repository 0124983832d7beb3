//! The Rust that launches a random program's kernel, with values of the generated types.

use super::source::{Parameter, Passing, Source};
use super::types::Shape;
use crate::bindings::generated::{Generated, Kind};

pub struct Call {
    /// A module with the program's bindings and the functions `accept` and `launch`.
    pub module: String,
    /// What the kernel must read from each part of its arguments; `None` for those of a raw one.
    pub meant: Vec<Option<i64>>,
    pub arguments: usize,
    pub raw_arguments: usize,
}

impl Call {
    pub fn new(source: &Source, generated: &Generated) -> Self {
        let mut writer = Writer { generated, meant: Vec::new() };
        let (kernel, mut kinds) = (source.kernel, Vec::new());
        let body = match generated.kernels.iter().find(|(name, _)| name == kernel) {
            None => "Err(\"it has no method\".into())".to_owned(),
            Some((_, taken)) => {
                let mut values = vec![("out", "call.out()".to_owned())];
                for (index, parameter) in source.parameters.iter().enumerate() {
                    let kind = taken.iter().find(|(name, _)| *name == parameter.name);
                    let kind = kind.map(|(_, kind)| kind).filter(|kind| !is_raw(kind));
                    values.push((&parameter.name, writer.argument(index, parameter, kind)));
                    kinds.push(kind);
                }
                format!("Ok(unsafe {{ {} }}?)", launch(kernel, taken, &values))
            }
        };
        let module = format!(
            "mod {0} {{\n use crate::*;\n clkernel_runtime::bindings!(\"{0}.cl\");\n \
             pub fn accept(loaded: Loaded) -> Result<Loaded, Error> {{\n  \
             Kernels::try_from(loaded.clone())?;\n  Ok(loaded)\n }}\n \
             pub fn launch(loaded: Loaded, call: &Call) -> probe::Result<Event> {{\n  \
             let kernels = Kernels::try_from(loaded)?;\n  {body}\n }}\n}}\n",
            source.name
        );
        let raw_arguments = kinds.iter().filter(|kind| kind.is_none()).count();
        Self { module, meant: writer.meant, arguments: kinds.len(), raw_arguments }
    }
}

fn is_raw(kind: &Kind) -> bool {
    matches!(kind, Kind::Named(name) if name == "Raw")
}

/// A launch with named arguments, or with a list if all are raw.
fn launch(kernel: &str, taken: &[(String, Kind)], values: &[(&str, String)]) -> String {
    if taken[0].0 == "arguments" {
        let list: String = values.iter().map(|(_, value)| format!("{value}, ")).collect();
        return format!("kernels.r#{kernel}(call.queue, 1, &[{list}])");
    }
    let field = |(name, kind): &(String, Kind)| {
        let (_, value) = values.iter().find(|(own, _)| own == name).unwrap();
        let borrow = if matches!(kind, Kind::Buffer { .. }) { "&mut " } else { "" };
        format!("{name}: {borrow}{value}, ")
    };
    let fields: String = taken.iter().map(field).collect();
    format!("args::r#{kernel} {{ {fields}}}.launch(&kernels, call.queue, 1)")
}

struct Writer<'a> {
    generated: &'a Generated,
    meant: Vec<Option<i64>>,
}

impl Writer<'_> {
    /// `kind` is `None` for a raw argument.
    fn argument(&mut self, index: usize, parameter: &Parameter, kind: Option<&Kind>) -> String {
        let (name, shape) = (&parameter.name, &parameter.shape);
        if kind.is_none() && parameter.passing != Passing::Local {
            self.meant.extend(shape.reads(name).iter().map(|_| None));
        }
        match (parameter.passing, kind) {
            (Passing::Local, None) => "Local::<u8>::new(call.local()).into()".to_owned(),
            (Passing::Local, Some(_)) => "Local::new(call.local())".to_owned(),
            (Passing::Value, None) => format!("call.raw_value({index})"),
            (Passing::Value, Some(kind)) => {
                format!("call.value({})", self.value(shape, kind))
            }
            (Passing::Buffer, None) => "call.buffer(&[])".to_owned(),
            (Passing::Buffer, Some(Kind::Buffer { element, .. })) => {
                let items = self.value(shape, &Kind::Array(element.clone(), 2));
                format!("call.buffer(bytes_of(&{items}))")
            }
            (Passing::Buffer, Some(kind)) => panic!("the pointer {name} is a {kind:?}"),
        }
    }

    fn value(&mut self, shape: &Shape, kind: &Kind) -> String {
        match (shape, kind) {
            (Shape::Number, Kind::Named(name)) => self.number(name),
            (Shape::Vector, Kind::Named(name)) => format!("{name}::from({})", self.lanes(name)),
            (Shape::Enum(enumerator), Kind::Named(name)) => {
                self.meant.push(Some(1));
                format!("{name}::{enumerator}")
            }
            (Shape::Array(shape), Kind::Array(element, len)) => {
                second_of(*len, "Default::default()", self.value(shape, element))
            }
            (Shape::Record { is_union, fields }, Kind::Named(name)) => {
                let all = &self.generated.records[name].fields;
                let field = |(own, shape): &(Option<String>, Shape)| {
                    let own = own.as_deref().unwrap_or("anonymous");
                    let value = match (shape, &all.iter().find(|(it, _)| it == own).unwrap().1) {
                        (Shape::Vector, Kind::Named(vector)) => self.lanes(vector),
                        (_, kind) => self.value(shape, kind),
                    };
                    format!("r#{own}: ({value}).into(), ")
                };
                let is_whole = *is_union || fields.len() == all.len();
                let rest = if is_whole { "" } else { "..Default::default()" };
                format!("{name} {{ {}{rest} }}", fields.iter().map(field).collect::<String>())
            }
            _ => panic!("{kind:?} is of another shape than the source's type"),
        }
    }

    fn lanes(&mut self, vector: &str) -> String {
        let (scalar, lanes) = vector.split_at(vector.find(char::is_numeric).unwrap());
        let scalar = match scalar {
            "Char" => "i8",
            "Uchar" => "u8",
            "Short" => "i16",
            "Ushort" => "u16",
            "Int" => "i32",
            "Uint" => "u32",
            "Long" => "i64",
            "Ulong" => "u64",
            "Float" => "f32",
            _ => "f64",
        };
        second_of(lanes.parse().unwrap(), &format!("0{scalar}"), self.number(scalar))
    }

    /// A new number. It has its top bit set, so that a type of another size or sign misreads it.
    fn number(&mut self, scalar: &str) -> String {
        let (count, bits) = (self.meant.len() as i128, scalar[1..].parse::<u32>().unwrap());
        let step = count % 100 + 1;
        let value = match &scalar[..1] {
            "f" => -step,
            "i" => step - (1 << (bits - 1)),
            _ => step + (1 << (bits - 1)),
        };
        self.meant.push(Some(value as i64));
        format!("{value}{scalar}")
    }
}

/// An array with `value` in its second place.
fn second_of(len: u64, others: &str, value: String) -> String {
    format!("[{others}, {value}{}]", format!(", {others}").repeat(len as usize - 2))
}
