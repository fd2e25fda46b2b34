"""Choosing a bag's camera topic, and finding the camera_info that goes with it."""

import re
from posixpath import dirname, join
from typing import Any

from acci_deploy.errors import UserError
from acci_deploy.frames import DepthFrame, UnreadableFrame, decode_frame
from acci_deploy.recordings.bag import Bag
from acci_deploy.recordings.messages import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, Topic

IMAGE_TYPES = IMAGE, COMPRESSED_IMAGE


def decode_logged(message: Any) -> Any:
    if message is None:
        raise UnreadableFrame("the message is cut or damaged")
    return decode_frame(message)


def choose_camera(bag: Bag, name: str | None) -> Topic:
    """The named topic, or else the only one that holds a usable picture."""
    if name is not None:
        topics = [bag.topic(name, IMAGE_TYPES)]
    else:
        topics = bag.of_type(*IMAGE_TYPES)
        # A recording of every topic also holds the pictures that the node drew.
        topics = [t for t in topics if not _without_transport(t.name).endswith("/reconstruction")] or topics
    if not topics:
        raise UserError(f"{bag.path} has no image topic. {bag.listing()}")

    faults = {topic: _fault(bag, topic) for topic in topics}
    usable = [topic for topic in topics if not faults[topic]]
    refusals = [f"{topic.name}: {fault}." for topic, fault in faults.items() if fault]
    if not usable:
        raise UserError("\n  ".join([f"No frame in {bag.path} is usable.", *refusals, *bag.notes]))
    if len(usable) > 1:
        choices = ", ".join(f"{topic.name} ({_frames(topic.count)})" for topic in usable)
        lines = [f"{bag.path} has {len(usable)} camera topics: {choices}.", "Choose one with --topic."]
        raise UserError("\n".join(lines + [f"Not usable: {refusal}" for refusal in refusals]))
    bag.notes += [f"Passed over {refusal}" for refusal in refusals]
    return usable[0]


def find_camera_info(bag: Bag, camera: Topic) -> Topic | None:
    """By image_transport's naming rule, or else where only one can be meant."""
    candidates = {topic.name: topic for topic in bag.of_type(CAMERA_INFO)}
    if sibling := candidates.get(_info_name(camera)):
        return sibling
    claimed = {_info_name(topic) for topic in bag.of_type(*IMAGE_TYPES)}
    free = [topic for name, topic in candidates.items() if name not in claimed]
    matching = [topic for topic in free if _frame_id(bag, topic) == _frame_id(bag, camera)]
    return matching[0] if len(matching) == 1 else None


def _fault(bag: Bag, topic: Topic) -> str | None:
    """Why no frame of a topic can be used, or None as soon as one can."""
    count, reason = 0, "the file is damaged"
    for logged in bag.read(topic.name):
        try:
            decode_logged(logged.message)
        except DepthFrame as error:
            return str(error)
        except UnreadableFrame as error:
            count, reason = count + 1, str(error)
        else:
            return None
    return f"{_frames(count)} unreadable ({reason})"


def _frames(count: int) -> str:
    return f"{count} frame{'s' * (count != 1)}"


def _without_transport(name: str) -> str:
    return re.sub(r"(?<=.)/compressed(Depth)?$", "", name)


def _info_name(camera: Topic) -> str:
    return join(dirname(_without_transport(camera.name)), "camera_info")


def _frame_id(bag: Bag, topic: Topic) -> str | None:
    message = bag.first(topic.name)
    return message and message.header.frame_id.lstrip("/")
