//! What the commands that save and resume a state have in common: the flags, the lock and the backup of
//! the state file, periodic checkpoints, termination signals and `--replay`.

mod args;
mod background;
mod replay;
mod state_file;

pub use args::StateArgs;
pub use background::{Session, SharedSession};
pub use replay::ReplayCursor;
pub use state_file::{StateFile, lock_state_file};
