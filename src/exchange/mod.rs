//! Memory on its way in from other tools, out to a file, and between machines.

mod export;
mod import;
mod records;
mod sync;

pub use self::export::{Export, Exported};
pub use self::import::{Format, Import, ImportProgress, Imported, Remark, Verdict};
pub use self::sync::{Clash, Difference, OnLoss, Origin, SyncOptions, Synced};
