//! Maximum-likelihood fits of Hawkes processes, with their standard errors and their test.

use std::hint::black_box;
use std::io::{BufWriter, Write};

use cascadence::hawkes::{Events, Family, Fit, FitOptions, Hawkes, Kernel, Simulation, fit};
use cascadence::io::{ReadOptions, read_events};
use tempfile::NamedTempFile;

use super::hawkes::{BRANCHING_RATIO, DECAY, SEED, TOTAL_BASELINE, symmetric_process};
use super::{NamedArray, Work, Workload, single_thread};

const POWER_LAW: Kernel = Kernel::PowerLaw {
    offset: 0.1,
    exponent: 1.8,
};

pub fn all() -> Vec<Workload> {
    let given_decay = || {
        let decays = vec![DECAY];
        Family::Fixed(Kernel::Exponential { decays })
    };
    vec![
        Workload::new("hawkes-fit-csv/500000", || {
            FitWork::new(&symmetric_process(1), 500_000, Family::Exponentials(1)).through_csv()
        }),
        Workload::new("hawkes-fit-given-decay/500000", move || {
            FitWork::new(&symmetric_process(1), 500_000, given_decay())
        }),
        Workload::new("hawkes-fit-power-law/100000", || {
            FitWork::new(&power_law_process(), 100_000, Family::PowerLaw)
        }),
        Workload::new("hawkes-fit/100x20000", || {
            FitWork::new(&symmetric_process(100), 20_000, Family::Exponentials(1))
        }),
        Workload::new("hawkes-fit-given-decay/100x20000", move || {
            FitWork::new(&symmetric_process(100), 20_000, given_decay())
        }),
        Workload::new("hawkes-select/100000", || {
            FitWork::new(&symmetric_process(1), 100_000, Family::Auto)
        }),
        Workload::new("hawkes-select/1000x20000", || {
            FitWork::new(&symmetric_process(1000), 20_000, Family::Auto)
        }),
    ]
}

fn power_law_process() -> Hawkes {
    let weight = BRANCHING_RATIO / POWER_LAW.mass(0, 0.0, f64::INFINITY);
    Hawkes::new(vec![TOTAL_BASELINE], vec![weight], POWER_LAW).unwrap()
}

/// A fit to events that were observed from 0 to the last event.
struct FitWork {
    simulated: Simulation,
    options: FitOptions,
    /// If present, each run reads the times from this file.
    file: Option<NamedTempFile>,
}

impl FitWork {
    fn new(process: &Hawkes, events: u32, family: Family) -> FitWork {
        let end = f64::from(events) * (1.0 - BRANCHING_RATIO) / TOTAL_BASELINE;
        FitWork {
            simulated: process.simulate(end, SEED).unwrap(),
            options: FitOptions {
                family,
                ..FitOptions::default()
            },
            file: None,
        }
    }

    fn through_csv(self) -> FitWork {
        let file = NamedTempFile::new().unwrap();
        let mut writer = BufWriter::new(file.reopen().unwrap());
        writeln!(writer, "time").unwrap();
        for time in &self.simulated.times {
            writeln!(writer, "{time}").unwrap();
        }
        writer.flush().unwrap();
        FitWork {
            file: Some(file),
            ..self
        }
    }

    fn fit(&self) -> Fit {
        let fit_to = |events: Events| fit(&events, &self.options, single_thread()).unwrap();
        let Some(file) = &self.file else {
            return fit_to(Events {
                dimensions: &self.simulated.dimensions,
                ..Events::new(&self.simulated.times, 0.0, f64::INFINITY)
            });
        };
        let log = read_events(file, &ReadOptions::default()).unwrap().data;
        fit_to(log.events(0.0, f64::INFINITY))
    }
}

impl Work for FitWork {
    fn run(&mut self) {
        black_box(self.fit());
    }

    fn run_for_peer(&mut self) -> Vec<NamedArray> {
        vec![
            NamedArray::new("times", &self.simulated.times),
            NamedArray::new("dimensions", &self.simulated.dimensions),
            NamedArray::new("log_likelihood", &[self.fit().log_likelihood]),
        ]
    }
}
