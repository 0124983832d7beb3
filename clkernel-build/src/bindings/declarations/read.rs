//! Reading a program for each kind of device that it tells apart, and keeping what they agree on.

use super::MAX_READINGS;
use super::items::Items;
use super::kernels::{Declarations, declarations};
use crate::bindings::model::{Interface, Kernel, Parameter, Takes, Untyped};
use crate::preprocess::device::{self, Answers, Device, FAST_MATH};
use crate::preprocess::{Input, Lexed, PastLimit, expand};
use clkernel_core::builtins::is_builtin;
use clkernel_core::lex::spellings;
use clkernel_core::paste::Files;
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

/// What the front end knows of a program.
pub struct ProgramInterface {
    pub interface: Interface,
    /// The macros that the assertions must remove.
    pub macros: HashSet<String>,
    /// Whether it fails on every device, as when it needs a define that it was not given.
    pub fails: bool,
    /// Its constants and types, as one kind of device has them.
    pub items: Items,
}

/// The program as one kind of device sees it.
struct Reading {
    answers: Answers,
    /// The device as the assertions see it.
    at_the_end: Device,
    kernels: Vec<Kernel>,
    identifiers: HashSet<Rc<str>>,
    fails: bool,
}

pub fn read(
    input: &Input<'_>,
    files: &mut dyn Files,
    lexed: &mut Lexed,
) -> Result<ProgramInterface, PastLimit> {
    let (mut readings, mut macros) = (Vec::<Reading>::new(), HashSet::new());
    let mut first_items = None;
    for setup in &input.setups {
        let known = Answers::from_iter((!setup.has_fast_math).then(|| (FAST_MATH.into(), None)));
        let mut queue: VecDeque<Device> =
            [true, false].map(|is_rich| Device { is_rich, exceptions: known.clone() }).into();
        let first = readings.len();
        while let Some(device) = queue.pop_front().filter(|_| readings.len() < first + MAX_READINGS)
        {
            if readings[first..].iter().any(|reading| device.agrees_with(&reading.answers)) {
                continue;
            }
            let trace = first_items.is_none().then(Default::default);
            let expanded = expand(input.roots, setup, &device, trace, files, lexed)?;
            let Declarations { mut kernels, identifiers, renamed_fields, items } =
                declarations(&expanded, lexed, setup);
            first_items = first_items.or(items);
            kernels.iter_mut().for_each(|kernel| check_repeatable(kernel, &expanded.macros));
            queue.extend(device.neighbours(&expanded.answers).take(MAX_READINGS));
            let at_the_end = device.after(&expanded.answers, &expanded.macros);
            // Where a driver has renamed a built-in's name, its macro must stay.
            let defined = expanded
                .macros
                .into_iter()
                .filter(|(name, is)| *is && !device::facts(name).is_builtin);
            let taken_back = expanded.taken_back.into_keys();
            macros.extend(defined.map(|(name, _)| name));
            macros.extend(taken_back.filter(|name| !renamed_fields.contains(&**name)));
            readings.push(Reading {
                answers: expanded.answers,
                at_the_end,
                kernels,
                identifiers,
                fails: expanded.fails,
            });
        }
    }
    // A device on which the program does not compile launches nothing.
    let fails = readings.iter().all(|reading| reading.fails);
    readings.retain(|reading| fails || !reading.fails);
    Ok(ProgramInterface {
        interface: merge(&readings),
        macros,
        fails,
        items: first_items.unwrap_or_default(),
    })
}

/// The prototype repeats a raw parameter's words, so they must mean at the end what they did.
fn check_repeatable(kernel: &mut Kernel, changed: &HashMap<String, bool>) {
    let is_changed = |parameter: &Parameter| {
        let mut words = spellings(&parameter.written).map(|(word, _)| word);
        words.any(|word| changed.contains_key(word) && Some(word) != parameter.name.as_deref())
    };
    let lost = kernel.known_parameters().iter().find_map(|parameter| match &parameter.takes {
        Takes::Raw(why) if is_changed(parameter) => Some(why.clone()),
        _ => None,
    });
    if let Some(why) = lost {
        kernel.parameters = Err(why);
    }
}

fn merge(readings: &[Reading]) -> Interface {
    let (mut order, mut forms) = (Vec::new(), HashMap::new());
    for (index, reading) in readings.iter().enumerate() {
        for kernel in &reading.kernels {
            let of_name = forms.entry(&kernel.name).or_insert_with(|| {
                order.push(kernel);
                vec![None; readings.len()]
            });
            of_name[index] = Some(kernel);
        }
    }
    let merged = |first: &Kernel| {
        let forms = &forms[&first.name];
        let answers = |has: bool| -> Vec<&Answers> {
            let both = readings.iter().zip(forms);
            both.filter(|(_, form)| form.is_some() == has).map(|(it, _)| &it.answers).collect()
        };
        let (having, lacking) = (answers(true), answers(false));
        // The proof that it is absent would conflict with anything else of its name.
        let mut without = readings.iter().zip(forms).filter(|(_, form)| form.is_none());
        // A source that redefines a device's macro can turn the condition around.
        let is_turned = readings.iter().zip(forms).any(|(reading, form)| {
            let others = if form.is_some() { &lacking } else { &having };
            others.iter().any(|answers| reading.at_the_end.agrees_with(answers))
        });
        let is_provable = !without.any(|(it, _)| it.identifiers.contains(&*first.name))
            && !is_builtin(&first.name)
            && !is_turned;
        let condition =
            device::condition(&having, &lacking).filter(|_| !lacking.is_empty() && is_provable);
        let agrees = forms.iter().flatten().all(|form| form.parameters == first.parameters);
        let parameters = match (agrees, lacking.is_empty() || condition.is_some()) {
            (true, true) => first.parameters.clone(),
            (false, true) => {
                common_parameters(&forms.iter().flatten().copied().collect::<Vec<_>>())
            }
            (_, false) => Err(Untyped::DependsOnDevice),
        };
        Kernel { parameters, condition, ..first.clone() }
    };
    Interface { kernels: order.into_iter().map(merged).collect() }
}

/// The parameters of a kernel that devices read differently. One that they disagree on is raw,
/// and must be written alike for all, so that one prototype proves the others.
fn common_parameters(forms: &[&Kernel]) -> Result<Vec<Parameter>, Untyped> {
    let mut common = forms[0].parameters.clone()?;
    for form in &forms[1..] {
        let others = form.parameters.as_ref().ok().filter(|others| others.len() == common.len());
        for (kept, other) in common.iter_mut().zip(others.ok_or(Untyped::DependsOnDevice)?) {
            if kept.name != other.name {
                return Err(Untyped::DependsOnDevice);
            } else if kept.takes != other.takes {
                kept.takes = Takes::Raw(Untyped::DependsOnDevice);
            }
        }
    }
    let is_written_alike = |(index, parameter): (usize, &Parameter)| {
        let is_alike = |form: &&Kernel| form.known_parameters()[index].written == parameter.written;
        !matches!(parameter.takes, Takes::Raw(_)) || forms.iter().all(is_alike)
    };
    if common.iter().enumerate().all(is_written_alike) {
        Ok(common)
    } else {
        Err(Untyped::DependsOnDevice)
    }
}
