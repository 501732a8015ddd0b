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
    /// An occlusion ray that got through.
    Clear,
    /// An occlusion ray that was blocked, drawn up to what it hit.
    Blocked,
    /// A leg of the detour.
    Detour,
    /// An upright mark at a diffraction point.
    DiffractionPoint,
    /// The first flight of a bounced ray.
    Bounced,
    /// A leg of a path.
    Path,
    /// Part of the mark on a sound or an opening that has a voice.
    Voice,
    /// Part of the mark on a virtual sound, which has no voice.
    Unvoiced,
}

/// Counts the rays that are cast, for the budget, and can record them for the debug view.
#[derive(Default)]
pub(crate) struct RayLog {
    pub casts: Cell<usize>,
    /// `Some` while lines are being recorded.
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
