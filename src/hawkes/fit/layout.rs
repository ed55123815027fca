//! The order and the names of the parameters in the flat vector that a fit optimises.

use std::ops::Range;

use crate::hawkes::Kernel;

/// The index range of each kind of parameter. The coefficients of the baseline profiles follow
/// `shape`.
#[derive(Clone)]
pub(super) struct ParameterLayout {
    pub baseline: Range<usize>,
    pub weights: Range<usize>,
    /// Empty without marks.
    pub mark_effect: Range<usize>,
    /// The decays, or the offset and the exponent. Empty for fixed kernels.
    pub shape: Range<usize>,
    pub kernel_count: usize,
    is_power_law: bool,
}

impl ParameterLayout {
    pub fn new(
        dimension_count: usize,
        kernel: &Kernel,
        fits_shape: bool,
        has_marks: bool,
    ) -> ParameterLayout {
        let range_after = |before: &Range<usize>, count: usize| before.end..before.end + count;
        let shape_count = if fits_shape {
            shape_parameters(&mut kernel.clone()).len()
        } else {
            0
        };
        let baseline = 0..dimension_count;
        let weights = range_after(&baseline, dimension_count.pow(2) * kernel.count());
        let mark_effect = range_after(&weights, has_marks.into());
        let shape = range_after(&mark_effect, shape_count);
        ParameterLayout {
            baseline,
            weights,
            mark_effect,
            shape,
            kernel_count: kernel.count(),
            is_power_law: matches!(kernel, Kernel::PowerLaw { .. }),
        }
    }

    pub fn len(&self) -> usize {
        self.shape.end
    }

    pub fn dimension_count(&self) -> usize {
        self.baseline.len()
    }

    /// The indices of the mark effect and the shape, which all dimensions share.
    pub fn shared_indices(&self) -> Range<usize> {
        self.mark_effect.start..self.shape.end
    }

    /// The index of the power law's exponent, if it is fitted.
    pub fn exponent_index(&self) -> Option<usize> {
        (self.is_power_law && !self.shape.is_empty()).then(|| self.shape.end - 1)
    }

    /// The target, source and kernel of the weight at `index`.
    pub fn weight_indices(&self, index: usize) -> WeightIndices {
        let weight = index - self.weights.start;
        let pair = weight / self.kernel_count;
        WeightIndices {
            target: pair / self.dimension_count(),
            source: pair % self.dimension_count(),
            l: weight % self.kernel_count,
        }
    }

    /// The name of the parameter at `index`. Brackets contain the dimensions and the one-based kernel
    /// number, each only if there are several.
    pub fn format_name(&self, index: usize, dimension_names: &[String]) -> String {
        let dimension = |d: usize| {
            let name = || {
                dimension_names
                    .get(d)
                    .cloned()
                    .unwrap_or_else(|| d.to_string())
            };
            (self.dimension_count() > 1).then(name)
        };
        let kernel = |l: usize| (self.kernel_count > 1).then(|| (l + 1).to_string());
        if self.baseline.contains(&index) {
            format_indexed_name("baseline", [dimension(index)])
        } else if self.weights.contains(&index) {
            let WeightIndices { target, source, l } = self.weight_indices(index);
            format_indexed_name("weight", [dimension(target), dimension(source), kernel(l)])
        } else if self.mark_effect.contains(&index) {
            "mark_effect".into()
        } else if !self.is_power_law {
            format_indexed_name("decay", [kernel(index - self.shape.start)])
        } else {
            ["offset", "exponent"][index - self.shape.start].into()
        }
    }
}

/// The indices of a weight: its target and source dimensions, and its kernel `l`.
pub(super) struct WeightIndices {
    pub target: usize,
    pub source: usize,
    pub l: usize,
}

fn format_indexed_name<const N: usize>(kind: &str, indices: [Option<String>; N]) -> String {
    let indices: Vec<String> = indices.into_iter().flatten().collect();
    if indices.is_empty() {
        return kind.into();
    }
    format!("{kind}[{}]", indices.join(","))
}

/// The fittable parameters of `kernel`, in the order of
/// [`Gradient::shape`](crate::hawkes::Gradient::shape).
pub(super) fn shape_parameters(kernel: &mut Kernel) -> Vec<&mut f64> {
    match kernel {
        Kernel::Exponential { decays } => decays.iter_mut().collect(),
        Kernel::Gaussian { .. } => Vec::new(),
        Kernel::PowerLaw { offset, exponent } => vec![offset, exponent],
    }
}
