//! When a kernel has run for long enough to be worth a compile for its shape.
//!
//! This is for drivers that would compile at each first launch, and whose generic code we run
//! in the meantime.

use super::grid::Extent;
use std::time::{Duration, Instant};

/// About what a compile takes.
const LONG: Duration = Duration::from_millis(200);
/// These two are for launches that are queued faster than they run.
const MANY_ITEMS: usize = 1 << 24;
const MANY_LAUNCHES: usize = 64;

/// A kernel's launches so far.
#[derive(Default)]
pub(super) struct WarmUp {
    /// Each one's local size, or its grid if the driver chooses; its time; and its work-items.
    launches: Vec<(Extent, Instant, usize)>,
}

impl WarmUp {
    /// Whether every shape counts as running now, so that no launch needs noting.
    pub fn is_over_for_good(&self) -> bool {
        self.launches.len() == MANY_LAUNCHES
    }

    /// Notes a launch, and says whether the kernel keeps running in this shape.
    pub fn is_over(&mut self, global: Extent, local: Option<Extent>, now: Instant) -> bool {
        if self.is_over_for_good() {
            return true;
        }
        let shape = local.unwrap_or(global);
        let earlier = self.launches.iter().filter(|(own, ..)| *own == shape);
        let is_over = earlier.clone().any(|&(_, time, _)| now - time >= LONG)
            || earlier.map(|&(.., items)| items).fold(0, usize::saturating_add) >= MANY_ITEMS;
        let items = global.as_slice().iter().copied().fold(1, usize::saturating_mul);
        self.launches.push((shape, now, items));
        is_over
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::Sizes;

    #[test]
    fn it_takes_time_work_or_many_launches_and_never_ends_at_a_shapes_first() {
        let (mut kernel, start) = (WarmUp::default(), Instant::now());
        let mut launch = |items: usize, after| kernel.is_over(items.extent(), None, start + after);
        assert!(!launch(8, Duration::ZERO) && !launch(8, LONG / 2) && launch(8, LONG));
        assert!(!launch(MANY_ITEMS, LONG) && launch(MANY_ITEMS, LONG));
        assert_eq!((100..).position(|items| launch(items, LONG)), Some(MANY_LAUNCHES - 5));
    }
}
