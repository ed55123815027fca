/* cascadence: models of how information spreads. MIT OR Apache-2.0.
 * Generated from src/capi by `UPDATE_HEADER=1 cargo test header`. Do not edit.
 *
 * Errors. A call that can fail returns a cascadence_status and takes `error` last. If `error` is not
 * null, it is set to null on success, and otherwise to a cascadence_error that the caller frees. Its
 * accessors give the message, and the parameter, value and position at fault. Each function lists the
 * statuses that it can return, without their CASCADENCE_ prefix. No call aborts, and none prints
 * unless it panics.
 *
 * Ownership. Arguments are borrowed only for the duration of the call. Outputs are written to memory
 * that the caller owns and need not initialise. They must not overlap inputs or each other. A handle
 * that a call creates belongs to the caller, who frees it with the _free function of its type; it is
 * set to null on failure. Strings are UTF-8 and null-terminated.
 *
 * Options. Initialise a struct with its _init function, passing its sizeof, then set fields. Later
 * releases only append fields. A null options or exec pointer selects the defaults.
 *
 * Input tables. A function whose name ends in _arrow takes a table through the Arrow C data interface:
 * a struct array (format "+s") with one named child for each column. The table is borrowed, so the
 * function never calls its release callbacks. Columns are found and read by the same rules as in a file.
 * The supported types are null, boolean, integers, floats, utf8, large utf8, utf8 view, dates, times,
 * timestamps and durations, and dictionaries, lists, large lists and dense unions of these. Another type
 * is an error only if its column is used.
 *
 * Threads. "shared" calls can run concurrently on any number of threads, also on the same handles, and
 * take no lock. An "exclusive" call needs exclusive access to the handle that it modifies. Worker
 * threads belong to one call and are not reused, so the library works after fork. */

#ifndef CASCADENCE_H
#define CASCADENCE_H

#include <stddef.h>
#include <stdint.h>

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format;
  const char *name;
  const char *metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema **children;
  struct ArrowSchema *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void **buffers;
  struct ArrowArray **children;
  struct ArrowArray *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

#endif /* ARROW_C_DATA_INTERFACE */

/* Source-level synonyms: each macro names the function that takes the same arguments. */
#define cascadence_hawkes_estimate cascadence_hawkes_fit
#define cascadence_hawkes_check cascadence_hawkes_goodness
#define cascadence_hawkes_score cascadence_hawkes_log_likelihood
#define cascadence_hawkes_simulate_from cascadence_hawkes_simulate

/**
 * The ABI version of this header. It changes only when existing programs would break.
 */
#define CASCADENCE_ABI_VERSION 2

/**
 * The fit selects the value.
 */
#define CASCADENCE_AUTO 0

/**
 * Exponential kernels: `first` holds their decays.
 */
#define CASCADENCE_EXPONENTIAL 0

/**
 * Gaussian kernels: `first` holds their means and `second` their sigmas.
 */
#define CASCADENCE_GAUSSIAN 1

/**
 * One power law (lag + c)^-p: `first` points to c and `second` to p.
 */
#define CASCADENCE_POWER_LAW 2

/**
 * The `element` code for `double`.
 */
#define CASCADENCE_F64 0

/**
 * The `element` code for `float`.
 */
#define CASCADENCE_F32 1

/**
 * The parent index of a root node.
 */
#define CASCADENCE_ROOT 4294967295

/**
 * The state of Adam for one vector of parameters.
 */
typedef struct cascadence_adam cascadence_adam;

/**
 * A fitted mixed-membership block model.
 */
typedef struct cascadence_block cascadence_block;

/**
 * An owned byte array in the format of a saved file.
 */
typedef struct cascadence_buffer cascadence_buffer;

/**
 * Named copies of a network's layers and optimisers, which are saved together. Storing under an
 * existing name replaces that entry. An entry can be read in either precision.
 */
typedef struct cascadence_checkpoint cascadence_checkpoint;

/**
 * A data set of cascades.
 */
typedef struct cascadence_dataset cascadence_dataset;

/**
 * The description of a failed call: its status, its message, and the parameter, value and position
 * at fault. The strings that its accessors return are valid until it is freed. Every accessor
 * accepts null.
 */
typedef struct cascadence_error cascadence_error;

/**
 * The conditional intensity of a Hawkes process, updated by one event at a time.
 */
typedef struct cascadence_filter cascadence_filter;

/**
 * A GRU's shape and the activations of its last forward pass. The caller holds the parameters.
 */
typedef struct cascadence_gru cascadence_gru;

/**
 * A Hawkes process.
 */
typedef struct cascadence_hawkes cascadence_hawkes;

/**
 * A clusterer of posts into topics, each with a network between users.
 */
typedef struct cascadence_houston cascadence_houston;

/**
 * Fitted interaction profiles.
 */
typedef struct cascadence_interrate cascadence_interrate;

/**
 * A fitted Gaussian mixture.
 */
typedef struct cascadence_mixture cascadence_mixture;

/**
 * An MLP's shape and the activations of its last forward pass. The caller holds the parameters.
 */
typedef struct cascadence_mlp cascadence_mlp;

/**
 * A trained cascade model.
 */
typedef struct cascadence_model cascadence_model;

/**
 * A monitor of live cascades. It has its own copy of its model.
 */
typedef struct cascadence_monitor cascadence_monitor;

/**
 * A clusterer of a document stream.
 */
typedef struct cascadence_stream cascadence_stream;

/**
 * A result table: named columns of equal length, each of numbers or of text. Pointers into the table
 * are valid until it is freed.
 */
typedef struct cascadence_table cascadence_table;

/**
 * Fitted structural topics.
 */
typedef struct cascadence_topics cascadence_topics;

/**
 * A boolean: 0 is false, and any other value is true.
 */
typedef int64_t cascadence_bool;

/**
 * Options of `cascadence_block_fit`.
 */
typedef struct cascadence_block_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Nonzero to let an entity interact with itself, as IMMSBM does.
   */
  cascadence_bool self_pairs;
  /**
   * Number of random restarts.
   */
  size_t restarts;
  /**
   * Maximum number of EM iterations per restart.
   */
  size_t max_iterations;
  /**
   * A restart ends when its relative gain over ten iterations is below this value.
   */
  double tolerance;
  /**
   * Random seed. The same seed gives the same model.
   */
  uint64_t seed;
  /**
   * Nonzero to fit by maximum likelihood, with no cross-validated shrinkage.
   */
  cascadence_bool maximum_likelihood;
} cascadence_block_options;

/**
 * The result code of a call: `CASCADENCE_OK`, or the kind of its error.
 */
typedef int32_t cascadence_status;

/**
 * An entity type of a block model.
 */
typedef struct cascadence_entity_type {
  /**
   * Name of the type.
   */
  const char *name;
  /**
   * Number of groups for the entities of this type.
   */
  size_t groups;
  /**
   * Number of entities of this type that interact jointly.
   */
  size_t order;
} cascadence_entity_type;

/**
 * Execution settings of a long-running call.
 */
typedef struct cascadence_exec {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Number of worker threads; 0 means one per core. Results do not depend on it.
   */
  size_t threads;
  /**
   * Optional callback that receives the completed fraction of the work. It runs on the calling
   * thread, at the start and then 20 times per second. A nonzero return value cancels the call.
   * It must not throw or longjmp.
   */
  int32_t (*progress)(double fraction, void *user);
  /**
   * User data that is passed to `progress`.
   */
  void *user;
} cascadence_exec;

/**
 * Options for reading an Arrow table.
 */
typedef struct cascadence_column_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * `column_count` consecutive pairs of a role and the name of the column that has that role.
   */
  const char *const *columns;
  /**
   * Number of pairs in `columns`.
   */
  size_t column_count;
  /**
   * The strptime format of dates that are text, or null for ISO 8601.
   */
  const char *date_format;
  /**
   * Time zone of dates that specify none, such as "Europe/Paris", or null for UTC.
   */
  const char *time_zone;
} cascadence_column_options;

/**
 * Options of `cascadence_model_train`.
 */
typedef struct cascadence_train_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * The model name as on the command line, or null for the live model.
   */
  const char *model;
  /**
   * Nonzero to use the reported final sizes as labels.
   */
  cascadence_bool label_from_count;
  /**
   * Random seed. The same seed gives the same model.
   */
  uint64_t seed;
  /**
   * Maximum number of epochs for each network.
   */
  size_t epochs;
  /**
   * Learning rate of Adam; 0 for the model's default.
   */
  double learning_rate;
  /**
   * Number of time-decay bins in the window.
   */
  size_t bins;
  /**
   * Number of structural topics; 0 for the model's default.
   */
  size_t topics;
  /**
   * Number of steps in an anonymous walk.
   */
  size_t walk_steps;
  /**
   * Number of walks from each node.
   */
  size_t walks;
  /**
   * Nonzero to embed by non-negative least squares.
   */
  cascadence_bool non_negative;
} cascadence_train_options;

/**
 * `CASCADENCE_DETECT`, `CASCADENCE_RELATIVE` or `CASCADENCE_ABSOLUTE`.
 */
typedef int64_t cascadence_clock;

/**
 * Options for reading cascades from a file or an Arrow table. `cascadence_dataset_from_events` uses only
 * `clock`, `virtual_root`, `observed_until` and `times_are_seconds`.
 */
typedef struct cascadence_data_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Origin of the events' times.
   */
  cascadence_clock clock;
  /**
   * Id of a placeholder user, whose children remain unconnected, or null.
   */
  const char *virtual_root;
  /**
   * Time at which collection stopped. Infinity if all cascades are complete, or NaN for the last event.
   */
  double observed_until;
  /**
   * Unit of numeric times in seconds, to convert them to seconds, or 0 to leave them unchanged.
   */
  double time_unit;
  /**
   * Nonzero to skip and count invalid rows.
   */
  cascadence_bool skip_bad_lines;
  /**
   * `column_count` consecutive pairs of a role and the name of the column that has that role.
   */
  const char *const *columns;
  /**
   * Number of pairs in `columns`.
   */
  size_t column_count;
  /**
   * The strptime format of dates that are text, or null for ISO 8601.
   */
  const char *date_format;
  /**
   * Names of `covariate_count` columns to read as covariates.
   */
  const char *const *covariates;
  /**
   * Number of names in `covariates`.
   */
  size_t covariate_count;
  /**
   * Path of a file of covariates with one row for each cascade, or null.
   */
  const char *covariate_table;
  /**
   * Time zone of dates that specify none, such as "Europe/Paris", or null for UTC.
   */
  const char *time_zone;
  /**
   * Character encoding of the file, such as "windows-1252", or null for UTF-8.
   */
  const char *encoding;
  /**
   * Nonzero to let a quoted field continue over lines that look like rows.
   */
  cascadence_bool trust_quotes;
  /**
   * Nonzero if the times passed to `cascadence_dataset_from_events` are seconds, so that a model knows
   * its unit.
   */
  cascadence_bool times_are_seconds;
  /**
   * Nonzero to read an event table as if it had been written in seconds, provided that its unit is known
   * from `time_unit` or from the magnitude of unix timestamps. Numeric times that are passed later,
   * such as `observed_until`, are then in seconds too.
   */
  cascadence_bool normalize_times;
  /**
   * Service that a JSON file comes from: "twitter", "bluesky", "mastodon", "reddit", "hacker-news",
   * "slack", or "none" for plain JSON. Null to detect it from the first records.
   */
  const char *platform;
  /**
   * Names of `event_type_count` types of a platform's events to read: "post", "reshare", "reply",
   * "quote", "like", "follow" or "delete".
   */
  const char *const *event_types;
  /**
   * Number of names in `event_types`, or 0 for posts, reshares and replies.
   */
  size_t event_type_count;
  /**
   * Meaning of a table's counts: "final-size" for events, or "cumulative", "per-period", "wide-cumulative"
   * or "wide-per-period". Null to detect count snapshots by a `count` that changes within a cascade.
   */
  const char *counts;
} cascadence_data_options;

/**
 * Counts of the posts that an input refers to but does not contain.
 */
typedef struct cascadence_thread_gaps {
  /**
   * Number of cascades that lack their root, a parent, or replies that were not fetched.
   */
  uint64_t incomplete_thread_count;
  /**
   * Number of cascades whose root is not in the input.
   */
  uint64_t missing_root_count;
  /**
   * Number of events whose parent is not in the input, and is not the root.
   */
  uint64_t missing_parent_count;
  /**
   * Number of replies that the service reports, but that were not fetched or are blocked.
   */
  uint64_t missing_reply_count;
} cascadence_thread_gaps;

/**
 * Options of `cascadence_model_forecast`. Ages are in the time unit of the data set, which is
 * seconds if it was read with a `time_unit` or from dates.
 */
typedef struct cascadence_growth_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * The time to forecast from; NaN for the end of the data.
   */
  double now;
  /**
   * If not 0, every cascade is forecast from this age instead of from `now`.
   */
  double age;
  /**
   * Ages to forecast up to. If `horizons` and `ahead` are both empty, the model's horizon is
   * used.
   */
  const double *horizons;
  /**
   * Length of `horizons`.
   */
  size_t horizon_count;
  /**
   * Additional horizons, as offsets from each cascade's current age.
   */
  const double *ahead;
  /**
   * Length of `ahead`.
   */
  size_t ahead_count;
  /**
   * Size thresholds. For each N, the column `reach_N` has the probability of at least N reshares
   * in total.
   */
  const double *reach;
  /**
   * Length of `reach`.
   */
  size_t reach_count;
  /**
   * Quantile levels. For each Q, the column `quantile_Q` has that quantile of the increment.
   */
  const double *quantiles;
  /**
   * Length of `quantiles`.
   */
  size_t quantile_count;
  /**
   * If not 0, only the `top` cascades with the highest rank are returned, highest first.
   */
  size_t top;
  /**
   * Nonzero to add the columns `from_base`, `from_timing`, `from_tree`, `from_calendar`,
   * `from_users` and `from_covariates`, which sum to log2(1 + increment), and the text columns
   * `leading_features` and `leading_covariates`.
   */
  cascadence_bool explain;
  /**
   * The order of the cascades: "size", "growth", or "reach" for the probability of the first size in
   * `reach`. Null for the order of the data set or, with `top`, for "size".
   */
  const char *rank_by;
} cascadence_growth_options;

/**
 * Options of `cascadence_model_backtest`.
 */
