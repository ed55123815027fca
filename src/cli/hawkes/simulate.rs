//! `cascadence hawkes simulate`.

use std::path::PathBuf;

use cascadence::hawkes::{Hawkes, Kernel, MarkLaw, Marks, Named};
use cascadence::io::{Span, Stored};
use cascadence::{Error, Result};

use super::history::list_dimension_names;
use crate::globals::GlobalOptions;
use crate::output::CsvTable;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("kernel").args(["decays", "offset"]))]
pub struct SimulateArgs {
    /// Model file from hawkes fit; omit it to give parameters with --baseline
    #[arg(required_unless_present = "baseline", conflicts_with = "baseline")]
    model: Option<PathBuf>,
    /// Comma-separated background rate of each dimension
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(requires_all = ["weights", "kernel"])]
    baseline: Vec<f64>,
    /// Comma-separated mean offspring counts of an event with the minimum mark, ordered by target, then
    /// source, then kernel
    #[arg(id = "weights", long = "branching", value_name = "BRANCHING")]
    #[arg(
        value_delimiter = ',',
        allow_hyphen_values = true,
        requires = "baseline"
    )]
    branching: Vec<f64>,
    /// Comma-separated decay rate of each exponential kernel
    #[arg(id = "decays", long = "decay", value_name = "DECAY")]
    #[arg(
        value_delimiter = ',',
        allow_hyphen_values = true,
        requires = "baseline"
    )]
    decay: Vec<f64>,
    /// Offset of a power-law kernel, instead of --decay
    #[arg(long, requires_all = ["baseline", "exponent"])]
    offset: Option<f64>,
    /// Exponent of the power-law kernel, greater than 1
    #[arg(long, requires = "offset", value_parser = parse_exponent)]
    exponent: Option<f64>,
    /// Sample magnitudes as marks, from the Gutenberg-Richter distribution with this b-value
    #[arg(long, requires = "baseline")]
    b_value: Option<f64>,
    /// Minimum magnitude
    #[arg(long, value_name = "MARK", requires = "b_value", default_value_t, value_parser = parse_min_mark)]
    min_mark: f64,
    /// Productivity coefficient a: an event's excitation is scaled by exp(a × (magnitude − minimum))
    #[arg(long, requires = "b_value", default_value_t)]
    mark_effect: f64,
    /// Start time, which matters if the background rate varies [default: 0]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    start: Option<String>,
    /// End time, or with a unit such as 2d the duration
    #[arg(id = "span", long = "end", value_name = "END")]
    end: Span,
    /// Random seed
    #[arg(long, default_value_t)]
    seed: u64,
}

fn parse_min_mark(text: &str) -> Result<f64, &'static str> {
    let mark = text.parse().ok().filter(|mark: &f64| mark.is_finite());
    mark.ok_or("the minimum magnitude must be a finite number")
}

fn parse_exponent(text: &str) -> Result<f64, &'static str> {
    let exponent = text.parse().ok().filter(|&exponent| exponent > 1.0);
    exponent.ok_or("the exponent must be greater than 1, or the mean offspring count is infinite")
}

impl SimulateArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        let model = match &self.model {
            Some(path) => Named::load(path)?,
            None => Named {
                process: self.build_process()?,
                names: Vec::new(),
            },
        };
        let unit = model.process.time_unit();
        let explicit_start = globals.parse_optional_time("--start", &self.start)?;
        let scale = model.process.scale_from(explicit_start);
        let start = explicit_start.map_or(Ok(0.0), |start| scale.convert(start))?;
        let time_formatter = globals.time_formatter()?;
        let duration = match self.end.unit {
            Some(_) => self.end.in_unit(unit),
            None => self.end.amount - start,
        };
        if duration < 0.0 {
            return Err(Error::invalid(format!(
                "--end ({}) must not be less than --start ({start}); for a duration, give --end a unit",
                self.end.amount
            )));
        }
        let events = model.process.simulate_from(start, duration, self.seed)?;

        let names = list_dimension_names(&model);
        let mut header = vec!["time", "dimension"];
        header.extend((model.process.marks().law != MarkLaw::Unknown).then_some("mark"));
        let mut table = CsvTable::to_stdout(&header)?;
        for (event, time) in events.times.iter().enumerate() {
            let mut cells = vec![
                time_formatter.format_time(*time, scale.calendar_unit()),
                names[events.dimensions[event] as usize].clone(),
            ];
            cells.extend(events.marks.get(event).map(f64::to_string));
            table.write_row(&cells)?;
        }
        table.flush()
    }

    fn build_process(&self) -> Result<Hawkes> {
        let mut weights = self.branching.clone();
        let kernel = match self.offset.zip(self.exponent) {
            Some((offset, exponent)) => {
                let kernel = Kernel::PowerLaw { offset, exponent };
                let mass = kernel.mass(0, 0.0, f64::INFINITY);
                weights.iter_mut().for_each(|weight| *weight /= mass);
                kernel
            }
            None => Kernel::Exponential {
                decays: self.decay.clone(),
            },
        };
        let process = Hawkes::new(self.baseline.clone(), weights, kernel)?;
        let Some(b_value) = self.b_value else {
            return Ok(process);
        };
        let marks = Marks {
            law: MarkLaw::GutenbergRichter {
                min: self.min_mark,
                b_value,
                step: 0.0,
            },
            reference: self.min_mark,
            ..Marks::default()
        };
        process
            .with_marks(marks)?
            .with_mark_effect(self.mark_effect)
    }
}
