//! The solver.

mod explanation;
mod mix;
mod queries;
mod query;

pub use explanation::{DrawnPath, Explanation};
pub(crate) use mix::{SoundMix, arrival_by};
pub(crate) use queries::{Queries, World};
pub use query::{Query, QueryListener, QueryResult};