typedef struct cascadence_backtest_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * The age to forecast from; 0 for the model's window.
   */
  double age;
  /**
   * The age to forecast up to; 0 for the model's horizon.
   */
  double horizon;
  /**
   * Number of largest cascades on which `top_precision` is measured; 0 for a tenth of the
   * cascades.
   */
  size_t top;
} cascadence_backtest_options;

/**
 * A bank of `count` (L) triggering kernels of one family.
 */
typedef struct cascadence_kernel {
  /**
   * `CASCADENCE_EXPONENTIAL`, `CASCADENCE_GAUSSIAN` or `CASCADENCE_POWER_LAW`.
   */
  int64_t family;
  /**
   * Number of kernels; 1 for a power law.
   */
  size_t count;
  /**
   * The `count` decays or means, or the offset c of a power law.
   */
  const double *first;
  /**
   * The `count` sigmas, or the exponent p of a power law. Unused for exponentials.
   */
  const double *second;
} cascadence_kernel;

/**
 * The parameters of a process with D dimensions and L kernels.
 */
typedef struct cascadence_hawkes_parameters {
  /**
   * Number of dimensions, D.
   */
  size_t dimensions;
  /**
   * The D mean baseline rates.
   */
  const double *baseline;
  /**
   * The weight of kernel l from a source to a target is at (target * D + source) * L + l.
   */
  const double *weights;
  /**
   * The L kernels.
   */
  struct cascadence_kernel kernel;
  /**
   * An event's influence is scaled by exp(mark_effect * mark). A fitted process measures marks
   * relative to a reference, optionally on a power scale: see `cascadence_hawkes_marks`.
   */
  double mark_effect;
} cascadence_hawkes_parameters;

/**
 * Additional properties of a `cascadence_events`. A function without this argument treats the events as
 * one sequence.
 */
typedef struct cascadence_watch_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Sequence of each event, or null. Sequences are independent realisations of one process, and times
   * need to be in order only within each sequence.
   */
  const uint32_t *sequences;
  /**
   * The step that times were rounded to, or 0 if they are exact. If it is NaN, a fit or a check infers
   * it from the times, and a likelihood treats the times as exact.
   */
  double resolution;
  /**
   * The start and the end of each of `gap_count` intervals in which events were not observed.
   */
  const double *gaps;
  /**
   * Number of intervals in `gaps`, which has twice as many values.
   */
  size_t gap_count;
  /**
   * Number of further sequences that were observed and had no events.
   */
  size_t empty_sequences;
} cascadence_watch_options;

/**
 * A filter's view of one event, just before it occurred. Every field is NaN if the event's mark is
 * below the process's threshold.
 */
typedef struct cascadence_filter_step {
  /**
   * The conditional intensity of the event's dimension.
   */
  double intensity;
  /**
   * The contribution of the baseline to `intensity`.
   */
  double baseline;
  /**
   * The probability that the event is a background event.
   */
  double background;
} cascadence_filter_step;

/**
 * `CASCADENCE_AUTO`, `CASCADENCE_CONSTANT`, `CASCADENCE_DAILY`, `CASCADENCE_WEEKLY`,
 * `CASCADENCE_LEVELS` or `CASCADENCE_LATENT`.
 */
typedef int64_t cascadence_baseline_shape;

/**
 * `CASCADENCE_AUTO`, `CASCADENCE_GUTENBERG_RICHTER`, `CASCADENCE_PARETO` or `CASCADENCE_EMPIRICAL`.
 */
typedef int64_t cascadence_mark_law;

/**
 * Options of `cascadence_hawkes_fit`.
 */
typedef struct cascadence_fit_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * If not null, only the weights of these kernels are fitted.
   */
  const struct cascadence_kernel *kernel;
  /**
   * Nonzero to fit a power-law kernel instead of exponentials.
   */
  cascadence_bool power_law;
  /**
   * Number of exponential kernels, whose decays are fitted. 0 selects the kernel by BIC:
   * none, a sum of exponentials or a power law.
   */
  size_t exponentials;
  /**
   * Zero to fix the baseline at 0, so that there are no background events.
   */
  cascadence_bool baseline;
  /**
   * Maximum number of iterations.
   */
  size_t max_iterations;
  /**
   * The shape of the baseline. By default it is selected by BIC.
   */
  cascadence_baseline_shape baseline_shape;
  /**
   * `break_count` times at which the baseline changes its level.
   */
  const double *breaks;
  /**
   * Length of `breaks`.
   */
  size_t break_count;
  /**
   * Seconds per time unit. At 0, the unit is inferred if the times look like unix times.
   */
  double time_unit;
  /**
   * The distribution to fit to the marks.
   */
  cascadence_mark_law mark_law;
  /**
   * The mark that weights refer to; NaN for the smallest.
   */
  double mark_reference;
  /**
   * Events with a smaller mark are excluded, in the fit and in every later use of the process.
   * NaN excludes none.
   */
  double min_mark;
  /**
   * Cap on the productivity of simulated marks: a larger mark acts as this one. NaN selects the
   * largest observed mark.
   */
  double mark_ceiling;
  /**
   * `bound_count` constraints such as "exponent=1.1", "decay=0.5..4" or "weight[0,1]=0".
   */
  const char *const *bounds;
  /**
   * Length of `bounds`.
   */
  size_t bound_count;
  /**
   * Names of the dimensions, which label the estimates and are saved with the process.
   */
  const char *const *names;
  /**
   * Length of `names`: the number of dimensions, or 0.
   */
  size_t name_count;
  /**
   * The label of the first dimension, if there are no `names`.
   */
  size_t first_label;
  /**
   * L1 penalty on the influence matrix, in units of log-likelihood.
   */
  double l1;
  /**
   * Confidence level of the estimates' intervals.
   */
  double level;
  /**
   * Maximum number of posterior samples to keep for forecasts. At 0, forecasts use the point
   * estimates.
   */
  size_t draws;
  /**
   * The time zone whose local time seasonality follows, such as "Europe/Paris". If null, a fit
   * that selects its kernel infers the daylight saving rule, and any other uses UTC.
   */
  const char *time_zone;
} cascadence_fit_options;

/**
 * `count` events in order of time, with the observation window from `start` to `end`. Events before
 * `start` only excite later ones.
 */
typedef struct cascadence_events {
  /**
   * Time of each event.
   */
  const double *times;
  /**
   * Zero-based dimension of each event, or null.
   */
  const uint32_t *dimensions;
  /**
   * Mark of each event, or null.
   */
  const double *marks;
  /**
   * Number of events.
   */
  size_t count;
  /**
   * Start of the observation window, or -INFINITY for the first event.
   */
  double start;
  /**
   * End of the observation window, or INFINITY for the last event.
   */
  double end;
} cascadence_events;

/**
 * Options of `cascadence_hawkes_forecast`.
 */
typedef struct cascadence_forecast_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Probability level of the prediction interval.
   */
  double level;
  /**
   * Number of simulated sample paths.
   */
  size_t runs;
  /**
   * Random seed. The same seed gives the same forecast.
   */
  uint64_t seed;
  /**
   * If not 0, the column `chance_at_least` has the probability of at least `at_least` events.
   */
  size_t at_least;
  /**
   * If not NaN, the column `chance_mark_above` has the probability of an event with a mark above
   * this value.
   */
  double mark_above;
} cascadence_forecast_options;

/**
 * Options of `cascadence_hawkes_with_marks`. A field at its default keeps the process's current
 * value.
 */
typedef struct cascadence_mark_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * The distribution of simulated marks.
   */
  cascadence_mark_law law;
  /**
   * The minimum of a Gutenberg-Richter or Pareto distribution.
   */
  double min;
  /**
   * The Gutenberg-Richter b-value or the Pareto tail index.
   */
  double slope;
  /**
   * The step that Gutenberg-Richter marks are rounded to, or 0.
   */
  double step;
  /**
   * The marks of an empirical distribution.
   */
  const double *values;
  /**
   * Length of `values`.
   */
  size_t value_count;
  /**
   * The mark that weights refer to. If the process has no mark distribution yet, NaN selects
   * `min`.
   */
  double reference;
  /**
   * If not NaN, influence is scaled by (max(mark, power_floor) / reference)^mark_effect. A
   * Pareto distribution requires it, and defaults it to `min`.
   */
  double power_floor;
  /**
   * Cap on the productivity of simulated marks: a larger mark acts as this one.
   */
  double ceiling;
  /**
   * Events with a smaller mark are excluded.
   */
  double threshold;
} cascadence_mark_options;

/**
 * Options of `cascadence_houston_new`.
 */
typedef struct cascadence_houston_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Exponent applied to the hazards.
   */
  double r;
  /**
   * Background hazard of posting; 0 to adapt it to the stream's delays.
   */
  double lambda0;
  /**
   * Per-word concentration of a symmetric Dirichlet prior; 0 to learn the prior.
   */
  double theta0;
  /**
   * Duration for which a post can trigger others; 0 to adapt it to the stream's delays.
   */
  double window;
  /**
   * Number of particles.
   */
  size_t particles;
  /**
   * Random seed. The same seed gives the same topics.
   */
  uint64_t seed;
  /**
   * Expected fraction of false edges among those that are reported.
   */
  double false_discovery_rate;
  /**
   * Nonzero to report every edge of NetRate, with no background hazard and no test.
   */
  cascadence_bool all_edges;
} cascadence_houston_options;

/**
 * Options of `cascadence_interrate_fit`.
 */
typedef struct cascadence_interrate_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Nonzero for the paper's unadjusted estimator with an exponential decay.
   */
  cascadence_bool exponential;
  /**
   * Maximum gap, in steps.
   */
  size_t max_gap;
  /**
   * Exposures before this time serve only as predecessors.
   */
  double burn_in;
  /**
   * Nonzero for the paper's unadjusted estimator with a radial basis function at each gap. Ignored if
   * `exponential` is set.
   */
  cascadence_bool bumps;
  /**
   * Expected fraction of pairs without interaction among those whose profile is not flat.
   */
  double false_discovery_rate;
} cascadence_interrate_options;

/**
 * One exposure of a user to an entity.
 */
typedef struct cascadence_exposure {
  /**
   * Id of the sequence, typically the user, that contains the exposure.
   */
  uint64_t sequence;
  /**
   * Name of the entity.
   */
  const char *entity;
  /**
   * Time in steps, such as the position in a feed.
   */
  double time;
  /**
   * Nonzero if the user acted on the exposure.
   */
  cascadence_bool acted;
} cascadence_exposure;

/**
 * A strided view of the caller's memory: entry (i, j) is `data[i * row_stride + j * col_stride]`.
 * Strides count elements and may be negative. A vector is a single column. All matrices of a call
 * must have the same element type.
 */
typedef struct cascadence_matrix {
  void *data;
  size_t rows;
  size_t cols;
  ptrdiff_t row_stride;
  ptrdiff_t col_stride;
  /**
   * `CASCADENCE_F64` or `CASCADENCE_F32`.
   */
  int64_t element;
} cascadence_matrix;

/**
 * Options of `cascadence_mixture_fit`.
 */
typedef struct cascadence_mixture_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Exponent applied to the cluster sizes.
   */
  double r;
  /**
   * Concentration: the prior weight of a new cluster.
   */
  double alpha;
  /**
   * Scale of the points around a cluster's centre, in the paper's prior. If `centre_spread` is
   * also 0, the prior is estimated from the data.
   */
  double cluster_spread;
  /**
   * Scale of the cluster centres around 0, in the paper's prior.
   */
  double centre_spread;
  /**
   * Number of sweeps over the points; 0 for 500, or as few as 20 for large data.
   */
  size_t sweeps;
  /**
   * Number of random initial clusters, with the paper's prior.
   */
  size_t initial_clusters;
  /**
   * Random seed. The same seed gives the same clusters.
   */
  uint64_t seed;
  /**
   * Nonzero to report every Gaussian component as a cluster, even with no valley of density between them.
   */
  cascadence_bool keep_components;
} cascadence_mixture_options;

/**
 * The settings and training summary of a model.
 */
typedef struct cascadence_model_info {
  /**
   * The observation age that `cascadence_model_predict` uses.
   */
  double window;
  /**
   * The age up to which the model forecasts.
   */
  double horizon;
  /**
   * The `time_unit` to read data with; 0 if training had none.
   */
  double time_unit;
  /**
   * Mean squared log error on the validation set.
   */
  double validation_msle;
  /**
   * Number of training cascades that had not reached the horizon. The live model learns from
   * their observed part, and the other models exclude them.
   */
  size_t too_recent;
} cascadence_model_info;

/**
 * The forecast for one cascade.
 */
typedef struct cascadence_prediction {
  /**
   * Number of reshares observed in the window.
   */
  uint64_t observed;
  /**
   * Predicted number of further reshares before the horizon. This field, `low` and `high` are
   * NaN if the model does not support the cascade's age.
   */
  double increment;
  /**
   * Lower end of the 80% interval.
   */
  double low;
  /**
   * Upper end of the 80% interval.
   */
  double high;
} cascadence_prediction;

/**
 * The evaluation scores of a model.
 */
typedef struct cascadence_evaluation {
  /**
   * Mean squared error in log2(1 + increment).
   */
  double msle;
  /**
   * Median squared error in log2(1 + increment).
   */
  double median_sle;
  /**
   * Fraction of the actual increments that are inside their interval.
   */
  double coverage;
  /**
   * The MSLE of the `size` baseline.
   */
  double size_msle;
  /**
   * The MSLE of the `features-linear` baseline.
   */
  double linear_msle;
  /**
   * Number of cascades scored.
   */
  size_t cascades;
  /**
   * Number of cascades excluded because the data ends before their horizon.
   */
  size_t too_recent;
} cascadence_evaluation;

/**
 * Options of a monitor.
 */
typedef struct cascadence_monitor_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * The interval between refreshes, in the unit of the model's ages; 0 for 1/288 of its horizon.
   */
  double every;
  /**
   * If not 0, a refresh has only the `top` highest-ranked forecasts. Alerts cover every cascade.
   */
  size_t top;
  /**
   * The order of the forecasts: "size", "growth", or "reach" for the probability of the first size in
   * `reach`. Null for "growth".
   */
  const char *rank_by;
  /**
   * The sizes to raise alerts for. For each N, the column `reach_N` has the probability of reaching it.
   */
  const double *reach;
  /**
   * Length of `reach`.
   */
  size_t reach_count;
  /**
   * An alert is raised when the probability of reaching a size is at least this.
   */
  double alert_probability;
  /**
   * Quantile levels. For each Q, the column `quantile_Q` has that quantile of the increment.
   */
  const double *quantiles;
  /**
   * Length of `quantiles`.
   */
  size_t quantile_count;
  /**
   * Nonzero to add the contribution of each feature group to a refresh's forecasts.
   */
  cascadence_bool explain;
  /**
   * Names of the columns that `cascadence_monitor_push_arrow` copies to the cascades' forecasts.
   */
  const char *const *keep;
  /**
   * Number of names in `keep`.
   */
  size_t keep_count;
  /**
   * Id of a placeholder user, whose children remain unconnected, or null.
   */
  const char *virtual_root;
} cascadence_monitor_options;

