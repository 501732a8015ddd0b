//! How a point moves from tick to tick.

use glam::Vec3;

/// A change of pace by more than this in one tick, in metres per second, is a teleport.
const TELEPORT_SPEED: f32 = 150.0;
/// Evens out a node that is moved each frame and read each physics tick.
const SMOOTHING_SECONDS: f32 = 0.05;

#[derive(Clone, Copy, Default)]
pub(crate) struct Motion {
    position: Option<Vec3>,
    pace: Vec3,
    /// Metres per second. `None` until it has been seen to take a step.
    pub velocity: Option<Vec3>,
    pub teleported: bool,
}

impl Motion {
    /// `None` is nowhere.
    pub fn follow(&mut self, position: Option<Vec3>, dt: f32) {
        let step = position.zip(std::mem::replace(&mut self.position, position)).map(|(now, before)| now - before);
        let pace = step.unwrap_or_default() / dt;
        self.teleported = pace.length().min(pace.distance(self.pace)) > TELEPORT_SPEED;
        self.pace = pace;
        if !self.teleported && step.is_some() {
            let changing = self.velocity.filter(|velocity| velocity.distance_squared(pace) >= 1e-6);
            self.velocity =
                Some(changing.map_or(pace, |velocity| pace.lerp(velocity, (-dt / SMOOTHING_SECONDS).exp())));
        }
    }
}
