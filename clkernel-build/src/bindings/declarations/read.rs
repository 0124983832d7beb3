//! Reading a program for each kind of device that it tells apart, and keeping what they agree on.

use super::items::Items;
use super::kernels::{Declarations, declarations};
use super::{MAX_READINGS, MAX_SINGLE_READINGS};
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
    let (mut first_items, mut is_explored) = (None, true);
    for setup in &input.setups {
        let known = Answers::from_iter((!setup.has_fast_math).then(|| (FAST_MATH.into(), None)));
        let mut queue: VecDeque<Device> =
            [true, false].map(|is_rich| Device { is_rich, exceptions: known.clone() }).into();
        let (first, mut kernels_vary) = (readings.len(), false);
        while let Some(device) = queue.pop_front() {
            // To tell why a kernel is there, each macro must have been changed alone.
            let is_single = device.exceptions.len() <= known.len() + 1;
            if readings.len() - first
                >= if is_single && kernels_vary { MAX_SINGLE_READINGS } else { MAX_READINGS }
            {
                is_explored &= !is_single;
                break;
            }
            if readings[first..].iter().any(|reading| device.agrees_with(&reading.answers)) {
                continue;
            }
            let trace = first_items.is_none().then(Default::default);
            let expanded = expand(input.roots, setup, &device, trace, files, lexed)?;
            let Declarations { mut kernels, identifiers, renamed_fields, items } =
                declarations(&expanded, lexed, setup);
            first_items = first_items.or(items);
            kernels.iter_mut().for_each(|kernel| check_repeatable(kernel, &expanded.macros));
            let names = kernels.iter().map(|it| &it.name);
            kernels_vary |= readings
                .get(first)
                .is_some_and(|it| !names.eq(it.kernels.iter().map(|it| &it.name)));
            let most = if device.exceptions.len() == known.len() {
                MAX_SINGLE_READINGS
            } else {
                MAX_READINGS
            };
            queue.extend(device.neighbours(&expanded.answers).take(most));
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
        interface: merge(&readings, is_explored),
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

fn merge(readings: &[Reading], is_explored: bool) -> Interface {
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
    // A source that redefines a device's macro can make one device look like another at its end.
    let looks_like = |it: &Reading| {
        Vec::from_iter(readings.iter().map(|other| it.at_the_end.agrees_with(&other.answers)))
    };
    let (mut likeness, mut conditions) = (None, HashMap::new());
    let mut condition_for = |has: &Vec<bool>| {
        let likeness =
            likeness.get_or_insert_with(|| Vec::from_iter(readings.iter().map(looks_like)));
        let is_turned = likeness.iter().zip(has).any(|(row, own)| {
            row.iter().zip(has).any(|(is_alike, other)| *is_alike && own != other)
        });
        let answers = |wanted: bool| {
            Vec::from_iter(
                readings.iter().zip(has).filter(|it| *it.1 == wanted).map(|it| &it.0.answers),
            )
        };
        device::condition(&answers(true), &answers(false)).filter(|_| !is_turned)
    };
    let merged = |first: &Kernel| {
        let forms = &forms[&first.name];
        let is_everywhere = forms.iter().all(Option::is_some);
        // The proof that it is absent would conflict with anything else of its name.
        let mut without = readings.iter().zip(forms).filter(|(_, form)| form.is_none());
        let is_provable = is_explored
            && !is_everywhere
            && !without.any(|(it, _)| it.identifiers.contains(&*first.name))
            && !is_builtin(&first.name);
        let has = is_provable.then(|| Vec::from_iter(forms.iter().map(Option::is_some)));
        let condition = has
            .and_then(|has| conditions.entry(has).or_insert_with_key(&mut condition_for).clone());
        let agrees = forms.iter().flatten().all(|form| form.parameters == first.parameters);
        let parameters = match (agrees, is_everywhere || condition.is_some()) {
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
