//! Tests of the core through its public interface.
//!
//! `level`, `yard`, `building`, `mix`, `random` and `brute_force` are helpers. The other modules hold the tests.

mod allocation;
mod bed_paths;
mod bed_properties;
mod bed_voices;
mod bounces;
mod brute_force;
mod budgets;
mod building;
mod churn;
mod culling;
mod detours;
mod extent;
mod inspect;
mod level;
mod loudness;
mod mix;
mod occlusion;
mod open_zones;
mod point_paths;
mod point_properties;
mod point_voices;
mod portal_faults;
mod random;
mod read_only;
mod reflections;
mod reverb;
mod room_shapes;
mod settling;
mod snapshots;
mod solving_ahead;
mod sound_rig;
mod split_screen;
mod surfaces;
mod water;
mod wave;
mod yard;
mod zones;
