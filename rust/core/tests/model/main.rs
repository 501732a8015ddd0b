//! The core, driven through its public interface.

mod allocation;
mod bounces;
mod brute_force;
mod checks;
mod churn;
mod culling;
mod inspect;
mod level;
mod looking;
mod loudness;
mod mix;
mod occlusion;
mod point_properties;
mod point_routing;
mod point_voices;
mod properties;
mod reverb;
mod routing;
mod settling;
mod snapshots;
mod surfaces;
mod voices;
mod wave;
mod yard;
mod zones;
