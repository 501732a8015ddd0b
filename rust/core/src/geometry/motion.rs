//! How a point moves from tick to tick.

use glam::Vec3;

/// A move counts as a teleport if both its speed and its change of velocity exceed this, in metres per second.
const TELEPORT_SPEED: f32 = 150.0;
/// Velocity is smoothed over this time, because a node may be moved in each frame but is read in each physics tick.
const SMOOTHING_SECONDS: f32 = 0.05;

#[derive(Clone, Copy, Default)]
pub(crate) struct Motion {
    position: Option<Vec3>,
    pace: Vec3,
    /// Metres per second. `None` until two positions in a row have been seen.
    pub velocity: Option<Vec3>,
    pub teleported: bool,
}

impl Motion {
    /// Records this tick's position. `None` means that the point has no position.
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