/**
 * `CASCADENCE_FROBENIUS` or `CASCADENCE_KULLBACK_LEIBLER`.
 */
typedef int64_t cascadence_nmf_loss;

/**
 * Options of NMF. The objective is the sum of the losses, plus l1 * sum(x) + l2 * sum(x^2) / 2 for
 * each factor.
 */
typedef struct cascadence_nmf_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Maximum number of iterations.
   */
  size_t max_iterations;
  /**
   * Stop when ten iterations lower the square root of the objective by less than this fraction.
   */
  double tolerance;
  /**
   * Stop at this relative error, under the Frobenius loss.
   */
  double target_error;
  /**
   * The loss between an entry and its estimate.
   */
  cascadence_nmf_loss loss;
  /**
   * L1 penalty on W.
   */
  double l1_w;
  /**
   * L1 penalty on H.
   */
  double l1_h;
  /**
   * L2 penalty on W.
   */
  double l2_w;
  /**
   * L2 penalty on H.
   */
  double l2_h;
} cascadence_nmf_options;

/**
 * A view of a compressed sparse matrix. The major axis is the rows (CSR) or the columns (CSC). Row
 * or column i holds the entries from `starts[i]` to `starts[i + 1]`, in any order and without
 * duplicates.
 */
typedef struct cascadence_sparse {
  /**
   * Number of rows.
   */
  size_t rows;
  /**
   * Number of columns.
   */
  size_t cols;
  /**
   * Nonzero for CSR, and 0 for CSC.
   */
  cascadence_bool by_rows;
  /**
   * Entry offsets. The length is that of the major axis plus 1.
   */
  const void *starts;
  /**
   * The minor-axis index of each of the `count` entries.
   */
  const void *indices;
  /**
   * The value of each entry.
   */
  const void *values;
  /**
   * Number of stored entries.
   */
  size_t count;
  /**
   * Size in bytes of the signed or unsigned integers in `starts` and `indices`: 4 or 8.
   */
  size_t index_bytes;
  /**
   * Index base of `starts` and `indices`: 0 or 1.
   */
  size_t base;
  /**
   * `CASCADENCE_F64` or `CASCADENCE_F32`.
   */
  int64_t element;
} cascadence_sparse;

/**
 * The input of a factorisation. Set exactly one of `dense` and `sparse`, and zero the unused
 * fields.
 */
typedef struct cascadence_nmf_input {
  /**
   * A dense input matrix, or null.
   */
  const struct cascadence_matrix *dense;
  /**
   * A sparse input matrix, or null.
   */
  const struct cascadence_sparse *sparse;
  /**
   * Optional mask with the shape of `dense`. An entry is missing where the mask is 0.
   */
  const struct cascadence_matrix *mask;
  /**
   * Nonzero to treat the entries that `sparse` does not store as missing instead of 0.
   */
  cascadence_bool unstored_are_missing;
  /**
   * Initial value of W, or null. Requires `start_h`.
   */
  const struct cascadence_matrix *start_w;
  /**
   * Initial value of H, or null. Requires `start_w`.
   */
  const struct cascadence_matrix *start_h;
} cascadence_nmf_input;

/**
 * The result of a factorisation.
 */
typedef struct cascadence_nmf_summary {
  /**
   * Relative error in the Frobenius norm, over the entries that are not missing.
   */
  double error;
  /**
   * The loss plus the penalties.
   */
  double objective;
  /**
   * Number of iterations run.
   */
  size_t iterations;
  /**
   * Zero if the fit stopped at `max_iterations`.
   */
  cascadence_bool converged;
} cascadence_nmf_summary;

/**
 * Options of Adam.
 */
typedef struct cascadence_adam_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * The step size.
   */
  double learning_rate;
  /**
   * Decay rate of the first-moment estimate.
   */
  double beta1;
  /**
   * Decay rate of the second-moment estimate.
   */
  double beta2;
  /**
   * Constant that keeps the denominator positive.
   */
  double epsilon;
  /**
   * Decoupled weight decay.
   */
  double weight_decay;
} cascadence_adam_options;

/**
 * `CASCADENCE_RELU`, `CASCADENCE_TANH` or `CASCADENCE_SIGMOID`.
 */
typedef int64_t cascadence_activation;

/**
 * Options of a stream clusterer.
 */
typedef struct cascadence_stream_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Exponential or Gaussian kernels; null to adapt them to the stream's time scale.
   */
  const struct cascadence_kernel *kernel;
  /**
   * Exponent applied to the cluster intensities.
   */
  double r;
  /**
   * Per-word concentration of a symmetric Dirichlet prior; 0 to learn the prior.
   */
  double theta0;
  /**
   * Vocabulary size for the `theta0` prior; 0 if unknown.
   */
  size_t vocabulary;
  /**
   * The rate of new clusters; 0 to learn it.
   */
  double lambda0;
  /**
   * Number of particles.
   */
  size_t particles;
  /**
   * Nonzero to let clusters excite each other.
   */
  cascadence_bool multivariate;
  /**
   * Zero to keep the kernel weights at their initial values.
   */
  cascadence_bool learn_weights;
  /**
   * Maximum number of live clusters. Beyond it, those with the lowest intensity are retired.
   */
  size_t max_clusters;
  /**
   * Random seed. The same seed gives the same clusters.
   */
  uint64_t seed;
  /**
   * Topic granularity, from 0.1 for broad themes to 10 for single stories.
   */
  double granularity;
  /**
   * Whitespace-separated words to ignore in addition to function words, or null.
   */
  const char *stop_words;
} cascadence_stream_options;

/**
 * Options of `cascadence_find_links` and `cascadence_stream_links`.
 */
typedef struct cascadence_link_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Expected fraction of false links among those that are listed.
   */
  double false_discovery_rate;
  /**
   * Unit of the times in seconds, for the topics' daily profiles; 0 to infer it.
   */
  double time_unit;
} cascadence_link_options;

/**
 * `CASCADENCE_PSEUDO_INVERSE`, `CASCADENCE_NON_NEGATIVE` or `CASCADENCE_COUNTS`.
 */
typedef int64_t cascadence_projection;

/**
 * Options of `cascadence_topics_fit`.
 */
typedef struct cascadence_topic_options {
  /**
   * Size of this struct in bytes, set by its init function.
   */
  size_t struct_size;
  /**
   * Maximum number of topics.
   */
  size_t topics;
  /**
   * Number of steps in a walk.
   */
  size_t steps;
  /**
   * Number of walks from each node.
   */
  size_t walks;
  /**
   * The projection from walk counts to an embedding.
   */
  cascadence_projection projection;
  /**
   * Seed of the walks.
   */
  uint64_t seed;
} cascadence_topic_options;

/**
 * Times are absolute if at least half of the cascades start at a unix timestamp, or with a row after
 * time 0 that has no parent. Otherwise they are relative.
 */
#define CASCADENCE_DETECT 0

/**
 * Times are relative to the start of each cascade.
 */
#define CASCADENCE_RELATIVE 1

/**
 * All times have the same origin.
 */
#define CASCADENCE_ABSOLUTE 2

/**
 * The baseline is constant.
 */
#define CASCADENCE_CONSTANT 1

/**
 * The baseline varies with the time of day.
 */
#define CASCADENCE_DAILY 2

/**
 * The baseline varies with the day of the week, and with the time of day if that lowers the BIC.
 */
#define CASCADENCE_WEEKLY 3

/**
 * The baseline is piecewise constant, with change points that the fit selects.
 */
#define CASCADENCE_LEVELS 4

/**
 * The baseline drifts: its logarithm is a mean-reverting random process.
 */
#define CASCADENCE_LATENT 5

/**
 * The Gutenberg-Richter law P(M >= m) = 10^(-slope * (m - min)), for magnitudes.
 */
#define CASCADENCE_GUTENBERG_RICHTER 1

/**
 * The Pareto distribution P(M >= m) = (m / min)^-slope, for marks such as follower counts.
 */
#define CASCADENCE_PARETO 2

/**
 * The uniform distribution over a list of marks.
 */
#define CASCADENCE_EMPIRICAL 3

/**
 * The loss (a - p)^2 / 2, for an entry a and its estimate p.
 */
#define CASCADENCE_FROBENIUS 0

/**
 * The loss a ln(a / p) - a + p, for a count a and its estimate p.
 */
#define CASCADENCE_KULLBACK_LEIBLER 1

/**
 * The activation max(0, a).
 */
#define CASCADENCE_RELU 0

/**
 * The activation tanh(a).
 */
#define CASCADENCE_TANH 1

/**
 * The activation 1 / (1 + exp(-a)).
 */
#define CASCADENCE_SIGMOID 2

/**
 * Success.
 */
#define CASCADENCE_OK 0

/**
 * An argument is null, out of range, of the wrong shape or not finite.
 */
#define CASCADENCE_INVALID 1

/**
 * A line of an input file cannot be parsed.
 */
#define CASCADENCE_PARSE 2

/**
 * The operating system failed a read or a write.
 */
#define CASCADENCE_IO 3

/**
 * A saved file is corrupt, of another kind, or from a newer release.
 */
#define CASCADENCE_FORMAT 4

/**
 * A size exceeds a limit, or its memory cannot be allocated.
 */
#define CASCADENCE_LIMIT 5

/**
 * A computation diverged or overflowed.
 */
#define CASCADENCE_NUMERICAL 6

/**
 * The progress callback requested cancellation.
 */
#define CASCADENCE_CANCELLED 7

/**
 * A bug in the library. Free the handles that the call was modifying.
 */
#define CASCADENCE_PANIC 8

/**
 * Embed by the pseudo-inverse, as published.
 */
#define CASCADENCE_PSEUDO_INVERSE 0

/**
 * Embed by non-negative least squares.
 */
#define CASCADENCE_NON_NEGATIVE 1

/**
 * Embed by the raw walk counts.
 */
#define CASCADENCE_COUNTS 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Returns the ABI version of the loaded library.
 * Never fails. Threads: shared.
 */
uint32_t cascadence_abi_version(void);

/**
 * Returns the release version of the library, such as "0.1.0", in static storage.
 * Never fails. Threads: shared.
 */
const char *cascadence_version(void);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_block_options_init(struct cascadence_block_options *options, size_t size);

