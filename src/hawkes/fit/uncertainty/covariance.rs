//! The covariance of the variables: the inverse Hessian of the cost, by finite differences of its
//! gradient.
//!
//! Variables of different dimensions interact only through the shared variables, so a large Hessian
//! is a block-arrow matrix: a block `A` per dimension, a border `B` and a corner `C`. With the
//! Schur complement `S = C − Σ Bᵀ A⁻¹ B`, the shared variables have covariance `S⁻¹`. Conditional
//! on their deviation `δ`, a block has mean `−A⁻¹ B δ` and covariance `A⁻¹`.

use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Mat, MatRef, Par, Side};

use crate::exec::Task;
use crate::hawkes::fit::tuning::TUNING;
use crate::linalg::multiply_matrices;
use crate::optimize::VariableBounds;
use crate::optimize::lbfgs::{Cost, Iterate};
use crate::random::{self, Rng};
use crate::{Error, Result};

/// The partition of the variables that are strictly inside their bounds.
pub struct VariableGroups {
    pub shared: Vec<usize>,
    pub blocks: Vec<Vec<usize>>,
    /// The Hessian of each block, if it is available in closed form.
    pub information: Option<Vec<Mat<f64>>>,
    /// The finite-difference step, in approximate standard errors.
    pub difference_step: f64,
}

/// A block-arrow Hessian over variables that are scaled to a curvature of about 1.
pub struct Hessian {
    groups: VariableGroups,
    /// The change in each variable that corresponds to one scaled unit.
    scales: Vec<f64>,
    corner: Mat<f64>,
    blocks: Vec<Mat<f64>>,
    borders: Vec<Mat<f64>>,
}

pub struct Covariance<'a> {
    hessian: &'a Hessian,
    /// The location of each variable in the Hessian; `None` for a variable at a bound.
    locations: Vec<Option<BlockLocation>>,
    /// `R` with `R Rᵀ = S⁻¹`.
    shared_root: Mat<f64>,
    blocks: Vec<BlockCovariance>,
}

#[derive(Clone, Copy)]
struct BlockLocation {
    /// The block index, or `None` for a shared variable.
    block: Option<usize>,
    row: usize,
}

struct BlockCovariance {
    /// `R` with `R Rᵀ = A⁻¹`.
    root: Mat<f64>,
    /// `−A⁻¹ B` times `shared_root`.
    shared_loading: Mat<f64>,
}

/// One entry of a sparse gradient.
#[derive(Clone, Copy)]
pub struct GradientEntry {
    pub variable: usize,
    pub value: f64,
}

impl Hessian {
    /// Computes the Hessian at `point`. Evaluates one gradient per shared variable and, unless the
    /// blocks are available in closed form, one per row of the largest block.
    pub fn from_differences(
        point: &Iterate,
        bounds: &[VariableBounds],
        mut groups: VariableGroups,
        cost_function: &(dyn Fn(&[f64]) -> Cost + Sync),
        task: Task,
    ) -> Result<Hessian> {
        let scales: Vec<f64> = point
            .cost
            .curvature
            .iter()
            .map(|curvature| curvature.sqrt().recip())
            .collect();
        let length = groups.difference_step;
        let step = |i: usize| {
            if point.x[i] + length * scales[i] < bounds[i].interval.high {
                length
            } else {
                -length
            }
        };
        let gradient_difference = |perturbed: &mut dyn Iterator<Item = &usize>| {
            let mut x = point.x.clone();
            perturbed.for_each(|&i| x[i] += step(i) * scales[i]);
            let gradient = cost_function(&x).gradient;
            let difference = |i: usize| (gradient[i] - point.cost.gradient[i]) * scales[i];
            Ok(Vec::from_iter((0..x.len()).map(difference)))
        };
        let information = groups.information.take();
        let VariableGroups { shared, blocks, .. } = &groups;
        let shared_differences = task.map(shared.len(), |k| {
            gradient_difference(&mut shared[k..=k].iter())
        })?;
        let matrix = |rows: &[usize], columns: &[usize], differences: &[Vec<f64>]| {
            Mat::from_fn(rows.len(), columns.len(), |i, j| {
                differences[j][rows[i]] / step(columns[j])
            })
        };
        let scaled = |(analytic, block): (Mat<f64>, &Vec<usize>)| {
            let entry = |i: usize, j: usize| analytic[(i, j)] * scales[block[i]] * scales[block[j]];
            Mat::from_fn(block.len(), block.len(), entry)
        };
        let block_matrices = match information {
            Some(analytic) => analytic.into_iter().zip(blocks).map(scaled).collect(),
            None => {
                let max_block_size = blocks.iter().map(Vec::len).max().unwrap_or(0);
                let block_differences = task.map(max_block_size, |k| {
                    gradient_difference(&mut blocks.iter().filter_map(|block| block.get(k)))
                })?;
                blocks
                    .iter()
                    .map(|block| matrix(block, block, &block_differences))
                    .collect()
            }
        };
        Ok(Hessian {
            corner: matrix(shared, shared, &shared_differences),
            blocks: block_matrices,
            borders: blocks
                .iter()
                .map(|block| matrix(block, shared, &shared_differences))
                .collect(),
            groups,
            scales,
        })
    }

