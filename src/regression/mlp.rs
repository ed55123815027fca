//! A multilayer perceptron with `K` outputs, trained under any loss that is a mean over rows.

use rand::RngExt;

use super::data::{FeatureMatrix, TrainingSet, compute_mean_squared_error};
use super::regressor::{Regressor, add_outputs};
use crate::error::ensure;
use crate::exec::Task;
use crate::nn::Mlp;
use crate::optimize::minibatch::{
    MinibatchObjective, MinibatchOptions, TrainedNetwork, train_network,
};
use crate::optimize::training::StoppingRule;
use crate::random::Rng;
use crate::validate::{validate_finite, validate_length};
use crate::{Real, Result, random};

/// Scales the initial parameters of the last layer, so that training starts near the base predictions.
const LAST_LAYER_SCALE: f32 = 0.1;
/// Number of distinct offsets into the dropout mask.
const MASK_OFFSET_COUNT: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub struct MlpOptions {
    pub hidden_layers: [usize; 2],
    pub batch_size: usize,
    /// A batch consists of runs of this many consecutive rows, which are faster to read than single rows.
    /// Unless it is 1, the rows must be in random order.
    pub run_length: usize,
    /// An epoch samples as many rows as the training set has, clamped to these bounds.
    pub min_epoch_rows: usize,
    pub max_epoch_rows: usize,
    /// Probability that an input is set to 0 in training.
    pub dropout: f32,
    pub optimizer: MinibatchOptions,
}

/// A feature matrix, and a loss on the `K` outputs for each of its rows.
pub trait RowLoss<const K: usize> {
    fn features(&self) -> &FeatureMatrix;

    /// Returns the loss of one row, and writes its gradient with respect to `outputs`.
    fn compute_gradient(
        &self,
        row_index: usize,
        outputs: &[f32; K],
        gradient: &mut [f32; K],
    ) -> f64;

    /// The validation loss, from the outputs for all rows.
    fn compute_mean_loss(&self, outputs: &[[f32; K]]) -> f64;
}

impl<const K: usize> RowLoss<K> for TrainingSet<'_, K> {
    fn features(&self) -> &FeatureMatrix {
        self.features
    }

    fn compute_gradient(
        &self,
        row_index: usize,
        outputs: &[f32; K],
        gradient: &mut [f32; K],
    ) -> f64 {
        let mut predictions = self.base_predictions[row_index];
        add_outputs(&mut predictions, outputs);
        let target = &self.targets[row_index];
        let mut square_sum = 0.0;
        for (derivative, residual) in gradient
            .iter_mut()
            .zip(target.compute_residuals(&predictions))
        {
            *derivative = -2.0 * target.weight * residual / K as f32;
            square_sum += residual * residual;
        }
        f64::from(target.weight * square_sum) / target.observed_count.max(1) as f64
    }

    fn compute_mean_loss(&self, outputs: &[[f32; K]]) -> f64 {
        let mut predictions = self.base_predictions.to_vec();
        add_outputs(predictions.as_flattened_mut(), outputs.as_flattened());
        compute_mean_squared_error(&predictions, self.targets)
    }
}

#[derive(Clone, Debug)]
pub struct MlpRegressor<const K: usize> {
    /// The width of each layer, from the inputs to the outputs.
    pub widths: Vec<usize>,
    /// The parameters, in the layout of [`Mlp`].
    pub parameters: Vec<f32>,
}

impl<const K: usize> MlpRegressor<K> {
    /// Runs one epoch per round. `train` must have a row.
    pub fn fit<Loss: RowLoss<K>>(
        train: &Loss,
        validation: Option<&Loss>,
        options: &MlpOptions,
        stopping_rule: StoppingRule,
        seed: u64,
        task: Task,
    ) -> Result<TrainedNetwork<Self>> {
        let feature_count = train.features().feature_count();
        let [first_width, second_width] = options.hidden_layers;
        let mlp = Mlp::new(&[feature_count, first_width, second_width, K])?.with_single_thread();
        let mut parameters: Vec<f32> = mlp.initial(seed)?;
        for parameter in parameters.iter_mut().rev().take((second_width + 1) * K) {
            *parameter *= LAST_LAYER_SCALE;
        }
        let mut rng = random::create_rng(seed, 1);
        let keep_probability = 1.0 - options.dropout;
        let sample_mask = |_| f32::from(rng.random::<f32>() < keep_probability) / keep_probability;
        let objective = MlpObjective {
            dropout_mask: (0..MASK_OFFSET_COUNT + feature_count)
                .map(sample_mask)
                .collect(),
            train,
            validation,
            options,
            mlp,
            parameters,
            rng,
        };
        train_network(objective, options.optimizer, stopping_rule, task)
    }
}

