//! How much of the scene has changed.

/// How much has changed, and so how soon it must be acted on. Each variant implies the ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    #[default]
    None,
    /// Levels have changed, but paths have not.
    Levels,
    /// Something has moved, and its paths can wait for the next scheduled solve.
    Motion,
    /// A door has moved a little. Paths are solved in this tick, unless swinging doors have just forced a solve.
    Swing,
    /// Paths must be solved in this tick.
    Paths,
    /// Something was added or removed, so culling must run again too.
    Structure,
}

impl Change {
    pub fn raise_to(&mut self, other: Self) {
        *self = other.max(*self);
    }
}