    /// The covariance under a normal prior with the given precision on each variable.
    pub fn invert(&self, precision: &dyn Fn(usize) -> f64) -> Result<Covariance<'_>> {
        let with_prior = |matrix: &Mat<f64>, variables: &[usize]| {
            let mut sum = matrix.clone();
            for (k, &i) in variables.iter().enumerate() {
                sum[(k, k)] += precision(i) * self.scales[i].powi(2);
            }
            sum
        };
        let mut complement = with_prior(&self.corner, &self.groups.shared);
        let mut blocks = Vec::new();
        for (k, variables) in self.groups.blocks.iter().enumerate() {
            let root = inverse_root(with_prior(&self.blocks[k], variables))?;
            let whitened = multiply_matrices(root.transpose(), self.borders[k].as_ref());
            complement -= multiply_matrices(whitened.transpose(), whitened.as_ref());
            let shared_loading = -multiply_matrices(root.as_ref(), whitened.as_ref());
            blocks.push(BlockCovariance {
                root,
                shared_loading,
            });
        }
        let shared_root = inverse_root(complement)?;
        for block in &mut blocks {
            block.shared_loading =
                multiply_matrices(block.shared_loading.as_ref(), shared_root.as_ref());
        }
        Ok(Covariance {
            hessian: self,
            locations: self.locations(),
            shared_root,
            blocks,
        })
    }

    fn locations(&self) -> Vec<Option<BlockLocation>> {
        let mut locations = vec![None; self.scales.len()];
        let blocks = self
            .groups
            .blocks
            .iter()
            .enumerate()
            .map(|(k, block)| (Some(k), block));
        for (block, variables) in blocks.chain([(None, &self.groups.shared)]) {
            for (row, &i) in variables.iter().enumerate() {
                locations[i] = Some(BlockLocation { block, row });
            }
        }
        locations
    }
}

/// Returns `R` such that `R Rᵀ` inverts the symmetric part of `matrix`. A near-singular direction
/// gets the variance `1 / min_eigenvalue`.
fn inverse_root(matrix: Mat<f64>) -> Result<Mat<f64>> {
    let size = matrix.nrows();
    if size == 0 {
        return Ok(matrix);
    }
    let symmetric = Mat::from_fn(size, size, |i, j| (matrix[(i, j)] + matrix[(j, i)]) / 2.0);
    if let Some(root) = inverse_cholesky_root(&symmetric) {
        return Ok(root);
    }
    let eigen = symmetric.self_adjoint_eigen(Side::Lower);
    let eigen = eigen.map_err(|_| {
        Error::numerical("the Hessian of the log-likelihood is not finite at the fitted parameters")
    })?;
    let deviation = |j: usize| {
        eigen.S()[j]
            .max(TUNING.uncertainty.min_eigenvalue)
            .sqrt()
            .recip()
    };
    let deviations: Vec<f64> = (0..size).map(deviation).collect();
    Ok(Mat::from_fn(size, size, |i, j| {
        eigen.U()[(i, j)] * deviations[j]
    }))
}

