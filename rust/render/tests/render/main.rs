//! Tests of the renderer, driven as a host drives it. Every block is also checked for allocation.

mod capture;
mod head;
mod reflections;
mod reverb;
mod rig;
mod voices;

#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;
