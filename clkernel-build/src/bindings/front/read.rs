//! Reading a program for each kind of device that it tells apart, and keeping what they agree on.

use super::device::{self, Answers, Device};
use super::expand::expand;
use super::input::Input;
use super::kernels::kernels;
use super::limits::{MAX_READINGS, PastLimit};
use super::lines::{Files, Lexed};
use crate::bindings::model::{Interface, Kernel, Parameter, Takes, Untyped};
use std::collections::{HashMap, HashSet, VecDeque};

/// What the front end knows of a program.
pub struct Program {
    pub interface: Interface,
    /// The macros that the source or its settings may leave defined.
    pub macros: HashSet<String>,
    /// Whether it fails on every device, as when it needs a define that it was not given.
    pub fails: bool,
}

/// The program as one kind of device sees it.
struct Reading {
    answers: Answers,
    kernels: Vec<Kernel>,
    fails: bool,
}

pub fn read(
    input: &Input<'_>,
    files: &mut dyn Files,
    lexed: &mut Lexed,
) -> Result<Program, PastLimit> {
    let (mut readings, mut macros) = (Vec::<Reading>::new(), HashSet::new());
    for setup in &input.setups {
        let mut queue: VecDeque<Device> =
            [true, false].map(|is_rich| Device { is_rich, exceptions: Answers::new() }).into();
        let first = readings.len();
        while let Some(device) = queue.pop_front().filter(|_| readings.len() < first + MAX_READINGS)
        {
            if readings[first..].iter().any(|reading| device.agrees_with(&reading.answers)) {
                continue;
            }
            let expanded = expand(input.roots, setup, &device, files, lexed)?;
            let kernels = kernels(&expanded, lexed, setup.dialect);
            queue.extend(device.neighbours(&expanded.answers).take(MAX_READINGS));
            macros.extend(expanded.macros);
            readings.push(Reading { answers: expanded.answers, kernels, fails: expanded.fails });
        }
    }
    // A device on which the program does not compile launches nothing.
    let fails = readings.iter().all(|reading| reading.fails);
    readings.retain(|reading| fails || !reading.fails);
    Ok(Program { interface: merge(&readings), macros, fails })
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
        let condition = device::condition(&having, &lacking).filter(|_| !lacking.is_empty());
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
            if kept.takes != other.takes {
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
