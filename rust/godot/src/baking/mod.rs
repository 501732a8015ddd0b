//! Bakes a level's geometry into zones and portals.
//!
//! `geometry` reads the nodes, `worker` bakes what it read, and `placing` turns the plan into `edits` of the scene.

mod bake;
mod checksum;
mod dialog;
mod doors;
mod edits;
mod geometry;
mod node;
mod omissions;
mod placing;
mod walls;
mod worker;