/// The Cholesky path of [`inverse_root`], which is ten times faster. `None` if `symmetric` is
/// near-singular.
fn inverse_cholesky_root(symmetric: &Mat<f64>) -> Option<Mat<f64>> {
    let cholesky = symmetric.llt(Side::Lower).ok()?;
    let mut root = Mat::identity(symmetric.nrows(), symmetric.ncols());
    solve_upper_triangular_in_place(cholesky.L().transpose(), root.as_mut(), Par::Seq);
    let total_variance = root.squared_norm_l2();
    (total_variance * TUNING.uncertainty.min_eigenvalue < 1.0).then_some(root)
}

impl Covariance<'_> {
    /// Whether `variable` is strictly inside its bounds.
    pub fn is_interior(&self, variable: usize) -> bool {
        self.locations[variable].is_some()
    }

    /// The standard error of a function with the given `gradient`, by the delta method.
    pub fn standard_error(&self, gradient: &[GradientEntry]) -> f64 {
        let mut shared_sensitivity = vec![0.0; self.shared_root.ncols()];
        let mut block_sensitivities = std::collections::BTreeMap::new();
        for &GradientEntry { variable, value } in gradient {
            let Some(BlockLocation { block, row }) = self.locations[variable] else {
                continue;
            };
            let slope = value * self.hessian.scales[variable];
            let Some(block) = block else {
                add_row(
                    &mut shared_sensitivity,
                    slope,
                    self.shared_root.as_ref(),
                    row,
                );
                continue;
            };
            let BlockCovariance {
                root,
                shared_loading,
            } = &self.blocks[block];
            add_row(&mut shared_sensitivity, slope, shared_loading.as_ref(), row);
            let sums = block_sensitivities
                .entry(block)
                .or_insert_with(|| vec![0.0; root.ncols()]);
            add_row(sums, slope, root.as_ref(), row);
        }
        let derivatives = block_sensitivities
            .values()
            .flatten()
            .chain(&shared_sensitivity);
        derivatives
            .fold(0.0, |sum, slope| sum + slope * slope)
            .sqrt()
    }

    pub fn variable_standard_error(&self, variable: usize) -> f64 {
        self.standard_error(&[GradientEntry {
            variable,
            value: 1.0,
        }])
    }

    /// Samples a zero-mean normal deviation of all variables, with this covariance.
    pub fn sample_deviation(&self, rng: &mut Rng) -> Vec<f64> {
        let Hessian { groups, scales, .. } = self.hessian;
        let mut noise =
            |count: usize| Vec::from_iter((0..count).map(|_| random::sample_normal(rng)));
        let mut deviations = vec![0.0; scales.len()];
        let mut add_deviations = |variables: &[usize], root: &Mat<f64>, noise: &[f64]| {
            for (row, &i) in root.row_iter().zip(variables) {
                deviations[i] += scales[i] * row.iter().zip(noise).map(|(a, z)| a * z).sum::<f64>();
            }
        };
        let shared_noise = noise(groups.shared.len());
        add_deviations(&groups.shared, &self.shared_root, &shared_noise);
        for (variables, block) in groups.blocks.iter().zip(&self.blocks) {
            add_deviations(variables, &block.shared_loading, &shared_noise);
            add_deviations(variables, &block.root, &noise(variables.len()));
        }
        deviations
    }
}

fn add_row(sums: &mut [f64], factor: f64, matrix: MatRef<f64>, row: usize) {
    for (sum, entry) in sums.iter_mut().zip(matrix.row(row).iter()) {
        *sum += factor * entry;
    }
}