/**
 * Frees a `cascadence_block`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_block_free(struct cascadence_block *_block);

/**
 * Fits a block model to `count` records. For each record, `fields` has one string per entity type,
 * followed by one string of outcomes. Each string is a space-separated list of names.
 * Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_fit(const struct cascadence_entity_type *types,
                                       size_t type_count,
                                       const char *const *fields,
                                       size_t count,
                                       const struct cascadence_block_options *options,
                                       const struct cascadence_exec *exec,
                                       struct cascadence_block **out,
                                       struct cascadence_error **error);

/**
 * Like `cascadence_block_fit`, for an Arrow table that has a column with the name of each type, and the
 * column `outcome`. A cell is one name, space-separated names, or a list of names.
 * Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_fit_arrow(const struct cascadence_entity_type *types,
                                             size_t type_count,
                                             const struct ArrowSchema *schema,
                                             const struct ArrowArray *array,
                                             const struct cascadence_column_options *column_options,
                                             const struct cascadence_block_options *options,
                                             const struct cascadence_exec *exec,
                                             struct cascadence_block **out,
                                             struct cascadence_error **error);

/**
 * Predicts the outcome of one record, given in `fields` as one string per entity type. Creates a
 * table with the columns `outcome` (text) and `probability`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_predict(const struct cascadence_block *block,
                                           const char *const *fields,
                                           size_t type_count,
                                           struct cascadence_table **out,
                                           struct cascadence_error **error);

/**
 * Writes the accuracy and the AUC on `count` records, in the layout that `cascadence_block_fit`
 * takes. Either output may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_evaluate(const struct cascadence_block *block,
                                            size_t type_count,
                                            const char *const *fields,
                                            size_t count,
                                            double *accuracy,
                                            double *auc,
                                            struct cascadence_error **error);

/**
 * Like `cascadence_block_evaluate`, for an Arrow table with the columns that `cascadence_block_fit_arrow`
 * takes.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_evaluate_arrow(const struct cascadence_block *block,
                                                  const struct ArrowSchema *schema,
                                                  const struct ArrowArray *array,
                                                  const struct cascadence_column_options *column_options,
                                                  double *accuracy,
                                                  double *auc,
                                                  struct cascadence_error **error);

/**
 * Creates a table of the group memberships for the zero-based entity type `kind`, with the
 * columns `entity` (text), `group` and `share` (the membership weight).
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_memberships(const struct cascadence_block *block,
                                               size_t kind,
                                               struct cascadence_table **out,
                                               struct cascadence_error **error);

/**
 * Creates a table whose text column `name` lists the entity types.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_types(const struct cascadence_block *model,
                                         struct cascadence_table **out,
                                         struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_column_options_init(struct cascadence_column_options *options, size_t size);

/**
 * Finds the column for a `role`, such as "time", among `count` column `names`. Writes its zero-based
 * index to `index`, or `count` if there is none. The functions that take an Arrow table do this
 * themselves, and also prefer columns such as `full_text` in the rows where they are not empty.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_find_column(const char *role,
                                         const char *const *names,
                                         size_t count,
                                         size_t *index,
                                         struct cascadence_error **error);

/**
 * Reads the only column of an Arrow table as ids, none of which may be missing. Creates a table whose
 * text column `name` has the distinct ids, in the order that dimensions are numbered. Writes each
 * row's index in that table to `codes`, which has one element per row.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_ids_from_arrow(const struct ArrowSchema *schema,
                                            const struct ArrowArray *array,
                                            uint32_t *codes,
                                            struct cascadence_table **out,
                                            struct cascadence_error **error);

/**
 * Reads the only column of an Arrow table as times, and writes them to `times`, which has one element
 * per row. Dates become unix seconds and durations become seconds, and then `time_unit` is set to 1.
 * Numbers are unchanged, and then it is set to 0. `time_unit` may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_times_from_arrow(const struct ArrowSchema *schema,
                                              const struct ArrowArray *array,
                                              double *times,
                                              double *time_unit,
                                              struct cascadence_error **error);

/**
 * Trains each of the `model_count` named `models` on `train`, with early stopping on `validation`,
 * and scores it on `test` from the age `window` to `horizon`. A `model_count` of 0 selects every
 * model. Each model is trained with `seeds` consecutive seeds, starting at the seed in `options`,
 * whose `model` field is ignored. The output tables `scores`, `counts` and `sizes` may each be
 * null.
 *
 * `scores` has a row for each model: the text column `model`; `msle`, `msle_change`, `median_sle`
 * and `median_sle_change`, each with the bounds of its 95% paired bootstrap interval, such as
 * `msle_low` and `msle_high`; the `seconds` of one training run; `refit`, which is 1 if the model
 * also trains on `validation`; and the text column `failure`, which is empty unless training
 * failed and the scores are NaN. Changes are relative to the first model.
 *
 * `counts` has one row: the number of scored test `cascades`, of those `too_recent` to score, and
 * of those `too_early`, which started before the latest cascade of the other sets. `sizes` has a
 * row for each finished cascade: its `set` (text) and its `size` in reshares at the horizon.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_compare(const struct cascadence_dataset *train,
                                           const struct cascadence_dataset *validation,
                                           const struct cascadence_dataset *test,
                                           double window,
                                           double horizon,
                                           const char *const *models,
                                           size_t model_count,
                                           size_t seeds,
                                           const struct cascadence_train_options *options,
                                           const struct cascadence_exec *exec,
                                           struct cascadence_table **scores,
                                           struct cascadence_table **counts,
                                           struct cascadence_table **sizes,
                                           struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_data_options_init(struct cascadence_data_options *options, size_t size);

/**
 * Frees a `cascadence_dataset`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_dataset_free(struct cascadence_dataset *_dataset);

/**
 * Reads a file of DeepHawkes lines, of events or of count snapshots, or a directory of such files. `skipped`
 * receives the number of invalid lines that were skipped, and may be null.
 * Errors: INVALID, PARSE, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_read(const char *path,
                                          const struct cascadence_data_options *options,
                                          uint64_t *skipped,
                                          struct cascadence_dataset **out,
                                          struct cascadence_error **error);

/**
 * Like `cascadence_dataset_read`, for `path_count` files or directories that form one table.
 * Errors: INVALID, PARSE, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_read_files(const char *const *paths,
                                                size_t path_count,
                                                const struct cascadence_data_options *options,
                                                uint64_t *skipped,
                                                struct cascadence_dataset **out,
                                                struct cascadence_error **error);

/**
 * Creates a data set from an Arrow table with the columns `cascade` and `time`, the optional columns
 * `user`, `parent`, `count`, `start` and `end`, and any covariates. The result is the same as that of
 * `cascadence_dataset_read` for a file with the same contents. `skipped` receives the number of invalid
 * rows that were skipped, and may be null.
 * Errors: INVALID, PARSE, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_from_arrow(const struct ArrowSchema *schema,
                                                const struct ArrowArray *array,
                                                const struct cascadence_data_options *options,
                                                uint64_t *skipped,
                                                struct cascadence_dataset **out,
                                                struct cascadence_error **error);

/**
 * Creates a data set from `count` events in any order. Ids are read as in a file: a user or a parent is
 * missing if it is null, empty or a marker such as "NA", and "12.0" is the id "12". A missing parent
 * indicates the root's own post. `users` and `parents` may be null if they are unknown. `final_sizes` may
 * be null. Otherwise it has, for each event, the size of its cascade at the horizon, or `UINT64_MAX` if
 * that is unknown.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_from_events(const char *const *cascades,
                                                 const char *const *users,
                                                 const char *const *parents,
                                                 const double *times,
                                                 const uint64_t *final_sizes,
                                                 size_t count,
                                                 const struct cascadence_data_options *options,
                                                 struct cascadence_dataset **out,
                                                 struct cascadence_error **error);

/**
 * Adds the covariate `name` to a data set, from an Arrow table with the columns `cascade` and `value`.
 * Each value describes its entire cascade, unless the table has the column `time`. In that case it
 * describes the event with that time, and with that `user` if events have users.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_dataset_add_covariate_arrow(struct cascadence_dataset *dataset,
                                                         const char *name,
                                                         const struct ArrowSchema *schema,
                                                         const struct ArrowArray *array,
                                                         struct cascadence_error **error);

/**
 * Adds the covariate `name` to a data set, from `count` strings: numbers, categories or text. A value is
 * missing if it is null, empty or a marker such as "NA". If `times` is null, each value describes its
 * entire cascade. Otherwise it describes the event with that time and user. `users` may be null, as in
 * `cascadence_dataset_from_events`.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_dataset_add_covariate(struct cascadence_dataset *dataset,
                                                   const char *name,
                                                   const char *const *cascades,
                                                   const char *const *values,
                                                   const char *const *users,
                                                   const double *times,
                                                   size_t count,
                                                   struct cascadence_error **error);

/**
 * Creates a data set of `cascades` simulated cascades among `users` users. Each is observed for one day,
 * and times are in seconds.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_simulate(size_t cascades,
                                              size_t users,
                                              uint64_t seed,
                                              struct cascadence_dataset **out,
                                              struct cascadence_error **error);

/**
 * Returns the number of cascades, or 0 if `dataset` is null.
 * Never fails. Threads: shared.
 */
size_t cascadence_dataset_count(const struct cascadence_dataset *dataset);

/**
 * Writes the counts of the posts that were missing from the input of `dataset`. They are 0 for a data set
 * that was simulated, selected from another or loaded from a saved file.
 * Errors: INVALID, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_thread_gaps(const struct cascadence_dataset *dataset,
                                                 struct cascadence_thread_gaps *out,
                                                 struct cascadence_error **error);

/**
 * Creates a data set of the cascades at `count` zero-based `indices`. Its observation ends at the same
 * time as that of `dataset`, so the forecast of each cascade is unchanged.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_select(const struct cascadence_dataset *dataset,
                                            const size_t *indices,
                                            size_t count,
                                            struct cascadence_dataset **out,
                                            struct cascadence_error **error);

/**
 * Creates a table whose text column `id` has the cascades' ids, in the order of predictions.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_ids(const struct cascadence_dataset *dataset,
                                         struct cascadence_table **out,
                                         struct cascadence_error **error);

/**
 * Initialises `exec` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_exec_init(struct cascadence_exec *exec, size_t size);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_growth_options_init(struct cascadence_growth_options *options, size_t size);

/**
 * Forecasts the cascades of `dataset`. Creates a table with a row for each cascade and horizon,
 * and the columns `id` (text), `age`, `horizon`, `observed`, `increment`, `mean`, `low`, `high`,
 * those that `options` adds, and `status` (text). The status is "ok" or "extrapolated", or else the
 * reason that the forecast is NaN: "expired", "not started", "too young", "too old", "no root",
 * "no snapshot" or "unsupported horizon".
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_forecast(const struct cascadence_model *model,
                                            const struct cascadence_dataset *dataset,
                                            const struct cascadence_growth_options *options,
                                            const struct cascadence_exec *exec,
                                            struct cascadence_table **out,
                                            struct cascadence_error **error);

/**
 * Creates a table whose text column `name` lists the covariates that `model` requires.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_covariates(const struct cascadence_model *model,
                                              struct cascadence_table **out,
                                              struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_backtest_options_init(struct cascadence_backtest_options *options, size_t size);

/**
 * Scores forecasts from any age to any horizon, on the cascades of `dataset` whose growth is
 * known. The output tables `scores`, `calibration` and `outcomes` may each be null.
 *
 * `scores` has one row: `msle`, `median_sle`, `bias`, `coverage`, `crps`, `mean_ratio`,
 * `rank_correlation`, `rank_correlation_by_size`, `top`, `top_precision`, `top_precision_by_size`,
 * `cascades` and `too_recent`. `calibration` has each quantile's `level` and, in `share`, the
 * fraction of actual values below that quantile. `outcomes` has each cascade's forecast and its
 * `actual` increment. For a model without a predictive distribution, the scores that need one are
 * NaN and `calibration` has no rows.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_backtest(const struct cascadence_model *model,
                                            const struct cascadence_dataset *dataset,
                                            const struct cascadence_backtest_options *options,
                                            const struct cascadence_exec *exec,
                                            struct cascadence_table **scores,
                                            struct cascadence_table **calibration,
                                            struct cascadence_table **outcomes,
                                            struct cascadence_error **error);

/**
 * Scores forecasts like `cascadence_model_backtest`, for the cascades that were published in each period of the
 * length `period`. Creates a table with the columns `start`, `cascades`, `msle`, `bias`, `coverage` and
 * `adjusted_coverage`.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_backtest_periods(const struct cascadence_model *model,
                                                    const struct cascadence_dataset *dataset,
                                                    double period,
                                                    const struct cascadence_backtest_options *options,
                                                    const struct cascadence_exec *exec,
                                                    struct cascadence_table **out,
                                                    struct cascadence_error **error);

/**
 * Frees a `cascadence_hawkes`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_hawkes_free(struct cascadence_hawkes *_hawkes);

/**
 * Creates a process from a copy of `parameters`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_new(const struct cascadence_hawkes_parameters *parameters,
                                        struct cascadence_hawkes **out,
                                        struct cascadence_error **error);

/**
 * Writes the `parameters`, whose pointers are valid as long as `hawkes` is, and the
 * `branching_ratio`, which is the spectral radius of the influence matrix. Either output may be
 * null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_describe(const struct cascadence_hawkes *hawkes,
                                             struct cascadence_hawkes_parameters *parameters,
                                             double *branching_ratio,
                                             struct cascadence_error **error);

/**
 * Writes the D * D influence matrix to the `count` elements of `influence`. The element at
 * `target * D + source` is the mean number of direct offspring in the target of one event in the
 * source.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_influence(const struct cascadence_hawkes *hawkes,
                                              double *influence,
                                              size_t count,
                                              struct cascadence_error **error);

/**
 * Creates a table of the multiplicative factors of the baseline of the zero-based `dimension`. It
 * has no rows if the baseline is constant. The baseline at a time is its mean rate times the
 * factor in effect for each part. The text column `part` is "daily", "weekly" or "levels". `from`
 * is the start of each `factor`: in hours from local midnight, in days from Monday midnight, or as a
 * time.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_profile(const struct cascadence_hawkes *hawkes,
                                            size_t dimension,
                                            struct cascadence_table **out,
                                            struct cascadence_error **error);

/**
 * Creates a table with one row that describes the baseline: the `period` of the "daily" factors,
 * the text column `time_zone`, and the `latent_deviation` and `latent_time_scale` of the log
 * baseline, which are NaN unless it drifts. `gaps`, which may be null, receives a table with the
 * `start` and the `end` of each gap in the observation of the fitted events.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_baseline(const struct cascadence_hawkes *hawkes,
                                             struct cascadence_table **gaps,
                                             struct cascadence_table **out,
                                             struct cascadence_error **error);

/**
 * Returns nonzero if `hawkes` comes from a fit that did not converge, and so cannot be saved.
 * Returns 0 if `hawkes` is null.
 * Never fails. Threads: shared.
 */
cascadence_bool cascadence_hawkes_is_unfinished(const struct cascadence_hawkes *hawkes);

