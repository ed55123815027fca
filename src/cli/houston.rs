//! `cascadence houston`.

use std::path::{Path, PathBuf};

use cascadence::Result;
use cascadence::interaction::{Edge, Houston, HoustonOptions, Planted, Post};
use cascadence::io::{InputFiles, Span, Stored, check_outputs, read_posts};
use cascadence::stream::join_words;

use crate::globals::{GlobalOptions, argsort_by_time, list_inputs, report_skipped_lines};
use crate::output::{CsvTable, format_estimate, write_row};
use crate::resumable::{StateFile, lock_state_file};

const TOP_WORD_COUNT: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Assign each post to a topic, and print time and cluster in input order as CSV
    Cluster(ClusterArgs),
    /// Print synthetic posts that spread over five random networks, as CSV
    Simulate(SimulateArgs),
}

impl Command {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        match self {
            Command::Cluster(cluster) => cluster.run(globals),
            Command::Simulate(simulate) => simulate.run(),
        }
    }
}

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// Table with the columns time, text, user and cascade
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    model_args: ModelArgs,
    /// File to save the final state to
    #[arg(long, value_name = "STATE")]
    save: Option<PathBuf>,
    /// Resume from a saved state, with its settings
    #[arg(long, value_name = "STATE")]
    resume: Option<PathBuf>,
    /// Write the significant edges of each topic's diffusion network, with their rates and q-values
    #[arg(long, value_name = "FILE.csv")]
    edges: Option<PathBuf>,
    /// Write each topic's top words
    #[arg(long, value_name = "FILE.csv")]
    clusters: Option<PathBuf>,
}

#[derive(clap::Args)]
struct ModelArgs {
    /// Exponent of the hazard rates in the prior; 0 ignores the networks
    #[arg(short, default_value_t = HoustonOptions::default().r, conflicts_with = "resume")]
    r: f64,
    /// Baseline hazard of a spontaneous post [default: estimated from the stream's delays]
    #[arg(long, conflicts_with = "resume")]
    lambda0: Option<f64>,
    /// Symmetric Dirichlet concentration for each unstemmed word [default: a prior estimated on stems]
    #[arg(long, conflicts_with = "resume")]
    theta0: Option<f64>,
    /// Duration for which a post stays infectious [default: estimated from the stream's delays]
    #[arg(long, conflicts_with = "resume")]
    window: Option<Span>,
    /// Number of particles in the particle filter
    #[arg(long, conflicts_with = "resume")]
    #[arg(default_value_t = HoustonOptions::default().particles)]
    particles: usize,
    /// Random seed
    #[arg(long, default_value_t, conflicts_with = "resume")]
    seed: u64,
    /// Expected fraction of false edges in --edges
    #[arg(long, value_name = "RATE", conflicts_with_all = ["resume", "all_edges"])]
    #[arg(default_value_t = HoustonOptions::default().false_discovery_rate)]
    false_discovery_rate: f64,
    /// Write the paper's networks to --edges: every edge of NetRate, with no background hazard and no test
    #[arg(long, conflicts_with = "resume")]
    all_edges: bool,
}

impl ModelArgs {
    /// Converts the flags to library options. `unit` is the unit of the input's times, in seconds.
    fn to_options(&self, unit: Option<f64>, posts: &[Post]) -> Result<HoustonOptions> {
        let times = posts.iter().map(|post| post.document.time);
        let window = self
            .window
            .map(|window| window.in_unit_of_times(unit, times));
        Ok(HoustonOptions {
            r: self.r,
            lambda0: self.lambda0,
            theta0: self.theta0,
            window: window.transpose()?,
            particles: self.particles,
            seed: self.seed,
            false_discovery_rate: self.false_discovery_rate,
            all_edges: self.all_edges,
        })
    }
}

impl ClusterArgs {
    fn run(self, globals: &GlobalOptions) -> Result<()> {
        self.validate_paths()?;
        let _lock = self.save.as_deref().map(lock_state_file).transpose()?;
        let time_formatter = globals.time_formatter()?;
        let loaded = read_posts(InputFiles::new(&self.files), &globals.read_options())?;
        let unit = loaded.time_scale.unit;
        let posts = report_skipped_lines(&self.files, loaded, globals);
        let mut model = match &self.resume {
            Some(path) => Houston::load(path)?,
            None => Houston::new(self.model_args.to_options(unit, &posts)?)?,
        };
        let order = argsort_by_time(&posts, |post| post.document.time);
        let resumed_count = model.assignments().len();
        for &index in &order {
            model.push(&posts[index])?;
        }
        let mut topics = vec![0; posts.len()];
        for (index, topic) in order
            .into_iter()
            .zip(model.assignments().skip(resumed_count))
        {
            topics[index] = topic;
        }
        if let Some(path) = &self.save {
            StateFile::new(path, self.resume.as_deref()).save(&model)?;
        }
        if let Some(path) = &self.edges {
            write_edges(path, &model.edges()?)?;
        }
        if let Some(path) = &self.clusters {
            write_topics(path, &model)?;
        }
        let mut table = CsvTable::to_stdout(&["time", "cluster"])?;
        for (post, topic) in posts.iter().zip(topics) {
            write_row!(
                table,
                time_formatter.format_time(post.document.time, unit),
                topic
            )?;
        }
        table.flush()
    }

    /// Fails if an output would overwrite an input, except that `--save` may replace `--resume`.
    fn validate_paths(&self) -> Result<()> {
        let edges = self.edges.as_ref();
        let clusters = self.clusters.as_ref();
        check_outputs(
            &list_inputs(&self.files, &[]),
            &[self.save.as_ref(), edges, clusters],
        )?;
        check_outputs(&[self.resume.as_ref()], &[edges, clusters])
    }
}

#[derive(clap::Args)]
pub struct SimulateArgs {
    /// Number of users
    #[arg(long, default_value_t = 300)]
    users: usize,
    /// Number of cascades
    #[arg(long, default_value_t = 300)]
    cascades: usize,
    /// Random seed
    #[arg(long, default_value_t)]
    seed: u64,
    /// Write the edges of the true networks
    #[arg(long, value_name = "FILE.csv")]
    edges: Option<PathBuf>,
}

impl SimulateArgs {
    fn run(self) -> Result<()> {
        let synthetic = Planted::simulate(self.users, self.cascades, self.seed)?;
        if let Some(path) = &self.edges {
            write_edges(path, &synthetic.edges)?;
        }
        let mut table = CsvTable::to_stdout(&["time", "text", "user", "cascade", "label"])?;
        for (post, topic) in synthetic.posts.iter().zip(&synthetic.topics) {
            let text = post.document.words.join(" ");
            write_row!(
                table,
                post.document.time,
                text,
                post.user,
                post.cascade,
                topic
            )?;
        }
        table.flush()
    }
}

fn write_edges(path: &Path, edges: &[Edge]) -> Result<()> {
    let mut table = CsvTable::in_memory(&["cluster", "source", "target", "rate", "q_value"])?;
    for edge in edges {
        write_row!(
            table,
            edge.topic,
            edge.source,
            edge.target,
            format_estimate(edge.rate),
            edge.q_value.map(format_estimate).unwrap_or_default()
        )?;
    }
    table.save(path)
}

fn write_topics(path: &Path, model: &Houston) -> Result<()> {
    let mut table = CsvTable::in_memory(&["cluster", "words"])?;
    for (id, words) in model.topics(TOP_WORD_COUNT) {
        write_row!(table, id, join_words(&words))?;
    }
    table.save(path)
}
