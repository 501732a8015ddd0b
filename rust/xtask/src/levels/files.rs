//! Reads levels from OBJ and GLB files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glam::{Mat4, Vec3};
use propagation_harness::levels::{LevelBuilder, Triangle};

/// The entries of a folder, sorted by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Reads the files into one level. Each object in them becomes a part.
pub fn read(files: &[PathBuf]) -> Result<LevelBuilder> {
    let mut level = LevelBuilder::default();
    for file in files {
        let read = if file.extension().is_some_and(|kind| kind == "glb") { read_glb } else { read_obj };
        read(file, &mut level).with_context(|| format!("cannot read {}", file.display()))?;
    }
    Ok(level)
}

fn triangles(points: &[Vec3], indices: &[u32]) -> Result<Vec<Triangle>> {
    let corner = |index: u32| points.get(index as usize).copied().context("a face names a corner that is not there");
    indices.chunks_exact(3).map(|face| Ok([corner(face[0])?, corner(face[1])?, corner(face[2])?])).collect()
}

fn read_obj(file: &Path, level: &mut LevelBuilder) -> Result<()> {
    for model in tobj::load_obj(file, &tobj::GPU_LOAD_OPTIONS)?.0 {
        let points: Vec<_> = model.mesh.positions.chunks_exact(3).map(Vec3::from_slice).collect();
        level.parts.push(triangles(&points, &model.mesh.indices)?);
    }
    Ok(())
}

fn read_glb(file: &Path, level: &mut LevelBuilder) -> Result<()> {
    let model = gltf::Gltf::open(file)?;
    let mut nodes: Vec<_> =
        model.scenes().take(1).flat_map(|scene| scene.nodes()).map(|node| (node, Mat4::IDENTITY)).collect();
    while let Some((node, parent)) = nodes.pop() {
        let place = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        nodes.extend(node.children().map(|child| (child, place)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let reader = primitive.reader(|_| model.blob.as_deref());
            let points: Vec<_> =
                reader.read_positions().into_iter().flatten().map(|at| place.transform_point3(at.into())).collect();
            let indices: Vec<_> = reader
                .read_indices()
                .map_or((0..points.len() as u32).collect(), |indices| indices.into_u32().collect());
            level.parts.push(triangles(&points, &indices)?);
        }
    }
    Ok(())
}
