//! Reading the Rust that a build generated for a program.

use std::collections::HashMap;
use syn::ext::IdentExt;
use syn::{
    Expr, FnArg, GenericArgument, ImplItem, Item, Lit, Pat, PathArguments, Stmt, Type,
    TypeParamBound,
};

/// A Rust type, without the wrappers that only place a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Named(String),
    Array(Box<Kind>, u64),
    Buffer { is_mutable: bool, element: Box<Kind> },
    Local(Box<Kind>),
}

/// A struct or a union. The numbers are those that its assertions have rustc check.
#[derive(Default)]
pub struct Record {
    pub size: u64,
    pub align: u64,
    pub fields: Vec<(String, Kind)>,
    /// Empty for an enum.
    pub offsets: Vec<u64>,
}

#[derive(Default)]
pub struct Generated {
    pub kernels: Vec<(String, Vec<(String, Kind)>)>,
    pub records: HashMap<String, Record>,
}

impl Generated {
    pub fn parse(text: &str) -> Self {
        let (mut found, mut last) = (Self::default(), String::new());
        for item in syn::parse_file(text).unwrap().items {
            let (name, fields) = match item {
                Item::Struct(it) => (it.ident, it.fields.into_iter().collect::<Vec<_>>()),
                Item::Union(it) => (it.ident, it.fields.named.into_iter().collect()),
                Item::Const(it) => {
                    found.records.get_mut(&last).unwrap().take_numbers(&it.expr);
                    continue;
                }
                Item::Impl(it) => {
                    found.kernels.extend(it.items.iter().filter_map(kernel));
                    continue;
                }
                _ => continue,
            };
            last = name.unraw().to_string();
            let field = |field: &syn::Field| {
                (field.ident.as_ref().unwrap().unraw().to_string(), kind(&field.ty))
            };
            found.records.insert(
                last.clone(),
                Record { fields: fields.iter().map(field).collect(), ..Record::default() },
            );
        }
        found
    }
}

impl Record {
    fn take_numbers(&mut self, block: &Expr) {
        let Expr::Block(block) = block else { panic!("not a block") };
        let numbers = block.block.stmts.iter().filter_map(|statement| {
            let Stmt::Macro(assertion) = statement else { return None };
            Some(assertion.mac.tokens.to_string().rsplit(' ').next().unwrap().parse().unwrap())
        });
        let numbers: Vec<u64> = numbers.collect();
        (self.size, self.align, self.offsets) = (numbers[0], numbers[1], numbers[2..].to_vec());
    }
}

fn kernel(item: &ImplItem) -> Option<(String, Vec<(String, Kind)>)> {
    let ImplItem::Fn(method) = item else { return None };
    // `self`, the queue and the grid come first.
    let parameters = method.sig.inputs.iter().skip(3).map(|input| {
        let FnArg::Typed(input) = input else { panic!("a second `self`") };
        let Pat::Ident(name) = &*input.pat else { panic!("not a name") };
        (name.ident.unraw().to_string(), kind(&input.ty))
    });
    (method.sig.inputs.len() >= 3)
        .then(|| (method.sig.ident.unraw().to_string(), parameters.collect()))
}

fn kind(of: &Type) -> Kind {
    let last = |path: &syn::Path| {
        let last = path.segments.last().unwrap();
        let argument = match &last.arguments {
            PathArguments::AngleBracketed(all) => all.args.first(),
            _ => None,
        };
        let argument = argument
            .and_then(|it| if let GenericArgument::Type(it) = it { Some(kind(it)) } else { None });
        (last.ident.unraw().to_string(), argument)
    };
    match of {
        Type::Path(path) => match last(&path.path) {
            (name, Some(element)) if name == "Local" => Kind::Local(element.into()),
            (_, Some(wrapped)) => wrapped,
            (name, None) => Kind::Named(name),
        },
        Type::Array(array) => {
            let Expr::Lit(syn::ExprLit { lit: Lit::Int(len), .. }) = &array.len else {
                panic!("not a length")
            };
            Kind::Array(kind(&array.elem).into(), len.base10_parse().unwrap())
        }
        Type::Slice(slice) => kind(&slice.elem),
        Type::Reference(reference) => match &*reference.elem {
            Type::TraitObject(object) => {
                let Some(TypeParamBound::Trait(memory)) = object.bounds.first() else {
                    panic!("not a trait")
                };
                Kind::Buffer {
                    is_mutable: reference.mutability.is_some(),
                    element: last(&memory.path).1.unwrap().into(),
                }
            }
            other => kind(other),
        },
        _ => panic!("an unknown kind of type"),
    }
}
