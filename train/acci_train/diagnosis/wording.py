"""A diagnosis in sentences."""

import math

from acci_train.diagnosis.blunders import COVERED, FLIPPED, MIRRORED, RATE, SWAPPED, UPSIDE_DOWN
from acci_train.diagnosis.findings import Finding, Returns, Verdict
from acci_train.diagnosis.fit.movement import NEVER_MOVED
from acci_train.tasks.factors import MOTION

ADAPT = "run `robot-acci adapt`"
UNITS = {"deg": "°", "ratio": "", "rgb": ""}
BLUNDERS = {
    MIRRORED: ("The picture is mirrored", "Turn off the camera driver's horizontal flip"),
    FLIPPED: ("The picture is flipped top to bottom", "Turn off the camera driver's vertical flip"),
    UPSIDE_DOWN: ("The picture is upside down", "Turn the camera over, or rotate the picture in its driver"),
    SWAPPED: ("Red and blue are swapped", "Make the image's encoding (rgb8 or bgr8) say what its bytes are"),
    COVERED: ("Something hides part of the robot", "Clear the camera's view, or use a wider lens"),
}
# For a value below the usual, and above it.
CURES = {
    "camera.horizontal": ("Aim the camera further right", "Aim the camera further left"),
    "camera.vertical": ("Aim the camera higher", "Aim the camera lower"),
    "camera.distance": ("Move the camera back", "Move the camera nearer"),
    "camera.roll": ("Level the camera",) * 2,
    "light": ("Add light or exposure", "Shorten the camera's exposure"),
    "sensor.noise": ("Add light and lower the camera's gain",) * 2,
    "sensor.blur": ("Focus the lens",) * 2,
    "control.delay": ("Shorten the delay from camera to motor",) * 2,
    "motor.gain": ("Check the drive's current limit and gearing", "Check the drive's scale and gearing"),
    MOTION: ("Keep it out of view",) * 2,
    RATE: ("Run the camera at the control rate or faster",) * 2,
}


def rounded(value: float, uncertainty: float) -> str:
    """To the uncertainty's first digit."""
    digits = max(0, -math.floor(math.log10(uncertainty + 1e-6)))
    return f"{round(value, digits) + 0.0:.{digits}f}"


def quantity(finding: Finding) -> str:
    if finding.unit == "rgb":
        return ", ".join(f"{channel:.2f}" for channel in finding.value)
    return rounded(finding.value, finding.uncertainty or 1) + UNITS.get(finding.unit, f" {finding.unit}")


def trained_range(finding: Finding) -> str:
    if finding.trained is None or finding.trained[0] == finding.trained[1]:
        return "not trained for"
    low, high = finding.trained
    if finding.name == RATE:
        return f"trained at {finding.usual:g} Hz and above"
    top = f"{high:.3g}{UNITS.get(finding.unit, f' {finding.unit}')}"
    return f"trained to ±{top}" if low == -high else f"trained from {low:.3g} to {top}"


def needs_rewiring(finding: Finding) -> bool:
    """Whether it is a mistake to put right, and not a difference to learn."""
    return finding.name in (*BLUNDERS, RATE) or _is_reversed(finding)


def state(finding: Finding) -> str:
    """What was found, without a full stop."""
    name, alike = finding.name, [BLUNDERS[other][0].lower() for other in finding.same_as]
    if name in BLUNDERS or _is_reversed(finding):
        said = BLUNDERS[name][0] if name in BLUNDERS else "The motor is reversed"
        return f"{said} or {' or '.join(alike)} (the recording cannot tell which)" if alike else said
    if name == MOTION:
        return f"Something else is moving in view, over {finding.value / 10:.0%} of it"
    if finding.unit == "rgb":
        return f"{name} is {finding.note or f'({quantity(finding)})'}"
    return f"{name} is {quantity(finding)} ({trained_range(finding)})"


