//! Simulation, likelihood, filtering and forecasts of Hawkes processes with one exponential kernel.

use std::hint::black_box;

use cascadence::hawkes::{Events, Filter, Hawkes, Kernel, LatentBaseline, Named};

use super::{NamedArray, Work, Workload, single_thread};

// benches/peers.py has the same process.
/// The sum of the baseline rates over the dimensions.
pub const TOTAL_BASELINE: f64 = 1.0;
pub const BRANCHING_RATIO: f64 = 0.5;
pub const DECAY: f64 = 2.0;
/// Over this time, the process has about a million events.
const END: f64 = 500_000.0;
pub const SEED: u64 = 1;
const LATENT: LatentBaseline = LatentBaseline {
    deviation: 0.5,
    time_scale: 100.0,
    step: 1.5,
};

pub fn all() -> Vec<Workload> {
    vec![
        Workload::new("hawkes-simulate/1", || Simulation::new(1)),
        Workload::new("hawkes-likelihood/1", || Likelihood::new(1)),
        Workload::new("hawkes-simulate/10", || Simulation::new(10)),
        Workload::new("hawkes-likelihood/10", || Likelihood::new(10)),
        Workload::new("hawkes-filter/constant", || Filtering::new(None)),
        Workload::new("hawkes-filter/latent", || Filtering::new(Some(LATENT))),
        Workload::new("hawkes-forecast/4000", || Forecasting::new(4000)),
    ]
}

/// A process in which every dimension excites every other equally.
pub fn symmetric_process(dimensions: usize) -> Hawkes {
    let baseline = vec![TOTAL_BASELINE / dimensions as f64; dimensions];
    let weights = vec![BRANCHING_RATIO / dimensions as f64; dimensions * dimensions];
    let decays = vec![DECAY];
    Hawkes::new(baseline, weights, Kernel::Exponential { decays }).unwrap()
}

/// Draws the events of a process.
struct Simulation {
    process: Hawkes,
}

impl Simulation {
    fn new(dimensions: usize) -> Self {
        let process = symmetric_process(dimensions);
        Simulation { process }
    }

    fn count_events(&self) -> usize {
        self.process.simulate(END, SEED).unwrap().times.len()
    }
}

impl Work for Simulation {
    fn run(&mut self) {
        black_box(self.count_events());
    }

    fn run_for_peer(&mut self) -> Vec<NamedArray> {
        vec![NamedArray::new("count", &[self.count_events() as f64])]
    }
}

/// The log-likelihood of simulated events under the process that drew them.
struct Likelihood {
    process: Hawkes,
    univariate: bool,
    times: Vec<f64>,
    dimensions: Vec<u32>,
}

impl Likelihood {
    fn new(dimensions: usize) -> Self {
        let process = symmetric_process(dimensions);
        let simulated = process.simulate(END, SEED).unwrap();
        Likelihood {
            process,
            univariate: dimensions == 1,
            times: simulated.times,
            dimensions: simulated.dimensions,
        }
    }

    fn value(&self) -> f64 {
        let mut events = Events::new(&self.times, 0.0, END);
        if !self.univariate {
            events.dimensions = &self.dimensions;
        }
        self.process.log_likelihood(&events).unwrap()
    }
}

impl Work for Likelihood {
    fn run(&mut self) {
        black_box(self.value());
    }

    fn run_for_peer(&mut self) -> Vec<NamedArray> {
        vec![
            NamedArray::new("times", &self.times),
            NamedArray::new("dimensions", &self.dimensions),
            NamedArray::new("value", &[self.value()]),
        ]
    }
}

/// Pushes about a million events through a live filter.
struct Filtering {
    filter: Filter,
    times: Vec<f64>,
}

impl Filtering {
    fn new(latent: Option<LatentBaseline>) -> Self {
        let process = symmetric_process(1).with_latent(latent).unwrap();
        let times = process.simulate(END, SEED).unwrap().times;
        let names = Vec::new();
        let filter = Filter::new(&Named { process, names }).unwrap();
        Filtering { filter, times }
    }
}

impl Work for Filtering {
    fn run(&mut self) {
        let mut filter = self.filter.clone();
        for &time in &self.times {
            black_box(filter.push(time, 0, None).unwrap());
        }
    }

    fn run_for_peer(&mut self) -> Vec<NamedArray> {
        vec![NamedArray::new("times", &self.times)]
    }
}

/// Forecasts each of many short sequences, with the default number of sample paths.
struct Forecasting {
    process: Hawkes,
    sequences: Vec<Vec<f64>>,
}

impl Forecasting {
    const SPAN: f64 = 5.0;
    const HORIZON: f64 = 1.0;

    fn new(sequence_count: u64) -> Self {
        let process = symmetric_process(1);
        let simulate = |seed: u64| process.simulate(Self::SPAN, seed).unwrap().times;
        let sequences = (0..sequence_count).map(simulate).collect();
        Forecasting { process, sequences }
    }
}

impl Work for Forecasting {
    fn run(&mut self) {
        let histories = self
            .sequences
            .iter()
            .map(|times| Events::new(times, 0.0, Self::SPAN));
        let (histories, options) = (Vec::from_iter(histories), Default::default());
        black_box(
            self.process
                .forecast_each(&histories, Self::HORIZON, &options, single_thread())
                .unwrap(),
        );
    }

    fn run_for_peer(&mut self) -> Vec<NamedArray> {
        vec![NamedArray::new("times", &self.sequences.concat())]
    }
}
