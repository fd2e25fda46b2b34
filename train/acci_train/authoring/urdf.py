"""A URDF file as MJCF, with the drives that it declares."""

from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco

from acci_deploy.errors import UserError
from acci_train.tasks.model_files import ModelFiles, add_asset

_MESH_FORMATS = ".stl", ".obj", ".msh"
_UNDRAWN_GROUP = 3
# URDF gives no servo gains. These reach the effort limit this far from their target, in m or rad (a second).
_FULL_EFFORT_AT = {"prismatic": 0.03, "revolute": 0.3, "continuous": 0.3}


def convert_urdf(robot: Element, path: Path, notes: list[str]) -> ModelFiles:
    if any("xacro" in element.tag for element in robot.iter()):
        raise UserError(f"{path} holds xacro macros. Expand them first: xacro {path.name} > robot.urdf")
    assets: dict[str, bytes] = {}
    _gather_meshes(robot, path, assets, notes)
    for joint in robot.findall("joint[mimic]"):
        joint.set("type", "fixed")
        joint.remove(joint.findall("mimic")[0])
        notes.append(f"{joint.get('name')} mimics another joint, which is not supported, so it is now fixed.")
    extension = robot.find("mujoco")
    extension = SubElement(robot, "mujoco") if extension is None else extension
    for compiler in extension.findall("compiler"):
        extension.remove(compiler)
    kept = dict.fromkeys(["discardvisual", "fusestatic", "strippath"], "false")
    SubElement(extension, "compiler", kept, balanceinertia="true", boundmass="1e-4", boundinertia="1e-8")
    try:
        spec = mujoco.MjSpec.from_string(tostring(robot, "unicode"), assets=dict(assets))
        for body in spec.bodies:
            if any(not geom.contype for geom in body.geoms):
                for geom in body.geoms:
                    geom.group = _UNDRAWN_GROUP if geom.contype else geom.group
        # Neighbouring links overlap in most URDF files, and would jam their joints.
        spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        _add_drives(spec, robot, notes)
        spec.compile()
    except ValueError as error:
        raise UserError(f"{path} cannot be converted: {error}") from None
    notes.append("The URDF became MJCF, with its base fixed and contacts off.")
    return ModelFiles(spec.to_xml().encode(), assets)


def _gather_meshes(robot: Element, path: Path, assets: dict[str, bytes], notes: list[str]) -> None:
    for link in robot.findall("link"):
        for shape in [*link.findall("visual"), *link.findall("collision")]:
            if (mesh := shape.find("geometry/mesh")) is None:
                continue
            source = _locate(mesh.get("filename", ""), path)
            twins = (
                [source] if source.suffix.lower() in _MESH_FORMATS else map(source.with_suffix, _MESH_FORMATS)
            )
            if readable := next((twin for twin in twins if twin.is_file()), None):
                mesh.set("filename", add_asset(assets, readable))
                continue
            link.remove(shape)
            if shape.tag == "visual" and link.find("collision") is None:
                raise UserError(f"MuJoCo cannot read {source}. Save it as STL or OBJ beside that file.")
            notes.append(
                f"MuJoCo cannot read {source.name}, so {link.get('name')} has only its other shapes."
            )


def _locate(name: str, urdf: Path) -> Path:
    """A package's files are looked for in the folders above the URDF."""
    folder = urdf.absolute().parent
    if name.startswith("package://"):
        whole = Path(unquote(name.removeprefix("package://")))
        inside = Path(*whole.parts[1:])
        candidates = [above / tail for above in (folder, *folder.parents) for tail in (whole, inside)]
    else:
        candidates = [folder / unquote(name.removeprefix("file://"))]
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise UserError(f"{urdf} needs the mesh {name}, which is not beside it or in a folder above it.")


def _add_drives(spec: mujoco.MjSpec, robot: Element, notes: list[str]) -> None:
    """Those that ros2_control or a transmission commands, or else a motor wherever an effort is allowed."""
    declared = {
        joint.get("name"): (interface.get("name") or interface.text or "").lower()
        for place, tag in (("transmission", "hardwareInterface"), ("ros2_control", "command_interface"))
        for joint in robot.findall(f"{place}/joint")
        for interface in joint.findall(tag)[:1]
    }
    for joint in robot.findall("joint"):
        name, limit, reach = (
            joint.get("name"),
            joint.find("limit"),
            _FULL_EFFORT_AT.get(joint.get("type", "")),
        )
        effort, speed = (
            float(limit.get(key, 0)) if limit is not None else 0 for key in ("effort", "velocity")
        )
        if not reach or (name not in declared if declared else effort <= 0):
            continue
        drive, interface = spec.add_actuator(name=name, target=name), declared.get(name, "effort")
        drive.trntype = mujoco.mjtTrn.mjTRN_JOINT
        if "effort" in interface:
            drive.ctrlrange = -effort, effort
            continue
        if effort <= 0:
            raise UserError(f"the servo on {name} needs its strength. Give that joint a <limit effort=...>.")
        if "position" in interface:
            drive.set_to_position(kp=effort / reach, dampratio=1)
        else:
            drive.set_to_velocity(kv=effort / reach)
            drive.ctrlrange = -speed, speed
        notes.append(f"The gains of the servo on {name} are guessed from its effort. Set the real ones.")
