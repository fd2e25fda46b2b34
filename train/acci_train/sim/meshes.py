"""Meshes with no more detail than the camera can see. Drawing a CAD mesh whole would slow all of training."""

import mujoco
import numpy as np

from acci_deploy.manifest import Camera
from acci_train.tasks.camera import focal_length

FEW_FACES = 400


def coarsen_meshes(model: mujoco.MjModel, camera: Camera) -> None:
    """Merge the vertices in each cube one training pixel wide, and drop the faces that this flattens."""
    pixel = camera.focus_distance / focal_length(camera)
    for mesh in np.flatnonzero(model.mesh_facenum > FEW_FACES).tolist():
        vertices, faces = mesh_arrays(model, mesh)
        # A thin part keeps its two sides.
        cell = np.minimum(pixel, np.ptp(vertices, axis=0) / 3 + 1e-9)
        cubes = np.floor((vertices - vertices.min(0)) / cell)
        _, first, cube, count = np.unique(cubes, True, True, True, axis=0)
        cube = cube.ravel()
        vertices[first] = np.stack([np.bincount(cube, column) / count for column in vertices.T], -1)
        merged = first[cube][faces]
        corners, kept = np.unique(np.sort(merged), return_index=True, axis=0)
        kept = kept[np.diff(corners).all(1)]
        normals = model.mesh_facenormal[model.mesh_faceadr[mesh] :]
        faces[: len(kept)], normals[: len(kept)] = merged[kept], normals[kept]
        model.mesh_facenum[mesh] = len(kept)


def mesh_arrays(model: mujoco.MjModel, mesh: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of a mesh's vertices (n, 3), in its geom's frame, and of its faces (m, 3)."""
    return (
        model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]],
        model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]],
    )
