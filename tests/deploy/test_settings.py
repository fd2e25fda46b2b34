import pytest

from acci_deploy.errors import UserError
from acci_deploy.settings import Settings, parse_yaml, read_settings


class Motor(Settings):
    name: str
    gain: float


class Robot(Settings):
    motors: list[Motor]


TEXT = "# Réglages\nmotors:\n  - &first {name: épaule, gain: 1e-3}\n  - <<: *first\n    name: coude\n"


def aliases(levels, item):
    return "a0: &a0 [1]\n" + "".join(
        f"a{n + 1}: &a{n + 1} {item.replace('*', f'*a{n}')}\n" for n in range(levels)
    )


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "mes réglages.yaml").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return tmp_path / "mes réglages.yaml"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(saved, encoding):
    robot = read_settings(Robot, saved(TEXT.replace("\n", "\r\n").encode(encoding)))
    assert robot.motors == [Motor(name="épaule", gain=0.001), Motor(name="coude", gain=0.001)]


FAULTS = {
    "not UTF-8 text at line 1": TEXT.encode("cp1252"),
    r"not valid YAML.*\(line 5\)": TEXT.replace("    name", "\tname"),
    r"month must be.*\(line 5\)": TEXT.replace("coude", "2027-13-01"),
    "line 5 holds a control character": TEXT.replace("coude", "\x1a"),
    r"duplicate key.*\(line 6\)": TEXT + "motors: []",
    r"motors.0.gain: .*valid number.*\(line 3\)": TEXT.replace("1e-3", "strong"),
    r"Did you mean name\? \(line 5\)": TEXT.replace("name: c", "nam: c"),
    "and 80 more": f"motors: {[1] * 100}",
    "a key must be a name": "{[[1]]: 2}",
    "not valid YAML": "%YAML 1.7\n---\n",
    "limit of 4 MiB": "#" * (5 << 20),
    "32 levels, at line 2": "\n" + "[" * 200,
    "32 levels, at line 31": aliases(40, "[*]"),
    "50,000 values at line 6": aliases(20, "[*, *, *, *, *, *, *, *, *]"),
    "50,000 values at line 2": f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 600}]",
    "inside its own anchor, at line 1": "&a [*a]",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_names_the_file_and_the_line(saved, message):
    with pytest.raises(UserError, match=f"(?s)mes réglages.yaml.*{message}"):
        read_settings(Robot, saved(FAULTS[message]))


def test_the_deepest_nesting_allowed_is_read():
    assert str(parse_yaml("[" * 32 + "]" * 32, "it")) == "[" * 32 + "]" * 32