/**
 * Creates a copy of `hawkes` with the flag of `cascadence_hawkes_is_unfinished` set to
 * `is_unfinished`, so that a host can preserve the flag across serialisation.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_with_unfinished(const struct cascadence_hawkes *hawkes,
                                                    cascadence_bool is_unfinished,
                                                    struct cascadence_hawkes **out,
                                                    struct cascadence_error **error);

/**
 * Creates a table whose text column `name` lists the dimensions. It has no rows if they are
 * unnamed.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_names(const struct cascadence_hawkes *hawkes,
                                          struct cascadence_table **out,
                                          struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_watch_options_init(struct cascadence_watch_options *options, size_t size);

/**
 * Reads the events of an Arrow table with the column `time` and the optional columns `dimension`, `mark`
 * and `sequence`, and sorts them by time. Creates a table with those of the four columns that the input
 * has, in which dimensions and sequences are zero-based codes.
 *
 * `dimension_names` receives a table whose text column `name` has the name of each dimension.
 * `time_unit` is set to 1 if the times were dates or durations, which are converted to seconds, and
 * otherwise to 0. Both may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_events_from_arrow(const struct ArrowSchema *schema,
                                               const struct ArrowArray *array,
                                               const struct cascadence_column_options *column_options,
                                               struct cascadence_table **dimension_names,
                                               double *time_unit,
                                               struct cascadence_table **out,
                                               struct cascadence_error **error);

/**
 * Like `cascadence_events_from_arrow`, with the further output `window`, which may be null. It
 * receives a table with one row. `empty_sequences` is the number of sequences that a row without a
 * time declares. `start` and `end` are the first and the last time of a table with the column
 * `count`, and are otherwise infinite.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_events_with_window_from_arrow(const struct ArrowSchema *schema,
                                                           const struct ArrowArray *array,
                                                           const struct cascadence_column_options *column_options,
                                                           struct cascadence_table **dimension_names,
                                                           double *time_unit,
                                                           struct cascadence_table **window,
                                                           struct cascadence_table **out,
                                                           struct cascadence_error **error);

/**
 * Frees a `cascadence_filter`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_filter_free(struct cascadence_filter *_filter);

/**
 * Creates a filter with a copy of the point estimates of `hawkes`, and no history.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_filter_new(const struct cascadence_hawkes *hawkes,
                                        struct cascadence_filter **out,
                                        struct cascadence_error **error);

/**
 * Creates a copy of the process of `filter`, without posterior samples.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_filter_process(const struct cascadence_filter *filter,
                                            struct cascadence_hawkes **out,
                                            struct cascadence_error **error);

/**
 * Adds an event in the zero-based `dimension`, in constant time. `time` must not be before the
 * filter's time. `mark` is NaN for an unmarked event. `step` may be null. After an error the filter
 * is unchanged.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_filter_push(struct cascadence_filter *filter,
                                         double time,
                                         size_t dimension,
                                         double mark,
                                         struct cascadence_filter_step *step,
                                         struct cascadence_error **error);

/**
 * Records that no event has occurred up to `time`.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_filter_advance(struct cascadence_filter *filter,
                                            double time,
                                            struct cascadence_error **error);

/**
 * Creates a table with a row for each dimension: its `intensity` and `baseline` just after the
 * filter's time, and the `probability` that the next event is in it. The columns `time`,
 * `wait_median`, `wait_low` and `wait_high` are equal in all rows: the filter's time, and the wait
 * until the next event in any dimension, with a prediction interval of the coverage `level`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_filter_predict(const struct cascadence_filter *filter,
                                            double level,
                                            struct cascadence_table **out,
                                            struct cascadence_error **error);

/**
 * Writes the `probability` of at least one event within `horizon` after the filter's time.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_filter_event_probability(const struct cascadence_filter *filter,
                                                      double horizon,
                                                      double *probability,
                                                      struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_fit_options_init(struct cascadence_fit_options *options, size_t size);

/**
 * Fits a Hawkes process to `events` by maximum likelihood. `watch` gives the sequences and the
 * time resolution; null means one sequence. The process cannot be saved unless the fit converged.
 * The output tables `summary` and `estimates` may each be null.
 *
 * `summary` has one row, with the summary columns of `cascadence_hawkes_goodness`, and
 * `converged`, `excitation_found`, `branching_ratio`, `parameters`, `aic`, `bic`,
 * `power_law_share`, `cascade_share`, `sequences`, `start`, `end`, `time_unit` (NaN if unknown)
 * and the text column `baseline_shape`.
 *
 * `estimates` has a row for the branching ratio, each parameter and the tail slope of the marks,
 * with the columns `name`, `value`, `standard_error`, `low`, `high` and `standing` ("free",
 * "fixed" or "at-bound").
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_fit(const struct cascadence_events *events,
                                        const struct cascadence_watch_options *watch,
                                        const struct cascadence_fit_options *options,
                                        const struct cascadence_exec *exec,
                                        struct cascadence_table **summary,
                                        struct cascadence_table **estimates,
                                        struct cascadence_hawkes **out,
                                        struct cascadence_error **error);

/**
 * Like `cascadence_hawkes_fit`, with the further output table `candidates`, which may be null. It
 * has a row for each model that was compared, starting with the selected one. Its columns are
 * `gaps`, `branching_ratio`, `log_likelihood`, `parameters`, `bic`, `score`, and the text columns
 * `kernel` and `baseline`.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_select(const struct cascadence_events *events,
                                           const struct cascadence_watch_options *watch,
                                           const struct cascadence_fit_options *options,
                                           const struct cascadence_exec *exec,
                                           struct cascadence_table **summary,
                                           struct cascadence_table **estimates,
                                           struct cascadence_table **candidates,
                                           struct cascadence_hawkes **out,
                                           struct cascadence_error **error);

/**
 * Simulates a process from `start` to `start + span`. `start` affects a time-varying baseline.
 * Creates a table with the columns `time` and `dimension`, and `mark` if the process has a mark
 * distribution.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_simulate(const struct cascadence_hawkes *hawkes,
                                             double start,
                                             double span,
                                             uint64_t seed,
                                             struct cascadence_table **out,
                                             struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_forecast_options_init(struct cascadence_forecast_options *options, size_t size);

/**
 * Forecasts the event count in the duration `span` after `history`, in the unit of its times.
 * Creates a table with a row for each dimension and the columns `mean`, `low`, `high` and
 * `median`. `span` may be infinite if the baseline is 0.
 * Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_forecast(const struct cascadence_hawkes *hawkes,
                                             const struct cascadence_events *history,
                                             double span,
                                             const struct cascadence_forecast_options *options,
                                             const struct cascadence_exec *exec,
                                             struct cascadence_table **out,
                                             struct cascadence_error **error);

/**
 * Writes each dimension's rate at `time` to `intensity`, and its integral from the start of the
 * window to `compensator`. Each output has `dimensions` elements or is null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_intensity(const struct cascadence_hawkes *hawkes,
                                              const struct cascadence_events *events,
                                              double time,
                                              double *intensity,
                                              double *compensator,
                                              size_t dimensions,
                                              struct cascadence_error **error);

/**
 * Writes the log-likelihood of `events` to `value`. `watch` gives the sequences and the time
 * resolution; null means one sequence of exact times. If `gradient` is not null, its `count`
 * elements receive the derivatives with respect to the D baselines, the D * D * L weights, the
 * kernel shape (L decays; c and p; none for Gaussians) and the mark effect.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_log_likelihood(const struct cascadence_hawkes *hawkes,
                                                   const struct cascadence_events *events,
                                                   const struct cascadence_watch_options *watch,
                                                   double *value,
                                                   double *gradient,
                                                   size_t count,
                                                   struct cascadence_error **error);

/**
 * Runs the time-rescaling goodness-of-fit test of a process on `events`. `watch` gives the
 * sequences and the time resolution; null means one sequence. The output tables `summary` and
 * `residuals` may each be null.
 *
 * `summary` has one row, with the columns `events`, `resolution` (0 for exact times),
 * `log_likelihood`, and the Kolmogorov-Smirnov `ks_statistic` and `ks_p_value`.
 *
 * `residuals` has a row for each scored event, with the columns `event` (its zero-based index),
 * `intensity`, `baseline` (the baseline's part of the intensity), `background` (the probability
 * that no event triggered it) and `residual` (unit exponential under the true model).
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_goodness(const struct cascadence_hawkes *hawkes,
                                             const struct cascadence_events *events,
                                             const struct cascadence_watch_options *watch,
                                             struct cascadence_table **summary,
                                             struct cascadence_table **residuals,
                                             struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_mark_options_init(struct cascadence_mark_options *options, size_t size);

/**
 * Creates a copy of `hawkes` with the mark settings in `options`. The copy forecasts from its
 * point estimates, without posterior samples.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_with_marks(const struct cascadence_hawkes *hawkes,
                                               const struct cascadence_mark_options *options,
                                               struct cascadence_hawkes **out,
                                               struct cascadence_error **error);

/**
 * Creates a one-row table of the mark settings: the text column `law` ("unknown",
 * "gutenberg-richter", "pareto" or "empirical"), and `min`, `slope`, `step`, `reference`,
 * `power_floor`, `ceiling` and `threshold`, as defined in `cascadence_mark_options`. Columns that
 * do not apply are NaN.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_marks(const struct cascadence_hawkes *hawkes,
                                          struct cascadence_table **out,
                                          struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_houston_options_init(struct cascadence_houston_options *options, size_t size);

/**
 * Frees a `cascadence_houston`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_houston_free(struct cascadence_houston *_houston);

/**
 * Creates an empty Houston model.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_houston_new(const struct cascadence_houston_options *options,
                                         struct cascadence_houston **out,
                                         struct cascadence_error **error);

/**
 * Assigns a raw-text post to a topic, and writes the topic id to `cluster`, which may be null.
 * `time` must not decrease between calls.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_houston_push(struct cascadence_houston *houston,
                                          double time,
                                          const char *document,
                                          const char *user,
                                          const char *cascade,
                                          uint64_t *cluster,
                                          struct cascadence_error **error);

/**
 * Creates a table with the column `cluster`: the topic of every post so far, after all merges.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_houston_assignments(const struct cascadence_houston *houston,
                                                 struct cascadence_table **out,
                                                 struct cascadence_error **error);

/**
 * Creates a table with the columns `cluster` and `words` (text), which has the top `word_count`
 * words of each topic.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_houston_topics(const struct cascadence_houston *houston,
                                            size_t word_count,
                                            struct cascadence_table **out,
                                            struct cascadence_error **error);

/**
 * Creates a table of the significant edges of every topic's network, with the columns `cluster`,
 * `source` (text), `target` (text), `rate` and `q_value`, which is NaN with `all_edges`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_houston_edges(const struct cascadence_houston *houston,
                                           struct cascadence_table **out,
                                           struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_interrate_options_init(struct cascadence_interrate_options *options, size_t size);

/**
 * Frees a `cascadence_interrate`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_interrate_free(struct cascadence_interrate *_interrate);

/**
 * Fits a profile to every ordered pair of entities among `count` exposures.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_fit(const struct cascadence_exposure *exposures,
                                           size_t count,
                                           const struct cascadence_interrate_options *options,
                                           const struct cascadence_exec *exec,
                                           struct cascadence_interrate **out,
                                           struct cascadence_error **error);

/**
 * Like `cascadence_interrate_fit`, for an Arrow table with the columns `sequence`, `entity`, `time` and
 * `acted`.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_fit_arrow(const struct ArrowSchema *schema,
                                                 const struct ArrowArray *array,
                                                 const struct cascadence_column_options *column_options,
                                                 const struct cascadence_interrate_options *options,
                                                 const struct cascadence_exec *exec,
                                                 struct cascadence_interrate **out,
                                                 struct cascadence_error **error);

/**
 * Writes the probability of acting on `entity` given an exposure to `earlier`, `gap` steps before.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_probability(const struct cascadence_interrate *interrate,
                                                   const char *entity,
                                                   const char *earlier,
                                                   size_t gap,
                                                   double *probability,
                                                   struct cascadence_error **error);

/**
 * Creates a table of the profiles, with the columns `entity` (text), `earlier` (text), `gap`,
 * `probability`, `level` (the probability without interaction), `low` and `high` (the 95% interval of
 * `probability`) and the pair's `q_value`. The last three are NaN for the paper's estimators.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_profiles(const struct cascadence_interrate *interrate,
                                                struct cascadence_table **out,
                                                struct cascadence_error **error);

/**
 * Writes the residual sum of squares on `count` held-out exposures to `rss`, and that of each
 * entity's overall rate to `baseline_rss`. Either output may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_evaluate(const struct cascadence_interrate *interrate,
                                                const struct cascadence_exposure *exposures,
                                                size_t count,
                                                double *rss,
                                                double *baseline_rss,
                                                struct cascadence_error **error);

/**
 * Like `cascadence_interrate_evaluate`, for an Arrow table with the columns that
 * `cascadence_interrate_fit_arrow` takes.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_evaluate_arrow(const struct cascadence_interrate *interrate,
                                                      const struct ArrowSchema *schema,
                                                      const struct ArrowArray *array,
                                                      const struct cascadence_column_options *column_options,
                                                      double *rss,
                                                      double *baseline_rss,
                                                      struct cascadence_error **error);

/**
 * Solves non-negative least squares: writes to `x` (n x p) the non-negative matrix that minimises
 * the Frobenius norm of `a` `x` - `b`, for `a` (m x n) and `b` (m x p).
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: shared.
 */
cascadence_status cascadence_nnls(const struct cascadence_matrix *a,
                                  const struct cascadence_matrix *b,
                                  const struct cascadence_matrix *x,
                                  struct cascadence_error **error);

/**
 * Writes the pseudo-inverse of `a` (m x n) to `inverse` (n x m). Singular values up to `tolerance`
 * times the largest are treated as zero. A negative `tolerance` selects max(m, n) machine epsilons
 * for doubles, and 4 sqrt(min(m, n)) for floats. `rank` receives the numerical rank and may be
 * null.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: shared.
 */
cascadence_status cascadence_pinv(const struct cascadence_matrix *a,
                                  double tolerance,
                                  const struct cascadence_matrix *inverse,
                                  size_t *rank,
                                  struct cascadence_error **error);

/**
 * Computes the pseudo-inverse that `cascadence_pinv` describes, with the thread count and progress
 * callback of `exec`.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_pinv_with(const struct cascadence_matrix *a,
                                       double tolerance,
                                       const struct cascadence_exec *exec,
                                       const struct cascadence_matrix *inverse,
                                       size_t *rank,
                                       struct cascadence_error **error);

/**
 * Assigns the raw text `document` to a cluster, and writes the cluster id and the `probability` of
 * the assignment. `events` receives null, or a table of the topics that were `born`, `surged`,
 * `merged` or `retired`; the caller frees it. It has the columns of `cascadence_stream_clusters`,
 * the text column `event`, and `time`. Any output may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_stream_feed(struct cascadence_stream *stream,
                                         double time,
                                         const char *document,
                                         uint64_t *cluster,
                                         double *probability,
                                         struct cascadence_table **events,
                                         struct cascadence_error **error);

/**
 * Forecasts the document count of each live cluster over the duration `ahead`. Creates a table
 * with the columns `cluster`, `expected`, and the bounds `low` and `high` of an 80% interval.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_forecast(const struct cascadence_stream *stream,
                                             double ahead,
                                             struct cascadence_table **out,
                                             struct cascadence_error **error);

/**
 * Saves a running stream to `path`, in the format of `cascadence_stream_save`. The file reserves
 * the cluster ids that the next million documents can take, so none is reused for another topic
 * after a crash. Save again within that many documents.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_checkpoint(const struct cascadence_stream *stream,
                                               const char *path,
                                               struct cascadence_error **error);

/**
 * Counts an input row that contains no document. `stream` may be null.
 * Never fails. Threads: exclusive.
 */
void cascadence_stream_skip_row(struct cascadence_stream *stream);

/**
 * Returns the number of documents and skipped rows that `stream` has consumed, or 0 if it is null.
 * To resume, replay the input from the next row.
 * Never fails. Threads: shared.
 */
uint64_t cascadence_stream_rows(const struct cascadence_stream *stream);

