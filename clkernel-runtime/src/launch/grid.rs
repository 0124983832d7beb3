//! The work-items of a launch, and the events that it waits for.

use crate::hosts::AsEvent;
use opencl3::types::cl_event;
use std::fmt;
use std::marker::PhantomData;

/// One size for each of one to three dimensions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extent {
    sizes: [usize; 3],
    dimensions: usize,
}

impl Extent {
    #[inline]
    pub(super) fn as_slice(&self) -> &[usize] {
        &self.sizes[..self.dimensions]
    }

    pub(super) fn is_multiple_of(self, other: Self) -> bool {
        self.sizes.iter().zip(other.sizes).all(|(size, part)| size.is_multiple_of(part))
    }
}

impl fmt::Debug for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

/// `[x]`, `[x, y]` or `[x, y, z]`. A plain `usize` is `[x]`.
pub trait Sizes: Copy {
    #[doc(hidden)]
    fn extent(self) -> Extent;
}

/// What a launch takes as its grid: a [`Grid`], its [`Sizes`] alone, or [`Grid::after`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a grid",
    label = "expected a `Grid`, a `usize`, or one to three `usize`s in an array"
)]
pub trait AsGrid {
    #[doc(hidden)]
    fn parts(&self) -> (Grid, &[cl_event]);
}

macro_rules! sizes {
    ($($kind:ty: $pattern:pat => $sizes:expr, $dimensions:expr;)*) => {$(
        impl Sizes for $kind {
            #[inline]
            fn extent(self) -> Extent {
                let $pattern = self;
                Extent { sizes: $sizes, dimensions: $dimensions }
            }
        }

        impl AsGrid for $kind {
            #[inline]
            fn parts(&self) -> (Grid, &[cl_event]) {
                (Grid::new(*self), &[])
            }
        }

        impl From<$kind> for Grid {
            fn from(sizes: $kind) -> Self {
                Self::new(sizes)
            }
        }
    )*};
}
sizes! {
    usize: x => [x, 1, 1], 1;
    [usize; 1]: [x] => [x, 1, 1], 1;
    [usize; 2]: [x, y] => [x, y, 1], 2;
    [usize; 3]: all => all, 3;
}

/// Why a kernel cannot be launched on a grid.
#[derive(Debug, thiserror::Error)]
pub(super) enum BadGrid {
    #[error("the {what} {given:?} and the grid {global:?} differ in their number of dimensions")]
    Dimensions { what: &'static str, given: Extent, global: Extent },
    #[error("the grid {global:?} is too large to round up")]
    TooLarge { global: Extent },
    #[error("the local size {local:?} has no work-item")]
    EmptyGroup { local: Extent },
    #[error("the grid's local size is {local:?}, but its reqd_work_group_size is {required:?}")]
    OtherLocalSize { local: Extent, required: [usize; 3] },
    #[error("the grid {global:?} is no multiple of its reqd_work_group_size, {required:?}")]
    NoMultiple { global: Extent, required: [usize; 3] },
}

/// Why a driver has refused a local size, where its limits tell. `most` is the kernel's limit.
#[cold]
pub(super) fn why_refused(
    global: Extent,
    local: Extent,
    most: usize,
    each: &[usize],
) -> Option<String> {
    let items = local.sizes.into_iter().fold(1, usize::saturating_mul);
    if items > most {
        Some(format!(
            "a group has {items} work-items, and this kernel may have {most} on this device"
        ))
    } else if local.as_slice().iter().zip(each).any(|(size, limit)| size > limit) {
        Some(format!("the device's largest local size is {each:?}"))
    } else {
        (!global.is_multiple_of(local)).then(|| "the grid is no multiple of the local size".into())
    }
}

/// The work-items of a launch.
///
/// ```
/// use clkernel_runtime::Grid;
///
/// let rows = Grid::new([1024]).local([64]);
/// let lower_half = Grid::new([640, 240]).local([16, 8]).offset([0, 240]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Grid {
    pub(super) global: Extent,
    pub(super) local: Option<Extent>,
    pub(super) offset: Option<Extent>,
    rounds_up: bool,
}

