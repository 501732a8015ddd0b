//! Counts rays, and draws them on request.

use std::cell::{Cell, RefCell};

use glam::Vec3;

/// A line of the debug view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DebugLine {
    /// Its two ends.
    pub ends: [Vec3; 2],
    /// What it shows.
    pub kind: DebugLineKind,
}

/// What a [`DebugLine`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugLineKind {
    /// One of the nine rays, which got through.
    Clear,
    /// One that did not, up to what it hit.
    Blocked,
    /// A leg of the way round.
    Detour,
    /// An upright mark at the gate.
    DiffractionPoint,
    /// The first flight of a bounced ray.
    Bounced,
    /// A leg of a route.
    Path,
    /// Part of the mark on what has a voice.
    Voice,
    /// Part of the mark on a sound that has none.
    Unvoiced,
}

/// What the rays of one or more measurements came to.
#[derive(Default)]
pub(crate) struct RayLog {
    pub casts: Cell<usize>,
    /// `Some` while they are being drawn.
    pub lines: Option<RefCell<Vec<DebugLine>>>,
}

impl RayLog {
    pub fn spend(&self, casts: usize) {
        self.casts.set(self.casts.get() + casts);
    }

    pub fn draw(&self, kind: DebugLineKind, ends: [Vec3; 2]) {
        if let Some(lines) = &self.lines {
            lines.borrow_mut().push(DebugLine { ends, kind });
        }
    }
}
