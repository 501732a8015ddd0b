//! Runs a test on random cases, and shrinks the first case that fails.

use std::cell::RefCell;

use glam::Vec3;
use proptest::array::uniform3;
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestError, TestRunner};

const SHRINK_MILLISECONDS: u32 = 30_000;

/// Every run gets the same cases, unless the environment variable `PROPTEST_RNG_SEED` asks for others.
///
/// Unlike the body of `proptest!`, `test` may update counters, so that the caller can assert afterwards that enough
/// of the cases were interesting.
#[track_caller]
pub fn check<S: Strategy>(cases: u32, strategy: S, test: impl FnMut(S::Value)) {
    let defaults = Config::default();
    let has_usual_seed = defaults.rng_seed == RngSeed::Random;
    let config = Config {
        cases,
        rng_seed: if has_usual_seed { RngSeed::Fixed(0) } else { defaults.rng_seed },
        // The default, ChaCha, is slow in an unoptimised build.
        rng_algorithm: RngAlgorithm::XorShift,
        failure_persistence: None,
        max_shrink_iters: 100_000,
        max_shrink_time: SHRINK_MILLISECONDS,
        ..defaults
    };
    let (mut runner, test) = (TestRunner::new(config), RefCell::new(test));
    let run = |case| test.borrow_mut()(case);
    for number in 0..cases {
        let case = strategy.new_tree(&mut runner).unwrap();
        let outcome = runner.run_one(case, |case| {
            run(case);
            Ok(())
        });
        if let Err(TestError::Fail(reason, smallest)) = outcome {
            println!("case {number} fails, and shrinks to {smallest:?}");
            // Proptest silences panics, so this runs the case again to show where it fails.
            run(smallest);
            panic!("{reason}");
        }
    }
}

/// Always generates `length` items, and shrinks by leaving items out. A plain `vec` of one length cannot get shorter.
pub fn sequence<S: Strategy>(item: S, length: usize) -> impl Strategy<Value = Vec<S::Value>> {
    vec((weighted(1.0), item.no_shrink()), length)
        .prop_map(|items| items.into_iter().filter_map(|(is_kept, item)| is_kept.then_some(item)).collect())
}

/// A vector with each component between those of `min` and `max`, which may be equal.
pub fn vec3_in(min: Vec3, max: Vec3) -> impl Strategy<Value = Vec3> + Clone {
    uniform3(0.0..1.0f32).prop_map(move |shares| min + (max - min) * Vec3::from(shares))
}