/**
 * Writes the mean and the median squared error in log2(1 + increment) of `count` predictions.
 * Either output may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_log_error(const double *predicted,
                                       const double *actual,
                                       size_t count,
                                       double *msle,
                                       double *median_sle,
                                       struct cascadence_error **error);

/**
 * Writes the normalised mutual information, adjusted Rand index and adjusted mutual information of
 * the labellings `a` and `b` of `count` items. Any output may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_agreement(const uint64_t *a,
                                       const uint64_t *b,
                                       size_t count,
                                       double *nmi,
                                       double *ari,
                                       double *ami,
                                       struct cascadence_error **error);

/**
 * Writes the B-cubed scores of the `clusters` of `count` items against their true `labels`. Any
 * output may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_b_cubed(const uint64_t *clusters,
                                     const uint64_t *labels,
                                     size_t count,
                                     double *precision,
                                     double *recall,
                                     double *f1,
                                     struct cascadence_error **error);

/**
 * Writes the ROC AUC of `count` scores to `area`. `positive` is nonzero for the items of the
 * positive class.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_auc(const double *scores,
                                 const uint8_t *positive,
                                 size_t count,
                                 double *area,
                                 struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_mixture_options_init(struct cascadence_mixture_options *options, size_t size);

/**
 * Frees a `cascadence_mixture`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_mixture_free(struct cascadence_mixture *_mixture);

/**
 * Clusters the rows of `points` (N x d, of doubles). `labels` has N elements or is null.
 * Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_mixture_fit(const struct cascadence_matrix *points,
                                         const struct cascadence_mixture_options *options,
                                         const struct cascadence_exec *exec,
                                         uint64_t *labels,
                                         struct cascadence_mixture **out,
                                         struct cascadence_error **error);

/**
 * Like `cascadence_mixture_fit`, for an Arrow table with one row per point. The coordinates are all
 * columns, in order, except `id`, `label`, `class`, `cluster` and unnamed ones.
 * Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_mixture_fit_arrow(const struct ArrowSchema *schema,
                                               const struct ArrowArray *array,
                                               const struct cascadence_mixture_options *options,
                                               const struct cascadence_exec *exec,
                                               uint64_t *labels,
                                               struct cascadence_mixture **out,
                                               struct cascadence_error **error);

/**
 * Writes the most probable cluster of each row of `points` (N x d, of doubles) to the N elements
 * of `labels`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_mixture_predict(const struct cascadence_mixture *mixture,
                                             const struct cascadence_matrix *points,
                                             uint64_t *labels,
                                             struct cascadence_error **error);

/**
 * Like `cascadence_mixture_predict`, for an Arrow table with the columns that
 * `cascadence_mixture_fit_arrow` takes.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_mixture_predict_arrow(const struct cascadence_mixture *mixture,
                                                   const struct ArrowSchema *schema,
                                                   const struct ArrowArray *array,
                                                   uint64_t *labels,
                                                   struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_train_options_init(struct cascadence_train_options *options, size_t size);

/**
 * Frees a `cascadence_model`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_model_free(struct cascadence_model *_model);

/**
 * Trains a model to forecast growth up to the age `horizon`. `window` is the observation age that
 * `cascadence_model_predict` uses; for the live model, 0 selects `horizon` / 24. If `validation`
 * is null, the latest 15% of `train` are the validation set.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_train(const struct cascadence_dataset *train,
                                         const struct cascadence_dataset *validation,
                                         double window,
                                         double horizon,
                                         const struct cascadence_train_options *options,
                                         const struct cascadence_exec *exec,
                                         struct cascadence_model **out,
                                         struct cascadence_error **error);

/**
 * Writes the model's settings to `info`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_describe(const struct cascadence_model *model,
                                            struct cascadence_model_info *info,
                                            struct cascadence_error **error);

/**
 * Writes a prediction for each cascade of `dataset` to `predictions`. `count` must equal the
 * number of cascades. A cascade that is younger than the window when the data ends is predicted
 * from its actual age.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_predict(const struct cascadence_model *model,
                                           const struct cascadence_dataset *dataset,
                                           const struct cascadence_exec *exec,
                                           struct cascadence_prediction *predictions,
                                           size_t count,
                                           struct cascadence_error **error);

/**
 * Evaluates `model` on the cascades of `dataset` whose growth is known, and writes `scores`.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_evaluate(const struct cascadence_model *model,
                                            const struct cascadence_dataset *dataset,
                                            const struct cascadence_exec *exec,
                                            struct cascadence_evaluation *scores,
                                            struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_monitor_options_init(struct cascadence_monitor_options *options, size_t size);

/**
 * Creates a monitor without cascades. `model` must be of the default kind, and is copied.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_monitor_new(const struct cascadence_model *model,
                                         const struct cascadence_monitor_options *options,
                                         struct cascadence_monitor **out,
                                         struct cascadence_error **error);

/**
 * Frees a `cascadence_monitor`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_monitor_free(struct cascadence_monitor *_monitor);

/**
 * Replaces the model with a copy of `model`. The live cascades and their alerts are retained, and the scores
 * start again.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_monitor_replace_model(struct cascadence_monitor *monitor,
                                                   const struct cascadence_model *model,
                                                   struct cascadence_error **error);

/**
 * Adds an event, in any order. `time` is in the unit of the model's ages. Ids are read as in a file, and
 * `user` and `parent` may be null. A missing parent indicates the root's own post.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_monitor_push_event(struct cascadence_monitor *monitor,
                                                const char *cascade,
                                                const char *user,
                                                const char *parent,
                                                double time,
                                                struct cascadence_error **error);

/**
 * Adds a snapshot of a cascade's cumulative `count`, in any order. `start` is its publication time, or NaN for
 * the time of its first snapshot. Times are in the unit of the model's ages.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_monitor_push_snapshot(struct cascadence_monitor *monitor,
                                                   const char *cascade,
                                                   double start,
                                                   double time,
                                                   uint64_t count,
                                                   struct cascadence_error **error);

/**
 * Adds the rows of an Arrow table in order of time. It is read as by `cascadence_dataset_from_arrow`, with the
 * model's covariates and the kept columns. `skipped` receives the number of invalid rows, and may be null.
 * Errors: INVALID, PARSE, IO, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_monitor_push_arrow(struct cascadence_monitor *monitor,
                                                const struct ArrowSchema *schema,
                                                const struct ArrowArray *array,
                                                const struct cascadence_data_options *options,
                                                uint64_t *skipped,
                                                struct cascadence_error **error);

/**
 * Counts an input row that is not pushed. `monitor` may be null.
 * Never fails. Threads: exclusive.
 */
void cascadence_monitor_skip_row(struct cascadence_monitor *monitor);

/**
 * Advances the event time, to state that the feed has been silent up to `time`.
 * Errors: INVALID, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_monitor_advance(struct cascadence_monitor *monitor,
                                             double time,
                                             struct cascadence_error **error);

/**
 * Returns nonzero if `cascadence_monitor_poll` has a refresh to perform, or 0 if `monitor` is null.
 * Never fails. Threads: shared.
 */
cascadence_bool cascadence_monitor_is_refresh_due(const struct cascadence_monitor *monitor);

/**
 * Performs the earliest refresh that is due, and writes its `time`. If none is due, `time` is NaN and the tables
 * are null. Call it after each row or batch until then. Any output may be null, and the caller frees the tables.
 *
 * `forecasts` has the columns of `cascadence_monitor_forecast`, in the order of the ranks. `alerts` has those
 * columns, the size `reach` and its `probability`. `scores` is null unless a cascade was scored, and otherwise has
 * one row: `cascades`, `msle`, `bias`, `coverage`, `adjusted_coverage`, `calibrated_coverage`,
 * `calibrated_adjusted_coverage`, and the text `drift`, which is empty unless this refresh detected drift.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_monitor_poll(struct cascadence_monitor *monitor,
                                          const struct cascadence_exec *exec,
                                          double *time,
                                          struct cascadence_table **forecasts,
                                          struct cascadence_table **alerts,
                                          struct cascadence_table **scores,
                                          struct cascadence_error **error);

/**
 * Forecasts the live cascade `id`, or all of them if it is null. The monitor is unchanged. `now` in `options` is
 * in the unit of the model's ages, and defaults to the time of the latest row. Creates a table with the columns of
 * `cascadence_model_forecast`, the recalibrated interval `calibrated_low` and `calibrated_high`, and the kept
 * columns as text.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_monitor_forecast(const struct cascadence_monitor *monitor,
                                              const char *id,
                                              const struct cascadence_growth_options *options,
                                              const struct cascadence_exec *exec,
                                              struct cascadence_table **out,
                                              struct cascadence_error **error);

/**
 * Creates a table with one row: the number of input `rows` and of live `cascades`, the event `time`, which is NaN
 * before the third row, and the text `drift`, which is empty unless the model is drifting. To resume, replay the
 * input after `rows` rows.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_monitor_describe(const struct cascadence_monitor *monitor,
                                              struct cascadence_table **out,
                                              struct cascadence_error **error);

/**
 * Writes the length in seconds of the unit of the ages of `model`, or 0 if it is unknown.
 * Errors: INVALID, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_age_unit(const struct cascadence_model *model,
                                            double *unit,
                                            struct cascadence_error **error);

/**
 * Like `cascadence_model_age_unit`, for the model of `monitor`.
 * Errors: INVALID, PANIC. Threads: shared.
 */
