//! Which cards and drivers may take the code that one card made.

use super::capability;
use crate::device_macros::{Decider, decider, is_listed};
use crate::drivers::driver::{NotShared, Sharing};
use crate::lists::{sort_by, sorted};
use crate::model::Identity;

/// The compiler's names whose meaning can change with its release or with the card. Its other
/// macros say only that it is NVIDIA's.
const CHANGING: &str = "__CUDA_ARCH* __GNUC* __VERSION__ __clang_* __has_attribute __has_builtin \
    __has_extension __has_feature __nvvm_reflect* FP_FAST_FMA*";

/// Whether only the capturing card and driver are known to answer this question as they did.
pub fn is_about_the_compiler(question: &str) -> bool {
    question != "__clang__" && is_listed(CHANGING, question)
}

/// The indices of the codes that `here` may use, best first.
pub fn shared_codes(sharing: &Sharing<'_>) -> Result<Vec<usize>, NotShared> {
    let Sharing { made_on, here, entry, .. } = *sharing;
    let architectures =
        entry.codes.iter().map(|it| it.architecture.as_ref().unwrap_or(&made_on.architecture));
    // Machine code runs on the later cards of its major version.
    let serving = architectures.clone().enumerate().filter_map(|(index, architecture)| {
        let (theirs, ours) = (capability(architecture)?, capability(&here.architecture)?);
        (theirs / 10 == ours / 10).then_some((
            entry.codes[index].format,
            ours.checked_sub(theirs)?,
            index,
        ))
    });
    let serving = sorted(serving.collect());
    if serving.is_empty() {
        let mut all: Vec<&str> = architectures.map(String::as_str).collect();
        sort_by(&mut all, |a, b| capability(a).cmp(&capability(b)));
        all.dedup();
        return Err(NotShared::Architecture {
            theirs: all.join(" "),
            ours: here.architecture.clone(),
        });
    }
    let version = |device: &Identity| {
        device.driver_version.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()
    };
    if version(made_on).zip(version(here)).is_none_or(|(theirs, ours)| theirs > ours) {
        return Err(NotShared::EarlierDriver(here.driver_version.clone()));
    }
    if made_on.address_bits != here.address_bits {
        return Err(NotShared::Answer("__SIZEOF_POINTER__".to_owned()));
    }
    match sharing.questions.iter().find(|question| !is_answered_alike(question, sharing)) {
        Some(question) => Err(NotShared::Answer(question.clone())),
        None => Ok(serving.into_iter().map(|(.., index)| index).collect()),
    }
}

fn is_answered_alike(question: &str, sharing: &Sharing<'_>) -> bool {
    let Sharing { made_on, here, entry, extensions, .. } = *sharing;
    if is_about_the_compiler(question) {
        return (&made_on.driver_version, &made_on.architecture)
            == (&here.driver_version, &here.architecture);
    }
    match (decider(question), &entry.label.notes.extensions) {
        (Some(Decider::Extension(name)), Some(theirs)) => {
            theirs.iter().any(|it| it == name) == extensions().iter().any(|ours| ours == name)
        }
        (Some(Decider::Extension(_) | Decider::Feature), _) => made_on.features == here.features,
        (decider, _) if decider == Some(Decider::Version) || question == "__NV_CL_C_VERSION" => {
            made_on.device_version == here.device_version
        }
        _ => true,
    }
}
