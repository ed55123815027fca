//! The Laplace approximation at a fitted optimum, from which intervals and posterior samples
//! follow.

use super::covariance::{Hessian, VariableGroups};
use super::draws::PosteriorSampler;
use super::estimates::{Estimate, Estimator};
use crate::Result;
use crate::exec::Task;
use crate::hawkes::Hawkes;
use crate::hawkes::fit::FitOptions;
use crate::hawkes::fit::problem::FitProblem;
use crate::hawkes::fit::tuning::TUNING;
use crate::optimize::VariableBounds;
use crate::optimize::lbfgs::Iterate;

pub struct Uncertainty {
    pub estimates: Vec<Estimate>,
    pub draws: Vec<Hawkes>,
}

impl FitProblem<'_> {
    /// Computes the estimates and the posterior samples at `point`, the minimum within `bounds`.
    pub fn estimate_uncertainty(
        &self,
        point: &Iterate,
        bounds: &[VariableBounds],
        options: &FitOptions,
        task: Task,
    ) -> Result<Uncertainty> {
        // A latent posterior is optimised to a tolerance, so its differences need a common start.
        let restarted = self.design.latent.as_ref().map(|_| Iterate {
            cost: self.evaluate_cost(&point.x),
            x: point.x.clone(),
        });
        let point = restarted.as_ref().unwrap_or(point);
        let groups = self.group_variables(point, bounds);
        let hessian =
            Hessian::from_differences(point, bounds, groups, &|x| self.evaluate_cost(x), task)?;
        let covariance = hessian.invert(&|_| 0.0)?;
        let sampler = PosteriorSampler {
            problem: *self,
            bounds,
            task,
        };
        Ok(Uncertainty {
            estimates: Estimator::new(*self, point, bounds, &covariance, options.level)
                .estimate_all(),
            draws: match options.draws {
                0 => Vec::new(),
                count
                    if options.selects_kernel()
                        && self.is_single_small_cascade()
                        && self.setup.layout.kernel_count == 1 =>
                {
                    self.sample_cascades(
                        &point.x,
                        TUNING.draws.limit_count(count, point.x.len()),
                        task,
                    )?
                }
                requested_count => sampler.sample_processes(point, &hessian, requested_count)?,
            },
        })
    }

    /// Partitions the interior variables into blocks. Up to `max_dense_variables`, all are treated
    /// as shared, which also captures the coupling of dimensions within a bin. So are they under a
    /// latent baseline, which couples all dimensions.
    pub(super) fn group_variables(
        &self,
        point: &Iterate,
        bounds: &[VariableBounds],
    ) -> VariableGroups {
        let layout = &self.setup.layout;
        let is_interior = |&i: &usize| bounds[i].interval.contains_strictly(point.x[i]);
        let interior: Vec<usize> = (0..point.x.len()).filter(is_interior).collect();
        let tuning = &TUNING.uncertainty;
        let is_latent = self.design.latent.is_some();
        let difference_step = if is_latent {
            tuning.latent_difference_step
        } else {
            tuning.difference_step
        };
        if interior.len() <= tuning.max_dense_variables || is_latent {
            return VariableGroups {
                shared: interior,
                blocks: Vec::new(),
                information: None,
                difference_step,
            };
        }
        let mut groups = VariableGroups {
            shared: Vec::new(),
            blocks: vec![Vec::new(); layout.dimension_count()],
            information: None,
            difference_step,
        };
        for i in interior {
            let owner = if layout.baseline.contains(&i) {
                Some(i)
            } else if layout.weights.contains(&i) {
                Some(layout.weight_indices(i).target)
            } else {
                i.checked_sub(layout.len())
                    .and_then(|coefficient| self.design.owning_dimension(coefficient))
            };
            match owner {
                Some(dimension) => groups.blocks[dimension].push(i),
                None => groups.shared.push(i),
            }
        }
        groups.information = self.compute_information(&point.x, &groups.blocks);
        groups
    }
}
