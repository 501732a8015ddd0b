//! Statistics of a region of air, and of the border between two regions. Both are sums over cells, so merging two
//! regions does not need to visit their cells again.

use glam::{DMat3, DVec3, Mat3, Vec3};

use crate::grid::Cell;

/// A region that fills this fraction of the box implied by its covariance is compact: its cross-section is about the
/// same along its whole length.
const COMPACT_FILL: f32 = 0.7;

#[derive(Clone, Copy)]
pub(crate) struct RegionStats {
    cell: f32,
    cells: u32,
    uncovered: u32,
    /// The number of its cells' faces that touch a surface or another region. This measures its surface area.
    pub faces: u32,
    /// The number of its cells that lie just in front of a wall or ceiling.
    pub in_front: u32,
    /// The number of its cells that lie just behind a face.
    pub behind: u32,
    /// The largest clearance in a basin. For a merged region, the mean of its basins' radii, weighted by volume.
    pub radius: f32,
    /// The place in a basin that has the most clearance.
    pub peak: Vec3,
    first_moment: DVec3,
    second_moment: DMat3,
}

impl RegionStats {
    pub fn empty(cell: f32) -> Self {
        let (first_moment, second_moment) = (DVec3::ZERO, DMat3::ZERO);
        Self {
            cell,
            cells: 0,
            uncovered: 0,
            faces: 0,
            in_front: 0,
            behind: 0,
            radius: 0.0,
            peak: Vec3::ZERO,
            first_moment,
            second_moment,
        }
    }

    /// Adds a row of a basin's cells, which runs along X from `start`.
    pub fn add_row(&mut self, start: Vec3, cells: &[Cell]) {
        for (step, cell) in cells.iter().enumerate() {
            self.uncovered += u32::from(!cell.is(Cell::COVERED));
            self.in_front += u32::from(cell.is(Cell::IN_FRONT));
            self.behind += u32::from(cell.is(Cell::BEHIND));
            if cell.meters() > self.radius {
                (self.radius, self.peak) = (cell.meters(), start + Vec3::X * self.cell * step as f32);
            }
        }
        let (count, cell) = (cells.len() as f64, f64::from(self.cell));
        let middle = start.as_dvec3() + DVec3::X * cell * (count - 1.0) / 2.0;
        self.cells += cells.len() as u32;
        self.first_moment += middle * count;
        self.second_moment += outer(middle) * count;
        self.second_moment.x_axis.x += cell * cell * count * (count * count - 1.0) / 12.0;
    }

    /// Adds more cells of the same basin.
    pub fn add_part(&mut self, other: &Self) {
        let widest = if other.radius > self.radius { *other } else { *self };
        self.absorb(other, &Border::default());
        (self.radius, self.peak) = (widest.radius, widest.peak);
    }

    pub fn absorb(&mut self, other: &Self, shared: &Border) {
        self.cells += other.cells;
        self.uncovered += other.uncovered;
        self.faces = (self.faces + other.faces).saturating_sub(2 * shared.faces);
        self.in_front += other.in_front;
        self.behind += other.behind;
        self.radius += (other.radius - self.radius) * other.cells as f32 / self.cells as f32;
        self.first_moment += other.first_moment;
        self.second_moment += other.second_moment;
    }

    pub fn volume(&self) -> f32 {
        self.cells as f32 * self.cell.powi(3)
    }

    /// The fraction of the region that has no surface above it.
    pub fn under_sky(&self) -> f32 {
        self.uncovered as f32 / self.cells.max(1) as f32
    }

    /// The region's length along a unit vector, estimated as that of a box with the same covariance.
    pub fn length(&self, direction: Vec3) -> f32 {
        (12.0 * direction.dot(self.covariance() * direction)).sqrt()
    }

    /// The area of the region's cross-section. It is taken perpendicular to `direction` if the region is compact.
    pub fn section(&self, direction: Option<Vec3>) -> f32 {
        let is_compact = self.volume() > COMPACT_FILL * (1728.0 * self.covariance().determinant()).sqrt();
        match direction.filter(|_| is_compact) {
            Some(direction) => self.volume() / self.length(direction),
            // The square of the hydraulic diameter, which is right even for a winding corridor.
            None => (4.0 * self.cells as f32 / self.faces as f32 * self.cell).powi(2),
        }
    }

    /// The area of a border, corrected for the stair steps that voxels make of a slanted plane.
    pub fn area_of(&self, border: &Border) -> f32 {
        border.unsigned.length() * self.cell * self.cell
    }

    fn covariance(&self) -> Mat3 {
        let count = f64::from(self.cells.max(1));
        (self.second_moment / count - outer(self.first_moment / count)).as_mat3()
            + Mat3::IDENTITY * self.cell.powi(2) / 12.0
    }
}

fn outer(point: DVec3) -> DMat3 {
    DMat3::from_cols(point * point.x, point * point.y, point * point.z)
}

/// The cell faces that two regions share.
#[derive(Clone, Copy, Default)]
pub(crate) struct Border {
    pub faces: u32,
    /// The sum of the faces' normals, which point from the first region to the second.
    signed: Vec3,
    /// The sum of the absolute values of those normals.
    unsigned: Vec3,
    /// The clearance at the widest place of the border.
    pub clearance: f32,
}

impl Border {
    pub fn of_face(normal: Vec3, clearance: f32) -> Self {
        Self { faces: 1, signed: normal, unsigned: normal.abs(), clearance }
    }

    pub fn add(&mut self, other: Self) {
        self.faces += other.faces;
        self.signed += other.signed;
        self.unsigned += other.unsigned;
        self.clearance = self.clearance.max(other.clearance);
    }

    pub fn reversed(self) -> Self {
        Self { signed: -self.signed, ..self }
    }

    /// The border's mean normal, or `None` if its faces point in many directions.
    pub fn normal(&self) -> Option<Vec3> {
        (self.signed.length() > 0.5 * self.unsigned.length()).then(|| self.signed.normalize())
    }
}
