//! One measurement, and whether its results are those of the defaults.

use std::any::Any;
use std::fmt;
use std::time::Duration;

/// One measurement of one setting, for [`Program::tune`](crate::Program::tune).
///
/// ```
/// # use clkernel_runtime::Trial;
/// # let (time, counts, sums) = (std::time::Duration::ZERO, vec![1_u32], vec![1.0_f32]);
/// let trial = Trial::new(time).result(counts).result_within(sums, 1e-4);
/// ```
#[must_use]
pub struct Trial {
    pub(super) time: Duration,
    results: Vec<Outcome>,
}

/// A result, and what says whether another is the same.
type Outcome = (Box<dyn Any>, Box<dyn Fn(&dyn Any, &dyn Any) -> bool>);

impl Trial {
    /// A trial that took this long. With no result, a setting that computes nonsense can win.
    #[inline]
    pub fn new(time: Duration) -> Self {
        Self { time, results: Vec::new() }
    }

    /// Adds a result that must equal that of the defaults. Clear the output before each launch, or
    /// a setting that writes nothing will show the last one's.
    pub fn result<T: PartialEq + 'static>(self, value: T) -> Self {
        self.with(value, T::eq)
    }

    /// Adds numbers that may each differ from those of the defaults by `tolerance` times their
    /// size. One that is smaller than the median counts as that large. NaN matches NaN.
    pub fn result_within<T: Copy + Into<f64> + 'static>(
        self,
        values: impl Into<Vec<T>>,
        tolerance: f64,
    ) -> Self {
        self.with(values.into(), move |wanted: &Vec<T>, given| {
            let sample =
                wanted.iter().step_by((wanted.len() / 1024) | 1).map(|&it| it.into().abs());
            let mut sizes = Vec::from_iter(sample.filter(|size: &f64| size.is_normal()));
            sizes.sort_by(f64::total_cmp);
            let median = sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
            let is_near = |a: f64, b: f64| {
                a == b
                    || a.is_nan() && b.is_nan()
                    || a.is_finite() && (a - b).abs() <= tolerance * a.abs().max(median)
            };
            wanted.len() == given.len()
                && wanted.iter().zip(given).all(|(&a, &b)| is_near(a.into(), b.into()))
        })
    }

    fn with<T: 'static>(mut self, value: T, is_same: impl Fn(&T, &T) -> bool + 'static) -> Self {
        let is_same = move |a: &dyn Any, b: &dyn Any| {
            a.downcast_ref().zip(b.downcast_ref()).is_some_and(|(a, b)| is_same(a, b))
        };
        self.results.push((Box::new(value), Box::new(is_same)));
        self
    }

    #[inline]
    pub(super) fn has_results(&self) -> bool {
        !self.results.is_empty()
    }

    /// Whether `other` has this trial's results.
    #[inline]
    pub(super) fn accepts(&self, other: &Self) -> bool {
        let mut pairs = self.results.iter().zip(&other.results);
        self.results.len() == other.results.len()
            && pairs.all(|((own, is_same), (given, _))| is_same(&**own, &**given))
    }
}

impl fmt::Debug for Trial {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trial").field("time", &self.time).finish_non_exhaustive()
    }
}

#[test]
fn a_tolerance_forgives_rounding_and_nothing_else() {
    let trial = |values: &[f32]| Trial::new(Duration::ZERO).result_within(values, 1e-3);
    let wanted = trial(&[1e-9, 2e-9, 0.0, 1e30, f32::NAN, f32::INFINITY]);
    assert!(wanted.accepts(&trial(&[1.0001e-9, 2e-9, 1e-13, 1.0001e30, f32::NAN, f32::INFINITY])));
    for at in 0..6 {
        for wrong in [5e-9, f32::NEG_INFINITY] {
            let mut values = [1e-9, 2e-9, 0.0, 1e30, f32::NAN, f32::INFINITY];
            values[at] = wrong;
            assert!(!wanted.accepts(&trial(&values)), "{values:?}");
        }
    }
    assert!(!trial(&[1.0]).accepts(&trial(&[f32::NAN])) && !trial(&[1.0]).accepts(&trial(&[])));
    assert!(
        !wanted.accepts(&Trial::new(Duration::ZERO))
            && !wanted.accepts(&Trial::new(Duration::ZERO).result(1))
    );
}