def headline(verdict: Verdict, findings: list[Finding], returns: Returns | None) -> str:
    if returns is None:
        return "Unexplained: no viewpoint, colours or light make the robot's model look like this recording."
    sentences = [
        f"{state(finding)} and costs {_cost(finding, returns)}." for finding in findings if finding.failed
    ]
    if verdict == "unexplained":
        if returns.recorded is None:
            cause = "some joints can seldom be made out in the picture"
        else:
            cause = f"the robot scored about {returns.recorded:.0f} of {returns.usual:.0f}"
        sentences.append(f"Unexplained: {cause}, and no factor that the recording shows accounts for that.")
    elif verdict == "marginal":
        sentences.append("No one factor has failed, but together they take the policy to its limits.")
    elif verdict == "sound":
        partly = any(finding.value is None for finding in findings)
        sentences.append(
            "No factor that the recording shows has failed." if partly else "No factor has failed."
        )

    harmless = [finding for finding in findings if finding.differs and not finding.failed]
    noted = [finding for finding in harmless if finding.return_lost or finding.outside_training]
    for finding in noted:
        cost = f"about {finding.return_lost:.0f}" if finding.return_lost else "nothing"
        if verdict == "unexplained" and finding is noted[0]:
            sentences.append(f"The likeliest cause: {state(finding)}, which costs {cost} in simulation.")
        else:
            sentences.append(f"{state(finding)}, which costs {cost}.")
    if names := [finding.name for finding in harmless if finding not in noted]:
        ending, too = "s" * (len(names) == 1), " too" * (verdict == "failed" or bool(noted))
        sentences.append(f"{listed(names)} differ{ending}{too}, and cost{ending} nothing.")
    return " ".join(sentences)


def advice(verdict: Verdict, findings: list[Finding], returns: Returns | None) -> list[str]:
    if returns is None:
        return [
            "Look at the pictures in the report: check that this is the robot's camera and its bundle, "
            "that the camera stands still, and that the robot is in view."
        ]
    lines = [cure(finding) for finding in findings if finding.failed or finding.name in BLUNDERS]
    if verdict == "marginal":
        lines += [cure(finding) for finding in findings if finding.return_lost or finding.outside_training]
    elif any(finding.note == NEVER_MOVED for finding in findings):
        lines.append("Check that the node is armed, and that the drive has power and gets the commands.")
    elif verdict == "unexplained":
        lines.append(
            "Compare the model's masses, friction and lengths with the robot's, and record a second attempt: "
            "a policy near its limits fails only some of the time."
        )
    reasons = dict.fromkeys(finding.note for finding in findings if finding.value is None)
    for reason in reasons:
        names = [finding.name for finding in findings if finding.value is None and finding.note == reason]
        lines.append(f"{listed(names)} {'is' if len(names) == 1 else 'are'} unknown: {reason}.")
    return lines


def _cost(finding: Finding, returns: Returns) -> str:
    if finding.return_lost > returns.usual > 0:
        left = returns.usual - finding.return_lost
        return f"all of the return, taking it from {returns.usual:.0f} to {left:.0f}"
    cost = f"about {float(f'{finding.return_lost:.2g}'):g} of {returns.usual:.0f} return"
    return cost + ", though little by itself" * ((finding.lost_alone or 0) < finding.return_lost / 4)


def cure(finding: Finding) -> str:
    if finding.name in BLUNDERS:
        return f"{BLUNDERS[finding.name][1]}."
    if _is_reversed(finding):
        check = ", unless writing held up to the camera reads backwards" * bool(finding.same_as)
        return f"Reverse the motor's direction{check}."
    if finding.name == "backdrop":
        cure = "Hang a plain backdrop that contrasts with the robot"
    elif finding.unit == "rgb":
        cure = f"Paint {finding.name.removesuffix('.color')} so that it stands out from the backdrop"
    else:
        cure = CURES[finding.name][finding.value > finding.usual]
    return f"{cure}." if needs_rewiring(finding) else f"{cure}, or {ADAPT}."


def _is_reversed(finding: Finding) -> bool:
    return finding.name == "motor.gain" and (finding.value or 0) < 0


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
