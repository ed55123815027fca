//! `cascadence block`.

use std::iter::repeat_n;
use std::path::PathBuf;

use cascadence::Result;
use cascadence::interaction::{BlockModel, BlockOptions, EntityType, Record};
use cascadence::io::{InputFiles, Stored, check_outputs, read_records};
use serde_json::json;

use crate::globals::{GlobalOptions, list_inputs, report_skipped_lines};
use crate::output::{self, CsvTable, format_estimate, print_note, write_row};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fit a block model by expectation-maximisation and save it
    Fit(FitArgs),
    /// Print the most probable outcomes of each record as CSV
    Predict {
        /// Model file from block fit
        model: PathBuf,
        /// Table of records, with a column for each entity type
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Number of outcomes to print for each record
        #[arg(long, default_value_t = 1)]
        top: usize,
    },
    /// Print classification accuracy and AUC as JSON
    Evaluate {
        /// Model file from block fit
        model: PathBuf,
        /// Table of records, with a column for each entity type and the column outcome
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Print each entity's membership probability in each group as CSV
    Groups {
        /// Model file from block fit
        model: PathBuf,
    },
    /// Print each outcome's probability for each combination of groups as CSV
    Blocks {
        /// Model file from block fit
        model: PathBuf,
    },
}

impl Command {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        match self {
            Command::Fit(fit) => fit.run(globals),
            Command::Predict { model, files, top } => {
                print_predictions(&BlockModel::load(model)?, &files, top, globals)
            }
            Command::Evaluate { model, files } => {
                print_scores(&BlockModel::load(model)?, &files, globals)
            }
            Command::Groups { model } => print_groups(&BlockModel::load(model)?),
            Command::Blocks { model } => print_blocks(&BlockModel::load(model)?),
        }
    }
}

#[derive(clap::Args)]
pub struct FitArgs {
    /// Table with a column for each entity type, and the column outcome; entities in a field are
    /// separated by spaces
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// An entity type: its column, its number of groups and its interaction order (1 if omitted);
    /// may be repeated
    #[arg(long = "type", required = true, value_parser = parse_entity_type)]
    #[arg(value_name = "COLUMN:GROUPS[:ORDER]")]
    types: Vec<EntityType>,
    /// Allow an entity to interact with itself, as in IMMSBM
    #[arg(long)]
    self_pairs: bool,
    /// Number of EM runs from random initial parameters
    #[arg(long, default_value_t = BlockOptions::default().restarts)]
    restarts: usize,
    /// Fit by maximum likelihood, as the papers do [default: shrink towards a constant model, with a
    /// strength selected by cross-validation]
    #[arg(long)]
    maximum_likelihood: bool,
    /// Random seed
    #[arg(long, default_value_t)]
    seed: u64,
    /// File to save the model to
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

fn parse_entity_type(text: &str) -> Result<EntityType, Box<dyn std::error::Error + Send + Sync>> {
    let fields: Vec<&str> = text.split(':').collect();
    let ([name, groups] | [name, groups, _]) = fields[..] else {
        return Err("expected COLUMN:GROUPS or COLUMN:GROUPS:ORDER".into());
    };
    let order = fields.get(2).unwrap_or(&"1");
    Ok(EntityType {
        name: name.into(),
        groups: groups.parse()?,
        order: order.parse()?,
    })
}

impl FitArgs {
    fn run(self, globals: &GlobalOptions) -> Result<()> {
        check_outputs(&list_inputs(&self.files, &[]), &[Some(&self.output)])?;
        let records = load_records(&self.files, &self.types, OutcomeColumn::Required, globals)?;
        let options = BlockOptions {
            types: self.types,
            self_pairs: self.self_pairs,
            restarts: self.restarts,
            seed: self.seed,
            maximum_likelihood: self.maximum_likelihood,
            ..BlockOptions::default()
        };
        let model = globals.with_progress(|exec| BlockModel::fit(&records, &options, exec))?;
        print_note(format_args!(
            "fitted {} records; log-likelihood {:.2}",
            records.len(),
            model.log_likelihood()
        ));
        model.save(self.output)
    }
}

#[derive(PartialEq)]
enum OutcomeColumn {
    Required,
    Optional,
}

fn load_records(
    paths: &[PathBuf],
    types: &[EntityType],
    outcome_column: OutcomeColumn,
    globals: &GlobalOptions,
) -> Result<Vec<Record>> {
    let names: Vec<&str> = types
        .iter()
        .map(|entity_type| entity_type.name.as_str())
        .collect();
    let loaded = read_records(
        InputFiles::new(paths),
        &names,
        outcome_column == OutcomeColumn::Required,
        &globals.read_options(),
    )?;
    Ok(report_skipped_lines(paths, loaded, globals))
}

fn print_predictions(
    model: &BlockModel,
    paths: &[PathBuf],
    top: usize,
    globals: &GlobalOptions,
) -> Result<()> {
    let records = load_records(paths, model.types(), OutcomeColumn::Optional, globals)?;
    let mut table = CsvTable::to_stdout(&["record", "outcome", "probability"])?;
    for (record_number, record) in (1u64..).zip(&records) {
        let mut ranked: Vec<(&str, f64)> = model.outcomes().zip(model.predict(record)?).collect();
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        for (outcome, probability) in ranked.iter().take(top) {
            write_row!(table, record_number, outcome, format_estimate(*probability))?;
        }
    }
    table.flush()
}

fn print_scores(model: &BlockModel, paths: &[PathBuf], globals: &GlobalOptions) -> Result<()> {
    let records = load_records(paths, model.types(), OutcomeColumn::Required, globals)?;
    let scores = model.evaluate(&records)?;
    output::print_json(json!({ "accuracy": scores.accuracy, "auc": scores.auc }))
}

fn print_groups(model: &BlockModel) -> Result<()> {
    let mut table = CsvTable::to_stdout(&["type", "entity", "group", "share"])?;
    for (index, entity_type) in model.types().iter().enumerate() {
        for (entity, memberships) in model.memberships(index)? {
            for (group, membership) in memberships.iter().enumerate() {
                write_row!(
                    table,
                    entity_type.name,
                    entity,
                    group,
                    format_estimate(*membership)
                )?;
            }
        }
    }
    table.flush()
}

fn print_blocks(model: &BlockModel) -> Result<()> {
    let slots: Vec<&EntityType> = model
        .types()
        .iter()
        .flat_map(|entity_type| repeat_n(entity_type, entity_type.order))
        .collect();
    let mut header: Vec<&str> = slots
        .iter()
        .map(|entity_type| entity_type.name.as_str())
        .collect();
    header.extend(["outcome", "probability"]);
    let mut table = CsvTable::to_stdout(&header)?;
    let blocks = model.blocks().chunks(model.outcomes().len());
    for (block_index, probabilities) in blocks.enumerate() {
        for (outcome, probability) in model.outcomes().zip(probabilities) {
            let mut cells = decode_block_index(block_index, &slots);
            cells.extend([outcome.to_string(), format_estimate(*probability)]);
            table.write_row(&cells)?;
        }
    }
    table.flush()
}

/// Returns the group of each slot in the block at `block_index`. The last slot varies fastest.
fn decode_block_index(mut block_index: usize, slots: &[&EntityType]) -> Vec<String> {
    let mut groups = Vec::new();
    for slot in slots.iter().rev() {
        groups.push((block_index % slot.groups).to_string());
        block_index /= slot.groups;
    }
    groups.reverse();
    groups
}
