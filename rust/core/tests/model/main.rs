//! The core, driven through its public interface.

mod allocation;
mod checks;
mod culling;
mod level;
mod properties;
mod routing;
mod snapshots;
mod voices;
mod zones;