impl Grid {
    /// This many work-items in each dimension. The local size is the kernel's
    /// `reqd_work_group_size` if it has one, and the driver's choice otherwise.
    pub fn new(global: impl Sizes) -> Self {
        Self { global: global.extent(), local: None, offset: None, rounds_up: false }
    }

    /// Sets the size of a work-group, in as many dimensions as the grid has.
    pub fn local(self, local: impl Sizes) -> Self {
        Self { local: Some(local.extent()), ..self }
    }

    /// Sets the first work-item's id, in as many dimensions as the grid has.
    pub fn offset(self, offset: impl Sizes) -> Self {
        Self { offset: Some(offset.extent()), ..self }
    }

    /// Grows the grid to whole groups of its local size, or of the kernel's `reqd_work_group_size`.
    /// The kernel must then ignore the work-items past its data.
    ///
    /// ```
    /// let grid = clkernel_runtime::Grid::new([1000]).local([64]).round_up(); // 1,024 work-items
    /// ```
    pub fn round_up(self) -> Self {
        Self { rounds_up: true, ..self }
    }

    /// The global size to launch, given its [local size](Grid::local_size).
    #[inline]
    pub(super) fn rounded(&self, local: Option<Extent>) -> Result<Extent, BadGrid> {
        let (global, mut rounded) = (self.global, self.global);
        if let (true, Some(local)) = (self.rounds_up, local) {
            for (size, group) in rounded.sizes.iter_mut().zip(local.sizes) {
                *size = size.checked_next_multiple_of(group).ok_or(BadGrid::TooLarge { global })?;
            }
        }
        Ok(rounded)
    }

    /// Makes the launch wait for these events.
    ///
    /// ```
    /// # use clkernel_runtime::{Grid, opencl3::event::Event};
    /// # fn run(upload: Event, blur: Event) {
    /// let grid = Grid::new([1024]).after([&upload, &blur]);
    /// # }
    /// ```
    pub fn after<'a, E: AsEvent + 'a>(self, events: impl IntoIterator<Item = &'a E>) -> After<'a> {
        After {
            grid: self,
            events: events.into_iter().map(E::raw_event).filter(|it| !it.is_null()).collect(),
            borrow: PhantomData,
        }
    }

    /// The local size to launch with, for a kernel that may have a `required` one.
    #[inline]
    pub(super) fn local_size(
        &self,
        required: Option<[usize; 3]>,
    ) -> Result<Option<Extent>, BadGrid> {
        let Self { global, local, offset, .. } = *self;
        for (what, given) in [("local size", local), ("offset", offset)] {
            if let Some(given) = given.filter(|given| given.dimensions != global.dimensions) {
                return Err(BadGrid::Dimensions { what, given, global });
            }
        }
        match (local, required) {
            (Some(local), Some(required)) if local.sizes != required => {
                Err(BadGrid::OtherLocalSize { local, required })
            }
            (Some(local), _) if local.sizes.contains(&0) => Err(BadGrid::EmptyGroup { local }),
            // The driver would not see these dimensions.
            (_, Some(required)) if required[global.dimensions..].iter().any(|&size| size != 1) => {
                Err(BadGrid::NoMultiple { global, required })
            }
            (_, Some(sizes)) => Ok(Some(Extent { sizes, ..global })),
            (local, None) => Ok(local),
        }
    }
}

impl AsGrid for Grid {
    #[inline]
    fn parts(&self) -> (Grid, &[cl_event]) {
        (*self, &[])
    }
}

impl<G: AsGrid> AsGrid for &G {
    fn parts(&self) -> (Grid, &[cl_event]) {
        G::parts(self)
    }
}

/// A grid, and the events that its launch waits for. [`Grid::after`] makes it.
#[derive(Clone, Debug)]
#[must_use]
pub struct After<'a> {
    grid: Grid,
    events: Vec<cl_event>,
    borrow: PhantomData<&'a ()>,
}

impl AsGrid for After<'_> {
    #[inline]
    fn parts(&self) -> (Grid, &[cl_event]) {
        (self.grid, &self.events)
    }
}
