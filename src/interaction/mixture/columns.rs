//! Selection of the columns that separate the clusters.
//!
//! The marginal likelihood penalises a cluster's mean in every column, so with many noise columns a
//! single cluster is more probable than the true partition. Models in which only a few columns are
//! informative are therefore compared with the full model. The candidates are the least Gaussian
//! columns.

use std::iter::successors;

use faer::MatRef;
use libm::lgamma;

use super::gaussian::PointGroup;
use super::prior::{ColumnScale, LearnedPrior, list_prior_groups};
use super::tuning::TUNING;
use crate::Result;
use crate::exec::Task;

/// The points, restricted to a subset of their columns.
pub struct ColumnSubset {
    /// Row-major values.
    values: Vec<f64>,
    pub scales: Vec<ColumnScale>,
}

impl ColumnSubset {
    /// Copies the columns `column_indices` of `matrix`. `scales` has an entry for every column of
    /// `matrix`.
    pub fn from_matrix(
        matrix: MatRef<f64>,
        scales: &[ColumnScale],
        column_indices: &[usize],
    ) -> ColumnSubset {
        let rows = matrix.row_iter();
        ColumnSubset {
            values: rows
                .flat_map(|row| column_indices.iter().map(move |&column| row[column]))
                .collect(),
            scales: column_indices
                .iter()
                .map(|&column| scales[column])
                .collect(),
        }
    }

    /// Copies the columns of `matrix` that are not constant. Also returns the scale of every column.
    pub fn from_varying_columns(matrix: MatRef<f64>) -> (ColumnSubset, Vec<ColumnScale>) {
        let scales: Vec<ColumnScale> = matrix
            .col_iter()
            .map(|column| ColumnScale::from_values(column.iter().copied()))
            .collect();
        (
            ColumnSubset::from_matrix(matrix, &scales, &list_varying_columns(&scales)),
            scales,
        )
    }

    pub fn select_rows(&self, row_indices: &[usize]) -> ColumnSubset {
        let points = self.points();
        ColumnSubset {
            values: row_indices
                .iter()
                .flat_map(|&row| points[row])
                .copied()
                .collect(),
            scales: self.scales.clone(),
        }
    }

    pub fn select_columns(&self, column_indices: &[usize]) -> ColumnSubset {
        let column_count = self.scales.len();
        let matrix = MatRef::from_row_major_slice(
            &self.values,
            self.values.len() / column_count,
            column_count,
        );
        ColumnSubset::from_matrix(matrix, &self.scales, column_indices)
    }

    pub fn points(&self) -> Vec<&[f64]> {
        self.values.chunks_exact(self.scales.len()).collect()
    }

    pub fn initial_prior(&self) -> LearnedPrior {
        LearnedPrior::new(self.scales.clone())
    }

    /// Iterates from `prior` towards the prior that maximises the marginal likelihood of `partition`.
    pub fn learn_prior(
        &self,
        mut prior: LearnedPrior,
        partition: &[u32],
        task: Task,
    ) -> Result<LearnedPrior> {
        let groups = list_prior_groups(&self.points(), partition);
        let mut previous_log_evidence = f64::NEG_INFINITY;
        for _ in 0..TUNING.initialisation_steps + TUNING.trial_sweeps {
            task.check_cancelled()?;
            let log_evidence = prior.update_hyperparameters(&groups)?;
            if (log_evidence - previous_log_evidence).abs() < TUNING.evidence_tolerance {
                break;
            }
            previous_log_evidence = log_evidence;
        }
        Ok(prior)
    }

    /// Returns the log marginal likelihood of all points as one cluster, under a prior that is
    /// estimated starting from `initial_prior`.
    pub fn single_cluster_log_evidence(
        &self,
        initial_prior: LearnedPrior,
        task: Task,
    ) -> Result<f64> {
        if self.scales.is_empty() {
            return Ok(0.0);
        }
        let points = self.points();
        let empty_cluster = self
            .learn_prior(initial_prior, &vec![0; points.len()], task)?
            .to_empty_cluster()?;
        Ok(empty_cluster
            .with_group(&PointGroup::new(points))
            .log_evidence(&empty_cluster))
    }
}

pub fn list_varying_columns(scales: &[ColumnScale]) -> Vec<usize> {
    (0..scales.len())
        .filter(|&column| !scales[column].is_constant())
        .collect()
}

/// A division of the column indices into informative and noise columns, each in ascending order.
pub struct ColumnSelection {
    pub informative: Vec<usize>,
    /// In these columns all clusters have the same Gaussian distribution.
    pub noise: Vec<usize>,
}

impl ColumnSelection {
    /// Returns the log-prior of the selection, which corrects for the number of selections of its size.
    pub fn log_prior(&self, point_count: usize) -> f64 {
        if self.noise.is_empty() {
            return 0.0;
        }
        let log_factorial = |count: usize| lgamma(count as f64 + 1.0);
        let column_count = self.informative.len() + self.noise.len();
        let log_selections = log_factorial(column_count)
            - log_factorial(self.informative.len())
            - log_factorial(self.noise.len());
        -log_selections - TUNING.selection_penalty * (point_count as f64).ln()
    }
}

/// Returns the selection of all columns, then those of the 1, 2, 4, … columns with the highest
/// negentropy.
pub fn list_selections(scales: &[ColumnScale]) -> Vec<ColumnSelection> {
    let mut order: Vec<usize> = (0..scales.len()).collect();
    order.sort_by(|&a, &b| scales[b].negentropy.total_cmp(&scales[a].negentropy));
    let max_subset_size = (TUNING.max_informative_fraction * scales.len() as f64) as usize;
    // Larger subsets would be projected, as the selection of all columns already is.
    let max_subset_size = max_subset_size.min(TUNING.max_unprojected_column_count);
    let subset_sizes =
        successors(Some(1), |count| Some(2 * count)).take_while(|&count| count <= max_subset_size);
    let select = |count: usize| {
        let mut informative = order[..count].to_vec();
        let mut noise = order[count..].to_vec();
        informative.sort_unstable();
        noise.sort_unstable();
        ColumnSelection { informative, noise }
    };
    [scales.len()]
        .into_iter()
        .chain(subset_sizes)
        .map(select)
        .collect()
}