cascadence_status cascadence_monitor_age_unit(const struct cascadence_monitor *monitor,
                                              double *unit,
                                              struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_nmf_options_init(struct cascadence_nmf_options *options, size_t size);

/**
 * Factorises the dense non-negative matrix `a` (m x n) as `w` (m x k) times `h` (k x n). The rank
 * k is the column count of `w`. `relative_error` and `converged` may be null.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_nmf(const struct cascadence_matrix *a,
                                 const struct cascadence_nmf_options *options,
                                 const struct cascadence_exec *exec,
                                 const struct cascadence_matrix *w,
                                 const struct cascadence_matrix *h,
                                 double *relative_error,
                                 int32_t *converged,
                                 struct cascadence_error **error);

/**
 * Writes to `w` (m x k) the non-negative weights that best reconstruct the dense matrix `a` (m x
 * n) from the fixed factor `h` (k x n), by exact non-negative least squares.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: shared.
 */
cascadence_status cascadence_nmf_transform(const struct cascadence_matrix *h,
                                           const struct cascadence_matrix *a,
                                           const struct cascadence_matrix *w,
                                           struct cascadence_error **error);

/**
 * Factorises a dense, sparse or partially missing `input` (m x n) as `w` (m x k) times `h` (k x
 * n). The rank k is the column count of `w`. `summary` may be null.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_nmf_fit(const struct cascadence_nmf_input *input,
                                     const struct cascadence_nmf_options *options,
                                     const struct cascadence_exec *exec,
                                     const struct cascadence_matrix *w,
                                     const struct cascadence_matrix *h,
                                     struct cascadence_nmf_summary *summary,
                                     struct cascadence_error **error);

/**
 * Writes to `w` (m x k) the non-negative weights that reconstruct `input` (m x n) from the fixed
 * factor `h` (k x n). It iterates with the loss and the penalties on W in `options`, and accepts
 * sparse or partially missing input.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_nmf_project(const struct cascadence_matrix *h,
                                         const struct cascadence_nmf_input *input,
                                         const struct cascadence_nmf_options *options,
                                         const struct cascadence_exec *exec,
                                         const struct cascadence_matrix *w,
                                         struct cascadence_error **error);

/**
 * Writes the cross-validated relative error of a factorisation at `rank` on held-out entries. The
 * best rank has the lowest error. It runs four fits.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_nmf_holdout_error(const struct cascadence_nmf_input *input,
                                               size_t rank,
                                               const struct cascadence_nmf_options *options,
                                               const struct cascadence_exec *exec,
                                               double *relative_error,
                                               struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_adam_options_init(struct cascadence_adam_options *options, size_t size);

/**
 * Frees a `cascadence_adam`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_adam_free(struct cascadence_adam *_adam);

/**
 * Creates an optimiser for `count` parameters of type `element`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_adam_new(int64_t element,
                                      size_t count,
                                      const struct cascadence_adam_options *options,
                                      struct cascadence_adam **out,
                                      struct cascadence_error **error);

/**
 * Applies one Adam update to `parameters` (count x 1) from `gradient` (count x 1). After a
 * failure, `parameters` is unchanged.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_adam_step(struct cascadence_adam *adam,
                                       const struct cascadence_matrix *parameters,
                                       const struct cascadence_matrix *gradient,
                                       struct cascadence_error **error);

/**
 * Sets the learning rate of later steps. The moment estimates are preserved.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_adam_set_learning_rate(struct cascadence_adam *adam,
                                                    double learning_rate,
                                                    struct cascadence_error **error);

/**
 * Frees a `cascadence_checkpoint`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_checkpoint_free(struct cascadence_checkpoint *_checkpoint);

/**
 * Creates an empty checkpoint.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_new(struct cascadence_checkpoint **out,
                                            struct cascadence_error **error);

/**
 * Stores a copy of `gru` and its `parameters` (count x 1) under `name`.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_checkpoint_put_gru(struct cascadence_checkpoint *checkpoint,
                                                const char *name,
                                                const struct cascadence_gru *gru,
                                                const struct cascadence_matrix *parameters,
                                                struct cascadence_error **error);

/**
 * Stores a copy of `mlp` and its `parameters` (count x 1) under `name`.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_checkpoint_put_mlp(struct cascadence_checkpoint *checkpoint,
                                                const char *name,
                                                const struct cascadence_mlp *mlp,
                                                const struct cascadence_matrix *parameters,
                                                struct cascadence_error **error);

/**
 * Stores a copy of `adam` under `name`.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_checkpoint_put_adam(struct cascadence_checkpoint *checkpoint,
                                                 const char *name,
                                                 const struct cascadence_adam *adam,
                                                 struct cascadence_error **error);

/**
 * Creates the GRU stored under `name`, for matrices of type `element`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_gru(const struct cascadence_checkpoint *checkpoint,
                                            const char *name,
                                            int64_t element,
                                            struct cascadence_gru **out,
                                            struct cascadence_error **error);

/**
 * Creates the MLP stored under `name`, for matrices of type `element`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_mlp(const struct cascadence_checkpoint *checkpoint,
                                            const char *name,
                                            int64_t element,
                                            struct cascadence_mlp **out,
                                            struct cascadence_error **error);

/**
 * Creates the optimiser stored under `name`, for matrices of type `element`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_adam(const struct cascadence_checkpoint *checkpoint,
                                             const char *name,
                                             int64_t element,
                                             struct cascadence_adam **out,
                                             struct cascadence_error **error);

/**
 * Writes the parameters of the layer stored under `name` to `parameters` (count x 1).
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_parameters(const struct cascadence_checkpoint *checkpoint,
                                                   const char *name,
                                                   const struct cascadence_matrix *parameters,
                                                   struct cascadence_error **error);

/**
 * Creates a table with a row for each entry: the text columns `name` and `kind` (gru, mlp or
 * adam), and the `element` type that it was stored with.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_entries(const struct cascadence_checkpoint *checkpoint,
                                                struct cascadence_table **out,
                                                struct cascadence_error **error);

/**
 * Frees a `cascadence_gru`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_gru_free(struct cascadence_gru *_gru);

/**
 * Creates a GRU with `inputs` (I) inputs and `hidden` (H) hidden units, for matrices of type
 * `element`. Its parameters are W (I x 3H), Y (H x 3H) and b (3H), row-major, with the gates in
 * the order r, z, c.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_gru_new(int64_t element,
                                     size_t inputs,
                                     size_t hidden,
                                     struct cascadence_gru **out,
                                     struct cascadence_error **error);

/**
 * Returns the number of parameters, or 0 if `gru` is null.
 * Never fails. Threads: shared.
 */
size_t cascadence_gru_parameter_count(const struct cascadence_gru *gru);

/**
 * Writes random starting values to `parameters` (count x 1).
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_gru_initial(const struct cascadence_gru *gru,
                                         uint64_t seed,
                                         const struct cascadence_matrix *parameters,
                                         struct cascadence_error **error);

/**
 * Runs a forward pass over a tree. Writes to `states` (N x H) the state of each row of `x` (N x
 * I), computed in one step from its parent's state. `parents` has N elements, each the index of an
 * earlier row or `CASCADENCE_ROOT`. Row-major matrices are not copied.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_gru_forward(struct cascadence_gru *gru,
                                         const struct cascadence_matrix *parameters,
                                         const struct cascadence_matrix *x,
                                         const uint32_t *parents,
                                         const struct cascadence_matrix *states,
                                         struct cascadence_error **error);

/**
 * Backpropagates `dh` (N x H), the gradient of the loss with respect to the states of the last
 * forward pass. Adds the parameter gradient to `gradient` (count x 1), and writes the gradient
 * with respect to `x` to `dx` (N x I), which may be null. After an overflow, the caller must zero
 * `gradient`.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_gru_backward(struct cascadence_gru *gru,
                                          const struct cascadence_matrix *parameters,
                                          const struct cascadence_matrix *x,
                                          const struct cascadence_matrix *dh,
                                          const struct cascadence_matrix *gradient,
                                          const struct cascadence_matrix *dx,
                                          struct cascadence_error **error);

/**
 * Runs a forward pass over `count` (B) sequences of the given `lengths`, concatenated without
 * padding in the rows of `x` (N x I). Each starts from its row of `initial` (B x H), or from zeros
 * if `initial` is null. Writes the state after each step to `states` (N x H), and each sequence's
 * final state to `last` (B x H). Either output may be null.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_gru_forward_sequences(struct cascadence_gru *gru,
                                                   const struct cascadence_matrix *parameters,
                                                   const struct cascadence_matrix *x,
                                                   const size_t *lengths,
                                                   size_t count,
                                                   const struct cascadence_matrix *initial,
                                                   const struct cascadence_matrix *states,
                                                   const struct cascadence_matrix *last,
                                                   struct cascadence_error **error);

/**
 * Backpropagates through the last `cascadence_gru_forward_sequences`, from the loss gradients
 * `d_states` (N x H) and `d_last` (B x H), one of which may be null. Adds the parameter gradient
 * to `gradient` (count x 1). Writes the gradients with respect to `x` and to explicit initial
 * states to `dx` and `d_initial`, which may be null. After an overflow, the caller must zero
 * `gradient`.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_gru_backward_sequences(struct cascadence_gru *gru,
                                                    const struct cascadence_matrix *parameters,
                                                    const struct cascadence_matrix *x,
                                                    const struct cascadence_matrix *d_states,
                                                    const struct cascadence_matrix *d_last,
                                                    const struct cascadence_matrix *gradient,
                                                    const struct cascadence_matrix *dx,
                                                    const struct cascadence_matrix *d_initial,
                                                    struct cascadence_error **error);

/**
 * Returns the input width for `index` 0 and the hidden width for `index` 1. Returns 0 for any
 * other `index`, or if `gru` is null.
 * Never fails. Threads: shared.
 */
size_t cascadence_gru_width(const struct cascadence_gru *gru, size_t index);

/**
 * Sets the maximum number of threads for large passes. The default, 0, is one per core. Results do
 * not depend on it.
 * Never fails. Threads: exclusive.
 */
void cascadence_gru_set_threads(struct cascadence_gru *gru, size_t threads);

/**
 * Writes the mean of (y - target)^2 over all entries to `loss`, and its gradient with respect to
 * `y` to `dy`. Either output may be null.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: shared.
 */
cascadence_status cascadence_squared_error(const struct cascadence_matrix *y,
                                           const struct cascadence_matrix *targets,
                                           const struct cascadence_matrix *dy,
                                           double *loss,
                                           struct cascadence_error **error);

/**
 * Writes the mean of -log softmax(y)[label] over the N rows of logits `y` to `loss`, and its
 * gradient with respect to `y` to `dy`. Either output may be null. The N `labels` are zero-based.
 * A single column is the logit of class 1 against class 0.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: shared.
 */
cascadence_status cascadence_cross_entropy(const struct cascadence_matrix *y,
                                           const uint32_t *labels,
                                           const struct cascadence_matrix *dy,
                                           double *loss,
                                           struct cascadence_error **error);

/**
 * Frees a `cascadence_mlp`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_mlp_free(struct cascadence_mlp *_mlp);

/**
 * Creates an MLP with the `count` layer widths in `sizes`, from input to output, and ReLU between
 * its layers. Its parameters are, layer by layer, W (inputs x outputs, row-major) and b.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_mlp_new(int64_t element,
                                     const size_t *sizes,
                                     size_t count,
                                     struct cascadence_mlp **out,
                                     struct cascadence_error **error);

/**
 * Returns the number of parameters, or 0 if `mlp` is null.
 * Never fails. Threads: shared.
 */
size_t cascadence_mlp_parameter_count(const struct cascadence_mlp *mlp);

/**
 * Writes random starting values to `parameters` (count x 1).
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_mlp_initial(const struct cascadence_mlp *mlp,
                                         uint64_t seed,
                                         const struct cascadence_matrix *parameters,
                                         struct cascadence_error **error);

/**
 * Writes to `y` (N x outputs) the output for each row of `x` (N x inputs).
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_mlp_forward(struct cascadence_mlp *mlp,
                                         const struct cascadence_matrix *parameters,
                                         const struct cascadence_matrix *x,
                                         const struct cascadence_matrix *y,
                                         struct cascadence_error **error);

/**
 * Backpropagates `dy` (N x outputs), the gradient of the loss with respect to the outputs of the
 * last forward pass. Adds the parameter gradient to `gradient` (count x 1), and writes the
 * gradient with respect to `x` to `dx`, which may be null. After an overflow, the caller must zero
 * `gradient`.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_mlp_backward(struct cascadence_mlp *mlp,
                                          const struct cascadence_matrix *parameters,
                                          const struct cascadence_matrix *x,
                                          const struct cascadence_matrix *dy,
                                          const struct cascadence_matrix *gradient,
                                          const struct cascadence_matrix *dx,
                                          struct cascadence_error **error);

/**
 * Sets the activation function between the layers of `mlp`.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_mlp_set_activation(struct cascadence_mlp *mlp,
                                                cascadence_activation activation,
                                                struct cascadence_error **error);

/**
 * Returns the width of layer `index`, where 0 is the input. Returns 0 if `index` is beyond the
 * output layer, or if `mlp` is null.
 * Never fails. Threads: shared.
 */
size_t cascadence_mlp_width(const struct cascadence_mlp *mlp, size_t index);

/**
 * Sets the maximum number of threads for large passes. The default, 0, is one per core. Results do
 * not depend on it.
 * Never fails. Threads: exclusive.
 */
void cascadence_mlp_set_threads(struct cascadence_mlp *mlp, size_t threads);

/**
 * Returns the kind of `error`, which is the status that the failed call returned. Returns
 * `CASCADENCE_OK` if `error` is null.
 * Never fails. Threads: shared.
 */
cascadence_status cascadence_error_status(const struct cascadence_error *error);

/**
 * Returns the message of `error`, or an empty string if `error` is null. Indices in the message
 * are zero-based.
 * Never fails. Threads: shared.
 */
const char *cascadence_error_message(const struct cascadence_error *error);

/**
 * Returns the message of `error` with one-based indices, for host languages that count from 1, or
 * an empty string if `error` is null. User data that the message quotes is unchanged.
 * Never fails. Threads: shared.
 */
const char *cascadence_error_message_one_based(const struct cascadence_error *error);

/**
 * Returns the name of the argument or option that caused `error`, or null if there is none.
 * Never fails. Threads: shared.
 */
const char *cascadence_error_parameter(const struct cascadence_error *error);

/**
 * Returns the rejected value as text, or null if `error` has none.
 * Never fails. Threads: shared.
 */
const char *cascadence_error_value(const struct cascadence_error *error);

/**
 * Returns the rejected value as text, or null if `error` has none. A value that is itself an
 * index, such as a dimension or a node, is one-based.
 * Never fails. Threads: shared.
 */
const char *cascadence_error_value_one_based(const struct cascadence_error *error);

/**
 * Returns the name of the file that `error` refers to, or null if there is none.
 * Never fails. Threads: shared.
 */
const char *cascadence_error_file(const struct cascadence_error *error);

/**
 * Returns the one-based line number in the file that `error` refers to, or -1 if there is none.
 * Never fails. Threads: shared.
 */
int64_t cascadence_error_line(const struct cascadence_error *error);

/**
 * Returns the name of the table column or JSON field that contains the rejected value, or null if
 * `error` has none.
 * Never fails. Threads: shared.
 */
const char *cascadence_error_field(const struct cascadence_error *error);

/**
 * Returns the zero-based matrix or table row of the rejected value, or -1 if `error` has none.
 * Never fails. Threads: shared.
 */
int64_t cascadence_error_row(const struct cascadence_error *error);

/**
 * Returns the zero-based matrix or table column of the rejected value, or -1 if `error` has none.
 * Never fails. Threads: shared.
 */
int64_t cascadence_error_column(const struct cascadence_error *error);

/**
 * Returns the zero-based array index of the rejected value, or -1 if `error` has none.
 * Never fails. Threads: shared.
 */
int64_t cascadence_error_index(const struct cascadence_error *error);

/**
 * Frees a `cascadence_error`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_error_free(struct cascadence_error *_error);

/**
 * Frees a `cascadence_buffer`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_buffer_free(struct cascadence_buffer *_buffer);

/**
 * Returns the bytes of `buffer`, which are valid until it is freed, or null if `buffer` is null.
 * Never fails. Threads: shared.
 */
const uint8_t *cascadence_buffer_data(const struct cascadence_buffer *buffer);

/**
 * Returns the length of `buffer` in bytes, or 0 if `buffer` is null.
 * Never fails. Threads: shared.
 */
size_t cascadence_buffer_size(const struct cascadence_buffer *buffer);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_stream_options_init(struct cascadence_stream_options *options, size_t size);

/**
 * Frees a `cascadence_stream`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_stream_free(struct cascadence_stream *_stream);

/**
 * Creates an empty clusterer.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_new(const struct cascadence_stream_options *options,
                                        struct cascadence_stream **out,
                                        struct cascadence_error **error);

/**
 * Assigns a document of `count` words to a cluster, and writes the cluster id to `cluster`. A late
 * document is assigned at the stream's current time, and a rejected one leaves the state
 * unchanged. `retired` receives null, or a table of the clusters that decayed or merged, with the
 * columns of `cascadence_stream_clusters`; the caller frees it. Either output may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_stream_push(struct cascadence_stream *stream,
                                         double time,
                                         const char *const *words,
                                         size_t count,
                                         uint64_t *cluster,
                                         struct cascadence_table **retired,
                                         struct cascadence_error **error);

/**
 * Tokenises the raw text `document`, assigns it to a cluster, and writes the cluster id to
 * `cluster`. `cascadence_stream_push` describes late documents and `retired`. Either output may be
 * null.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_stream_push_text(struct cascadence_stream *stream,
                                              double time,
                                              const char *document,
                                              uint64_t *cluster,
                                              struct cascadence_table **retired,
                                              struct cascadence_error **error);

/**
 * Clusters `count` raw-text `documents` as a batch, in any time order, and writes their cluster
 * ids to `clusters`. This is more accurate than online assignment. Unless `out` is null, it
 * receives a clusterer that holds these clusters, for queries or further documents.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_refine(const struct cascadence_stream_options *options,
                                           const double *times,
                                           const char *const *documents,
                                           size_t count,
                                           uint64_t *clusters,
                                           struct cascadence_stream **out,
                                           struct cascadence_error **error);

/**
 * Like `cascadence_stream_refine`, for an Arrow table with the columns `time` and `text`. The text can
 * also be a list of words. `clusters` has one element per row.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_refine_arrow(const struct cascadence_stream_options *options,
                                                 const struct ArrowSchema *schema,
                                                 const struct ArrowArray *array,
                                                 const struct cascadence_column_options *column_options,
                                                 uint64_t *clusters,
                                                 struct cascadence_stream **out,
                                                 struct cascadence_error **error);

/**
 * Creates a table of the live clusters, with the columns `cluster`, `documents`, `birth`, `last`,
 * `intensity` and `trend`; the text columns `words` (the top `word_count` words) and `typical` (an
 * exemplar document); `merged_into`, which is NaN unless the cluster ended by merging; and
 * `surge`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_clusters(const struct cascadence_stream *stream,
                                             size_t word_count,
                                             struct cascadence_table **out,
                                             struct cascadence_error **error);

/**
 * Creates a table of up to `count` rising clusters, ordered by `surge`, with `word_count` top
 * words each. It has the columns of `cascadence_stream_clusters`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_trending(const struct cascadence_stream *stream,
                                             size_t count,
                                             size_t word_count,
                                             struct cascadence_table **out,
                                             struct cascadence_error **error);

/**
 * Creates a table of the live clusters at `time`, which must not precede the stream's current
 * time. Its columns are `cluster`, `intensity`, and the `probability` that a document of the
 * `count` given `words` would join the cluster.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_query(const struct cascadence_stream *stream,
                                          double time,
                                          const char *const *words,
                                          size_t count,
                                          struct cascadence_table **out,
                                          struct cascadence_error **error);

/**
 * Simulates the two-cluster stream of the PDHP paper. Creates a table with the columns `time`,
 * `text` (text), `label` and `text_label`.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_simulate(double vocabulary_overlap,
                                             double temporal_overlap,
                                             double decorrelated,
                                             uint64_t seed,
                                             struct cascadence_table **out,
                                             struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_link_options_init(struct cascadence_link_options *options, size_t size);

/**
 * Creates a table of the significant links among `count` documents with the given `times` and
 * `topics`. Its columns are `source`, `target`, `strength`, `lag`, the 95% intervals `strength_low`,
 * `strength_high`, `lag_low` and `lag_high`, the number of `documents` that the link accounts for, and
 * `q_value`.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_find_links(const double *times,
                                        const uint64_t *topics,
                                        size_t count,
                                        const struct cascadence_link_options *options,
                                        const struct cascadence_exec *exec,
                                        struct cascadence_table **out,
                                        struct cascadence_error **error);

/**
 * Like `cascadence_find_links`, for the stream's latest 100,000 documents. A merged cluster's
 * documents count for its target.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_links(const struct cascadence_stream *stream,
                                          const struct cascadence_link_options *options,
                                          const struct cascadence_exec *exec,
                                          struct cascadence_table **out,
                                          struct cascadence_error **error);

/**
 * Like `cascadence_stream_links`, with the default options and on the calling thread.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_influences(const struct cascadence_stream *stream,
                                               struct cascadence_table **out,
                                               struct cascadence_error **error);

/**
 * Returns the number of rows, or 0 if `table` is null.
 * Never fails. Threads: shared.
 */
size_t cascadence_table_rows(const struct cascadence_table *table);

/**
 * Returns the name of the zero-based `column`, or null if there is no such column.
 * Never fails. Threads: shared.
 */
const char *cascadence_table_name(const struct cascadence_table *table, size_t column);

/**
 * Returns the values of a numeric `column`, or null if it contains text or does not exist.
 * Never fails. Threads: shared.
 */
const double *cascadence_table_numbers(const struct cascadence_table *table, size_t column);

/**
 * Returns the text of one cell, or null if the cell is a number or does not exist.
 * Never fails. Threads: shared.
 */
const char *cascadence_table_text(const struct cascadence_table *table, size_t column, size_t row);

/**
 * Frees a `cascadence_table`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_table_free(struct cascadence_table *_table);

/**
 * Returns the unit of `time` in seconds, if it has the magnitude of a unix timestamp in seconds,
 * milliseconds, microseconds or nanoseconds. Otherwise returns 0.
 * Never fails. Threads: shared.
 */
double cascadence_unix_unit(double time);

/**
 * Returns `cascadence_unix_unit` of the stream's current time, or 0 before its first document.
 * Never fails. Threads: shared.
 */
double cascadence_stream_time_unit(const struct cascadence_stream *stream);

/**
 * Returns the unit, in seconds, of the times that `process` was fitted to, or 0 if it is unknown.
 * Never fails. Threads: shared.
 */
double cascadence_hawkes_time_unit(const struct cascadence_hawkes *process);

/**
 * Converts `seconds` to the unit of the cascades' ages. Fails if that unit is unknown.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_duration(const struct cascadence_dataset *dataset,
                                              double seconds,
                                              double *out,
                                              struct cascadence_error **error);

/**
 * Parses `text` as a number, which is unchanged, or as a date, which is converted to unix seconds. A
 * date without a time zone is in UTC. `is_date` may be null.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_parse_time(const char *text,
                                        cascadence_bool *is_date,
                                        double *out,
                                        struct cascadence_error **error);

/**
 * Converts `seconds` to the value that the options `now` and `observed_until` take. `seconds` counts from
 * the unix epoch if `is_date` is nonzero, and otherwise from the origin of the cascades' times.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_time(const struct cascadence_dataset *dataset,
                                          double seconds,
                                          cascadence_bool is_date,
                                          double *out,
                                          struct cascadence_error **error);

/**
 * Sets the time at which data collection stopped, like the option `observed_until`.
 * Errors: INVALID, LIMIT, PANIC. Threads: exclusive.
 */
cascadence_status cascadence_dataset_set_observed_until(struct cascadence_dataset *dataset,
                                                        double time,
                                                        struct cascadence_error **error);

/**
 * Converts `time` to the scale of `reference_time`, whose unit is `unit` seconds, or unknown if `unit` is
 * 0. If `reference_time` is a unix timestamp, `time` must be a unix timestamp in any unit. Otherwise
 * `time` is unchanged.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_convert_time(double time,
                                          double reference_time,
                                          double unit,
                                          double *out,
                                          struct cascadence_error **error);

/**
 * Initialises `options` with the defaults. `size` is its size in bytes.
 * Never fails. Threads: shared.
 */
void cascadence_topic_options_init(struct cascadence_topic_options *options, size_t size);

/**
 * Frees a `cascadence_topics`. A null pointer is ignored.
 * Never fails. Threads: exclusive.
 */
void cascadence_topics_free(struct cascadence_topics *_topics);

/**
 * Learns topics from an undirected graph whose `node_count` nodes are numbered from 0. `edges`
 * holds `edge_count` consecutive pairs of nodes.
 * Errors: INVALID, LIMIT, NUMERICAL, CANCELLED, PANIC. Threads: shared.
 */
cascadence_status cascadence_topics_fit(size_t node_count,
                                        const uint32_t *edges,
                                        size_t edge_count,
                                        const struct cascadence_topic_options *options,
                                        const struct cascadence_exec *exec,
                                        struct cascadence_topics **out,
                                        struct cascadence_error **error);

/**
 * Returns the length of a node's embedding, or 0 if `topics` is null.
 * Never fails. Threads: shared.
 */
size_t cascadence_topics_dimension(const struct cascadence_topics *topics);

/**
 * Writes the embedding of each node of a graph to the rows of `embedding` (`node_count` x
 * dimension, of floats). The graph need not be the one that `topics` was fitted to.
 * Errors: INVALID, LIMIT, NUMERICAL, PANIC. Threads: shared.
 */
cascadence_status cascadence_topics_embed(const struct cascadence_topics *topics,
                                          size_t node_count,
                                          const uint32_t *edges,
                                          size_t edge_count,
                                          const struct cascadence_matrix *embedding,
                                          struct cascadence_error **error);

/**
 * Creates a table with a row for each topic. The text column `walk` has the space-separated labels
 * of the topic's anchor walk.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_topics_anchors(const struct cascadence_topics *topics,
                                            struct cascadence_table **out,
                                            struct cascadence_error **error);

/**
 * Saves `model` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_save(const struct cascadence_model *model,
                                        const char *path,
                                        struct cascadence_error **error);

/**
 * Loads a `cascadence_model` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_load(const char *path,
                                        struct cascadence_model **out,
                                        struct cascadence_error **error);

/**
 * Serialises `model` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_to_bytes(const struct cascadence_model *model,
                                            struct cascadence_buffer **out,
                                            struct cascadence_error **error);

/**
 * Deserialises a `cascadence_model` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_model_from_bytes(const uint8_t *bytes,
                                              size_t size,
                                              struct cascadence_model **out,
                                              struct cascadence_error **error);

/**
 * Saves `monitor` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_monitor_save(const struct cascadence_monitor *monitor,
                                          const char *path,
                                          struct cascadence_error **error);

/**
 * Loads a `cascadence_monitor` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_monitor_load(const char *path,
                                          struct cascadence_monitor **out,
                                          struct cascadence_error **error);

/**
 * Serialises `monitor` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_monitor_to_bytes(const struct cascadence_monitor *monitor,
                                              struct cascadence_buffer **out,
                                              struct cascadence_error **error);

/**
 * Deserialises a `cascadence_monitor` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_monitor_from_bytes(const uint8_t *bytes,
                                                size_t size,
                                                struct cascadence_monitor **out,
                                                struct cascadence_error **error);

/**
 * Saves `topics` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_topics_save(const struct cascadence_topics *topics,
                                         const char *path,
                                         struct cascadence_error **error);

/**
 * Loads a `cascadence_topics` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_topics_load(const char *path,
                                         struct cascadence_topics **out,
                                         struct cascadence_error **error);

/**
 * Serialises `topics` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_topics_to_bytes(const struct cascadence_topics *topics,
                                             struct cascadence_buffer **out,
                                             struct cascadence_error **error);

/**
 * Deserialises a `cascadence_topics` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_topics_from_bytes(const uint8_t *bytes,
                                               size_t size,
                                               struct cascadence_topics **out,
                                               struct cascadence_error **error);

/**
 * Saves `hawkes` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_save(const struct cascadence_hawkes *hawkes,
                                         const char *path,
                                         struct cascadence_error **error);

/**
 * Loads a `cascadence_hawkes` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_load(const char *path,
                                         struct cascadence_hawkes **out,
                                         struct cascadence_error **error);

/**
 * Serialises `hawkes` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_to_bytes(const struct cascadence_hawkes *hawkes,
                                             struct cascadence_buffer **out,
                                             struct cascadence_error **error);

/**
 * Deserialises a `cascadence_hawkes` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_hawkes_from_bytes(const uint8_t *bytes,
                                               size_t size,
                                               struct cascadence_hawkes **out,
                                               struct cascadence_error **error);

/**
 * Saves `filter` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_filter_save(const struct cascadence_filter *filter,
                                         const char *path,
                                         struct cascadence_error **error);

/**
 * Loads a `cascadence_filter` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_filter_load(const char *path,
                                         struct cascadence_filter **out,
                                         struct cascadence_error **error);

/**
 * Serialises `filter` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_filter_to_bytes(const struct cascadence_filter *filter,
                                             struct cascadence_buffer **out,
                                             struct cascadence_error **error);

/**
 * Deserialises a `cascadence_filter` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_filter_from_bytes(const uint8_t *bytes,
                                               size_t size,
                                               struct cascadence_filter **out,
                                               struct cascadence_error **error);

/**
 * Saves `stream` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_save(const struct cascadence_stream *stream,
                                         const char *path,
                                         struct cascadence_error **error);

/**
 * Loads a `cascadence_stream` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_load(const char *path,
                                         struct cascadence_stream **out,
                                         struct cascadence_error **error);

/**
 * Serialises `stream` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_to_bytes(const struct cascadence_stream *stream,
                                             struct cascadence_buffer **out,
                                             struct cascadence_error **error);

/**
 * Deserialises a `cascadence_stream` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_stream_from_bytes(const uint8_t *bytes,
                                               size_t size,
                                               struct cascadence_stream **out,
                                               struct cascadence_error **error);

/**
 * Saves `block` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_save(const struct cascadence_block *block,
                                        const char *path,
                                        struct cascadence_error **error);

/**
 * Loads a `cascadence_block` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_load(const char *path,
                                        struct cascadence_block **out,
                                        struct cascadence_error **error);

/**
 * Serialises `block` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_to_bytes(const struct cascadence_block *block,
                                            struct cascadence_buffer **out,
                                            struct cascadence_error **error);

/**
 * Deserialises a `cascadence_block` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_block_from_bytes(const uint8_t *bytes,
                                              size_t size,
                                              struct cascadence_block **out,
                                              struct cascadence_error **error);

/**
 * Saves `interrate` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_save(const struct cascadence_interrate *interrate,
                                            const char *path,
                                            struct cascadence_error **error);

/**
 * Loads a `cascadence_interrate` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_load(const char *path,
                                            struct cascadence_interrate **out,
                                            struct cascadence_error **error);

/**
 * Serialises `interrate` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_to_bytes(const struct cascadence_interrate *interrate,
                                                struct cascadence_buffer **out,
                                                struct cascadence_error **error);

/**
 * Deserialises a `cascadence_interrate` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_interrate_from_bytes(const uint8_t *bytes,
                                                  size_t size,
                                                  struct cascadence_interrate **out,
                                                  struct cascadence_error **error);

/**
 * Saves `mixture` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_mixture_save(const struct cascadence_mixture *mixture,
                                          const char *path,
                                          struct cascadence_error **error);

/**
 * Loads a `cascadence_mixture` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_mixture_load(const char *path,
                                          struct cascadence_mixture **out,
                                          struct cascadence_error **error);

/**
 * Serialises `mixture` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_mixture_to_bytes(const struct cascadence_mixture *mixture,
                                              struct cascadence_buffer **out,
                                              struct cascadence_error **error);

/**
 * Deserialises a `cascadence_mixture` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_mixture_from_bytes(const uint8_t *bytes,
                                                size_t size,
                                                struct cascadence_mixture **out,
                                                struct cascadence_error **error);

/**
 * Saves `houston` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_houston_save(const struct cascadence_houston *houston,
                                          const char *path,
                                          struct cascadence_error **error);

/**
 * Loads a `cascadence_houston` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_houston_load(const char *path,
                                          struct cascadence_houston **out,
                                          struct cascadence_error **error);

/**
 * Serialises `houston` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_houston_to_bytes(const struct cascadence_houston *houston,
                                              struct cascadence_buffer **out,
                                              struct cascadence_error **error);

/**
 * Deserialises a `cascadence_houston` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_houston_from_bytes(const uint8_t *bytes,
                                                size_t size,
                                                struct cascadence_houston **out,
                                                struct cascadence_error **error);

/**
 * Saves `checkpoint` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_save(const struct cascadence_checkpoint *checkpoint,
                                             const char *path,
                                             struct cascadence_error **error);

/**
 * Loads a `cascadence_checkpoint` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_load(const char *path,
                                             struct cascadence_checkpoint **out,
                                             struct cascadence_error **error);

/**
 * Serialises `checkpoint` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_to_bytes(const struct cascadence_checkpoint *checkpoint,
                                                 struct cascadence_buffer **out,
                                                 struct cascadence_error **error);

/**
 * Deserialises a `cascadence_checkpoint` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_checkpoint_from_bytes(const uint8_t *bytes,
                                                   size_t size,
                                                   struct cascadence_checkpoint **out,
                                                   struct cascadence_error **error);

/**
 * Saves `dataset` to the file `path`. The write is atomic: after a failure, an existing
 * file is unchanged.
 * Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_save(const struct cascadence_dataset *dataset,
                                          const char *path,
                                          struct cascadence_error **error);

/**
 * Loads a `cascadence_dataset` from the saved file `path`.
 * Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_load(const char *path,
                                          struct cascadence_dataset **out,
                                          struct cascadence_error **error);

/**
 * Serialises `dataset` to a new buffer, in the format of a saved file.
 * Errors: INVALID, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_to_bytes(const struct cascadence_dataset *dataset,
                                              struct cascadence_buffer **out,
                                              struct cascadence_error **error);

/**
 * Deserialises a `cascadence_dataset` from `size` bytes in the format of a saved file.
 * Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
 */
cascadence_status cascadence_dataset_from_bytes(const uint8_t *bytes,
                                                size_t size,
                                                struct cascadence_dataset **out,
                                                struct cascadence_error **error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CASCADENCE_H */