impl<const K: usize> Regressor<K> for MlpRegressor<K> {
    fn validate(&self, feature_count: usize) -> Result<()> {
        let mlp = Mlp::<f32>::new(&self.widths)?;
        ensure!(
            mlp.input_output_sizes() == [feature_count, K],
            "{} of a network must start with {feature_count} and end with {K}, got {}",
            parameter("widths"),
            value(format_args!("{:?}", self.widths))
        );
        validate_length("parameters", self.parameters.len(), mlp.parameter_count())?;
        validate_finite("parameters", &self.parameters)
    }

    fn add_predictions<T: Real>(
        &self,
        features: &FeatureMatrix,
        predictions: &mut [[T; K]],
    ) -> Result<()> {
        let mut mlp = Mlp::new(&self.widths)?.with_single_thread();
        let outputs = mlp.forward(&self.parameters, features.values())?;
        add_outputs(predictions.as_flattened_mut(), outputs);
        Ok(())
    }
}

/// The state of [`MlpRegressor::fit`]. Batches are sampled with replacement.
struct MlpObjective<'a, Loss, const K: usize> {
    train: &'a Loss,
    validation: Option<&'a Loss>,
    options: &'a MlpOptions,
    mlp: Mlp<f32>,
    parameters: Vec<f32>,
    /// Each sampled row is multiplied by the slice of this mask at a random offset.
    dropout_mask: Vec<f32>,
    rng: Rng,
}

impl<Loss: RowLoss<K>, const K: usize> MinibatchObjective for MlpObjective<'_, Loss, K> {
    type Model = MlpRegressor<K>;

    const ALLOWS_ZERO_EPOCHS: bool = true;

    fn batch_count(&self) -> usize {
        let options = self.options;
        let row_count = self.train.features().row_count();
        row_count
            .clamp(options.min_epoch_rows, options.max_epoch_rows)
            .div_ceil(options.batch_size)
    }

    fn parameters_mut(&mut self) -> &mut [f32] {
        &mut self.parameters
    }

    fn compute_gradient(
        &mut self,
        _batch_index: usize,
        gradient: &mut [f32],
        _task: Task,
    ) -> Result<f64> {
        let features = self.train.features();
        let batch_size = self.options.batch_size;
        let mut row_indices = Vec::with_capacity(batch_size);
        let mut inputs = Vec::with_capacity(batch_size * features.feature_count());
        let mut row_index = 0;
        for batch_row in 0..batch_size {
            row_index = match batch_row % self.options.run_length {
                0 => self.rng.random_range(0..features.row_count()),
                _ => (row_index + 1) % features.row_count(),
            };
            let mask = &self.dropout_mask[self.rng.random_range(0..MASK_OFFSET_COUNT)..];
            inputs.extend(
                features
                    .row(row_index)
                    .iter()
                    .zip(mask)
                    .map(|(value, mask)| value * mask),
            );
            row_indices.push(row_index);
        }

        let (outputs, _) = self.mlp.forward(&self.parameters, &inputs)?.as_chunks();
        let mut d_outputs = vec![[0.0; K]; batch_size];
        let mut loss_sum = 0.0;
        for ((row_index, outputs), d_outputs) in
            row_indices.into_iter().zip(outputs).zip(&mut d_outputs)
        {
            loss_sum += self.train.compute_gradient(row_index, outputs, d_outputs);
        }
        gradient.fill(0.0);
        self.mlp.backward(
            &self.parameters,
            &inputs,
            d_outputs.as_flattened(),
            gradient,
            None,
        )?;
        Ok(loss_sum / batch_size as f64)
    }

    fn compute_validation_loss(&mut self, parameters: &[f32], _task: Task) -> Result<Option<f64>> {
        let Some(validation) = self.validation else {
            return Ok(None);
        };
        let outputs = self
            .mlp
            .forward(parameters, validation.features().values())?;
        Ok(Some(validation.compute_mean_loss(outputs.as_chunks().0)))
    }

    fn create_model(&self, parameters: &[f32]) -> MlpRegressor<K> {
        MlpRegressor {
            widths: self.mlp.sizes(),
            parameters: parameters.to_vec(),
        }
    }
}
